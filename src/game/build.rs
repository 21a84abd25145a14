//! Tells which build of a game an exe is.

use std::fmt;

use serde::Serialize;
use sha1::{Digest, Sha1};

use crate::pe::Image;
use crate::rules::{Rule, RuleSet};
use crate::{Error, Result};

/// What an exe is, for the user to read.
#[derive(Clone, Debug, Serialize)]
pub struct Identity {
    /// The game's title.
    pub game: String,
    /// The build's name.
    pub build: String,
    /// Whether it is a stock copy, has the 4 GB flag, or is otherwise edited.
    pub copy: Option<String>,
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.game, self.build)?;
        self.copy.iter().try_for_each(|copy| write!(f, ": {copy}"))
    }
}

/// What the profile of `rules` calls `image`. This may hash the whole file.
pub fn identify(rules: &RuleSet, image: &Image) -> Option<Identity> {
    let rule = rules.profile.as_ref()?;
    let profile = rule.file.profile.as_ref()?;
    let build = profile.build_of(image, &rule.names).ok()??;
    let copy = (!build.copies.is_empty()).then(|| {
        let hash: String = Sha1::digest(image.bytes()).iter().map(|byte| format!("{byte:02x}")).collect();
        match build.copies.iter().find(|(listed, _)| listed.eq_ignore_ascii_case(&hash)) {
            Some((_, name)) => name.clone(),
            None if image.has_4gb_flag() => "an edited or unlisted copy with the 4 GB flag".to_owned(),
            None => "an edited or unlisted copy".to_owned(),
        }
    });
    Some(Identity { game: title(rule).to_owned(), build: build.name.clone(), copy })
}

/// Refuses an exe that is already patched, or is not a build that the profile supports.
pub fn accept(rule: Option<&Rule>, image: &Image) -> Result<()> {
    if image.is_patched() {
        return Err(Error::refused("this exe is already patched by quarterstep")
            .help("start from the original exe; `quarterstep uninstall` brings it back after `install`"));
    }
    let Some(rule) = rule else { return Ok(()) };
    let Some(profile) = rule.file.profile.as_ref().filter(|profile| !profile.builds.is_empty()) else { return Ok(()) };
    let title = title(rule);
    let error = match profile.build_of(image, &rule.names)?.map(|build| (&build.name, &build.unsupported)) {
        Some((_, None)) => return Ok(()),
        Some((name, Some(why))) => {
            Error::refused(format!("this exe is {title} ({name}), which is not supported: {why}"))
        }
        None => Error::refused(format!("this exe is not a known build of {title}")),
    };
    let supported = profile.builds.iter().filter(|build| build.unsupported.is_none());
    let supported: Vec<_> = supported.map(|build| build.name.as_str()).collect();
    let exe = profile.exe.as_ref().map_or("the exe", |exe| exe.as_str());
    Err(error.help(format!("use {exe} of this build: {}", supported.join("; or "))))
}

pub(super) fn check(rule: &Rule) -> Result<()> {
    let Some(profile) = &rule.file.profile else { return Ok(()) };
    if let Some(exe) = profile.exe.as_ref().filter(|exe| exe.is_empty() || exe.contains(['/', '\\', ':'])) {
        return Err(exe.blame(Error::invalid(format!("`{exe}` is not a file name")).help("write it like GAME.exe")));
    }
    for build in &profile.builds {
        build.when.iter().try_for_each(|when| rule.names.resolve(when, |_| None).map(drop))?;
        let is_sha1 = |hash: &str| hash.len() == 40 && hash.bytes().all(|digit| digit.is_ascii_hexdigit());
        if let Some(hash) = build.copies.keys().find(|hash| !is_sha1(hash)) {
            return Err(hash.blame(Error::invalid(format!("`{hash}` is not a SHA-1")).help("give 40 hex digits")));
        }
    }
    Ok(())
}

/// What the game of this profile is called.
pub fn title(rule: &Rule) -> &str {
    rule.file.profile.as_ref().and_then(|profile| profile.title.as_ref()).unwrap_or(&rule.name)
}
