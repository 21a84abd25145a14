//! Swaps a patched exe into a game's folder and out again, without ever losing the original.
//!
//! Each step replaces one whole file, and the steps are ordered so that stopping after any of them leaves
//! the original either in place or in a checked backup. A backup is deleted only while the exe equals it.

mod backups;
mod folder;
mod lock;
mod steam;

use std::fs;
use std::path::{Path, PathBuf};

use backups::Backups;
pub use folder::{exes_in, managed_by_junction, require_writable};
use lock::Lock;
pub use steam::folder_of_app;

use crate::package::sha256;
use crate::pe::Image;
use crate::{Error, Result, output};

/// A game's exe, about to be patched in place.
pub struct Target {
    exe: PathBuf,
    /// The hash that the exe had when it was read.
    found: String,
    is_installed: bool,
}

impl Target {
    /// Reads `exe`, and gives its original: the exe itself, or the backup of it if it is an installed patch.
    pub fn open(exe: &Path) -> Result<(Target, Image)> {
        clear_leftovers(output::folder_of(exe));
        let image = Image::open(exe)?;
        refuse_link(exe)?;
        output::check_destination(exe, &[], true)?;
        let found = sha256(image.bytes());
        let backups = Backups::of(exe)?;
        let original = match backups.original_of(&found) {
            Some(original) => Image::parse(backups.read(original)?)?,
            None if image.is_patched() => {
                let error = Error::refused(format!("{} is already patched, and not as install left it", exe.display()));
                return Err(error.help(match backups.latest() {
                    Some(_) => "bring the original back with `quarterstep uninstall --force`".to_owned(),
                    None => backups.advice_without_record().unwrap_or("put the original exe back first".to_owned()),
                }));
            }
            None => image,
        };
        let is_installed = backups.original_of(&found).is_some();
        Ok((Target { exe: exe.to_owned(), found, is_installed }, original))
    }

    /// Whether the exe is a patch that was installed earlier.
    pub fn is_installed(&self) -> bool {
        self.is_installed
    }

    /// Backs `original` up, puts `patched` in the exe's place, and gives the backup's path.
    pub fn install(&self, original: &Image, patched: &[u8]) -> Result<PathBuf> {
        let _lock = Lock::take(output::folder_of(&self.exe))?;
        if hash_of(&self.exe)?.as_ref() != Some(&self.found) {
            let error = Error::refused(format!("{} changed while it was being patched", self.exe.display()));
            return Err(error.help("run the command again"));
        }
        let mut backups = Backups::of(&self.exe)?;
        let swap = |backup| output::write_durably(&self.exe, patched).map(|()| backup);
        let result = backups.add(original.bytes(), &sha256(patched)).and_then(swap);
        if result.is_err() && hash_of(&self.exe)?.as_ref() == Some(&self.found) {
            // The first failure is the one to report.
            let _ = backups.forget(&self.found);
        }
        result
    }
}

/// What [`uninstall`] did.
pub struct Uninstalled {
    /// Whether the exe was replaced. It is not if something else, such as Steam, has already put an unpatched one there.
    pub restored: bool,
    /// The backups that remain, because the exe is not a copy of them.
    pub kept: Vec<PathBuf>,
}

/// Puts the original of `exe` back. With `force`, this also replaces an exe that install did not write, and keeps it.
pub fn uninstall(exe: &Path, force: bool) -> Result<Uninstalled> {
    let home = output::folder_of(exe);
    if !home.is_dir() {
        return Err(Error::invalid(format!("there is no folder {}", home.display())).help("give the game's own folder"));
    }
    let _lock = Lock::take(home)?;
    let mut backups = Backups::of(exe)?;
    let Some(latest) = backups.latest().map(str::to_owned) else {
        return Err(lost_record(exe, &backups).unwrap_or_else(|| nothing_installed(exe)));
    };
    let current = read_if_there(exe)?;
    let found = current.as_deref().map(sha256);
    let original = match (current, &found) {
        (_, Some(found)) if backups.original_of(found).is_some() => backups.original_of(found).map(str::to_owned),
        (_, Some(found)) if backups.is_original(found) => None,
        (None, _) => Some(latest),
        (Some(stranger), _) if force => {
            backups.read(&latest)?;
            backups.store(&stranger)?;
            Some(latest)
        }
        (Some(stranger), _) if is_unpatched(stranger.clone()) => None,
        (Some(_), _) => {
            let error = Error::refused(format!("{} has been changed since it was installed", exe.display()));
            return Err(error.help("--force restores the original, and keeps the changed file among the backups"));
        }
    };
    if let Some(original) = &original {
        refuse_link(exe)?;
        output::write_durably(exe, &backups.read(original)?)?;
    }
    if let Some(in_place) = original.as_ref().or(found.as_ref()) {
        backups.forget(in_place)?;
    }
    Ok(Uninstalled { restored: original.is_some(), kept: backups.files() })
}

/// Clears away what a killed command left in `folder`. A folder that is in use, or cannot be written to, stays as it is.
fn clear_leftovers(folder: &Path) {
    if Lock::is_in(folder) {
        drop(Lock::take(folder));
    }
}

/// The exes in `folder` that [`uninstall`] has something to do or to say about, whether or not they are still there.
///
/// What a killed command left is cleared away first, as that may be all there is to uninstall.
pub fn exes_installed_in(folder: &Path) -> Vec<PathBuf> {
    clear_leftovers(folder);
    let is_installed = |exe: &PathBuf| {
        Backups::of(exe).map_or(true, |backups| backups.latest().is_some() || lost_record(exe, &backups).is_some())
    };
    folder::exes_backed_up_in(folder).into_iter().filter(is_installed).collect()
}

/// The error for an exe that has no record, if it needs its backup. Which backup is its own would be a guess.
fn lost_record(exe: &Path, backups: &Backups) -> Option<Error> {
    let is_stock = read_if_there(exe).ok().flatten().is_some_and(is_unpatched);
    let advice = backups.advice_without_record().filter(|_| !is_stock)?;
    Some(Error::refused(format!("the record of what was installed in {} is missing", exe.display())).help(advice))
}

/// Replacing a link would lose it, and writing through it would change a file that something else may own.
fn refuse_link(exe: &Path) -> Result<()> {
    let Ok(target) = fs::read_link(exe) else { return Ok(()) };
    let target = output::folder_of(exe).join(target);
    Err(Error::refused(format!("{} is a link to {}", exe.display(), target.display()))
        .help("give the path of that file, or replace the link with a copy of it"))
}

fn is_unpatched(exe: Vec<u8>) -> bool {
    Image::parse(exe).is_ok_and(|image| !image.is_patched())
}

/// The error for an exe or a folder that has no record of an install.
pub fn nothing_installed(path: &Path) -> Error {
    Error::refused(format!("nothing is installed in {}", path.display()))
        .help(format!("give the folder that was given to install; originals are kept in its {}", backups::FOLDER))
}

fn hash_of(path: &Path) -> Result<Option<String>> {
    Ok(read_if_there(path)?.as_deref().map(sha256))
}

fn read_if_there(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::metadata(path) {
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => Ok(None),
        _ => crate::pe::read_file(path).map(Some),
    }
}
