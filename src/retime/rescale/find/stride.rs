//! Constant steps, with the other code that works from the field's old value.
//!
//! After `a += 16`, a compiler may compute `a + 5` as `old + 21`, and test `a > 255` as `old > 239`. Those hold the step
//! too, but look just like code that the source ran before the step.

use iced_x86::FlowControl;

use super::step::Step;
use super::{Constant, Form, Paths, Shape, Test, ends_equality, result_bits};
use crate::retime::rescale::flow::{Flow, Id, Op, View, extend};

/// `field += by`.
#[derive(Clone, Debug)]
pub struct Stride {
    /// The sum, and the nodes that it is spread over.
    pub root: Id,
    pub through: Vec<Id>,
    pub old: View,
    pub by: i64,
    pub echoes: Vec<Echo>,
}

/// Something that may have a step folded into it.
#[derive(Clone, Debug)]
pub struct Echo {
    pub node: Id,
    pub kind: Kind,
    pub evidence: Evidence,
}

/// What an [`Echo`] does with the old value.
#[derive(Clone, Debug)]
pub enum Kind {
    /// Adds a constant to `times` that value.
    Offset {
        times: i64,
    },
    Test(Test),
    /// Reaches memory at a constant distance from a multiple of that value.
    Index,
    /// Stores the step's result on a path where that value is known to be `base`. `user` takes the constant.
    Result {
        base: i64,
        user: Id,
    },
}

/// What the code shows of the order of an [`Echo`] and its step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    /// It is computed from the step's result.
    Derived,
    /// It replaces the step by its own threshold, so it is a limit on the result.
    Clamps,
    /// It replaces the step by 0, so it ends a period that includes that step.
    Resets,
    /// It replaces the step by the step's own size, as `if (c >= 30) c = 0; c++` does.
    Restarts,
    /// None.
    Unclear,
}

/// The strides among `steps`, given the function's other constants.
pub fn find(flow: &Flow, steps: &[Step], constants: &[Constant]) -> Vec<Stride> {
    let mut strides: Vec<Stride> = Vec::new();
    for step in steps.iter().filter(|step| step.amount.terms.is_empty() && step.amount.constant != 0) {
        if strides.iter().all(|stride| stride.root != step.root) {
            let stores =
                flow.live().filter(|(id, it)| matches!(it.op, Op::Store { .. }) && flow.same_place(*id, step.store));
            let field =
                Field { flow, step, by: step.amount.constant.into(), stores: stores.map(|(id, _)| id).collect() };
            let (root, through, echoes) = (step.root, step.amount.through.clone(), field.echoes(steps, constants));
            strides.push(Stride { root, through, old: step.field, by: field.by, echoes });
        }
    }
    strides
}

struct Field<'a> {
    flow: &'a Flow,
    step: &'a Step,
    by: i64,
    /// Every store to the field.
    stores: Vec<Id>,
}

