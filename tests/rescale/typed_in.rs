//! For each kind of constant: a patched function computes what its source does with the new constant typed in.

use crate::program::{Built, Case, assert_none, failures};
use crate::support::VARIANTS;

fn check(ratio: u32, cases: &[(&str, &str)]) {
    let cases: Vec<_> = cases.iter().map(|(body, lines)| Case::new(body, lines)).collect();
    assert_none(&VARIANTS.map(|variant| failures(&cases, variant, ratio)).concat());
}

#[test]
fn divisions() {
    check(
        4,
        &[
            ("p->s -= p->s / «10→40»", "divide_by: 10"),
            ("p->i -= p->i / «10→40»", "divide_by: 10"),
            ("p->b -= p->b / «10→40»", "divide_by: 10"),
            ("p->u = p->u / «7→28»", "divide_by: 7"),
            ("return p->y / «7→28»", "divide_by: 7"),
            ("p->i += p->j / «8→32»", "divide_by: 8"),
            ("return p->s / «2→8»", "divide_by: 2"),
            ("return (p->i + a) / «3→12»", "divide_by: 3"),
            ("p->s += p->t / «5→80»", "divide_by: 5, as: acceleration"),
            ("p->s -= p->s / «10→38»", "divide_by: 10, as: decay"),
            ("p->i = p->j / «10→37»", "divide_by: 10, to: 9 * ratio + 1"),
            ("p->s -= p->s / «10→40»; p->t -= p->t / «10→40»", "divide_by: 10, count: 2"),
            ("p->s -= p->s / 10; p->t -= p->t / «10→40»", "divide_by: 10, field: Thing.t"),
            ("p->i = p->i / «10→40» + roll() % 10", "divide_by: 10"),
            ("global -= global / «12→48»", "divide_by: 12, field: global"),
            ("for (int n = 0; n < (a & 3); n++) p->i -= p->i / «10→40», give(n)", "divide_by: 10, count: all"),
        ],
    );
}

#[test]
fn shifts() {
    check(
        4,
        &[
            ("p->s -= p->s >> «4→6»", "shift_by: 4"),
            ("p->i += p->i >> «5→7»", "shift_by: 5"),
            ("p->u -= p->u >> «3→5»", "shift_by: 3"),
            ("p->w -= p->w / «16→64»", "divide_by: 16"),
            ("p->y -= p->y >> «1→3»", "shift_by: 1"),
            ("p->b -= p->b >> «2→4»", "shift_by: 2"),
            ("p->s += p->t >> «14→18»", "shift_by: 14, as: acceleration"),
        ],
    );
}

#[test]
fn thresholds() {
    check(
        4,
        &[
            ("if (p->s >= «48→192») give(1)", "compare_with: 48"),
            ("if (p->i > «47→191») give(1)", "compare_with: 48"),
            ("if (p->u < «28→112») give(1)", "compare_with: 28"),
            ("return p->w >= «20→80» ? 2 : 0", "compare_with: 20"),
            ("if (p->b < «-5→-20») give(1)", "compare_with: -5"),
            ("if (p->y >= «48→192») give(1)", "compare_with: 48"),
            ("if (p->i > «10→40») give(1)", "exceeds: 10"),
            ("if (p->s == «37→148») give(1)", "compare_with: 37"),
            ("if (p->y == «37→148») give(1)", "compare_with: 37, field: Thing.y"),
            ("return a != «9→36»", "compare_with: 9"),
            ("return ++p->s >= «48→192»", "compare_with: 48"),
            ("return ++p->i >= «48→192»", "compare_with: 48"),
            ("if (--p->i == «5→20») give(1)", "compare_with: 5"),
            ("if (p->s >= «28→112» && p->s < «33→132») give(1)", "compare_with: 28 | compare_with: 33"),
            ("if (p->i >= 3 && p->i < «9→36») give(1)", "compare_with: 9"),
            ("if (p->i >= «36→144» && p->i < «38→152») give(1)", "compare_with: 36 | compare_with: 38"),
            ("if (p->i < «-3→-12» || p->i >= «5→20») give(1)", "compare_with: -3 | compare_with: 5"),
            ("if (p->s == «37→148») { p->j++; p->s++; return 1; } p->s++", "compare_with: 37"),
            ("if (p->s >= «40→160») give(1); if (p->t >= 40) p->j++", "compare_with: 40, field: Thing.s"),
            ("if (p->i == «10→40» || p->i == 14) p->j++", "compare_with: 10"),
            ("if (p->s == 3 || p->s == «35→140») p->j++", "compare_with: 35"),
            ("if (p->y == «10→40» || p->y == «26→104») p->j++", "compare_with: 10 | compare_with: 26"),
            ("if (p->i == «6→24» || p->i == 8) p->j++", "compare_with: 6"),
            ("if (p->i >= «40→10») give(1)", "compare_with: 40, as: rate"),
        ],
    );
}

