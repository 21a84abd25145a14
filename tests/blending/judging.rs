//! Judges the patched game's ticks by the stock game's frames and the true identity of each packet.

use std::collections::{HashMap, HashSet};
use std::iter::zip;

use crate::playing::{Identity, Packet, Play};

type Corner = [i32; 2];

/// A packet's first polygon or line, read by the GPU's own rules and not by the profile's table.
#[derive(Default)]
struct Figure {
    corners: Vec<Corner>,
    colours: Vec<u32>,
    /// The packet, with those cleared.
    rest: Vec<u32>,
    touches_video_memory: bool,
}

fn figure(packet: &Packet) -> Figure {
    let mut figure = Figure { rest: packet.words.clone(), ..Figure::default() };
    let is_mode = |word: &&u32| matches!(*word >> 24, 0 | 0xE1 | 0xE2);
    let mut at = packet.words.iter().take_while(is_mode).count();
    let Some(code) = packet.words.get(at).map(|word| word >> 24) else { return figure };
    figure.touches_video_memory = matches!(code, 2 | 0x80..);
    let corners = match code {
        0x20..0x40 => 3 + (code >> 3 & 1),
        0x40..0x60 => 2,
        0x60..0x80 => 1,
        _ => 0,
    };
    for corner in 0..corners {
        if corner == 0 || code & 0x10 != 0 {
            figure.colours.push(packet.words[at] & 0xFF_FFFF);
            figure.rest[at] &= 0xFF00_0000;
            at += 1;
        }
        figure.corners.push([0, 16].map(|shift| i32::from((packet.words[at] >> shift) as i16)));
        figure.rest[at] = 0;
        at += 1 + usize::from(code < 0x40 && code & 4 != 0);
    }
    figure
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Score {
    /// Packets that were in the frame before too.
    pub pairs: u64,
    /// Of those, the ones that moved or faded, and the ones that did so evenly on every tick.
    pub moving: u64,
    pub smooth: u64,
    /// Packets that were moved from where another one was.
    pub wrong: u64,
    /// Corners that one model's faces share, and that come apart on some tick.
    pub cracks: u64,
    /// The most instructions that a tick took, and the packets of that tick.
    pub busiest: (u64, usize),
}

impl Score {
    pub fn share(&self) -> f64 {
        self.smooth as f64 / self.moving as f64
    }

    pub fn and(self, other: Score) -> Score {
        Score {
            pairs: self.pairs + other.pairs,
            moving: self.moving + other.moving,
            smooth: self.smooth + other.smooth,
            wrong: self.wrong + other.wrong,
            cracks: self.cracks + other.cracks,
            busiest: self.busiest.max(other.busiest),
        }
    }
}

impl std::fmt::Display for Score {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Score { pairs, wrong, cracks, busiest: (cost, packets), .. } = self;
        write!(f, "share {:.3}; {wrong} wrong of {pairs} pairs; {cracks} cracks; ", self.share())?;
        write!(f, "{cost} instructions for {packets} packets, {} each", cost / (*packets).max(1) as u64)
    }
}

