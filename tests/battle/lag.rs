//! Which moment of the stock battle each tick should show, where blended packets make the scene lag.

use crate::trace::{Picture, Scene};

/// A camera that moves further than this in one frame has been cut.
pub const CUT: i64 = 1500;
pub const CAMERA: [&str; 5] = ["eye", "target", "zoom", "roll", "homing"];
/// The stand-in's effects that no rule describes.
const UNRULED: [u32; 2] = [125, 185];

pub fn has_unruled_packets(frame: &Picture) -> bool {
    UNRULED.contains(&frame.effect) && frame.items.contains_key("effect")
}

pub fn camera_of(picture: &Picture) -> Vec<i64> {
    CAMERA.iter().flat_map(|item| picture.numbers(item).expect("every picture has a view")).collect()
}

pub fn is_cut(from: &Picture, to: &Picture) -> bool {
    camera_of(from).iter().zip(camera_of(to)).any(|(from, to)| (to - from).abs() > CUT)
}

/// A real tick that lags draws the entities twice, and shows the second picture.
pub fn draws_twice(tick: &Picture) -> bool {
    tick.items.get("e0").is_some_and(|values| values.len() == 2)
}

/// One battle's frames.
pub struct Lag {
    /// Whether each starts with the lag, and whether it ends with it.
    frames: Vec<(bool, bool)>,
    ratio: usize,
}

impl Lag {
    /// A lag must begin with an unruled effect's first packets, and last as long as they do. It lasts until the effect
    /// ends, which only the patched game's own pictures tell.
    pub fn of(stock: &Scene, patched: &Scene, ratio: usize, blends: bool) -> Lag {
        let real: Vec<_> = patched.pictures.iter().step_by(ratio).collect();
        let mut frames = Vec::<(bool, bool)>::new();
        for (number, frame) in stock.pictures.iter().enumerate() {
            let lagged = frames.last().is_some_and(|last| last.1);
            let goes_on = lagged && real.get(number + 1).is_some_and(|next| draws_twice(next));
            let starts_lagging = lagged && !is_cut(&stock.pictures[number - 1], frame);
            frames.push((starts_lagging, blends && has_unruled_packets(frame) || goes_on));
        }
        Lag { frames, ratio }
    }

    pub fn touches(&self, frame: usize) -> bool {
        self.frames.get(frame).is_some_and(|&(starts, ends)| starts || ends)
    }

    /// What the tick with this index shows, in frames from its own frame's picture.
    pub fn moment(&self, index: usize) -> f64 {
        let (tick, ticks) = ((index % self.ratio) as f64, self.ratio as f64);
        let shown = match self.frames.get(index / self.ratio) {
            Some((true, true)) => tick - (ticks - 1.0),
            Some((false, true)) => tick / ticks,
            Some((true, false)) => 2.0 * tick - (ticks - 1.0),
            _ => tick,
        };
        shown / ticks
    }
}
