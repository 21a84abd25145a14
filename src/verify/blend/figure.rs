//! A figure is one polygon, line or rectangle of a blended frame, with the numbers that a blend may move.

use std::ops::Range;

use super::lineup::Lineup;
use super::surfaces::{self, Edge};
use crate::verify::Subject;
use crate::verify::polygon::{Command, Polygon};
use crate::verify::recording::{Owner, Packet, Tick};
use crate::verify::verdict::Focus;

/// Four corners, four colours, four texels and four depths, as the packet holds them. A figure with fewer corners repeats its last.
pub type Points = [i32; DEPTHS.end];
pub const CORNERS: Range<usize> = 0..8;
pub const COLOURS: Range<usize> = 8..20;
pub const TEXELS: Range<usize> = 20..28;
pub const DEPTHS: Range<usize> = 28..32;
/// A depth past this is stale memory, which the packet does not use.
const MAX_DEPTH: u32 = 1 << 24;

pub struct Figure {
    /// Its packet's index in the stock frame.
    pub packet: usize,
    pub owner: Owner,
    /// The place in the code that drew it, and its mesh or else its shape.
    pub part: (u32, u32),
    /// Whether its task built it with no drawing function.
    pub has_no_pose: bool,
    /// As the game drew it.
    pub points: Points,
    pub polygon: Polygon,
    /// As each tick between frames shows it, the furthest from the frame first. Empty if it holds.
    pub ticks: Vec<Points>,
    /// The figure of the last frame that its ticks lead from.
    pub origin: Option<usize>,
    /// A bit for each edge that a neighbour shares.
    pub shared_edges: u8,
    /// Each of those edges that parts from its neighbour's between frames, with that one.
    pub partings: Vec<[Edge; 2]>,
    pub is_torn: bool,
    /// What it is taken to have been in the last frame and in the one before, and to be in the next.
    pub earlier: Option<Box<Polygon>>,
    pub earliest: Option<Box<Polygon>>,
    pub later: Option<Box<Polygon>>,
    /// Whether the ticks lead to it evenly from `earlier`, and whether they do not move at all.
    pub is_smooth: bool,
    pub is_held: bool,
    /// Its index among the trails that are kept for a report.
    pub trail: Option<usize>,
}

pub fn read(subject: &Subject<'_>, stock: &Tick, commands: &[Vec<Command<'_>>], lineup: &Lineup<'_>) -> Vec<Figure> {
    let depths = subject.harness.packets.as_ref().and_then(|keys| keys.depths).unwrap_or(0);
    let (mut figures, things) = (Vec::with_capacity(lineup.repeated.len()), stock.things_of_packets());
    for (place, &index) in lineup.repeated.iter().enumerate() {
        let (packet, thing) = (&stock.packets[index], things[index].map(|thing| &stock.things[thing]));
        for command in &commands[index] {
            let points_of = |packet: &Packet| {
                let mut points = [0; DEPTHS.end];
                command.read_points(&packet.data, &mut points[..DEPTHS.start]);
                for (depth, &bytes) in points[DEPTHS].iter_mut().zip(packet.context.as_chunks().0).take(depths) {
                    *depth = i32::from_le_bytes(bytes);
                }
                points
            };
            let Some(polygon) = command.polygon(&packet.data) else { continue };
            let mut ticks: Vec<Points> = lineup.between.iter().map(|packets| points_of(packets[place])).collect();
            let points = points_of(packet);
            if ticks.iter().chain([&points]).flat_map(|it| &it[DEPTHS]).any(|it| it.unsigned_abs() > MAX_DEPTH) {
                ticks.iter_mut().for_each(|tick| tick[DEPTHS].copy_from_slice(&points[DEPTHS]));
            }
            if ticks.iter().all(|tick| *tick == points) {
                ticks.clear();
            }
            figures.push(Figure {
                packet: index,
                owner: stock.owner_of(packet.call),
                part: thing.map_or((0, polygon.shape), |thing| (thing.site, thing.what)),
                has_no_pose: thing.is_none(),
                points,
                polygon,
                ticks,
                origin: None,
                shared_edges: 0,
                partings: Vec::new(),
                is_torn: false,
                earlier: None,
                earliest: None,
                later: None,
                is_smooth: false,
                is_held: false,
                trail: None,
            });
        }
    }
    surfaces::note_shared_edges(&mut figures);
    figures
}

impl Figure {
    /// As the frame's first tick shows it.
    pub fn first(&self) -> &Points {
        self.ticks.first().unwrap_or(&self.points)
    }

    pub fn moves(&self, numbers: Range<usize>) -> bool {
        self.ticks.iter().any(|tick| tick[numbers.clone()] != self.points[numbers.clone()])
    }

    /// Where one of its numbers was in the last frame, by its first tick, and how far off rounding may leave that.
    pub fn start_of(&self, number: usize) -> (i32, i32) {
        let (back, ticks) = (self.first()[number] - self.points[number], self.ticks.len().max(1) as i32);
        (self.points[number] + back + back / ticks, 2 + back.abs() / 1024)
    }

    /// Whether the numbers from `first` on go evenly from `start` to the frame's, to within rounding.
    pub fn comes_from(&self, first: usize, start: &[i32]) -> bool {
        self.keeps_to_the_way(first, start, 0)
    }

    /// Whether its corners and colours go evenly from those of `other`, give or take a tenth of the longest step of each.
    pub fn glides_from(&self, other: &Figure) -> bool {
        [CORNERS, COLOURS].into_iter().all(|numbers| {
            let longest = numbers.clone().map(|at| self.points[at].abs_diff(other.points[at])).max().unwrap_or(0);
            self.keeps_to_the_way(numbers.start, &other.points[numbers], (longest / 10).into())
        })
    }

    fn keeps_to_the_way(&self, first: usize, start: &[i32], slack: i64) -> bool {
        let ticks = if self.ticks.is_empty() { std::slice::from_ref(&self.points) } else { &self.ticks };
        let ratio = ticks.len() as i64 + 1;
        start.iter().zip(first..).all(|(&start, at)| {
            let (end, way) = (i64::from(self.points[at]), i64::from(start) - i64::from(self.points[at]));
            let allowed = ratio * (1 + slack + way.abs() / 4096);
            let error = |(tick, left): (&Points, i64)| (ratio * (i64::from(tick[at]) - end) - left * way).abs();
            ticks.iter().zip((1..ratio).rev()).map(error).all(|error| error <= allowed)
        })
    }

    /// What one of its numbers is called.
    pub fn name_of(&self, number: usize) -> String {
        let (corner, what) = match number {
            _ if CORNERS.contains(&number) => (number / 2, ["x", "y"][number % 2]),
            _ if TEXELS.contains(&number) => ((number - TEXELS.start) / 2, ["u", "v"][number % 2]),
            _ if DEPTHS.contains(&number) => (number - DEPTHS.start, "depth"),
            _ => ((number - COLOURS.start) / 3, ["red", "green", "blue"][(number - COLOURS.start) % 3]),
        };
        format!("corner {corner}'s {what} of packet {}", self.packet)
    }

    /// One of its numbers on each tick.
    pub fn values(&self, number: usize) -> impl Iterator<Item = i32> {
        self.ticks.iter().chain([&self.points]).map(move |tick| tick[number])
    }

    pub fn focus(&self, number: usize) -> Focus {
        let patched = self.values(number).map(|value| Some(value as f32)).collect();
        Focus::Values { name: self.name_of(number), stock: vec![Some(self.points[number] as f32)], patched }
    }
}
