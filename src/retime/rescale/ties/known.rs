//! Constants that a compiler worked out from a value that it knew: after `a = 20`, or where `a == 20` holds.

use std::collections::BTreeSet;

use iced_x86::Mnemonic;

use super::{Context, Likelihood, Tie};
use crate::Result;
use crate::retime::rescale::edit::Action;
use crate::retime::rescale::find::{Constant, Encoding, Form, Literal, Paths, Test, destinations};
use crate::retime::rescale::flow::{Given, Id, Op, Spelling, extend, mask};
use crate::x86::decode::is_call;

/// A constant is suspected of being a known value multiplied, up to this many times.
const MAX_MULTIPLE: i64 = 16;
/// Numbers up to this are so common that their neighbours and multiples mean nothing.
const MAX_COMMON: i64 = 4;

const FROM_STORED: &str = "may be worked out from the stored value";

/// A constant, and the node that takes it.
type Part = (Id, Id);

impl Context<'_> {
    /// The constants that are used only where the variable of `test` has one of `values`. Each of those comes with what
    /// it becomes, unless it becomes several ticks.
    pub(super) fn known_values(&self, test: &Test, values: &[(i64, Option<i64>)]) -> Vec<Tie> {
        let flow = self.flow;
        if values.is_empty() || !flow.is_optimised {
            return Vec::new();
        }
        let (base, offset) = flow.base(test.variable.node);
        let is_copy = |id: Id| {
            flow.read_alike(id, base, false)
                || flow.origins(base).iter().any(|it| it.1 == 0 && (it.0 == id || flow.read_alike(id, it.0, false)))
        };
        let copies: Vec<Id> = flow.live().map(|(id, _)| id).filter(|&id| is_copy(id)).collect();
        let given = |value: i64| Given::new(flow, self.survey.image, &copies, value - offset);
        let parts = self.parts();
        let used = |value: i64| -> BTreeSet<Part> {
            let given = given(value);
            let paths = Paths::decided_by(&given);
            let reached = paths.reached();
            parts.iter().copied().filter(|&part| paths.brings(part, &reached)).collect()
        };
        let tried: BTreeSet<i64> = values.iter().flat_map(|&(value, _)| value - 1..=value + 1).collect();
        let used: Vec<(i64, BTreeSet<Part>)> = tried.into_iter().map(|value| (value, used(value))).collect();
        let mut ties = Vec::new();
        for &part in &parts {
            let mut takers = used.iter().filter(|(_, parts)| parts.contains(&part));
            let (Some(&(only, _)), None) = (takers.next(), takers.next()) else { continue };
            let Some(&(old, new)) = values.iter().find(|value| value.0 == only) else { continue };
            let (before, after) = (given(old), given(new.unwrap_or(old + 1)));
            let itself = |lead: i64| self.is_number(part, old + lead).then(|| (new.unwrap_or(old + 1) + lead) as u32);
            let Some((value, likelihood)) =
                self.by_analogy(part, &before, &after).map(|it| (it, Likelihood::Likely(true))).or_else(|| {
                    let is_stored_back = flow
                        .stores_at(base)
                        .into_iter()
                        .any(|it| flow.choices(flow.nodes[it].inputs[1], it, 8).contains(&part));
                    let stepped = [1, -1]
                        .into_iter()
                        .filter(|_| is_stored_back)
                        .find_map(itself)
                        .filter(|_| !self.is_number(part, 0));
                    let near = [0, 1, -1]
                        .into_iter()
                        .filter(|&by| by == 0 || old.abs() > MAX_COMMON)
                        .find_map(|by| itself(self.found.lead + by));
                    let multiple = (2..=MAX_MULTIPLE)
                        .filter(|_| old.abs() > MAX_COMMON)
                        .find(|times| self.is_number(part, times * (old + self.found.lead)));
                    let multiple = multiple.map(|times| (times * (new.unwrap_or(old + 1) + self.found.lead)) as u32);
                    let same = near.or(multiple).map(|it| (it, Likelihood::Unclear));
                    stepped.map(|it| (it, Likelihood::Likely(true))).or(same)
                })
            else {
                continue;
            };
            if !self.is_number(part, value.into()) {
                let tie = Tie::unclear(
                    part.0,
                    format!("may be worked out from the tested value, {}", old + self.found.lead),
                    new.map(|_| vec![Action::SetConstant(part, value)]),
                );
                ties.push(
                    if new.is_some() { tie } else { tie.advising("if it is, list that frame under `once`") }
                        .with(likelihood),
                );
            }
        }
        ties
    }

    /// What may have been worked out from a stored constant, before a call made the compiler forget it.
    pub(super) fn stored(&self, literal: &Literal) -> Result<Vec<Tie>> {
        let (flow, own) = (self.flow, literal.parts[0]);
        let stores = flow.live().filter(|(id, node)| {
            matches!(node.op, Op::Store { .. }) && flow.choices(node.inputs[1], *id, 8).contains(&own)
        });
        let (Some((store, _)), true) = (stores.into_iter().next(), flow.is_optimised) else { return Ok(Vec::new()) };
        match literal.encoding {
            Encoding::Integer { .. } => {}
            Encoding::Word { shift } => return self.other_word(own, shift),
            _ => return self.copied_float(literal),
        }
        let (old, new) = (self.request.number as i64, self.request.new_integer(None)?);
        let loads = flow.live().filter(|(id, node)| matches!(node.op, Op::Load { .. }) && flow.same_place(*id, store));
        let loads: Vec<Id> = loads.map(|(id, _)| id).collect();
        let [before, after] = [old, new].map(|value| Given::new(flow, self.survey.image, &loads, value));
        let region = self.region(own);
        let mut ties = Vec::new();
        for part in self.parts().into_iter().filter(|&part| part != own && self.goes_with(part, own, &region)) {
            let number = extend(flow.nodes[part.0].known.unwrap_or(0), 32, true);
            let destinations = destinations(flow, part.1);
            let is_added_back = matches!(flow.op(part.1), Op::Add | Op::Sub)
                && destinations.iter().any(|&it| flow.same_place(it, store));
            let fraction = [2, 3, 4, 8].into_iter().find(|over| old / over == number);
            let value = self.by_analogy(part, &before, &after).or_else(|| match () {
                _ if old != 0
                    && number % old == 0
                    && (old.abs() > MAX_COMMON || number == old)
                    && matches!((number / old).abs(), 1..=MAX_MULTIPLE) =>
                {
                    Some((number / old * new) as u32)
                }
                _ if number.abs() > MAX_COMMON && fraction.is_some() => fraction.map(|over| (new / over) as u32),
                _ if (is_added_back || part.1 == own.1) && (number - old).abs() < old.abs() / 2 => {
                    Some((number + new - old) as u32)
                }
                _ => None,
            });
            let follow = value
                .filter(|&value| !self.is_number(part, value.into()))
                .map(|value| vec![Action::SetConstant(part, value)]);
            let shown = if flow.op(part.1) == Op::Phi { part.0 } else { part.1 };
            ties.extend(follow.map(|follow| Tie::unclear(shown, FROM_STORED, Some(follow))));
        }
        ties.extend(self.skipped_tests(own, &loads, old, new));
        Ok(ties)
    }

    /// The floats after a stored one that are the same, or a simple multiple or fraction of it.
    fn copied_float(&self, literal: &Literal) -> Result<Vec<Tie>> {
        let (own, old, new) = (literal.parts[0], self.found.reading.number, self.request.new_number(Some(1.0))?);
        let region = self.region(own);
        let is_simple = |ratio: f64| {
            [ratio, 1.0 / ratio]
                .iter()
                .any(|it| it.abs() <= MAX_MULTIPLE as f64 && (it - it.round()).abs() < 1e-6 && it.round() != 0.0)
        };
        let copies = self
            .float_literals()
            .filter(|(_, other, value)| is_simple(value / old) && self.goes_with(other.parts[0], own, &region));
        let tie = |(constant, other, value): (&Constant, &Literal, f64)| {
            Tie::unclear(constant.node, FROM_STORED, Some(vec![Action::SetFloat(other.clone(), value / old * new)]))
        };
        // The stored number may also be loaded again, for arithmetic that several paths share.
        let loaded = self.flow.live().filter(|(_, node)| node.op == Op::Float(old));
        let joined = loaded.flat_map(|(id, _)| self.flow.users(id).map(move |user| (id, user))).filter(|&part| {
            let is_new = part != own && self.flow.stores_of(part.1).is_empty();
            matches!(self.flow.op(part.1), Op::Phi | Op::Select) && is_new && self.goes_with(part, own, &region)
        });
        let joined = joined.map(|part| {
            let copy = Literal { parts: vec![part], encoding: Encoding::Loaded, callees: Vec::new() };
            Tie::unclear(part.0, FROM_STORED, Some(vec![Action::SetFloat(copy, new)]))
        });
        Ok(copies.map(tie).chain(joined).collect())
    }

    /// Two words are stored as one dword.
    fn other_word(&self, own: Part, shift: u32) -> Result<Vec<Tie>> {
        let (both, other) = (self.flow.nodes[own.0].known.unwrap_or(0), 16 - shift);
        let is_named = self.all.iter().filter(|(_, it)| it.constant.node == self.found.constant.node).count() > 1;
        let follow = vec![Action::SetWord(own, other, self.request.new_integer(None)? as u32)];
        let is_copy = both >> 16 == both & mask(16) && !is_named;
        Ok(Vec::from_iter(is_copy.then(|| {
            Tie::unclear(own.1, "stores the same number in the next field, and that may be a copy", Some(follow))
        })))
    }

    /// Whether the function may have known `value` on some path, having put a constant in its field.
    pub(super) fn is_ever_constant(&self, value: Id) -> bool {
        let flow = self.flow;
        let accesses = flow.origins(value).into_iter().flat_map(|origin| flow.accesses(origin.0));
        let mut stored = accesses
            .flat_map(|access| flow.stores_at(access))
            .flat_map(|store| flow.choices(flow.nodes[store].inputs[1], store, 8));
        stored.any(|(it, _)| flow.nodes[it].known.is_some() || matches!(flow.op(it), Op::Float(_)))
    }

    /// Constants that are stored in place of the result `root`. `if (x) a = 10; b = a * 8` can store 80.
    pub(super) fn constant_results_of(&self, root: Id, changed: impl Fn(i64) -> Option<i64>) -> Vec<Tie> {
        let flow = self.flow;
        let store = destinations(flow, root).into_iter().next().filter(|_| flow.is_optimised);
        let Some(store) = store else { return Vec::new() };
        let parts =
            flow.stores_at(store).into_iter().flat_map(|store| flow.choices(flow.nodes[store].inputs[1], store, 8));
        let tests: Vec<&Test> = self.survey.tests().filter(|test| flow.rests_on(test.flags, |id| id == root)).collect();
        let tie = parts.filter_map(|part| {
            let known = flow.nodes[part.0].known.filter(|&known| known != 0 && !self.is_part_named(part))?;
            let is_limit =
                |test: &&Test| self.is_decided_by(test, |paths| paths.brings(part, &paths.reached_with(test.flags)));
            let is_direct = flow.choices(flow.nodes[store].inputs[1], store, 8).iter().any(|choice| choice.0 == root);
            let follow = changed(extend(known, 32, true))
                .filter(|_| is_direct)
                .map(|new| vec![Action::SetConstant(part, new as u32)]);
            (!tests.iter().any(is_limit) && self.stands_in_for(part.1, root, store))
                .then(|| Tie::unclear(part.0, "may be its result, worked out beforehand", follow))
        });
        tie.collect()
    }

    /// The tests of the field that the path with the constant may skip, because the compiler knew their outcome.
    fn skipped_tests(&self, own: Part, loads: &[Id], old: i64, new: i64) -> Vec<Tie> {
        let (flow, paths) = (self.flow, Paths::all(self.flow));
        let at = flow.nodes[if flow.op(own.1) == Op::Phi { own.0 } else { own.1 }].at;
        let is_skipped = |test: &&Test| {
            let is_loaded = |origin: &(Id, i64)| flow.accesses(origin.0).iter().any(|access| loads.contains(access));
            let is_of_field = flow.origins(test.variable.node).iter().any(is_loaded);
            let is_crossed = test.thresholds().iter().any(|&cut| (old < cut) != (new < cut));
            let outcome = |value| {
                let given = Given::new(flow, self.survey.image, &[test.variable.node], value);
                flow.users(test.flags).map(|condition| given.value(condition)).collect::<Vec<_>>()
            };
            is_of_field
                && (is_crossed || outcome(old) != outcome(new))
                && !self.is_named(test.flags)
                && !paths.from(test.flags).contains(&at)
                && paths.may_skip(at, test.flags)
        };
        let suspicion = "may be a test that is skipped after the store, since the old number settled it";
        self.survey.tests().filter(is_skipped).map(|test| Tie::unclear(test.flags, suspicion, None)).collect()
    }

    /// The instructions that run only along with `own`, up to a call.
    fn region(&self, own: Part) -> BTreeSet<usize> {
        let flow = self.flow;
        let start = if flow.op(own.1) == Op::Phi { own.0 } else { own.1 };
        let (others, mut region) = (Paths::all(flow).until(start).reached(), BTreeSet::new());
        let mut pending = vec![flow.nodes[start].at];
        while let Some(at) = pending.pop() {
            if region.insert(at) && !is_call(&flow.function.instructions[at]) {
                pending.extend(flow.function.successors(at).into_iter().filter(|next| !others.contains(next)));
            }
        }
        region
    }

    fn goes_with(&self, part: Part, own: Part, region: &BTreeSet<usize>) -> bool {
        let flow = self.flow;
        let [(node, user), (_, own_user)] = [part, own].map(|(value, user)| (&flow.nodes[value], &flow.nodes[user]));
        let side = |(value, user): Part| flow.nodes[user].inputs.iter().position(|&input| flow.low(input, 8) == value);
        let flags = |select: Id| flow.nodes[flow.nodes[select].inputs[0]].inputs.first();
        match (user.op, own_user.op) {
            _ if part.1 == own.1 => part != own && matches!(user.op, Op::Phi | Op::Select),
            (Op::Add | Op::Sub, Op::Phi | Op::Select)
                if flow.choices(own.1, own.1, 8).iter().any(|it| it.0 == part.1) =>
            {
                true
            }
            (Op::Phi, Op::Phi) => user.at == own_user.at && side(part) == side(own),
            (Op::Select, Op::Select) => flags(part.1) == flags(own.1),
            (_, Op::Select) => false,
            // The compiler may have loaded the register just before the store.
            (Op::Phi, _) => {
                let edges = flow.sources[user.at].iter().filter(|source| region.contains(source));
                region.contains(&node.at) || edges.into_iter().any(|&edge| flow.after[edge].registers.contains(&part.0))
            }
            (Op::Select, _) => region.contains(&node.at) || region.contains(&user.at),
            _ => region.contains(&user.at),
        }
    }

    /// Every use of a constant as a number, that no line names.
    fn parts(&self) -> Vec<Part> {
        let flow = self.flow;
        let constants = flow.live().filter(|(_, node)| {
            matches!(node.op, Op::Const(_, Spelling::Immediate { .. } | Spelling::Displacement | Spelling::Implied))
        });
        let parts = constants.flat_map(|(id, _)| {
            flow.users(id).flat_map(move |user| {
                let users = if matches!(flow.op(user), Op::Insert { .. } | Op::Extend { .. }) {
                    flow.readers(user)
                } else {
                    vec![user]
                };
                users.into_iter().map(move |user| (id, user))
            })
        });
        let is_number = |&(id, user): &Part| match flow.op(user) {
            Op::Store { .. } => flow.low(flow.nodes[user].inputs[1], 8) == id,
            Op::Spill | Op::Phi | Op::Select => true,
            Op::Add | Op::Sub | Op::Mul => {
                let is_address = flow.op(id) == Op::Const(flow.nodes[id].known.unwrap_or(0), Spelling::Displacement)
                    && flow.instruction(id).mnemonic() != Mnemonic::Lea;
                !is_address
                    && !self.is_named(user)
                    && self.survey.divisions().all(|(_, slice)| slice.position(user).is_none())
            }
            _ => false,
        };
        let mut parts: Vec<Part> = parts.filter(|part| is_number(part) && !self.is_part_named(*part)).collect();
        // What a constant's own `push` gives to a call is no user of it, since `push 10; pop ecx` only loads it.
        parts.extend(self.survey.constants.iter().filter_map(|constant| match &constant.form {
            Form::Literal(literal @ Literal { encoding: Encoding::Integer { .. }, .. }) => {
                Some(literal.parts[0]).filter(|&part| !self.is_part_named(part))
            }
            _ => None,
        }));
        parts.sort_unstable();
        parts.dedup();
        parts
    }

    fn is_number(&self, (constant, user): Part, number: i64) -> bool {
        let bits = self
            .flow
            .demanded(constant)
            .min(if let Op::Store { bits } = self.flow.op(user) { bits } else { 32 })
            .max(8);
        self.flow.nodes[constant].known.is_some_and(|known| (known ^ number as u32) & mask(bits) == 0)
    }

    /// What the constant becomes, if another path computes in its place something that comes to it `before`.
    fn by_analogy(&self, part: Part, before: &Given<'_>, after: &Given<'_>) -> Option<u32> {
        let (flow, user) = (self.flow, part.1);
        let stores = match flow.op(user) {
            Op::Store { .. } => vec![user],
            Op::Phi | Op::Select => flow.stores_of(user),
            _ => return None,
        };
        let stored =
            stores.into_iter().flat_map(|store| flow.stores_at(store)).map(|store| flow.nodes[store].inputs[1]);
        let values = stored.chain(Some(user).filter(|&it| !matches!(flow.op(it), Op::Store { .. })));
        let mut others = values.flat_map(|value| flow.choices(value, value, 8)).map(|choice| choice.0);
        let other = others.find(|&it| {
            flow.nodes[it].known.is_none() && before.value(it).is_some_and(|value| self.is_number(part, value.into()))
        })?;
        after.value(other)
    }
}
