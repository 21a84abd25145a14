//! Judges a draw by its packets: whether each is smooth, and whether any is wrong.
//!
//! A packet can be taken for its neighbour, and a rule may rightly move only part of a motion. So a packet is rough
//! only if its step is borne out, and wrong only if no part of the draw's motion could have taken it there.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use super::Window;
use super::poses::PoseMotion;
use super::step::{Path, Step, Stray};
use super::tally::{Rough, Tally};
use crate::Va;
use crate::verify::Subject;
use crate::verify::polygon::{Aspect, Polygon};
use crate::verify::recording::Owner;
use crate::verify::verdict::{Finding, Focus, Moment};

/// A polygon narrower than this many pixels may be culled on one tick and not on the next.
const SLIVER: f32 = 2.0;
/// Pixels from the origin.
const FAR_OUT: f32 = 1000.0;
/// The least miss of a pose that shows, in pixels or texels.
const VISIBLE: f32 = 1.0;

/// What a draw's packets came to.
pub struct DrawMotion {
    /// Whether any is rough, or cannot be compared with the next frame's.
    pub is_in_doubt: bool,
}

/// The packets that look wrong, for each place in a task's code. They are wrong if one is certain, or most agree.
#[derive(Default)]
pub struct Votes(BTreeMap<(Owner, u32), Ballot>);

#[derive(Default)]
struct Ballot {
    packets: usize,
    faults: usize,
    is_certain: bool,
    first: Option<(u32, Finding)>,
}

impl Votes {
    pub fn findings(self) -> impl Iterator<Item = (u32, Finding)> {
        let carried = self.0.into_values().filter(|ballot| ballot.is_certain || 2 * ballot.faults > ballot.packets);
        carried.filter_map(|ballot| ballot.first)
    }
}

/// One packet of the frame, wherever it was found again.
struct Track<'a> {
    packet: usize,
    before: Option<&'a Polygon>,
    from: &'a Polygon,
    ticks: Vec<Option<&'a Polygon>>,
    to: Option<&'a Polygon>,
    after: Option<&'a Polygon>,
}

enum Fault {
    Lost(usize),
    Words(usize),
    Image(usize),
    Stray(Aspect, Stray),
}

#[derive(Default)]
struct Assessment {
    moves: bool,
    is_jump: bool,
    changes_image: bool,
    /// What is rough, and whether it stood still.
    rough: Option<(Aspect, bool)>,
    /// What looks wrong, and whether the packet is certainly the one that it is taken for.
    fault: Option<(Fault, bool)>,
}

struct Judge<'a> {
    pose: &'a PoseMotion,
    is_unique: bool,
    /// Whether the draw is in no next frame.
    ends: bool,
    /// Whether none of its packets has a known layout.
    is_opaque: bool,
    has_pose: bool,
    /// Whether the harness says which bytes of a packet are padding.
    knows_words: bool,
    /// All of its packets.
    tracks: &'a [Track<'a>],
    middle: OnceCell<[f32; 2]>,
    /// For each aspect, the longest step of any of them, in this frame or the one before.
    reach: [OnceCell<f32>; Aspect::ALL.len()],
}

pub fn judge(
    subject: &Subject<'_>,
    window: &Window<'_>,
    index: usize,
    pose: &PoseMotion,
    tally: &mut Tally,
    votes: &mut Votes,
) -> DrawMotion {
    let (frame, now) = (window.frame, window.frame.first());
    let (draw, thing) = (&now.draws[index], now.thing(index));
    let tracks: Vec<Track<'_>> = draw.packets.iter().map(|&packet| Track::of(window, draw.owner.0, packet)).collect();
    let judge = Judge {
        pose,
        is_unique: frame.links.is_unique[index],
        ends: frame.links.later_draws[index].is_none(),
        is_opaque: tracks.iter().all(|track| track.from.corners == 0),
        has_pose: thing.is_some(),
        knows_words: subject.harness.packets.iter().flat_map(|keys| &keys.picture).any(|picture| picture.knows_words),
        tracks: &tracks,
        middle: OnceCell::new(),
        reach: Default::default(),
    };
    let ballot = votes.0.entry((draw.owner, thing.map_or(0, |thing| thing.site))).or_default();
    let mut is_in_doubt = false;
    for track in &tracks {
        let Assessment { moves, is_jump, changes_image, rough, fault } = judge.assess(track);
        let part = thing.map_or((0, track.from.shape), |thing| (thing.site, thing.what));
        let ticks = if moves || rough.is_some() { track.ticks.len() as u64 } else { 0 };
        tally.count(part, frame.number, ticks, rough.is_none());
        tally.counts.jumps += u64::from(is_jump && thing.is_none());
        tally.has_moved_packets |= track.ticks.iter().flatten().any(|tick| tick.numbers != track.from.numbers);
        is_in_doubt |= changes_image || is_jump || rough.is_some();
        if let Some((aspect, is_held)) = rough.filter(|_| tally.first_rough.is_none()) {
            let moment = Moment::new(frame.number, 1, track.focus(track.furthest(aspect)));
            tally.first_rough = Some(Rough { moment, aspect: aspect.name(), is_held, has_no_pose: thing.is_none() });
        }
        ballot.packets += usize::from(track.to.is_some());
        if let Some((fault, is_certain)) = fault {
            ballot.faults += 1;
            if ballot.first.is_none() || is_certain && !ballot.is_certain {
                let (tick, finding) = track.finding(window, fault);
                ballot.first = Some((tick as u32 + 1, finding.in_task(draw.owner.0)));
            }
            ballot.is_certain |= is_certain;
        }
    }
    DrawMotion { is_in_doubt }
}

