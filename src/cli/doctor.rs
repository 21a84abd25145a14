//! `quarterstep doctor`.

use super::{PlanArgs, console, print, proof};
use crate::doctor::Report;
use crate::{Error, Result};

/// Run every check on an exe, and print a report to paste into a bug report
#[derive(clap::Args)]
#[command(after_help = "Examples:
  quarterstep doctor GAME.exe
  quarterstep doctor GAME.exe --format json

The report holds no folder names, and of the game's code only a few instructions at each site that failed.
The exit status is 1 if no playable patch can be made.")]
pub struct Args {
    #[command(flatten)]
    plan: PlanArgs,
    /// The form of the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

pub fn run(args: &Args) -> Result<()> {
    let PlanArgs { exe, rules, .. } = &args.plan;
    let report = Report::of(exe, rules, &|image| args.plan.load(image), &proof::with_progress)?;
    print(&match args.format {
        Format::Text => console::printable(&report.to_string()),
        Format::Json => serde_json::to_string_pretty(&report).expect("a report has only text for keys") + "\n",
    })?;
    if report.playable { Ok(()) } else { Err(Error::refused("no playable patch can be made of this exe")) }
}
