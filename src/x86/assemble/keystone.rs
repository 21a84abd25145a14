//! Has Keystone encode one instruction, and believes it only if the decoder reads back what was written.

use std::cell::RefCell;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::slice;
use std::sync::Mutex;

use iced_x86::{Code as Opcode, Instruction, Mnemonic, Register};
use keystone_engine::{Arch, Keystone, Mode, OptionType, OptionValue};

use super::line::{LOCK, Line};
use super::mnemonic::Spelling;
use super::operand::Operand;
use super::{AsmError, Parse};
use crate::Va;
use crate::x86::{Code, Operation, Target, decode};

/// Where every branch is said to go. All forms reach it, and encoding widens them as needed.
const NEARBY: i64 = 0x10;
const MAX_OPERANDS: usize = 4;

/// On the top of the stack alone these pairs do the same, and are printed as `st, st(0)` and `st(0), st`.
const X87_TWINS: [(Opcode, Opcode); 6] = [
    (Opcode::Fadd_st0_sti, Opcode::Fadd_sti_st0),
    (Opcode::Fmul_st0_sti, Opcode::Fmul_sti_st0),
    (Opcode::Fsub_st0_sti, Opcode::Fsub_sti_st0),
    (Opcode::Fsubr_st0_sti, Opcode::Fsubr_sti_st0),
    (Opcode::Fdiv_st0_sti, Opcode::Fdiv_sti_st0),
    (Opcode::Fdivr_st0_sti, Opcode::Fdivr_sti_st0),
];

type Written = (Option<u8>, Spelling, Vec<Operand>);

thread_local! {
    static ENGINE: Keystone = {
        // Keystone fills its global tables when it is first opened, and crashes if another thread opens it meanwhile.
        static OPENING: Mutex<()> = Mutex::new(());
        let _alone = OPENING.lock();
        let engine = Keystone::new(Arch::X86, Mode::MODE_32).expect("Keystone is built with x86");
        // Until an option is set, its radix is uninitialised.
        engine.option(OptionType::SYNTAX, OptionValue::SYNTAX_INTEL).expect("x86 has Intel syntax");
        engine
    };
    /// Instructions that passed, by their prefix, name and operands, with placeholders for addresses.
    static CHECKED: RefCell<HashMap<Written, Instruction>> = RefCell::default();
}

/// Adds the instruction of `line` to `code`.
pub fn assemble<'t>(
    line: &Line<'t>,
    mut spelling: Spelling,
    mut operands: Vec<Operand>,
    code: &mut Code,
) -> Parse<'t, ()> {
    let (mut branch, mut displacement, mut immediate) = (None, None, None);
    for operand in &mut operands {
        match operand {
            Operand::Immediate(number, target) if spelling.branches() => {
                branch = Some(target.take().unwrap_or(Target::Game(Va(*number as u32))));
                *number = NEARBY;
            }
            Operand::Immediate(_, target) => immediate = immediate.or(target.take()),
            Operand::Memory(memory) => {
                displacement = displacement.or(memory.address.take());
                memory.size = match spelling.name.as_str() {
                    "lea" => None,
                    "push" | "pop" => memory.size.or(Some(4)),
                    _ => memory.size,
                };
            }
            Operand::Register(_) => {}
        }
    }
    if spelling.name == "int" && matches!(operands[..], [Operand::Immediate(3, _)]) {
        (spelling.name, operands) = ("int3".to_owned(), Vec::new());
    }
    if spelling.waits {
        code.push(Instruction::with(Opcode::Wait));
    }
    let mut instruction = match like_one_checked(line.prefix, &spelling, &operands) {
        Some(instruction) => instruction,
        None => checked(line.prefix, &spelling, &operands).ok_or_else(|| explain(line, &spelling, &operands))?,
    };
    if line.operands == ["st(0)", "st"] {
        let other = X87_TWINS.iter().find(|twins| twins.0 == instruction.code());
        instruction.set_code(other.map_or(instruction.code(), |twins| twins.1));
    }
    code.push(Operation { instruction, branch, displacement, immediate, moved_from: None });
    Ok(())
}

fn checked(prefix: Option<u8>, spelling: &Spelling, operands: &[Operand]) -> Option<Instruction> {
    CHECKED.with_borrow_mut(|checked| match checked.entry((prefix, spelling.clone(), operands.to_vec())) {
        Entry::Occupied(known) => Some(*known.get()),
        Entry::Vacant(new) => Some(*new.insert(encode(prefix, spelling, operands)?)),
    })
}

/// Keystone is slow, so an instruction that ends in a number takes the form of one whose number needs as many bytes.
fn like_one_checked(prefix: Option<u8>, spelling: &Spelling, operands: &[Operand]) -> Option<Instruction> {
    let [others @ .., Operand::Immediate(number, _)] = operands else { return None };
    let alike = [4..0x80, 0x80..0x100, 0x100..0x8000].into_iter().find(|range| range.contains(number))?.start;
    let mut instruction = checked(prefix, spelling, &[others, &[Operand::Immediate(alike, None)]].concat())?;
    instruction.try_set_immediate_i64(instruction.op_count().checked_sub(1)?, *number).ok()?;
    says(&instruction, spelling, operands).then_some(instruction)
}

fn canonical<'a>(spelling: &Spelling, operands: impl IntoIterator<Item = &'a Operand>) -> String {
    let operands: Vec<_> = operands.into_iter().map(Operand::to_string).collect();
    format!("{} {}", spelling.name, operands.join(", ")).to_ascii_lowercase()
}

