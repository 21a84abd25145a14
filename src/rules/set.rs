//! The rules chosen for one patch.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::catalogue::{self, Entry, Standing, in_parallel};
use super::choose::{LeftOut, choose, dependents};
use super::document::{Document, Reader, changes_the_game};
use super::key::Key;
use super::rule::Inherited;
use super::{Located, Parsed, Rule, Source};
use crate::pe::Image;
use crate::{Error, Result};

/// What the user asked for.
#[derive(Clone, Debug)]
pub struct Selection {
    /// Files, folders and names of built-in rules. With none, the game's built-ins apply.
    pub rules: Vec<String>,
    /// Names of rules to leave out.
    pub without: Vec<String>,
    /// The rate to patch the game to.
    pub fps: u32,
}

/// The rules chosen for one patch.
#[derive(Clone, Debug)]
pub struct RuleSet {
    /// The rate to patch the game to.
    pub fps: u32,
    /// The game's profile, with the files that it includes merged in. Rules that name no game have none.
    pub profile: Option<Rule>,
    /// The rules, in the order that they apply.
    pub rules: Vec<Rule>,
    /// The rules that would have applied and do not, apart from those that the selection names under `without`.
    pub left_out: Vec<LeftOut>,
    /// The effects whose rules [`RuleSet::leave_out`] has taken out.
    pub unruled_effects: Vec<u32>,
    /// The optional rules that were not asked for and have an `offer`, each with that text.
    pub offers: Vec<(String, String)>,
    /// The names of the rules that a patch may go on without.
    dispensable: HashSet<String>,
    /// Whether any rule had a pacer before some were left out.
    had_pacer: bool,
    files: Vec<PathBuf>,
}

impl RuleSet {
    /// Reads the rules that `selection` asks for, over the built-ins of the game that `image` is.
    pub fn load(selection: &Selection, image: &Image) -> Result<RuleSet> {
        RuleSet::load_with(selection, &[], image)
    }

    /// As [`RuleSet::load`], with more rules, given as a file name and its text, laid over those.
    pub fn load_with(selection: &Selection, texts: &[(&str, &str)], image: &Image) -> Result<RuleSet> {
        let reader = Reader::for_image(image);
        let given = catalogue::given(&reader, &selection.rules, texts)?;
        let game = if given.is_empty() {
            Some(RuleSet::built_in_profile_of(image)?.ok_or_else(unknown_game)?.name)
        } else {
            game_named(&given)?
        };
        let built_ins = if game.is_some() { catalogue::built_ins(&reader)? } else { Vec::new() };
        RuleSet::from_entries(game.as_deref(), &built_ins, given, selection, Some(image))
    }

    /// Whether the game's profile says how to run it in the emulator.
    pub fn has_harness(&self) -> bool {
        self.profile.as_ref().is_some_and(|profile| profile.file.harness.is_some())
    }

