//! Checks an exact rule's keys and resolves its names.

use std::collections::HashSet;

use super::layout::SPARE;
use super::model::{Call, Effect, Law, Mute, NODE, Region, Role, Shape, Table, Task};
use super::normal_form::{normalise, step_of};
use super::pointers;
use super::scope::Scope;
use crate::expr::{Assign, Expr, Op, Statement};
use crate::intercept::signature;
use crate::rules::exact::{EngineRule, MuteRule, Order, Redraw, RegionRule, TableRule, TaskRule};
use crate::rules::{Formula, Line, Located, Named, Names, Origin, Rule, Struct};
use crate::{Error, Result, Va};

/// The most bytes of nodes, tables and `writes` that one task may name.
const MAX_TASK_BYTES: u32 = 0x2_0000;

impl Effect {
    /// The tasks of `rule`, whose game is described by `profile`.
    pub fn resolve(rule: &Rule, profile: &Rule) -> Result<Effect> {
        let address = |formula: &Option<Formula>| formula.as_ref().map(|at| rule.names.address(at)).transpose();
        let mut tasks: Vec<Task> = Vec::new();
        for (name, keys) in rule.file.tasks.iter() {
            let engine = engine_of(rule, profile, &name.origin)?;
            tasks.push(TaskResolver { rule, profile, engine, name, keys }.task()?);
        }
        Ok(Effect {
            name: rule.name.clone(),
            id: rule.file.effect.as_ref().map(|id| id.0),
            cursor: address(&rule.file.cursor)?,
            cursor_limit: address(&rule.file.cursor_limit)?,
            tasks,
            look_ahead: rule.file.look_ahead.as_ref().map(|keys| look_ahead(rule, profile, keys)).transpose()?,
        })
    }
}

fn look_ahead(rule: &Rule, profile: &Rule, keys: &Located<Vec<Formula>>) -> Result<Located<Vec<Va>>> {
    let engine = engine_of(rule, profile, &keys.origin)?;
    if engine.look_ahead.is_none() || engine.replay.as_ref().is_none_or(|replay| replay.commands.is_empty()) {
        let error = Error::invalid(format!("the `engine` of `{}` cannot look ahead", profile.name));
        return Err(keys.blame(error.help("give it `look_ahead`, and a `replay` with `commands`")));
    }
    if !rule.file.tasks.is_empty() {
        let error = Error::invalid("`look_ahead` moves the whole effect, so it cannot go with `tasks`");
        return Err(keys.blame(error.help("remove one of them")));
    }
    let value = keys.iter().map(|function| rule.names.address(function)).collect::<Result<_>>()?;
    Ok(Located { value, origin: keys.origin.clone() })
}

/// The error for `tasks` in a rule whose game has no `engine`.
pub fn no_engine(origin: &Origin) -> Error {
    let error = Error::invalid("`tasks` and `look_ahead` need a game whose profile has an `engine`");
    origin.blame(error.help("add `game:` with the profile's name"))
}

fn engine_of<'a>(rule: &Rule, profile: &'a Rule, wanted_by: &Origin) -> Result<&'a EngineRule> {
    let engine = profile.file.engine.as_deref().ok_or_else(|| no_engine(wanted_by))?;
    if let Some(id) = rule.file.effect.as_ref().filter(|_| engine.effect.is_none()) {
        let error = Error::invalid(format!("the `engine` of `{}` cannot tell which effect plays", profile.name));
        return Err(id.blame(error.help("give the engine an `effect`, or remove this one")));
    }
    Ok(engine)
}

/// Resolves a `writes` or `restore` entry.
pub fn region(scope: &Scope<'_>, names: &Names, keys: &Located<RegionRule>) -> Result<Region> {
    if !(1..=MAX_TASK_BYTES).contains(&keys.size.0) {
        let error = Error::invalid(format!("a size of {} bytes is out of range", keys.size.0));
        return Err(keys.blame(error.help(format!("use 1 to {MAX_TASK_BYTES:#x}"))));
    }
    let from = keys.from.as_ref().map(|from| names.address(from)).transpose()?;
    let mut at = scope.resolve(&keys.at)?;
    if let Some(condition) = &keys.condition {
        // A region at 0 is left alone.
        at = Expr::binary(Op::Mul, at, Expr::binary(Op::Ne, scope.resolve(condition)?, Expr::Int(0)));
    }
    Ok(Region { text: keys.at.text.clone(), at, size: keys.size.0, from })
}

