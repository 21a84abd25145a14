//! Finds every import that some code may call and that has no stub, so that a harness can be given them all at once.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::Machine;
use crate::Va;
use crate::x86::decode;
use crate::x86::function::Function;

/// The most entries of a table of functions that are followed.
const MAX_TABLE: usize = 1024;

impl Machine<'_> {
    /// Once a run has stopped at an import: the others with no stub that the code at `roots` may reach, short of the
    /// functions that are `stubbed`. It follows calls, and pointers to functions and to tables of them.
    pub fn other_missing_imports(
        &self,
        roots: impl IntoIterator<Item = Va>,
        stubbed: impl Fn(Va) -> bool,
    ) -> Vec<&str> {
        let Some(met) = &self.missing_import else { return Vec::new() };
        let image = self.image;
        let imports = image.imports().iter().enumerate();
        let unanswered =
            imports.filter(|(index, it)| self.unanswered.contains(&self.import_trap(*index)) && it.name != *met);
        let slots: HashMap<Va, &str> = unanswered.map(|(_, import)| (import.slot, import.name.as_str())).collect();
        let (mut pending, mut seen, mut names) = (Vec::from_iter(roots), HashSet::new(), BTreeSet::new());
        while let Some(address) = pending.pop() {
            if !seen.insert(address) || stubbed(address) {
                continue;
            }
            if let Some(&name) = slots.get(&address) {
                names.insert(name);
            } else if decode::is_code(image, address) {
                pending.extend(
                    Function::at(image, address)
                        .iter()
                        .flat_map(|function| function.calls().map(|(_, callee)| callee).chain(function.references())),
                );
            } else {
                let entries =
                    image.bytes_from(address).as_chunks().0.iter().map(|&entry| Va(u32::from_le_bytes(entry)));
                pending.extend(entries.take(MAX_TABLE).take_while(|&entry| decode::is_code(image, entry)));
            }
        }
        names.into_iter().collect()
    }
}
