//! A tick's picture as a list of draws, each with its packets.

use std::collections::{BTreeSet, HashMap};

use crate::Va;
use crate::verify::polygon::Polygon;
use crate::verify::recording::{Identity, Owner, Thing, Tick};

/// One thing, or else all the packets that a task built itself for one node.
pub struct Draw {
    pub owner: Owner,
    /// Whether the draw-only flag was set.
    pub frozen: bool,
    /// The indices of the packets that reach the screen and may be repeated.
    pub packets: Vec<usize>,
}

pub struct Scene {
    pub tick: Tick,
    /// A draw for each of the tick's things, at the same index, and then the others.
    pub draws: Vec<Draw>,
    things: HashMap<Identity, usize>,
    built_by: HashMap<Owner, usize>,
    /// The tasks that ran.
    tasks: BTreeSet<Va>,
}

impl Scene {
    pub fn new(tick: Tick) -> Scene {
        let draw = |call: Option<usize>| {
            let frozen = call.is_some_and(|call| tick.calls[call].frozen);
            Draw { owner: tick.owner_of(call), frozen, packets: Vec::new() }
        };
        let mut draws: Vec<Draw> = tick.things.iter().map(|thing| draw(thing.call)).collect();
        let (drawn_by, mut built_by) = (tick.things_of_packets(), HashMap::new());
        for (index, packet) in tick.packets.iter().enumerate().filter(|(_, packet)| packet.polygon.is_some()) {
            let at = drawn_by[index].unwrap_or_else(|| {
                let own = draw(packet.call);
                *built_by.entry(own.owner).or_insert_with(|| {
                    draws.push(own);
                    draws.len() - 1
                })
            });
            draws[at].packets.push(index);
        }
        let things = tick.things.iter().enumerate().map(|(index, thing)| (thing.identity(), index)).collect();
        Scene { tasks: tick.tasks_run(), tick, draws, things, built_by }
    }

    pub fn find(&self, like: &Thing) -> Option<&Thing> {
        self.things.get(&like.identity()).map(|&index| &self.tick.things[index])
    }

    pub fn thing(&self, draw: usize) -> Option<&Thing> {
        self.tick.things.get(draw)
    }

    pub fn polygon(&self, packet: usize) -> &Polygon {
        self.tick.packets[packet].polygon.as_ref().expect("a draw's packets have polygons")
    }

    /// Whether this tick, which lies between frames, leaves the task's packets to the replay.
    pub fn replays(&self, task: Va) -> bool {
        !self.tasks.contains(&task)
    }

    /// This tick's redraw of one of the draws of `frame`.
    pub fn redraw_of(&self, frame: &Scene, draw: usize) -> Option<&Draw> {
        let found = match frame.thing(draw) {
            Some(thing) => self.things.get(&thing.identity()),
            None => self.built_by.get(&frame.draws[draw].owner),
        };
        found.map(|&index| &self.draws[index])
    }
}
