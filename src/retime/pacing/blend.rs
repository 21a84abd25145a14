//! `blend`: a call sees values that lie between two frames', and the game's own are then put back.
//!
//! Each object's values go into a record. A game that draws and then moves already holds its next state, so held ticks mix
//! the record with the game's current values. One that moves and then draws is blended from behind: every tick mixes the
//! record with the last frame's. `patches/blend.asm` does that; this writes the hooks that call it, and the routines that
//! know an entry's fields.

use super::blend_fields::{self, Fields, Slot};
use super::blend_objects::{self, Objects};
use super::scope::{CALL, Sees};
use super::writer::{Writer, listed};
use crate::expr::{Expr, Op};
use crate::intercept::{Site, recovery};
use crate::retime::clock::{ACTIVE, PHASE};
use crate::retime::packets::lag::CUT_MARK;
use crate::rules::pacing::{BlendRule, Lag};
use crate::rules::{Formula, Located, Names};
use crate::{Error, Result};

const SOURCE: &str = include_str!("../../../patches/blend.asm");
/// The room for one blend's records. An object that does not fit is not blended.
const RECORDS_SIZE: u32 = 0x1_0000;
/// Likewise from behind, where a whole scene may be one blend.
const SCENE_SIZE: u32 = 0x4_0000;

/// The start of an object's record.
const BLENDED: [&str; 6] = ["object", "next", "state", "overridden", "earlier", "id"];
/// A blend's description, after which come its variables.
const ROUTINES: [&str; 11] = [
    "is_wanted",
    "is_same",
    "is_moving",
    "moment",
    "read",
    "reread",
    "mix",
    "mix_back",
    "put_drawn",
    "put_current",
    "then",
];
const CONSTANTS: [&str; 6] = ["rule", "records", "earlier", "room", "ahead", "cut_mark"];
const VARIABLES: [&str; 8] = ["limit", "end", "earlier_end", "cursor", "mark", "is_shown", "is_cut", "weight"];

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

    let objects = Objects::new(writer, keys, &blend, &depth)?;

    let [between, draw, drawn, held] = writer.listing.labels();
    let whole_tick = if writer.keys.ahead { writer.rule.ratio - 1 } else { 0 };
    let next = writer.begin_hook(site, ACTIVE)?;
    writer.line(CALL.open());
    if !keys.behind {
        writer.line(format_args!("cmp dword ptr [{PHASE}], {whole_tick}\njne {between}"));
    }
    objects.remember(writer)?;
    let always_shows = keys.behind || keys.lag == Some(Lag::Only);
    if !always_shows {
        writer.line(format_args!("jmp {draw}"));
    }
    writer.line(format_args!("{between}:\n{show}\n{draw}:\ninc dword ptr [{depth}]"));
    writer.call_through(&next)?;
    let finish = CALL.finish(writer.signature);
    writer.line(format_args!("dec dword ptr [{depth}]\njnz {drawn}\n{undo}\n{drawn}:\n{finish}"));

    if let Some(from) = &keys.from {
        let watches = always_shows || fields.iter().any(|field| field.overridable);
        let next = writer.begin_hook(Site::Call(writer.address(from)?), if watches { ACTIVE } else { PHASE })?;
        if watches {
            if !keys.behind {
                writer.line(format_args!("cmp dword ptr [{PHASE}], 0\njne {held}"));
            }
            writer.line(CALL.open());
            objects.remember(writer)?;
            let onwards = if always_shows { CALL.close() } else { CALL.go_on(&next) };
            writer.line(format_args!("{onwards}\n{held}:"));
        }
        writer.line(format_args!("{show}\njmp {next}"));
    }
    writer.undoer = Some(undo);
    Ok(())
}

