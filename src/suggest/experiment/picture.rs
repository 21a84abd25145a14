//! Compares what two calls of a task drew.

use crate::verify::{Packet, Shape};

/// No unit of a moving field takes a corner further than this many pixels.
const FAR: f32 = 8.0;
/// Nor does it change a colour or a texture coordinate by this much.
const ABRUPT: u8 = 16;

/// A call's packets, or none if it faulted.
#[derive(Default)]
pub struct Picture(pub Option<Vec<Packet>>);

impl PartialEq for Picture {
    fn eq(&self, other: &Picture) -> bool {
        self.pairs(other).is_some_and(|mut pairs| pairs.all(|(a, b)| a.data == b.data))
    }
}

impl Picture {
    pub fn len(&self) -> usize {
        self.0.as_ref().map_or(0, Vec::len)
    }

    /// Their packets side by side, if they have as many.
    fn pairs<'a>(&'a self, other: &'a Picture) -> Option<impl Iterator<Item = (&'a Packet, &'a Packet)>> {
        let (ours, theirs) = (self.0.as_ref()?, other.0.as_ref()?);
        (ours.len() == theirs.len()).then(|| ours.iter().zip(theirs))
    }

    /// Whether they have the same polygons, whatever lies in the packets' padding.
    pub fn looks_like(&self, other: &Picture) -> bool {
        let look = |packet: &Packet| packet.shape.as_ref().map(|shape| (shape.colour, shape.corners.clone()));
        self.pairs(other).is_some_and(|mut pairs| pairs.all(|(a, b)| look(a) == look(b)))
    }

    /// Whether `other` is this picture, barely moved or faded.
    pub fn is_next_to(&self, other: &Picture) -> bool {
        let is_close = |(a, b): (&Packet, &Packet)| {
            let moves: Vec<f32> = corners(a).zip(corners(b)).map(|(a, b)| (a - b).abs()).collect();
            let abrupt =
                a.data.iter().zip(&b.data).filter(|(a, b)| a.wrapping_sub(**b).min(b.wrapping_sub(**a)) >= ABRUPT);
            // A coordinate that has moved accounts for one such byte.
            a.data.len() == b.data.len()
                && moves.iter().all(|&pixels| pixels <= FAR)
                && abrupt.count() <= moves.iter().filter(|&&pixels| pixels >= 1.0).count()
        };
        self.pairs(other).is_some_and(|mut pairs| pairs.all(is_close))
    }

    /// A name for what differs in `other`, if its corners are the same.
    pub fn kind_of_change(&self, other: &Picture) -> Option<&'static str> {
        let is_still = self.pairs(other)?.all(|(a, b)| corners(a).eq(corners(b)));
        is_still.then(|| if self.looks_like(other) { "surface" } else { "fade" })
    }

    /// How far its average colour is from the other's.
    pub fn colour_distance(&self, other: &Picture) -> f32 {
        let average = |picture: &Picture, channel: usize| {
            let shapes: Vec<&Shape> = picture.0.iter().flatten().flat_map(|packet| &packet.shape).collect();
            shapes.iter().map(|shape| f32::from(shape.colour[channel])).sum::<f32>() / shapes.len().max(1) as f32
        };
        (0..3).map(|channel| (average(self, channel) - average(other, channel)).abs()).sum()
    }
}

fn corners(packet: &Packet) -> impl Iterator<Item = f32> {
    packet.shape.iter().flat_map(|shape| shape.corners.as_flattened()).copied()
}
