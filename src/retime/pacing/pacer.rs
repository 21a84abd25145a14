//! Adds `patches/pacer.asm` to a plan, fitted to one game's loop.

use crate::Result;
use crate::expr::{Expr, Op};
use crate::plan::Builder;
use crate::retime::clock;
use crate::rules::pacing::PacerRule;
use crate::rules::{Located, Names, Rule};
use crate::x86::formula::Listing;

/// A dword that is 1 during a paced pass of the loop, and 0 at all other times.
pub const ACTIVE: &str = "qs_active";
/// A dword that counts the passes of a frame as the phase does, but also while the game is paused.
pub const BEAT: &str = "qs_beat";

const SOURCE: &str = include_str!("../../../patches/pacer.asm");
const DWORDS: [&str; 8] =
    [ACTIVE, BEAT, "qs_aside", "qs_idle", "qs_next_phase", "qs_loop_return", "qs_on_schedule", "qs_remainder"];
const COUNTS: [&str; 4] = ["qs_frequency", "qs_now", "qs_deadline", "qs_last_pass"];
const IMPORTS: [(&str, &str, &str); 4] = [
    ("qs_query_counter", "kernel32.dll", "QueryPerformanceCounter"),
    ("qs_query_frequency", "kernel32.dll", "QueryPerformanceFrequency"),
    ("qs_sleep", "kernel32.dll", "Sleep"),
    ("qs_begin_period", "winmm.dll", "timeBeginPeriod"),
];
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

    /// Hooks the loop and its limiter. Each pass ends by calling the `undoers`.
    pub fn install(&self, fps: u32, undoers: &[String], builder: &mut Builder<'_>) -> Result<()> {
        let (keys, names, ratio) = (self.keys, &self.rule.names, self.rule.ratio);
        builder.begin(&self.rule.name, "pacer", &keys.origin);
        builder
            .explain(format!("sleeps to {fps} passes a second in place of the game's limiter; 1 in {ratio} is real"));
        if let Some(condition) = &keys.condition {
            builder.explain(format!("every hook stands aside outside {}, and unless {condition}", keys.pass));
        }
        clock::reserve(builder);
        DWORDS.iter().for_each(|label| builder.reserve(label, 4));
        COUNTS.iter().for_each(|label| builder.reserve(label, 8));

        let mut glue = self.condition()?;
        let game_loop = builder.wrap(builder.address(names, &keys.pass)?, "qs_loop")?;
        let game_limiter = builder.redirect_last_call(builder.address(names, &keys.limiter)?, "qs_limiter")?;
        glue.line(format_args!("qs_game_loop:\njmp {game_loop}\nqs_game_limiter:\njmp {game_limiter}"));
        glue.line(format_args!("qs_advance:\n{}\nret\nqs_end_pass:", clock::advance(ratio)));
        undoers.iter().for_each(|undoer| glue.line(format_args!("call {undoer}")));
        glue.line("ret\nqs_store_elapsed:");
        match &keys.elapsed_ms {
            Some(elapsed) => glue.line(format_args!("fstp qword ptr [{}]\nret", builder.address(names, elapsed)?)),
            None => glue.line("fstp st(0)\nret"),
        }
        for (label, dll, function) in IMPORTS {
            glue.line(format_args!("{label}:\njmp dword ptr [{}]", builder.import(dll, function)));
        }
        if let Some(function) = &keys.steps_in {
            builder.explain(format!("a pass that does not call {function} is paused, and uses up no tick"));
            let original = builder.wrap(builder.address(names, function)?, "qs_stepped")?;
            glue.line(format_args!("qs_stepped:\ncall qs_resume\njmp {original}"));
        }
        if let Some(site) = &keys.resets_at {
            builder.explain(format!("all that the hooks remember is dropped at {site}"));
            builder.before(builder.address(names, site)?, builder.assemble(names, "call qs_reset")?)?;
        }
        let constants = self.constants(fps);
        for text in [SOURCE, &glue.text] {
            builder.add_code(builder.assemble(&constants, text)?);
        }
        Ok(())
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

    fn constants(&self, fps: u32) -> Names {
        let mut names = Names::default();
        for (name, number) in [
            ("FPS", fps),
            ("RATIO", self.rule.ratio),
            ("CAN_PAUSE", self.keys.steps_in.is_some().into()),
            ("LIMITER_POPS", self.keys.pops.0),
            ("LONGEST_WAIT", 1000 / fps + 2),
            ("LONGEST_CATCH_UP", LONGEST_CATCH_UP),
        ] {
            names.define_number(name, number);
        }
        names
    }
}
