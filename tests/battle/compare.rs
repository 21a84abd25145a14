//! Compares a patched battle with the stock one: its timeline, its frames, and the ticks between them.

use std::collections::BTreeMap;

use crate::trace::{Picture, Trace};

/// The first difference found, in words.
pub type Verdict = Result<(), String>;

const FRAME_MS: i64 = 67;
/// Both limiters wake to the nearest millisecond.
const JITTER_MS: i64 = 2;
/// The stock loop reads the pad once a frame and runs four HUD ticks at once, so these may be anywhere in the frame.
const HUD_EVENTS: [&str; 16] = [
    "atb-full",
    "blink",
    "boost-end",
    "boost-press",
    "clock",
    "disc-checked",
    "duel-end",
    "escape-ready",
    "list-scroll",
    "menu-cursor",
    "menu-open",
    "music-faded",
    "pause",
    "renzokuken-end",
    "resume",
    "trigger",
];
/// VRAM commands are events, which held ticks must not repeat.
const VRAM: &str = "vram";
const CAMERA: [&str; 5] = ["eye", "target", "zoom", "roll", "homing"];
const CUT: i64 = 1500;
/// The stand-in's made-up effects, which no rule describes.
const REPLAYED: [u32; 2] = [125, 185];

macro_rules! demand {
    ($holds:expr, $($message:tt)+) => {
        if !$holds {
            return Err(format!($($message)+));
        }
    };
}

pub fn everything(stock: &Trace, patched: &Trace, ratio: usize) -> Verdict {
    // The script presses 5 ms before a frame. Where a tick can fall on that moment, the pause may be a tick out.
    let tick_ms = FRAME_MS / ratio as i64 + 1;
    timeline(stock, patched, JITTER_MS + if tick_ms <= 5 { tick_ms } else { 0 })?;
    frames(stock, patched, ratio)?;
    no_flicker(stock, patched, ratio)?;
    camera(stock, patched, ratio)?;
    bones(stock, patched, ratio)?;
    models(stock, patched, ratio)
}

/// The same events, each as often, and within `slack` milliseconds of its time.
pub fn timeline(stock: &Trace, patched: &Trace, slack: i64) -> Verdict {
    demand!(patched.is_done, "the game crashed after {:?}", patched.events.last());
    let times = |trace: &Trace| {
        let mut times = BTreeMap::<_, Vec<_>>::new();
        trace.events.iter().for_each(|(ms, event)| times.entry(event.clone()).or_default().push(*ms));
        times
    };
    let (wanted, found) = (times(stock), times(patched));
    for event in wanted.keys().chain(found.keys()) {
        let [wanted, found] = [&wanted, &found].map(|times| times.get(event).cloned().unwrap_or_default());
        let is_hud = HUD_EVENTS.iter().any(|name| event.starts_with(name));
        let slack = if is_hud { FRAME_MS + slack - JITTER_MS } else { slack };
        let agree = wanted.len() == found.len() && wanted.iter().zip(&found).all(|(a, b)| (a - b).abs() <= slack);
        demand!(agree, "`{event}` came at {found:?} ms, and not {wanted:?}");
    }
    Ok(())
}

/// Each frame's real tick shows what the stock game does, and a card game has no other ticks.
pub fn frames(stock: &Trace, patched: &Trace, ratio: usize) -> Verdict {
    for (wanted, found) in stock.scenes.iter().zip(&patched.scenes) {
        let real: Vec<_> = found.pictures.iter().step_by(if wanted.is_battle { ratio } else { 1 }).collect();
        demand!(real.len() == wanted.pictures.len(), "{} frames, and not {}", real.len(), wanted.pictures.len());
        for (wanted, found) in wanted.pictures.iter().zip(real) {
            demand!(wanted.items == found.items, "a real tick shows\n{found:?}\nand not\n{wanted:?}");
        }
    }
    Ok(())
}

/// A tick between two of the stock game's frames.
struct Between<'a> {
    from: &'a Picture,
    to: &'a Picture,
    tick: &'a Picture,
    share: f64,
}

impl Between<'_> {
    fn values(&self, item: &str) -> Option<[Vec<i64>; 3]> {
        Some([self.from.numbers(item)?, self.to.numbers(item)?, self.tick.numbers(item)?])
    }

    fn models(&self) -> impl Iterator<Item = [Vec<i64>; 3]> {
        (0..7).map(|slot| format!("e{slot}")).chain(["weapon".to_owned()]).filter_map(|item| self.values(&item))
    }

    fn is_on_the_way(&self, from: &[i64], to: &[i64], shown: &[i64]) -> bool {
        let wanted = from.iter().zip(to).map(|(&from, &to)| from as f64 + (to - from) as f64 * self.share);
        wanted.zip(shown).all(|(wanted, &shown)| (wanted - shown as f64).abs() <= 0.51)
    }
}

