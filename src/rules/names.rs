//! The symbols and structs that a rule can name.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Count, Formula, Located, Named, Parsed};
use crate::expr::{Expr, Scalar, parse_number};
use crate::{Error, Result, Va};

/// `like` copies fields, so a small file could otherwise fill the memory.
const MAX_FIELDS: usize = 100_000;

/// A struct as a rule declares it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StructRule {
    /// Its size in bytes. It may be left out with `like`.
    pub size: Option<Count>,
    /// A struct whose size and fields this one starts from.
    pub like: Option<Located<String>>,
    /// Each field, written like `yaw: i16 at 0x18`.
    #[serde(default)]
    pub fields: Named<Located<Parsed<Field>>>,
}

/// A field of a struct.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// Its type.
    pub scalar: Scalar,
    /// Its distance from the struct's start.
    pub offset: u32,
}

impl FromStr for Field {
    type Err = Error;

    fn from_str(text: &str) -> Result<Field> {
        if let [scalar, "at", offset] = text.split_whitespace().collect::<Vec<_>>()[..]
            && let Some(scalar) = Scalar::named(scalar)
        {
            return Ok(Field { scalar, offset: offset.parse::<Count>()?.0 });
        }
        Err(Error::invalid(format!("`{text}` is not a field"))
            .help("write it like `i16 at 0x18`; the types are i8, u8, i16, u16, i32, u32, f32 and f64"))
    }
}

/// A struct whose fields all lie inside it.
#[derive(Clone, Debug, PartialEq)]
pub struct Struct {
    /// Its size in bytes.
    pub size: u32,
    /// Its fields by name.
    pub fields: IndexMap<String, Field>,
}

/// One rule's names, laid over those of its game.
#[derive(Clone, Debug, Default)]
pub struct Names {
    outer: Option<Arc<Names>>,
    /// Shared, because a map can be large and every rule of a game may include it.
    maps: Vec<Arc<Names>>,
    symbols: BTreeMap<String, Va>,
    /// Names that a map gives to several addresses, with two of those.
    ambiguous: BTreeMap<String, [Va; 2]>,
    structs: BTreeMap<String, Struct>,
    field_count: usize,
    numbers: BTreeMap<String, u32>,
}

impl Names {
    /// An empty layer that falls back on `outer`.
    pub fn over(outer: Arc<Names>) -> Names {
        Names { outer: Some(outer), ..Names::default() }
    }

    /// Adds the symbols of a map file to this layer. Those defined by name take precedence.
    pub(super) fn add_map(&mut self, map: Arc<Names>) {
        self.maps.push(map);
    }

    /// Names an address.
    pub fn define_symbol(&mut self, name: &str, address: Va) {
        self.symbols.insert(name.to_owned(), address);
    }

    pub(super) fn note_ambiguous(&mut self, name: &str, addresses: [Va; 2]) {
        self.ambiguous.insert(name.to_owned(), addresses);
    }

    /// Names a plain number, such as `ratio`.
    pub fn define_number(&mut self, name: &str, number: u32) {
        self.numbers.insert(name.to_owned(), number);
    }

