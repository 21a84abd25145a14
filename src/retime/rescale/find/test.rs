//! Tests of one value: thresholds, ranges, equalities, and "one in N".

use std::collections::BTreeSet;

use iced_x86::{FlowControl, Mnemonic};

use super::{Constant, Form, Reading, fields_of, first_positive, first_where, is_stored};
use crate::retime::rescale::flow::{FlagsOf, Flow, Id, Noise, Op, Slice, View, extend, mask};
use crate::retime::rescale::role::Role;

/// More changes of outcome than this are a pattern of bits, and not thresholds.
const MAX_CUTS: usize = 3;
const MAX_PERIOD: i64 = 1024;
const BYTE_VALUES: i64 = 256;

/// All that is decided by one setting of the flags, as a function of one value.
#[derive(Clone, Debug)]
pub struct Test {
    pub variable: View,
    pub shape: Shape,
    pub slice: Slice,
    pub flags: Id,
    conditions: Vec<Id>,
}

/// Where a test's outcome changes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    /// At each of these values, ascending: `c >= 48` and `c > 47` are both `[48]`, and `c == 37` is `[37, 38]`.
    Cuts(Vec<i64>),
    /// At the multiples of this number.
    Period(i64),
    /// It depends on the variable in some other way.
    Other,
}

pub fn find(flow: &Flow) -> Vec<Constant> {
    let mut found = Vec::new();
    for (id, node) in flow.live() {
        let mnemonic = flow.instruction(id).mnemonic();
        let tests = match node.op {
            Op::Flags { .. } if node.known.is_none() => {
                let mut tests: Vec<Test> = threshold(flow, id).into_iter().collect();
                // A threshold on `c / 2` or `c & 7` is also a test of `c`, of another shape.
                let plain = tests.first().map(|test| test.variable).filter(|view| is_operand_width(view.bits));
                let mut others = others(flow, id);
                others.retain(|other| plain.is_none_or(|view| view.node != other.variable.node));
                tests.extend(period(flow, id).into_iter().chain(others));
                tests
            }
            Op::Use
                if mnemonic == Mnemonic::Bt || flow.instruction(id).flow_control() == FlowControl::IndirectBranch =>
            {
                others(flow, id)
            }
            _ => continue,
        };
        found.extend(tests.into_iter().map(|test| Constant {
            node: id,
            readings: [test.readings(), test.readings_as_limit(flow)].concat(),
            fields: fields_of(flow, test.variable.node),
            form: Form::Test(test),
        }));
        // Any test of a byte for zero looks like this, so it is neither listed nor a counter's.
        found.extend(low_byte(flow, id).map(|test| Constant {
            node: id,
            readings: vec![Reading::also(Role::OneIn, BYTE_VALUES as f64)],
            fields: fields_of(flow, test.variable.node),
            form: Form::Test(test),
        }));
    }
    found
}

impl Test {
    fn new(flow: &Flow, flags: Id, variable: View) -> Option<Test> {
        let conditions: Vec<Id> = flow.users(flags).collect();
        let all_modelled = conditions.iter().all(|&id| matches!(flow.op(id), Op::Condition(_)));
        let slice = Slice::new(flow, &conditions, |id| id == variable.node);
        (all_modelled && conditions.len() < 32 && slice.leaves().eq([variable.node])).then_some(Test {
            variable,
            shape: Shape::Other,
            slice,
            flags,
            conditions,
        })
    }

    /// Its thresholds, if it has that shape.
    pub fn thresholds(&self) -> &[i64] {
        if let Shape::Cuts(cuts) = &self.shape { cuts } else { &[] }
    }

    /// Whether it tells some values from all the rest, and nothing more.
    pub fn is_equality(&self) -> bool {
        let cuts = self.thresholds();
        2 * self.equalities().count() == cuts.len()
            && cuts.last().is_some_and(|&last| self.outcome(last) == self.outcome(cuts[0] - 1))
    }

    /// The values that it singles out.
    pub fn equalities(&self) -> impl Iterator<Item = i64> {
        let cuts = self.thresholds();
        cuts.iter().copied().filter(|&cut| cuts.contains(&(cut + 1)) && ends_equality(cuts, cut + 1))
    }

