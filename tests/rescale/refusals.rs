//! Rules that do not fit, or make no sense.

use quarterstep::error::ErrorKind;

use crate::program::{Built, assert_says};
use crate::support::VARIANTS;

const SOURCE: &str = "
int twice(Thing *p) { p->s -= p->s / 10; p->t -= p->t / 10; return p->i > 44; }
void narrow(Thing *p) { if (p->b >= 0x20) give(1); p->b = 0x20; p->y += 100; }
void digits(Thing *p) { int value = p->i; p->i = value / 10; p->j = value % 10; }
void dice(Thing *p) { p->i = roll() % 300; }
void window(Thing *p) { if (p->s >= 28 && p->s <= 32) give(1); }
void odd(Thing *p) { if (p->s & 1) give(1); }
void blink(Thing *p) { if ((p->s & 7) < 3) give(1); }
void cases(Thing *p) {
    switch (p->s) {
        case 3: p->i++; break;
        case 4: p->j++; break;
        case 5: p->u++; break;
        case 6: p->t++; break;
        case 7: p->w++; break;
        case 8: p->y++; break;
    }
}
void wide(unsigned long long *total) { *total += 3; }
void rare(Thing *p) { if (roll() < 300) give(1); }
void spark(Thing *p) { if ((p->u & 31) == 0) p->i++; }
void coin(Thing *p) { if ((p->y & 31) == 0) p->i++; }
void follow(Thing *p) { p->i += 16; p->j = p->i + 5; }
int late(Thing *p) { return p->i++ >= 30; }
void hue(Thing *p) { p->b += p->y; }
void page(Thing *p, int *table) { p->i += 4; p->j = table[p->i]; }
void creep(Thing *p) { p->i += 1; }";

#[test]
fn a_rule_that_does_not_fit_is_refused_in_every_build() {
    let both = ["divide_by: 10, field: 0xC }", "divide_by: 10, field: 0xE }"];
    let cases: [(&str, &[&str]); 17] = [
        ("twice, divide_by: 10", &["2 matches", "expects 1", both[0], both[1]]),
        ("twice, divide_by: 10, count: 3", &["2 matches", "expects 3"]),
        ("twice, divide_by: 12", &["no match", both[0], both[1]]),
        ("twice, divide_by: 10, field: Thing.i", &["no match", "with Thing.i"]),
        ("twice, compare_with: 44", &["no match", "compare_with: 45"]),
        ("twice, divide_by: 10, count: 2 }, { in: twice, divide_by: 10, field: Thing.s", &["same calculation"]),
        ("narrow, compare_with: 0x20", &["128", "does not fit in 8 bits"]),
        ("narrow, set_to: 0x20, count: all", &["128", "does not fit in 8 bits"]),
        ("narrow, add: 100, as: duration, count: all", &["400", "does not fit in 8 bits"]),
        ("dice, divide_by: 30", &["no match", "modulo: 300"]),
        ("wide, add: 3", &["no match"]),
        ("window, compare_with: 28", &["[28, 33]", "[112, 33]"]),
        ("odd, counter: Thing.s", &["is not a threshold"]),
        ("blink, counter: Thing.s", &["is not a threshold"]),
        ("rare, compare_with: 300, as: chance", &["add `out_of`"]),
        ("creep, add: 1, carry: false", &["would stop it"]),
        ("global, add: 1", &["there is no code"]),
    ];
    for variant in VARIANTS {
        let built = Built::new(SOURCE, variant);
        for (keys, says) in cases {
            let error = built.refusal(&format!("scale: [{{ in: {keys} }}]"));
            assert_says(&error, says);
            assert_eq!(error.kind, ErrorKind::Refused, "{error}");
        }
    }
}

#[test]
fn what_cannot_be_changed_alone_is_refused() {
    let built = Built::new(SOURCE, "gcc-speed");
    assert_says(
        &built.refusal("scale: [{ in: digits, divide_by: 10 }]"),
        &["the remainder by the same", "others: follow }"],
    );
    assert_says(&built.refusal("scale: [{ in: spark, one_in: 32 }]"), &["reads one byte", "`type`"]);
    assert_says(&built.refusal("scale: [{ in: coin, one_in: 32, type: u8 }]"), &["would be 1 in 85", "128"]);
    assert_says(&built.refusal("scale: [{ in: follow, add: 16 }]"), &["0x15` at 0x", "others: follow }"]);
    assert_says(&built.refusal("scale: [{ in: late, counter: Thing.i }]"), &["`cmp", "others: keep }"]);
    assert_says(&built.refusal("scale: [{ in: hue, step_of: 18 }]"), &["the type of the step", "type: u8 }"]);
    let both = "scale: [{ in: twice, divide_by: 10, count: 2 }, { in: twice, step_of: Thing.s }]";
    assert_says(&built.refusal(both), &["same calculation"]);
    assert_says(&built.refusal("scale: [{ in: cases, compare_with: 9 }]"), &["jmp", "use `counter`"]);
    let built = Built::new(SOURCE, "clang-speed");
    assert_says(&built.refusal("scale: [{ in: page, add: 4 }]"), &["*4+0x10]`", "others: keep }"]);
    built.plan("scale: [{ in: page, add: 4, others: before }]", 4).unwrap();
    Built::new(SOURCE, "gcc-speed").plan("scale: [{ in: page, add: 4 }]", 4).unwrap();
}

#[test]
fn keys_that_do_not_go_together_are_invalid() {
    let built = Built::new(SOURCE, "gcc-speed");
    for (keys, says) in [
        ("count: 2", "names one constant"),
        ("add: 1, divide_by: 2", "names one constant"),
        ("add: 1, as: chance", "cannot be a chance"),
        ("add: 1, of: give", "`of` means nothing"),
        ("add: 1, once: [3]", "`once` means nothing"),
        ("argument: 1, others: after", "`others` means nothing"),
        ("add: 1, out_of: 4", "`out_of` means nothing"),
        ("compare_with: 1, carry: true", "`carry` means nothing"),
        ("step_of: Thing.i, to: 3", "`to` means nothing"),
        ("step_of: Thing.speed", "not a known name"),
    ] {
        let error = built.refusal(&format!("scale: [{{ in: creep, {keys} }}]"));
        assert_says(&error, &[says]);
        assert_eq!(error.kind, ErrorKind::Invalid, "{error}");
    }
}

#[test]
fn no_number_makes_planning_panic() {
    let built = Built::new(SOURCE, "gcc-speed");
    let rules = [
        "twice, divide_by: 10, count: 2",
        "twice, compare_with: 45",
        "creep, add: 1",
        "odd, one_in: 2",
        "narrow, set_to: 32",
    ];
    let extreme = ["0", "-1", "0.001", "0x7FFFFFFF", "0x80000000", "1.0 / 0", "99999999.0 * 99999999.0 * 99999999.0"];
    for (rule, to) in rules.into_iter().flat_map(|rule| extreme.map(|to| (rule, to))) {
        if let Err(error) = built.plan(&format!("scale: [{{ in: {rule}, to: {to} }}]"), 4) {
            assert!(error.place.is_some() && !error.message.contains("generated"), "{rule} to {to}: {error}");
        }
    }
}
