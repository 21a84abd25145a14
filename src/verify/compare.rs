//! Compares what the patched exe did on a tick with what the stock exe did in the frame.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use super::Subject;
use super::recording::{Event, Packet, Thing, Tick};
use super::verdict::{Finding, Focus};
use crate::Va;

const NOTHING: &str = "nothing";
const LATE: &str = "the frame's first tick does not show the frame";
const EARLY: &str = "a draw comes early, or twice, between frames";

/// A place where two lists differ, with what each has there.
type Difference<'a, T> = (usize, Option<&'a T>, Option<&'a T>);

fn first_difference<'a, T>(
    stock: &'a [T],
    patched: &'a [T],
    is_same: impl Fn(&T, &T) -> bool,
) -> Option<Difference<'a, T>> {
    let index = stock.iter().zip(patched).take_while(|(a, b)| is_same(a, b)).count();
    (index < stock.len().max(patched.len())).then(|| (index, stock.get(index), patched.get(index)))
}

fn or_nothing(value: Option<impl Display>) -> String {
    value.map_or(NOTHING.to_owned(), |value| value.to_string())
}

/// The same events, in the same order.
pub fn events(stock: &Tick, patched: &Tick) -> Option<Finding> {
    let is_same = |a: &Event, b: &Event| a.name == b.name && a.values == b.values;
    let (_, ours, theirs) = first_difference(&stock.events, &patched.events, is_same)?;
    let count = |tick: &Tick, event| tick.events.iter().filter(|other| is_same(event, other)).count();
    let miscounted = [(patched, theirs), (stock, ours)].into_iter().find_map(|(tick, event)| {
        event.filter(|event| count(stock, event) != count(patched, event)).map(|event| (tick, event))
    });
    let Some((tick, event)) = miscounted else {
        return Some(Finding::new(
            "events come in another order",
            "the next event",
            or_nothing(ours),
            or_nothing(theirs),
        ));
    };
    let (wanted, found) = (count(stock, event), count(patched, event));
    let problem = if found > wanted { "an event happens too often" } else { "an event is missing" };
    Some(Finding::new(problem, format!("times that {event} happens"), wanted, found).in_task(tick.task_of(event.call)))
}

/// The same calls to each generator, and the same state after them.
pub fn generators(subject: &Subject<'_>, stock: &Tick, patched: &Tick) -> Option<Finding> {
    let (index, Some(ours), Some(theirs)) = first_difference(&stock.generators, &patched.generators, PartialEq::eq)?
    else {
        return None;
    };
    let name = &subject.harness.generators[index].name;
    let culprit = stock.calls.iter().zip(&patched.calls).find(|(a, b)| a.random_calls != b.random_calls);
    let finding = if ours.calls == theirs.calls {
        Finding::new("the random numbers differ", format!("the state of {name}"), Va(ours.state), Va(theirs.state))
    } else {
        Finding::new("the random numbers differ", format!("calls to {name}"), ours.calls, theirs.calls)
    };
    Some(finding.in_task(culprit.map_or(Va(0), |(_, call)| call.function)))
}

/// The registers that a function must preserve, after each call that the harness makes.
pub fn registers(stock: &Tick, patched: &Tick) -> Option<Finding> {
    patched.returns.iter().find_map(|theirs| {
        let ours = stock.returns.iter().find(|ours| ours.from == theirs.from)?;
        let ((name, wanted), (_, found)) = ours.registers.iter().zip(&theirs.registers).find(|(a, b)| a != b)?;
        Some(Finding::new(format!("the call at {} clobbers a register", ours.from), name, Va(*wanted), Va(*found)))
    })
}

/// The same tasks on the same nodes.
pub fn tasks(subject: &Subject<'_>, stock: &Tick, patched: &Tick) -> Option<Finding> {
    let (index, ours, theirs) =
        first_difference(&stock.calls, &patched.calls, |a, b| (a.function, a.node) == (b.function, b.node))?;
    let [wanted, found] = [ours, theirs]
        .map(|call| or_nothing(call.map(|call| format!("{} on {}", subject.name_of(call.function), call.node))));
    let finding = Finding::new("other tasks run", format!("task call {index}"), wanted, found);
    Some(finding.in_task(ours.or(theirs)?.function))
}

/// On a frame's first tick, the very picture of the frame.
pub fn picture(subject: &Subject<'_>, stock: &Tick, patched: &Tick) -> Option<Finding> {
    poses(subject, stock, patched).or_else(|| {
        let (index, ours, theirs) = first_difference(&stock.packets, &patched.packets, is_copy)?;
        let task = ours.map_or_else(|| patched.task_of(theirs.and_then(|it| it.call)), |it| stock.task_of(it.call));
        Some(packet_finding(LATE, index, ours, theirs).in_task(task))
    })
}

