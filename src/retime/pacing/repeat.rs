//! `repeat`: a write that lasts for one picture is made again for each tick.

use super::entry::{Entry, Stretch, copy, describe};
use super::pacer::ACTIVE;
use super::site::Site;
use crate::Result;
use crate::retime::clock::PHASE;

/// Writes the entry's hook.
pub fn write<'a>(entry: &mut Entry<'a, '_>, site: Site<'a>) -> Result<()> {
    let keys = entry.keys;
    entry.explain(format!("written again before each tick's call: {}", describe(&keys.repeat)));
    let stretches = entry.stretches(&keys.repeat)?;
    let size = stretches.iter().map(|stretch| stretch.size).sum();
    let (mark, found) = (entry.variable("frame", 4), entry.variable("found", size));
    let earlier = keys.ahead.then(|| entry.variable("earlier", size));
    let [write_again, done, read] = [(); 3].map(|()| entry.local());

    let next = entry.begin_hook(site, ACTIVE);
    entry.open_frame();
    entry.line(format_args!("cmp dword ptr [{PHASE}], 0\njne {write_again}"));
    if let Some(earlier) = &earlier {
        // The picture of the frame that has just begun was prepared from what the frame before it found.
        let kept = entry.local();
        entry.line(format_args!("mov esi, {found}\nmov edi, {earlier}\n{}", copy(size)));
        entry.frame_mark("eax", -1);
        entry.line(format_args!("cmp eax, dword ptr [{mark}]\nje {kept}\nmov edi, {earlier}\ncall {read}\n{kept}:"));
    }
    entry.frame_mark("eax", 0);
    entry.line(format_args!("mov dword ptr [{mark}], eax\nmov edi, {found}\ncall {read}\n{write_again}:"));
    entry.frame_mark("eax", 0);
    entry.line(format_args!("cmp eax, dword ptr [{mark}]\njne {done}\nmov esi, {found}"));
    if let Some(earlier) = &earlier {
        entry.explain("the call prepares the next picture, so a new value waits for the frame's last tick".to_owned());
        let (last_tick, chosen) = (entry.ratio - 1, entry.local());
        entry.line(format_args!("cmp dword ptr [{PHASE}], {last_tick}\nje {chosen}\nmov esi, {earlier}\n{chosen}:"));
    }
    transfer(entry, &stretches, "edi")?;
    entry.line(format_args!("{done}:"));
    entry.go_on(&next);

    entry.line(format_args!("{read}:"));
    transfer(entry, &stretches, "esi")?;
    entry.line("ret");
    Ok(())
}

/// Copies between the game, which `register` is pointed at, and the buffer in the other of esi and edi.
fn transfer(entry: &mut Entry<'_, '_>, stretches: &[Stretch], register: &str) -> Result<()> {
    for Stretch { at, size } in stretches {
        entry.code.listing.int(at)?;
        entry.line(format_args!("mov {register}, eax\n{}", copy(*size)));
    }
    Ok(())
}
