//! Looking ahead: a copy of an effect's code plays its next frame, and this frame's packets move towards that one's.
//!
//! The copy notes each store so that all of it is undone, and can reach no code but other copies. So nothing needs to
//! be known about the effect's state. `patches/exact_ahead.asm` runs it.

mod copy;
mod layout;
mod lists;
mod loops;
pub mod reach;
mod stores;

use std::collections::BTreeMap;
use std::fmt::Write;

use self::copy::Copier;
pub use self::copy::label_of;
use self::reach::Reach;
use super::entries::return_at_once;
use super::model::{Effect, Mute, Region};
use super::resolve;
use super::runtime::Runtime;
use super::scope::Scope;
use crate::intercept::{preserve, recovery};
use crate::pe::Image;
use crate::plan::Builder;
use crate::rules::exact::{EngineRule, LookAheadRule, RegionRule, TickHook};
use crate::rules::{Formula, Located, Names, Rule};
use crate::x86::formula::Listing;
use crate::x86::{Code, Item, Label, Operation, Target, decode};
use crate::{Error, Result, Va};

const SOURCES: [&str; 4] = [
    include_str!("../../../../patches/exact_ahead.asm"),
    include_str!("../../../../patches/exact_journal.asm"),
    include_str!("../../../../patches/exact_sights.asm"),
    include_str!("../../../../patches/exact_glide.asm"),
];
const NOTE: &str = include_str!("../../../../patches/exact_note.asm");
const NOTE_ONCE: &str = include_str!("../../../../patches/exact_note_once.asm");
/// The sizes that stores are noted in, each with the part of edx that has it.
const SIZES: [(u32, &str); 3] = [(4, "edx"), (2, "dx"), (1, "dl")];
/// What the engine's tick calls, where no rule looks ahead.
const IDLE: &str = "qs_look_ahead:\nqs_ahead_choose:\nret";
const BURN_FUEL: &str =
    "push ecx\nmov ecx, dword ptr [qs_fuel]\nloop burn\njmp qs_abandon\nburn:\nmov dword ptr [qs_fuel], ecx\npop ecx";
/// A length is added up over the two coordinates of four corners.
const COORDINATES: u32 = 8;

/// The `look_ahead` of a game's engine, with its names resolved.
pub struct Sandbox<'a> {
    profile: &'a Rule,
    engine: &'a EngineRule,
    keys: &'a Located<LookAheadRule>,
    runners: Vec<Va>,
    objects: Vec<Va>,
    skips: Vec<Mute>,
    queries: Vec<Va>,
    cursors: Vec<Region>,
    view: Vec<Region>,
}

