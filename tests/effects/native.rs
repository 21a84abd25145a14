//! The patched stand-in, run as a Windows program.

use std::path::Path;

use crate::support::{self, VARIANTS, run, wine};
use crate::{EFFECTS, Patched, UNRULED};

fn cast(exe: &Path, effect: u32, more: &[&str]) -> String {
    let effect = effect.to_string();
    run(wine(exe)
        .args(["cast", "--fast", "--effect", &effect, "--seed", "7", "--actions", "2", "--targets", "2"])
        .args(more))
}

impl Patched {
    /// What the patched exe prints under Wine for a cast of `effect`, with a line for each tick.
    pub fn cast(&self, effect: u32) -> String {
        let folder = tempfile::tempdir().unwrap();
        let exe = folder.path().join("patched.exe");
        std::fs::write(&exe, self.image.bytes()).unwrap();
        cast(&exe, effect, &["--ticks"])
    }
}

#[test]
fn every_effect_prints_the_stock_trace_with_three_more_pictures_a_frame() {
    let variants = if support::full_sweep() { &VARIANTS[..] } else { &VARIANTS[..1] };
    for variant in variants {
        let patched = Patched::new(variant, 60, &[], None);
        for effect in EFFECTS.map(|(_, id)| id).into_iter().chain(UNRULED) {
            let stock = cast(&support::stand_in(variant), effect, &[]);
            let trace = patched.cast(effect);
            let (ticks, frames): (Vec<_>, Vec<_>) = trace.lines().partition(|line| line.starts_with("tick"));
            assert_eq!(frames, stock.lines().collect::<Vec<_>>(), "effect {effect} on {variant}");

            let drew = |lines: &[&str]| {
                lines.iter().filter(|line| line.contains("links=") && !line.contains("links=0 ")).count()
            };
            assert!(drew(&frames) > 20, "effect {effect} draws");
            assert_eq!(drew(&ticks), 3 * drew(&frames), "effect {effect} on {variant} flickers");
        }
    }
}
