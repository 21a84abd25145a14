//! Plays the stand-in's battle in the emulator, where its memory and the hooks' cost can be seen.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use quarterstep::Va;
use quarterstep::pe::Image;

use crate::compare::Verdict;
use crate::support::stand_in_machine;
use crate::{Patched, stand_in, support};

const LOGIC: Va = Va(0x47D70F);
const FLIP: Va = Va(0x41DF0C);
const CARDS_CALL: Va = Va(0x47CD8A);
const BATTLE_INIT: Va = Va(0x47CE10);
const ENTITIES: Va = Va(0x1D972C0);
const ENTITY_SIZE: u32 = 0x9C;
const VIEW: Va = Va(0x1D97778);
const SCRATCH: Va = Va(0x1A77238);
const NUMBER_TASK: Va = Va(0x5069B0);
const QUEUE_RUN: Va = Va(0x508420);
const HIT_QUEUE: u32 = 0x209FAA8;
const DRAW_SHADOW: Va = Va(0x5088A0);
const DRAW_STAGE: Va = Va(0x500FD0);
const LINK_CURSOR: Va = Va(0x1CA8828);
const EFFECT_CALL: Va = Va(0x50093A);
const FAST: &str = "standin battle --fast";
/// Past the first attack, with its run-up and drag.
const FRAMES_TO_ATTACK: usize = 190;

/// What the blends touch, each time that the battle's logic starts.
fn seen_by_logic(image: &Image, frames: usize) -> Vec<Vec<u8>> {
    let seen = Rc::new(RefCell::new(Vec::new()));
    let (mut machine, log) = (stand_in_machine(image, FAST), seen.clone());
    machine.probe(LOGIC, move |machine| {
        let mut places = vec![(Va(0xB8B7F0), 16), (Va(0x1D8E038), 2), (Va(0x1D977A2), 2), (Va(0x1D97778), 32)];
        places.extend([(Va(0x1D9771E), 2), (Va(0x209D790), 6)]);
        // Later, draws with a lagging view leave their own results there.
        places.extend((log.borrow().len() < FRAMES_TO_ATTACK).then_some((SCRATCH, 0x400)));
        for entity in (0..7).map(|slot| ENTITIES + slot * ENTITY_SIZE) {
            places.extend([(entity, 0x28), (entity + 0x40, 0x20)]);
            let model = Va(machine.read_u32(entity + 0x64)?);
            if model != Va(0) {
                places.push((Va(machine.read_u32(model)?), 0x10 + 4 * 0x30));
            }
        }
        log.borrow_mut().push(places.iter().flat_map(|&(at, size)| machine.read(at, size).unwrap()).copied().collect());
        if log.borrow().len() == frames {
            machine.stop();
        }
        Ok(())
    });
    machine.call(image.entry(), &[]).unwrap();
    seen.take()
}

/// The logic finds the camera, the entities, their skeletons and the scratch memory as it does in the stock game.
pub fn data_is_restored(stock: &Image, patched: &Image) -> Verdict {
    let frames = if support::full_sweep() { usize::MAX } else { FRAMES_TO_ATTACK };
    let (wanted, found) = (seen_by_logic(stock, frames), seen_by_logic(patched, frames));
    assert!(wanted.len() >= FRAMES_TO_ATTACK);
    match (0..wanted.len()).find(|&frame| found.get(frame) != Some(&wanted[frame])) {
        Some(frame) => Err(format!("the logic finds other data on frame {frame}")),
        None => Ok(()),
    }
}

/// On every tick, the damage numbers, the hit effects and the entities are drawn with the view that the stage is drawn with.
pub fn one_view_is_used(patched: &Image) -> Verdict {
    let (views, ticks, numbers, odd) = (RefCell::new([None, None, None]), Cell::new(0), Cell::new(0), Cell::new(None));
    let mut machine = stand_in_machine(patched, FAST);
    for (slot, site) in [NUMBER_TASK, DRAW_SHADOW, QUEUE_RUN].into_iter().enumerate() {
        let views = &views;
        machine.probe(site, move |machine| {
            if site != QUEUE_RUN || machine.argument(0)? == HIT_QUEUE {
                views.borrow_mut()[slot] = Some(machine.read(VIEW, 32)?.to_vec());
            }
            Ok(())
        });
    }
    machine.probe(DRAW_STAGE, |machine| {
        let (others, view) = (views.take(), machine.read(VIEW, 32)?);
        numbers.set(numbers.get() + u32::from(others[0].is_some()));
        ticks.set(ticks.get() + 1);
        if others.iter().flatten().any(|other| other != view) {
            odd.set(Some(ticks.get()));
            machine.stop();
        }
        Ok(())
    });
    machine.call(patched.entry(), &[]).unwrap();
    match odd.get() {
        Some(tick) => Err(format!("tick {tick} is drawn with more than one view")),
        None if numbers.get() == 0 => Err("no damage number was drawn".into()),
        None => Ok(()),
    }
}

#[test]
fn the_phase_is_0_outside_a_battle_and_no_tick_costs_too_much() {
    let (stock, fps) = (stand_in("gcc-speed"), if support::full_sweep() { 60 } else { 30 });
    play_within_budget(&Patched::without_blending(&stock, fps), 50_000, 60);
    play_within_budget(&Patched::by_default(&stock, fps), 100_000, 400);
}

/// A tick may cost `budget` instructions, and `a_packet` more for each packet that is replayed or blended.
fn play_within_budget(patched: &Patched, budget: u64, a_packet: u64) {
    let [phase, next_phase, replaying] = ["qs_phase", "qs_next_phase", "qs_replaying"].map(|name| patched.label(name));
    let (cut_short, card_passes, busiest) = (Cell::new(0), Cell::new(0), Cell::new(0));
    let (counted, first_link, replayed) = (Cell::new(0), Cell::new(0), Cell::new(0));
    let mut machine = stand_in_machine(&patched.image, FAST);
    machine.count_inside(patched.plan.code.address..patched.plan.code.address + patched.plan.code.size);

    machine.probe(BATTLE_INIT, |machine| {
        cut_short.set(cut_short.get() + u32::from(machine.read_u32(next_phase)? != 0));
        assert_eq!(machine.read_u32(phase)?, 0);
        Ok(())
    });
    machine.probe(CARDS_CALL, |machine| {
        card_passes.set(card_passes.get() + 1);
        assert_eq!(machine.read_u32(phase)?, 0);
        Ok(())
    });
    machine.probe(EFFECT_CALL, |machine| machine.read_u32(LINK_CURSOR).map(|cursor| first_link.set(cursor)));
    machine.probe(EFFECT_CALL + 5, |machine| {
        let links = (machine.read_u32(LINK_CURSOR)? - first_link.get()) / 24;
        replayed.set(if machine.read_u32(replaying)? == 0 { 0 } else { links });
        Ok(())
    });
    machine.probe(FLIP, |machine| {
        assert_eq!(machine.read_u32(phase)?, 0);
        let cost = machine.counted() - counted.replace(machine.counted());
        busiest.set(busiest.get().max(cost.saturating_sub(a_packet * u64::from(replayed.take()))));
        Ok(())
    });
    machine.call(patched.image.entry(), &[]).unwrap();

    assert!(cut_short.get() > 0, "a battle should end part of the way through a frame");
    assert!(card_passes.get() > 0, "the card game should have been played");
    println!("the busiest tick costs {} instructions beyond {a_packet} for each packet", busiest.get());
    assert!((1..=budget).contains(&busiest.get()), "{}", busiest.get());
}
