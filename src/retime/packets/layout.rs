//! The structs, limits and memory of the blender in `patches/packets_*.asm`.

use crate::plan::Builder;
use crate::rules::Names;

/// The most commands that are blended in one frame. A picture that passes it holds.
const MAX_SHAPES: u32 = 8192;
/// Each shape may start a run, and so may what is culled. A picture that passes this holds too.
const MAX_RUNS: u32 = 2 * MAX_SHAPES;
/// The dwords of each log. A face takes one, and a point two.
const MAX_FACES: u32 = 0x1_0000;
const MAX_QUEUE_DEPTH: u32 = 16;
/// The hash tables have at least twice as many entries as they can be given.
const NAME_BITS: u32 = u16::BITS;
const TABLE_BITS: u32 = 16;
const PATH_BITS: u32 = 12;
/// The samples in which a record's pointer is looked for, and the bytes of each.
const SAMPLES: u32 = 3;
const SAMPLE_SIZE: u32 = 0x280;

/// Bits of `Layout.flags`.
pub const ONCE: u32 = 1;
pub const AREA: u32 = 2;
pub const DRAWS: u32 = 4;
/// A bit of an owner's flags.
pub const BY_TEXTURE: u32 = 1;
/// The bits of `qs_open_tags` that let subfaces and points be logged. Each source has one of the others.
pub const SUBFACES: u32 = 1;
pub const POINTS: u32 = 2;

/// The fields that are named "" continue the one before them, which makes it 16 bytes.
#[rustfmt::skip]
const SHAPE: [&str; 52] = [
    "corners", "", "", "",
    "step", "", "", "",     // from its partner, even if that is not shown
    "motion", "", "", "",   // what is shown
    "unshown", "", "", "",
    "colours", "", "", "",
    "depths", "", "", "",
    "source", "next", "partner", "state",
    "speed", "error", "tolerance", "face",
    "command", "layout", "depths_at", "scale", "texel",
    "class", "earlier_class",   // as this frame sees it, and as the next does
    "later", "gap", "rival",
    "alike",                // the next shape of its class
    "twin",                 // and the next with its texels
    "record", "earlier_record", "run_size",   // while that is on trial
    "leeway",               // an error below this is no jump, swerve or refill
    "box", "box_mask",      // the square in which its first corner should be next
    "", "",
];
#[rustfmt::skip]
const GROUP: [&str; 12] = [
    "flags", "object",
    "speed",    // the mean of its steps that are believed
    "count", "first", "last", "earlier", "extent", "runs", "run_sizes", "entered", "record",
];
#[rustfmt::skip]
const LAYOUT: [&str; 24] = [
    "size", "plain_size", "idle_size", "flags", "corner_count", "colour_count",
    "read", "hash_texels", "write_corners", "write_colours",
    "corners", "", "", "", "colours", "", "", "", "texels", "", "", "", "texel_mask",
    "form", // its counts of corners and of colours
];
/// A group starts as the four dwords from `flags` on, and a shape as those from `source` on. The last three stay 0.
const RUN: [&str; 12] =
    ["start", "faces", "name", "group", "first_face", "record", "flags", "object", "source", "", "", ""];
const RUNNING: [&str; 4] = ["node", "runner_name", "resumed_name", "flags"];
/// `failed` is a place whose value did not pass its trial, and `stamp` is merged into each record.
const PATH: [&str; 8] = ["key", "place", "floor", "stamp", "tries", "score", "failed", ""];
/// The fields of what a `blend_packets` entry keeps of one call. The first is the call's result.
pub const PICTURE: [&str; 5] = ["result", "key", "start", "stop", "mark"];
const SLOT: [&str; 4] = ["epoch", "name", "group", ""];
const ENTRY: [&str; 4] = ["epoch", "key", "first", "taker"];

