//! What is verified: an effect or a scenario, with the rules that apply to it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use indexmap::IndexMap;

use super::harness::{EFFECT, Harness, numbers};
use super::recording::{Class, Kind, Thing};
use crate::expr::parse_number;
use crate::pe::Image;
use crate::retime::exact::model::{Effect, Task};
use crate::rules::Rule;
use crate::rules::rescale::ToleranceRule;
use crate::{Error, Result, Va};

/// The most ids that a harness's `effects` are searched over.
const MAX_EFFECTS: usize = 1 << 16;

/// Values for the harness's variables, for one run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trial(IndexMap<String, u32>);

impl Trial {
    /// A trial that sets these variables.
    pub fn new<'a>(values: impl IntoIterator<Item = (&'a str, u32)>) -> Trial {
        Trial(values.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
    }

    /// A copy with one more variable set.
    #[must_use]
    pub fn with(&self, name: &str, value: u32) -> Trial {
        Trial::new(self.iter().chain([(name, value)]))
    }

    /// Its variables.
    pub fn iter(&self) -> impl Iterator<Item = (&str, u32)> {
        self.0.iter().map(|(name, &value)| (name.as_str(), value))
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" "))
    }
}

/// An effect or a scenario.
pub struct Subject<'a> {
    pub harness: &'a Harness<'a>,
    pub name: String,
    pub id: Option<u32>,
    pub variables: Trial,
    pub tasks: BTreeMap<Va, &'a Task>,
    /// Those of the rules that name this effect.
    pub own_tasks: Vec<Va>,
    pub tolerance: Option<&'a ToleranceRule>,
    /// Whether its packets move towards the next frame's, with no task drawn again.
    pub looks_ahead: bool,
    pub symbols: BTreeMap<Va, &'a str>,
}

/// A game's harness with the rules of one patch.
pub struct Game<'a> {
    pub harness: Harness<'a>,
    /// The rules for each effect, and under `None` those for all.
    rules: IndexMap<Option<u32>, Vec<(&'a Rule, Effect)>>,
}

