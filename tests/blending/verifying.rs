//! What `verify` says of a blended effect.

use std::collections::HashMap;

use quarterstep::pe::Image;
use quarterstep::rules::{Named, RuleSet, from_yaml};
use quarterstep::verify::{self, Options, Outcome, Recording, Shown, Status, Trial};
use rayon::prelude::*;

use crate::playing::{Identity, Packet, Play, Tick};
use crate::support::full_sweep;
use crate::{Patched, SOURCE_FPS, SUMMONS, judging, rules};

fn outcome(rules: &RuleSet, patched: &Patched<'_>, effect: u32, frames: u32) -> Outcome {
    let (effects, trials) = (vec![effect.to_string()], vec![Trial::new([("pan", 2800), ("frames", frames)])]);
    let options = Options { effects, trials, playback: true, plan: Some(&patched.plan), ..Options::default() };
    verify::verify(rules, &SUMMONS, &patched.image, &options).unwrap().effects.remove(0)
}

/// The stand-in's oracle, as events. Each says how many links there were when it spoke.
const ORACLE: &str = "
0x40F000: { event: birth, values: &values [arg0, arg1, '([linkCursor] - linkArena) / 24'] }
0x40F040: { event: object, values: *values }
0x40F080: { event: face, values: *values }";

/// A recording as the oracle's judge takes it, with the true identity of each packet.
fn as_played(recording: &Recording) -> Play {
    let mut generations = HashMap::<u32, u32>::new();
    let ticks = recording.ticks.iter().map(|tick| {
        let mut events = tick.events.iter().filter(|it| ["birth", "object", "face"].contains(&&*it.name)).peekable();
        let (mut now, mut repeats, mut packets) = (HashMap::new(), HashMap::new(), Vec::new());
        for index in 0..=tick.packets.len() {
            while let Some(event) = events.next_if(|event| event.values[2] as usize <= index) {
                let (first, second, known) = (event.values[0], event.values[1], now.entry(event.call).or_default());
                let generation = generations.entry(first).or_default();
                match &*event.name {
                    "birth" => *generation += 1,
                    "object" => *known = Identity { object: (first, *generation, second), ..Identity::default() },
                    _ => *known = Identity { source: first, face: second, ..*known },
                }
            }
            let Some(packet) = tick.packets.get(index).filter(|packet| packet.bucket.is_some()) else { continue };
            let task = (0, packet.call.map_or(0, |call| tick.calls[call].object));
            let identity = Identity { task, ..now.get(&packet.call).copied().unwrap_or_default() };
            let repeat = *repeats.entry(identity).and_modify(|count| *count += 1).or_insert(0);
            let [words, depths] = [&packet.data, &packet.context]
                .map(|bytes| bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect());
            packets.push((packet.bucket, Packet { words, depths, identity: Identity { repeat, ..identity } }));
        }
        packets.sort_by_key(|(bucket, _)| *bucket);
        Tick { packets: packets.into_iter().rev().map(|(_, packet)| packet).collect(), ..Tick::default() }
    });
    Play { ticks: ticks.collect(), output: String::new() }
}

/// The oracle also counts jumps and cuts, which `verify` leaves out.
#[test]
fn the_share_is_the_oracles_with_tags_and_without() {
    let effects =
        if full_sweep() { &[1, 2, 125, 143, 144, 185, 116, 187, 201, 206, 276, 277][..] } else { &[1, 201, 276] };
    for has_tags in [true, false] {
        let mut rules = rules(&SUMMONS, 60, &[]).unwrap();
        rules.rules.retain(|rule| has_tags || rule.file.tags.is_empty());
        let harness = &mut rules.profile.as_mut().unwrap().file.harness.as_mut().unwrap().value;
        harness.functions.0.extend(from_yaml::<Named<_>>("oracle.yaml", ORACLE).unwrap().0);
        let patched = Patched::new(&SUMMONS, &rules);
        let agrees = |&effect: &u32| {
            let found = outcome(&rules, &patched, effect, 0);
            assert_eq!((found.status, found.shown), (Status::Passed, Shown::Blended), "{found}");
            let playback = found.playback.as_ref().unwrap();
            let truth = judging::score(&as_played(&playback.stock), &as_played(&playback.patched), 4).share();
            let (smooth, ticks) = found.kinds.iter().fold((0, 0), |sum, it| (sum.0 + it.smooth, sum.1 + it.ticks));
            let share = smooth as f64 / ticks as f64;
            println!("effect {effect}, tags {has_tags}: {share:.3}, worst {}; truly {truth:.3}", found.share_text());
            (share - truth).abs() <= 0.03 + (1.0 - truth) / 3.0
        };
        assert!(effects.par_iter().map(agrees).collect::<Vec<_>>().iter().all(|&it| it));
    }
}

#[test]
fn the_lag_is_a_frame_less_a_tick_at_every_rate() {
    for fps in [30, 60, 120] {
        let rules = rules(&SUMMONS, fps, &[]).unwrap();
        let found = outcome(&rules, &Patched::new(&SUMMONS, &rules), 185, 24);
        let said = (found.status, found.shown, found.lag_ticks);
        assert_eq!(said, (Status::Passed, Shown::Blended, Some(fps / SOURCE_FPS - 1)), "{found}");
        assert!(found.smooth_share > Some(0.9), "{found}");
    }
}

