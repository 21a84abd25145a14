//! Generates the routines that move a task's copy part of the way.
//!
//! They are entered with the record in ebx and four times the phase in ebp. Laws read the recorded
//! state and write the copy, so their order does not matter.

use indexmap::IndexSet;

use super::layout::{Kept, RecordLayout};
use super::model::{ENTRY, FRAME, Law, NEXT_ENTRY, NEXT_NODE, NODE, Role, Table, Task};
use super::normal_form::{step_of, wrapping_step};
use super::share::Curve;
use crate::expr::{Assign, Expr, Op, Scalar, Statement};
use crate::rules::exact::Order;
use crate::x86::formula::Listing;
use crate::{Result, Va};

/// The tables of each tick's share of a step, as the bits of `f32`s, that all tasks share.
pub struct Shares {
    ratio: u32,
    tables: IndexSet<Vec<u32>>,
}

impl Shares {
    /// None yet, for `ratio` ticks a frame.
    pub fn new(ratio: u32) -> Shares {
        Shares { ratio, tables: IndexSet::new() }
    }

    /// The tables, as assembly.
    pub fn text(&self) -> String {
        let row = |(index, table): (usize, &Vec<u32>)| {
            let shares: Vec<_> = table.iter().map(|bits| format!("{bits:#x}")).collect();
            format!("qs_shares_{index}:\ndd {}\n", shares.join(", "))
        };
        self.tables.iter().enumerate().map(row).collect()
    }

    /// This tick's share of `step`, counted from `start` frames after the recorded state.
    fn of(&mut self, step: Expr, curve: Curve, start: f64) -> Expr {
        let share = |phase| (curve.covered(start + f64::from(phase) / f64::from(self.ratio)) as f32).to_bits();
        let (index, _) = self.tables.insert_full((0..self.ratio).map(share).collect());
        let address = Expr::binary(Op::Add, Expr::Register("ebp"), Expr::Label(format!("qs_shares_{index}")));
        Expr::binary(Op::Mul, step, Expr::Load(Scalar::F32, Box::new(address)))
    }

    fn expand_parts(&mut self, expr: &Expr) -> Expr {
        expr.rewrite(&mut |part| match part {
            Expr::Call(function, arguments) if **function == Expr::name("part") && arguments.len() == 1 => {
                let step = self.expand_parts(&arguments[0]);
                let is_float = step.is_float();
                let share = self.of(step, Curve::Straight, 0.0);
                Some(if is_float { share } else { Expr::Call(Box::new(Expr::name("round")), vec![share]) })
            }
            _ => None,
        })
    }
}

/// Writes one task's routines.
pub struct Motion<'a> {
    /// The task.
    pub task: &'a Task,
    /// Where its records keep things.
    pub layout: &'a RecordLayout,
    /// The share tables.
    pub shares: &'a mut Shares,
    /// Where the text goes.
    pub listing: &'a mut Listing,
}

