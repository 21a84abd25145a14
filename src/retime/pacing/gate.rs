//! `skip`, and `hold`, `set` and `freeze`: a call that is left out, or made and then taken back.

use super::entry::{Entry, RESULT, Stretch, copy, describe, listed};
use super::pacer::ACTIVE;
use super::scope::Sees;
use super::site::Site;
use crate::expr::{Assign, Expr, Op, Scalar, Statement};
use crate::retime::clock::PHASE;
use crate::{Error, Result};

/// Writes the entry's hook.
pub fn write<'a>(entry: &mut Entry<'a, '_>, site: Site<'a>) -> Result<()> {
    let keys = entry.keys;
    explain(entry);
    let reached = keys.only_after.as_ref().map(|function| note_real_calls(entry, Site::Function(function)));
    let last = keys.returns.as_ref().filter(|result| result.text == "last").map(|_| entry.variable("result", 4));

    // Most hooks have nothing to do on a real tick, and leave at the first test.
    let flag = if keys.when.is_none() && last.is_none() { PHASE } else { ACTIVE };
    let next = entry.begin_hook(site, flag);
    let untouched = entry.local();
    entry.open_frame();
    if keys.when.is_none() && flag != PHASE {
        entry.line(format_args!("cmp dword ptr [{PHASE}], 0\nje {untouched}"));
    }
    entry.unless(keys.when.as_ref(), Sees::Globals, &untouched)?;
    entry.unless(keys.condition.as_ref(), Sees::Call, &untouched)?;
    if keys.skip {
        skip(entry, reached.as_deref(), last.as_deref())?;
    } else {
        hold(entry, &next)?;
    }
    entry.finish_call();

    entry.line(format_args!("{untouched}:"));
    if let Some(last) = last {
        entry.call_through(&next);
        entry.line(format_args!("mov dword ptr [{last}], eax"));
        entry.finish_call();
    } else if keys.when.is_some() || keys.condition.is_some() {
        entry.go_on(&next);
    }
    Ok(())
}

/// Hooks `site`, and gives a variable that holds the mark of the last frame whose real tick came there.
fn note_real_calls<'a>(entry: &mut Entry<'a, '_>, site: Site<'a>) -> String {
    let reached = entry.variable("reached", 4);
    let next = entry.begin_hook(site, ACTIVE);
    entry.line(format_args!("cmp dword ptr [{PHASE}], 0\njne {next}\npush eax"));
    entry.frame_mark("eax", 0);
    entry.line(format_args!("mov dword ptr [{reached}], eax\npop eax\njmp {next}"));
    reached
}

fn skip(entry: &mut Entry<'_, '_>, reached: Option<&str>, last: Option<&str>) -> Result<()> {
    let (keys, called) = (entry.keys, entry.local());
    if let Some(reached) = reached {
        entry.frame_mark("eax", 0);
        entry.line(format_args!("cmp eax, dword ptr [{reached}]\njne {called}"));
    }
    entry.call_each(&keys.instead, Sees::Call)?;
    entry.line(format_args!("{called}:"));
    match (last, &keys.returns) {
        (Some(last), _) => entry.line(format_args!("mov eax, dword ptr [{last}]")),
        (None, Some(result)) => entry.evaluate(result, Sees::Call)?,
        (None, None) => entry.line("xor eax, eax"),
    }
    entry.line(format_args!("mov {RESULT}, eax"));
    Ok(())
}

fn hold(entry: &mut Entry<'_, '_>, next: &str) -> Result<()> {
    let keys = entry.keys;
    let mut changes: Vec<_> = keys.set.iter().map(|line| entry.scope.statement(line)).collect::<Result<_>>()?;
    changes.extend(keys.freeze.map(|frozen| draw_only(entry, frozen)).transpose()?);
    let mut kept = entry.stretches(&keys.hold)?;
    kept.extend(changes.iter().filter_map(|change| match &change.target {
        Expr::Load(scalar, at) => Some(Stretch { at: (**at).clone(), size: scalar.size() }),
        _ => None,
    }));

    // The address is saved too: the call may change what it was worked out from.
    for Stretch { at, size } in &kept {
        entry.code.listing.int(at)?;
        entry.line(format_args!("mov esi, eax\nsub esp, {}\nmov edi, esp", size.next_multiple_of(4)));
        entry.line(format_args!("{}\npush eax", copy(*size)));
    }
    changes.iter().try_for_each(|change| entry.code.listing.statement(change))?;
    entry.call_through(next);
    for Stretch { size, .. } in kept.iter().rev() {
        entry.line(format_args!("pop edi\nmov esi, esp\n{}", copy(*size)));
        entry.line(format_args!("add esp, {}", size.next_multiple_of(4)));
    }
    if let Some(bits) = keys.clear_result {
        entry.line(format_args!("and {RESULT}, {:#x}", !bits.0));
    }
    Ok(())
}

/// The statement that sets or clears the engine's draw-only flag.
fn draw_only(entry: &Entry<'_, '_>, frozen: bool) -> Result<Statement> {
    let found = entry.profile.and_then(|profile| Some((profile, profile.file.engine.as_ref()?.draw_only.as_ref()?)));
    let (profile, flag) = found.ok_or_else(|| {
        Error::invalid("`freeze` needs the `draw_only` flag of a profile's `engine`").help("change the flag with `set`")
    })?;
    let target = Expr::Load(Scalar::U32, Box::new(Expr::Address(profile.names.address(&flag.at)?)));
    let (op, bits) = if frozen { (Op::BitOr, flag.set.0) } else { (Op::BitAnd, !flag.set.0) };
    let value = Expr::binary(op, target.clone(), Expr::Int(bits.into()));
    Ok(Statement { target, assign: Assign::Set, value, condition: None })
}

fn explain(entry: &mut Entry<'_, '_>) {
    let keys = entry.keys;
    let ticks = match keys.when.as_ref().map(|when| when.text.as_str()) {
        None | Some("held") => "on held ticks".to_owned(),
        Some("always") => "on every tick".to_owned(),
        Some(test) => format!("on ticks where {test}"),
    };
    let condition = keys.condition.as_ref().map(|test| format!(", if {test}")).unwrap_or_default();
    let fate = match (keys.skip, keys.freeze) {
        (true, _) => "is skipped",
        (_, Some(true)) => "runs with the draw-only flag set",
        (_, Some(false)) => "runs with the draw-only flag clear",
        (_, None) => "runs",
    };
    let only_after = keys.only_after.as_ref().map(|it| format!(", if the real tick called {it}")).unwrap_or_default();
    let lines = [
        Some(format!("{ticks}{condition}: the call {fate}")),
        (!keys.instead.is_empty()).then(|| format!("in its place: {}{only_after}", listed(&keys.instead))),
        keys.returns.as_ref().map(|result| match result.text.as_str() {
            "last" => "it returns what it last did".to_owned(),
            result => format!("it returns {result}"),
        }),
        (!keys.set.is_empty()).then(|| format!("while it runs: {}", listed(&keys.set))),
        (!keys.hold.is_empty()).then(|| format!("put back afterwards: {}", describe(&keys.hold))),
        keys.clear_result.map(|bits| format!("the bits {:#x} of its result are cleared", bits.0)),
    ];
    lines.into_iter().flatten().for_each(|line| entry.explain(line));
}
