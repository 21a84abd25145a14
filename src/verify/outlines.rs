//! Measures a task that builds its own packets, and so has no pose, by their corners and colours.

use std::collections::BTreeMap;

use super::motion::{Indexed, JUMP_FACTOR, SLACK, Tally, Window};
use super::recording::{Kind, Packet, Tick};
use crate::Va;

/// What counts as one unit of a corner, in pixels.
const CORNER_UNIT: f64 = 0.25;

/// What one call of such a task drew.
#[derive(PartialEq)]
enum Outline<'a> {
    /// The corners and colours, in their units.
    Points(Vec<f64>),
    /// Packets whose shapes the harness does not know. They show only whether it has changed.
    Bytes(Vec<&'a [u8]>),
}

/// A call's node, and whether it is frozen, so that nothing is followed across the start or the end of a freeze.
type Owner = (u32, bool);
/// Each task's calls that made packets, in order.
type Outlines<'a> = BTreeMap<Va, Vec<(Owner, Outline<'a>)>>;

/// Adds a frame of each such task to the tallies.
pub fn measure<'a>(window: &Window<'a>, tallies: &mut BTreeMap<Kind, Tally>) {
    let of = |indexed: &'a Indexed| outlines(&indexed.tick);
    let now = of(&window.ticks[0]);
    if now.is_empty() {
        return;
    }
    let between: Vec<_> = window.ticks[1..].iter().map(of).collect();
    let frames = [window.previous, Some(window.next), window.after_next].map(|it| it.map(of).unwrap_or_default());
    for (&task, calls) in &now {
        for (index, (owner, from)) in calls.iter().enumerate() {
            let [previous, next, after_next] = frames
                .each_ref()
                .map(|frame| frame.get(&task)?.iter().find(|(other, _)| other == owner).map(|(_, outline)| outline));
            // A redraw is given a copy of the node, so it is known by its turn. What is not redrawn is replayed.
            let held = between.iter().map(|tick| match tick.get(&task).filter(|_| task != Va(0)) {
                Some(redrawn) => (redrawn.len() == calls.len()).then(|| &redrawn[index].1),
                None => Some(from),
            });
            let (Some(to), Some(held)) = (next.filter(|&to| to != from), held.collect::<Option<Vec<_>>>()) else {
                continue;
            };
            let is_held = held.iter().all(|&outline| outline == from);
            let neighbours = [previous.and_then(|it| it.distance(from)), after_next.and_then(|it| it.distance(to))];
            let pace = neighbours.into_iter().flatten().reduce(f64::max);
            let smooth = match from.distance(to) {
                Some(step) if pace.is_some_and(|pace| step > JUMP_FACTOR * (pace + 1.0)) => continue,
                Some(step) => {
                    let shares = (1..).map(|tick| f64::from(tick) / window.ticks.len() as f64);
                    let errors = held.iter().zip(shares).filter_map(|(outline, share)| outline.error(from, to, share));
                    errors.filter(|&error| error <= SLACK * step).count()
                }
                // Packets have come or gone, so there is no line to measure along.
                None if is_held => 0,
                None => continue,
            };
            let tally = tallies.entry(Kind { task, table: None }).or_default();
            tally.counts.ticks += held.len() as u64;
            tally.counts.smooth += smooth as u64;
            tally.holds_packets |= is_held && smooth == 0;
        }
    }
}

fn outlines(tick: &Tick) -> Outlines<'_> {
    let (posed, mut outlines) = (tick.posed_tasks(), Outlines::new());
    for packets in tick.packets.chunk_by(|a, b| a.call == b.call) {
        let (call, task) = (packets[0].call.map(|call| &tick.calls[call]), tick.task_of(packets[0].call));
        if !posed.contains(&task) {
            let owner = call.map_or((0, false), |call| (call.object, call.frozen));
            outlines.entry(task).or_default().push((owner, Outline::of(packets)));
        }
    }
    outlines
}

impl<'a> Outline<'a> {
    fn of(packets: &'a [Packet]) -> Outline<'a> {
        let repeatable = || packets.iter().filter(|packet| !packet.once);
        let mut points = Vec::new();
        for shape in repeatable().filter_map(|packet| packet.shape.as_ref()) {
            points.extend(shape.corners.as_flattened().iter().map(|&pixels| f64::from(pixels) / CORNER_UNIT));
            points.extend(shape.colour.map(f64::from));
        }
        if points.is_empty() {
            return Outline::Bytes(repeatable().map(|packet| packet.data.as_slice()).collect());
        }
        Outline::Points(points)
    }

    /// How far each point is from the other's, if they have as many.
    fn way_to(&self, other: &Outline<'_>) -> Option<Vec<f64>> {
        let (Outline::Points(from), Outline::Points(to)) = (self, other) else { return None };
        (from.len() == to.len()).then(|| from.iter().zip(to).map(|(from, to)| to - from).collect())
    }

    fn distance(&self, other: &Outline<'_>) -> Option<f64> {
        Some(self.way_to(other)?.iter().map(|way| way.powi(2)).sum::<f64>().sqrt())
    }

    /// How far it is, beyond one unit in each point, from `share` of the way between the two.
    fn error(&self, from: &Outline<'_>, to: &Outline<'_>, share: f64) -> Option<f64> {
        let ways = from.way_to(self)?.into_iter().zip(from.way_to(to)?);
        Some(ways.map(|(gone, whole)| ((gone - share * whole).abs() - 1.0).max(0.0).powi(2)).sum::<f64>().sqrt())
    }
}
