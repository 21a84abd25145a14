//! Writes files whole or not at all, and never over an input.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

use crate::{Error, Result};

/// How the name of a file that is still being written begins.
pub(crate) const UNFINISHED_PREFIX: &str = ".quarterstep-part-";

/// The exit status that shells expect after Ctrl-C.
const INTERRUPTED: i32 = 130;
const WRITE_BUFFER: usize = 256 << 10;

/// Writes `bytes` to `path`, which must be none of `inputs` and must not exist unless `overwrite` is set.
pub fn write_file(path: &Path, bytes: &[u8], inputs: &[PathBuf], overwrite: bool) -> Result<()> {
    write_files(&[(path, bytes)], inputs, overwrite)
}

/// As [`write_file`], for several files. None appears until all have been written.
pub fn write_files(files: &[(&Path, &[u8])], inputs: &[PathBuf], overwrite: bool) -> Result<()> {
    let files: Vec<_> = files.iter().map(|&(path, bytes)| (path, vec![bytes])).collect();
    write_in_pieces(&files, inputs, overwrite)
}

/// As [`write_files`], with each file given as the pieces that it is made of.
pub fn write_in_pieces(files: &[(&Path, Vec<&[u8]>)], inputs: &[PathBuf], overwrite: bool) -> Result<()> {
    write_while(files, inputs, overwrite, || Ok(()))
}

/// As [`write_in_pieces`]. `meanwhile` runs as the files are written, and none appears if it fails.
pub(crate) fn write_while(
    files: &[(&Path, Vec<&[u8]>)],
    inputs: &[PathBuf],
    overwrite: bool,
    meanwhile: impl FnOnce() -> Result<()> + Send,
) -> Result<()> {
    for (path, _) in files {
        check_destination(path, inputs, overwrite)?;
    }
    let write = || files.iter().map(|(path, pieces)| Draft::write(path, pieces)).collect::<Result<Vec<_>>>();
    let (drafts, other_work) = rayon::join(write, meanwhile);
    other_work?;
    drafts?.into_iter().try_for_each(|draft| draft.publish(overwrite))
}

/// Replaces or creates `path` so that even a power cut leaves either the old file or the new one.
/// The new file keeps the old one's permissions.
pub fn write_durably(path: &Path, bytes: &[u8]) -> Result<()> {
    check_destination(path, &[], true)?;
    let draft = Draft::write(path, &[bytes])?;
    if let Ok(existing) = fs::metadata(path) {
        // Some file systems have no permissions to set.
        let _ = draft.file.as_file().set_permissions(existing.permissions());
    }
    draft.file.as_file().sync_all().map_err(|cause| unwritable(path, &cause))?;
    draft.publish(true)?;
    // The new name is a part of the folder. Windows journals it, and cannot open a folder as a file.
    #[cfg(unix)]
    File::open(folder_of(path)).and_then(|folder| folder.sync_all()).map_err(|cause| unwritable(path, &cause))?;
    Ok(())
}

/// Makes Ctrl-C remove the files that are still being written, and end the process.
///
/// This is for a program's `main`; nothing in the library calls it. A handler that is already installed stays.
pub fn exit_cleanly_on_interrupt() {
    let _ = ctrlc::set_handler(|| {
        // The list stays locked, so that no file is begun or published before the exit.
        let paths = unfinished();
        for path in paths.iter() {
            let _ = fs::remove_file(path);
        }
        std::process::exit(INTERRUPTED);
    });
}

/// Fails as [`write_file`] would about `path` itself, for commands that have slow work to do first.
pub fn check_destination(path: &Path, inputs: &[PathBuf], overwrite: bool) -> Result<()> {
    let refuse = |why: &str, help: &str| Err(Error::io("write", path, why).help(help));
    let Ok(existing) = fs::metadata(path) else {
        return if folder_of(path).is_dir() { Ok(()) } else { refuse("its folder does not exist", "create it first") };
    };
    if existing.is_dir() {
        refuse("it is a folder", "give the name of a file")
    } else if !existing.is_file() {
        refuse("it is not an ordinary file", "give the name of a file")
    } else if inputs.iter().any(|input| same_file::is_same_file(path, input).unwrap_or(false)) {
        refuse("it is an input, and inputs are never written to", "choose another name")
    } else if !overwrite {
        refuse("it already exists", "choose another name, or replace it with --force")
    } else if existing.permissions().readonly() {
        refuse("it is read-only", "make it writable, or choose another name")
    } else {
        Ok(())
    }
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub(crate) fn unwritable(path: &Path, cause: &io::Error) -> Error {
    let help = match cause.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge => {
            "free some space, or choose another disk"
        }
        _ => "check that you may write there, and that no program has the file open",
    };
    Error::io("write", path, cause).help(help)
}

/// A whole file beside its destination, under a name that nothing reads. Dropping it removes it.
struct Draft<'a> {
    file: NamedTempFile,
    destination: &'a Path,
    _listed: Listed,
}

impl<'a> Draft<'a> {
    fn write(destination: &'a Path, pieces: &[&[u8]]) -> Result<Draft<'a>> {
        let failed = |cause| unwritable(destination, &cause);
        let mut list = unfinished();
        // Created by hand, because a temporary file would be private to its owner.
        let file = tempfile::Builder::new()
            .prefix(UNFINISHED_PREFIX)
            .make_in(folder_of(destination), |path| File::create_new(path))
            .map_err(failed)?;
        list.push(file.path().to_owned());
        drop(list);
        let draft = Draft { _listed: Listed(file.path().to_owned()), file, destination };
        let mut writer = BufWriter::with_capacity(WRITE_BUFFER, draft.file.as_file());
        pieces.iter().try_for_each(|piece| writer.write_all(piece)).and_then(|()| writer.flush()).map_err(failed)?;
        drop(writer);
        Ok(draft)
    }

    fn publish(self, overwrite: bool) -> Result<()> {
        let (path, to) = (self.file.into_temp_path(), self.destination);
        let _not_interrupted = unfinished();
        if overwrite { path.persist(to) } else { path.persist_noclobber(to) }
            .map_err(|failure| unwritable(to, &failure.error))
    }
}

/// An entry of [`unfinished`], for as long as it lives.
struct Listed(PathBuf);

impl Drop for Listed {
    fn drop(&mut self) {
        unfinished().retain(|path| *path != self.0);
    }
}

/// The files that Ctrl-C must remove.
fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    static PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}