    /// These names, and more numbers.
    #[must_use]
    pub fn with_numbers<'a>(mut self, numbers: impl IntoIterator<Item = (&'a str, u32)>) -> Names {
        numbers.into_iter().for_each(|(name, number)| self.define_number(name, number));
        self
    }

    /// These names, and a struct of dwords that hook code uses: `name` is its size, and `name.field` an offset.
    #[must_use]
    pub fn with_dwords(mut self, name: &str, fields: &[&str]) -> Names {
        for (offset, field) in (0..).step_by(4).zip(fields) {
            self.define_number(&format!("{name}.{field}"), offset);
        }
        self.with_numbers([(name, 4 * fields.len() as u32)])
    }

    /// Checks and adds a struct.
    pub fn define_struct(&mut self, name: &Located<String>, rule: &StructRule) -> Result<()> {
        let base = rule.like.as_ref().map(|like| self.structure(like)).transpose()?;
        let size = rule.size.map(|size| size.0).or(base.map(|base| base.size)).filter(|&size| size > 0);
        let size = size.ok_or_else(|| {
            name.blame(Error::invalid(format!("the struct `{name}` has no size")).help("add `size`, in bytes"))
        })?;
        let mut fields = base.map(|base| base.fields.clone()).unwrap_or_default();
        fields.extend(rule.fields.iter().map(|(name, field)| (name.value.clone(), field.parsed)));
        self.field_count += fields.len();
        if self.field_count > MAX_FIELDS {
            let error = Error::invalid(format!("this rule's structs have more than the limit of {MAX_FIELDS} fields"));
            return Err(name.blame(error.help("declare only those that it uses; `like` counts its fields again")));
        }
        if let Some((outside, _)) =
            fields.iter().find(|(_, field)| field.offset.saturating_add(field.scalar.size()) > size)
        {
            let error =
                Error::invalid(format!("the field `{outside}` lies outside `{name}`, which has {size:#x} bytes"))
                    .help("correct its offset, or the struct's size");
            return Err(rule.fields.get(outside.as_str()).map_or(&name.origin, |field| &field.origin).blame(error));
        }
        self.structs.insert(name.value.clone(), Struct { size, fields });
        Ok(())
    }

    fn layers(&self) -> impl Iterator<Item = &Names> {
        std::iter::successors(Some(self), |names| names.outer.as_deref())
            .flat_map(|names| std::iter::once(names).chain(names.maps()))
    }

    /// The symbols of each map file that this layer includes.
    pub fn maps(&self) -> impl Iterator<Item = &Names> {
        self.maps.iter().map(Arc::as_ref)
    }

    /// The symbols of this layer alone, without those of its maps.
    pub fn own_symbols(&self) -> impl Iterator<Item = (&str, Va)> {
        self.symbols.iter().map(|(name, &address)| (name.as_str(), address))
    }

    /// A symbol for `address`. This searches them all, so it is for errors only.
    pub fn name_of(&self, address: Va) -> Option<&str> {
        self.layers().flat_map(Names::own_symbols).find(|&(_, each)| each == address).map(|(name, _)| name)
    }

    /// The struct called `name`.
    pub fn structure(&self, name: &Located<String>) -> Result<&Struct> {
        self.find_struct(name).ok_or_else(|| {
            let known = self.layers().flat_map(|names| names.structs.keys()).map(String::as_str);
            let error = Error::invalid(format!("there is no struct `{name}`"));
            name.blame(error.suggest(name, known, "declare it under `structs`"))
        })
    }

    /// The struct called `name`, if there is one.
    pub fn find_struct(&self, name: &str) -> Option<&Struct> {
        self.layers().find_map(|names| names.structs.get(name))
    }

    /// The field that `Struct.field` names, if there is one.
    pub fn find_field(&self, path: &str) -> Option<Field> {
        let (owner, field) = path.split_once('.')?;
        self.find_struct(owner)?.fields.get(field).copied()
    }

    /// What a name stands for: a symbol its address, `Struct.field` its offset, a struct its size.
    pub fn find(&self, name: &str) -> Option<Expr> {
        let number = |number: u32| Expr::Int(number.into());
        self.layers()
            .find_map(|names| {
                let symbol = names.symbols.get(name).map(|&address| Expr::Address(address));
                let size = || names.structs.get(name).map(|found| found.size);
                symbol.or_else(|| names.numbers.get(name).copied().or_else(size).map(number))
            })
            .or_else(|| self.find_field(name).map(|field| number(field.offset)))
            // An address such as A01230h starts with a letter, and so arrives as a name.
            .or_else(|| parse_number(name).ok().filter(|_| name.len() > 5).map(Expr::Int))
    }

    /// As [`Names::find`], with an error that suggests a symbol or one of `also_known`.
    pub fn lookup<'a>(&'a self, name: &str, also_known: impl IntoIterator<Item = &'a str>) -> Result<Expr> {
        self.find(name).ok_or_else(|| {
            if let Some([one, other]) = self.layers().find_map(|names| names.ambiguous.get(name)) {
                return Error::invalid(format!("`{name}` is ambiguous: a map gives it to both {one} and {other}"))
                    .help(format!("choose under `symbols`, like `{name}: {one}`"));
            }
            let error = Error::invalid(format!("`{name}` is not a known name"));
            if name.len() > 4 && name.chars().all(|c| c.is_ascii_hexdigit()) {
                return error.help(format!("if it is an address, write 0x{name}"));
            }
            let symbols = self.layers().flat_map(|names| names.symbols.keys().chain(names.numbers.keys()));
            let known = symbols.map(String::as_str).chain(also_known);
            error.suggest(name, known, "declare it under `symbols`, or as a field under `structs`")
        })
    }

    /// `formula` with its names replaced: by what `local` gives, or else as [`Names::find`] does.
    pub fn resolve(&self, formula: &Formula, local: impl Fn(&str) -> Option<Expr>) -> Result<Expr> {
        formula
            .substitute(&mut |name| local(name).map_or_else(|| self.lookup(name, []), Ok))
            .map_err(|error| formula.blame(error))
    }

    /// The value of a formula that needs no exe, as an address.
    pub fn address(&self, formula: &Formula) -> Result<Va> {
        let value = self.resolve(formula, |_| None)?.eval(&()).map_err(|error| formula.blame(error))?;
        Ok(value.address())
    }

    /// The address that a map's key names: a symbol or a number.
    pub fn address_of_key(&self, key: &Located<String>) -> Result<Va> {
        let value = key.parse().map_err(|error| key.blame(error))?;
        self.address(&Located { value, origin: key.origin.clone() })
    }
}
