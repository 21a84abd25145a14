//! Reading and choosing rules, and checking that they fit an exe.

#[path = "../support/mod.rs"]
mod support;

mod editions;
mod expect;
mod fuzz;
mod game;
mod includes;
mod selection;

use std::path::Path;

use quarterstep::pe::Image;
use quarterstep::rules::{RuleSet, Selection};
use quarterstep::{Error, Result};
use support::TinyPe;
use tempfile::TempDir;

/// A scratch folder that holds `files`.
fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}

/// `--rules` for each of `rules`: a path in `folder` if there is one, or else a name.
fn selecting(folder: &Path, rules: &[&str]) -> Selection {
    let argument = |rule: &&str| match folder.join(rule) {
        path if path.exists() => path.display().to_string(),
        _ => (*rule).to_owned(),
    };
    Selection { rules: rules.iter().map(argument).collect(), without: Vec::new(), fps: 60 }
}

fn load(selection: &Selection) -> Result<RuleSet> {
    RuleSet::load(selection, &TinyPe::new(&[0xC3]).image())
}

fn load_text(text: &str, image: &Image) -> Result<RuleSet> {
    RuleSet::load_with(&selecting(Path::new(""), &[]), &[("rule.yaml", text)], image)
}

#[track_caller]
fn fails<T>(result: Result<T>, words: &[&str]) -> Error {
    let Err(error) = result else { panic!("no error, where one should say {words:?}") };
    for word in words {
        assert!(error.to_string().contains(word), "`{word}` is missing from: {error}");
    }
    assert!(error.help.is_some(), "no help in: {error}");
    error
}
