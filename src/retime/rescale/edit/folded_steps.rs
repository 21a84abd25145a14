//! Changes a step, and the code that the compiler folded it into.

use iced_x86::Register;

use super::frame::{Frame, name, narrowed};
use super::test::Drift;
use super::{Action, Editor, Stage, Substitute};
use crate::retime::rescale::factor::Rescaled;
use crate::retime::rescale::find::{Paths, Test};
use crate::retime::rescale::flow::Id;
use crate::{Error, Result};

impl Editor<'_, '_> {
    /// Changes a step, or each of its `parts`, and carries out the `actions` that need to know by how much.
    pub(super) fn step(&mut self, parts: &[Rescaled], actions: &[&Action]) -> Result<()> {
        let followers: Vec<Id> = actions.iter().filter_map(|action| follower(action)).collect();
        let drift = match (parts[0].fixed_change(), parts.len()) {
            (Some(change), 1) => self.term(&parts[0]).map(|()| Drift::Fixed(change))?,
            _ if followers.is_empty() && parts[0].term.only_when.is_none() => {
                return parts.iter().try_for_each(|part| self.term(part));
            }
            _ => Drift::Varying(self.share_change(parts, &followers)?),
        };
        let mut tests: Vec<&Test> = Vec::new();
        for action in actions {
            match (action, &drift) {
                (Action::Substitute { reader, value, by: by @ Substitute::Stepped }, _) => {
                    self.substitute_value(*reader, *value, by, &drift.operand())?;
                }
                (Action::StepConstant(part, sign), Drift::Fixed(change)) => {
                    let old = self.flow.nodes[part.0].known.unwrap_or(0);
                    self.set_part(*part, old.wrapping_add((sign * change) as u32), u32::MAX)?;
                }
                (Action::StepConstant(part, _), _) => return Err(self.cannot_share(part.0)),
                (Action::Drift { test, is_derived }, _) => {
                    let moves = self.moves.entry(test.flags).or_default();
                    moves.is_derived = *is_derived;
                    if moves.drift.replace(drift.clone()).is_some() {
                        let error = format!("{} may belong to either of two steps", self.flow.quoted(test.flags));
                        return Err(
                            Error::refused(error).help("use `others: before` if it comes before them both, or a hook")
                        );
                    }
                    tests.push(test);
                }
                (Action::HoldOnce(test), Drift::Varying(label)) => {
                    let is_downward = parts[0].term.amount.terms.is_empty()
                        && parts[0].new.times * i64::from(parts[0].term.amount.constant) < 0;
                    self.moves.entry(test.flags).or_default().hold = Some((label.clone(), is_downward));
                    tests.push(test);
                }
                _ => {}
            }
        }
        tests.dedup_by_key(|test| test.flags);
        tests.into_iter().try_for_each(|test| self.move_test(&self.as_declared(test)))
    }

    /// Changes a step by an amount that differs from tick to tick, and gives the variable that holds that amount. The
    /// first instruction to need it works it out. The variable's second dword is 0 if the field stands still this tick
    /// and would not have in a frame.
    fn share_change(&mut self, parts: &[Rescaled], followers: &[Id]) -> Result<String> {
        let (flow, root) = (self.flow, parts[0].root);
        let nodes = || followers.iter().copied().chain([root]);
        let first = nodes().min().unwrap_or(root);
        let bypassing = Paths::all(flow).until(first).reached();
        let is_apart =
            |node: &Id| flow.nodes[*node].at != flow.nodes[first].at && bypassing.contains(&flow.nodes[*node].at);
        if let Some(node) = nodes().find(is_apart).or((parts.len() > 1).then_some(first)) {
            return Err(self.cannot_share(node));
        }
        let (label, term) = (self.variable(), &parts[0].term);
        let mut frame = Frame::new(first, Stage::Share, true);
        if let Some((sum, number)) = &term.only_when {
            self.load_sum(&mut frame, "ebx", sum)?;
            let chosen = name(narrowed(Register::EBX, term.bits));
            frame.line(format_args!("xor eax, eax\nmov ecx, 1\ncmp {chosen}, {number}\njne shared"));
        }
        self.difference(&mut frame, &parts[0])?;
        frame.line("shared:");
        frame.line(format_args!("imul eax, eax, {}\nmov dword ptr [{label}], eax", term.sign));
        frame.line(format_args!("cmp ebx, 1\nsbb eax, eax\nor eax, ecx\nmov dword ptr [{label} + 4], eax"));
        self.close(frame, "");
        let mut frame = self.correction(root);
        frame.line(format_args!("mov eax, dword ptr [{label}]"));
        self.add_to_result(frame, root, term.bits, 1);
        Ok(label)
    }

    fn cannot_share(&self, node: Id) -> Error {
        let error = Error::refused(format!(
            "{} holds the step too, and cannot share what each tick adds",
            self.flow.quoted(node)
        ));
        let rounded = (self.request.line.carry != Some(false)).then(|| ("", vec![("carry", "false".to_owned())]));
        error.help(self.request.offer("use a hook, or a step that is the same on every tick", rounded))
    }
}

/// The node that an action needs the step's change at.
fn follower(action: &Action) -> Option<Id> {
    match action {
        Action::Substitute { reader, by: Substitute::Stepped, .. } => Some(*reader),
        Action::Drift { test, .. } | Action::HoldOnce(test) => Some(test.flags),
        Action::StepConstant(part, _) => Some(part.1),
        _ => None,
    }
}
