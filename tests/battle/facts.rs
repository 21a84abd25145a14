//! Makes each documented fact that the built-in rules rest on wrong, one at a time, and plays the battle.
//!
//! A rule that says something else than the exe does is the same, to the patcher, as an exe that is not as documented.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::ops::Range;
use std::time::{Duration, Instant};

use quarterstep::error::ErrorKind;
use quarterstep::fallback::Planned;
use quarterstep::rules::{RuleSet, Selection, Source};
use quarterstep::{planner, verify};

use crate::folder::Folder;
use crate::support::{self, VARIANTS, full_sweep};
use crate::trace::Trace;
use crate::{compare, stand_in};

/// The facts that no check can test on an exe. With one of them wrong, the patch is written and its battle differs.
const UNNOTICED: &str = include_str!("unnoticed.txt");
/// These say nothing of how the game plays: which exe it is, and a rule that is not on by default.
const PASSED_OVER: [&str; 2] = ["profile", "blizzard-rescale"];
const EFFECTS: [&str; 5] = ["blizzard", "cure", "firaga", "fire", "thunder"];
const PATIENCE: Duration = Duration::from_secs(90);
const MAX_TRACE: u64 = 100_000;

struct Fact {
    file: String,
    /// The effect that it is about, if it is about one alone.
    effect: Option<&'static str>,
    /// Its line, without any comment.
    line: String,
    /// The file's text with the fact wrong.
    wrong_text: String,
    /// The fact as written, and as it is made wrong.
    change: (String, String),
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum End {
    /// The rule no longer agrees with itself, so no exe could be like it.
    Contradictory,
    Refused,
    LeftOut,
    Harmless,
    Unnoticed,
}

/// Each address, offset, prologue, and number of an effect's law in a line, with a wrong value for it.
fn facts_in(line: &str, is_effect: bool) -> Vec<(Range<usize>, String)> {
    if let Some(start) = line.find("bytes: ").map(|at| at + 7) {
        return vec![(start..start + 2, "90".to_owned())];
    }
    let is_law = is_effect && (line.contains("+=") || line.contains("-="));
    let words = line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let wrong = |word: &str| match word.strip_prefix("0x").map(|digits| u32::from_str_radix(digits, 16)) {
        Some(Ok(address @ 0x40_0000..0x280_0000)) => Some(format!("{:#X}", address + 0x10)),
        Some(Ok(offset @ ..0x100)) => Some(format!("{:#X}", offset + 2)),
        None if is_law => word.parse::<u32>().ok().map(|number| (number + 1).to_string()),
        _ => None,
    };
    let place = |word: &str| word.as_ptr().addr() - line.as_ptr().addr();
    words.filter_map(|word| Some((place(word)..place(word) + word.len(), wrong(word)?))).collect()
}

fn facts() -> Vec<Fact> {
    let mut facts = Vec::new();
    for source in Source::built_ins() {
        let (file, text) = (source.path().file_name().unwrap().display().to_string(), source.read().unwrap());
        let (mut start, mut section) = (0, file.clone());
        for whole in text.split_inclusive('\n').filter(|_| !PASSED_OVER.iter().any(|it| file.starts_with(it))) {
            // What follows in the file of addresses is what FFNx needs, and its sections start with a comment.
            if whole.starts_with("profile:") {
                break;
            } else if let Some(title) = whole.strip_prefix("  # ").filter(|_| file == "symbols.yaml") {
                section = title.to_lowercase();
            }
            let line = whole.split('#').next().unwrap();
            let effect = EFFECTS.into_iter().find(|effect| section.starts_with(effect));
            for (range, wrong) in facts_in(line, effect.is_some()) {
                let mut wrong_text = text.clone();
                wrong_text.replace_range(start + range.start..start + range.end, &wrong);
                let (line, change) = (line.trim().to_owned(), (line[range].to_owned(), wrong));
                facts.push(Fact { file: file.clone(), effect, line, wrong_text, change });
            }
            start += whole.len();
        }
    }
    facts
}

/// With a wrong fact, a battle may never end.
fn play_or_give_up(folder: &Folder) -> Trace {
    let mut command = support::wine(folder.at("out.exe"));
    let mut game =
        command.args(["battle", "--fast"]).stdout(File::create(folder.at("trace")).unwrap()).spawn().unwrap();
    let (started, printed) = (Instant::now(), || fs::metadata(folder.at("trace")).unwrap().len());
    while game.try_wait().unwrap().is_none() && started.elapsed() < PATIENCE && printed() < MAX_TRACE {
        std::thread::sleep(Duration::from_millis(20));
    }
    game.kill().and_then(|()| game.wait()).unwrap();
    Trace::parse(&String::from_utf8_lossy(&fs::read(folder.at("trace")).unwrap()))
}

impl Fact {
    fn name(&self) -> String {
        format!("{} in `{}`", self.change.0, self.line)
    }

