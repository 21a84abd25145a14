//! Decodes the game's code around an address, without knowing where its function starts.

use std::ops::Range;

use iced_x86::{
    Code as Opcode, Decoder, DecoderOptions, FlowControl, Formatter, Instruction, IntelFormatter, Mnemonic, OpAccess,
    OpKind, Register,
};

use crate::Va;
use crate::pe::Image;

/// How far back decoding starts. x86 falls into step within a few instructions of a wrong start.
const RUN_UP: u32 = 128;
/// How many bytes of likely instructions in a row show that decoding is in step.
const IN_STEP: u32 = 32;
/// No instruction holds this many zeros followed by more of itself.
const ZERO_FILL: usize = 8;
/// A switch's table of bytes holds case numbers, which are small. Code hardly ever has so many small bytes in a row.
const MAX_SELECTOR: u8 = 0x3F;
const SELECTOR_RUN: usize = 16;
/// How far the entries of a jump table may be from one another, and from a table that lies among the code.
pub const FUNCTION_REACH: u32 = 0x1_0000;
/// The registers that a call may take arguments in, and may change.
pub(crate) const SCRATCH: [Register; 3] = [Register::EAX, Register::ECX, Register::EDX];

/// The instruction at the start of `bytes`, which lie at `address`.
pub fn first(bytes: &[u8], address: Va) -> Option<Instruction> {
    Some(Decoder::with_ip(32, bytes, address.into(), DecoderOptions::NONE).decode()).filter(|it| !it.is_invalid())
}

/// The instruction at `address`.
pub fn at(image: &Image, address: Va) -> Option<Instruction> {
    first(image.bytes_from(address), address)
}

/// The instructions that make up exactly `bytes`, which lie at `address`.
pub fn all(bytes: &[u8], address: Va) -> Option<Vec<Instruction>> {
    let decoder = Decoder::with_ip(32, bytes, address.into(), DecoderOptions::NONE);
    decoder.into_iter().map(|instruction| Some(instruction).filter(|it| !it.is_invalid())).collect()
}

/// The addresses that `instruction` occupies.
pub fn extent(instruction: &Instruction) -> Range<Va> {
    Va(instruction.ip32())..Va(instruction.next_ip32())
}

/// Where a direct `call`, `jmp` or conditional branch goes.
pub fn branch_target(instruction: &Instruction) -> Option<Va> {
    (instruction.op0_kind() == OpKind::NearBranch32).then(|| Va(instruction.near_branch32()))
}

/// The address of a memory operand that has no register and no segment prefix.
pub fn absolute_operand(instruction: &Instruction) -> Option<Va> {
    let registers = [instruction.memory_base(), instruction.memory_index(), instruction.segment_prefix()];
    let is_absolute = instruction.op_kinds().any(|kind| kind == OpKind::Memory) && registers == [Register::None; 3];
    is_absolute.then(|| Va(instruction.memory_displacement32()))
}

/// Whether execution never goes on to the next instruction.
pub fn ends_flow(instruction: &Instruction) -> bool {
    use FlowControl::{Exception, IndirectBranch, Return, UnconditionalBranch};
    matches!(instruction.flow_control(), Return | UnconditionalBranch | IndirectBranch | Exception)
}

/// Whether an operand may be written.
pub fn is_write(access: OpAccess) -> bool {
    matches!(access, OpAccess::Write | OpAccess::CondWrite | OpAccess::ReadWrite | OpAccess::ReadCondWrite)
}

pub(crate) fn is_call(instruction: &Instruction) -> bool {
    instruction.mnemonic() == Mnemonic::Call
}

/// How far an instruction lowers `esp`. A call is taken to pop nothing.
pub(crate) fn bytes_pushed(instruction: &Instruction) -> i32 {
    let amount = instruction.try_immediate(1).unwrap_or(0) as i32;
    match (instruction.mnemonic(), instruction.op0_register()) {
        (Mnemonic::Call, _) => 0,
        (Mnemonic::Sub, Register::ESP) => amount,
        (Mnemonic::Add, Register::ESP) => amount.wrapping_neg(),
        _ => -instruction.stack_pointer_increment(),
    }
}

/// Whether it is one of the instructions that compilers fill gaps with.
pub fn is_filler(instruction: &Instruction) -> bool {
    let register = instruction.op0_register();
    match instruction.mnemonic() {
        Mnemonic::Nop | Mnemonic::Int3 => true,
        Mnemonic::Lea => {
            (instruction.memory_base(), instruction.memory_index(), instruction.memory_displacement32())
                == (register, Register::None, 0)
        }
        // `mov edi, edi` is left out: it starts functions that are built to be hot-patched.
        Mnemonic::Mov => register == Register::ESI && instruction.op1_register() == register,
        _ => false,
    }
}

/// How instructions are spelt in messages and diffs.
pub fn formatter() -> IntelFormatter {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_space_after_operand_separator(true);
    options.set_branch_leading_zeros(false);
    options.set_show_branch_size(false);
    formatter
}

/// The instruction as text, for messages.
pub fn describe(instruction: &Instruction) -> String {
    let mut text = String::new();
    formatter().format(instruction, &mut text);
    text
}

