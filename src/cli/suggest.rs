//! `quarterstep suggest`.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};

use super::{PlanArgs, print, say};
use crate::expr::parse_number;
use crate::output::{check_destination, write_file};
use crate::pe::Image;
use crate::suggest::{Entry, Grade, NoRule, Suggester, Wanted, suggest_all};
use crate::{Error, Result};

/// Write an effect's rule by watching it run, and verify it
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("which").required(true), after_help = "Examples:
  quarterstep suggest GAME.exe --effect 12 -o rule.yaml
  quarterstep suggest GAME.exe --all -o suggested
  quarterstep patch GAME.exe --rules suggested -o patched.exe")]
pub struct Args {
    #[command(flatten)]
    plan: PlanArgs,
    /// The effect's id, or a scenario's name
    #[arg(long, value_name = "ID|NAME", group = "which", value_parser = wanted)]
    effect: Option<Wanted>,
    /// Every effect that the exe has, and every scenario. Those that have a file in the folder are skipped
    #[arg(long, group = "which", requires = "output")]
    all: bool,
    /// The rule's file, or with --all a folder. Without it, the rule is printed
    #[arg(short, long, value_name = "RULE.yaml|DIR")]
    output: Option<PathBuf>,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
}

fn wanted(text: &str) -> Result<Wanted, &'static str> {
    let Ok(id) = parse_number(text) else { return Ok(Wanted::Scenario(text.to_owned())) };
    id.try_into().map(Wanted::Effect).map_err(|_| "an id is not negative")
}

pub fn run(args: &Args) -> Result<()> {
    let image = Image::open(&args.plan.exe)?;
    let suggester = Suggester::new(&image, &args.plan.selection())?;
    match (&args.effect, &args.output) {
        (Some(wanted), _) => one(args, &suggester, wanted),
        (None, folder) => all(&suggester, folder.as_ref().expect("--all requires it"), args.force),
    }
}

fn one(args: &Args, suggester: &Suggester<'_>, wanted: &Wanted) -> Result<()> {
    let inputs: Vec<_> = suggester.inputs.iter().chain([&args.plan.exe]).cloned().collect();
    args.output.iter().try_for_each(|file| check_destination(file, &inputs, args.force))?;
    let suggestion = suggester.suggest(wanted)?.map_err(|NoRule { grade, reason }| {
        let what = if grade == Grade::CouldNotRun { "could not run" } else { "gets no rule" };
        Error::refused(format!("effect {wanted} {what}: {reason}")).help("a patch still blends it, at the right speed")
    })?;
    match &args.output {
        Some(file) => write_file(file, suggestion.text.as_bytes(), &inputs, args.force)?,
        None => print(&suggestion.text)?,
    }
    say(format!("effect {wanted}: {}", suggestion.summary));
    suggestion.left.iter().for_each(|why| say(format!("  not smooth: {why}")));
    args.output.iter().for_each(|file| say(format!("wrote {}", file.display())));
    Ok(())
}

fn all(suggester: &Suggester<'_>, folder: &Path, force: bool) -> Result<()> {
    let all = suggester.everything()?;
    let style =
        ProgressStyle::with_template("suggesting {bar:30} {pos}/{len} effects, {eta} left").expect("it is well formed");
    let bar = ProgressBar::new(all.len() as u64).with_style(style);
    let progress = |entry: &Entry| {
        bar.inc(1);
        if entry.is_kept {
            bar.reset_eta();
        } else if bar.is_hidden() {
            say(format!("[{}/{}] effect {}: {}", bar.position(), all.len(), entry.wanted, grade_of(entry)));
        }
    };
    let entries = suggest_all(suggester, &all, folder, force, &progress);
    bar.finish_and_clear();
    let entries = entries?;
    print(&table(&entries))?;
    match entries.iter().filter(|entry| entry.is_kept).count() {
        0 => {}
        kept => say(format!("{kept} of {} effects had a file already; --force does them again", entries.len())),
    }
    if entries.iter().all(|entry| matches!(entry.grade, Some(Grade::NoGain | Grade::CouldNotRun))) {
        let why =
            if entries.is_empty() { "the harness finds no effect and has no scenario" } else { "nothing got a rule" };
        return Err(Error::refused(why).help("a patch still plays every effect at the right speed"));
    }
    say(format!("use the rules with `quarterstep patch GAME.exe --rules {}`", folder.display()));
    Ok(())
}

fn grade_of(entry: &Entry) -> String {
    entry.grade.map_or("kept".to_owned(), |grade| grade.to_string())
}

/// Each effect, then how many have each grade.
fn table(entries: &[Entry]) -> String {
    let mut text = String::from("effect  result\n");
    for entry in entries {
        let _ = writeln!(text, "{:>6}  {:13}  {}", entry.wanted, grade_of(entry), entry.remark);
    }
    text.push('\n');
    for grade in Grade::ALL {
        let _ = writeln!(text, "{:6}  {grade}", entries.iter().filter(|entry| entry.grade == Some(grade)).count());
    }
    text
}