    fn end(&self, folder: &Folder, stock: &Trace) -> End {
        folder.copy_built_ins(&self.file, "", "");
        folder.write(&format!("ff8/{}", self.file), &self.wrong_text);
        let selection = Selection { rules: vec![folder.at("ff8").display().to_string()], without: Vec::new(), fps: 60 };
        let image = folder.image("game.exe");
        let Some(rules) = RuleSet::load(&selection, &image).ok().filter(|rules| planner::check(rules).is_ok()) else {
            return End::Contradictory;
        };
        // Playing only the fact's own effect is quicker, and can only let more go unnoticed.
        let verifier = |rules: &RuleSet, stock: &_, patched: &_, mut options: verify::Options<'_>| {
            if let Some(effect) = self.effect.filter(|effect| rules.has(effect)) {
                options.effects = vec![effect.to_owned()];
            } else if self.effect.is_some() {
                options.effects = rules.unruled_effects.iter().map(u32::to_string).collect();
            } else if self.file.starts_with("battle") {
                options.effects = vec!["thunder".to_owned()];
            }
            verify::verify(rules, stock, patched, &options)
        };
        let written = Planned::new(image, rules).and_then(|mut planned| {
            planned.prove(&verifier)?.accept(&planned.rules)?;
            Ok(planned)
        });
        let Planned { image, rules, plan } = match written {
            Ok(planned) => planned,
            Err(error) => {
                assert_eq!(error.kind, ErrorKind::Refused, "{}: {error}", self.name());
                println!("  {}", error.to_string().lines().next().unwrap());
                return End::Refused;
            }
        };
        folder.write("out.exe", plan.apply(&image).unwrap());
        match compare::timeline(stock, &play_or_give_up(folder), 2) {
            Err(difference) => {
                println!("  {difference:.120}");
                End::Unnoticed
            }
            Ok(()) if rules.left_out.is_empty() => End::Harmless,
            Ok(()) => End::LeftOut,
        }
    }
}

#[test]
fn a_wrong_fact_ends_in_the_stock_timeline_or_a_refusal_and_an_effects_never_in_a_refusal() {
    let (folder, stock) = (Folder::new(VARIANTS[0]), Trace::fast(&stand_in(VARIANTS[0]), &[]));
    let (mut facts, known) = (facts(), BTreeSet::from_iter(UNNOTICED.lines()));
    assert!(known.iter().all(|name| facts.iter().any(|fact| fact.name() == *name)), "unnoticed.txt is out of date");
    if let Ok(only) = std::env::var("QUARTERSTEP_FACTS") {
        facts.retain(|fact| only.split(',').any(|file| fact.file.starts_with(file)));
    } else if !full_sweep() {
        fastrand::Rng::with_seed(11).shuffle(&mut facts);
        facts.truncate(12);
    }
    let (mut counts, mut faults) = (BTreeMap::<_, u32>::new(), Vec::new());
    for fact in &facts {
        let end = fact.end(&folder, &stock);
        println!("{end:?}: {}: {}", fact.file, fact.name());
        let is_allowed = match end {
            End::Refused => fact.effect.is_none(),
            End::Unnoticed => known.contains(fact.name().as_str()),
            _ => true,
        };
        faults.extend((!is_allowed).then(|| format!("{end:?}: {}: {}", fact.file, fact.name())));
        *counts.entry(end).or_default() += 1;
    }
    println!("{counts:?}");
    assert!(faults.is_empty(), "{faults:#?}");
}