/// The dword that the file holds at `address`, as an address.
pub fn pointer_at(image: &Image, address: Va) -> Option<Va> {
    image.bytes_from(address).first_chunk().map(|bytes| Va(u32::from_le_bytes(*bytes)))
}

/// Whether `address` lies in a section that holds code.
pub fn is_code(image: &Image, address: Va) -> bool {
    image.section_at(address).is_some_and(|section| section.executable)
}

fn points_nearby(image: &Image, address: Va) -> bool {
    pointer_at(image, address).is_some_and(|target| target.0.abs_diff(address.0) < FUNCTION_REACH)
}

/// Whether `address` lies in a jump table among the code. Instructions hardly ever spell two such entries in a row.
pub fn is_in_jump_table(image: &Image, address: Va) -> bool {
    let entry = Va(address.0 & !3);
    let neighbours = [Va(entry.0.wrapping_sub(4)), entry + 4];
    points_nearby(image, entry) && neighbours.into_iter().any(|neighbour| points_nearby(image, neighbour))
}

/// The relocated dwords that start in `range`.
pub fn relocations_in(image: &Image, range: Range<Va>) -> &[Va] {
    let all = image.relocations();
    let from = &all[all.partition_point(|&at| at < range.start)..];
    &from[..from.partition_point(|&at| at < range.end)]
}

/// The instructions that lead up to an address.
#[derive(Clone, Debug)]
pub struct Approach {
    address: Va,
    /// Consecutive instructions, of which the last ends at the address or covers it.
    pub instructions: Vec<Instruction>,
    /// From where on they can be relied on.
    sure_from: Va,
}

impl Approach {
    /// Decodes up to `address` from some way before it.
    pub fn to(image: &Image, address: Va) -> Approach {
        let section_start = image.section_at(address).map_or(address, |section| section.range.start);
        let start = Va(address.0.saturating_sub(RUN_UP)).max(section_start);
        let bytes = image.bytes_from(start);
        let mut decoder = Decoder::with_ip(32, bytes, start.into(), DecoderOptions::NONE);
        let sure_from = if start == section_start { start } else { start + IN_STEP };
        let mut approach = Approach { address, instructions: Vec::new(), sure_from };
        let (mut next, mut between_functions) = (start, true);
        while next < address && decoder.set_position((next - start) as usize).is_ok() && decoder.can_decode() {
            let rest = &bytes[decoder.position()..];
            decoder.set_ip(next.into());
            let instruction = decoder.decode();
            let zeros = rest.iter().take((address - next) as usize + 1).take_while(|&&byte| byte == 0).count();
            let reach = (address - next) as usize + SELECTOR_RUN;
            let selectors = rest.iter().take(reach).take_while(|&&byte| byte <= MAX_SELECTOR).count();
            let in_table = points_nearby(image, next) && (between_functions || is_in_jump_table(image, next));
            let skipped = match () {
                () if in_table => 4,
                () if zeros >= 2 => zeros as u32,
                () if selectors >= SELECTOR_RUN => selectors as u32,
                () if instruction.is_invalid() => 1,
                () => 0,
            };
            if skipped > 0 {
                next = next + skipped;
                approach.instructions.clear();
                approach.sure_from = if zeros >= ZERO_FILL { next } else { next + IN_STEP };
                between_functions = true;
                continue;
            }
            next = extent(&instruction).end;
            if is_unlikely(image, &instruction) {
                approach.sure_from = next + IN_STEP;
            }
            let pads = is_filler(&instruction) || rest.starts_with(&[0x8B, 0xFF]);
            between_functions = ends_flow(&instruction) || between_functions && pads;
            approach.instructions.push(instruction);
        }
        approach
    }

    /// Whether decoding was in step by `address`.
    pub fn is_sure_of(&self, address: Va) -> bool {
        self.sure_from <= address
    }

    /// The instruction that the address seems to lie in the middle of.
    pub fn straddler(&self) -> Option<&Instruction> {
        self.instructions.last().filter(|last| extent(last).end > self.address)
    }

    /// Whether an instruction starts at the address, where that can be told.
    pub fn starts_instruction(&self) -> Option<bool> {
        self.is_sure_of(self.address).then(|| self.straddler().is_none())
    }
}

/// Whether it is more often data, or code decoded out of step, than a compiler's work.
pub(crate) fn is_unlikely(image: &Image, instruction: &Instruction) -> bool {
    use Mnemonic::{Aaa, Aad, Aam, Aas, Arpl, Bound, Daa, Das, Into, Iretd, Lds, Les, Retf, Salc};
    instruction.is_privileged()
        || matches!(
            instruction.mnemonic(),
            Aaa | Aad | Aam | Aas | Arpl | Bound | Daa | Das | Into | Iretd | Lds | Les | Retf | Salc
        )
        || matches!(instruction.code(), Opcode::Add_rm8_r8 | Opcode::Adc_rm8_r8)
            && instruction.op0_kind() == OpKind::Memory
        || matches!(instruction.op0_kind(), OpKind::FarBranch16 | OpKind::FarBranch32 | OpKind::NearBranch16)
        || instruction.op0_register().is_segment_register()
        || branch_target(instruction).is_some_and(|target| !is_code(image, target))
}
