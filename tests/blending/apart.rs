//! Spells that were written apart from the blender, judged by the true identity of each packet.

use crate::effects::{SMOOTH, builds_and_rates, scores, total};
use crate::support::{VARIANTS, full_sweep};
use crate::{Patched, linked_in, rules};

pub const SETS: [(&str, &[u32]); 7] = [
    ("more_spells", &[12, 15, 104, 126, 134, 154, 170, 174]),
    ("late_spells", &[4, 13, 38, 44, 107, 117]),
    ("last_spells", &[124, 136, 148, 153, 175, 182]),
    ("limit_spells", &[72, 85, 140, 191, 199, 325]),
    ("enemy_spells", &[55, 108, 139, 158, 167, 168]),
    ("monster_spells", &[22, 23, 25, 30, 37, 48]),
    ("boss_spells", &[102, 111, 135, 155, 162, 180]),
];
/// The spells in which two surfaces meet by chance at a new face's corner, which then parts from one for a frame.
const CHANCE_CRACKS: [u32; 2] = [174, 191];
const CACTUAR: u32 = 199;

#[test]
fn each_is_smooth_and_few_pairs_are_wrong() {
    for (variant, fps) in builds_and_rates() {
        let mut all = Vec::new();
        for (folder, spells) in SETS {
            let scores = scores(&Patched::with(&linked_in(folder, variant), fps, &[]), spells);
            for (spell, score) in spells.iter().zip(&scores) {
                let is_whole = score.cracks <= CHANCE_CRACKS.contains(spell).into();
                assert!(score.share() >= SMOOTH && is_whole, "{spell} on {variant} at {fps}: {score}");
            }
            all.extend(scores);
        }
        let total = total(&all);
        assert!(250 * total.wrong < total.pairs, "{total}");
    }
}

/// Its needles are alike, die in mid-array, and are passed to no function that a tag hooks.
#[test]
fn a_loop_s_pointer_is_found_wherever_the_compiler_keeps_it() {
    for variant in if full_sweep() { &VARIANTS[..] } else { &VARIANTS[2..] } {
        let stock = linked_in("limit_spells", variant);
        assert!(Patched::with(&stock, 60, &[]).score(CACTUAR).share() >= SMOOTH, "{variant}");

        let mut rules = rules(&stock, 60, &[]).unwrap();
        rules.rules.iter_mut().flat_map(|rule| &mut rule.file.tags).for_each(|tag| tag.value.last_packet = None);
        assert!(Patched::new(&stock, &rules).score(CACTUAR).share() < SMOOTH, "{variant} needs no pointer");
    }
}
