//! Tables that are rescaled once the game has built them.

use quarterstep::expr::{Scalar, Value};

use crate::program::{Built, THING_SIZE, assert_says};
use crate::support::VARIANTS;

const SOURCE: &str = "
typedef struct { int count; Thing *next; } Header;
Thing table[3], *chosen;
const Thing fixed[2] = {{1}};
int filled;
int build(Header *header) { for (; header->count > 0; header->count--) header->next++->s = 10; return 77; }
int __thiscall method(Header *header, int value) { header->next->s = value; return 78; }
void fill(void) { for (int n = 0; n < 3; n++) table[n].s = 10; }
void leave(Thing *p, int count) { filled += count; }";
const DURATION: &str = "fields: [{ offset: 12, type: i16, scale: duration }]";

#[test]
fn each_call_rescales_the_table_that_its_arguments_named_on_entry() {
    for variant in VARIANTS {
        let built = Built::new(SOURCE, variant);
        let table = r#"table: { at: "[arg0 + 4]", stride: 72, count: "[arg0]" }"#;
        let patched = built.patched(&format!("postprocess: [{{ after: build, {table}, {DURATION} }}]"), 4);
        let mut run = built.run(&patched);
        let (header, things) = (run.machine.allocate(8).unwrap(), run.machine.allocate(6 * THING_SIZE).unwrap());
        for (first, count) in [(0, 2), (3, 1), (4, 0), (5, -1)] {
            run.machine.write_u32(header, count as u32).unwrap();
            run.machine.write_u32(header + 4, things.0 + first * THING_SIZE).unwrap();
            assert_eq!(run.call("build", &[header.0]), 77);
        }
        let fields = [0, 1, 2, 3, 4, 5].map(|index| run.machine.read_u32(things + index * THING_SIZE + 12).unwrap());
        assert_eq!(fields, [40, 40, 0, 40, 0, 0], "{variant}");
    }
}

#[test]
fn a_table_can_be_at_an_address_behind_a_global_or_behind_this() {
    let built = Built::new(SOURCE, VARIANTS[0]);
    let rule = format!(
        r#"postprocess:
  - {{ after: fill, table: {{ at: table, of: Thing, count: 2 }}, fields: [{{ field: s, scale: duration }}] }}
  - {{ after: leave, table: {{ at: "[chosen]", stride: 72, count: "[filled]" }}, {DURATION} }}
  - {{ after: method, table: {{ at: "[this + 4]", stride: 72, count: 1 }}, {DURATION} }}"#
    );
    let patched = built.patched(&rule, 4);
    let mut run = built.run(&patched);
    let table = run.at("table");
    let fields = |run: &crate::program::Run<'_>| {
        [0, 1, 2].map(|index| run.machine.read_u32(table + index * THING_SIZE + 12).unwrap())
    };
    run.call("fill", &[]);
    assert_eq!(fields(&run), [40, 40, 10]);

    // The first call finds a null table and the second a count of 1, which it then raises.
    run.machine.write_u32(run.at("filled"), 1).unwrap();
    run.call("leave", &[0, 0]);
    run.machine.write_u32(run.at("chosen"), table.0 + THING_SIZE).unwrap();
    run.call("leave", &[0, 1]);
    assert_eq!(fields(&run), [40, 160, 10]);

    run.machine.write_u32(run.thing + 4, table.0).unwrap();
    run.machine.set_register(quarterstep::emulator::Register::ECX, run.thing.0);
    assert_eq!(run.call("method", &[3]), 78);
    assert_eq!(fields(&run), [12, 160, 10]);
}

