//! Reads what the stand-in prints on its walk, and judges a patched walk by the stock one.

use std::collections::BTreeMap;

/// Standing aside for a door or a movie costs the frame in hand the rest of its time, and the next its wait.
const MS_LOST_AT_A_CHANGE: i64 = 70;
/// In whole pixels, a shorter step has no room for a tick to show part of it.
const SHORTEST_STEP: f64 = 3.0;
const WHOLE_TURN: f64 = 4096.0;
/// The sources cut a bone that turns by over 90 degrees. From half of that up, it may be cut or blended.
const BONE_DOUBT: std::ops::RangeInclusive<f64> = 513.0..=1024.0;

/// The numbers of each thing on one picture, by name.
type Picture = BTreeMap<String, Vec<f64>>;

/// A run of the scripts, and the passes up to the next.
#[derive(Default)]
struct Frame {
    pictures: Vec<Picture>,
    /// What the game says that it has made jump.
    cuts: Vec<String>,
    in_movie: bool,
}

/// The field's part of a walk.
#[derive(Default)]
pub struct Walk {
    /// Each with its time in milliseconds. A frame's has a checksum of the field's state.
    pub events: Vec<(i64, String)>,
    frames: Vec<Frame>,
}

/// For each kind of thing, how many of its steps were smooth, out of how many.
pub type Shares = BTreeMap<&'static str, [u32; 2]>;

impl Walk {
    pub fn read(output: &str) -> Walk {
        let (mut walk, mut in_battle, mut in_movie) = (Walk::default(), false, false);
        for (ms, line) in output.lines().filter_map(|line| line.split_once(' ')).filter(|(ms, _)| *ms != "done") {
            let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
            in_battle &= word != "field-again";
            in_movie = (in_movie || word == "movie-start") && word != "movie-end";
            match (word, walk.frames.last_mut()) {
                _ if in_battle => continue,
                // The passes with no scene in them follow the frame, and are no part of it.
                ("screen", Some(frame)) if rest.contains("place0=") => frame.pictures.push(picture(rest)),
                ("cut", Some(frame)) => frame.cuts.push(rest.to_owned()),
                ("frame", _) => walk.frames.push(Frame { in_movie, ..Frame::default() }),
                _ => {}
            }
            walk.events.extend((word != "screen").then(|| (ms.parse().unwrap(), line.to_owned())));
            in_battle = word == "battle-start";
        }
        walk
    }

    /// Checks that this has the stock events, each as long after the last change of scene as it was.
    pub fn has_timeline_of(&self, stock: &Walk, slack_ms: i64) -> Result<(), String> {
        let (mut lead, mut frames_since_change) = (0, 0);
        for (index, (ms, event)) in stock.events.iter().enumerate() {
            let Some((found_ms, _)) = self.events.get(index).filter(|(_, found)| found == event) else {
                return Err(format!("at {ms} ms, `{event}` became {:?}", self.events.get(index)));
            };
            let word = event.split(' ').next().unwrap();
            let is_change = ["door", "scene", "movie-start", "movie-end", "faded-out", "field-again"].contains(&word);
            frames_since_change = if is_change { 0 } else { frames_since_change + u32::from(word == "frame") };
            let allowed = match word {
                "field-again" => 200, // the battle's own tests judge its pace
                _ if frames_since_change <= 2 => MS_LOST_AT_A_CHANGE + slack_ms,
                _ => slack_ms,
            };
            if (ms - found_ms - lead).abs() > allowed {
                return Err(format!("`{event}` is at {found_ms} ms for {ms}, where the walk was {lead} ms ahead"));
            }
            lead = if frames_since_change <= 2 && (is_change || word == "frame") { ms - found_ms } else { lead };
        }
        (self.events.len() == stock.events.len()).then_some(()).ok_or("there are more events".to_owned())
    }