const NUMBERS: &[(&str, u32)] = &[
    ("MAX_SHAPES", MAX_SHAPES),
    ("MAX_RUNS", MAX_RUNS),
    ("MAX_FACES", MAX_FACES),
    ("MAX_QUEUE_DEPTH", MAX_QUEUE_DEPTH),
    ("TABLE_BITS", TABLE_BITS),
    ("SUBFACES", SUBFACES),
    ("POINTS", POINTS),
    ("DRAWS", DRAWS),
    ("CLAIMED_BIT", STATES.len() as u32 - 1),
    // How far apart the faces of two runs are numbered.
    ("RUN_FACES", 4 * MAX_FACES),
    // A model's shapes have a negative source, which holds its extent. That counts in a group whose flags are negative.
    ("OF_MODEL", 1 << 31),
    ("MODELS", 1 << 31),
    ("OF_RECORD", 1 << 30),
    ("SOURCE_BITS", 0x3FFF_F000),
    ("SIZE_BITS", 0xFFF),
    // Fibonacci hashing.
    ("HASH", 0x9E37_79B1),
    ("OTHER_HASH", 0x5BD1_E995),
    // Further than any length.
    ("FAR", 0x1000_0000),
    // The probes that a picture starts with and gets for each shape, and how many one shape may use.
    ("FIRST_RATION", 256),
    ("RATION", 3),
    ("NEAR_SEARCH", 6),
    ("MAX_SEARCH", 160),
    ("MAX_GAP", 24),
    // The searches after which a rigid group is taken to have changed course.
    ("MAX_DOUBTS", 8),
    // The pairs by which the order of a list is judged.
    ("MAX_SAMPLES", 8),
    // The fewest points that are taken for the vertices of a mesh.
    ("MIN_BATCH", 8),
    // The most pieces that a trail gains or loses in a frame.
    ("MAX_TRAIL_SHIFT", 4),
    // The least extent by which a model is known under a new name: 16 faces.
    ("MIN_HEIR", 64),
    // More than a sprite has pieces, as a count and as an extent.
    ("MIN_STREAK", 6),
    ("MIN_MESH", 4 * 6),
    // The coherent shapes in a row from which a drift is learnt.
    ("MIN_DRIFTERS", 2),
    // The rise in red, green and blue together that suggests a new life.
    ("RELIT", 64),
];

/// Those of `packets_records.asm`.
const RECORD_NUMBERS: &[(&str, u32)] = &[
    ("PATH_BITS", PATH_BITS),
    ("SAMPLES", SAMPLES),
    ("SAMPLE_SIZE", SAMPLE_SIZE),
    // The bytes that `pushad` pushes, and those of them from edi to ebx.
    ("PUSHED", 32),
    ("KEPT_REGISTERS", 20),
    // The tries after which a path is given up, and how many a search of its samples counts for.
    ("MAX_TRIES", 64),
    ("SEARCH_TRIES", 8),
    // The anchors that must keep their record for it to pass its trial.
    ("TRIAL", 6),
    // In bytes: the least pointer and record, the longest step from one live record to the next, and the longest array.
    ("MIN_ADDRESS", 0x1_0000),
    ("MIN_RECORD", 8),
    ("MAX_STRIDE", 0x4000),
    ("MAX_ARRAY", 0x4_0000),
    // A value this near to the last packet, or to the stack or the drawing position, points to no record.
    ("NEAR_OUTPUT", 0x80),
    ("NEAR_POSITION", 0x1_0000),
];

/// A group's flags, from the lowest bit up. The first four are its owner's.
const GROUP_FLAGS: [&str; 29] = [
    "BY_TEXTURE",
    "IN_PART",
    "IN_DRAW",
    "HELD",
    "COUNTED",
    "REPEATED", // it has several runs
    "SOURCED",
    "VARIED", // a run has changed its source or its count of faces, so none is taken for a model
    "CERTAIN",
    "HAS_MODEL",
    "CROWD",
    "RESIZED", // in this frame
    "SHIFTED", // in this frame, a search found an anchor
    "SPLIT",   // a run's anchors are not all shifted alike
    "HEIR",    // of a model whose faces may be joined in another way
    "ROUGH",   // its shapes have not been seen to keep their course
    "EMPTY",
    "TEXTURED", // its texels stay with their faces
    "CALM",     // it is a crowd that has kept its order in this frame
    "SURFACE",  // its shapes share their corners
    "TRAIL",
    "UNSURE",      // some of its pairs are guesses
    "HAS_RECORDS", // some of its runs are named by their records
    "BY_RECORD",   // its shapes are paired only with those of its record
    "UNRECORDED",  // what was taken for their pointer has paired too few
    "BY_POINTS",   // only a run has this: nothing counted its faces
    "ON_TRIAL",    // likewise
    "FLEETING",    // it is a part whose name does not last
    "SUCCEEDED",   // set by the next frame
];

/// The bits of a shape's state. The next frame sets the last two.
#[rustfmt::skip]
const STATES: [&str; 14] = [
    "MOVES", "PAIRED", "ANCHORED",
    "KNOWN",    // its source or its model has named its partner
    "HINTED",   // its partner is the one that the order suggests
    "COHERENT", "SWEPT", "DOUBTFUL",
    "STEPPED",  // it has a step
    "STEADY",   // which is believed
    "JUMPED", "KEPT_SOURCE", "COURTED", "CLAIMED",
];