/// On a frame's first tick, the frame's draws with the frame's poses.
pub fn poses(subject: &Subject<'_>, stock: &Tick, patched: &Tick) -> Option<Finding> {
    let bits = |thing: &Thing| thing.pose.iter().map(|value| value.to_bits()).collect::<Vec<_>>();
    let is_same = |a: &Thing, b: &Thing| a.identity() == b.identity() && (a.pose == b.pose || bits(a) == bits(b));
    let (index, ours, theirs) = first_difference(&stock.things, &patched.things, is_same)?;
    let task = ours.or(theirs)?.kind.task;
    let Some((ours, theirs)) = ours.zip(theirs).filter(|(a, b)| a.identity() == b.identity()) else {
        let [wanted, found] = [ours, theirs].map(|thing| or_nothing(thing.map(|thing| subject.describe(thing))));
        return Some(Finding::new(LATE, format!("draw {index}"), wanted, found).in_task(task));
    };
    let (channel, ..) = first_difference(&bits(ours), &bits(theirs), PartialEq::eq)?;
    let finding = Finding::new(LATE, subject.name_of_channel(ours, channel), ours.pose[channel], theirs.pose[channel]);
    Some(finding.in_task(task).about(Focus::Pose(ours.identity(), channel)))
}

pub fn is_copy(a: &Packet, b: &Packet) -> bool {
    a.data == b.data && a.context == b.context && a.bucket == b.bucket
}

pub fn packet_finding(problem: &str, index: usize, stock: Option<&Packet>, patched: Option<&Packet>) -> Finding {
    if let Some((ours, theirs)) = stock.zip(patched).filter(|(a, b)| a.data == b.data && a.context == b.context) {
        let [wanted, found] = [ours, theirs].map(|packet| or_nothing(packet.bucket));
        return Finding::new(problem, format!("the bucket of packet {index}"), wanted, found);
    }
    let words = |packet: Option<&Packet>| {
        let parts = packet.into_iter().flat_map(|packet| packet.data.chunks(4).chain(packet.context.chunks(4)));
        parts.map(|bytes| Va(bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte)))).collect::<Vec<_>>()
    };
    let (ours, theirs) = (words(stock), words(patched));
    let (word, wanted, found) = first_difference(&ours, &theirs, PartialEq::eq).unwrap_or((0, None, None));
    Finding::new(problem, format!("packet {index}, word {word}"), or_nothing(wanted), or_nothing(found))
}

/// Between frames, nothing happens.
pub fn quiet(subject: &Subject<'_>, held: &Tick) -> Vec<Finding> {
    let event = held.events.first().map(|event| {
        Finding::new("an event happens between frames", &event.name, NOTHING, event).in_task(held.task_of(event.call))
    });
    let called = held.generators.iter().zip(&subject.harness.generators).find(|(generated, _)| generated.calls > 0);
    let random = called.map(|(generated, generator)| {
        let culprit = held.calls.iter().find(|call| call.random_calls > 0).map_or(Va(0), |call| call.function);
        let field = format!("calls to {}", generator.name);
        Finding::new("a random number is taken between frames", field, 0, generated.calls).in_task(culprit)
    });
    event.into_iter().chain(random).collect()
}

/// Whether a packet belongs on every tick of its frame. One that no bucket reaches is not in the picture.
pub fn is_repeatable(subject: &Subject<'_>, packet: &Packet) -> bool {
    let is_sorted = subject.harness.packets.as_ref().is_some_and(|keys| keys.buckets.is_some());
    !packet.once && (packet.bucket.is_some() || !is_sorted)
}

fn by_task(tick: &Tick) -> BTreeMap<Va, Vec<usize>> {
    let mut things = BTreeMap::<Va, Vec<usize>>::new();
    for (index, thing) in tick.things.iter().enumerate() {
        things.entry(thing.kind.task).or_default().push(index);
    }
    things
}

/// Gives each redraw the object of the frame's own call, and checks that no task draws more often than it was called.
fn identify_calls(subject: &Subject<'_>, real: &Tick, held: &mut Tick) -> Option<Finding> {
    let mut objects = BTreeMap::<Va, Vec<u32>>::new();
    real.calls.iter().for_each(|call| objects.entry(call.function).or_default().push(call.object));
    // A redraw is given a copy of the node, so it is known by its turn.
    let mut counts = BTreeMap::<Va, (usize, usize)>::new();
    for call in held.calls.iter_mut().filter(|call| !subject.runs_every_tick(call.function)) {
        let (calls, draws) = counts.entry(call.function).or_default();
        let own = objects.get(&call.function).map_or(&[][..], Vec::as_slice);
        if !own.contains(&call.object) {
            call.object = own.get(*calls).copied().unwrap_or(call.object);
        }
        (*calls, *draws) = (*calls + 1, *draws + usize::from(call.drew));
    }
    counts.into_iter().filter(|_| !subject.tasks.is_empty()).find_map(|(task, (_, draws))| {
        let calls = objects.get(&task).map_or(0, Vec::len);
        (draws > calls).then(|| Finding::new(EARLY, "its calls that draw", calls, draws).in_task(task))
    })
}

