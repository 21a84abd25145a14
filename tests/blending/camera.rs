//! Effects seen by a camera that moves, and that drops what is off screen. That of `cast` does neither.

use quarterstep::emulator::Machine;
use quarterstep::pe::Image;
use quarterstep::{Result, Va};
use rayon::prelude::*;

use crate::apart::SETS;
use crate::effects::{SMOOTH, total};
use crate::judging::{self, Score};
use crate::support::{VARIANTS, full_sweep};
use crate::{Patched, linked, playing, symbols};

const VIEW: Va = Va(0x1D9_7778);
const ONE: f64 = 4096.0;
const TICKS: usize = 4;
const TARGET: Vector = [0.0, -700.0, -1200.0];
/// The spells that fall short of [`SMOOTH`] under each camera: see docs/blending.md.
const ROUGH_IN_ORBIT: [u32; 2] = [108, 135];
const ROUGH_IN_SHAKE: [u32; 8] = [38, 48, 104, 108, 126, 139, 153, 276];

type Vector = [f64; 3];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Camera {
    /// It swings round the stage by 40° in 20 frames and rests for 6. Every other swing starts and stops abruptly.
    Orbit,
    /// As well as that, it is thrown about at random on 12 frames of every 30.
    Shake,
}

fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn cross(a: Vector, b: Vector) -> Vector {
    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i])
}

fn unit(vector: Vector) -> Vector {
    vector.map(|it| it / dot(vector, vector).sqrt())
}

impl Camera {
    /// The view matrix, as the game stores it.
    fn view(self, frame: usize) -> Vec<u8> {
        let (swings, time) = (frame / 26, ((frame % 26) as f64 / 20.0).min(1.0));
        let way = swings as f64 + if swings % 2 == 0 { time * time * (3.0 - 2.0 * time) } else { time };
        let (angle, radius) = (0.9 + 0.7 * way, 6000.0 + 1200.0 * (1.3 * way).sin());
        let eye = [radius * angle.sin(), -2000.0 + 700.0 * (0.9 * way).sin(), TARGET[2] + radius * angle.cos()];
        let ahead = unit([0, 1, 2].map(|axis| TARGET[axis] - eye[axis]));
        let right = unit(cross([0.0, 1.0, 0.0], ahead));
        let rows = [right, cross(ahead, right), ahead];

        let reach = if self == Camera::Shake && frame % 30 >= 18 { 80.0 } else { 0.0 };
        let shake = |axis: usize| reach * ((12.9898 * frame as f64 + axis as f64).sin() * 43758.5453).fract();
        let rotation = rows.as_flattened().iter().chain(&[0.0]).flat_map(|it| ((it * ONE) as i16).to_le_bytes());
        rotation.chain((0..3).flat_map(|axis| ((shake(axis) - dot(rows[axis], eye)) as i32).to_le_bytes())).collect()
    }

    fn scores(self, folder: &str, effects: &[u32]) -> Vec<(u32, Score)> {
        let exe = linked(folder, VARIANTS[0]);
        let (stock, is_aimed) = (Image::open(&exe).unwrap(), symbols(&exe)["view_is_aimed"]);
        let patched = Patched::with(&stock, 60, &[]);
        let aim = |machine: &mut Machine<'_>, frame| -> Result<()> {
            machine.write(VIEW, &self.view(frame))?;
            machine.write_u32(is_aimed, 1)
        };
        let score = |&effect: &u32| {
            let ticks = playing::play(&patched.image, effect, Some(patched.code()), |it, tick| aim(it, tick / TICKS));
            let score = judging::score(&playing::play(&stock, effect, None, aim), &ticks, TICKS);
            println!("effect {effect} in {self:?}: {score}");
            (effect, score)
        };
        effects.par_iter().map(score).collect()
    }

    fn check(self, rough: &[u32], quick: (&str, &[u32])) {
        let all = [&[("summons", &[1, 2, 3, 125, 143, 144, 185, 276][..])], &SETS[..]].concat();
        let sets = if full_sweep() { all } else { vec![quick] };
        let scores: Vec<_> = sets.iter().flat_map(|(folder, effects)| self.scores(folder, effects)).collect();
        total(&scores.iter().map(|it| it.1).collect::<Vec<_>>());
        for (effect, score) in scores {
            assert!(score.share() >= if rough.contains(&effect) { 0.6 } else { SMOOTH }, "{effect}: {score}");
        }
    }
}

#[test]
fn effects_stay_smooth_while_the_camera_swings() {
    Camera::Orbit.check(&ROUGH_IN_ORBIT, ("summons", &[1, 125, 144]));
}

#[test]
fn and_while_it_shakes() {
    Camera::Shake.check(&ROUGH_IN_SHAKE, ("more_spells", &[12, 15]));
}

/// Nothing but their paths tells its 900 triangles apart, and the camera starts off while they are dying.
#[test]
fn a_crowd_is_followed_through_a_jerk() {
    let [(_, score)] = Camera::Orbit.scores("summons", &[276])[..] else { unreachable!() };
    assert!(score.share() > 0.99 && 1000 * score.wrong < score.pairs, "{score}");
}