    /// The same test, on a slice whose constants differ.
    pub fn over(&self, slice: &Slice) -> Test {
        Test { slice: slice.clone(), ..self.clone() }
    }

    /// A bit for each condition that holds when the variable is `value`.
    pub fn outcome(&self, value: i64) -> u32 {
        self.outcome_amid(value, Noise::Mixed)
    }

    fn outcome_amid(&self, value: i64, noise: Noise) -> u32 {
        let values = self.slice.run(self.variable, value, noise);
        self.conditions.iter().filter_map(|&id| self.slice.position(id)).fold(0, |bits, at| 2 * bits + values[at])
    }

    /// The operands of the instruction that sets the flags, when the variable is `value`.
    pub fn operands(&self, flow: &Flow, value: i64) -> (u32, u32) {
        let values = self.slice.run(self.variable, value, Noise::Mixed);
        let input =
            |position: usize| self.slice.position(flow.nodes[self.flags].inputs[position]).map_or(0, |at| values[at]);
        let Op::Flags { of, .. } = flow.op(self.flags) else { return (0, 0) };
        of.operands(input(0), input(1))
    }

    /// Finds the cuts, by trying values near each place where an operand meets the other or wraps.
    pub fn cuts(&self, flow: &Flow) -> Vec<i64> {
        let range = self.variable.range();
        let (a, b) = self.operands(flow, 0);
        let centres =
            [0, a, b, a.wrapping_sub(b), a.wrapping_add(b)].into_iter().flat_map(|it| [it, it.wrapping_neg()]);
        let centres = centres.map(|centre| extend(centre, self.variable.bits, self.variable.signed));
        // A mask that ignores one bit gives each centre a twin.
        let masks = self.slice.nodes.iter().filter_map(|&id| flow.nodes[id].known);
        let holes = masks.filter_map(|known| hole(known, self.variable.bits).or(hole(!known, self.variable.bits)));
        let twins: Vec<i64> = holes.flat_map(|hole| [hole, -hole]).chain([0]).collect();
        let centres = centres.flat_map(|centre| twins.iter().map(move |twin| centre + twin));
        let near = centres.flat_map(|centre| [-8, -2, -1, 0, 1, 2, 4, 8].map(|offset| centre + offset));
        // The very ends are left out: there, an offset that the compiler folded in may wrap.
        let margin = (range.end() - range.start()) / 16;
        let probes: BTreeSet<i64> =
            near.chain([range.start() + margin, range.end() - margin]).filter(|it| range.contains(it)).collect();
        let outcomes: Vec<(i64, u32)> = probes.into_iter().map(|probe| (probe, self.outcome(probe))).collect();
        let changes = outcomes.windows(2).filter(|pair| pair[0].1 != pair[1].1);
        changes.map(|pair| first_where(pair[0].0, pair[1].0, |value| self.outcome(value) != pair[0].1)).collect()
    }

    /// Whether the outcome is one thing at the multiples of `period`, and another everywhere else.
    pub fn has_period(&self, period: i64) -> bool {
        let (on, off) = (self.outcome(0), self.outcome(1));
        let mut values = self.variable.samples(period).into_iter().chain(2..period.min(64));
        on != off
            && Noise::ALL.into_iter().all(|noise| self.outcome_amid(0, noise) == on)
            && values.all(|value| self.outcome(value) == if value % period == 0 { on } else { off })
    }

    /// `if (c >= 60) c = 60` and `if (c > 60) c = 60` do the same, so a compiler may use either.
    fn readings_as_limit(&self, flow: &Flow) -> Vec<Reading> {
        let &[cut] = self.thresholds() else { return Vec::new() };
        let selects = self.conditions.iter().flat_map(|&it| flow.users(it)).filter(|&it| flow.op(it) == Op::Select);
        let mut choices = selects.map(|select| [1, 2].map(|position| flow.low(flow.nodes[select].inputs[position], 8)));
        let limit = choices.find_map(|[a, b]| {
            let (limit, other) = flow.nodes[a].known.map(|it| (it, b)).or(flow.nodes[b].known.map(|it| (it, a)))?;
            Some(extend(limit, self.variable.bits, self.variable.signed) - flow.distance(other, self.variable.node)?)
        });
        match limit {
            Some(limit) if limit == cut - 1 => vec![Reading::last_resort(Role::CompareWith, limit as f64)],
            Some(limit) if limit == cut => vec![Reading::last_resort(Role::Exceeds, limit as f64)],
            _ => Vec::new(),
        }
    }

