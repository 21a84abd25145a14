//! Standard output and standard error.

use std::io::{ErrorKind, Write};
use std::path::Path;

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};

use crate::error::Place;
use crate::rules::Source;
use crate::{Error, Result};

/// How much of a long line is quoted on each side of a mistake.
const QUOTE_REACH: usize = 100;
const MAX_REPORTED: usize = 40;

/// Writes a result to standard output. Colours are dropped unless it is a terminal.
pub fn print(text: &str) -> Result<()> {
    let mut out = anstream::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        // The reader has seen enough, as with `| head`. The command still has its files to write.
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => Err(Error::io("write", Path::new("the output"), cause)),
        _ => Ok(()),
    }
}

/// Tells the user something on standard error. Unlike `eprintln!`, this survives a closed pipe.
pub fn say(line: impl std::fmt::Display) {
    let _ = writeln!(anstream::stderr(), "{line}");
}

/// Whether colours would reach the user.
pub fn shows_colour() -> bool {
    AutoStream::choice(&std::io::stdout()) != ColorChoice::Never
}

/// Shows `error` and the others that it holds on standard error, each with the line that it points at.
pub fn report(error: &Error) {
    std::iter::once(error).chain(&error.others).take(MAX_REPORTED).for_each(report_one);
    let count = 1 + error.others.len();
    if count > 1 {
        let unlisted =
            if count > MAX_REPORTED { format!(", of which {MAX_REPORTED} are listed") } else { String::new() };
        say(format!("{count} checks failed{unlisted}."));
    }
    let is_about_a_built_in = |place: &Place| matches!(Source::called(&place.file), Source::BuiltIn(_));
    if error.kind == crate::error::ErrorKind::Refused && error.place.as_deref().is_some_and(is_about_a_built_in) {
        say("If the exe is unmodified, our rules are wrong: please report what `quarterstep doctor GAME.exe` prints.");
    }
}

fn report_one(error: &Error) {
    let (red, bold) = (AnsiColor::Red.on_default().bold(), Style::new().bold());
    let place = error.place.as_ref().map(|place| format!("{place}: ")).unwrap_or_default();
    say(format!("{red}error:{red:#} {}", printable(&format!("{place}{}", error.message))));
    if let Some(quote) = error.place.as_deref().and_then(quote) {
        say(format!("{quote}{red}^{red:#}"));
    }
    if let Some(help) = &error.help {
        say(format!("  {bold}help:{bold:#} {}", printable(help)));
    }
}

/// The line at `place`, and under it the spaces that lead to its column.
fn quote(place: &Place) -> Option<String> {
    let text = Source::called(&place.file).read().ok()?;
    let line = text.lines().nth(place.line.checked_sub(1)?)?;
    let skipped = place.column.saturating_sub(1 + QUOTE_REACH);
    let shown = line.chars().skip(skipped).take(2 * QUOTE_REACH).map(|c| if c.is_control() { ' ' } else { c });
    let (number, indent) = (format!("{:4}", place.line), place.column.saturating_sub(1 + skipped));
    Some(format!("{number} | {}\n{:width$} | {:indent$}", shown.collect::<String>(), "", "", width = number.len()))
}

/// Messages quote the user's text, which must not command the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', " ")
}
