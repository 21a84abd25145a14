//! What `verify` says of a blended effect.

use quarterstep::pe::Image;
use quarterstep::verify::{self, Options, Outcome, Shown, Status, Trial};

use crate::{Patched, SUMMONS, rules};

fn outcome(patched: &Patched<'_>, image: &Image, effect: u32) -> Outcome {
    let (effects, trials) = (vec![effect.to_string()], vec![Trial::default()]);
    let options = Options { effects, trials, plan: Some(&patched.plan), ..Options::default() };
    verify::verify(&rules(&SUMMONS, 60, &[]).unwrap(), &SUMMONS, image, &options).unwrap().effects.remove(0)
}

#[test]
fn a_blended_effect_passes_with_its_lag_and_no_share() {
    let patched = Patched::with(&SUMMONS, 60, &[]);
    for effect in [125, 144, 185] {
        let found = outcome(&patched, &patched.image, effect);
        let said = (found.status, found.shown, found.lag_ticks, found.smooth_share);
        assert_eq!(said, (Status::Passed, Shown::Blended, Some(3), None), "{found}");
    }
}

#[test]
fn copies_that_never_reach_their_frame_fail() {
    let patched = Patched::with(&SUMMONS, 60, &[]);
    let (&mover, _) = patched.plan.symbols.iter().find(|(_, label)| *label == "qs_packets_move").unwrap();
    let mut bytes = patched.image.bytes().to_vec();
    bytes[patched.image.file_offset(mover).unwrap()] = 0xC3;
    let found = outcome(&patched, &Image::parse(bytes).unwrap(), 185);
    assert!(found.status == Status::Failed && found.why().contains("last tick is not the frame"), "{found}");
}
