//! Refuses an exe whose code is stored encrypted, for a wrapper to decrypt when it starts.
//!
//! A wrapper alone proves nothing: Steam's often leaves the code as it is. So the code itself is judged. Random bytes
//! soon decode to junk: an instruction that no compiler emits.

use iced_x86::{FlowControl, Instruction, Mnemonic, OpKind};

use super::sites::{Form, Sites};
use crate::pe::{Image, Section};
use crate::x86::decode;
use crate::{Error, Result, Va};

/// Each section is sampled in up to this many stretches of this many bytes.
const MAX_SAMPLES: usize = 64;
const SAMPLE_SIZE: usize = 256;
/// A sample with fewer different bytes is padding or a plain table, and says nothing.
const MIN_DISTINCT_BYTES: usize = 12;
/// A sample reads as code if at most one instruction in this many is junk, besides what starting out of step makes.
const INSTRUCTIONS_PER_JUNK: usize = 16;
const JUNK_OUT_OF_STEP: usize = 2;
/// Code sections hold tables too, so a file passes if one sample in this many reads as code.
const SAMPLES_PER_CODE: usize = 4;
/// How many instructions are followed from a site.
const MAX_WALK: usize = 64;
/// No struct or stack frame is larger, so a larger displacement must be an address.
const MAX_OFFSET: u32 = 0x100_0000;
/// The most bytes of arguments that a function pops.
const MAX_POPPED: u16 = 0x400;
/// The only interrupt that compilers emit, apart from the breakpoint.
const FAST_FAIL: u8 = 0x29;

/// Refuses `image` if it has a wrapper, and what should be its code does not read as code.
pub fn refuse_scrambled(image: &Image) -> Result<()> {
    let Some(wrapper) = image.wrapper() else { return Ok(()) };
    let code = image.sections().iter().filter(|section| section.executable && section.range != wrapper.range);
    let verdicts: Vec<bool> = code.flat_map(|section| samples(image, section)).collect();
    if verdicts.iter().filter(|&&is_code| is_code).count() * SAMPLES_PER_CODE < verdicts.len() {
        return Err(scrambled("the exe's code", wrapper));
    }
    Ok(())
}

/// As [`refuse_scrambled`], and also for a wrapper that encrypts only some functions, if a site lies in one.
pub(super) fn refuse_scrambled_sites(image: &Image, sites: &Sites) -> Result<()> {
    let Some(wrapper) = image.wrapper() else { return Ok(()) };
    refuse_scrambled(image)?;
    for (&address, site) in &sites.by_address {
        let is_bytes = site.replacement.as_ref().is_some_and(|it| matches!(it.form, Form::Exact(_)));
        if !is_bytes && !wrapper.range.contains(&address) && runs_into_junk(image, address) {
            return Err(sites.blame(site.first_change(), scrambled(&format!("the code at {address}"), wrapper)));
        }
    }
    Ok(())
}

fn scrambled(what: &str, wrapper: &Section) -> Error {
    Error::refused(format!(
        "{what} is encrypted: the exe starts in a wrapper such as Steam's (section {}), which decrypts it as it runs",
        wrapper.name
    ))
    .help("give an edition of the exe that stores its code as it is")
}

/// For each sample of `section` that says anything, whether it reads as code.
fn samples(image: &Image, section: &Section) -> impl Iterator<Item = bool> {
    let (start, bytes) = (section.range.start, image.bytes_from(section.range.start));
    let is_varied = |(_, sample): &(u32, &[u8])| {
        let mut seen = [false; 256];
        sample.iter().filter(|&&byte| !std::mem::replace(&mut seen[usize::from(byte)], true)).count()
            >= MIN_DISTINCT_BYTES
    };
    let all = (start.0..).step_by(SAMPLE_SIZE).zip(bytes.chunks(SAMPLE_SIZE));
    let spread = all.step_by(bytes.len().div_ceil(SAMPLE_SIZE * MAX_SAMPLES).max(1));
    spread.filter(is_varied).map(|(at, sample)| reads_as_code(image, Va(at), sample.len() as u32))
}

fn reads_as_code(image: &Image, start: Va, size: u32) -> bool {
    let (mut address, mut instructions, mut junk) = (start, 0, 0);
    while address - start < size {
        let is_small_number = matches!(image.bytes_from(address), [0, 0, ..] | [0xFF, 0xFF, ..]);
        if is_small_number || decode::is_in_jump_table(image, address) {
            address = address + 1;
            continue;
        }
        let instruction = decode::at(image, address);
        instructions += usize::from(!instruction.as_ref().is_some_and(decode::is_filler));
        junk += usize::from(instruction.is_none_or(|it| is_junk(image, &it)));
        address = instruction.map_or(address + 1, |it| decode::extent(&it).end);
    }
    junk <= JUNK_OUT_OF_STEP + instructions / INSTRUCTIONS_PER_JUNK
}

/// Whether execution from `address` meets junk before it calls, returns or takes an indirect jump.
fn runs_into_junk(image: &Image, mut address: Va) -> bool {
    for step in 0..MAX_WALK {
        let Some(instruction) = decode::at(image, address).filter(|it| !is_junk(image, it)) else { return true };
        address = match (instruction.flow_control(), decode::branch_target(&instruction)) {
            (FlowControl::UnconditionalBranch, Some(target)) => target,
            (FlowControl::Next | FlowControl::ConditionalBranch, _) => decode::extent(&instruction).end,
            // A breakpoint stands alone; more are padding, which nothing runs into.
            (FlowControl::Interrupt, _) if image.bytes_from(address).starts_with(&[0xCC; 2]) => return step > 0,
            (FlowControl::Interrupt, _) if instruction.mnemonic() == Mnemonic::Int3 => address + 1,
            _ => return false,
        };
    }
    false
}

fn is_junk(image: &Image, instruction: &Instruction) -> bool {
    // Compilers do add bytes in memory, and old ones save segment registers.
    let is_excused = matches!(instruction.mnemonic(), Mnemonic::Add | Mnemonic::Adc | Mnemonic::Push | Mnemonic::Pop);
    let displacement = instruction.memory_displacement32();
    let is_wild = instruction.op_kinds().any(|kind| kind == OpKind::Memory)
        && instruction.mnemonic() != Mnemonic::Lea
        && displacement.cast_signed().unsigned_abs() > MAX_OFFSET
        && !image.range().contains(&Va(displacement));
    let is_odd_exit = match instruction.mnemonic() {
        Mnemonic::Ret => {
            instruction.op_count() == 1
                && (!instruction.immediate16().is_multiple_of(4) || instruction.immediate16() > MAX_POPPED)
        }
        Mnemonic::Int => instruction.immediate8() != FAST_FAIL,
        mnemonic => mnemonic == Mnemonic::Int1,
    };
    is_wild || is_odd_exit || decode::is_unlikely(image, instruction) && !is_excused
}
