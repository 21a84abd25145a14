//! The stand-in's ordering table, read as its renderer does.

use std::ops::Range;

use quarterstep::emulator::Machine;
use quarterstep::{Result, Va};

pub const LINK_CURSOR: Va = Va(0x1CA8828);
pub const LINKS: Range<u32> = 0x1C48828..0x1CA8828;
pub const LINK_SIZE: usize = 24;
const ORDERING_TABLE: Va = Va(0x1D8E04C);
const BUCKETS: u32 = 17 + 4386;
const END_OF_CHAIN: u32 = 0xFF_FFFF;

/// The links that the table reaches, in the order that the screen gets them.
pub fn shown_links(machine: &Machine<'_>) -> Result<Vec<u32>> {
    let (mut links, mut at) = (Vec::new(), machine.read_u32(ORDERING_TABLE)? + 4 * (BUCKETS - 1));
    while at != END_OF_CHAIN {
        let first = machine.read_u32(Va(at))?;
        at = if LINKS.contains(&at) {
            links.push(at);
            machine.read_u32(Va(first))? & 0xFF_FFFF | u32::from(machine.read(Va(at + 0x16), 1)?[0]) << 24
        } else {
            first
        };
    }
    Ok(links)
}
