//! Follows the arguments of the calls that a task makes from frame to frame.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

use super::rerun::Finding;
use super::samples::{Row, Samples};
use super::series::Series;
use super::study::Study;
use crate::retime::exact::layout::ARGUMENT_COUNT;
use crate::suggest::record::invocation::{Invocation, POINTEE};
use crate::suggest::record::key::{Key, Place};
use crate::{Result, Va};

/// How far back from a call the stores that built its arguments are looked for, in accesses.
const LOOK_BACK: usize = 1024;
/// How many calls of one function in one trace are looked at.
const MAX_LOOKS: usize = 8;
/// For how many frames the calls that are made for a table's entries are followed.
const MAX_TRACED_FRAMES: usize = 32;

/// A call in the task's call with this index. What tells it from the others of its frame comes first.
type Sighting = ((Va, usize, u32), usize, Invocation);

/// The calls of one function. A row's `part` is its index in `invocations`.
pub struct Slots {
    pub function: Va,
    pub samples: Samples,
    pub invocations: Vec<Invocation>,
    /// Whether it is called for each entry of a table. Its laws cannot read that entry.
    pub is_in_loop: bool,
}

/// The functions that the task builds arguments for, in the order that it calls them.
///
/// One that is called in a loop is followed through the entries of `tables`, if there are any.
pub fn find(study: &mut Study<'_, '_>, tables: &[&Series]) -> Result<Vec<Slots>> {
    let mut keys = IndexMap::<Va, BTreeSet<Key>>::new();
    for trace in study.traces.values() {
        for (index, invocation) in trace.invocations.list.iter().enumerate() {
            if trace.invocations.list[..index].iter().filter(|it| it.function == invocation.function).count()
                < MAX_LOOKS
            {
                keys.entry(invocation.function).or_default().extend(built_for(invocation, trace));
            }
        }
    }
    let mut by_entry = by_entry(study, tables)?;
    let mut found = Vec::new();
    for (function, keys) in keys {
        let calls = || study.calls.iter().map(|seen| &seen.call.invocations);
        let repeats = calls().flat_map(|it| &it.list).any(|it| it.function == function && it.site.1 > 0);
        if let Some(sightings) = by_entry.remove(&function).filter(|_| repeats) {
            found.push(Slots::new(study, function, &keys, sightings, true));
        } else if calls().all(|it| !it.crowded.contains(&function)) {
            let all = calls().enumerate().flat_map(|(call, made)| made.list.iter().map(move |it| (call, it)));
            let sightings = all
                .filter(|(_, it)| it.function == function)
                .map(|(call, it)| ((it.site.0, it.site.1, 0), call, it.clone()));
            found.push(Slots::new(study, function, &keys, sightings.collect(), false));
        }
    }
    Ok(found)
}

/// The calls in one node's life, each taken to be for the entry that was last used before it.
fn by_entry(study: &mut Study<'_, '_>, tables: &[&Series]) -> Result<BTreeMap<Va, Vec<Sighting>>> {
    let mut found = BTreeMap::<Va, Vec<Sighting>>::new();
    for call in study.longest_life().into_iter().take(if tables.is_empty() { 0 } else { MAX_TRACED_FRAMES }) {
        let trace = study.run_traced(&study.experiment(call))?;
        let uses = tables
            .iter()
            .enumerate()
            .flat_map(|(table, it)| it.accesses(call, &trace).map(move |(number, entry, ..)| (number, (table, entry))));
        let uses: BTreeMap<usize, (usize, u32)> = uses.collect();
        for invocation in &trace.invocations.list {
            if let Some((_, &(table, entry))) = uses.range(..invocation.accesses.start).next_back() {
                found.entry(invocation.function).or_default().push((
                    (invocation.site.0, table, entry),
                    call,
                    invocation.clone(),
                ));
            }
        }
    }
    Ok(found)
}

