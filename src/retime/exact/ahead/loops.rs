//! Finds a function's natural loops. Instructions are given by their indices.

use std::collections::{BTreeMap, BTreeSet};

use super::lists::{self, Place};
use crate::x86::function::Function;

/// One natural loop.
#[derive(Clone, Copy)]
pub struct Loop {
    /// The header of the loop round it.
    pub outer: Option<usize>,
    /// How many loops lie round it.
    pub depth: u32,
    /// The place that holds its entry, if it follows a linked list.
    pub cursor: Option<Place>,
}

/// The loops of one function, each known by its header.
pub struct Loops {
    /// The edges that close a cycle. Every cycle has one.
    back_edges: BTreeSet<(usize, usize)>,
    by_header: BTreeMap<usize, Loop>,
    innermost: Vec<Option<usize>>,
    /// For each instruction that changes a cursor, the loop's header and where the cursor then is.
    cursor_changes: BTreeMap<usize, (usize, Place)>,
}

impl Loops {
    pub fn of(function: &Function) -> Loops {
        let successors: Vec<_> = (0..function.instructions.len()).map(|index| function.successors(index)).collect();
        let entry = function.index_of(function.entry).expect("it has its entry");
        let back_edges = back_edges(&successors, entry);
        let mut predecessors = vec![Vec::new(); successors.len()];
        for (from, targets) in successors.iter().enumerate() {
            targets.iter().for_each(|&to| predecessors[to].push(from));
        }
        let mut bodies = BTreeMap::<usize, BTreeSet<usize>>::new();
        for &(from, header) in &back_edges {
            let (body, mut pending) = (bodies.entry(header).or_insert_with(|| BTreeSet::from([header])), vec![from]);
            while let Some(index) = pending.pop() {
                if body.insert(index) {
                    pending.extend(&predecessors[index]);
                }
            }
        }
        // A cycle with a second way in is no natural loop, and what seemed its body is all that comes before it.
        for (&header, body) in bodies.iter_mut().filter(|(header, body)| **header != entry && body.contains(&entry)) {
            *body = BTreeSet::from([header]);
        }
        let mut bodies: Vec<_> = bodies.into_iter().collect();
        bodies.sort_by_key(|(_, body)| std::cmp::Reverse(body.len()));
        let (mut by_header, mut innermost) = (BTreeMap::<usize, Loop>::new(), vec![None; successors.len()]);
        let mut cursor_changes = BTreeMap::new();
        for (header, body) in bodies {
            let outer: Option<usize> = innermost[header];
            let cursor = lists::cursor(function, header, &body).map(|cursor| {
                cursor_changes.extend(cursor.changes.into_iter().map(|(index, place)| (index, (header, place))));
                cursor.place
            });
            by_header.insert(header, Loop { outer, depth: outer.map_or(0, |it| by_header[&it].depth + 1), cursor });
            body.into_iter().for_each(|index| innermost[index] = Some(header));
        }
        Loops { back_edges, by_header, innermost, cursor_changes }
    }

    pub fn is_back_edge(&self, from: usize, to: usize) -> bool {
        self.back_edges.contains(&(from, to))
    }

    /// The loop that has this instruction for its header.
    pub fn headed_by(&self, index: usize) -> Option<Loop> {
        self.by_header.get(&index).copied()
    }

    /// The header of the loop whose cursor this instruction changes, and that cursor.
    pub fn cursor_changed_by(&self, index: usize) -> Option<(usize, Place)> {
        self.cursor_changes.get(&index).copied()
    }

    /// The smallest loop that holds an instruction.
    pub fn innermost(&self, index: usize) -> Option<usize> {
        self.innermost[index]
    }
}

/// The edges that lead back to the path of a depth-first search from `entry`.
fn back_edges(successors: &[Vec<usize>], entry: usize) -> BTreeSet<(usize, usize)> {
    let (mut is_seen, mut is_on_path) = (vec![false; successors.len()], vec![false; successors.len()]);
    let (mut edges, mut path) = (BTreeSet::new(), vec![(entry, successors[entry].iter())]);
    (is_seen[entry], is_on_path[entry]) = (true, true);
    while let Some((from, targets)) = path.last_mut() {
        match targets.next() {
            Some(&to) if is_on_path[to] => drop(edges.insert((*from, to))),
            Some(&to) if is_seen[to] => {}
            Some(&to) => {
                (is_seen[to], is_on_path[to]) = (true, true);
                path.push((to, successors[to].iter()));
            }
            None => {
                is_on_path[*from] = false;
                path.pop();
            }
        }
    }
    edges
}
