//! Says what it means that something stands still between frames.

use super::Subject;
use super::motion::{Standstill, Tally};
use super::recording::Kind;
use super::verdict::Finding;
use crate::retime::exact::model::Task;

/// A rule gives this kind laws, and the patched exe never moves it. Gives the frame too.
pub fn not_smoothed(subject: &Subject<'_>, kind: &Kind, tally: &Tally) -> Option<(u32, Finding)> {
    let task = subject.tasks.get(&kind.task).filter(|_| tally.moved == 0)?;
    let has_law = |standstill: &Standstill| match &kind.table {
        Some(_) => task.tables.iter().any(|table| !table.laws.is_empty()),
        None => law_field(task, standstill).is_some_and(|(_, has_law)| has_law),
    };
    let (&channel, standstill) = tally.standstills.iter().find(|(_, standstill)| has_law(standstill))?;
    let [from, to] = standstill.values;
    let field = format!("{} of {}", subject.harness.channels[channel].name, subject.name_of_kind(kind));
    let problem = "no smoothing: it has laws, but never moves between frames";
    let finding = Finding::new(problem, field, format!("{from} to {to}"), format!("stays at {from}"));
    Some((standstill.frame, finding.in_task(kind.task)))
}

/// The rule's name for the field that stood still, and whether it has a law.
fn law_field<'a>(task: &'a Task, standstill: &Standstill) -> Option<(&'a str, bool)> {
    let (name, _) = task.node.as_ref()?.fields.iter().find(|(_, field)| Some(**field) == standstill.field)?;
    Some((name, task.laws.iter().any(|law| law.field == *name)))
}

/// The warnings about one kind of thing.
pub fn warnings(subject: &Subject<'_>, kind: &Kind, tally: &Tally) -> Vec<String> {
    let name = subject.name_of_kind(kind);
    let mut warnings = Vec::new();
    if tally.counts.blended_jumps > 0 {
        let (blended, jumps) = (tally.counts.blended_jumps, tally.counts.jumps);
        warnings.push(format!("{name}: {blended} of its {jumps} jumps are blended, so it sweeps across the gap"));
    }
    if tally.holds_packets {
        warnings.push(format!("{name} builds its own packets, which change only at the original rate"));
    }
    let Some(task) = subject.tasks.get(&kind.task) else {
        let moves = !tally.standstills.is_empty();
        warnings
            .extend(moves.then(|| format!("{name} moves on screen but has no rule, so it steps at the original rate")));
        return warnings;
    };
    let matters =
        |&(&channel, standstill): &(&usize, &Standstill)| standstill.is_rough || tally.moved >> channel & 1 == 0;
    for (&channel, standstill) in tally.standstills.iter().filter(matters).filter(|_| !task.every_tick) {
        let [from, to] = standstill.values;
        let channel = &subject.harness.channels[channel].name;
        let (what, lack) = match (law_field(task, standstill), standstill.field) {
            (Some((field, true)), _) => (format!("`{field}`"), "no law moves it then"),
            (Some((field, false)), _) => (format!("`{field}`"), "has no law"),
            (None, Some(field)) => (format!("the {} at {:#X}", field.scalar, field.offset), "has no law"),
            (None, None) => (format!("its {channel}"), "has no law"),
        };
        let warning =
            format!("{name}: {what} moves on screen ({from} to {to} in frame {}) but {lack}", standstill.frame);
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }
    warnings
}
