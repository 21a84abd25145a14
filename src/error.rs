//! The one error type: what went wrong, where, and what to do about it.

use std::fmt;
use std::path::Path;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Which exit status an error stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A negative answer: the rules do not fit this exe, or verification failed.
    Refused,
    /// Bad usage or unreadable input.
    Invalid,
}

/// A position in a text file. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The file's name as the user gave it.
    pub file: String,
    /// The line.
    pub line: usize,
    /// The column.
    pub column: usize,
}

/// A failure, worded for the user.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Error {
    /// Which exit status it stands for.
    pub kind: ErrorKind,
    /// What went wrong.
    pub message: String,
    /// The rule text that caused it.
    pub place: Option<Box<Place>>,
    /// What to do about it.
    pub help: Option<String>,
    /// Further failures that were found in the same pass.
    pub others: Vec<Error>,
}

impl Error {
    /// A negative answer about sound input.
    pub fn refused(message: impl Into<String>) -> Error {
        Error { kind: ErrorKind::Refused, ..Error::invalid(message) }
    }

    /// Bad usage or unreadable input.
    pub fn invalid(message: impl Into<String>) -> Error {
        Error { kind: ErrorKind::Invalid, message: message.into(), place: None, help: None, others: Vec::new() }
    }

    /// A failed file operation; `action` completes "cannot ...".
    pub fn io(action: &str, path: &Path, cause: impl fmt::Display) -> Error {
        Error::invalid(format!("cannot {action} {}: {cause}", path.display()))
    }

    /// Says what to do about it.
    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Error {
        self.help = Some(help.into());
        self
    }

    /// Suggests the nearest of the `known` names to a misspelt one, or else gives `fallback`.
    #[must_use]
    pub fn suggest<'a>(self, typed: &str, known: impl IntoIterator<Item = &'a str>, fallback: &str) -> Error {
        let likeness = |name: &str| strsim::jaro(&typed.to_lowercase(), &name.to_lowercase());
        let nearest = known
            .into_iter()
            .map(|name| (likeness(name), name))
            .filter(|(score, _)| *score > 0.8)
            .max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(a.1)));
        match nearest {
            Some((_, name)) => self.help(format!("did you mean `{name}`?")),
            None => self.help(fallback),
        }
    }

    /// Adds further failures.
    #[must_use]
    pub fn and(mut self, others: impl IntoIterator<Item = Error>) -> Error {
        self.others.extend(others);
        self
    }

    /// Points at `place`, unless the error already points somewhere.
    #[must_use]
    pub fn at(mut self, place: Place) -> Error {
        self.place.get_or_insert_with(|| Box::new(place));
        self
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(f, "{place}: ")?;
        }
        f.write_str(&self.message)?;
        if let Some(help) = &self.help {
            write!(f, "\n  help: {help}")?;
        }
        self.others.iter().try_for_each(|other| write!(f, "\n{other}"))
    }
}

impl std::error::Error for Error {}
