//! What a game's folder holds.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::backups::{FOLDER, owner};
use crate::{Error, Result};

/// What Junction VIII puts in the game's folder. It makes backups only if it changes the exe, but its loader always logs.
const JUNCTION_TRACES: [&str; 5] = ["J8-BACKUP", "J8Workshop", ".J8WrapperProfile", "AppLoader.log", "AppWrapper.dll"];

/// The entries of `folder` whose names pass `wanted`, sorted. A folder that cannot be read has none.
pub fn entries(folder: &Path, wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let all = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> =
        all.filter(|entry| wanted(&entry.file_name().to_string_lossy())).map(|it| it.path()).collect();
    paths.sort();
    paths
}

/// The exes in `folder`.
pub fn exes_in(folder: &Path) -> Vec<PathBuf> {
    entries(folder, |name| name.to_ascii_lowercase().ends_with(".exe"))
}

/// The exes in `folder` that have a record or a backup, whether or not they are still there.
pub fn exes_backed_up_in(folder: &Path) -> BTreeSet<PathBuf> {
    let files = entries(&folder.join(FOLDER), |_| true);
    files.iter().filter_map(|file| owner(file.file_name()?.to_str()?)).map(|name| folder.join(name)).collect()
}

/// Whether Junction VIII has been at work beside `exe`. It will not start an exe that has been patched.
pub fn managed_by_junction(exe: &Path) -> bool {
    let is_trace = |name: &str| JUNCTION_TRACES.iter().any(|trace| trace.eq_ignore_ascii_case(name));
    !entries(crate::output::folder_of(exe), is_trace).is_empty()
}

/// Fails, before any slow work, if `exe` cannot be replaced because of who the user is or because it is running.
pub fn require_writable(exe: &Path) -> Result<()> {
    /// Windows' ERROR_SHARING_VIOLATION, which has no `ErrorKind`.
    const IN_USE: i32 = 32;
    let folder = crate::output::folder_of(exe);
    if let Err(cause) = tempfile::tempfile_in(folder) {
        let error = crate::output::unwritable(folder, &cause);
        return Err(match cause.kind() {
            ErrorKind::PermissionDenied => error.help(
                "that folder needs administrator rights; on Windows, right-click quarterstep and choose \
                 Run as administrator",
            ),
            _ => error,
        });
    }
    let is_busy = |cause: std::io::Error| {
        cause.kind() == ErrorKind::ExecutableFileBusy || cfg!(windows) && cause.raw_os_error() == Some(IN_USE)
    };
    if fs::File::options().write(true).open(exe).is_err_and(is_busy) {
        return Err(Error::invalid(format!("{} is running", exe.display())).help("close the game, and try again"));
    }
    Ok(())
}
