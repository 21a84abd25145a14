//! `quarterstep check`.

use crate::rules::checking;
use crate::{Result, planner};

/// Check rule files for mistakes, without an exe
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  quarterstep check my-spell.yaml\n  quarterstep check my-game/ --fps 120")]
pub struct Args {
    /// Rule files, folders of them, or names of built-in rules
    #[arg(value_name = "RULE.yaml", required = true)]
    rules: Vec<String>,
    /// The frame rate to check them at [default: 60, or a rate that they support]
    #[arg(long)]
    fps: Option<u32>,
}

pub fn run(args: &Args) -> Result<()> {
    for group in checking::groups(&args.rules, args.fps)? {
        planner::check(&group.rules?)?;
        super::print(&group.files.iter().map(|file| format!("{file}: ok\n")).collect::<String>())?;
    }
    Ok(())
}
