//! Judges how a few numbers that belong together, such as a position's coordinates, go from one frame to the next.

use std::ops::Range;

/// A jump is this many times the steps on either side of it.
pub const JUMP_FACTOR: f64 = 4.0;
/// How far from its share of the way a smooth thing may be, as a part of the step.
const SLACK: f32 = 0.1;
/// Likewise for a long step whose curve is known from the frames on both sides.
const CLOSE_SLACK: f32 = 0.03;
/// How much further than a parabola a tight turn may bend.
const OVERBEND: f32 = 1.3;

/// How much the bends at a step's two ends may differ, as a part of the greater, for its curve to be known.
const EVEN_BEND: f32 = 0.35;

/// The numbers of one thing in a frame, on the ticks after it, and in the frames round it where it is known.
#[derive(Clone, Copy)]
pub struct Path<'a> {
    pub before: Option<&'a [f32]>,
    pub from: &'a [f32],
    pub ticks: &'a [&'a [f32]],
    pub to: &'a [f32],
    pub after: Option<&'a [f32]>,
}

/// Some of a path's numbers. Every distance is that of the number that is furthest off.
pub struct Step<'a> {
    pub path: Path<'a>,
    pub numbers: Range<usize>,
    /// What rounding may add to any of them.
    pub unit: f32,
    pub length: f32,
}

/// A number that is not where it should be on a tick.
#[derive(Clone, Copy)]
pub struct Stray {
    /// Its index in [`Path::ticks`].
    pub tick: usize,
    pub number: usize,
    /// Whether it lies between the two frames, but has moved back.
    pub jitters: bool,
}

impl<'a> Path<'a> {
    pub fn step(self, numbers: Range<usize>, unit: f32) -> Step<'a> {
        let length = largest(numbers.clone(), |at| (self.to[at] - self.from[at]).abs());
        Step { path: self, numbers, unit, length }
    }

    /// Each tick's numbers, with its share of the frame.
    fn shares(self) -> impl Iterator<Item = (&'a [f32], f32)> {
        let ratio = (self.ticks.len() + 1) as f32;
        self.ticks.iter().enumerate().map(move |(index, &tick)| (tick, (index + 1) as f32 / ratio))
    }

    /// The least and greatest that a number may be at `share` of the way: on the straight line, or on the parabola
    /// through either neighbouring frame, since what turns or speeds up leaves the line.
    fn bounds(&self, at: usize, share: f32) -> (f32, f32) {
        let [early, late] = self.bends(at).map(|bend| bend.unwrap_or(0.0));
        let (line, bend) = (self.line(at, share), OVERBEND * share * (share - 1.0) / 2.0);
        (line + bend * early.max(late).max(0.0), line + bend * early.min(late).min(0.0))
    }

    fn line(&self, at: usize, share: f32) -> f32 {
        self.from[at] + share * (self.to[at] - self.from[at])
    }

    /// How much a number's step changes as this one starts, and as it ends.
    fn bends(&self, at: usize) -> [Option<f32>; 2] {
        let step = self.to[at] - self.from[at];
        [self.before.map(|it| step - (self.from[at] - it[at])), self.after.map(|it| it[at] - self.to[at] - step)]
    }
}

fn largest(numbers: Range<usize>, of: impl Fn(usize) -> f32) -> f32 {
    numbers.fold(0.0, |most, at| of(at).max(most))
}

fn outside(value: f32, (low, high): (f32, f32)) -> f32 {
    (low - value).max(value - high).max(0.0)
}

