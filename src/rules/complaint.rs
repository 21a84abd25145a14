//! Words the YAML reader's errors for someone who is editing a rule.

use crate::Error;
use crate::error::Place;

const MAX_MESSAGE: usize = 200;
const SYNTAX_HELP: &str =
    "check the indentation and the brackets, and quote any value that holds `[`, `{`, `,` or `: `";
const SHAPE_HELP: &str = "`quarterstep schema` gives every key and what it takes";

/// A part of the reader's message, and what to do about it. The first that matches is used.
const ADVICE: [(&str, &str); 10] = [
    ("sequence, expected a number or text", "YAML reads `[` as the start of a list: write it in quotes, \"[x + 4]\""),
    ("expected a sequence", "make it a list: start each entry with `- `, or write [a, b]"),
    ("expected a boolean", "write true or false"),
    ("missing field", "add it"),
    ("cannot start any token", "indent with spaces and not tabs, and quote a value that starts with @, ` or %"),
    ("tab character", "indent with spaces and not tabs"),
    ("control characters", "save the file as UTF-8 text"),
    ("more than one document", "put each rule in a file of its own"),
    ("expected struct", "give keys and values here, each like `key: value`"),
    ("invalid ", SHAPE_HELP),
];

/// Where `error` points in `file`.
pub fn place(file: &str, error: Option<&serde_yaml::Error>) -> Place {
    let (line, column) = error.and_then(serde_yaml::Error::location).map_or((1, 1), |at| (at.line(), at.column()));
    Place { file: file.to_owned(), line, column }
}

/// The position of the byte at `offset` in `text`.
fn place_at(file: &str, text: &str, offset: usize) -> Place {
    let before = String::from_utf8_lossy(&text.as_bytes()[..offset.min(text.len())]);
    let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
    Place { file: file.to_owned(), line: before.matches('\n').count() + 1, column }
}

/// `error` with its position given once, and with a line of help. The reader offers only its text to go by.
pub fn reword(file: &str, text: &str, error: &serde_yaml::Error) -> Error {
    let mut place = place(file, Some(error));
    let mut said = error.to_string().replacen(&format!(" at line {} column {}", place.line, place.column), "", 1);
    if let Some((problem, offset)) = said.split_once(" at position ")
        && let Ok(offset) = offset.parse()
    {
        (said, place) = (problem.to_owned(), place_at(file, text, offset));
    }
    let error = if super::map::is_map(file.as_ref()) {
        place = Place { line: 1, column: 1, ..place };
        Error::invalid("this is a map of symbols, and not a rule").help("name it under `include` in a rule")
    } else if let Some((message, help)) = said.split_once("\n  help: ") {
        Error::invalid(message).help(help)
    } else if let Some((_, rest)) = said.split_once("unknown field `") {
        unknown("key", rest)
    } else if let Some((_, rest)) = said.split_once("unknown variant `") {
        unknown("choice", rest)
    } else if let Some((_, rest)) = said.split_once("duplicate field `") {
        let key = rest.trim_end_matches('`');
        place = second_key(text, key, &place).unwrap_or(place);
        Error::invalid(format!("duplicate key `{key}`")).help("merge the two, or remove one")
    } else {
        let help = ADVICE.iter().find(|(sign, _)| said.contains(sign)).map_or(SYNTAX_HELP, |(_, help)| help);
        let plain = said.replace("missing field", "missing key").replace("type: sequence", "type: list");
        Error::invalid(abridged(&plain.replace("expected a sequence", "expected a list"))).help(help)
    };
    pasted(text, place.line).map_or(error.clone(), |help| error.help(help)).at(place)
}

/// The reader quotes a value whole, and a file that is not YAML is one long value.
fn abridged(message: &str) -> String {
    if message.len() <= MAX_MESSAGE {
        return message.to_owned();
    }
    let [head, tail] = [MAX_MESSAGE / 2, message.len() - MAX_MESSAGE / 2].map(|at| message.floor_char_boundary(at));
    format!("{} ... {}", &message[..head], &message[tail..])
}

/// What to do if `line` or the one before it has what copying from a web page leaves, which is hard to see.
fn pasted(text: &str, line: usize) -> Option<String> {
    text.lines().take(line).skip(line.saturating_sub(2)).find_map(|line| {
        if line.starts_with("```") {
            return Some("remove the lines of backticks".to_owned());
        }
        let is_lookalike = |c: &char| !c.is_ascii() && (c.is_whitespace() || "‘’“”–−\u{200B}".contains(*c));
        let found = line.split('#').next()?.chars().find(is_lookalike)?;
        Some(format!("retype the character U+{:04X} here as a plain space, quote or minus", u32::from(found)))
    })
}

/// `rest` is like ``typo`, expected one of `a`, `b` ``.
fn unknown(what: &str, rest: &str) -> Error {
    let (typed, expected) = rest.rsplit_once("`, expected ").or(rest.rsplit_once("`, there")).unwrap_or((rest, ""));
    let known: Vec<_> = expected.split('`').skip(1).step_by(2).collect();
    let fallback = if typed.contains(':') {
        "put a space after the colon".to_owned()
    } else {
        format!("the {what}s here are {}", known.join(", "))
    };
    let known = known.iter().copied().filter(|_| !typed.contains(':'));
    Error::invalid(format!("unknown {what} `{typed}`")).suggest(typed, known, &fallback)
}

/// The reader blames a duplicate on the start of its map. In a map of lines, the keys share that column.
fn second_key(text: &str, key: &str, map: &Place) -> Option<Place> {
    let has_key = |line: &str| {
        let rest = line.get(map.column - 1..).and_then(|rest| rest.strip_prefix(key));
        rest.is_some_and(|rest| rest.trim_start().starts_with(':'))
    };
    let (index, _) = text.lines().enumerate().skip(map.line - 1).filter(|(_, line)| has_key(line)).nth(1)?;
    Some(Place { line: index + 1, ..map.clone() })
}
