//! Visits a function's instructions in the order that values flow, and joins what its paths bring.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use iced_x86::FlowControl;

use super::callee::Callees;
use super::lift::Lifter;
use super::state::{Slot, SlotKey};
use super::{Id, Node, Op, State};
use crate::pe::Image;
use crate::x86::function::Function;

/// After so many passes, every register is taken to change in every loop.
const MAX_PASSES: usize = 6;

/// Something that holds a value across a join.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cell {
    Register(usize),
    Flags,
    X87(usize),
    Slot(SlotKey),
}

fn cells(state: &State) -> Vec<Cell> {
    let registers = (0..state.registers.len()).map(Cell::Register).chain([Cell::Flags]);
    registers.chain((0..state.x87.len()).map(Cell::X87)).chain(state.slots.keys().copied().map(Cell::Slot)).collect()
}

fn read(state: &State, cell: Cell) -> Option<Id> {
    match cell {
        Cell::Register(index) => Some(state.registers[index]),
        Cell::Flags => Some(state.flags),
        Cell::X87(index) => state.x87.get(index).copied(),
        Cell::Slot(key) => state.slots.get(&key).map(|slot| slot.value),
    }
}

fn write(state: &mut State, cell: Cell, value: Id) {
    match cell {
        Cell::Register(index) => state.registers[index] = value,
        Cell::Flags => state.flags = value,
        Cell::X87(index) => state.x87[index] = value,
        Cell::Slot(key) => {
            let slots = Rc::make_mut(&mut state.slots);
            slots.entry(key).and_modify(|slot| *slot = Slot { value, writer: value, ..*slot });
        }
    }
}

fn same(nodes: &[Node], a: Id, b: Id) -> bool {
    a == b || matches!(nodes[a].op, Op::Stack { .. }) && nodes[a].op == nodes[b].op
}

/// The nodes, and the states before and after each instruction.
///
/// A loop is first taken to change nothing. Each pass finds more that it does change, until none is left.
pub fn walk(image: &Image, function: &Function) -> (Vec<Node>, Vec<State>, Vec<State>) {
    let graph = Graph::of(function);
    let mut changing = BTreeSet::new();
    let mut callees = Callees::default();
    for pass in 1.. {
        let mut lifter = Lifter::new(image, function, &mut callees);
        let mut before = vec![lifter.state.clone(); function.instructions.len()];
        let mut after = before.clone();
        let mut open_joins = Vec::new();
        for &index in &graph.order {
            lifter.at = index;
            let (earlier, looping): (Vec<usize>, Vec<usize>) =
                graph.sources[index].iter().partition(|&&source| graph.rank[source] < graph.rank[index]);
            if !earlier.is_empty() {
                graph.join(&mut lifter, &earlier, &after);
            }
            for cell in if looping.is_empty() { Vec::new() } else { cells(&lifter.state) } {
                let mut value = read(&lifter.state, cell).expect("the cell is the state's own");
                let open = pass > MAX_PASSES || changing.contains(&(index, cell));
                if open {
                    value = lifter.node(Op::Phi, [value]);
                    write(&mut lifter.state, cell, value);
                }
                open_joins.extend(looping.iter().map(|&source| (index, cell, value, open, source)));
            }
            lifter.anchor_stack();
            before[index] = lifter.state.clone();
            lifter.lift();
            after[index] = lifter.state.clone();
        }
        let known = changing.len();
        for (index, cell, value, open, source) in open_joins {
            let brought = read(&after[source], cell);
            if open {
                let brought = brought.unwrap_or_else(|| lifter.node(Op::Unknown, []));
                lifter.nodes[value].inputs.push(brought);
            } else if !brought.is_some_and(|brought| same(&lifter.nodes, brought, value)) {
                changing.insert((index, cell));
            }
        }
        if changing.len() == known {
            return (lifter.nodes, before, after);
        }
    }
    unreachable!("once every join is open, nothing is left to find")
}

struct Graph<'a> {
    function: &'a Function,
    /// Instructions in reverse postorder: each after all that lead to it, but for loops.
    order: Vec<usize>,
    rank: Vec<usize>,
    sources: Vec<Vec<usize>>,
}

impl Graph<'_> {
    fn of(function: &Function) -> Graph<'_> {
        let count = function.instructions.len();
        let (mut order, mut sources, mut seen) = (Vec::new(), vec![Vec::new(); count], vec![false; count]);
        let mut pending: Vec<_> = function.index_of(function.entry).map(|entry| (entry, false)).into_iter().collect();
        while let Some((index, finished)) = pending.pop() {
            if finished {
                order.push(index);
            } else if !std::mem::replace(&mut seen[index], true) {
                pending.push((index, true));
                for next in function.successors(index) {
                    sources[next].push(index);
                    pending.push((next, false));
                }
            }
        }
        order.reverse();
        let mut rank = vec![0; count];
        order.iter().enumerate().for_each(|(position, &index)| rank[index] = position);
        Graph { function, order, rank, sources }
    }

    /// Makes the lifter's state what `sources` bring.
    fn join(&self, lifter: &mut Lifter<'_>, sources: &[usize], after: &[State]) {
        lifter.state = after[sources[0]].clone();
        if sources.len() == 1 {
            return;
        }
        let states = || sources.iter().map(|&source| &after[source]);
        lifter.state.x87.truncate(states().map(|state| state.x87.len()).min().unwrap_or(0));
        let in_all =
            |key, slot: &Slot| states().all(|state| state.slots.get(key).is_some_and(|it| it.bits == slot.bits));
        let shared = after[sources[0]].slots.iter().filter(|(key, slot)| in_all(*key, slot));
        lifter.state.slots = Rc::new(shared.map(|(key, slot)| (*key, *slot)).collect::<BTreeMap<_, _>>());
        let skip = self
            .skipping_branch(sources)
            .and_then(|position| Some((position, *lifter.branches.get(&sources[position])?)));
        for cell in cells(&lifter.state) {
            let values: Vec<Id> = states().filter_map(|state| read(state, cell)).collect();
            if values.iter().all(|&value| same(&lifter.nodes, value, values[0])) {
                continue;
            }
            let joined = match skip {
                Some((taken, condition)) => lifter.node(Op::Select, [condition, values[taken], values[1 - taken]]),
                None => lifter.node(Op::Phi, values),
            };
            write(&mut lifter.state, cell, joined);
        }
    }

    /// Which of two sources is a branch over a few plain instructions that end with the other: old code's `cmov`.
    fn skipping_branch(&self, sources: &[usize]) -> Option<usize> {
        let &[first, second] = sources else { return None };
        let (branch, last) = (first.min(second), first.max(second));
        let plain = |index: usize| {
            self.sources[index] == [index - 1] && self.function.instructions[index].flow_control() == FlowControl::Next
        };
        ((1..=3).contains(&(last - branch)) && (branch + 1..=last).all(plain)).then_some(usize::from(branch == second))
    }
}
