//! Adds `patches/pacer.asm` to a plan, fitted to one of a game's loops.

use super::scope::Rates;
use super::{fast_forward, limiter};
use crate::expr::{Expr, Op};
use crate::intercept::{Site, signature};
use crate::plan::Builder;
use crate::retime::clock::{self, ACTIVE, BEAT, Clock, PHASE, RUSHING};
use crate::rules::pacing::{PacerRule, PacingRule};
use crate::rules::{Formula, Located, Names, Rule, RuleSet};
use crate::x86::formula::Listing;
use crate::{Error, Result};

const SOURCE: &str = include_str!("../../../patches/pacer.asm");
const DWORDS: [&str; 10] = [
    PHASE,
    RUSHING,
    ACTIVE,
    BEAT,
    "qs_aside",
    "qs_idle",
    "qs_next_phase",
    "qs_loop_return",
    "qs_on_schedule",
    "qs_remainder",
];
const COUNTS: [&str; 4] = ["qs_frequency", "qs_now", "qs_deadline", "qs_last_pass"];
const KERNEL32: [&str; 3] = ["QueryPerformanceCounter", "QueryPerformanceFrequency", "Sleep"];
/// A dword that holds the number of the pacer that made the last pass.
const LAST_PACER: &str = "qs_last_pacer";
/// Lateness of up to this many milliseconds is made up for. It covers two of the steps that Windows sleeps in
/// when it ignores a request for finer ones.
const LONGEST_CATCH_UP: u32 = 33;

/// A rule that has a pacer.
pub struct Pacer<'a> {
    /// The rule.
    pub rule: &'a Rule,
    /// Its `pacer`.
    pub keys: &'a Located<PacerRule>,
    /// Its ticks.
    pub rates: Rates,
    /// The rules whose entries go by it.
    pub followers: Vec<&'a Rule>,
}

