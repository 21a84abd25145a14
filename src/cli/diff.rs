//! `quarterstep diff`.

use super::{PlanArgs, Planned, console, print};
use crate::Result;
use crate::diff::{self, Diff};

/// Show what the rules would change. Nothing is written
#[derive(clap::Args)]
#[command(after_help = "Examples:
  quarterstep diff GAME.exe
  quarterstep diff GAME.exe --summary
  quarterstep diff GAME.exe --show my-spell
  quarterstep diff GAME.exe --rules my-spell.yaml --code
  quarterstep diff GAME.exe --fps 120 --format html > diff.html")]
pub struct Args {
    #[command(flatten)]
    plan: PlanArgs,
    #[command(flatten)]
    view: View,
}

/// How to show a diff.
#[derive(clap::Args)]
pub struct View {
    /// The form of the diff
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Also list the new hook code
    #[arg(long)]
    code: bool,
    /// Show only the summary: a line for each rule, what is left out, and the totals
    #[arg(long, conflicts_with = "code")]
    summary: bool,
    /// Show only the rule with this name; repeatable. The others still apply
    #[arg(long, value_name = "NAME")]
    show: Vec<String>,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Html,
}

pub fn run(args: &Args) -> Result<()> {
    args.view.show(&args.plan.preview()?)
}

impl View {
    /// Prints the diff of `planned`.
    pub fn show(&self, planned: &Planned) -> Result<()> {
        let mut diff = Diff::new(&planned.rules, &planned.image, &planned.plan, self.code);
        if !self.show.is_empty() {
            diff.keep_only_rules(&self.show)?;
        }
        if self.summary {
            diff.keep_only_summary();
        }
        print(&match self.format {
            Format::Text => diff::text(&diff, console::shows_colour()),
            Format::Json => diff::json(&diff),
            Format::Html => crate::report::page("The patch", &diff, None),
        })
    }
}
