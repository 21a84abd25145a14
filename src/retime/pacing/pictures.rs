//! `draw_again` and `blend_packets`: the kinds that keep a call's picture in step with blended packets.

use super::scope::{CALL, Sees};
use super::writer::{Stretch, Writer, describe};
use crate::Result;
use crate::intercept::{Site, preserve};
use crate::retime::clock::{ACTIVE, PHASE};
use crate::retime::packets::PICTURE;
use crate::retime::packets::lag::DRAWING_AGAIN;
use crate::rules::Located;
use crate::rules::pacing::{DrawAgainRule, MemoryRule};

/// The calls of one frame that an entry with `by` can blend.
const MAX_PICTURES: u32 = 32;
const WHOLE_SCENE: &str = "the whole scene then lags, and every effect is blended";

/// A call that draws and then moves must find the game's own values on a real tick. If the scene lags, what it drew is
/// therefore taken back, and it is called again as on a held tick.
pub fn draw_again(writer: &mut Writer<'_, '_, '_>, site: Site, keys: &Located<DrawAgainRule>) -> Result<()> {
    writer.meaning.push(
        "while the scene lags, a real tick takes back what the call drew, and makes it again as a held tick would"
            .into(),
    );
    let [rewound, held]: [&[Located<MemoryRule>]; 2] = [&keys.rewind, &keys.hold];
    for (words, memory) in [("put back before the second call", rewound), ("put back after it", held)] {
        writer.meaning.extend((!memory.is_empty()).then(|| format!("{words}: {}", describe(memory))));
    }
    let (rewound, held) = (writer.stretches(rewound)?, writer.stretches(held)?);
    let size = preserve::journal_size(rewound.iter().chain(&held).map(|it| it.size));
    let journal = format!("[{}]", writer.variable("journal", size));
    let keep = |writer: &mut Writer<'_, '_, '_>, stretches: &[Stretch]| {
        writer.line(format_args!("mov dword ptr {journal}, 0"));
        writer.guarded(|Writer { listing, .. }| {
            stretches.iter().try_for_each(|Stretch { at, size }| preserve::keep(listing, &journal, at, *size))
        })
    };

    let (next, untouched) = (writer.begin_hook(site, ACTIVE)?, writer.listing.label());
    writer.line(format_args!("cmp dword ptr [{PHASE}], 0\njne {next}\n{}", CALL.open()));
    writer.line(format_args!("call qs_lag_moment\ncmp dword ptr [eax], 0\njge {untouched}"));
    keep(writer, &rewound)?;
    writer.line("call qs_drawing_position\npush eax");
    writer.call_through(&next)?;
    writer.line(format_args!("pop esi\npush {}\npushad\ncall qs_replay_drop\npopad", CALL.slot("eax")));
    writer.line(preserve::put_back(&journal));
    keep(writer, &held)?;
    writer.line(format_args!("inc dword ptr [{PHASE}]\ninc dword ptr [{DRAWING_AGAIN}]"));
    writer.call_through(&next)?;
    writer.line(format_args!("dec dword ptr [{PHASE}]\ndec dword ptr [{DRAWING_AGAIN}]\npop {}", CALL.slot("eax")));
    let (put_back, finish) = (preserve::put_back(&journal), CALL.finish(writer.signature));
    writer.line(format_args!("{put_back}\n{finish}\n{untouched}:\n{}", CALL.go_on(&next)));
    Ok(())
}

/// The packets of the call's real tick are blended. Held ticks skip it, or with `alone` hide what it draws.
pub fn blend_packets(writer: &mut Writer<'_, '_, '_>, site: Site) -> Result<()> {
    let keys = writer.keys;
    let condition = keys.condition.as_ref().map(|test| format!("if {test}: ")).unwrap_or_default();
    let (call, lag, close) = if keys.alone {
        (
            "blended packets take the place of what held ticks draw",
            "they lag behind the scene",
            "qs_picture_close_alone",
        )
    } else {
        ("the call is made once a frame, and its packets are blended", WHOLE_SCENE, "qs_picture_close")
    };
    writer.meaning.extend([condition + call, lag.into()]);
    writer.meaning.extend(keys.by.as_ref().map(|key| format!("up to {MAX_PICTURES} calls are told apart by {key}")));
    let count = if keys.by.is_some() { MAX_PICTURES } else { 1 };
    let pictures = writer.variable("pictures", 4 * PICTURE.len() as u32 * count);
    let [unwanted, untouched, held] = writer.listing.labels();
    let (next, finish) = (writer.begin_hook(site, ACTIVE)?, CALL.finish(writer.signature));

    writer.line(format_args!("{}\nxor eax, eax", CALL.open()));
    keys.by.iter().try_for_each(|key| writer.guarded(|writer| writer.evaluate(key, Sees::Call)))?;
    writer.line(format_args!("mov ebx, {pictures}\nmov ecx, {count}\ncall qs_picture_find\njnc {untouched}"));
    writer.line(format_args!("cmp dword ptr [{PHASE}], 0\njne {held}"));
    writer.guarded(|writer| {
        writer.unless(keys.condition.as_ref(), Sees::Call, &unwanted)?;
        writer.line(format_args!("mov eax, 1\nret\n{unwanted}:\nxor eax, eax"));
        Ok(())
    })?;
    writer.line(format_args!("test eax, eax\njz {untouched}\ncall qs_picture_open\njz {untouched}\npush ebx"));
    writer.call_through(&next)?;
    writer.line(format_args!("pop ebx\nmov dword ptr [ebx], eax\ncall {close}\n{finish}"));
    writer.line(format_args!("{held}:\ncall qs_picture_draw\njnz {untouched}"));
    if keys.alone {
        // The call may do more than draw, so it is still made.
        writer.line("call qs_drawing_position\npush eax");
        writer.call_through(&next)?;
        writer.line("pop esi\ncall qs_picture_hide");
    } else {
        writer.line(format_args!("mov eax, dword ptr [ebx]\nmov {}, eax", CALL.slot("eax")));
    }
    writer.line(format_args!("{finish}\n{untouched}:\n{}", CALL.go_on(&next)));
    Ok(())
}
