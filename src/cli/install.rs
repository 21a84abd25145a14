//! `quarterstep install` and `uninstall`.

use crate::Result;

/// To be written.
#[derive(clap::Args)]
pub struct InstallArgs {}

pub fn install(_args: &InstallArgs) -> Result<()> {
    todo!()
}

/// To be written.
#[derive(clap::Args)]
pub struct UninstallArgs {}

pub fn uninstall(_args: &UninstallArgs) -> Result<()> {
    todo!()
}
