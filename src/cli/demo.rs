//! `quarterstep demo`.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::{Planned, console, print, proof, reference, say};
use crate::diff::{self, Diff};
use crate::package::sha256;
use crate::pe::Image;
use crate::rules::{DEFAULT_FPS, RuleSet, Selection};
use crate::verify::Options;
use crate::{Error, Result, output, planner, report};

/// `scripts/embed-stand-in.sh` rebuilds it.
const STAND_IN: &[u8] = include_bytes!("stand-in.exe.gz");
/// One of the stand-in's effects that has no rule, and so is blended.
const SUMMON: u32 = 187;
const FILES: [&str; 3] = ["stock.exe", "patched.exe", "report.html"];
/// Lists the hashes of what the demo last wrote, so that it can tell its own files from the user's.
const RECEIPT: &str = ".quarterstep-demo";

const INTRODUCTION: &str = "\
This demo runs on a stand-in, not on the game. The stand-in is a small program, written from public
documentation, that has the game's battle functions at their real addresses and none of its code or data.
The built-in rules have not been run against the retail game: `quarterstep verify` does that on your copy.
";

/// Try it all on a built-in stand-in for the game: diff, patch and verify
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  quarterstep demo\n  quarterstep demo --out trial")]
pub struct Args {
    /// The folder for stock.exe, patched.exe and report.html
    #[arg(long, value_name = "DIR", default_value = "quarterstep-demo")]
    out: PathBuf,
}

pub fn run(args: &Args) -> Result<()> {
    let paths = FILES.map(|name| args.out.join(name));
    let receipt = args.out.join(RECEIPT);
    refuse_foreign_files(&paths, &receipt)?;
    std::fs::create_dir_all(&args.out)
        .map_err(|cause| Error::io("create", &args.out, cause).help("choose another folder with --out"))?;

    print(&format!("{INTRODUCTION}\n== The built-in rules ==\n\n"))?;
    let planned = plan(Vec::new())?;
    let shown = Diff::new(&planned.rules, &planned.image, &planned.plan, false);
    print(&diff::text(&shown, console::shows_colour()))?;
    for name in other_methods()? {
        print(&format!("\n== The other way, chosen with --rules {name} ==\n\n"))?;
        let other = plan(vec![name.clone()])?;
        let mut shown = Diff::new(&other.rules, &other.image, &other.plan, false);
        shown.rules.retain(|rule| rule.name == name);
        print(&diff::text(&Diff { exe: None, ..shown }, console::shows_colour()))?;
    }

    print(
        "\n== Stock and patched, played in the emulator: a summon with no rule, then each spell that has one ==\n\n",
    )?;
    let patched = Image::parse(planned.plan.apply(&planned.image)?)?;
    let ruled = planned.rules.rules.iter().filter(|rule| rule.file.effect.is_some()).map(|rule| rule.name.clone());
    let effects = std::iter::once(SUMMON.to_string()).chain(ruled).collect();
    let options = Options { effects, playback: true, plan: Some(&planned.plan), ..Options::default() };
    let mut verdict = proof::with_progress(&planned.rules, &planned.image, &patched, options)?;
    "summon".clone_into(&mut verdict.effects[0].name);
    print(&format!("{verdict}{}\n", verdict.summary()))?;
    let page = report::page("The stand-in", &shown, Some(&verdict));

    let contents = [planned.image.bytes(), patched.bytes(), page.as_bytes()];
    let hashes: String = contents.iter().map(|bytes| sha256(bytes) + "\n").collect();
    let mut files: Vec<_> = paths.iter().map(PathBuf::as_path).zip(contents).collect();
    files.push((&receipt, hashes.as_bytes()));
    output::write_files(&files, &[], true)?;
    say(format!("Wrote {} in {}.", FILES.join(", "), args.out.display()));
    if verdict.passed { Ok(()) } else { Err(Error::refused(verdict.summary())) }
}

fn plan(rules: Vec<String>) -> Result<Planned> {
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(STAND_IN).read_to_end(&mut bytes).expect("the embedded stand-in is whole");
    let image = Image::parse(bytes)?;
    let rules = RuleSet::load(&Selection { rules, without: Vec::new(), fps: DEFAULT_FPS }, &image)?;
    let plan = planner::plan(&rules, &image)?;
    Ok(Planned { image, rules, plan })
}

/// The optional built-ins that retime an effect.
fn other_methods() -> Result<Vec<String>> {
    let files = reference::built_in_rules()?.into_iter().map(|(file, _)| file);
    Ok(files.filter(|file| file.optional && file.effect.is_some()).filter_map(|file| Some(file.name?.value)).collect())
}

fn refuse_foreign_files(paths: &[PathBuf], receipt: &Path) -> Result<()> {
    let hashes = std::fs::read_to_string(receipt).unwrap_or_default();
    let is_own =
        |path: &Path| path.is_file() && std::fs::read(path).is_ok_and(|bytes| hashes.contains(&sha256(&bytes)));
    match paths.iter().find(|path| path.symlink_metadata().is_ok() && !is_own(path)) {
        None => Ok(()),
        Some(path) => Err(Error::io("write", path, "it already exists, and the demo did not write it")
            .help("choose another folder with --out")),
    }
}