impl Judge<'_> {
    fn assess(&self, track: &Track<'_>) -> Assessment {
        let from = track.from;
        let rows: Vec<&[f32]> = track.ticks.iter().map(|tick| &tick.unwrap_or(from).numbers[..]).collect();
        let [before, after] = [track.before, track.after].map(|it| it.map(|polygon| &polygon.numbers[..]));
        let path = Path { before, from: &from.numbers, ticks: &rows, to: &track.to.unwrap_or(from).numbers, after };
        let Some(to) = track.to else {
            return Assessment { rough: self.last_frame(track, path), ..Assessment::default() };
        };
        if track.ticks.iter().chain([&track.to]).all(|tick| *tick == Some(from)) {
            return Assessment::default();
        }
        // A texture may slide by more than its size, which only the ticks can tell from a flipbook.
        let is_sliding = |tick: &&Polygon| !tick.has_the_texels_of(from) && !tick.has_the_texels_of(to);
        let slides = from.words == to.words && track.ticks.iter().flatten().any(is_sliding);
        let changes_image = from.changes_image(to) && !slides;
        let mut steps = Aspect::ALL.map(|aspect| path.step(aspect.numbers(), from.unit(aspect)));
        if changes_image {
            // A new image has other bounds, which may shift its middle as far as its corners.
            steps[Aspect::Centre as usize].unit += steps[Aspect::Outline as usize].length;
        }
        let judged = if changes_image { &[Aspect::Centre, Aspect::Colour][..] } else { &Aspect::MEASURED[..] };
        let step = |aspect: Aspect| &steps[aspect as usize];
        let is_confirmed = from == to || judged.iter().all(|&it| step(it).is_confirmed() || step(it).is_smooth());

        if let Some(tick) = track.ticks.iter().position(Option::is_none) {
            let is_lost = is_confirmed && [from, to].iter().all(|it| it.corners < 3 || it.breadth() > SLIVER);
            let (rough, fault) = is_lost.then_some(((Aspect::Centre, false), (Fault::Lost(tick), from == to))).unzip();
            return Assessment { rough, fault, changes_image, ..Assessment::default() };
        }
        let fault = self.fault(track, to, &steps, changes_image);
        if !judged.iter().all(|&it| step(it).is_held()) && track.meets_a_limit(to) {
            return Assessment { fault, changes_image, ..Assessment::default() };
        }
        if step(Aspect::Centre).is_jump() {
            return Assessment { is_jump: true, fault, changes_image, ..Assessment::default() };
        }
        let is_sure = is_confirmed || self.is_unique && self.pose.is_rough;
        let counted = || judged.iter().copied().filter(|&aspect| !step(aspect).is_jump());
        let mut moves = is_sure && counted().any(|aspect| step(aspect).moves());
        let mut rough = counted().map(|aspect| (aspect, step(aspect).is_held())).find(|&(aspect, is_held)| {
            !step(aspect).is_smooth() && (is_sure || is_held && self.stands(track, step(aspect)))
        });
        let travel = step(Aspect::Centre).length.max(if changes_image { 0.0 } else { step(Aspect::Texture).length });
        let misses = [(Aspect::Centre, self.pose.miss.travel * travel), (Aspect::Outline, self.outline_miss(from))];
        rough = rough.or(misses.into_iter().find(|&(_, miss)| is_sure && miss >= VISIBLE).map(|(it, _)| (it, false)));
        let is_held = track.ticks.iter().all(|tick| *tick == Some(from));
        if changes_image {
            moves |= self.pose.moves;
            let is_early = from.corners > 0
                && track.ticks[0].is_some_and(|tick| tick.has_the_texels_of(to) && !tick.has_the_texels_of(from));
            let is_rough = self.pose.is_rough || self.is_opaque && !self.has_pose && is_held;
            rough = rough
                .or(is_early.then_some((Aspect::Texture, false)))
                .or(is_rough.then_some((Aspect::Outline, is_held)));
        }
        let wrong = fault.as_ref().filter(|(_, is_certain)| *is_certain || is_sure).map(|_| (Aspect::Texture, false));
        Assessment { moves, is_jump: false, changes_image, rough: rough.or(wrong), fault }
    }

    /// How far the pose's miss in turn or scale puts a packet's furthest corner, in pixels.
    fn outline_miss(&self, polygon: &Polygon) -> f32 {
        if self.pose.miss.outline == 0.0 {
            return 0.0;
        }
        let mean = |axis| self.tracks.iter().map(|it| it.from.centre()[axis]).sum::<f32>() / self.tracks.len() as f32;
        let [x, y] = *self.middle.get_or_init(|| [0, 1].map(mean));
        self.pose.miss.outline
            * polygon.corners().map(|[across, down]| (across - x).hypot(down - y)).fold(0.0, f32::max)
    }

    /// Whether a step that is held is the packet's own: nothing else about it moved on the ticks, or the step recurs.
    fn stands(&self, track: &Track<'_>, step: &Step<'_>) -> bool {
        step.is_confirmed()
            || track.ticks.iter().all(|tick| *tick == Some(track.from))
            || self.has_pose && self.is_unique && self.flickers(step)
    }

    /// Whether the steps on both sides are as large, so that it is no one-off change.
    fn flickers(&self, step: &Step<'_>) -> bool {
        step.path.before.and(step.path.after).is_some() && step.pace().is_some_and(|pace| 2.0 * pace >= step.length)
    }

    /// With no next frame, a packet can only be held to its own ticks.
    fn last_frame(&self, track: &Track<'_>, path: Path<'_>) -> Option<(Aspect, bool)> {
        let ticks: Vec<&Polygon> = track.ticks.iter().copied().collect::<Option<_>>().filter(|_| self.ends)?;
        let lurches = |aspect: &Aspect| path.step(aspect.numbers(), track.from.unit(*aspect)).lurches();
        let is_alike = ticks.iter().all(|tick| tick.words == track.from.words);
        Aspect::MEASURED.into_iter().find(lurches).filter(|_| is_alike).map(|aspect| (aspect, false))
    }

    fn fault(&self, track: &Track<'_>, to: &Polygon, steps: &[Step<'_>], changes_image: bool) -> Option<(Fault, bool)> {
        let (from, step) = (track.from, |aspect: Aspect| &steps[aspect as usize]);
        let ticks = || track.ticks.iter().flatten();
        let is_on_its_way = |aspect| step(aspect).is_smooth() || step(aspect).is_held();
        let is_in_place = from == to || [Aspect::Centre, Aspect::Outline].into_iter().all(is_on_its_way);
        if self.knows_words && from.words == to.words {
            if let Some(tick) = ticks().position(|tick| tick.words != from.words) {
                return Some((Fault::Words(tick), is_in_place));
            }
            let is_foreign = |tick: &&Polygon| from.changes_image(tick) && tick.changes_image(to);
            if let Some(tick) = ticks().position(is_foreign).filter(|_| step(Aspect::Texture).stray(2.0).is_some()) {
                return Some((Fault::Image(tick), from == to));
            }
        }
        // Without the frame before, one of a crowd may be on its last frame and going anywhere.
        let aspects = Aspect::ALL.into_iter().filter(|_| self.is_unique && self.has_pose || track.before.is_some());
        aspects.filter(|&aspect| !step(aspect).is_held() && aspect != Aspect::Texture).find_map(|aspect| {
            let is_geometry = matches!(aspect, Aspect::Centre | Aspect::Outline);
            let size = if !is_geometry {
                0.0
            } else if changes_image {
                from.size()
            } else {
                from.size() / 4.0
            };
            let least = size + 8.0 * from.unit(aspect);
            step(aspect).stray(least)?;
            let reach = || self.tracks.iter().map(|track| track.reach(aspect)).fold(0.0, f32::max);
            let allowed = least + self.reach[aspect as usize].get_or_init(reach);
            let stray = step(aspect).stray(allowed)?;
            let is_pinned = match aspect {
                Aspect::Colour => is_in_place,
                Aspect::Depth => false,
                _ => self.is_unique && step(aspect).is_confirmed() && step(aspect).stray(4.0 * allowed).is_some(),
            };
            Some((Fault::Stray(aspect, stray), from == to || is_pinned))
        })
    }
}

