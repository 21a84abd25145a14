//! The pacer alone, on a clock that behaves as Windows' does.

use std::cell::Cell;

use quarterstep::Va;
use quarterstep::emulator::{Machine, REGISTERS};
use quarterstep::expr::{Env, Scalar};
use quarterstep::pe::PAGE;

use crate::{Patched, stand_in};

const LIMITER_CALL: Va = Va(0x47D259);
const ELAPSED: Va = Va(0x1A78BE0);
/// The ACPI timer's rate, which no frame rate divides.
const ACPI_HZ: u64 = 3_579_545;

/// A performance counter, and a `Sleep` that wakes only on the timer's steps.
struct Clock {
    hz: u64,
    seconds: Cell<f64>,
    step: Cell<f64>,
    grants_finer_steps: bool,
    queries: Cell<u32>,
}

impl Clock {
    fn new(hz: u64, grants_finer_steps: bool) -> Clock {
        Clock { hz, seconds: Cell::new(90_000.0), step: Cell::new(0.015625), grants_finer_steps, queries: Cell::new(0) }
    }

    fn machine<'a>(&'a self, patched: &'a Patched) -> Machine<'a> {
        let give = |machine: &mut Machine<'_>, count: u64| {
            machine.write(Va(machine.argument(0)?), &count.to_le_bytes()).map(|()| 1)
        };
        let mut machine = Machine::new(&patched.image).unwrap();
        machine.budget = 10_000;
        machine.stub_import("QueryPerformanceFrequency", 4, move |machine| give(machine, self.hz));
        machine.stub_import("QueryPerformanceCounter", 4, move |machine| {
            self.queries.set(self.queries.get() + 1);
            give(machine, (self.seconds.get() * self.hz as f64) as u64)
        });
        machine.stub_import("timeBeginPeriod", 4, |machine| {
            if self.grants_finer_steps {
                self.step.set(f64::from(machine.argument(0)?) / 1000.0);
            }
            Ok(0)
        });
        machine.stub_import("Sleep", 4, |machine| {
            let due = self.seconds.get() + f64::from(machine.argument(0)?) / 1000.0;
            self.seconds.set((due / self.step.get()).ceil() * self.step.get());
            Ok(0)
        });
        machine
    }

    /// Works for `work_ms`, runs the limiter, and gives the milliseconds that both took.
    fn pass(&self, machine: &mut Machine<'_>, work_ms: f64) -> f64 {
        let start = self.seconds.replace(self.seconds.get() + work_ms / 1000.0);
        assert_eq!(machine.run_call_site(LIMITER_CALL, &[]).unwrap(), 0, "no pass is said to be late");
        (self.seconds.get() - start) * 1000.0
    }
}

fn patched(fps: u32) -> Patched {
    Patched::by_default(&stand_in("gcc-speed"), fps)
}

#[test]
fn it_sleeps_evenly_and_does_not_drift() {
    for (fps, hz) in [(60, ACPI_HZ), (30, 10_000_000), (240, 5_000_000_000)] {
        let (patched, clock, mut random) = (patched(fps), Clock::new(hz, true), fastrand::Rng::with_seed(1));
        let (mut machine, passes, period) = (clock.machine(&patched), 60 * fps, 1000.0 / f64::from(fps));
        let times: Vec<_> = (0..passes).map(|_| clock.pass(&mut machine, random.f64() * period / 2.0)).collect();
        assert!(times[1..].iter().all(|ms| (ms - period).abs() <= 2.0), "a pass at {fps} fps is uneven");
        let drift = times[1..].iter().sum::<f64>() - period * f64::from(passes - 1);
        assert!(drift.abs() <= 2.0, "a minute at {fps} fps is {drift} ms out");
        assert!(clock.queries.get() <= 2 * passes + 1, "it spins: {} queries", clock.queries.get());
    }
}

#[test]
fn it_keeps_the_rate_where_finer_sleeps_are_refused() {
    for fps in [60, 240] {
        let (patched, clock) = (patched(fps), Clock::new(ACPI_HZ, false));
        let mut machine = clock.machine(&patched);
        let total: f64 = (0..10 * fps).map(|_| clock.pass(&mut machine, 1.0)).sum();
        assert!((total - 10_000.0).abs() < 20.0, "10 s at {fps} fps took {total} ms");
    }
}

#[test]
fn it_goes_on_at_its_rate_after_the_clock_jumps_either_way() {
    let (patched, clock) = (patched(60), Clock::new(ACPI_HZ, true));
    let mut machine = clock.machine(&patched);
    clock.pass(&mut machine, 0.0);
    for jump in [100.0, 5e3, 4e9, -5e3] {
        assert!((clock.pass(&mut machine, jump) - jump).abs() < 0.01, "it waited after a jump of {jump} ms");
        for _ in 0..10 {
            let ms = clock.pass(&mut machine, 2.0);
            assert!((ms - 16.67).abs() <= 2.0, "a pass took {ms} ms after a jump of {jump}");
        }
    }
}

#[test]
fn it_counts_ticks_and_changes_only_the_elapsed_time() {
    let (patched, clock) = (patched(60), Clock::new(ACPI_HZ, true));
    let mut machine = clock.machine(&patched);
    let registers =
        || REGISTERS.iter().filter(|(name, _)| !["eax", "esp"].contains(name)).map(|(_, register)| *register).zip(1..);
    registers().for_each(|(register, value)| machine.set_register(register, value));
    for tick in 1..=9 {
        let ms = clock.pass(&mut machine, if tick == 1 { 0.0 } else { 3.0 });
        assert!((machine.load(Scalar::F64, ELAPSED).unwrap().float() - ms).abs() < 0.01);
        let counts = ["qs_phase", "qs_frame"].map(|name| machine.read_u32(patched.label(name)).unwrap());
        assert_eq!(counts, [tick % 4, tick / 4]);
    }
    assert!(registers().all(|(register, value)| machine.register(register) == value));

    let page = Va(ELAPSED.0 / PAGE * PAGE);
    let in_the_game: Vec<_> = machine.take_dirty().into_iter().filter(|at| *at < patched.plan.code.address).collect();
    assert_eq!(in_the_game, [page]);
    machine.write(ELAPSED, &[0; 8]).unwrap();
    assert!(machine.read(page, PAGE).unwrap().iter().all(|&byte| byte == 0));
}
