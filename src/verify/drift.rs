//! Measures how far a rescaled effect's picture strays from the original's.

use std::collections::BTreeMap;

use super::Subject;
use super::motion::{Scene, change};
use super::recording::Class;
use super::verdict::{Finding, Focus};

/// The frame before the one in hand, that one, and the one after.
pub type Frames<'a> = (Option<&'a Scene>, &'a Scene, Option<&'a Scene>);

/// Raises `errors` to those of this frame, and gives what is past the tolerance.
pub fn measure(
    subject: &Subject<'_>,
    (previous, stock, next): Frames<'_>,
    patched: &Scene,
    errors: &mut BTreeMap<Class, f64>,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for ours in &stock.tick.things {
        let Some(theirs) = patched.find(ours) else {
            // An entry of a table may finish a few ticks sooner, and so miss its last frame.
            if ours.kind.table.is_none() || next.is_some_and(|next| next.find(ours).is_some()) {
                findings.push(
                    Finding::new("a draw is lost", "a draw", subject.describe(ours), "nothing").in_task(ours.kind.task),
                );
            }
            continue;
        };
        for (channel, class) in subject.harness.channels.iter().map(|channel| channel.class).enumerate() {
            let error = change(subject.harness, channel, ours, theirs).abs();
            let largest = errors.entry(class).or_default();
            *largest = largest.max(error);
            let allowed = subject.tolerance_of(class);
            if error > allowed.into() {
                let problem = format!("the {class} is off by more than the tolerance of {allowed}");
                let field = subject.name_of_channel(ours, channel);
                let finding = Finding::new(problem, field, ours.pose[channel], theirs.pose[channel]);
                findings.push(finding.in_task(ours.kind.task).about(Focus::Pose(ours.identity(), channel)));
            }
        }
    }
    let is_known =
        |thing| stock.find(thing).is_some() || previous.is_some_and(|previous| previous.find(thing).is_some());
    findings.extend(patched.tick.things.iter().filter(|thing| !is_known(thing)).map(|thing| {
        Finding::new("a draw is early, or over a frame late", "a draw", "nothing", subject.describe(thing))
            .in_task(thing.kind.task)
    }));
    findings
}
