//! Retargets the game's branches where a detour takes away what they led to.

use super::detour::{Layout, Survey, overwritten};
use super::inbound::{Entry, Inbound, Via};
use super::scrambled;
use super::sites::{Chunk, Form, Protected, Replacement, Sites};
use crate::pe::Image;
use crate::x86::function::Function;
use crate::x86::{Code, Item, Operation, Target, decode};
use crate::{Result, Va};

/// A short branch that is retargeted needs a detour itself, which may take away another branch's target.
const MAX_ROUNDS: usize = 3;

/// A layout in which nothing leads into overwritten bytes. The branches that it takes are added to `sites`.
pub fn settle(image: &Image, sites: &mut Sites, protected: &Protected) -> Result<Layout> {
    scrambled::refuse_scrambled_sites(image, sites)?;
    let uneditable = Protected::new(image.uneditable());
    let inbound = Inbound::scan(image, sites.by_address.iter().map(|(&address, site)| site.claim(address)));
    keep_loops_inside_wrappers(image, sites, &inbound)?;
    let mut rounds = 0;
    loop {
        let layout = Survey { image, sites, inbound: &inbound, protected: [protected, &uneditable] }.lay_out()?;
        let Some((entry, change)) = layout.to_retarget.first() else { return Ok(layout) };
        rounds += 1;
        if rounds > MAX_ROUNDS {
            let detour = layout.detours.iter().find(|detour| detour.range.contains(&entry.to));
            let error = overwritten(entry, &detour.map_or(entry.to..entry.to, |detour| detour.range.clone()));
            return Err(sites.blame(*change, error.help("choose another site")));
        }
        for (entry, change) in layout.to_retarget {
            retarget(image, sites, &entry, Target::Game(entry.to), change)?;
        }
    }
}

/// A loop that starts at a function's first instruction must not enter its wrappers on every turn.
fn keep_loops_inside_wrappers(image: &Image, sites: &mut Sites, inbound: &Inbound<'_>) -> Result<()> {
    let mut loops = Vec::new();
    for (&start, site) in &sites.by_address {
        let Some(wrappers) = &site.wrappers else { continue };
        let mut jumps = inbound.jumps_back_to(start).peekable();
        if jumps.peek().is_none() {
            continue;
        }
        let function = Function::at(image, start).map_err(|error| sites.blame(wrappers.changes[0], error))?;
        for from in jumps {
            if let Some(index) = function.index_of(from) {
                let via = Via::Branch { instruction: function.instructions[index], sure: true };
                loops.push((Entry { from, to: start, via }, Target::global(&wrappers.original), wrappers.changes[0]));
            }
        }
    }
    loops.into_iter().try_for_each(|(entry, target, change)| retarget(image, sites, &entry, target, change))
}

/// Makes `entry` lead to `target` by a long branch or a pointer, which linking aims at wherever that has moved.
fn retarget(image: &Image, sites: &mut Sites, entry: &Entry, target: Target, change: usize) -> Result<()> {
    let start: Option<Va> = sites.replacement_over(entry.from).map(|(start, _)| start);
    if let Some(replacement) = start.and_then(|start| sites.by_address.get_mut(&start)?.replacement.as_mut()) {
        match &mut replacement.form {
            Form::Exact(None) => return Ok(()),
            Form::Exact(Some(code)) => replacement.chunk.code = std::mem::take(code),
            Form::Instructions | Form::FarReaching => {}
        }
        replacement.form = Form::FarReaching;
        for item in &mut replacement.chunk.code.items {
            if let Item::Operation(Operation { branch: Some(branch), instruction, .. }) = item
                && *branch == Target::Game(entry.to)
                && !instruction.is_call_near()
            {
                *branch = target.clone();
            }
        }
        return Ok(());
    }
    let (end, code, form) = match entry.via {
        Via::Branch { instruction, .. } => {
            let branch = Operation { branch: Some(target), ..Operation::from_game(image, instruction) };
            (decode::extent(&instruction).end, Code::of(branch), Form::FarReaching)
        }
        Via::JumpTable | Via::Pointer => (entry.from + 4, Code::of(Item::Pointer(target)), Form::Exact(None)),
        Via::Loader => unreachable!("only branches and jump tables are retargeted"),
    };
    sites.replace(entry.from, Replacement { end, chunk: Chunk { code, change }, form })
}
