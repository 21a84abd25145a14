//! Tells a loop that follows a linked list from one that counts.

use iced_x86::{Code as Opcode, Instruction, InstructionInfoFactory, OpKind, Register};

use crate::x86::decode::is_write;

/// The registers that last across a call, and so may hold the entry that is being drawn.
const LASTING: [Register; 4] = [Register::EBX, Register::ESI, Register::EDI, Register::EBP];

/// Where a register's new value comes from.
#[derive(Clone, Copy)]
struct Source {
    register: Register,
    /// Whether it is loaded from where that register points, and not a copy of it.
    is_link: bool,
}

/// The register that leads from entry to entry in the loop with this body, if the loop follows a list.
///
/// Such a register is loaded through itself or a copy of itself, and nothing else is done to any of them.
pub fn cursor(body: &[&Instruction]) -> Option<Register> {
    let mut factory = InstructionInfoFactory::new();
    let mut written = |instruction: &&Instruction| -> Vec<Register> {
        let used = factory.info(instruction).used_registers().iter();
        used.filter(|it| is_write(it.access())).map(|it| it.register().full_register32()).collect()
    };
    let written: Vec<_> = body.iter().map(&mut written).collect();
    let sources = |register: Register| -> Option<Vec<Source>> {
        let changes = (0..body.len()).filter(|&index| written[index].contains(&register));
        changes.map(|index| source(body, &written, index)).collect::<Option<Vec<_>>>().filter(|it| !it.is_empty())
    };
    let leads_back = |cursor: Register, other: Register| {
        other == cursor || sources(other).is_some_and(|all| all.iter().all(|it| it.register == cursor))
    };
    LASTING.into_iter().find(|&cursor| {
        sources(cursor)
            .is_some_and(|all| all.iter().any(|it| it.is_link) && all.iter().all(|it| leads_back(cursor, it.register)))
    })
}

/// The lasting register that the instruction at `index` takes its result from, if it only copies or loads.
fn source(body: &[&Instruction], written: &[Vec<Register>], index: usize) -> Option<Source> {
    let instruction = body[index];
    let is_move = matches!(instruction.code(), Opcode::Mov_r32_rm32 | Opcode::Mov_rm32_r32);
    let own = match instruction.op1_kind() {
        OpKind::Register if is_move => Source { register: instruction.op1_register(), is_link: false },
        OpKind::Memory if instruction.memory_index() != Register::None => return None,
        OpKind::Memory if is_move || instruction.code() == Opcode::Lea_r32_m => {
            Source { register: instruction.memory_base(), is_link: is_move }
        }
        _ => return None,
    };
    match own.register {
        Register::EAX | Register::ECX | Register::EDX => {
            let earlier = source(body, written, written[..index].iter().rposition(|it| it.contains(&own.register))?)?;
            Some(Source { is_link: own.is_link || earlier.is_link, ..earlier })
        }
        register => LASTING.contains(&register).then_some(own),
    }
}
