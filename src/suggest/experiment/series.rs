//! A node or a table in every call of its task, with the fields that the task's loads and stores mark out.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::address::Base;
use super::regions::Region;
use super::rerun::Finding;
use super::samples::{Row, Samples, spread};
use super::study::Study;
use crate::suggest::record::key::{Key, Place};
use crate::{Result, Va};

/// A large table is judged from some of its entries.
const MAX_ROWS: usize = 4000;
const MAX_COLUMNS: usize = 192;
/// The most calls that are traced to see how wide a field is.
const MAX_EXTRA_TRACES: usize = 12;

/// Which side of a call a state is from.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Before,
    After,
}

/// One call's node or table.
struct State {
    start: Va,
    before: Vec<u8>,
    after: Vec<u8>,
}

pub struct Series {
    pub place: Place,
    pub stride: u32,
    pub count: u32,
    states: Vec<Option<State>>,
    /// Parts of a node that are tables, and so not its own fields.
    holes: Vec<Range<u32>>,
    /// The fields that may drive a law or decide when it holds, and whether each was seen to be read.
    fields: Vec<(Key, bool)>,
    /// The fields that the task stores to.
    pub stored: BTreeSet<Key>,
}

impl Series {
    pub fn of_node(study: &mut Study<'_, '_>, regions: &[Region]) -> Result<Series> {
        let calls = study.calls.iter().map(|seen| seen.call);
        let stride = calls.clone().map(|call| call.before.len()).min().unwrap_or(0) as u32;
        let states =
            calls.map(|call| Some(State { start: call.node, before: call.before.clone(), after: call.after.clone() }));
        let inner = regions.iter().filter(|region| region.at.base == Base::Node);
        let mut holes: Vec<_> = inner.map(|region| region.at.offset..region.at.offset + region.size()).collect();
        // The engine's own fields end with the task's address.
        holes.extend(study.stage.engine.ending.as_ref().map(|ending| 0..ending.function_at.0 + 4));
        let (fields, stored) = Default::default();
        Series { place: Place::Node, stride, count: 1, states: states.collect(), holes, fields, stored }
            .with_fields(study)
    }

    pub fn of_table(study: &mut Study<'_, '_>, region: &Region) -> Result<Series> {
        let states = study.calls.iter().map(|&seen| {
            let start = region.at.in_call(seen)?;
            let [before, after] =
                [seen.call.entered, seen.call.returned].map(|it| seen.history.read(it, start, region.size()));
            Some(State { start, before, after })
        });
        let (holes, fields, stored) = Default::default();
        let (stride, count) = (region.stride, region.count);
        Series { place: Place::Entry, stride, count, states: states.collect(), holes, fields, stored }
            .with_fields(study)
    }

    /// The address of an entry in a call.
    pub fn address(&self, call: usize, entry: usize) -> Va {
        self.states[call].as_ref().map_or(Va(0), |state| state.start + entry as u32 * self.stride)
    }

    pub fn bytes(&self, call: usize, entry: usize, side: Side) -> &[u8] {
        let Some(state) = &self.states[call] else { return &[] };
        let bytes = if side == Side::Before { &state.before } else { &state.after };
        &bytes[entry * self.stride as usize..][..self.stride as usize]
    }

    /// What one call does to a field of an entry.
    pub fn own_change(&self, key: Key, call: usize, entry: usize) -> i32 {
        let [from, to] = [Side::Before, Side::After].map(|side| key.read(self.bytes(call, entry, side)));
        key.change(from, to)
    }

    /// The writes that give a field of each entry what `value` makes of the entry.
    pub fn pokes(&self, call: usize, key: Key, value: impl Fn(&[u8]) -> Option<i32>) -> Vec<(Va, Vec<u8>)> {
        let poke = |entry| {
            Some((self.address(call, entry) + key.offset, key.bytes(value(self.bytes(call, entry, Side::Before))?)))
        };
        (0..self.count as usize).filter(|_| self.states[call].is_some()).filter_map(poke).collect()
    }

