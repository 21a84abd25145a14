//! Says what the fields that are not drawn seem to be, from how they change and what uses them.

use super::conditions::Operand;
use super::model::Body;
use crate::suggest::experiment::samples::{Column, Samples};
use crate::suggest::experiment::study::Study;
use crate::suggest::record::key::{Key, Place};

/// Adds hints for the fields of `place` that have none.
pub fn add(study: &Study<'_, '_>, samples: &Samples, place: Place, body: &mut Body) {
    let mut hint = |key: Key, name: &str| {
        if key.place == place {
            body.hints.entry(key).or_insert_with(|| name.to_owned());
        }
    };
    let conditions = body.motions.iter().flat_map(|motion| motion.laws()).map(|law| &law.condition);
    for test in conditions.chain(body.finer.iter().map(|finer| &finer.condition)).flatten() {
        let counts_down = |key| samples.column(key).is_some_and(|column| column.counts_by == Some(-1));
        match (test.operand, test.most) {
            (Operand::Gap(_, bound), most) => hint(bound, if most.is_some() { "steps" } else { "delay" }),
            (Operand::Field(key), Some(0)) if counts_down(key) => hint(key, "delay"),
            _ => {}
        }
    }
    body.finer.iter().for_each(|finer| hint(finer.limit, "steps"));
    for column in &samples.columns {
        role(study, samples, column).into_iter().for_each(|name| hint(column.key, name));
    }
}

fn role(study: &Study<'_, '_>, samples: &Samples, column: &Column) -> Option<&'static str> {
    let changing = || samples.rows.iter().zip(&column.changes).filter(|(_, change)| **change != 0).map(|(row, _)| row);
    let is_in_node = column.key.place == Place::Node;
    match column.counts_by {
        Some(-1)
            if is_in_node
                && 2 * changing().filter(|row| study.calls[row.call].call.drew).count() < changing().count() =>
        {
            Some("delay")
        }
        Some(-1) => Some("life"),
        Some(_) if !column.runs() || 3 * changing().count() < samples.rows.len() && column.is_discrete() => {
            Some("phase")
        }
        Some(_) => Some(if is_in_node { "counter" } else { "step" }),
        None if column.is_discrete() && !column.is_constant && !column.runs() => Some("state"),
        None => None,
    }
}