/// Leaves out each battle's first frame, which has no frame before it to have prepared its view.
fn ticks_between<'a>(stock: &'a Trace, patched: &'a Trace, ratio: usize) -> impl Iterator<Item = Between<'a>> {
    let battles = stock.scenes.iter().zip(&patched.scenes).filter(|(scene, _)| scene.is_battle);
    battles.flat_map(move |(stock, patched)| {
        let held = patched.pictures.iter().enumerate().skip(ratio).filter(move |(index, _)| index % ratio != 0);
        held.filter_map(move |(index, tick)| {
            let [from, to] = stock.pictures.get(index / ratio..)?.first_chunk()?;
            Some(Between { from, to, tick, share: (index % ratio) as f64 / ratio as f64 })
        })
    })
}

/// What two frames both draw is drawn between them, and what lasts for a frame lasts for all of it.
pub fn no_flicker(stock: &Trace, patched: &Trace, ratio: usize) -> Verdict {
    for Between { from, to, tick, .. } in ticks_between(stock, patched, ratio) {
        let count = |picture: &Picture, item: &str| picture.items.get(item).map_or(0, Vec::len);
        for item in from.items.keys().filter(|item| *item != VRAM) {
            demand!(count(tick, item) >= count(from, item).min(count(to, item)), "`{item}` flickers in {tick:?}");
        }
        demand!(count(tick, VRAM) == 0, "VRAM commands are repeated in {tick:?}");
        for item in ["shake", "feedback", "tint"] {
            demand!(tick.items.get(item) == from.items.get(item), "`{item}` differs between\n{tick:?} and\n{from:?}");
        }
    }
    let hides_the_hud = patched.scenes.iter().flat_map(|scene| &scene.paused).find(|it| !it.items.contains_key("hud"));
    demand!(hides_the_hud.is_none(), "the HUD flickers in the pause: {hides_the_hud:?}");
    Ok(())
}

/// The camera has covered the tick's share of each step, but stays for a cut and while packets are replayed.
pub fn camera(stock: &Trace, patched: &Trace, ratio: usize) -> Verdict {
    let (mut moving, mut cuts, mut replays) = (0, 0, 0);
    for between in ticks_between(stock, patched, ratio) {
        let items = CAMERA.map(|item| between.values(item).expect("every picture has a view"));
        let [from, to, shown] =
            [0, 1, 2].map(|index| items.iter().flat_map(|it| it[index].clone()).collect::<Vec<_>>());
        let is_cut = from.iter().zip(&to).any(|(from, to)| (to - from).abs() > CUT);
        let is_replay = REPLAYED.contains(&between.from.effect) && between.from.items.contains_key("effect");
        let is_right = if is_cut || is_replay { shown == from } else { between.is_on_the_way(&from, &to, &shown) };
        demand!(is_right, "at {} ms the camera is at {shown:?}, between {from:?} and {to:?}", between.tick.ms);
        *(if is_cut {
            &mut cuts
        } else if is_replay {
            &mut replays
        } else {
            &mut moving
        }) += u32::from(from != to);
    }
    demand!(moving > 0 && cuts > 0 && replays > 0, "the script lacks a camera move, a cut or a replay under a move");
    Ok(())
}

/// A model's last value comes from its bone matrices, which are far out unless they were rebuilt.
pub fn bones(stock: &Trace, patched: &Trace, ratio: usize) -> Verdict {
    for between in ticks_between(stock, patched, ratio) {
        for [from, to, shown] in between.models().map(|all| all.map(|values| values[4])) {
            let is_near = (from.min(to) - 3..=from.max(to) + 3).contains(&shown);
            demand!(is_near, "at {} ms a model's bones are stale", between.tick.ms);
        }
    }
    Ok(())
}

/// Models are on their way, but for the first step of a move or a clip, which is not known a frame ahead.
pub fn models(stock: &Trace, patched: &Trace, ratio: usize) -> Verdict {
    for (what, values, least_percent) in [("position", 0..3, 90), ("pose", 3..4, 98)] {
        let (mut steps, mut smooth) = (0, 0);
        for between in ticks_between(stock, patched, ratio) {
            for all in between.models() {
                let [from, to, shown] = all.each_ref().map(|all| &all[values.clone()]);
                let is_smooth = between.is_on_the_way(from, to, shown);
                let ms = between.tick.ms;
                demand!(is_smooth || shown == from || shown == to, "at {ms} ms {shown:?} is off {from:?} to {to:?}");
                steps += u32::from(from != to);
                smooth += u32::from(from != to && is_smooth);
            }
        }
        demand!(steps > 0 && 100 * smooth >= least_percent * steps, "{smooth} of {steps} ticks' {what}s are smooth");
    }
    Ok(())
}
