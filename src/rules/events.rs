//! The YAML parser's own events, which show what the reader hides: aliases, nesting, and how text was written.

use std::io::Cursor;

use libyaml_safer::{Encoding, Event, EventData, Parser, ScalarStyle};

/// A text's events, up to its end or its first mistake, which the reader will report.
///
/// This parser is a safe port of the reader's, so the two agree on what a file holds.
pub fn events(text: &str) -> impl Iterator<Item = Event> {
    let mut parser = Parser::new();
    parser.set_encoding(Encoding::Utf8);
    parser.set_input(Cursor::new(padded(text)));
    parser.map_while(Result::ok).take_while(|event| event.data != EventData::StreamEnd)
}

/// The values that YAML makes by joining several lines, trimmed.
pub fn folded_values(text: &str) -> impl Iterator<Item = String> {
    let parsed = padded(text);
    events(text).filter_map(move |Event { data, start_mark: start, end_mark: end, .. }| {
        let EventData::Scalar { value, style, .. } = data else { return None };
        let (written, value) = (parsed.get(start.index as usize..end.index as usize)?, value.trim());
        (style != ScalarStyle::Literal && start.line < end.line && !written.contains(value)).then(|| value.to_owned())
    })
}

/// The port panics at a tag that touches a comma, and at some ends of text that are not ends of lines.
fn padded(text: &str) -> String {
    let space_after_tag = |piece: &str| {
        let has_tag = piece.rsplit([' ', '\n']).next().is_some_and(|word| word.contains('!'));
        if has_tag { format!("{piece} ") } else { piece.to_owned() }
    };
    text.split(',').map(space_after_tag).collect::<Vec<_>>().join(",") + "\n"
}
