//! Records tasks, draws and events as the game's functions are reached, and answers for those that are stubs.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::Subject;
use super::harness::{Draw, ENTRY, Function, NODE, Spawn, TASK};
use super::laws::Forecast;
use super::patch::Patch;
use super::recording::{Event, Generated, Kind, TaskCall, Thing, Tick};
use super::variables::Variables;
use crate::emulator::{Machine, Register};
use crate::expr::{Expr, Value};
use crate::retime::exact::model::Task;
use crate::rules::exact::{Order, Passing};
use crate::{Error, Result, Va};

/// The most calls, things and events of one tick.
const MAX_RECORDS: usize = 100_000;
const MAX_FILE_NAME: u32 = 64;

pub struct Probes<'a> {
    pub subject: &'a Subject<'a>,
    pub variables: Variables,
    patch: Option<&'a Patch<'a>>,
    /// Whether a function that poses or draws is running.
    is_drawing: Cell<bool>,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    tick: Tick,
    open_call: Option<usize>,
    /// The stack pointer on entry to the open call.
    task_stack: u32,
    /// The functions that have been given to a spawn.
    spawned_tasks: BTreeSet<Va>,
    /// Each spawned node's number and size.
    nodes: BTreeMap<Va, (u32, u32)>,
    spawns: u32,
    is_spawning: bool,
    files: BTreeSet<String>,
}

