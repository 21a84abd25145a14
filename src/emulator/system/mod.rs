//! Answers for the imports that most games use: the C runtime's, and the plainest of Windows'.
//!
//! They depend on nothing but the calls that they are given, so two runs that make the same calls stay the same. There
//! are no files, no window and no keys, and what is printed is dropped.

mod format;
mod heap;
mod math;
mod text;

use std::cell::Cell;
use std::rc::Rc;

use super::{Machine, PROCESS_ID, THREAD_ID};
use crate::{Error, Result, Va};

/// The imports that always give one result, with the bytes of arguments that they pop.
const FIXED: [(&str, u32, u32); 19] = [
    ("printf vprintf fprintf vfprintf puts fputs putchar putc fputc fflush fwrite perror setvbuf setbuf", 0, 0),
    ("__stdio_common_vfprintf _lock _unlock _lock_file _unlock_file atexit _crt_atexit getenv setlocale", 0, 0),
    ("fopen _wfopen fclose ___lc_codepage_func GetLastError GetForegroundWindow GetActiveWindow", 0, 0),
    ("fread fgets ferror clearerr signal _fileno _isatty", 0, 0),
    ("getc fgetc remove rename _stat _access", 0, u32::MAX),
    ("___mb_cur_max_func GetProcessHeap _onexit __dllonexit feof", 0, 1),
    ("GetModuleHandleW LoadLibraryA LoadLibraryW", 4, 0),
    ("GetProcAddress", 8, 0),
    ("GetCurrentProcess", 0, u32::MAX),
    ("GetCurrentProcessId", 0, PROCESS_ID),
    ("GetCurrentThreadId", 0, THREAD_ID),
    ("InitializeCriticalSection EnterCriticalSection LeaveCriticalSection DeleteCriticalSection", 4, 0),
    ("SetLastError OutputDebugStringA OutputDebugStringW GetAsyncKeyState GetKeyState", 4, 0),
    ("TranslateMessage DispatchMessageA DispatchMessageW", 4, 0),
    ("GetStdHandle CloseHandle TryEnterCriticalSection", 4, 1),
    ("InitializeCriticalSectionAndSpinCount", 8, 1),
    ("IsDBCSLeadByteEx", 8, 0),
    ("PeekMessageA PeekMessageW", 20, 0),
    ("WriteFile WriteConsoleA", 20, 1),
];
const EXITS: &str = "exit _exit abort _assert _wassert _amsg_exit ExitProcess";
/// Noon on the first of January 2000.
const NOW: u32 = 946_728_000;
/// Room for the C runtime's three streams, in any version's layout.
const STREAMS_SIZE: u32 = 0x100;

/// Gives a machine whose exe lies at its own base these answers. A stub that is added later takes the place of one.
pub fn install(machine: &mut Machine<'_>) -> Result<()> {
    for (names, pops, result) in FIXED {
        answer(machine, names, pops, move |_, []| Ok(result));
    }
    answer(machine, EXITS, 0, |_, []| Err(Error::refused("the game exits")));
    for (names, size) in [("time _time32", 4), ("_time64", 8)] {
        answer(machine, names, 0, move |machine, [to]| {
            machine.set_register(super::Register::EDX, 0);
            if to == 0 { Ok(NOW) } else { machine.write(Va(to), &u64::from(NOW).to_le_bytes()[..size]).map(|()| NOW) }
        });
    }
    answer(machine, "VirtualProtect", 16, |machine, [start, size]| {
        machine.unprotect(Va(start), size);
        Ok(1)
    });
    for (name, step) in [("InterlockedIncrement", 1), ("InterlockedDecrement", u32::MAX)] {
        answer(machine, name, 4, move |machine, [at]| {
            let value = machine.read_u32(Va(at))?.wrapping_add(step);
            machine.write_u32(Va(at), value).map(|()| value)
        });
    }
    answer(machine, "InterlockedExchange", 8, |machine, [at, value]| {
        let old = machine.read_u32(Va(at))?;
        machine.write_u32(Va(at), value).map(|()| old)
    });
    let variables =
        [("_errno", 4), ("__iob_func __p__iob __acrt_iob_func", STREAMS_SIZE), ("GetCommandLineA strerror", 1)];
    for (names, size) in variables {
        let variable = Variable::new(size);
        answer(machine, names, 0, move |machine, []| variable.address(machine).map(|address| address.0));
    }
    locale(machine);
    random_numbers(machine);
    heap::install(machine);
    math::install(machine);
    text::install(machine);
    format::install(machine);
    imported_variables(machine)
}

