//! The tables that the DLL's loader walks. Their rows are dwords, and their addresses are the plan's.
//!
//! The new memory has the plan's layout, code and then data. After those, each edit is staged, so that all
//! that can fail is done before the game is touched. Last comes a copy of what the edits overwrite, for undoing them.
//!
//! | Table | A row |
//! |---|---|
//! | `checks` | address, size, hash, site |
//! | `literals` | address in the new memory, offset in `payload`, size |
//! | `game_runs` | address in the new memory, address in the game, size |
//! | `fixups` | address in the new memory, value, how often to add the game's shift, and the new memory's |
//! | `imports` | slot; offsets in `strings` of the DLL's name, the function's (or an ordinal), and a message |
//! | `pages` | a page of the game that is written to |
//! | `edits` | address in the game, address in the new memory, size |
//! | `code_edits` | those of `edits` that the game itself never writes to |
//! | `recheck_edit` | the one of them at the profile's `recheck_at`, if that is a jump |

use std::ops::Range;

use indexmap::IndexMap;

use super::JUMP;
use super::checks::{self, HASH_SEED};
use crate::package::source_runs::{self, RunIndex};
use crate::package::{Release, sha256, utf16};
use crate::pe::PAGE;
use crate::plan::Plan;
use crate::{Result, Va};

const BY_ORDINAL: u32 = 1 << 31;
/// The log's line must fit the loader's buffer.
const MAX_MESSAGE: usize = 2000;

