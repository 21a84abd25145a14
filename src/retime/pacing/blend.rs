//! `blend`: a game that draws and then moves already holds its next state, so ticks can show the way there.
//!
//! On a frame's real tick, each object's drawn values go into a record. On its other ticks they are mixed with the
//! game's current values for the length of one call, and the current values are then put back. `patches/blend.asm` does
//! that; this writes the hooks that call it, and the routines that know an entry's objects and fields.

use super::blend_fields::{self, Fields, Slot};
use super::scope::{CALL, Sees};
use super::writer::{Writer, listed};
use crate::expr::{Expr, Op};
use crate::intercept::{Site, recovery};
use crate::retime::clock::{ACTIVE, PHASE};
use crate::retime::packets::lag::CUT_MARK;
use crate::rules::pacing::{BlendRule, Lag, SteppedByRule};
use crate::rules::{Formula, Located, Names};
use crate::{Error, Result};

const SOURCE: &str = include_str!("../../../patches/blend.asm");
/// The room for one blend's records. An object that does not fit is not blended.
const RECORDS_SIZE: u32 = 0x1_0000;
const MAX_OBJECTS: u32 = 256;

/// The start of an object's record.
const BLENDED: [&str; 5] = ["object", "next", "state", "overridden", "earlier"];
/// A blend's description, after which come its variables.
const ROUTINES: [&str; 10] =
    ["is_wanted", "is_moving", "moment", "read", "reread", "mix", "mix_back", "put_drawn", "put_current", "then"];
const CONSTANTS: [&str; 5] = ["rule", "records", "earlier", "ahead", "cut_mark"];
const VARIABLES: [&str; 7] = ["limit", "end", "earlier_end", "mark", "is_shown", "is_cut", "weight"];

/// `names`, with the structs that blends use.
pub fn with_layout(names: Names) -> Names {
    names.with_dwords("Blended", &BLENDED).with_dwords("Blend", &[&ROUTINES[..], &CONSTANTS, &VARIABLES].concat())
}

/// Writes the entry's hooks and routines.
pub fn write(writer: &mut Writer<'_, '_, '_>, site: Site, keys: &Located<BlendRule>) -> Result<()> {
    check_keys(keys, writer.keys.ahead).map_err(|error| keys.blame(error))?;
    explain(writer, keys);
    let (blend, depth, fields) = (describe(writer, keys)?, writer.variable("depth", 4), &keys.fields);
    let (show, undo) = (format!("push {blend}\ncall qs_blend_show"), format!("push {blend}\ncall qs_blend_undo"));

    let [between, draw, drawn, held] = writer.listing.labels();
    let whole_tick = if writer.keys.ahead { writer.rule.ratio - 1 } else { 0 };
    let next = writer.begin_hook(site, ACTIVE)?;
    writer.line(format_args!("{}\ncmp dword ptr [{PHASE}], {whole_tick}\njne {between}", CALL.open()));
    remember_all(writer, keys, &blend)?;
    let only_lags = keys.lag == Some(Lag::Only);
    if !only_lags {
        writer.line(format_args!("jmp {draw}"));
    }
    writer.line(format_args!("{between}:\n{show}\n{draw}:\ninc dword ptr [{depth}]"));
    writer.call_through(&next)?;
    let finish = CALL.finish(writer.signature);
    writer.line(format_args!("dec dword ptr [{depth}]\njnz {drawn}\n{undo}\n{drawn}:\n{finish}"));

    if let Some(from) = &keys.from {
        let watches = only_lags || fields.iter().any(|field| field.overridable);
        let next = writer.begin_hook(Site::Call(writer.address(from)?), if watches { ACTIVE } else { PHASE })?;
        if watches {
            writer.line(format_args!("cmp dword ptr [{PHASE}], 0\njne {held}\n{}", CALL.open()));
            remember_all(writer, keys, &blend)?;
            let onwards = if only_lags { CALL.close() } else { CALL.go_on(&next) };
            writer.line(format_args!("{onwards}\n{held}:"));
        }
        writer.line(format_args!("{show}\njmp {next}"));
    }
    keys.stepped_by.iter().try_for_each(|stepped_by| hook_stepping(writer, stepped_by, &blend, &depth))?;
    writer.undoer = Some(undo);
    Ok(())
}

