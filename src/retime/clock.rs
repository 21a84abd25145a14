//! The count of ticks and frames that hooks go by.

use crate::plan::Builder;

/// A dword: 0 on a frame's first tick, when the game's code runs, then 1, 2 and so on.
pub const PHASE: &str = "qs_phase";
/// A dword that changes whenever a new frame begins. What was recorded under another value is stale.
pub const FRAME: &str = "qs_frame";
/// A dword that is 1 during a paced pass of the loop, and 0 at all other times.
pub const ACTIVE: &str = "qs_active";
/// A dword that is 1 during a fast-forwarded pass, which is its frame's first tick and also its last.
pub const RUSHING: &str = "qs_rushing";
/// A dword that counts the passes of a frame as the phase does, but also while the game is paused.
pub const BEAT: &str = "qs_beat";
/// A dword that is not 0 while this frame's picture holds replayed packets, which are already projected.
/// It is written by each real frame of the engine's tick, and is stale unless [`RECORDED_FRAME`] equals [`FRAME`].
pub const REPLAYING: &str = "qs_replaying";
/// A dword that is 1 if those packets are blended, and so move. It is written with [`REPLAYING`].
pub const BLENDING: &str = "qs_blending";
/// The value of [`FRAME`] when the engine's tick last ran for real.
pub const RECORDED_FRAME: &str = "qs_recorded_frame";

/// Which pacer some code goes by. The first has the labels above; each other has a copy of all but [`FRAME`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Clock(pub usize);

impl Clock {
    /// This clock's copy of `label`.
    pub fn label(self, label: &str) -> String {
        if self.0 == 0 { label.to_owned() } else { format!("{label}__{}", self.0 + 1) }
    }

    /// `text`, with this clock's copy of each label that `is_own` picks.
    pub fn adopt(self, text: &str, is_own: impl Fn(&str) -> bool) -> String {
        let is_letter = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let pieces = text.split_inclusive(|c| !is_letter(c)).map(|piece| {
            let (word, rest) = piece.split_at(piece.trim_end_matches(|c| !is_letter(c)).len());
            if is_own(word) { self.label(word) + rest } else { piece.to_owned() }
        });
        pieces.collect()
    }
}

/// Adds the clock's variables to the plan.
pub fn reserve(builder: &mut Builder<'_>) {
    for label in [PHASE, FRAME, RUSHING, REPLAYING, BLENDING, RECORDED_FRAME] {
        builder.reserve(label, 4);
    }
}

/// Assembly that ends a tick, changing only the flags. The pacer runs it, or else the engine's tick does.
pub fn advance(ratio: u32) -> String {
    format!(
        "inc dword ptr [{PHASE}]
        cmp dword ptr [{PHASE}], {ratio}
        jb same_frame
        mov dword ptr [{PHASE}], 0
        inc dword ptr [{FRAME}]
        same_frame:"
    )
}
