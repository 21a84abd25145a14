//! Measures how what is drawn moves on the ticks between frames.
//!
//! Where a game has packets, they are judged, and poses only stand in where a packet cannot tell: across a change of
//! image, and for the entries of a table. A game with no packets is judged by its poses.

mod align;
mod matching;
mod packets;
mod poses;
mod scene;
mod step;
mod tally;

use std::collections::{BTreeMap, HashSet};

pub use align::{align, cost_of};
pub use matching::{Crowds, Track, link};
pub use poses::{change, unit};
pub use scene::Scene;
pub use step::{Path, Step};
pub use tally::{Rough, Standstill, Tally};

use self::matching::Links;
use super::Subject;
use super::recording::Kind;
use super::verdict::Finding;

/// A frame as the patched exe played it.
pub struct Frame {
    pub number: u32,
    /// At least one.
    pub ticks: Vec<Scene>,
    links: Links,
}

impl Frame {
    pub fn new(number: u32, ticks: Vec<Scene>) -> Frame {
        Frame { number, links: Links::blank(&ticks[0]), ticks }
    }

    pub fn first(&self) -> &Scene {
        &self.ticks[0]
    }
}

/// A frame and those round it, once they are linked.
pub struct Window<'a> {
    pub previous: Option<&'a Frame>,
    pub frame: &'a Frame,
    pub next: Option<&'a Frame>,
    pub after_next: Option<&'a Frame>,
}

/// Adds a frame to the tallies, and gives what strays, each with its tick.
pub fn measure(subject: &Subject<'_>, window: &Window<'_>, tallies: &mut BTreeMap<Kind, Tally>) -> Vec<(u32, Finding)> {
    let (now, ticks) = (window.frame.first(), window.frame.ticks.len() as u64 - 1);
    let mut votes = packets::Votes::default();
    let (mut findings, mut doubted, mut unseen) = (Vec::new(), HashSet::new(), Vec::new());
    let on_screen: HashSet<_> =
        now.draws.iter().filter(|draw| !draw.packets.is_empty()).map(|draw| draw.owner).collect();
    for (index, draw) in now.draws.iter().enumerate() {
        let thing = now.thing(index);
        let kind = thing.map_or(Kind { task: draw.owner.0, table: None }, |thing| thing.kind.clone());
        let by_pose = subject.harness.packets.is_none() || kind.table.is_some() && on_screen.contains(&draw.owner);
        let tally = tallies.entry(kind).or_default();
        let mut pose = poses::judge(subject, window, index, tally);
        if by_pose {
            let part = (thing.map_or(0, |thing| thing.site), 0);
            tally.count(part, window.frame.number, ticks * u64::from(pose.moves || pose.is_rough), !pose.is_rough);
            findings.extend(pose.stray);
        } else if draw.packets.is_empty() {
            unseen.extend(pose.stray.map(|stray| (draw.owner, stray)));
        } else if packets::judge(subject, window, index, &pose, tally, &mut votes).is_in_doubt {
            // A pose may wobble while the picture is right, so it is wrong only where the packets do not vouch for it.
            findings.extend(pose.stray.take());
            doubted.extend(thing.is_none().then_some(draw.owner));
        }
    }
    findings.extend(unseen.into_iter().filter(|(owner, _)| doubted.contains(owner)).map(|(_, stray)| stray));
    // A pose names the cause better than a packet does.
    let named: HashSet<_> = findings.iter().map(|(_, finding)| finding.task).collect();
    findings.extend(votes.findings().filter(|(_, finding)| !named.contains(&finding.task)));
    findings
}
