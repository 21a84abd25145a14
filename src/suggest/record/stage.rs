//! What is known of the game before anything is watched: its engine, and nothing of any effect.

use std::collections::BTreeMap;
use std::ops::Range;

use iced_x86::Mnemonic;

use crate::emulator::Machine;
use crate::expr::{Env, Expr, Value};
use crate::pe::Image;
use crate::rules::exact::EngineRule;
use crate::rules::{Formula, Rule};
use crate::verify::harness::{Harness, Packets};
use crate::verify::session::Session;
use crate::verify::subject::Subject;
use crate::x86::function::Function;
use crate::{Error, Result, Va};

/// What a muted function does in place of its work.
#[derive(Clone, Copy)]
pub struct Mute {
    /// Its result, or none for memory that the caller may fill in.
    pub returns: Option<u32>,
    pub pops: u32,
    /// Whether the engine mutes it in every redraw, so that no rule need list it.
    pub by_engine: bool,
}

/// One effect, ready to be played.
pub struct Stage<'a> {
    pub image: &'a Image,
    pub subject: Subject<'a>,
    pub profile: &'a Rule,
    pub engine: &'a EngineRule,
    pub packets: &'a Packets,
    /// Every function that the profile knows to have a side effect.
    pub mutes: BTreeMap<Va, Mute>,
    restored: Vec<(Expr, u32)>,
}

/// Drops the probes that describe one effect: those on functions that the profile has no name for or that draw a
/// table, and those for one task. They measure a rule, so it must not be learnt from them.
pub fn blind(harness: &mut Harness<'_>) {
    let names = &harness.profile.names;
    for (key, keys) in harness.keys.functions.iter() {
        let Ok(address) = names.address_of_key(key) else { continue };
        let Some(function) = harness.functions.get_mut(&address) else { continue };
        let names_task = |condition: &Formula| condition.any(&|part| *part == Expr::name("task"));
        let mut is_general = keys.draws.iter().map(|draw| !draw.condition.as_ref().is_some_and(names_task));
        function.draws.retain(|_| is_general.next() == Some(true));
        if names.name_of(address).is_none() || keys.draws.iter().any(|draw| draw.table.is_some()) {
            function.draws.clear();
            function.pose.clear();
        }
    }
}

impl<'a> Stage<'a> {
    pub fn new(image: &'a Image, subject: Subject<'a>) -> Result<Stage<'a>> {
        let (harness, profile) = (subject.harness, subject.harness.profile);
        let (Some(engine), Some(packets)) = (profile.file.engine.as_deref(), &harness.packets) else {
            return Err(Error::invalid("`suggest` needs a profile with an `engine`, and a harness with `packets`")
                .help("describe them as `quarterstep rules engine.yaml` and `harness.yaml` do"));
        };
        let number = |expr: &Expr| expr.eval(&()).ok().map(|value| value.address().0);
        let mut mutes = BTreeMap::new();
        for (&address, function) in &harness.functions {
            if function.event.is_some() || function.generator.is_some() {
                let returns = Some(function.returns.as_ref().and_then(number).unwrap_or(0));
                mutes.insert(address, Mute { returns, pops: function.pops, by_engine: false });
            }
        }
        for (name, keys) in engine.side_effects.iter() {
            let returns = keys.returns.as_ref().map_or(Some(0), |it| Some(profile.names.address(it).ok()?.0));
            mutes.insert(profile.names.address_of_key(name)?, Mute { returns, pops: keys.pops.0, by_engine: true });
        }
        let restored = engine.restore.iter().map(|it| Ok((profile.names.resolve(&it.at, |_| None)?, it.size.0)));
        Ok(Stage { image, profile, engine, packets, mutes, restored: restored.collect::<Result<_>>()?, subject })
    }

    pub fn harness(&self) -> &'a Harness<'a> {
        self.subject.harness
    }

    /// The stack, and the memory that every tick draws into or that is never compared.
    pub fn transient(&self, session: &Session<'_>) -> Result<Vec<Range<Va>>> {
        let areas = self.harness().output.iter().chain(&self.harness().scratch).map(|area| session.range_of(area));
        areas.chain([Ok(session.machine.stack())]).collect()
    }

    /// The engine's state that is put back after each tick between frames.
    pub fn restored(&self, memory: &dyn Env) -> Vec<Range<Va>> {
        let start = |at: &Expr| at.eval(memory).map_or(Va(0), Value::address);
        self.restored.iter().map(|(at, size)| start(at)..start(at) + *size).collect()
    }

    /// Where a task can build arguments that do not outlive a redraw.
    pub fn workspace(&self, machine: &Machine<'_>) -> Vec<Range<Va>> {
        let mut ranges = self.restored(machine);
        ranges.push(machine.stack());
        ranges
    }

    /// Whether the harness has this function pose or draw.
    pub fn poses(&self, function: Va) -> bool {
        self.draws(function) || self.harness().functions.get(&function).is_some_and(|known| !known.pose.is_empty())
    }

    /// Whether the harness has this function draw.
    pub fn draws(&self, function: Va) -> bool {
        self.harness().functions.get(&function).is_some_and(|known| !known.draws.is_empty())
    }

    /// The functions that `task` calls itself.
    pub fn callees(&self, task: Va) -> Vec<Va> {
        let Ok(code) = Function::at(self.image, task) else { return Vec::new() };
        let is_call = |site| code.index_of(site).is_some_and(|at| code.instructions[at].mnemonic() == Mnemonic::Call);
        let mut callees: Vec<Va> = code.calls().filter(|&(site, _)| is_call(site)).map(|(_, callee)| callee).collect();
        callees.sort();
        callees.dedup();
        callees
    }
}
