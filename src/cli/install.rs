//! `quarterstep install` and `uninstall`.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use super::PlanArgs;
use crate::error::ErrorKind;
use crate::install::{self, Target};
use crate::pe::Image;
use crate::rules::{RuleSet, Selection};
use crate::{Error, Result, game, package};

/// Patch the game in its folder, keeping a checked backup of its exe
#[derive(clap::Args)]
#[command(after_help = "Examples:
  quarterstep install GAME_DIR
  quarterstep install GAME_DIR/GAME.exe --rules my-game/ --fps 120")]
#[command(mut_arg("exe", |exe| exe.value_name("GAME_DIR").help("The game's folder, or the exe in it")))]
pub struct InstallArgs {
    #[command(flatten)]
    pub plan: PlanArgs,
    /// Do not play the patched game in the emulator first
    #[arg(long)]
    pub no_verify: bool,
    /// Install even though Junction VIII manages the folder
    #[arg(long)]
    pub force: bool,
}

pub fn install(args: &InstallArgs) -> Result<()> {
    let selection = args.plan.selection();
    let exe = find_exe(&args.plan.exe, &selection)?;
    if install::managed_by_junction(&exe) && !args.force {
        return Err(Error::refused("Junction VIII manages this folder, and will not start a patched exe").help(
            "make an .iroj with `quarterstep package` and import that; if you no longer use Junction VIII, add --force",
        ));
    }
    let (target, image) = Target::open(&exe)?;
    install::require_writable(&exe)?;
    let mut planned = args.plan.plan_for(image)?;
    package::require_edits(&planned.plan)?;
    if !args.no_verify {
        super::proof::before_writing(&mut planned)?;
    }
    let patched = planned.plan.apply(&planned.image)?;
    let backup = target.install(&planned.image, &patched)?;
    planned.plan.notes.iter().for_each(super::say);
    let (exe, backup) = (exe.display(), backup.display());
    super::print(&format!("Patched {exe}\nThe original is {backup}; `quarterstep uninstall` puts it back\n"))
}

/// `given` if it is a file, or else its only exe, or else the one that has the name that its rules' profile gives.
/// Failing that, an edition that is known and not supported, so that it is refused by name.
pub fn find_exe(given: &Path, selection: &Selection) -> Result<PathBuf> {
    if !given.is_dir() {
        return Ok(given.to_owned());
    }
    let exes = install::exes_in(given);
    if let [only] = &exes[..] {
        return Ok(only.clone());
    }
    let (mut faulty_rules, mut unsupported) = (None, None);
    for exe in &exes {
        let Ok(image) = Image::open(exe) else { continue };
        let is_it = |name: &str| exe.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name));
        let is_refused_by_name = |rules: &RuleSet| {
            game::accept(rules.profile.as_ref(), &image).is_err() && game::identify(rules, &image).is_some()
        };
        match RuleSet::load(selection, &image) {
            Ok(rules) if game::exe_name(&rules).is_some_and(is_it) => return Ok(exe.clone()),
            Ok(rules) if !image.is_patched() && is_refused_by_name(&rules) => unsupported = Some(exe.clone()),
            Err(error) if error.kind == ErrorKind::Invalid || error.place.is_some() => faulty_rules = Some(error),
            _ => {}
        }
    }
    if let Some(exe) = unsupported {
        return Ok(exe);
    }
    let names: Vec<_> = exes.iter().filter_map(|exe| exe.file_name()?.to_str()).collect();
    Err(faulty_rules.unwrap_or_else(|| match names[..] {
        [] => Error::invalid(format!("there is no exe in {}", given.display())).help("give the game's own folder"),
        _ => Error::invalid(format!("cannot tell which exe in {} is the game: {}", given.display(), names.join(", ")))
            .help("give the path of the exe, and not of its folder"),
    }))
}

/// Put back the exe that `install` replaced
#[derive(clap::Args)]
#[command(after_help = "Example:
  quarterstep uninstall GAME_DIR")]
pub struct UninstallArgs {
    /// The game's folder, or the exe in it
    #[arg(value_name = "GAME_DIR")]
    pub game: PathBuf,
    /// Also replace an exe that has changed since; it is kept among the backups
    #[arg(long)]
    pub force: bool,
}

pub fn uninstall(args: &UninstallArgs) -> Result<()> {
    let exes = if args.game.is_dir() { install::exes_installed_in(&args.game) } else { vec![args.game.clone()] };
    if exes.is_empty() {
        return Err(install::nothing_installed(&args.game));
    }
    for exe in exes {
        let outcome = install::uninstall(&exe, args.force)?;
        let exe = exe.display();
        let mut report = if outcome.restored {
            format!("Restored {exe}\n")
        } else {
            format!("{exe} is not patched, and was left alone\n")
        };
        for backup in outcome.kept {
            let _ = writeln!(report, "Kept {}, which differs from it", backup.display());
        }
        super::print(&report)?;
    }
    Ok(())
}
