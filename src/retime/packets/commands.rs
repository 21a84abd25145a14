//! Turns a profile's `commands` into the table that `patches/packets_commands.asm` reads packets by.

use super::layout::{self, AREA, DRAWS, ONCE};
use crate::plan::Builder;
use crate::rules::packets::CommandRule;
use crate::rules::{Count, Located, Names};
use crate::{Error, Result};

const SOURCE: &str = include_str!("../../../patches/packets_commands.asm");
const MAX_CORNERS: usize = 4;
const MAX_WORDS: u32 = 255;
/// Longer than any packet, so that reading stops there.
const UNKNOWN_SIZE: u32 = 0x1_0000;

/// Adds `qs_packet_add`.
pub fn install(commands: &[Located<CommandRule>], builder: &mut Builder<'_>) -> Result<()> {
    builder.reserve("qs_no_depths", 16);
    builder.add_data(builder.assemble(&Names::default(), "qs_shape_reader:\ndd qs_shape_add")?);
    builder.add_text(&layout::with_layout(Names::default()), &(SOURCE.to_owned() + &tables(commands)?))
}

/// A Layout for each entry with its routines, and for each code a pointer to its own.
pub fn tables(commands: &[Located<CommandRule>]) -> Result<String> {
    let mut text = format!("align 4\nunknown_layout:\ndd {UNKNOWN_SIZE}, {UNKNOWN_SIZE}, {UNKNOWN_SIZE}, 0\n");
    let mut code = String::new();
    let mut by_code = [None; 256];
    for (index, keys) in commands.iter().enumerate() {
        check(keys).map_err(|error| keys.blame(error))?;
        text += &row(index, keys);
        code += &routines(index, keys);
        let [first, last] = keys.codes.map(|code| code.0 as usize);
        let free = by_code.get_mut(first..=last).filter(|codes| first <= last && codes.iter().all(Option::is_none));
        let error = || Error::invalid("these `codes` are not a range of bytes that no other entry has");
        free.ok_or_else(|| keys.blame(error().help("write them like `[0x20, 0x23]`")))?.fill(Some(index));
    }
    let pointer = |index: Option<usize>| index.map_or("dd unknown_layout\n".into(), |it| format!("dd layout_{it}\n"));
    Ok(code + &text + "qs_layouts:\n" + &by_code.map(pointer).concat())
}

fn check(keys: &CommandRule) -> Result<()> {
    let words = keys.words.map_or(0, |words| words.0);
    let lists = [&keys.corners, &keys.colours, &keys.texels];
    if keys.words.is_some() && !(1..=MAX_WORDS).contains(&words) {
        return Err(
            Error::invalid(format!("a command cannot have {words} words")).help(format!("use 1 to {MAX_WORDS}"))
        );
    }
    if lists.iter().any(|list| list.len() > MAX_CORNERS || list.iter().any(|word| word.0 >= words)) {
        return Err(Error::invalid("`corners`, `colours` or `texels` does not fit this command")
            .help(format!("list up to {MAX_CORNERS} of its `words`, counted from 0")));
    }
    Ok(())
}

fn row(index: usize, keys: &CommandRule) -> String {
    let flags = [(keys.once, ONCE), (keys.sets_area, AREA), (!keys.corners.is_empty(), DRAWS)];
    let flags = flags.into_iter().filter(|(given, _)| *given).fold(0, |all, (_, bits)| all | bits);
    let size = keys.words.map_or(UNKNOWN_SIZE, |words| 4 * words.0);
    let [plain_size, idle_size] = [DRAWS, 0].map(|only| if flags == only { size } else { UNKNOWN_SIZE });
    let (corners, colours) = (keys.corners.len(), keys.colours.len().max(1));
    let row = format!("layout_{index}:\ndd {size}, {plain_size}, {idle_size}, {flags}, {corners}, {colours}");
    if keys.corners.is_empty() {
        return row + "\n";
    }
    let offsets = |list: &Vec<Count>| {
        let offset = |index| list.get(index).or(list.last()).map_or(0, |word| 4 * word.0);
        (0..MAX_CORNERS).map(|index| format!(", {}", offset(index))).collect::<String>()
    };
    let offsets = [&keys.corners, &keys.colours, &keys.texels].map(offsets).concat();
    let routines = ["read", "hash_texels", "write_corners", "write_colours"].map(|name| format!(", {name}_{index}"));
    let texel_mask = if keys.texels.is_empty() { 0 } else { u16::MAX };
    let form = corners << 8 | colours;
    format!("{row}{}{offsets}, {texel_mask}, {form}\n", routines.concat())
}

/// `read` fills the Shape at ecx from the command at esi, and `hash_texels` gives a hash in eax. The other two write the
/// dwords of xmm0 to the command at edi.
fn routines(index: usize, keys: &CommandRule) -> String {
    if keys.corners.is_empty() {
        return String::new();
    }
    let colours = if keys.colours.is_empty() { &[Count(0)][..] } else { &keys.colours };
    let load_texel = |to: &str, word: &Count| format!("movzx {to}, word ptr [esi + {}]\n", 4 * word.0);
    let write = |words: &[Count]| {
        let each = words.iter().map(|word| format!("movd dword ptr [edi + {}], xmm0\n", 4 * word.0));
        each.collect::<Vec<_>>().join("psrldq xmm0, 4\n")
    };

    let words = keys.words.map_or(0, |words| words.0);
    let flat = format!("movd xmm0, dword ptr [esi + {}]\nmovdqa [ecx + Shape.colours], xmm0\n", 4 * colours[0].0);
    let mut read = if colours.len() == 1 { flat } else { gather(colours, words, "colours") };
    read += &gather(&keys.corners, words, "corners");
    read += &keys.texels.first().map_or("xor eax, eax\n".into(), |word| load_texel("eax", word));
    read += "mov dword ptr [ecx + Shape.texel], eax\n";
    let hash = keys.texels.iter().map(|word| load_texel("edx", word) + "add eax, edx\nimul eax, eax, HASH\n");
    format!(
        "read_{index}:\n{read}ret\nhash_texels_{index}:\nxor eax, eax\n{}ret\n\
         write_corners_{index}:\n{}ret\nwrite_colours_{index}:\n{}ret\n",
        hash.collect::<String>(),
        write(&keys.corners),
        write(colours)
    )
}

/// Copies the `listed` words of a command that has `words` to a field of the Shape, and repeats the last to make four.
fn gather(listed: &[Count], words: u32, field: &str) -> String {
    let word = |slot: usize| listed[slot.min(listed.len() - 1)].0;
    // A shuffle takes two words from each of two loads, which must lie within the command.
    let pair = |first: usize| {
        let start = word(first).min(words.checked_sub(4)?);
        let lane = |slot| word(slot).checked_sub(start).filter(|lane| *lane < 4);
        Some((4 * start, lane(first)? | lane(first + 1)? << 2))
    };
    let (Some((low, low_lanes)), Some((high, high_lanes))) = (pair(0), pair(2)) else {
        let copy = |slot| {
            let (from, to) = (4 * word(slot), 4 * slot);
            format!("mov eax, dword ptr [esi + {from}]\nmov dword ptr [ecx + Shape.{field} + {to}], eax\n")
        };
        return (0..MAX_CORNERS).map(copy).collect();
    };
    let lanes = low_lanes | high_lanes << 4;
    format!(
        "movups xmm0, [esi + {low}]\nmovups xmm1, [esi + {high}]\nshufps xmm0, xmm1, {lanes}\n\
         movaps [ecx + Shape.{field}], xmm0\n"
    )
}
