//! Counts the smooth and the rough ticks of one task or table.

use std::collections::BTreeMap;

use crate::rules::Field;
use crate::verify::verdict::{Moment, Smoothness};

/// A part that moves in fewer frames than this counts only towards the whole.
const MIN_FRAMES: u32 = 4;
/// Likewise for moved copies. A blender may have to watch a part for a few frames before it can pair its packets.
const MIN_COPIED_FRAMES: u32 = 15;

/// What has been seen of one kind of thing.
#[derive(Default)]
pub struct Tally {
    pub counts: Smoothness,
    /// Whether its ticks showed moved copies of its packets.
    pub is_copied: bool,
    /// By the place in the code that draws it and its mesh, so that a few things that step cannot hide among many.
    parts: BTreeMap<(u32, u32), Part>,
    /// A bit for each channel that has ever changed between two frames.
    pub moved: u32,
    /// Whether a packet has.
    pub has_moved_packets: bool,
    /// The first time that each channel stood still though it had a way to go.
    pub standstills: BTreeMap<usize, Standstill>,
    /// The first packet that was not smooth.
    pub first_rough: Option<Rough>,
}

#[derive(Default)]
struct Part {
    ticks: u64,
    smooth: u64,
    frames: u32,
    last_frame: Option<u32>,
}

pub struct Standstill {
    pub moment: Moment,
    pub values: [f32; 2],
    /// Whether it cost the thing its smoothness. On a curve, one coordinate may pause and do no harm.
    pub is_rough: bool,
    /// The field of the node that held those values.
    pub field: Option<Field>,
}

pub struct Rough {
    pub moment: Moment,
    /// What about the packet was rough.
    pub aspect: &'static str,
    /// Whether it stood still.
    pub is_held: bool,
    /// Whether the task built it itself.
    pub has_no_pose: bool,
}

impl Tally {
    /// Counts one thing's or packet's ticks in a frame.
    pub fn count(&mut self, part: (u32, u32), frame: u32, ticks: u64, is_smooth: bool) {
        if ticks == 0 {
            return;
        }
        let (part, smooth) = (self.parts.entry(part).or_default(), ticks * u64::from(is_smooth));
        part.frames += u32::from(part.last_frame.replace(frame) != Some(frame));
        (part.ticks, part.smooth) = (part.ticks + ticks, part.smooth + smooth);
        (self.counts.ticks, self.counts.smooth) = (self.counts.ticks + ticks, self.counts.smooth + smooth);
    }

    /// The share of smooth ticks in the whole or in its worst part, if anything moved.
    pub fn share(&self) -> Option<f64> {
        let least = if self.is_copied { MIN_COPIED_FRAMES } else { MIN_FRAMES };
        let parts = self.parts.values().filter(|part| part.frames >= least).map(|part| (part.smooth, part.ticks));
        let counts = parts.chain([(self.counts.smooth, self.counts.ticks)]).filter(|&(_, ticks)| ticks > 0);
        counts.map(|(smooth, ticks)| smooth as f64 / ticks as f64).reduce(f64::min)
    }

    /// Says which trial its moments lie in.
    pub fn set_trial(&mut self, trial: &str) {
        let rough = self.first_rough.iter_mut().map(|rough| &mut rough.moment);
        for moment in self.standstills.values_mut().map(|standstill| &mut standstill.moment).chain(rough) {
            trial.clone_into(&mut moment.trial);
        }
    }

    /// Adds a later trial's.
    pub fn absorb(&mut self, other: Tally) {
        self.counts.ticks += other.counts.ticks;
        self.counts.smooth += other.counts.smooth;
        self.counts.jumps += other.counts.jumps;
        self.counts.blended_jumps += other.counts.blended_jumps;
        for (key, theirs) in other.parts {
            let part = self.parts.entry(key).or_default();
            (part.ticks, part.smooth) = (part.ticks + theirs.ticks, part.smooth + theirs.smooth);
            part.frames = part.frames.max(theirs.frames);
        }
        self.moved |= other.moved;
        self.is_copied |= other.is_copied;
        self.has_moved_packets |= other.has_moved_packets;
        self.first_rough = self.first_rough.take().or(other.first_rough);
        for (channel, standstill) in other.standstills {
            if self.is_news(channel, standstill.is_rough) {
                self.standstills.insert(channel, standstill);
            }
        }
    }

    pub(super) fn is_news(&self, channel: usize, is_rough: bool) -> bool {
        self.standstills.get(&channel).is_none_or(|known| is_rough && !known.is_rough)
    }
}
