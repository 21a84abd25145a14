//! Turns a playback into what the page's player reads.

use std::io::Write;

use base64::Engine;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;

use super::plots::{self, Plotted};
use crate::verify::{Class, Kind, Moment, Playback, Recording, Shape, Thing, Tick, Verdict};

/// The size of a picture, in the units of its coordinates.
const SCREEN: [f32; 2] = [1920.0, 1280.0];
/// The share of all corners, at each edge, that may fall outside the picture.
const OUTLIERS: f32 = 0.015;
const DOT_COLOURS: [u32; 8] = [0x7CC4FF, 0xFFC857, 0xFF7B72, 0x7EE787, 0xD2A8FF, 0x56D4DD, 0xFFA1D0, 0xE6EDF3];

#[derive(Serialize)]
struct PlaybackData<'a> {
    trial: &'a str,
    fps: u32,
    ratio: u32,
    screen: [f32; 2],
    /// For each tick, its shapes end to end: a count of corners, a colour, and each corner's x and y.
    stock: Vec<Vec<i32>>,
    patched: Vec<Vec<i32>>,
    things: Vec<Plotted>,
    findings: Vec<Mark<'a>>,
}

/// A finding that can be seen in a playback.
pub struct Finding {
    /// Its place among its effect's, from 1.
    pub number: usize,
    pub class: &'static str,
    pub text: String,
    pub moment: Moment,
}

#[derive(Serialize)]
struct Mark<'a> {
    number: usize,
    class: &'a str,
    text: &'a str,
    /// Counted from the playback's start.
    tick: usize,
    plot: Option<Plotted>,
}

/// The playback as JSON, gzipped, in base64: no text of the user's can break out of that.
pub fn packed(playback: &Playback, verdict: &Verdict, findings: &[&Finding]) -> String {
    let ratio = verdict.ticks_per_frame as usize;
    let painter = Painter::of(playback);
    let stock: Vec<_> = playback.stock.ticks.iter().map(|tick| painter.shapes(tick)).collect();
    let view = View::fitting(&stock);
    let marks = findings.iter().map(|Finding { number, class, text, moment }| {
        let tick = moment.frame as usize * ratio + moment.tick as usize;
        Mark { number: *number, class, text, tick, plot: plots::of_finding(playback, ratio, moment) }
    });
    let data = PlaybackData {
        trial: &playback.trial,
        fps: verdict.fps,
        ratio: verdict.ticks_per_frame,
        screen: SCREEN,
        stock: stock.iter().map(|shapes| view.flatten(shapes)).collect(),
        patched: playback.patched.ticks.iter().map(|tick| view.flatten(&painter.shapes(tick))).collect(),
        things: plots::longest_lived(playback, ratio),
        findings: marks.collect(),
    };
    let json = serde_json::to_vec(&data).expect("it has only text for keys");
    let mut packer = GzEncoder::new(Vec::new(), Compression::new(3));
    let bytes = packer.write_all(&json).and_then(|()| packer.finish()).expect("writing to memory cannot fail");
    base64::engine::general_purpose::STANDARD.encode(bytes)
}

/// What a tick looks like.
enum Painter<'a> {
    Packets,
    /// With no packets to paint, each thing is a dot, seen along the axis on which things spread least.
    Dots {
        axes: Vec<usize>,
        kinds: Vec<&'a Kind>,
    },
}

impl<'a> Painter<'a> {
    fn of(playback: &'a Playback) -> Painter<'a> {
        let Recording { channels, ticks, .. } = &playback.stock;
        if ticks.iter().flat_map(|tick| &tick.packets).any(|packet| packet.shape.is_some()) {
            return Painter::Packets;
        }
        let spread = |axis: usize| {
            let [low, high] = bulk(ticks.iter().flat_map(|tick| &tick.things).map(|thing| thing.pose[axis]).collect());
            (high - low) as i64
        };
        let mut axes: Vec<_> = (0..channels.len()).filter(|&axis| channels[axis].class == Class::Position).collect();
        axes.sort_by_cached_key(|&axis| std::cmp::Reverse(spread(axis)));
        axes.truncate(2);
        axes.sort_unstable();
        Painter::Dots { axes, kinds: playback.names.keys().collect() }
    }

    fn shapes(&self, tick: &Tick) -> Vec<Shape> {
        let Painter::Dots { axes, kinds } = self else {
            return tick.packets.iter().filter_map(|packet| packet.shape.clone()).collect();
        };
        let dot = |thing: &Thing| {
            let [across, up] = [0, 1].map(|axis| axes.get(axis).map_or(0.0, |&channel| thing.pose[channel]));
            let kind = kinds.binary_search(&&thing.kind).unwrap_or(0);
            let [_, colour @ ..] = DOT_COLOURS[kind % DOT_COLOURS.len()].to_be_bytes();
            Shape { colour, corners: vec![[across, -up]] }
        };
        tick.things.iter().map(dot).collect()
    }
}

/// The least and the greatest of `values`, but for a few outliers.
fn bulk(mut values: Vec<f32>) -> [f32; 2] {
    let Some(last) = values.len().checked_sub(1) else { return [0.0; 2] };
    let skipped = (last as f32 * OUTLIERS) as usize;
    [skipped, last - skipped].map(|rank| *values.select_nth_unstable_by(rank, f32::total_cmp).1)
}

/// The part of the plane where things happen.
struct View {
    centre: [f32; 2],
    zoom: f32,
}

impl View {
    fn fitting(pictures: &[Vec<Shape>]) -> View {
        let corners = || pictures.iter().flatten().flat_map(|shape| &shape.corners);
        let bounds = [0, 1].map(|axis| bulk(corners().map(|corner| corner[axis]).collect()));
        let [across, down] = [0, 1].map(|axis| 0.9 * SCREEN[axis] / (bounds[axis][1] - bounds[axis][0]).max(1.0));
        View { centre: bounds.map(|[low, high]| low.midpoint(high)), zoom: across.min(down) }
    }

    fn flatten(&self, shapes: &[Shape]) -> Vec<i32> {
        let mut numbers = Vec::new();
        for Shape { colour: [red, green, blue], corners } in shapes {
            numbers.extend([corners.len() as i32, i32::from_be_bytes([0, *red, *green, *blue])]);
            let place = |corner: &[f32; 2]| {
                [0, 1].map(|axis| ((corner[axis] - self.centre[axis]) * self.zoom + SCREEN[axis] / 2.0).round() as i32)
            };
            numbers.extend(corners.iter().flat_map(place));
        }
        numbers
    }
}
