//! `quarterstep verify`.

use crate::Result;

/// To be written.
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: &Args) -> Result<()> {
    todo!()
}

/// Verifies before `patch`, `package` or `install` writes anything: a mismatch refuses, and
/// "could not verify" is said on standard error. Gives the verdict in a line, for a manifest.
pub fn before_writing(_planned: &super::Planned, _patched: &[u8]) -> Result<String> {
    Ok("not verified".to_owned())
}
