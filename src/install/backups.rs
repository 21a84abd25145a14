//! The folder of originals beside a game's exe, and the record of which patched exe came from which.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{hash_of, is_unpatched, read_if_there};
use crate::package::sha256;
use crate::{Error, Result, output};

pub const FOLDER: &str = "quarterstep-backup";
const RECORD_SUFFIX: &str = ".json";
const BACKUP_SUFFIX: &str = ".bak";

/// The SHA-256 of an exe before and after a patch.
#[derive(Clone, PartialEq, Deserialize, Serialize)]
struct Install {
    original: String,
    patched: String,
}

/// The backups of one exe.
pub struct Backups {
    folder: PathBuf,
    exe_name: String,
    /// Oldest first. An upgrade that is stopped halfway leaves the earlier patch in place, so none is dropped.
    installs: Vec<Install>,
}

impl Backups {
    pub fn of(exe: &Path) -> Result<Backups> {
        let exe_name = exe.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let mut backups = Backups { folder: exe.with_file_name(FOLDER), exe_name, installs: Vec::new() };
        let record = backups.record();
        let Some(text) = read_if_there(&record)? else { return Ok(backups) };
        // The hashes become file names, so nothing else is let through.
        let is_hash = |hash: &str| hash.len() == 64 && hash.bytes().all(|digit| digit.is_ascii_hexdigit());
        backups.installs = serde_json::from_slice::<Vec<Install>>(&text)
            .ok()
            .filter(|installs| installs.iter().all(|install| is_hash(&install.original)))
            .ok_or_else(|| {
                Error::io("read", &record, "it is damaged")
                    .help(format!("copy the {BACKUP_SUFFIX} file beside it over the exe, and delete it"))
            })?;
        Ok(backups)
    }

    fn record(&self) -> PathBuf {
        self.folder.join(format!("{}{RECORD_SUFFIX}", self.exe_name))
    }

    fn file(&self, hash: &str) -> PathBuf {
        self.folder.join(format!("{}.{hash:.16}{BACKUP_SUFFIX}", self.exe_name))
    }

    /// Every backup of this exe that is on the disk.
    pub fn files(&self) -> Vec<PathBuf> {
        let is_ours = |name: &str| owner(name) == Some(&self.exe_name) && name.ends_with(BACKUP_SUFFIX);
        super::folder::entries(&self.folder, is_ours)
    }

    /// How to restore by hand, for when the record is lost. `None` if no backup is a sound, unpatched exe.
    pub fn advice_without_record(&self) -> Option<String> {
        let is_original = |path: &PathBuf| {
            read_if_there(path)
                .ok()
                .flatten()
                .is_some_and(|bytes| self.file(&sha256(&bytes)) == *path && is_unpatched(bytes))
        };
        let originals: Vec<_> =
            self.files().into_iter().filter(is_original).map(|it| it.display().to_string()).collect();
        let exe = self.folder.with_file_name(&self.exe_name);
        (!originals.is_empty())
            .then(|| format!("to restore the original, copy {} over {}", originals.join(" or "), exe.display()))
    }

    /// The hash of the exe that the one with the hash `patched` was made from.
    pub fn original_of(&self, patched: &str) -> Option<&str> {
        self.installs.iter().rfind(|install| install.patched == patched).map(|install| install.original.as_str())
    }

    pub fn is_original(&self, hash: &str) -> bool {
        self.installs.iter().any(|install| install.original == hash)
    }

    /// The hash of the original that was patched last.
    pub fn latest(&self) -> Option<&str> {
        self.installs.last().map(|install| install.original.as_str())
    }

    /// The backup with this hash, checked.
    pub fn read(&self, hash: &str) -> Result<Vec<u8>> {
        let path = self.file(hash);
        read_if_there(&path)?.filter(|bytes| sha256(bytes) == hash).ok_or_else(|| {
            Error::refused(format!("the backup {} is missing or damaged", path.display()))
                .help("restore the exe from the game's installer, or with Steam's \"Verify integrity of game files\"")
        })
    }

    /// Keeps a copy of `bytes`, reads it back, and gives their hash.
    pub fn store(&self, bytes: &[u8]) -> Result<String> {
        let hash = sha256(bytes);
        let path = self.file(&hash);
        if hash_of(&path)?.as_ref() != Some(&hash) {
            fs::create_dir_all(&self.folder).map_err(|cause| Error::io("create the folder", &self.folder, cause))?;
            output::write_durably(&path, bytes)?;
            self.read(&hash)?;
        }
        Ok(hash)
    }

    /// Keeps `original`, records that the exe with the hash `patched` is made from it, and gives the backup's path.
    pub fn add(&mut self, original: &[u8], patched: &str) -> Result<PathBuf> {
        let install = Install { original: self.store(original)?, patched: patched.to_owned() };
        let path = self.file(&install.original);
        self.installs.retain(|earlier| *earlier != install);
        self.installs.push(install);
        self.save().map(|()| path)
    }

    /// Deletes the backup with this hash, which the exe must now have, and the folder if that empties it.
    pub fn forget(&mut self, hash: &str) -> Result<()> {
        remove(&self.file(hash))?;
        self.installs.retain(|install| install.original != hash);
        self.save()?;
        let _ = fs::remove_dir(&self.folder);
        Ok(())
    }

    /// Deletes the backup that the exe is a copy of, if there is one and no install is recorded.
    pub fn remove_unrecorded_copy(&self) -> Result<()> {
        if !self.installs.is_empty() {
            return Ok(());
        }
        let exe = read_if_there(&self.folder.with_file_name(&self.exe_name))?;
        exe.map_or(Ok(()), |exe| remove(&self.file(&sha256(&exe))))
    }

    fn save(&self) -> Result<()> {
        if self.installs.is_empty() {
            return remove(&self.record());
        }
        let text = serde_json::to_vec_pretty(&self.installs).expect("a record has only text");
        output::write_durably(&self.record(), &text)
    }
}

/// The name of the exe that the record or backup called `file` belongs to.
pub fn owner(file: &str) -> Option<&str> {
    file.strip_suffix(RECORD_SUFFIX).or_else(|| Some(file.strip_suffix(BACKUP_SUFFIX)?.rsplit_once('.')?.0))
}

fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => Err(Error::io("delete", path, cause)),
        _ => Ok(()),
    }
}
