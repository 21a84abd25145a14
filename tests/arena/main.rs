//! A second game, taken from 30 to 60 and 120 fps by YAML alone.

#[path = "../support/mod.rs"]
mod support;

mod blending;
mod pictures;
mod playing;
mod pointers;
mod verifying;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use support::{VARIANTS, full_sweep, quarterstep, repository, run, wine};
use tempfile::TempDir;

const SOURCE_FPS: usize = 30;
/// Each scene and its number of frames.
const SCENES: [(&str, usize); 3] = [("boss", 420), ("sword", 605), ("fireflies", 900)];

/// Each build and rate to test. The sample has both compilers, both kinds of float and both rates.
fn sweep() -> Vec<(&'static str, usize)> {
    let all = VARIANTS.into_iter().flat_map(|variant| [(variant, 60), (variant, 120)]);
    all.filter(|case| full_sweep() || [("gcc-speed", 60), ("clang-size", 120)].contains(case)).collect()
}

/// One build of the arena, and a copy of its rules with that build's map beside them.
struct Arena {
    stock: PathBuf,
    folder: TempDir,
}

impl Arena {
    fn new(variant: &str) -> Arena {
        Arena::with_rules(variant, "rules")
    }

    fn with_rules(variant: &str, folder: &str) -> Arena {
        let arena = Arena { stock: support::game("arena", variant), folder: tempfile::tempdir().unwrap() };
        fs::create_dir(arena.rules()).unwrap();
        let rules =
            fs::read_dir(repository("tests/games/arena").join(folder)).unwrap().map(|entry| entry.unwrap().path());
        for file in rules.chain([arena.stock.with_extension("map")]) {
            fs::copy(&file, arena.rules().join(file.file_name().unwrap())).unwrap();
        }
        arena
    }

    fn rules(&self) -> PathBuf {
        self.folder.path().join("rules")
    }

    fn command(&self, verb: &str, fps: usize) -> Command {
        let mut command = quarterstep();
        command.arg(verb).arg(&self.stock).arg("--rules").arg(self.rules()).args(["--fps", &fps.to_string()]);
        command
    }

    fn patch(&self, fps: usize) -> PathBuf {
        let patched = self.folder.path().join(format!("arena-{fps}.exe"));
        run(self.command("patch", fps).arg("--no-verify").arg("-o").arg(&patched));
        patched
    }
}

/// What `exe` prints for a scene, on the pretended clock.
fn play(exe: &Path, scene: &str, options: &[&str]) -> String {
    run(wine(exe).args([scene, "--fast"]).args(options))
}
