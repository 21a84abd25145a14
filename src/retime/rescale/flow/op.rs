//! What a node does, and its result on numbers.

use iced_x86::ConditionCode;

use super::Spelling;

/// What a node does with its inputs. Above the `bits` of a narrow operation, its result is undefined.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    Const(u32, Spelling),
    /// A float from read-only memory, or one that an instruction implies.
    Float(f64),
    /// An address on the stack. Each time that esp is lost track of, a new `base` starts.
    Stack {
        base: usize,
        offset: i32,
    },
    /// An argument, a call's result, or the outcome of something that is not modelled.
    Unknown,
    /// Whichever input belongs to the path that was taken.
    Phi,
    /// `[address]`
    Load {
        bits: u32,
    },
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Shl,
    Shr {
        bits: u32,
        signed: bool,
    },
    Rotate {
        bits: u32,
    },
    Extend {
        bits: u32,
        signed: bool,
    },
    /// `[old, new]`: a register after a write to its low `bits`.
    Insert {
        bits: u32,
    },
    MulHigh {
        bits: u32,
        signed: bool,
    },
    /// `[high, low, divisor]`
    Quotient {
        bits: u32,
        signed: bool,
    },
    /// `[high, low, divisor]`
    Remainder {
        bits: u32,
        signed: bool,
    },
    Flags {
        of: FlagsOf,
        bits: u32,
        has_carry: bool,
    },
    /// `[flags]`: 1 or 0.
    Condition(ConditionCode),
    /// `[condition, if true, if false]`
    Select,
    /// `[left, right]`
    Floats(FloatOp),
    /// `[address, value]`, outside the stack.
    Store {
        bits: u32,
    },
    /// `[value]`, written to the stack.
    Spill,
    /// `[condition]`
    Branch,
    /// Any other use: by a callee, the caller, or an instruction that is not modelled.
    Use,
}

/// What set the flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlagsOf {
    /// `[a, b]`
    Compare,
    /// `[a, b]`
    Test,
    /// `[a + b, b]`
    Sum,
    /// `[a - b, b]`
    Difference,
}

/// An operation on two floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    Compare,
}

const CARRY: u32 = 1;
const ZERO: u32 = 2;
const SIGN: u32 = 4;
const OVERFLOW: u32 = 8;

/// The low `bits` set.
pub fn mask(bits: u32) -> u32 {
    u32::MAX >> (32 - bits.min(32))
}

/// The number that the low `bits` of `value` stand for.
pub fn extend(value: u32, bits: u32, signed: bool) -> i64 {
    let spare = 32 - bits.min(32);
    if signed { ((value << spare).cast_signed() >> spare).into() } else { (value & mask(bits)).into() }
}

impl FlagsOf {
    /// The operands of the instruction that sets the flags, given the node's inputs.
    pub fn operands(self, first: u32, second: u32) -> (u32, u32) {
        match self {
            FlagsOf::Compare | FlagsOf::Test => (first, second),
            FlagsOf::Sum => (first.wrapping_sub(second), second),
            FlagsOf::Difference => (first.wrapping_add(second), second),
        }
    }

    fn flags(self, bits: u32, first: u32, second: u32) -> u32 {
        let (a, b) = self.operands(first, second);
        let exact = |signed| {
            let (a, b) = (extend(a, bits, signed), extend(b, bits, signed));
            match self {
                FlagsOf::Test => a & b,
                FlagsOf::Sum => a + b,
                FlagsOf::Compare | FlagsOf::Difference => a - b,
            }
        };
        let overflows = |signed| exact(signed) != extend(exact(signed) as u32, bits, signed);
        let result = extend(exact(true) as u32, bits, true);
        [(CARRY, overflows(false)), (ZERO, result == 0), (SIGN, result < 0), (OVERFLOW, overflows(true))]
            .into_iter()
            .map(|(flag, set)| flag * u32::from(set))
            .sum()
    }
}

impl Op {
    /// Whether [`Op::apply`] can work it out from its inputs.
    pub fn is_arithmetic(self) -> bool {
        !self.is_effect() && !matches!(self, Op::Float(_) | Op::Stack { .. } | Op::Unknown | Op::Phi | Op::Load { .. })
    }

    /// Whether it matters even if no node uses it.
    pub fn is_effect(self) -> bool {
        matches!(self, Op::Store { .. } | Op::Spill | Op::Branch | Op::Use | Op::Floats(_))
    }

    /// How many low bits of the input at `position` it needs, to give `wanted` bits.
    pub fn demands(self, position: usize, wanted: u32) -> u32 {
        match (self, position) {
            (Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Shl | Op::Phi | Op::Select, _) => wanted,
            (Op::Insert { bits }, 0) if wanted <= bits => 0,
            (Op::Insert { bits }, 1) | (Op::Extend { bits, .. }, _) => wanted.min(bits),
            (Op::Store { bits }, 1) | (Op::Shr { bits, .. } | Op::Flags { bits, .. }, _) => bits.min(32),
            (Op::MulHigh { bits, .. } | Op::Quotient { bits, .. } | Op::Remainder { bits, .. }, _) => bits,
            _ => 32,
        }
    }

    /// Its result, if it is arithmetic. A division by zero gives zero.
    pub fn apply(self, [a, b, c]: [u32; 3]) -> u32 {
        let wide = |value, bits, signed| i128::from(extend(value, bits, signed));
        let dividend = |bits, signed| wide(a, bits, signed) << bits | wide(b, bits, false);
        match self {
            Op::Const(value, _) => value,
            Op::Add => a.wrapping_add(b),
            Op::Sub => a.wrapping_sub(b),
            Op::Mul => a.wrapping_mul(b),
            Op::And => a & b,
            Op::Or => a | b,
            Op::Xor => a ^ b,
            Op::Shl => a.wrapping_shl(b),
            Op::Shr { bits, signed } => (extend(a, bits, signed) >> (b % 32)) as u32,
            Op::Rotate { bits } => ((extend(a, bits, false) as u64 * (1 << bits | 1)) >> (b % bits)) as u32,
            Op::Extend { bits, signed } => extend(a, bits, signed) as u32,
            Op::Insert { bits } => a & !mask(bits) | b & mask(bits),
            Op::MulHigh { bits, signed } => ((wide(a, bits, signed) * wide(b, bits, signed)) >> bits) as u32,
            Op::Quotient { bits, signed } => {
                dividend(bits, signed).checked_div(wide(c, bits, signed)).unwrap_or(0) as u32
            }
            Op::Remainder { bits, signed } => {
                dividend(bits, signed).checked_rem(wide(c, bits, signed)).unwrap_or(0) as u32
            }
            Op::Flags { of, bits, .. } => of.flags(bits, a, b),
            Op::Condition(code) => holds(code, a).into(),
            Op::Select if a != 0 => b,
            Op::Select => c,
            _ => 0,
        }
    }
}

fn holds(code: ConditionCode, flags: u32) -> bool {
    use ConditionCode as Is;
    let set = |flag| flags & flag != 0;
    let less = set(SIGN) != set(OVERFLOW);
    let plain = match code {
        Is::o | Is::no => set(OVERFLOW),
        Is::b | Is::ae => set(CARRY),
        Is::e | Is::ne => set(ZERO),
        Is::be | Is::a => set(CARRY | ZERO),
        Is::s | Is::ns => set(SIGN),
        Is::l | Is::ge => less,
        Is::le | Is::g => less || set(ZERO),
        _ => false,
    };
    plain != matches!(code, Is::no | Is::ae | Is::ne | Is::a | Is::ns | Is::ge | Is::g)
}