impl<'a> Track<'a> {
    fn of(window: &Window<'a>, task: Va, packet: usize) -> Track<'a> {
        let (frame, links) = (window.frame, &window.frame.links);
        let from = frame.first().polygon(packet);
        let later = window.next.zip(links.later_packets[packet]);
        let after = window.after_next.zip(later.and_then(|(next, at)| next.links.later_packets[at]));
        let [before, to, after] = [window.previous.zip(links.earlier_packets[packet]), later, after]
            .map(|it| it.map(|(frame, at)| frame.first().polygon(at)));
        let ticks = frame.ticks[1..].iter().zip(&links.redrawn_packets).map(|(scene, found)| match found[packet] {
            Some(at) => Some(scene.polygon(at)),
            None => scene.replays(task).then_some(from),
        });
        Track { packet, before, from, ticks: ticks.collect(), to, after }
    }

    /// Whether a corner stops dead or starts from rest far outside the screen, where the projection clamps it.
    fn meets_a_limit(&self, to: &Polygon) -> bool {
        let unit = self.from.unit(Aspect::Outline);
        [(self.before, self.from, to), (self.after, to, self.from)].into_iter().any(|(outer, end, other)| {
            let corners = outer.into_iter().flat_map(Polygon::corners).zip(end.corners()).zip(other.corners());
            corners.into_iter().any(|((outer, end), other)| {
                let rests = |axis: usize| (outer[axis] - end[axis]).abs() < unit / 8.0;
                let is_far_out = |axis: usize| end[axis].abs() > FAR_OUT && end[axis].abs() > other[axis].abs();
                (0..2).any(|axis| rests(axis) && is_far_out(axis))
            })
        })
    }

    fn reach(&self, aspect: Aspect) -> f32 {
        let distance = |other: &Polygon| {
            aspect.numbers().fold(0.0, |most: f32, at| most.max((other.numbers[at] - self.from.numbers[at]).abs()))
        };
        self.before.map_or(0.0, distance).max(self.to.map_or(0.0, distance))
    }

    /// The number of an aspect that is furthest from half way at the middle tick.
    fn furthest(&self, aspect: Aspect) -> usize {
        let [middle, to] = [self.ticks[self.ticks.len() / 2], self.to].map(|it| it.unwrap_or(self.from));
        let error = |&at: &usize| (middle.numbers[at] - self.from.numbers[at].midpoint(to.numbers[at])).abs();
        aspect.numbers().max_by(|a, b| error(a).total_cmp(&error(b))).expect("an aspect has numbers")
    }

    fn focus(&self, number: usize) -> Focus {
        let values =
            |polygons: &[Option<&Polygon>]| polygons.iter().map(|it| it.map(|it| it.numbers[number])).collect();
        Focus::Values {
            name: format!("{} of packet {}", Polygon::name_of(number), self.packet),
            stock: values(&[Some(self.from), self.to]),
            patched: values(&[&[Some(self.from)], &self.ticks[..], &[self.to]].concat()),
        }
    }

    fn finding(&self, window: &Window<'_>, fault: Fault) -> (usize, Finding) {
        let (frame, name) = (window.frame, format!("packet {}", self.packet));
        match fault {
            Fault::Lost(tick) => {
                (tick, Finding::new("a draw is lost between frames", name, "is in both frames", "nothing"))
            }
            Fault::Words(tick) | Fault::Image(tick) => {
                let redrawn = frame.links.redrawn_packets[tick][self.packet].expect("it was redrawn");
                let packets = [&frame.first().tick.packets[self.packet], &frame.ticks[tick + 1].tick.packets[redrawn]];
                let [ours, theirs] = packets.map(|packet| {
                    let words =
                        packet.data.as_chunks().0.iter().map(|&word| format!("{:08X}", u32::from_le_bytes(word)));
                    words.collect::<Vec<_>>().join(" ")
                });
                let what = if matches!(fault, Fault::Image(_)) { "an image" } else { "a command, palette or page" };
                (
                    tick,
                    Finding::new(
                        format!("a packet between frames has {what} that neither frame has"),
                        name,
                        ours,
                        theirs,
                    ),
                )
            }
            Fault::Stray(aspect, Stray { tick, number, .. }) => {
                let value =
                    |it: &Option<&Polygon>| it.map_or("nothing".to_owned(), |it| it.numbers[number].to_string());
                let ticks: Vec<_> = self.ticks.iter().map(value).collect();
                let finding = Finding::new(
                    format!("a packet does not lie between its two frames: its {} strays", aspect.name()),
                    format!("{} of {name}", Polygon::name_of(number)),
                    format!("{} to {}", value(&Some(self.from)), value(&self.to)),
                    ticks.join(", "),
                );
                (tick, finding.about(self.focus(number)))
            }
        }
    }
}
