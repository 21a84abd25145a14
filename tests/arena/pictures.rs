//! What the patched game draws between frames, read from its own output and not from `verify`.

use std::collections::BTreeMap;
use std::f32::consts::TAU;

use crate::support::full_sweep;
use crate::{Arena, SOURCE_FPS, play, sweep};

const PHOTON: &str = "sprite 0";
/// Followers and their motes.
const MOTE: &str = "sprite 1";
const FIREFLY: &str = "sprite 2";
const SPARK: &str = "sprite 3";
const FOLLOWER_SCALE: f32 = 40.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Draw {
    kind: String,
    /// The position, three more numbers, and a ribbon's alpha.
    values: [f32; 7],
}

impl Draw {
    fn parse(line: &str) -> Draw {
        let words: Vec<_> = line.split(' ').collect();
        let (kind, alpha) =
            if words[0] == "ribbon" { ("ribbon".into(), words[1]) } else { (words[..2].join(" "), "0") };
        let values: Vec<f32> = words[2..].iter().chain([&alpha]).map(|word| word.parse().unwrap()).collect();
        Draw { kind, values: values.try_into().unwrap() }
    }

    fn distance(&self, other: &Draw) -> f32 {
        (0..3).map(|axis| (self.values[axis] - other.values[axis]).abs()).fold(0.0, f32::max)
    }

    /// The same draw, with a model's yaw counted from within half a turn of `other`'s.
    pub fn unwound(&self, other: &Draw) -> Draw {
        let mut draw = self.clone();
        let turns = ((other.values[3] - self.values[3]) / TAU).round();
        draw.values[3] += if self.kind.starts_with("model") { turns * TAU } else { 0.0 };
        draw
    }

    /// Whether it has covered `share` of the way from one draw to another, give or take a tenth and the rounding.
    pub fn lies_between(&self, from: &Draw, to: &Draw, share: f32) -> bool {
        (0..7).all(|index| {
            let step = to.values[index] - from.values[index];
            (self.values[index] - from.values[index] - share * step).abs() <= 0.1 * step.abs() + 0.0151
        })
    }
}

/// A scene as the patched game showed it.
struct Film {
    output: String,
    ratio: usize,
    pictures: Vec<Vec<Draw>>,
}

pub fn pictures(output: &str) -> Vec<Vec<Draw>> {
    let draws = |text: &str| text.lines().filter_map(|line| line.strip_prefix("  ")).map(Draw::parse).collect();
    output.split("\npicture ").skip(1).map(draws).collect()
}

impl Film {
    /// Checks that frames are the stock game's pictures, and that each tick makes the same draws in the same order.
    fn shoot(arena: &Arena, fps: usize, scene: &str, frames: usize) -> Film {
        let options = ["--pictures", "--frames", &frames.to_string()];
        let output = play(&arena.patch(fps), scene, &options);
        let film = Film { pictures: pictures(&output), output, ratio: fps / SOURCE_FPS };
        let stock = pictures(&play(&arena.stock, scene, &options));
        assert_eq!((stock.len(), film.pictures.len().div_ceil(film.ratio)), (frames, frames));
        for (frame, (ticks, stock)) in film.pictures.chunks(film.ratio).zip(&stock).enumerate() {
            assert_eq!(ticks[0], *stock, "frame {frame}");
            for tick in ticks {
                let same = tick.iter().map(|draw| &draw.kind).eq(stock.iter().map(|draw| &draw.kind));
                assert!(same, "frame {frame} has a tick with other draws: {tick:?}");
            }
        }
        film
    }

    /// Each frame's ticks, and then the next frame.
    fn frames(&self) -> impl Iterator<Item = &[Vec<Draw>]> {
        self.pictures.windows(self.ratio + 1).step_by(self.ratio)
    }

    /// The draws that no draw of the frame before led up to smoothly, each with that frame and its own.
    fn sudden(&self) -> Vec<(&Draw, &[Draw], &[Draw])> {
        let mut sudden = Vec::new();
        for ticks in self.frames() {
            let (before, after) = (&ticks[0], &ticks[self.ratio]);
            for to in after {
                let leads_there = |(index, from): (usize, &Draw)| {
                    let on_the_way = |tick: usize| ticks[tick][index].lies_between(from, to, self.share(tick));
                    from.kind == to.kind && (1..self.ratio).all(on_the_way)
                };
                if !before.iter().enumerate().any(leads_there) {
                    sudden.push((to, &before[..], &after[..]));
                }
            }
        }
        sudden
    }

    fn share(&self, tick: usize) -> f32 {
        tick as f32 / self.ratio as f32
    }

    fn count(&self, kind: &str) -> usize {
        self.pictures.iter().flatten().filter(|draw| draw.kind == kind).count()
    }