impl<'a> Sandbox<'a> {
    /// That of `profile`, if it has one.
    pub fn of(profile: &'a Rule) -> Result<Option<Sandbox<'a>>> {
        let engine = profile.file.engine.as_deref();
        let Some((engine, keys)) = engine.and_then(|it| Some((it, it.look_ahead.as_ref()?))) else { return Ok(None) };
        let names = &profile.names;
        let addresses = |list: &[Formula]| list.iter().map(|it| names.address(it)).collect::<Result<_>>();
        Ok(Some(Sandbox {
            profile,
            engine,
            keys,
            runners: addresses(&keys.runners)?,
            objects: addresses(&keys.objects)?,
            skips: resolve::mutes(profile, profile, &keys.skips)?,
            queries: addresses(&keys.queries)?,
            cursors: regions(names, &keys.cursors)?,
            view: regions(names, &keys.view)?,
        }))
    }

    /// The function that runs a frame.
    pub fn tick(&self, image: &Image) -> Result<Va> {
        let tick = &self.engine.tick;
        let site = self.profile.names.resolve(tick, |_| None)?.eval(image)?.address();
        if self.engine.tick_hook == TickHook::Entry {
            return Ok(site);
        }
        decode::at(image, site).as_ref().and_then(decode::branch_target).ok_or_else(|| {
            let error = Error::refused(format!("there is no direct call at {site}, so what it runs cannot be copied"));
            tick.blame(error.help("name the function itself, with `tick_hook: entry`"))
        })
    }

    /// An empty set of the functions to copy.
    pub fn reach<'i>(&self, image: &'i Image) -> Reach<'i> {
        let ends = self.skips.iter().map(|skip| skip.function).chain(self.queries.iter().copied()).collect();
        Reach::new(image, ends, self.profile.names.own_symbols().map(|(_, address)| address))
    }

    fn install(&self, runtime: &Runtime<'_>, effects: &[&Effect], builder: &mut Builder<'_>) -> Result<()> {
        builder.begin(&self.profile.name, "look-ahead", &self.keys.origin);
        builder.on_behalf_of(effects.iter().map(|effect| effect.name.clone()).collect());
        let own = &self.profile.names;
        let position = own.address(&self.engine.replay.as_ref().expect("the rules need one").position)?;
        let mut names = layout::names(&runtime.names).with_numbers([
            ("RATIO", self.profile.ratio),
            ("TELLS_ITS_END", self.engine.running.is_some().into()),
            ("JUMP", self.keys.jump.0.saturating_mul(COORDINATES)),
            ("SLACK", self.keys.slack.0.saturating_mul(COORDINATES)),
        ]);
        names.define_symbol("POSITION", position);
        let flags = self.engine.draw_only.as_ref().map(|flag| own.address(&flag.at)).transpose()?;
        let flags = format!("[{}]", flags.map_or("qs_no_flags".to_owned(), |at| at.to_string()));
        layout::reserve(builder);
        for (size, register) in SIZES {
            builder.add_text(&names, &NOTE.replace("SIZE", &size.to_string()).replace("OLD", register))?;
        }
        SOURCES.into_iter().try_for_each(|text| builder.add_text(&names, &text.replace("[FLAGS]", &flags)))?;
        for (label, regions) in
            [("cursors_saved", &self.cursors), ("view_saved", &self.view), ("earlier_view", &self.view)]
        {
            builder.reserve(&format!("qs_{label}"), preserve::journal_size(regions.iter().map(|region| region.size)));
        }

        let (tick, mut reach) = (self.tick(builder.image)?, self.reach(builder.image));
        let listed = effects.iter().flat_map(|effect| effect.look_ahead.iter().flat_map(|it| it.iter().copied()));
        listed.chain([tick]).for_each(|entry| drop(reach.add(entry)));
        let copies = self.add_copies(&reach, position, &names, builder)?;
        let by_effect = effects.iter().map(|effect| (effect.id, recovery::record_of(&effect.name)));
        let mut by_effect: BTreeMap<_, _> = by_effect.collect();
        let always = by_effect.remove(&None).unwrap_or_else(|| "0".to_owned());
        let rules = table(&always, by_effect.into_iter().filter_map(|(id, rule)| Some((id?.to_string(), rule))));
        let copies = table("qs_abandon", copies.into_iter().map(|(at, label)| (format!("offset {at}"), label)));
        let glue = format!("qs_ahead_tick:\njmp {}\n{}", label_of(tick), self.routines()?);
        builder.add_text(&names, &format!("{glue}align 4\nqs_ahead_rules:\n{rules}qs_copies:\n{copies}"))
    }

    /// Gives the label for each address that a pointer may lead to.
    fn add_copies(
        &self,
        reach: &Reach<'_>,
        position: Va,
        names: &Names,
        builder: &mut Builder<'_>,
    ) -> Result<BTreeMap<Va, String>> {
        let fixed = |region: Region| region.at.eval(&()).ok().map(|at| at.address()..at.address() + region.size);
        let note =
            |(size, _): (u32, _)| Ok((size, builder.assemble(names, &NOTE_ONCE.replace("SIZE", &size.to_string()))?));
        let mut copier = Copier {
            image: builder.image,
            position,
            drawing: reach.drawing(position),
            runners: (self.runners.clone(), self.engine.passed_as),
            objects: self.objects.clone(),
            restored: regions(&self.profile.names, &self.engine.restore)?.into_iter().filter_map(fixed).collect(),
            burn_fuel: builder.assemble(names, BURN_FUEL)?,
            notes: SIZES.into_iter().map(note).collect::<Result<_>>()?,
            names: BTreeMap::new(),
            cases: BTreeMap::new(),
        };
        for (&entry, function) in &reach.functions {
            let mut code = Code::of(Item::Label(Label::Global(label_of(entry).into())));
            match (function, self.skips.iter().find(|skip| skip.function == entry)) {
                (Some(function), _) => code = copier.copy(function),
                (None, Some(skip)) => {
                    let mut listing = Listing::default();
                    return_at_once(&mut listing, skip)?;
                    code.append(builder.assemble(names, &listing.text)?);
                }
                (None, None) if self.queries.contains(&entry) => code.push(Operation::jump(Target::Game(entry))),
                (None, None) => code.push(Operation::jump(Target::global("qs_abandon"))),
            }
            builder.add_code(code);
        }
        let count = reach.functions.values().flatten().count();
        builder.explain(format!("copies {count} functions, which note each store so that it can be undone"));
        builder.reserve(copy::NAMES, 4 * copier.names.len().max(1) as u32);
        copier.cases.extend(reach.functions.keys().map(|&entry| (entry, label_of(entry))));
        Ok(copier.cases)
    }

    /// The routines that keep the cursors and the view.
    fn routines(&self) -> Result<String> {
        let mut listing = Listing::default();
        for (name, regions) in [("cursors", &self.cursors), ("view", &self.view)] {
            listing.line(format_args!("qs_keep_{name}:\nmov dword ptr [qs_{name}_saved], 0"));
            for Region { at, size, .. } in regions {
                preserve::keep(&mut listing, &format!("[qs_{name}_saved]"), at, *size)
                    .map_err(|error| self.keys.blame(error))?;
            }
            listing.line("ret");
        }
        Ok(listing.text)
    }
}

