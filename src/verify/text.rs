//! A verdict as text.

use std::fmt::{self, Display, Write};

use anstyle::AnsiColor;
use indexmap::IndexMap;
use serde::Serialize;

use super::state::CHANGES;
use super::verdict::{Hook, Mismatch, Outcome, Shown, Status, Verdict, shareable};

/// The most mismatches of one effect, or warnings about hooks, that the text lists.
const MAX_LISTED: usize = 8;

impl Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "frame {}, tick {}", self.frame, self.tick)?;
        if let Some(task) = &self.task {
            write!(f, ", task {task}")?;
        }
        if !self.trial.is_empty() {
            write!(f, " ({})", self.trial)?;
        }
        write!(f, ": {}\n  {}: stock {}, ", self.problem, self.field, self.stock)?;
        match &self.law {
            Some(place) => write!(f, "by the law {} ({})", self.patched, shareable(place)),
            None => write!(f, "patched {}", self.patched),
        }
    }
}

impl Verdict {
    /// The verdict in a line, which claims only what was measured.
    pub fn summary(&self) -> String {
        let names = |status| {
            let effects = self.effects.iter().filter(|effect| effect.status == status);
            let names: Vec<_> = effects.map(|effect| printable(&effect.name)).collect();
            match names.len().checked_sub(MAX_LISTED).filter(|&more| more > 0) {
                Some(more) => format!("{} and {more} more", names[..MAX_LISTED].join(", ")),
                None => names.join(", "),
            }
        };
        match (self.status, &self.could_not_verify) {
            (_, Some(reason)) if self.effects.is_empty() => format!("could not verify: {reason}"),
            (_, Some(reason)) => format!("not verified: {reason}"),
            (Status::Failed, _) => format!("verification failed: {}", names(Status::Failed)),
            (Status::CouldNotVerify, _) => format!("could not verify: {}", names(Status::CouldNotVerify)),
            (Status::Passed, _) => {
                let rate = match self.paced_fps {
                    Some(_) => format!("{} fps", self.fps),
                    None => format!("{} ticks to a frame, with no pacer timed", self.ticks_per_frame),
                };
                let frames: u32 = self.effects.iter().map(|effect| effect.frames).sum();
                let coverage = match (self.hooks.iter().filter(|hook| hook.ran).count(), self.hooks.len()) {
                    (_, 0) => String::new(),
                    (ran, all) if ran == all => "; every hook ran".to_owned(),
                    (ran, all) => format!("; {ran} of {all} hooks ran, and the rest are not verified"),
                };
                format!("verified at {rate}: {frames} frames with 0 mismatches{coverage}")
            }
        }
    }

    /// The hooks that never ran, by rule, with the number that the rule has in all.
    pub fn idle_hooks(&self) -> Vec<(&str, Vec<&Hook>, usize)> {
        let mut by_rule = IndexMap::<&str, (Vec<&Hook>, usize)>::new();
        for hook in &self.hooks {
            let (idle, all) = by_rule.entry(&hook.rule).or_default();
            idle.extend((!hook.ran).then_some(hook));
            *all += 1;
        }
        by_rule
            .into_iter()
            .filter(|(_, (idle, _))| !idle.is_empty())
            .map(|(rule, (idle, all))| (rule, idle, all))
            .collect()
    }

    /// The findings of the effects that did not pass, and then a row for every effect.
    pub fn table(&self) -> String {
        let mut text: String =
            self.effects.iter().filter(|effect| effect.status != Status::Passed).map(Outcome::to_string).collect();
        let _ = self.write_coverage(&mut text);
        let width = self.name_width().max("name".len());
        let _ = writeln!(text, "\neffect  {:width$}  {:16}  shown     smooth share  lag", "name", "result");
        for effect in &self.effects {
            let (id, name) = (effect.id.map(|id| id.to_string()).unwrap_or_default(), printable(&effect.name));
            let (status, shown, share) = (effect.status, effect.shown.to_string(), effect.share_text());
            let _ = writeln!(text, "{id:>6}  {name:width$}  {status:16}  {shown:8}  {share:12}  {}", effect.lag_text());
        }
        text
    }

    fn name_width(&self) -> usize {
        self.effects.iter().map(|effect| effect.name.chars().count()).max().unwrap_or(0)
    }

