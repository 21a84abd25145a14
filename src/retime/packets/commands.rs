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
    builder.reserve("qs_shaping", 4);
    builder.reserve("qs_no_depths", 16);
    builder.add_text(&layout::with_layout(Names::default()), &(SOURCE.to_owned() + &tables(commands)?))
}

/// A Layout for each entry, and for each code a pointer to its own.
pub fn tables(commands: &[Located<CommandRule>]) -> Result<String> {
    let mut text = format!("align 4\nunknown_layout:\ndd {UNKNOWN_SIZE}, 0\n");
    let mut by_code = [None; 256];
    for (index, keys) in commands.iter().enumerate() {
        text += &format!("layout_{index}:\n{}\n", row(keys).map_err(|error| keys.blame(error))?);
        let [first, last] = keys.codes.map(|code| code.0 as usize);
        let free = by_code.get_mut(first..=last).filter(|codes| first <= last && codes.iter().all(Option::is_none));
        let error = || Error::invalid("these `codes` are not a range of bytes that no other entry has");
        free.ok_or_else(|| keys.blame(error().help("write them like `[0x20, 0x23]`")))?.fill(Some(index));
    }
    let pointer = |index: Option<usize>| index.map_or("dd unknown_layout\n".into(), |it| format!("dd layout_{it}\n"));
    Ok(text + "qs_layouts:\n" + &by_code.map(pointer).concat())
}

fn row(keys: &CommandRule) -> Result<String> {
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
    let offsets = |list: &Vec<Count>| {
        let offset = |index| list.get(index).or(list.last()).map_or(0, |word| 4 * word.0);
        (0..MAX_CORNERS).map(|index| format!(", {}", offset(index))).collect::<String>()
    };
    let flags = [(keys.once, ONCE), (keys.sets_area, AREA), (!keys.corners.is_empty(), DRAWS)];
    let flags = flags.into_iter().filter(|(given, _)| *given).fold(0, |all, (_, bits)| all | bits);
    let size = keys.words.map_or(UNKNOWN_SIZE, |words| 4 * words.0);
    let last_corner = 4 * keys.corners.len().saturating_sub(1);
    let texel_mask = if keys.texels.is_empty() { 0 } else { u16::MAX };
    Ok(format!("dd {size}, {flags}, {last_corner}, {texel_mask}{}", lists.map(offsets).concat()))
}
