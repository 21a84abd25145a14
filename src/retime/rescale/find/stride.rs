//! Steps, with the tests of the field's old value.
//!
//! After `a += 16`, a compiler may test `a > 255` as `old > 239`. That holds the step too, but looks just like a test
//! that the source made before the step.

use iced_x86::{ConditionCode, FlowControl};

use super::step::Step;
use super::{Constant, Form, Paths, Shape, Test};
use crate::retime::rescale::flow::{Flow, Id, Op, extend};

/// A step, and the tests that may have it folded into them.
#[derive(Clone, Debug)]
pub struct Stride {
    pub step: Step,
    /// Every store to the field.
    pub stores: Vec<Id>,
    pub tests: Vec<FoldedTest>,
    /// The step's result as a constant, where a test has shown what the old value is. Each has the node that takes it.
    pub results: Vec<(Id, Id)>,
}

/// A test of the old value.
#[derive(Clone, Debug)]
pub struct FoldedTest {
    pub test: Test,
    pub evidence: Evidence,
    /// The constant that it puts in place of the step's result, with the node that takes it.
    pub replacement: Option<(Id, Id)>,
}

/// What the code shows of the order of a test and a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    /// It is computed from the step's result.
    Derived,
    /// It reads the carry of the step's own instruction, which may stand for `if (a >= 16) a -= 16`.
    Borrows,
    /// It replaces the step by its own threshold, so it is a limit on the result.
    Clamps,
    /// It replaces the step by 0, so it ends a period that includes that step.
    Resets,
    /// It replaces the step by the step's own size, as `if (c >= 30) c = 0; c++` does.
    Restarts,
    /// None.
    Unclear,
}

/// A stride for each of `steps`, given the function's other constants.
pub fn find(flow: &Flow, mut steps: Vec<Step>, constants: &[Constant]) -> Vec<Stride> {
    let mut strides: Vec<Stride> = Vec::new();
    steps.sort_by_key(|step| !step.is_of_field);
    for step in steps {
        if strides.iter().any(|stride| stride.step.root == step.root) {
            continue;
        }
        let stores = if step.is_of_field { flow.stores_at(step.store) } else { Vec::new() };
        let mut stride = Stride { step, stores, tests: Vec::new(), results: Vec::new() };
        for constant in constants {
            if let Form::Test(test @ Test { shape: Shape::Cuts(_), .. }) = &constant.form
                && stride.by() != 0
                && stride.reads_old_value(flow, test.variable.node)
            {
                stride.add(flow, test);
            }
        }
        strides.push(stride);
    }
    strides
}

/// Whether the source may have had `node` after `step`. It did not if `node` leads to the step by way of a branch or
/// call, and nothing gave the compiler a reason to put the step off.
pub fn may_follow(flow: &Flow, node: Id, step: &Step) -> bool {
    let paths = Paths::all(flow).until(step.field.node);
    let (at, stored_at) = (flow.nodes[node].at, flow.nodes[step.store].at);
    let is_test = matches!(flow.op(node), Op::Flags { .. });
    let is_elsewhere = || !is_test && !paths.from(node).contains(&stored_at);
    let is_put_off = || flow.stores_of(step.root).is_empty() && paths.from(node).contains(&stored_at);
    let between = flow.function.instructions.get(at..stored_at);
    between.is_some_and(|between| between.iter().all(|it| it.flow_control() == FlowControl::Next))
        || paths.from(step.root).contains(&at)
        || flow.is_optimised && (is_elsewhere() || is_put_off())
}

impl Stride {
    /// The step, if it is a constant, or else 0.
    pub fn by(&self) -> i64 {
        if self.step.amount.terms.is_empty() { self.step.amount.constant.into() } else { 0 }
    }

    /// Whether `node` is the value that is stepped.
    pub fn reads_old_value(&self, flow: &Flow, node: Id) -> bool {
        node == self.step.field.node || node != self.step.root && flow.distance(node, self.step.field.node) == Some(0)
    }

    /// Notes a test of the old value, unless it plainly comes before the step.
    fn add(&mut self, flow: &Flow, test: &Test) {
        let (step, by, cuts) = (&self.step, self.by(), test.thresholds());
        let folded = |evidence, replacement| FoldedTest { test: test.clone(), evidence, replacement };
        let is_unsigned = flow.users(test.flags).any(|user| {
            use ConditionCode::{a, ae, b, be};
            matches!(flow.op(user), Op::Condition(a | ae | b | be))
        });
        if test.slice.position(step.root).is_some() {
            let borrows = is_unsigned && flow.nodes[test.flags].at == flow.nodes[step.root].at;
            return self.tests.push(folded(if borrows { Evidence::Borrows } else { Evidence::Derived }, None));
        }
        let mut found = may_follow(flow, test.flags, step).then(|| folded(Evidence::Unclear, None));
        for value in [cuts[0] - 1].into_iter().chain(cuts.iter().copied()) {
            let paths = Paths::given(flow, test, value).until(step.field.node);
            let fates: Vec<_> = paths.fates(test.flags, &self.stores, step.bits).into_iter().collect();
            let is_stored_before =
                || self.stores.iter().any(|&it| Paths::all(flow).from(it).contains(&flow.nodes[test.flags].at));
            let fate = match fates[..] {
                // It decides whether there is a step at all.
                [Some(fate)] if fate == step.field.node => return,
                [None] if step.is_of_field && !is_stored_before() => return,
                [Some(fate)] => fate,
                _ => continue,
            };
            let Some(known) = flow.nodes[fate].known else { continue };
            let is = |number: i64| extend(known, step.bits, true) == extend(number as u32, step.bits, true);
            let mut choices = self.stores.iter().flat_map(|&it| flow.choices(flow.nodes[it].inputs[1], it, step.bits));
            let replacement = choices.find(|choice| choice.0 == fate);
            let is_ahead = (value >= cuts[0]) == (by > 0);
            let evidence = match *cuts {
                _ if test.equalities().any(|it| it == value) && is(value + by) && !is(0) => {
                    self.results.extend(replacement);
                    if flow.nodes[test.flags].at < flow.nodes[step.root].at
                        && flow.op(replacement.map_or(fate, |it| it.1)) != Op::Select
                    {
                        found = None;
                    }
                    continue;
                }
                [cut] if is_ahead && (is(cut + by) || is(cut - 1 + by)) => Evidence::Clamps,
                _ if is(0) && is_ahead && by > 0 && value > 0 => Evidence::Resets,
                _ if is(by) => Evidence::Restarts,
                _ => Evidence::Unclear,
            };
            found = Some(folded(evidence, replacement));
        }
        self.tests.extend(found);
    }
}
