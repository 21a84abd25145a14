//! What a player gets from a double click: a few questions in place of a command line.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::install::{InstallArgs, UninstallArgs};
use super::{PlanArgs, console, package, print, proof};
use crate::doctor::Report;
use crate::error::ErrorKind;
use crate::install::{self, Target};
use crate::package::Format;
use crate::pe::Image;
use crate::rules::{DEFAULT_FPS, RuleSet};
use crate::{Error, Result, game, output};

const UNCHANGED: &str = "Nothing was changed.";
const REPORT_NAME: &str = "quarterstep-report.txt";

/// Whether a person started the program with nothing, or by dropping a file or a folder on it.
pub fn is_wanted(arguments: &[OsString], is_command: impl Fn(&OsString) -> bool) -> bool {
    let is_attended = io::stdin().is_terminal() && io::stdout().is_terminal();
    is_attended
        && match arguments {
            [] => true,
            [dropped] => !is_command(dropped) && Path::new(dropped).exists(),
            _ => false,
        }
}

/// Guides the player, and shows any failure before the window can close.
pub fn run(dropped: Option<PathBuf>) -> Result<()> {
    let mut plan = PlanArgs { exe: PathBuf::new(), rules: vec![], without: vec![], fps: DEFAULT_FPS, strict: false };
    let result = converse(dropped, &mut plan);
    if let Err(error) = &result {
        console::report(error);
        if error.kind == ErrorKind::Refused {
            save_report(&plan).unwrap_or_else(|error| console::report(&error));
        }
    }
    let _ = ask("Press Enter to close.");
    result
}

fn converse(dropped: Option<PathBuf>, plan: &mut PlanArgs) -> Result<()> {
    tell(concat!("quarterstep ", env!("CARGO_PKG_VERSION"), " makes a game's battles run at a higher frame rate."))?;
    let place = match dropped {
        Some(place) => place,
        None => find_game()?,
    };
    plan.exe = super::install::find_exe(&place, &plan.selection())?;
    let (target, original) = Target::open(&plan.exe)?;
    let profile = plan.load(&original)?.profile;
    tell(&format!("Found {}: {}", profile.as_ref().map_or("the game", game::title), plan.exe.display()))?;
    game::accept(profile.as_ref(), &original)?;

    if target.is_installed() {
        match choose("The patch is installed. Type u to update it or change its rate, or r to remove it:", "ur")? {
            Some('r') => {
                install::require_writable(&plan.exe)?;
                return super::install::uninstall(&UninstallArgs { game: plan.exe.clone(), force: false });
            }
            Some(_) => {}
            None => return tell(UNCHANGED),
        }
    }
    let has_mod_manager = !target.is_installed() && install::managed_by_junction(&plan.exe);
    if has_mod_manager {
        tell("You use Junction VIII, so the game's files stay as they are, and you get a mod to import into it.")?;
    } else {
        install::require_writable(&plan.exe)?;
        tell(
            "This will keep a backup of that file, and put a patched copy in its place. Saved games are not touched.",
        )?;
    }
    ask_for_rate(plan, &original)?;
    let action = if has_mod_manager { "Make the mod" } else { "Install" };
    if !confirm(action, plan, &original)? {
        return tell(UNCHANGED);
    }
    tell("Testing the patch on your copy of the game first.")?;
    if has_mod_manager {
        package::run(&package::Args::replacing(plan.clone(), Format::Iroj, own_folder()?))?;
        tell("In Junction VIII, choose Import Mod, pick that .iroj file, and turn the mod on.")
    } else {
        super::install::install(&InstallArgs { plan: plan.clone(), no_verify: false, force: target.is_installed() })?;
        tell("Start the game as you usually do. To remove the patch, start quarterstep again.")
    }
}