fn encode(prefix: Option<u8>, spelling: &Spelling, operands: &[Operand]) -> Option<Instruction> {
    let attempt = |text: &str| {
        let encoded = ENGINE.with(|engine| engine.asm(text.to_owned(), 0)).ok()?;
        let bytes: Vec<u8> = prefix.into_iter().chain(encoded.bytes).collect();
        let instruction = decode::first(&bytes, Va(0)).filter(|it| it.len() == bytes.len())?;
        prefix.is_none_or(|prefix| prefix == LOCK || instruction.is_string_instruction()).then_some(instruction)
    };
    let is_top = |operand: &Operand| matches!(operand, Operand::Register(Register::ST0));
    let instruction = match (spelling.name.as_str(), operands) {
        // Keystone ignores where a string instruction's operands point, and prints a warning.
        (name, _) if spelling.is_string(operands) => {
            let stem = name.trim_end_matches(['b', 'w', 'd', 'q']);
            let sized = ["b", "w", "d"].into_iter().filter_map(|size| match (stem, size) {
                // Without operands, it knows these two only as SSE instructions.
                ("movs", "d") => attempt("movs dword ptr es:[edi], dword ptr [esi]"),
                ("cmps", "d") => attempt("cmps dword ptr [esi], dword ptr es:[edi]"),
                _ => attempt(&format!("{stem}{size}")),
            });
            let mut fitting = sized.filter(|instruction| says(instruction, spelling, operands));
            fitting.next().filter(|_| fitting.next().is_none())
        }
        ("xlatb", [_, ..]) => None,
        // It takes 0xFFFF and the like for negative words.
        ("push", &[Operand::Immediate(number @ 0x8000..=0xFFFF, _)]) if prefix.is_none() => {
            Instruction::with1(Opcode::Pushd_imm32, number as u32).ok()
        }
        // It wants st(0) left out of most x87 instructions, where some disassemblers print it.
        (name, [top, memory @ Operand::Memory(_)]) if is_top(top) && name.starts_with('f') && !stores_top(spelling) => {
            return encode(prefix, spelling, slice::from_ref(memory));
        }
        (_, [memory @ Operand::Memory(_), top]) if is_top(top) && stores_top(spelling) => {
            return encode(prefix, spelling, slice::from_ref(memory));
        }
        (_, [Operand::Register(other), top]) if is_top(top) && other.is_st() && stores_top(spelling) => {
            return encode(prefix, spelling, &operands[..1]);
        }
        ("fld", [top, other]) if is_top(top) => return encode(prefix, spelling, slice::from_ref(other)),
        (_, [top, other] | [other, top]) if is_top(top) => attempt(&canonical(spelling, [other]))
            .filter(|instruction| says(instruction, spelling, operands))
            .or_else(|| attempt(&canonical(spelling, operands))),
        _ if operands.len() <= MAX_OPERANDS => attempt(&canonical(spelling, operands)),
        _ => None,
    };
    instruction.filter(|instruction| says(instruction, spelling, operands))
}

fn stores_top(spelling: &Spelling) -> bool {
    ["fst", "fist", "fbstp"].iter().any(|stem| spelling.name.starts_with(stem))
}

/// Whether `instruction` is what was written. It may have more operands: those that the text may leave implied.
fn says(instruction: &Instruction, spelling: &Spelling, operands: &[Operand]) -> bool {
    let has = |written: &mut dyn Iterator<Item = &Operand>| {
        let mut decoded = 0..instruction.op_count();
        written.filter(|operand| !decoded.any(|index| operand.is(instruction, index))).count() == 0
    };
    let commutes = matches!(instruction.mnemonic(), Mnemonic::Xchg | Mnemonic::Test);
    let pushes_a_word = matches!(instruction.code(), Opcode::Push_imm16 | Opcode::Pushw_imm8);
    spelling.is(instruction.mnemonic())
        && !pushes_a_word
        && (has(&mut operands.iter()) || commutes && has(&mut operands.iter().rev()))
}

/// Finds what is wrong with an instruction by trying it with one thing changed.
fn explain<'t>(line: &Line<'t>, spelling: &Spelling, operands: &[Operand]) -> AsmError<'t> {
    let word = line.word;
    if encode(None, spelling, operands).is_some() {
        let help = "`rep` goes with string instructions, and `lock` with those that change memory";
        return AsmError::new(word, format!("`{word}` cannot take this prefix"), help);
    }
    for (index, (operand, text)) in operands.iter().zip(&line.operands).enumerate().take(MAX_OPERANDS) {
        let works_with = |other: Operand| {
            let mut changed = operands.to_vec();
            changed[index] = other;
            encode(line.prefix, spelling, &changed).is_some()
        };
        match operand {
            Operand::Immediate(..) if works_with(Operand::Immediate(2, None)) => {
                let message = format!("`{text}` does not fit this operand of `{word}`");
                return AsmError::new(text, message, "use a smaller number, or a wider register or memory operand");
            }
            Operand::Memory(memory)
                if memory.size.is_none()
                    && [1, 2, 4, 8].into_iter().any(|size| works_with(Operand::Memory(memory.sized(size)))) =>
            {
                let help = "put `byte`, `word`, `dword` or `qword` before it";
                return AsmError::new(text, format!("the size of `{text}` is not clear"), help);
            }
            _ => {}
        }
    }
    AsmError::new(
        word,
        format!("`{word}` cannot take these operands"),
        "check their number, their order and their sizes",
    )
}
