//! Judges the ticks by the stock game's frames and the true identity of each packet, which the stand-in tells.
//!
//! It reads packets by the GPU's own rules, and shares no logic with the patch or with `verify`.

use std::collections::HashMap;
use std::fmt;
use std::iter::zip;

use crate::playing::{Packet, Play};

/// The coordinates and colours of a packet's first polygon or line.
fn numbers(packet: &Packet) -> Vec<i32> {
    let mut words = packet.words.iter().copied().skip_while(|word| matches!(word >> 24, 0 | 0xE1 | 0xE2)).peekable();
    let code = words.peek().map_or(0, |word| word >> 24);
    let corners = match code {
        0x20..0x40 => 3 + (code >> 3 & 1),
        0x40..0x48 | 0x50..0x58 => 2,
        _ => 0,
    };
    let mut numbers = Vec::new();
    for corner in 0..corners {
        if corner == 0 || code & 0x10 != 0 {
            numbers.extend(words.next().unwrap().to_le_bytes()[..3].iter().map(|&level| i32::from(level)));
        }
        let place = words.next().unwrap();
        numbers.extend([place as i16, (place >> 16) as i16].map(i32::from));
        if code < 0x40 && code & 4 != 0 {
            words.next();
        }
    }
    numbers
}

#[derive(Clone, Copy, Default)]
pub struct Score {
    /// The packets that move or fade on their way to the next frame.
    pub moving: u32,
    /// Those that cover their share of that way on every tick.
    pub smooth: u32,
}

impl Score {
    pub fn share(self) -> f64 {
        f64::from(self.smooth) / f64::from(self.moving)
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.3} of {} moving packets", self.share(), self.moving)
    }
}

/// Panics unless the events and random numbers are the stock ones, and each frame's first tick is the stock picture.
pub fn score(stock: &Play, patched: &Play, ratio: usize) -> Score {
    let events = |play: &Play| {
        play.output.lines().map(|line| line.split(" packets=").next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(events(stock), events(patched));
    assert_eq!(patched.ticks.len(), ratio * stock.ticks.len());
    let mut score = Score::default();
    for (number, (frames, ticks)) in zip(stock.ticks.windows(2), patched.ticks.chunks(ratio)).enumerate() {
        let words = |packets: &[Packet]| packets.iter().map(|it| (numbers(it), it.words.len())).collect::<Vec<_>>();
        assert_eq!(words(&frames[0].packets), words(&ticks[0].packets), "frame {number}");
        let acts_once =
            |packet: &Packet| matches!(packet.words.first().map(|it| it >> 24), Some(2 | 0x80..0xE1 | 0xE3..));
        if frames[0].packets.iter().any(acts_once) {
            assert!(!ticks[1..].iter().flat_map(|tick| &tick.packets).any(acts_once), "frame {number}");
            continue;
        }
        assert!(ticks.iter().all(|tick| tick.packets.len() == frames[0].packets.len()), "frame {number}");
        let next: HashMap<_, _> = frames[1].packets.iter().map(|packet| (packet.identity, numbers(packet))).collect();
        for (index, packet) in frames[0].packets.iter().enumerate() {
            let from = numbers(packet);
            let Some(to) = next.get(&packet.identity).filter(|to| to.len() == from.len() && **to != from) else {
                continue;
            };
            let is_on_its_way = |tick: usize| {
                let due = zip(&from, to)
                    .map(|(from, to)| f64::from(*from) + f64::from(to - from) * tick as f64 / ratio as f64);
                zip(due, numbers(&ticks[tick].packets[index])).all(|(due, shown)| (due - f64::from(shown)).abs() <= 1.0)
            };
            score.moving += 1;
            score.smooth += u32::from((1..ratio).all(is_on_its_way));
        }
    }
    score
}