    fn readings(&self) -> Vec<Reading> {
        let is_whole = is_operand_width(self.variable.bits);
        let mut readings: Vec<_> = is_whole.then(|| Reading::also(Role::Counter, 0.0)).into_iter().collect();
        match &self.shape {
            Shape::Period(period) => readings.push(Reading::listed(Role::OneIn, *period as f64)),
            Shape::Cuts(cuts) => {
                // The second cut of an equality moves with the first.
                for &cut in cuts.iter().filter(|&&cut| !ends_equality(cuts, cut)) {
                    readings.push(Reading::new(Role::CompareWith, cut as f64, cut != 0));
                    readings
                        .extend((!cuts.contains(&(cut + 1))).then(|| Reading::also(Role::Exceeds, (cut - 1) as f64)));
                }
            }
            Shape::Other => {}
        }
        readings
    }
}

fn threshold(flow: &Flow, flags: Id) -> Option<Test> {
    let (Op::Flags { of, bits, .. }, &[a, b]) = (flow.op(flags), &flow.nodes[flags].inputs[..]) else { return None };
    let (operand, bits) = match (flow.nodes[a].known, flow.nodes[b].known) {
        (None, None) if of == FlagsOf::Test && a == b => (a, bits),
        (None, Some(kept)) if of == FlagsOf::Test && hole(kept, bits).is_some() => (a, bits),
        (None, Some(kept)) if of == FlagsOf::Test && kept % 2 == 0 => (a, top_of_run(kept & mask(bits))?),
        (None, Some(_)) if of != FlagsOf::Test => (a, bits),
        (Some(_), None) if of == FlagsOf::Compare => (b, bits),
        _ => return None,
    };
    let (node, bits) = variable_of(flow, operand, bits);
    let tests = [true, false]
        .into_iter()
        .filter(|&signed| !signed || is_operand_width(bits))
        .filter_map(|signed| Test::new(flow, flags, View { node, bits, signed }));
    let (test, cuts) = tests
        .map(|test| {
            let cuts = test.cuts(flow);
            (test, cuts)
        })
        .filter(|(_, cuts)| (1..=MAX_CUTS).contains(&cuts.len()) || are_two_equalities(cuts))
        // `== 0` and `== -1` are equalities, though at the ends of the unsigned range they look like thresholds.
        .filter(|(test, cuts)| test.variable.signed || ![[1], [mask(bits).into()]].iter().any(|end| cuts == end))
        // The code does not say whether a value is signed; the plainer reading is taken.
        .min_by_key(|(_, cuts)| (cuts.len(), cuts[cuts.len() - 1] - cuts[0]))?;
    Some(Test { shape: Shape::Cuts(cuts), ..test })
}

/// What is really being tested, behind the offsets, widenings and masks of a range test.
fn variable_of(flow: &Flow, mut id: Id, mut bits: u32) -> (Id, u32) {
    loop {
        id = flow.low(id, bits);
        let node = &flow.nodes[id];
        let constant = node.inputs.get(1).and_then(|&input| flow.nodes[input].known);
        match (node.op, constant) {
            _ if is_stored(flow, id) && !matches!(node.op, Op::Load { .. }) => return (id, bits),
            (Op::Extend { bits: narrow, .. }, _) => bits = narrow,
            (Op::Load { bits: loaded }, _) => return (id, bits.min(loaded)),
            (Op::Add | Op::Sub, Some(_)) => {}
            (Op::And, Some(kept)) => match top_of_run(kept & mask(bits)) {
                Some(top) => bits = top,
                None if hole(kept, bits).is_some() => {}
                None if [8, 16].into_iter().any(|low| kept <= mask(low) && hole(kept, low).is_some()) => {
                    bits = 32 - kept.leading_zeros();
                }
                None => return (id, bits),
            },
            (Op::Or, Some(set)) if matches!(set, 3 | 7) || hole(!set, bits).is_some() => {}
            _ => return (id, bits),
        }
        id = node.inputs[0];
    }
}

