//! Decides which bytes of the running game the DLL compares with the exe that the plan was made for.

use std::ops::Range;

use crate::package::{Release, source_runs};
use crate::pe::Image;
use crate::plan::Edit;
use crate::x86::decode;
use crate::x86::function::Function;
use crate::{Result, Va, game};

/// The hash is 32-bit FNV-1a.
pub const HASH_SEED: u32 = 0x811C_9DC5;
pub const HASH_PRIME: u32 = 0x0100_0193;

/// How much code on each side of a site is checked with it.
const MARGIN: u32 = 32;
/// In a check's size, marks a dword that Windows relocates. It is compared as an address, and not hashed.
const RELOCATED: u32 = 1 << 31;

/// What the DLL checks.
#[derive(Default)]
pub struct Checks {
    /// For each: the address, the size, the hash, and the site to name in the log.
    pub rows: Vec<[u32; 4]>,
    /// The checked stretches that the plan may repeat, and that are the same in memory as in the file.
    pub copyable: Vec<Range<Va>>,
}

pub fn of(release: &Release<'_>) -> Result<Checks> {
    let (image, plan) = (release.original, release.plan);
    let protected = game::protected_in(release.rules, image)?;
    let rewritten = protected.into_iter().filter(|it| it.overwritten).map(|it| it.range);
    let slots = image.imports().iter().map(|import| import.slot..import.slot + 4);
    let volatile = source_runs::merged(rewritten.chain(slots).collect());

    let mut checks = Checks::default();
    let mut add = |range: Range<Va>, site: Va| {
        let steady = without(range, &volatile);
        steady.into_iter().flat_map(|range| add_rows(&mut checks.rows, image, range, site)).collect::<Vec<_>>()
    };
    // The sites themselves come first, so that the log names the one that differs and not its neighbour.
    for edit in &plan.edits {
        add(edit.address..edit.address + edit.old.len() as u32, edit.address);
    }
    let copyable = source_runs::repeated(plan).into_iter().flat_map(|range| add(range.clone(), range.start)).collect();
    let mut in_code = false;
    for edit in plan.edits.iter().filter(|edit| is_steady_code(image, edit.address)) {
        in_code = true;
        let named = plan.symbols.contains_key(&edit.address);
        surroundings(image, edit, named).into_iter().for_each(|range| drop(add(range, edit.address)));
    }
    // A few bytes of data do not tell this game from another program. Loaders may hook the entry point itself.
    if !in_code && is_steady_code(image, image.entry()) {
        add(image.entry() + MARGIN..image.entry() + 3 * MARGIN, image.entry());
    }
    Ok(Checks { copyable, ..checks })
}

pub fn is_steady_code(image: &Image, address: Va) -> bool {
    image.section_at(address).is_some_and(|section| section.executable && !section.writable)
}

/// The code around an edit. At a place that the rules know by name, they rely on the rest of its function too.
fn surroundings(image: &Image, edit: &Edit, named: bool) -> Vec<Range<Va>> {
    let section = image.section_at(edit.address).map_or(edit.address, |section| section.range.start);
    let start = Va(edit.address.0.saturating_sub(MARGIN)).max(section);
    let margin = start..edit.address + edit.old.len() as u32 + MARGIN;
    let function = named.then(|| Function::at(image, edit.address).ok()).flatten();
    let instructions = function.into_iter().flat_map(|function| function.instructions);
    source_runs::merged(instructions.map(|it| decode::extent(&it)).chain([margin]).collect())
}

/// The parts of `range` outside `holes`, which are ascending and apart.
fn without(range: Range<Va>, holes: &[Range<Va>]) -> Vec<Range<Va>> {
    let first = holes.partition_point(|hole| hole.end <= range.start);
    let (mut parts, mut start) = (Vec::new(), range.start);
    for hole in holes[first..].iter().take_while(|hole| hole.start < range.end) {
        parts.push(start..hole.start);
        start = hole.end;
    }
    parts.push(start..range.end);
    parts.retain(|part| !part.is_empty());
    parts
}

/// Adds the checks of `range`, and gives the parts of it that are hashed.
fn add_rows(rows: &mut Vec<[u32; 4]>, image: &Image, range: Range<Va>, site: Va) -> Vec<Range<Va>> {
    let range = range.start..range.start + source_runs::stored(image, &range).len() as u32;
    let relocations = image.relocations();
    let first = relocations.partition_point(|&address| address + 4 <= range.start);
    let pointers: Vec<_> =
        relocations[first..].iter().take_while(|&&at| at < range.end).map(|&at| at..at + 4).collect();
    for pointer in pointers.iter().filter(|pointer| range.start <= pointer.start && pointer.end <= range.end) {
        let value = decode::pointer_at(image, pointer.start).unwrap_or_default().0;
        rows.push([pointer.start.0, RELOCATED | 4, value, site.0]);
    }
    let parts = without(range, &pointers);
    for part in &parts {
        let mix = |hash: u32, byte: &u8| (hash ^ u32::from(*byte)).wrapping_mul(HASH_PRIME);
        rows.push([
            part.start.0,
            part.end - part.start,
            source_runs::stored(image, part).iter().fold(HASH_SEED, mix),
            site.0,
        ]);
    }
    parts
}
