//! Follows the packets of the hit effects and the damage numbers through the scripted battle.

use std::cell::{Cell, RefCell};

use quarterstep::emulator::Machine;
use quarterstep::pe::Image;
use quarterstep::{Result, Va};

use crate::compare::Verdict;
use crate::support::links::{LINK_CURSOR, LINK_SIZE, shown_links};
use crate::support::stand_in_machine;
use crate::{Patched, SOURCE_FPS, rules, stand_in};

const HIT_EFFECTS_CALL: Va = Va(0x500923);
const NUMBER_TASK: Va = Va(0x5069B0);
const TASK_RETURNED: Va = Va(0x50843A);
const KINDS: [&str; 2] = ["hit effects", "damage numbers"];

type Corner = [i32; 2];

/// For each pass and each kind, the first corner of each packet that is shown.
fn corners(image: &Image) -> Vec<[Vec<Corner>; 2]> {
    let (passes, drawn, start) = (RefCell::new(Vec::new()), RefCell::<[Vec<u32>; 2]>::default(), Cell::new(None));
    let note = |kind: usize, machine: &Machine<'_>| -> Result<()> {
        let Some((_, first)) = start.get().filter(|&(started, _)| started == kind) else { return Ok(()) };
        start.set(None);
        drawn.borrow_mut()[kind].extend((first..machine.read_u32(LINK_CURSOR)?).step_by(LINK_SIZE));
        Ok(())
    };
    let mut machine = stand_in_machine(image, "standin battle --fast");
    for (kind, site) in [HIT_EFFECTS_CALL, NUMBER_TASK].into_iter().enumerate() {
        let start = &start;
        machine.probe(site, move |machine| machine.read_u32(LINK_CURSOR).map(|first| start.set(Some((kind, first)))));
    }
    machine.probe(TASK_RETURNED, |machine| note(1, machine));
    machine.probe(HIT_EFFECTS_CALL + 5, |machine| {
        note(0, machine)?;
        let drawn = drawn.take();
        let shown = if drawn.iter().all(Vec::is_empty) { Vec::new() } else { shown_links(machine)? };
        let corner = |link: u32| {
            let word = machine.read_u32(Va(machine.read_u32(Va(link)).unwrap() + 8)).unwrap();
            [word as i16, (word >> 16) as i16].map(i32::from)
        };
        passes
            .borrow_mut()
            .push(drawn.map(|links| links.into_iter().filter(|it| shown.contains(it)).map(corner).collect()));
        Ok(())
    });
    machine.call(image.entry(), &[]).unwrap();
    drop(machine);
    passes.take()
}

/// While a kind has as many packets as in the frames on either side, every tick shows them all, and nearly all move evenly.
pub fn move_on_every_tick(patched: &Patched) -> Verdict {
    let (ticks, ratio) = (corners(&patched.image), (patched.plan.fps / SOURCE_FPS) as usize);
    for (kind, name) in KINDS.iter().enumerate() {
        let (mut steps, mut even) = (0, 0);
        for around in ticks.windows(ratio + 2).skip(ratio - 1).step_by(ratio) {
            let [before, first, .., last, after] = around else { continue };
            let (from, to) = (&before[kind], &last[kind]);
            if from.len() != first[kind].len() || from.len() != after[kind].len() {
                continue;
            }
            if around.iter().any(|tick| tick[kind].len() != from.len()) {
                return Err(format!("the {name} flicker: {around:?}"));
            }
            for packet in (0..from.len()).filter(|&packet| from[packet] != to[packet]) {
                let is_even = |tick: usize, axis: usize| {
                    let wanted = (to[packet][axis] - from[packet][axis]) * tick as i32 / ratio as i32;
                    (around[tick][kind][packet][axis] - from[packet][axis] - wanted).abs() <= 1
                };
                steps += 1;
                even += u32::from((1..ratio).all(|tick| is_even(tick, 0) && is_even(tick, 1)));
            }
        }
        if steps < 20 || 10 * even < 9 * steps {
            return Err(format!("{even} of the {name}' {steps} steps are even"));
        }
    }
    Ok(())
}

#[test]
fn hit_effects_and_damage_numbers_move_on_every_tick_if_they_are_blended() {
    let stock = stand_in("gcc-speed");
    assert_eq!(move_on_every_tick(&Patched::by_default(&stock, 60)), Ok(()));
    assert!(move_on_every_tick(&Patched::without_blending(&stock, 60)).is_err());
}

/// Looking ahead frees its own copies of packets in mid-frame, and must leave theirs.
#[test]
fn they_do_so_beside_an_effect_that_looks_ahead() {
    let stock = stand_in("gcc-speed");
    let texts = [
        (
            "a.yaml",
            "{ name: a, game: ff8, effect: 185, look_ahead: [0x5C0E80, 0x5C0F00, 0x5C1000, 0x5C1400, 0x5C1800] }",
        ),
        ("b.yaml", "{ name: b, game: ff8, effect: 125, look_ahead: [0x6B0100, 0x6B0200, 0x6B0400] }"),
    ];
    assert_eq!(move_on_every_tick(&Patched::new(&stock, &rules(&stock, 60, &texts).unwrap())), Ok(()));
}
