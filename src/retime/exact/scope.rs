//! What the names in a task's laws stand for.

use indexmap::IndexMap;

use super::model::{ENTRY, FRAME, NEXT_ENTRY, NEXT_NODE, NODE};
use crate::expr::{Expr, Scalar};
use crate::intercept::{Frame, MAX_ARGUMENTS};
use crate::rules::{Formula, Located, Named, Names, Struct};
use crate::{Error, Result};

/// The fields and arguments that a law can name, over its rule's symbols.
#[derive(Clone)]
pub struct Scope<'a> {
    names: &'a Names,
    locals: IndexMap<String, Expr>,
}

impl<'a> Scope<'a> {
    /// Only the rule's symbols.
    pub fn new(names: &'a Names) -> Scope<'a> {
        Scope { names, locals: IndexMap::new() }
    }

    /// Adds the node's fields, also as `node.x`.
    pub fn with_node(mut self, node: &Struct) -> Scope<'a> {
        self.locals.insert(NODE.to_owned(), Expr::name(NODE));
        self.with_fields("", node, &Expr::name(NODE)).with_fields("node.", node, &Expr::name(NODE))
    }

    /// Adds a table entry's fields, which hide the node's.
    pub fn with_entry(mut self, entry: &Struct) -> Scope<'a> {
        self.locals.insert(ENTRY.to_owned(), Expr::name(ENTRY));
        self.with_fields("", entry, &Expr::name(ENTRY))
    }

    /// Adds `next.x` for the fields of the node, or of the entry if there is one.
    pub fn with_next(self, layout: &Struct) -> Scope<'a> {
        let base = if self.locals.contains_key(ENTRY) { NEXT_ENTRY } else { NEXT_NODE };
        self.with_fields("next.", layout, &Expr::name(base))
    }

    /// Adds `part(x)` and `round(x)`.
    pub fn with_intrinsics(mut self) -> Scope<'a> {
        self.locals.extend(["part", "round"].map(|name| (name.to_owned(), Expr::name(name))));
        self
    }

    /// Adds a call's arguments: by number, and by the names that `declared` gives them.
    pub fn with_arguments(mut self, declared: Option<&Named<Located<String>>>) -> Result<Scope<'a>> {
        let frame = Frame::new(false).seen_from(Expr::name(FRAME));
        let numbered = (0..MAX_ARGUMENTS).map(|number| format!("arg{number}"));
        self.locals.extend(numbered.filter_map(|name| frame.value(&name).map(|value| (name, value))));
        let mut next_offset = 0_u32;
        let mut take = |size: u32| {
            let next = next_offset.saturating_add(size).min(1 << 30).next_multiple_of(4);
            frame.argument_at(std::mem::replace(&mut next_offset, next))
        };
        for (name, kind) in declared.into_iter().flat_map(|declared| declared.iter()) {
            if let Some(bare) = kind.strip_suffix(" by value") {
                let copied = self.names.structure(&Located { value: bare.to_owned(), origin: kind.origin.clone() })?;
                self = self.with_fields(&format!("{name}."), copied, &take(copied.size));
                continue;
            }
            let scalar = Scalar::named(kind);
            let this = frame.register_at(name).filter(|_| name.value == "this");
            let at = this.unwrap_or_else(|| take(scalar.map_or(4, Scalar::size)));
            let value = Expr::Load(scalar.unwrap_or(Scalar::U32), Box::new(at));
            if scalar.is_none() {
                let pointee = self.names.structure(kind)?;
                self = self.with_fields(&format!("{name}."), pointee, &value);
            }
            self.locals.insert(name.value.clone(), value);
        }
        Ok(self)
    }

    /// Adds the fields of the struct at `base`, each after `prefix`.
    pub fn with_fields(mut self, prefix: &str, layout: &Struct, base: &Expr) -> Scope<'a> {
        for (name, field) in &layout.fields {
            self.locals.insert(format!("{prefix}{name}"), Expr::field(field.scalar, base.clone(), field.offset));
        }
        self
    }

    /// What `name` stands for.
    pub fn lookup(&self, name: &str) -> Result<Expr> {
        match self.locals.get(name) {
            Some(meaning) => Ok(meaning.clone()),
            None if name.starts_with("next.") && !self.locals.keys().any(|known| known.starts_with("next.")) => {
                Err(Error::invalid(format!("`{name}` is not known here"))
                    .help("`next` and `blend` need a task that draws and then moves, and `next` goes under `between`"))
            }
            None => self.names.lookup(name, self.locals.keys().map(String::as_str)),
        }
    }

    /// `formula` with its names replaced.
    pub fn resolve(&self, formula: &Formula) -> Result<Expr> {
        formula.substitute(&mut |name| self.lookup(name)).map_err(|error| formula.blame(error))
    }
}
