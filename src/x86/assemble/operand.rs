//! An instruction's operands: parsed, spelt for Keystone, and compared with what it made of them.

use std::collections::HashMap;
use std::fmt;
use std::sync::LazyLock;

use iced_x86::{Instruction, OpKind, Register};

use super::line::split_word;
use super::sum::{Quantity, Sum};
use super::{AsmError, Assembler, Parse};
use crate::Va;
use crate::x86::Target;

/// Stands for any address, so that the answer is cached and has room for 32 bits.
const PLACEHOLDER: i64 = 0x1122_3344;

const SIZES: [(&str, usize); 9] = [
    ("byte", 1),
    ("word", 2),
    ("dword", 4),
    ("fword", 6),
    ("qword", 8),
    ("xword", 10),
    ("tbyte", 10),
    ("tword", 10),
    ("xmmword", 16),
];

/// The register that 32-bit code calls `name`, in any case.
pub fn register_named(name: &str) -> Option<Register> {
    use Register::{AL, BH, DI, EAX, EDI, ES, GS, MM0, MM7, ST0, ST7, XMM0, XMM7};
    static REGISTERS: LazyLock<HashMap<String, Register>> = LazyLock::new(|| {
        let groups = [AL..=BH, Register::AX..=DI, EAX..=EDI, ES..=GS, ST0..=ST7, MM0..=MM7, XMM0..=XMM7];
        let registers = Register::values().filter(|register| groups.iter().any(|group| group.contains(register)));
        let mut names: HashMap<_, _> = registers.map(|it| (format!("{it:?}").to_ascii_lowercase(), it)).collect();
        names.extend((0..8).map(|index| (format!("st({index})"), ST0 + index)));
        names.insert("st".to_owned(), ST0);
        names
    });
    if name.len() > "st(0)".len() { None } else { REGISTERS.get(&name.to_ascii_lowercase()).copied() }
}

