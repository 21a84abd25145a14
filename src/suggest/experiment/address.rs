//! Finds a formula for an address that a task uses, by changing its node and seeing where the address goes.

use std::collections::BTreeSet;

use super::rerun::{Experiment, Finding};
use super::study::{Seen, Study};
use crate::suggest::record::key::{Key, Place};
use crate::{Result, Va};

/// An index into an array of tables is no larger than this.
const MAX_INDEX: i32 = 31;
/// Tables in an array, and a buffer and the pointer to it, are no further apart than this.
const REACH: u32 = 0x10_0000;
/// How far a pointer is moved to see what follows it.
const POINTER_NUDGE: i32 = 4;

/// What an address starts from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Base {
    /// Zero: the offset is an address in the exe.
    Fixed,
    Node,
    /// A pointer in the node.
    Pointer(Key),
    /// A pointer in a global.
    Global(Va),
}

/// `base + offset + field * stride`.
#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    pub base: Base,
    pub offset: u32,
    pub indices: Vec<(Key, u32)>,
}

impl Address {
    /// Where it lies when a call is entered, unless its pointer is null.
    pub fn in_call(&self, Seen { call, history, .. }: Seen<'_>) -> Option<Va> {
        let field = |key: Key| key.read(&call.before).cast_unsigned();
        let base = match self.base {
            Base::Fixed => Va(0),
            Base::Node => call.node,
            Base::Pointer(key) => Some(Va(field(key))).filter(|pointer| pointer.0 != 0)?,
            Base::Global(global) => {
                Some(Va(history.read_u32(call.entered, global))).filter(|pointer| pointer.0 != 0)?
            }
        };
        Some(self.indices.iter().fold(base + self.offset, |sum, &(key, stride)| sum + field(key).wrapping_mul(stride)))
    }

    /// Whether the two differ only in their offsets.
    pub fn is_beside(&self, other: &Address) -> bool {
        self.base == other.base && self.indices == other.indices
    }
}

/// One traced call, and the same call with each field changed that may be an index or a pointer.
pub struct Locator<'t> {
    index: usize,
    trace: &'t Finding,
    variations: Option<Vec<(Key, i32, Finding)>>,
}

impl<'t> Locator<'t> {
    pub fn new(index: usize, trace: &'t Finding) -> Locator<'t> {
        Locator { index, trace, variations: None }
    }

    /// A formula for `start`, which moves as the trace's access number `anchor` does.
    pub fn locate(&mut self, study: &mut Study<'_, '_>, start: Va, anchor: usize) -> Result<Option<Address>> {
        let seen = study.calls[self.index];
        if ((start - seen.call.node) as usize) < seen.call.before.len() {
            return Ok(Some(Address { base: Base::Node, offset: start - seen.call.node, indices: Vec::new() }));
        }
        if self.variations.is_none() {
            self.variations = Some(self.vary(study)?);
        }
        let access = self.trace.accesses[anchor];
        let earlier = self.trace.accesses[..anchor].iter().filter(|other| other.site == access.site).count();
        let mut address = Address { base: Base::Fixed, offset: 0, indices: Vec::new() };
        for (key, by, varied) in self.variations.iter().flatten() {
            let twin = varied.accesses.iter().filter(|other| other.site == access.site).nth(earlier);
            match twin.map_or(0, |twin| twin.address - access.address) {
                shift if *by == POINTER_NUDGE && shift == POINTER_NUDGE.cast_unsigned() => {
                    address.base = Base::Pointer(*key)
                }
                shift @ 4..REACH if *by == 1 => address.indices.push((*key, shift)),
                _ => {}
            }
        }
        let first = start - address.in_call(seen).unwrap_or_default();
        if address.base == Base::Fixed && !study.stage.image.range().contains(&Va(first)) {
            let Some(global) = self.pointer_to(study, Va(first)) else { return Ok(None) };
            address.base = Base::Global(global);
        }
        Ok(address.in_call(seen).map(|rest| Address { offset: start - rest, ..address }))
    }

    /// The global that the call read and that points closest below `target`.
    fn pointer_to(&self, study: &Study<'_, '_>, target: Va) -> Option<Va> {
        let Seen { call, history, .. } = study.calls[self.index];
        let loads = self.trace.accesses.iter().filter(|it| !it.stores && it.size == 4).map(|it| it.address);
        let globals: BTreeSet<Va> =
            loads.filter(|it| study.stage.image.range().contains(it) && history.may_change(*it)).collect();
        let distances = globals.into_iter().map(|global| (target - Va(history.read_u32(call.entered, global)), global));
        distances.filter(|&(distance, _)| distance < REACH).min().map(|(_, global)| global)
    }

    fn vary(&self, study: &mut Study<'_, '_>) -> Result<Vec<(Key, i32, Finding)>> {
        let Seen { call, history, .. } = study.calls[self.index];
        let loads = self
            .trace
            .accesses
            .iter()
            .filter(|it| !it.stores && ((it.address - call.node) as usize) < call.before.len());
        let read: BTreeSet<Key> =
            loads.map(|it| Key::new(Place::Node, it.address - call.node, it.size.min(4))).collect();
        let life = study.life_of(self.index);
        let mut variations: Vec<(Key, i32, Finding)> = Vec::new();
        for key in read {
            let value = key.read(&call.before);
            let target = Va(value.cast_unsigned());
            let is_pointer =
                key.size == 4 && (history.may_change(target) || study.stage.image.range().contains(&target));
            let is_constant = study.calls[life.clone()].iter().all(|seen| key.read(&seen.call.before) == value);
            let is_new = variations.iter().all(|(known, ..)| !known.overlaps(key));
            if is_new && (is_pointer || is_constant && (0..=MAX_INDEX).contains(&value)) && variations.len() < 16 {
                let by = if is_pointer { POINTER_NUDGE } else { 1 };
                let pokes = vec![(call.node + key.offset, key.bytes(value.wrapping_add(by)))];
                variations.push((key, by, study.run_traced(&Experiment { pokes, ..study.experiment(self.index) })?));
            }
        }
        Ok(variations)
    }
}