#[test]
fn a_task_that_an_exact_rule_leaves_out_is_named_as_the_cause_of_the_lag() {
    let fire = std::fs::read_to_string(crate::support::repository("rules/ff8/fire.yaml")).unwrap();
    let partial: String = fire.split_inclusive('\n').filter(|it| !it.trim().starts_with("Flame_Tick:")).collect();
    let rules = rules(&SUMMONS, 60, &[("fire.yaml", &partial.replace("cosmetic: true", ""))]).unwrap();
    let found = outcome(&rules, &Patched::new(&SUMMONS, &rules), 2, 0);
    assert_eq!((found.status, found.shown), (Status::Passed, Shown::Blended), "{found}");
    assert_eq!(found.warnings, ["Flame_Tick has no rule but draws, so the whole effect is blended and lags"]);
}

#[test]
fn holding_passes_and_lowers_the_share() {
    let share = |hold: &str| {
        let tuning = format!("{{ name: tuning, game: ff8, effect: 143, blending: {{ hold: [{hold}] }} }}");
        let rules = rules(&SUMMONS, 60, &[("tuning.yaml", &tuning)]).unwrap();
        let found = outcome(&rules, &Patched::new(&SUMMONS, &rules), 143, 0);
        assert_eq!((found.status, found.shown), (Status::Passed, Shown::Blended), "{found}");
        found
    };
    let busiest = share("").kinds.into_iter().max_by_key(|kind| kind.ticks).unwrap();
    let held = share(&busiest.task.to_string());
    assert!(busiest.smooth_share > Some(0.9) && held.smooth_share == Some(0.0), "{held}");
    assert!(held.warnings[0].contains("packets hold"), "{held}");
}

/// Runs `asm` on each of the sheet's packets in its sixth frame, with its link in esi, itself in edi and the tick in ecx.
fn sabotaged(asm: &str) -> Outcome {
    let rule = format!(
        "name: sabotage\ngame: ff8\ndata: {{ ticks: {{ size: 4 }} }}\nhooks:\n  - at: LimiterCall\n    asm: |
      mov ecx, [ticks]
      inc dword [ticks]
      sub ecx, 20
      cmp ecx, 4
      jae done
      mov esi, linkArena
      each:
      mov edi, [esi]
      {}
      next:
      add esi, 24
      cmp esi, [linkCursor]
      jb each
      done:",
        asm.replace("; ", "\n      ")
    );
    let rules = rules(&SUMMONS, 60, &[("sabotage.yaml", &rule)]).unwrap_or_else(|error| panic!("{error}"));
    outcome(&rules, &Patched::new(&SUMMONS, &rules), 276, 8)
}

#[test]
fn a_blend_that_flickers_overshoots_or_changes_another_word_fails() {
    let ticks_left = "mov eax, 3; sub eax, ecx";
    let cases = [
        ("nop".to_owned(), ""),
        ("cmp ecx, 1; jne done; add word [edi + 8], 200; jmp done".to_owned(), "flickers"),
        ("lea eax, [ecx - 1]; cmp eax, 2; jae done; xor byte [edi + 4], 0x40".to_owned(), "red of packet"),
        (
            format!("{ticks_left}; imul eax, eax, 100; add [edi + 8], ax; add [edi + 16], ax; add [edi + 24], ax"),
            "evenly",
        ),
        (format!("{ticks_left}; imul eax, eax, 4000; add [esi + 8], eax"), "depth of packet"),
        ("lea eax, [ecx - 1]; cmp eax, 2; jae done; xor byte [edi + 7], 2".to_owned(), "more than its corners"),
        ("lea eax, [ecx - 1]; cmp eax, 2; jae done; xor byte [edi + 12], 1".to_owned(), "word 2"),
        ("cmp ecx, 2; jne done; xor byte [esi + 0x14], 2".to_owned(), "more than its corners"),
        ("cmp ecx, 3; jne done; inc word [edi + 8]".to_owned(), "last tick is not the frame"),
    ];
    cases.par_iter().for_each(|(asm, says)| {
        let found = sabotaged(asm);
        assert_eq!(found.status == Status::Passed, asm == "nop", "{asm}: {found}");
        assert!(found.why().contains(says), "{asm}: {found}");
    });
}

#[test]
fn a_surface_whose_faces_are_not_welded_tears() {
    let rules = rules(&SUMMONS, 60, &[]).unwrap();
    let mut patched = Patched::new(&SUMMONS, &rules);
    let (&weld, _) = patched.plan.symbols.iter().find(|(_, label)| *label == "qs_weld").unwrap();
    let mut bytes = patched.image.bytes().to_vec();
    bytes[patched.image.file_offset(weld).unwrap()] = 0xC3;
    patched.image = Image::parse(bytes).unwrap();
    let found = outcome(&rules, &patched, 201, 0);
    assert!(found.status == Status::Failed && found.why().contains("tears"), "{found}");
}

#[test]
fn triangles_that_fly_apart_and_meet_others_by_chance_do_not_tear() {
    let rules = rules(&SUMMONS, 60, &[]).unwrap();
    let found = outcome(&rules, &Patched::new(&SUMMONS, &rules), 279, 11);
    assert_eq!((found.status, found.shown), (Status::Passed, Shown::Blended), "{found}");
}