/// The one bit that a mask ignores. With it, `c == 10 || c == 14` becomes `(c & ~4) == 10`.
fn hole(kept: u32, bits: u32) -> Option<i64> {
    Some(!kept & mask(bits)).filter(|hole| hole.is_power_of_two()).map(i64::from)
}

/// Whether `cut` is only the value after one that is tested for.
pub fn ends_equality(cuts: &[i64], cut: i64) -> bool {
    cuts.iter().rev().skip_while(|&&it| it > cut).zip(0..).take_while(|&(&it, back)| it == cut - back).count() % 2 == 0
}

/// Whether these are the cuts of `c == a || c == b`.
pub fn are_two_equalities(cuts: &[i64]) -> bool {
    matches!(*cuts, [a, after_a, b, after_b] if after_a == a + 1 && after_b == b + 1)
}

/// Whether a value of this width is a whole field or register, and not some masked bits of one.
fn is_operand_width(bits: u32) -> bool {
    matches!(bits, 8 | 16 | 32)
}

/// The width up to the highest bit of a mask, if that is one run of several bits. `x & 0x3C` orders values as
/// `x & 0x3F` does.
fn top_of_run(kept: u32) -> Option<u32> {
    let top = 32 - kept.leading_zeros();
    (kept.count_ones() > 1 && kept.count_ones() + kept.trailing_zeros() == top).then_some(top)
}

fn period(flow: &Flow, flags: Id) -> Option<Test> {
    let slice = Slice::new(flow, &[flags], |id| is_stored(flow, id));
    let masks = matches!((flow.op(flags), &flow.nodes[flags].inputs[..]), (Op::Flags { of: FlagsOf::Test, .. }, [a, b]) if a != b);
    let wraps = |&id: &Id| matches!(flow.op(id), Op::And | Op::Mul | Op::MulHigh { .. } | Op::Remainder { .. });
    let [node] = slice.leaves().collect::<Vec<_>>()[..] else { return None };
    // An inlined `rand()` is some bits of its state.
    let masked = slice.nodes.iter().filter(|&&id| flow.op(id) == Op::And).filter_map(|&node| {
        let kept = flow.nodes[flow.nodes[node].inputs[1]].known.filter(|&kept| kept >= 0xFF && kept & 1 == 1)?;
        Some(View { node, bits: top_of_run(kept)?, signed: false })
    });
    let loaded = if let Op::Load { bits } = flow.op(node) { bits.min(32) } else { 32 };
    let views = [32, 16, 8].into_iter().filter(|&bits| bits <= loaded && (masks || slice.nodes.iter().any(wraps)));
    views.flat_map(|bits| [true, false].map(|signed| View { node, bits, signed })).chain(masked).find_map(|view| {
        let test = Test::new(flow, flags, view)?;
        let on = Some(test.outcome(0)).filter(|&on| on != test.outcome(1))?;
        let period = (2..=MAX_PERIOD.min(*view.range().end())).find(|&value| test.outcome(value) == on)?;
        test.has_period(period).then_some(Test { shape: Shape::Period(period), ..test })
    })
}

/// `x % 256 == 0`, which needs no mask, unless [`period`] sees one.
fn low_byte(flow: &Flow, flags: Id) -> Option<Test> {
    if !matches!(flow.op(flags), Op::Flags { .. }) {
        return None;
    }
    let node = Slice::new(flow, &[flags], |id| is_stored(flow, id)).leaves().next()?;
    let test = Test::new(flow, flags, View { node, bits: 32, signed: true })?;
    (test.has_period(BYTE_VALUES) && period(flow, flags).is_none())
        .then_some(Test { shape: Shape::Period(BYTE_VALUES), ..test })
}