    /// The files on the disk that were given as rules or are parts of them, whether they apply or not.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.files.iter().cloned()
    }

    /// Whether the rule `name` applies.
    pub fn has(&self, name: &str) -> bool {
        self.rules.iter().any(|rule| rule.name == name)
    }

    /// Whether a rule runs the loop that the profile describes at the new rate.
    pub fn is_paced(&self) -> bool {
        self.rules.iter().any(|rule| rule.file.pacer.is_some() && self.has_profiles_rate(rule))
    }

    /// Whether `rule` starts from the profile's rate, if there is a profile.
    pub fn has_profiles_rate(&self, rule: &Rule) -> bool {
        self.profile.as_ref().is_none_or(|profile| profile.ratio == rule.ratio)
    }

    /// Whether the rule that sets the new rate was left out, so that the patched game does not run at it.
    pub fn lacks_its_pacer(&self) -> bool {
        self.had_pacer && !self.is_paced()
    }

    /// Whether a patch may go on without the rule `name`: it and all that need it are `cosmetic`, and not asked for.
    pub fn is_dispensable(&self, name: &str) -> bool {
        self.has(name) && self.with_dependents(name, "").all(|it| self.dispensable.contains(&it.rule))
    }

    /// Makes every rule indispensable.
    pub fn make_strict(&mut self) {
        self.dispensable.clear();
    }

    /// Takes out the rule `name`, and those that need it.
    pub fn leave_out(&mut self, name: &str, reason: &str) {
        for left_out in self.with_dependents(name, reason) {
            let Some(index) = self.rules.iter().position(|rule| rule.name == left_out.rule) else { continue };
            self.unruled_effects.extend(self.rules.remove(index).file.effect.map(|effect| effect.0));
            self.left_out.push(left_out);
        }
    }

    fn with_dependents(&self, name: &str, reason: &str) -> impl Iterator<Item = LeftOut> + use<> {
        let needs: Vec<_> = self.rules.iter().map(|rule| (rule.name.clone(), &rule.file.needs[..])).collect();
        let first = LeftOut { rule: name.to_owned(), reason: reason.to_owned() };
        [first].into_iter().chain(dependents(&needs, &HashSet::from([name.to_owned()])))
    }

    /// The fast-forward key, from the last rule that names one.
    pub fn fast_forward(&self) -> Option<(&Rule, &Located<Parsed<Key>>)> {
        self.rules.iter().rev().find_map(|rule| Some((rule, rule.file.fast_forward.as_ref()?)))
    }

    /// The profile of each built-in game.
    pub fn built_in_profiles() -> Result<Vec<Rule>> {
        let resolve = |source| Rule::resolve(Reader::default().open(source)?, &Inherited::default(), None);
        Source::built_in_profiles().map(resolve).collect()
    }

    /// The built-in profile that knows `image` as some build of its game, supported or not.
    pub fn built_in_profile_of(image: &Image) -> Result<Option<Rule>> {
        for source in Source::built_in_profiles() {
            let document = Reader::default().open(source)?;
            if let (first, Some(build)) = build_of(document.clone(), image)? {
                let of_the_build = Inherited { build: Some(build), ..Inherited::default() };
                return if document.varies_by_build() {
                    Rule::resolve(document, &of_the_build, None).map(Some)
                } else {
                    Ok(Some(first))
                };
            }
        }
        Ok(None)
    }

    pub(super) fn from_entries(
        game: Option<&str>,
        built_ins: &[Entry],
        given: Vec<Entry>,
        selection: &Selection,
        image: Option<&Image>,
    ) -> Result<RuleSet> {
        let profile = game.map(|game| profile_of(game, built_ins, &given)).transpose()?;
        let files = given.iter().flat_map(|entry| entry.document.files()).collect();
        let of_the_game = built_ins.iter().filter(|entry| entry.document.game().as_deref() == game).cloned();
        let mut entries: Vec<_> = of_the_game.chain(given).collect();
        // A profile is a rule as well only if it changes something.
        entries.retain(|entry| entry.document.file.profile.is_none() || changes_the_game(&entry.document.file));
        // A profile that was copied out before there was blending has its own replay, which cannot blend.
        let replay = profile.iter().flat_map(|it| &it.file.engine).find_map(|engine| engine.replay.as_ref());
        if replay.is_none_or(|replay| replay.commands.is_empty()) {
            let built_in = entries.iter_mut().filter(|entry| entry.standing == Standing::BuiltIn);
            built_in.filter(|it| it.document.file.blending.is_some()).for_each(|it| it.standing = Standing::Offered);
        }
        let had_pacer =
            entries.iter().any(|entry| entry.standing > Standing::Offered && entry.document.file.pacer.is_some());
        let offered = entries.iter().filter(|entry| entry.standing == Standing::Offered);
        let offers = offered.filter_map(|it| Some((it.document.name(), it.document.file.offer.clone()?))).collect();
        let (chosen, left_out) = choose(entries, &selection.without)?;
        let unasked = chosen.iter().filter(|entry| entry.standing < Standing::Named && entry.document.file.cosmetic);
        let dispensable = unasked.map(|entry| entry.document.name()).collect();

        let fps = Some(selection.fps);
        let varying = profile.as_ref().filter(|profile| profile.varies_by_build());
        let build = varying.zip(image).map(|(profile, image)| build_of(profile.clone(), image)).transpose()?;
        let of_the_build = Inherited { build: build.and_then(|(_, name)| name), ..Inherited::default() };
        let profile = profile.map(|document| Rule::resolve(document, &of_the_build, fps)).transpose()?;
        let inherited = Inherited {
            names: profile.as_ref().map(|profile| Arc::new(profile.names.clone())),
            source_fps: profile.as_ref().map(|profile| selection.fps / profile.ratio),
            ..of_the_build
        };
        let apart = Inherited { names: None, ..inherited.clone() };
        let rules = in_parallel(chosen, |Entry { document, .. }| {
            let inherited = if document.game().is_some() { &inherited } else { &apart };
            Rule::resolve(document, inherited, fps)
        })?;
        let mut set = RuleSet {
            fps: selection.fps,
            profile,
            rules,
            left_out,
            unruled_effects: Vec::new(),
            offers,
            dispensable,
            had_pacer,
            files,
        };
        set.leave_out_those_newer_than_the_profile();
        Ok(set)
    }

    /// A profile that was copied out of an earlier version lacks the functions that later built-in rules hook.
    fn leave_out_those_newer_than_the_profile(&mut self) {
        let built_in = self.rules.iter().filter(|rule| matches!(rule.source, Source::BuiltIn(_)));
        let lacking = built_in.filter_map(|rule| {
            let mut functions = rule.file.expect.iter().flat_map(|expect| &expect.function);
            let unknown = functions.find(|function| rule.names.resolve(function, |_| None).is_err())?;
            self.is_dispensable(&rule.name).then(|| (rule.name.clone(), format!("the profile has no {unknown}")))
        });
        for (rule, reason) in lacking.collect::<Vec<_>>() {
            self.leave_out(&rule, &reason);
        }
    }
}

