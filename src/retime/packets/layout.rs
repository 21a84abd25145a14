//! The structs, limits and memory of the blender in `patches/packets_*.asm`.

use crate::plan::Builder;
use crate::rules::Names;

/// The most commands that are blended in one frame. Any more hold.
const MAX_SHAPES: u32 = 8192;
/// Each shape may come with a mark, and so may a packet that draws nothing.
const MAX_MARKS: u32 = 2 * MAX_SHAPES + 1;
const MAX_QUEUE_DEPTH: u32 = 16;
/// The hash tables have at least twice as many entries as they can be given.
const GROUP_BITS: u32 = 15;
const CORNER_BITS: u32 = 16;
const SURFACE_BITS: u32 = 14;

/// Bits of `Layout.flags`.
pub const ONCE: u32 = 1;
pub const AREA: u32 = 2;
pub const DRAWS: u32 = 4;
/// A bit of an owner's flags.
pub const BY_TEXTURE: u32 = 1;

/// The fields that are named "" continue the one before them, which makes it 16 bytes.
#[rustfmt::skip]
const SHAPE: [&str; 44] = [
    "corners", "", "", "",
    "step", "", "", "",     // from its partner, even if that is not shown
    "motion", "", "", "",   // what is shown
    "colours", "", "", "",
    "depths", "", "", "",
    "next", "partner", "hint", "state",
    "command", "layout", "depths_at", "kind", "texel", "face", "surface", "speed", "tolerance", "error", "rival",
    "source", "texel_step",
    // Only the first shape of a group has these.
    "name", "flags", "start", "last", "count", "next_group", "",
];
const LAYOUT: [&str; 16] =
    ["size", "flags", "last_corner", "texel_mask", "corners", "", "", "", "colours", "", "", "", "texels", "", "", ""];
const NAME_MARK: [&str; 5] = ["until", "name", "flags", "start", "surface"];
const FACE_MARK: [&str; 3] = ["until", "face", "source"];
const RUNNING: [&str; 4] = ["node", "runner_name", "resumed_name", "flags"];
const CORNER: [&str; 3] = ["epoch", "key", "motion"];

const NUMBERS: [(&str, u32); 29] = [
    ("MAX_SHAPES", MAX_SHAPES),
    ("MAX_MARKS", MAX_MARKS),
    ("MAX_QUEUE_DEPTH", MAX_QUEUE_DEPTH),
    ("GROUP_BITS", GROUP_BITS),
    ("CORNER_BITS", CORNER_BITS),
    ("SURFACE_BITS", SURFACE_BITS),
    // Fibonacci hashing.
    ("HASH", 0x9E37_79B1),
    ("UNLIKE", 0x1000_0000),
    // The ration of comparisons, and the most that one shape may use.
    ("FIRST_PROBES", 1024),
    ("PROBES_PER_SHAPE", 2),
    ("MAX_SEARCH", 160),
    ("MAX_GAP", 24),
    // An owner's flags, and so its group's.
    ("BY_TEXTURE", BY_TEXTURE),
    ("IN_PART", 2),
    ("IN_DRAW", 4),
    ("HELD", 8),
    ("CROWD", 0x10),
    ("CALM", 0x20),
    ("REPEATED", 0x40),
    ("CERTAIN", 0x80),
    ("CHANGES_SOURCES", 0x100),
    // A shape's state. The last two are set on it by the next frame.
    ("MOVES", 1),
    ("PAIRED", 2),
    ("ANCHORED", 4),
    ("DOUBTFUL", 8),
    ("WEAK", 0x10),
    ("UNCOUNTED", 0x20),
    ("CLAIMED", 0x40),
    ("COURTED", 0x80),
];

/// What the SSE code loads. The floats are 1 / 0x8000.
pub const CONSTANTS: &str = "align 16
qs_ones:
dw 1, 1, 1, 1, 1, 1, 1, 1
qs_weight_unit:
dd 0x38000000, 0x38000000, 0x38000000, 0x38000000";

/// The dwords, without their `qs_`, file by file.
const VARIABLES: [&str; 4] = [
    "tuning cast_mark cast_effect cast_is_blended casts scenery_mark shapes_mark epoch earlier_epoch first_shape \
     shapes_end shapes_limit picture_shapes group_table earlier_group_table first_group moved_tick",
    "tagging picture_name runner_name task_name task_flags object_name part_name part_start draw_slot draw_return \
     owner_name owner_flags owner_start owner_surface face source face_source named_until counted_until name_marks_end face_marks_end \
     name_mark face_mark queue_depth watch_is_live object_is_watched watched_object watched_part",
    "previous_shape probes_left comparisons_left anchored_speed reach source_mask slack earlier_group unanchored shift search_from runner_up jumps swerves pairs tracked",
    "wants_weld weak_shapes lone_shapes corner_epoch",
];

/// `names`, with the bits that `qs_packet_add` gives.
pub fn with_flags(names: Names) -> Names {
    names.with_numbers([("ONCE", ONCE), ("AREA", AREA)])
}

/// `names`, with the blender's structs and numbers.
pub fn with_layout(names: Names) -> Names {
    with_flags(names)
        .with_dwords("Shape", &SHAPE)
        .with_dwords("Layout", &LAYOUT)
        .with_dwords("NameMark", &NAME_MARK)
        .with_dwords("FaceMark", &FACE_MARK)
        .with_dwords("Running", &RUNNING)
        .with_dwords("Corner", &CORNER)
        .with_dwords("Slot", &["epoch", "group"])
        .with_dwords("Tuning", &["effect", "jump", "slack", "replay", "held"])
        .with_dwords("Picture", &["start", "stop", "mark"])
        .with_numbers(NUMBERS)
        .with_numbers([("DRAWS", DRAWS)])
}

/// Adds the blender's memory.
pub fn reserve(builder: &mut Builder<'_>) {
    for name in VARIABLES.iter().flat_map(|names| names.split_whitespace()) {
        builder.reserve(&format!("qs_{name}"), 4);
    }
    for (label, count, dwords) in [
        ("qs_shapes", 2 * MAX_SHAPES, SHAPE.len()),
        ("qs_groups", 2 << GROUP_BITS, 2),
        ("qs_corners", (1 << CORNER_BITS) + 4 * MAX_SHAPES, CORNER.len()),
        ("qs_surfaces", 1 << SURFACE_BITS, 1),
        ("qs_name_marks", MAX_MARKS, NAME_MARK.len()),
        ("qs_face_marks", MAX_MARKS, FACE_MARK.len()),
        ("qs_queues", MAX_QUEUE_DEPTH, RUNNING.len()),
        ("qs_generations", 0x4000, 1),
    ] {
        builder.reserve(label, 4 * count * dwords as u32);
    }
}
