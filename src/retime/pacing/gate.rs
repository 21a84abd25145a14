//! `skip`, and `hold`, `set` and `freeze`: a call that is left out, or made and then taken back.

use super::scope::{CALL, Sees};
use super::writer::{Stretch, Writer, describe, listed, stride};
use crate::expr::{Assign, Expr, Op, Scalar, Statement};
use crate::intercept::{Site, preserve};
use crate::retime::clock::{ACTIVE, PHASE};
use crate::rules::pacing::MemoryRule;
use crate::rules::{Count, Located};
use crate::{Error, Result, Va};

/// A journal lies on the stack, and must not reach past its guard page.
const MAX_JOURNAL: u32 = 4000;
/// The room for the tables whose rows are counted in the game. Rows that do not fit are not held.
const TABLES_SIZE: u32 = 0x4_0000;

/// Writes the entry's hook.
pub fn write(writer: &mut Writer<'_, '_, '_>, site: Site) -> Result<()> {
    explain(writer);
    if writer.keys.skip { skip(writer, site) } else { hold(writer, site) }
}

/// Jumps to `label` unless the entry acts on this call. What `prepare` writes runs before the answer is yes.
pub fn unless_it_acts<'a, 'b, 'c>(
    writer: &mut Writer<'a, 'b, 'c>,
    label: &str,
    prepare: impl FnOnce(&mut Writer<'a, 'b, 'c>) -> Result<()>,
) -> Result<()> {
    let (keys, no) = (writer.keys, writer.listing.label());
    writer.guarded(|writer| {
        writer.unless(keys.when.as_ref(), Sees::Globals, &no)?;
        writer.unless(keys.condition.as_ref(), Sees::Call, &no)?;
        prepare(writer)?;
        writer.line(format_args!("mov eax, 1\nret\n{no}:\nxor eax, eax"));
        Ok(())
    })?;
    writer.line(format_args!("test eax, eax\njz {label}"));
    Ok(())
}

fn skip(writer: &mut Writer<'_, '_, '_>, site: Site) -> Result<()> {
    let (keys, signature, [untouched, called]) = (writer.keys, writer.signature, writer.listing.labels());
    let reached = keys.only_after.as_ref().map(|function| note_real_calls(writer, writer.address(function)?));
    let last = keys.returns.as_ref().filter(|result| result.text == "last").map(|_| writer.variable("result", 8));

    // Most hooks have nothing to do on a real tick, and leave at the first test.
    let next = writer.begin_hook(site, if keys.when.is_none() && last.is_none() { PHASE } else { ACTIVE })?;
    writer.line(CALL.open());
    if keys.when.is_none() && last.is_some() {
        writer.line(format_args!("cmp dword ptr [{PHASE}], 0\nje {untouched}"));
    }
    if keys.when.is_some() || keys.condition.is_some() {
        unless_it_acts(writer, &untouched, |_| Ok(()))?;
    }
    if let Some(reached) = reached.transpose()? {
        writer.frame_mark(0);
        writer.line(format_args!("cmp eax, dword ptr [{reached}]\njne {called}"));
    }
    for call in &keys.instead {
        // A function that is given nothing by the rule can only fault for the game's own reasons.
        match call.0.any(&|part| matches!(part, Expr::Call(_, arguments) if !arguments.is_empty())) {
            true => writer.guarded(|writer| writer.call(call, Sees::Call))?,
            false => writer.call(call, Sees::Call)?,
        }
    }
    writer.line(format_args!("{called}:"));
    let kind = if signature.float_result { Scalar::F64 } else { Scalar::U32 };
    let result = match (&last, &keys.returns) {
        (Some(last), _) => Expr::Load(kind, Box::new(Expr::Label(last.clone()))),
        (None, Some(result)) => writer.scope.resolve(result, Sees::Call)?,
        (None, None) => Expr::Int(0),
    };
    CALL.return_early(&mut writer.listing, &result, signature)?;

    writer.line(format_args!("{untouched}:"));
    let Some(last) = last else {
        writer.line(CALL.go_on(&next));
        return Ok(());
    };
    writer.call_through(&next)?;
    let store = if signature.float_result { format!("fst qword ptr [{last}]") } else { format!("mov [{last}], eax") };
    writer.line(format_args!("{store}\n{}", CALL.finish(signature)));
    Ok(())
}

