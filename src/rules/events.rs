//! The YAML parser's own events, which show what the reader hides: aliases, nesting, and how text was written.

use std::ffi::{CStr, CString};
use std::mem::MaybeUninit;
use std::slice;

use libyaml_rs as sys;

pub enum Event {
    Open {
        anchor: Option<CString>,
    },
    Close,
    /// `folded` is its value, if YAML has joined several lines to make it.
    Scalar {
        anchor: Option<CString>,
        length: usize,
        folded: Option<String>,
    },
    Alias(CString),
}

/// A text's events with their offsets, up to its end or its first mistake, which the reader will report.
pub struct Events<'a> {
    /// Boxed, because it points into itself.
    parser: Box<MaybeUninit<sys::yaml_parser_t>>,
    text: &'a str,
}

impl<'a> Events<'a> {
    pub fn new(text: &'a str) -> Events<'a> {
        let mut parser = Box::<sys::yaml_parser_t>::new_uninit();
        // SAFETY: the parser is initialised before any other use, and `text` outlives it.
        unsafe {
            assert!(sys::yaml_parser_initialize(parser.as_mut_ptr()).ok, "out of memory");
            sys::yaml_parser_set_encoding(parser.as_mut_ptr(), sys::YAML_UTF8_ENCODING);
            sys::yaml_parser_set_input_string(parser.as_mut_ptr(), text.as_ptr(), text.len() as u64);
        }
        Events { parser, text }
    }
}

impl Iterator for Events<'_> {
    type Item = (usize, Event);

    fn next(&mut self) -> Option<(usize, Event)> {
        let mut raw = MaybeUninit::<sys::yaml_event_t>::uninit();
        // SAFETY: a successful parse fills `raw`, whose type says which member of its union is set.
        // An anchor is null or ends in a zero, a value has `length` bytes,
        // and both are copied before the event is deleted.
        unsafe {
            let name = |anchor: *mut u8| (!anchor.is_null()).then(|| CStr::from_ptr(anchor.cast()).to_owned());
            while sys::yaml_parser_parse(self.parser.as_mut_ptr(), raw.as_mut_ptr()).ok {
                let &sys::yaml_event_t { type_, data, start_mark, end_mark, .. } = raw.assume_init_ref();
                let event = match type_ {
                    sys::YAML_NO_EVENT | sys::YAML_STREAM_END_EVENT => break,
                    sys::YAML_SEQUENCE_START_EVENT => Some(Event::Open { anchor: name(data.sequence_start.anchor) }),
                    sys::YAML_MAPPING_START_EVENT => Some(Event::Open { anchor: name(data.mapping_start.anchor) }),
                    sys::YAML_SEQUENCE_END_EVENT | sys::YAML_MAPPING_END_EVENT => Some(Event::Close),
                    sys::YAML_SCALAR_EVENT => {
                        let (scalar, length) = (data.scalar, data.scalar.length as usize);
                        let written = self.text.get(start_mark.index as usize..end_mark.index as usize);
                        let may_fold =
                            scalar.style != sys::YAML_LITERAL_SCALAR_STYLE && start_mark.line < end_mark.line;
                        let folded = may_fold
                            .then(|| String::from_utf8_lossy(slice::from_raw_parts(scalar.value, length)).into_owned())
                            .filter(|value| !written.unwrap_or_default().contains(value.trim()));
                        Some(Event::Scalar { anchor: name(scalar.anchor), length, folded })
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
