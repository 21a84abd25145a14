//! A profile's harness with its names resolved.

use std::collections::{BTreeMap, HashSet};

use super::polygon::Layout;
use super::recording::{Channel, Class};
use super::script::{Action, Compiler, Script, Slot};
use super::variables::Variables;
use crate::expr::{Expr, parse_number};
use crate::rules::exact::Passing;
use crate::rules::harness::{AreaRule, DrawRule, FunctionRule, HarnessRule, PacketsRule, PictureRule, Steps};
use crate::rules::{Count, Named, Rule};
use crate::{Error, Result, Va};

/// The variables that every harness has, in the order of their slots.
const BUILT_IN: [&str; 9] = ["effect", "frame", "tick", "cast", "task", "node", "entry", "frames", "casts"];
pub const EFFECT: Slot = 0;
pub const FRAME: Slot = 1;
pub const TICK: Slot = 2;
pub const CAST: Slot = 3;
pub const TASK: Slot = 4;
pub const NODE: Slot = 5;
pub const ENTRY: Slot = 6;
pub const FRAMES: Slot = 7;
pub const CASTS: Slot = 8;
/// A thing keeps a bit for each of its channels.
const MAX_CHANNELS: usize = 32;

/// How to run a game.
pub struct Harness<'a> {
    pub profile: &'a Rule,
    pub keys: &'a HarnessRule,
    variables: Vec<String>,
    pub buffers: Vec<(Slot, u32)>,
    pub has_effect: Option<Expr>,
    pub setup: Script,
    pub start: Script,
    pub tick: Script,
    pub finished: Option<Expr>,
    pub functions: BTreeMap<Va, Function>,
    pub imports: Vec<(&'a str, Function)>,
    pub generators: Vec<Generator>,
    pub channels: Vec<Channel>,
    pub pose: Vec<Slot>,
    pub full_turn: Option<f64>,
    pub packets: Option<Packets>,
    pub output: Vec<Area>,
    pub scratch: Vec<Area>,
    /// Where a task that no rule names finds its node.
    pub passing: Passing,
    /// The address and mask of the flag that keeps tasks from moving.
    pub draw_only: Option<(Va, u32)>,
}

#[derive(Default)]
pub struct Function {
    pub event: Option<String>,
    pub values: Vec<Expr>,
    pub steps: Script,
    pub returns: Option<Expr>,
    pub stubbed_if: Option<Expr>,
    pub pops: u32,
    pub file: Option<Expr>,
    pub pose: Script,
    pub draws: Vec<Draw>,
    pub task: Option<(Expr, u32)>,
    pub spawns: Option<Spawn>,
    pub generator: Option<usize>,
}

pub struct Draw {
    pub condition: Option<Expr>,
    pub what: Option<Expr>,
    pub pose: Script,
    pub after: Script,
    pub table: Option<DrawnTable>,
}

pub struct DrawnTable {
    pub name: std::sync::Arc<str>,
    pub at: Expr,
    pub count: Expr,
    pub stride: u32,
}

pub struct Spawn {
    pub node: Expr,
    pub function: Option<Expr>,
    pub size: Option<Expr>,
}

pub struct Generator {
    pub name: String,
    pub state: Expr,
}

pub struct Area {
    pub at: Expr,
    pub size: Expr,
}

pub struct Packets {
    pub first: Expr,
    pub end: Expr,
    pub stride: u32,
    pub data: Area,
    pub context: Option<Area>,
    pub buckets: Option<Buckets>,
    pub once: Option<Expr>,
    pub sets_area: Option<Expr>,
    pub depths: Option<usize>,
    pub picture: Option<Picture>,
}

pub struct Buckets {
    pub table: Area,
    pub next: Expr,
}

pub struct Picture {
    pub start: Option<Expr>,
    pub shape: Expr,
    pub layouts: BTreeMap<i64, Layout>,
    /// Whether the layouts say which bytes are padding.
    pub knows_words: bool,
    pub units: Expr,
    pub colour: Option<Expr>,
}

