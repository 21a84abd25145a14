//! The code that finds a blend's objects: in a table, along a list, or by the calls that step or add them.

use super::scope::{CALL, Sees};
use super::writer::Writer;
use crate::intercept::Site;
use crate::retime::clock::{ACTIVE, PHASE};
use crate::rules::Located;
use crate::rules::pacing::{AddedByRule, BlendRule, ObjectsRule, SteppedByRule};
use crate::{Error, Result};

/// The most objects that are looked at, which also ends a list that runs in a circle.
const MAX_OBJECTS: u32 = 0x4000;

/// The objects of one blend.
pub struct Objects<'a> {
    keys: &'a BlendRule,
    /// The label of the blend's description.
    blend: &'a str,
    /// For `added_by`: the frame's mark, a count, and then each object's address and identity.
    added: Option<String>,
}

impl<'a> Objects<'a> {
    /// Checks the keys, and hooks the functions that find the objects. `depth` is not 0 during the entry's call.
    pub fn new(writer: &mut Writer<'_, '_, '_>, keys: &'a BlendRule, blend: &'a str, depth: &str) -> Result<Self> {
        keys.objects
            .iter()
            .try_for_each(|table| check(writer, table, keys.behind).map_err(|error| table.blame(error)))?;
        keys.stepped_by.iter().try_for_each(|stepped_by| hook_stepping(writer, stepped_by, blend, depth))?;
        let added = (!keys.added_by.is_empty()).then(|| writer.variable("added", 8 + 8 * MAX_OBJECTS));
        added.iter().try_for_each(|list| keys.added_by.iter().try_for_each(|by| hook_adding(writer, by, list)))?;
        Ok(Objects { keys, blend, added })
    }

    /// Makes a record of each object's values as they stand.
    pub fn remember(&self, writer: &mut Writer<'_, '_, '_>) -> Result<()> {
        let (keys, blend, done) = (self.keys, self.blend, writer.listing.label());
        let remember = format!("push {blend}\ncall qs_blend_{}", if keys.behind { "add" } else { "remember" });
        if !keys.behind && keys.objects.is_none() {
            keys.stepped_by.is_none().then(|| writer.line(format_args!("xor eax, eax\n{remember}")));
            return Ok(());
        }
        writer.guarded(|writer| {
            if keys.behind {
                writer.line(format_args!("push {blend}\ncall qs_blend_begin\njnc {done}"));
            }
            match (&keys.objects, &self.added) {
                (Some(table), _) if keys.behind => walk(writer, table, &format!("mov edx, eax\n{remember}"), &done)?,
                (Some(table), _) => walk(writer, table, &remember, &done)?,
                (_, Some(list)) => walk_added(writer, list, &remember, &done),
                _ => writer.line(format_args!("xor eax, eax\nxor edx, edx\n{remember}")),
            }
            writer.line(format_args!("{done}:"));
            Ok(())
        })
    }
}

fn check(writer: &Writer<'_, '_, '_>, keys: &Located<ObjectsRule>, behind: bool) -> Result<()> {
    let count = keys.count.as_ref().and_then(|count| writer.scope.constant(count)).map(|count| count.address().0);
    let (problem, help) = if keys.count.is_some() != keys.stride.is_some()
        || keys.count.is_some() && keys.next.is_some()
    {
        ("a table has a `count` and a `stride`, and a list only `next`".to_owned(), "give one or the other".to_owned())
    } else if keys.next.is_some() && !behind {
        ("a list can only be blended from behind".to_owned(), "add `behind: true`".to_owned())
    } else if let Some(count) = count.filter(|count| !(1..=MAX_OBJECTS).contains(count)) {
        (format!("{count} objects cannot be blended"), format!("use 1 to {MAX_OBJECTS}"))
    } else {
        return Ok(());
    };
    Err(Error::invalid(problem).help(help))
}

