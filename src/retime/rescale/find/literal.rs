//! Constants that are passed to a function or stored in a field as they are.

use std::collections::BTreeMap;

use iced_x86::{Mnemonic, Register};

use super::{Constant, Form, Reading, offsets};
use crate::Va;
use crate::retime::rescale::flow::{Flow, Id, Op, extend, mask};
use crate::retime::rescale::role::Role;

/// A constant that is handed over unchanged.
#[derive(Clone, Debug)]
pub struct Literal {
    /// Each constant node with the node that takes it. A double in two dwords has its low one first.
    pub parts: Vec<(Id, Id)>,
    pub encoding: Encoding,
    /// For an argument, the functions that may be given it.
    pub callees: Vec<Va>,
}

/// How a literal's parts spell its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Integer {
        bits: u32,
    },
    /// One of two words that are stored as a dword.
    Word {
        shift: u32,
    },
    FloatBits,
    DoubleBits,
    /// A float that is loaded from memory.
    Loaded,
}

pub fn find(flow: &Flow) -> Vec<Constant> {
    let mut found = arguments(flow);
    let stores: Vec<(Id, u32)> = flow
        .live()
        .filter_map(|(id, node)| if let Op::Store { bits } = node.op { Some((id, bits)) } else { None })
        .collect();
    for (index, &(store, bits)) in stores.iter().enumerate() {
        let Some(place) = flow.place(store) else { continue };
        let is_below = |other: &&(Id, u32)| {
            flow.place(other.0)
                .is_some_and(|it| it.terms == place.terms && it.constant == place.constant.wrapping_sub(4))
        };
        let below = stores[index.saturating_sub(2)..].iter().take(5).find(is_below);
        let below = below.map(|&(other, _)| (flow.nodes[other].inputs[1], other));
        for part in flow.choices(flow.nodes[store].inputs[1], store, bits) {
            for mut constant in readings(flow, Role::SetTo, part, bits, below) {
                let displaced = match constant.form {
                    Form::Literal(Literal { encoding: Encoding::Word { shift }, .. }) => shift / 8,
                    Form::Literal(Literal { encoding: Encoding::DoubleBits, .. }) => 4u32.wrapping_neg(),
                    _ => 0,
                };
                constant.fields = offsets(flow, [store]).iter().map(|offset| offset.wrapping_add(displaced)).collect();
                found.push(constant);
            }
        }
    }
    found
}

fn arguments(flow: &Flow) -> Vec<Constant> {
    let tail_calls: BTreeMap<Va, Va> = flow.function.calls().collect();
    let mut found: BTreeMap<(Id, Id), Vec<Constant>> = BTreeMap::new();
    for (call, node) in flow.live().filter(|(_, node)| node.op == Op::Use) {
        let instruction = flow.instruction(call);
        let callee = tail_calls.get(&Va(instruction.ip32())).copied();
        let is_call = instruction.mnemonic() == Mnemonic::Call;
        let state = &flow.before[node.at];
        let Some((base, mut offset)) =
            state.points_to(&flow.nodes, Register::ESP).filter(|_| is_call || callee.is_some())
        else {
            continue;
        };
        offset = offset.wrapping_add(if is_call { 0 } else { 4 });
        // A constant that has another use is more likely left over in a register than passed in it.
        let in_registers = node.inputs.iter().filter(|&&value| flow.users(value).all(|user| flow.op(user) == Op::Use));
        let mut passed: Vec<_> = in_registers.map(|&value| (value, call, 32, None)).collect();
        let mut below = None;
        while let Some(slot) = state.slots.get(&(base, offset)).filter(|slot| slot.bits >= 32) {
            passed.push((slot.value, slot.writer, slot.bits, below));
            below = Some((slot.value, slot.writer));
            offset = offset.wrapping_add_unsigned(slot.bits / 8);
        }
        for (value, user, bits, below) in passed {
            for part in flow.choices(value, user, bits) {
                // What is pushed may wait there through an inner call. What is moved into place is spent by the first.
                if found.contains_key(&part) && flow.instruction(user).mnemonic() != Mnemonic::Push {
                    continue;
                }
                let constants = found.entry(part).or_insert_with(|| readings(flow, Role::Argument, part, bits, below));
                for constant in constants {
                    if let Form::Literal(literal) = &mut constant.form {
                        literal.callees.extend(callee);
                    }
                }
            }
        }
    }
    found.into_values().flatten().collect()
}

/// What `part` may stand for, if it is a constant. `below` is the dword before it in memory.
fn readings(flow: &Flow, role: Role, part: (Id, Id), bits: u32, below: Option<(Id, Id)>) -> Vec<Constant> {
    let node = if matches!(flow.op(part.1), Op::Store { .. } | Op::Spill) { part.1 } else { part.0 };
    let constant = |parts: &[(Id, Id)], encoding, readings| {
        let literal = Literal { parts: parts.to_vec(), encoding, callees: Vec::new() };
        Constant { node, readings, fields: Vec::new(), form: Form::Literal(literal) }
    };
    let single = |encoding, number| constant(&[part], encoding, vec![Reading::listed(role, number)]);
    if let Op::Float(number) = flow.op(part.0) {
        return if number == 0.0 { Vec::new() } else { vec![single(Encoding::Loaded, number)] };
    }
    let Some(value) = flow.nodes[part.0].known.filter(|&value| value != 0 && bits <= 32) else { return Vec::new() };
    let is_plausible = |number: &f64| bits == 32 && (1e-6..1e9).contains(&number.abs());
    let double = below.and_then(|low| {
        let number = f64::from_bits(u64::from(value) << 32 | u64::from(flow.nodes[low.0].known?));
        is_plausible(&number).then(|| constant(&[low, part], Encoding::DoubleBits, vec![Reading::listed(role, number)]))
    });
    if let Some(number) = Some(f32::from_bits(value).into()).filter(is_plausible) {
        return double.into_iter().chain([single(Encoding::FloatBits, number)]).collect();
    }
    let integer = |value, bits, listed| {
        let [signed, unsigned] = [true, false].map(|signed| extend(value, bits, signed) as f64);
        vec![Reading::new(role, signed, listed), Reading::also(role, unsigned)]
    };
    let words =
        [0, 16].into_iter().filter(|_| role == Role::SetTo && bits == 32 && value > mask(16) && value < !mask(15));
    let words = words.map(|shift| constant(&[part], Encoding::Word { shift }, integer(value >> shift, 16, false)));
    words.chain([constant(&[part], Encoding::Integer { bits }, integer(value, bits, true))]).collect()
}
