//! `quarterstep package`.

use crate::Result;

/// To be written.
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: &Args) -> Result<()> {
    todo!()
}
