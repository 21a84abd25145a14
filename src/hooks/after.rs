//! Runs code when a function returns, whatever its calling convention. `patches/after.asm` explains how.

use iced_x86::{Mnemonic, Register};

use super::guard::{Role, guard};
use crate::intercept::{Frame, Site};
use crate::plan::Builder;
use crate::rules::Names;
use crate::x86::Code;
use crate::x86::function::Function;
use crate::{Error, Result, Va};

/// The most dwords that can be carried from a function's entry to its return.
const MAX_VALUES: usize = 5;
/// What lies between esp and the return address when the code runs: the values, and the esp to return with.
pub const FRAME_SIZE: u32 = 4 * MAX_VALUES as u32 + 4;

/// What the `values` of [`after_return`] run in.
pub const ENTRY_FRAME: Frame = Frame::new(true);

const RUNTIME: &str = include_str!("../../patches/after.asm");
const RECORDS: &str = "qs_after_records";
const RECORD_SIZE: u32 = 12 + 4 * MAX_VALUES as u32;
const HASH_BITS: u32 = 15;
const BUCKET_RECORDS: u32 = 32;

/// Runs `on_return` each time that `function` returns, keeping all registers, flags and x87 state.
///
/// Each of `values` runs on entry and leaves a dword in eax. It finds the call in [`ENTRY_FRAME`], with the
/// caller's eax, ecx and edx in place, and must keep ebp.
/// `on_return` finds value `i` at `[ebp + 4*i]`, and falls through.
pub fn after_return(builder: &mut Builder<'_>, function: Va, values: Vec<Code>, on_return: Code) -> Result<()> {
    let mut code = builder.assemble(&Names::default(), "mov ebp, esp")?;
    code.append(on_return);
    let code = guard(code, Role::OnReturn { gap: 0 }, None).map_err(|(_, error)| builder.blame(error))?;
    attach(builder, function, values, code)
}

/// As [`after_return`], for code that keeps the registers itself and finds the values at esp.
pub fn attach(builder: &mut Builder<'_>, function: Va, values: Vec<Code>, on_return: Code) -> Result<()> {
    assert!(values.len() <= MAX_VALUES, "a record has room for {MAX_VALUES} values");
    let (entry, exit) =
        (builder.label(&format!("enter_{:X}", function.0)), builder.label(&format!("after_{:X}", function.0)));
    let original = Site::Entry(function).attach(builder, &entry)?;
    check_returns_normally(builder, function)?;
    let (names, frame) = (Names::default(), ENTRY_FRAME);
    let mut code = builder.assemble(&names, &format!("{entry}:\n{}\ncld", frame.open()))?;
    let reload = ["eax", "ecx", "edx"].map(|register| format!("mov {register}, {}\n", frame.slot(register))).concat();
    for value in values.into_iter().rev() {
        code.append(builder.assemble(&names, &reload)?);
        code.append(value);
        code.append(builder.assemble(&names, "push eax")?);
    }
    let middle = format!("push {exit}\ncall qs_after_await\n{}\n{exit}:", frame.go_on(&original));
    code.append(builder.assemble(&names, &middle)?);
    code.append(on_return);
    code.append(builder.assemble(&names, "jmp qs_after_resume")?);
    builder.add_code(code);
    if builder.has_label(RECORDS) { Ok(()) } else { add_runtime(builder) }
}

fn add_runtime(builder: &mut Builder<'_>) -> Result<()> {
    let sizes = [("values", MAX_VALUES as u32), ("record_size", RECORD_SIZE)];
    let names = Names::default().with_numbers(sizes);
    builder.add_text(&names.with_numbers([("hash_bits", HASH_BITS), ("bucket_records", BUCKET_RECORDS)]), RUNTIME)?;
    builder.reserve(RECORDS, ((1 << HASH_BITS) + BUCKET_RECORDS) * RECORD_SIZE);
    Ok(())
}

/// Refuses the compiler's helpers that build their caller's frame, which return from a copy of their return address.
fn check_returns_normally(builder: &Builder<'_>, function: Va) -> Result<()> {
    let instructions = Function::at(builder.image, function).map(|found| found.instructions).unwrap_or_default();
    let moves_return_address = instructions.windows(2).any(|pair| {
        let swaps_esp =
            pair[0].mnemonic() == Mnemonic::Xchg && [0, 1].map(|it| pair[0].op_register(it)).contains(&Register::ESP);
        swaps_esp || (pair[0].mnemonic(), pair[1].mnemonic()) == (Mnemonic::Push, Mnemonic::Ret)
    });
    if moves_return_address {
        let error = Error::refused(format!("the function at {function} moves its own return address"));
        return Err(builder.blame(error.help("hook the instruction after each call to it with `at`")));
    }
    Ok(())
}
