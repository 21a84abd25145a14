//! The command line.

mod check;
mod console;
mod demo;
mod diff;
mod doctor;
mod guide;
mod inspect;
mod install;
mod package;
mod patch;
mod proof;
mod reference;
mod suggest;
mod verify;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
pub use console::{print, say};

use crate::Result;
use crate::error::ErrorKind;
use crate::fallback::Planned;
use crate::pe::Image;
use crate::rules::{DEFAULT_FPS, RuleSet, Selection};

const NO_PACER: &str = "This patch has no pacer, so it does not change the game's frame rate. Effects that it retimes \
    play too slowly unless something else runs the game faster.";

/// The arguments of every command that plans.
#[derive(Clone, clap::Args)]
pub struct PlanArgs {
    /// The game's exe. It is never written to
    #[arg(value_name = "GAME.exe")]
    pub exe: PathBuf,
    /// A rule file, a folder of them, or a built-in rule's name; repeatable
    #[arg(long, value_name = "PATH|NAME")]
    pub rules: Vec<String>,
    /// Leave out the rule with this name; repeatable
    #[arg(long, value_name = "NAME")]
    pub without: Vec<String>,
    /// The new frame rate: a whole multiple of the game's, up to 240
    #[arg(long, default_value_t = DEFAULT_FPS)]
    pub fps: u32,
    /// Refuse, instead of leaving out a built-in rule that does not fit, fails or cannot be verified
    #[arg(long)]
    pub strict: bool,
}

impl PlanArgs {
    /// The rules asked for.
    pub fn selection(&self) -> Selection {
        Selection { rules: self.rules.clone(), without: self.without.clone(), fps: self.fps }
    }

    /// The exe and the files of `rules`, which no output may replace.
    pub fn inputs(&self, rules: &RuleSet) -> Vec<PathBuf> {
        rules.files().chain([self.exe.clone()]).collect()
    }

    /// The rules for `image`.
    pub fn load(&self, image: &Image) -> Result<RuleSet> {
        // An encrypted exe matches no profile, and must not be called an unknown game.
        let loaded = RuleSet::load(&self.selection(), image);
        let mut rules = loaded.map_err(|error| crate::plan::refuse_scrambled(image).err().unwrap_or(error))?;
        if self.strict {
            rules.make_strict();
        }
        Ok(rules)
    }

    /// Reads the exe and the rules, and plans.
    pub fn plan(&self) -> Result<Planned> {
        self.plan_for(Image::open(&self.exe)?)
    }

    /// Reads the rules and plans for `image`, saying which rules are left out.
    pub fn plan_for(&self, image: Image) -> Result<Planned> {
        let rules = self.load(&image)?;
        let planned = Planned::new(image, rules)?;
        proof::say_left_out(&planned.rules.left_out);
        if planned.rules.lacks_its_pacer() {
            say(NO_PACER);
        }
        Ok(planned)
    }

    /// As [`PlanArgs::plan`], for a command that only shows the plan: it says what verification may yet change.
    pub fn preview(&self) -> Result<Planned> {
        let planned = self.plan()?;
        let undecided: Vec<_> = planned.undecided().collect();
        if !undecided.is_empty() {
            say(format!(
                "Still undecided: {}. Each is verified before a patch is written, and left out unless it passes.",
                undecided.join(", ")
            ));
        }
        Ok(planned)
    }
}

/// Turns YAML rules into a 60 fps patch for a 32-bit Windows game, and proves it in an emulator
#[derive(clap::Parser)]
#[command(
    version,
    after_help = "Examples:
  quarterstep demo                            try everything on a stand-in game
  quarterstep diff GAME.exe                   see what would change
  quarterstep patch GAME.exe -o patched.exe   write a verified copy
  quarterstep package GAME.exe -o mod         ship it as a mod
  quarterstep doctor GAME.exe                 check everything, for a bug report

Started with no arguments, or with only the game's exe or folder, it asks what to do.
Exit status: 0 done, 1 the rules do not fit or verification failed, 2 bad usage or unreadable input."
)]
enum Command {
    Demo(demo::Args),
    Diff(diff::Args),
    Patch(patch::Args),
    Verify(verify::Args),
    Doctor(doctor::Args),
    Package(package::Args),
    Install(install::InstallArgs),
    Uninstall(install::UninstallArgs),
    Check(check::Args),
    Inspect(inspect::Args),
    Suggest(suggest::Args),
    Rules(reference::RulesArgs),
    Schema(reference::SchemaArgs),
    Completions(reference::CompletionsArgs),
}

/// Runs the command that the process was given.
pub fn main() -> ExitCode {
    crate::output::exit_cleanly_on_interrupt();
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let is_command = |word: &OsString| word == "help" || word.to_str().is_some_and(Command::has_subcommand);
    let result = if guide::is_wanted(&arguments, is_command) {
        guide::run(arguments.first().map(PathBuf::from))
    } else {
        run(Command::parse()).inspect_err(console::report)
    };
    ExitCode::from(match result.map_err(|error| error.kind) {
        Ok(()) => 0,
        Err(ErrorKind::Refused) => 1,
        Err(ErrorKind::Invalid) => 2,
    })
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Demo(args) => demo::run(&args),
        Command::Diff(args) => diff::run(&args),
        Command::Patch(args) => patch::run(&args),
        Command::Verify(args) => verify::run(&args),
        Command::Doctor(args) => doctor::run(&args),
        Command::Package(args) => package::run(&args),
        Command::Install(args) => install::install(&args),
        Command::Uninstall(args) => install::uninstall(&args),
        Command::Check(args) => check::run(&args),
        Command::Inspect(args) => inspect::run(&args),
        Command::Suggest(args) => suggest::run(&args),
        Command::Rules(args) => reference::rules(&args),
        Command::Schema(_) => reference::schema(),
        Command::Completions(args) => reference::completions(&args),
    }
}
