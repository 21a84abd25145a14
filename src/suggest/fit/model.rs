//! A rule in the making. Its fields have no names until it is written.

use std::collections::{BTreeMap, BTreeSet};

use super::conditions::Test;
use super::steps::Step;
use crate::Va;
use crate::rules::exact::{Order, Redraw};
use crate::suggest::experiment::address::Address;
use crate::suggest::record::key::{Key, Place};

/// `field += step if condition`.
#[derive(Clone, Debug, PartialEq)]
pub struct Law {
    pub step: Step,
    pub condition: Vec<Test>,
}

/// How the ticks between frames move one field.
#[derive(Clone, Debug, PartialEq)]
pub enum Method {
    /// By laws of the game.
    PerFrame(Vec<Law>),
    /// By laws that read the state that the frame left, because the field is stepped before it is drawn.
    Ahead(Vec<Law>),
    /// Straight to the value that the frame left, unless that is further than `most`.
    Blend { most: Option<i32> },
}

/// A field that moves.
#[derive(Clone, Debug, PartialEq)]
pub struct Motion {
    pub key: Key,
    pub method: Method,
    /// What it is masked with after each step.
    pub mask: Option<i32>,
    /// What to do if its laws prove wrong.
    pub fallback: Option<Method>,
    /// The counter and limit of a motion that is stepped before it is drawn, and so must stop one step early.
    pub stops_early: Option<(Key, Key)>,
}

impl Motion {
    pub fn laws(&self) -> &[Law] {
        match &self.method {
            Method::PerFrame(laws) | Method::Ahead(laws) => laws,
            Method::Blend { .. } => &[],
        }
    }
}

/// A counter that is drawn only as a part of its limit, and so can be counted in finer steps.
#[derive(Clone, Debug, PartialEq)]
pub struct Finer {
    pub counter: Key,
    pub limit: Key,
    /// The limit's new value.
    pub steps: i32,
    /// Whether the game works out `K / limit * counter`, and not `K * counter / limit`.
    pub divides_first: bool,
    /// Whether the counter is stepped before it is drawn.
    pub steps_first: bool,
    /// When the counter runs.
    pub condition: Vec<Test>,
}

/// A node, or each entry of a table.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Body {
    pub size: u32,
    pub motions: Vec<Motion>,
    pub finer: Option<Finer>,
    pub rewinds: Vec<(Key, Law)>,
    /// What each field seems to be.
    pub hints: BTreeMap<Key, String>,
    /// Fields that feed the picture and change, but are held on purpose.
    pub held: Vec<Key>,
}

impl Body {
    /// A field in words, for a note.
    pub fn describe(&self, key: Key) -> String {
        let holder = if key.place == Place::Node { "its node" } else { "a table's entries" };
        let hint = self.hints.get(&key).map(|hint| format!(" ({hint})")).unwrap_or_default();
        format!("the {} at {:#04X} of {holder}{hint}", key.scalar(), key.offset)
    }

    pub fn moves(&self) -> bool {
        !self.motions.is_empty() || self.finer.is_some()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub at: Address,
    pub count: u32,
    pub entry: Body,
}

/// A function whose arguments the task works out from its counter.
#[derive(Clone, Debug, PartialEq)]
pub struct Callee {
    pub function: Va,
    pub motions: Vec<Motion>,
    pub hints: BTreeMap<Key, String>,
}

/// A task that is redrawn.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Task {
    pub function: Va,
    pub redraw: Redraw,
    pub order: Order,
    pub node: Body,
    pub tables: Vec<Table>,
    pub callees: Vec<Callee>,
    pub writes: Vec<(Address, u32)>,
    pub mutes: BTreeSet<Va>,
    /// The engine's function that it draws with, if it does not build its own packets.
    pub draws_with: Option<Va>,
    /// The first and last frame that it drew in, and how many nodes it had, in the first run that it drew in.
    pub seen: (u32, u32, usize),
    /// What of it is left at the original rate, and why.
    pub left: Vec<String>,
}

impl Task {
    pub fn moves(&self) -> bool {
        self.node.moves() || self.tables.iter().any(|table| table.entry.moves()) || !self.callees.is_empty()
    }
}

/// An effect's rule.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Draft {
    pub cursor: Option<Va>,
    pub cursor_limit: Option<Va>,
    pub tasks: Vec<Task>,
    /// What draws but is replayed, and why.
    pub replayed: Vec<String>,
}

impl Draft {
    /// Leaves a function to the replay.
    pub fn replay(&mut self, function: Va, why: &str) {
        self.tasks.retain(|task| task.function != function);
        self.replayed.push(format!("the task at {function}: {why}"));
    }
}
