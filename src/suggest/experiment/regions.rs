//! Finds the memory beside its node that a task draws from or writes.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use super::address::{Address, Base, Locator};
use super::rerun::Finding;
use super::study::{Seen, Study};
use crate::emulator::Access;
use crate::{Error, Result, Va};

/// The most calls that are traced because they changed memory that no region holds.
const MAX_EXTRA_TRACES: usize = 48;
/// Accesses that are no further apart than this are to one thing.
const GAP: u32 = 0x20;
const MAX_STRIDE: u32 = 0x400;
/// A shorter array in a node is a vector or a colour.
const LEAST_INNER_TABLE: u32 = 0x30;
/// A pointer to somewhere this close below what is used points to the struct that holds it.
const STRUCT_REACH: u32 = 0x100;
/// Packets are headed by a link, and the one after the last may have been begun.
const PACKET_MARGIN: u32 = 0x80;

/// A table, or with a count of 1 any stretch of memory.
#[derive(Clone, Debug)]
pub struct Region {
    pub at: Address,
    pub stride: u32,
    pub count: u32,
    /// Whether the task reads something here that changes from frame to frame.
    pub is_state: bool,
    pub is_written: bool,
    /// A call that used it.
    pub seen_in: usize,
}

impl Region {
    pub fn size(&self) -> u32 {
        self.stride * self.count
    }

    pub fn in_call(&self, seen: Seen<'_>) -> Option<Range<Va>> {
        self.at.in_call(seen).map(|start| start..start + self.size())
    }

    /// Grows to hold `other`, if that is more of the same thing.
    fn absorb(&mut self, other: &Region) -> bool {
        let shift = i64::from(other.at.offset.wrapping_sub(self.at.offset).cast_signed());
        let (stride, own_end, other_end) =
            (i64::from(self.stride), i64::from(self.size()), shift + i64::from(other.size()));
        let is_plain = self.count == 1 && other.count == 1;
        let gap = if is_plain { i64::from(GAP) } else { 0 };
        // A walk that skips entries, as when only every other one is alive, has a multiple of the table's stride.
        let is_sparser = self.count > 1 && other.stride > self.stride && other.stride.is_multiple_of(self.stride);
        let is_within = shift >= 0 && other_end <= own_end && other.count == 1 || is_sparser;
        let is_alike = is_plain || is_within || self.stride == other.stride;
        if !self.at.is_beside(&other.at) || !is_alike || shift >= own_end + gap || other_end + gap <= 0 {
            return false;
        }
        let earlier = if is_within { 0 } else { (-shift).max(0) };
        if is_plain {
            self.stride = (earlier + own_end.max(other_end)) as u32;
        } else if !is_within {
            // Entries start at the lowest field that either has seen used, so the other's ends may be a little off.
            self.count = ((earlier + own_end).max(earlier + other_end) / stride) as u32;
        }
        self.at.offset = self.at.offset.wrapping_sub(earlier as u32);
        self.is_state |= other.is_state;
        self.is_written |= other.is_written;
        true
    }
}

/// Traces typical calls, and then each call that changed memory that is still unaccounted for.
pub fn find(study: &mut Study<'_, '_>) -> Result<Vec<Region>> {
    let mut regions = Vec::new();
    for index in study.typical.clone() {
        survey(study, index, &mut regions)?;
    }
    let harmless = study.traces.values().next().map(|trace| trace.harmless.clone()).unwrap_or_default();
    let strays = (0..study.calls.len()).map(|index| (index, stray_edits(study, index, &harmless)));
    let mut strays: Vec<(usize, Vec<Va>)> = strays.collect();
    // What a traced call changed only in the game was changed by a function that is now muted.
    let mut dismissed = HashSet::new();
    for _ in 0..MAX_EXTRA_TRACES {
        for (index, dwords) in &mut strays {
            let known: Vec<_> = regions.iter().filter_map(|region| region.in_call(study.calls[*index])).collect();
            dwords.retain(|&at| {
                !dismissed.contains(&at) && !known.iter().any(|range| range.start < at + 4 && at < range.end)
            });
        }
        strays.retain(|(_, dwords)| !dwords.is_empty());
        let rank =
            |(index, dwords): &&(usize, Vec<Va>)| (study.calls[*index].call.side_effects.is_empty(), dwords.len());
        let Some((index, dwords)) = strays.iter().max_by_key(rank) else { break };
        survey(study, *index, &mut regions)?;
        dismissed.extend(dwords.iter().copied());
    }
    Ok(regions)
}

