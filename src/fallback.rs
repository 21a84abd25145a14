//! Goes on without the rules that only improve the picture, where they do not fit, fail or cannot be verified.

use crate::checks::{self, Check};
use crate::pe::Image;
use crate::plan::Plan;
use crate::rules::RuleSet;
use crate::verify::{self, Options, Outcome, Status, Verdict};
use crate::{Error, Result, planner};

/// An exe, the rules that fit it, and their plan.
pub struct Planned {
    /// The exe.
    pub image: Image,
    /// The rules, less those that were left out.
    pub rules: RuleSet,
    /// The plan.
    pub plan: Plan,
}

/// Runs the emulator: [`verify::verify`], or something around it.
pub type Verifier<'a> = &'a dyn Fn(&RuleSet, &Image, &Image, Options<'_>) -> Result<Verdict>;

/// Plans, leaving out of `rules` those that do not fit and can be done without. Every check is added to `log`.
pub fn fit(rules: &mut RuleSet, image: &Image, log: &mut Vec<Check>) -> Result<Plan> {
    loop {
        let (checks, plan) = planner::plan_with_checks(rules, image);
        let failed = || checks.iter().filter(|check| check.failure.is_some());
        let (dispensable, needed): (Vec<_>, Vec<_>) =
            failed().partition(|check| check.rules.iter().all(|rule| rules.is_dispensable(rule)));
        if dispensable.is_empty() || !needed.is_empty() {
            let refusal = checks::failures(needed.into_iter().chain(dispensable));
            log.extend(checks);
            return refusal.map_or(plan, Err);
        }
        for Check { rules: names, failure, .. } in dispensable {
            let reason = format!("it does not fit: {}", failure.as_ref().map_or("", |error| &error.message));
            names.iter().for_each(|name| rules.leave_out(name, &reason));
        }
        log.extend(
            checks
                .into_iter()
                .filter(|check| !check.rules.iter().any(|name| rules.has(name) || is_profile(rules, name))),
        );
    }
}

fn is_profile(rules: &RuleSet, name: &str) -> bool {
    rules.profile.as_ref().is_some_and(|profile| profile.name == name)
}

/// What the emulator made of a patch.
pub struct Proof {
    /// The patched exe, if it had to be made.
    pub patched: Option<Image>,
    /// The verdict on the patch as it now stands.
    pub verdict: Verdict,
    /// The runs for which rules were left out.
    pub rejected: Vec<Outcome>,
}

impl Planned {
    /// Plans `rules` for `image`, as [`fit`] does.
    pub fn new(image: Image, mut rules: RuleSet) -> Result<Planned> {
        let plan = fit(&mut rules, &image, &mut Vec::new())?;
        Ok(Planned { image, rules, plan })
    }

    /// The rules that verification may yet leave out.
    pub fn undecided(&self) -> impl Iterator<Item = &str> {
        let of_effects = self.rules.rules.iter().filter(|rule| rule.file.effect.is_some() && self.rules.has_harness());
        of_effects.map(|rule| rule.name.as_str()).filter(|name| self.rules.is_dispensable(name))
    }

    /// Verifies, and plans again without each rule that does not pass and can be done without.
    pub fn prove(&mut self, verifier: Verifier<'_>) -> Result<Proof> {
        let mut rejected = Vec::new();
        loop {
            // Only the emulator needs a whole copy of the exe in memory.
            let patched = self.rules.has_harness().then(|| Image::parse(self.plan.apply(&self.image)?)).transpose()?;
            let options = Options { effects: self.effects_to_play()?, plan: Some(&self.plan), ..Options::default() };
            let verdict = verifier(&self.rules, &self.image, patched.as_ref().unwrap_or(&self.image), options)?;
            let is_rejected =
                |effect: &Outcome| effect.status != Status::Passed && self.rules.is_dispensable(&effect.name);
            if !verdict.effects.iter().any(is_rejected) {
                return Ok(Proof { patched, verdict, rejected });
            }
            let newly: Vec<_> = verdict.effects.into_iter().filter(is_rejected).collect();
            for effect in newly {
                let what =
                    if effect.status == Status::Failed { "it failed verification" } else { "it could not be verified" };
                self.rules.leave_out(&effect.name, &format!("{what}: {}", effect.why()));
                rejected.push(effect);
            }
            self.plan = fit(&mut self.rules, &self.image, &mut Vec::new())?;
        }
    }

    /// An effect whose rule is left out is still played, because the fault may lie in a rule that stays.
    fn effects_to_play(&self) -> Result<Vec<String>> {
        let present = verify::effect_ids(&self.rules, &self.image)?;
        let unruled = &self.rules.unruled_effects;
        if unruled.is_empty() {
            return Ok(Vec::new());
        }
        let ruled = self.rules.rules.iter().filter(|rule| rule.file.effect.is_some()).map(|rule| rule.name.clone());
        let harness = self.rules.profile.iter().flat_map(|profile| &profile.file.harness);
        let scenarios = harness.flat_map(|harness| harness.scenarios.keys()).map(|name| name.value.clone());
        Ok(ruled.chain(scenarios).chain(unruled.iter().filter(|id| present.contains(id)).map(u32::to_string)).collect())
    }
}

impl Proof {
    /// Refuses a patch that failed, or that has a rule for an effect which could not be played.
    pub fn accept(&self, rules: &RuleSet) -> Result<()> {
        let is_unproven =
            |effect: &Outcome| effect.status != Status::Passed && effect.id.is_some() && rules.has(&effect.name);
        if self.verdict.status == Status::Failed || self.verdict.effects.iter().any(is_unproven) {
            return Err(Error::refused(format!("{}; nothing was written", self.verdict.summary()))
                .help("correct the rule, leave it out with --without, or write the patch anyway with --no-verify"));
        }
        Ok(())
    }
}