/// Each table, and each single value, by its name in the loader.
pub fn of(release: &Release<'_>) -> Result<IndexMap<&'static str, Vec<u8>>> {
    let (plan, image, about) = (release.plan, release.original, release.about);
    let checks = checks::of(release)?;
    let mut memory = Memory::of(plan);
    let fixups = memory.fixups(plan);
    let mut game_runs = memory.take_from_game(release, &checks.copyable);
    let staged_size = memory.pieces[2].1.len() as u32;
    game_runs.extend(memory.edits.iter().map(|&[at, staged, size]| [staged + staged_size, at, size]));
    let code_edits: Vec<_> =
        memory.edits.iter().copied().filter(|&[at, ..]| checks::is_steady_code(image, Va(at))).collect();
    let recheck_at = recheck_address(release)?;
    let is_detour =
        |at: Va| plan.edits.iter().any(|edit| edit.address == at && matches!(edit.new[..], [JUMP, _, _, _, _, ..]));
    let recheck_edit = code_edits.iter().copied().find(|&[at, ..]| Some(Va(at)) == recheck_at && is_detour(Va(at)));
    for &[address, ..] in &fixups {
        memory.at(Va(address))[..4].fill(0);
    }

    let message = |text: &str| {
        let line = format!("{} {}: {text}", about.slug(), about.version);
        [&line.as_bytes()[..line.floor_char_boundary(MAX_MESSAGE)], b"\0"].concat()
    };
    let mut strings = Vec::new();
    let mut string = |bytes: &[u8]| {
        strings.extend(bytes.iter().chain(b"\0"));
        (strings.len() - bytes.len() - 1) as u32
    };
    let imports = plan.imports.iter().map(|import| {
        let function = import.ordinal().map_or_else(|| string(import.name.as_bytes()), |it| BY_ORDINAL | u32::from(it));
        let missing = message(&format!("not installed, because {} of {} is missing", import.name, import.dll));
        [import.slot.0, string(import.dll.as_bytes()), function, string(&missing)]
    });
    let imports = rows(imports);

    let mut pages: Vec<_> =
        memory.edits.iter().flat_map(|&[at, _, size]| at / PAGE..(at + size).div_ceil(PAGE)).collect();
    pages.dedup();
    let dword = |value: u32| value.to_le_bytes().to_vec();
    let installed = if plan.edits.len() == 1 { "1 site".to_owned() } else { format!("{} sites", plan.edits.len()) };
    let mut tables = IndexMap::from([
        ("game_base", dword(image.range().start.0)),
        ("new_start", dword(plan.code.address.0)),
        ("new_size", dword(memory.end() + staged_size - plan.code.address)),
        ("staged_size", dword(staged_size)),
        ("code_size", dword(plan.code.size)),
        ("hash_seed", dword(HASH_SEED)),
        ("checks", rows(checks.rows)),
        ("literals", rows(memory.pieces.iter().map(|(at, part)| [at.0, part.start as u32, part.len() as u32]))),
        ("game_runs", rows(game_runs)),
        ("fixups", rows(fixups)),
        ("imports", imports),
        ("pages", rows(pages.into_iter().map(|page| [page * PAGE]))),
        ("edits", rows(memory.edits)),
        ("code_edits", rows(code_edits)),
        ("recheck_edit", rows(recheck_edit)),
        ("payload", memory.payload),
        ("strings", strings),
        ("hex_digits", b"0123456789ABCDEF".to_vec()),
        // For each part of the time, its offset in a SYSTEMTIME, its number of digits, and what follows it.
        (
            "time_format",
            [[0, 4, b'-'], [2, 2, b'-'], [6, 2, b' '], [8, 2, b':'], [10, 2, b':'], [12, 2, b' ']].concat(),
        ),
        ("log_name", utf16(&format!("{}.log\0", about.library_stem()))),
        ("text_installed", message(&format!("installed at {installed}"))),
        ("text_differs", message("not installed, because the game differs from the expected one at or near 0x")),
        ("text_overwritten", message("removed again, because something else has since changed the game at 0x")),
        ("text_locked", message("not installed, because Windows will not let it write to the page at 0x")),
        ("text_no_memory", message("not installed, because Windows gave it no memory to run code in")),
    ]);
    let everything: Vec<&[u8]> = tables.values().map(Vec::as_slice).collect();
    tables.insert("fingerprint", format!("quarterstep-{}\0", sha256(&everything.concat())).into_bytes());
    Ok(tables)
}

fn recheck_address(release: &Release<'_>) -> Result<Option<Va>> {
    let Some(rule) = &release.rules.profile else { return Ok(None) };
    let formula = rule.file.profile.as_ref().and_then(|profile| profile.recheck_at.as_ref());
    formula.map(|formula| rule.names.address(formula)).transpose()
}

fn rows<const N: usize>(rows: impl IntoIterator<Item = [u32; N]>) -> Vec<u8> {
    rows.into_iter().flatten().flat_map(u32::to_le_bytes).collect()
}

/// What the loader builds in the memory that it allocates.
struct Memory {
    payload: Vec<u8>,
    /// The code, the data and the staged edits: where each is loaded, and its part of the payload.
    pieces: [(Va, Range<usize>); 3],
    /// The rows of `edits`.
    edits: Vec<[u32; 3]>,
}

impl Memory {
    fn of(plan: &Plan) -> Memory {
        let mut payload = [&plan.code.bytes[..], &plan.data.bytes].concat();
        let (code_end, data_end) = (plan.code.bytes.len(), payload.len());
        let stage = plan.data.address + plan.data.size;
        let mut edits = Vec::new();
        for edit in &plan.edits {
            edits.push([edit.address.0, stage.0 + (payload.len() - data_end) as u32, edit.new.len() as u32]);
            payload.extend(&edit.new);
        }
        let pieces = [
            (plan.code.address, 0..code_end),
            (plan.data.address, code_end..data_end),
            (stage, data_end..payload.len()),
        ];
        Memory { payload, pieces, edits }
    }

    fn end(&self) -> Va {
        let (stage, part) = &self.pieces[2];
        *stage + part.len() as u32
    }

    /// The payload from `address` to the end of its piece.
    fn at(&mut self, address: Va) -> &mut [u8] {
        let (start, part) = self.pieces.iter().rfind(|(start, _)| *start <= address).unwrap_or(&self.pieces[0]);
        &mut self.payload[part.start + (address - *start) as usize..part.end]
    }

    fn fixups(&self, plan: &Plan) -> Vec<[u32; 4]> {
        let shifts = |in_game: bool| [u32::from(in_game), u32::from(!in_game)];
        let rows = plan.fixups.iter().map(|fixup| {
            let in_game = fixup.at < plan.code.address;
            let mut at = fixup.at.0;
            if in_game {
                let [start, staged, _] = self.edits[self.edits.partition_point(|&[start, ..]| start <= at) - 1];
                at = staged + (at - start);
            }
            let [game, new] = shifts(fixup.into_game);
            if !fixup.relative {
                return [at, fixup.target.0, game, new];
            }
            let [own_game, own_new] = shifts(in_game);
            [at, fixup.target - (fixup.at + 4), game.wrapping_sub(own_game), new.wrapping_sub(own_new)]
        });
        rows.collect()
    }

    /// Blanks each run of the payload that the game has in `copyable`, and gives the rows that fetch them.
    fn take_from_game(&mut self, release: &Release<'_>, copyable: &[Range<Va>]) -> Vec<[u32; 3]> {
        let mut runs = RunIndex::default();
        for range in copyable {
            runs.insert(range.start.0 as usize, source_runs::stored(release.original, range), 1);
        }
        let mut rows = Vec::new();
        for (address, part) in &self.pieces {
            let bytes = &mut self.payload[part.clone()];
            let mut offset = 0;
            while offset < bytes.len() {
                let Some((from, length)) = runs.find(&bytes[offset..]) else {
                    offset += 1;
                    continue;
                };
                rows.push([address.0 + offset as u32, from as u32, length as u32]);
                bytes[offset..offset + length].fill(0);
                offset += length;
            }
        }
        rows
    }
}
