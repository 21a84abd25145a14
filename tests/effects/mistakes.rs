//! A mistake in an exact rule is refused where it was written.

use crate::Patched;
use crate::support::VARIANTS;

const START: &str = "game: ff8
effect: 2
structs: { Ember: { like: Particle, fields: { vy: i16 at 0x16, size: f32 at 0x1C } } }
tasks:
  0x62A0A0:
";

#[test]
fn each_mistake_is_named_at_its_line_and_column() {
    for (keys, place, says) in [
        ("node: Embre", "6:11", "did you mean `Ember`"),
        ("node: Ember\nper_frame: [y += vz]", "7:17", "`vz` is not a known name"),
        ("node: Ember\nper_frame: [y = vy + vy]", "7:17", "has no step"),
        ("node: Ember\nper_frame: [y + vy]", "7:17", "expected `+=`"),
        ("node: Ember\nper_frame: [size += size >> 1]", "7:17", "needs whole numbers"),
        ("node: Ember\nbetween: [\"i16[shake] += 1\"]", "7:15", "is not a field"),
        ("node: Ember\nrewind: [c -= 1]", "7:14", "moves before it draws"),
        ("node: Ember\norder: move_then_draw\nblend: [y]", "8:13", "draws and then moves"),
        ("node: Ember\norder: move_then_draw\nredraw: draw_only", "5:3", "would not move"),
        ("node: Ember\nevery_tick: true\nblend: [y]", "5:3", "nothing else"),
        ("node: Ember\ncalls: { DrawModel: [header.fad += 1] }", "7:26", "did you mean `header.fade`"),
        ("node: Ember\ntables: [{ of: Ember, at: node + 4 }]", "7:14", "does not fit"),
        ("node: Ember\ntables: [{ of: Ember, at: shake, count: 0xFFFFFFFF }]", "5:3", "more than the limit"),
        ("node: Ember\nwrites: [{ at: shake, size: 0 }]", "7:14", "out of range"),
        ("redraw: draw_only", "5:3", "has no `node`"),
        ("node: Ember\nperframe: []", "7:5", "per_frame"),
    ] {
        let rule = format!("{START}    {}", keys.replace('\n', "\n    "));
        let error = Patched::try_new(VARIANTS[0], 60, &[], Some(&rule)).err().expect(keys);
        let text = error.to_string();
        assert!(text.starts_with(&format!("rule.yaml:{place}: ")) && text.contains(says), "{keys}\n{text}");
        assert!(error.help.is_some(), "{text}");
    }
}

#[test]
fn keys_that_could_not_take_effect_are_refused() {
    let twins = "game: ff8\ntasks: { 0x62A0A0: { node: Particle }, 0x62A09F + 1: { node: Particle } }";
    for (rule, says) in [
        (twins, "(at rule.yaml:2:10) are both 0x62A0A0"),
        (&format!("source_fps: 30\n{START}    node: Ember"), "differ in `source_fps`"),
        ("game: ff8\nengine: { tick: EffectTick }", "belong in a profile"),
        ("game: ff8\narguments: { DrawSprit: { header: SpriteHeader } }", "did you mean `DrawSprite`"),
    ] {
        let error = Patched::try_new(VARIANTS[0], 60, &[], Some(rule)).err().expect(rule);
        assert!(error.to_string().contains(says) && error.place.is_some(), "{error}");
    }
}
