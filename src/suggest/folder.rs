//! Suggests a rule for every effect, into one folder that a later run can go on filling.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{Grade, HEADLINE, NoRule, Suggester, Wanted};
use crate::output::{check_destination, write_file};
use crate::{Error, Result};

/// What became of one effect.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Which it is.
    pub wanted: Wanted,
    /// How it plays, unless its file is not one that `suggest` wrote.
    pub grade: Option<Grade>,
    /// What was measured, or why it has no rule.
    pub remark: String,
    /// Whether its file was there already.
    pub is_kept: bool,
}

impl Entry {
    /// What the first line of an effect's file says.
    fn read(wanted: &Wanted, text: &str, is_kept: bool) -> Entry {
        let headline = text.lines().next().and_then(|line| line.strip_prefix(HEADLINE)?.split_once("; "));
        let grade = headline.and_then(|(grade, _)| Grade::ALL.into_iter().find(|known| known.to_string() == grade));
        let remark = headline.filter(|_| grade.is_some()).map_or("its file is not a suggestion", |(_, remark)| remark);
        Entry { wanted: wanted.clone(), grade, remark: remark.to_owned(), is_kept }
    }
}

/// Gives each of `all` a file in `folder`: a rule, or a note of why it has none, which `--rules` does not read.
///
/// Effects that have a file are skipped unless `overwrite` is set. `progress` is told of each effect as it is done.
pub fn suggest_all(
    suggester: &Suggester<'_>,
    all: &[Wanted],
    folder: &Path,
    overwrite: bool,
    progress: &(dyn Fn(&Entry) + Sync),
) -> Result<Vec<Entry>> {
    fs::create_dir_all(folder).map_err(|cause| Error::io("create", folder, cause))?;
    // These are threads of their own: a rayon worker that waits for a part of one effect would start on another.
    let (next, entries) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    let work = || {
        while let Some(wanted) = all.get(next.fetch_add(1, Ordering::Relaxed)) {
            let entry = suggest_into(suggester, wanted, folder, overwrite).inspect(|entry| progress(entry));
            if entry.is_err() {
                next.store(all.len(), Ordering::Relaxed);
            }
            entries.lock().expect("nothing panics while it is held").push(entry);
        }
    };
    std::thread::scope(|scope| (0..rayon::current_num_threads()).for_each(|_| drop(scope.spawn(work))));
    let mut entries =
        entries.into_inner().expect("nothing panics while it is held").into_iter().collect::<Result<Vec<_>>>()?;
    entries.sort_by(|a, b| a.wanted.cmp(&b.wanted));
    Ok(entries)
}

fn suggest_into(suggester: &Suggester<'_>, wanted: &Wanted, folder: &Path, overwrite: bool) -> Result<Entry> {
    let [rule, note] = ["yaml", "txt"].map(|extension| folder.join(wanted.rule_name()).with_extension(extension));
    if let Some(done) = [&rule, &note].into_iter().find(|path| path.exists() && !overwrite) {
        let text = fs::read(done).map_err(|cause| Error::io("read", done, cause))?;
        return Ok(Entry::read(wanted, &String::from_utf8_lossy(&text), true));
    }
    check_destination(&rule, &suggester.inputs, overwrite)?;
    let panicked = NoRule { grade: Grade::CouldNotRun, reason: "quarterstep itself failed on it".to_owned() };
    let suggested = catch_unwind(AssertUnwindSafe(|| suggester.suggest(wanted))).unwrap_or(Ok(Err(panicked)))?;
    let (path, outdated, text) = match suggested {
        Ok(suggestion) => (&rule, &note, suggestion.text),
        Err(NoRule { grade, reason }) => (&note, &rule, format!("{HEADLINE}{grade}; {reason}\n")),
    };
    write_file(path, text.as_bytes(), &[], overwrite)?;
    if outdated.exists() {
        fs::remove_file(outdated).map_err(|cause| Error::io("remove", outdated, cause))?;
    }
    Ok(Entry::read(wanted, &text, false))
}
