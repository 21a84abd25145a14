//! Measures, from what is drawn, how things move on the ticks between frames.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::Subject;
use super::harness::Harness;
use super::laws::shown;
use super::recording::{Class, Identity, Kind, Thing, Tick};
use super::verdict::{Finding, Smoothness};
use crate::expr::Scalar;
use crate::rules::Field;

/// A jump is this many times the steps on either side of it.
pub const JUMP_FACTOR: f64 = 4.0;
/// How far from its share of the way a smooth thing may be, as a part of the step.
pub const SLACK: f64 = 0.1;
/// What counts as one unit where the game keeps a float.
const FLOAT_UNIT: f64 = 0.001;

/// What has been seen of one kind of thing.
#[derive(Default)]
pub struct Tally {
    pub counts: Smoothness,
    /// A bit for each channel that has ever changed between two frames.
    pub moved: u32,
    /// Whether it builds its own packets, and has held them for a whole frame though they had a way to go.
    pub holds_packets: bool,
    /// The first time that each channel stood still though it had a way to go.
    pub standstills: BTreeMap<usize, Standstill>,
}

impl Tally {
    /// Adds a later trial's.
    pub fn absorb(&mut self, other: Tally) {
        self.counts.ticks += other.counts.ticks;
        self.counts.smooth += other.counts.smooth;
        self.counts.jumps += other.counts.jumps;
        self.counts.blended_jumps += other.counts.blended_jumps;
        self.moved |= other.moved;
        self.holds_packets |= other.holds_packets;
        for (channel, standstill) in other.standstills {
            if self.is_news(channel, standstill.is_rough) {
                self.standstills.insert(channel, standstill);
            }
        }
    }

    fn is_news(&self, channel: usize, is_rough: bool) -> bool {
        self.standstills.get(&channel).is_none_or(|known| is_rough && !known.is_rough)
    }
}

pub struct Standstill {
    pub frame: u32,
    pub values: [f32; 2],
    /// Whether it cost the thing its smoothness. On a curve, one coordinate may pause and do no harm.
    pub is_rough: bool,
    /// The field of the node that held those values.
    pub field: Option<Field>,
}

/// A tick with its things by identity.
pub struct Indexed {
    pub tick: Tick,
    things: HashMap<Identity, usize>,
}

impl Indexed {
    pub fn new(tick: Tick) -> Indexed {
        let things = tick.things.iter().enumerate().map(|(index, thing)| (thing.identity(), index)).collect();
        Indexed { tick, things }
    }

    pub fn find(&self, like: &Thing) -> Option<&Thing> {
        self.things.get(&like.identity()).map(|&index| &self.tick.things[index])
    }

    fn is_frozen(&self, thing: &Thing) -> bool {
        thing.call.is_some_and(|call| self.tick.calls[call].frozen)
    }

    /// As [`Indexed::find`], but not across the start or the end of a freeze, which no patch can foresee.
    fn follow(&self, like: &Thing, is_frozen: bool) -> Option<&Thing> {
        self.find(like).filter(|thing| self.is_frozen(thing) == is_frozen)
    }
}

/// A frame's ticks, and the first ticks of the frames round it.
pub struct Window<'a> {
    pub frame: u32,
    pub previous: Option<&'a Indexed>,
    pub ticks: &'a [Indexed],
    pub next: &'a Indexed,
    pub after_next: Option<&'a Indexed>,
}

/// The change in a channel from one thing to another. Angles go the short way round.
pub fn change(harness: &Harness<'_>, channel: usize, from: &Thing, to: &Thing) -> f64 {
    let change = f64::from(to.pose[channel]) - f64::from(from.pose[channel]);
    match harness.full_turn {
        Some(turn) if harness.channels[channel].class == Class::Turn => change - turn * (change / turn).round(),
        _ => change,
    }
}

/// Channels that are judged together: a position's coordinates, or any other on its own.
struct Group<'a> {
    harness: &'a Harness<'a>,
    channels: Range<usize>,
    from: &'a Thing,
    to: &'a Thing,
}

