//! Finds each of a frame's packets on every tick, and checks that only its corners, colours and depths differ.

use crate::verify::Subject;
use crate::verify::compare::{is_copy, is_repeatable, packet_finding, repeated};
use crate::verify::polygon::Command;
use crate::verify::recording::{Packet, Tick};
use crate::verify::verdict::Finding;

const NOT_THE_FRAME: &str = "a blended frame's last tick is not the frame";
const OTHER_WORD: &str = "a moved copy differs from its packet in more than its corners, colours and depths";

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
    commands: &[Vec<Command<'_>>],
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
        is_copy(ours, theirs) || is_ahead && is_copy(ours, &unmoved(subject, ours, &commands[index], theirs, true))
    };
    let is_whole = is_ahead && shown[last].len() == due.len();
    let repeated = if is_whole { Ok(due) } else { repeated(stock, &due, &shown[last], shows) };
    let repeated = repeated.map_err(|(index, ours, theirs)| {
        let finding = packet_finding(if is_ahead { OTHER_WORD } else { NOT_THE_FRAME }, index, ours, theirs);
        (last as u32, finding.in_task(stock.task_of(ours.and_then(|packet| packet.call))).into())
    })?;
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
            let unmoved = unmoved(subject, ours, &commands[index], theirs, is_ahead);
            if !is_copy(ours, &unmoved) {
                let finding = packet_finding(OTHER_WORD, index, Some(ours), Some(&unmoved));
                return Err((tick, finding.in_task(stock.task_of(ours.call)).into()));
            }
            lag = if is_ahead { 0 } else { tick + 1 };
        }
    }
    if let Some(&index) = repeated.iter().find(|&&index| lag > 0 && stock.packets[index].sets_area) {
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
    Finding::new("a tick has other packets than its frame", "packets", wanted, found)
}

/// `theirs`, with the stock packet's bytes wherever a blend may change them.
fn unmoved(subject: &Subject<'_>, ours: &Packet, commands: &[Command<'_>], theirs: &Packet, is_ahead: bool) -> Packet {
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
    let movable = commands.iter().flat_map(|command| command.movable(is_ahead));
    movable.for_each(|it| put_back(&mut unmoved.data, &ours.data, it));
    put_back(&mut unmoved.context, &ours.context, 0..keys.depths.map_or(ours.context.len(), |count| 4 * count));
    unmoved
}