    fn write_coverage(&self, out: &mut impl Write) -> fmt::Result {
        // The list is cut short, and a rule that ran in part is the greater surprise.
        let mut idle = self.idle_hooks();
        idle.sort_by_key(|(_, idle, all)| idle.len() == *all);
        let counts = idle.iter().map(|(rule, idle, all)| format!("{} {} of {all}", printable(rule), idle.len()));
        let mut counts: Vec<_> = counts.take(2 * MAX_LISTED).collect();
        counts.extend((idle.len() > counts.len()).then(|| "and more".to_owned()));
        if !counts.is_empty() && !self.effects.is_empty() {
            writeln!(out, "hooks that never ran (--format json names each): {}", counts.join(", "))?;
        }
        self.warnings.iter().take(MAX_LISTED).try_for_each(|warning| writeln!(out, "warning: {}", printable(warning)))
    }
}

/// Each effect and its findings, with colours for a terminal. [`Verdict::summary`] is left to the caller.
impl Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.name_width();
        self.effects.iter().try_for_each(|effect| write!(f, "{effect:width$}"))?;
        self.write_coverage(f)
    }
}

impl Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Status::Passed => "passed",
            Status::CouldNotVerify => "could not verify",
            Status::Failed => "FAILED",
        })
    }
}

impl Display for Shown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Outcome {
    /// Why it did not pass, in a line: its first mismatch, or what stopped the run. Empty if it passed.
    pub fn why(&self) -> String {
        let mismatch = self.details.first().map(|mismatch| mismatch.to_string().replace("\n  ", "; "));
        printable(&mismatch.or(self.could_not_verify.clone()).unwrap_or_default())
    }

    /// The smooth share to two places.
    pub fn share_text(&self) -> String {
        self.smooth_share.map_or("not measured".to_owned(), two_places)
    }

    /// How late its frames are shown.
    pub fn lag_text(&self) -> String {
        match self.lag_ticks {
            None => "not measured".to_owned(),
            Some(0) => "none".to_owned(),
            Some(1) => "1 tick".to_owned(),
            Some(ticks) => format!("{ticks} ticks"),
        }
    }
}

impl Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let colour = match self.status {
            Status::Passed => AnsiColor::Green,
            Status::CouldNotVerify => AnsiColor::Yellow,
            Status::Failed => AnsiColor::Red,
        };
        let style = colour.on_default().bold();
        f.pad(&printable(&self.name))?;
        write!(f, "  {style}{}{style:#}", self.status)?;
        if self.status != Status::CouldNotVerify {
            let plural = if self.mismatches == 1 { "" } else { "es" };
            write!(f, "  {} frames, {} mismatch{plural}", self.frames, self.mismatches)?;
        }
        if self.status == Status::Passed {
            let lag = match self.lag_ticks {
                None => String::new(),
                Some(0) => ", no lag".to_owned(),
                Some(_) => format!(", a lag of {}", self.lag_text()),
            };
            write!(f, ", smooth share {}{lag}, {}", self.share_text(), self.shown)?;
        }
        writeln!(f)?;
        let errors = self.errors.iter().map(|errors| {
            let errors: Vec<_> = errors.iter().map(|(class, error)| format!("{class} {}", *error as f32)).collect();
            format!("largest errors: {}", errors.join(", "))
        });
        let unlisted = self.details.len().checked_sub(MAX_LISTED).filter(|&count| count > 0);
        let is_uneven = self.kinds.iter().any(|it| it.is_below(0.9)) && self.kinds.iter().any(|it| !it.is_below(0.1));
        let shares = (self.status == Status::Passed && is_uneven && self.kinds.len() > 1).then(|| {
            let shares =
                self.kinds.iter().filter_map(|kind| Some(format!("{} {}", kind.name, two_places(kind.smooth_share?))));
            format!("smooth shares: {}", shares.collect::<Vec<_>>().join(", "))
        });
        let leaks = |mismatch: &Mismatch| mismatch.problem == CHANGES && mismatch.function.is_none();
        let help = "help: if that address is the packet cursor, give it as `cursor`; otherwise list it under `writes`";
        let mut notes = errors
            .chain(shares)
            .chain(self.details.iter().take(MAX_LISTED).map(Mismatch::to_string))
            .chain(unlisted.map(|count| format!("and {count} more; --format json lists them all")))
            .chain(self.details.iter().any(leaks).then(|| help.to_owned()))
            .chain(self.could_not_verify.clone())
            .chain(self.warnings.iter().map(|warning| format!("warning: {warning}")));
        notes.try_for_each(|note| note.lines().try_for_each(|line| writeln!(f, "  {}", printable(line))))
    }
}

/// Rounded down, so that 1.00 means all.
fn two_places(share: f64) -> String {
    format!("{:.2}", (share * 100.0).floor() / 100.0)
}

/// Names come from rules and exes, and must not command the terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
