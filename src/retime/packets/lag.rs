//! The moments that the scene shows while it keeps in step with blended packets.

use crate::Result;
use crate::plan::Builder;
use crate::rules::Names;

const SOURCE: &str = include_str!("../../../patches/lag.asm");
/// The weight of a whole frame is 1 shifted by this.
pub const WEIGHT_BITS: u32 = 24;
/// A dword that holds the mark of the last frame known to start with a cut.
pub const CUT_MARK: &str = "qs_cut_mark";
/// A dword that is 1 while a frame's first tick draws something again, as a held tick would.
pub const DRAWING_AGAIN: &str = "qs_drawing_again";

/// Adds `qs_lag_note` and `qs_lag_moment`.
pub fn install(ratio: u32, builder: &mut Builder<'_>) -> Result<()> {
    for label in ["qs_lag_mark", "qs_earlier_lag_mark", CUT_MARK, DRAWING_AGAIN] {
        builder.reserve(label, 4);
    }
    let text = format!("{SOURCE}align 4\nqs_moments:\n{}", moments(ratio));
    builder.add_text(&Names::default().with_numbers([("RATIO", ratio), ("WHOLE_WAY", 1 << WEIGHT_BITS)]), &text)
}

/// A row has the moment, in frames from this frame's picture, and then what share that is of the moment with no lag.
/// Where the moment is an earlier one, it has that twice.
fn moments(ratio: u32) -> String {
    let (ticks, lag) = (f64::from(ratio), f64::from(ratio - 1));
    let ways: [&dyn Fn(f64) -> f64; 4] =
        [&|tick| tick, &|tick| tick / ticks, &|tick| 2.0 * tick - lag, &|tick| tick - lag];
    let row = |shown: f64, tick: f64| {
        let share = if shown < 0.0 {
            shown / ticks
        } else if shown == tick {
            1.0
        } else {
            shown / tick
        };
        let [moment, share] = [shown / ticks, share].map(|it| (it * f64::from(1 << WEIGHT_BITS)).round() as i32);
        format!("dd {moment}, {share}\n")
    };
    ways.iter().flat_map(|way| (0..ratio).map(f64::from).map(|tick| row(way(tick), tick))).collect()
}
