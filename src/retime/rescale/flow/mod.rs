//! A function as a graph of the values that it computes, so that its arithmetic can be tried on numbers.

mod callee;
mod float;
mod given;
mod integer;
mod lift;
mod linear;
mod op;
mod possible;
mod same;
mod slice;
mod state;
mod walk;

use iced_x86::{Instruction, Register};

pub use float::float_operands;
pub use given::Given;
pub use linear::{Linear, View};
pub use op::{FlagsOf, FloatOp, Op, extend, mask};
pub use possible::possible_values;
pub use slice::{Noise, Slice};
pub use state::State;

use crate::pe::Image;
use crate::x86::decode;
use crate::x86::function::Function;
use crate::{Result, Va};

/// The index of a [`Node`]. Only a [`Op::Phi`] can have an input that comes after it.
pub type Id = usize;

/// A value, or something that is done with values.
#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    pub inputs: Vec<Id>,
    /// The index of the instruction that makes it.
    pub at: usize,
    /// Where that instruction leaves it. The parts of an address are left nowhere.
    pub result: Option<Holder>,
    /// Its value, where constants decide it.
    pub known: Option<u32>,
}

/// Where a value is, as seen from one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    Register(Register),
    /// So many bytes from where esp or ebp points.
    Stack(Register, i32),
    /// The instruction's memory operand.
    Operand,
}

/// Where an instruction spells out a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    Immediate {
        bits: u32,
    },
    ShiftCount {
        bits: u32,
    },
    Displacement,
    /// The scale of an index, as a shift count.
    Scale,
    /// Nowhere, as the 1 of `inc`.
    Implied,
}

/// A function's values.
pub struct Flow {
    pub function: Function,
    pub nodes: Vec<Node>,
    /// For each instruction, what it finds.
    pub before: Vec<State>,
    /// For each instruction, what it leaves.
    pub after: Vec<State>,
    /// For each instruction, those that can run just before it.
    pub sources: Vec<Vec<usize>>,
    /// Whether the compiler may have worked across statements.
    pub is_optimised: bool,
    /// For each node, the nodes that use it and are themselves needed.
    users: Vec<Vec<Id>>,
    /// For each node, how many of its low bits matter: none if nothing needs it.
    demanded: Vec<u32>,
}

impl Flow {
    /// Reads the function at `entry`.
    pub fn at(image: &Image, entry: Va) -> Result<Flow> {
        let function = Function::at(image, entry)?;
        let (nodes, before, after) = walk::walk(image, &function);
        let demanded = demanded_bits(&nodes);
        let mut users = vec![Vec::new(); nodes.len()];
        for (id, node) in nodes.iter().enumerate().filter(|(id, _)| demanded[*id] > 0) {
            for (position, &input) in node.inputs.iter().enumerate() {
                if node.op.demands(position, demanded[id]) > 0 {
                    users[input].push(id);
                }
            }
        }
        let (sources, is_optimised) = (same::sources(&function), same::is_optimised(&function));
        Ok(Flow { function, nodes, before, after, sources, is_optimised, users, demanded })
    }

    /// The nodes that something needs, inputs first.
    pub fn live(&self) -> impl Iterator<Item = (Id, &Node)> {
        self.nodes.iter().enumerate().filter(|(id, _)| self.demanded[*id] > 0)
    }

    pub fn op(&self, id: Id) -> Op {
        self.nodes[id].op
    }

    pub fn demanded(&self, id: Id) -> u32 {
        self.demanded[id]
    }

    /// What uses `id`. A constant's own `push` does not count, since `push 10; pop ecx` only loads it.
    pub fn users(&self, id: Id) -> impl Iterator<Item = Id> {
        let node = &self.nodes[id];
        self.users[id].iter().copied().filter(move |&user| {
            !(matches!(node.op, Op::Const(..)) && self.op(user) == Op::Spill && self.nodes[user].at == node.at)
        })
    }

    /// The instruction that makes `id`.
    pub fn instruction(&self, id: Id) -> &Instruction {
        &self.function.instructions[self.nodes[id].at]
    }

    /// The address of that instruction.
    pub fn address(&self, id: Id) -> Va {
        Va(self.instruction(id).ip32())
    }

    /// That instruction and its address, for a message.
    pub fn quoted(&self, id: Id) -> String {
        let instruction = self.instruction(id);
        format!("`{}` at {}", decode::describe(instruction), Va(instruction.ip32()))
    }

    /// The earliest value that has the same low `bits` as `id`.
    pub fn low(&self, id: Id, bits: u32) -> Id {
        low(&self.nodes, id, bits)
    }

    /// The stores outside the stack that write `id` itself.
    pub fn stores_of(&self, id: Id) -> Vec<Id> {
        let mut stores = Vec::new();
        for user in self.users(id) {
            match self.op(user) {
                Op::Store { .. } if self.nodes[user].inputs[1] == id => stores.push(user),
                Op::Insert { .. } if self.nodes[user].inputs[1] != id => {}
                Op::Insert { .. } | Op::Extend { .. } => stores.extend(self.stores_of(user)),
                _ => {}
            }
        }
        stores
    }

    /// The values that `id` may be, through joins and conditional moves, each with the node that chooses it.
    pub fn choices(&self, id: Id, user: Id, bits: u32) -> Vec<(Id, Id)> {
        let (mut pending, mut seen, mut choices) = (vec![(id, user)], Vec::new(), Vec::new());
        while let Some((id, user)) = pending.pop() {
            let id = self.low(id, bits);
            let inputs = match self.op(id) {
                Op::Phi => &self.nodes[id].inputs[..],
                Op::Select => &self.nodes[id].inputs[1..],
                _ => {
                    choices.push((id, user));
                    continue;
                }
            };
            if seen.len() < MAX_JOINS && !seen.contains(&id) {
                seen.push(id);
                pending.extend(inputs.iter().map(|&input| (input, id)));
            }
        }
        choices
    }

    /// Where `state` has the low `bits` of `id`.
    pub fn holder(&self, state: &State, id: Id, bits: u32) -> Option<Holder> {
        let wanted = self.low(id, bits);
        state.holders(&self.nodes, bits).find(|&(_, held)| self.low(held, bits) == wanted).map(|(holder, _)| holder)
    }
}

const MAX_JOINS: usize = 32;

fn low(nodes: &[Node], mut id: Id, wanted: u32) -> Id {
    loop {
        id = match nodes[id].op {
            Op::Extend { bits, .. } if bits >= wanted => nodes[id].inputs[0],
            Op::Insert { bits } if bits >= wanted => nodes[id].inputs[1],
            _ => return id,
        };
    }
}

fn demanded_bits(nodes: &[Node]) -> Vec<u32> {
    let mut demanded: Vec<u32> = nodes.iter().map(|node| if node.op.is_effect() { 32 } else { 0 }).collect();
    let mut pending: Vec<Id> = (0..nodes.len()).filter(|&id| demanded[id] > 0).collect();
    while let Some(id) = pending.pop() {
        for (position, &input) in nodes[id].inputs.iter().enumerate() {
            let bits = nodes[id].op.demands(position, demanded[id]);
            if bits > demanded[input] {
                demanded[input] = bits;
                pending.push(input);
            }
        }
    }
    demanded
}
