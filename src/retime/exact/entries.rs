//! The hooks at the entries of the game's functions. Each function gets one of a kind, however many rules name it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use indexmap::{IndexMap, IndexSet};

use super::model::{FRAME, Mute};
use super::task_code::TaskCode;
use crate::expr::Expr;
use crate::intercept::{Frame, Site};
use crate::plan::Builder;
use crate::rules::Names;
use crate::x86::formula::Listing;
use crate::{Result, Va};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Task,
    Call,
    Mute,
    SideEffect,
}

/// Adds each hook when it is first asked for.
pub struct Entries<'a> {
    names: &'a Names,
    /// For each function that has no hook yet, the tasks that its hook must tell apart.
    tasks_of: IndexMap<Va, Vec<&'a TaskCode<'a>>>,
    muters_of: IndexMap<Va, Vec<(&'a TaskCode<'a>, &'a Mute)>>,
    /// The functions whose arguments some task adjusts, by the numbers that their hooks pass.
    pub adjusted: IndexSet<Va>,
    /// The label that runs each hooked function as it was.
    originals: HashMap<(Kind, Va), String>,
}

impl<'a> Entries<'a> {
    /// No hooks yet, for these tasks.
    pub fn new(names: &'a Names, tasks: &'a [TaskCode<'a>]) -> Entries<'a> {
        let mut tasks_of: IndexMap<_, Vec<_>> = IndexMap::new();
        let mut muters_of: IndexMap<_, Vec<_>> = IndexMap::new();
        for code in tasks {
            tasks_of.entry(code.task.function).or_default().push(code);
            for mute in &code.task.mutes {
                muters_of.entry(mute.function).or_default().push((code, mute));
            }
        }
        let adjusted = tasks.iter().flat_map(|code| &code.task.calls).map(|call| call.function).collect();
        Entries { names, tasks_of, muters_of, adjusted, originals: HashMap::new() }
    }

    /// Records the calls of a task function while one of the effects that rule it plays. Gives the original's label.
    pub fn task(&mut self, name: &str, function: Va, builder: &mut Builder<'_>) -> Result<String> {
        let sharers = self.tasks_of.swap_remove(&function).unwrap_or_default();
        self.hook(Kind::Task, name, function, builder, |listing, original| {
            listing.line(format_args!("cmp dword ptr [qs_recording], 0\nje {original}"));
            let mut by_effect: Vec<_> = sharers.iter().filter_map(|&code| Some((code.effect.id?, code))).collect();
            by_effect.sort_by_key(|&(id, _)| id);
            let otherwise = listing.label();
            search(listing, &by_effect, &otherwise);
            listing.line(format_args!("{otherwise}:"));
            match sharers.iter().find(|code| code.effect.id.is_none()) {
                Some(always) => record(listing, always),
                None => listing.line(format_args!("jmp {original}")),
            }
            Ok(())
        })
    }

    /// Lets the task being redrawn adjust the function's arguments.
    pub fn call(&mut self, name: &str, function: Va, builder: &mut Builder<'_>) -> Result<()> {
        let number = self.adjusted.get_index_of(&function).expect("every adjusted function is numbered");
        let hook = self.hook(Kind::Call, name, function, builder, |listing, original| {
            listing.line(format_args!("cmp dword ptr [qs_redrawing], 0\nje {original}"));
            let frame = Frame::new(false).seen_from(Expr::Register("esi"));
            listing.line(format_args!(
                "{}\nmov edi, {number}\ncall qs_adjust_call\n{}",
                frame.open(),
                frame.go_on(original)
            ));
            Ok(())
        });
        hook.map(drop)
    }

    /// Makes the function return at once during any redraw.
    pub fn mute_for_all(&mut self, mute: &Mute, builder: &mut Builder<'_>) -> Result<()> {
        let hook = self.hook(Kind::SideEffect, &mute.name, mute.function, builder, |listing, original| {
            listing.line(format_args!("cmp dword ptr [qs_redrawing], 0\nje {original}"));
            return_at_once(listing, mute)
        });
        hook.map(drop)
    }

    /// Makes the function return at once while a task that lists it under `mutes` is redrawn.
    pub fn mute(&mut self, mute: &Mute, builder: &mut Builder<'_>) -> Result<()> {
        let muters = self.muters_of.swap_remove(&mute.function).unwrap_or_default();
        let hook = self.hook(Kind::Mute, &mute.name, mute.function, builder, |listing, original| {
            listing.line(format_args!("cmp dword ptr [qs_redrawing], 0\nje {original}"));
            for (code, mute) in muters {
                let other = listing.label();
                listing.line(format_args!("cmp dword ptr [qs_task], {}\njne {other}", code.label));
                return_at_once(listing, mute)?;
                listing.line(format_args!("{other}:"));
            }
            listing.line(format_args!("jmp {original}"));
            Ok(())
        });
        hook.map(drop)
    }

    fn hook(
        &mut self,
        kind: Kind,
        name: &str,
        function: Va,
        builder: &mut Builder<'_>,
        body: impl FnOnce(&mut Listing, &str) -> Result<()>,
    ) -> Result<String> {
        let vacant = match self.originals.entry((kind, function)) {
            Entry::Vacant(vacant) => vacant,
            Entry::Occupied(hooked) => {
                builder.share(function);
                return Ok(hooked.get().clone());
            }
        };
        let verb = ["record", "adjust", "mute", "mute"][kind as usize];
        let label = builder.label(&format!("{verb}_{name}"));
        let original = Site::Entry(function).attach(builder, &label)?;
        let mut listing = Listing::default();
        listing.line(format_args!("{label}:"));
        body(&mut listing, &original)?;
        builder.add_text(self.names, &listing.text)?;
        Ok(vacant.insert(original).clone())
    }
}

/// Records the task of the effect that is playing, which it finds by halving, as hundreds may share a function.
fn search(listing: &mut Listing, by_effect: &[(u32, &TaskCode<'_>)], otherwise: &str) {
    if let [(id, code)] = by_effect {
        listing.line(format_args!("cmp dword ptr [qs_effect], {id}\njne {otherwise}"));
        record(listing, code);
    } else if let (lower, upper @ [(id, _), ..]) = by_effect.split_at(by_effect.len() / 2) {
        let in_upper = listing.label();
        listing.line(format_args!("cmp dword ptr [qs_effect], {id}\njae {in_upper}"));
        search(listing, lower, otherwise);
        listing.line(format_args!("{in_upper}:"));
        search(listing, upper, otherwise);
    }
}

fn record(listing: &mut Listing, code: &TaskCode<'_>) {
    listing.line(format_args!("mov dword ptr [qs_task], {}\njmp qs_record_task", code.label));
}

/// Returns from a muted function's entry.
pub fn return_at_once(listing: &mut Listing, mute: &Mute) -> Result<()> {
    let frame = Frame::new(false);
    let in_frame = |expr: &Expr| expr.with(FRAME, &Expr::Register("ebp"));
    listing.line(frame.open());
    if let Some((parent, part)) = &mute.parent {
        let (orphan, start) = (listing.label(), part.start);
        listing.int(&in_frame(parent))?;
        listing.line(format_args!("test eax, eax\njz {orphan}\nlea esi, [eax + {start}]\nmov edi, qs_spare + {start}"));
        listing.line(format_args!("mov ecx, {}\ncall qs_copy\n{orphan}:", part.len()));
    }
    frame.return_early(listing, &in_frame(&mute.returns), mute.signature).map_err(|error| mute.origin.blame(error))
}
