//! Names the fields that a rule mentions.

use std::collections::BTreeMap;

use crate::suggest::fit::model::{Body, Motion};
use crate::suggest::fit::steps::Form;
use crate::suggest::record::key::{Key, Place};

/// The names of one task's node, of one table's entry with that node, or of one call's arguments.
#[derive(Clone, Default)]
pub struct FieldNames(BTreeMap<Key, String>);

impl FieldNames {
    /// Names `keys` by their hints, by what they drive, or else by their offsets. No two get the same name.
    pub fn add(&mut self, keys: &[Key], hints: &BTreeMap<Key, String>, motions: &[Motion]) {
        for &key in keys {
            hints
                .get(&key)
                .into_iter()
                .filter(|_| motions.iter().any(|it| it.key == key))
                .for_each(|hint| self.insert(key, hint));
        }
        for motion in motions {
            self.insert(motion.key, hints.get(&motion.key).unwrap_or(&format!("value_{:02X}", motion.key.offset)));
            for law in motion.laws() {
                if let Some(source) = law.step.source.filter(|source| keys.contains(source)) {
                    let name = hints.get(&source).filter(|hint| *hint == "counter").cloned();
                    self.insert(source, &name.unwrap_or_else(|| driver_of(&self.0[&motion.key], law.step.form)));
                }
            }
        }
        for &key in keys {
            self.insert(key, hints.get(&key).unwrap_or(&format!("field_{:02X}", key.offset)));
        }
    }

    pub fn insert(&mut self, key: Key, wanted: &str) {
        if !self.0.contains_key(&key) {
            let numbered = (2..).map(|number| format!("{wanted}{number}"));
            let mut names = std::iter::once(wanted.to_owned()).chain(numbered);
            let name =
                names.find(|name| self.0.values().all(|taken| taken != name)).expect("there is no end of numbers");
            self.0.insert(key, name);
        }
    }

    /// These names with a node's, which become `node.x` where an entry's field hides them.
    pub fn over(mut self, node: &FieldNames) -> FieldNames {
        let own: Vec<String> = self.0.values().cloned().collect();
        self.0.extend(
            node.0
                .iter()
                .map(|(&key, name)| (key, if own.contains(name) { format!("node.{name}") } else { name.clone() })),
        );
        self
    }

    pub fn of(&self, key: Key) -> String {
        self.0[&key].clone()
    }

    /// The fields of `place`, as a struct lists them.
    pub fn fields(&self, place: Place) -> Vec<String> {
        let own = self.0.iter().filter(|(key, _)| key.place == place);
        own.map(|(key, name)| format!("{name}: {} at {:#04X}", key.scalar(), key.offset)).collect()
    }
}

fn driver_of(driven: &str, form: Form) -> String {
    match (form, driven) {
        (Form::Towards(_), _) => format!("{driven}_goal"),
        (Form::Into(_), _) => "steps".to_owned(),
        (_, "x" | "y" | "z") => format!("v{driven}"),
        (_, "vx" | "vy" | "vz") => driven.replace('v', "a"),
        _ => format!("{driven}_vel"),
    }
}

/// Every field that the laws of `motions` mention.
pub fn keys_of_motions(motions: &[Motion]) -> Vec<Key> {
    let mut keys = Vec::new();
    for motion in motions {
        keys.push(motion.key);
        for law in motion.laws() {
            keys.extend(law.step.source.into_iter().chain(law.condition.iter().flat_map(|test| test.keys())));
        }
    }
    keys
}

/// Every field that the lines of `body` mention.
pub fn keys_of(body: &Body) -> Vec<Key> {
    let mut keys = keys_of_motions(&body.motions);
    for (key, law) in &body.rewinds {
        keys.extend(law.condition.iter().flat_map(|test| test.keys()).chain([*key]));
    }
    if let Some(finer) = &body.finer {
        keys.extend(finer.condition.iter().flat_map(|test| test.keys()).chain([finer.counter, finer.limit]));
    }
    keys.extend(&body.held);
    keys
}
