//! Finds the simplest condition that holds in some rows and not in others.

use std::collections::BTreeMap;

use crate::suggest::experiment::samples::{Column, Samples};
use crate::suggest::record::key::Key;

/// Delays and limits are no larger than this.
const SMALL: i32 = 1024;
/// What a test costs, by what it looks at. The dearer it is, the more likely it is to fit by chance.
const PHASE: u32 = 4;
const MAIN_COUNTER: u32 = 6;
const COUNTER: u32 = 7;
const STATE: u32 = 8;
const PARITY: u32 = 16;
const THRESHOLD: u32 = 24;
const MAX_TESTS: usize = 3;
/// Pairs are tried only among this many of the most telling features.
const MAX_PAIRED: usize = 24;

/// What a [`Test`] looks at.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    Field(Key),
    /// The first less the second.
    Gap(Key, Key),
    /// A field's bit, as 0 or 1.
    Bit(Key, u32),
}

/// That an operand lies in a range, which includes its ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Test {
    pub operand: Operand,
    pub least: Option<i32>,
    pub most: Option<i32>,
}

impl Operand {
    fn value(self, field: &impl Fn(Key) -> i32) -> i32 {
        match self {
            Operand::Field(key) => field(key),
            Operand::Gap(a, b) => field(a).wrapping_sub(field(b)),
            Operand::Bit(key, bit) => field(key) >> bit & 1,
        }
    }
}

impl Test {
    fn admits(&self, value: i32) -> bool {
        self.least.is_none_or(|least| least <= value) && self.most.is_none_or(|most| value <= most)
    }

    pub fn holds(&self, field: &impl Fn(Key) -> i32) -> bool {
        self.admits(self.operand.value(field))
    }

    pub fn keys(&self) -> Vec<Key> {
        match self.operand {
            Operand::Field(key) | Operand::Bit(key, _) => vec![key],
            Operand::Gap(a, b) => vec![a, b],
        }
    }

    pub fn text(&self, name: &impl Fn(Key) -> String) -> String {
        let (left, right) = match self.operand {
            Operand::Bit(key, bit) if self.least.is_some() => return format!("{} & {}", name(key), 1_u32 << bit),
            Operand::Bit(key, bit) => return format!("{} & {} == 0", name(key), 1_u32 << bit),
            Operand::Field(key) => (name(key), None),
            Operand::Gap(a, b) => (name(a), Some(name(b))),
        };
        let bound = |number: i32| match (&right, number) {
            (None, 0x1_0000..) => format!("{number:#X}"),
            (None, _) => number.to_string(),
            (Some(right), 0) => right.clone(),
            (Some(right), _) => format!("{right} {} {}", if number < 0 { '-' } else { '+' }, number.abs()),
        };
        match (self.least, self.most) {
            (Some(least), Some(most)) if least == most => format!("{left} == {}", bound(least)),
            (Some(least), Some(most)) => format!("{left} in {}..{}", bound(least), bound(most)),
            (Some(1), None) => format!("{left} > {}", bound(0)),
            (Some(least), None) => format!("{left} >= {}", bound(least)),
            (None, Some(0)) => format!("{left} <= {}", bound(0)),
            (None, most) => format!("{left} < {}", bound(most.unwrap_or(0).saturating_add(1))),
        }
    }
}

struct Feature {
    operand: Operand,
    values: Vec<i32>,
    cost: u32,
    /// Whether a law may hold for one stretch of it and again for another.
    has_stretches: bool,
}

/// All that a condition may look at in some samples.
pub struct Features(Vec<Feature>);

/// A test that the wanted rows pass, with a bit for each unwanted row that passes too.
struct Candidate<'a> {
    feature: &'a Feature,
    test: Test,
    passing: Vec<u64>,
    count: u32,
}

