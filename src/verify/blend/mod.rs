//! Judges frames whose ticks show moved copies of their packets.
//!
//! It sees only the stock frames and the packets on the screen. Where a packet comes from is worked out from its ticks.
//! A blended frame's go from the last frame's picture to its own. Those of a frame that looks ahead go from its own to the
//! next, and are judged in the same way with time reversed.

mod faults;
mod figure;
mod lineup;
mod origins;
mod surfaces;
mod tracking;
pub mod trails;

use std::collections::BTreeMap;

use self::figure::Figure;
use super::Subject;
use super::motion::Tally;
use super::polygon::Command;
use super::recording::{Kind, Tick};
use super::verdict::{Finding, Trail};

/// Follows one trial's frames.
#[derive(Default)]
pub struct Blend {
    pub tallies: BTreeMap<Kind, Tally>,
    /// The most ticks that a frame has taken to be shown as the game drew it.
    pub lag: u32,
    /// Whether any packet has been moved.
    pub has_moved: bool,
    /// Every packet's, in a run that is kept for a report.
    pub trails: Option<Vec<Trail>>,
    /// Its motion is counted once the next is known.
    last: Frame,
    /// The motions of the frame before that, if it looked ahead. What is on its last frame may go on by one of them.
    carried: faults::Motions,
}

#[derive(Default)]
struct Frame {
    number: u32,
    is_ahead: bool,
    /// Whether its tasks were told to stand still. None if none ran.
    is_frozen: Option<bool>,
    figures: Vec<Figure>,
}

impl Blend {
    pub fn new(keeps_trails: bool) -> Blend {
        Blend { trails: keeps_trails.then(Vec::new), ..Blend::default() }
    }

    /// Gives what is wrong, with its frame and tick. `commands` has those of each of the stock frame's packets.
    pub fn add(
        &mut self,
        subject: &Subject<'_>,
        number: u32,
        (stock, commands): (&Tick, &[Vec<Command<'_>>]),
        ticks: &[Tick],
    ) -> Vec<(u32, u32, Finding)> {
        if number != self.last.number + 1 {
            self.finish(subject);
        }
        let lineup = match lineup::of(subject, stock, commands, ticks) {
            Ok(lineup) => lineup,
            Err((tick, finding)) => {
                // Nothing else can judge such a frame's motion either.
                self.has_moved = true;
                self.lag = if subject.looks_ahead { self.lag } else { ticks.len() as u32 - 1 };
                return vec![(number, tick, *finding)];
            }
        };
        let figures = figure::read(subject, stock, commands, &lineup);
        self.lag = self.lag.max(lineup.lag);
        self.has_moved |= figures.iter().any(|figure| !figure.ticks.is_empty());

        let is_frozen = stock.calls.first().map(|call| call.frozen);
        let (mut frame, last, mut found) =
            (Frame { number, is_ahead: lineup.is_ahead, is_frozen, figures }, &mut self.last, Vec::new());
        // No look ahead can foresee the start or the end of a pause.
        let is_unforeseen = last.is_ahead && last.is_frozen != is_frozen;
        if last.is_ahead {
            let fault = faults::find(&frame.figures, &mut last.figures, &self.carried).filter(|_| !is_unforeseen);
            if last.is_frozen.is_some() {
                self.carried = faults::motions(&last.figures);
            }
            found.extend(fault.map(|(tick, finding)| (last.number, ticks.len() as u32 - 1 - tick, finding)));
        }
        if !frame.is_ahead {
            let fault = faults::find(&last.figures, &mut frame.figures, &faults::Motions::new());
            found.extend(fault.map(|(tick, finding)| (number, tick, finding)));
        }
        if !is_unforeseen {
            tracking::link(last, &mut frame);
        }
        self.trails.iter_mut().for_each(|kept| trails::extend(subject, &mut frame, kept));
        self.finish(subject);
        self.last = frame;
        found
    }

    /// Counts the last frame, and forgets it.
    pub fn finish(&mut self, subject: &Subject<'_>) {
        let between = u64::from(subject.harness.profile.ratio) - 1;
        tracking::count(&std::mem::take(&mut self.last), between, &mut self.tallies);
    }
}
