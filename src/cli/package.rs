//! `quarterstep package`.

use std::fs;
use std::path::PathBuf;

use super::{PlanArgs, Planned};
use crate::package::{About, Format, Release};
use crate::pe::Image;
use crate::{Error, Result, game, output};

/// Make the files that players install: a mod for Junction VIII, an .asi, and a zip with a BPS patch
#[derive(clap::Args)]
#[command(after_help = "Examples:
  quarterstep package GAME.exe -o mod
  quarterstep package GAME.exe -o mod --rules my-rule.yaml --format hext")]
pub struct Args {
    #[command(flatten)]
    plan: PlanArgs,
    /// The folder to write to. It is created if need be
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// What to make; repeatable
    #[arg(long, value_delimiter = ',', default_value = "iroj,asi,bps")]
    format: Vec<Format>,
    /// Do not play the patched game in the emulator first
    #[arg(long)]
    no_verify: bool,
    /// Replace packages that are already in the folder
    #[arg(long)]
    force: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let mut planned = args.plan.plan()?;
    let Planned { image, rules, plan } = &planned;
    let about = About::of(rules)?;
    let mut formats = args.format.clone();
    formats.sort();
    formats.dedup();
    let paths: Vec<_> = formats.iter().map(|format| args.output.join(format.file_name(&about))).collect();
    let inputs = args.plan.inputs(rules);
    for (format, path) in formats.iter().zip(&paths) {
        format.accept(plan, image)?;
        if args.output.is_dir() {
            output::check_destination(path, &inputs, args.force)?;
        }
    }

    let verification = if args.no_verify {
        "not verified (--no-verify)".to_owned()
    } else {
        super::proof::before_writing(&mut planned)?.verdict.summary()
    };
    let Planned { image, rules, plan } = &planned;
    let (about, patched) = (About::of(rules)?, Image::parse(plan.apply(image)?)?);
    let given_name = args.plan.exe.file_name().unwrap_or_default().to_string_lossy();
    let exe_name = game::exe_name(rules).unwrap_or(&given_name);
    let release = Release {
        about: &about,
        rules,
        plan,
        original: image,
        exe_name,
        patched: &patched,
        verification: &verification,
    };
    let contents = release.build(&formats)?;

    let new_folders: Vec<_> = args.output.ancestors().take_while(|folder| !folder.exists()).collect();
    let files: Vec<_> = paths.iter().zip(&contents).map(|(path, bytes)| (path.as_path(), bytes.as_slice())).collect();
    fs::create_dir_all(&args.output)
        .map_err(|cause| {
            Error::io("create the folder", &args.output, cause).help("give -o a folder that you may write to")
        })
        .and_then(|()| output::write_files(&files, &inputs, args.force))
        .inspect_err(|_| new_folders.iter().for_each(|folder| drop(fs::remove_dir(folder))))?;
    super::print(&paths.iter().map(|path| format!("Wrote {}\n", path.display())).collect::<String>())
}
