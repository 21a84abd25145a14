//! Writes laws as the lines of a rule.

use super::names::FieldNames;
use crate::suggest::fit::conditions::{Operand, Test};
use crate::suggest::fit::model::{Body, Finer, Law, Method, Motion};
use crate::suggest::record::key::Key;

/// A law, or with no `key` a comment.
pub struct Line {
    pub key: Option<Key>,
    pub change: String,
    pub tests: Vec<String>,
}

/// The keys that a task and a table share.
#[derive(Default)]
pub struct Lists {
    pub condition: Vec<String>,
    pub per_frame: Vec<Line>,
    pub blend: Vec<String>,
    pub between: Vec<Line>,
    pub rewind: Vec<Line>,
}

fn comment(text: impl Into<String>) -> Line {
    Line { key: None, change: text.into(), tests: Vec::new() }
}

fn texts(condition: &[Test], name: &impl Fn(Key) -> String) -> Vec<String> {
    condition.iter().map(|test| test.text(name)).collect()
}

/// `law` as it changes `target`, with `name` for the fields that it reads.
pub fn law_line(key: Key, target: &str, law: &Law, mask: Option<i32>, name: &impl Fn(Key) -> String) -> Line {
    let step = law.step.text(&law.step.source.map(name).unwrap_or_default(), &name(key));
    let sign = if law.step.subtracts { '-' } else { '+' };
    let change = match mask {
        Some(mask) if step.contains(' ') => format!("{target} = ({target} {sign} ({step})) & {mask:#X}"),
        Some(mask) => format!("{target} = ({target} {sign} {step}) & {mask:#X}"),
        None => format!("{target} {sign}= {step}"),
    };
    Line { key: Some(key), change, tests: texts(&law.condition, name) }
}

impl Lists {
    pub fn of(body: &Body, names: &FieldNames) -> Lists {
        let name = |key: Key| names.of(key);
        let mut lists = Lists::default();
        let mut motions: Vec<&Motion> = body.motions.iter().collect();
        motions.sort_by_key(|motion| motion.key);
        if motions.iter().any(|motion| matches!(motion.method, Method::Ahead(_))) {
            lists
                .between
                .push(comment("These are stepped before they are drawn, so they head for the next frame's step."));
        }
        for motion in &motions {
            lists.add(motion, names);
        }
        let mut stops: Vec<Line> = motions.iter().filter_map(|motion| stop_line(motion, names)).collect();
        stops.dedup_by_key(|line| line.change.clone());
        if !stops.is_empty() {
            lists.between.push(comment("These are stepped before they are drawn, so the last step has nowhere to go."));
            lists.between.extend(stops);
        }
        body.finer.iter().for_each(|finer| lists.between.extend(finer_lines(finer, names)));
        lists.rewind = body.rewinds.iter().map(|(key, law)| law_line(*key, &name(*key), law, None, &name)).collect();
        lists.hoist();
        lists
    }

    fn add(&mut self, motion: &Motion, names: &FieldNames) {
        let (key, field) = (motion.key, names.of(motion.key));
        let next =
            |read: Key| if read.place == key.place { format!("next.{}", names.of(read)) } else { names.of(read) };
        match (&motion.method, motion.mask) {
            (Method::PerFrame(laws), mask) => {
                self.per_frame.extend(laws.iter().map(|law| law_line(key, &field, law, mask, &|key| names.of(key))));
            }
            (Method::Ahead(laws), mask) => {
                // The task will scale what is added to a field whose step is a part of itself.
                let in_step = |read: Key| if read == key { field.clone() } else { next(read) };
                let line = |law: &Law| Line {
                    tests: texts(&law.condition, &next),
                    ..law_line(key, &field, law, mask, &in_step)
                };
                self.between.extend(laws.iter().map(line));
            }
            (Method::Blend { most: None }, None) => self.blend.push(field),
            (Method::Blend { most }, mask) => {
                let step = match mask.map(|mask| (mask, mask / 2 + 1)) {
                    Some((mask, half)) => format!("((next.{field} - {field} + {half}) & {mask:#X}) - {half}"),
                    None => format!("next.{field} - {field}"),
                };
                let change = mask
                    .map_or(format!("{field} += {step}"), |mask| format!("{field} = ({field} + ({step})) & {mask:#X}"));
                let tests = most.iter().map(|most| format!("{step} in -{most}..{most}")).collect();
                self.between.push(Line { key: Some(key), change, tests });
            }
        }
    }

    /// Moves the tests that all lines share to the `if` over them.
    fn hoist(&mut self) {
        let mut laws: Vec<&mut Line> =
            self.per_frame.iter_mut().chain(&mut self.between).filter(|line| line.key.is_some()).collect();
        if let [first, rest @ ..] = &laws[..]
            && !rest.is_empty()
            && self.blend.is_empty()
        {
            // `next` is known only under `between`.
            let is_shared =
                |test: &&String| !test.contains("next.") && rest.iter().all(|line| line.tests.contains(test));
            self.condition = first.tests.iter().filter(is_shared).cloned().collect();
        }
        laws.iter_mut().for_each(|line| line.tests.retain(|test| !self.condition.contains(test)));
    }
}

/// Takes from a driver as much as the law adds to the field, which leaves the task's own step where it was.
fn stop_line(motion: &Motion, names: &FieldNames) -> Option<Line> {
    let ((counter, limit), law) = (motion.stops_early?, motion.laws().first()?);
    let last = Test { operand: Operand::Gap(counter, limit), least: Some(-1), most: Some(-1) };
    let driver = names.of(law.step.source?);
    let tests = texts(&[&law.condition[..], &[last]].concat(), &|key| names.of(key));
    Some(Line { key: Some(motion.key), change: format!("{driver} -= {driver}"), tests })
}

fn finer_lines(finer: &Finer, names: &FieldNames) -> [Line; 3] {
    let (counter, limit, steps) = (names.of(finer.counter), names.of(finer.limit), finer.steps);
    let shown = if finer.steps_first { format!("({counter} + 1)") } else { counter.clone() };
    let part = if finer.divides_first {
        format!("{steps} / {limit} * {shown}")
    } else {
        format!("{steps} * {shown} / {limit}")
    };
    // A task that steps first must not be taken to its last step early.
    let less = if finer.steps_first { " - 1" } else { "" };
    let early = Test { operand: Operand::Gap(finer.counter, finer.limit), least: None, most: Some(-2) };
    let tests = texts(&[&finer.condition[..], &[early]].concat(), &|key| names.of(key));
    let line = |change| Line { key: Some(finer.counter), change, tests: tests.clone() };
    [
        comment(format!("The picture follows {part}, so in {steps} steps it can take any value.")),
        line(format!("{limit} = {steps}")),
        line(format!("{counter} = {part}{less} + part({steps} / {limit}{less})")),
    ]
}
