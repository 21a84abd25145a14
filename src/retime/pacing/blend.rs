//! `blend`: a game that draws and then moves already holds its next state, so ticks can show the way there.
//!
//! On a frame's real tick, each object's drawn values go into a record. On its other ticks they are mixed with the
//! game's current values for the length of one call, and the current values are then put back.

use super::blend_fields::{self, Fields, Slot};
use super::entry::{Entry, listed};
use super::pacer::ACTIVE;
use super::scope::Sees;
use super::site::Site;
use crate::retime::clock::PHASE;
use crate::retime::recovery;
use crate::rules::Located;
use crate::rules::pacing::{BlendRule, SteppedByRule};
use crate::{Error, Result};

/// The room for one blend's records. An object that does not fit is not blended.
const RECORDS_SIZE: u32 = 0x1_0000;
const MAX_OBJECTS: u32 = 256;

/// A record, which ebx points to, starts with its object, the next record and its state. The fields follow.
const NEXT: &str = "dword ptr [ebx + 4]";
const STATE: &str = "dword ptr [ebx + 8]";
const OVERRIDDEN: &str = "dword ptr [ebx + 12]";
const HEADER_SIZE: u32 = 16;

/// What has become of a record.
enum State {
    Remembered,
    Shown,
    Forgotten,
}

/// One blend's keys, and the labels of its data and routines. The routines keep every register but `find`'s.
struct Blend<'a> {
    keys: &'a BlendRule,
    fields: Fields<'a>,
    records: String,
    records_end: String,
    /// The mark of the frame that the records are for.
    mark: String,
    is_shown: String,
    /// How deeply the entry's call is nested.
    depth: String,
    find: String,
    remember: String,
    show: String,
    undo: String,
}

/// Writes the entry's hooks and routines.
pub fn write<'a>(entry: &mut Entry<'a, '_>, site: Site<'a>, keys: &'a Located<BlendRule>) -> Result<()> {
    check_keys(keys, entry.keys.ahead).map_err(|error| keys.blame(error))?;
    let [records_end, mark, is_shown, depth] = ["end", "frame", "shown", "depth"].map(|part| entry.variable(part, 4));
    let [find, remember, show, undo] = ["find", "remember", "show", "undo"].map(|part| entry.label(part));
    let (fields, records) = (Fields::new(&keys.fields)?, entry.variable("records", RECORDS_SIZE));
    let blend = Blend { keys, fields, records, records_end, mark, is_shown, depth, find, remember, show, undo };

    blend.explain(entry);
    blend.hook_drawing(entry, site)?;
    if let Some(from) = &keys.from {
        let next = entry.begin_hook(Site::Call(from), if blend.fields.has_overridable() { ACTIVE } else { PHASE });
        if blend.fields.has_overridable() {
            let held = entry.local();
            entry.line(format_args!("cmp dword ptr [{PHASE}], 0\njne {held}"));
            entry.open_frame();
            blend.remember_all(entry)?;
            entry.go_on(&next);
            entry.line(format_args!("{held}:"));
        }
        entry.line(format_args!("call {}\njmp {next}", blend.show));
    }
    if let Some(stepped_by) = &keys.stepped_by {
        blend.hook_stepping(entry, stepped_by)?;
    }
    blend.write_find(entry)?;
    blend.write_remember(entry)?;
    blend.write_show(entry)?;
    blend.write_undo(entry)?;
    entry.code.undoer = Some(blend.undo);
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

impl<'a> Blend<'a> {
    fn hook_drawing(&self, entry: &mut Entry<'a, '_>, site: Site<'a>) -> Result<()> {
        let Blend { show, undo, depth, .. } = self;
        let [between, draw, drawn] = [(); 3].map(|()| entry.local());
        let whole_tick = if entry.keys.ahead { entry.ratio - 1 } else { 0 };
        let next = entry.begin_hook(site, ACTIVE);
        entry.open_frame();
        entry.line(format_args!("cmp dword ptr [{PHASE}], {whole_tick}\njne {between}"));
        self.remember_all(entry)?;
        entry.line(format_args!("jmp {draw}\n{between}:\ncall {show}\n{draw}:\ninc dword ptr [{depth}]"));
        entry.call_through(&next);
        entry.line(format_args!("dec dword ptr [{depth}]\njnz {drawn}\ncall {undo}\n{drawn}:"));
        entry.finish_call();
        Ok(())
    }

    fn remember_all(&self, entry: &mut Entry<'a, '_>) -> Result<()> {
        let (remember, again) = (&self.remember, entry.local());
        if let Some(objects) = &self.keys.objects {
            entry.evaluate(&objects.at, Sees::Call)?;
            entry.line(format_args!("mov ecx, {}\n{again}:\ncall {remember}", objects.count.0));
            entry.line(format_args!("add eax, {}\ndec ecx\njnz {again}", objects.stride.0));
        } else if self.keys.stepped_by.is_none() {
            entry.line(format_args!("xor eax, eax\ncall {remember}"));
        }
        Ok(())
    }