/// Hooks `function`, and gives a variable that holds the mark of the last frame whose real tick came there.
fn note_real_calls(writer: &mut Writer<'_, '_, '_>, function: Va) -> Result<String> {
    let (reached, next) = (writer.variable("reached", 4), writer.begin_hook(Site::Entry(function), ACTIVE)?);
    writer.line(format_args!("cmp dword ptr [{PHASE}], 0\njne {next}\npush eax"));
    writer.frame_mark(0);
    writer.line(format_args!("mov dword ptr [{reached}], eax\npop eax\njmp {next}"));
    Ok(reached)
}

fn hold(writer: &mut Writer<'_, '_, '_>, site: Site) -> Result<()> {
    let (keys, untouched) = (writer.keys, writer.listing.label());
    let mut changes: Vec<_> = keys.set.iter().map(|line| writer.scope.statement(line)).collect::<Result<_>>()?;
    changes.extend(keys.freeze.map(|frozen| draw_only(writer, frozen)).transpose()?);
    let is_table = |memory: &&Located<MemoryRule>| memory.rows.iter().any(|rows| writer.scope.constant(rows).is_none());
    let (tables, fixed): (Vec<_>, Vec<_>) = keys.hold.iter().partition(is_table);
    let held = writer.stretches(&fixed.into_iter().cloned().collect::<Vec<_>>())?;
    let room = preserve::journal_size(held.iter().map(|it| it.size).chain(changes.iter().map(|_| 8)));
    if room > MAX_JOURNAL {
        return Err(Error::invalid("this is more than one entry can hold and set").help("use a second entry"));
    }
    let journal = format!("[ebp - {}]", CALL.size() + room);

    let next = writer.begin_hook(site, if keys.when.is_none() { PHASE } else { ACTIVE })?;
    // Tables are too large for the stack, so a call inside this one leaves them to this one.
    let rows = (!tables.is_empty()).then(|| writer.variable("rows", TABLES_SIZE));
    rows.iter().for_each(|rows| writer.line(format_args!("cmp dword ptr [{rows}], 0\njne {next}")));
    writer.line(format_args!("{}\nsub esp, {}\npush 0", CALL.open(), room - 4));
    unless_it_acts(writer, &untouched, |writer| {
        tables.iter().try_for_each(|table| keep_table(writer, table, rows.as_deref().unwrap_or_default()))?;
        let listing = &mut writer.listing;
        held.iter().try_for_each(|Stretch { at, size }| preserve::keep(listing, &journal, at, *size))?;
        for mut change in changes {
            // The test comes first, because it may be what makes the address safe to read.
            let unchanged = listing.label();
            change.condition.take().iter().try_for_each(|test| listing.unless(test, &unchanged))?;
            if let Expr::Load(scalar, at) = &change.target {
                preserve::keep(listing, &journal, at, scalar.size())?;
            }
            listing.statement(&change)?;
            listing.line(format_args!("{unchanged}:"));
        }
        Ok(())
    })?;
    writer.call_through(&next)?;
    for bits in keys.clear_result.into_iter().chain(keys.keep_alive.then(|| ending(writer)).transpose()?) {
        writer.line(format_args!("and {}, {:#x}", CALL.slot("eax"), !bits.0));
    }
    let (mut put_back, finish) = (preserve::put_back(&journal), CALL.finish(writer.signature));
    put_back
        .extend(rows.map(|rows| format!("\n{}\nmov dword ptr [{rows}], 0", preserve::put_back(&format!("[{rows}]")))));
    writer.line(format_args!("{put_back}\n{finish}\n{untouched}:\n{put_back}\n{}", CALL.go_on(&next)));
    Ok(())
}

