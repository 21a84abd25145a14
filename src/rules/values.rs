//! Values that rules write as text. YAML's own numbers are never used: it would misread `40E120`.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::str::FromStr;

use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::{Located, yaml};
use crate::expr::{Expr, Statement, parse_number};
use crate::{Error, Result};

/// An expression in a rule: a number, a symbol, or arithmetic on them.
pub type Formula = Located<Parsed<Expr>>;

/// A statement in a rule, such as `y += vy if c < 28`.
pub type Line = Located<Parsed<Statement>>;

/// A value parsed from a YAML scalar, with the text that it was written as.
#[derive(Clone, Debug, PartialEq)]
pub struct Parsed<T> {
    /// What it means.
    pub parsed: T,
    /// What was written, with runs of spaces collapsed.
    pub text: String,
}

impl<T> Deref for Parsed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.parsed
    }
}

impl<T> fmt::Display for Parsed<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl<T: FromStr<Err = Error>> FromStr for Parsed<T> {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(Parsed { parsed: text.parse()?, text: text.split_whitespace().collect::<Vec<_>>().join(" ") })
    }
}

impl<'de, T: FromStr<Err = Error>> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(FromText(PhantomData))
    }
}

/// A size, count or offset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Count(pub u32);

impl FromStr for Count {
    type Err = Error;

    fn from_str(text: &str) -> Result<Count> {
        u32::try_from(parse_number(text.trim())?)
            .map(Count)
            .map_err(|_| Error::invalid(format!("`{text}` is negative")).help("use 0 or more"))
    }
}

impl<'de> Deserialize<'de> for Count {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(FromText(PhantomData))
    }
}

/// Parses inside the visitor, so that the YAML reader adds the scalar's position to an error.
struct FromText<T>(PhantomData<T>);

impl<T: FromStr<Err = Error>> Visitor<'_> for FromText<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number or text")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(E::custom)
    }
}

/// Assembly whose lines are as they were written. Were they joined, a comment would swallow those after it.
#[derive(Clone, Debug, Default)]
pub struct Assembly(String);

impl Deref for Assembly {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'de> Deserialize<'de> for Assembly {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(Assembly::default())
    }
}

impl<'de> Visitor<'de> for Assembly {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("assembly")
    }

    // What is borrowed stands in the file as it is, which saves looking for folds.
    fn visit_borrowed_str<E: de::Error>(self, text: &'de str) -> Result<Self, E> {
        Ok(Assembly(text.to_owned()))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self, E> {
        if yaml::was_folded(text) {
            let error = Error::invalid("YAML joins the lines of this assembly into one");
            return Err(E::custom(error.help("put `|` after the key, as in `asm: |`, and the lines below it")));
        }
        Ok(Assembly(text.to_owned()))
    }
}

/// Named entries in the order written. A name may not repeat.
#[derive(Clone, Debug)]
pub struct Named<T>(pub IndexMap<Located<String>, T>);

impl<T> Default for Named<T> {
    fn default() -> Self {
        Named(IndexMap::new())
    }
}

impl<T> Deref for Named<T> {
    type Target = IndexMap<Located<String>, T>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl indexmap::Equivalent<Located<String>> for str {
    fn equivalent(&self, key: &Located<String>) -> bool {
        self == key.value
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Named<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Named::default())
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for Named<T> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map of names")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(name) = map.next_key::<Located<String>>()? {
            if self.0.contains_key(&name) {
                return Err(de::Error::custom(format!("duplicate field `{name}`")));
            }
            self.0.insert(name, map.next_value()?);
        }
        Ok(self)
    }
}

/// A list of values written as text. The brackets may be left off a list of one.
#[derive(Clone, Debug)]
pub struct OneOrMore<T>(pub Vec<T>);

impl<T> Default for OneOrMore<T> {
    fn default() -> Self {
        OneOrMore(Vec::new())
    }
}

impl<T> Deref for OneOrMore<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for OneOrMore<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(OneOrMore::default())
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for OneOrMore<T> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name, an address with its `0x`, or a list of them")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self, E> {
        T::deserialize(de::value::StrDeserializer::new(text)).map(|one| OneOrMore(vec![one]))
    }

    // YAML takes digits with a leading zero for text, and `40E120` for text or a float, so neither arrives here.
    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Self, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<Self, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(list)).map(OneOrMore)
    }
}

macro_rules! inline_schema {
    ($type:ty $(where $parameter:ident $(: $bound:path)?)?, |$generator:pat_param| $schema:expr) => {
        impl$(<$parameter $(: $bound)?>)? JsonSchema for $type {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                std::any::type_name::<Self>().into()
            }

            fn json_schema($generator: &mut SchemaGenerator) -> Schema {
                $schema
            }
        }
    };
}

inline_schema!(Parsed<T> where T, |_| json_schema!({ "type": ["string", "number"] }));
inline_schema!(Assembly, |generator| String::json_schema(generator));
inline_schema!(Count, |_| json_schema!({ "type": ["string", "integer"] }));
inline_schema!(Named<T> where T: JsonSchema, |generator| IndexMap::<String, T>::json_schema(generator));
inline_schema!(OneOrMore<T> where T: JsonSchema, |generator| {
    json_schema!({ "anyOf": [generator.subschema_for::<T>(), generator.subschema_for::<Vec<T>>()] })
});