impl Features {
    /// `has_thresholds` tells which of the columns that move smoothly may be compared with a number.
    pub fn of(samples: &Samples, has_thresholds: &dyn Fn(&Column) -> bool) -> Features {
        let steps = |column: &Column| column.changes.iter().filter(|&&change| Some(change) == column.counts_by).count();
        let most_steps = samples.columns.iter().filter(|column| column.key.place.is_state()).map(steps).max();
        let mut features = Vec::new();
        let is_argument = |column: &Column| !column.key.place.is_state();
        let columns = || samples.columns.iter().filter(|column| column.is_read || !column.is_constant);
        for column in columns() {
            let mut add =
                |operand, values, cost, has_stretches| features.push(Feature { operand, values, cost, has_stretches });
            let (field, values) = (Operand::Field(column.key), column.values.clone());
            let bit = |bit: u32| column.values.iter().map(|value| value >> bit & 1).collect::<Vec<_>>();
            if column.counts_by.is_some() && !is_argument(column) {
                let cost = if Some(steps(column)) == most_steps { MAIN_COUNTER } else { COUNTER };
                add(field, values, if column.runs() { cost } else { PHASE }, true);
                add(Operand::Bit(column.key, 0), bit(0), PARITY, false);
            } else if column.is_discrete() && !column.runs() {
                let cost = STATE + 2 * u32::from(column.is_constant) + 4 * u32::from(is_argument(column));
                add(field, values, cost, true);
                let varying = column.values.iter().fold(0, |bits, value| bits | (value ^ column.values[0]));
                for index in (0..16).filter(|index| varying >> index & 1 != 0 && varying.count_ones() <= 4) {
                    add(Operand::Bit(column.key, index), bit(index), cost + 1, false);
                }
            } else if !column.is_constant && has_thresholds(column) {
                add(field, values, THRESHOLD, false);
            }
        }
        for counter in columns().filter(|column| column.counts_by.is_some() && !is_argument(column)) {
            let is_bound = |other: &&Column| {
                let varies = other.values.iter().any(|&value| value != other.values[0]);
                other.counts_by.is_none()
                    && varies
                    && !is_argument(other)
                    && other.values.iter().all(|it| (-SMALL..SMALL).contains(it))
            };
            for other in columns().filter(is_bound) {
                let values = counter.values.iter().zip(&other.values).map(|(a, b)| a.wrapping_sub(*b)).collect();
                features.push(Feature {
                    operand: Operand::Gap(counter.key, other.key),
                    values,
                    cost: STATE,
                    has_stretches: false,
                });
            }
        }
        Features(features)
    }

    /// Whether `condition` holds in `row`.
    pub fn hold(&self, condition: &[Test], row: usize) -> bool {
        let feature = |test: &Test| self.0.iter().find(|feature| feature.operand == test.operand);
        condition.iter().all(|test| feature(test).is_some_and(|feature| test.admits(feature.values[row])))
    }

    /// A condition that no `unwanted` row meets, and all `wanted` rows do, or else the longest stretch of them.
    pub fn separate(&self, wanted: &[usize], unwanted: &[usize]) -> Option<Vec<Test>> {
        let whole = self.conjunction(wanted, unwanted, MAX_TESTS);
        if whole.as_ref().is_some_and(|(cost, _)| *cost < THRESHOLD) {
            return whole.map(|(_, tests)| tests);
        }
        // A stretch of a counter is likelier than a threshold on something that moves.
        let is_plain = |feature: &&Feature| feature.cost < THRESHOLD;
        let gates: Vec<_> = self.0.iter().filter(is_plain).filter_map(|it| Candidate::of(it, wanted, &[])).collect();
        let passes = |&row: &usize| gates.iter().all(|gate| gate.test.admits(gate.feature.values[row]));
        let near: Vec<usize> = unwanted.iter().copied().filter(passes).collect();
        let stretches = self.0.iter().filter(|it| it.has_stretches).map(|it| it.longest_stretch(wanted, &near));
        let stretch = stretches.rev().max_by_key(Vec::len).filter(|stretch| !stretch.is_empty());
        let is_large = stretch.as_ref().is_some_and(|stretch| 3 * stretch.len() >= wanted.len());
        let part =
            stretch.filter(|_| is_large || whole.is_none()).and_then(|it| self.conjunction(&it, unwanted, MAX_TESTS));
        part.or(whole).map(|(_, tests)| tests)
    }

