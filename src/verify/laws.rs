//! Checks a rule's laws against what the stock game does.

use std::collections::HashMap;

use super::Subject;
use super::recording::{TaskCall, Tick};
use super::verdict::{Finding, Focus};
use crate::emulator::Machine;
use crate::expr::{Assign, Env, Expr, Op, Scalar, Value};
use crate::retime::exact::model::{ENTRY, Law, NODE, Role, Task};
use crate::rules::exact::Order;
use crate::{Result, Va};

/// A task's state as a frame shows it, and what its laws make of that.
#[derive(Clone, Debug, Default)]
pub struct Forecast {
    /// Its tables' entries.
    pub stretches: Vec<Stretch>,
    fields: Vec<Prediction>,
}

/// Entries of a table that lie together: a whole array, or one entry of a list.
#[derive(Clone, Debug)]
pub struct Stretch {
    /// The table's index in its task.
    pub table: usize,
    /// The first entry's index in the table.
    pub first: u32,
    pub start: Va,
    bytes: Vec<u8>,
}

impl Stretch {
    pub fn contains(&self, address: Va) -> bool {
        ((address - self.start) as usize) < self.bytes.len()
    }
}

#[derive(Clone, Debug)]
struct Prediction {
    /// The table's index and the entry's, or none for the node.
    place: Option<(usize, u32)>,
    address: Va,
    scalar: Scalar,
    from: Value,
    to: Value,
    /// The indices of the laws that apply.
    laws: Vec<usize>,
}

struct Scope<'a> {
    machine: &'a dyn Env,
    node: Va,
    entry: Va,
}

impl Env for Scope<'_> {
    fn name(&self, name: &str) -> Result<Value> {
        match name {
            NODE => Ok(self.node.into()),
            ENTRY => Ok(self.entry.into()),
            _ => ().name(name),
        }
    }

    fn load(&self, scalar: Scalar, address: Va) -> Result<Value> {
        self.machine.load(scalar, address)
    }
}

impl Forecast {
    /// A law that cannot be worked out here, such as one that calls the game, forecasts nothing.
    pub fn of(task: &Task, node: Va, machine: &Machine<'_>) -> Forecast {
        let mut forecast = Forecast::default();
        let scope = |entry| Scope { machine, node, entry };
        forecast.predict(&task.laws, None, &scope(Va(0)));
        for (index, table) in task.tables.iter().enumerate() {
            let mut first = 0;
            for (start, size) in table.stretches(&scope(Va(0))).unwrap_or_default() {
                let Ok(bytes) = machine.read(start, size) else { break };
                let count = size / table.entry.size;
                for entry in 0..count {
                    let address = start + entry * table.entry.size;
                    forecast.predict(&table.laws, Some((index, first + entry)), &scope(address));
                }
                forecast.stretches.push(Stretch { table: index, first, start, bytes: bytes.to_vec() });
                first += count;
            }
        }
        forecast
    }

    fn predict(&mut self, laws: &[Law], place: Option<(usize, u32)>, scope: &Scope<'_>) {
        let first = self.fields.len();
        for (index, law) in laws.iter().enumerate().filter(|(_, law)| law.role == Role::PerFrame) {
            let Expr::Load(scalar, address) = &law.statement.target else { continue };
            let Ok(Some(to)) = law.statement.outcome(scope) else { continue };
            let (Ok(address), Ok(from)) = (address.eval(scope), law.statement.target.eval(scope)) else { continue };
            match self.fields[first..].iter_mut().find(|known| known.address == address.address()) {
                Some(known) => {
                    let sum = Op::Sub.apply(to, from).and_then(|step| Op::Add.apply(known.to, step));
                    known.to = sum.expect("any numbers can be added");
                    known.laws.push(index);
                }
                None => {
                    let (address, scalar) = (address.address(), *scalar);
                    self.fields.push(Prediction { place, address, scalar, from, to, laws: vec![index] });
                }
            }
        }
    }
}

