//! The values of some fields in many frames, as columns.

use std::collections::BTreeSet;

use crate::suggest::record::key::Key;
use crate::verify::JUMP_FACTOR;

/// One node, entry or call, in one frame.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// The index of the task's call.
    pub call: usize,
    /// The index of the entry, or of the call that the task made.
    pub part: usize,
    /// Whether the next row is the same thing, one frame later.
    pub continues: bool,
}

pub struct Column {
    pub key: Key,
    pub values: Vec<i32>,
    /// Each row's step to the next frame, or 0 in a last frame.
    pub changes: Vec<i32>,
    /// Whether the task was seen to read it.
    pub is_read: bool,
    /// The step of a field that counts.
    pub counts_by: Option<i32>,
    pub is_constant: bool,
}

pub struct Samples {
    pub rows: Vec<Row>,
    pub columns: Vec<Column>,
}

impl Samples {
    /// Adds a column, unless it is there already or holds only zeros.
    pub fn add(&mut self, key: Key, is_read: bool, values: Vec<i32>) {
        if self.column(key).is_some() || values.iter().all(|&value| value == 0) {
            return;
        }
        let change =
            |(index, row): (usize, &Row)| if row.continues { key.change(values[index], values[index + 1]) } else { 0 };
        let changes: Vec<i32> = self.rows.iter().enumerate().map(change).collect();
        let moving = changes.iter().filter(|&&change| change != 0).count();
        let is_usual = |&step: &i32| 10 * changes.iter().filter(|&&change| change == step).count() > 6 * moving;
        let counts_by = [1, -1].into_iter().filter(|_| moving > 0).find(is_usual);
        self.columns.push(Column { key, values, changes, is_read, counts_by, is_constant: moving == 0 });
    }

    pub fn column(&self, key: Key) -> Option<&Column> {
        self.columns.iter().find(|column| column.key == key)
    }

    /// The value of a field in a row.
    pub fn value(&self, key: Key, row: usize) -> i32 {
        self.column(key).map_or(0, |column| column.values[row])
    }

    /// Whether this row's step dwarfs those on either side of it.
    pub fn is_jump(&self, changes: &[i32], row: usize) -> bool {
        let before = row.checked_sub(1).filter(|&before| self.rows[before].continues);
        let after = Some(row + 1).filter(|&after| self.rows[row].continues && self.rows[after].continues);
        let pace = before.into_iter().chain(after).map(|row| i64::from(changes[row]).abs()).max();
        pace.is_some_and(|pace| i64::from(changes[row]).abs() > JUMP_FACTOR as i64 * (pace + 1))
    }
}

impl Column {
    /// Whether it ever changes in two frames running.
    pub fn runs(&self) -> bool {
        self.changes.windows(2).any(|pair| pair[0] != 0 && pair[1] != 0)
    }

    /// Whether it takes only a few values, as a phase or a set of flags does.
    pub fn is_discrete(&self) -> bool {
        let mut seen = BTreeSet::new();
        self.values.iter().all(|value| {
            seen.insert(value);
            seen.len() <= 8
        }) && seen.len() > 1
    }
}

/// At most `count` of `items`, evenly spaced, with the first and the last.
pub fn spread<T: Copy>(items: &[T], count: usize) -> Vec<T> {
    if items.len() <= count {
        return items.to_vec();
    }
    (0..count).map(|index| items[index * (items.len() - 1) / (count - 1).max(1)]).collect()
}

/// At most three of `items` from away from the ends, the middle one first.
pub fn middling<T: Copy>(items: &[T]) -> Vec<T> {
    // The shares are uneven, so that they do not fall on the same frame of three equal lives.
    let mut indices = [47, 19, 83].map(|share| items.len() * share / 100).to_vec();
    indices.dedup();
    indices.into_iter().filter_map(|index| items.get(index).copied()).collect()
}
