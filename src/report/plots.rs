//! Chooses the numbers that the page plots.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::verify::{Class, Focus, Identity, Kind, Moment, Playback, Recording, Thing, Trail};

/// How many things of each kind can be plotted.
const MAX_PLOTTED: usize = 6;

/// One thing over the frames in which it is drawn.
#[derive(Serialize)]
pub struct Plotted {
    name: String,
    first_frame: usize,
    fields: Vec<Series>,
}

#[derive(Serialize)]
struct Series {
    name: String,
    stock: Vec<Option<f32>>,
    patched: Vec<Option<f32>>,
}

/// A thing on each frame that draws it.
type Life<'a> = Vec<(usize, &'a Thing)>;

fn things(recording: &Recording) -> impl Iterator<Item = (usize, &Thing)> {
    recording.ticks.iter().enumerate().flat_map(|(frame, tick)| tick.things.iter().map(move |thing| (frame, thing)))
}

/// The things of each kind that live longest, the kinds with most to show first.
pub fn longest_lived(playback: &Playback, ratio: usize) -> Vec<Plotted> {
    if !playback.trails.is_empty() {
        let tasks = playback.trails.chunk_by(|a, b| a.kind == b.kind);
        return tasks.flat_map(|trails| trails.iter().zip(1..)).map(|(it, at)| of_trail(playback, it, at)).collect();
    }
    let mut lives = BTreeMap::<&Kind, BTreeMap<Identity, Life<'_>>>::new();
    for (frame, thing) in things(&playback.stock) {
        lives.entry(&thing.kind).or_default().entry(thing.identity()).or_default().push((frame, thing));
    }
    let mut kinds = Vec::new();
    for (kind, lives) in lives {
        let moves = |life: &Life<'_>| life.iter().any(|(_, thing)| thing.pose != life[0].1.pose);
        let mut lives: Vec<_> = lives.into_values().filter(moves).collect();
        lives.sort_by_key(|life| std::cmp::Reverse(life.len()));
        let name = |index| {
            if lives.len() > 1 { format!("{} {index}", playback.names[kind]) } else { playback.names[kind].clone() }
        };
        let plotted =
            lives.iter().take(MAX_PLOTTED).zip(1..).map(|(life, at)| plot(playback, ratio, name(at), life, None));
        kinds.push(plotted.collect::<Vec<_>>());
    }
    let interest = |thing: &Plotted| thing.fields.iter().map(|series| series.stock.len()).sum::<usize>();
    kinds.sort_by_key(|things| std::cmp::Reverse(things.first().map(interest)));
    kinds.into_iter().flatten().collect()
}

fn of_trail(playback: &Playback, trail: &Trail, number: usize) -> Plotted {
    let fields = ["x on the screen", "y on the screen", "red"].into_iter().enumerate().map(|(at, name)| {
        let [stock, patched] = [&trail.stock, &trail.patched].map(|it| it.iter().map(|it| Some(it[at])).collect());
        Series { name: name.to_owned(), stock, patched }
    });
    let fields = fields.filter(|series| series.stock.iter().any(|value| *value != series.stock[0])).collect();
    let name = format!("{}, packet {number}", playback.names[&trail.kind]);
    Plotted { name, first_frame: trail.first_frame as usize, fields }
}

/// The number that a finding is about, first among the fields.
pub fn of_finding(playback: &Playback, ratio: usize, moment: &Moment) -> Option<Plotted> {
    match &moment.focus {
        Focus::Nothing => None,
        Focus::Pose(identity, channel) => {
            let life: Life<'_> = things(&playback.stock).filter(|(_, thing)| thing.identity() == *identity).collect();
            Some(plot(playback, ratio, playback.names[&life.first()?.1.kind].clone(), &life, Some(*channel)))
        }
        Focus::Values { name, stock, patched } => Some(Plotted {
            name: name.clone(),
            first_frame: moment.frame as usize,
            fields: vec![Series { name: name.clone(), stock: stock.clone(), patched: patched.clone() }],
        }),
    }
}

fn plot(playback: &Playback, ratio: usize, name: String, life: &[(usize, &Thing)], focus: Option<usize>) -> Plotted {
    let (first_frame, first) = life[0];
    let frames = first_frame..life[life.len() - 1].0 + 1;
    let find = |side: usize, tick: usize| {
        [&playback.stock, &playback.patched][side]
            .ticks
            .get(tick)?
            .things
            .iter()
            .find(|thing| thing.identity() == first.identity())
    };
    let stock: Vec<Option<&Thing>> = frames.clone().map(|frame| find(0, frame)).collect();
    let ticks = frames.start * ratio..frames.end * ratio;
    let patched: Vec<_> = ticks.map(|tick| find(1, tick).or(find(1, tick / ratio * ratio))).collect();
    let channels = &playback.stock.channels;
    let moves = |&index: &usize| Some(index) != focus && life.iter().any(|(_, it)| it.pose[index] != first.pose[index]);
    let fields = focus.into_iter().chain((0..channels.len()).filter(moves)).map(|index| {
        let turn = playback.stock.full_turn.filter(|_| channels[index].class == Class::Turn).map(|turn| turn as f32);
        let values = |things: &[Option<&Thing>]| {
            let mut last = first.pose[index];
            // An angle is drawn as a line that does not break where it wraps.
            let mut unwound = |value: f32| {
                last = turn.map_or(value, |turn| value - turn * ((value - last) / turn).round());
                last
            };
            things.iter().map(|thing| thing.map(|thing| unwound(thing.pose[index]))).collect()
        };
        Series { name: channels[index].name.clone(), stock: values(&stock), patched: values(&patched) }
    });
    Plotted { name, first_frame, fields: fields.collect() }
}