    /// The cheapest tests that separate the rows, and the cost of the dearest.
    fn conjunction(&self, wanted: &[usize], unwanted: &[usize], most: usize) -> Option<(u32, Vec<Test>)> {
        if unwanted.is_empty() {
            return Some((0, Vec::new()));
        }
        let mut candidates: Vec<_> = self.0.iter().filter_map(|it| Candidate::of(it, wanted, unwanted)).collect();
        candidates.retain(|candidate| (candidate.count as usize) < unwanted.len());
        candidates
            .sort_by_key(|candidate| (candidate.feature.cost >= THRESHOLD, candidate.count, candidate.feature.cost));
        let telling = candidates.iter().enumerate().filter(|(index, it)| *index < MAX_PAIRED || it.count == 0);
        let candidates: Vec<&Candidate<'_>> = telling.map(|(_, candidate)| candidate).collect();
        let mut best = None;
        search(&candidates, &mut Vec::new(), most, &mut best);
        let (_, chosen) = best?;
        let mut tests: Vec<Test> = chosen.iter().map(|candidate| candidate.test).collect();
        for index in 0..tests.len() {
            let others = |&&row: &&usize| {
                (0..tests.len()).all(|at| at == index || tests[at].admits(chosen[at].feature.values[row]))
            };
            let values: Vec<i32> =
                unwanted.iter().filter(others).map(|&row| chosen[index].feature.values[row]).collect();
            tests[index] = widened(tests[index], &values);
        }
        Some((chosen.iter().map(|candidate| candidate.feature.cost).max()?, tests))
    }
}

/// Tries each way to add `rest` to `chosen` that is cheaper than `best`.
fn search<'a>(
    rest: &[&'a Candidate<'a>],
    chosen: &mut Vec<&'a Candidate<'a>>,
    most: usize,
    best: &mut Option<(u32, Vec<&'a Candidate<'a>>)>,
) {
    for (index, candidate) in rest.iter().enumerate() {
        chosen.push(candidate);
        let cost = chosen.iter().map(|each| each.feature.cost).sum();
        if best.as_ref().is_none_or(|(least, _)| cost < *least) {
            let passing = |word: usize| chosen.iter().fold(u64::MAX, |bits, each| bits & each.passing[word]);
            if (0..candidate.passing.len()).all(|word| passing(word) == 0) {
                *best = Some((cost, chosen.clone()));
            } else if chosen.len() < most {
                search(&rest[index + 1..], chosen, most, best);
            }
        }
        chosen.pop();
    }
}

/// `test` with each end moved out to the nearest of `excluded`, or dropped if there is none.
fn widened(test: Test, excluded: &[i32]) -> Test {
    let below = excluded.iter().copied().filter(|&value| test.least.is_some_and(|least| value < least)).max();
    let above = excluded.iter().copied().filter(|&value| test.most.is_some_and(|most| value > most)).min();
    Test { least: below.map(|value| value + 1), most: above.map(|value| value - 1), ..test }
}

impl Feature {
    /// The most `wanted` rows that lie in one range of it with no `unwanted` row.
    fn longest_stretch(&self, wanted: &[usize], unwanted: &[usize]) -> Vec<usize> {
        let mut by_value = BTreeMap::<i32, Option<Vec<usize>>>::new();
        for &row in wanted {
            by_value.entry(self.values[row]).or_default().get_or_insert_default().push(row);
        }
        by_value.extend(unwanted.iter().map(|&row| (self.values[row], None)));
        let groups: Vec<_> = by_value.into_values().collect();
        let stretches =
            groups.split(Option::is_none).map(|stretch| stretch.iter().flatten().flatten().copied().collect());
        stretches.max_by_key(Vec::len).unwrap_or_default()
    }
}

impl<'a> Candidate<'a> {
    fn of(feature: &'a Feature, wanted: &[usize], unwanted: &[usize]) -> Option<Candidate<'a>> {
        let values = || wanted.iter().map(|&row| feature.values[row]);
        let (mut least, mut most) = (values().min(), values().max());
        if let Operand::Gap(..) = feature.operand {
            // Two fields are compared as they are, give or take a frame.
            [least, most] = [least, most].map(|end| end.filter(|end| (-2..=1).contains(end)));
        }
        least.or(most)?;
        let test = Test { operand: feature.operand, least, most };
        let word =
            |rows: &[usize]| rows.iter().fold(0, |bits, &row| bits << 1 | u64::from(test.admits(feature.values[row])));
        let passing: Vec<u64> = unwanted.chunks(64).map(word).collect();
        Some(Candidate { feature, test, count: passing.iter().map(|bits| bits.count_ones()).sum(), passing })
    }
}
