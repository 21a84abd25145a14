//! Runs the stand-in in the emulator from its entry point, with what it needs of Windows.

use quarterstep::Va;
use quarterstep::emulator::Machine;
use quarterstep::pe::Image;

/// A machine that is ready to run the stand-in from its entry point, with this command line.
pub fn stand_in_machine<'a>(image: &'a Image, line: &str) -> Machine<'a> {
    let mut machine = Machine::new(image).unwrap();
    machine.budget = u64::MAX;
    let command = machine.allocate(128).unwrap();
    machine.write(command, line.as_bytes()).unwrap();
    machine.stub_import("GetCommandLineA", 0, move |_| Ok(command.0));
    for (name, pops) in [
        ("AddVectoredExceptionHandler", 8),
        ("GetStdHandle", 4),
        ("WriteFile", 20),
        ("timeBeginPeriod", 4),
        ("timeEndPeriod", 4),
    ] {
        machine.stub_import(name, pops, |_| Ok(1));
    }
    machine.stub_import("GetModuleHandleA", 4, |_| Ok(0));
    machine.stub_import("VirtualProtect", 16, |machine| {
        machine.unprotect(Va(machine.argument(0)?), machine.argument(1)?);
        Ok(1)
    });
    machine.probe(machine.import_traps("ExitProcess")[0], |machine| {
        machine.stop();
        Ok(())
    });
    machine
}
