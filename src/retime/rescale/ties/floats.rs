//! Ties of floats. A compiler may not rearrange their arithmetic, but it does work out what is constant.

use iced_x86::ConditionCode;

use super::{Context, Likelihood, Tie};
use crate::Result;
use crate::retime::rescale::edit::Action;
use crate::retime::rescale::find::{Constant, Encoding, Form, Literal, Paths, destinations};
use crate::retime::rescale::flow::{FloatOp, Id, Op};
use crate::retime::rescale::role::Role;

/// How many instructions may lie between a comparison and the branch that uses it.
const MAX_DISTANCE: usize = 6;

impl Context<'_> {
    pub(super) fn float_operand(&self, side: usize) -> Result<Vec<Tie>> {
        let (operation, role) = (self.found.constant.node, self.request.role);
        if role == Role::StepOf {
            return Ok(Vec::new());
        }
        let (old, new) = (self.request.number, self.request.new_number(Some(1.0))?);
        let value = self.flow.nodes[operation].inputs[1 - side];
        Ok(match role {
            Role::CompareWith | Role::Exceeds => [self.float_distances(value, new), self.known_floats(new)].concat(),
            Role::Add => self.constant_floats(value, |result| result + new - old),
            Role::MultiplyBy => self.constant_floats(value, |result| result * new / old),
            _ => self.constant_floats(value, |result| result * old / new),
        })
    }

    /// The floats that are stored or passed as they are, and that no line names, each with its value.
    pub(super) fn float_literals(&self) -> impl Iterator<Item = (&Constant, &Literal, f64)> {
        self.survey.constants.iter().filter_map(|constant| {
            let Form::Literal(literal) = &constant.form else { return None };
            let is_float = !matches!(literal.encoding, Encoding::Integer { .. } | Encoding::Word { .. });
            (is_float && !self.is_part_named(literal.parts[0])).then_some((
                constant,
                literal,
                constant.readings[0].number,
            ))
        })
    }

    /// Constants that are stored in place of the result. `if (x) f = 5; f += 2` can store 7.
    fn constant_floats(&self, operand: Id, changed: impl Fn(f64) -> f64) -> Vec<Tie> {
        let (flow, result) = (self.flow, self.found.constant.node);
        let Some(&store) = destinations(flow, result).first() else { return Vec::new() };
        let stores = flow.stores_at(store);
        let is_own_field = flow.accesses(operand).into_iter().any(|access| flow.same_place(access, store));
        let is_test = |id: &Id| flow.op(*id) == Op::Floats(FloatOp::Compare) && flow.rests_on(*id, |it| it == result);
        let tests: Vec<Id> = flow.live().map(|(id, _)| id).filter(is_test).collect();
        let suspects = self.float_literals().filter(|(_, literal, _)| {
            let part = literal.parts[0];
            let is_limit = |&test: &Id| !Paths::all(flow).until(test).reached().contains(&flow.nodes[part.1].at);
            stores.iter().any(|&it| flow.choices(flow.nodes[it].inputs[1], it, 32).contains(&part))
                && (is_own_field || self.is_ever_constant(operand))
                && !tests.iter().any(is_limit)
                && self.stands_in_for(part.1, result, store)
        });
        let follow = |literal: &Literal, value| {
            (!flow.stores_of(result).is_empty() || is_own_field)
                .then(|| vec![Action::SetFloat(literal.clone(), changed(value))])
        };
        suspects
            .map(|(constant, literal, value)| {
                Tie::unclear(constant.node, "may be its result, worked out beforehand", follow(literal, value))
            })
            .collect()
    }

    /// `if (t < 30) left = 30 - t`.
    fn float_distances(&self, tested: Id, new: f64) -> Vec<Tie> {
        let (flow, test) = (self.flow, self.found.constant.node);
        let is_guarded = |id: Id| !Paths::all(flow).until(test).reached().contains(&flow.nodes[id].at);
        let tie = self.survey.constants.iter().filter_map(|constant| {
            let (&Form::FloatOperand { side, chosen: None }, reading) = (&constant.form, constant.readings[0]) else {
                return None;
            };
            let (node, other) = (constant.node, flow.nodes[constant.node].inputs[1 - side]);
            let is_left = flow.op(node) == Op::Floats(FloatOp::Sub) && side == 0;
            let sign = if is_left { 1.0 } else { -1.0 };
            let is_distance = reading.role == Role::Add && reading.number == sign * self.found.reading.number;
            let is_tied = is_distance
                && !self.is_named(node)
                && flow.distance_in_source(other, tested) == Some(0)
                && is_guarded(node);
            let Op::Float(old) = flow.op(flow.nodes[node].inputs[side]) else { return None };
            let follow = vec![Action::SetOperand {
                operation: node,
                side,
                value: new * (old * self.found.reading.number).signum(),
            }];
            let likelihood = if is_left { Likelihood::Likely(true) } else { Likelihood::Unclear };
            is_tied.then(|| Tie::unclear(node, "may be the distance to the threshold", Some(follow)).with(likelihood))
        });
        tie.collect()
    }

    /// Where `f == 12` holds, a compiler writes 12 for `f`.
    fn known_floats(&self, new: f64) -> Vec<Tie> {
        let (flow, test) = (self.flow, self.found.constant.node);
        let later = flow.function.instructions[flow.nodes[test].at..].iter().take(MAX_DISTANCE);
        let is_equality =
            later.into_iter().any(|it| matches!(it.condition_code(), ConditionCode::p | ConditionCode::np));
        let after = Paths::all(flow).from(test);
        let copies = self.float_literals().filter(|(constant, _, value)| {
            is_equality
                && flow.is_optimised
                && *value == self.found.reading.number
                && after.contains(&flow.nodes[constant.node].at)
        });
        copies
            .map(|(constant, literal, _)| {
                Tie::unclear(
                    constant.node,
                    "may be the tested value",
                    Some(vec![Action::SetFloat(literal.clone(), new)]),
                )
            })
            .collect()
    }
}
