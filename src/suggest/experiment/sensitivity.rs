//! Finds what a field does to the picture, by changing it.

use super::rerun::Finding;
use super::samples::{Samples, middling};
use super::series::Series;
use super::study::Study;
use crate::Result;
use crate::suggest::record::key::Key;
use crate::verify::{Channel, Class};

/// What a field is to the picture.
#[derive(Clone, Debug, PartialEq)]
pub enum Sense {
    Unseen,
    /// The picture follows it smoothly. It has the name of what it feeds, if the pose shows that.
    Smooth(Option<String>),
    /// It selects, as a flipbook's frame or a pointer does.
    Abrupt,
}

/// Changes a field by this much in one call.
pub type Nudge<'n, 'l, 'a> = &'n dyn Fn(&mut Study<'l, 'a>, usize, i32) -> Result<Finding>;

/// A change that is sure to show, if the field shows at all.
pub fn visible_change(key: Key, step: i32) -> i32 {
    match key.size {
        1 => 24,
        2 => step.saturating_abs().saturating_mul(2).clamp(48, 384),
        _ => step.saturating_abs().saturating_mul(2).clamp(48, 1 << 24),
    }
}

/// Judges a field from up to three of `calls`.
pub fn sense<'l, 'a>(
    study: &mut Study<'l, 'a>,
    calls: &[usize],
    visible: i32,
    nudge: Nudge<'_, 'l, 'a>,
) -> Result<Sense> {
    let mut sense = Sense::Unseen;
    for call in middling(calls) {
        let (unchanged, moved) = (study.unchanged(call)?, nudge(study, call, visible)?);
        if moved.picture == unchanged.picture {
            continue;
        }
        // One unit can turn a face away or carry a byte, so it takes every try to be abrupt.
        if nudge(study, call, 1)?.picture.is_next_to(&unchanged.picture) {
            let name = fed(&study.stage.harness().channels, &unchanged, &moved);
            return Ok(Sense::Smooth(name.or(unchanged.picture.kind_of_change(&moved.picture).map(str::to_owned))));
        }
        sense = Sense::Abrupt;
    }
    Ok(sense)
}

/// What differs in the first pose that does.
fn fed(channels: &[Channel], unchanged: &Finding, moved: &Finding) -> Option<String> {
    let (from, to) = unchanged.poses.iter().zip(&moved.poses).find(|(from, to)| from != to)?;
    let changed: Vec<&Channel> =
        channels.iter().enumerate().filter(|&(at, _)| from[at] != to[at]).map(|(_, it)| it).collect();
    let is_only_scale =
        || channels.iter().zip(from).filter(|(it, value)| it.class == Class::Scale && **value != 0.0).count() <= 1;
    Some(match (&changed[..], changed.first()?.class) {
        ([one], class) if class != Class::Scale || !is_only_scale() => one.name.clone(),
        (_, Class::Position) => "radius".to_owned(),
        (_, Class::Turn) => "angle".to_owned(),
        (_, Class::Scale) => "scale".to_owned(),
        (_, Class::Fade) => "shade".to_owned(),
    })
}

/// The calls that made packets and in which the field changes in the most entries.
pub fn calls_that_move(study: &Study<'_, '_>, samples: &Samples, changes: &[i32]) -> Vec<usize> {
    let mut moving = vec![0; study.calls.len()];
    for (row, _) in samples.rows.iter().zip(changes).filter(|(row, change)| **change != 0 && study.shows(row.call)) {
        moving[row.call] += 1;
    }
    let most = moving.iter().copied().max().unwrap_or(0);
    (0..moving.len()).filter(|&call| 2 * moving[call] > most).collect()
}

/// Makes a call again with a field of every entry moved. A byte is moved away from its nearer end.
pub fn nudge_field(study: &mut Study<'_, '_>, series: &Series, key: Key, call: usize, by: i32) -> Result<Finding> {
    let moved = |value: i32| if key.size == 1 && value >= 128 { value - by } else { value.wrapping_add(by) };
    study.poked(call, series.pokes(call, key, |entry| Some(moved(key.read(entry)))))
}

/// Whether a call stores to a field before it draws the entry, as most entries do in the calls that were traced.
pub fn is_stored_before_drawing(study: &Study<'_, '_>, series: &Series, key: Key) -> bool {
    let mut balance = 0;
    for (&call, trace) in &study.traces {
        let is_link =
            |number: &usize| trace.accesses[*number].stores && trace.links.contains(&trace.accesses[*number].address);
        let links: Vec<usize> = (0..trace.accesses.len()).filter(is_link).collect();
        let mut first_use = vec![None; series.count as usize];
        for (number, entry, accessed, stores) in series.accesses(call, trace) {
            let first = *first_use[entry as usize].get_or_insert(number);
            if stores
                && accessed == key
                && let Some(&link) = links.get(links.partition_point(|&link| link < first))
            {
                balance += if link > number { 1 } else { -1 };
            }
        }
    }
    balance > 0
}