impl<'a> Harness<'a> {
    /// The harness of `profile`, if it has one.
    pub fn resolve(profile: &'a Rule) -> Result<Option<Harness<'a>>> {
        let Some(keys) = &profile.file.harness else { return Ok(None) };
        Harness::compile(profile, keys).map(Some).map_err(|error| keys.blame(error))
    }

    fn compile(profile: &'a Rule, keys: &'a HarnessRule) -> Result<Harness<'a>> {
        let mut compiler = Compiler::new(&profile.names, &BUILT_IN);
        let mut declare =
            |name: &crate::rules::Located<String>| compiler.declare(name).map_err(|error| name.blame(error));
        keys.variables.keys().try_for_each(|name| declare(name).map(drop))?;
        let buffers = keys.buffers.iter().map(|(name, size)| Ok((declare(name)?, size.0))).collect::<Result<_>>()?;
        let pose = &keys.pose;
        let classes = Class::ALL.into_iter().zip([&pose.position, &pose.turn, &pose.scale, &pose.fade]);
        let named: Vec<_> = classes.flat_map(|(class, names)| names.iter().map(move |name| (class, name))).collect();
        if named.len() > MAX_CHANNELS {
            return Err(Error::invalid(format!("a pose has at most {MAX_CHANNELS} variables")).help("use fewer"));
        }
        let slots = named.iter().map(|(_, name)| declare(name)).collect::<Result<_>>()?;
        all_steps(keys).try_for_each(|steps| compiler.declare_assigned(steps))?;
        compiler.define_routines(&keys.routines)?;

        let mut functions = BTreeMap::<Va, Function>::new();
        for (name, rule) in keys.functions.iter() {
            if functions.insert(profile.names.address_of_key(name)?, function(&compiler, rule)?).is_some() {
                return Err(name.blame(Error::invalid(format!("`{name}` is listed twice")).help("merge the two")));
            }
        }
        let mut generators = Vec::new();
        for (name, state) in keys.generators.iter() {
            functions.entry(profile.names.address_of_key(name)?).or_default().generator = Some(generators.len());
            generators.push(Generator { name: name.value.clone(), state: compiler.formula(state)? });
        }
        let imports = keys.imports.iter().map(|(name, rule)| match &rule.condition {
            Some(condition) => Err(condition.blame(Error::invalid("an import is always a stub").help("remove `if`"))),
            None => Ok((name.as_str(), function(&compiler, rule)?)),
        });
        let areas = |rules: &[AreaRule]| rules.iter().map(|rule| area(&compiler, rule)).collect::<Result<_>>();
        let engine = profile.file.engine.as_deref();
        let draw_only = engine.and_then(|engine| engine.draw_only.as_ref());
        let full_turn = compiler.optional(&pose.full_turn)?.map(|turn| turn.eval(&())).transpose()?;
        let harness = Harness {
            profile,
            keys,
            buffers,
            has_effect: keys.effects.as_ref().map_or(Ok(None), |effects| compiler.optional(&effects.condition))?,
            setup: compiler.script(&keys.setup)?,
            start: compiler.script(&keys.start)?,
            tick: compiler.script(&keys.tick)?,
            finished: compiler.optional(&keys.finished)?,
            functions,
            imports: imports.collect::<Result<_>>()?,
            generators,
            channels: named.iter().map(|&(class, name)| Channel { name: name.value.clone(), class }).collect(),
            pose: slots,
            full_turn: full_turn.map(|turn| turn.float()).filter(|&turn| turn > 0.0),
            packets: keys.packets.as_ref().map(|rule| packets(&compiler, rule)).transpose()?,
            output: areas(&keys.output)?,
            scratch: areas(&keys.scratch)?,
            passing: engine.map(|engine| engine.passed_as).unwrap_or_default(),
            draw_only: draw_only.map(|flag| Ok((profile.names.address(&flag.at)?, flag.mask.0))).transpose()?,
            variables: compiler.variables.into_iter().collect(),
        };
        for (name, _) in keys.trials.iter().chain(keys.scenarios.values()).flat_map(|values| values.iter()) {
            harness.settable(name).map_err(|error| name.blame(error))?;
        }
        Ok(harness)
    }

    /// The slot of a variable that trials may set.
    pub fn settable(&self, name: &str) -> Result<Slot> {
        let declared = self.keys.variables.keys().map(|name| name.as_str());
        let known: Vec<&str> = declared.chain([BUILT_IN[EFFECT], BUILT_IN[FRAMES], BUILT_IN[CASTS]]).collect();
        let slot = self.variables.iter().position(|variable| variable == name).filter(|_| known.contains(&name));
        slot.ok_or_else(|| {
            let fallback = format!("it has {}", known.join(", "));
            Error::invalid(format!("the harness has no variable `{name}`")).suggest(name, known, &fallback)
        })
    }

    /// The variables, at their defaults.
    pub fn variables(&self) -> Variables {
        let variables = Variables::new(self.variables.len());
        variables.set_number(CASTS, 1);
        for (name, value) in numbers(&self.keys.variables) {
            variables.set_number(self.settable(name).expect("it is declared"), value);
        }
        variables
    }

    /// The code that the steps call at a fixed address.
    pub fn callees(&self) -> Vec<Va> {
        let mut pending: Vec<&Action> = self.setup.iter().chain(&self.start).chain(&self.tick).collect();
        let (mut callees, mut seen) = (Vec::new(), HashSet::new());
        while let Some(action) = pending.pop() {
            let routine = action.routine.as_deref().filter(|&routine| seen.insert(std::ptr::from_ref(routine)));
            pending.extend(routine.into_iter().flatten());
            // A function that is passed as an argument may be called too.
            let arguments = action.command.iter().flat_map(|(_, arguments)| arguments);
            callees.extend(arguments.filter_map(|argument| Some(argument.eval(&()).ok()?.address())));
        }
        callees
    }

