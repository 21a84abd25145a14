//! Folders that are filled once, however many tests and test binaries ask for them at the same time.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

/// Where builds are kept, under `target`.
pub fn builds() -> PathBuf {
    env!("CARGO_TARGET_TMPDIR").into()
}

/// Where downloads are kept: `QUARTERSTEP_CACHE`, or else a folder that all the user's checkouts share.
pub fn downloads() -> PathBuf {
    let shared = || std::env::home_dir().map_or_else(builds, |home| home.join(".cache/quarterstep-tests"));
    std::env::var_os("QUARTERSTEP_CACHE").map_or_else(shared, PathBuf::from)
}

/// The folder `name` in `parent`, which `fill` has filled to the end.
pub fn folder(parent: &Path, name: &str, fill: impl FnOnce(&Path)) -> PathBuf {
    fs::create_dir_all(parent).unwrap();
    let lock = File::create(parent.join(format!("{name}.lock"))).unwrap();
    lock.lock().unwrap();
    let folder = parent.join(name);
    let done = folder.join(".done");
    if !done.exists() {
        if folder.exists() {
            fs::remove_dir_all(&folder).unwrap();
        }
        fs::create_dir(&folder).unwrap();
        fill(&folder);
        File::create(done).unwrap();
    }
    folder
}
