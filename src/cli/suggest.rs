//! `quarterstep suggest`.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};

use super::{PlanArgs, print, say};
use crate::error::ErrorKind;
use crate::expr::parse_number;
use crate::output::{check_destination, write_file};
use crate::pe::Image;
use crate::suggest::{Entry, Grade, Suggester, suggest_all};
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
    /// The effect's id
    #[arg(long, value_name = "ID", group = "which", value_parser = id)]
    effect: Option<u32>,
    /// Every effect that the exe has. Those that have a file in the folder are skipped
    #[arg(long, group = "which", requires = "output")]
    all: bool,
    /// The rule's file, or with --all a folder. Without it, the rule is printed
    #[arg(short, long, value_name = "RULE.yaml|DIR")]
    output: Option<PathBuf>,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
}

fn id(text: &str) -> Result<u32, String> {
    parse_number(text).map_err(|error| error.message)?.try_into().map_err(|_| "an id is not negative".to_owned())
}

pub fn run(args: &Args) -> Result<()> {
    let image = Image::open(&args.plan.exe)?;
    let suggester = Suggester::new(&image, &args.plan.selection())?;
    match (args.effect, &args.output) {
        (Some(id), _) => one(args, &suggester, id),
        (None, folder) => all(&suggester, folder.as_ref().expect("--all requires it"), args.force),
    }
}

fn one(args: &Args, suggester: &Suggester<'_>, id: u32) -> Result<()> {
    let inputs: Vec<_> = suggester.inputs.iter().chain([&args.plan.exe]).cloned().collect();
    args.output.iter().try_for_each(|file| check_destination(file, &inputs, args.force))?;
    let suggestion = suggester.suggest(id).map_err(|error| match (error.kind, &error.help) {
        (ErrorKind::Refused, None) => Error::refused(format!("effect {id} could not run: {}", error.message))
            .help("it needs something that the harness lacks; without a rule, a patch replays it at the right speed"),
        _ => error,
    })?;
    match &args.output {
        Some(file) => write_file(file, suggestion.text.as_bytes(), &inputs, args.force)?,
        None => print(&suggestion.text)?,
    }
    say(format!("effect {id}: {}", suggestion.summary));
    suggestion.left.iter().for_each(|why| say(format!("  at the original rate: {why}")));
    args.output.iter().for_each(|file| say(format!("wrote {}", file.display())));
    Ok(())
}

fn all(suggester: &Suggester<'_>, folder: &Path, force: bool) -> Result<()> {
    let ids = suggester.effects()?;
    let style =
        ProgressStyle::with_template("suggesting {bar:30} {pos}/{len} effects, {eta} left").expect("it is well formed");
    let bar = ProgressBar::new(ids.len() as u64).with_style(style);
    let progress = |entry: &Entry| {
        bar.inc(1);
        if entry.is_kept {
            bar.reset_eta();
        } else if bar.is_hidden() {
            say(format!("[{}/{}] effect {}: {}", bar.position(), ids.len(), entry.id, grade_of(entry)));
        }
    };
    let entries = suggest_all(suggester, &ids, folder, force, &progress);
    bar.finish_and_clear();
    let entries = entries?;
    print(&table(&entries))?;
    match entries.iter().filter(|entry| entry.is_kept).count() {
        0 => {}
        kept => say(format!("{kept} of {} effects had a file already; --force does them again", entries.len())),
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
        let _ = writeln!(text, "{:6}  {:13}  {}", entry.id, grade_of(entry), entry.remark);
    }
    text.push('\n');
    for grade in Grade::ALL {
        let _ = writeln!(text, "{:6}  {grade}", entries.iter().filter(|entry| entry.grade == Some(grade)).count());
    }
    text
}