/// The dwords that the game's own call changed, beside its node, its packets and what is harmless.
fn stray_edits(study: &Study<'_, '_>, index: usize, harmless: &[Range<Va>]) -> Vec<Va> {
    let Seen { call, history, .. } = study.calls[index];
    let mut known = vec![call.node..call.node + call.before.len() as u32];
    if let Some(cursor) = study.cursor {
        let [start, end] = [call.entered, call.returned].map(|moment| Va(history.read_u32(moment, cursor)));
        known.extend([cursor..cursor + 4, start..end + PACKET_MARGIN]);
    }
    let holder = |at: Va| known.iter().chain(harmless).find(|range| range.contains(&at));
    let edits =
        history.between(call.entered, call.returned).iter().map(|edit| edit.at..edit.at + edit.bytes.len() as u32);
    let edits = edits.filter(|edit| holder(edit.start).is_none_or(|range| range.end < edit.end));
    edits.flat_map(|edit| (edit.start.0..edit.end.0).step_by(4).map(Va)).filter(|&at| holder(at).is_none()).collect()
}

/// An access to memory that a redraw must mind.
struct Use {
    /// Its place in the trace.
    number: usize,
    access: Access,
    /// Whether it loads what an earlier frame left, and a later one finds changed.
    is_state: bool,
}

impl Use {
    fn end(&self) -> Va {
        self.access.address + self.access.size
    }
}

/// Adds the regions that one call uses.
fn survey(study: &mut Study<'_, '_>, index: usize, regions: &mut Vec<Region>) -> Result<()> {
    let (trace, seen) = (study.trace(index)?, study.calls[index]);
    let node = seen.call.node..seen.call.node + seen.call.before.len() as u32;
    let uses = uses(study, index, &trace);
    let mut found = tables(&uses, &node);
    let is_taken =
        |at: &Va| node.contains(at) || found.iter().any(|(start, stride, count, _)| *at - *start < stride * count);
    let rest: Vec<&Use> = uses.iter().filter(|it| !is_taken(&it.access.address)).collect();
    found.extend(stretches(rest));

    let mut locator = Locator::new(index, &trace);
    for (start, stride, count, anchor) in found {
        let inside = || uses.iter().filter(|it| it.access.address - start < stride * count);
        let (is_state, is_written) = (inside().any(|it| it.is_state), inside().any(|it| it.access.stores));
        let is_near = |range: Range<Va>| range.start < start + stride * count && start < range.end;
        let at = match regions.iter().find(|known| known.in_call(seen).is_some_and(is_near)) {
            Some(known) => known
                .at
                .in_call(seen)
                .map(|own| Address { offset: known.at.offset.wrapping_add(start - own), ..known.at.clone() }),
            None => locator.locate(study, start, anchor)?,
        };
        let mut region = match at {
            Some(at) => Region { at, stride, count, is_state, is_written, seen_in: index },
            None if is_written => return Err(Error::refused("it writes memory that no formula leads to")),
            None => continue,
        };
        if matches!(region.at.base, Base::Pointer(_)) && count == 1 && is_state && region.at.offset < STRUCT_REACH {
            region.stride += std::mem::take(&mut region.at.offset);
        }
        if count > 1 {
            regions.retain(|known| known.count > 1 && known.stride <= stride || !region.absorb(known));
        }
        if !regions.iter_mut().any(|known| known.absorb(&region)) {
            regions.push(region);
        }
    }
    Ok(())
}