    fn events(&self, start: &str) -> usize {
        self.output.lines().filter(|line| line.starts_with(start)).count()
    }
}

#[test]
fn the_effects_are_sudden_only_when_they_start() {
    for (variant, fps) in sweep() {
        let mut film = Film::shoot(&Arena::new(variant), fps, "boss", 420);
        // A light's colour is in whole numbers, so its steps of 6 cannot be quartered.
        let lights = film.pictures.iter_mut().flatten().filter(|draw| draw.kind == "light 0");
        let blues: Vec<_> = lights.map(|light| std::mem::take(&mut light.values[5])).collect();
        for (tick, blue) in (0..80 * film.ratio).zip(&blues) {
            let expected = 240.0 - 6.0 * (film.share(tick) - 40.0).abs();
            assert!((blue - expected).abs() <= 0.5, "{variant}: blue is {blue} on tick {tick} at {fps}");
        }

        let mut sudden = BTreeMap::<_, usize>::new();
        for (draw, before, picture) in film.sudden() {
            let is_mote = draw.kind == MOTE && draw.values[4] != FOLLOWER_SCALE;
            let is_new_mote = is_mote && draw.values[5] == 1.0;
            let is_shard = |draw: &&Draw| draw.kind == "model 5";
            let is_new_shard =
                is_shard(&draw) && before.iter().filter(is_shard).count() < picture.iter().filter(is_shard).count();
            let has_wrapped = draw.kind == "model 3" && draw.values[3] < 0.1 - std::f32::consts::PI;
            if !(is_new_mote || is_new_shard || has_wrapped) {
                *sudden.entry(draw.kind.as_str()).or_default() += 1;
            }
        }
        let (photons, squares) = (film.events("generator-start"), film.events("sound 2"));
        assert!(photons >= 12 && squares >= 2 && blues.len() >= 80 * film.ratio);
        let expected = [
            ("light 0", squares),
            ("model 2", film.events("sound 1")),
            ("model 3", squares),
            ("model 4", film.events("sound 4")),
            ("model 6", film.events("sound 6")),
            ("screen 4", 2 * film.events("sound 6")),
            (PHOTON, photons),
            (MOTE, photons),
        ];
        assert_eq!(sudden, expected.into(), "{variant} at {fps}");

        for picture in &film.pictures {
            for follower in picture.iter().filter(|draw| draw.kind == MOTE && draw.values[4] == FOLLOWER_SCALE) {
                assert!(picture.iter().any(|draw| draw.kind == PHOTON && draw.distance(follower) == 0.0));
            }
        }
        // Each death inverts 13 frames.
        assert_eq!(film.count("screen 4"), 13 * film.events("sound 6") * film.ratio);
    }
}

#[test]
fn the_sword_trail_fades_smoothly() {
    for (variant, fps) in sweep() {
        let film = Film::shoot(&Arena::new(variant), fps, "sword", 605);
        assert!(film.count("ribbon") > 1000 * film.ratio);
        let first_shown = film.pictures.iter().find(|picture| picture.len() > 1).unwrap();
        for (draw, ..) in film.sudden() {
            assert!(draw.values[6] == 240.0 || first_shown.contains(draw), "{variant} at {fps}: {draw:?}");
        }
    }
}

#[test]
fn fireflies_are_smooth_and_their_jumps_are_not_blended() {
    for (variant, fps) in sweep() {
        let film = Film::shoot(&Arena::new(variant), fps, "fireflies", if full_sweep() { 900 } else { 240 });
        let is_firefly = |draw: &&Draw| draw.kind == FIREFLY;
        let is_new =
            |draw: &Draw, before: &[Draw]| !before.iter().filter(is_firefly).any(|old| old.distance(draw) < 3.1);
        for (draw, before, picture) in film.sudden() {
            let mut fireflies = picture.iter().filter(is_firefly);
            let is_excused = match draw.kind.as_str() {
                FIREFLY => is_new(draw, before),
                // It was shed just now, or its firefly has come into range.
                SPARK => fireflies.any(|firefly| firefly.distance(draw) == 0.0 || is_new(firefly, before)),
                _ => false,
            };
            assert!(is_excused, "{variant} at {fps}: {draw:?}");
        }

        let mut held = 0;
        for ticks in film.frames() {
            for (index, firefly) in ticks[0].iter().enumerate().filter(|(_, draw)| is_firefly(draw)) {
                let farthest =
                    ticks[1..film.ratio].iter().map(|tick| tick[index].distance(firefly)).fold(0.0, f32::max);
                assert!(farthest < 3.0, "{variant} at {fps}: {firefly:?} is shown on its way to another place");
                held += usize::from(farthest == 0.0);
            }
        }
        assert!(held >= 10 && film.count(FIREFLY) > 100 * held * film.ratio, "{held} jumps");
    }
}
