//! `quarterstep verify`.

use std::path::PathBuf;

use super::proof::with_progress;
use super::{PlanArgs, Planned, print, say};
use crate::diff::Diff;
use crate::expr::parse_number;
use crate::pe::Image;
use crate::rules::RuleSet;
use crate::verify::{self, Options, Trial};
use crate::{Error, Result, output, report};

/// Play each effect stock and patched in an emulator, and compare
#[derive(clap::Args)]
#[command(after_help = "Examples:
  quarterstep verify GAME.exe
  quarterstep verify GAME.exe --all
  quarterstep verify GAME.exe --effect NAME --seeds 20
  quarterstep verify GAME.exe --patched patched.exe --report report.html")]
pub struct Args {
    #[command(flatten)]
    plan: PlanArgs,
    /// Verify this patched copy, instead of what the rules would make
    #[arg(long, value_name = "FILE")]
    patched: Option<PathBuf>,
    /// Only this effect or scenario, which need not have a rule; repeatable
    #[arg(long, value_name = "NAME|ID")]
    effect: Vec<String>,
    /// Every effect that the exe has, with a rule or without, and a table of them at the end
    #[arg(long, conflicts_with = "effect")]
    all: bool,
    /// Repeat each trial with the seeds 1 to N
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    seeds: Option<u32>,
    /// Set one of the harness's variables in every trial; repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    set: Vec<(String, u32)>,
    /// The form of the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Also write a page that plays each effect, stock beside patched
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Replace the report if it already exists
    #[arg(long, requires = "report")]
    force: bool,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

fn assignment(text: &str) -> Result<(String, u32), String> {
    let (name, value) = text.split_once('=').ok_or("write it like seed=7")?;
    Ok((name.to_owned(), parse_number(value).map_err(|error| error.message)? as u32))
}

pub fn run(args: &Args) -> Result<()> {
    let Planned { image, rules, plan } = &args.plan.plan()?;
    let mut inputs = args.plan.inputs(rules);
    inputs.extend(args.patched.clone());
    args.report.iter().try_for_each(|path| output::check_destination(path, &inputs, args.force))?;
    let patched = match &args.patched {
        Some(path) => Image::open(path)?,
        None => Image::parse(plan.apply(image)?)?,
    };
    let options = Options {
        effects: args.effect.clone(),
        trials: args.trials(rules),
        playback: args.report.is_some(),
        all: args.all,
        plan: Some(plan),
        progress: None,
    };
    let verdict = with_progress(rules, image, &patched, options)?;
    match args.format {
        Format::Text if args.all => print(&verdict.table())?,
        Format::Text => print(&verdict.to_string())?,
        Format::Json => {
            print(&(serde_json::to_string_pretty(&verdict).expect("a verdict has only text for keys") + "\n"))?
        }
    }
    if let Some(path) = &args.report {
        let name = args.patched.as_ref().unwrap_or(&args.plan.exe).file_name().unwrap_or_default().to_string_lossy();
        let in_file = args.patched.is_some().then(|| report::changes_in_file(image, &patched, plan)).transpose()?;
        let page =
            report::page(&name, &Diff::new(rules, image, in_file.as_ref().unwrap_or(plan), false), Some(&verdict));
        output::write_file(path, page.as_bytes(), &inputs, args.force)?;
        say(format!("Wrote {}.", path.display()));
    }
    if !verdict.passed {
        return Err(Error::refused(verdict.summary()));
    }
    say(verdict.summary());
    Ok(())
}

impl Args {
    fn trials(&self, rules: &RuleSet) -> Vec<Trial> {
        let mut trials = Vec::new();
        for listed in verify::default_trials(rules) {
            let trial = self.set.iter().fold(listed, |trial, (name, value)| trial.with(name, *value));
            match self.seeds {
                Some(seeds) => trials.extend((1..=seeds).map(|seed| trial.with("seed", seed))),
                None => trials.push(trial),
            }
        }
        trials
    }
}
