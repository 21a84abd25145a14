//! The one assembler. Keystone accepts bad text in silence, so lines are parsed here, Keystone is given
//! one canonical instruction at a time, and what it returns is decoded and compared with what was written.

mod absolute;
mod data;
mod keystone;
mod line;
mod mnemonic;
mod operand;
mod sum;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use indexmap::IndexMap;
use line::Line;
use operand::Operand;
use operand::register_named;

use super::{Code, Item, Label, Target};
use crate::error::Place;
use crate::rules::Names;
use crate::{Error, Result, Va};

/// The longest text, in bytes.
pub const MAX_TEXT: usize = 4 << 20;
/// Labels that start with this are global.
pub const GLOBAL_PREFIX: &str = "qs_";

/// What the names in a text can mean.
#[derive(Clone)]
pub struct Scope<'a> {
    /// The symbols, structs and numbers.
    pub names: &'a Names,
    /// Where the game is loaded, if there is an exe at hand.
    pub image: Option<Range<Va>>,
    /// Further names for places, such as a rule's data. The first map that has a name gives its meaning.
    pub places: &'a [&'a IndexMap<String, Target>],
}

/// An error in a text.
#[derive(Clone, Debug)]
pub struct Fault {
    /// Its line, counted from 1.
    pub line: usize,
    /// Its column, counted from 1.
    pub column: usize,
    /// What is wrong.
    pub error: Error,
}

impl Fault {
    /// The error, pointing at where `place` says that its line and column are.
    pub fn at(self, place: impl FnOnce(usize, usize) -> Place) -> Error {
        self.error.at(place(self.line, self.column))
    }
}

/// Assembles `text`.
pub fn assemble(text: &str, scope: &Scope<'_>) -> Result<Code, Fault> {
    assemble_lines(text, scope, |_, _| Ok(()))
}

/// `error`, at the line of `text` that made the item with this index.
pub fn blame_item(text: &str, scope: &Scope<'_>, index: usize, error: Error) -> Fault {
    let stop = |line: &Line<'_>, code: &Code| {
        let slice = if line.word.is_empty() { line.labels.first().copied().unwrap_or_default() } else { line.word };
        if code.items.len() > index { Err(AsmError(slice, error.clone()).within(text)) } else { Ok(()) }
    };
    assemble_lines(text, scope, stop).err().unwrap_or_else(|| {
        AsmError(text[text.trim_end().rfind('\n').map_or(0, |at| at + 1)..].trim_start(), error).within(text)
    })
}

/// Whether `name` can be a label.
pub fn is_free_name(name: &str) -> bool {
    line::is_name(name) && register_named(name).is_none()
}

fn assemble_lines(
    text: &str,
    scope: &Scope<'_>,
    after_each: impl Fn(&Line<'_>, &Code) -> Result<(), Fault>,
) -> Result<Code, Fault> {
    let mut code = Code::default();
    let mut assembler = Assembler { scope, labels: HashMap::new() };
    let lines = parse(text)?;
    assembler.declare(&lines, &mut code).map_err(|error| error.within(text))?;
    for line in &lines {
        assembler.add(line, &mut code).map_err(|error| error.within(text))?;
        after_each(line, &code)?;
    }
    Ok(code)
}

/// The global labels that `text` defines.
pub fn global_labels(text: &str) -> Result<Vec<&str>, Fault> {
    if !text.contains(':') {
        return Ok(Vec::new());
    }
    let lines = parse(text)?;
    let declared = declared_global(&lines);
    let labels = lines.iter().flat_map(|line| line.labels.iter().copied());
    Ok(labels.filter(|name| name.starts_with(GLOBAL_PREFIX) || declared.contains(name)).collect())
}

fn parse(text: &str) -> Result<Vec<Line<'_>>, Fault> {
    if text.len() > MAX_TEXT {
        let error = Error::invalid(format!("this assembly is longer than the limit of {MAX_TEXT} bytes"));
        return Err(Fault { line: 1, column: 1, error: error.help("split it up") });
    }
    text.trim_start_matches('\u{FEFF}')
        .lines()
        .map(Line::parse)
        .collect::<Parse<_>>()
        .map_err(|error| error.within(text))
}

fn declared_global<'t>(lines: &[Line<'t>]) -> HashSet<&'t str> {
    let declarations = lines.iter().filter(|line| line.word.eq_ignore_ascii_case("global"));
    declarations.flat_map(|line| line.operands.iter().copied()).collect()
}

/// An error, and the slice of the text that caused it.
struct AsmError<'t>(&'t str, Error);

type Parse<'t, T> = Result<T, AsmError<'t>>;

impl<'t> AsmError<'t> {
    fn new(slice: &'t str, message: impl Into<String>, help: impl Into<String>) -> AsmError<'t> {
        AsmError(slice, Error::invalid(message).help(help))
    }

    fn within(self, text: &str) -> Fault {
        let before = text.get(..self.0.as_ptr().addr().wrapping_sub(text.as_ptr().addr())).unwrap_or_default();
        let line_so_far = before.rsplit(['\n', '\u{FEFF}']).next().unwrap_or_default();
        Fault { line: before.matches('\n').count() + 1, column: line_so_far.chars().count() + 1, error: self.1 }
    }
}

struct Assembler<'a, 't> {
    scope: &'a Scope<'a>,
    labels: HashMap<&'t str, Label>,
}

impl<'t> Assembler<'_, 't> {
    fn declare(&mut self, lines: &[Line<'t>], code: &mut Code) -> Parse<'t, ()> {
        let global = declared_global(lines);
        for &name in lines.iter().flat_map(|line| &line.labels) {
            if !is_free_name(name) {
                return Err(AsmError::new(name, format!("`{name}` is a register"), "give the label another name"));
            }
            let is_global = name.starts_with(GLOBAL_PREFIX) || global.contains(name);
            let label = if is_global { Label::Global(name.into()) } else { code.new_label() };
            if self.labels.insert(name, label).is_some() {
                return Err(AsmError::new(name, format!("the label `{name}` is defined twice"), "rename one of them"));
            }
        }
        self.labels.extend(global.into_iter().map(|name| (name, Label::Global(name.into()))));
        Ok(())
    }

    fn add(&self, line: &Line<'t>, code: &mut Code) -> Parse<'t, ()> {
        code.items.extend(line.labels.iter().map(|name| Item::Label(self.labels[name].clone())));
        let word = line.word.to_ascii_lowercase();
        match (word.as_str(), line.prefix) {
            ("", _) => Ok(()),
            ("global", None) => match line.operands.iter().find(|name| !line::is_name(name)) {
                Some(name) => {
                    Err(AsmError::new(name, format!("`{name}` is not a label's name"), "write `global NAME`"))
                }
                None => Ok(()),
            },
            ("align", None) => self.align(line, code),
            ("db", None) => self.data(line, 1, code),
            ("dw", None) => self.data(line, 2, code),
            ("dd", None) => self.data(line, 4, code),
            ("dq", None) => self.data(line, 8, code),
            _ => {
                let (name, predicate) = mnemonic::without_predicate(&word);
                let spelling = mnemonic::spelling(&name).map_err(|error| AsmError(line.word, error))?;
                let operands = line.operands.iter().map(|text| self.operand(&word, text));
                let operands = operands.chain(predicate.map(|number| Ok(Operand::Immediate(number, None))));
                keystone::assemble(line, spelling, operands.collect::<Parse<Vec<Operand>>>()?, code)
            }
        }
    }
}