fn check_keys(keys: &BlendRule, ahead: bool) -> Result<()> {
    let (is_stepped, is_added) = (keys.stepped_by.is_some(), !keys.added_by.is_empty());
    let is_overridable = keys.fields.iter().any(|field| field.overridable);
    let mistakes = [
        (
            u8::from(keys.objects.is_some()) + u8::from(is_stepped) + u8::from(is_added) > 1,
            "`objects`, `stepped_by` and `added_by` each say what to blend",
            "keep one of them",
        ),
        (
            keys.behind && (ahead || is_stepped || is_overridable || keys.lag.is_some() || keys.cuts_picture),
            "`behind` cannot go with `ahead`, `stepped_by`, `overridable`, `lag` or `cuts_picture`",
            "remove that key: it is for a game that draws and then moves",
        ),
        (is_added && !keys.behind, "`added_by` needs `behind`", "add `behind: true`"),
        (is_added && !keys.id.is_empty(), "`added_by` already gives each object its `id`", "remove this one"),
        (
            ahead && (is_stepped || keys.from.is_some()),
            "`ahead` cannot go with `stepped_by` or `from`",
            "blend at the drawing call",
        ),
        (
            is_overridable && (keys.from.is_none() || is_stepped),
            "`overridable` needs `from`, and cannot go with `stepped_by`",
            "remove it",
        ),
        (
            keys.lag.is_some() && ahead || keys.lag == Some(Lag::Only) && is_stepped,
            "`lag` cannot go with `ahead`, nor `lag: only` with `stepped_by`",
            "remove it",
        ),
        (keys.fields.is_empty(), "this blend has no fields", "list them like `{ at: eye, type: i16 }`"),
    ];
    let mut made = mistakes.into_iter().filter(|(is_made, ..)| *is_made);
    made.try_for_each(|(_, problem, help)| Err(Error::invalid(problem).help(help)))
}

/// Writes the blend's own routines, adds its description, and gives that one's label.
fn describe(writer: &mut Writer<'_, '_, '_>, keys: &BlendRule) -> Result<String> {
    let size = if keys.behind { SCENE_SIZE } else { RECORDS_SIZE };
    let (fields, records) = (Fields::new(&keys.fields, &writer.scope, keys.behind)?, writer.variable("records", size));
    let lag = keys.lag.filter(|_| writer.may_lag);
    let looks_back = keys.behind || lag.is_some();
    let earlier = if looks_back { writer.variable("earlier", size) } else { records.clone() };
    let cut_mark = if keys.cuts_picture && writer.may_lag { CUT_MARK } else { "0" };
    let labels = ROUTINES.map(|routine| writer.label(routine));
    for (routine, label) in ROUTINES.into_iter().zip(&labels) {
        writer.line(format_args!("{label}:"));
        match routine {
            "is_wanted" => is_wanted(writer, keys, lag.is_some())?,
            "is_same" => is_same(writer, keys)?,
            "is_moving" => test(writer, keys.cut_if.as_ref(), Op::Eq, Sees::Globals)?,
            "moment" => writer.line(moment(keys.behind, lag, writer.rule.ratio)),
            "read" => fields.read(writer, "dword ptr [ebp + Blend.limit]")?,
            "reread" => fields.reread(writer),
            "mix" if keys.behind => {}
            "mix" => fields.mix(writer, false)?,
            "mix_back" if !looks_back => {}
            "mix_back" => fields.mix(writer, true)?,
            "put_drawn" => fields.put(writer, Slot::Drawn),
            // From behind, the record was read just now. It is right even for an object that is listed twice.
            "put_current" => fields.put(writer, if keys.behind { Slot::Drawn } else { Slot::Current }),
            _ => keys.then.iter().try_for_each(|call| writer.call(call, Sees::Object))?,
        }
        writer.line("ret");
    }
    let (blend, rule, ahead) =
        (writer.label("blend"), recovery::record_of(&writer.rule.name), u8::from(writer.keys.ahead));
    let text = format!(
        "{blend}:\ndd {}, {rule}, {records}, {earlier}, {}, {ahead}, {cut_mark}{}",
        labels.join(", "),
        size - 4 * BLENDED.len() as u32,
        ", 0".repeat(VARIABLES.len())
    );
    if let Some(builder) = &mut writer.builder {
        builder.add_data(builder.assemble(&Names::default(), &text)?);
        if !builder.has_label("qs_blend_show") {
            let numbers = [("REMEMBERED", 0), ("SHOWN", 1), ("FORGOTTEN", 2), ("WHOLE_WAY", blend_fields::WHOLE_WAY)];
            builder.add_text(&with_layout(Names::default()).with_numbers(numbers), SOURCE)?;
        }
    }
    Ok(blend)
}