impl<'a> Pacer<'a> {
    /// With no entries yet.
    pub fn new(rule: &'a Rule, keys: &'a Located<PacerRule>, clock: Clock, fps: u32) -> Pacer<'a> {
        Pacer { rule, keys, rates: Rates::new(clock, fps, rule.ratio), followers: Vec::new() }
    }

    /// Its entries, each with its rule.
    pub fn entries(&self) -> impl Iterator<Item = (&'a Rule, &'a Located<PacingRule>)> {
        self.followers.iter().flat_map(|&rule| rule.file.pacing.iter().map(move |keys| (rule, keys)))
    }

    /// The function that is, or holds, its loop.
    pub fn function(&self) -> Result<&'a Formula> {
        self.keys.pass.as_ref().xor(self.keys.within.as_ref()).ok_or_else(|| {
            let error = Error::invalid("a pacer needs one of `loop` and `in`");
            self.keys.blame(error.help("give `loop` a function that makes one pass, or `in` one that makes them all"))
        })
    }

    /// Whether `other` is for the same loop.
    pub fn has_loop_of(&self, other: &Pacer<'_>) -> bool {
        let address = |pacer: &Pacer<'_>| pacer.rule.names.address(pacer.function().ok()?).ok();
        address(self).is_some() && address(self) == address(other)
    }

    /// Checks all that can be checked without an exe.
    pub fn check(&self) -> Result<()> {
        let keys = self.keys;
        let optional = [&keys.resumes_at, &keys.steps_in, &keys.resets_at, &keys.elapsed_ms].into_iter().flatten();
        for formula in [self.function()?, &keys.limiter].into_iter().chain(optional) {
            self.rule.names.resolve(formula, |_| None)?;
        }
        if keys.resumes_at.is_some() && (keys.leave_call || keys.pops.0 != 0) {
            let error = Error::invalid("with `resumes_at` the limiter is no call, so it has no `leave_call` or `pops`");
            return Err(keys.blame(error.help("remove those")));
        }
        self.condition(false).map(drop)
    }

    /// Hooks the loop and its limiter. Each pass ends by running the `undoers`.
    pub fn install(
        &self,
        rules: &RuleSet,
        undoers: &[String],
        has_others: bool,
        builder: &mut Builder<'_>,
    ) -> Result<()> {
        let (keys, names, ratio, fps, clock) =
            (self.keys, &self.rule.names, self.rule.ratio, rules.fps, self.rates.clock);
        builder.begin(&self.rule.name, "pacer", &keys.origin);
        builder.explain(format!(
            "the loop runs {fps} times a second, and the game advances on 1 of every {ratio} of these ticks"
        ));
        if let Some(condition) = &keys.condition {
            builder.explain(format!("every hook stands aside outside {}, and unless {condition}", self.function()?));
        }
        clock::reserve(builder);
        DWORDS.iter().for_each(|label| builder.reserve(&clock.label(label), 4));
        COUNTS.iter().for_each(|label| builder.reserve(&clock.label(label), 8));
        if has_others {
            builder.reserve(LAST_PACER, 4);
        }

        let mut glue = self.condition(has_others)?;
        let pops = self.hook_loop(rules, &mut glue, builder)?;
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
            let original =
                Site::Entry(builder.address(names, function)?).attach(builder, &clock.label("qs_stepped"))?;
            glue.line(format_args!("qs_stepped:\ncall qs_resume\njmp {original}"));
        }
        if let Some(site) = &keys.resets_at {
            builder.explain(format!("all that the hooks remember is dropped at {site}"));
            let original = Site::Entry(builder.address(names, site)?).attach(builder, &clock.label("qs_scene"))?;
            glue.line(format_args!("qs_scene:\ncall qs_reset\njmp {original}"));
        }
        let rushed_fps = fps / ratio * fast_forward::speed(ratio);
        let constants = Names::default().with_numbers([
            ("FPS", fps),
            ("RUSHED_FPS", rushed_fps),
            ("RUSHED_SPEED", fast_forward::speed(ratio)),
            ("RATIO", ratio),
            ("CAN_PAUSE", keys.steps_in.is_some().into()),
            ("LIMITER_POPS", pops),
            ("LONGEST_WAIT", 1000 / rushed_fps + 2),
            ("LONGEST_CATCH_UP", LONGEST_CATCH_UP),
        ]);
        // Each pacer has its own copy of the variables, and of all that its code defines.
        let texts = [SOURCE, &glue.text];
        let defined = texts.iter().flat_map(|text| text.lines()).filter_map(|line| Some(line.split_once(':')?.0));
        let own: Vec<_> = defined.filter(|label| label.starts_with("qs_")).chain(DWORDS).chain(COUNTS).collect();
        texts.iter().try_for_each(|text| builder.add_text(&constants, &clock.adopt(text, |label| own.contains(&label))))
    }

    /// Hooks the function and its calls of the limiter, and gives the bytes that the limiter pops.
    fn hook_loop(&self, rules: &RuleSet, glue: &mut Listing, builder: &mut Builder<'_>) -> Result<u32> {
        let (keys, names, clock) = (self.keys, &self.rule.names, self.rates.clock);
        let [on_entry, on_wait] =
            if keys.pass.is_some() { ["qs_loop", "qs_limiter"] } else { ["qs_passes", "qs_next_pass"] };
        let game_loop =
            Site::Entry(builder.address(names, self.function()?)?).attach(builder, &clock.label(on_entry))?;
        builder.address(names, &keys.limiter)?;
        let sites = limiter::calls(self, builder.image)?;
        let callee = Site::Call(sites[0]).function(builder).filter(|_| keys.resumes_at.is_none());
        let signature = signature(self.rule, rules.profile.as_ref(), callee, keys.pops);
        let pops = signature.map_err(|error| keys.blame(error))?.pops.0;
        if keys.leave_call {
            builder.explain(format!("the call at {} stays as it is, and the loop goes round it", keys.limiter));
        }
        let mut game_limiter = String::new();
        for site in sites {
            let attached = limiter::attach(self, site, &clock.label(on_wait), builder);
            game_limiter = attached.map_err(|error| builder.blame(error))?;
        }
        glue.line(format_args!("qs_game_loop:\njmp {game_loop}\nqs_game_limiter:\n{game_limiter}"));
        Ok(pops)
    }

    /// The routine that tests `if`, and gives 0 or 1. Coming from another pacer's loop starts a scene.
    fn condition(&self, has_others: bool) -> Result<Listing> {
        let mut listing = Listing::default();
        let condition = self.keys.condition.as_ref().map(|test| self.rule.names.resolve(test, |_| None)).transpose()?;
        let holds = condition.map_or(Expr::Int(1), |test| Expr::binary(Op::Ne, test, Expr::Int(0)));
        listing.line("qs_is_paced:");
        if has_others {
            let number = self.rates.clock.0;
            listing.line(format_args!("cmp dword ptr [{LAST_PACER}], {number}\nje same_loop"));
            listing.line(format_args!("mov dword ptr [{LAST_PACER}], {number}\ncall qs_reset\nsame_loop:"));
        }
        listing.int(&holds).map_err(|error| self.keys.blame(error))?;
        listing.line("ret");
        Ok(listing)
    }
}
