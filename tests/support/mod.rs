//! What all the test binaries share: the built command, Wine, compilers, and programs to patch.
//!
//! Nothing here skips a test. A missing tool fails it, and `scripts/setup.sh test` installs them all.
#![allow(dead_code, unused_imports, reason = "each test binary uses a part")]

mod cache;
mod cast;
mod compile;
mod download;
mod emulated;
pub mod links;
mod structure;
mod tiny_pe;
mod wine;

use std::path::{Path, PathBuf};
use std::process::Command;

pub use cast::Cast;
pub use compile::{Program, VARIANTS, compile_c, game, game_with, stand_in};
pub use download::{python, python_package, real_program};
pub use emulated::stand_in_machine;
pub use structure::{check_structure, trailing_data};
pub use tiny_pe::TinyPe;
pub use wine::{wine, wine_programs};

/// The built `quarterstep` command.
pub fn quarterstep() -> Command {
    Command::new(env!("CARGO_BIN_EXE_quarterstep"))
}

/// A path in the repository.
pub fn repository(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Whether wide sweeps should run in full, and not on a sample.
pub fn full_sweep() -> bool {
    std::env::var_os("QUARTERSTEP_FULL").is_some_and(|value| value == "1")
}

/// Runs a command that must succeed, and gives its standard output with Unix line ends.
#[track_caller]
pub fn run(command: &mut Command) -> String {
    let output = match command.output() {
        Ok(output) => output,
        Err(error) => panic!("cannot run {command:?}: {error}\n`scripts/setup.sh test` installs what tests need"),
    };
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "{command:?} ended with {}\n{stdout}\n{stderr}", output.status);
    stdout.replace("\r\n", "\n")
}

/// The SHA-256 of `bytes`, in hex.
pub fn sha256(bytes: &[u8]) -> String {
    <sha2::Sha256 as sha2::Digest>::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}
