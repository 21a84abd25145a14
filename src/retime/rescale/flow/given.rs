//! What a function computes when one of its values is known.

use std::cell::RefCell;
use std::collections::HashMap;

use super::{Flow, Id, Op, mask};
use crate::Va;
use crate::pe::Image;

const MAX_DEPTH: u32 = 48;

/// Values that follow from those of a few nodes.
pub struct Given<'a> {
    pub flow: &'a Flow,
    image: &'a Image,
    values: RefCell<HashMap<Id, Option<u32>>>,
}

impl<'a> Given<'a> {
    /// Each of `nodes` is `value`.
    pub fn new(flow: &'a Flow, image: &'a Image, nodes: &[Id], value: i64) -> Given<'a> {
        let held = |id: Id| value as u32 & mask(if let Op::Load { bits } = flow.op(id) { bits } else { 32 });
        Given { flow, image, values: RefCell::new(nodes.iter().map(|&id| (id, Some(held(id)))).collect()) }
    }

    pub fn value(&self, id: Id) -> Option<u32> {
        self.within(id, MAX_DEPTH)
    }

    fn within(&self, id: Id, depth: u32) -> Option<u32> {
        let node = &self.flow.nodes[id];
        if let Some(value) = node.known.map(Some).or_else(|| self.values.borrow().get(&id).copied()) {
            return value;
        }
        let depth = depth.checked_sub(1)?;
        // This is what a loop finds.
        self.values.borrow_mut().insert(id, None);
        let input = |position: usize| node.inputs.get(position).map_or(Some(0), |&input| self.within(input, depth));
        let value = match node.op {
            Op::Phi => Some(input(0)?).filter(|&first| (1..node.inputs.len()).all(|other| input(other) == Some(first))),
            Op::Select => input(if input(0)? != 0 { 1 } else { 2 }),
            Op::Insert { .. } => Some(node.op.apply([input(0).unwrap_or(0), input(1)?, 0])),
            Op::Load { bits: bits @ ..=32 } => {
                let address = Va(input(0)?);
                self.image.section_at(address).filter(|section| !section.writable)?;
                Some(u32::from_le_bytes(*self.image.bytes_from(address).first_chunk()?) & mask(bits))
            }
            op if op.is_arithmetic() => Some(op.apply([input(0)?, input(1)?, input(2)?])),
            _ => None,
        };
        self.values.borrow_mut().insert(id, value);
        value
    }
}
