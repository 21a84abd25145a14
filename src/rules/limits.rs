//! Refuses YAML that would take long or much memory to read.
//!
//! The reader parses a whole file before it looks at any of it, in time that grows with the square of the
//! nesting, and it copies what each alias stands for. So its parser is first run alone, an event at a time.

use std::collections::HashMap;

use super::complaint::place_at;
use super::events::{Event, Events};
use crate::{Error, Result};

const MAX_MIB: usize = 4;
const MAX_DEPTH: usize = 64;
/// With no more brackets than this and no alias, a file is read quickly whatever it holds.
const FEW_BRACKETS: usize = 1000;

pub fn check(file: &str, text: &str) -> Result<()> {
    let refuse =
        |offset, message: String, help| Err(Error::invalid(message).help(help).at(place_at(file, text, offset)));
    if text.len() > MAX_MIB << 20 {
        return refuse(
            0,
            format!("this file is larger than the limit of {MAX_MIB} MiB"),
            "split it into several rules",
        );
    }
    let may_have_anchor = text.split('&').skip(1).any(|rest| !rest.starts_with(' '));
    if !may_have_anchor && text.matches(['[', '{']).count() <= FEW_BRACKETS {
        return Ok(());
    }
    let (mut expanded, mut open, mut sizes) = (0, Vec::new(), HashMap::new());
    for (offset, event) in Events::new(text) {
        let start = expanded;
        let finished = match event {
            Event::Open { .. } if open.len() == MAX_DEPTH => {
                let message = format!("this nests deeper than the limit of {MAX_DEPTH}");
                return refuse(offset, message, "close the brackets that are open");
            }
            Event::Open { anchor } => {
                open.push((anchor, start));
                expanded += 1;
                None
            }
            Event::Close => open.pop(),
            Event::Scalar { anchor, length, .. } => {
                expanded += 1 + length;
                Some((anchor, start))
            }
            Event::Alias(anchor) => {
                let Some(size) = sizes.get(&anchor) else {
                    let message = "this alias has no finished anchor above it".to_owned();
                    return refuse(offset, message, "mark a value with `&name` before `*name` repeats it");
                };
                expanded += size;
                None
            }
        };
        // The reader confuses later anchors once a name has been used twice.
        if let Some((Some(anchor), start)) = finished
            && sizes.insert(anchor, expanded - start).is_some()
        {
            return refuse(offset, "this anchor's name is already taken".to_owned(), "rename it");
        }
        if expanded > MAX_MIB << 20 {
            return refuse(offset, format!("aliases expand this file past the limit of {MAX_MIB} MiB"), "use fewer");
        }
    }
    Ok(())
}