fn uses(study: &Study<'_, '_>, index: usize, trace: &Finding) -> Vec<Use> {
    let Seen { call, history, continues } = study.calls[index];
    let later = if continues { study.calls[index + 1].call.entered } else { call.frame_ended };
    let changed = history.between(call.entered, later).iter().filter(|edit| !trace.is_harmless(edit.at));
    let changed: HashSet<u32> = changed.flat_map(|edit| (edit.at.0 / 4..).take(edit.bytes.len() / 4)).collect();
    let redirected = [study.cursor, study.cursor_limit];
    let (mut stored, mut loaded) = (HashSet::new(), HashSet::new());
    let mut uses = Vec::new();
    for (number, &access) in trace.accesses.iter().enumerate() {
        let Access { address, size, stores, .. } = access;
        if trace.is_harmless(address) || redirected.contains(&Some(address)) || !stores && !history.may_change(address)
        {
            continue;
        }
        // A cursor that is moved and moved back leaves nothing to put back.
        if stores && size == 4 && loaded.contains(&address) && !changed.contains(&(address.0 / 4)) {
            continue;
        }
        loaded.extend((!stores && !stored.contains(&address)).then_some(address));
        let is_state = !stores
            && changed.contains(&(address.0 / 4))
            && !stored.contains(&address)
            && [call.returned, call.frame_ended, later]
                .iter()
                .any(|&it| history.read(it, address, size) != history.read(call.entered, address, size));
        stored.extend((0..size).filter(|_| stores).map(|byte| address + byte));
        uses.push(Use { number, access, is_state });
    }
    uses
}

/// The start, stride and count of a region, and the number of an access to it.
type Found = (Va, u32, u32, usize);

/// An instruction that steps evenly through memory that holds state marks out a table.
fn tables(uses: &[Use], node: &Range<Va>) -> Vec<Found> {
    let mut by_site = HashMap::<Va, Vec<&Use>>::new();
    for each in uses {
        let known = by_site.entry(each.access.site).or_default();
        if known.last().is_none_or(|last| last.access.address != each.access.address) {
            known.push(each);
        }
    }
    let step = |pair: &[&Use]| (pair[1].access.address - pair[0].access.address).cast_signed();
    let mut walks: Vec<Vec<&Use>> = by_site.into_values().filter(|walk| walk.len() >= 3).collect();
    walks
        .retain(|walk| step(walk).unsigned_abs() <= MAX_STRIDE && walk.windows(2).all(|pair| step(pair) == step(walk)));
    walks.sort_by_key(|walk| (std::cmp::Reverse(walk.len() as u32 * step(walk).unsigned_abs()), walk[0].number));

    let mut found: Vec<Found> = Vec::new();
    for walk in walks {
        let (stride, count) = (step(&walk).unsigned_abs(), walk.len() as u32);
        let lowest = walk[0].access.address.min(walk[walk.len() - 1].access.address);
        // The walk's field need not be the first of an entry: others are used in the same turn of the loop.
        let lead = |each: &Use| {
            let turn = walk[walk.partition_point(|it| it.number <= each.number).saturating_sub(1)];
            Some(turn.access.address - each.access.address)
                .filter(|&lead| lead < stride && each.number > walk[0].number)
        };
        let last = walk[walk.len() - 1];
        let in_loop = uses.iter().filter(|each| each.number <= last.number);
        let start = Va(lowest.0 - in_loop.filter_map(lead).max().unwrap_or(0));
        let range = start..start + stride * count;
        let is_apart =
            found.iter().all(|&(other, stride, count, _)| other >= range.end || other + stride * count <= start);
        let fits = !node.contains(&lowest) || stride * count >= LEAST_INNER_TABLE && node.start <= start;
        let is_state = uses.iter().any(|each| each.is_state && range.contains(&each.access.address));
        if is_apart && fits && is_state && (stride > 4 || count > 4) {
            // Fields that nothing has used may lie before the first that is, and a table must end inside its node.
            let excess = if node.contains(&lowest) { range.end.0.saturating_sub(node.end.0) } else { 0 };
            found.push((Va(start.0 - excess), stride, count, walk[0].number));
        }
    }
    found
}

/// Stores and state that lie close together, with the fields that are read beside that state.
fn stretches(mut uses: Vec<&Use>) -> Vec<Found> {
    uses.sort_by_key(|each| each.access.address);
    let state: BTreeSet<Va> = uses.iter().filter(|each| each.is_state).map(|each| each.access.address).collect();
    let is_near_state = |at: Va| state.range(Va(at.0.saturating_sub(GAP))..at + GAP).next().is_some();
    uses.retain(|each| each.access.stores || is_near_state(each.access.address));
    let mut found = Vec::new();
    for group in uses.chunk_by(|a, b| b.access.address <= a.end() + GAP) {
        let (start, end) = (group[0].access.address, group.iter().map(|each| each.end()).max().unwrap_or_default());
        let anchor = group.iter().filter(|each| each.is_state || each.access.stores).map(|each| each.number).min();
        found.extend(anchor.map(|anchor| (start, end - start, 1, anchor)));
    }
    found
}