/// Adds each row of a table that is counted in the game to the journal at `label`.
fn keep_table(writer: &mut Writer<'_, '_, '_>, keys: &Located<MemoryRule>, label: &str) -> Result<()> {
    let (stride, size) = (stride(true, keys.stride).map_err(|error| keys.blame(error))?, keys.size.0);
    let Some(full) = TABLES_SIZE.checked_sub(preserve::journal_size([size.min(TABLES_SIZE)])).filter(|_| size > 0)
    else {
        let error = Error::invalid("this is no memory, or more than one entry can keep");
        return Err(keys.blame(error.help(format!("use rows of 1 to {} bytes", TABLES_SIZE / 2))));
    };
    let [again, done] = writer.listing.labels();
    keys.rows.iter().try_for_each(|rows| writer.evaluate(rows, Sees::Call))?;
    writer.line(format_args!("push ebx\nmov ebx, eax\ntest ebx, ebx\njle {done}"));
    writer.evaluate(&keys.at, Sees::Call)?;
    writer.line(format_args!(
        "{again}:
        cmp dword ptr [{label}], {full}
        ja {done}
        mov ecx, {size}
        mov edx, {label}
        call qs_keep
        add eax, {stride}
        dec ebx
        jnz {again}
        {done}:
        pop ebx"
    ));
    Ok(())
}

/// The bits of a task's result that end it.
fn ending(writer: &Writer<'_, '_, '_>) -> Result<Count> {
    let found = writer.profile.and_then(|profile| Some(profile.file.engine.as_ref()?.ending.as_ref()?.result));
    found.ok_or_else(|| {
        Error::invalid("`keep_alive` needs the `ending` of a profile's `engine`").help("use `clear_result`")
    })
}

/// The statement that sets or clears the engine's draw-only flag.
fn draw_only(writer: &Writer<'_, '_, '_>, frozen: bool) -> Result<Statement> {
    let found = writer.profile.and_then(|profile| Some((profile, profile.file.engine.as_ref()?.draw_only.as_ref()?)));
    let (profile, flag) = found.ok_or_else(|| {
        Error::invalid("`freeze` needs the `draw_only` flag of a profile's `engine`").help("change the flag with `set`")
    })?;
    let target = Expr::Load(Scalar::U32, Box::new(Expr::Address(profile.names.address(&flag.at)?)));
    let (op, bits) = if frozen { (Op::BitOr, flag.set.0) } else { (Op::BitAnd, !flag.set.0) };
    let value = Expr::binary(op, target.clone(), Expr::Int(bits.into()));
    Ok(Statement { target, assign: Assign::Set, value, condition: None })
}

/// Says what the entry does, for the diff.
pub fn explain(writer: &mut Writer<'_, '_, '_>) {
    let keys = writer.keys;
    let ticks = match keys.when.as_ref().map(|when| when.text.as_str()) {
        None | Some("held") => "between frames".to_owned(),
        Some("always") => "on every tick".to_owned(),
        Some(test) => {
            match test.strip_prefix("not due(").and_then(|rate| rate.strip_suffix(')')?.parse::<u32>().ok()) {
                Some(rate) => format!("on all but {rate} ticks a second"),
                None => format!("on ticks where {test}"),
            }
        }
    };
    let condition = keys.condition.as_ref().map(|test| format!(", if {test}")).unwrap_or_default();
    let fate = match (keys.skip, keys.freeze) {
        (true, _) => "is skipped",
        (_, Some(true)) => "runs with the game's draw-only flag set",
        (_, Some(false)) => "runs with the draw-only flag clear",
        (_, None) => "runs",
    };
    let only_after =
        keys.only_after.as_ref().map(|it| format!(", if the frame's first tick called {it}")).unwrap_or_default();
    let lines = [
        Some(match &keys.code {
            Some(code) => format!("{ticks}{condition}: the code from {} up to {} is skipped", code.from, code.to),
            None => format!("{ticks}{condition}: the call {fate}"),
        }),
        (!keys.instead.is_empty()).then(|| format!("in its place: {}{only_after}", listed(&keys.instead))),
        keys.returns.as_ref().map(|result| match result.text.as_str() {
            "last" => "it returns what it last did".to_owned(),
            result => format!("it returns {result}"),
        }),
        (!keys.set.is_empty()).then(|| format!("while it runs: {}", listed(&keys.set))),
        (!keys.hold.is_empty()).then(|| format!("what it does to these is undone: {}", describe(&keys.hold))),
        keys.keep_alive.then(|| "the task cannot end on such a tick".to_owned()),
        keys.clear_result.map(|bits| format!("the bits {:#x} of its result are cleared", bits.0)),
    ];
    writer.meaning.extend(lines.into_iter().flatten());
}
