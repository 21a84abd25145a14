//! `spread`: of a run of calls that catches up on several steps each frame, a tick makes only its share.
//!
//! Only the first call is changed. Its hook returns past the steps that are not due.

use super::writer::{Writer, listed};
use crate::intercept::Site;
use crate::pe::Image;
use crate::retime::clock::{ACTIVE, BEAT};
use crate::rules::Located;
use crate::rules::pacing::SpreadRule;
use crate::x86::decode;
use crate::{Error, Result, Va};

const CALL_SIZE: u32 = 5;
const MAX_CALLS: u32 = 16;

/// Writes the entry's hook.
pub fn write(writer: &mut Writer<'_, '_, '_>, site: Site, keys: &Located<SpreadRule>) -> Result<()> {
    let (Site::Call(at), Some(first)) = (site, &writer.keys.call) else {
        return Err(Error::invalid("`spread` needs a `call`").help("give the address of the run's first call"));
    };
    let (rate, steps, calls) = (keys.rate.0, keys.steps.0, keys.calls.map_or(1, |calls| calls.0));
    let per_frame = writer.scope.rates.per_frame(rate).map_err(|error| keys.blame(error))?;
    if !(1..=per_frame).contains(&steps) || !(1..=MAX_CALLS).contains(&calls) {
        let error = Error::invalid(format!("a frame cannot have a run of {steps} steps of {calls} calls"));
        return Err(keys.blame(error.help(format!("use 1 to {per_frame} `steps` of 1 to {MAX_CALLS} `calls`"))));
    }
    let made: Vec<_> = writer.scope.rates.shares(rate).map(|due| due.saturating_sub(per_frame - steps)).collect();
    let (a_frame, source_fps) = (steps * calls, rate / per_frame);
    writer.meaning.push(format!(
        "the game makes these {a_frame} calls on every pass, to take {rate} steps a second at {source_fps} fps"
    ));
    writer.meaning.push(match (made.iter().min(), made.iter().max()) {
        (_, Some(0)) => "they are all skipped now: the loop's other call takes those steps".to_owned(),
        (Some(least), Some(most)) if least == most => format!("each tick now makes only {} of them", most * calls),
        _ => format!("the ticks of a frame now make {} of them", listed(made.iter().map(|made| made * calls))),
    });

    writer
        .builder
        .iter()
        .try_for_each(|it| check_run(it.image, at, steps, calls))
        .map_err(|error| first.blame(error))?;
    let next = writer.begin_hook(Site::RunOfCalls(at), ACTIVE)?;
    let (distances, whole_run) = (writer.label("distances"), writer.listing.label());
    writer.line(format_args!(
        "push eax
        mov eax, dword ptr [{BEAT}]
        mov eax, dword ptr [{distances} + 4 * eax]
        sub eax, {CALL_SIZE}
        jb {whole_run}
        add dword ptr [esp + 4], eax
        pop eax
        ret
        {whole_run}:
        pop eax
        jmp {next}
        {distances}:
        dd {}",
        listed(made.iter().map(|made| (steps - made) * calls * CALL_SIZE))
    ));
    Ok(())
}

/// Checks that `site` starts `steps` groups of `calls` direct calls, each group like the first.
fn check_run(image: &Image, site: Va, steps: u32, calls: u32) -> Result<()> {
    let callee = |index: u32| {
        let call = decode::at(image, site + index * CALL_SIZE).filter(|call| call.is_call_near())?;
        decode::branch_target(&call).filter(|_| call.len() == CALL_SIZE as usize)
    };
    match (0..steps * calls).find(|&index| callee(index).is_none() || callee(index) != callee(index % calls)) {
        Some(index) => {
            Err(Error::refused(format!("the run of calls at {site} breaks at {}", site + index * CALL_SIZE))
                .help("the steps must be the same direct calls, with nothing between them"))
        }
        None => Ok(()),
    }
}
