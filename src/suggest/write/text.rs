//! Writes a draft as a rule file.

use std::collections::BTreeMap;
use std::fmt::Write;

use indexmap::IndexMap;

use super::lines::{Line, Lists, law_line};
use super::names::{FieldNames, keys_of, keys_of_motions};
use crate::Va;
use crate::expr::Expr;
use crate::rules::exact::{Order, Redraw};
use crate::suggest::experiment::address::{Address, Base};
use crate::suggest::fit::model::{Body, Callee, Draft, Task};
use crate::suggest::record::key::{Key, Place};
use crate::suggest::record::stage::Stage;
use crate::x86::function::Function;

const WIDTH: usize = 120;

/// A field that a law moves, and the index of its table unless it is in the node.
pub type Moved = (Option<usize>, Key);

/// A rule file, and what its lines are about.
pub struct Written {
    pub text: String,
    /// For each line from `tasks` on, counted from 1: its task, and what it moves.
    pub subjects: BTreeMap<usize, (Va, Option<Moved>)>,
    /// What each task is called.
    pub names: BTreeMap<Va, String>,
}

struct Writer<'a> {
    stage: &'a Stage<'a>,
    draft: &'a Draft,
    symbols: IndexMap<Va, String>,
    structs: String,
    arguments: IndexMap<Va, String>,
    expect: String,
    tasks: Vec<(String, Va, Option<Moved>)>,
    function: Va,
}

/// The rule `name` for the stage's effect.
pub fn write(stage: &Stage<'_>, name: &str, draft: &Draft) -> Written {
    let (symbols, structs, arguments, expect, tasks) = Default::default();
    let mut writer = Writer { stage, draft, symbols, structs, arguments, expect, tasks, function: Va(0) };
    let id = stage.subject.id.unwrap_or(0);
    let mut text = format!("name: {name}\ngame: {}\neffect: {id}\n", stage.profile.name);
    writer.expect_entry(id);
    for (key, global, name) in
        [("cursor", draft.cursor, "packetCursor"), ("cursor_limit", draft.cursor_limit, "packetLimit")]
    {
        if let Some(global) = global.filter(|_| !draft.tasks.is_empty()) {
            let _ = writeln!(text, "{key}: {}", writer.symbol(global, name));
        }
    }
    let mut names = BTreeMap::new();
    for task in &draft.tasks {
        let drawer = task.draws_with.and_then(|function| stage.profile.names.name_of(function));
        let kind =
            drawer.map_or("Shape", |name| name.strip_prefix("Draw").filter(|rest| !rest.is_empty()).unwrap_or(name));
        let alike = |other: &&Task| other.draws_with == task.draws_with;
        let number = draft.tasks.iter().filter(alike).position(|other| other.function == task.function).unwrap_or(0);
        names.insert(task.function, writer.task(task, &format!("{kind}{}", number + 1)));
    }

    let symbols: String = writer.symbols.iter().map(|(address, name)| format!("  {name}: {address}\n")).collect();
    let arguments: String = writer.arguments.into_values().collect();
    for (key, lines) in
        [("symbols", symbols), ("structs", writer.structs), ("arguments", arguments), ("expect", writer.expect)]
    {
        if !lines.is_empty() {
            let _ = write!(text, "\n{key}:\n{lines}");
        }
    }
    text += if writer.tasks.is_empty() { "" } else { "\ntasks:\n" };
    let mut subjects = BTreeMap::new();
    for (number, (line, function, field)) in (text.lines().count() + 1..).zip(writer.tasks) {
        subjects.insert(number, (function, field));
        let _ = writeln!(text, "{line}");
    }
    Written { text, subjects, names }
}