/// The folder of the first game with built-in rules that Steam has, or else one that the player names.
fn find_game() -> Result<PathBuf> {
    let profiles = RuleSet::built_in_profiles()?;
    let mut apps = profiles.iter().filter_map(|rule| rule.file.profile.as_ref()?.steam_app);
    if let Some(folder) = apps.find_map(install::folder_of_app) {
        return Ok(folder);
    }
    let answer = ask("The game is not in your Steam libraries. Drag its folder into this window, and press Enter:")?;
    // A terminal puts quotes around what is dragged into it, or a backslash before each space.
    let unquoted = answer.trim_matches(['"', '\'']);
    let spellings = [answer.as_str(), unquoted, &unquoted.replace("\\ ", " ")].map(PathBuf::from);
    spellings.into_iter().find(|path| path.exists()).ok_or_else(|| {
        let cause = if answer.is_empty() { String::new() } else { format!(": there is no {unquoted}") };
        Error::invalid(format!("the game was not found{cause}")).help("drop the game's folder on quarterstep")
    })
}

/// Asks until the rules accept the answer.
fn ask_for_rate(plan: &mut PlanArgs, original: &Image) -> Result<()> {
    loop {
        let question = format!("How many frames a second? Press Enter for {DEFAULT_FPS}, or type a rate such as 120:");
        let answer = ask(&question)?.to_lowercase();
        let number = answer.trim_end_matches("fps").trim_end();
        let Ok(fps) = (if answer.is_empty() { Ok(DEFAULT_FPS) } else { number.parse() }) else {
            tell("That is not a whole number.")?;
            continue;
        };
        plan.fps = fps;
        match plan.load(original) {
            Ok(_) => return Ok(()),
            Err(error) => tell(&format!("That rate cannot be used: {}.", error.help.unwrap_or(error.message)))?,
        }
    }
}

/// Asks for a yes. The answer may also take one of the optional rules that are on offer and suit the rate.
fn confirm(action: &str, plan: &mut PlanArgs, original: &Image) -> Result<bool> {
    let with = |rule: &String| PlanArgs { rules: vec![rule.clone()], ..plan.clone() };
    let offers = plan.load(original)?.offers.into_iter().filter(|(rule, _)| with(rule).load(original).is_ok());
    let offers: Vec<_> = ('1'..='9').zip(offers).collect();
    let mut question = format!("{action} at {} frames a second?\n  y  yes\n  n  no\n", plan.fps);
    question.extend(offers.iter().map(|(key, (_, offer))| format!("  {key}  yes, and also {offer}\n")));
    let keys: String = offers.iter().map(|(key, _)| *key).chain(['y']).collect();
    let Some(answer) = choose(&(question + "Type one of these, and press Enter:"), &keys)? else { return Ok(false) };
    plan.rules.extend(offers.into_iter().filter(|(key, _)| *key == answer).map(|(_, (rule, _))| rule));
    Ok(true)
}

fn save_report(plan: &PlanArgs) -> Result<()> {
    let report = Report::of(&plan.exe, &[], &|image| plan.load(image), &proof::with_progress)?;
    let path = own_folder()?.join(REPORT_NAME);
    output::write_file(&path, report.to_string().as_bytes(), &[], true)?;
    tell(&format!("The game was not changed. To report this, please send {}", path.display()))
}

/// Where mods and reports are put. The program's own folder may be a zip's temporary one, or read-only.
fn own_folder() -> Result<PathBuf> {
    let folder = env::home_dir().unwrap_or_else(env::temp_dir).join("quarterstep");
    fs::create_dir_all(&folder).map_err(|cause| Error::io("create the folder", &folder, cause))?;
    Ok(folder)
}

fn tell(line: &str) -> Result<()> {
    print(&format!("{}\n", console::printable(line)))
}

/// The end of input is an empty answer, which never means yes.
fn ask(question: &str) -> Result<String> {
    print(&format!("\n{question} "))?;
    let answer = io::stdin().lines().next().transpose();
    let answer = answer.map_err(|cause| Error::io("read", Path::new("the answer"), cause))?;
    Ok(answer.unwrap_or_default().trim().to_owned())
}

/// The first letter of the answer, if it is one of `letters`.
fn choose(question: &str, letters: &str) -> Result<Option<char>> {
    Ok(ask(question)?.to_lowercase().chars().next().filter(|&letter| letters.contains(letter)))
}
