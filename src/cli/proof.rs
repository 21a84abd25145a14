//! Verification as the commands share it.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::{Planned, say};
use crate::pe::Image;
use crate::rules::RuleSet;
use crate::verify::{self, Options, Status, Verdict};
use crate::{Error, Result};

/// A run that ends sooner than this shows no progress.
const QUIET_FOR: Duration = Duration::from_millis(500);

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
pub fn before_writing(planned: &Planned, patched: &Image) -> Result<String> {
    let verdict = with_progress(&planned.rules, &planned.image, patched, Options::default())?;
    let summary = verdict.summary();
    if verdict.status == Status::Failed {
        say(verdict.to_string().trim_end());
        return Err(Error::refused(format!("{summary}; nothing was written"))
            .help("correct the rule, leave it out with --without, or write the patch anyway with --no-verify"));
    }
    say(format!("{verdict}{summary}"));
    Ok(summary)
}
