//! A mutation sweep: each mutant whose packets differ visibly from the right patch's must fail or score lower.
//!
//! `QUARTERSTEP_MUTANTS` keeps only those with one of its parts, divided by `|`, in their names.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use quarterstep::pe::Image;
use quarterstep::plan::{Content, Plan};
use quarterstep::planner;
use quarterstep::rules::RuleSet;
use quarterstep::verify::{self, Options, Outcome, Packet, Status, Trial};
use quarterstep::x86::decode;
use rayon::prelude::*;

use super::support::full_sweep;
use super::{STOCK, edited, try_rules_at};

const EFFECTS: [&str; 5] = ["blizzard", "cure", "firaga", "fire", "thunder"];
/// How many mutants of each sort are tried outside a full sweep.
const SAMPLE: usize = 12;
/// Blizzard's laws that act only on a shard's last step. No frame shows where that step ends, so it cannot be judged.
const LAST_STEP_LAWS: [(&str, &str); 3] =
    [("- spin_x -= spin_x", "#"), ("- spin_y -= spin_y", "#"), ("- spin_z -= spin_z", "#")];

/// The packets that those laws move, by tick and index.
static LAST_STEPS: LazyLock<HashSet<(usize, usize)>> = LazyLock::new(|| {
    let [with, without] = [&[][..], &LAST_STEP_LAWS].map(|edits| {
        let (rules, plan) = planned(&edited("blizzard", edits)).unwrap();
        play(&rules, &plan, &plan).unwrap()
    });
    differences(&with, &without, |a, b| a.data != b.data).into_iter().collect()
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Refused,
    Failed,
    ScoredLower,
    LooksTheSame,
    /// Rounding has tipped a face or two over the game's own test for drawing them, on a single tick.
    CullsATickApart,
    DiffersOnlyOnALastStep,
    Survived,
}

/// An effect's rule, alone with the pacer's.
fn planned(rule: &str) -> quarterstep::Result<(RuleSet, Plan)> {
    let mut rules = try_rules_at(60, &[rule], &STOCK)?;
    rules.rules.retain(|rule| rule.source.to_string() == "first.yaml" || rule.file.pacer.is_some());
    let plan = planner::plan(&rules, &STOCK)?;
    Ok((rules, plan))
}

/// Verifies what `made` makes, as if `plan` had.
fn play(rules: &RuleSet, plan: &Plan, made: &Plan) -> Option<Outcome> {
    let options =
        Options { trials: vec![Trial::new([("pan", 2800)])], playback: true, plan: Some(plan), ..Options::default() };
    verify::verify(rules, &STOCK, &Image::parse(made.apply(&STOCK).unwrap()).unwrap(), &options).unwrap().effects.pop()
}

/// By a pixel, by 8 levels of colour, by 2 texels, or in anything else but padding. This reads the GPU's format itself.
fn differs_visibly(ours: &Packet, theirs: &Packet) -> bool {
    let (a, b) = (&ours.data, &theirs.data);
    if a.len() != b.len()
        || a[3] != b[3]
        || ours.bucket.is_some() != theirs.bucket.is_some()
        || !(0x20..0x40).contains(&a[3])
    {
        return a != b || ours.bucket.is_some() != theirs.bucket.is_some();
    }
    let bytes_differ = |at: usize, count: usize, by: u8| (at..at + count).any(|at| a[at].abs_diff(b[at]) >= by);
    let half = |data: &[u8], at: usize| i16::from_le_bytes([data[at], data[at + 1]]);
    let (mut at, mut differs) = (0, false);
    for corner in 0..if a[3] & 8 == 0 { 3 } else { 4 } {
        if corner == 0 || a[3] & 0x10 != 0 {
            (differs, at) = (differs || bytes_differ(at, 3, 8), at + 4);
        }
        (differs, at) = (differs || [at, at + 2].iter().any(|&at| half(a, at).abs_diff(half(b, at)) >= 8), at + 4);
        if a[3] & 4 != 0 {
            (differs, at) = (differs || bytes_differ(at, 2, 2) || corner < 2 && bytes_differ(at + 2, 2, 1), at + 4);
        }
    }
    differs
}

/// The tick and the index of each packet that differs.
fn differences(right: &Outcome, mutant: &Outcome, differ: fn(&Packet, &Packet) -> bool) -> Vec<(usize, usize)> {
    let [ours, theirs] = [right, mutant].map(|outcome| &outcome.playback.as_ref().unwrap().patched.ticks);
    let each = ours.iter().zip(theirs).enumerate().flat_map(|(tick, (a, b))| {
        let is_same = move |at: &usize| a.packets.get(*at).zip(b.packets.get(*at)).is_some_and(|(a, b)| !differ(a, b));
        (0..a.packets.len().max(b.packets.len())).filter(move |at| !is_same(at)).map(move |at| (tick, at))
    });
    each.collect()
}

/// Whether one of the two has up to two more packets on this tick, and the rest look the same.
fn only_culls(right: &Outcome, mutant: &Outcome, tick: usize) -> bool {
    let mut both = [right, mutant].map(|outcome| &outcome.playback.as_ref().unwrap().patched.ticks[tick].packets);
    both.sort_by_key(|packets| packets.len());
    let mut more = both[1].iter();
    (1..=2).contains(&(both[1].len() - both[0].len()))
        && both[0].iter().all(|ours| more.any(|theirs| !differs_visibly(ours, theirs)))
}

/// The mutant's fate, and the frames in which it looks different.
fn fate(right: &Outcome, mutant: Option<Outcome>) -> (Fate, Vec<usize>) {
    let Some(mutant) = mutant.filter(|mutant| mutant.status == Status::Passed) else {
        return (Fate::Failed, Vec::new());
    };
    let differing = differences(right, &mutant, differs_visibly);
    let mut frames: Vec<usize> = differing.iter().map(|(tick, _)| tick / 4).collect();
    frames.dedup();
    let fate = match mutant.smooth_share {
        Some(share) if share < right.smooth_share.unwrap_or(1.0) => Fate::ScoredLower,
        _ if differing.is_empty() => Fate::LooksTheSame,
        _ if differing.iter().all(|at| at.0 == differing[0].0) && only_culls(right, &mutant, differing[0].0) => {
            Fate::CullsATickApart
        }
        _ if right.name == "blizzard" && differing.iter().all(|at| LAST_STEPS.contains(at)) => {
            Fate::DiffersOnlyOnALastStep
        }
        _ => Fate::Survived,
    };
    (fate, frames)
}

fn sweep<T: Sync>(mut mutants: Vec<(String, T)>, judge: impl Fn(&T) -> (Fate, Vec<usize>) + Sync) {
    let wanted = std::env::var("QUARTERSTEP_MUTANTS");
    if let Ok(wanted) = &wanted {
        mutants.retain(|(name, _)| wanted.split('|').any(|part| name.contains(part)));
    }
    fastrand::Rng::with_seed(14).shuffle(&mut mutants);
    mutants.truncate(if full_sweep() { usize::MAX } else { SAMPLE });
    let fates = mutants.par_iter().map(|(name, mutant)| {
        let (fate, frames) = judge(mutant);
        println!("{fate:?}: {name} {frames:?}");
        (fate, name)
    });
    let (fates, mut counts) = (fates.collect::<Vec<_>>(), BTreeMap::<Fate, usize>::new());
    fates.iter().for_each(|(fate, _)| *counts.entry(*fate).or_default() += 1);
    println!("{} mutants: {counts:?}", fates.len());
    let survivors: Vec<_> = fates.iter().filter(|(fate, _)| *fate == Fate::Survived).collect();
    assert!(survivors.is_empty(), "{survivors:#?}");
    assert!(counts.contains_key(&Fate::Failed) || wanted.is_ok());
}

/// The line with each of its numbers changed in turn: an offset by a field, a small number by one, a large one doubled.
fn renumbered(line: &str) -> Vec<String> {
    let code = line.split('#').next().unwrap();
    let words = code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let changed = words.filter_map(|word| {
        let new = match word.strip_prefix("0x") {
            Some(digits) => format!("{:#X}", u32::from_str_radix(digits, 16).ok()? + 2),
            None => {
                word.parse::<u32>().ok().map(|number| if number < 64 { number + 1 } else { 2 * number })?.to_string()
            }
        };
        let at = word.as_ptr().addr() - line.as_ptr().addr();
        Some(format!("{}{new}{}", &line[..at], &line[at + word.len()..]))
    });
    changed.collect()
}

#[test]
fn rules_with_a_line_dropped_or_a_number_changed() {
    LazyLock::force(&LAST_STEPS);
    let texts = EFFECTS.map(|effect| edited(effect, &[]));
    let right =
        texts.each_ref().map(|text| planned(text).map(|(rules, plan)| play(&rules, &plan, &plan).unwrap()).unwrap());
    let mut mutants = Vec::new();
    for (effect, text) in texts.iter().enumerate() {
        let (lines, mut section): (Vec<&str>, _) = (text.lines().collect(), "");
        for (index, &line) in lines.iter().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
            section = if line.starts_with(' ') { section } else { line };
            if line.trim().starts_with('#')
                || !["tasks:", "structs:", "cursor"].iter().any(|it| section.starts_with(it))
            {
                continue;
            }
            for new in renumbered(line).into_iter().chain([String::new()]) {
                let name = format!("{} {}: `{}` -> `{}`", EFFECTS[effect], index + 1, line.trim(), new.trim());
                mutants.push((name, (effect, [&lines[..index], &[&*new], &lines[index + 1..]].concat().join("\n"))));
            }
        }
    }
    sweep(mutants, |(effect, text)| match planned(text) {
        Ok((rules, plan)) => fate(&right[*effect], play(&rules, &plan, &plan)),
        Err(_) => (Fate::Refused, Vec::new()),
    });
}

