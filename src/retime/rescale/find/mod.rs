//! Finds a function's constants by what its code computes.

mod division;
mod floats;
mod literal;
mod paths;
mod product;
mod remainder;
mod step;
mod stride;
mod test;

use std::collections::VecDeque;

pub use literal::{Encoding, Literal};
pub use paths::Paths;
pub use remainder::Remainder;
pub use step::Step;
pub use stride::{Evidence, FoldedTest, Stride, may_follow};
pub use test::{Shape, Test, are_two_equalities, ends_equality, modulus};

use super::flow::{Flow, Holder, Id, Linear, Op, Slice, View};
use super::role::Role;

/// Something in a function that a `scale` rule can match.
#[derive(Clone, Debug)]
pub struct Constant {
    /// The node that it is about.
    pub node: Id,
    /// The ways that a rule can name it.
    pub readings: Vec<Reading>,
    /// The offsets of the fields, or addresses of the globals, that it works on or ends up in.
    pub fields: Vec<u32>,
    pub form: Form,
}

/// One way to name a [`Constant`], such as `divide_by: 10`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    pub role: Role,
    pub number: f64,
    /// Whether lists show it. The rest are other spellings of one that they do show.
    pub listed: bool,
    /// Whether a rule means it only where the function has too few others.
    pub is_last_resort: bool,
}

impl Reading {
    fn new(role: Role, number: f64, listed: bool) -> Reading {
        Reading { role, number, listed, is_last_resort: false }
    }

    fn listed(role: Role, number: f64) -> Reading {
        Reading::new(role, number, true)
    }

    fn also(role: Role, number: f64) -> Reading {
        Reading::new(role, number, false)
    }

    fn last_resort(role: Role, number: f64) -> Reading {
        Reading { is_last_resort: true, ..Reading::also(role, number) }
    }
}

/// How a constant takes part in the code.
#[derive(Clone, Debug)]
pub enum Form {
    Term(Term),
    Remainder(Remainder),
    Test(Test),
    Literal(Literal),
    /// The input at `side` of an operation on floats.
    FloatOperand {
        side: usize,
        /// The constant and the node that takes it, if that is not the operation itself: a branch chooses it.
        chosen: Option<Literal>,
    },
}

/// A part of a sum: the constant's node holds, among whatever else, `sign * (amount * factor)`.
#[derive(Clone, Debug)]
pub struct Term {
    /// How many low bits of the node that is true of.
    pub bits: u32,
    pub sign: i32,
    pub amount: Linear,
    pub factor: Fraction,
    pub rounding: Rounding,
    /// The arithmetic that computes the node, and the leaf to vary when it is tried.
    pub slice: Slice,
    pub variable: View,
    /// Something else that the compiler derived from the node, and that would change with it.
    pub entangled: Option<String>,
    /// A wider value that the new factor applies to in place of `amount`, and a mask for the result.
    pub whole: Option<(View, u32)>,
    /// For a step that a branch chooses: the term is there only when this sum is this number.
    pub only_when: Option<(Linear, i32)>,
}

/// `times / over`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fraction {
    pub times: i64,
    pub over: i64,
}

/// How a division rounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    TowardZero,
    Down,
    /// Down, with all 32 bits taken as a positive number.
    Unsigned,
}

impl Fraction {
    pub fn whole(times: i64) -> Fraction {
        Fraction { times, over: 1 }
    }

    pub fn of(self, amount: i64, rounding: Rounding) -> i64 {
        let product = amount.wrapping_mul(self.times);
        if rounding == Rounding::Down { product.div_euclid(self.over) } else { product / self.over }
    }
}

/// All the constants of a function, in the order of their instructions, and its steps.
pub fn constants(flow: &Flow) -> (Vec<Constant>, Vec<Stride>) {
    let remainders = remainder::find(flow);
    let (mut found, inner) = division::find(flow, &remainders);
    let steps = step::find(flow, &remainders);
    let products = product::find(flow, &inner, &steps, &remainders, &mut found);
    found.extend(products);
    found.extend(step::constants(flow, &steps));
    found.extend(remainder::constants(flow, remainders));
    found.extend(test::find(flow));
    found.extend(literal::find(flow));
    found.extend(floats::find(flow));
    found.sort_by_key(|constant| flow.nodes[constant.node].at);
    let strides = stride::find(flow, steps, &found);
    (found, strides)
}

fn is_stored(flow: &Flow, id: Id) -> bool {
    !matches!(flow.op(id), Op::Extend { .. } | Op::Insert { .. }) && !flow.stores_of(id).is_empty()
}

/// How many bits of `id` its instruction leaves, if any.
pub fn result_bits(flow: &Flow, id: Id) -> Option<u32> {
    let bytes = match flow.nodes[id].result? {
        Holder::Register(register) => register.size(),
        _ => flow.instruction(id).memory_size().size(),
    };
    Some(8 * bytes as u32)
}

fn offsets(flow: &Flow, accesses: impl IntoIterator<Item = Id>) -> Vec<u32> {
    accesses.into_iter().filter_map(|access| Some(flow.place(access)?.constant.cast_unsigned())).collect()
}

/// The fields that `id` is a copy of, or is stored in.
pub fn fields_of(flow: &Flow, id: Id) -> Vec<u32> {
    offsets(flow, flow.accesses(id))
}

/// The stores of what is computed from `id`, nearest first.
pub fn destinations(flow: &Flow, id: Id) -> Vec<Id> {
    const MAX_NODES: usize = 24;
    let (mut pending, mut seen, mut stores) = (VecDeque::from([id]), vec![id], Vec::new());
    while let Some(value) = pending.pop_front() {
        let direct = flow.stores_of(value);
        let ends = !direct.is_empty();
        stores.extend(direct);
        for user in flow.users(value).filter(|_| !ends) {
            let op = flow.op(user);
            let carries =
                op.is_arithmetic() && !matches!(op, Op::Flags { .. }) || matches!(op, Op::Phi | Op::Floats(_));
            if carries && seen.len() < MAX_NODES && !seen.contains(&user) {
                seen.push(user);
                pending.push_back(user);
            }
            pending.extend(
                floats::result_of_call(flow, user).filter(|_| seen.len() < MAX_NODES).inspect(|&it| seen.push(it)),
            );
        }
    }
    stores
}

/// The fields that `source` comes from, and then those that `result` ends up in.
fn fields_around(flow: &Flow, source: Id, result: Id) -> Vec<u32> {
    [fields_of(flow, source), offsets(flow, destinations(flow, result))].concat()
}

/// The least number in `low + 1..=high` for which `holds`, given that it does for `high` and not for `low`.
fn first_where(mut low: i64, mut high: i64, holds: impl Fn(i64) -> bool) -> i64 {
    while high - low > 1 {
        let middle = low + (high - low) / 2;
        *(if holds(middle) { &mut high } else { &mut low }) = middle;
    }
    high
}

/// The least positive number up to `limit` for which `holds`, given that it then holds up to twice that.
fn first_positive(limit: i64, holds: impl Fn(i64) -> bool) -> Option<i64> {
    let high = (0..=32).map(|shift| (1 << shift).min(limit)).find(|&probe| holds(probe))?;
    Some(first_where(high / 2, high, holds))
}