fn regions(names: &Names, list: &[Located<RegionRule>]) -> Result<Vec<Region>> {
    list.iter().map(|keys| resolve::region(&Scope::new(names), names, keys)).collect()
}

/// A table for `qs_look_up`, from rows that are in order of their keys.
fn table(default: &str, rows: impl Iterator<Item = (String, String)>) -> String {
    let (mut text, mut count) = (String::new(), 0);
    for (key, value) in rows {
        let _ = writeln!(text, "dd {key}, {value}");
        count += 1;
    }
    format!("dd {count}, {default}\n{text}")
}

/// Adds the copies and the routines that run them, or else routines that do nothing.
pub(super) fn plan(runtime: &Runtime<'_>, effects: &[Effect], builder: &mut Builder<'_>) {
    let effects: Vec<&Effect> = effects.iter().filter(|effect| effect.look_ahead.is_some()).collect();
    for (effect, functions) in effects.iter().filter_map(|effect| Some((effect, effect.look_ahead.as_ref()?))) {
        builder.attempt(&effect.name, |builder| {
            builder.begin(&effect.name, "look_ahead", &functions.origin);
            builder.explain("a copy of its code plays the next frame, and its packets move towards that frame's");
            if let Some(stray) = functions.iter().find(|&&function| !decode::is_code(builder.image, function)) {
                let error = Error::refused(format!("{stray} is not in the exe's code"));
                return Err(functions.blame(error.help("list the addresses of functions")));
            }
            recovery::add_record(builder, &effect.name)
        });
    }
    builder.attempt(&runtime.profile.name, |builder| match Sandbox::of(runtime.profile)? {
        Some(sandbox) if !effects.is_empty() => sandbox.install(runtime, &effects, builder),
        _ => builder.add_text(&runtime.names, IDLE),
    });
}

/// Checks all that can be checked without an exe.
pub(super) fn check(profile: &Rule) -> Result<()> {
    Sandbox::of(profile)?.map_or(Ok(()), |sandbox| sandbox.routines().map(drop))
}
