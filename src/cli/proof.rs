//! Verification as the commands share it.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::{console, say};
use crate::Result;
use crate::fallback::{Planned, Proof};
use crate::pe::Image;
use crate::rules::{LeftOut, RuleSet};
use crate::verify::{self, Options, Verdict};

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

/// Verifies before `patch`, `package` or `install` writes anything, and leaves out or refuses what does not pass.
pub fn before_writing(planned: &mut Planned) -> Result<Proof> {
    let known = planned.rules.left_out.len();
    let proof = planned.prove(&with_progress)?;
    say_left_out(&planned.rules.left_out[known..]);
    if let Err(refusal) = proof.accept(&planned.rules) {
        say(proof.verdict.to_string().trim_end());
        return Err(refusal);
    }
    say(format!("{}{}", proof.verdict, proof.verdict.summary()));
    Ok(proof)
}

/// Says which rules a patch goes on without, and why.
pub fn say_left_out(rules: &[LeftOut]) {
    rules.iter().for_each(|it| say(console::printable(&format!("Left out `{}`: {}.", it.rule, it.reason))));
}
