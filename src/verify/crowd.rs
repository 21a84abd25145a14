//! Finds each thing again in the next frame.
//!
//! Things that one task draws alike are told apart only by their order. Where they are the entries of an array, that
//! order shifts whenever one is born or dies, so there a thing is the one that lies where it was heading.

use indexmap::IndexMap;

use super::harness::Harness;
use super::motion::{Window, change};
use super::recording::{Identity, Thing};

/// How far from where it was heading a thing may be found, as a part of its step.
const SLACK: f64 = 0.3;
/// How far the rounding of one channel can take it from there, in units.
const ROUNDING: f64 = 3.0;

/// Each thing of the window's frame that is known to be in the next, with what it has become.
pub fn successors<'a>(harness: &Harness<'_>, window: &Window<'a>) -> Vec<(&'a Thing, &'a Thing)> {
    let later = crowds(&window.next.tick.things);
    let mut pairs = Vec::new();
    for (likeness, crowd) in crowds(&window.ticks[0].tick.things) {
        let Some(next) = later.get(&likeness) else { continue };
        if crowd.len() == 1 && next.len() == 1 {
            pairs.push((crowd[0], next[0]));
            continue;
        }
        let found: Vec<Option<usize>> = crowd.iter().map(|from| heading_for(harness, window, from, next)).collect();
        let has_shifted = found.iter().enumerate().any(|(index, found)| found.is_some_and(|found| found != index));
        let is_settled = crowd.len() == next.len() && !has_shifted;
        for (index, (from, found)) in crowd.into_iter().zip(found).enumerate() {
            pairs.extend(found.or(is_settled.then_some(index)).map(|found| (from, next[found])));
        }
    }
    pairs
}

/// The things that differ only in their ordinal, in order.
fn crowds(things: &[Thing]) -> IndexMap<Identity, Vec<&Thing>> {
    let mut crowds = IndexMap::<_, Vec<_>>::new();
    for thing in things {
        let (task, drawn_by, what, object, _, is_entry) = thing.identity();
        crowds.entry((task, drawn_by, what, object, 0, is_entry)).or_default().push(thing);
    }
    crowds
}

/// The index in `next` of the thing that the ticks after `from` lead to. Its own place is tried first.
fn heading_for(harness: &Harness<'_>, window: &Window<'_>, from: &Thing, next: &[&Thing]) -> Option<usize> {
    let last = window.ticks.last()?.find(from).filter(|last| last.pose != from.pose)?;
    let whole = window.ticks.len() as f64 / (window.ticks.len() - 1) as f64;
    let steps: Vec<f64> = (0..from.pose.len()).map(|channel| whole * change(harness, channel, from, last)).collect();
    let arrives = |&index: &usize| {
        let miss = |channel: usize| (change(harness, channel, from, next[index]) - steps[channel]).abs();
        (0..steps.len()).all(|channel| miss(channel) <= SLACK * steps[channel].abs() + ROUNDING)
    };
    let own = (from.ordinal as usize).min(next.len() - 1);
    (0..=own).rev().chain(own + 1..next.len()).find(arrives)
}