/// Resolves the `mutes` of `rule`, or the `side_effects` of the profile.
pub fn mutes(rule: &Rule, profile: &Rule, keys: &Named<MuteRule>) -> Result<Vec<Mute>> {
    let (scope, spare) = (Scope::new(&rule.names).with_arguments(None)?, Expr::Label("qs_spare".to_owned()));
    let mute = |(name, keys): (&Located<String>, &MuteRule)| {
        let returns = match &keys.returns {
            Some(formula) if formula.text == "spare" => spare.clone(),
            Some(formula) => scope.resolve(formula)?,
            None => Expr::Int(0),
        };
        let parent = keys.inherits.as_ref().map(|inherits| {
            let part = inherits.offset.0..inherits.offset.0.saturating_add(inherits.size.0);
            if returns != spare || part.is_empty() || part.end > SPARE {
                let help = format!("add `returns: spare`, and stay within {SPARE:#x} bytes");
                return Err(inherits.blame(Error::invalid("there is no node here to inherit this").help(help)));
            }
            Ok((scope.resolve(&inherits.from)?, part))
        });
        let (parent, function) = (parent.transpose()?, rule.names.address_of_key(name)?);
        let signature = signature(rule, Some(profile), Some(function), keys.pops).map_err(|error| name.blame(error))?;
        Ok(Mute { name: name.value.clone(), origin: name.origin.clone(), function, returns, signature, parent })
    };
    keys.iter().map(mute).collect()
}

/// The keys that tasks and tables share.
struct Motion<'a> {
    condition: &'a Option<Formula>,
    per_frame: &'a [Line],
    blend: &'a [Located<String>],
    between: &'a [Line],
    rewind: &'a [Line],
}

struct TaskResolver<'a> {
    rule: &'a Rule,
    profile: &'a Rule,
    engine: &'a EngineRule,
    name: &'a Located<String>,
    keys: &'a TaskRule,
}