impl Group<'_> {
    fn distance(&self, from: &Thing, to: &Thing) -> f64 {
        self.channels.clone().map(|channel| change(self.harness, channel, from, to).powi(2)).sum::<f64>().sqrt()
    }

    fn unit(&self, channel: usize) -> f64 {
        let is_float = (self.from.floats | self.to.floats) >> channel & 1 != 0;
        if is_float { FLOAT_UNIT + f64::from(self.from.pose[channel].abs() * f32::EPSILON) } else { 1.0 }
    }

    /// How far, beyond one unit in each channel, `thing` is from the point at `share` of the way.
    fn error(&self, thing: &Thing, share: f64) -> f64 {
        let error = |channel| {
            let wanted = share * change(self.harness, channel, self.from, self.to);
            ((change(self.harness, channel, self.from, thing) - wanted).abs() - self.unit(channel)).max(0.0)
        };
        self.channels.clone().map(|channel| error(channel).powi(2)).sum::<f64>().sqrt()
    }

    /// The share of the way that `thing` has covered.
    fn progress(&self, thing: &Thing) -> f64 {
        let along = |to| move |channel| change(self.harness, channel, self.from, to);
        let (step, gone) = (along(self.to), along(thing));
        let length: f64 = self.channels.clone().map(|channel| step(channel).powi(2)).sum();
        if length == 0.0 { 0.0 } else { self.channels.clone().map(|at| step(at) * gone(at)).sum::<f64>() / length }
    }

    /// The channel in which `thing` is furthest from the point at `share` of the way.
    fn worst(&self, thing: &Thing, share: f64) -> usize {
        let error = |&channel: &usize| Group { channels: channel..channel + 1, ..*self }.error(thing, share);
        self.channels.clone().max_by(|a, b| error(a).total_cmp(&error(b))).expect("a group is not empty")
    }
}

/// Adds a frame to the tallies, and gives the things that stray, each with its tick.
pub fn measure(subject: &Subject<'_>, window: &Window<'_>, tallies: &mut BTreeMap<Kind, Tally>) -> Vec<(u32, Finding)> {
    let harness = subject.harness;
    let coordinates = harness.channels.iter().filter(|channel| channel.class == Class::Position).count();
    let ranges: Vec<_> =
        std::iter::once(0..coordinates).chain((coordinates..harness.channels.len()).map(|at| at..at + 1)).collect();
    let mut findings = Vec::new();
    for (from, to) in super::crowd::successors(harness, window) {
        if window.ticks[0].is_frozen(from) != window.next.is_frozen(to) {
            continue;
        }
        // A thing that is not drawn again is replayed where it was.
        let held: Vec<&Thing> = window.ticks[1..].iter().map(|tick| tick.find(from).unwrap_or(from)).collect();
        let is_still = |range: &Range<usize>| {
            held.iter().chain([&to]).all(|thing| thing.pose[range.clone()] == from.pose[range.clone()])
        };
        if is_still(&(0..from.pose.len())) {
            continue;
        }
        let groups = ranges.iter().filter(|range| !is_still(range));
        let groups = groups.map(|range| Group { harness, channels: range.clone(), from, to }).collect();
        let step = Step { subject, window, from, to, held, groups };
        findings.extend(step.judge(tallies.entry(from.kind.clone()).or_default()));
    }
    super::outlines::measure(window, tallies);
    findings
}

/// One thing, from one frame to the next.
struct Step<'a> {
    subject: &'a Subject<'a>,
    window: &'a Window<'a>,
    from: &'a Thing,
    to: &'a Thing,
    held: Vec<&'a Thing>,
    groups: Vec<Group<'a>>,
}

