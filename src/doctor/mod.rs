//! Runs every check on an exe, for a report from which a rule can be mended without the exe.

mod text;

use std::path::{Path, PathBuf};

use serde::Serialize;
use sha1::{Digest, Sha1};

use crate::checks::Check;
use crate::error::ErrorKind;
use crate::fallback::{self, Planned, Verifier};
use crate::game::{self, Identity};
use crate::package::sha256;
use crate::pe::{self, Image};
use crate::rules::{LeftOut, RuleSet};
use crate::verify::{Outcome, Status};
use crate::x86::decode::{self, Approach};
use crate::{Error, Result, Va};

/// The game's code is not ours to pass around, so only this much of it is shown.
const MAX_EXCERPTS: usize = 16;
const EXCERPT_INSTRUCTIONS: usize = 4;
const BYTES_BEFORE: u32 = 4;

/// All that is known of an exe and of how the rules fare on it.
#[derive(Default, Serialize)]
pub struct Report {
    /// quarterstep's version.
    pub version: &'static str,
    /// The exe.
    pub exe: Exe,
    /// The rate that was asked for.
    pub fps: Option<u32>,
    /// Each expectation and each site.
    pub checks: Vec<CheckResult>,
    /// Each effect or scenario that was played.
    pub verifications: Vec<Verification>,
    /// The rules that a patch would go on without.
    pub left_out: Vec<LeftOut>,
    /// Whether `patch` would write a game that runs at the new rate.
    pub playable: bool,
    /// Why it would not, and what to do next.
    pub refusal: Option<Failure>,
}

/// What tells one exe from another.
#[derive(Default, Serialize)]
pub struct Exe {
    /// The file's name, without its folder.
    pub name: String,
    /// Its size in bytes.
    pub size: usize,
    /// Its SHA-1, by which mod managers know it.
    pub sha1: String,
    /// Its SHA-256.
    pub sha256: String,
    /// Its game and build, if a profile knows them.
    pub build: Option<Identity>,
    /// Its entry point.
    pub entry: Option<Va>,
    /// Its sections.
    pub sections: Vec<Section>,
}

/// One section of the exe.
#[derive(Serialize)]
pub struct Section {
    /// Its name.
    pub name: String,
    /// Where it is loaded.
    pub address: Va,
    /// Its size in memory.
    pub size: u32,
    /// `r`, with `w` if it is writable and `x` if it holds code.
    pub access: String,
}

/// How one check came out.
#[derive(Serialize)]
pub struct CheckResult {
    /// The rules that need it.
    pub rules: Vec<String>,
    /// What it is about.
    pub subject: String,
    /// Whether it held.
    pub passed: bool,
    /// What is wrong, if it did not.
    #[serde(flatten)]
    pub failure: Option<Failure>,
    /// The game's code at its site, if it failed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub code: Vec<String>,
}

/// An error, with no folder in it.
#[derive(Serialize)]
pub struct Failure {
    /// The file and line of the rule.
    pub place: Option<String>,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
}

/// How one effect or scenario played.
#[derive(Serialize)]
pub struct Verification {
    /// Its rule's or its own name.
    pub name: String,
    /// How it ended.
    pub status: Status,
    /// How many frames were compared.
    pub frames: u32,
    /// Why it did not pass.
    pub why: Option<String>,
}

/// Takes the user's folders out of text.
struct Redactor(Vec<String>);

impl Redactor {
    fn new(paths: impl Iterator<Item = PathBuf>) -> Redactor {
        let spellings = paths.flat_map(|path| [path.canonicalize().ok(), Some(path)]).flatten();
        let folders = spellings.flat_map(|path| [path.parent().map(Path::to_owned), path.is_dir().then_some(path)]);
        let named = folders.flatten().filter(|folder| folder.file_name().is_some());
        let mut folders: Vec<_> = named.map(|folder| folder.join("").display().to_string()).collect();
        folders.sort_by_key(|folder| std::cmp::Reverse(folder.len()));
        Redactor(folders)
    }

    fn redact(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, folder| text.replace(folder, ""))
    }

    fn failure(&self, error: &Error) -> Failure {
        Failure {
            place: error.place.as_ref().map(|place| self.redact(&format!("{}:{}", place.file, place.line))),
            message: self.redact(&error.message),
            help: error.help.as_deref().map(|help| self.redact(help)),
        }
    }
}