    /// Starts the routine `label`, which keeps all registers and runs what follows under the rule's guard.
    /// That finds the routine's eax in ecx. After a fault, the routine ends by calling `then`.
    fn begin_guarded(&self, entry: &mut Entry<'a, '_>, label: &str, then: &str) {
        let (rule, [body, done]) = (recovery::record_of(entry.rule), [(); 2].map(|()| entry.local()));
        entry.line(format_args!("{label}:\npushad\nmov ecx, eax\nmov eax, {body}\nmov edx, {rule}\ncall qs_guarded"));
        entry.line(format_args!("popad\njnc {done}\njmp {then}\n{done}:\nret\n{body}:"));
    }

    fn hook_stepping(&self, entry: &mut Entry<'a, '_>, keys: &'a SteppedByRule) -> Result<()> {
        let [steps, done] = [(); 2].map(|()| entry.local());
        let next = entry.begin_hook(Site::Function(&keys.function), &self.depth);
        entry.open_frame();
        if keys.restarts_if.is_some() {
            // What starts afresh on a held tick must not have its old values put back.
            entry.unless(keys.restarts_if.as_ref(), Sees::Call, &steps)?;
            entry.line(format_args!("cmp dword ptr [{PHASE}], 0\nje {done}"));
            entry.evaluate(&keys.object, Sees::Call)?;
            entry.line(format_args!("call {}\njae {done}", self.find));
            entry.line(format_args!("mov {STATE}, {}\njmp {done}", State::Forgotten as u32));
        }
        entry.line(format_args!("{steps}:\ncmp dword ptr [{PHASE}], 0\njne {done}"));
        entry.evaluate(&keys.object, Sees::Call)?;
        entry.line(format_args!("call {}\n{done}:", self.remember));
        entry.go_on(&next);
        Ok(())
    }

    /// Runs `body` with each record in ebx. It may jump to the label that it is given, to go to the next.
    fn for_each_record(
        &self,
        entry: &mut Entry<'a, '_>,
        body: impl FnOnce(&mut Entry<'a, '_>, &str) -> Result<()>,
    ) -> Result<()> {
        let [again, skip, test] = [(); 3].map(|()| entry.local());
        entry.line(format_args!("mov ebx, {}\njmp {test}\n{again}:", self.records));
        body(entry, &skip)?;
        entry.line(format_args!("{skip}:\nmov ebx, {NEXT}\n{test}:"));
        entry.line(format_args!("cmp ebx, dword ptr [{}]\njb {again}", self.records_end));
        Ok(())
    }

    /// Sets the carry and points ebx at the record of the object in eax, or else points it at the records' end.
    fn write_find(&self, entry: &mut Entry<'a, '_>) -> Result<()> {
        entry.line(format_args!("{}:", self.find));
        self.for_each_record(entry, |entry, skip| {
            entry.line(format_args!("cmp eax, dword ptr [ebx]\njne {skip}\nstc\nret"));
            Ok(())
        })?;
        entry.line("ret");
        Ok(())
    }

    /// Adds a record of the object in eax, unless this frame has one.
    fn write_remember(&self, entry: &mut Entry<'a, '_>) -> Result<()> {
        let Blend { records, records_end, mark, find, remember, .. } = self;
        let [current, done] = [(); 2].map(|()| entry.local());
        let limit = format!("{records} + {}", RECORDS_SIZE - HEADER_SIZE);
        let (rule, known) = (recovery::record_of(entry.rule), entry.local());
        self.begin_guarded(entry, remember, &done);
        entry.line(format_args!("mov eax, ecx\ncmp dword ptr [{rule}], 0\njne {done}"));
        entry.frame_mark("edx", entry.keys.ahead.into());
        entry.line(format_args!("cmp edx, dword ptr [{mark}]\nje {current}\nmov dword ptr [{mark}], edx"));
        entry.line(format_args!("mov dword ptr [{records_end}], {records}\n{current}:\ncall {find}\njb {known}"));
        entry.line(format_args!("mov {OVERRIDDEN}, 0"));
        entry.line(format_args!("mov dword ptr [ebx], eax\nmov {STATE}, {}", State::Remembered as u32));
        entry.unless(self.keys.condition.as_ref(), Sees::Object, &done)?;
        entry.line(format_args!("lea edi, [ebx + {HEADER_SIZE}]"));
        self.fields.remember(entry, &limit, &done)?;
        entry.line(format_args!("mov {NEXT}, edi\nmov dword ptr [{records_end}], edi\nret\n{known}:"));
        if self.fields.has_overridable() {
            entry.line(format_args!("lea edi, [ebx + {HEADER_SIZE}]"));
            self.fields.reread(entry, OVERRIDDEN);
        }
        entry.line(format_args!("{done}:\nret"));
        Ok(())
    }