impl Field<'_> {
    fn echoes(&self, steps: &[Step], constants: &[Constant]) -> Vec<Echo> {
        let (flow, old) = (self.flow, self.step.field.node);
        let tests: Vec<(&Test, &[i64])> = (constants.iter())
            .filter_map(|constant| match &constant.form {
                Form::Test(test @ Test { shape: Shape::Cuts(cuts), .. }) if test.variable.node == old => {
                    Some((test, &cuts[..]))
                }
                _ => None,
            })
            .collect();
        let in_test = |id: Id| tests.iter().any(|(test, _)| test.slice.position(id).is_some());
        // `up ? a + 16 : a - 16` is two steps, and not one made from the other.
        let is_twin = |id: Id| {
            steps.iter().any(|it| {
                it.root == id && self.stores.contains(&it.store) && i64::from(it.amount.constant).abs() == self.by.abs()
            })
        };
        let mut echoes = self.offsets();
        echoes.retain(|echo| !is_twin(echo.node) && !flow.users(echo.node).all(in_test));
        let offsets: Vec<Id> = echoes.iter().map(|echo| echo.node).collect();
        echoes.extend(self.indices(&offsets));
        // A test of such a sum goes wherever the sum does.
        for (test, cuts) in tests.iter().filter(|(test, _)| offsets.iter().all(|&id| test.slice.position(id).is_none()))
        {
            echoes.extend(self.test(test, cuts));
        }
        echoes
    }

    /// The first sums in which the old value meets a constant, where they may come after the step.
    fn offsets(&self) -> Vec<Echo> {
        let (flow, step) = (self.flow, self.step);
        let mut echoes: Vec<Echo> = Vec::new();
        for (node, _) in flow.live().filter(|(id, it)| matches!(it.op, Op::Add | Op::Sub) && *id > step.field.node) {
            let Some(bits) = result_bits(flow, node).filter(|_| !step.amount.through.contains(&node)) else { continue };
            let is_term = |id| id == step.field.node || id == step.root || echoes.iter().any(|echo| echo.node == id);
            let sum = flow.linear(node, bits.min(flow.demanded(node)), &is_term);
            let times = sum.factor(step.field.node).into();
            if times != 0 && sum.constant != 0 && self.may_follow(node, step.root) {
                echoes.push(Echo { node, kind: Kind::Offset { times }, evidence: Evidence::Unclear });
            }
        }
        echoes
    }

    /// The accesses after the step whose addresses come from the old value, and not through one of `offsets`.
    fn indices(&self, offsets: &[Id]) -> Vec<Echo> {
        let (flow, step) = (self.flow, self.step);
        let later = Paths::all(flow).until(step.field.node).from(step.root);
        let is_term = |id| id == step.field.node || id == step.root || offsets.contains(&id);
        let accesses = flow.live().filter(|(_, it)| matches!(it.op, Op::Load { .. } | Op::Store { .. }));
        let indexed = accesses.filter(|(_, it)| {
            let address = flow.linear(it.inputs[0], 32, &is_term);
            later.contains(&it.at) && address.factor(step.field.node) != 0 && address.constant != 0
        });
        indexed.map(|(node, _)| Echo { node, kind: Kind::Index, evidence: Evidence::Unclear }).collect()
    }

    /// Whether `node` runs after `other`, or so near it that the compiler may have swapped them.
    fn may_follow(&self, node: Id, other: Id) -> bool {
        let (at, other_at) = (self.flow.nodes[node].at, self.flow.nodes[other].at);
        let between = self.flow.function.instructions.get(at..other_at);
        between.is_some_and(|between| between.iter().all(|it| it.flow_control() == FlowControl::Next))
            || Paths::all(self.flow).until(self.step.field.node).from(other).contains(&at)
    }

    /// The echoes that a test of the old value gives: none if it plainly comes before the step.
    fn test(&self, test: &Test, cuts: &[i64]) -> Vec<Echo> {
        let (flow, step) = (self.flow, self.step);
        let echo = |evidence| Echo { node: test.flags, kind: Kind::Test(test.clone()), evidence };
        if test.slice.position(step.root).is_some() {
            return vec![echo(Evidence::Derived)];
        }
        let mut echoes = Vec::new();
        let mut evidence = self.may_follow(test.flags, step.store).then_some(Evidence::Unclear);
        for value in [cuts[0] - 1].into_iter().chain(cuts.iter().copied()) {
            let fates =
                Paths::given(flow, test, value).until(step.field.node).fates(test.flags, &self.stores, step.bits);
            let [Some(fate)] = fates.into_iter().collect::<Vec<_>>()[..] else { continue };
            if fate == step.field.node {
                // It decides whether there is a step at all.
                return Vec::new();
            }
            let Some(known) = flow.nodes[fate].known else { continue };
            let is = |number: i64| extend(known, step.bits, true) == extend(number as u32, step.bits, true);
            let mut result = |base| {
                let mut users =
                    self.stores.iter().flat_map(|&it| flow.choices(flow.nodes[it].inputs[1], it, step.bits));
                let kind = users.find(|choice| choice.0 == fate).map(|(_, user)| Kind::Result { base, user });
                echoes.extend(kind.map(|kind| Echo { node: fate, kind, evidence: Evidence::Unclear }));
            };
            let is_equality = cuts.contains(&(value + 1)) && ends_equality(cuts, value + 1);
            let is_ahead = (value >= cuts[0]) == (self.by > 0);
            evidence = Some(match *cuts {
                _ if is_equality && is(value + self.by) && !is(0) => {
                    result(value);
                    continue;
                }
                [cut] if is_ahead && (is(cut + self.by) || is(cut - 1 + self.by)) => Evidence::Clamps,
                _ if is(0) && is_ahead && self.by > 0 && value > 0 => Evidence::Resets,
                _ if is(self.by) => {
                    result(0);
                    Evidence::Restarts
                }
                _ => Evidence::Unclear,
            });
        }
        echoes.extend(evidence.map(echo));
        echoes
    }
}