/// Panics unless the events are the stock ones, each tick has the frame's packets with only their corners, colours and
/// depths changed, and the last tick is the stock picture.
pub fn score(stock: &Play, patched: &Play, ratio: usize) -> Score {
    let events = |play: &Play| {
        play.output.lines().map(|line| line.split(" packets=").next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(events(stock), events(patched));
    assert_eq!(patched.ticks.len(), ratio * stock.ticks.len());
    let busiest = patched.ticks.iter().map(|tick| (tick.cost, tick.packets.len())).max().unwrap();
    let mut score = Score { busiest, ..Score::default() };
    let mut earlier = HashMap::new();
    for (number, (frame, ticks)) in zip(&stock.ticks, patched.ticks.chunks(ratio)).enumerate() {
        let now: Vec<_> = frame.packets.iter().map(figure).collect();
        let repeated = repeated(&now);
        let shown: Vec<Vec<Figure>> = (0..ratio)
            .map(|tick| {
                let packets = &ticks[tick].packets;
                assert_eq!(packets.len(), if tick == 0 { now.len() } else { repeated.len() }, "frame {number}");
                let figures: Vec<_> = packets.iter().map(figure).collect();
                let mut each =
                    (0..).zip(figures).filter(|(index, _)| tick > 0 || repeated.binary_search(index).is_ok());
                each.by_ref().map(|(_, figure)| figure).collect()
            })
            .collect();
        for index in (0..now.len()).filter(|index| repeated.binary_search(index).is_err()) {
            assert_eq!(ticks[0].packets[index].words, frame.packets[index].words, "frame {number}");
        }
        let origins: HashSet<_> = earlier.values().filter_map(|it: &Figure| it.corners.first().copied()).collect();
        let mut joints = HashMap::new();
        for (place, &index) in repeated.iter().enumerate() {
            let (packet, last) = (&frame.packets[index], &ticks[ratio - 1].packets[place]);
            assert_eq!((&last.words, &last.depths), (&packet.words, &packet.depths), "frame {number}");
            let path: Vec<_> = shown.iter().map(|tick| &tick[place]).collect();
            assert!(path.iter().all(|it| it.rest == now[index].rest), "frame {number}: {packet:?}");
            let before = earlier.get(&packet.identity).filter(|it| it.corners.len() == now[index].corners.len());
            judge(&mut score, before, &path, &origins, &earlier);
            // Polylines are not blended, and are no part of a surface.
            let is_polyline = matches!(packet.words[0] >> 24 & 0xE8, 0x48);
            for (corner, &at) in now[index].corners.iter().enumerate().filter(|_| !is_polyline) {
                let model = Identity { face: 0, repeat: 0, ..packet.identity };
                let joint = (before.map(|it| it.corners[corner]), path[0].corners[corner]);
                joints.entry((model, at)).or_insert_with(Vec::new).push(joint);
            }
        }
        // Corners that were truly apart a frame ago may be so between the two.
        let was_joined = |ends: &&Vec<(Option<Corner>, Corner)>| {
            ends.iter().filter_map(|it| it.0).collect::<HashSet<_>>().len() == 1
        };
        score.cracks +=
            joints.values().filter(was_joined).filter(|ends| ends.iter().any(|it| it.1 != ends[0].1)).count() as u64;
        earlier = zip(&frame.packets, now).map(|(packet, figure)| (packet.identity, figure)).collect();
    }
    score
}

/// The packets that the ticks after the first should show: all but what acts on video memory or is drawn into it.
fn repeated(figures: &[Figure]) -> Vec<usize> {
    let sets_area = |figure: &Figure| {
        figure.touches_video_memory && figure.rest.iter().any(|word| matches!(word >> 24, 0xE3..=0xE6))
    };
    let areas: Vec<_> = (0..figures.len()).filter(|&index| sets_area(&figures[index])).collect();
    let is_enclosed = |index: &usize| areas.chunks_exact(2).any(|pair| (pair[0]..pair[1]).contains(index));
    (0..figures.len()).filter(|index| !figures[*index].touches_video_memory && !is_enclosed(index)).collect()
}

fn judge(
    score: &mut Score,
    before: Option<&Figure>,
    path: &[&Figure],
    origins: &HashSet<Corner>,
    earlier: &HashMap<Identity, Figure>,
) {
    let (now, ticks) = (path[path.len() - 1], path.len() as f64);
    let is_near = |from: i32, to: i32, shown: i32, tick: usize| {
        (f64::from(from) + f64::from(to - from) * (tick + 1) as f64 / ticks - f64::from(shown)).abs() <= 1.0
    };
    let comes_from = |from: &Figure| {
        path.iter().enumerate().all(|(tick, shown)| {
            let mut corners = zip(&from.corners, zip(&now.corners, &shown.corners));
            corners.all(|(from, (to, shown))| (0..2).all(|axis| is_near(from[axis], to[axis], shown[axis], tick)))
        })
    };
    let fades_from = |from: &Figure| {
        path.iter().enumerate().all(|(tick, shown)| {
            let channel = |colour: &u32, shift: u32| (colour >> shift & 0xFF) as i32;
            zip(&from.colours, zip(&now.colours, &shown.colours)).all(|(from, (to, shown))| {
                [0, 8, 16].iter().all(|&at| is_near(channel(from, at), channel(to, at), channel(shown, at), tick))
            })
        })
    };
    let has_moved = path[0].corners != now.corners;
    if let Some(before) = before.filter(|it| !it.corners.is_empty()) {
        let moves = before.corners != now.corners || before.colours != now.colours;
        score.pairs += 1;
        score.moving += u64::from(moves);
        score.smooth += u64::from(moves && comes_from(before) && fades_from(before));
        if comes_from(before) {
            return;
        }
    }
    // A face with no partner may follow its neighbours. It is wrongly paired if all of it comes from another packet.
    if has_moved {
        let back = |axis: usize| {
            now.corners[0][axis]
                - (f64::from(now.corners[0][axis] - path[0].corners[0][axis]) * ticks / (ticks - 1.0)) as i32
        };
        let is_known = (-3..=3).any(|x| (-3..=3).any(|y| origins.contains(&[back(0) + x, back(1) + y])));
        let is_origin = |other: &Figure| other.corners.len() == now.corners.len() && comes_from(other);
        score.wrong += u64::from(is_known && earlier.values().any(is_origin));
    }
}
