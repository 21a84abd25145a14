//! Writes a rule that looks ahead for an effect or a scenario, by watching the stock exe play it.
//!
//! Only the game's profile is known beforehand. No rule is given out until it has been verified.

mod folder;
mod pointers;
mod text;

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::path::PathBuf;

pub use folder::{Entry, suggest_all};
use rayon::prelude::*;

use self::text::Draft;
use crate::pe::Image;
use crate::retime::exact::ahead::Sandbox;
use crate::retime::packets::Blender;
use crate::rules::{Rule, RuleSet, Selection, from_yaml};
use crate::verify::{self, Options, Outcome, Status, Trial};
use crate::{Error, Result, fallback, planner};

/// The smooth share from which an effect counts as smooth.
const SMOOTH: f64 = 0.9;
/// How the first line of a suggestion's file begins.
const HEADLINE: &str = "# Suggested by quarterstep: ";

/// What a rule is wanted for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wanted {
    /// The effect with this id.
    Effect(u32),
    /// The harness's scenario with this name.
    Scenario(String),
}

impl From<u32> for Wanted {
    fn from(id: u32) -> Wanted {
        Wanted::Effect(id)
    }
}

impl fmt::Display for Wanted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Wanted::Effect(id) => id.fmt(f),
            Wanted::Scenario(name) => name.fmt(f),
        }
    }
}

impl Wanted {
    /// The name of its rule, which is also that of its file. Effects sort by id.
    fn rule_name(&self) -> String {
        match self {
            Wanted::Effect(id) => format!("effect-{id:03}"),
            Wanted::Scenario(name) => format!("scenario-{}", name.replace(|c: char| !c.is_ascii_alphanumeric(), "-")),
        }
    }
}

/// What became of an effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grade {
    /// Its rule moves it on every tick.
    Smooth,
    /// Its rule leaves some of it at the original rate, but less than blending does.
    PartlySmooth,
    /// Its rule shows it with no lag, but nothing in it was seen to move.
    Unmeasured,
    /// It gets no rule: it draws nothing, the rule fails, or blending does as well.
    NoGain,
    /// The emulator could not play it, so it gets no rule.
    CouldNotRun,
}

impl Grade {
    /// From best to worst.
    pub const ALL: [Grade; 5] =
        [Grade::Smooth, Grade::PartlySmooth, Grade::Unmeasured, Grade::NoGain, Grade::CouldNotRun];
}

impl fmt::Display for Grade {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["smooth", "partly smooth", "unmeasured", "no gain", "could not run"][*self as usize])
    }
}

/// A rule that has passed.
#[derive(Clone, Debug)]
pub struct Suggestion {
    /// The rule file.
    pub text: String,
    /// How the effect plays with it.
    pub grade: Grade,
    /// The grade and what was measured, in a line.
    pub summary: String,
    /// Each task that is not smooth.
    pub left: Vec<String>,
    /// How it verified.
    pub outcome: Outcome,
}

/// Why an effect gets no rule.
#[derive(Clone, Debug)]
pub struct NoRule {
    /// One of the last two.
    pub grade: Grade,
    /// What happened, as a clause.
    pub reason: String,
}

/// Suggests rules for the effects of one exe.
pub struct Suggester<'a> {
    image: &'a Image,
    /// The profile alone, so that no rule which does not fit can get in the way.
    bare: RuleSet,
    /// The rules that apply to every effect.
    general: RuleSet,
    /// The name of each effect's present rule.
    ruled: HashMap<u32, String>,
    /// The files of the rules that were given, which no suggestion may replace.
    pub inputs: Vec<PathBuf>,
}