impl<'a> Probes<'a> {
    pub fn install(
        subject: &'a Subject<'a>,
        variables: Variables,
        patch: Option<&'a Patch<'a>>,
        machine: &mut Machine<'a>,
    ) -> Rc<Probes<'a>> {
        let probes =
            Rc::new(Probes { subject, variables, patch, is_drawing: Cell::new(false), state: RefCell::default() });
        probes.take_tick();
        for &entry in subject.harness.functions.keys().chain(subject.tasks.keys()) {
            probes.watch(machine, entry, false);
        }
        for (copy, function) in patch.iter().flat_map(|patch| patch.copies_of(&subject.harness.functions)) {
            probes.stub_copy(machine, copy, function);
        }
        for (name, function) in &subject.harness.imports {
            for trap in machine.import_traps(name) {
                let probes = probes.clone();
                machine.probe(trap, move |machine| {
                    probes.function_reached(machine, trap, function)?;
                    if function.returns.is_none() { machine.leave(0, function.pops) } else { Ok(()) }
                });
            }
        }
        probes
    }

    /// What was recorded since this was last called.
    pub fn take_tick(&self) -> Tick {
        let generators = vec![Generated::default(); self.subject.harness.generators.len()];
        let mut state = self.state.borrow_mut();
        (state.open_call, state.is_spawning) = (None, false);
        self.is_drawing.set(false);
        let mut tick = std::mem::replace(&mut state.tick, Tick { generators, ..Tick::default() });
        let mut seen = BTreeMap::new();
        for thing in &mut tick.things {
            let count = seen.entry(thing.identity()).or_insert(0);
            thing.ordinal = std::mem::replace(count, *count + 1);
        }
        tick
    }

    /// The files that the game has asked a stub for.
    pub fn files(&self) -> Vec<String> {
        self.state.borrow().files.iter().cloned().collect()
    }

    pub fn packets_so_far(&self, machine: &Machine<'_>) -> Result<usize> {
        let Some(packets) = &self.subject.harness.packets else { return Ok(0) };
        let size = self.variables.address(&packets.end, machine)? - self.variables.address(&packets.first, machine)?;
        Ok((size / packets.stride) as usize)
    }

    /// A copy that looks ahead has to meet the same stubs, but what it does is undone and so is not recorded.
    /// Only a stub's condition may need its steps: any other would outlast the undoing.
    fn stub_copy(self: &Rc<Self>, machine: &mut Machine<'a>, copy: Va, function: &'a Function) {
        let Some(result) =
            function.returns.as_ref().filter(|_| function.generator.is_none() && function.event.is_none())
        else {
            return;
        };
        let probes = self.clone();
        machine.probe(copy, move |machine| {
            if function.stubbed_if.is_some() {
                probes.variables.run(&function.steps, machine)?;
            }
            if probes.variables.holds(&function.stubbed_if, machine)? {
                machine.leave(probes.variables.address(result, machine)?.0, function.pops)?;
            }
            Ok(())
        });
    }

    /// Records the calls of a function as a task's.
    fn watch_task(self: &Rc<Self>, machine: &mut Machine<'a>, entry: Va) {
        if self.state.borrow_mut().spawned_tasks.insert(entry) {
            self.watch(machine, entry, true);
        }
    }

    fn watch(self: &Rc<Self>, machine: &mut Machine<'a>, entry: Va, is_spawned: bool) {
        let (probes, subject) = (self.clone(), self.subject);
        let (function, ruled) = (subject.harness.functions.get(&entry), subject.tasks.get(&entry).copied());
        let declared = function.and_then(|function| function.task.as_ref());
        machine.probe(self.patch.and_then(|patch| patch.body(entry).ok()).unwrap_or(entry), move |machine| {
            if is_spawned || ruled.is_some() || declared.is_some() {
                probes.task_entered(machine, entry, ruled, declared)?;
            }
            function.map_or(Ok(()), |function| probes.function_reached(machine, entry, function))
        });
    }

    fn task_entered(
        self: &Rc<Self>,
        machine: &mut Machine<'a>,
        function: Va,
        ruled: Option<&'a Task>,
        declared: Option<&(Expr, u32)>,
    ) -> Result<()> {
        let harness = self.subject.harness;
        let node = match (declared, ruled.map_or(harness.passing, |task| task.passing)) {
            (Some((node, _)), _) => self.variables.address(node, machine)?,
            _ if ruled.is_some_and(|task| task.node.is_none()) => Va(0),
            (_, Passing::Arg0) => Va(machine.argument(0)?),
            (_, Passing::This) => Va(machine.register(Register::ECX)),
        };
        let mut state = self.state.borrow_mut();
        let (object, spawned_size) = state.nodes.get(&node).copied().unwrap_or((node.0, 0));
        let ruled_size = ruled.and_then(|task| task.node.as_ref()).map_or(0, |layout| layout.size);
        let size = spawned_size.max(ruled_size).max(declared.map_or(0, |(_, size)| *size));
        // Only the stock game says whether a law is true.
        let checked = ruled.filter(|_| self.patch.is_none());
        let forecast = move |machine: &Machine<'_>, order| {
            checked.filter(|task| task.order == order).map(|task| Box::new(Forecast::of(task, node, machine)))
        };
        let (index, things, packets) = (state.tick.calls.len(), state.tick.things.len(), self.packets_so_far(machine)?);
        check_count(index)?;
        let call = TaskCall {
            function,
            node,
            object,
            parent: state.open_call.replace(index),
            before: machine.read(node, size).unwrap_or_default().to_vec(),
            frozen: harness
                .draw_only
                .map_or(Ok(false), |(flag, mask)| machine.read_u32(flag).map(|it| it & mask != 0))?,
            packets: packets..packets,
            forecast: forecast(machine, Order::DrawThenMove),
            ..TaskCall::default()
        };
        state.tick.calls.push(call);
        let outer_stack = std::mem::replace(&mut state.task_stack, machine.register(Register::ESP));
        let outer = [TASK, NODE].map(|slot| (slot, self.variables.get(slot)));
        self.variables.set(TASK, function.into());
        self.variables.set(NODE, node.into());
        self.reset_pose();

        let probes = self.clone();
        machine.on_return(move |machine| {
            outer.into_iter().for_each(|(slot, value)| probes.variables.set(slot, value));
            probes.reset_pose();
            let state = &mut *probes.state.borrow_mut();
            let call = &mut state.tick.calls[index];
            (state.open_call, state.task_stack) = (call.parent, outer_stack);
            call.after = machine.read(node, size).unwrap_or_default().to_vec();
            call.packets.end = probes.packets_so_far(machine)?;
            call.drew = state.tick.things.len() > things || !call.packets.is_empty();
            call.forecast = call.forecast.take().or_else(|| forecast(machine, Order::MoveThenDraw));
            Ok(())
        })
    }

    fn reset_pose(&self) {
        for &slot in &self.subject.harness.pose {
            self.variables.set(slot, Value::Int(0));
        }
    }

    fn function_reached(self: &Rc<Self>, machine: &mut Machine<'a>, entry: Va, function: &'a Function) -> Result<()> {
        if let Some(generator) = function.generator {
            let state = &mut *self.state.borrow_mut();
            state.tick.generators[generator].calls += 1;
            state.open_call.into_iter().for_each(|call| state.tick.calls[call].random_calls += 1);
        }
        if let Some(name) = &function.event {
            let values = function.values.iter().map(|value| Ok(self.variables.address(value, machine)?.0));
            self.note_event(name, values.collect::<Result<_>>()?)?;
        }
        if let Some(Ok(name)) = function.file.as_ref().map(|name| self.variables.address(name, machine)) {
            let bytes = (0..MAX_FILE_NAME).map_while(|at| machine.read(name + at, 1).ok().map(|byte| byte[0]));
            let name: Vec<u8> = bytes.take_while(|&byte| byte != 0).collect();
            self.state.borrow_mut().files.insert(String::from_utf8_lossy(&name).into_owned());
        }
        if !function.steps.is_empty() {
            self.variables.run(&function.steps, machine)?;
        }
        if let Some(spawn) = &function.spawns {
            self.spawn_entered(machine, spawn)?;
        }
        if !(self.is_drawing.get() || function.pose.is_empty() && function.draws.is_empty()) {
            self.draw_entered(machine, entry, function)?;
        }
        match &function.returns {
            Some(result) if self.variables.holds(&function.stubbed_if, machine)? => {
                machine.leave(self.variables.address(result, machine)?.0, function.pops)
            }
            _ => Ok(()),
        }
    }

    fn note_event(&self, name: &str, values: Vec<u32>) -> Result<()> {
        let state = &mut *self.state.borrow_mut();
        state.tick.events.push(Event { call: state.open_call, name: name.to_owned(), values });
        check_count(state.tick.events.len())
    }

    fn spawn_entered(self: &Rc<Self>, machine: &mut Machine<'a>, spawn: &'a Spawn) -> Result<()> {
        // One way to spawn may be built on another.
        if std::mem::replace(&mut self.state.borrow_mut().is_spawning, true) {
            return Ok(());
        }
        let eval = |expr: &Option<Expr>| expr.as_ref().map(|expr| self.variables.address(expr, machine)).transpose();
        let (function, size) = (eval(&spawn.function)?, eval(&spawn.size)?.map_or(0, |size| size.0));
        self.note_event(Event::SPAWN, function.iter().map(|function| function.0).collect())?;
        if let Some(function) = function {
            self.watch_task(machine, function);
        }
        let probes = self.clone();
        machine.on_return(move |machine| {
            let state = &mut *probes.state.borrow_mut();
            (state.is_spawning, state.spawns) = (false, state.spawns + 1);
            state.nodes.insert(probes.variables.address(&spawn.node, machine)?, (state.spawns, size));
            Ok(())
        })
    }

    fn draw_entered(self: &Rc<Self>, machine: &mut Machine<'a>, entry: Va, function: &'a Function) -> Result<()> {
        self.variables.run(&function.pose, machine)?;
        let (mut unfinished, mut whole) = (Vec::new(), None);
        for draw in &function.draws {
            let (first, count, stride) = match &draw.table {
                Some(table) => {
                    let eval = |expr| self.variables.address(expr, machine);
                    (eval(&table.at)?, eval(&table.count)?.0, table.stride)
                }
                None => (Va(0), 1, 0),
            };
            check_count(count as usize)?;
            for index in 0..count {
                let address = first + index.wrapping_mul(stride);
                self.variables.set(ENTRY, address.into());
                if self.variables.holds(&draw.condition, machine)? {
                    let thing = self.note_thing(machine, entry, draw, index)?;
                    whole = whole.or(draw.table.is_none().then_some(thing));
                    unfinished.extend(Some((thing, draw, address)).filter(|_| !draw.after.is_empty()));
                }
            }
        }
        self.is_drawing.set(true);
        // The packets are the first thing's, since nothing tells which entry of a table made which.
        let whole = whole.map(|thing| self.packets_so_far(machine).map(|first| (thing, first))).transpose()?;
        let probes = self.clone();
        machine.on_return(move |machine| {
            probes.is_drawing.set(false);
            if let Some((thing, first)) = whole {
                probes.state.borrow_mut().tick.things[thing].packets =
                    first..probes.packets_so_far(machine)?.max(first);
            }
            unfinished
                .into_iter()
                .try_for_each(|(thing, draw, address)| probes.finish_thing(machine, thing, draw, address))
        })
    }

    fn note_thing(&self, machine: &mut Machine<'a>, drawn_by: Va, draw: &Draw, index: u32) -> Result<usize> {
        self.variables.run(&draw.pose, machine)?;
        let what = draw.what.as_ref().map_or(Ok(Va(index)), |what| self.variables.address(what, machine))?.0;
        let State { tick, open_call, task_stack, .. } = &mut *self.state.borrow_mut();
        let kind = Kind { task: tick.task_of(*open_call), table: draw.table.as_ref().map(|table| table.name.clone()) };
        let object = open_call.map_or(0, |call| tick.calls[call].object);
        let (pose, floats) = self.pose();
        // The stack's depth tells apart the callers of a helper that draws.
        let site = machine.return_address()?.0 ^ task_stack.wrapping_sub(machine.register(Register::ESP)) << 22;
        let (call, packets) = (*open_call, 0..0);
        tick.things.push(Thing { call, kind, drawn_by, what, object, ordinal: 0, pose, floats, site, packets });
        check_count(tick.things.len())?;
        Ok(tick.things.len() - 1)
    }

    fn finish_thing(&self, machine: &mut Machine<'a>, index: usize, draw: &Draw, address: Va) -> Result<()> {
        let thing = &mut self.state.borrow_mut().tick.things[index];
        for (channel, (&slot, &value)) in self.subject.harness.pose.iter().zip(&thing.pose).enumerate() {
            let is_float = thing.floats >> channel & 1 != 0;
            self.variables.set(slot, if is_float { Value::Float(value.into()) } else { Value::Int(value as i32) });
        }
        self.variables.set(ENTRY, address.into());
        self.variables.run(&draw.after, machine)?;
        (thing.pose, thing.floats) = self.pose();
        Ok(())
    }

    /// The pose as it stands, and a bit for each of its floats.
    fn pose(&self) -> (Vec<f32>, u32) {
        let slots = &self.subject.harness.pose;
        let (mut pose, mut floats) = (Vec::with_capacity(slots.len()), 0);
        for &slot in slots {
            let value = self.variables.get(slot);
            floats |= u32::from(matches!(value, Value::Float(_))) << pose.len();
            pose.push(value.float() as f32);
        }
        (pose, floats)
    }
}

fn check_count(count: usize) -> Result<()> {
    if count > MAX_RECORDS {
        return Err(Error::refused(format!("one tick has more than {MAX_RECORDS} tasks, draws or events")));
    }
    Ok(())
}
