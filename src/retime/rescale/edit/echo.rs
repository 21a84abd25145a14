//! Carries a change in a step over to the code that the compiler folded the step into.

use super::frame::Frame;
use super::test::Drift;
use super::{Editor, Stage};
use crate::retime::rescale::find::{Echo, Fraction, Kind, Paths, Shape, Term, result_bits};
use crate::retime::rescale::flow::{Id, Linear, Slice};
use crate::{Error, Result};

impl Editor<'_, '_> {
    /// Makes `echoes` follow a step that becomes `new` times its amount on every tick.
    pub(super) fn follow_fixed(&mut self, term: &Term, new: Fraction, echoes: &[&Echo]) -> Result<()> {
        let [old, new] = [term.factor, new].map(|factor| factor.of(term.amount.constant.into(), term.rounding));
        for echo in echoes {
            match echo.kind {
                Kind::Offset { times } => {
                    let offset = Term {
                        bits: self.bits_of(echo.node),
                        sign: 1,
                        amount: Linear { constant: 1, ..Linear::default() },
                        factor: Fraction::whole(times * old),
                        slice: Slice::new(self.flow, &[echo.node], |id| id == term.variable.node),
                        ..term.clone()
                    };
                    self.rescale(echo.node, &offset, Fraction::whole(times * new))?;
                }
                Kind::Test(_) => self.drift(echo, Drift::Fixed(new - old))?,
                Kind::Index => return Err(self.needs_a_hook(echo)),
                Kind::Result { base, user } => self.set_part((echo.node, user), (base + new) as u32, u32::MAX)?,
            }
        }
        Ok(())
    }

    /// Changes a step that carries its remainder, and `echoes` with it. The first of them to run works out the tick's share.
    pub(super) fn follow_carried(&mut self, root: Id, term: &Term, new: Fraction, echoes: &[&Echo]) -> Result<()> {
        let flow = self.flow;
        let nodes = || echoes.iter().map(|echo| echo.node).chain([root]);
        let first = nodes().min().unwrap_or(root);
        let bypassing = Paths::all(flow).until(first).reached();
        let is_apart =
            |node: &Id| flow.nodes[*node].at != flow.nodes[first].at && bypassing.contains(&flow.nodes[*node].at);
        let constant = echoes.iter().find(|echo| matches!(echo.kind, Kind::Result { .. })).map(|echo| echo.node);
        if let Some(node) = constant.or(nodes().find(is_apart)) {
            return Err(Error::refused(format!(
                "{} holds the step too, and cannot share its remainder",
                flow.quoted(node)
            ))
            .help("round the step with `carry: false`, or use a hook"));
        }
        let label = self.variable();
        let mut frame = Frame::new(first, Stage::SaveInput, true);
        self.difference(&mut frame, root, term, new, true)?;
        frame.line(format_args!("mov dword ptr [{label}], eax"));
        self.close(frame, "");
        let add = |editor: &mut Self, node, bits, times: i64| {
            let mut frame = editor.correction(node);
            frame.line(format_args!("imul eax, dword ptr [{label}], {times}"));
            editor.add_to_result(frame, node, bits, 1);
        };
        add(self, root, term.bits, 1);
        for echo in echoes {
            match echo.kind {
                Kind::Offset { times } => add(self, echo.node, self.bits_of(echo.node), times),
                Kind::Index => return Err(self.needs_a_hook(echo)),
                _ => self.drift(echo, Drift::Carried(label.clone()))?,
            }
        }
        Ok(())
    }

    /// Tells the diff what else changes.
    pub(super) fn explain_echoes(&mut self, echoes: &[&Echo]) {
        self.edit.meaning.extend(echoes.iter().map(|echo| format!("the same step in {}", self.flow.quoted(echo.node))));
    }

    fn needs_a_hook(&self, echo: &Echo) -> Error {
        Error::refused(format!("the address in {} holds the step too", self.flow.quoted(echo.node)))
            .help("change the two with `replace`, or use a hook")
    }

    fn bits_of(&self, offset: Id) -> u32 {
        result_bits(self.flow, offset).unwrap_or(32).min(self.flow.demanded(offset))
    }

    fn drift(&mut self, echo: &Echo, drift: Drift) -> Result<()> {
        let Kind::Test(test) = &echo.kind else { return Ok(()) };
        let Shape::Cuts(cuts) = &test.shape else { return Ok(()) };
        if self.moves.entry(echo.node).or_default().drift.replace(drift).is_some() {
            return Err(Error::refused(format!("{} may belong to either of two steps", self.flow.quoted(echo.node)))
                .help("use `others: before` if it comes before them both, or a hook"));
        }
        self.move_cuts(&self.as_declared(test), cuts)
    }
}
