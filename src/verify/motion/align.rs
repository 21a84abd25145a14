//! Sequence alignment: finds the items of one list again in another that keeps their order but has gained or lost some.

/// The cost of leaving one item unpaired.
const GAP: f32 = 4.5;
/// A pair this cheap is taken without looking further.
const OBVIOUS: f32 = 2.5;
/// How far the alignment may wander from the diagonal, beyond what the lengths demand.
const MIN_BAND: usize = 6;
/// Past this many cells, the items are paired in order.
const MAX_CELLS: usize = 1 << 22;

/// The cost of a pair that lies `distance` units apart. It is roughly a logarithm, so that it suits any scale of motion.
pub fn cost_of(distance: f32) -> f32 {
    (1.0 + distance).to_bits() as f32 / (1 << 23) as f32 - 127.0
}

/// For each of `ours` items, which of `theirs` it is. Items are paired however unlike, unless shifting pays.
pub fn align(ours: usize, theirs: usize, cost: impl Fn(usize, usize) -> f32) -> Vec<Option<usize>> {
    let shorter = ours.min(theirs);
    if ours == 1 && theirs == 1 {
        return vec![Some(0)];
    }
    let head = (0..shorter).take_while(|&at| cost(at, at) < OBVIOUS).count();
    let tail = (1..=shorter - head).take_while(|&back| cost(ours - back, theirs - back) < OBVIOUS).count();
    let middle = banded(ours - head - tail, theirs - head - tail, |a, b| cost(head + a, head + b).min(2.0 * GAP - 0.1));
    let middle = middle.into_iter().map(|found| found.map(|at| head + at));
    (0..head).map(Some).chain(middle).chain((theirs - tail..theirs).map(Some)).collect()
}

/// Needleman-Wunsch within a band round the diagonal.
fn banded(ours: usize, theirs: usize, cost: impl Fn(usize, usize) -> f32) -> Vec<Option<usize>> {
    let band = (MIN_BAND + ours.min(theirs) / 32).min(ours.min(theirs));
    let (behind, ahead) = (band + ours.saturating_sub(theirs), band + theirs.saturating_sub(ours));
    let width = behind + ahead + 1;
    if ours == 0 || theirs == 0 || (ours + 1) * width > MAX_CELLS {
        return (0..ours).map(|at| (at < theirs).then_some(at)).collect();
    }
    // A cell is the least cost of the first `a` and `b` items, with the numbers of each that its last move took.
    let cell = |a: usize, b: usize| a * width + b + behind - a;
    let mut table = vec![(f32::INFINITY, 0u8, 0u8); (ours + 1) * width];
    table[cell(0, 0)].0 = 0.0;
    for a in 0..=ours {
        for b in a.saturating_sub(behind)..=theirs.min(a + ahead) {
            let mut best = table[cell(a, b)];
            if a > 0 && b > 0 {
                best = (table[cell(a - 1, b - 1)].0 + cost(a - 1, b - 1), 1, 1);
            }
            if a > 0 && b < a + ahead && table[cell(a - 1, b)].0 + GAP < best.0 {
                best = (table[cell(a - 1, b)].0 + GAP, 1, 0);
            }
            if b > 0 && a < b + behind && table[cell(a, b - 1)].0 + GAP < best.0 {
                best = (table[cell(a, b - 1)].0 + GAP, 0, 1);
            }
            table[cell(a, b)] = best;
        }
    }
    let (mut pairs, mut a, mut b) = (vec![None; ours], ours, theirs);
    while a > 0 && b > 0 {
        let (_, took_ours, took_theirs) = table[cell(a, b)];
        // Costs that are not numbers leave no move.
        (a, b) = (a - usize::from(took_ours), b - usize::from(took_theirs | (took_ours ^ 1)));
        if took_ours == 1 && took_theirs == 1 {
            pairs[a] = Some(b);
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pairs(ours: &[f32], theirs: &[f32]) -> Vec<Option<usize>> {
        align(ours.len(), theirs.len(), |a, b| cost_of((ours[a] - theirs[b]).abs()))
    }

    #[test]
    fn a_death_and_a_birth_shift_what_lies_between_them() {
        let found = pairs(&[100.0, 300.0, 500.0, 700.0, 900.0], &[302.0, 502.0, 702.0, 902.0, 40.0]);
        assert_eq!(found, [None, Some(0), Some(1), Some(2), Some(3)]);
    }

    #[test]
    fn one_that_wraps_round_keeps_its_place() {
        assert_eq!(pairs(&[105.0, 102.0, 30.0], &[0.0, 102.0, 30.0]), [Some(0), Some(1), Some(2)]);
    }
}
