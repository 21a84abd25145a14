//! Refuses YAML that would take long or much memory to read.

use std::cell::Cell;
use std::fmt;

use serde::Deserializer;
use serde::de::{self, DeserializeSeed, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor};

use super::complaint::{place_at, reword};
use crate::{Error, Result};

const MAX_MIB: usize = 4;
const MAX_OPEN_BRACKETS: usize = 128;
/// What a value counts for in an expanded file, beside its text.
const VALUE_BYTES: usize = 8;

pub fn check(file: &str, text: &str) -> Result<()> {
    if text.len() > MAX_MIB << 20 {
        let error = Error::invalid(format!("this file is larger than the limit of {MAX_MIB} MiB"));
        return Err(error.help("split it into several rules").at(place_at(file, text, 0)));
    }
    // The parser's time grows with the square of this depth.
    let mut open = 0_usize;
    let too_deep = text.bytes().position(|byte| {
        open = (open + usize::from(matches!(byte, b'[' | b'{'))).saturating_sub(matches!(byte, b']' | b'}').into());
        open > MAX_OPEN_BRACKETS
    });
    if let Some(offset) = too_deep {
        let error = Error::invalid(format!("brackets nest deeper than the limit of {MAX_OPEN_BRACKETS}"));
        return Err(error.help("close the brackets that are open, in comments too").at(place_at(file, text, offset)));
    }
    let names = |sigil| text.split(sigil).skip(1).any(|rest: &str| rest.starts_with(|c: char| !c.is_whitespace()));
    if names('&') && names('*') {
        let budget = Budget(&Cell::new(MAX_MIB << 20));
        budget.deserialize(serde_yaml::Deserializer::from_str(text)).map_err(|error| reword(file, text, &error))?;
    }
    Ok(())
}

/// Walks a document through its aliases, keeping nothing, until it has seen too many bytes.
#[derive(Clone, Copy)]
struct Budget<'a>(&'a Cell<usize>);

impl Budget<'_> {
    fn spend<E: de::Error>(self, text_length: usize) -> Result<(), E> {
        let left = self.0.get().checked_sub(VALUE_BYTES + text_length).ok_or_else(|| {
            let error = Error::invalid(format!("aliases expand this file past the limit of {MAX_MIB} MiB"));
            E::custom(error.help("use fewer aliases"))
        })?;
        self.0.set(left);
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Budget<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($visit:ident($($type:ty)?)),*) => {
        $(fn $visit<E: de::Error>(self $(, _: $type)?) -> Result<(), E> {
            self.spend(0)
        })*
    };
}

impl<'de> Visitor<'de> for Budget<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("YAML")
    }

    scalars! {
        visit_unit(), visit_none(), visit_bool(bool), visit_f64(f64),
        visit_i64(i64), visit_u64(u64), visit_i128(i128), visit_u128(u128)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.spend(text.len())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while list.next_element_seed(self)?.is_some() {}
        self.spend(0)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while map.next_entry_seed(self, self)?.is_some() {}
        self.spend(0)
    }

    fn visit_enum<A: EnumAccess<'de>>(self, tagged: A) -> Result<(), A::Error> {
        tagged.variant_seed(self)?.1.newtype_variant_seed(self)
    }
}
