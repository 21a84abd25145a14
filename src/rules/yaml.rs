//! Reads YAML so that any value can later be traced to its line and column.
//!
//! The parser reports positions only in errors. So each [`Located`] value is numbered as it is
//! read, and a position is found by reading the file again and failing at that number.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::{DeserializeOwned, Visitor};
use serde::{Deserialize, Deserializer};

use super::{complaint, events, limits};
use crate::error::Place;
use crate::{Error, Result};

struct Source {
    file: String,
    text: String,
    read_again: fn(&str) -> Option<serde_yaml::Error>,
    folded: OnceLock<HashSet<String>>,
}

struct Reading {
    source: Arc<Source>,
    values_read: u32,
    fail_at: Option<u32>,
}

thread_local! {
    static READING: RefCell<Option<Reading>> = const { RefCell::new(None) };
}

/// Parses `text`, which errors call `file`.
pub fn from_yaml<T: DeserializeOwned>(file: &str, text: &str) -> Result<T> {
    limits::check(file, text)?;
    let source = Arc::new(Source {
        file: file.to_owned(),
        text: text.to_owned(),
        read_again: |text| serde_yaml::from_str::<T>(text).err(),
        folded: OnceLock::new(),
    });
    reading(&source, None, || serde_yaml::from_str(text)).map_err(|error| complaint::reword(file, text, &error))
}

fn reading<T>(source: &Arc<Source>, fail_at: Option<u32>, read: impl FnOnce() -> T) -> T {
    READING.set(Some(Reading { source: source.clone(), values_read: 0, fail_at }));
    let result = read();
    READING.set(None);
    result
}

/// Whether YAML made `value`, in the file that is being read, by joining several lines.
pub(super) fn was_folded(value: &str) -> bool {
    READING.with_borrow(|reading| {
        reading.as_ref().is_some_and(|Reading { source, .. }| {
            source.folded.get_or_init(|| events::folded_values(&source.text).collect()).contains(value.trim())
        })
    })
}

/// Where a value was written.
#[derive(Clone)]
pub struct Origin {
    source: Arc<Source>,
    number: u32,
}

impl Origin {
    /// Its position. This reads the file again, so it is for errors only.
    pub fn place(&self) -> Place {
        let error = reading(&self.source, Some(self.number), || (self.source.read_again)(&self.source.text));
        complaint::place(&self.source.file, error.as_ref())
    }

    /// The position of a line and column, counted from 1, inside a text value.
    pub fn place_within(&self, line: usize, column: usize) -> Place {
        let start = self.place();
        let mut lines = self.source.text.lines().skip(start.line - 1);
        let first = lines.next().and_then(|text| text.chars().nth(start.column - 1));
        if !matches!(first, Some('|' | '>')) {
            return start;
        }
        let indent = lines.find(|text| !text.trim().is_empty()).map_or(0, |text| text.len() - text.trim_start().len());
        Place { line: start.line + line, column: indent + column, ..start }
    }

    /// Points `error` here, unless it already points somewhere.
    pub fn blame(&self, error: Error) -> Error {
        if error.place.is_some() { error } else { error.at(self.place()) }
    }
}

impl fmt::Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}#{}", self.source.file, self.number)
    }
}

/// A value that knows where it was written. It cannot sit inside `untagged` or `flatten`.
#[derive(Clone, Debug)]
pub struct Located<T> {
    /// The value.
    pub value: T,
    /// Where it was written.
    pub origin: Origin,
}

impl<T> Located<T> {
    /// Points `error` at this value, unless it already points somewhere.
    pub fn blame(&self, error: Error) -> Error {
        self.origin.blame(error)
    }
}

impl<T> Deref for Located<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: PartialEq> PartialEq for Located<T> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<T: Eq> Eq for Located<T> {}

impl<T: Hash> Hash for Located<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.value.hash(state);
    }
}

impl<T: fmt::Display> fmt::Display for Located<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Located<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (origin, sought) = READING
            .with_borrow_mut(|reading| {
                let reading = reading.as_mut()?;
                reading.values_read += 1;
                let origin = Origin { source: reading.source.clone(), number: reading.values_read };
                Some((origin, reading.fail_at == Some(reading.values_read)))
            })
            .ok_or_else(|| serde::de::Error::custom("rules must be read with `from_yaml`"))?;
        if sought {
            match deserializer.deserialize_any(AcceptsNothing)? {}
        }
        Ok(Located { value: T::deserialize(deserializer)?, origin })
    }
}

struct AcceptsNothing;

impl Visitor<'_> for AcceptsNothing {
    type Value = std::convert::Infallible;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("nothing")
    }
}

impl<T: JsonSchema> JsonSchema for Located<T> {
    fn inline_schema() -> bool {
        T::inline_schema()
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        T::json_schema(generator)
    }
}
