//! `quarterstep patch`.

use std::path::{Path, PathBuf};

use super::diff::View;
use super::{PlanArgs, proof, say};
use crate::pe::Image;
use crate::rules::map;
use crate::{Error, Result, output};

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
    /// Show the diff and stop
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
    let planned = args.plan.plan()?;
    let Some(exe_path) = args.output.as_deref().filter(|_| !args.dry_run) else {
        args.view.show(&planned)?;
        say("This was a dry run: nothing was written.");
        return Ok(());
    };
    let inputs = args.plan.inputs(&planned.rules);
    for path in std::iter::once(exe_path).chain(args.map.as_deref()) {
        output::check_destination(path, &inputs, args.force)?;
    }
    if args.map.as_deref().is_some_and(|map| is_same_destination(map, exe_path)) {
        return Err(Error::invalid("--map and --output name the same file").help("give the map a name of its own"));
    }

    let patched = planned.plan.pieces(&planned.image)?;
    args.view.show(&planned)?;
    // Only the emulator and the map need a whole copy of the exe in memory.
    let needs_copy = args.map.is_some() || !args.no_verify && planned.rules.has_harness();
    let copy = needs_copy.then(|| Image::parse(patched.to_vec())).transpose()?;
    if !args.no_verify {
        proof::before_writing(&planned, copy.as_ref().unwrap_or(&planned.image))?;
    }
    let map = args.map.as_deref().zip(copy).map(|(path, copy)| (path, map::write(&copy, &planned.plan.symbols)));
    let mut files = vec![(exe_path, patched.slices())];
    files.extend(map.iter().map(|(path, text)| (*path, vec![text.as_bytes()])));
    output::write_in_pieces(&files, &inputs, args.force)?;
    say(format!("Wrote {}.", exe_path.display()));
    Ok(())
}

/// Neither file need exist yet, but their folders do.
fn is_same_destination(a: &Path, b: &Path) -> bool {
    let folder = |path: &Path| std::path::absolute(path).ok()?.parent()?.canonicalize().ok();
    let name = |path: &Path| path.file_name().map(std::ffi::OsStr::to_ascii_lowercase);
    name(a) == name(b) && folder(a) == folder(b)
}
