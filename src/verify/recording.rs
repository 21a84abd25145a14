//! What a run did, tick by tick.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;

use super::laws::Forecast;
use super::polygon::Polygon;
use super::variables::Return;
use crate::Va;

/// One run of an exe. The stock exe has one tick to a frame.
#[derive(Clone, Debug, Default)]
pub struct Recording {
    /// What the numbers of a [`Thing::pose`] are.
    pub channels: Vec<Channel>,
    /// The angle of one whole turn.
    pub full_turn: Option<f64>,
    /// Its ticks.
    pub ticks: Vec<Tick>,
}

/// One pass of the game's loop.
#[derive(Clone, Debug, Default)]
pub struct Tick {
    /// The tasks that ran, in the order that they were entered.
    pub calls: Vec<TaskCall>,
    /// What was drawn.
    pub things: Vec<Thing>,
    /// The drawing commands.
    pub packets: Vec<Packet>,
    /// Sounds, damage, new tasks and the like.
    pub events: Vec<Event>,
    /// Each generator of random numbers.
    pub generators: Vec<Generated>,
    /// Whether the effect had ended after it.
    pub finished: bool,
    /// The instructions run in the patch's own code.
    pub hook_instructions: u64,
    pub(super) returns: Vec<Return>,
    /// The virtual clock at its end, in microseconds.
    pub(super) time: u64,
}

/// One call of a task.
#[derive(Clone, Debug, Default)]
pub struct TaskCall {
    /// The task.
    pub function: Va,
    /// Its node.
    pub node: Va,
    /// Tells this node from earlier ones at its address: the count of spawns up to its own, or else that address.
    pub object: u32,
    /// The index of the call that it was made in.
    pub parent: Option<usize>,
    /// The node on entry.
    pub before: Vec<u8>,
    /// The node on return.
    pub after: Vec<u8>,
    /// Whether the draw-only flag was set.
    pub frozen: bool,
    /// Whether it, or a task inside it, drew a thing or a packet.
    pub drew: bool,
    /// How often it called a generator.
    pub random_calls: u32,
    pub(super) packets: Range<usize>,
    pub(super) forecast: Option<Box<Forecast>>,
}

/// One drawn thing: a draw call, or an entry of a table that a call draws.
#[derive(Clone, Debug, PartialEq)]
pub struct Thing {
    /// The index of the task call that drew it.
    pub call: Option<usize>,
    /// Its task or table.
    pub kind: Kind,
    /// The function that drew it.
    pub drawn_by: Va,
    /// Its mesh or sprite, or its index in its table.
    pub what: u32,
    /// The [`TaskCall::object`] of its task.
    pub object: u32,
    /// How many things like it its task drew before it.
    pub ordinal: u32,
    /// A number for each [`Channel`].
    pub pose: Vec<f32>,
    /// A bit for each channel that the game keeps as a float.
    pub floats: u32,
    /// Tells apart the places in its task's code that draw.
    pub(super) site: u32,
    /// The indices of the packets that its draw made.
    pub(super) packets: Range<usize>,
}

/// A task and one of its nodes.
pub(super) type Owner = (Va, u32);

/// What is the same about a [`Thing`] in every frame.
pub type Identity = (Va, Va, u32, u32, u32, bool);

impl Thing {
    /// What is the same about it in every frame.
    pub fn identity(&self) -> Identity {
        (self.kind.task, self.drawn_by, self.what, self.object, self.ordinal, self.kind.table.is_some())
    }
}

/// The task or table that a [`Thing`] belongs to.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Kind {
    /// The task, or 0 outside any.
    pub task: Va,
    /// The table's name.
    pub table: Option<Arc<str>>,
}

/// One number of a pose.
#[derive(Clone, Debug, Serialize)]
pub struct Channel {
    /// Its variable in the harness.
    pub name: String,
    /// What it is part of.
    pub class: Class,
}

/// A part of a pose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "each is its key under `pose`")]
pub enum Class {
    Position,
    Turn,
    Scale,
    Fade,
}

impl Class {
    /// All four, in order.
    pub const ALL: [Class; 4] = [Class::Position, Class::Turn, Class::Scale, Class::Fade];
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A drawing command.
#[derive(Clone, Debug, Default)]
pub struct Packet {
    /// The index of the task call that made it.
    pub call: Option<usize>,
    /// Where its bytes lie.
    pub address: Va,
    /// Its bytes.
    pub data: Vec<u8>,
    /// What else a copy of it must keep.
    pub context: Vec<u8>,
    /// The bucket that it is sorted into, if any reaches it.
    pub bucket: Option<usize>,
    /// Whether it must not be repeated between frames.
    pub once: bool,
    /// Whether it redirects drawing. This is read on a frame's first tick only.
    pub sets_area: bool,
    /// How it looks, in a run that is kept for a report.
    pub shape: Option<Shape>,
    /// Its numbers, if its motion is measured.
    pub(super) polygon: Option<Polygon>,
}

/// A polygon on the screen.
#[derive(Clone, Debug, Default)]
pub struct Shape {
    /// Red, green and blue.
    pub colour: [u8; 3],
    /// Its corners, in pixels.
    pub corners: Vec<[f32; 2]>,
}

/// Something that must happen once, on its frame.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    /// The index of the task call that caused it.
    pub call: Option<usize>,
    /// Its name in the harness, or [`Event::SPAWN`].
    pub name: String,
    /// Its values.
    pub values: Vec<u32>,
}

impl Event {
    /// The name of a task's start. Its value is the task.
    pub const SPAWN: &str = "task start";
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = |&value: &u32| match value.cast_signed() {
            small @ -0xFFFF..=0xFFFF => small.to_string(),
            _ => Va(value).to_string(),
        };
        write!(f, "{}({})", self.name, self.values.iter().map(number).collect::<Vec<_>>().join(", "))
    }
}

/// What a tick did to a generator of random numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Generated {
    /// How often it was called.
    pub calls: u32,
    /// Its state afterwards.
    pub state: u32,
}

impl Tick {
    /// The task of a call, or 0 for none.
    pub fn task_of(&self, call: Option<usize>) -> Va {
        call.map_or(Va(0), |call| self.calls[call].function)
    }

    pub(super) fn owner_of(&self, call: Option<usize>) -> Owner {
        call.map_or((Va(0), 0), |call| (self.calls[call].function, self.calls[call].object))
    }

    /// For each packet, the index of the thing whose draw made it.
    pub(super) fn things_of_packets(&self) -> Vec<Option<usize>> {
        let mut things = vec![None; self.packets.len()];
        for (index, thing) in self.things.iter().enumerate() {
            let own = thing.packets.clone().filter(|&at| self.packets.get(at).is_some_and(|it| it.call == thing.call));
            own.for_each(|at| things[at] = Some(index));
        }
        things
    }

    /// The tasks that ran, with 0 if anything was drawn outside them.
    pub(super) fn tasks_run(&self) -> BTreeSet<Va> {
        let mut tasks = BTreeSet::new();
        tasks
            .extend(self.calls.iter().map(|call| call.function).chain(self.things.iter().map(|thing| thing.kind.task)));
        tasks
    }
}
