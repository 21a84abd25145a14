//! `quarterstep patch`.

use std::path::{Path, PathBuf};

use super::diff::View;
use super::{PlanArgs, proof, say};
use crate::pe::Image;
use crate::rules::map;
use crate::{Error, Result, game, output};

/// Write a patched copy of the exe, after verifying it
#[derive(clap::Args)]
#[command(after_help = "Examples:
  quarterstep patch GAME.exe -o patched.exe
  quarterstep patch GAME.exe -o patched.exe --fps 120 --force
  quarterstep patch GAME.exe -o patched.exe --rules my-game/ --map patched.map")]
pub struct Args {
    #[command(flatten)]
    plan: PlanArgs,
    /// Where to write the patched copy
    #[arg(short, long, value_name = "OUT.exe", required_unless_present = "dry_run")]
    output: Option<PathBuf>,
    /// Show the diff, say what verification may yet leave out, and stop
    #[arg(long)]
    dry_run: bool,
    /// Do not play the effects in the emulator first
    #[arg(long)]
    no_verify: bool,
    /// Replace files that already exist. The input is never replaced
    #[arg(long)]
    force: bool,
    /// Also write the patched exe's symbols for a debugger, as an MSVC map
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    #[command(flatten)]
    view: View,
}

pub fn run(args: &Args) -> Result<()> {
    let Some(exe_path) = args.output.as_deref().filter(|_| !args.dry_run) else {
        args.view.show(&if args.no_verify { args.plan.plan()? } else { args.plan.preview()? })?;
        say("This was a dry run: nothing was written.");
        return Ok(());
    };
    let mut planned = args.plan.plan()?;
    let inputs = args.plan.inputs(&planned.rules);
    for path in std::iter::once(exe_path).chain(args.map.as_deref()) {
        output::check_destination(path, &inputs, args.force)?;
    }
    if args.map.as_deref().is_some_and(|map| is_same_destination(map, exe_path)) {
        return Err(Error::invalid("--map and --output name the same file").help("give the map a name of its own"));
    }

    let verified = if args.no_verify { None } else { proof::before_writing(&mut planned)?.patched };
    let patched = planned.plan.pieces(&planned.image)?;
    let copy = args.map.as_ref().map(|_| verified.map_or_else(|| Image::parse(patched.to_vec()), Ok)).transpose()?;
    let map = args.map.as_deref().zip(copy).map(|(path, copy)| (path, map::write(&copy, &planned.plan.symbols)));
    let mut files = vec![(exe_path, patched.slices())];
    files.extend(map.iter().map(|(path, text)| (*path, vec![text.as_bytes()])));
    output::write_while(&files, &inputs, args.force, || args.view.show(&planned))?;
    say(format!("Wrote {}.", exe_path.display()));
    say(how_to_play(game::exe_name(&planned.rules)));
    Ok(())
}

fn how_to_play(exe_name: Option<&str>) -> String {
    let install = "`quarterstep install GAME_DIR`, with the same options, does that and keeps a backup";
    match exe_name {
        Some(name) => format!(
            "To play it, put it in the game's folder as {name}: a launcher starts the game by that name. {install}."
        ),
        None => format!("To play it, put it in the game's folder in place of the original. {install}."),
    }
}

/// Neither file need exist yet, but their folders do.
fn is_same_destination(a: &Path, b: &Path) -> bool {
    let folder = |path: &Path| std::path::absolute(path).ok()?.parent()?.canonicalize().ok();
    let name = |path: &Path| path.file_name().map(std::ffi::OsStr::to_ascii_lowercase);
    name(a) == name(b) && folder(a) == folder(b)
}
