//! A rule with its names and its rate resolved.

use std::sync::Arc;

use super::document::{Document, depends_on_the_rate};
use super::{Located, Named, Names, RuleFile, Source};
use crate::{Error, Result, Va};

/// The rate that a patch aims for unless told otherwise.
pub const DEFAULT_FPS: u32 = 60;
pub(super) const MAX_FPS: u32 = 240;

/// One rule file, with its names resolved.
#[derive(Clone, Debug)]
pub struct Rule {
    /// What diffs and `--without` call it.
    pub name: String,
    /// Its keys.
    pub file: RuleFile,
    /// Its symbols and structs over its game's, with `ratio`, `fps` and `source_fps`.
    pub names: Names,
    /// Ticks to a frame; 1 for hooks that state no `source_fps`.
    pub ratio: u32,
    /// The file that it was read from.
    pub source: Source,
}

/// What a rule takes from the profile.
#[derive(Clone, Default)]
pub(super) struct Inherited {
    pub names: Option<Arc<Names>>,
    pub source_fps: Option<u32>,
    /// The name of the exe's build.
    pub build: Option<String>,
}

impl Rule {
    /// The name and text of a file that the rule names, which must lie in the rule's folder.
    pub fn read(&self, path: &Located<String>) -> Result<(String, String)> {
        let source = self.source.sibling(path)?;
        Ok((source.to_string(), source.read().map_err(|error| path.blame(error))?))
    }

    /// What the rule, or else its game's `profile`, says of `function` under the key that `declared` picks.
    pub fn declaration<'a, T>(
        &'a self,
        profile: Option<&'a Rule>,
        function: Va,
        declared: impl Fn(&RuleFile) -> &Named<T>,
    ) -> Option<&'a T> {
        std::iter::once(self).chain(profile).find_map(|rule| {
            let is_it = |name| rule.names.address_of_key(name).is_ok_and(|address| address == function);
            declared(&rule.file).iter().find(|(name, _)| is_it(name)).map(|(_, declaration)| declaration)
        })
    }

    /// `document` at `fps` frames a second. With no `fps`, the rate is not checked and the ratio is 1.
    pub(super) fn resolve(document: Document, inherited: &Inherited, fps: Option<u32>) -> Result<Rule> {
        let document = document.for_build(inherited.build.as_deref())?;
        if document.file.profile.is_none() {
            let error = || {
                Error::invalid(format!(
                    "`engine` and `harness` belong in a profile, and `{}` is not one",
                    document.name()
                ))
                .help("move it to the game's profile; `quarterstep rules` prints the built-in files to start from")
            };
            document.file.engine.iter().try_for_each(|engine| Err(engine.blame(error())))?;
            document.file.harness.iter().try_for_each(|harness| Err(harness.blame(error())))?;
        }
        let mut names = inherited.names.clone().map(Names::over).unwrap_or_default();
        let source_fps = document.file.source_fps.as_ref().map(|rate| rate.0).or(inherited.source_fps);
        let ratio = fps.map_or(Ok(1), |fps| ratio(&document, source_fps, fps))?;
        if let Some(fps) = fps {
            names.define_number("fps", fps);
        }
        if let Some(source_fps) = source_fps {
            names.define_number("source_fps", source_fps);
            names.define_number("ratio", ratio);
        }
        for map in &document.maps {
            names.add_map(map.clone());
        }
        for (name, layout) in document.file.structs.iter() {
            names.define_struct(name, layout)?;
        }
        for (name, formula) in document.file.symbols.iter() {
            if !matches!(name.parse(), Ok(crate::expr::Expr::Name(parsed)) if parsed == name.value) {
                let error = Error::invalid(format!("`{name}` cannot be a symbol's name"));
                return Err(name.blame(error.help("write `Name: 0x401230`, with letters, digits and `_` in the name")));
            }
            names.define_symbol(name, names.address(formula)?);
        }
        for function in document.file.arguments.keys().chain(document.file.signatures.keys()) {
            names.address_of_key(function)?;
        }
        Ok(Rule { name: document.name(), file: document.file, names, ratio, source: document.source })
    }
}

fn ratio(document: &Document, source_fps: Option<u32>, fps: u32) -> Result<u32> {
    let file = &document.file;
    if !(2..=MAX_FPS).contains(&fps) {
        return Err(Error::invalid(format!("--fps {fps} is out of range"))
            .help(format!("use a whole multiple of the game's rate, from twice that up to {MAX_FPS}")));
    }
    if let Some(rate) = file.source_fps.as_ref().filter(|rate| !(1..=MAX_FPS / 2).contains(&rate.0)) {
        let error = Error::invalid(format!("`source_fps` must lie between 1 and {}", MAX_FPS / 2));
        return Err(rate.blame(error.help("give the rate that the unpatched game runs at")));
    }
    let ratio = match source_fps {
        Some(rate) if fps > rate && fps.is_multiple_of(rate) => fps / rate,
        Some(rate) => {
            let choices = (2..=MAX_FPS / rate).map(|ratio| ratio * rate);
            return Err(Error::invalid(format!(
                "--fps {fps} is not a whole multiple, from 2 up, of the {rate} fps that `{}` starts from",
                document.name()
            ))
            .help(choose_from(choices)));
        }
        None if depends_on_the_rate(file) || file.profile.is_some() => {
            let error = Error::invalid(format!("`{}` does not say what rate the game runs at", document.name()));
            return Err(document.blame(error.help("add `source_fps`, or name a `game`")));
        }
        None => 1,
    };
    if let Some(first) = file.supports_fps.first()
        && file.supports_fps.iter().all(|rate| rate.0 != fps)
    {
        let error = Error::refused(format!("the rule `{}` does not support {fps} fps", document.name()));
        return Err(first.blame(error.help(choose_from(file.supports_fps.iter().map(|rate| rate.0)))));
    }
    Ok(ratio)
}

fn choose_from(rates: impl Iterator<Item = u32>) -> String {
    format!("give --fps one of {}", rates.map(|rate| rate.to_string()).collect::<Vec<_>>().join(", "))
}
