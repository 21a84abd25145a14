//! What the names in a task's laws stand for.

use indexmap::IndexMap;

use super::model::{ARGUMENTS, ENTRY, NEXT_ENTRY, NEXT_NODE, NODE, THIS_BELOW_ARGUMENTS};
use crate::expr::{Expr, Op, Scalar};
use crate::rules::{Formula, Located, Named, Names, Struct};
use crate::{Error, Result};

/// Raw arguments that `calls` can name as `arg0` and so on.
const NUMBERED_ARGUMENTS: u32 = 16;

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
        let argument = |scalar, offset: i64| {
            Expr::Load(scalar, Box::new(Expr::binary(Op::Add, Expr::name(ARGUMENTS), Expr::Int(offset))))
        };
        let numbered = (0..NUMBERED_ARGUMENTS).map(|n| (format!("arg{n}"), argument(Scalar::U32, i64::from(4 * n))));
        self.locals.extend(numbered);
        let mut next_offset = 0;
        for (name, kind) in declared.into_iter().flat_map(|declared| declared.iter()) {
            if let Some(bare) = kind.strip_suffix(" by value") {
                let copied = self.names.structure(&Located { value: bare.to_owned(), origin: kind.origin.clone() })?;
                let base = Expr::binary(Op::Add, Expr::name(ARGUMENTS), Expr::Int(next_offset));
                self = self.with_fields(&format!("{name}."), copied, &base);
                next_offset += (i64::from(copied.size) + 3) & !3;
                continue;
            }
            let scalar = Scalar::named(kind);
            let offset = if name.value == "this" { -THIS_BELOW_ARGUMENTS } else { next_offset };
            if offset >= 0 {
                next_offset += i64::from(scalar.map_or(4, |scalar| scalar.size().max(4)));
            }
            let value = argument(scalar.unwrap_or(Scalar::U32), offset);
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
