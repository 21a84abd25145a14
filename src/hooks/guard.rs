//! Wraps a hook's code so that it keeps the registers and flags that it writes.

use iced_x86::{CpuidFeature, FlowControl, InstructionInfoFactory, Mnemonic, Register, RflagsBits};

use super::flow::{Flow, GuardError};
use super::stack;
use crate::intercept::Saved;
use crate::rules::Names;
use crate::rules::hooks::State;
use crate::x86::assemble::{Scope, assemble};
use crate::x86::decode::is_write;
use crate::x86::{Code, Item, Operation, Target};
use crate::{Error, Result};

const REGISTERS: [(State, Register); 7] = [
    (State::Eax, Register::EAX),
    (State::Ecx, Register::ECX),
    (State::Edx, Register::EDX),
    (State::Ebx, Register::EBX),
    (State::Ebp, Register::EBP),
    (State::Esi, Register::ESI),
    (State::Edi, Register::EDI),
];
const X87_CONDITIONS: u32 = RflagsBits::C0 | RflagsBits::C1 | RflagsBits::C2 | RflagsBits::C3;

/// How a hook is entered and left.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It lies among the game's instructions, and may run off its end or leave.
    Insert,
    /// It is called, and must leave by `ret` or `jmp`.
    Function,
    /// It must run off its end. So many bytes of ours lie between it and the game's stack.
    OnReturn { gap: u32 },
}

/// `code`, keeping all but `changes`, with `[esp + n]` still meaning the game's stack.
pub fn guard(mut code: Code, role: Role, changes: Option<&[State]>) -> Result<Code, GuardError> {
    let flow = Flow::trace(&code);
    if let Some(index) = flow.stray_data(&code) {
        let error = Error::invalid("execution runs into this data").help("jump over it, or declare it under `data`");
        return Err((index, error));
    }
    let (saved, preamble) = what_to_save(&code, flow.runs_data, changes.unwrap_or_default());
    let frame = saved.size() + if let Role::OnReturn { gap } = role { gap } else { 0 };
    for &index in &flow.exits {
        check_exit(code.items.get(index), role, &saved, changes).map_err(|error| (index, error))?;
    }
    stack::step_over_frame(&mut code, &flow, frame, changes.is_some_and(|changes| changes.contains(&State::Esp)))?;
    if saved.size() == 0 && preamble.is_empty() {
        return Ok(code);
    }

    let (restore, runs_off_end) = (fixed(&saved.restore()), flow.exits.contains(&code.items.len()));
    let mut items = fixed(&format!("{}\n{preamble}", saved.save()));
    let mut detached = Vec::new();
    for (index, mut item) in std::mem::take(&mut code.items).into_iter().enumerate() {
        match &mut item {
            Item::Operation(exit) if flow.exits.contains(&index) => {
                if exit.instruction.flow_control() == FlowControl::ConditionalBranch {
                    let label = code.new_label();
                    let target = exit.branch.replace(Target::Label(label.clone(), 0));
                    detached.push(Item::Label(label));
                    detached.extend(restore.iter().cloned().chain(target.map(|it| Operation::jump(it).into())));
                } else {
                    items.extend(restore.iter().cloned());
                }
            }
            _ => {}
        }
        items.push(item);
    }
    if runs_off_end {
        items.extend(restore);
    }
    if !detached.is_empty() {
        let end = code.new_label();
        items.extend(runs_off_end.then(|| Operation::jump(Target::Label(end.clone(), 0)).into()));
        items.extend(detached);
        items.push(Item::Label(end));
    }
    code.items = items;
    Ok(code)
}

/// Checks a way out: an instruction, or with `None` the end of the code.
fn check_exit(exit: Option<&Item>, role: Role, saved: &Saved, changes: Option<&[State]>) -> Result<()> {
    let Some(Item::Operation(Operation { instruction, .. })) = exit else {
        return match role {
            Role::Function => Err(Error::invalid("this hook takes a function's place, but runs off its end")
                .help("end it with `ret` or `jmp original`")),
            _ => Ok(()),
        };
    };
    if matches!(role, Role::OnReturn { .. }) {
        return Err(Error::invalid("an `after` hook cannot leave by `ret` or `jmp`").help("jump to a label at its end"));
    }
    if instruction.mnemonic() == Mnemonic::Ret && changes.is_none() && saved.has(Register::EAX) {
        return Err(Error::invalid("eax is put back before this `ret`, so the hook returns no value")
            .help("add `changes: [eax]` to return one, or `changes: []` if there is none"));
    }
    let aimed_by = [instruction.op0_register(), instruction.memory_base(), instruction.memory_index()];
    match aimed_by.into_iter().find(|&register| saved.has(register)) {
        Some(register) => {
            let name = format!("{register:?}").to_lowercase();
            Err(Error::invalid(format!("{name} is put back before this jump reads it"))
                .help(format!("add {name} to `changes`, or jump through a variable")))
        }
        None => Ok(()),
    }
}

/// What must be saved round `code`, and the assembly that then gives it the state that compiled code counts on.
fn what_to_save(code: &Code, runs_data: bool, changes: &[State]) -> (Saved, String) {
    let mut factory = InstructionInfoFactory::new();
    let (mut calls, mut uses_fpu, mut writes_flags, mut uses_direction) = (false, false, false, false);
    let mut written = Vec::new();
    for Operation { instruction, .. } in code.operations() {
        let used = factory.info(instruction).used_registers();
        written.extend(used.iter().filter(|it| is_write(it.access())).map(|it| it.register().full_register32()));
        calls |= matches!(instruction.flow_control(), FlowControl::Call | FlowControl::IndirectCall)
            || instruction.mnemonic() == Mnemonic::Int;
        uses_fpu |= used.iter().any(|it| it.register().is_xmm() || it.register().is_mm())
            || instruction.cpuid_features().iter().any(|feature| {
                use CpuidFeature::{FPU, FPU287, FPU387, FXSR, MMX, SSE};
                matches!(feature, FPU | FPU287 | FPU387 | FXSR | MMX | SSE)
            });
        writes_flags |= instruction.rflags_modified() & !X87_CONDITIONS != 0;
        uses_direction |= calls || instruction.is_string_instruction();
    }
    let everything = calls || runs_data;
    let kept = REGISTERS.into_iter().filter(|(state, _)| !changes.contains(state)).map(|(_, register)| register);
    let saved = Saved {
        flags: (writes_flags || everything || uses_direction) && !changes.contains(&State::Flags),
        only: Some(kept.filter(|register| everything || written.contains(register)).collect()),
        fpu: (uses_fpu || everything) && !changes.contains(&State::Fpu),
    };
    // A callee gets all eight x87 registers, unless the hook itself uses them.
    let preamble = [(saved.fpu && !uses_fpu && !runs_data, "emms\n"), (uses_direction, "cld\n")];
    (saved, preamble.into_iter().filter_map(|(needed, text)| needed.then_some(text)).collect())
}

fn fixed(text: &str) -> Vec<Item> {
    assemble(text, &Scope { names: &Names::default(), image: None, places: &[] }).expect("the text is valid").items
}