impl Writer<'_> {
    /// The profile's name for `address`, or else one of the rule's own.
    fn symbol(&mut self, address: Va, wanted: &str) -> String {
        if let Some(name) = self.stage.profile.names.name_of(address).or(self.symbols.get(&address).map(String::as_str))
        {
            return name.to_owned();
        }
        let is_free =
            |name: &String| self.stage.profile.names.find(name).is_none() && self.symbols.values().all(|it| it != name);
        let mut names = std::iter::once(wanted.to_owned()).chain((2..).map(|number| format!("{wanted}{number}")));
        let name = names.find(is_free).expect("there is no end of numbers");
        self.symbols.insert(address, name.clone());
        name
    }

    fn line(&mut self, indent: usize, text: impl AsRef<str>) {
        self.tasks.push((format!("{:indent$}{}", "", text.as_ref()).trim_end().to_owned(), self.function, None));
    }

    /// The harness reads whether an effect exists from its entry in a table, which then tells this exe from others.
    fn expect_entry(&mut self, id: u32) {
        let effects = self.stage.harness().keys.effects.as_ref();
        let Some(Expr::Binary(_, entry, _)) = effects.and_then(|it| it.condition.as_ref()).map(|it| &***it) else {
            return;
        };
        let entry = entry.rewrite(&mut |part| (*part == Expr::name("effect")).then_some(Expr::Int(id.into())));
        let resolved = entry.substitute(&mut |name| self.stage.profile.names.lookup(name, []));
        if let Ok(start) = resolved.and_then(|entry| entry.eval(self.stage.image)) {
            let start = self.symbol(start.address(), "Init");
            let _ = writeln!(self.expect, "  - {{ value: \"{entry}\", is: {start} }}");
        }
    }

    fn expect_code(&mut self, task: &Task, name: &str) {
        let Ok(code) = Function::at(self.stage.image, task.function) else { return };
        let is_telling =
            |callee: &Va| self.stage.draws(*callee) || task.callees.iter().any(|it| it.function == *callee);
        let callees: Vec<Va> = self.stage.callees(task.function).into_iter().filter(is_telling).collect();
        let flags = self.stage.harness().draw_only.filter(|_| task.redraw == Redraw::DrawOnly).map(|(flags, _)| flags);
        let globals =
            flags.into_iter().chain(self.draft.cursor).filter(|&global| code.references().any(|used| used == global));
        let mut keys = String::new();
        for (key, addresses) in [("calls", callees), ("uses", globals.collect())] {
            let names: Vec<String> = addresses.into_iter().map(|address| self.symbol(address, "Helper")).collect();
            if !names.is_empty() {
                let _ = write!(keys, ", {key}: [{}]", names.join(", "));
            }
        }
        if !keys.is_empty() {
            let _ = writeln!(self.expect, "  - {{ in: {name}{keys} }}");
        }
    }

    fn declare(&mut self, name: &str, size: u32, fields: &[String]) {
        let listed = if fields.is_empty() { String::new() } else { format!(", fields: {{ {} }}", fields.join(", ")) };
        let short = format!("  {name}: {{ size: {size:#X}{listed} }}\n");
        if short.len() <= WIDTH {
            return self.structs.push_str(&short);
        }
        let _ =
            writeln!(self.structs, "  {name}:\n    size: {size:#X}\n    fields:\n      {}", fields.join("\n      "));
    }

    /// Writes one task, whose node is called `kind`, and gives its name.
    fn task(&mut self, task: &Task, kind: &str) -> String {
        self.function = task.function;
        let name = self.symbol(task.function, &format!("{kind}_Tick"));
        let names = node_names(task);
        self.declare(kind, task.node.size, &names.fields(Place::Node));
        if !self.tasks.is_empty() {
            self.line(0, "");
        }
        let (first, last, nodes) = task.seen;
        let how = task.draws_with.and_then(|it| self.stage.profile.names.name_of(it)).unwrap_or("code of its own");
        self.line(
            2,
            format!(
                "# Draws with {how}. Seen on {nodes} node{} in frames {first} to {last}.",
                if nodes == 1 { "" } else { "s" }
            ),
        );
        if !task.moves() && task.left.is_empty() {
            self.line(2, "# Nothing in it was seen to move. It is redrawn so that it follows the camera.");
        }
        task.left.iter().for_each(|why| self.line(2, format!("# Not smoothed: {why}.")));
        self.line(2, format!("{name}:"));
        self.line(4, format!("node: {kind}"));
        match (task.redraw, task.order) {
            (Redraw::DrawOnly, _) => self.line(4, "redraw: draw_only"),
            (_, Order::MoveThenDraw) => self.line(4, "order: move_then_draw"),
            _ => {
                self.line(4, "# Draw-only does not give the frame's picture and nothing else, so it runs whole, muted.")
            }
        }
        self.body(4, &task.node, &names, None);
        self.tables(task, kind, &names);
        if !task.callees.is_empty() {
            self.line(4, "calls:");
            task.callees.iter().for_each(|callee| self.callee(callee, kind, &names));
        }
        self.side_effects(task, &names);
        self.expect_code(task, &name);
        name
    }

    fn tables(&mut self, task: &Task, kind: &str, node: &FieldNames) {
        for (index, table) in task.tables.iter().enumerate() {
            let name = format!("{kind}{}", if table.count == 1 { "Object" } else { "Entry" });
            let name = if index == 0 { name } else { format!("{name}{}", index + 1) };
            let mut names = FieldNames::default();
            let own: Vec<Key> = keys_of(&table.entry).into_iter().filter(|key| key.place == Place::Entry).collect();
            names.add(&own, &table.entry.hints, &table.entry.motions);
            let names = names.over(node);
            self.declare(&name, table.entry.size, &names.fields(Place::Entry));
            if index == 0 {
                self.line(4, "tables:");
            }
            self.line(6, format!("- of: {name}"));
            let at = self.address(&table.at, node, Some("table"));
            self.line(8, format!("at: {at}"));
            if table.count > 1 {
                self.line(8, format!("count: {}", table.count));
            }
            self.body(8, &table.entry, &names, Some(index));
        }
    }

    fn side_effects(&mut self, task: &Task, node: &FieldNames) {
        if !task.writes.is_empty() {
            self.line(4, "writes:");
        }
        for (address, size) in &task.writes {
            let at = self.address(address, node, None);
            self.line(6, format!("- {{ at: {at}, size: {size:#X} }}"));
        }
        if !task.mutes.is_empty() {
            self.line(4, "mutes:");
        }
        for &function in &task.mutes {
            let mute = self.stage.mutes[&function];
            let keys = [("returns", mute.returns.unwrap_or(0)), ("pops", mute.pops)];
            let keys: Vec<_> =
                keys.iter().filter(|(_, value)| *value != 0).map(|(key, value)| format!(" {key}: {value} ")).collect();
            let name = self.symbol(function, "SideEffect");
            self.line(6, format!("{name}: {{{}}}", keys.join(",")));
        }
    }

    /// An address as a YAML value. A fixed one gets the symbol `wanted`, or is counted from one of the profile's.
    fn address(&mut self, address: &Address, node: &FieldNames, wanted: Option<&str>) -> String {
        let plus = |base: String, offset: u32| match offset.cast_signed() {
            0 => base,
            1..10 => format!("{base} + {offset}"),
            10.. => format!("{base} + {offset:#X}"),
            _ => format!("{base} - {:#X}", offset.wrapping_neg()),
        };
        let mut text = match (address.base, wanted) {
            (Base::Fixed, Some(wanted)) => self.symbol(Va(address.offset), wanted),
            (Base::Fixed, None) => {
                let near = (0..0x10).find_map(|back| {
                    Some((self.stage.profile.names.name_of(Va(address.offset.wrapping_sub(back)))?, back))
                });
                near.map_or(Va(address.offset).to_string(), |(name, back)| plus(name.to_owned(), back))
            }
            (Base::Node, _) => plus("node".to_owned(), address.offset),
            (Base::Pointer(key), _) => plus(node.of(key), address.offset),
            (Base::Global(global), _) => plus(format!("[{}]", self.symbol(global, "buffer")), address.offset),
        };
        for (key, stride) in &address.indices {
            let _ = write!(text, " + {} * {stride:#X}", node.of(*key));
        }
        if text.contains('[') { format!("\"{text}\"") } else { text }
    }

    fn body(&mut self, indent: usize, body: &Body, names: &FieldNames, table: Option<usize>) {
        if !body.held.is_empty() {
            let held: Vec<String> = body.held.iter().map(|&key| names.of(key)).collect();
            self.line(
                indent,
                format!("# Also drawn from, but held between frames like a flipbook's frame: {}.", held.join(", ")),
            );
        }
        let lists = Lists::of(body, names);
        if !lists.condition.is_empty() {
            self.line(indent, format!("if: {}", lists.condition.join(" and ")));
        }
        self.list(indent, "per_frame", &lists.per_frame, table);
        if !lists.blend.is_empty() {
            self.line(indent, format!("blend: [{}]   # no law fits", lists.blend.join(", ")));
        }
        self.list(indent, "between", &lists.between, table);
        self.list(indent, "rewind", &lists.rewind, table);
    }

    fn list(&mut self, indent: usize, key: &str, lines: &[Line], table: Option<usize>) {
        if !lines.is_empty() {
            self.line(indent, format!("{key}:"));
        }
        let width = lines.iter().filter(|line| !line.tests.is_empty()).map(|line| line.change.len()).max().unwrap_or(0);
        for Line { key, change, tests } in lines {
            let condition = if tests.is_empty() { String::new() } else { format!("if {}", tests.join(" and ")) };
            self.line(
                indent + 2,
                if key.is_some() { format!("- {change:width$}   {condition}") } else { format!("# {change}") },
            );
            self.tasks.last_mut().expect("a line has just been added").2 = key.map(|key| (table, key));
        }
    }

    fn callee(&mut self, callee: &Callee, kind: &str, node: &FieldNames) {
        let function = self.symbol(callee.function, &format!("{kind}_Draw"));
        let keys: Vec<Key> =
            keys_of_motions(&callee.motions).into_iter().filter(|key| key.place != Place::Node).collect();
        let arguments = self.argument_names(callee, &function, &keys, node);
        let name = |key: Key| arguments.get(&key).cloned().unwrap_or_else(|| node.of(key));
        let laws = callee.motions.iter().flat_map(|motion| motion.laws().iter().map(move |law| (motion, law)));
        let lines: Vec<Line> =
            laws.map(|(motion, law)| law_line(motion.key, &name(motion.key), law, motion.mask, &name)).collect();
        self.list(6, &function, &lines, None);
    }

    /// Names arguments as the profile does. A function that neither it nor this rule has described yet is described.
    fn argument_names(
        &mut self,
        callee: &Callee,
        function: &str,
        keys: &[Key],
        node: &FieldNames,
    ) -> BTreeMap<Key, String> {
        let profile = self.stage.profile;
        let is_it = |name| profile.names.address_of_key(name).is_ok_and(|address| address == callee.function);
        let declared = profile.file.arguments.iter().find(|(name, _)| is_it(name)).map(|(_, declared)| declared);
        let index_of = |key: Key| if let Place::Pointee(index) = key.place { index } else { key.offset / 4 };
        let raw = |key: Key| match key.place {
            Place::Pointee(index) => format!("{}[arg{index} + {:#X}]", key.scalar(), key.offset),
            _ => format!("arg{}", index_of(key)),
        };
        if declared.is_some() || self.arguments.contains_key(&callee.function) {
            let known = |key: Key| {
                let (argument, kind) =
                    declared?.get_index(index_of(key) as usize).filter(|_| key.place != Place::Arguments)?;
                let mut fields = profile.names.find_struct(kind)?.fields.iter();
                let (name, _) =
                    fields.find(|(_, field)| field.offset == key.offset && field.scalar.size() >= key.size)?;
                Some(format!("{argument}.{name}"))
            };
            return keys.iter().map(|&key| (key, known(key).unwrap_or_else(|| raw(key)))).collect();
        }
        let mut fields = node.clone();
        fields.add(keys, &callee.hints, &callee.motions);
        let (mut names, mut listed) = (BTreeMap::new(), Vec::new());
        for index in 0..=keys.iter().map(|&key| index_of(key)).max().unwrap_or(0) {
            let own: Vec<Key> = keys.iter().copied().filter(|&key| index_of(key) == index).collect();
            if let Some(size) =
                own.iter().filter(|key| key.place != Place::Arguments).map(|key| key.offset + key.size).max()
            {
                let (argument, kind) = (
                    if index == 0 { "header".to_owned() } else { format!("data{index}") },
                    format!(
                        "{}{}",
                        function.replace('_', ""),
                        if index == 0 { "Header".to_owned() } else { format!("Data{index}") }
                    ),
                );
                self.declare(&kind, size, &fields.fields(Place::Pointee(index)));
                let name = |key: Key| {
                    if key.place == Place::Arguments {
                        argument.clone()
                    } else {
                        format!("{argument}.{}", fields.of(key))
                    }
                };
                names.extend(own.iter().map(|&key| (key, name(key))));
                listed.push(format!("{argument}: {kind}"));
            } else if let Some(&first) = own.first() {
                names.extend(own.iter().map(|&key| (key, fields.of(first))));
                listed.push(format!("{}: {}", fields.of(first), first.scalar()));
            } else {
                listed.push(format!("arg{index}: u32"));
            }
        }
        self.arguments.insert(callee.function, format!("  {function}: {{ {} }}\n", listed.join(", ")));
        names
    }
}

/// Names the fields of a task's node that any of its lines mention.
fn node_names(task: &Task) -> FieldNames {
    let mut keys = keys_of(&task.node);
    keys.extend(task.tables.iter().flat_map(|table| keys_of(&table.entry)));
    keys.extend(task.callees.iter().flat_map(|callee| keys_of_motions(&callee.motions)));
    keys.retain(|key| key.place == Place::Node);
    let mut names = FieldNames::default();
    for address in task.tables.iter().map(|table| &table.at).chain(task.writes.iter().map(|(address, _)| address)) {
        address.indices.iter().for_each(|(key, _)| names.insert(*key, "index"));
        if let Base::Pointer(key) = address.base {
            names.insert(key, "pointer");
        }
    }
    names.add(&keys, &task.node.hints, &task.node.motions);
    names
}
