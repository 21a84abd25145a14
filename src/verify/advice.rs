//! Says what it means that something stands still between frames.

use super::Subject;
use super::motion::{Rough, Standstill, Tally};
use super::recording::Kind;
use super::verdict::{Finding, Moment};
use crate::retime::exact::model::Task;

/// Below this smooth share, rough packets get a warning even if no field can be named.
const WORTH_A_WARNING: f64 = 0.9;
const IN_NO_FIELD: &str = "has no law; if it is in no field of the node, move it under `calls` or `tables`";

/// A rule gives this kind laws, and the patched exe never moves it. Gives the frame too.
pub fn not_smoothed(subject: &Subject<'_>, kind: &Kind, tally: &Tally) -> Option<(u32, Finding)> {
    let is_frozen = tally.moved == 0 && !tally.has_moved_packets && tally.counts.ticks > tally.counts.smooth;
    let task = subject.tasks.get(&kind.task).filter(|_| is_frozen)?;
    let has_law = |standstill: &Standstill| match &kind.table {
        Some(_) => task.tables.iter().any(|table| !table.laws.is_empty()),
        None => law_field(task, standstill).is_some_and(|(_, has_law)| has_law),
    };
    let (&channel, standstill) = tally.standstills.iter().find(|(_, standstill)| has_law(standstill))?;
    let [from, to] = standstill.values;
    let field = format!("{} of {}", subject.harness.channels[channel].name, subject.name_of_kind(kind));
    let problem = "no smoothing: it has laws, but never moves between frames";
    let finding = Finding::new(problem, field, format!("{from} to {to}"), format!("stays at {from}"));
    Some((standstill.moment.frame, finding.in_task(kind.task).about(standstill.moment.focus.clone())))
}

/// The rule's name for the field that stood still, and whether it has a law.
fn law_field<'a>(task: &'a Task, standstill: &Standstill) -> Option<(&'a str, bool)> {
    let (name, _) = task.node.as_ref()?.fields.iter().find(|(_, field)| Some(**field) == standstill.field)?;
    Some((name, task.laws.iter().any(|law| law.field == *name)))
}

/// The warnings about one kind of thing, each with the moment that shows it.
pub fn warnings(subject: &Subject<'_>, kind: &Kind, tally: &Tally) -> Vec<(String, Option<Moment>)> {
    let name = subject.name_of_kind(kind);
    let mut warnings = Vec::new();
    if tally.counts.blended_jumps > 0 {
        let (blended, jumps) = (tally.counts.blended_jumps, tally.counts.jumps);
        warnings
            .push((format!("{name}: {blended} of its {jumps} jumps are blended, so it sweeps across the gap"), None));
    }
    let Some(share) = tally.share().filter(|&share| share < 1.0) else { return warnings };
    let rough = tally.first_rough.as_ref();
    let moment = tally.standstills.values().map(|it| &it.moment).chain(rough.map(|it| &it.moment)).next().cloned();
    let causes = match subject.tasks.get(&kind.task) {
        _ if tally.is_copied => {
            let rough = rough.filter(|_| share < WORTH_A_WARNING);
            warnings.extend(rough.map(|Rough { moment, aspect, is_held, .. }| {
                let how = if *is_held { "hold though their" } else { "come from the wrong place as their" };
                let what = format!("some of its packets {how} {aspect} changes");
                (format!("{name}: {what} (first in frame {})", moment.frame), Some(moment.clone()))
            }));
            return warnings;
        }
        Some(task) if task.every_tick => return warnings,
        Some(task) => still_fields(subject, task, &name, tally),
        None if share >= WORTH_A_WARNING => Vec::new(),
        None if rough.is_some_and(|rough| !rough.is_held) => Vec::new(),
        None => vec![(format!("{name} moves on screen but has no rule, so it steps at the original rate"), moment)],
    };
    if let Some(rough) = rough.filter(|_| causes.is_empty() && share < WORTH_A_WARNING) {
        let (aspect, frame) = (rough.aspect, rough.moment.frame);
        let what = if rough.has_no_pose { " builds its own packets, whose" } else { ": its packets'" };
        let how = if rough.is_held { "changes only at the original rate" } else { "does not keep to its way" };
        warnings.push((format!("{name}{what} {aspect} {how} (first in frame {frame})"), Some(rough.moment.clone())));
    }
    warnings.extend(causes);
    warnings
}

fn still_fields(subject: &Subject<'_>, task: &Task, name: &str, tally: &Tally) -> Vec<(String, Option<Moment>)> {
    let mut warnings: Vec<(String, _)> = Vec::new();
    for (&channel, standstill) in &tally.standstills {
        let ([from, to], frame) = (standstill.values, standstill.moment.frame);
        let (what, lack) = match (law_field(task, standstill), standstill.field) {
            (Some((field, true)), _) => (format!("`{field}`"), "no law moves it then"),
            (Some((field, false)), _) => (format!("`{field}`"), "has no law"),
            (None, Some(field)) => (format!("the {} at {:#X}", field.scalar, field.offset), "has no law"),
            (None, None) => (format!("its {}", subject.harness.channels[channel].name), IN_NO_FIELD),
        };
        let warning = format!("{name}: {what} moves on screen ({from} to {to} in frame {frame}) but {lack}");
        let matters = standstill.is_rough || tally.moved >> channel & 1 == 0;
        if matters && warnings.iter().all(|(known, _)| *known != warning) {
            warnings.push((warning, Some(standstill.moment.clone())));
        }
    }
    warnings
}
