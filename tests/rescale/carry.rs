//! Steps that do not divide evenly.

use crate::program::{Built, THING_SIZE, assert_says};
use crate::support::VARIANTS;

const SOURCE: &str = "
void climb(Thing *p) { p->i += 3; }
int count_down(Thing *p) { return --p->s == 0; }
void move(Thing *p) { p->i += p->t; }
void slow(Thing *p) { p->s -= p->s >> 4; }
void run(void (*step)(Thing *), Thing *things, int count, int ticks) {
    while (ticks--) for (int n = 0; n < count; n++) step(things + n);
}";
const RULE: &str = "scale:
  - { in: climb, add: 3 }
  - { in: count_down, add: -1 }
  - { in: move, step_of: Thing.i, carry: true }
  - { in: slow, shift_by: 4, carry: true }";

#[test]
fn three_a_frame_is_three_per_four_ticks_after_ten_thousand_frames() {
    for variant in VARIANTS {
        let built = Built::new(SOURCE, variant);
        let patched = built.patched(RULE, 4);
        let mut run = built.run(&patched);
        run.call("run", &[run.at("climb").0, run.thing.0, 1, 40_000]);
        assert_eq!(run.machine.read_u32(run.thing).unwrap(), 30_000, "{variant}");
        let ticks = [(); 4].map(|()| (run.call("climb", &[run.thing.0]), run.machine.read_u32(run.thing).unwrap()).1);
        assert_eq!(ticks, [30_000, 30_001, 30_002, 30_003], "{variant}");
    }
}

#[test]
fn objects_that_share_the_code_each_keep_their_own_remainder() {
    // With 4 objects, one shared remainder would give the first of them nothing. 4,000 is the documented limit.
    for (variant, count, ratio) in
        [(VARIANTS[0], 4, 4), (VARIANTS[1], 7, 3), (VARIANTS[2], 2, 8), (VARIANTS[3], 4000, 4)]
    {
        let built = Built::new(SOURCE, variant);
        let patched = built.patched(RULE, ratio);
        let mut run = built.run(&patched);
        let things = run.machine.allocate(count * THING_SIZE).unwrap();
        let speed = |index: u32| (index % 23) as i16 * 2 - 15;
        for index in 0..count {
            run.machine.write(things + index * THING_SIZE + 14, &speed(index).to_le_bytes()).unwrap();
        }
        for frame in 1..=3 {
            run.call("run", &[run.at("move").0, things.0, count, ratio]);
            for index in 0..count {
                let position = run.machine.read_u32(things + index * THING_SIZE).unwrap().cast_signed();
                assert_eq!(position, frame * i32::from(speed(index)), "{variant}, object {index}");
            }
        }
    }
}

#[test]
fn a_living_object_keeps_its_remainder_while_dead_ones_fill_the_table() {
    let built = Built::new(SOURCE, VARIANTS[0]);
    let patched = built.patched(RULE, 4);
    let mut run = built.run(&patched);
    for _ in 0..16 {
        let short_lived = run.machine.allocate(2000 * THING_SIZE).unwrap();
        run.call("run", &[run.at("climb").0, short_lived.0, 2000, 1]);
        run.call("climb", &[run.thing.0]);
    }
    assert_eq!(run.machine.read_u32(run.thing).unwrap(), 12);
}

#[test]
fn a_countdown_reaches_zero_on_the_last_tick_of_its_last_frame() {
    for variant in VARIANTS {
        let built = Built::new(SOURCE, variant);
        let patched = built.patched(RULE, 4);
        let mut run = built.run(&patched);
        run.machine.write(run.thing + 12, &5i16.to_le_bytes()).unwrap();
        assert_eq!((1..100).find(|_| run.call("count_down", &[run.thing.0]) == 1), Some(20), "{variant}");
    }
}

#[test]
fn a_small_speed_still_slows() {
    for variant in VARIANTS {
        let built = Built::new(SOURCE, variant);
        let patched = built.patched(RULE, 4);
        let mut run = built.run(&patched);
        run.machine.write(run.thing + 12, &60i16.to_le_bytes()).unwrap();
        run.call("run", &[run.at("slow").0, run.thing.0, 1, 64]);
        // 60 * (63/64)^64 is 21.9. Without the carry, 60 >> 6 is 0 and the speed stays at 60.
        assert_eq!(run.machine.read_u32(run.thing + 12).unwrap(), 22, "{variant}");
    }
}