#[test]
fn every_test_of_a_counter() {
    let phases = "if (p->s < «28→112») p->i += 1; else if (p->s < «33→132») p->j += 2; \
                  else if («p->s == 35 || p->s == 36→p->s >= 140 && p->s < 148») p->u += 3; \
                  else if (p->s == «37→148») p->w += 4; return ++p->s >= «48→192»";
    check(
        4,
        &[
            (phases, "counter: Thing.s, once: [37]"),
            ("if («p->i == 5→p->i >= 20 && p->i < 24») give(1); if (p->j == 5) p->u++", "counter: Thing.i"),
            ("if («p->s == 0→p->s >= 0 && p->s < 4») give(1)", "counter: Thing.s"),
        ],
    );
}

#[test]
fn steps() {
    check(
        4,
        &[
            ("p->s += «32→8»", "add: 32"),
            ("p->i -= «64→16»", "add: -64"),
            ("p->b += «12→3»", "add: 12"),
            ("global += «400→100»", "add: 400, field: global"),
            ("p->s += «48→3»", "add: 48, as: acceleration"),
            ("p->s += «100→400»", "add: 100, as: duration"),
            ("p->i += «1→4»", "add: 1, as: duration"),
            ("p->i += «7→2»", "add: 7, carry: false"),
            ("if ((p->i -= «8→2») < 0) give(1)", "add: -8"),
            ("p->w = (p->w + «64→16») & 0xFFF", "add: 64"),
            ("p->s += «8→2» - (p->s >> 3)", "add: 8"),
            ("p->i += 16; p->j += «16→4»; give(16)", "add: 16, field: Thing.j"),
            ("p->s += «p->t→p->t / 4»", "step_of: Thing.s"),
            ("p->i -= «p->j→p->j / 4»; p->j -= p->j / «10→40»", "step_of: Thing.i | divide_by: 10"),
            ("p->i += «p->s→p->s / 16»", "step_of: Thing.i, as: acceleration"),
            ("p->s += «p->y→p->y / 4»", "step_of: Thing.s"),
            ("p->y += «200→50»", "add: 200, type: u8"),
            ("p->w += «40000→10000»", "add: 40000"),
            ("p->y += «50→200»", "add: 50, as: duration, field: Thing.y"),
            ("p->b += p->y«→ / 4»", "step_of: Thing.b"),
            ("p->y += p->b«→ / 4»", "step_of: Thing.y"),
            ("p->b += p->y«→ / 4»", "step_of: 18, type: u8"),
            ("p->i += (p->j + a)«→ / 4»", "step_of: Thing.i"),
            ("p->i += roll()«→ / 4»", "step_of: Thing.i"),
            ("if (a > 0) p->s -= p->t«→ / 4»; else p->s -= p->b«→ / 4»", "step_of: Thing.s, count: all"),
            ("if ((p->i -= a«→ / 4») == 0) give(1)", "step_of: Thing.i"),
        ],
    );
}

#[test]
fn a_step_that_is_folded_into_other_code() {
    check(
        4,
        &[
            ("p->i += «16→4»; p->j = p->i + 5", "add: 16, others: after"),
            ("p->j = p->i + 21; p->i += «16→4»", "add: 16, others: before"),
            ("p->s += «16→4»; p->t = p->s + 5", "step_of: Thing.s, others: after"),
            ("p->i >>= 1; give(0); p->i -= «64→16»; if (p->i < 0) p->i = 0", "add: -64, others: follow"),
            ("p->i >>= 1; give(0); p->i += «16→4»; if (p->i > 155) p->i = 155", "add: 16, others: follow"),
            ("p->i >>= 1; give(0); p->i += «16→4»; if (p->i >= 100) p->i = 0, p->j++", "add: 16, others: follow"),
            ("p->i >>= 1; give(0); p->i -= «8→2»; if (p->i < 0) p->i += 300, p->j++", "add: -8, others: after"),
            ("p->i >>= 1; give(0); p->i += «16→4»; if (p->i >= «40→80») p->j++", "add: 16 | compare_with: 40, to: 80"),
            ("if (p->i > 100) give(1); p->i += «16→4»", "add: 16, count: all"),
            ("if (p->i < 100) p->i += «16→4»", "add: 16"),
            ("if (a > 0) p->i += «16→4», p->j++; else p->i -= 16", "add: 16"),
            ("if (p->s == 37) { p->j++; p->s += «8→2»; return 1; } p->s += «8→2»", "add: 8, count: all"),
            ("if (++p->i == «5→20») p->i = 0, p->j++", "compare_with: 5"),
            ("if («++p->i == 5→++p->i >= 20 && p->i < 24») p->i = 0, p->j++", "counter: Thing.i"),
            ("if (++p->i >= «30→120») p->i = 0, p->j++", "counter: Thing.i"),
            ("if (++p->i >= «30→120») p->i = 0", "counter: Thing.i"),
            ("if (p->i >= «30→120») p->i = 0; p->i++", "counter: Thing.i"),
            ("if (++p->i == «5→20») give(1)", "counter: Thing.i, once: [5], others: after"),
            ("if (p->i++ >= «30→120») give(1)", "counter: Thing.i, others: before"),
        ],
    );
}

