//! Looks for one or two of a calculation's own constants that can be changed to make it do something new.

use crate::retime::rescale::flow::{Flow, Id, Noise, Op, Slice, Spelling, View, extend};

/// A calculation, and what it should come to.
pub struct Search<'a> {
    pub flow: &'a Flow,
    pub slice: &'a Slice,
    pub variable: View,
    /// The nodes that are meant to change. Any other that is used outside the slice must not.
    pub results: &'a [Id],
    /// Values of the variable to check that with.
    pub samples: &'a [i64],
}

impl Search<'_> {
    /// The fewest changes for which `is_right` holds. `guesses` gives what a constant might have to become.
    pub fn run(&self, guesses: impl Fn(i64) -> Vec<i64>, is_right: impl Fn(&Slice) -> bool) -> Option<Vec<(Id, u32)>> {
        let mut options: Vec<(Id, u32)> = Vec::new();
        for &id in &self.slice.nodes {
            let Op::Const(old, spelling) = self.flow.op(id) else { continue };
            for guess in guesses(old.cast_signed().into()) {
                let new = match spelling {
                    Spelling::Immediate { bits } => extend(guess as u32, bits, true),
                    Spelling::Displacement => guess,
                    Spelling::ShiftCount { bits } if (1..bits.into()).contains(&guess) => guess,
                    Spelling::Scale if (0..=3).contains(&guess) => guess,
                    _ => continue,
                };
                if new as u32 != old && !options.contains(&(id, new as u32)) {
                    options.push((id, new as u32));
                }
            }
        }
        let singles = options.iter().map(|&one| vec![one]);
        let pairs = options.iter().flat_map(|&a| options.iter().filter(move |b| a.0 < b.0).map(move |&b| vec![a, b]));
        singles.chain(pairs).find(|changes| {
            let changed = self.slice.with_constants(changes);
            is_right(&changed) && self.spares_others(&changed)
        })
    }

    fn spares_others(&self, changed: &Slice) -> bool {
        let is_outside = |user: Id| self.slice.position(user).is_none() || user == self.variable.node;
        // The flags of an instruction whose result is meant to change go with that result.
        let follows = |user: Id| {
            let user = &self.flow.nodes[user];
            matches!(user.op, Op::Flags { .. }) && self.results.contains(&user.inputs[0])
        };
        let is_shared =
            |id: Id| !self.results.contains(&id) && self.flow.users(id).any(|it| is_outside(it) && !follows(it));
        let shared: Vec<usize> = (0..self.slice.nodes.len()).filter(|&at| is_shared(self.slice.nodes[at])).collect();
        self.samples.iter().all(|&value| {
            let (old, new) =
                (self.slice.run(self.variable, value, Noise::Mixed), changed.run(self.variable, value, Noise::Mixed));
            shared.iter().all(|&at| old[at] == new[at])
        })
    }
}