#[test]
fn code_that_a_step_is_folded_into_shares_its_remainder() {
    let source = "
        void cycle(Thing *p) { p->i += 3; if (p->i >= 300) p->i = 0, p->j++; }
        void fade(Thing *p) { p->i -= 3; if (p->i < 0) p->i = 0; }
        void wrap(Thing *p) { p->i -= 3; if (p->i < 0) p->i += 300, p->j++; }
        void follow(Thing *p) { p->i += 3; p->j = p->i + 5; }";
    let rule = "scale:
      - { in: cycle, add: 3 }
      - { in: fade, add: -3 }
      - { in: wrap, add: -3, others: after }
      - { in: follow, add: 3, others: after }";
    for variant in VARIANTS {
        let built = Built::new(source, variant);
        let patched = built.patched(rule, 4);
        for function in ["cycle", "fade", "wrap", "follow"] {
            let (mut stock, mut run) = (built.run(&built.image), built.run(&patched));
            stock.machine.write_u32(stock.thing, 150).unwrap();
            run.machine.write_u32(run.thing, 150).unwrap();
            for frame in 0..220 {
                stock.call(function, &[stock.thing.0]);
                (0..4).for_each(|_| _ = run.call(function, &[run.thing.0]));
                let [old, new] = [&stock, &run].map(|it| it.machine.read(it.thing, 8).unwrap());
                assert_eq!(old, new, "{variant}, {function}, frame {frame}");
            }
        }
    }
}

#[test]
fn objects_that_take_turns_in_one_local_copy_all_move() {
    let source = format!(
        "{SOURCE}
        void through_copy(Thing *things, int count, int ticks) {{
            while (ticks--) for (int n = 0; n < count; n++) {{ Thing copy; copy.i = things[n].i; climb(&copy); things[n].i = copy.i; }}
        }}
        int on_the_stack(int ticks) {{ Thing own; own.i = 0; while (ticks--) climb(&own); return own.i; }}"
    );
    let built = Built::new(&source, VARIANTS[0]);
    let patched = built.patched(RULE, 4);
    for count in [2, 4, 8] {
        let mut run = built.run(&patched);
        let things = run.machine.allocate(count * THING_SIZE).unwrap();
        run.call("through_copy", &[things.0, count, 400]);
        let heights: Vec<u32> =
            (0..count).map(|index| run.machine.read_u32(things + index * THING_SIZE).unwrap()).collect();
        assert!(heights.iter().all(|height| (270..=330).contains(height)), "{heights:?}");
    }
    // One object that lives on the stack still has its own remainder.
    assert_eq!(built.run(&patched).call("on_the_stack", &[4000]), 3000);
}

#[test]
fn objects_keep_moving_when_there_are_more_than_the_table_holds() {
    const COUNT: u32 = 20_000;
    let built = Built::new(SOURCE, VARIANTS[0]);
    let patched = built.patched(RULE, 4);
    let mut run = built.run(&patched);
    let things = run.machine.allocate(COUNT * THING_SIZE).unwrap();
    run.call("run", &[run.at("climb").0, things.0, COUNT, 24]);
    let heights: Vec<u32> =
        (0..COUNT).map(|index| run.machine.read_u32(things + index * THING_SIZE).unwrap()).collect();
    let mean = f64::from(heights.iter().sum::<u32>()) / f64::from(COUNT);
    assert!((mean - 18.0).abs() < 1.0 && heights.iter().all(|&height| height >= 6), "{mean}");
}

#[test]
fn an_equality_holds_on_one_tick_or_is_refused() {
    let source = "
        void clock(Thing *p) { p->i = (p->i + 1) % 30; if (p->i == 0) p->j++; }
        void beat(Thing *p) { give(0); if (++p->i % 6 == 0) p->j++; }
        void fuse(Thing *p) { if (p->i > -50 && --p->i == -40) p->j++; }
        void early(Thing *p) { if (p->i == 10) give(1); p->i++; }";
    for variant in VARIANTS {
        let built = Built::new(source, variant);
        for (function, step) in [("clock", 1), ("beat", 1), ("fuse", -1)] {
            let others = if function == "fuse" && variant.starts_with("clang") { ", others: follow" } else { "" };
            let patched =
                built.patched(&format!("scale: [{{ in: {function}, add: {step}, field: Thing.i{others} }}]"), 4);
            let [stock, new] = [(&built.image, 300), (&patched, 1200)].map(|(image, calls)| {
                let mut run = built.run(image);
                (0..calls).for_each(|_| _ = run.call(function, &[run.thing.0]));
                run.machine.read(run.thing, 8).unwrap().to_vec()
            });
            assert_eq!(stock, new, "{variant}, {function}");
        }
        assert_says(&built.refusal("scale: [{ in: early, add: 1, count: all }]"), &["several ticks", "use `counter`"]);
    }
}