/// `profile` with its first build's addresses, by which its builds are told apart, and the build that `image` is.
fn build_of(profile: Document, image: &Image) -> Result<(Rule, Option<String>)> {
    let rule = Rule::resolve(profile, &Inherited::default(), None)?;
    let build = rule.file.profile.as_ref().map(|profile| profile.build_of(image, &rule.names)).transpose()?;
    let name = build.flatten().map(|build| build.name.clone());
    Ok((rule, name))
}

fn unknown_game() -> Error {
    Error::refused("this exe is not a game that has built-in rules")
        .help("pass your own with --rules; `quarterstep rules` lists the built-in games")
}

/// The one game that `given` names, if any.
fn game_named(given: &[Entry]) -> Result<Option<String>> {
    let applying = given.iter().filter(|entry| entry.standing > Standing::Offered);
    let mut naming = applying.filter_map(|entry| Some((entry.document.game()?, &entry.document)));
    let Some((game, first)) = naming.next() else { return Ok(None) };
    if let Some((other, second)) = naming.find(|(other, _)| *other != game) {
        let error = Error::invalid(format!("this file is for `{other}`, but {} is for `{game}`", first.source));
        return Err(blame_game(second, error.help("give the rules of one game at a time")));
    }
    Ok(Some(game))
}

/// The user's profile of `game`, or else the built-in one.
fn profile_of(game: &str, built_ins: &[Entry], given: &[Entry]) -> Result<Document> {
    fn profiles(entries: &[Entry]) -> impl Iterator<Item = &Document> {
        entries.iter().map(|entry| &entry.document).filter(|document| document.file.profile.is_some())
    }
    let is_it = |document: &&Document| document.name() == game;
    if let [first, second, ..] = profiles(given).filter(is_it).collect::<Vec<_>>()[..] {
        let error = Error::invalid(format!("{} is a profile of `{game}` too", first.source));
        return Err(second.blame(error.help("give one profile")));
    }
    profiles(given).chain(profiles(built_ins)).find(is_it).cloned().ok_or_else(|| {
        let known: Vec<_> = profiles(built_ins).map(Document::name).collect();
        let help = "pass its profile to --rules as well, or remove `game`";
        let error = Error::invalid(format!("there is no game `{game}`"));
        let error = error.suggest(game, known.iter().map(String::as_str), help);
        match given.iter().find(|entry| entry.document.game().as_deref() == Some(game)) {
            Some(entry) => blame_game(&entry.document, error),
            None => error,
        }
    })
}

fn blame_game(document: &Document, error: Error) -> Error {
    match &document.file.game {
        Some(game) => game.blame(error),
        None => document.blame(error),
    }
}
