//! Judges a thing by the pose that it is drawn with, and finds the field that holds a pose still.

use super::Window;
use super::step::{JUMP_FACTOR, Path, Step, Stray};
use super::tally::{Standstill, Tally};
use crate::expr::Scalar;
use crate::rules::Field;
use crate::verify::Subject;
use crate::verify::harness::Harness;
use crate::verify::laws::shown;
use crate::verify::recording::{Class, Thing};
use crate::verify::verdict::{Finding, Focus, Moment};

/// What counts as one unit where the game keeps a float.
const FLOAT_UNIT: f32 = 0.001;
/// How far an angle that the game works out from other numbers may wobble, as a part of a full turn.
const WOBBLE: f64 = 1.0 / 256.0;

/// How a pose went from one frame to the next.
#[derive(Default)]
pub struct PoseMotion {
    pub moves: bool,
    pub is_rough: bool,
    /// Where it was wrong, and on which tick.
    pub stray: Option<(u32, Finding)>,
    pub miss: Miss,
}

/// How far a pose was from its known curve. Only its packets can tell whether that shows.
#[derive(Default)]
pub struct Miss {
    /// As a part of its position's step.
    pub travel: f32,
    /// In its turn or scale, as a part of the draw's radius.
    pub outline: f32,
}

/// The change in a channel from one thing to another. Angles go the short way round.
pub fn change(harness: &Harness<'_>, channel: usize, from: &Thing, to: &Thing) -> f64 {
    let change = f64::from(to.pose[channel]) - f64::from(from.pose[channel]);
    match harness.full_turn {
        Some(turn) if harness.channels[channel].class == Class::Turn => change - turn * (change / turn).round(),
        _ => change,
    }
}

/// The least change in a channel that means anything.
pub fn unit(from: &Thing, to: &Thing, channel: usize) -> f32 {
    let is_float = (from.floats | to.floats) >> channel & 1 != 0;
    if is_float { FLOAT_UNIT + 2.0 * from.pose[channel].abs() * f32::EPSILON } else { 1.0 }
}

/// Judges the thing of a draw, if it has one that is in the next frame too. It counts no ticks.
pub fn judge(subject: &Subject<'_>, window: &Window<'_>, draw: usize, tally: &mut Tally) -> PoseMotion {
    let (frame, harness) = (window.frame, subject.harness);
    let later = window.next.zip(frame.links.later_draws[draw]);
    let (Some(from), Some(to)) = (frame.first().thing(draw), later.and_then(|(next, at)| next.first().thing(at)))
    else {
        return PoseMotion::default();
    };
    // A thing that is not drawn again is replayed where it was.
    let held: Vec<&Thing> = frame.ticks[1..].iter().map(|tick| tick.find(from).unwrap_or(from)).collect();
    if held.iter().chain([&to]).all(|thing| thing.pose == from.pose) {
        return PoseMotion::default();
    }
    let before = window.previous.zip(frame.links.earlier_draws[draw]);
    let after = window.after_next.zip(later.and_then(|(next, at)| next.links.later_draws[at]));
    let [before, after] = [before, after].map(|it| it.and_then(|(frame, at)| frame.first().thing(at)));

    // Each is counted from the frame's own pose, so that no angle wraps.
    let width = from.pose.len();
    let way = |start, end| (0..width).map(move |channel| change(harness, channel, start, end) as f32);
    let mut numbers: Vec<f32> = [from, before.unwrap_or(from), to].into_iter().flat_map(|it| way(from, it)).collect();
    numbers.extend(way(from, to).zip(way(to, after.unwrap_or(to))).map(|(first, second)| first + second));
    numbers.extend(held.iter().flat_map(|thing| way(from, thing)));
    let rows: Vec<&[f32]> = numbers.chunks(width).collect();
    let path = Path {
        from: rows[0],
        before: before.and(Some(rows[1])),
        to: rows[2],
        after: after.and(Some(rows[3])),
        ticks: &rows[4..],
    };

    // A position's coordinates are judged together, and every other channel on its own.
    let coordinates = harness.channels.iter().filter(|channel| channel.class == Class::Position).count();
    let groups = std::iter::once(0..coordinates).chain((coordinates..width).map(|at| at..at + 1));
    let steps = groups.map(|group| path.step(group.clone(), group.map(|at| unit(from, to, at)).fold(0.0, f32::max)));
    let steps = steps.filter(|step| step.length > 0.0 || !step.is_held()).collect();
    Motion { subject, window, from, to, held, steps, is_unique: frame.links.is_unique[draw] }.judge(tally)
}

struct Motion<'a> {
    subject: &'a Subject<'a>,
    window: &'a Window<'a>,
    from: &'a Thing,
    to: &'a Thing,
    held: Vec<&'a Thing>,
    /// Those in which anything changes.
    steps: Vec<Step<'a>>,
    is_unique: bool,
}