    /// The trace's accesses to it: each one's number, entry and field, and whether it is a store.
    pub fn accesses<'t>(
        &self,
        call: usize,
        trace: &'t Finding,
    ) -> impl Iterator<Item = (usize, u32, Key, bool)> + use<'t> {
        let (start, size) =
            self.states[call].as_ref().map_or((0, 0), |state| (state.start.0, self.stride * self.count));
        let (place, stride) = (self.place, self.stride);
        trace.accesses.iter().enumerate().filter_map(move |(number, access)| {
            let offset = access.address.0.wrapping_sub(start);
            (offset < size && access.size <= 4 && offset % stride + access.size <= stride)
                .then(|| (number, offset / stride, Key::new(place, offset % stride, access.size), access.stores))
        })
    }

    fn is_own(&self, offset: u32) -> bool {
        !self.holes.iter().any(|hole| hole.contains(&offset))
    }

    /// For each offset, a call that changes the byte there in some entry.
    fn changed_bytes(&self) -> BTreeMap<u32, usize> {
        let mut changed = BTreeMap::new();
        for (call, state) in self.states.iter().enumerate().filter_map(|(call, state)| Some((call, state.as_ref()?))) {
            let entries = state.before.chunks(self.stride as usize).zip(state.after.chunks(self.stride as usize));
            for (before, after) in entries.filter(|(before, after)| before != after) {
                for offset in (0..before.len()).filter(|&offset| before[offset] != after[offset]) {
                    changed.entry(offset as u32).or_insert(call);
                }
            }
        }
        changed.retain(|&offset, _| offset < self.stride && self.is_own(offset));
        changed
    }

    /// A field is as wide as the narrowest store to it: wider ones copy or clear several at once.
    fn with_fields(mut self, study: &mut Study<'_, '_>) -> Result<Series> {
        let (mut stores, mut loads, mut done) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        let changed = self.changed_bytes();
        for _ in 0..=MAX_EXTRA_TRACES {
            for (&call, trace) in study.traces.iter().filter(|(call, _)| done.insert(**call)) {
                for (.., key, is_store) in self.accesses(call, trace) {
                    if is_store { &mut stores } else { &mut loads }.insert(key);
                }
            }
            let is_stored = |offset: u32| stores.iter().any(|key: &Key| offset.wrapping_sub(key.offset) < key.size);
            let Some((_, &call)) = changed.iter().find(|(offset, call)| !is_stored(**offset) && !done.contains(*call))
            else {
                break;
            };
            study.trace(call)?;
        }
        for size in [1, 2, 4] {
            for &key in stores.iter().filter(|key| key.size == size) {
                if self.is_own(key.offset) && !self.stored.iter().any(|known| known.overlaps(key)) {
                    self.stored.insert(key);
                }
            }
        }
        let is_read = |key: Key| loads.iter().any(|load| load.overlaps(key));
        let mut fields: Vec<(Key, bool)> = self.stored.iter().map(|&key| (key, is_read(key))).collect();
        // A driver may be read only in calls that were not traced, so the sizes in use are tried everywhere.
        let sizes = [2, 1, 4].into_iter().filter(|&size| size == 2 || self.stored.iter().any(|key| key.size == size));
        let guesses = sizes.flat_map(|size| (0..self.stride / size).map(move |index| (index * size, size)));
        let guesses: Vec<Key> = guesses.map(|(offset, size)| Key::new(self.place, offset, size)).collect();
        for (key, is_loaded) in loads.iter().map(|&key| (key, true)).chain(guesses.into_iter().map(|key| (key, false)))
        {
            let is_misread =
                !is_loaded && loads.iter().any(|load| load.overlaps(key) && load.size < 4 && load.size != key.size);
            if self.is_own(key.offset) && !is_misread && !self.stored.iter().any(|known| known.overlaps(key)) {
                fields.push((key, is_read(key)));
                fields.extend((key.size == 1).then_some((Key { signed: true, ..key }, is_read(key))));
            }
        }
        fields.truncate(MAX_COLUMNS);
        self.fields = fields;
        Ok(self)
    }

    /// Its fields on one side of each call. A table's rows have the fields of `node` too, as each call found them.
    pub fn samples(&self, study: &Study<'_, '_>, node: &Series, side: Side) -> Samples {
        let changes = |&entry: &usize| {
            let mut states = (0..self.states.len()).map(|call| self.bytes(call, entry, Side::Before));
            let first = states.next();
            self.count == 1 || states.any(|state| Some(state) != first)
        };
        let entries: Vec<usize> = (0..self.count as usize).filter(changes).collect();
        // What a task leaves is on show only if it drew.
        let is_kept =
            |call: usize| self.states[call].is_some() && (side == Side::Before || study.calls[call].call.drew);
        let mut rows = Vec::new();
        for part in spread(&entries, (MAX_ROWS / self.states.len()).max(4)) {
            for call in (0..self.states.len()).filter(|&call| is_kept(call)) {
                rows.push(Row { call, part, continues: study.calls[call].continues && is_kept(call + 1) });
            }
        }
        let mut samples = Samples { rows, columns: Vec::new() };
        self.add_columns(&mut samples, side, |row| row.part);
        if self.place != Place::Node {
            node.add_columns(&mut samples, Side::Before, |_| 0);
        }
        samples
    }

    pub fn add_columns(&self, samples: &mut Samples, side: Side, entry: impl Fn(&Row) -> usize) {
        let states: Vec<&[u8]> = samples.rows.iter().map(|row| self.bytes(row.call, entry(row), side)).collect();
        for &(key, is_read) in &self.fields {
            samples.add(key, is_read, states.iter().map(|state| key.read(state)).collect());
        }
    }
}