#[test]
fn integers_round_to_the_nearest_and_stop_at_their_limits() {
    let built = Built::new(SOURCE, VARIANTS[0]);
    let types = [(Scalar::I8, -128, 127), (Scalar::U8, 0, 255), (Scalar::I16, -32768, 32767), (Scalar::U16, 0, 65535)];
    let wide = [(Scalar::I32, i32::MIN.into(), i32::MAX.into()), (Scalar::U32, 0, u32::MAX.into())];
    for (scalar, least, most) in types.into_iter().chain(wide) {
        let near = |centre: i64| centre - 9..=centre + 9;
        let values: Vec<i64> = [0, least, most, least / 4, most / 4]
            .into_iter()
            .flat_map(near)
            .filter(|it| (least..=most).contains(it))
            .collect();
        for (kind, ratio, factor) in
            [("duration", 4, 4.0), ("rate", 4, 0.25), ("rate", 3, 1.0 / 3.0), ("acceleration", 4, 0.0625)]
        {
            let fields = format!("fields: [{{ offset: 0, type: {scalar}, scale: {kind} }}]");
            let table = format!("table: {{ at: arg0, count: arg1, stride: {} }}", scalar.size());
            let patched = built.patched(&format!("postprocess: [{{ after: leave, {table}, {fields} }}]"), ratio);
            let bytes = |values: &mut dyn Iterator<Item = i64>| {
                values.flat_map(|it| scalar.bytes(Value::Int(it as i32))).collect::<Vec<_>>()
            };
            let given = bytes(&mut values.iter().copied());
            let mut run = built.run(&patched);
            let start = run.machine.allocate(given.len() as u32).unwrap();
            run.machine.write(start, &given).unwrap();
            run.call("leave", &[start.0, values.len() as u32]);
            let expected =
                bytes(&mut values.iter().map(|&value| ((value as f64 * factor).round() as i64).clamp(least, most)));
            assert_eq!(run.machine.read(start, given.len() as u32).unwrap(), expected, "{scalar} as a {kind}");
        }
    }
}

#[test]
fn floats_are_rescaled_exactly() {
    let built = Built::new(SOURCE, VARIANTS[0]);
    let fields = "fields: [{ field: f, scale: rate }, { field: Thing.d, scale: duration }]";
    let patched = built.patched(
        &format!("postprocess: [{{ after: leave, table: {{ at: arg0, of: Thing, count: 1 }}, {fields} }}]"),
        4,
    );
    let mut run = built.run(&patched);
    run.machine.write(run.thing + 20, &3f32.to_le_bytes()).unwrap();
    run.machine.write(run.thing + 32, &0.3f64.to_le_bytes()).unwrap();
    run.call("leave", &[run.thing.0, 0]);
    assert_eq!(run.machine.read(run.thing + 20, 4).unwrap(), 0.75f32.to_le_bytes());
    assert_eq!(run.machine.read(run.thing + 32, 8).unwrap(), 1.2f64.to_le_bytes());
}

#[test]
fn a_rule_that_cannot_be_right_is_refused() {
    let built = Built::new(SOURCE, VARIANTS[0]);
    let plain = "at: table, of: Thing, count: 2";
    for (table, fields, says) in [
        ("at: table, count: 2", "{ field: Thing.s, scale: rate }", "no size"),
        ("at: table, stride: 13, count: 2", "{ field: Thing.s, scale: rate }", "the end of a 13-byte entry"),
        ("at: table, of: Thing, count: 0", "{ field: s, scale: rate }", "cannot have 0 entries"),
        ("at: fixed, of: Thing, count: 2", "{ field: s, scale: rate }", "cannot write"),
        ("at: 0x10, of: Thing, count: 2", "{ field: s, scale: rate }", "outside the exe"),
        ("at: arg, of: Thing, count: 2", "{ field: s, scale: rate }", "`arg` is not a known name"),
        ("at: fill(), of: Thing, count: 2", "{ field: s, scale: rate }", "cannot call"),
        (plain, "", "rescales nothing"),
        (plain, "{ field: s, scale: rate }, { offset: 13, type: u8, scale: rate }", "overlaps"),
        (plain, "{ field: speed, scale: rate }", "no field `speed`"),
        (plain, "{ offset: 4, scale: rate }", "`offset` and `type`"),
        (plain, "{ field: s, scale: decay }", "as a decay"),
    ] {
        let rule = format!("postprocess: [{{ after: fill, table: {{ {table} }}, fields: [{fields}] }}]");
        assert_says(&built.refusal(&rule), &[says]);
    }
}
