//! Jumps over a stretch of a function's own instructions, for an update or a wait that has no call to hook.

use std::collections::HashSet;
use std::ops::Range;

use super::gate;
use super::scope::CALL;
use super::writer::Writer;
use crate::expr::{Expr, argument_number};
use crate::pe::Image;
use crate::plan::Builder;
use crate::retime::clock::{ACTIVE, PHASE};
use crate::rules::Names;
use crate::rules::pacing::StretchRule;
use crate::x86::decode;
use crate::{Error, Result, Va};

/// How many instructions are searched for a stretch's end.
const MAX_SKIPPED: usize = 100_000;

/// Writes the hook of an entry whose site is `code`.
pub fn write(writer: &mut Writer<'_, '_, '_>, keys: &StretchRule) -> Result<()> {
    let is_argument = |part: &Expr| matches!(part, Expr::Name(name) if argument_number(name).is_some());
    if writer.keys.condition.iter().any(|test| test.any(&is_argument)) {
        return Err(Error::invalid("a stretch of code has no arguments").help("test a register, or memory"));
    }
    gate::explain(writer);
    let (stretch, test) = (writer.address(&keys.from)?..writer.address(&keys.to)?, writer.label("runs"));
    let ([not_now, runs], close) = (writer.listing.labels(), CALL.close());
    let flag = if writer.keys.when.is_none() { PHASE } else { ACTIVE };
    writer.line(format_args!("{test}:\ncmp dword ptr [{flag}], 0\nje {runs}\n{}", CALL.open()));
    gate::unless_it_acts(writer, &not_now, |_| Ok(()))?;
    writer.line(format_args!("{close}\nclc\nret\n{not_now}:\n{close}\n{runs}:\nstc\nret"));
    writer.builder.iter_mut().try_for_each(|builder| jump_over(builder, stretch.clone(), &format!("call {test}")))
}

/// Runs the assembly `test` at the start of `stretch`, and jumps to its end unless that sets the carry. The flags are
/// kept, because the code at either end may need them.
pub fn jump_over(builder: &mut Builder<'_>, Range { start, end }: Range<Va>, test: &str) -> Result<()> {
    if start == end || !leads_to(builder.image, start, end) {
        let error = Error::refused(format!("the code at {start} does not lead to an instruction at {end}"));
        return Err(error.help("end the stretch at the first instruction that must still run"));
    }
    let code =
        builder.assemble(&Names::default(), &format!("pushfd\n{test}\njc runs\npopfd\njmp {end}\nruns:\npopfd"))?;
    builder.before(start, code)
}

/// Whether the code at `from` can come to `to`, stepping over calls.
fn leads_to(image: &Image, from: Va, to: Va) -> bool {
    let (mut seen, mut pending) = (HashSet::new(), vec![from]);
    while let Some(at) = pending.pop().filter(|_| seen.len() < MAX_SKIPPED) {
        let Some(instruction) = decode::at(image, at).filter(|_| seen.insert(at)) else { continue };
        pending.extend(decode::branch_target(&instruction).filter(|_| !instruction.is_call_near()));
        pending.extend((!decode::ends_flow(&instruction)).then(|| decode::extent(&instruction).end));
    }
    seen.contains(&to)
}
