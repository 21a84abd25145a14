//! Writes an effect's rule by watching the stock exe play it.
//!
//! The effect is recorded, and its tasks are then called again from recorded moments with fields changed, to see what
//! each field does. Only the game's profile is known beforehand. No rule is given out until it has been verified.

mod experiment;
mod fit;
mod folder;
mod minimise;
mod record;
mod write;

use std::collections::HashMap;
use std::fmt::{self, Write};
use std::path::PathBuf;

pub use folder::{Entry, suggest_all};

use self::fit::learn;
use self::fit::model::Draft;
use self::minimise::{Failure, Judge};
use self::record::stage::Stage;
use self::record::trials::Trials;
use self::record::{recorder, stage};
use self::write::text;
use crate::pe::Image;
use crate::rules::{RuleSet, Selection};
use crate::verify::{self, Outcome};
use crate::{Error, Result, planner};

/// The smooth share from which an effect counts as smooth.
const SMOOTH: f64 = 0.9;
/// How the first line of a suggested rule begins.
const HEADLINE: &str = "# Suggested by quarterstep: ";

/// How an effect plays with its rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grade {
    /// All that was seen to move does so on every tick.
    Smooth,
    /// Something is redrawn, and something stays at the original rate.
    PartlySmooth,
    /// Each frame's picture is repeated.
    Replayed,
    /// The emulator could not play it, so it has no rule.
    CouldNotRun,
}

impl Grade {
    /// From best to worst.
    pub const ALL: [Grade; 4] = [Grade::Smooth, Grade::PartlySmooth, Grade::Replayed, Grade::CouldNotRun];
}

impl fmt::Display for Grade {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["smooth", "partly smooth", "replayed", "could not run"][*self as usize])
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
    /// What stays at the original rate, and why.
    pub left: Vec<String>,
    /// How it verified.
    pub outcome: Outcome,
}

/// Suggests rules for the effects of one exe.
pub struct Suggester<'a> {
    image: &'a Image,
    selection: Selection,
    rules: RuleSet,
    /// The name of each effect's present rule.
    ruled: HashMap<u32, String>,
    /// The files of the rules that were given, which no suggestion may replace.
    pub inputs: Vec<PathBuf>,
}

impl<'a> Suggester<'a> {
    /// `selection` gives the game's profile. No other rule is planned, so none that does not fit can get in the way.
    pub fn new(image: &'a Image, selection: &Selection) -> Result<Suggester<'a>> {
        let mut rules = RuleSet::load(selection, image)?;
        let inputs = rules.files().collect();
        let others = rules.rules.extract_if(.., |rule| rule.file.profile.is_none());
        let ruled = others.filter_map(|rule| Some((rule.file.effect?.0, rule.name))).collect();
        if !rules.has_harness() {
            return Err(Error::invalid(verify::NO_HARNESS).help("pass the folder of the game's profile to --rules"));
        }
        Ok(Suggester { image, selection: selection.clone(), rules, ruled, inputs })
    }

    /// The ids of the exe's effects. An exe that the profile does not fit is refused, because no effect could pass.
    pub fn effects(&self) -> Result<Vec<u32>> {
        planner::plan(&self.rules, self.image)?;
        verify::effect_ids(&self.rules, self.image)
    }

    /// Learns and verifies the rule of one effect. One that the emulator cannot play is refused.
    pub fn suggest(&self, id: u32) -> Result<Suggestion> {
        let mut game = verify::game_of(&self.rules)?.ok_or_else(|| Error::invalid(verify::NO_HARNESS))?;
        stage::blind(&mut game.harness);
        let subject = game.find(&id.to_string(), self.image);
        let stage =
            Stage::new(self.image, subject.map_err(|error| error.help("give the id of one that the exe has"))?)?;
        let (name, trials) = (rule_name(id), Trials::of(&self.rules, &game.harness));
        let judge = Judge { stage: &stage, selection: &self.selection, name: &name, trials: &trials.all };

        let runs = recorder::record(&stage, trials.first_lessons())?;
        let mut draft = learn::draft(&stage, &runs);
        // Freeing a recording takes long enough to do beside something else.
        let mut verdict = rayon::join(|| judge.verify(&draft, &trials.all), || drop(runs)).0?;
        if verdict.as_ref().is_err_and(Failure::is_in_a_run) {
            draft = learn::draft(&stage, &recorder::record(&stage, &trials.lessons)?);
            verdict = judge.verify(&draft, &trials.all)?;
        }
        let outcome = verdict.or_else(|failure| judge.minimise(&mut draft, failure))?;
        let rival = self.ruled.get(&id).filter(|rival| **rival != name);
        Ok(conclude(&stage, &name, &draft, outcome, rival))
    }
}

/// The name of an effect's suggested rule, which sorts by id.
fn rule_name(id: u32) -> String {
    format!("effect-{id:03}")
}

/// `rival` is the name of a rule that the effect already has.
fn conclude(stage: &Stage<'_>, name: &str, draft: &Draft, outcome: Outcome, rival: Option<&String>) -> Suggestion {
    let written = text::write(stage, name, draft);
    let mut left: Vec<String> = draft.replayed.iter().map(|why| format!("all of {why}")).collect();
    for task in &draft.tasks {
        let name = &written.names[&task.function];
        left.extend(task.left.iter().map(|why| format!("in {name}, {why}")));
        let rough = outcome.kinds.iter().filter(|kind| kind.task == task.function && kind.is_below(SMOOTH));
        for kind in rough.filter(|_| task.left.is_empty()) {
            let rough = kind.ticks - kind.smooth;
            left.push(format!(
                "in {name}, {rough} of {} ticks: what moves then follows no field or argument with a law",
                kind.ticks
            ));
        }
    }
    let grade =
        match (draft.tasks.is_empty(), left.is_empty() && outcome.smooth_share.is_none_or(|share| share >= SMOOTH)) {
            (true, _) => Grade::Replayed,
            (_, true) => Grade::Smooth,
            _ => Grade::PartlySmooth,
        };
    let share = format!("smooth share {}", outcome.share_text());
    let is_measured = outcome.smooth_share.is_some();
    let share = if is_measured { share } else { "no motion that the harness can measure".to_owned() };
    let mut summary = format!("{grade}; verified over {} frames in {} trials, {share}", outcome.frames, outcome.trials);
    let rival = rival.filter(|_| grade != Grade::Smooth);
    summary.extend(rival.map(|rival| format!("; optional, so that it does not replace `{rival}` unless it is named")));
    let mut text = format!("{HEADLINE}{summary}\n");
    for why in &left {
        let _ = writeln!(text, "# At the original rate: {}.", why.replace('\n', " "));
    }
    text += rival.map_or("", |_| "optional: true\n");
    Suggestion { text: text + &written.text, grade, summary, left, outcome }
}