    /// Whether the function at `entry` never runs.
    pub fn always_stubs(&self, entry: Va) -> bool {
        self.functions.get(&entry).is_some_and(|function| function.returns.is_some() && function.stubbed_if.is_none())
    }

    /// The name of a variable.
    pub fn name_of(&self, slot: Slot) -> &str {
        &self.variables[slot]
    }
}

/// The entries of a map of numbers.
pub fn numbers(map: &Named<Count>) -> impl Iterator<Item = (&str, u32)> {
    map.iter().map(|(name, number)| (name.as_str(), number.0))
}

fn all_steps(keys: &HarnessRule) -> impl Iterator<Item = &Steps> {
    let functions = keys.functions.values().chain(keys.imports.values()).flat_map(|function| {
        function.draws.iter().flat_map(|draw| [&draw.pose, &draw.after]).chain([&function.steps, &function.pose])
    });
    keys.routines.values().chain([&keys.setup, &keys.start, &keys.tick]).chain(functions)
}

fn function(compiler: &Compiler<'_>, rule: &FunctionRule) -> Result<Function> {
    let spawns = rule.spawns.as_ref().map(|spawn| {
        let (function, size) = (compiler.optional(&spawn.function)?, compiler.optional(&spawn.size)?);
        Ok(Spawn { node: compiler.formula(&spawn.node)?, function, size })
    });
    Ok(Function {
        event: rule.event.clone(),
        values: rule.values.iter().map(|value| compiler.formula(value)).collect::<Result<_>>()?,
        steps: compiler.probe_script(&rule.steps)?,
        returns: compiler.optional(&rule.returns)?,
        stubbed_if: compiler.optional(&rule.condition)?,
        pops: rule.pops.0,
        file: compiler.optional(&rule.file)?,
        pose: compiler.probe_script(&rule.pose)?,
        draws: rule.draws.iter().map(|rule| draw(compiler, rule)).collect::<Result<_>>()?,
        task: rule.task.as_ref().map(|task| Ok((compiler.formula(&task.node)?, task.size.0))).transpose()?,
        spawns: spawns.transpose()?,
        generator: None,
    })
}

fn draw(compiler: &Compiler<'_>, rule: &DrawRule) -> Result<Draw> {
    let table = rule.table.as_ref().map(|table| {
        let (at, count) = (compiler.formula(&table.at)?, compiler.formula(&table.count)?);
        Ok(DrawnTable { name: table.name.as_str().into(), at, count, stride: table.stride.0 })
    });
    Ok(Draw {
        condition: compiler.optional(&rule.condition)?,
        what: compiler.optional(&rule.what)?,
        pose: compiler.probe_script(&rule.pose)?,
        after: compiler.probe_script(&rule.after)?,
        table: table.transpose()?,
    })
}

fn area(compiler: &Compiler<'_>, rule: &AreaRule) -> Result<Area> {
    Ok(Area { at: compiler.formula(&rule.at)?, size: compiler.formula(&rule.size)? })
}

fn picture(compiler: &Compiler<'_>, rule: &PictureRule) -> Result<Picture> {
    let by_corners = rule.corners.iter().map(|(shape, offsets)| {
        (shape, Ok(Layout::of_corners(offsets.iter().map(|offset| offset.0 as usize).collect())))
    });
    let by_letters = rule.layouts.iter().map(|(shape, text)| (shape, Layout::parse(text).map_err(|it| text.blame(it))));
    let layouts = by_corners
        .chain(by_letters)
        .map(|(shape, layout)| Ok((parse_number(shape).map_err(|error| shape.blame(error))?, layout?)));
    Ok(Picture {
        start: compiler.optional(&rule.start)?,
        shape: compiler.formula(&rule.shape)?,
        layouts: layouts.collect::<Result<_>>()?,
        knows_words: rule.corners.is_empty(),
        units: compiler.formula(&rule.units)?,
        colour: compiler.optional(&rule.colour)?,
    })
}

fn packets(compiler: &Compiler<'_>, rule: &PacketsRule) -> Result<Packets> {
    let buckets = rule
        .buckets
        .as_ref()
        .map(|buckets| Ok(Buckets { table: area(compiler, &buckets.table)?, next: compiler.formula(&buckets.next)? }));
    Ok(Packets {
        buckets: buckets.transpose()?,
        first: compiler.formula(&rule.first)?,
        end: compiler.formula(&rule.end)?,
        stride: rule.stride.0.max(1),
        data: area(compiler, &rule.data)?,
        context: rule.context.as_ref().map(|context| area(compiler, context)).transpose()?,
        once: compiler.optional(&rule.once)?,
        sets_area: compiler.optional(&rule.sets_area)?,
        depths: rule.depths.as_ref().map(|count| count.0 as usize),
        picture: rule.picture.as_ref().map(|rule| picture(compiler, rule)).transpose()?,
    })
}
