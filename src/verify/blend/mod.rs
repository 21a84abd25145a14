//! Judges blended frames, whose ticks go from the last frame's picture to this one's.
//!
//! It sees only the stock frames and the packets on the screen. Where a packet comes from is worked out from its ticks.

mod faults;
mod figure;
mod lineup;
mod origins;
mod tracking;

use std::collections::BTreeMap;

pub use lineup::Reading;

use self::figure::Figure;
use super::Subject;
use super::motion::Tally;
use super::recording::{Kind, Tick};
use super::verdict::Finding;

/// Follows one trial's blended frames.
#[derive(Default)]
pub struct Blend {
    pub tallies: BTreeMap<Kind, Tally>,
    /// The last frame's number. Its motion is counted once the next is known.
    number: u32,
    last: Vec<Figure>,
}

/// What a frame's ticks came to.
pub struct Shown {
    /// The first tick that shows the frame as the game drew it.
    pub lag: u32,
    /// The first thing that is wrong, with its tick.
    pub fault: Option<(u32, Finding)>,
}

impl Blend {
    /// `readings` has one for each of the stock frame's packets.
    pub fn add(
        &mut self,
        subject: &Subject<'_>,
        number: u32,
        (stock, readings): (&Tick, &[Reading<'_>]),
        ticks: &[Tick],
    ) -> Shown {
        if number != self.number + 1 {
            self.finish(subject);
        }
        let lineup = match lineup::of(subject, stock, readings, ticks) {
            Ok(lineup) => lineup,
            Err((tick, fault)) => return Shown { lag: ticks.len() as u32 - 1, fault: Some((tick, *fault)) },
        };
        let mut figures = figure::read(subject, stock, readings, &lineup);
        origins::find(&self.last, &mut figures);
        let fault = faults::find(&self.last, &mut figures);
        let between = ticks.len() as u64 - 1;
        tracking::link(&mut self.last, &mut figures);
        tracking::count(self.number, between, &self.last, &mut self.tallies);
        (self.number, self.last) = (number, figures);
        Shown { lag: lineup.lag, fault }
    }

    /// Counts the last frame, which no blended frame follows.
    pub fn finish(&mut self, subject: &Subject<'_>) {
        let between = u64::from(subject.harness.profile.ratio) - 1;
        tracking::count(self.number, between, &std::mem::take(&mut self.last), &mut self.tallies);
    }
}
