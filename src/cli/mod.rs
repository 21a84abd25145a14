//! The command line.

mod check;
mod inspect;
mod install;
mod package;
mod suggest;
mod verify;

use std::path::PathBuf;
use std::process::ExitCode;

use crate::Result;
use crate::pe::Image;
use crate::plan::Plan;
use crate::rules::{RuleSet, Selection};

/// The arguments of every command that plans.
#[derive(clap::Args)]
pub struct PlanArgs {
    /// The game's exe. It is never written to
    #[arg(value_name = "GAME.exe")]
    pub exe: PathBuf,
    /// A rule file, a folder of them, or a built-in rule's name; repeatable
    #[arg(long)]
    pub rules: Vec<String>,
    /// Leave out the rule with this name; repeatable
    #[arg(long, value_name = "NAME")]
    pub without: Vec<String>,
    /// The new frame rate: a whole multiple of the game's, up to 240
    #[arg(long, default_value_t = 60)]
    pub fps: u32,
}

/// An exe with its rules and their plan.
pub struct Planned {
    /// The exe.
    pub image: Image,
    /// The rules.
    pub rules: RuleSet,
    /// The plan.
    pub plan: Plan,
}

impl PlanArgs {
    /// The rules asked for.
    pub fn selection(&self) -> Selection {
        Selection { rules: self.rules.clone(), without: self.without.clone(), fps: self.fps }
    }

    /// Reads the exe and the rules, and plans.
    pub fn plan(&self) -> Result<Planned> {
        let image = Image::open(&self.exe)?;
        let rules = RuleSet::load(&self.selection(), &image)?;
        let plan = crate::planner::plan(&rules, &image)?;
        Ok(Planned { image, rules, plan })
    }
}

/// Writes a result to standard output.
pub fn print(text: &str) -> Result<()> {
    anstream::print!("{text}");
    Ok(())
}

#[derive(clap::Parser)]
enum Command {
    Check(check::Args),
    Verify(verify::Args),
    Package(package::Args),
    Install(install::InstallArgs),
    Uninstall(install::UninstallArgs),
    Inspect(inspect::Args),
    Suggest(suggest::Args),
}

/// Runs the command that the process was given.
pub fn main() -> ExitCode {
    let result = match clap::Parser::parse() {
        Command::Check(args) => check::run(&args),
        Command::Verify(args) => verify::run(&args),
        Command::Package(args) => package::run(&args),
        Command::Install(args) => install::install(&args),
        Command::Uninstall(args) => install::uninstall(&args),
        Command::Inspect(args) => inspect::run(&args),
        Command::Suggest(args) => suggest::run(&args),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(if error.kind == crate::error::ErrorKind::Refused { 1 } else { 2 })
        }
    }
}
