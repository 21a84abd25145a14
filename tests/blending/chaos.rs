//! Effects that mislead every one of the blender's guesses. They may hold, but must not fault, hang or cost much more.

use crate::Patched;
use crate::effects::{builds_and_rates, generated, scores};
use crate::support::full_sweep;

/// In instructions for each packet.
const MAX_COST: u64 = 1500;

fn effect(seed: u64) -> String {
    let start = format!("chaos_seed = {seed}; return begin(cast, chaos_script, sizeof(Owner));");
    format!("{}CODE Queue *effect_{seed}_init(Cast *cast) {{ {start} }}\n", include_str!("chaos.c"))
}

/// A score also checks every tick's packets against the stock ones.
#[test]
fn a_frame_ends_as_the_stock_one_whatever_is_drawn() {
    let count = if full_sweep() { 100 } else { 16 };
    for ((variant, fps), first) in builds_and_rates().zip((1..).step_by(count)) {
        let (stock, effects) = generated(variant, first..first + count as u64, effect);
        for score in scores(&Patched::with(&stock, fps, &[]), &effects) {
            let (cost, packets) = score.busiest;
            assert!(score.smooth > 0 && cost <= MAX_COST * packets as u64, "{variant} at {fps}: {score}");
        }
    }
}