/// What the SSE code loads. The lattice hashes a corner to 16 bits, and the floats are 1 / 0x8000.
pub const CONSTANTS: &str = "align 16
qs_ones:
dw 1, 1, 1, 1, 1, 1, 1, 1
qs_lattice:
dw 2477, 40503, 2477, 40503, 2477, 40503, 2477, 40503
qs_weight_unit:
dd 0x38000000, 0x38000000, 0x38000000, 0x38000000";

/// The dwords, without their `qs_`, file by file.
const VARIABLES: [&str; 10] = [
    "tuning held_tasks cast_mark cast_effect cast_is_blended casts scenery_mark shapes_mark moved_tick epoch half \
     first_shape first_group picture_shapes picture_groups frame_runs awaits_review",
    "tagging open_tags run running face_log point_log picture_name runner_name task_name task_flags object_name \
     part_name fresh_part draw_slot draw_return watch_is_live watches_part watched_object watched_part quiet_object \
     game_eax float_control",
    "task_function last_path samples_taken sampled_path sampled_stack sampled_size sampled_output",
    "shapes_end shapes_limit groups_end read_run",
    "point batch corner_epoch source_epoch sure shared_corners",
    "slack jump effect_tuning tuned_groups tuned_end predecessor earlier_groups_end",
    "loose_group last_anchor noted_anchor gap after_anchor last_loose loose lost doubts anchored_run coherent_run \
     coherence streak fork fork_shift walk walker",
    "ration searched_run failures drift_length drift_slack drift_bias drift_mask",
    "follower hint measured runner_up leader led",
    "pairs tracked jumps swerves lone reach",
];

/// `names`, with the bits that `qs_packet_add` gives.
pub fn with_flags(names: Names) -> Names {
    names.with_numbers([("ONCE", ONCE), ("AREA", AREA)])
}

/// `names`, with the blender's structs and numbers.
pub fn with_layout(names: Names) -> Names {
    with_flags(names)
        .with_dwords("Shape", &SHAPE)
        .with_dwords("Group", &GROUP)
        .with_dwords("Layout", &LAYOUT)
        .with_dwords("Run", &RUN)
        .with_dwords("Running", &RUNNING)
        .with_dwords("Path", &PATH)
        .with_dwords("Slot", &SLOT)
        .with_dwords("Entry", &ENTRY)
        .with_dwords("Tuning", &["effect", "jump", "slack", "replay", "held"])
        .with_dwords("Picture", &PICTURE)
        .with_numbers(NUMBERS.iter().chain(RECORD_NUMBERS).copied())
        .with_numbers(
            [&GROUP_FLAGS[..], &STATES]
                .into_iter()
                .flat_map(|bits| bits.iter().copied().zip((0..).map(|bit| 1 << bit))),
        )
}

/// Adds the blender's memory.
pub fn reserve(builder: &mut Builder<'_>) {
    for name in VARIABLES.iter().flat_map(|names| names.split_whitespace()) {
        builder.reserve(&format!("qs_{name}"), 4);
    }
    for (label, count, dwords) in [
        ("qs_shapes", 2 * MAX_SHAPES, SHAPE.len()),
        ("qs_no_shape", 1, SHAPE.len()),
        ("qs_last_shape", 1, SHAPE.len()),
        ("qs_residual", 1, 4),
        ("qs_drift", 1, 4),
        ("qs_groups", 2 * MAX_RUNS, GROUP.len()),
        ("qs_names", (1 << NAME_BITS) + 2 * MAX_RUNS, SLOT.len()),
        ("qs_sources", (1 << TABLE_BITS) + 2 * MAX_SHAPES, ENTRY.len()),
        ("qs_texels", (1 << TABLE_BITS) + MAX_SHAPES, ENTRY.len()),
        ("qs_corner_epochs", (1 << TABLE_BITS) + 4 * MAX_SHAPES, 1),
        ("qs_corner_keys", (1 << TABLE_BITS) + 4 * MAX_SHAPES, 1),
        ("qs_corner_values", (1 << TABLE_BITS) + 4 * MAX_SHAPES, 1),
        ("qs_wanted", (1 << u16::BITS) / 4, 1),
        ("qs_repeated_names", (1 << NAME_BITS) / 4, 1),
        ("qs_paths", 1 << PATH_BITS, PATH.len()),
        ("qs_samples", SAMPLES * SAMPLE_SIZE / 4, 1),
        ("qs_runs", MAX_RUNS, RUN.len()),
        ("qs_faces", MAX_FACES, 1),
        ("qs_points", MAX_FACES, 1),
        ("qs_queues", 1 + MAX_QUEUE_DEPTH, RUNNING.len()),
        ("qs_generations", 0x1_0000, 1),
    ] {
        builder.reserve(label, 4 * count * dwords as u32);
    }
}
