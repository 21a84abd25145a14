//! Says a task that moves before it draws in the rule's own terms, where experiments show that those hold.

use super::conditions::Test;
use super::fitter::Fitter;
use super::model::{Body, Law, Method, Motion};
use super::steps::Step;
use crate::Result;
use crate::suggest::experiment::rerun::Experiment;
use crate::suggest::experiment::samples::spread;
use crate::suggest::experiment::series::{Series, Side};
use crate::suggest::experiment::study::Study;
use crate::suggest::record::key::Key;

/// How many calls of one node's life are redrawn.
const CHECKS: usize = 32;

/// `body` as `order: move_then_draw` needs it, if stepping a copy back and calling the task draws the same again.
pub fn moving_first(study: &mut Study<'_, '_>, node: &Series, body: &Body) -> Result<Option<Body>> {
    let as_laws = |motion: &Motion| match &motion.method {
        Method::Ahead(laws) => Some(Motion { method: Method::PerFrame(laws.clone()), ..motion.clone() }),
        _ => None,
    };
    let motions: Option<Vec<Motion>> = body.motions.iter().map(as_laws).collect();
    let Some(motions) = motions.filter(|motions| !motions.is_empty() && body.finer.is_none()) else { return Ok(None) };
    let body = Body { motions, rewinds: rewinds(study, node), ..body.clone() };

    let life = study.longest_life().first().map_or(0..0, |&first| study.life_of(first));
    let waiting = (0..study.calls.len())
        .filter(|&it| study.calls[it].continues && !study.calls[it].call.drew && study.shows(it + 1));
    let mut checks = spread(&life.collect::<Vec<_>>(), CHECKS);
    checks.extend(waiting.take(2));
    for index in checks {
        let call = study.calls[index].call;
        let wanted = study.run(&Experiment { muted: false, ..study.experiment(index) })?;
        let pokes = vec![(call.node, stepped_back(&body, &call.after))];
        let found = study.run(&Experiment { moment: call.frame_ended, pokes, ..study.experiment(index) })?;
        if !found.picture.looks_like(&wanted.picture) {
            return Ok(None);
        }
    }
    Ok(Some(body))
}

/// What undoes each counter's next step.
fn rewinds(study: &Study<'_, '_>, node: &Series) -> Vec<(Key, Law)> {
    let after = node.samples(study, node, Side::After);
    let mut fitter = Fitter::new(&after);
    let mut rewinds = Vec::new();
    for column in after.columns.iter().filter(|column| node.stored.contains(&column.key) && column.runs()) {
        let Some(step) = column.counts_by else { continue };
        let rows_where = |change| {
            let rows = (0..after.rows.len()).filter(|&row| after.rows[row].continues && column.changes[row] == change);
            rows.collect::<Vec<_>>()
        };
        let condition = fitter.condition(&rows_where(step), &rows_where(0));
        rewinds.extend(condition.map(|condition| (column.key, Law { step: Step::number(-step), condition })));
    }
    rewinds
}

/// The copy that a redraw at the start of a frame would be given.
fn stepped_back(body: &Body, shown: &[u8]) -> Vec<u8> {
    let field = |key: Key| key.read(shown);
    let change = |key: Key, law: &Law| {
        let holds = law.condition.iter().all(|test: &Test| test.holds(&field));
        if holds { law.step.change(law.step.source.map_or(0, field), field(key)) } else { 0 }
    };
    let moved = body.motions.iter().map(|motion| {
        let step: i32 = motion.laws().iter().map(|law| change(motion.key, law)).fold(0, i32::wrapping_add);
        (motion.key, field(motion.key).wrapping_sub(step) & motion.mask.unwrap_or(-1))
    });
    let rewound = body.rewinds.iter().map(|(key, law)| (*key, field(*key).wrapping_add(change(*key, law))));
    let mut copy = shown.to_vec();
    for (key, value) in moved.chain(rewound) {
        copy[key.offset as usize..][..key.size as usize].copy_from_slice(&key.bytes(value));
    }
    copy
}