/// What the task stored and this call then loaded, among its arguments and what they point to.
fn built_for(invocation: &Invocation, trace: &Finding) -> BTreeSet<Key> {
    let locate = |address: Va| {
        let reach = |place| if place == Place::Arguments { 4 * ARGUMENT_COUNT } else { POINTEE };
        let offsets = invocation.windows.iter().map(|(place, start, _)| (address.0.wrapping_sub(start.0), *place));
        offsets.filter(|&(offset, place)| offset < reach(place)).min()
    };
    let earlier = trace.accesses[..invocation.accesses.start].iter().rev().take(LOOK_BACK);
    let stores: Vec<_> = earlier.filter(|it| it.stores && locate(it.address).is_some()).collect();
    let (mut keys, mut seen) = (BTreeSet::new(), BTreeSet::new());
    let built: BTreeSet<u32> = stores.iter().flat_map(|it| it.address.0..it.address.0 + it.size).collect();
    let span = built.first().copied().unwrap_or(0).saturating_sub(3)..=built.last().copied().unwrap_or(0);
    for access in trace.accesses[invocation.accesses.clone()].iter().filter(|it| span.contains(&it.address.0)) {
        if !seen.insert(access.address) || access.stores {
            continue;
        }
        let Some((offset, place)) = locate(access.address) else { continue };
        let (end, mut unclaimed) = (access.address + access.size.min(4), vec![0, 1, 2, 3]);
        for store in stores.iter().filter(|store| store.address < end && access.address < store.address + store.size) {
            let bytes = store.address.max(access.address) - access.address
                ..end.min(store.address + store.size) - access.address;
            if bytes.clone().all(|byte| unclaimed.contains(&byte)) && bytes.len().is_power_of_two() {
                unclaimed.retain(|byte| !bytes.contains(byte));
                keys.insert(Key::new(place, offset + bytes.start, bytes.len() as u32));
            }
        }
    }
    keys
}

impl Slots {
    fn new(
        study: &Study<'_, '_>,
        function: Va,
        keys: &BTreeSet<Key>,
        mut sightings: Vec<Sighting>,
        is_in_loop: bool,
    ) -> Slots {
        sightings.sort_by_key(|(which, call, _)| (*which, *call));
        let row = |(part, (which, call, _)): (usize, &Sighting)| {
            let is_followed =
                sightings.get(part + 1).is_some_and(|(next, later, _)| next == which && *later == call + 1);
            Row { call: *call, part, continues: is_followed && study.calls[*call].continues }
        };
        let mut samples = Samples { rows: sightings.iter().enumerate().map(row).collect(), columns: Vec::new() };
        let invocations: Vec<Invocation> = sightings.into_iter().map(|(.., invocation)| invocation).collect();
        let values = |key: Key| invocations.iter().map(|it| it.value(key).unwrap_or(0)).collect::<Vec<_>>();
        for &key in keys {
            let is_colour = key.size > 1 && key.place != Place::Arguments && is_packed(&samples.rows, &values(key));
            let bytes = (0..key.size).map(|byte| Key::new(key.place, key.offset + byte, 1));
            for part in if is_colour { bytes.collect() } else { vec![key] } {
                if samples.columns.iter().all(|known| !known.key.overlaps(part)) {
                    samples.add(part, true, values(part));
                }
            }
        }
        Slots { function, samples, invocations, is_in_loop }
    }
}

/// Whether a word is really the bytes of a colour: two of them take the same step in two frames running.
fn is_packed(rows: &[Row], values: &[i32]) -> bool {
    let steps = |row: usize| {
        let [from, to] = [row, row + 1].map(|row| values[row].to_le_bytes());
        [0, 1, 2].map(|byte| to[byte].wrapping_sub(from[byte]))
    };
    let runs =
        (1..rows.len()).filter(|&row| rows[row - 1].continues && rows[row].continues && values[row] != values[row + 1]);
    let (mut packed, mut plain) = (0, 0);
    for row in
        runs.filter(|&row| values[row + 1].wrapping_sub(values[row]) == values[row].wrapping_sub(values[row - 1]))
    {
        let [red, green, blue] = steps(row);
        let is_colour = steps(row) == steps(row - 1) && (2..=254).contains(&green) && (green == red || green == blue);
        *if is_colour { &mut packed } else { &mut plain } += 1;
    }
    packed > plain
}
