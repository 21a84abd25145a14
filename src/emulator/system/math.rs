//! The functions of `math.h`, and the helpers that Visual C++ calls with their arguments on the x87 stack.

use super::{answer, text};
use crate::emulator::{Machine, Register};
use crate::expr::{Env, Scalar};
use crate::{Result, Va};

type Function = fn(f64, f64) -> f64;

/// Each with its number of arguments.
const FUNCTIONS: [(&str, u32, Function); 23] = [
    ("acos", 1, |x, _| x.acos()),
    ("asin", 1, |x, _| x.asin()),
    ("atan", 1, |x, _| x.atan()),
    ("atan2", 2, f64::atan2),
    ("ceil", 1, |x, _| x.ceil()),
    ("cos", 1, |x, _| x.cos()),
    ("cosh", 1, |x, _| x.cosh()),
    ("exp", 1, |x, _| x.exp()),
    ("fabs", 1, |x, _| x.abs()),
    ("floor", 1, |x, _| x.floor()),
    ("fmod", 2, |x, y| x % y),
    ("hypot", 2, f64::hypot),
    ("_hypot", 2, f64::hypot),
    ("log", 1, |x, _| x.ln()),
    ("log10", 1, |x, _| x.log10()),
    ("pow", 2, f64::powf),
    ("round", 1, |x, _| x.round()),
    ("sin", 1, |x, _| x.sin()),
    ("sinh", 1, |x, _| x.sinh()),
    ("sqrt", 1, |x, _| x.sqrt()),
    ("tan", 1, |x, _| x.tan()),
    ("tanh", 1, |x, _| x.tanh()),
    ("trunc", 1, |x, _| x.trunc()),
];

/// Moves the top of the x87 stack onto the ordinary one.
const SPILL: &str = "sub esp, 8\nfstp qword ptr [esp]\n";
/// Takes a double that a stub has left on the stack, and returns it.
const RETURN_DOUBLE: &str = "fld qword ptr [esp]\nadd esp, 8\nret";
/// `_ftol`, which rounds towards zero.
const TRUNCATE: &str = "
    sub esp, 12
    fnstcw word ptr [esp + 8]
    mov ax, word ptr [esp + 8]
    or ah, 0xC
    mov word ptr [esp], ax
    fldcw word ptr [esp]
    fistp qword ptr [esp]
    fldcw word ptr [esp + 8]
    pop eax
    pop edx
    pop ecx
    ret";

pub fn install(machine: &mut Machine<'_>) {
    for (name, count, function) in FUNCTIONS {
        for (name, scalar) in [(name.to_owned(), Scalar::F64), (format!("{name}f"), Scalar::F32)] {
            answer_with_double(machine, &name, move |machine| compute(machine, 4, scalar, count, function));
        }
        // One routine runs on into the other. Between them, the result takes the place of the last argument.
        let spill = SPILL.repeat(count as usize);
        if let Some(end) = machine.import_routine(&format!("_CI{name}"), &spill) {
            machine.routine(&format!("add esp, {}\n{RETURN_DOUBLE}", 8 * (count - 1)));
            machine.probe(end, move |machine| {
                let result = compute(machine, 0, Scalar::F64, count, function)?;
                machine.write(Va(machine.register(Register::ESP)) + 8 * (count - 1), &result.to_le_bytes())
            });
        }
    }
    for name in ["_ftol", "_ftol2", "_ftol2_sse"] {
        machine.import_routine(name, TRUNCATE);
    }
    answer_with_double(machine, "atof", |machine| {
        let string = text::read(machine, machine.argument(0)?, u32::MAX)?;
        let string = String::from_utf8_lossy(string.trim_ascii_start());
        Ok((1..=string.len().min(64)).rev().find_map(|end| string.get(..end)?.parse().ok()).unwrap_or(0.0))
    });
    answer(machine, "abs labs", 0, |_, [number]| Ok(number.cast_signed().unsigned_abs()));
}

/// Applies `function` to the `count` floats that start `offset` bytes up the stack.
fn compute(machine: &Machine<'_>, offset: u32, scalar: Scalar, count: u32, function: Function) -> Result<f64> {
    let first = Va(machine.register(Register::ESP)) + offset;
    let argument = |index: u32| machine.load(scalar, first + index * scalar.size()).map(|value| value.float());
    let result = function(argument(0)?, argument(count - 1)?);
    Ok(if scalar == Scalar::F32 { (result as f32).into() } else { result })
}

fn answer_with_double<'a>(
    machine: &mut Machine<'a>,
    name: &str,
    handler: impl Fn(&Machine<'a>) -> Result<f64> + Copy + 'a,
) {
    let traps = machine.import_traps(name);
    let Some(routine) = (!traps.is_empty()).then(|| machine.routine(RETURN_DOUBLE).start) else { return };
    for trap in traps {
        machine.probe(trap, move |machine| {
            let (result, top) = (handler(machine)?, machine.register(Register::ESP).wrapping_sub(8));
            machine.write(Va(top), &result.to_le_bytes())?;
            machine.set_register(Register::ESP, top);
            machine.engine.jump(routine);
            Ok(())
        });
    }
}
