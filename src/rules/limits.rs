//! Refuses YAML that would take long or much memory to read.
//!
//! The reader parses a whole file before it looks at any of it, in time that grows with the square of the
//! nesting, and it copies what each alias stands for. So its parser is first run alone, an event at a time.

use std::collections::HashMap;
use std::ffi::{CStr, CString};
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use libyaml_rs as sys;

use super::complaint::place_at;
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
            Event::Scalar { anchor, length } => {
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

enum Event {
    Open { anchor: Option<CString> },
    Close,
    Scalar { anchor: Option<CString>, length: usize },
    Alias(CString),
}

/// A text's events with their offsets, up to its end or its first mistake, which the reader will report.
struct Events<'a> {
    /// Boxed, because it points into itself.
    parser: Box<MaybeUninit<sys::yaml_parser_t>>,
    text: PhantomData<&'a str>,
}

impl<'a> Events<'a> {
    fn new(text: &'a str) -> Events<'a> {
        let mut parser = Box::<sys::yaml_parser_t>::new_uninit();
        // SAFETY: the parser is initialised before any other use, and `text` outlives it.
        unsafe {
            assert!(sys::yaml_parser_initialize(parser.as_mut_ptr()).ok, "out of memory");
            sys::yaml_parser_set_encoding(parser.as_mut_ptr(), sys::YAML_UTF8_ENCODING);
            sys::yaml_parser_set_input_string(parser.as_mut_ptr(), text.as_ptr(), text.len() as u64);
        }
        Events { parser, text: PhantomData }
    }
}

impl Iterator for Events<'_> {
    type Item = (usize, Event);

    fn next(&mut self) -> Option<(usize, Event)> {
        let mut raw = MaybeUninit::<sys::yaml_event_t>::uninit();
        // SAFETY: a successful parse fills `raw`, whose type says which member of its union is set.
        // An anchor is null or ends in a zero, and is copied before the event is deleted.
        unsafe {
            let name = |anchor: *mut u8| (!anchor.is_null()).then(|| CStr::from_ptr(anchor.cast()).to_owned());
            while sys::yaml_parser_parse(self.parser.as_mut_ptr(), raw.as_mut_ptr()).ok {
                let &sys::yaml_event_t { type_, data, start_mark, .. } = raw.assume_init_ref();
                let event = match type_ {
                    sys::YAML_NO_EVENT | sys::YAML_STREAM_END_EVENT => break,
                    sys::YAML_SEQUENCE_START_EVENT => Some(Event::Open { anchor: name(data.sequence_start.anchor) }),
                    sys::YAML_MAPPING_START_EVENT => Some(Event::Open { anchor: name(data.mapping_start.anchor) }),
                    sys::YAML_SEQUENCE_END_EVENT | sys::YAML_MAPPING_END_EVENT => Some(Event::Close),
                    sys::YAML_SCALAR_EVENT => {
                        Some(Event::Scalar { anchor: name(data.scalar.anchor), length: data.scalar.length as usize })
                    }
                    sys::YAML_ALIAS_EVENT => name(data.alias.anchor).map(Event::Alias),
                    _ => None,
                };
                sys::yaml_event_delete(raw.as_mut_ptr());
                if let Some(event) = event {
                    return Some((start_mark.index as usize, event));
                }
            }
        }
        None
    }
}

impl Drop for Events<'_> {
    fn drop(&mut self) {
        // SAFETY: `new` initialised it, and nothing uses it after this.
        unsafe { sys::yaml_parser_delete(self.parser.as_mut_ptr()) }
    }
}