impl Step<'_> {
    fn judge(&self, tally: &mut Tally) -> Option<(u32, Finding)> {
        for channel in self.groups.iter().flat_map(|group| group.channels.clone()) {
            tally.moved |= u32::from(!self.holds(channel)) << channel;
        }
        if let Some((group, (pace, is_sure))) =
            self.groups.iter().find_map(|group| Some((group, self.pace_round_jump(group)?)))
        {
            let allowed = pace + SLACK * group.distance(self.from, self.to);
            let is_blended =
                |thing: &&Thing| group.distance(self.from, thing).min(group.distance(thing, self.to)) > allowed;
            tally.counts.jumps += 1;
            tally.counts.blended_jumps += u64::from(is_sure && self.held.iter().any(is_blended));
            return None;
        }
        let moving: Vec<_> = self.groups.iter().filter(|group| group.distance(self.from, self.to) > 0.0).collect();
        for index in (0..self.held.len()).filter(|_| !moving.is_empty()) {
            tally.counts.ticks += 1;
            tally.counts.smooth += u64::from(moving.iter().all(|group| self.is_smooth(group, index)));
        }
        for group in moving {
            self.note_standstills(group, tally);
        }
        self.groups.iter().find_map(|group| self.stray(group))
    }

    fn is_smooth(&self, group: &Group<'_>, index: usize) -> bool {
        let share = (index + 1) as f64 / self.window.ticks.len() as f64;
        group.error(self.held[index], share) <= SLACK * group.distance(self.from, self.to)
    }

    fn holds(&self, channel: usize) -> bool {
        self.held.iter().all(|thing| thing.pose[channel] == self.from.pose[channel])
    }

    /// If this step is a jump, the larger of the steps on either side of it, and whether both are known.
    fn pace_round_jump(&self, group: &Group<'_>) -> Option<(f64, bool)> {
        let is_frozen = self.window.ticks[0].is_frozen(self.from);
        let [before, after] =
            [self.window.previous, self.window.after_next].map(|tick| tick?.follow(self.from, is_frozen));
        let (before, after) =
            (before.map(|it| group.distance(it, self.from)), after.map(|it| group.distance(self.to, it)));
        let pace = before.into_iter().chain(after).reduce(f64::max)?;
        (group.distance(self.from, self.to) > JUMP_FACTOR * (pace + group.unit(group.channels.start)))
            .then_some((pace, before.and(after).is_some()))
    }

    fn note_standstills(&self, group: &Group<'_>, tally: &mut Tally) {
        for channel in group.channels.clone() {
            let has_way = change(group.harness, channel, self.from, self.to).abs() > JUMP_FACTOR * group.unit(channel);
            if !has_way || !self.holds(channel) {
                continue;
            }
            let is_rough = !(0..self.held.len()).all(|index| self.is_smooth(group, index));
            if tally.is_news(channel, is_rough) {
                let values = [self.from.pose[channel], self.to.pose[channel]];
                let field = self.field_holding(values);
                tally.standstills.insert(channel, Standstill { frame: self.window.frame, values, is_rough, field });
            }
        }
    }

    fn field_holding(&self, values: [f32; 2]) -> Option<Field> {
        let task = self.subject.tasks.get(&self.from.kind.task).copied();
        let calls = [&self.window.ticks[0].tick.calls[self.from.call?], &self.window.next.tick.calls[self.to.call?]];
        let nodes = calls.map(|call| shown(task, call));
        let declared =
            task.and_then(|task| task.node.as_ref()).into_iter().flat_map(|node| node.fields.values().copied());
        let any = [Scalar::I16, Scalar::F32, Scalar::U8].into_iter().flat_map(|scalar| {
            (0..nodes[0].len() as u32).step_by(scalar.size() as usize).map(move |offset| Field { scalar, offset })
        });
        let read =
            |node: &[u8], field: &Field| Some(field.scalar.read(node.get(field.offset as usize..)?)?.float() as f32);
        declared.chain(any).find(|field| nodes.map(|node| read(node, field)) == values.map(Some))
    }

    /// The first tick on which the thing is not on its way from one frame to the next.
    fn stray(&self, group: &Group<'_>) -> Option<(u32, Finding)> {
        // A path may bend, so this is more lenient than smoothness is.
        let slack = 2.0 * SLACK * group.distance(self.from, self.to);
        let mut furthest = 0.0;
        for (index, thing) in self.held.iter().enumerate() {
            let progress = group.progress(thing).clamp(0.0, 1.0);
            let (problem, share) = if group.error(thing, progress) > slack {
                ("a thing does not lie between its two frames", progress)
            } else if progress < furthest && group.error(thing, furthest) > slack {
                ("a thing jitters: it moves back between frames", furthest)
            } else {
                furthest = progress.max(furthest);
                continue;
            };
            let channel = group.worst(thing, share);
            let way = format!("{} to {}", self.from.pose[channel], self.to.pose[channel]);
            let values: Vec<_> = self.held.iter().map(|thing| thing.pose[channel].to_string()).collect();
            let finding = Finding::new(problem, self.subject.name_of_channel(thing, channel), way, values.join(", "));
            return Some((index as u32 + 1, finding.in_task(thing.kind.task)));
        }
        None
    }
}
