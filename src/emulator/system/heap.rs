//! `malloc`, `new`, and Windows' heaps, which are all one heap here.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use super::{answer, text};
use crate::emulator::Machine;
use crate::{Error, Result, Va};

const GRAIN: u32 = 16;

/// A block is wiped when it is freed, and the lowest free one of a size is used first. So a draw that takes memory and
/// gives it back leaves no trace, however often it runs.
#[derive(Default)]
struct Blocks {
    sizes: HashMap<u32, u32>,
    /// By room and then by address.
    free: BTreeSet<(u32, u32)>,
}

#[derive(Clone, Default)]
struct Heap(Rc<RefCell<Blocks>>);

fn room_for(size: u32) -> u32 {
    size.max(1).checked_next_multiple_of(GRAIN).unwrap_or(u32::MAX)
}

impl Heap {
    fn allocate(&self, machine: &mut Machine<'_>, size: u32) -> Result<u32> {
        let (blocks, room) = (&mut *self.0.borrow_mut(), room_for(size));
        let reused = blocks.free.range((room, 0)..=(room, u32::MAX)).next().copied();
        let address = match reused {
            Some(block) => blocks.free.take(&block).map_or(0, |(_, address)| address),
            None => machine.allocate(room)?.0,
        };
        blocks.sizes.insert(address, size);
        Ok(address)
    }

    fn size(&self, address: u32) -> Result<u32> {
        let size = self.0.borrow().sizes.get(&address).copied();
        size.ok_or_else(|| Error::refused(format!("{} is not a block of the heap, or has been freed", Va(address))))
    }

    /// The harness may have given the game the block itself, with `allocate`.
    fn free(&self, machine: &mut Machine<'_>, address: u32) -> Result<()> {
        let blocks = &mut *self.0.borrow_mut();
        let Some(room) = blocks.sizes.remove(&address).map(room_for) else { return Ok(()) };
        blocks.free.insert((room, address));
        machine.clear(Va(address), room)
    }

    fn resize(&self, machine: &mut Machine<'_>, address: u32, size: u32) -> Result<u32> {
        let kept = if address == 0 { 0 } else { self.size(address)?.min(size) };
        let bytes = if kept == 0 { Vec::new() } else { machine.read(Va(address), kept)?.to_vec() };
        self.free(machine, address)?;
        let moved = self.allocate(machine, size)?;
        machine.write(Va(moved), &bytes).map(|()| moved)
    }
}

pub fn install(machine: &mut Machine<'_>) {
    let heap = Heap::default();
    // Each with the bytes that it pops, and the number of the argument that is the size or the block.
    let allocators = [
        ("malloc _aligned_malloc ??2@YAPAXI@Z ??_U@YAPAXI@Z _Znwj _Znaj", 0, 0),
        ("GlobalAlloc LocalAlloc", 8, 1),
        ("HeapAlloc", 12, 2),
    ];
    for (names, pops, size) in allocators {
        let heap = heap.clone();
        answer(machine, names, pops, move |machine, []| heap.allocate(machine, machine.argument(size)?));
    }
    let freers = [
        ("free _aligned_free ??3@YAXPAX@Z ??_V@YAXPAX@Z _ZdlPv _ZdaPv _ZdlPvj", 0, 0, 0),
        ("GlobalFree LocalFree", 4, 0, 0),
        ("HeapFree", 12, 2, 1),
    ];
    for (names, pops, block, result) in freers {
        let heap = heap.clone();
        answer(machine, names, pops, move |machine, []| heap.free(machine, machine.argument(block)?).map(|()| result));
    }
    for (name, pops, block) in [("realloc", 0, 0), ("HeapReAlloc", 16, 2)] {
        let heap = heap.clone();
        answer(machine, name, pops, move |machine, []| {
            heap.resize(machine, machine.argument(block)?, machine.argument(block + 1)?)
        });
    }
    for (name, pops, block) in [("_msize", 0, 0), ("HeapSize", 12, 2)] {
        let heap = heap.clone();
        answer(machine, name, pops, move |machine, []| heap.size(machine.argument(block)?));
    }
    let for_arrays = heap.clone();
    answer(machine, "calloc", 0, move |machine, [count, size]| {
        for_arrays.allocate(machine, count.saturating_mul(size))
    });
    answer(machine, "_strdup strdup", 0, move |machine, [from]| {
        let string = text::read(machine, from, u32::MAX)?;
        let copy = heap.allocate(machine, string.len() as u32 + 1)?;
        machine.write(Va(copy), &string).map(|()| copy)
    });
    answer(machine, "HeapCreate", 12, |_, []| Ok(1));
}
