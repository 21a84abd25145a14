//! `quarterstep verify`.

use std::path::PathBuf;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::{PlanArgs, Planned, print, say};
use crate::diff::Diff;
use crate::expr::parse_number;
use crate::pe::Image;
use crate::rules::RuleSet;
use crate::verify::{self, Options, Status, Trial, Verdict};
use crate::{Error, Result, output, report};

/// A run that ends sooner than this shows no progress.
const QUIET_FOR: Duration = Duration::from_millis(500);

/// Play each effect stock and patched in an emulator, and compare
#[derive(clap::Args)]
#[command(after_help = "Examples:
  quarterstep verify GAME.exe
  quarterstep verify GAME.exe --effect 144 --seeds 20 --set actions=3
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
    let rule_files = rules.profile.iter().chain(&rules.rules).map(|rule| rule.source.path());
    let inputs: Vec<_> = rule_files.chain([args.plan.exe.as_path()]).chain(args.patched.as_deref()).collect();
    args.report.iter().try_for_each(|path| output::check_destination(path, &inputs, args.force))?;
    let patched = match &args.patched {
        Some(path) => Image::open(path)?,
        None => Image::parse(plan.apply(image)?)?,
    };
    let options = Options {
        effects: args.effect.clone(),
        trials: args.trials(rules),
        playback: args.report.is_some(),
        progress: None,
    };
    let verdict = with_progress(rules, image, &patched, options)?;
    match args.format {
        Format::Text => print(&verdict.to_string())?,
        Format::Json => {
            print(&(serde_json::to_string_pretty(&verdict).expect("a verdict has only text for keys") + "\n"))?
        }
    }
    if let Some(path) = &args.report {
        let name = args.plan.exe.file_name().unwrap_or_default().to_string_lossy();
        let page = report::page(&name, &Diff::new(rules, image, plan, false), Some(&verdict));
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

/// Verifies, with a progress bar on a terminal.
pub fn with_progress(rules: &RuleSet, stock: &Image, patched: &Image, options: Options<'_>) -> Result<Verdict> {
    let style =
        ProgressStyle::with_template("verifying {bar:30} {pos}/{len} runs, {eta} left").expect("it is well formed");
    let bar = ProgressBar::no_length().with_style(style);
    let progress = |done: usize, all: usize| {
        if bar.elapsed() >= QUIET_FOR {
            bar.set_length(all as u64);
            bar.set_position(done as u64);
        }
    };
    let verdict = verify::verify(rules, stock, patched, &Options { progress: Some(&progress), ..options });
    bar.finish_and_clear();
    verdict
}

/// Verifies before `patch`, `package` or `install` writes anything: a mismatch refuses, and
/// "could not verify" is said on standard error. Gives the verdict in a line, for a manifest.
pub fn before_writing(planned: &Planned) -> Result<String> {
    // A patch that cannot be verified at all should not pay for a copy of the exe.
    let can_run = planned.rules.profile.as_ref().is_some_and(|profile| profile.file.harness.is_some());
    let copy = can_run.then(|| Image::parse(planned.plan.apply(&planned.image)?)).transpose()?;
    let verdict =
        with_progress(&planned.rules, &planned.image, copy.as_ref().unwrap_or(&planned.image), Options::default())?;
    let summary = verdict.summary();
    if verdict.status == Status::Failed {
        say(verdict.to_string().trim_end());
        return Err(Error::refused(format!("{summary}; nothing was written"))
            .help("correct the rule, leave it out with --without, or write the patch anyway with --no-verify"));
    }
    say(format!("{verdict}{summary}"));
    Ok(summary)
}
