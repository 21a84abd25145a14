//! Finds each of a frame's packets on every tick, and checks that only its corners, colours and depths differ.

use crate::verify::Subject;
use crate::verify::compare::{is_copy, is_repeatable, packet_finding};
use crate::verify::polygon::Command;
use crate::verify::recording::{Packet, Tick};
use crate::verify::verdict::Finding;

const NOT_THE_FRAME: &str = "a blended frame's last tick is not the frame";
const OTHER_WORD: &str = "a blend changes more than a packet's corners, colours and depths";

/// What the harness makes of one of the stock frame's packets.
pub struct Reading<'a> {
    /// Those that have corners.
    pub commands: Vec<Command<'a>>,
    pub sets_area: bool,
}

pub struct Lineup<'a> {
    /// The packets that are on every tick, by their indices in the stock frame.
    pub repeated: Vec<usize>,
    /// Those packets as each tick between frames shows them, the furthest from the frame first.
    pub between: Vec<Vec<&'a Packet>>,
    /// Whether the first tick is the frame and the others go on from it.
    pub is_ahead: bool,
    pub lag: u32,
}

pub fn of<'a>(
    subject: &Subject<'_>,
    stock: &Tick,
    readings: &[Reading<'_>],
    ticks: &'a [Tick],
) -> Result<Lineup<'a>, (u32, Box<Finding>)> {
    let on_screen = |tick: &'a Tick| tick.packets.iter().filter(|it| it.once || is_repeatable(subject, it)).collect();
    let (first, last) = (&ticks[0].packets, ticks.len() - 1);
    if first.len() != stock.packets.len() {
        return Err((0, other_packets(stock.packets.len(), first.len()).into()));
    }
    let mut shown: Vec<Vec<&Packet>> = ticks.iter().map(on_screen).collect();
    let due: Vec<usize> = (0..first.len()).filter(|&index| is_repeatable(subject, &stock.packets[index])).collect();
    let is_ahead = subject.looks_ahead && stock.packets.iter().zip(first).all(|(ours, theirs)| is_copy(ours, theirs));
    let shows = |index: usize, theirs: &Packet| {
        let ours = &stock.packets[index];
        is_copy(ours, theirs) || is_ahead && is_copy(ours, &unmoved(subject, ours, &readings[index], theirs, true))
    };
    let repeated = if is_ahead && shown[last].len() == due.len() {
        due
    } else {
        repeated(stock, readings, &due, &shown[last], shows).map_err(|finding| (last as u32, finding))?
    };
    shown[0] = repeated.iter().map(|&index| &first[index]).collect();

    let mut once = (0..first.len()).filter(|index| repeated.binary_search(index).is_err());
    if let Some(index) = once.find(|&index| !is_copy(&stock.packets[index], &first[index])) {
        let problem = "a packet that acts once is changed";
        return Err((0, packet_finding(problem, index, Some(&stock.packets[index]), Some(&first[index])).into()));
    }
    let mut lag = 0;
    for (packets, tick) in shown.iter().zip(0..) {
        if packets.len() != repeated.len() {
            return Err((tick, other_packets(repeated.len(), packets.len()).into()));
        }
        for (&index, theirs) in repeated.iter().zip(packets).filter(|(at, it)| !is_copy(&stock.packets[**at], it)) {
            let ours = &stock.packets[index];
            let unmoved = unmoved(subject, ours, &readings[index], theirs, is_ahead);
            if !is_copy(ours, &unmoved) {
                let finding = packet_finding(OTHER_WORD, index, Some(ours), Some(&unmoved));
                return Err((tick, finding.in_task(stock.task_of(ours.call)).into()));
            }
            lag = if is_ahead { 0 } else { tick + 1 };
        }
    }
    if let Some(&index) = repeated.iter().find(|&&index| lag > 0 && readings[index].sets_area) {
        let problem = "a packet that acts once is repeated between frames";
        return Err((1, packet_finding(problem, index, None, Some(&stock.packets[index])).into()));
    }
    if is_ahead {
        shown.reverse();
    }
    shown.pop();
    Ok(Lineup { repeated, between: shown, is_ahead, lag })
}

fn other_packets(wanted: usize, found: usize) -> Finding {
    Finding::new("a blended picture has other packets", "packets", wanted, found)
}

/// The stock packets that the last tick shows. It may leave out only what is drawn into video memory, which is what
/// lies between packets that set the drawing area.
fn repeated(
    stock: &Tick,
    readings: &[Reading<'_>],
    due: &[usize],
    last: &[&Packet],
    shows: impl Fn(usize, &Packet) -> bool,
) -> Result<Vec<usize>, Box<Finding>> {
    let turn = |index: usize| (stock.packets[index].bucket, index);
    let areas = due.iter().copied().filter(|&index| readings[index].sets_area).map(turn);
    let enclosed = areas.clone().min().zip(areas.max());
    let mut repeated = Vec::with_capacity(last.len());
    for &index in due {
        let (ours, theirs) = (&stock.packets[index], last.get(repeated.len()).copied());
        if theirs.is_some_and(|theirs| shows(index, theirs)) {
            repeated.push(index);
        } else if !enclosed.is_some_and(|(first, last)| (first..=last).contains(&turn(index))) {
            return Err(packet_finding(NOT_THE_FRAME, index, Some(ours), theirs)
                .in_task(stock.task_of(ours.call))
                .into());
        }
    }
    match last.get(repeated.len()) {
        Some(extra) => Err(packet_finding(NOT_THE_FRAME, repeated.len(), None, Some(extra)).into()),
        None => Ok(repeated),
    }
}

/// `theirs`, with the stock packet's bytes wherever a blend may change them.
fn unmoved(subject: &Subject<'_>, ours: &Packet, reading: &Reading<'_>, theirs: &Packet, is_ahead: bool) -> Packet {
    let keys = subject.harness.packets.as_ref().expect("there are packets");
    let knows_words = keys.picture.as_ref().is_some_and(|picture| picture.knows_words);
    let (data, context) = (if knows_words { &theirs.data } else { &ours.data }, &theirs.context);
    let mut unmoved =
        Packet { data: data.clone(), context: context.clone(), bucket: theirs.bucket, ..Packet::default() };
    let put_back = |bytes: &mut [u8], stock: &[u8], range: std::ops::Range<usize>| {
        if let Some((bytes, stock)) = bytes.get_mut(range.clone()).zip(stock.get(range)) {
            bytes.copy_from_slice(stock);
        }
    };
    let movable = reading.commands.iter().flat_map(|command| command.movable(is_ahead));
    movable.for_each(|it| put_back(&mut unmoved.data, &ours.data, it));
    put_back(&mut unmoved.context, &ours.context, 0..keys.depths.map_or(ours.context.len(), |count| 4 * count));
    unmoved
}