impl Step<'_> {
    fn distance(&self, from: &[f32], to: &[f32]) -> f32 {
        largest(self.numbers.clone(), |at| (to[at] - from[at]).abs())
    }

    /// Whether it goes far enough for a tick to show part of the way.
    pub fn moves(&self) -> bool {
        self.length >= 2.0 * self.unit
    }

    /// Whether every tick shows the frame's own numbers.
    pub fn is_held(&self) -> bool {
        self.path.ticks.iter().all(|tick| tick[self.numbers.clone()] == self.path.from[self.numbers.clone()])
    }

    /// Whether every tick has covered its share of the way.
    pub fn is_smooth(&self) -> bool {
        if self.is_held() {
            return !self.moves();
        }
        let path = &self.path;
        let close = path.before.and(path.after).map_or(f32::MAX, |_| CLOSE_SLACK * self.length + 2.0 * self.unit);
        let allowed = close.min(SLACK * self.length) + self.unit;
        let is_on_its_way = |(tick, share): (&[f32], f32)| {
            self.numbers.clone().all(|at| outside(tick[at], path.bounds(at, share)) <= allowed)
        };
        self.is_straight(allowed) || path.shares().all(is_on_its_way)
    }

    /// Whether every tick is this close to the straight line. Most are, and that is quick to tell.
    fn is_straight(&self, allowed: f32) -> bool {
        let path = &self.path;
        path.shares()
            .all(|(tick, share)| self.numbers.clone().all(|at| (tick[at] - path.line(at, share)).abs() <= allowed))
    }

    /// How far its ticks keep to one side, beyond rounding, of the curve of a number that bends evenly through four frames.
    pub fn off_curve(&self, at: usize) -> f32 {
        let [Some(early), Some(late)] = self.path.bends(at) else { return 0.0 };
        if (early - late).abs() > EVEN_BEND * early.abs().max(late.abs()) + 2.0 * self.unit {
            return 0.0;
        }
        let misses = self.path.shares().map(|(tick, share)| {
            let [a, b] = [early, late].map(|bend| bend * share * (share - 1.0) / 2.0);
            let aside = tick[at] - self.path.line(at, share);
            aside - aside.clamp(a.min(b), a.max(b))
        });
        // Rounding in what the number is worked out from puts the ticks on either side.
        let (least, most) = misses.fold((f32::MAX, f32::MIN), |(least, most), it| (least.min(it), most.max(it)));
        if least * most > 0.0 { (most.max(-least) - self.unit).max(0.0) } else { 0.0 }
    }

    /// The larger of the steps on either side of it, if one is known.
    pub fn pace(&self) -> Option<f32> {
        self.neighbours().map(|(start, end)| self.distance(start, end)).reduce(f32::max)
    }

    pub fn is_jump(&self) -> bool {
        self.pace().is_some_and(|pace| self.length > JUMP_FACTOR as f32 * (pace + self.unit))
    }

    /// Whether a tick of this jump shows the thing in the gap.
    pub fn sweeps_the_gap(&self) -> bool {
        let Path { before, from, ticks, to, after } = self.path;
        let allowed = self.pace().unwrap_or(0.0) + SLACK * self.length;
        before.and(after).is_some()
            && ticks.iter().any(|at| self.distance(from, at).min(self.distance(at, to)) > allowed)
    }

    /// Whether it goes far further from one tick to the next than between any other two, as a colour that wraps does.
    pub fn lurches(&self) -> bool {
        let starts = std::iter::once(self.path.from).chain(self.path.ticks.iter().copied());
        let mut hops: Vec<f32> = starts.zip(self.path.ticks).map(|(from, to)| self.distance(from, to)).collect();
        hops.sort_by(f32::total_cmp);
        hops.last_chunk().is_some_and(|[second, first]| *first > JUMP_FACTOR as f32 * (second + self.unit))
    }

    /// Whether the step before or after it is much the same, which shows that its two ends are one thing.
    pub fn is_confirmed(&self) -> bool {
        self.neighbours().any(|(start, end)| self.swerve(start, end) <= 0.4 * self.length + self.unit)
    }

    /// Whether the step before or after it differs by no more than this part of the longer of the two.
    pub fn turns_by_at_most(&self, part: f32) -> bool {
        let allowed = |start, end| part * self.length.max(self.distance(start, end)) + self.unit;
        self.neighbours().any(|(start, end)| self.swerve(start, end) <= allowed(start, end))
    }

    /// The ends of the steps on either side of it that are known.
    fn neighbours(&self) -> impl Iterator<Item = (&[f32], &[f32])> {
        let Path { before, from, to, after, .. } = self.path;
        before.map(|before| (before, from)).into_iter().chain(after.map(|after| (to, after)))
    }

    fn swerve(&self, start: &[f32], end: &[f32]) -> f32 {
        largest(self.numbers.clone(), |at| (end[at] - start[at] - (self.path.to[at] - self.path.from[at])).abs())
    }

    /// Whether the ticks go on roughly as the thing was going, or stay behind that. Unknown without the frame before.
    pub fn carries_on(&self) -> Option<bool> {
        let (before, from) = (self.path.before?, self.path.from);
        let allowed = 0.5 * self.distance(before, from) + 3.0 * self.unit;
        Some(self.path.shares().all(|(tick, share)| {
            self.numbers.clone().all(|at| {
                let ahead = from[at] + 2.0 * share * (from[at] - before[at]);
                outside(tick[at], (from[at].min(ahead), from[at].max(ahead))) <= allowed
            })
        }))
    }

    /// The first number that lies further than `allowed` outside its two frames, or falls back by more than that.
    pub fn stray(&self, allowed: f32) -> Option<Stray> {
        if self.is_straight(allowed / 2.0) {
            return None;
        }
        let Path { from, ticks, to, .. } = self.path;
        self.path.shares().enumerate().find_map(|(tick, (values, share))| {
            self.numbers.clone().find_map(|number| {
                let (value, curve) = (values[number], self.path.bounds(number, share));
                let between = |start: f32| (start.min(to[number]).min(curve.0), start.max(to[number]).max(curve.1));
                let is_between = outside(value, between(from[number])) <= allowed;
                let jitters = ticks[..tick].iter().any(|earlier| outside(value, between(earlier[number])) > allowed);
                (!is_between || jitters).then_some(Stray { tick, number, jitters: is_between })
            })
        })
    }

    /// How far a thing may stray before it is wrong, and not only rough.
    pub fn leeway(&self) -> f32 {
        2.0 * SLACK * self.length + 4.0 * self.unit
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_smooth([before, from, to, after]: [f32; 4], ticks: &[f32]) -> bool {
        let ticks: Vec<&[f32]> = ticks.chunks(1).collect();
        let path = Path { before: Some(&[before]), from: &[from], ticks: &ticks, to: &[to], after: Some(&[after]) };
        path.step(0..1, 1.0).is_smooth()
    }

    #[test]
    fn a_line_and_the_top_of_an_arc_are_smooth_and_standing_still_is_not() {
        assert!(is_smooth([0.0, 40.0, 80.0, 120.0], &[50.0, 60.0, 70.0]));
        assert!(is_smooth([0.0, 80.0, 80.0, 0.0], &[87.5, 90.0, 87.5]));
        assert!(!is_smooth([0.0, 40.0, 80.0, 120.0], &[45.0, 50.0, 55.0]));
        assert!(!is_smooth([90.0, 0.0, 90.0, 0.0], &[0.0; 15]));
    }
}
