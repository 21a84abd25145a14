//! Compares a patched battle with the stock one: its timeline, its frames, and the ticks between them.

use std::collections::BTreeMap;

use crate::lag::{self, Lag, camera_of, draws_twice, has_unruled_packets};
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
/// What a real tick shows at an earlier moment while the scene lags, or draws twice.
const LAGGING: [&str; 6] = ["view", "effect", "weapon", "status", "tint", "veil"];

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
    view(stock, patched, ratio)?;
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

/// Each frame's real tick shows what the stock game does, but for what lags, and a card game has no other ticks.
pub fn frames(stock: &Trace, patched: &Trace, ratio: usize) -> Verdict {
    for (wanted, found) in stock.scenes.iter().zip(&patched.scenes) {
        let real: Vec<_> = found.pictures.iter().step_by(if wanted.is_battle { ratio } else { 1 }).collect();
        demand!(real.len() == wanted.pictures.len(), "{} frames, and not {}", real.len(), wanted.pictures.len());
        for (wanted, found) in wanted.pictures.iter().zip(real) {
            let lags = |item: &str| {
                let is_entity = item.strip_prefix('e').is_some_and(|slot| slot.parse::<u8>().is_ok());
                let is_listed = LAGGING.iter().any(|name| item.starts_with(name));
                // Which faces are culled depends on the view.
                draws_twice(found) && (is_entity || is_listed || item == "shown")
            };
            let [ours, theirs] = [wanted, found].map(|it| it.items.iter().filter(|it| !lags(it.0)).collect::<Vec<_>>());
            demand!(ours == theirs, "a real tick shows\n{found:?}\nand not\n{wanted:?}");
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
        let shown = self.tick.items.get(item)?.last()?.split(',').map(|number| number.parse().unwrap());
        Some([self.from.numbers(item)?, self.to.numbers(item)?, shown.collect()])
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

fn blends(patched: &Trace) -> bool {
    patched.scenes.iter().flat_map(|scene| &scene.pictures).any(draws_twice)
}

/// As [`ticks_between`], but each lies between the frames of the moment that it should show. Real ticks that lag are
/// among them. The moment comes too, if a lag touches the tick's frame.
fn moments<'a>(stock: &'a Trace, patched: &'a Trace, ratio: usize) -> impl Iterator<Item = (Between<'a>, Option<f64>)> {
    let blends = blends(patched);
    let battles = stock.scenes.iter().zip(&patched.scenes).filter(|(scene, _)| scene.is_battle);
    battles.flat_map(move |(stock, patched)| {
        let lag = Lag::of(stock, patched, ratio, blends);
        patched.pictures.iter().enumerate().skip(ratio).filter_map(move |(index, tick)| {
            let (moment, touched) = (lag.moment(index), lag.touches(index / ratio));
            let [from, to] = stock.pictures.get(index / ratio - usize::from(moment < 0.0)..)?.first_chunk()?;
            (moment != 0.0 || touched)
                .then_some((Between { from, to, tick, share: moment.rem_euclid(1.0) }, touched.then_some(moment)))
        })
    })
}

/// The view that the stage is drawn with is that of the tick's moment. Past the frame, the game builds it
/// from the camera's words, so it is only near the straight line.
pub fn view(stock: &Trace, patched: &Trace, ratio: usize) -> Verdict {
    let mut lagging = 0;
    for (between, moment) in moments(stock, patched, ratio) {
        let Some(moment) = moment else { continue };
        let [from, to, shown] = between.values("view").expect("every picture has a view");
        let step = from.iter().zip(&to).map(|(from, to)| (to - from).abs()).max().unwrap_or(0) as f64;
        let is_near = (0..shown.len()).all(|at| {
            (from[at] as f64 + (to[at] - from[at]) as f64 * between.share - shown[at] as f64).abs() <= 2.0 + step / 10.0
        });
        let stays = lag::is_cut(between.from, between.to) || between.from.items["shake"] != between.to.items["shake"];
        let is_right = between.is_on_the_way(&from, &to, &shown) || moment > 0.0 && (is_near || stays && shown == from);
        demand!(
            is_right,
            "at {} ms the view is {shown:?}, at {} of {from:?} to {to:?}",
            between.tick.ms,
            between.share
        );
        lagging += u32::from(from != to);
    }
    demand!(lagging > 0 || !blends(patched), "the script lacks a camera move under a blended effect");
    Ok(())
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

/// The camera has covered the tick's share of each step, but stays for a cut and while packets are replayed
/// without being blended.
pub fn camera(stock: &Trace, patched: &Trace, ratio: usize) -> Verdict {
    let (mut moving, mut cuts, mut replays, blends) = (0, 0, 0, blends(patched));
    for between in ticks_between(stock, patched, ratio) {
        let [from, to, shown] = [between.from, between.to, between.tick].map(camera_of);
        let (is_cut, is_replay) = (lag::is_cut(between.from, between.to), has_unruled_packets(between.from));
        let is_right =
            if is_cut || is_replay && !blends { shown == from } else { between.is_on_the_way(&from, &to, &shown) };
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
    for (between, _) in moments(stock, patched, ratio) {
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
        for (between, _) in moments(stock, patched, ratio) {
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
