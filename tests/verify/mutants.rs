//! A mutation sweep: each mutant whose packets differ visibly from the right patch's must fail or score lower.
//!
//! `QUARTERSTEP_MUTANTS` keeps only those with one of its parts, divided by `|`, in their names.

use std::collections::BTreeMap;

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
/// In pixels.
const SCREEN_HEIGHT: f32 = 216.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Refused,
    Failed,
    ScoredLower,
    LooksTheSame,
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

/// Whether a packet is a triangle under a pixel wide, or lies below the screen. Rounding decides whether the game draws those.
fn is_invisible(packet: &Packet) -> bool {
    let Some(&[a, b, c]) = packet.shape.as_ref().map(|shape| &shape.corners[..]) else { return false };
    let twice_the_area = ((b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])).abs();
    let is_longer = |[from, to]: &[[f32; 2]; 2]| (to[0] - from[0]).hypot(to[1] - from[1]) > twice_the_area;
    [[a, b], [b, c], [c, a]].iter().any(is_longer) || [a, b, c].iter().all(|corner| corner[1] > SCREEN_HEIGHT)
}

/// Whether two ticks have the same packets, but for some in the longer one that cannot be seen.
fn look_the_same(ours: &[Packet], theirs: &[Packet]) -> bool {
    let (fewer, more) = if ours.len() < theirs.len() { (ours, theirs) } else { (theirs, ours) };
    let mut fewer = fewer.iter().peekable();
    let is_matched = |packet| fewer.next_if(|other| !differs_visibly(packet, other)).is_some() || is_invisible(packet);
    more.iter().all(is_matched) && fewer.next().is_none()
}

/// The mutant's fate, and the frames in which it looks different.
fn fate(right: &Outcome, mutant: Option<Outcome>) -> (Fate, Vec<usize>) {
    let Some(mutant) = mutant.filter(|mutant| mutant.status == Status::Passed) else {
        return (Fate::Failed, Vec::new());
    };
    let [ours, theirs] = [right, &mutant].map(|outcome| &outcome.playback.as_ref().unwrap().patched.ticks);
    let differing = ours.iter().zip(theirs).enumerate().filter(|(_, (a, b))| !look_the_same(&a.packets, &b.packets));
    let mut frames: Vec<usize> = differing.map(|(tick, _)| tick / 4).collect();
    frames.dedup();
    let fate = match mutant.smooth_share {
        Some(share) if share < right.smooth_share.unwrap_or(1.0) => Fate::ScoredLower,
        _ if frames.is_empty() => Fate::LooksTheSame,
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

/// A shard's grey jumps as it lands, which is when this rule turns it too far.
#[test]
fn a_jump_in_one_channel_does_not_hide_a_stray_in_another() {
    let (rules, plan) = planned(&edited("blizzard", &[("spin_x -= spin_x ", "spin_x -= 0 ")])).unwrap();
    let outcome = play(&rules, &plan, &plan).unwrap();
    assert_eq!(outcome.status, Status::Failed, "{outcome}");
    assert!(outcome.to_string().contains("pitch of Shard"), "{outcome}");
}

#[test]
fn generated_hooks_with_an_instruction_dropped() {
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
