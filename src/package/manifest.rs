//! The record, in a BPS package, of what it was made from and what it makes.

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{About, Release};
use crate::diff;
use crate::pe::Image;
use crate::rules::LeftOut;

#[derive(Serialize)]
pub struct Manifest<'a> {
    #[serde(flatten)]
    about: &'a About,
    quarterstep: &'static str,
    fps: u32,
    lacks_pacer: bool,
    rules: Vec<RuleEntry<'a>>,
    left_out: &'a [LeftOut],
    exe: &'a str,
    pub input: FileEntry,
    pub output: FileEntry,
    verification: &'a str,
    notes: &'a [String],
}

#[derive(Serialize)]
struct RuleEntry<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    author: Option<&'a str>,
}

#[derive(Serialize)]
pub struct FileEntry {
    pub size: usize,
    pub sha256: String,
}

impl<'a> Manifest<'a> {
    pub fn of(release: &'a Release<'a>) -> Manifest<'a> {
        let entry = |image: &Image| FileEntry { size: image.bytes().len(), sha256: sha256(image.bytes()) };
        let (input, output) = rayon::join(|| entry(release.original), || entry(release.patched));
        let rules = release.rules.rules.iter().map(|rule| RuleEntry {
            name: &rule.name,
            version: rule.file.version.as_ref().map(|version| version.as_str()),
            author: rule.file.author.as_deref(),
        });
        Manifest {
            about: release.about,
            quarterstep: env!("CARGO_PKG_VERSION"),
            fps: diff::frame_rate(release.rules),
            lacks_pacer: release.rules.lacks_its_pacer(),
            left_out: &release.rules.left_out,
            rules: rules.collect(),
            exe: release.exe_name,
            input,
            output,
            verification: release.verification,
            notes: &release.plan.notes,
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a manifest has only text and numbers") + "\n"
    }
}

/// The SHA-256 of `bytes`, in lower-case hex.
pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}
