//! Generates what the runtime needs to know about one task.

use indexmap::IndexSet;

use super::layout::{Kept, RecordLayout, TASK};
use super::model::{Effect, Law, NODE, Shape, Task};
use super::motion::{Motion, Shares};
use super::pointers::{gather, pointed, relink};
use super::share::meaning;
use crate::expr::Expr;
use crate::intercept::recovery;
use crate::rules::exact::{Order, Passing, Redraw};
use crate::x86::formula::Listing;
use crate::{Result, Va};

/// One task's routines and description, under labels that start with `label`.
pub struct TaskCode<'a> {
    /// The rule that it is from.
    pub effect: &'a Effect,
    /// The task.
    pub task: &'a Task,
    /// Where its records keep things.
    pub layout: RecordLayout,
    /// The label of its description.
    pub label: String,
}

impl TaskCode<'_> {
    /// The routines, then the description. `original` runs the function as it was.
    pub fn text(&self, original: &str, shares: &mut Shares, hooked_calls: &IndexSet<Va>) -> Result<String> {
        let (task, layout) = (self.task, &self.layout);
        let mut listing = Listing::default();
        let tables =
            task.tables.iter().map(|table| &table.at).zip(&layout.tables).filter(|(_, kept)| kept.address != 0);
        let regions: Vec<_> = tables.chain(task.writes.iter().map(|write| &write.at).zip(&layout.writes)).collect();
        let locate = self.routine(&mut listing, "locate", !regions.is_empty(), |listing| {
            locate(listing, &regions).map_err(|error| task.origin.blame(error))
        })?;
        let points = pointed(task, layout).next().is_some();
        let gather = self.routine(&mut listing, "gather", points, |listing| {
            gather(listing, task, layout).map_err(|error| task.origin.blame(error))
        })?;
        let relink = self.routine(&mut listing, "relink", points, |listing| relink(listing, task, layout))?;
        // A task may free its own tables, so they are read again only if the rule asks for that.
        let moves_first = task.order == Order::MoveThenDraw;
        let reads_after = pointed(task, layout).any(|(table, ..)| table.reads_next());
        let moves = !task.laws.is_empty() || task.tables.iter().any(|table| !table.laws.is_empty());
        let mover = self
            .routine(&mut listing, "move", moves, |listing| Motion { task, layout, shares, listing }.move_routine())?;
        let calls = self.routine(&mut listing, "calls", !task.calls.is_empty(), |listing| {
            Motion { task, layout, shares, listing }.calls_routine(hooked_calls)
        })?;

        let fields: [&str; TASK.len()] = [
            original,
            &recovery::record_of(&self.effect.name),
            &layout.size.to_string(),
            if task.passing == Passing::This { "Record.this" } else { "Record.arguments" },
            &layout.node.size.to_string(),
            &layout.copy_size.to_string(),
            &layout.node.after.to_string(),
            &layout.node.shown.to_string(),
            if task.redraw == Redraw::DrawOnly { "DRAW_ONLY_SET" } else { "0" },
            &pointer(self.effect.cursor, "qs_no_cursor"),
            &pointer(self.effect.cursor_limit, "qs_no_limit"),
            &locate,
            if moves_first { "qs_nothing" } else { &gather },
            if moves_first || reads_after { &gather } else { "qs_nothing" },
            &relink,
            if task.every_tick { "qs_finish_live" } else { "qs_finish_copy" },
            &mover,
            &calls,
        ];
        listing.line(format_args!("{}:\ndd {}", self.label, fields.join(", ")));
        for kept in layout.tables.iter().filter(|kept| kept.address != 0) {
            listing.line(kept.row("0"));
        }
        for (write, kept) in task.writes.iter().zip(&layout.writes) {
            listing.line(kept.row(&pointer(write.from, "0")));
        }
        listing.line("dd 0");
        Ok(listing.text)
    }

    /// Adds a routine if it is `needed`, and gives the label to call either way.
    fn routine(
        &self,
        listing: &mut Listing,
        name: &str,
        needed: bool,
        body: impl FnOnce(&mut Listing) -> Result<()>,
    ) -> Result<String> {
        if !needed {
            return Ok("qs_nothing".to_owned());
        }
        let label = format!("{}__{name}", self.label);
        listing.line(format_args!("{label}:"));
        body(listing)?;
        listing.line("ret");
        Ok(label)
    }

    /// What the patch does to the task, a line at a time.
    pub fn meaning(&self, ratio: u32) -> Vec<String> {
        let task = self.task;
        let laws = |laws: &[Law], indent: &str| -> Vec<String> {
            laws.iter().map(|law| format!("{indent}{}", meaning(law, laws, ratio))).collect()
        };
        let how = match (task.every_tick, task.redraw, task.order) {
            (true, ..) => "runs for real on every tick",
            (_, Redraw::DrawOnly, _) => "redrawn between frames from a copy, with draw-only set",
            (.., Order::DrawThenMove) => "redrawn between frames from a copy, with side effects muted",
            (.., Order::MoveThenDraw) => {
                "redrawn between frames from a copy moved towards the next, with side effects muted"
            }
        };
        let mut lines = vec![how.to_owned()];
        lines.extend(task.condition.iter().map(|condition| format!("if {condition}:")));
        lines.extend(laws(&task.laws, if task.condition.is_some() { "  " } else { "" }));
        for table in &task.tables {
            let built_by = table.built_by.as_ref().map(|function| format!(", built by {function}")).unwrap_or_default();
            let condition = table.condition.as_ref().map(|condition| format!(", if {condition}")).unwrap_or_default();
            let kind = match table.pointer.as_ref().map(|pointer| &pointer.shape) {
                None => "table of",
                Some(Shape::Fixed) => "copy of",
                Some(Shape::Length(_)) => "copy of up to",
                Some(Shape::Linked(_)) => "copy of a list of up to",
            };
            lines.push(format!("{kind} {} {}{built_by}{condition}:", table.count, table.name));
            lines.extend(laws(&table.laws, "  "));
        }
        for call in &task.calls {
            lines.push(format!("in its calls to {}:", call.name));
            lines.extend(laws(&call.laws, "  "));
        }
        lines.extend(task.writes.iter().map(|write| format!("puts back {} bytes at {}", write.size, write.text)));
        lines
    }
}

/// Stores each region's address in the record in ebx. The live node is in esi.
fn locate(listing: &mut Listing, regions: &[(&Expr, &Kept)]) -> Result<()> {
    for (address, kept) in regions {
        listing.int(&address.with(NODE, &Expr::Register("esi")))?;
        listing.line(format_args!("mov dword ptr [ebx + {}], eax", kept.address));
    }
    Ok(())
}

/// An operand for a global of the game's, or `otherwise` where there is none.
pub fn pointer(address: Option<Va>, otherwise: &str) -> String {
    address.map_or_else(|| otherwise.to_owned(), |address| format!("offset {address}"))
}