/// Whether `number` can be written in `bits` bits, signed or not.
pub fn fits(number: i64, bits: u32) -> bool {
    (-(1 << (bits - 1))..1 << bits).contains(&number)
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Operand {
    Register(Register),
    /// A number, or the placeholder of an address.
    Immediate(i64, Option<Target>),
    Memory(Memory),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Memory {
    pub size: Option<usize>,
    segment: Option<Register>,
    base: Register,
    index: Register,
    scale: u32,
    displacement: i32,
    pub address: Option<Target>,
}

impl<'t> Assembler<'_, 't> {
    pub(super) fn operand(&self, mnemonic: &str, text: &'t str) -> Parse<'t, Operand> {
        if let Some(register) = register_named(text) {
            return Ok(Operand::Register(register));
        }
        let (word, after) = split_word(text);
        let size = SIZES.iter().find(|(name, _)| name.eq_ignore_ascii_case(word)).map(|&(_, size)| size);
        let rest = if size.is_some() { after } else { without(&["short", "near"], text) };
        if rest.contains('[') && !rest.starts_with(['"', '\'']) {
            return self.memory(mnemonic, without(&["ptr"], rest), size).map(Operand::Memory);
        }
        let needs_brackets =
            || AsmError::new(text, format!("`{text}` is not an operand"), "put an address in [brackets]");
        if size.is_some_and(|size| size != 4) || without(&["ptr"], rest).len() < rest.len() {
            return Err(needs_brackets());
        }
        let sum = match self.number_or_address(rest)? {
            Quantity::Whole(sum) => sum,
            Quantity::Float(_) => self.sum(rest)?,
        };
        if !sum.registers.is_empty() {
            return Err(needs_brackets());
        }
        Ok(Operand::Immediate(if sum.address.is_some() { PLACEHOLDER } else { sum.number }, sum.target()))
    }

    /// A quantity that `offset` may mark as an address.
    pub(super) fn number_or_address(&self, text: &'t str) -> Parse<'t, Quantity> {
        let rest = without(&["offset"], text);
        if rest.len() == text.len() {
            return self.quantity(text);
        }
        let mut sum = self.sum(rest)?;
        if sum.address.is_none() {
            let address = Va(std::mem::take(&mut sum.number) as u32);
            if self.scope.image.as_ref().is_some_and(|image| !(image.start..=image.end).contains(&address)) {
                return Err(AsmError::new(text, format!("{address} is not in the exe"), "for a number, drop `offset`"));
            }
            sum.address = Some(Target::Game(address));
        }
        Ok(Quantity::Whole(sum))
    }

    /// `fs:table[eax*4 + 8]`, where the segment may also be inside the brackets.
    fn memory(&self, mnemonic: &str, text: &'t str, size: Option<usize>) -> Parse<'t, Memory> {
        let (outer_segment, rest) = split_segment(text);
        let Some((before, inside)) = rest.strip_suffix(']').and_then(|rest| rest.split_once('[')) else {
            return Err(AsmError::new(text, "this operand does not end with `]`", "write it like `[ebx + esi*4 + 8]`"));
        };
        let (segment, inside) = if outer_segment.is_some() { (outer_segment, inside) } else { split_segment(inside) };
        let mut sum = self.sum(without(&["offset"], inside.trim()))?;
        if !before.trim().is_empty() {
            sum = sum.plus(self.sum(before.trim())?).map_err(|error| AsmError(text, error))?;
        }
        let (base, index, scale) = addressing(&sum).ok_or_else(|| {
            let help = "use a 32-bit register, plus one other than esp times 1, 2, 4 or 8, plus a number";
            AsmError::new(text, format!("x86 cannot address `{text}`"), help)
        })?;
        let plain = Va(sum.number as u32);
        let is_flat = !matches!(segment, Some(Register::FS | Register::GS));
        if is_flat && base == Register::None {
            self.check_absolute(mnemonic, &sum, text)?;
        }
        let in_game = is_flat && self.scope.image.as_ref().is_some_and(|image| image.contains(&plain));
        let address = sum.target().or(in_game.then_some(Target::Game(plain)));
        let displacement = if address.is_some() { PLACEHOLDER } else { sum.number } as i32;
        Ok(Memory { size, segment, base, index, scale, displacement, address })
    }
}

/// `text` without its first word, if that is one of `keywords` and is not all of it.
fn without<'t>(keywords: &[&str], text: &'t str) -> &'t str {
    let (word, rest) = split_word(text);
    let is_keyword = keywords.iter().any(|keyword| keyword.eq_ignore_ascii_case(word));
    if is_keyword && !rest.is_empty() && !rest.starts_with(['+', '-', '*']) { rest } else { text }
}

fn split_segment(text: &str) -> (Option<Register>, &str) {
    let (word, rest) = split_word(text);
    let segment = register_named(word).filter(|register| register.is_segment_register());
    segment.zip(rest.strip_prefix(':')).map_or((None, text), |(segment, rest)| (Some(segment), rest))
}

/// The base, index and scale that add up to the registers of `sum`.
fn addressing(sum: &Sum) -> Option<(Register, Register, u32)> {
    let (base, index, scale) = match sum.registers[..] {
        [] => (Register::None, Register::None, 1),
        [(base, 1)] => (base, Register::None, 1),
        [(both, scale @ (3 | 5 | 9))] => (both, both, scale - 1),
        [(index, scale)] => (Register::None, index, scale),
        [(index, 1), (Register::ESP, 1)] => (Register::ESP, index, 1),
        [(base, 1), (index, scale)] | [(index, scale), (base, 1)] => (base, index, scale),
        _ => return None,
    };
    let usable = sum.registers.iter().all(|(register, _)| register.is_gpr32()) && index != Register::ESP;
    (usable && matches!(scale, 1 | 2 | 4 | 8)).then_some((base, index, scale as u32))
}

impl Operand {
    /// Whether operand `index` of `instruction` means the same.
    pub fn is(&self, instruction: &Instruction, index: u32) -> bool {
        match (self, instruction.op_kind(index)) {
            (Operand::Register(register), OpKind::Register) => instruction.op_register(index) == *register,
            (Operand::Immediate(number, _), OpKind::NearBranch32) => *number == i64::from(instruction.near_branch32()),
            (Operand::Immediate(number, _), kind) => {
                let bits = match kind {
                    OpKind::Immediate8 | OpKind::Immediate8_2nd => 8,
                    OpKind::Immediate16 | OpKind::Immediate8to16 => 16,
                    OpKind::Immediate32 | OpKind::Immediate8to32 => 32,
                    _ => return false,
                };
                fits(*number, bits) && (number.cast_unsigned() ^ instruction.immediate(index)).trailing_zeros() >= bits
            }
            (Operand::Memory(memory), kind) => memory.is(instruction, kind),
            _ => false,
        }
    }
}

impl Memory {
    pub fn sized(&self, size: usize) -> Memory {
        Memory { size: Some(size), ..self.clone() }
    }

    fn is(&self, instruction: &Instruction, kind: OpKind) -> bool {
        let (segment, place) = match kind {
            OpKind::Memory => (
                instruction.memory_segment(),
                (
                    instruction.memory_base(),
                    instruction.memory_index(),
                    instruction.memory_index_scale(),
                    instruction.memory_displacement32().cast_signed(),
                ),
            ),
            OpKind::MemorySegESI => (instruction.memory_segment(), (Register::ESI, Register::None, 1, 0)),
            OpKind::MemoryESEDI => (Register::ES, (Register::EDI, Register::None, 1, 0)),
            _ => return false,
        };
        place == (self.base, self.index, self.scale, self.displacement)
            && self.segment.is_none_or(|written| written == segment)
            && self.size.is_none_or(|size| size == instruction.memory_size().size())
    }
}

/// Every number has `0x`, because Keystone's default radix depends on its options.
impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hex = |number: i64| format!("{}{:#x}", if number < 0 { "-" } else { "" }, number.unsigned_abs());
        match self {
            Operand::Register(register) if register.is_st() => write!(f, "st({})", register.number()),
            Operand::Register(register) => write!(f, "{register:?}"),
            Operand::Immediate(number, _) => f.write_str(&hex(*number)),
            Operand::Memory(memory) => {
                if let Some((name, _)) = SIZES.iter().find(|(_, size)| Some(*size) == memory.size) {
                    write!(f, "{name} ptr ")?;
                }
                if let Some(segment) = memory.segment {
                    write!(f, "{segment:?}:")?;
                }
                f.write_str("[")?;
                if memory.base != Register::None {
                    write!(f, "{:?}+", memory.base)?;
                }
                if memory.index != Register::None {
                    write!(f, "{:?}*{}+", memory.index, memory.scale)?;
                }
                write!(f, "{}]", hex(memory.displacement.into()))
            }
        }
    }
}