impl TaskResolver<'_> {
    fn task(&self) -> Result<Task> {
        let (names, keys) = (&self.rule.names, self.keys);
        let node = keys.node.as_ref().map(|node| names.structure(node)).transpose()?;
        let scope = self.scope(node)?;
        let TaskRule { condition, per_frame, blend, between, rewind, .. } = keys;
        let task = Task {
            name: self.name.value.clone(),
            origin: self.name.origin.clone(),
            function: names.address_of_key(self.name)?,
            node: node.cloned(),
            passing: keys.passed_as.unwrap_or(self.engine.passed_as),
            redraw: keys.redraw,
            order: keys.order,
            every_tick: keys.every_tick,
            condition: condition.as_ref().map(ToString::to_string),
            laws: self.laws(&scope, node, &Motion { condition, per_frame, blend, between, rewind })?,
            tables: keys.tables.iter().map(|table| self.table(&scope, node, table)).collect::<Result<_>>()?,
            calls: keys.calls.iter().map(|(name, lines)| self.call(&scope, name, lines)).collect::<Result<_>>()?,
            writes: keys.writes.iter().map(|write| region(&scope, names, write)).collect::<Result<_>>()?,
            mutes: mutes(self.rule, self.profile, &keys.mutes)?,
        };
        self.check(&task).map_err(|error| self.name.blame(error))?;
        Ok(task)
    }

    /// The node's fields, and those of each single object that it points to.
    fn scope(&self, node: Option<&Struct>) -> Result<Scope<'_>> {
        let mut scope = node.into_iter().fold(Scope::new(&self.rule.names), Scope::with_node);
        let mut followed = HashSet::new();
        for keys in &self.keys.tables {
            let entry = self.rule.names.structure(&keys.of)?;
            let Some(field) = &keys.pointer else { continue };
            let (at, pointer) = pointers::place(&scope, node, entry, keys)?;
            if !followed.insert(pointer.map(|pointer| pointer.offset)) {
                let error = Error::invalid(format!("`{field}` cannot point to two tables"));
                return Err(field.blame(error.help("join their laws, with an `if` on each")));
            }
            if keys.count.is_none() {
                scope = scope.with_fields(&format!("{field}."), entry, &at);
            }
        }
        Ok(scope)
    }

    fn check(&self, task: &Task) -> Result<()> {
        let sizes = task.tables.iter().map(Table::size).chain(task.writes.iter().map(|write| write.size));
        let size = sizes.fold(task.node.as_ref().map_or(0, |node| node.size), u32::saturating_add);
        let is_bare = task.laws.is_empty() && task.tables.is_empty() && task.calls.is_empty() && task.writes.is_empty();
        let fail = |message: &str, help: &str| Err(Error::invalid(format!("`{}` {message}", task.name)).help(help));
        if size > MAX_TASK_BYTES {
            return fail(
                &format!("names more than the limit of {MAX_TASK_BYTES:#x} bytes"),
                "check its sizes and counts",
            );
        }
        if task.redraw == Redraw::DrawOnly && self.engine.draw_only.is_none() {
            return fail("asks for draw-only, but this game has no such flag", "leave out `redraw`");
        }
        if task.redraw == Redraw::DrawOnly && task.order == Order::MoveThenDraw {
            return fail("would not move under draw-only", "leave out `redraw`, so that it runs muted");
        }
        if task.every_tick && !(is_bare && task.node.is_some() && task.redraw == Redraw::Muted) {
            return fail(
                "runs for real on every tick, so it takes a `node` and nothing else",
                "remove one or the other",
            );
        }
        if task.node.is_none() && self.engine.ending.is_some() {
            return fail("has no `node`, so a redraw would move the live one", "add `node` with its struct's name");
        }
        Ok(())
    }

    fn table(&self, scope: &Scope<'_>, node: Option<&Struct>, keys: &Located<TableRule>) -> Result<Table> {
        let entry = self.rule.names.structure(&keys.of)?;
        keys.built_by.as_ref().map(|function| self.rule.names.address(function)).transpose()?;
        let (at, pointer) = pointers::place(scope, node, entry, keys)?;
        let TableRule { condition, per_frame, blend, between, rewind, .. } = &keys.value;
        let motion = Motion { condition, per_frame, blend, between, rewind };
        let table = Table {
            name: keys.of.value.clone(),
            entry: entry.clone(),
            built_by: keys.built_by.as_ref().map(|function| function.text.clone()),
            inside_node: offset_from(NODE, &at),
            at,
            pointer,
            count: keys.count.map_or(1, |count| count.0),
            condition: condition.as_ref().map(ToString::to_string),
            laws: self.laws(&scope.clone().with_entry(entry), Some(entry), &motion)?,
        };
        let room = table.inside_node.zip(node).map_or(u32::MAX, |(offset, node)| node.size.saturating_sub(offset));
        if table.count == 0 || table.size() > room {
            let error = Error::invalid(format!("a table of {} entries does not fit here", table.count));
            return Err(keys.blame(error.help("give it 1 or more; a table inside the node must end inside it")));
        }
        if table.reads_next() && table.pointer.as_ref().is_some_and(|pointer| matches!(pointer.shape, Shape::Linked(_)))
        {
            let error = Error::invalid("a list's entries may change places in a frame, so they have no `next`");
            return Err(keys.blame(error.help("give their laws under `per_frame`")));
        }
        Ok(table)
    }

    fn call(&self, scope: &Scope<'_>, name: &Located<String>, lines: &[Line]) -> Result<Call> {
        let function = self.rule.names.address_of_key(name)?;
        let arguments = self.rule.declaration(Some(self.profile), function, |file| &file.arguments);
        let scope = scope.clone().with_intrinsics().with_arguments(arguments)?;
        let laws = lines.iter().map(|line| law(&scope, line, None, Role::Between)).collect::<Result<_>>()?;
        Ok(Call { name: name.value.clone(), function, laws })
    }

    fn laws(&self, scope: &Scope<'_>, layout: Option<&Struct>, motion: &Motion<'_>) -> Result<Vec<Law>> {
        let guard = motion.condition.as_ref().map(|condition| scope.resolve(condition)).transpose()?;
        let moves_first = self.keys.order == Order::MoveThenDraw;
        let wider = layout.filter(|_| !moves_first).into_iter().fold(scope.clone().with_intrinsics(), Scope::with_next);
        if let Some(line) = motion.rewind.first().filter(|_| !moves_first) {
            let error = Error::invalid("`rewind` is for a task that moves before it draws");
            return Err(line.blame(error.help("add `order: move_then_draw`, or remove it")));
        }
        let mut laws = Vec::new();
        for line in motion.per_frame {
            laws.push(law(scope, line, guard.as_ref(), Role::PerFrame)?);
        }
        for field in motion.blend {
            laws.push(blend(&wider, field, guard.as_ref()).map_err(|error| field.blame(error))?);
        }
        for line in motion.between {
            laws.push(law(&wider, line, guard.as_ref(), Role::Between)?);
        }
        for line in motion.rewind {
            laws.push(law(scope, line, None, Role::Rewind)?);
        }
        laws.iter().try_for_each(|law| check_target(law, layout))?;
        Ok(laws)
    }
}