/// Gives each redrawn thing the identity of the frame's own, and checks that none is lost or early.
pub fn redraws(subject: &Subject<'_>, real: &Tick, held: &mut Tick) -> Option<Finding> {
    let (ours, theirs, redrawn) = (by_task(real), by_task(held), held.tasks_run());
    // Where there are packets, a task that is not called again is replayed instead.
    let is_replayed = |task: &Va| subject.harness.packets.is_some() && !redrawn.contains(task);
    let tasks: BTreeSet<Va> = ours.keys().chain(theirs.keys()).copied().filter(|task| !is_replayed(task)).collect();
    let mut finding = None;
    for task in tasks.into_iter().filter(|task| !subject.runs_every_tick(*task)) {
        let [ours, theirs] = [&ours, &theirs].map(|things| things.get(&task).map_or(&[][..], Vec::as_slice));
        let is_same = |&a: &usize, &b: &usize| {
            let (a, b) = (&real.things[a], &held.things[b]);
            (a.drawn_by, a.what, &a.kind) == (b.drawn_by, b.what, &b.kind)
        };
        if let Some((index, wanted, found)) = first_difference(ours, theirs, is_same) {
            let problem = match theirs.len().cmp(&ours.len()) {
                std::cmp::Ordering::Less => "a draw is lost between frames",
                std::cmp::Ordering::Equal => "something else is drawn between frames",
                std::cmp::Ordering::Greater => EARLY,
            };
            let wanted = or_nothing(wanted.map(|&at| subject.describe(&real.things[at])));
            let found = or_nothing(found.map(|&at| subject.describe(&held.things[at])));
            finding.get_or_insert(Finding::new(problem, format!("its draw {index}"), wanted, found).in_task(task));
            continue;
        }
        for (&a, &b) in ours.iter().zip(theirs) {
            (held.things[b].object, held.things[b].ordinal) = (real.things[a].object, real.things[a].ordinal);
        }
        let is_still = || ours.iter().zip(theirs).all(|(&a, &b)| real.things[a].pose == held.things[b].pose);
        let shown = |tick: &Tick| {
            tick.packets.iter().filter(|it| is_repeatable(subject, it) && tick.task_of(it.call) == task).count()
        };
        let has_none = theirs.iter().all(|&at| held.things[at].packets.is_empty());
        if has_none && is_still() && shown(held) == 0 && shown(real) > 0 {
            finding.get_or_insert(
                Finding::new("a draw is lost between frames", "its packets", shown(real), 0).in_task(task),
            );
        }
    }
    finding.or(identify_calls(subject, real, held))
}

/// Checks that whatever was not drawn again was replayed as it was, and gives the number of such packets.
pub fn replay(subject: &Subject<'_>, real: &Tick, held: &Tick) -> (usize, Option<Finding>) {
    let redrawn = held.tasks_run();
    let is_replayed = |tick: &Tick, packet: &Packet| !redrawn.contains(&tick.task_of(packet.call));
    let is_due =
        |&index: &usize| is_repeatable(subject, &real.packets[index]) && is_replayed(real, &real.packets[index]);
    let due: Vec<usize> = (0..real.packets.len()).filter(is_due).collect();
    let theirs: Vec<_> = held.packets.iter().filter(|packet| packet.once || is_replayed(held, packet)).collect();
    let finding = repeated(real, &due, &theirs, |index, theirs| is_copy(&real.packets[index], theirs)).err().map(
        |(index, wanted, found)| {
            let finding = if found.is_some_and(|packet| packet.once) {
                packet_finding("a packet that acts once is repeated between frames", index, None, found)
            } else if theirs.len() < due.len() {
                Finding::new("a draw is lost between frames", "packets", due.len(), theirs.len())
            } else {
                packet_finding("the replayed picture is not the frame's", index, wanted, found)
            };
            finding.in_task(real.task_of(wanted.and_then(|packet| packet.call)))
        },
    );
    (due.len(), finding)
}

/// Those of the frame's `due` packets that `shown` has copies of, or else the first difference. It may leave out only what
/// is drawn into video memory, which is what lies between packets that set the drawing area.
pub fn repeated<'a>(
    frame: &'a Tick,
    due: &[usize],
    shown: &[&'a Packet],
    shows: impl Fn(usize, &Packet) -> bool,
) -> Result<Vec<usize>, Difference<'a, Packet>> {
    let turn = |index: usize| (frame.packets[index].bucket, index);
    let areas = (0..frame.packets.len()).filter(|&index| frame.packets[index].sets_area).map(turn);
    let enclosed = areas.clone().min().zip(areas.max());
    let mut repeated = Vec::with_capacity(shown.len());
    for &index in due {
        let (ours, theirs) = (&frame.packets[index], shown.get(repeated.len()).copied());
        if theirs.is_some_and(|theirs| shows(index, theirs)) {
            repeated.push(index);
        } else if !enclosed.is_some_and(|(first, last)| (first..=last).contains(&turn(index))) {
            return Err((index, Some(ours), theirs));
        }
    }
    match shown.get(repeated.len()) {
        Some(extra) => Err((repeated.len(), None, Some(extra))),
        None => Ok(repeated),
    }
}