    /// Checks each picture against the stock frames on either side of it, and counts the smooth steps.
    pub fn has_pictures_of(&self, stock: &Walk, ratio: usize) -> Result<Shares, String> {
        let mut shares = Shares::new();
        for (number, (ours, theirs)) in stock.frames.iter().zip(&self.frames).enumerate().skip(1) {
            let (earlier, now) = (&stock.frames[number - 1], &ours.pictures[0]);
            if ours.in_movie && theirs.pictures != ours.pictures {
                return Err(format!("frame {number}, of the movie, is not the stock one"));
            }
            for (tick, picture) in theirs.pictures.iter().enumerate() {
                if let Some(name) = now.keys().chain(picture.keys()).find(|name| is_wrongly_shown(name, now, picture)) {
                    return Err(format!(
                        "frame {number}, tick {tick}: {name} is {:?} for {:?}",
                        picture.get(name),
                        now.get(name)
                    ));
                }
            }
            // Each scene fades in.
            let starts_a_scene = now["fade"][0] > earlier.pictures[0]["fade"][0];
            for (name, to) in now.iter().filter(|_| theirs.pictures.len() == ratio) {
                let (Some(kind), Some(from)) = (kind_of(name), earlier.pictures[0].get(name)) else { continue };
                let ticks: Vec<_> = theirs.pictures.iter().map(|picture| &picture[name][..]).collect();
                let step = Step { from, to, ticks, is_angle: ["turns", "bones"].contains(&kind) };
                let length = step.length();
                let is_cut = starts_a_scene
                    || ours.cuts.iter().any(|cut| is_cut_by(name, cut))
                    || kind == "bones" && length > *BONE_DOUBT.end();
                if step.ticks.last() != Some(&&to[..]) || is_cut && !step.stands() || !step.stands() && !step.glides() {
                    return Err(format!("frame {number}: {name} goes from {from:?} to {to:?} by {:?}", step.ticks));
                }
                if !is_cut && length >= SHORTEST_STEP && !(kind == "bones" && BONE_DOUBT.contains(&length)) {
                    let [smooth, all] = shares.entry(kind).or_default();
                    (*smooth, *all) = (*smooth + u32::from(!step.stands()), *all + 1);
                }
            }
        }
        Ok(shares)
    }
}

fn picture(items: &str) -> Picture {
    let mut picture = Picture::new();
    for (name, numbers) in items.split(' ').filter_map(|item| item.split_once('=')) {
        picture.insert(name.to_owned(), numbers.split(',').map(|number| number.parse().unwrap()).collect());
    }
    picture
}

/// What each thing that should move on every tick is counted under.
fn kind_of(name: &str) -> Option<&'static str> {
    let kinds = [
        ("place", "places"),
        ("shadow", "shadows"),
        ("turn", "turns"),
        ("root", "roots"),
        ("bone", "bones"),
        ("offset", "scrolling"),
        ("layer", "parallax"),
    ];
    kinds.into_iter().find(|(prefix, _)| name.starts_with(prefix)).map(|(_, kind)| kind)
}

/// Every tick shows what its frame does. A counter that is stepped as it is drawn may show its next value.
fn is_wrongly_shown(name: &str, frame: &Picture, tick: &Picture) -> bool {
    match (frame.get(name), tick.get(name)) {
        (_, None) if name.starts_with("shade") => false,
        (Some(_), Some(_))
            if kind_of(name).is_some() || ["head", "shade", "fade"].iter().any(|it| name.starts_with(it)) =>
        {
            false
        }
        (wanted, found) => wanted != found,
    }
}

fn is_cut_by(name: &str, cut: &str) -> bool {
    let is_character = ["place", "shadow", "turn"].iter().any(|prefix| name.starts_with(prefix));
    match cut.strip_prefix("character") {
        Some(which) => is_character && (which == "s" || name.ends_with(which)),
        None => cut == "scroll" && ["offset", "layer"].contains(&name),
    }
}

/// How one thing goes from a frame to the next.
struct Step<'a> {
    from: &'a [f64],
    to: &'a [f64],
    ticks: Vec<&'a [f64]>,
    is_angle: bool,
}

impl Step<'_> {
    fn way(&self, from: f64, to: f64) -> f64 {
        if self.is_angle { (to - from + WHOLE_TURN / 2.0).rem_euclid(WHOLE_TURN) - WHOLE_TURN / 2.0 } else { to - from }
    }

    fn length(&self) -> f64 {
        self.from.iter().zip(self.to).map(|(&from, &to)| self.way(from, to).abs()).fold(0.0, f64::max)
    }

    fn stands(&self) -> bool {
        self.ticks.iter().all(|tick| *tick == self.to)
    }

    /// Whether each tick has come its share of the way. What is drawn may be a sum of three rounded numbers, and a
    /// character faces one of 256 ways.
    fn glides(&self) -> bool {
        let rounding = if self.is_angle && self.from.len() == 1 { 8.0 } else { 2.0 };
        self.ticks.iter().enumerate().all(|(index, tick)| {
            let share = (index + 1) as f64 / self.ticks.len() as f64;
            let numbers = self.from.iter().zip(self.to).zip(*tick);
            numbers
                .into_iter()
                .all(|((&from, &to), &at)| self.way(from + share * self.way(from, to), at).abs() <= rounding)
        })
    }
}
