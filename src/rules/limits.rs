//! Refuses YAML that would take long or much memory to read.
//!
//! The reader parses a whole file before it looks at any of it, in time that grows with the square of the
//! nesting, and it copies what each alias stands for. So its parser is first run alone, an event at a time.

use std::collections::HashMap;

use libyaml_safer::{EventData, Mark};

use super::events::events;
use crate::error::Place;
use crate::{Error, Result};

const MAX_MIB: usize = 4;
const MAX_DEPTH: usize = 64;
/// With no more brackets than this and no alias, a file is read quickly whatever it holds.
const FEW_BRACKETS: usize = 1000;

pub fn check(file: &str, text: &str) -> Result<()> {
    let refuse = |at: Mark, message: String, help| {
        let place = Place { file: file.to_owned(), line: at.line as usize + 1, column: at.column as usize + 1 };
        Err(Error::invalid(message).help(help).at(place))
    };
    if text.len() > MAX_MIB << 20 {
        let message = format!("this file is larger than the limit of {MAX_MIB} MiB");
        return refuse(Mark::default(), message, "split it into several rules");
    }
    let may_have_anchor = text.split('&').skip(1).any(|rest| !rest.starts_with(' '));
    if !may_have_anchor && text.matches(['[', '{']).count() <= FEW_BRACKETS {
        return Ok(());
    }
    let (mut expanded, mut open, mut sizes) = (0, Vec::new(), HashMap::new());
    for event in events(text) {
        let (at, start) = (event.start_mark, expanded);
        let finished = match event.data {
            EventData::SequenceStart { anchor, .. } | EventData::MappingStart { anchor, .. } => {
                if open.len() == MAX_DEPTH {
                    let message = format!("this nests deeper than the limit of {MAX_DEPTH}");
                    return refuse(at, message, "close the brackets that are open");
                }
                open.push((anchor, start));
                expanded += 1;
                None
            }
            EventData::SequenceEnd | EventData::MappingEnd => open.pop(),
            EventData::Scalar { anchor, value, .. } => {
                expanded += 1 + value.len();
                Some((anchor, start))
            }
            EventData::Alias { anchor } => {
                let Some(size) = sizes.get(&anchor) else {
                    let message = "this alias has no finished anchor above it".to_owned();
                    return refuse(at, message, "mark a value with `&name` before `*name` repeats it");
                };
                expanded += size;
                None
            }
            _ => None,
        };
        // The reader confuses later anchors once a name has been used twice.
        if let Some((Some(anchor), start)) = finished
            && sizes.insert(anchor, expanded - start).is_some()
        {
            return refuse(at, "this anchor's name is already taken".to_owned(), "rename it");
        }
        if expanded > MAX_MIB << 20 {
            return refuse(at, format!("aliases expand this file past the limit of {MAX_MIB} MiB"), "use fewer");
        }
    }
    Ok(())
}