impl<'a> Suggester<'a> {
    /// `selection` gives the game's profile, and the rules that a suggestion has to beat.
    pub fn new(image: &'a Image, selection: &Selection) -> Result<Suggester<'a>> {
        let mut general = RuleSet::load(selection, image)?;
        let inputs = general.files().collect();
        let of_effects = general.rules.extract_if(.., |rule| rule.file.effect.is_some());
        let ruled = of_effects.filter_map(|rule| Some((rule.file.effect?.0, rule.name))).collect();
        let mut bare = general.clone();
        bare.rules.retain(|rule| rule.file.profile.is_some());
        let suggester = Suggester { image, bare, general, ruled, inputs };
        suggester.sandbox()?;
        Ok(suggester)
    }

    fn sandbox(&self) -> Result<(&Rule, Sandbox<'_>)> {
        let Some((profile, harness)) = self.bare.profile.as_ref().and_then(|it| Some((it, it.file.harness.as_ref()?)))
        else {
            return Err(Error::invalid(verify::NO_HARNESS).help("pass the folder of the game's profile to --rules"));
        };
        let sandbox = Sandbox::of(profile)?.filter(|_| harness.packets.is_some()).ok_or_else(|| {
            Error::invalid("`suggest` needs a profile whose `engine` has `look_ahead`, and a harness with `packets`")
                .help(
                    "describe them as `quarterstep rules engine.yaml` and `harness.yaml` do, or write `tasks` by hand",
                )
        })?;
        Ok((profile, sandbox))
    }

    /// The exe's effects, and then the harness's scenarios. An exe that the profile does not fit is refused.
    pub fn everything(&self) -> Result<Vec<Wanted>> {
        planner::plan(&self.bare, self.image)?;
        let harness = self.bare.profile.iter().flat_map(|profile| &profile.file.harness);
        let scenarios = harness.flat_map(|it| it.scenarios.iter()).filter(|(_, values)| values.get("effect").is_none());
        let scenarios = scenarios.map(|(name, _)| Wanted::Scenario(name.value.clone()));
        Ok(verify::effect_ids(&self.bare, self.image)?.into_iter().map(Wanted::Effect).chain(scenarios).collect())
    }

    /// Writes and verifies one rule. An error lies in the request or the profile, and not in the effect.
    pub fn suggest(&self, wanted: &Wanted) -> Result<Result<Suggestion, NoRule>> {
        let (profile, sandbox) = self.sandbox()?;
        let game = verify::game_of(&self.bare)?.expect("there is a harness");
        let subject = game.find(&wanted.to_string(), self.image)?;
        let trials = verify::default_trials(&self.bare);
        let mut draft = Draft::new(profile, wanted.rule_name(), subject.id);
        let (mut draws, mut outcome) = (false, None::<Outcome>);
        // The first trial usually shows every function, and then the others need not be watched.
        for lessons in <[&[Trial]; 2]>::from(trials.split_at(1)) {
            let watch = |trial| pointers::watch(&sandbox, &subject, self.image, trial);
            let sightings = match lessons.par_iter().map(watch).collect::<Result<Vec<_>>>() {
                Ok(sightings) => sightings,
                Err(error) => return Ok(Err(NoRule { grade: Grade::CouldNotRun, reason: error.message })),
            };
            draws |= sightings.iter().any(|sighting| sighting.draws);
            let called: BTreeSet<_> = sightings.into_iter().flat_map(|sighting| sighting.called).collect();
            let has_news = called.iter().any(|it| !draft.called.contains(it) && !draft.mentioned.contains(it));
            draft.called.extend(called);
            draft.mentioned = pointers::mentioned(&sandbox, self.image, &draft.called);
            if draws && (has_news || outcome.is_none()) {
                let mut rules = self.bare.clone();
                let file = from_yaml(&draft.name, &draft.keys())?;
                rules.rules.push(Rule { name: draft.name.clone(), file, ..profile.clone() });
                outcome = Some(self.verify(&mut rules, wanted)?);
            }
            if outcome.as_ref().is_some_and(|it| it.status == Status::Passed && it.smooth_share >= Some(SMOOTH)) {
                break;
            }
        }
        let Some(outcome) = outcome else {
            return Ok(Err(NoRule { grade: Grade::NoGain, reason: "it draws nothing in any trial".to_owned() }));
        };
        let rival = subject.id.and_then(|id| self.ruled.get(&id)).filter(|rival| **rival != draft.name);
        Ok(self.grade(wanted, &outcome).map(|grade| draft.conclude(grade, outcome, rival)))
    }

    fn verify(&self, rules: &mut RuleSet, wanted: &Wanted) -> Result<Outcome> {
        let plan = fallback::fit(rules, self.image, &mut Vec::new())?;
        let patched = Image::parse(plan.apply(self.image)?)?;
        // The rule was learnt from the first trial, so the others are its test.
        let mut trials = verify::default_trials(rules);
        trials.drain(..usize::from(trials.len() > 1));
        let options = Options { effects: vec![wanted.to_string()], trials, plan: Some(&plan), ..Options::default() };
        Ok(verify::verify(rules, self.image, &patched, &options)?.effects.remove(0))
    }

    /// A smooth rule beats blending by having no lag. Any other must also be the smoother of the two.
    fn grade(&self, wanted: &Wanted, outcome: &Outcome) -> Result<Grade, NoRule> {
        let (grade, reason) = match (outcome.status, outcome.smooth_share) {
            (Status::CouldNotVerify, _) => (Grade::CouldNotRun, outcome.why()),
            (Status::Failed, _) => (Grade::NoGain, format!("its rule fails: {}", outcome.why())),
            (Status::Passed, None) => return Ok(Grade::Unmeasured),
            (Status::Passed, Some(share)) if share >= SMOOTH => return Ok(Grade::Smooth),
            (Status::Passed, Some(share)) => match self.blended_share(wanted).unwrap_or(0.0) {
                plain if share > plain => return Ok(Grade::PartlySmooth),
                plain => {
                    (Grade::NoGain, format!("its smooth share is {share:.2} with a rule, and {plain:.2} with none"))
                }
            },
        };
        Err(NoRule { grade, reason })
    }

    /// The smooth share with no rule for the effect, if the general rules blend it and pass.
    fn blended_share(&self, wanted: &Wanted) -> Option<f64> {
        Blender::of(&self.general)?;
        let outcome = self.verify(&mut self.general.clone(), wanted).ok()?;
        outcome.smooth_share.filter(|_| outcome.status == Status::Passed)
    }
}