#[test]
fn multipliers() {
    check(
        4,
        &[
            ("p->i = «8→2» * p->s", "multiply_by: 8"),
            ("p->i = «4→1» * p->j", "multiply_by: 4"),
            ("p->i = p->j * «20→5»", "multiply_by: 20"),
            ("p->i = a + p->j * «36→9»", "multiply_by: 36"),
            ("p->i = a - p->j * «12→3»", "multiply_by: 12"),
            ("p->s = p->t * «5→20»", "multiply_by: 5, as: duration"),
            ("p->y = p->s * «224→56»", "multiply_by: 224"),
            ("p->i = «512→128» * (p->s - «40→160»)", "multiply_by: 512"),
            ("p->i = p->s * 682«→ / 4»", "multiply_by: 682"),
            ("p->i = p->s * «230→249» >> 8", "multiply_by: 230, as: decay, out_of: 256"),
        ],
    );
}

#[test]
fn arguments_and_stored_values() {
    check(
        4,
        &[
            ("give(«48→192»)", "argument: 48"),
            ("give(«48→192»); p->i++", "argument: 48"),
            ("give_two(1, 20); give_popping(«20→80»); p->i++", "argument: 20, of: give_popping"),
            ("give_fast(«20→5»); p->i++", "argument: 20, as: rate"),
            ("give_two(a, «30→120»); p->i = 30", "argument: 30"),
            ("give(a > 5 ? «30→120» : 77); p->i++", "argument: 30"),
            ("give_float(«1.5f→6»); p->i++", "argument: 1.5"),
            ("give_double(«0.3→0.075»); p->i++", "argument: 0.3, as: rate"),
            ("p->i = «48→192»", "set_to: 48"),
            ("p->y = «48→192»", "set_to: 48, field: Thing.y"),
            ("p->i = 9; p->j = «9→36»; p->u = 9", "set_to: 9, field: Thing.j, others: keep"),
            ("p->s = «12→48»; p->t = «80→20»", "set_to: 12, field: Thing.s | set_to: 80, field: Thing.t, as: rate"),
            ("p->f = «2.5f→0.625f»", "set_to: 2.5, as: rate"),
            ("p->d = «0.7→2.8»", "set_to: 0.7"),
        ],
    );
}

#[test]
fn floats() {
    let cases = [
        ("p->f += «1.5f→0.375f»", "add: 1.5"),
        ("p->f += «1→0.25f»", "add: 1"),
        ("p->d -= «0.3→0.01875»", "add: -0.3, as: acceleration"),
        ("p->f *= «0.9f→0.97400375f»", "multiply_by: 0.9, as: decay"),
        ("p->d = p->e / «10→40»", "divide_by: 10"),
        ("p->f = p->g / «4→16»", "divide_by: 4"),
        ("p->f -= p->g * «0.2f→0.05f»", "multiply_by: 0.2"),
        ("if (p->f >= «12.5f→50») give(1)", "compare_with: 12.5"),
        ("p->f *= 0.9f; p->g *= «0.9f→0.225f»; p->h *= 0.9f", "multiply_by: 0.9, field: Thing.g"),
        ("p->f *= «0.9f→0.225f»; p->g *= «0.9f→0.225f»", "multiply_by: 0.9, count: 2"),
        ("p->f += p->g«→ / 4»", "step_of: Thing.f"),
        ("p->f += p->g«→ / 4»; p->g += «0.5f→0.125f»", "step_of: Thing.f | add: 0.5"),
        ("p->d -= p->e«→ / 4» * 3; p->e *= 0.5", "step_of: Thing.d"),
    ];
    check(4, &cases);
    let with_sse = cases.map(|(body, lines)| (format!("SSE {body}"), lines));
    check(4, &with_sse.each_ref().map(|(body, lines)| (body.as_str(), *lines)));
}

