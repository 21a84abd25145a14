//! Finds where a loop waits, and leads those places to its pacer.

use iced_x86::Instruction;

use super::pacer::Pacer;
use super::stretch;
use crate::intercept::Site;
use crate::pe::Image;
use crate::plan::Builder;
use crate::rules::Formula;
use crate::x86::function::Function;
use crate::x86::{Code, Item, Label, Operation, Target, decode};
use crate::{Error, Result, Va};

fn address(pacer: &Pacer<'_>, formula: &Formula, image: &Image) -> Result<Va> {
    let value = pacer.rule.names.resolve(formula, |_| None)?.eval(image);
    value.map(|value| value.address()).map_err(|error| formula.blame(error))
}

/// The loop's calls of the function that `limiter` names, or else the call that it names.
pub fn calls(pacer: &Pacer<'_>, image: &Image) -> Result<Vec<Va>> {
    let (limiter, entry) = (address(pacer, &pacer.keys.limiter, image)?, address(pacer, pacer.function()?, image)?);
    let function = Function::at(image, entry);
    let calls = function.iter().flat_map(Function::calls).filter(|&(_, callee)| callee == limiter);
    let sites: Vec<_> = calls.map(|(site, _)| site).collect();
    Ok(if sites.is_empty() { vec![limiter] } else { sites })
}

/// For each of those calls, an instruction that runs in the patched game when it has been made.
pub fn passed(pacer: &Pacer<'_>, image: &Image) -> Result<Vec<Va>> {
    let past = |site| decode::at(image, site).filter(|_| pacer.keys.leave_call).map_or(site, |it| Va(it.next_ip32()));
    Ok(calls(pacer, image)?.into_iter().map(past).collect())
}

/// Makes the loop call `label` in place of its wait at `site`, and gives the assembly by which that lets the wait run.
pub fn attach(pacer: &Pacer<'_>, site: Va, label: &str, builder: &mut Builder<'_>) -> Result<String> {
    if let Some(end) = &pacer.keys.resumes_at {
        // The pacer returns with the carry clear.
        let end = builder.address(&pacer.rule.names, end)?;
        stretch::jump_over(builder, site..end, &format!("push eax\ncall {label}\npop eax"))?;
        return Ok("stc\nret".to_owned());
    }
    let callee = if pacer.keys.leave_call {
        go_round(pacer, site, label, builder)
    } else {
        Site::LastCall(site).attach(builder, label)
    };
    Ok(format!("jmp {}", callee?))
}

/// Leads the loop round the call at `site` and to `label`, and gives what that call calls.
fn go_round(pacer: &Pacer<'_>, site: Va, label: &str, builder: &mut Builder<'_>) -> Result<String> {
    let (image, entry) = (builder.image, address(pacer, pacer.function()?, builder.image)?);
    let function = Function::at(image, entry)?;
    let found = function.index_of(site).map(|index| (index, function.instructions[index]));
    let Some((index, call)) = found.filter(|(_, call)| call.is_call_near() || call.is_jmp_near()) else {
        let error = Error::refused(format!("the loop at {entry} has no direct call at {site}"));
        return Err(error.help("with `leave_call`, the loop must call the limiter itself"));
    };
    if site == entry || function.cases.values().flatten().any(|&case| case == site) {
        let error = Error::refused(format!("no instruction that leads to {site} can be led round it"));
        return Err(error.help("remove `leave_call`"));
    }

    let bypass = builder.label("round_limiter");
    let mut code = Code::of(Item::Label(Label::Global(bypass.as_str().into())));
    if call.is_call_near() {
        code.push(Operation::call(Target::global(label)));
        code.push(Operation::jump(Target::Game(Va(call.next_ip32()))));
    } else {
        code.push(Operation::jump(Target::global(label)));
    }
    builder.add_code(code);
    for before in (0..function.instructions.len()).filter(|&before| function.successors(before).contains(&index)) {
        let instruction = function.instructions[before];
        builder.rewrite(decode::extent(&instruction), led_round(image, instruction, site, &Target::global(&bypass)))?;
    }
    Ok(decode::branch_target(&call).expect("the call is direct").to_string())
}

/// `instruction`, going on to `bypass` wherever it went on to `site`.
fn led_round(image: &Image, instruction: Instruction, site: Va, bypass: &Target) -> Code {
    let mut operation = Operation::from_game(image, instruction);
    if operation.branch == Some(Target::Game(site)) {
        operation = Operation { branch: Some(bypass.clone()), moved_from: None, ..operation };
    }
    let mut code = Code::of(operation);
    if code.falls_through() && instruction.next_ip32() == site.0 {
        code.push(Operation::jump(bypass.clone()));
    }
    code
}
