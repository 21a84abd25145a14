//! Spells with the real game's shapes, the stand-in's own effects, and the summons.

use quarterstep::pe::Image;
use quarterstep::suggest::Grade;
use quarterstep::verify::{Shown, Status, Trial};
use rayon::prelude::*;

use crate::support::{VARIANTS, full_sweep, game_with, stand_in};
use crate::{Patched, SMOOTH, suggest, try_suggest};

const CURE: u32 = 1;
/// The spells that looking ahead was designed on.
const KNOWN: [u32; 6] = [105, 125, 146, 147, 149, 190];
/// Those that were written afterwards, from the same facts.
const LATER: [u32; 3] = [10, 11, 103];

/// One of the games that are linked into the stand-in. Its path makes a new stand-in a new build.
pub fn built(game: &str, variant: &str) -> Image {
    Image::open(&game_with(game, variant, Some(&format!("/* {} */", stand_in(variant).display())))).unwrap()
}

/// The rule must be smooth in a trial that `suggest` had no say over, by `verify` and by the packets' true identities.
fn falls_short(image: &Image, variant: &str, id: u32) -> Option<String> {
    let suggestion = match try_suggest(image, id) {
        Ok(suggestion) => suggestion,
        Err(why) => return Some(format!("{id} on {variant}: {why:?}")),
    };
    let patched = Patched::new(image, &suggestion.text);
    let unseen = patched.verify(id, vec![Trial::new([("seed", 77), ("targets", 2), ("pan", 2000)])]);
    let shares = [&suggestion.outcome, &unseen].map(|outcome| outcome.share_text());
    println!("{id} on {variant}: {} as suggested, {} on another seed", shares[0], shares[1]);
    let is_exact = (unseen.status, unseen.shown, unseen.no_lag) == (Status::Passed, Shown::Exact, true);
    let is_smooth = suggestion.grade == Grade::Smooth && unseen.smooth_share >= Some(SMOOTH);
    (!is_exact || !is_smooth).then(|| format!("{id} on {variant}:\n{}{}{unseen}", suggestion.text, suggestion.outcome))
}

/// By default the two longest spells are left out, and each of the rest is tried on one of two builds.
#[test]
fn real_shaped_spells_are_smooth_with_no_lag() {
    let mut faults = Vec::new();
    for (number, variant) in VARIANTS.into_iter().enumerate() {
        let is_sampled = |index: usize, id: &u32| ![146, 149].contains(id) && 2 - index % 2 == number;
        let ids = KNOWN.iter().chain(&LATER).chain([&CURE]).enumerate();
        let ids: Vec<u32> =
            ids.filter(|(index, id)| full_sweep() || is_sampled(*index, id)).map(|(_, &id)| id).collect();
        if !ids.is_empty() {
            let image = built("spells", variant);
            faults.par_extend(ids.into_par_iter().filter_map(|id| falls_short(&image, variant, id)));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Spell 174 is left out because blending shows it better than any rule that is found.
#[test]
fn spells_written_apart_from_suggest_are_smooth_with_no_lag() {
    let ids = if full_sweep() { &[12, 15, 104, 126, 134, 154, 170][..] } else { &[12, 15] };
    for variant in &VARIANTS[..if full_sweep() { VARIANTS.len() } else { 1 }] {
        let image = built("more_spells", variant);
        let faults: Vec<String> = ids.par_iter().filter_map(|&id| falls_short(&image, variant, id)).collect();
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }
}

/// These effects tell the test what each packet is, and are cast through the stand-in's own loop.
#[test]
fn packets_go_to_their_true_places_in_the_next_frame() {
    let image = built("summons", VARIANTS[0]);
    let cases = [(CURE, 30), (144, 60), (143, 120), (185, 60), (116, 60), (187, 60), (201, 60), (206, 45), (276, 60)];
    cases[..if full_sweep() { cases.len() } else { 3 }].par_iter().for_each(|&(id, fps)| {
        let score = Patched::at(fps, &image, &[suggest(&image, id).text]).unwrap().score(id);
        println!("{id} at {fps} fps: {score}");
        assert!(score.share() >= SMOOTH, "{id}: {score}");
    });
}
