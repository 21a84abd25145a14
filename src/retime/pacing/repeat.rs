//! `repeat`: a write that lasts for one picture is made again for each tick.

use super::scope::CALL;
use super::writer::{Stretch, Writer, describe};
use crate::Result;
use crate::intercept::Site;
use crate::retime::clock::{ACTIVE, PHASE};

/// Writes the entry's hook.
pub fn write(writer: &mut Writer<'_, '_, '_>, site: Site) -> Result<()> {
    let keys = writer.keys;
    writer
        .meaning
        .push(format!("the call uses these up, so they are written again on each tick: {}", describe(&keys.repeat)));
    let stretches = writer.stretches(&keys.repeat)?;
    let size = stretches.iter().map(|stretch| stretch.size).sum();
    let (mark, found) = (writer.variable("frame", 4), writer.variable("found", size));
    let earlier = keys.ahead.then(|| writer.variable("earlier", size));
    let [write_again, done, read, kept, chosen] = writer.listing.labels();

    let next = writer.begin_hook(site, ACTIVE)?;
    writer.line(CALL.open());
    writer.guarded(|writer| {
        writer.line(format_args!("cmp dword ptr [{PHASE}], 0\njne {write_again}"));
        if let Some(earlier) = &earlier {
            // The picture of the frame that has just begun was prepared from what the frame before it found.
            writer.line(format_args!("mov esi, {found}\nmov edi, {earlier}\nmov ecx, {size}\ncall qs_copy"));
            writer.frame_mark(-1);
            writer
                .line(format_args!("cmp eax, dword ptr [{mark}]\nje {kept}\nmov edi, {earlier}\ncall {read}\n{kept}:"));
        }
        writer.line(format_args!("mov edi, {found}\ncall {read}"));
        writer.frame_mark(0);
        writer.line(format_args!("mov dword ptr [{mark}], eax\n{write_again}:"));
        writer.frame_mark(0);
        writer.line(format_args!("cmp eax, dword ptr [{mark}]\njne {done}\nmov esi, {found}"));
        if let Some(earlier) = &earlier {
            writer
                .meaning
                .push("the call prepares the next picture, so a new value waits for the frame's last tick".into());
            let last_tick = writer.rule.ratio - 1;
            writer
                .line(format_args!("cmp dword ptr [{PHASE}], {last_tick}\nje {chosen}\nmov esi, {earlier}\n{chosen}:"));
        }
        transfer(writer, &stretches, "edi")?;
        writer.line(format_args!("{done}:\nret\n{read}:"));
        transfer(writer, &stretches, "esi")
    })?;
    writer.line(CALL.go_on(&next));
    Ok(())
}

/// Copies between the game, which `register` is pointed at, and the buffer in the other of esi and edi.
fn transfer(writer: &mut Writer<'_, '_, '_>, stretches: &[Stretch], register: &str) -> Result<()> {
    for Stretch { at, size } in stretches {
        writer.listing.int(at)?;
        writer.line(format_args!("mov {register}, eax\nmov ecx, {size}\ncall qs_copy"));
    }
    Ok(())
}
