//! The structs, limits and memory of the routines that look ahead.

use std::sync::Arc;

use crate::plan::Builder;
use crate::retime::exact::layout::ARGUMENT_COUNT;
use crate::retime::packets;
use crate::rules::Names;

/// The most stores that are noted at once: those of up to three frames, and of one more twice over to rewind it.
const MAX_STORES: u32 = 1 << 20;
/// The most turns of loops in one frame.
const MAX_TURNS: u32 = 1 << 20;
/// The most shapes that move in one frame. Any more hold.
const MAX_SIGHTS: u32 = 8192;
const MAX_MARKS: u32 = 2 * MAX_SIGHTS + 1;
/// The hash tables have at least twice as many entries as they can be given.
const SIGHT_BITS: u32 = 14;
const CORNER_BITS: u32 = 16;
const STACK_SIZE: u32 = 0x4_0000;
/// What `fnsave` writes.
const FLOAT_STATE_SIZE: u32 = 108;

/// The fields that are named "" continue the one before them.
const VALUES: [&str; 16] = ["corners", "", "", "", "colours", "", "", "", "texels", "", "", "", "depths", "", "", ""];
#[rustfmt::skip]
const SIGHT: [&str; 52] = [
    "now", "", "", "", "", "", "", "", "", "", "", "", "", "", "", "",
    "then", "", "", "", "", "", "", "", "", "", "", "", "", "", "", "",
    "way", "", "", "",      // from now to then
    "step", "", "", "",     // what is shown
    "name", "state", "command", "layout", "depths_at", "scale", "speed", "pace",
    "path", "later_path", "", "",
];

const NUMBERS: [(&str, u32); 15] = [
    ("MAX_STORES", MAX_STORES),
    ("MAX_TURNS", MAX_TURNS),
    ("MAX_SIGHTS", MAX_SIGHTS),
    ("MAX_MARKS", MAX_MARKS),
    ("MAX_PROBES", 128),
    ("SIGHT_BITS", SIGHT_BITS),
    ("CORNER_BITS", CORNER_BITS),
    ("AHEAD_STACK_SIZE", STACK_SIZE),
    // The direction flag.
    ("BACKWARDS", 0x400),
    // A sight's state.
    ("REROUTED", 1),
    ("FOLLOWED", 2),
    ("HAS_PAST", 4),
    ("SUSPECT", 8),
    ("JUMPS", 0x10),
    ("SLIDES", 0x20),
];

/// The dwords, without their `qs_`, file by file. The first two are the blender's, which may be absent.
const VARIABLES: [&str; 3] = [
    "cast_is_blended scenery_mark foreseen foreseen_start foreseen_stop ahead_rule ahead_this ahead_second ahead_flags \
     ahead_floor ahead_exit ahead_return ahead_result sight_reader",
    "journal_room frame_room fuel ahead_target ahead_node ahead_name ahead_path marks_end",
    "mark ordinal last_slot suspects lone_sights sights_mark sights_epoch past_epoch sights_half sights_are_new \
     first_sight sights_end sights_limit",
];

/// `runtime`'s names, with these structs and numbers and those of the reader of packets.
pub fn names(runtime: &Names) -> Names {
    let structs: [(&str, &[&str]); 5] = [
        ("Mark", &["until", "name", "path"]),
        ("Slot", &["epoch", "sight"]),
        ("Corner", &["epoch", "key", "motion", "borrower", "distance"]),
        ("Values", &VALUES),
        ("Sight", &SIGHT),
    ];
    let names = Names::over(Arc::new(packets::with_layout(runtime.clone()))).with_numbers(NUMBERS);
    structs.into_iter().fold(names, |names, (name, fields)| names.with_dwords(name, fields))
}

/// Adds the memory.
pub fn reserve(builder: &mut Builder<'_>) {
    for name in VARIABLES.iter().flat_map(|names| names.split_whitespace()) {
        builder.reserve(&format!("qs_{name}"), 4);
    }
    for (label, size) in [
        ("qs_ahead_arguments", 4 * ARGUMENT_COUNT),
        ("qs_ahead_floats", FLOAT_STATE_SIZE),
        ("qs_later_values", 4 * VALUES.len() as u32),
        ("qs_depth_share", 16),
        ("qs_lives", 1 << 16),
        ("qs_marks", 12 * MAX_MARKS),
        ("qs_sights", 2 * MAX_SIGHTS * 4 * SIGHT.len() as u32),
        ("qs_sight_slots", 2 * 8 * ((1 << SIGHT_BITS) + MAX_SIGHTS)),
        ("qs_lone_corners", 20 * ((1 << CORNER_BITS) + 4 * MAX_SIGHTS)),
        ("qs_ahead_stack", STACK_SIZE),
        ("qs_journal", 8 * (MAX_STORES + 1)),
        ("qs_journal_sizes", MAX_STORES + 1),
        ("qs_noted", 4 << 16),
    ] {
        builder.reserve(label, size);
    }
}