/// Leaves this tick's weight in eax. The whole way leaves the game's values as they are.
fn moment(behind: bool, lag: Option<Lag>, ratio: u32) -> String {
    let weight = blend_fields::WHOLE_WAY / ratio;
    match lag {
        None if behind => format!(
            "mov ecx, {}\nmov eax, dword ptr [{PHASE}]\nimul eax, eax, {weight}\nsub eax, {}\ncmovz eax, ecx",
            blend_fields::WHOLE_WAY,
            (ratio - 1) * weight
        ),
        None => {
            format!("mov eax, dword ptr [{PHASE}]\nadd eax, dword ptr [ebp + Blend.ahead]\nimul eax, eax, {weight}")
        }
        Some(Lag::Too) => "call qs_lag_moment\nmov eax, dword ptr [eax]".into(),
        Some(Lag::Only) => "call qs_lag_share".into(),
    }
}

/// Tests `if` for a new record, and notes the identity where one is needed.
fn is_wanted(writer: &mut Writer<'_, '_, '_>, keys: &BlendRule, lags: bool) -> Result<()> {
    if keys.id.is_empty() {
        lags.then(|| writer.line("mov dword ptr [ebx + Blended.id], eax"));
        return test(writer, keys.condition.as_ref(), Op::Ne, Sees::Object);
    }
    if_wanted(writer, keys, "mov dword ptr [ebx + Blended.id], eax\nmov eax, 1")
}

/// Tests that a record's object is still the one that was drawn, and still wanted.
fn is_same(writer: &mut Writer<'_, '_, '_>, keys: &BlendRule) -> Result<()> {
    if keys.behind || keys.id.is_empty() {
        return test(writer, keys.condition.as_ref().filter(|_| !keys.behind), Op::Ne, Sees::Object);
    }
    if_wanted(writer, keys, "cmp eax, dword ptr [ebx + Blended.id]\nsete al\nmovzx eax, al")
}

/// Leaves 0 in eax unless `if` holds, which may be what makes the identity safe to read. Else runs `with_id` on that.
fn if_wanted(writer: &mut Writer<'_, '_, '_>, keys: &BlendRule, with_id: &str) -> Result<()> {
    let unwanted = writer.listing.label();
    writer.unless(keys.condition.as_ref(), Sees::Object, &unwanted)?;
    writer.hash(&keys.id, Sees::Object)?;
    writer.line(format_args!("{with_id}\nret\n{unwanted}:\nxor eax, eax"));
    Ok(())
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
        _ if keys.behind => format!("the call{from} sees these on the way from the last frame's values:"),
        _ => format!("between frames the call{from} sees these on the way from their drawn values:"),
    });
    keys.fields.iter().for_each(|field| writer.meaning.push(format!("  {}", blend_fields::describe(field))));
    writer.meaning.extend(blend_objects::describe(keys));
    let lines = [
        (!keys.id.is_empty()).then(|| format!("only while these stay the same: {}", listed(keys.id.iter()))),
        keys.condition.as_ref().map(|test| format!("only if {test}")),
        (keys.lag == Some(Lag::Too) && writer.may_lag).then(|| "they lag in step with blended packets".to_owned()),
        (keys.cuts_picture && writer.may_lag).then(|| "no packet is blended across their cuts".to_owned()),
        keys.cut_if.as_ref().map(|test| format!("nothing moves until the next frame if {test}")),
        (!keys.then.is_empty()).then(|| format!("after each change: {}", listed(&keys.then))),
    ];
    writer.meaning.extend(lines.into_iter().flatten());
}