#[test]
fn chances() {
    check(
        4,
        &[
            ("if (roll() % 100 < «39→12») give(1)", "compare_with: 39, as: chance"),
            ("if ((roll() & 255) < «64→18») give(1)", "compare_with: 64, as: chance"),
            ("if ((roll() & 63) < «20→6») give(1)", "compare_with: 20, as: chance"),
            ("if (roll() < «8000→2214») give(1)", "compare_with: 8000, as: chance, out_of: 32768"),
            ("if (roll() % 100 < «40→10») give(1)", "compare_with: 40, as: rate"),
            ("if (roll() / 32768.0f < «0.39f→0.11624363f») give(1)", "compare_with: 0.39, as: chance"),
            ("if (roll() % «10→38» == 0) give(1)", "one_in: 10"),
            ("if (roll() % «8→30» == 0) give(1)", "one_in: 8"),
            ("if (roll() % «256→1022» == 0) give(1)", "one_in: 256"),
            ("if (p->u % «32→126» == 0) give(1)", "one_in: 32, type: u32"),
            ("if (p->w % «256→1022» == 0) give(1)", "one_in: 256, field: Thing.w"),
            ("if (p->s % «8→32» == 0) give(1)", "one_in: 8, as: duration"),
            ("if (p->u % «3→12») give(1)", "one_in: 3, as: duration"),
        ],
    );
}

#[test]
fn one_of_several_matches_is_picked_by_its_address() {
    for variant in VARIANTS {
        let built = Built::new("void twice(Thing *p) { give_two(0, 20); give_two(0, 20); p->i++; }", variant);
        let help = built.refusal("scale: [{ in: twice, argument: 20 }]").help.unwrap();
        let lines: Vec<&str> = help.lines().skip(1).collect();
        let totals = lines.iter().map(|line| {
            let patched = built.patched(&format!("scale:\n{line}"), 4);
            let mut run = built.run(&patched);
            run.call("twice", &[run.thing.0]);
            run.machine.read_u32(run.thing + 52).unwrap()
        });
        assert_eq!(totals.collect::<Vec<_>>(), [160, 100, 100], "{help}");
    }
}

#[test]
fn a_ratio_that_is_no_power_of_two() {
    check(
        3,
        &[
            ("p->s -= p->s / «10→30»", "divide_by: 10"),
            ("p->i -= p->i / «10→30»", "divide_by: 10"),
            ("return p->i / «10→30»", "divide_by: 10"),
            ("p->u /= «7→21»", "divide_by: 7"),
            ("p->y = p->y / «7→21»", "divide_by: 7"),
            ("p->i += p->j / «8→24»", "divide_by: 8"),
            ("p->s -= «p->s >> 4→(p->s + 48000) / 48 - 1000»", "shift_by: 4"),
            ("p->u «>>= 2→/= 12»", "shift_by: 2"),
            ("if (p->s >= «28→84» && p->s < «33→99») give(1)", "compare_with: 28 | compare_with: 33"),
            ("p->i = p->j * «45→15»", "multiply_by: 45"),
            ("p->s += «p->t→p->t / 3»", "step_of: Thing.s"),
            ("p->f += «1→1 / 3.0»", "add: 1"),
        ],
    );
}

#[test]
fn a_value_that_fits_is_edited_in_place() {
    let source =
        "int tick(Thing *p) { p->s -= p->s / 10; p->t -= p->t >> 4; p->i += 32; give(20); return p->j >= 28; }";
    let lines = ["divide_by: 10", "shift_by: 4", "add: 32", "argument: 20", "compare_with: 28"];
    let rule: String = lines.iter().map(|keys| format!("\n- {{ in: tick, {keys} }}")).collect();
    for variant in VARIANTS {
        let plan = Built::new(source, variant).plan(&format!("scale:{rule}"), 4).unwrap();
        let meanings: Vec<_> = plan.changes.iter().flat_map(|change| &change.meaning).collect();
        assert_eq!(meanings, ["/10 -> /40", ">>4 -> >>6", "+32 -> +8", "(20) -> (80)", ">= 28 -> >= 112"], "{variant}");
        assert_eq!(plan.code.size, 0, "{variant}");
    }
}

#[test]
fn a_float_that_other_code_shares_keeps_its_value() {
    let source = "void ours(Thing *p) { p->f *= 0.9f; } void theirs(Thing *p) { p->g *= 0.9f; }";
    for variant in VARIANTS {
        let built = Built::new(source, variant);
        let patched = built.patched("scale: [{ in: ours, multiply_by: 0.9, to: 0.5 }]", 4);
        let mut run = built.run(&patched);
        for (function, offset, expected) in [("ours", 20, 5.0), ("theirs", 24, 9.0)] {
            run.machine.write_u32(run.thing + offset, 10f32.to_bits()).unwrap();
            run.call(function, &[run.thing.0]);
            assert_eq!(f32::from_bits(run.machine.read_u32(run.thing + offset).unwrap()), expected, "{variant}");
        }
    }
}
