//! An exact rule with its names resolved.
//!
//! Expressions here read memory through a few names that stay unresolved: [`NODE`], [`ENTRY`],
//! their `next` forms, and [`FRAME`]. They may call `part(x)` and `round(x)`.

use crate::expr::{Env, Expr, Scalar, Statement};
use crate::rules::exact::{Order, Passing, Redraw};
use crate::rules::{Located, Origin, Signature, Struct};
use crate::{Result, Va};

/// The task's node.
pub const NODE: &str = "node";
/// The node as the task left it.
pub const NEXT_NODE: &str = "next_node";
/// The table entry in hand.
pub const ENTRY: &str = "entry";
/// The entry as the task left it.
pub const NEXT_ENTRY: &str = "next_entry";
/// The return address of the call in hand, around which its [`crate::intercept::Frame`] lies.
pub const FRAME: &str = "call_frame";

/// The tasks of one rule.
#[derive(Clone, Debug)]
pub struct Effect {
    /// The rule's name.
    pub name: String,
    /// The effect that the tasks are ruled in; with none, they always are.
    pub id: Option<u32>,
    /// The global that holds its packet cursor.
    pub cursor: Option<Va>,
    /// The global that holds its packet buffer's end.
    pub cursor_limit: Option<Va>,
    /// Its tasks.
    pub tasks: Vec<Task>,
    /// If it looks ahead, the functions that it reaches through pointers.
    pub look_ahead: Option<Located<Vec<Va>>>,
}

/// A function that draws.
#[derive(Clone, Debug)]
pub struct Task {
    /// What the rule calls it.
    pub name: String,
    /// Where the rule names it.
    pub origin: Origin,
    /// Its address.
    pub function: Va,
    /// Its node's layout, if it has a node.
    pub node: Option<Struct>,
    /// Where it finds its node.
    pub passing: Passing,
    /// How it is kept from changing the game.
    pub redraw: Redraw,
    /// Whether it draws first.
    pub order: Order,
    /// Whether it is rescaled, and runs for real on every tick.
    pub every_tick: bool,
    /// The `if` on its laws, as written.
    pub condition: Option<String>,
    /// What moves its node.
    pub laws: Vec<Law>,
    /// What else it draws from.
    pub tables: Vec<Table>,
    /// What moves the arguments of its calls.
    pub calls: Vec<Call>,
    /// What it writes outside its node.
    pub writes: Vec<Region>,
    /// What it must not call, beside the engine's side effects.
    pub mutes: Vec<Mute>,
}

/// One line of a rule.
#[derive(Clone, Debug)]
pub struct Law {
    /// As it was written.
    pub text: String,
    /// Where it was written.
    pub origin: Origin,
    /// The name of what it changes.
    pub field: String,
    /// What it does, with the task's or table's `if` joined to its condition.
    pub statement: Statement,
    /// Which list it is from.
    pub role: Role,
}

/// What a [`Law`] claims.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The game does this in a frame. The laws of a field add up, and each reads the frame's starting values.
    PerFrame,
    /// Only the ticks between frames do this.
    Between,
    /// This undoes a counter's step.
    Rewind,
}

/// Structs that a task draws from.
#[derive(Clone, Debug)]
pub struct Table {
    /// The struct's name.
    pub name: String,
    /// Each entry's layout.
    pub entry: Struct,
    /// The function that fills it, as the rule names it.
    pub built_by: Option<String>,
    /// Its address, when the task is entered. A table at 0 is left alone.
    pub at: Expr,
    /// Its offset, if it lies inside the node.
    pub inside_node: Option<u32>,
    /// How the node points to it, if redraws use a copy of it.
    pub pointer: Option<Pointer>,
    /// The number of entries, or the most that there can be.
    pub count: u32,
    /// The `if` on its laws, as written.
    pub condition: Option<String>,
    /// What moves each entry.
    pub laws: Vec<Law>,
}

impl Table {
    /// Its size in bytes.
    pub fn size(&self) -> u32 {
        self.entry.size.saturating_mul(self.count)
    }

    /// The address and size of each stretch of its entries in `memory`, which also names the [`NODE`].
    pub fn stretches(&self, memory: &dyn Env) -> Result<Vec<(Va, u32)>> {
        let start = Some(self.at.eval(memory)?.address()).filter(|&start| start != Va(0));
        let count = match self.pointer.as_ref().map(|pointer| &pointer.shape) {
            None | Some(Shape::Fixed) => self.count,
            Some(Shape::Length(length)) => self.count.min(length.eval(memory)?.int().try_into().unwrap_or(0)),
            Some(&Shape::Linked(link)) => {
                let follow = |&entry: &Va| Some(memory.load(Scalar::U32, entry + link).ok()?.address());
                let entries = std::iter::successors(start, follow).take_while(|&entry| entry != Va(0));
                return Ok(entries.take(self.count as usize).map(|entry| (entry, self.entry.size)).collect());
            }
        };
        Ok(start.map(|start| (start, self.entry.size.saturating_mul(count))).into_iter().collect())
    }

    /// Whether a law reads an entry as the task left it.
    pub fn reads_next(&self) -> bool {
        self.laws.iter().any(|law| law.statement.reads(&Expr::name(NEXT_ENTRY)))
    }

    /// Whether it is one object that the node points to.
    pub fn is_pointee(&self) -> bool {
        self.count == 1 && self.pointer.as_ref().is_some_and(|pointer| pointer.shape == Shape::Fixed)
    }
}

/// A node's pointer to a table.
#[derive(Clone, Debug)]
pub struct Pointer {
    /// Its offset in the node.
    pub offset: u32,
    /// How the entries are found from it.
    pub shape: Shape,
}

/// How the entries behind a pointer are found.
#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// An array of the table's `count`.
    Fixed,
    /// An array of this length.
    Length(Expr),
    /// A list, in which each entry points to the next at this offset.
    Linked(u32),
}

/// A function that a task calls with arguments that change from frame to frame.
#[derive(Clone, Debug)]
pub struct Call {
    /// What the rule calls it.
    pub name: String,
    /// Its address.
    pub function: Va,
    /// What moves its arguments.
    pub laws: Vec<Law>,
}

/// Memory to put back.
#[derive(Clone, Debug)]
pub struct Region {
    /// Its address as written.
    pub text: String,
    /// Its address.
    pub at: Expr,
    /// Its size in bytes.
    pub size: u32,
    /// Where to fill it from first.
    pub from: Option<Va>,
}

/// A function that does nothing during a redraw.
#[derive(Clone, Debug)]
pub struct Mute {
    /// What the rule calls it.
    pub name: String,
    /// Where the rule names it.
    pub origin: Origin,
    /// Its address.
    pub function: Va,
    /// Its result.
    pub returns: Expr,
    /// How it returns.
    pub signature: Signature,
    /// The node whose bytes in this range the spare one starts with.
    pub parent: Option<(Expr, std::ops::Range<u32>)>,
}