#[test]
fn generated_hooks_with_an_instruction_dropped() {
    LazyLock::force(&LAST_STEPS);
    let patches = EFFECTS.map(|effect| planned(&edited(effect, &[])).unwrap());
    let right = patches.each_ref().map(|(rules, plan)| play(rules, plan, plan).unwrap());
    let mut mutants = Vec::new();
    for (effect, (_, plan)) in patches.iter().enumerate() {
        // The runtime and the pacer are the same in each, and are tried with Fire.
        let is_tried = |change: usize| plan.changes[change].rule == EFFECTS[effect] || EFFECTS[effect] == "fire";
        for block in plan.blocks.iter().filter(|block| block.content == Content::Code && is_tried(block.change)) {
            let offset = |address| (address - plan.code.address) as usize;
            let bytes = &plan.code.bytes[offset(block.range.start)..offset(block.range.end)];
            for instruction in decode::all(bytes, block.range.start).unwrap() {
                let range = decode::extent(&instruction);
                let (&start, label) = plan.symbols.range(..=range.start).next_back().unwrap();
                let name =
                    format!("{} {label}+{}: {}", EFFECTS[effect], range.start - start, decode::describe(&instruction));
                mutants.push((name, (effect, offset(range.start)..offset(range.end))));
            }
        }
    }
    sweep(mutants, |(effect, range)| {
        let (rules, plan) = &patches[*effect];
        let mut made = plan.clone();
        made.code.bytes[range.clone()].fill(0x90);
        fate(&right[*effect], play(rules, plan, &made))
    });
}
