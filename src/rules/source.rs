//! Where rule files come from: the disk, or the copy of `rules/` in the binary.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use super::Located;
use crate::{Error, Result};

static BUILT_IN: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/rules");

/// What errors put before the path of an embedded file.
const BUILT_IN_PREFIX: &str = "built-in:";
const MAX_FILE_MIB: u64 = 16;
const MAX_FOLDER_ENTRIES: usize = 50_000;

/// A text file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// By its path in `rules/`, with forward slashes.
    BuiltIn(String),
    /// By its path as the user gave it.
    Disk(PathBuf),
}

impl Source {
    /// The profile of each built-in game.
    pub fn built_in_profiles() -> impl Iterator<Item = Source> {
        BUILT_IN.dirs().map(|game| Source::BuiltIn(format!("{}/profile.yaml", game.path().display())))
    }

    /// Every built-in file, in order of path.
    pub fn built_in_files() -> impl Iterator<Item = Source> {
        BUILT_IN.dirs().flat_map(Dir::files).map(|file| Source::BuiltIn(file.path().display().to_string()))
    }

    /// Every built-in YAML file, in order of path.
    pub fn built_ins() -> Vec<Source> {
        Source::built_in_files().filter(|source| is_yaml(source.path())).collect()
    }

    /// The YAML files in `folder` and below it, in order of path. Hidden files and folders are passed over.
    pub fn in_folder(folder: &Path) -> Result<Vec<Source>> {
        let entries = walkdir::WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
        let visible = entries.filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        let mut found = Vec::new();
        for (count, entry) in visible.enumerate() {
            if count == MAX_FOLDER_ENTRIES {
                let cause = format!("it holds more than the limit of {MAX_FOLDER_ENTRIES} files");
                return Err(Error::io("read", folder, cause).help("name the folder that holds just the rules"));
            }
            let entry = entry.map_err(|cause| Error::io("read", folder, cause))?;
            if is_yaml(entry.path()) && !entry.file_type().is_dir() {
                found.push(Source::Disk(entry.into_path()));
            }
        }
        if found.is_empty() {
            return Err(Error::invalid(format!("the folder {} holds no rules", folder.display()))
                .help("rule files end in .yaml or .yml"));
        }
        Ok(found)
    }

    /// The file that an error calls `name`.
    pub fn called(name: &str) -> Source {
        match name.strip_prefix(BUILT_IN_PREFIX) {
            Some(path) => Source::BuiltIn(path.to_owned()),
            None => Source::Disk(name.into()),
        }
    }

    /// Its path, on the disk or in `rules/`.
    pub fn path(&self) -> &Path {
        match self {
            Source::BuiltIn(path) => Path::new(path),
            Source::Disk(path) => path,
        }
    }

    /// A value that is equal for every spelling of the file's path.
    pub(super) fn identity(&self) -> Source {
        match self {
            Source::Disk(path) => Source::Disk(path.canonicalize().unwrap_or_else(|_| path.clone())),
            Source::BuiltIn(_) => self.clone(),
        }
    }

    /// Its text: UTF-8, or what its byte order mark says. Every kind of line end becomes `\n`.
    pub fn read(&self) -> Result<String> {
        let decode = |bytes: &[u8]| encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n");
        match self {
            Source::Disk(path) => read_limited(path).map(|bytes| decode(&bytes)),
            Source::BuiltIn(path) => BUILT_IN
                .get_file(path)
                .map(|file| decode(file.contents()))
                .ok_or_else(|| Error::invalid(format!("there is no file {self}")).help("check its name")),
        }
    }

    /// The file that this one names as `relative`, which must not lead out of this one's folder.
    pub(super) fn sibling(&self, relative: &Located<String>) -> Result<Source> {
        let outside = || {
            let error = Error::invalid(format!("`{relative}` lies outside the rule's folder"));
            relative.blame(error.help("move the file beside the rule or into a subfolder, and name it from there"))
        };
        // Judged by spelling, so that a rule means the same on every system.
        let parts: Vec<_> = relative.split(['/', '\\']).collect();
        if relative.starts_with(['/', '\\']) || relative.contains(':') || parts.contains(&"..") {
            return Err(outside());
        }
        let folder = self.path().parent().unwrap_or(Path::new(""));
        if let Source::BuiltIn(_) = self {
            return Ok(Source::BuiltIn(format!("{}/{}", folder.display(), parts.join("/"))));
        }
        let path = folder.join(parts.iter().collect::<PathBuf>());
        let is_built_in = || Source::built_in_files().any(|file| file.path().ends_with(relative.as_str()));
        match (path.canonicalize(), folder.join(".").canonicalize()) {
            (Err(_), _) if is_built_in() => Err(relative.blame(
                Error::invalid(format!("there is no file `{relative}` beside the rule"))
                    .help(format!("save the built-in one there: `quarterstep rules {relative} > {relative}`")),
            )),
            (Ok(target), Ok(folder)) if !target.starts_with(&folder) => Err(outside()),
            _ => Ok(Source::Disk(path)),
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Source::BuiltIn(path) => write!(f, "{BUILT_IN_PREFIX}{path}"),
            Source::Disk(path) => path.display().fmt(f),
        }
    }
}

/// Whether `path` ends in a dot and `extension`, in either case.
pub(super) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

fn is_yaml(path: &Path) -> bool {
    has_extension(path, "yaml") || has_extension(path, "yml")
}

fn read_limited(path: &Path) -> Result<Vec<u8>> {
    let failed = |cause: std::io::Error| Error::io("read", path, cause).help("check the file's name and permissions");
    // Opening a pipe would wait for its writer.
    if !path.metadata().map_err(failed)?.is_file() {
        return Err(Error::io("read", path, "it is not a regular file").help("name a text file"));
    }
    let mut bytes = Vec::new();
    File::open(path).and_then(|file| file.take((MAX_FILE_MIB << 20) + 1).read_to_end(&mut bytes)).map_err(failed)?;
    if bytes.len() as u64 > MAX_FILE_MIB << 20 {
        let cause = format!("it is larger than the limit of {MAX_FILE_MIB} MiB");
        return Err(Error::io("read", path, cause).help("split it into several files"));
    }
    Ok(bytes)
}