fn law(scope: &Scope<'_>, line: &Line, guard: Option<&Expr>, role: Role) -> Result<Law> {
    let mut statement = line.substitute(&mut |name| scope.lookup(name)).map_err(|error| line.blame(error))?;
    statement.condition =
        guard.cloned().into_iter().chain(statement.condition).reduce(|a, b| Expr::binary(Op::And, a, b));
    let statement = normalise(statement, role == Role::PerFrame);
    Ok(Law { text: line.text.clone(), origin: line.origin.clone(), field: line.target.to_string(), statement, role })
}

/// An integer goes the short way round its type, so that an angle may wrap.
fn blend(scope: &Scope<'_>, field: &Located<String>, guard: Option<&Expr>) -> Result<Law> {
    let target = scope.lookup(field)?;
    let mut step = Expr::binary(Op::Sub, scope.lookup(&format!("next.{field}"))?, target.clone());
    if let Expr::Load(scalar, _) = target
        && scalar.size() < 4
    {
        let unused_bits = Expr::Int((32 - 8 * scalar.size()).into());
        step = Expr::binary(Op::Shr, Expr::binary(Op::Shl, step, unused_bits.clone()), unused_bits);
    }
    Ok(Law {
        text: format!("{field} += next.{field} - {field}"),
        origin: field.origin.clone(),
        field: field.value.clone(),
        statement: Statement { target, assign: Assign::Add, value: step, condition: guard.cloned() },
        role: Role::Between,
    })
}

/// Only the copy may move: a write anywhere else would outlive the redraw.
fn check_target(law: &Law, layout: Option<&Struct>) -> Result<()> {
    let is_field = |name: &str| layout.is_some_and(|layout| layout.fields.contains_key(name));
    if law.role == Role::PerFrame && step_of(&law.statement).is_none() {
        let error = Error::invalid(format!("`{}` has no step to spread over the ticks", law.text));
        return Err(law.origin.blame(
            error.help("make the new value from the old, as in `y += vy` or `angle = (angle + spin) & 0xFFF`"),
        ));
    }
    if is_field(&law.field) {
        return Ok(());
    }
    let error = Error::invalid(format!("`{}` is not a field of the struct that this law moves", law.field));
    Err(law.origin.blame(error.help("declare it under `structs`; memory outside the node goes under `tables`")))
}

/// `N` of an address written as `base + N`.
fn offset_from(base: &str, address: &Expr) -> Option<u32> {
    let terms = address.operands(Op::Add);
    let (first, rest) = terms.split_first()?;
    let offsets = rest.iter().map(|term| term.eval(&()).ok().map(|offset| offset.address().0));
    (**first == Expr::name(base)).then(|| offsets.into_iter().try_fold(0, |sum: u32, each| sum.checked_add(each?)))?
}