    /// Puts this tick's values in the game, unless they are there.
    fn write_show(&self, entry: &mut Entry<'a, '_>) -> Result<()> {
        let Blend { mark, is_shown, show, .. } = self;
        let [moving, weighed, done] = [(); 3].map(|()| entry.local());
        let is_cut = entry.variable("cut", 4);
        let rule = recovery::record_of(entry.rule);
        self.begin_guarded(entry, show, &self.undo);
        entry.line(format_args!("mov eax, dword ptr [{is_shown}]\nor eax, dword ptr [{rule}]\njnz {done}"));
        entry.frame_mark("eax", 0);
        entry.line(format_args!("cmp eax, dword ptr [{mark}]\njne {done}\nmov dword ptr [{is_shown}], 1"));
        if self.keys.cut_if.is_some() {
            entry.unless(self.keys.cut_if.as_ref(), Sees::Globals, &moving)?;
            entry.line(format_args!("xor ebp, ebp\njmp {weighed}\n{moving}:"));
        }
        let (ahead, weight) = (u32::from(entry.keys.ahead), blend_fields::WHOLE_WAY / entry.ratio);
        entry.line(format_args!("mov ebp, dword ptr [{PHASE}]\nadd ebp, {ahead}\nimul ebp, ebp, {weight}\n{weighed}:"));
        self.for_each_record(entry, |entry, skip| {
            let mixed = entry.local();
            entry.line(format_args!("cmp {STATE}, {}\njne {skip}", State::Remembered as u32));
            entry.unless(self.keys.condition.as_ref(), Sees::Object, skip)?;
            entry.line(format_args!(
                "mov {STATE}, {}\npush {OVERRIDDEN}\npop dword ptr [{is_cut}]",
                State::Shown as u32
            ));
            entry.line(format_args!("lea edi, [ebx + {HEADER_SIZE}]"));
            self.fields.mix(entry, &is_cut);
            entry.line(format_args!("cmp dword ptr [{is_cut}], 0\nje {mixed}\nlea edi, [ebx + {HEADER_SIZE}]"));
            self.fields.put(entry, Slot::Drawn);
            entry.line(format_args!("{mixed}:"));
            entry.call_each(&self.keys.then, Sees::Object)
        })?;
        entry.line(format_args!("{done}:\nret"));
        Ok(())
    }

    /// Puts the game's own values back, if they are not there.
    fn write_undo(&self, entry: &mut Entry<'a, '_>) -> Result<()> {
        let (Blend { is_shown, undo, .. }, done) = (self, entry.local());
        entry.line(format_args!("{undo}:\ncmp dword ptr [{is_shown}], 0\nje {done}"));
        entry.line(format_args!("mov dword ptr [{is_shown}], 0"));
        // A record is marked before it is put back, so after a fault the walk can start again and go on past it.
        let again = entry.local();
        self.begin_guarded(entry, &again, &again);
        self.for_each_record(entry, |entry, skip| {
            entry.line(format_args!("cmp {STATE}, {}\njne {skip}", State::Shown as u32));
            entry.line(format_args!("mov {STATE}, {}\nlea edi, [ebx + {HEADER_SIZE}]", State::Remembered as u32));
            self.fields.put(entry, Slot::Current);
            entry.call_each(&self.keys.then, Sees::Object)
        })?;
        entry.line(format_args!("{done}:\nret"));
        Ok(())
    }

    fn explain(&self, entry: &mut Entry<'a, '_>) {
        let keys = self.keys;
        let from = keys.from.as_ref().map(|from| format!(", and from {from} on,")).unwrap_or_default();
        entry.explain(format!("between frames the call{from} sees these on the way from their drawn values:"));
        keys.fields.iter().for_each(|field| entry.explain(format!("  {}", blend_fields::describe(field))));
        let lines = [
            keys.objects.as_ref().map(|table| format!("`it` is each of {} objects at {}", table.count.0, table.at)),
            keys.stepped_by.as_ref().map(|it| format!("`it` is {} of each call of {}", it.object, it.function)),
            keys.condition.as_ref().map(|test| format!("only if {test}")),
            keys.cut_if.as_ref().map(|test| format!("nothing moves until the next frame if {test}")),
            (!keys.then.is_empty()).then(|| format!("after each change: {}", listed(&keys.then))),
        ];
        lines.into_iter().flatten().for_each(|line| entry.explain(line));
    }
}