/// Runs `visit`, which keeps every register but edx, with each object in eax.
fn walk(writer: &mut Writer<'_, '_, '_>, keys: &ObjectsRule, visit: &str, done: &str) -> Result<()> {
    match &keys.count {
        Some(count) => writer.evaluate(count, Sees::Call)?,
        None => writer.line(format_args!("mov eax, {}", if keys.next.is_some() { MAX_OBJECTS } else { 1 })),
    }
    writer.line("mov esi, eax");
    if keys.count.as_ref().is_some_and(|count| writer.scope.constant(count).is_none()) {
        writer.line(format_args!("test esi, esi\njle {done}\nmov eax, {MAX_OBJECTS}\ncmp esi, eax\ncmova esi, eax"));
    }
    writer.evaluate(&keys.at, Sees::Call)?;
    let (again, unless_null) = (writer.listing.label(), format!("test eax, eax\njz {done}"));
    if writer.scope.constant(&keys.at).is_none() {
        writer.line(&unless_null);
    }
    writer.line(format_args!("{again}:\n{visit}"));
    if let Some(next) = &keys.next {
        writer.line("push ebx\npush eax\nmov ebx, esp");
        writer.evaluate(next, Sees::Object)?;
        writer.line(format_args!("pop ebx\npop ebx\n{unless_null}"));
    }
    keys.stride.iter().for_each(|stride| writer.line(format_args!("add eax, {}", stride.0)));
    writer.line(format_args!("dec esi\njnz {again}"));
    Ok(())
}

fn walk_added(writer: &mut Writer<'_, '_, '_>, list: &str, visit: &str, done: &str) {
    let again = writer.listing.label();
    writer.frame_mark(0);
    writer.line(format_args!(
        "cmp eax, dword ptr [{list}]
        jne {done}
        xor esi, esi
        {again}:
        cmp esi, dword ptr [{list} + 4]
        jae {done}
        inc esi
        mov eax, dword ptr [{list} + 8 * esi]
        mov edx, dword ptr [{list} + 8 * esi + 4]
        {visit}
        jmp {again}"
    ));
}

fn hook_adding(writer: &mut Writer<'_, '_, '_>, keys: &Located<AddedByRule>, list: &str) -> Result<()> {
    if keys.id.is_empty() {
        return Err(keys.blame(Error::invalid("this `id` is empty").help("give what tells the object from others")));
    }
    let [same_frame, full] = writer.listing.labels();
    let next = writer.begin_hook(Site::Entry(writer.address(&keys.function)?), ACTIVE)?;
    writer.line(format_args!("cmp dword ptr [{PHASE}], 0\njne {next}\n{}", CALL.open()));
    writer.guarded(|writer| {
        writer.frame_mark(0);
        writer.line(format_args!("cmp eax, dword ptr [{list}]\nje {same_frame}"));
        writer.line(format_args!("mov dword ptr [{list}], eax\nmov dword ptr [{list} + 4], 0\n{same_frame}:"));
        writer.line(format_args!("mov esi, dword ptr [{list} + 4]\ncmp esi, {MAX_OBJECTS}\njae {full}\ninc esi"));
        writer.evaluate(&keys.object, Sees::Call)?;
        writer.line(format_args!("mov dword ptr [{list} + 8 * esi], eax"));
        writer.hash(&keys.id, Sees::Call)?;
        writer
            .line(format_args!("mov dword ptr [{list} + 8 * esi + 4], eax\nmov dword ptr [{list} + 4], esi\n{full}:"));
        Ok(())
    })?;
    writer.line(CALL.go_on(&next));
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

/// How the objects are found, in words.
pub fn describe(keys: &BlendRule) -> impl Iterator<Item = String> {
    let table = keys.objects.as_ref().map(|table| match (&table.count, &table.next) {
        (Some(count), _) => format!("`it` is each of {count} objects at {}", table.at),
        (_, Some(next)) => format!("`it` is each object of the list at {}, which goes on to {next}", table.at),
        _ => format!("`it` is {}", table.at),
    });
    let stepped = keys.stepped_by.iter().map(|by| (&by.object, &by.function));
    let called = stepped.chain(keys.added_by.iter().map(|by| (&by.object, &by.function)));
    table.into_iter().chain(called.map(|(object, function)| format!("`it` is {object} of each call of {function}")))
}
