//! Adds `patches/pacer.asm` to a plan, fitted to one game's loop.

use super::fast_forward;
use crate::Result;
use crate::expr::{Expr, Op};
use crate::intercept::{Site, signature};
use crate::plan::Builder;
use crate::retime::clock::{self, ACTIVE, BEAT};
use crate::rules::pacing::PacerRule;
use crate::rules::{Located, Names, Rule, RuleSet};
use crate::x86::formula::Listing;

const SOURCE: &str = include_str!("../../../patches/pacer.asm");
const DWORDS: [&str; 8] =
    [ACTIVE, BEAT, "qs_aside", "qs_idle", "qs_next_phase", "qs_loop_return", "qs_on_schedule", "qs_remainder"];
const COUNTS: [&str; 4] = ["qs_frequency", "qs_now", "qs_deadline", "qs_last_pass"];
const KERNEL32: [&str; 3] = ["QueryPerformanceCounter", "QueryPerformanceFrequency", "Sleep"];
/// Lateness of up to this many milliseconds is made up for. It covers two of the steps that Windows sleeps in
/// when it ignores a request for finer ones.
const LONGEST_CATCH_UP: u32 = 33;

/// The rule that has the pacer.
pub struct Pacer<'a> {
    /// The rule.
    pub rule: &'a Rule,
    /// Its `pacer`.
    pub keys: &'a Located<PacerRule>,
}

impl<'a> Pacer<'a> {
    /// The pacer of `rule`, if it has one.
    pub fn of(rule: &'a Rule) -> Option<Pacer<'a>> {
        Some(Pacer { rule, keys: rule.file.pacer.as_ref()? })
    }

    /// Checks all that can be checked without an exe.
    pub fn check(&self) -> Result<()> {
        let keys = self.keys;
        let optional = [&keys.steps_in, &keys.resets_at, &keys.elapsed_ms].into_iter().flatten();
        for formula in [&keys.pass, &keys.limiter].into_iter().chain(optional) {
            self.rule.names.resolve(formula, |_| None)?;
        }
        self.condition().map(drop)
    }

    /// Hooks the loop and its limiter. Each pass ends by running the `undoers`.
    pub fn install(&self, rules: &RuleSet, undoers: &[String], builder: &mut Builder<'_>) -> Result<()> {
        let (keys, names, ratio, fps) = (self.keys, &self.rule.names, self.rule.ratio, rules.fps);
        builder.begin(&self.rule.name, "pacer", &keys.origin);
        builder.explain(format!(
            "the loop runs {fps} times a second, and the game advances on 1 of every {ratio} of these ticks"
        ));
        if let Some(condition) = &keys.condition {
            builder.explain(format!("every hook stands aside outside {}, and unless {condition}", keys.pass));
        }
        clock::reserve(builder);
        DWORDS.iter().for_each(|label| builder.reserve(label, 4));
        COUNTS.iter().for_each(|label| builder.reserve(label, 8));

        let mut glue = self.condition()?;
        let game_loop = Site::Entry(builder.address(names, &keys.pass)?).attach(builder, "qs_loop")?;
        let limiter = Site::LastCall(builder.address(names, &keys.limiter)?);
        let signature = signature(self.rule, rules.profile.as_ref(), limiter.function(builder), keys.pops);
        let (pops, game_limiter) =
            (signature.map_err(|error| keys.blame(error))?.pops, limiter.attach(builder, "qs_limiter")?);
        glue.line(format_args!("qs_game_loop:\njmp {game_loop}\nqs_game_limiter:\njmp {game_limiter}"));
        glue.line(format_args!("qs_advance:\n{}\nret\nqs_end_pass:", clock::advance(ratio)));
        undoers.iter().for_each(|undoer| glue.line(undoer));
        glue.line("ret\nqs_store_elapsed:");
        match &keys.elapsed_ms {
            Some(elapsed) => glue.line(format_args!("fstp qword ptr [{}]\nret", builder.address(names, elapsed)?)),
            None => glue.line("fstp st(0)\nret"),
        }
        glue.line(
            builder.import_thunks("kernel32.dll", &KERNEL32)
                + &builder.import_thunks("winmm.dll", &["timeBeginPeriod"]),
        );
        if let Some(function) = &keys.steps_in {
            builder.explain(format!("a pass that does not call {function} is paused, and uses up no tick"));
            let original = Site::Entry(builder.address(names, function)?).attach(builder, "qs_stepped")?;
            glue.line(format_args!("qs_stepped:\ncall qs_resume\njmp {original}"));
        }
        if let Some(site) = &keys.resets_at {
            builder.explain(format!("all that the hooks remember is dropped at {site}"));
            let original = Site::Entry(builder.address(names, site)?).attach(builder, "qs_scene")?;
            glue.line(format_args!("qs_scene:\ncall qs_reset\njmp {original}"));
        }
        let rushed_fps = fps / ratio * fast_forward::speed(ratio);
        let constants = Names::default().with_numbers([
            ("FPS", fps),
            ("RUSHED_FPS", rushed_fps),
            ("RUSHED_SPEED", fast_forward::speed(ratio)),
            ("RATIO", ratio),
            ("CAN_PAUSE", keys.steps_in.is_some().into()),
            ("LIMITER_POPS", pops.0),
            ("LONGEST_WAIT", 1000 / rushed_fps + 2),
            ("LONGEST_CATCH_UP", LONGEST_CATCH_UP),
        ]);
        [SOURCE, &glue.text].into_iter().try_for_each(|text| builder.add_text(&constants, text))
    }

    /// The routine that tests `if`, and gives 0 or 1.
    fn condition(&self) -> Result<Listing> {
        let mut listing = Listing::default();
        let condition = self.keys.condition.as_ref().map(|test| self.rule.names.resolve(test, |_| None)).transpose()?;
        let holds = condition.map_or(Expr::Int(1), |test| Expr::binary(Op::Ne, test, Expr::Int(0)));
        listing.line("qs_is_paced:");
        listing.int(&holds).map_err(|error| self.keys.blame(error))?;
        listing.line("ret");
        Ok(listing)
    }
}
