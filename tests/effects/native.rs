//! The patched stand-in, run as a Windows program.

use std::path::Path;

use crate::support::{self, Cast, VARIANTS, run, wine};
use crate::{EFFECTS, Patched, UNRULED};

const WRITES_VIDEO_MEMORY: u32 = 125;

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
            let (stock, trace) = (Cast::parse(&stock), Cast::parse(&trace));
            assert_eq!(trace.events, stock.events, "effect {effect} on {variant}");

            // A blended frame ends on the stock picture, but for what acts on video memory. An exact one starts on it.
            let stock_tick = if UNRULED.contains(&effect) { 3 } else { 0 };
            let shown: Vec<_> = trace.pictures.iter().copied().skip(stock_tick).step_by(4).collect();
            assert!(effect == WRITES_VIDEO_MEMORY || shown == stock.pictures, "effect {effect} on {variant}");
            let drew = |cast: &Cast<'_>| cast.pictures.iter().filter(|picture| !picture.starts_with("0 ")).count();
            assert!(drew(&stock) > 20, "effect {effect} draws");
            assert_eq!(drew(&trace), 4 * drew(&stock), "effect {effect} on {variant} flickers");
        }
    }
}
