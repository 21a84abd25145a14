//! The changes that a match's ties ask for, and the order in which they and the match's own are made.

use super::set::operands;
use super::{Edit, Editor, Piece, Stage, Substitute};
use crate::Result;
use crate::retime::rescale::factor::{Rescaled, new_divisor};
use crate::retime::rescale::find::{Form, Literal, Remainder, Test};
use crate::retime::rescale::flow::{Id, View};
use crate::retime::rescale::role::Role;
use crate::retime::rescale::select::Match;

/// A change that goes with a match. A pair of nodes is a constant, and the one use of it that changes.
#[derive(Clone)]
pub enum Action {
    /// These terms change in place of the matched one.
    Instead(Vec<Rescaled>),
    /// Another term changes too.
    Rescale(Rescaled),
    /// A remainder becomes the one by this number.
    Modulo(Remainder, i64),
    /// The instruction of `reader` is given something else in place of `value`.
    Substitute {
        reader: Id,
        value: View,
        by: Substitute,
    },
    /// Each of a test's thresholds goes to a new place.
    MoveCuts(Test, Vec<(i64, i64)>),
    /// A test for multiples gets a new period.
    Period(Test, i64),
    /// A test of a field's old value makes up for the change in its step.
    Drift {
        test: Test,
        is_derived: bool,
    },
    /// A test keeps its thresholds, although the arithmetic that sets its flags changes.
    Pin(Test),
    /// An equality fails on the ticks when the step is 0.
    HoldOnce(Test),
    SetConstant((Id, Id), u32),
    /// A constant changes by this many times as much as the step does.
    StepConstant((Id, Id), i64),
    /// The word at this shift in a constant gets a new value.
    SetWord((Id, Id), u32, u32),
    SetFloat(Literal, f64),
    /// A float constant changes for one operation.
    SetOperand {
        operation: Id,
        side: usize,
        value: f64,
    },
    /// An `or` becomes an `add`.
    AddInstead(Id),
}

impl Editor<'_, '_> {
    /// Each of `actions` comes with the node that it changes along with the match, if it does.
    pub fn edit(mut self, found: Match<'_>, actions: &[(Option<Id>, Action)]) -> Result<Edit> {
        let (flow, request, node) = (self.flow, self.request, found.constant.node);
        let mut followers: Vec<Id> = actions.iter().filter_map(|it| it.0).collect();
        let actions: Vec<&Action> = actions.iter().map(|it| &it.1).collect();
        for action in &actions {
            if let Action::Pin(test) = action {
                self.moves.entry(test.flags).or_default().is_pinned = true;
            }
        }
        match &found.constant.form {
            Form::Term(term) => {
                let rescaled = Rescaled::of(flow, request, node, term)?;
                self.explain_term(&rescaled);
                let mut instead =
                    actions.iter().filter_map(|it| if let Action::Instead(parts) = it { Some(parts) } else { None });
                let parts = instead.next().cloned().unwrap_or(vec![rescaled]);
                if instead.next().is_some() {
                    let error = format!("the compiler has merged {} with too much else", flow.quoted(node));
                    return Err(crate::Error::refused(error).help("use a hook"));
                }
                match request.role {
                    Role::Add | Role::StepOf => self.step(&parts, &actions),
                    _ => parts.iter().try_for_each(|part| self.term(part)),
                }
            }
            Form::Remainder(remainder) => {
                let new = new_divisor(request)?;
                self.explain(
                    &Role::Modulo.spell(&remainder.divisor.to_string()),
                    &Role::Modulo.spell(&new.to_string()),
                );
                self.remainder(remainder, new, true)
            }
            Form::Test(test) => self.test(test, found),
            Form::Literal(literal) => self.literal(literal),
            Form::FloatOperand { side, chosen } => self.float_operand(node, *side, chosen.as_ref(), found.reading),
        }?;
        let mut substituted = Vec::new();
        for action in actions {
            if let Action::Substitute { reader, .. } = action {
                // One instruction may read a value twice, as `lea eax, [ecx + ecx*2]` does.
                if substituted.contains(&flow.nodes[*reader].at) {
                    continue;
                }
                substituted.push(flow.nodes[*reader].at);
            }
            self.act(action)?;
        }
        followers.dedup_by_key(|follower| flow.nodes[*follower].at);
        self.edit
            .meaning
            .extend(followers.into_iter().map(|follower| format!("and with it {}", flow.quoted(follower))));
        Ok(self.edit)
    }

    fn act(&mut self, action: &Action) -> Result<()> {
        match action {
            Action::Rescale(rescaled) => self.term(rescaled),
            Action::Modulo(remainder, new) => self.remainder(remainder, *new, false),
            Action::Substitute { reader, value, by } if *by != Substitute::Stepped => {
                self.substitute_value(*reader, *value, by, "")
            }
            Action::MoveCuts(test, cuts) => self.redirect(test, |moves| moves.cuts.extend(cuts.iter().copied())),
            Action::Period(test, new) => self.redirect(test, |moves| moves.period = Some(*new)),
            Action::Pin(test) => self.redirect(test, |_| {}),
            Action::SetConstant(part, value) => self.set_part(*part, *value, u32::MAX),
            Action::SetWord(part, shift, value) => self.set_part(*part, value << shift, 0xFFFF << shift),
            Action::SetOperand { operation, side, value } => self.set_operand(*operation, *side, *value),
            Action::SetFloat(literal, value) => self.set_float(literal, *value),
            Action::AddInstead(node) => {
                let text = format!("add {}", operands(self.flow.instruction(*node)).join(", "));
                self.add(*node, Piece::Code(Stage::Itself, text));
                Ok(())
            }
            // The match's own edit has seen to these.
            Action::Instead(_)
            | Action::Substitute { .. }
            | Action::Drift { .. }
            | Action::HoldOnce(_)
            | Action::StepConstant(..) => Ok(()),
        }
    }
}