/// Answers for each of the imports in `names` with what `handler` makes of its first arguments.
fn answer<'a, const N: usize>(
    machine: &mut Machine<'a>,
    names: &str,
    pops: u32,
    handler: impl Fn(&mut Machine<'a>, [u32; N]) -> Result<u32> + Clone + 'a,
) {
    for name in names.split(' ') {
        let handler = handler.clone();
        machine.stub_import(name, pops, move |machine| {
            let mut arguments = [0; N];
            for (index, argument) in (0..).zip(&mut arguments) {
                *argument = machine.argument(index)?;
            }
            handler(machine, arguments)
        });
    }
}

/// Memory of the runtime's own. It is allocated on first use, and is then compared like any of the game's.
#[derive(Clone)]
struct Variable {
    size: u32,
    address: Rc<Cell<Option<Va>>>,
}

impl Variable {
    fn new(size: u32) -> Variable {
        Variable { size, address: Rc::default() }
    }

    fn address(&self, machine: &mut Machine<'_>) -> Result<Va> {
        let address = self.address.get().map_or_else(|| machine.allocate(self.size), Ok)?;
        self.address.set(Some(address));
        Ok(address)
    }
}

/// The "C" locale: each of its ten strings is empty, but for the decimal point. Wide characters are Latin-1.
fn locale(machine: &mut Machine<'_>) {
    let locale = Variable::new(0x60);
    answer(machine, "localeconv", 0, move |machine, []| {
        let (start, point) = locale.address(machine).map(|start| (start, start + 0x5C))?;
        machine.write(point, b".")?;
        (0..10).try_for_each(|index| machine.write_u32(start + 4 * index, point.0 + index.min(1)))?;
        Ok(start.0)
    });
    for (name, pops, units) in [("MultiByteToWideChar", 24, [1, 2]), ("WideCharToMultiByte", 32, [2, 1])] {
        answer(machine, name, pops, move |machine, [_, _, from, length, to, room]| {
            let length = if length == u32::MAX { text::length(machine, from, units[0])? + 1 } else { length };
            for index in 0..length.min(room) {
                let low = machine.read(Va(from) + index.wrapping_mul(units[0]), 1)?[0];
                machine.write(Va(to) + index.wrapping_mul(units[1]), &[low, 0][..units[1] as usize])?;
            }
            Ok(length)
        });
    }
}

/// Some imports are variables, which their slots point at.
fn imported_variables(machine: &mut Machine<'_>) -> Result<()> {
    for (name, first) in [("_iob", 0), ("__mb_cur_max", 1)] {
        for import in machine.image.imports().iter().filter(|import| import.name == name) {
            let variable = machine.allocate(STREAMS_SIZE)?;
            machine.write_u32(variable, first)?;
            machine.write_u32(import.slot, variable.0)?;
        }
        answer(machine, name, 0, |_, []| Err(Error::refused("a variable is called")));
    }
    Ok(())
}

/// Microsoft's generator. Its seed starts at 1, so the variable holds one less.
fn random_numbers(machine: &mut Machine<'_>) {
    let seed = Variable::new(4);
    let sown = seed.clone();
    answer(machine, "srand", 0, move |machine, [value]| {
        let address = sown.address(machine)?;
        machine.write_u32(address, value.wrapping_sub(1)).map(|()| 0)
    });
    answer(machine, "rand", 0, move |machine, []| {
        let address = seed.address(machine)?;
        let next = machine.read_u32(address)?.wrapping_add(1).wrapping_mul(0x343FD).wrapping_add(0x26_9EC3);
        machine.write_u32(address, next.wrapping_sub(1)).map(|()| next >> 16 & 0x7FFF)
    });
}
