//! The scripted battle with the fast-forward key held, in the emulator, where a keyboard can be had.
//!
//! The script goes by a clock of its own, which runs four times as fast as the pacer's while the key is held. So the
//! battle has the stock timeline only if it really runs at four times the speed then, and at its own pace otherwise.

use std::cell::{Cell, RefCell};
use std::ops::Range;

use quarterstep::Va;
use quarterstep::emulator::Machine;

use crate::trace::Trace;
use crate::{Patched, compare, rules, stand_in, support};

const TAB: u32 = 0x09;
const F9: u32 = 0x78;
const MICROSECONDS: u64 = 1_000_000;
/// What reading a clock costs.
const QUERY: u64 = 4;
/// A battle that has lost a press never ends.
const PATIENCE: u64 = 60 * MICROSECONDS;
/// The pacer sleeps in whole milliseconds, each of which is four of the script's.
const SLACK_MS: i64 = 6;

struct Keyboard {
    key: u32,
    /// On the script's clock.
    held_ms: Range<u64>,
    has_focus: bool,
}

/// The battle's trace, and how long it took on the pacer's clock, in milliseconds.
fn play(patched: &Patched, keyboard: &Keyboard, speed: u64) -> (Trace, u64) {
    let (real, scripted, pace, printed) = (&Cell::new(0), &Cell::new(0), &Cell::new(1), &RefCell::new(Vec::new()));
    let ours = patched.plan.code.address..patched.plan.code.address + patched.plan.code.size;
    // Gives the time on the caller's clock, once `wait` has passed on it.
    let pass = &move |machine: &Machine<'_>, wait: u64| {
        let is_ours = ours.contains(&machine.return_address().unwrap());
        real.set(real.get() + wait);
        scripted.set(scripted.get() + if is_ours || wait == QUERY { wait * pace.get() } else { wait });
        if is_ours { real.get() } else { scripted.get() }
    };
    let answer = |machine: &mut Machine<'_>, value: u64| {
        machine.write(Va(machine.argument(0)?), &value.to_le_bytes()).map(|()| 1)
    };
    let mut machine = support::stand_in_machine(&patched.image, "standin battle");
    machine.stub_import("QueryPerformanceFrequency", 4, move |machine| answer(machine, MICROSECONDS));
    machine.stub_import("QueryPerformanceCounter", 4, move |machine| answer(machine, pass(machine, QUERY)));
    machine.stub_import("timeGetTime", 0, move |machine| Ok((pass(machine, QUERY) / 1000) as u32));
    machine.stub_import("Sleep", 4, move |machine| Ok(pass(machine, 1000 * u64::from(machine.argument(0)?)) as u32));
    machine.stub_import("WriteFile", 20, move |machine| {
        printed.borrow_mut().extend(machine.read(Va(machine.argument(1)?), machine.argument(2)?)?);
        if scripted.get() > PATIENCE {
            machine.stop();
        }
        Ok(1)
    });

    // The emulator runs only code, so user32's functions borrow the traps of imports that this run never calls.
    let spare = ["CreateFileW", "CloseHandle", "GetModuleFileNameW"].map(|name| machine.import_traps(name)[0]);
    machine.stub_import("GetModuleHandleA", 4, |_| Ok(1));
    machine.stub_import("GetProcAddress", 8, move |machine| {
        let names = ["GetAsyncKeyState\0", "GetForegroundWindow\0", "GetWindowThreadProcessId\0"];
        let asked = Va(machine.argument(1)?);
        let is_asked = |name: &&str| machine.read(asked, name.len() as u32).unwrap() == name.as_bytes();
        Ok(spare[names.iter().position(is_asked).unwrap()].0)
    });
    machine.stub(spare[0], 4, move |machine| {
        let is_down = machine.argument(0)? == keyboard.key && keyboard.held_ms.contains(&(scripted.get() / 1000));
        pace.set(if is_down && keyboard.has_focus { speed } else { 1 });
        // The low bit says only that the key was pressed at some time.
        Ok(if is_down { 0xFFFF_8001 } else { 1 })
    });
    machine.stub(spare[1], 0, |_| Ok(0x77));
    machine.stub(spare[2], 8, move |machine| {
        assert_eq!(machine.argument(0)?, 0x77);
        let process = quarterstep::emulator::PROCESS_ID + u32::from(!keyboard.has_focus);
        machine.write_u32(Va(machine.argument(1)?), process).map(|()| 1)
    });
    machine.call(patched.image.entry(), &[]).unwrap();
    drop(machine);
    (Trace::parse(&String::from_utf8_lossy(&printed.take())), real.get() / 1000)
}

#[test]
fn the_key_speeds_the_battle_up_only_while_it_is_held_and_the_game_has_the_focus() {
    let image = stand_in("gcc-speed");
    let stock = Trace::fast(&image, &[]);
    let first_battle = stock.time_of("cards-start") as u64;
    let whole = stock.events.last().unwrap().0 as u64;
    let own_key = [("key.yaml", "name: my-key\ngame: ff8\nfast_forward: f9\n")];
    for (fps, texts, keyboard, speed, saved) in [
        (60, &[][..], Keyboard { key: TAB, held_ms: 0..u64::MAX, has_focus: true }, 4, first_battle * 3 / 4..whole),
        (120, &own_key, Keyboard { key: F9, held_ms: 3_000..23_000, has_focus: true }, 4, 14_800..15_200),
        (30, &[], Keyboard { key: TAB, held_ms: 9_000..19_000, has_focus: true }, 2, 4_800..5_200),
        (30, &[], Keyboard { key: TAB, held_ms: 0..u64::MAX, has_focus: false }, 2, 0..100),
    ] {
        let (trace, took) = play(&Patched::new(&image, &rules(&image, fps, texts).unwrap()), &keyboard, speed);
        compare::timeline(&stock, &trace, SLACK_MS).unwrap_or_else(|why| panic!("at {fps} fps: {why}"));
        assert!(saved.contains(&whole.saturating_sub(took)), "at {fps} fps it took {took} ms of {whole}");
        if keyboard.has_focus && keyboard.held_ms.end == u64::MAX {
            assert!(trace.events.iter().map(|it| &it.1).eq(stock.events.iter().map(|it| &it.1)), "the order differs");
        }
    }
}