impl Report {
    /// Examines the file `exe`, with the rules that `load` gives for it; `given` are the paths that those came from.
    /// Only a file that cannot be read, or a mistake in the rules, is an error.
    pub fn of(
        exe: &Path,
        given: &[String],
        load: &dyn Fn(&Image) -> Result<RuleSet>,
        verifier: Verifier<'_>,
    ) -> Result<Report> {
        let bytes = pe::read_file(exe)?;
        let name = exe.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let sha1 = Sha1::digest(&bytes).iter().map(|byte| format!("{byte:02x}")).collect();
        let mut report = Report {
            version: env!("CARGO_PKG_VERSION"),
            exe: Exe { name, size: bytes.len(), sha1, sha256: sha256(&bytes), ..Exe::default() },
            ..Report::default()
        };
        let paths = || given.iter().map(PathBuf::from).chain([exe.to_owned()]);
        let mut redactor = Redactor::new(paths());
        let outcome = match Image::parse(bytes).map(|image| (load(&image), image)) {
            Err(error) => Err(error),
            Ok((Err(error), _)) if error.kind == ErrorKind::Invalid => return Err(error),
            Ok((rules, image)) => {
                report.exe.describe(&image);
                rules.and_then(|rules| {
                    redactor = Redactor::new(paths().chain(rules.files()));
                    report.examine(image, rules, verifier, &redactor)
                })
            }
        };
        report.playable = outcome.is_ok();
        report.refusal = outcome.err().map(|error| redactor.failure(&error));
        Ok(report)
    }

    fn examine(&mut self, image: Image, mut rules: RuleSet, verifier: Verifier<'_>, redactor: &Redactor) -> Result<()> {
        (self.exe.build, self.fps) = (game::identify(&rules, &image), Some(rules.fps));
        let mut checks = Vec::new();
        let plan = fallback::fit(&mut rules, &image, &mut checks);
        self.add_checks(&checks, &image, redactor);
        self.add_left_out(&rules, redactor);
        let plan = plan.map_err(|error| match self.checks.iter().any(|check| !check.passed) {
            true => Error::refused("a rule that the patch needs does not fit this exe")
                .help("if the exe is unmodified, please send this report; otherwise start from the original"),
            false => error,
        })?;
        plan.pieces(&image)?;

        let mut planned = Planned { image, rules, plan };
        let proof = planned.prove(verifier)?;
        self.add_left_out(&planned.rules, redactor);
        let played = |effect: &Outcome| Verification {
            name: effect.name.clone(),
            status: effect.status,
            frames: effect.frames,
            why: (effect.status != Status::Passed).then(|| redactor.redact(&effect.why())),
        };
        self.verifications = proof.rejected.iter().chain(&proof.verdict.effects).map(played).collect();
        proof.accept(&planned.rules)?;
        if planned.rules.lacks_its_pacer() {
            return Err(
                Error::refused("the pacer is left out, so the frame rate would not change").help("keep its rule")
            );
        }
        Ok(())
    }

    fn add_checks(&mut self, checks: &[Check], image: &Image, redactor: &Redactor) {
        let mut shown = Vec::new();
        for Check { rules, subject, sites, failure, .. } in checks {
            let site = sites.last().filter(|site| failure.is_some() && !shown.contains(*site));
            let site = site.copied().filter(|_| shown.len() < MAX_EXCERPTS);
            shown.extend(site);
            self.checks.push(CheckResult {
                rules: rules.clone(),
                subject: subject.clone(),
                passed: failure.is_none(),
                failure: failure.as_ref().map(|error| redactor.failure(error)),
                code: site.map(|site| excerpt(image, site)).unwrap_or_default(),
            });
        }
    }

    fn add_left_out(&mut self, rules: &RuleSet, redactor: &Redactor) {
        let redacted = |rule: &LeftOut| LeftOut { reason: redactor.redact(&rule.reason), ..rule.clone() };
        self.left_out = rules.left_out.iter().map(redacted).collect();
    }
}

impl Exe {
    fn describe(&mut self, image: &Image) {
        self.entry = Some(image.entry());
        for section in image.sections() {
            let access = [(true, 'r'), (section.writable, 'w'), (section.executable, 'x')];
            self.sections.push(Section {
                name: section.name.clone(),
                address: section.range.start,
                size: section.range.end - section.range.start,
                access: access.into_iter().filter_map(|(has, letter)| has.then_some(letter)).collect(),
            });
        }
    }
}

/// The bytes just before `site`, and the instructions from the one that holds it on.
fn excerpt(image: &Image, site: Va) -> Vec<String> {
    let line = |at: Va, size: usize, text: &str| {
        let bytes: Vec<_> = image.bytes_from(at).iter().take(size).map(|byte| format!("{byte:02X}")).collect();
        format!("{at}  {:23}  {text}", bytes.join(" ")).trim_end().to_owned()
    };
    if !decode::is_code(image, site) {
        return Vec::new();
    }
    let approach = Approach::to(image, site);
    let start = approach.straddler().filter(|_| approach.is_sure_of(site)).map_or(site, |it| Va(it.ip32()));
    let instructions = std::iter::successors(decode::at(image, start), |it| decode::at(image, decode::extent(it).end));
    let listed =
        instructions.take(EXCERPT_INSTRUCTIONS).map(|it| line(Va(it.ip32()), it.len(), &decode::describe(&it)));
    let mut lines = vec![line(Va(start.0.saturating_sub(BYTES_BEFORE)), BYTES_BEFORE as usize, "")];
    lines.extend(listed);
    if lines.len() == 1 {
        lines.push(line(site, 2 * BYTES_BEFORE as usize, "(no instruction)"));
    }
    lines
}