impl<'a> Game<'a> {
    pub fn new(harness: Harness<'a>, rules: &'a [Rule]) -> Result<Game<'a>> {
        let mut by_effect = IndexMap::<_, Vec<_>>::new();
        for rule in rules {
            let effect = Effect::resolve(rule, harness.profile)?;
            by_effect.entry(effect.id).or_default().push((rule, effect));
        }
        Ok(Game { harness, rules: by_effect })
    }

    /// Every effect that has a rule, then every scenario.
    pub fn subjects(&self) -> Vec<Subject<'_>> {
        let effects = self.rules.keys().flatten().map(|&id| self.subject(None, Some(id), Trial::default()));
        let scenarios = self.harness.keys.scenarios.iter().map(|(name, values)| {
            self.subject(Some(name), values.get("effect").map(|id| id.0), Trial::new(numbers(values)))
        });
        effects.chain(scenarios).collect()
    }

    /// Every effect that `image` has or that has a rule, in order of id, then every scenario.
    pub fn all_subjects(&self, image: &Image) -> Vec<Subject<'_>> {
        let ruled = self.rules.keys().flatten().copied();
        let ids: BTreeSet<u32> = self.effect_ids(image).into_iter().chain(ruled.clone()).collect();
        let effects = ids.into_iter().map(|id| self.subject(None, Some(id), Trial::default()));
        effects.chain(self.subjects().into_iter().skip(ruled.count())).collect()
    }

    /// The subject with this name, or the effect with this id even if it has no rule.
    pub fn find(&self, wanted: &str, image: &Image) -> Result<Subject<'_>> {
        let id = parse_number(wanted).ok().and_then(|id| u32::try_from(id).ok());
        if let Some(id) = id.filter(|&id| self.rules.contains_key(&Some(id)) || self.has_effect(id, image)) {
            return Ok(self.subject(None, Some(id), Trial::default()));
        }
        let subjects = self.subjects();
        let names: Vec<String> = subjects.iter().map(|subject| subject.name.clone()).collect();
        subjects.into_iter().find(|subject| subject.name == wanted).ok_or_else(|| {
            let fallback = format!("give the id of one that the exe has, or a name: {}", names.join(", "));
            Error::invalid(format!("there is no effect `{wanted}`")).suggest(
                wanted,
                names.iter().map(String::as_str),
                &fallback,
            )
        })
    }

    /// The ids of the effects that `image` has.
    pub fn effect_ids(&self, image: &Image) -> Vec<u32> {
        let ids = self.harness.keys.effects.iter().flat_map(|effects| effects.first.0..=effects.last.0);
        ids.take(MAX_EFFECTS).filter(|&id| self.has_effect(id, image)).collect()
    }

    fn has_effect(&self, id: u32, image: &Image) -> bool {
        let variables = self.harness.variables();
        variables.set_number(EFFECT, id);
        self.harness.keys.effects.as_ref().is_some_and(|effects| (effects.first.0..=effects.last.0).contains(&id))
            && variables.holds(&self.harness.has_effect, image).unwrap_or(false)
    }

    fn subject(&self, name: Option<&str>, id: Option<u32>, variables: Trial) -> Subject<'_> {
        let rules_for = |id| self.rules.get(&id).map_or(&[][..], Vec::as_slice);
        let own = if id.is_some() { rules_for(id) } else { &[] };
        let rules = || rules_for(None).iter().chain(own);
        let name = name.or(own.first().map(|(rule, _)| rule.name.as_str()));
        Subject {
            harness: &self.harness,
            name: name.map_or_else(|| format!("effect {}", id.unwrap_or(0)), str::to_owned),
            id,
            variables,
            tasks: rules().flat_map(|(_, effect)| &effect.tasks).map(|task| (task.function, task)).collect(),
            own_tasks: own.iter().flat_map(|(_, effect)| &effect.tasks).map(|task| task.function).collect(),
            tolerance: rules().rev().find_map(|(rule, _)| rule.file.tolerance.as_deref()),
            looks_ahead: rules().any(|(_, effect)| effect.look_ahead.is_some()),
            symbols: crate::game::symbols_of([self.harness.profile].into_iter().chain(rules().map(|(rule, _)| *rule))),
        }
    }
}

impl Subject<'_> {
    pub fn name_of(&self, function: Va) -> String {
        let name = self.tasks.get(&function).map(|task| task.name.as_str()).or(self.symbols.get(&function).copied());
        name.map_or_else(|| function.to_string(), str::to_owned)
    }

    pub fn name_of_kind(&self, kind: &Kind) -> String {
        match &kind.table {
            Some(table) => table.to_string(),
            None if kind.task.0 == 0 => "what is drawn outside any task".to_owned(),
            None => self.name_of(kind.task),
        }
    }

    pub fn name_of_channel(&self, thing: &Thing, channel: usize) -> String {
        format!("{} of {}", self.harness.channels[channel].name, self.describe(thing))
    }

    pub fn describe(&self, thing: &Thing) -> String {
        match &thing.kind.table {
            Some(table) => format!("{table}[{}]", thing.what),
            None if thing.what == 0 => format!("a call to {}", self.name_of(thing.drawn_by)),
            None => format!("{}({})", self.name_of(thing.drawn_by), self.name_of(Va(thing.what))),
        }
    }

    /// How far one part of a pose may be from the stock exe's.
    pub fn tolerance_of(&self, class: Class) -> u32 {
        let allowed = self.tolerance.and_then(|tolerance| match class {
            Class::Position => tolerance.position,
            Class::Turn => tolerance.turn,
            Class::Scale => tolerance.scale,
            Class::Fade => tolerance.fade,
        });
        allowed.map_or(0, |allowed| allowed.0)
    }

    /// Whether the game's own code is meant to step between frames. With tasks that are only redrawn, it is not.
    pub fn steps_between_frames(&self) -> bool {
        self.tolerance.is_some() && (self.tasks.is_empty() || self.tasks.values().any(|task| task.every_tick))
    }

    pub fn runs_every_tick(&self, task: Va) -> bool {
        self.tasks.get(&task).is_some_and(|task| task.every_tick)
    }
}