impl Motion<'_> {
    /// The body of the routine that moves the node's copy and the tables.
    pub fn move_routine(&mut self) -> Result<()> {
        self.laws(&self.task.laws, None)?;
        for (table, kept) in self.task.tables.iter().zip(&self.layout.tables) {
            self.table(table, kept)?;
        }
        Ok(())
    }

    /// The body of the routine that adjusts a call, given its frame in esi and the function's number in edi.
    pub fn calls_routine(&mut self, hooked: &IndexSet<Va>) -> Result<()> {
        for call in &self.task.calls {
            let other = self.listing.label();
            let number = hooked.get_index_of(&call.function).expect("every adjusted function is hooked");
            self.listing.line(format_args!("cmp edi, {number}\njne {other}"));
            for law in &call.laws {
                self.laws(std::slice::from_ref(law), None)?;
            }
            self.listing.line(format_args!("{other}:"));
        }
        Ok(())
    }

    fn table(&mut self, table: &Table, kept: &Kept) -> Result<()> {
        if table.laws.is_empty() {
            return Ok(());
        }
        let (again, done, stride) = (self.listing.label(), self.listing.label(), table.entry.size);
        if kept.address == 0 {
            self.listing.line(format_args!("mov edi, qs_node + {}", kept.shown - self.layout.node.shown));
        } else {
            self.listing.line(format_args!("mov edi, dword ptr [ebx + {}]\ntest edi, edi\njz {done}", kept.address));
        }
        self.listing.line(format_args!("lea esi, [ebx + {}]", kept.shown));
        if table.pointer.is_some() {
            self.listing.line(format_args!("mov eax, dword ptr [esi - 4]\ntest eax, eax\njz {done}"));
            if table.reads_next() {
                // An array that has shrunk no longer lines up with its first copy.
                self.listing.line(format_args!("cmp eax, dword ptr [ebx + {}]\nja {done}", kept.after - 4));
            }
            self.listing.line(format_args!("push eax\n{again}:"));
        } else {
            self.listing.line(format_args!("push {}\n{again}:", table.count));
        }
        self.laws(&table.laws, Some(kept))?;
        self.listing.line(format_args!("add esi, {stride}\nadd edi, {stride}\ndec dword ptr [esp]\njnz {again}"));
        self.listing.line(format_args!("pop eax\n{done}:"));
        Ok(())
    }

    fn laws(&mut self, laws: &[Law], table: Option<&Kept>) -> Result<()> {
        let mut statements = Vec::new();
        for law in laws {
            let lowered = self.lower(law, laws, table);
            // Generated alone as well, so that an error points at its own line.
            Listing::default().statements(&lowered).map_err(|error| law.origin.blame(error))?;
            statements.extend(lowered);
        }
        self.listing.statements(&statements)
    }

    fn lower(&mut self, law: &Law, siblings: &[Law], table: Option<&Kept>) -> Vec<Statement> {
        let statement = &law.statement;
        let curve = Curve::of(law, siblings);
        // A task that moves first will take a whole step itself, so its copy starts one frame back.
        let steps_itself = self.task.order == Order::MoveThenDraw && law.role == Role::PerFrame;
        let drives =
            |other: &Law| step_of(&other.statement).is_some_and(|step| step.any(&|part| *part == statement.target));
        if steps_itself && curve == Curve::Straight && siblings.iter().any(drives) {
            return Vec::new();
        }
        let wrapping = wrapping_step(statement).filter(|_| law.role != Role::Rewind);
        let (assign, value) = wrapping.map_or((statement.assign, &statement.value), |(assign, step, _)| (assign, step));
        let mut value = self.recorded(value, table);
        if assign != Assign::Set && law.role != Role::Rewind {
            value = self.shares.of(value, curve, if steps_itself { -1.0 } else { 0.0 });
        }
        let target = self.copied(&statement.target, table);
        let condition = statement.condition.as_ref().map(|condition| self.recorded(condition, table));
        let masked = wrapping.map(|(.., mask)| Statement {
            target: target.clone(),
            assign: Assign::Set,
            value: Expr::binary(Op::BitAnd, target.clone(), self.recorded(mask, table)),
            condition: condition.clone(),
        });
        [Statement { target, assign, value, condition }].into_iter().chain(masked).collect()
    }

    /// `expr`, reading the recorded state.
    fn recorded(&mut self, expr: &Expr, table: Option<&Kept>) -> Expr {
        let offset = |register, by: u32| Expr::Register(register).plus(by);
        let node = self.layout.node;
        let tables = self.task.tables.iter().zip(&self.layout.tables);
        let pointees: Vec<_> = tables.filter(|(table, _)| table.is_pointee()).collect();
        self.shares.expand_parts(&expr.rewrite(&mut |part| match part {
            Expr::Name(name) => match name.as_str() {
                NODE => Some(offset("ebx", node.shown)),
                NEXT_NODE => Some(offset("ebx", node.after)),
                ENTRY | FRAME => Some(Expr::Register("esi")),
                NEXT_ENTRY => table.map(|kept| offset("esi", kept.after - kept.before)),
                _ => None,
            },
            Expr::Binary(Op::Add, base, field) if matches!(**field, Expr::Int(_)) => {
                let (_, kept) = pointees.iter().find(|(table, _)| table.at == **base)?;
                Some(Expr::binary(Op::Add, offset("ebx", kept.shown), (**field).clone()))
            }
            _ => None,
        }))
    }

    /// `target`, in the copy that is drawn.
    fn copied(&mut self, target: &Expr, table: Option<&Kept>) -> Expr {
        let in_copy = target.with(NODE, &Expr::Label("qs_node".to_owned())).with(ENTRY, &Expr::Register("edi"));
        self.recorded(&in_copy, table)
    }
}