/// A test of [`Shape::Other`] for each value that a decision rests on.
fn others(flow: &Flow, decision: Id) -> Vec<Test> {
    let mut inputs = flow.nodes[decision].inputs.clone();
    // A jump's target comes from a table, and its index may come from another.
    for _ in (0..2).filter(|_| flow.instruction(decision).flow_control() == FlowControl::IndirectBranch) {
        let leaves = Slice::new(flow, &inputs, |_| false).leaves().collect::<Vec<_>>();
        let is_table = |id: &Id| matches!(flow.op(*id), Op::Load { .. });
        inputs.extend(leaves.into_iter().filter(is_table).map(|id| flow.nodes[id].inputs[0]));
    }
    let is_source = |id| is_stored(flow, id) || matches!(flow.op(id), Op::Select | Op::Condition(_));
    let (sources, computed): (Vec<Id>, Vec<Id>) = inputs.into_iter().partition(|&id| is_source(id));
    let slice = Slice::new(flow, &computed, is_source);
    let test = |node| {
        let (variable, slice) = (View { node, bits: 32, signed: true }, slice.clone());
        Test { variable, shape: Shape::Other, slice, flags: decision, conditions: Vec::new() }
    };
    slice.leaves().chain(sources).filter(|&node| !fields_of(flow, node).is_empty()).map(test).collect()
}

/// How many values `variable` takes, if it is a remainder or the low bits of a call's result.
pub fn modulus(flow: &Flow, variable: View) -> Option<i64> {
    let slice = Slice::new(flow, &[variable.node], |_| false);
    let [node] = slice.leaves().collect::<Vec<_>>()[..] else { return None };
    let position = slice.position(variable.node)?;
    let source = View { node, bits: 32, signed: false };
    let at = |value| i64::from(slice.run(source, value, Noise::Zeros)[position] & mask(variable.bits));
    // Sources of random numbers often give only 15 bits.
    let modulus = first_positive(if variable.bits < 16 { 0x8000 } else { 0x7FFF }, |value| at(value) != value)?;
    let is_whole_field = node == variable.node && flow.op(node) != Op::Unknown && is_operand_width(variable.bits);
    let wraps = [0, modulus, modulus + 1, 3 * modulus - 1].into_iter().all(|value| at(value) == value % modulus);
    (wraps && !is_whole_field).then_some(modulus)
}

#[cfg(test)]
mod examples {
    use super::*;

    #[test]
    fn the_cut_after_a_tested_value_ends_an_equality() {
        // `c == 37`
        assert_eq!([37, 38].map(|cut| ends_equality(&[37, 38], cut)), [false, true]);
        // `c >= 28 && c < 33`
        assert_eq!([28, 33].map(|cut| ends_equality(&[28, 33], cut)), [false, false]);
        // `c == 5 || c >= 7`: the 7 follows a 6, but that 6 has ended the equality.
        assert_eq!([5, 6, 7].map(|cut| ends_equality(&[5, 6, 7], cut)), [false, true, false]);
    }

    #[test]
    fn two_equalities_are_two_pairs_of_neighbouring_cuts() {
        assert!(are_two_equalities(&[10, 11, 14, 15]));
        assert!(!are_two_equalities(&[10, 12, 14, 15]));
        assert!(!are_two_equalities(&[10, 11]));
    }

    #[test]
    fn a_hole_is_the_one_bit_that_a_mask_ignores() {
        // `c == 10 || c == 14` compiles as `(c & ~4) == 10`.
        assert_eq!(hole(!4, 32), Some(4));
        assert_eq!(hole(0xFB, 8), Some(4));
        assert_eq!(hole(0xFB, 16), None);
        assert_eq!(hole(!6, 32), None);
    }

    #[test]
    fn a_run_of_bits_orders_values_as_all_the_bits_up_to_its_top_do() {
        assert_eq!([0x3F, 0x3C, 0xFFFF_FFF8].map(top_of_run), [Some(6), Some(6), Some(32)]);
        // One bit is a flag, and two runs are a pattern.
        assert_eq!([0x20, 0x33].map(top_of_run), [None, None]);
    }
}