fn check_keys(keys: &BlendRule, ahead: bool) -> Result<()> {
    if keys.objects.is_some() && keys.stepped_by.is_some() {
        return Err(Error::invalid("`objects` and `stepped_by` both say what to blend").help("remove one of them"));
    }
    if ahead && (keys.stepped_by.is_some() || keys.from.is_some()) {
        return Err(Error::invalid("`ahead` cannot go with `stepped_by` or `from`").help("blend at the drawing call"));
    }
    if keys.fields.iter().any(|field| field.overridable) && (keys.from.is_none() || keys.stepped_by.is_some()) {
        return Err(Error::invalid("`overridable` needs `from`, and cannot go with `stepped_by`").help("remove it"));
    }
    if keys.lag.is_some() && ahead || keys.lag == Some(Lag::Only) && keys.stepped_by.is_some() {
        return Err(Error::invalid("`lag` cannot go with `ahead`, nor `lag: only` with `stepped_by`").help("remove it"));
    }
    if keys.fields.is_empty() {
        return Err(Error::invalid("this blend has no fields").help("list them like `{ at: eye, type: i16 }`"));
    }
    match keys.objects.as_ref().filter(|objects| !(1..=MAX_OBJECTS).contains(&objects.count.0)) {
        Some(objects) => Err(objects.blame(
            Error::invalid(format!("{} objects cannot be blended", objects.count.0))
                .help(format!("use 1 to {MAX_OBJECTS}")),
        )),
        None => Ok(()),
    }
}

fn remember_all(writer: &mut Writer<'_, '_, '_>, keys: &BlendRule, blend: &str) -> Result<()> {
    let (remember, again) = (format!("push {blend}\ncall qs_blend_remember"), writer.listing.label());
    match &keys.objects {
        Some(objects) => writer.guarded(|writer| {
            writer.evaluate(&objects.at, Sees::Call)?;
            writer.line(format_args!("mov ecx, {}\n{again}:\n{remember}", objects.count.0));
            writer.line(format_args!("add eax, {}\ndec ecx\njnz {again}", objects.stride.0));
            Ok(())
        })?,
        None if keys.stepped_by.is_none() => writer.line(format_args!("xor eax, eax\n{remember}")),
        None => {}
    }
    Ok(())
}

fn hook_stepping(writer: &mut Writer<'_, '_, '_>, keys: &SteppedByRule, blend: &str, depth: &str) -> Result<()> {
    let [steps, done] = writer.listing.labels();
    let next = writer.begin_hook(Site::Entry(writer.address(&keys.function)?), depth)?;
    writer.line(CALL.open());
    writer.guarded(|writer| {
        if keys.restarts_if.is_some() {
            writer.unless(keys.restarts_if.as_ref(), Sees::Call, &steps)?;
            writer.line(format_args!("cmp dword ptr [{PHASE}], 0\nje {done}"));
            writer.evaluate(&keys.object, Sees::Call)?;
            writer.line(format_args!("push {blend}\ncall qs_blend_forget\nret"));
        }
        writer.line(format_args!("{steps}:\ncmp dword ptr [{PHASE}], 0\njne {done}"));
        writer.evaluate(&keys.object, Sees::Call)?;
        writer.line(format_args!("push {blend}\ncall qs_blend_remember\n{done}:"));
        Ok(())
    })?;
    writer.line(CALL.go_on(&next));
    Ok(())
}

