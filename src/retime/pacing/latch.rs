//! `latch`: a key press that is there for one pass waits for the real tick, whose logic would otherwise miss it.

use super::scope::{CALL, Sees};
use super::writer::{Stretch, Writer, describe};
use crate::Result;
use crate::intercept::Site;
use crate::retime::clock::{ACTIVE, BEAT, FRAME};
use crate::rules::pacing::LatchRule;

/// How many values `by` can have.
const MAX_SOURCES: u32 = 16;

/// Writes the entry's hook. It goes by the beat and not the phase, so that a press can still end a pause.
pub fn write(writer: &mut Writer<'_, '_, '_>, site: Site, keys: &LatchRule) -> Result<()> {
    let mut stretches = writer.stretches(&keys.memory)?;
    let place = if stretches.is_empty() { "its result".to_owned() } else { describe(&keys.memory) };
    writer.meaning.push(format!("between frames, the presses in {place} are cleared and saved up for the next frame"));
    writer.meaning.extend(keys.by.as_ref().map(|by| format!("each value of {by} has its own")));
    if stretches.is_empty() {
        stretches.extend(CALL.register_at("eax").map(|at| Stretch { at, size: 4 }));
    }
    let size: u32 = stretches.iter().map(|stretch| stretch.size).sum();
    let all = size * if keys.by.is_some() { MAX_SOURCES } else { 1 };
    let (saved, frame) = (writer.variable("saved", all), writer.variable("frame", 4));
    let (handed_over, empty) = (writer.variable("handed over", 4), writer.label("empty"));
    let [fresh, merge, save, merged, done] = writer.listing.labels();

    let next = writer.begin_hook(site, ACTIVE)?;
    writer.line(CALL.open());
    writer.call_through(&next)?;
    writer.guarded(|writer| {
        // What was saved in another scene is dropped.
        writer.line(format_args!(
            "mov eax, dword ptr [{FRAME}]
            xchg eax, dword ptr [{frame}]
            inc eax
            sub eax, dword ptr [{FRAME}]
            cmp eax, 1
            jbe {fresh}
            call {empty}
            {fresh}:
            mov edi, {saved}"
        ));
        if let Some(by) = &keys.by {
            writer.evaluate(by, Sees::Call)?;
            writer.line(format_args!("cmp eax, {MAX_SOURCES}\njae {done}\nimul eax, eax, {size}\nadd edi, eax"));
        }
        for Stretch { at, size } in &stretches {
            writer.listing.int(at)?;
            writer.line(format_args!("mov ecx, {size}\ncall {merge}"));
        }
        writer.line(format_args!(
            "{done}:
            ret
            {merge}:
            mov dl, byte ptr [eax]
            or dl, byte ptr [edi]
            cmp dword ptr [{BEAT}], 0
            jne {save}
            mov dword ptr [{handed_over}], 1
            mov byte ptr [eax], dl
            jmp {merged}
            {save}:
            mov byte ptr [edi], dl
            mov byte ptr [eax], 0
            {merged}:
            inc eax
            inc edi
            dec ecx
            jnz {merge}"
        ));
        Ok(())
    })?;
    writer.line(CALL.finish(writer.signature));

    // Every call of the real tick gets the presses, so they are kept until its pass ends.
    let (end_pass, kept) = (writer.label("end"), writer.listing.label());
    writer.line(format_args!(
        "{end_pass}:
        cmp dword ptr [{handed_over}], 0
        je {kept}
        {empty}:
        xor eax, eax
        mov dword ptr [{handed_over}], eax
        mov edi, {saved}
        mov ecx, {all}
        rep stosb
        {kept}:
        ret"
    ));
    writer.undoer = Some(format!("call {end_pass}"));
    Ok(())
}
