//! `quarterstep package`.

use std::fs;
use std::path::PathBuf;

use clap::builder::PossibleValue;

use super::{PlanArgs, Planned};
use crate::package::{About, Format, Release};
use crate::pe::Image;
use crate::{Error, Result, game, output};

/// Make the files that players install: an .asi, a zip with a BPS patch, and any mod for Junction VIII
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
    /// What to make; repeatable [default: asi and bps, and iroj for a game that Junction VIII manages]
    #[arg(long, value_delimiter = ',')]
    format: Vec<FormatArg>,
    /// Do not play the patched game in the emulator first
    #[arg(long)]
    no_verify: bool,
    /// Replace packages that are already in the folder
    #[arg(long)]
    force: bool,
}

impl Args {
    /// Asks for one verified package, in place of any that `output` has.
    pub fn replacing(plan: PlanArgs, format: Format, output: PathBuf) -> Args {
        Args { plan, output, format: vec![FormatArg(format)], no_verify: false, force: true }
    }
}

#[derive(Clone, Copy)]
struct FormatArg(Format);

impl clap::ValueEnum for FormatArg {
    fn value_variants<'a>() -> &'a [FormatArg] {
        &[FormatArg(Format::Iroj), FormatArg(Format::Asi), FormatArg(Format::Bps), FormatArg(Format::Hext)]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        let (name, help) = match self.0 {
            Format::Iroj => ("iroj", "A mod for Junction VIII, with a DLL that patches the game in memory"),
            Format::Asi => ("asi", "The same DLL, for an ASI loader"),
            Format::Bps => ("bps", "A zip with a BPS patch for the exe"),
            Format::Hext => ("hext", "Hext, for rules that only edit in place"),
        };
        Some(PossibleValue::new(name).help(help))
    }
}

pub fn run(args: &Args) -> Result<()> {
    let mut planned = args.plan.plan()?;
    let Planned { image, rules, plan } = &planned;
    let about = About::of(rules)?;
    let mut formats =
        if args.format.is_empty() { Format::usual(rules, image)? } else { args.format.iter().map(|it| it.0).collect() };
    formats.sort();
    formats.dedup();
    let inputs = args.plan.inputs(rules);
    for format in &formats {
        format.accept(plan, image)?;
        let names = [format.file_name(&about)].into_iter().chain(format.readme_name(&about));
        for name in names.filter(|_| args.output.is_dir()) {
            output::check_destination(&args.output.join(name), &inputs, args.force)?;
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
    let (paths, contents): (Vec<_>, Vec<_>) =
        release.files(&formats)?.into_iter().map(|(name, content)| (args.output.join(name), content)).unzip();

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
