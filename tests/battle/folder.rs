//! A folder with a copy of the stand-in, in which the command and the game are run as a user would.

use std::fs;
use std::path::PathBuf;

use quarterstep::Va;
use quarterstep::pe::Image;
use quarterstep::rules::Source;

use crate::support::{self, VARIANTS};

pub struct Folder(tempfile::TempDir);

pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    /// With `game.exe`.
    pub fn new(variant: &str) -> Folder {
        let folder = Folder(tempfile::Builder::new().prefix("Zoë's games").tempdir().unwrap());
        fs::copy(support::stand_in(variant), folder.at("game.exe")).unwrap();
        folder
    }

    /// With a `game.exe` that has these bytes at these addresses.
    pub fn with_bytes(edits: &[(u32, &[u8])]) -> Folder {
        let folder = Folder::new(VARIANTS[0]);
        let image = folder.image("game.exe");
        let mut bytes = image.bytes().to_vec();
        for &(address, new) in edits {
            bytes[image.file_offset(Va(address)).unwrap()..][..new.len()].copy_from_slice(new);
        }
        folder.write("game.exe", bytes);
        folder
    }

    pub fn at(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn image(&self, name: &str) -> Image {
        Image::open(&self.at(name)).unwrap()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.at(name).parent().unwrap()).unwrap();
        fs::write(self.at(name), content).unwrap();
    }

    /// Copies the built-in files to `ff8`, with `old` replaced by `new` in the one called `name`.
    pub fn copy_built_ins(&self, name: &str, old: &str, new: &str) {
        for source in Source::built_in_files() {
            let mut text = source.read().unwrap();
            if source.path().ends_with(name) {
                assert!(text.contains(old), "{name} has no `{old}`");
                text = text.replacen(old, new, 1);
            }
            self.write(&source.path().display().to_string(), text);
        }
    }

    /// `quarterstep LINE`, split at spaces.
    pub fn run(&self, line: &str) -> Ran {
        self.run_with(line.split(' '))
    }

    pub fn run_with<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> Ran {
        let output = support::quarterstep().current_dir(self.0.path()).args(arguments).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { status: output.status.code().unwrap(), stdout, stderr }
    }

    /// What the exe `name` prints under Wine.
    pub fn play(&self, name: &str, line: &str) -> String {
        support::run(support::wine(self.at(name)).current_dir(self.0.path()).args(line.split_whitespace()))
    }
}

impl Ran {
    /// Checks the exit status, and that standard error has each of `words`.
    #[track_caller]
    pub fn ends(self, status: i32, words: &[&str]) -> Ran {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        words.iter().for_each(|word| assert!(self.stderr.contains(word), "no `{word}` in: {}", self.stderr));
        self
    }
}