impl Motion<'_> {
    fn judge(&self, tally: &mut Tally) -> PoseMotion {
        for channel in self.steps.iter().flat_map(|step| step.numbers.clone()) {
            tally.moved |= u32::from(!self.holds(channel)) << channel;
        }
        if let Some(jump) = self.steps.iter().find(|step| step.is_jump()) {
            tally.counts.jumps += 1;
            tally.counts.blended_jumps += u64::from(self.is_unique && jump.sweeps_the_gap());
            // A jump in one channel is no reason for another to leave a value that both frames show.
            let stray = self.first_stray(|step| self.is_unique && step.length == 0.0);
            return PoseMotion { stray, ..PoseMotion::default() };
        }
        // In a crowd, what lies in the next frame may be a newcomer that has taken this one's place.
        let is_sure = self.is_unique || self.steps.iter().all(|step| step.is_confirmed() || step.is_smooth());
        let is_rough = |step: &Step<'_>| !step.is_smooth() && (is_sure || step.is_held() && step.is_confirmed());
        let has_no_history = self.steps.iter().all(|step| step.pace().is_none() && step.is_held());
        let rough: Vec<_> = self.steps.iter().map(|step| is_rough(step) || has_no_history && step.moves()).collect();
        for (step, &is_rough) in self.steps.iter().zip(&rough).filter(|&(_, &is_rough)| is_sure || is_rough) {
            self.note_standstills(step, is_rough, tally);
        }
        let is_rough = rough.contains(&true);
        let moves = is_sure && self.steps.iter().any(Step::moves);
        let stray = self.first_stray(|step| self.is_unique || is_sure && step.carries_on() == Some(false));
        PoseMotion { moves, is_rough, stray, miss: self.miss() }
    }

    fn first_stray(&self, is_suspect: impl Fn(&Step<'_>) -> bool) -> Option<(u32, Finding)> {
        let mut suspects = self.steps.iter().filter(|step| is_suspect(step));
        suspects.find_map(|step| step.stray(self.leeway(step))).map(|stray| self.finding(stray))
    }

    /// A packet's path is too crooked to show a small error in one part of its motion, but a pose's is not.
    fn miss(&self) -> Miss {
        let (harness, mut miss) = (self.subject.harness, Miss::default());
        for step in self.steps.iter().filter(|step| !self.is_rescaled() && !step.is_held()) {
            for channel in step.numbers.clone() {
                let (part, whole) = match (harness.channels[channel].class, harness.full_turn) {
                    (Class::Position, _) => (&mut miss.travel, step.length),
                    (Class::Turn, Some(turn)) => (&mut miss.outline, turn as f32 / std::f32::consts::TAU),
                    (Class::Scale, _) => (&mut miss.outline, self.from.pose[channel].abs()),
                    _ => continue,
                };
                *part = part.max(step.off_curve(channel) / whole.max(step.length).max(step.unit));
            }
        }
        miss
    }

    fn is_rescaled(&self) -> bool {
        !self.subject.tasks.contains_key(&self.from.kind.task) || self.subject.runs_every_tick(self.from.kind.task)
    }

    fn holds(&self, channel: usize) -> bool {
        self.held.iter().all(|thing| thing.pose[channel] == self.from.pose[channel])
    }

    fn leeway(&self, step: &Step<'_>) -> f32 {
        let harness = self.subject.harness;
        let class = harness.channels[step.numbers.start].class;
        let wobble = harness.full_turn.filter(|_| class == Class::Turn).map_or(0.0, |turn| turn * WOBBLE);
        step.leeway() + wobble as f32 + if self.is_rescaled() { self.subject.tolerance_of(class) as f32 } else { 0.0 }
    }

    fn finding(&self, Stray { tick, number: channel, jitters }: Stray) -> (u32, Finding) {
        let problem = if jitters {
            "a thing jitters: it moves back between frames"
        } else {
            "a thing does not lie between its two frames"
        };
        let way = format!("{} to {}", self.from.pose[channel], self.to.pose[channel]);
        let values: Vec<_> = self.held.iter().map(|thing| thing.pose[channel].to_string()).collect();
        let finding = Finding::new(problem, self.subject.name_of_channel(self.from, channel), way, values.join(", "));
        (tick as u32 + 1, finding.in_task(self.from.kind.task).about(Focus::Pose(self.from.identity(), channel)))
    }

    fn note_standstills(&self, step: &Step<'_>, is_rough: bool, tally: &mut Tally) {
        for channel in step.numbers.clone() {
            let has_way = step.path.to[channel].abs() > JUMP_FACTOR as f32 * step.unit;
            if has_way && self.holds(channel) && tally.is_news(channel, is_rough) {
                let values = [self.from.pose[channel], self.to.pose[channel]];
                let moment = Moment::new(self.window.frame.number, 1, Focus::Pose(self.from.identity(), channel));
                tally
                    .standstills
                    .insert(channel, Standstill { moment, values, is_rough, field: self.field_holding(values) });
            }
        }
    }

    fn field_holding(&self, values: [f32; 2]) -> Option<Field> {
        let task = self.subject.tasks.get(&self.from.kind.task).copied();
        let (now, next) = (&self.window.frame.first().tick, &self.window.next?.first().tick);
        let nodes = [&now.calls[self.from.call?], &next.calls[self.to.call?]].map(|call| shown(task, call));
        let declared =
            task.and_then(|task| task.node.as_ref()).into_iter().flat_map(|node| node.fields.values().copied());
        let any = [Scalar::I16, Scalar::F32, Scalar::U8].into_iter().flat_map(|scalar| {
            (0..nodes[0].len() as u32).step_by(scalar.size() as usize).map(move |offset| Field { scalar, offset })
        });
        let read =
            |node: &[u8], field: &Field| Some(field.scalar.read(node.get(field.offset as usize..)?)?.float() as f32);
        declared.chain(any).find(|field| nodes.map(|node| read(node, field)) == values.map(Some))
    }
}
