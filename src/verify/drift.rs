//! Measures how far a rescaled effect's picture strays from the original's.

use std::collections::BTreeMap;

use super::Subject;
use super::motion::{Indexed, change};
use super::recording::Class;
use super::verdict::Finding;
use crate::rules::rescale::ToleranceRule;

/// The frame before the one in hand, that one, and the one after.
pub type Frames<'a> = (Option<&'a Indexed>, &'a Indexed, Option<&'a Indexed>);

/// Raises `errors` to those of this frame, and gives what is past the tolerance.
pub fn measure(
    subject: &Subject<'_>,
    tolerance: &ToleranceRule,
    (previous, stock, next): Frames<'_>,
    patched: &Indexed,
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
            let allowed = match class {
                Class::Position => tolerance.position,
                Class::Turn => tolerance.turn,
                Class::Scale => tolerance.scale,
                Class::Fade => tolerance.fade,
            };
            let allowed = allowed.map_or(0, |allowed| allowed.0);
            if error > allowed.into() {
                let problem = format!("the {class} is off by more than the tolerance of {allowed}");
                let field = subject.name_of_channel(ours, channel);
                findings.push(
                    Finding::new(problem, field, ours.pose[channel], theirs.pose[channel]).in_task(ours.kind.task),
                );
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
