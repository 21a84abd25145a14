//! The structs and sizes that the runtime in `patches/` shares with the code generated for it.

use std::sync::Arc;

use super::model::{Table, Task};
use crate::intercept::preserve::journal_size;
use crate::rules::Names;
use crate::rules::exact::Order;

/// Stack arguments that are recorded and passed again.
pub const ARGUMENT_COUNT: u32 = 8;
/// Windows handles a fault on the stack that it happens on, and the log is written from there too.
const STACK_SIZE: u32 = 0x2_0000;
const LOG_SIZE: u32 = 0x10_0000;
/// Where one tick's redraws put their packets.
const PACKET_BUFFER: u32 = 0x8_0000;
/// What a muted function that `returns: spare` gives out.
pub const SPARE: u32 = 0x1_0000;
/// A task is not redrawn with less room than this, which is more than one effect's whole buffer.
const PACKET_MARGIN: u32 = 0x2_0000;

/// One call in the log. The node as it was and as it became follow, then each region's address and copies.
const RECORD: [&str; 11] =
    ["redraw", "end", "task", "flags", "still", "withheld", "alignment", "node", "this", "second", "arguments"];
const RECORD_SIZE: u32 = 4 * (RECORD.len() as u32 - 1 + ARGUMENT_COUNT);
const SPAN: [&str; 4] = ["redraw", "end", "start", "stop"];
/// A task's description. Its regions follow, ending with a size of 0.
pub const TASK: [&str; 18] = [
    "original",
    "rule",
    "record_size",
    "node_passed",
    "node_size",
    "copy_size",
    "node_after",
    "node_shown",
    "flags",
    "cursor",
    "limit",
    "locate",
    "gather_before",
    "gather_after",
    "relink",
    "finish",
    "move",
    "calls",
];
/// `address`, `before`, `after` and `shown` are offsets in the record, or 0.
const REGION: [&str; 6] = ["size", "address", "before", "after", "shown", "from"];
/// Pointers to the game's globals.
const ENGINE: [&str; 2] = ["flags", "position"];

/// The runtime's buffers.
pub const BUFFERS: [(&str, u32); 4] =
    [("qs_stack", STACK_SIZE), ("qs_log", LOG_SIZE), ("qs_packets", 2 * PACKET_BUFFER), ("qs_spare", SPARE)];

/// The runtime's dwords. The `qs_no_` ones stand in for globals that a game or an effect lacks.
pub const VARIABLES: [&str; 22] = [
    "qs_game_stack",
    "qs_tick_return",
    "qs_tick_slot",
    "qs_task",
    "qs_task_entry",
    "qs_task_return",
    "qs_task_slot",
    "qs_effect",
    "qs_recording",
    "qs_redrawing",
    "qs_result",
    "qs_log_end",
    "qs_span_start",
    "qs_picture_start",
    "qs_redraw_stack",
    "qs_packet_half",
    "qs_packet_cursor",
    "qs_packet_limit",
    "qs_no_flags",
    "qs_no_position",
    "qs_no_cursor",
    "qs_no_limit",
];

/// `game`'s names, with the runtime's structs and sizes over them.
pub fn runtime_names(game: &Names) -> Names {
    let structs: [(&str, &[&str]); 5] =
        [("Record", &RECORD), ("Span", &SPAN), ("Task", &TASK), ("Region", &REGION), ("Engine", &ENGINE)];
    let names = Names::over(Arc::new(game.clone()));
    structs.into_iter().fold(names, |names, (name, fields)| names.with_dwords(name, fields)).with_numbers([
        ("Record", RECORD_SIZE),
        ("ARGUMENT_COUNT", ARGUMENT_COUNT),
        ("STACK_SIZE", STACK_SIZE),
        ("LOG_SIZE", LOG_SIZE),
        ("PACKET_BUFFER", PACKET_BUFFER),
        ("PACKET_MARGIN", PACKET_MARGIN),
    ])
}

/// Where one stretch of the game's memory is kept in a record. An offset of 0 means "not kept".
#[derive(Clone, Copy, Debug, Default)]
pub struct Kept {
    /// Its size in bytes.
    pub size: u32,
    /// The offset of its address.
    pub address: u32,
    /// The offset of its copy from before the call.
    pub before: u32,
    /// The offset of its copy from after the call.
    pub after: u32,
    /// The offset of the copy that the frame's picture showed.
    pub shown: u32,
}

impl Kept {
    /// Its row in a list of regions.
    pub fn row(&self, from: &str) -> String {
        let Kept { size, address, before, after, shown } = self;
        format!("dd {size}, {address}, {before}, {after}, {shown}, {from}")
    }
}

/// The layout of one task's records.
pub struct RecordLayout {
    /// A record's size in bytes.
    pub size: u32,
    /// The node.
    pub node: Kept,
    /// The size of the node's copy, with the tables that it points to.
    pub copy_size: u32,
    /// Each table. One that lies in the node's copy has no address of its own.
    pub tables: Vec<Kept>,
    /// Each of `writes`.
    pub writes: Vec<Kept>,
}

impl RecordLayout {
    /// Makes room for what redrawing `task` needs.
    pub fn of(task: &Task) -> RecordLayout {
        let mut end = RECORD_SIZE;
        let mut take = |size: u32, wanted: bool| {
            let start = if wanted { end } else { 0 };
            end += if wanted { size.next_multiple_of(4) } else { 0 };
            start
        };
        let moves_first = task.order == Order::MoveThenDraw;
        let kept = |size, address, before, after| Kept {
            size,
            address,
            before,
            after,
            shown: if moves_first { after } else { before },
        };
        let size = task.node.as_ref().map_or(0, |node| node.size);
        // Each table behind a pointer follows the node, after a dword for its length.
        let room = |table: &Table| table.pointer.as_ref().map_or(0, |_| 4 + table.size().next_multiple_of(4));
        let mut copy_end = size.next_multiple_of(4);
        let copy_size = copy_end + task.tables.iter().map(room).sum::<u32>();
        let node = kept(size, 0, take(copy_size, true), take(copy_size, true));
        let mut tables = Vec::new();
        for table in &task.tables {
            let size = table.size();
            let reads_next = table.reads_next();
            let in_copy = table.pointer.as_ref().map(|_| copy_end + 4).or(table.inside_node);
            copy_end += room(table);
            tables.push(match in_copy {
                Some(offset) => kept(size, 0, node.before + offset, node.after + offset),
                None => kept(size, take(4, true), take(size, !moves_first), take(size, moves_first || reads_next)),
            });
        }
        let writes = task.writes.iter().map(|write| kept(write.size, take(4, true), 0, 0)).collect();
        RecordLayout { size: end, node, copy_size, tables, writes }
    }

    /// The size of the journal of the game's memory that a redraw must put back.
    pub fn journal_size(&self) -> u32 {
        journal_size(self.tables.iter().chain(&self.writes).filter(|kept| kept.address != 0).map(|kept| kept.size))
    }
}
