//! Compares the two machines' memory, and names what differs.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::Subject;
use super::harness::Area;
use super::recording::Tick;
use super::session::Session;
use super::verdict::Finding;
use crate::expr::Scalar;
use crate::pe::{Image, PAGE};
use crate::rules::Struct;
use crate::{Result, Va};

/// How far past a symbol an address may lie and still be named after it.
const NEAR: u32 = 0x1000;
/// Pages count as written for this many comparisons. Comparing one again is cheaper than having the emulator watch it.
const FORGET_EVERY: u32 = 32;
pub const CHANGES: &str = "the game's state changes between frames";

/// The stock machine waits at the end of a frame while the patched one plays its ticks, so neither needs a snapshot.
pub struct Comparer<'a> {
    pub subject: &'a Subject<'a>,
    pub images: [&'a Image; 2],
    /// The tick whose picture is the frame's. There is none if it may be made of copies, whose memory differs.
    pub whole_tick: Option<u32>,
    /// The pages on which the two have been let differ.
    pub unsettled: BTreeSet<Va>,
    pub comparisons: u32,
    /// For a rule with a tolerance, each page of the patched machine as it was last seen.
    pub copies: BTreeMap<Va, Vec<u8>>,
}

impl Comparer<'_> {
    /// The first difference in what either has written since the last comparison. `frame` is the stock one's.
    pub fn compare(
        &mut self,
        [stock, patched]: [&mut Session<'_>; 2],
        frame: &Tick,
        tick: u32,
    ) -> Result<Option<Finding>> {
        let (harness, is_first_tick, is_whole) = (self.subject.harness, tick == 0, self.whole_tick == Some(tick));
        let mut pages: Vec<Va> = [stock.machine.dirty(), patched.machine.dirty()].concat();
        self.comparisons += 1;
        if self.comparisons.is_multiple_of(FORGET_EVERY) {
            stock.machine.take_dirty();
            patched.machine.take_dirty();
        }
        let output: &[Area] = if is_whole { &[] } else { &harness.output };
        let ignored =
            harness.scratch.iter().chain(output).map(|area| stock.range_of(area)).collect::<Result<Vec<_>>>()?;
        if is_first_tick || is_whole {
            pages.extend(std::mem::take(&mut self.unsettled));
        }
        pages.sort_unstable();
        pages.dedup();
        let (heap, mut differences) = (stock.machine.heap(), Vec::new());
        for page in pages.into_iter().filter(|page| self.images[0].range().contains(page) || heap.contains(page)) {
            if ignored.iter().any(|range| range.start <= page && page + PAGE <= range.end) {
                self.unsettled.insert(page);
                continue;
            }
            let (ours, theirs) = (stock.machine.read(page, PAGE)?, patched.machine.read(page, PAGE).unwrap_or(&[]));
            if ours == theirs {
                continue;
            }
            self.unsettled.insert(page);
            differences.extend(self.first_difference(page, [ours, theirs], &ignored));
        }
        // A field says more than the packets and scratch memory that follow from it.
        let address = differences.iter().find(|&&address| self.owner(address, frame).is_some()).or(differences.first());
        let problem = if is_first_tick { "the game's state differs" } else { CHANGES };
        Ok(address.map(|&address| self.describe(problem, address, [stock, patched], frame)))
    }

    /// Where the two exes' state differs by design: the first change that the patched one makes between frames.
    pub fn compare_with_itself(
        &mut self,
        patched: &mut Session<'_>,
        frame: &Tick,
        is_first_tick: bool,
    ) -> Result<Option<Finding>> {
        let harness = self.subject.harness;
        let ignored = harness.scratch.iter().chain(&harness.output).map(|area| patched.range_of(area));
        let (ignored, heap) = (ignored.collect::<Result<Vec<_>>>()?, patched.machine.heap());
        let mut finding = None;
        for page in patched.machine.take_dirty() {
            let now = patched.machine.read(page, PAGE)?;
            let is_the_games = self.images[0].range().contains(&page) || heap.contains(&page);
            let before = self.copies.insert(page, now.to_vec()).filter(|_| is_the_games && !is_first_tick);
            let Some(before) = before.filter(|_| finding.is_none()) else { continue };
            finding = self.first_difference(page, [&before, now], &ignored).map(|address| {
                let at = (address - page) as usize;
                let named = self.describe(CHANGES, address, [patched, patched], frame);
                Finding { stock: format!("{} in the frame", before[at]), patched: now[at].to_string(), ..named }
            });
        }
        Ok(finding)
    }

    fn first_difference(&self, page: Va, [ours, theirs]: [&[u8]; 2], ignored: &[Range<Va>]) -> Option<Va> {
        let mut offset = 0;
        while offset < ours.len() {
            let address = page + offset as u32;
            if let Some(range) = ignored.iter().find(|range| range.contains(&address)) {
                offset += (range.end - address) as usize;
                continue;
            }
            let next_ignored =
                ignored.iter().filter(|range| range.start > address).map(|range| range.start - page).min();
            let end = next_ignored.map_or(ours.len(), |start| ours.len().min(start as usize));
            if theirs.get(offset..end) != Some(&ours[offset..end]) {
                let is_change = |&at: &usize| {
                    let bytes = [Some(&ours[at]), theirs.get(at)];
                    // The patch's own edits may share a page with variables.
                    bytes[0] != bytes[1] && bytes != self.images.map(|image| image.bytes_from(page + at as u32).first())
                };
                if let Some(at) = (offset..end).find(is_change) {
                    return Some(page + at as u32);
                }
            }
            offset = end;
        }
        None
    }

    fn describe(&self, problem: &str, address: Va, sessions: [&Session<'_>; 2], frame: &Tick) -> Finding {
        let owner = self.owner(address, frame);
        let task = owner.as_ref().map_or(Va(0), |(task, ..)| *task);
        let (field, start, scalar) = match owner {
            Some((_, prefix, start, layout)) => {
                let offset = address - start;
                let mut fields = layout.into_iter().flat_map(|layout| &layout.fields);
                match fields.find(|(_, field)| offset.wrapping_sub(field.offset) < field.scalar.size()) {
                    Some((name, field)) => (format!("{prefix}.{name}"), start + field.offset, field.scalar),
                    None => (format!("the byte at {prefix} + {offset:#X}"), address, Scalar::U8),
                }
            }
            None => (format!("the byte at {}", self.near(address, sessions[0])), address, Scalar::U8),
        };
        let [wanted, found] = sessions.map(|session| {
            let value = session.machine.read(start, scalar.size()).ok().and_then(|bytes| scalar.read(bytes));
            value.map_or("no memory".to_owned(), |value| value.to_string())
        });
        Finding::new(problem, field, wanted, found).in_task(task)
    }

    /// The task whose node or table holds `address`, with that struct's name, address and layout.
    fn owner(&self, address: Va, frame: &Tick) -> Option<(Va, String, Va, Option<&Struct>)> {
        frame.calls.iter().find_map(|call| {
            let task = self.subject.tasks.get(&call.function);
            let mut stretches = call.forecast.iter().flat_map(|forecast| &forecast.stretches);
            if let Some((task, stretch)) = task.zip(stretches.find(|stretch| stretch.contains(address))) {
                let table = &task.tables[stretch.table];
                let index = (address - stretch.start) / table.entry.size;
                let name = format!("{}[{}]", table.name, stretch.first + index);
                return Some((call.function, name, stretch.start + index * table.entry.size, Some(&table.entry)));
            }
            let layout = task.and_then(|task| task.node.as_ref());
            (((address - call.node) as usize) < call.before.len())
                .then(|| (call.function, "node".to_owned(), call.node, layout))
        })
    }

    fn near(&self, address: Va, session: &Session<'_>) -> String {
        let harness = self.subject.harness;
        let buffers =
            harness.buffers.iter().map(|&(slot, size)| (harness.name_of(slot), Va(session.number(slot)), size));
        let symbols = self.subject.symbols.range(..=address).next_back().map(|(&start, &name)| (name, start, NEAR));
        match buffers.chain(symbols).find(|&(_, start, size)| address - start < size) {
            Some((name, start, _)) if start == address => format!("{address} ({name})"),
            Some((name, start, _)) => format!("{address} ({name} + {:#X})", address - start),
            None => address.to_string(),
        }
    }
}