/// What the laws got wrong about the step from the frame `before` to the frame `after`.
pub fn check(subject: &Subject<'_>, before: &Tick, after: &Tick) -> Vec<Finding> {
    let next: HashMap<_, _> = after.calls.iter().rev().map(|call| ((call.function, call.object), call)).collect();
    let mut findings = Vec::new();
    for call in before.calls.iter().filter(|call| call.drew && !call.frozen) {
        let (Some(forecast), Some(&next)) = (&call.forecast, next.get(&(call.function, call.object))) else { continue };
        let task = subject.tasks[&call.function];
        // Such a task makes the step in its next call.
        if task.order == Order::MoveThenDraw && (next.frozen || !next.drew) {
            continue;
        }
        for prediction in &forecast.fields {
            let observed = observe(task, next, prediction);
            if let Some(observed) = observed.filter(|&seen| !prediction.is_met_by(seen, subject.harness.full_turn)) {
                findings.push(prediction.refuted(task, observed, subject.harness.profile.ratio));
            }
        }
    }
    findings
}

/// The node as the picture of this call shows it.
pub fn shown<'a>(task: Option<&Task>, call: &'a TaskCall) -> &'a [u8] {
    if task.is_some_and(|task| task.order == Order::MoveThenDraw) { &call.after } else { &call.before }
}

fn observe(task: &Task, call: &TaskCall, prediction: &Prediction) -> Option<Value> {
    let (start, bytes) = match prediction.place {
        // An entry is followed by its address, because its place in a list may change.
        Some((table, _)) => {
            let mut stretches = call.forecast.as_ref()?.stretches.iter();
            let stretch = stretches.find(|stretch| stretch.table == table && stretch.contains(prediction.address))?;
            (stretch.start, &stretch.bytes[..])
        }
        None => (call.node, shown(Some(task), call)),
    };
    prediction.scalar.read(bytes.get((prediction.address - start) as usize..)?)
}

impl Prediction {
    fn stored(&self) -> Value {
        self.scalar.read(&self.scalar.bytes(self.to)).expect("they are its own bytes")
    }

    fn is_met_by(&self, observed: Value, full_turn: Option<f64>) -> bool {
        let (from, to, observed) = (self.from.float(), self.stored().float(), observed.float());
        // The game may round its floats at other points than a formula does.
        let rounding =
            if self.scalar.is_float() { 1e-6 * from.abs().max(to.abs()) + 1e-3 * (to - from).abs() } else { 0.0 };
        let error = (to - observed).abs();
        error <= rounding || full_turn.is_some_and(|turn| (error - turn).abs() <= rounding + 1e-6 * turn)
    }

    fn refuted(&self, task: &Task, observed: Value, ratio: u32) -> Finding {
        let all = self.place.map_or(&task.laws, |(table, _)| &task.tables[table].laws);
        let laws: Vec<&Law> = self.laws.iter().map(|&index| &all[index]).collect();
        let quoted: Vec<_> = laws.iter().map(|law| format!("`{}`", law.text)).collect();
        let (from, step) = (self.from.float(), observed.float() - self.from.float());
        let statement = &laws[0].statement;
        let is_proportional = statement.assign != Assign::Set && statement.value.any(&|part| *part == statement.target);
        let change = if step == 0.0 {
            format!("leaves `{}` alone, so the law's condition may be too wide", laws[0].field)
        } else if is_proportional && from != 0.0 {
            format!("changes it by {:+}, about 1/{:.0} of it", step as f32, (from / step).abs())
        } else {
            format!("changes it by {:+}", step as f32)
        };
        let owner = self.place.map(|(table, entry)| format!("{}[{entry}].", task.tables[table].name));
        let problem =
            format!("the game does not follow the law {}: from {}, it {change}", quoted.join(" with "), self.from);
        let name = format!("{}{}", owner.unwrap_or_default(), laws[0].field);
        let by_the_law = |tick| from + (self.stored().float() - from) * f64::from(tick) / f64::from(ratio);
        let focus = Focus::Values {
            name: name.clone(),
            stock: vec![Some(from as f32), Some(observed.float() as f32)],
            patched: (0..=ratio).map(|tick| Some(by_the_law(tick) as f32)).collect(),
        };
        let finding = Finding::new(problem, name, observed, self.stored()).about(focus);
        Finding { law: Some(laws[0].origin.clone()), ..finding.in_task(task.function) }
    }
}
