//! Follows a hook into the routines in its own text, once for each way that they are called.

use std::collections::HashSet;

use super::flow::{Flow, GuardError, Tracer};
use super::known::{Depth, Stack};
use crate::Error;
use crate::x86::Code;

/// Bounds the time and memory that routines which call one another can take.
const MAX_VISITS: usize = 250_000;
const MAX_NESTING: usize = 64;

/// Each item of the routines that `flow` calls, with each stack that it can run on.
pub fn visits(code: &Code, flow: &Flow) -> Result<Vec<(usize, Stack)>, GuardError> {
    let mut walk =
        Walk { tracer: Tracer::new(&code.items), entered: HashSet::new(), open: Vec::new(), visits: Vec::new() };
    walk.follow_calls(flow)?;
    Ok(walk.visits)
}

struct Walk<'a> {
    tracer: Tracer<'a>,
    entered: HashSet<(usize, Stack)>,
    /// The routines whose calls lead to the flow at hand.
    open: Vec<usize>,
    visits: Vec<(usize, Stack)>,
}

impl Walk<'_> {
    fn follow_calls(&mut self, flow: &Flow) -> Result<(), GuardError> {
        for (&call, stack) in &flow.stacks {
            let Some(routine) = self.tracer.callee(call) else { continue };
            // Where the depth is not known, the routine must suit both the least that it can be and any other.
            let depths = match stack.depth {
                _ if self.open.contains(&routine) => vec![Depth::Own],
                Depth::Lost | Depth::Uneven => vec![Depth::Known(-self.tracer.pushed_before(call)), Depth::Own],
                depth => vec![depth],
            };
            for depth in depths {
                let entry = Stack { depth: depth.plus(-4), numbers: [None; 8], ..*stack };
                if !self.entered.insert((routine, entry)) {
                    continue;
                }
                if self.visits.len() > MAX_VISITS || self.open.len() == MAX_NESTING {
                    let error = Error::invalid("this hook's routines call one another in too many ways to follow");
                    return Err((call, error.help("move some to another hook's text, and declare them `global`")));
                }
                let inner = self.tracer.trace(routine, entry);
                self.visits.extend(inner.stacks.iter().map(|(&index, &stack)| (index, stack)));
                self.open.push(routine);
                self.follow_calls(&inner)?;
                self.open.pop();
            }
        }
        Ok(())
    }
}
