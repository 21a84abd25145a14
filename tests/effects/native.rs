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

#[test]
fn every_effect_prints_the_stock_trace_with_three_more_pictures_a_frame() {
    let variants = if support::full_sweep() { &VARIANTS[..] } else { &VARIANTS[..1] };
    for variant in variants {
        let folder = tempfile::tempdir().unwrap();
        let patched = folder.path().join("patched.exe");
        std::fs::write(&patched, Patched::new(variant, 60, &[]).image.bytes()).unwrap();
        for effect in EFFECTS.map(|(_, id)| id).into_iter().chain(UNRULED) {
            let stock = cast(&support::stand_in(variant), effect, &[]);
            let trace = cast(&patched, effect, &["--ticks"]);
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