/// Writes the blend's own routines, adds its description, and gives that one's label.
fn describe(writer: &mut Writer<'_, '_, '_>, keys: &BlendRule) -> Result<String> {
    let (fields, records) = (Fields::new(&keys.fields)?, writer.variable("records", RECORDS_SIZE));
    let lag = keys.lag.filter(|_| writer.may_lag);
    let earlier = if lag.is_some() { writer.variable("earlier", RECORDS_SIZE) } else { records.clone() };
    let cut_mark = if keys.cuts_picture && writer.may_lag { CUT_MARK } else { "0" };
    let labels = ROUTINES.map(|routine| writer.label(routine));
    for (routine, label) in ROUTINES.into_iter().zip(&labels) {
        writer.line(format_args!("{label}:"));
        match routine {
            "is_wanted" => test(writer, keys.condition.as_ref(), Op::Ne, Sees::Object)?,
            "is_moving" => test(writer, keys.cut_if.as_ref(), Op::Eq, Sees::Globals)?,
            "moment" => writer.line(moment(lag, writer.rule.ratio)),
            "read" => fields.read(writer, "dword ptr [ebp + Blend.limit]")?,
            "reread" => fields.reread(writer),
            "mix" => fields.mix(writer, false),
            "mix_back" if lag.is_none() => {}
            "mix_back" => fields.mix(writer, true),
            "put_drawn" => fields.put(writer, Slot::Drawn),
            "put_current" => fields.put(writer, Slot::Current),
            _ => keys.then.iter().try_for_each(|call| writer.call(call, Sees::Object))?,
        }
        writer.line("ret");
    }
    let (blend, rule, ahead) =
        (writer.label("blend"), recovery::record_of(&writer.rule.name), u8::from(writer.keys.ahead));
    let text = format!(
        "{blend}:\ndd {}, {rule}, {records}, {earlier}, {ahead}, {cut_mark}{}",
        labels.join(", "),
        ", 0".repeat(VARIABLES.len())
    );
    if let Some(builder) = &mut writer.builder {
        builder.add_data(builder.assemble(&Names::default(), &text)?);
        if !builder.has_label("qs_blend_show") {
            let numbers = [
                ("REMEMBERED", 0),
                ("SHOWN", 1),
                ("FORGOTTEN", 2),
                ("WHOLE_WAY", blend_fields::WHOLE_WAY),
                ("RECORDS_SIZE", RECORDS_SIZE),
            ];
            builder.add_text(&with_layout(Names::default()).with_numbers(numbers), SOURCE)?;
        }
    }
    Ok(blend)
}

/// Leaves this tick's weight in eax. The whole way leaves the game's values as they are.
fn moment(lag: Option<Lag>, ratio: u32) -> String {
    match lag {
        None => {
            let weight = blend_fields::WHOLE_WAY / ratio;
            format!("mov eax, dword ptr [{PHASE}]\nadd eax, dword ptr [ebp + Blend.ahead]\nimul eax, eax, {weight}")
        }
        Some(Lag::Too) => "call qs_lag_moment\nmov eax, dword ptr [eax]".into(),
        Some(Lag::Only) => "call qs_lag_share".into(),
    }
}

/// Leaves 1 in eax if there is no `formula`, or if it compares with 0 as `op` asks, and else 0.
fn test(writer: &mut Writer<'_, '_, '_>, formula: Option<&Formula>, op: Op, sees: Sees) -> Result<()> {
    let Some(formula) = formula else { return writer.listing.int(&Expr::Int(1)) };
    let holds = Expr::binary(op, writer.scope.resolve(formula, sees)?, Expr::Int(0));
    writer.listing.int(&holds).map_err(|error| formula.blame(error))
}

fn explain(writer: &mut Writer<'_, '_, '_>, keys: &BlendRule) {
    let from = keys.from.as_ref().map(|from| format!(", and from {from} on,")).unwrap_or_default();
    writer.meaning.push(match keys.lag {
        Some(Lag::Only) => format!("while packets are blended the call{from} sees these lag in step with them:"),
        _ => format!("between frames the call{from} sees these on the way from their drawn values:"),
    });
    keys.fields.iter().for_each(|field| writer.meaning.push(format!("  {}", blend_fields::describe(field))));
    let lines = [
        keys.objects.as_ref().map(|table| format!("`it` is each of {} objects at {}", table.count.0, table.at)),
        keys.stepped_by.as_ref().map(|it| format!("`it` is {} of each call of {}", it.object, it.function)),
        keys.condition.as_ref().map(|test| format!("only if {test}")),
        (keys.lag == Some(Lag::Too) && writer.may_lag).then(|| "they lag in step with blended packets".to_owned()),
        (keys.cuts_picture && writer.may_lag).then(|| "no packet is blended across their cuts".to_owned()),
        keys.cut_if.as_ref().map(|test| format!("nothing moves until the next frame if {test}")),
        (!keys.then.is_empty()).then(|| format!("after each change: {}", listed(&keys.then))),
    ];
    writer.meaning.extend(lines.into_iter().flatten());
}
