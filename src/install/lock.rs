//! Keeps two commands from changing one game's folder at once.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::backups::{self, Backups};
use super::folder;
use crate::output::{self, UNFINISHED_PREFIX};
use crate::{Error, Result};

const NAME: &str = ".quarterstep-lock";

/// Held until it is dropped, or the process dies.
pub struct Lock {
    path: PathBuf,
    _held: Handle,
}

impl Lock {
    /// Locks the folder `home`, and clears away what a killed command left in it.
    pub fn take(home: &Path) -> Result<Lock> {
        let path = home.join(NAME);
        let busy = || {
            Error::refused(format!("another quarterstep is changing {}", home.display())).help("wait for it to finish")
        };
        let failed = |cause| output::unwritable(home, &cause);
        let file = File::options().read(true).write(true).create(true).truncate(false).open(&path).map_err(failed)?;
        file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => busy(),
            TryLockError::Error(cause) => failed(cause),
        })?;
        // The last holder may have deleted the file between its opening and its locking here.
        let held = Handle::from_file(file).map_err(failed)?;
        if !Handle::from_path(&path).is_ok_and(|named| named == held) {
            return Err(busy());
        }
        for folder in [home, &home.join(backups::FOLDER)] {
            for unfinished in folder::entries(folder, |name| name.starts_with(UNFINISHED_PREFIX)) {
                let _ = fs::remove_file(unfinished);
            }
        }
        // A backup with no record is from an install that never got as far as the exe.
        for exe in folder::exes_backed_up_in(home) {
            let _ = Backups::of(&exe).and_then(|backups| backups.remove_unrecorded_copy());
        }
        let _ = fs::remove_dir(home.join(backups::FOLDER));
        Ok(Lock { path, _held: held })
    }

    /// Whether a command is at work in `home`, or was killed there.
    pub fn is_in(home: &Path) -> bool {
        home.join(NAME).exists()
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
