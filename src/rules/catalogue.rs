//! Gathers the files that a selection names, and the built-ins that lie under them.

use std::collections::HashSet;
use std::path::Path;

use rayon::prelude::*;

use super::Source;
use super::document::{Document, Reader};
use crate::{Error, Result};

/// How a rule came to be considered. A rule replaces one of a lower standing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    /// Optional, and not asked for.
    Offered,
    BuiltIn,
    /// In the folder that holds a user's profile: that game's equivalent of built-in.
    BesideProfile,
    Named,
    /// Given as text by a program, such as a draft that is tried in place of a saved rule.
    Inline,
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub document: Document,
    pub standing: Standing,
}

impl Entry {
    fn unnamed(document: Document, standing: Standing) -> Entry {
        Entry { standing: if document.file.optional { Standing::Offered } else { standing }, document }
    }
}

/// The files, folders and built-ins that `arguments` name, then `texts`, each once.
pub(super) fn given(reader: &Reader, arguments: &[String], texts: &[(&str, &str)]) -> Result<Vec<Entry>> {
    let (paths, names): (Vec<_>, Vec<_>) = arguments.iter().partition(|argument| Path::new(argument).exists());
    let mut entries = Vec::new();
    for found in in_parallel(paths, |path| at_path(reader, Path::new(path)))? {
        entries.extend(found);
    }
    for (name, text) in texts {
        entries.push(Entry { document: reader.parse(Source::Disk(name.into()), text)?, standing: Standing::Inline });
    }
    let built_ins = if names.is_empty() { Vec::new() } else { built_ins(reader)? };
    for name in names {
        let known = || entries.iter().chain(&built_ins).map(|entry| &entry.document);
        let document = known().find(|document| document.name() == *name).cloned().ok_or_else(|| {
            let known: Vec<_> = known().map(Document::name).collect();
            let help = "check the path; `quarterstep rules` lists the built-ins";
            Error::invalid(format!("`{name}` is not a file, a folder or a built-in rule")).suggest(
                name,
                known.iter().map(String::as_str),
                help,
            )
        })?;
        entries.push(Entry { document, standing: Standing::Named });
    }
    Ok(without_repeats_or_fragments(entries))
}

/// Every built-in profile and rule.
pub(super) fn built_ins(reader: &Reader) -> Result<Vec<Entry>> {
    let documents = in_parallel(Source::built_ins(), |source| reader.open(source))?;
    let named = documents.into_iter().filter(|document| document.file.name.is_some());
    Ok(named.map(|document| Entry::unnamed(document, Standing::BuiltIn)).collect())
}

/// Maps `items` on all cores. The error is that of the first item to have one, whichever thread met it.
pub(super) fn in_parallel<T: Send, U: Send>(
    items: Vec<T>,
    map: impl Fn(T) -> Result<U> + Sync + Send,
) -> Result<Vec<U>> {
    if items.len() < 2 {
        return items.into_iter().map(map).collect();
    }
    items.into_par_iter().map(map).collect::<Vec<_>>().into_iter().collect()
}

fn at_path(reader: &Reader, path: &Path) -> Result<Vec<Entry>> {
    if !path.is_dir() {
        return Ok(vec![Entry { document: reader.open(Source::Disk(path.to_owned()))?, standing: Standing::Named }]);
    }
    let documents = in_parallel(Source::in_folder(path)?, |source| reader.open(source))?;
    let has_profile = documents.iter().any(|document| document.file.profile.is_some());
    let standing = if has_profile { Standing::BesideProfile } else { Standing::Named };
    Ok(documents.into_iter().map(|document| Entry::unnamed(document, standing)).collect())
}

/// A file given twice counts once, at its higher standing. An included file without a name is no rule.
fn without_repeats_or_fragments(entries: Vec<Entry>) -> Vec<Entry> {
    let included: HashSet<_> = entries.iter().flat_map(|entry| &entry.document.included).cloned().collect();
    let mut kept = indexmap::IndexMap::<Source, Entry>::new();
    for entry in entries {
        let identity = entry.document.source.identity();
        let is_fragment = entry.document.file.name.is_none() && included.contains(&identity);
        if !is_fragment && kept.get(&identity).is_none_or(|earlier| earlier.standing < entry.standing) {
            kept.insert(identity, entry);
        }
    }
    kept.into_values().collect()
}
