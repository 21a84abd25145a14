//! Turns a resolved expression into assembly text.

use std::fmt::{Display, Write};

use crate::expr::{Assign, Expr, Op, Scalar, Statement, Value};
use crate::{Error, Result};

/// Assembly text in the making. Its code clobbers eax, ecx, edx and the flags, and uses the stack.
///
/// A call in an expression is to `round`, or to a cdecl function that returns an integer.
#[derive(Default)]
pub struct Listing {
    /// The text so far.
    pub text: String,
    labels: u32,
}

impl Listing {
    /// Appends text.
    pub fn line(&mut self, text: impl Display) {
        writeln!(self.text, "{text}").expect("a string takes any text");
    }

    /// A local label that this listing has not used.
    pub fn label(&mut self) -> String {
        self.labels += 1;
        format!("local_{}", self.labels)
    }

    /// As [`Listing::label`], several at once.
    pub fn labels<const N: usize>(&mut self) -> [String; N] {
        std::array::from_fn(|_| self.label())
    }

    /// Leaves the value in eax, rounded if it is a float.
    pub fn int(&mut self, expr: &Expr) -> Result<()> {
        if expr.is_float() {
            self.float(expr)?;
            self.line("push eax\nfistp dword ptr [esp]\npop eax");
            return Ok(());
        }
        if let Some(operand) = dword_operand(expr) {
            self.line(format_args!("mov eax, {operand}"));
            return Ok(());
        }
        match expr {
            Expr::Load(scalar, address) => {
                let place = self.place(*scalar, address)?;
                self.line(format_args!("{} eax, {place}", widening_move(*scalar)));
            }
            Expr::Call(function, arguments) => self.call(function, arguments)?,
            Expr::Binary(op, ..) if op.is_test() => {
                let (fails, done) = (self.label(), self.label());
                self.unless(expr, &fails)?;
                self.line(format_args!("mov eax, 1\njmp {done}\n{fails}:\nxor eax, eax\n{done}:"));
            }
            Expr::Binary(op, left, right) => self.arithmetic(*op, left, right)?,
            _ => unreachable!("the rest are operands or floats"),
        }
        Ok(())
    }

    /// Jumps to `label` if `condition` is false.
    pub fn unless(&mut self, condition: &Expr, label: &str) -> Result<()> {
        match condition {
            Expr::Binary(Op::And, left, right) => {
                self.unless(left, label)?;
                self.unless(right, label)
            }
            Expr::Binary(Op::Or, left, right) => {
                let (second, holds) = (self.label(), self.label());
                self.unless(left, &second)?;
                self.line(format_args!("jmp {holds}\n{second}:"));
                self.unless(right, label)?;
                self.line(format_args!("{holds}:"));
                Ok(())
            }
            Expr::Binary(op, left, right) if op.is_test() => {
                let floats = left.is_float() || right.is_float();
                if floats {
                    self.float_pair("fcomp", left, right)?;
                    self.line("fnstsw ax\nsahf");
                } else {
                    let right = self.int_pair(left, right)?;
                    self.line(format_args!("cmp eax, {right}"));
                }
                self.line(format_args!("{} {label}", jump_unless(*op, floats)));
                Ok(())
            }
            value => self.unless(&Expr::binary(Op::Ne, value.clone(), Expr::Int(0)), label),
        }
    }

    /// Runs one statement.
    pub fn statement(&mut self, statement: &Statement) -> Result<()> {
        self.statements(std::slice::from_ref(statement))
    }

    /// Runs statements whose conditions read nothing that they write, so that neighbours can share a test.
    pub fn statements(&mut self, statements: &[Statement]) -> Result<()> {
        let mut open: Vec<(&Expr, String)> = Vec::new();
        for statement in statements {
            let tests = statement.condition.as_ref().map(|condition| condition.operands(Op::And)).unwrap_or_default();
            let shared = open.iter().zip(&tests).take_while(|((known, _), test)| known == *test).count();
            for (_, skip) in open.split_off(shared) {
                self.line(format_args!("{skip}:"));
            }
            for test in &tests[shared..] {
                let skip = self.label();
                self.unless(test, &skip)?;
                open.push((test, skip));
            }
            self.assign(statement)?;
        }
        for (_, skip) in open {
            self.line(format_args!("{skip}:"));
        }
        Ok(())
    }

    fn assign(&mut self, Statement { target, assign, value, .. }: &Statement) -> Result<()> {
        let Expr::Load(scalar, address) = target else {
            return Err(Error::invalid(format!("`{target}` cannot be changed"))
                .help("put a field, or memory such as `i16[shake + 2]`, on the left"));
        };
        if scalar.is_float() {
            return self.assign_float(*scalar, address, *assign, value);
        }
        self.int(value)?;
        let (place, source) = match address_operand(address) {
            Some(address) => (sized(*scalar, &address), ["al", "ax", "eax"]),
            None => {
                self.line("push eax");
                let place = self.place(*scalar, address)?;
                self.line("pop ecx");
                (place, ["cl", "cx", "ecx"])
            }
        };
        let mnemonic = match assign {
            Assign::Set => "mov",
            Assign::Add => "add",
            Assign::Sub => "sub",
        };
        self.line(format_args!("{mnemonic} {place}, {}", source[scalar.size() as usize / 2]));
        Ok(())
    }

    fn assign_float(&mut self, scalar: Scalar, address: &Expr, assign: Assign, value: &Expr) -> Result<()> {
        self.float(value)?;
        let place = self.place(scalar, address)?;
        match assign {
            Assign::Set => {}
            Assign::Add => self.line(format_args!("fadd {place}")),
            Assign::Sub => self.line(format_args!("fsubr {place}")),
        }
        self.line(format_args!("fstp {place}"));
        Ok(())
    }

    /// The memory operand for `address`, which may go through eax.
    fn place(&mut self, scalar: Scalar, address: &Expr) -> Result<String> {
        if let Some(address) = address_operand(address) {
            return Ok(sized(scalar, &address));
        }
        if let Expr::Binary(Op::Add, base, offset) = address
            && let Expr::Int(offset @ 0..0x1_0000) = **offset
        {
            self.int(base)?;
            return Ok(sized(scalar, &format!("eax + {offset}")));
        }
        self.int(address)?;
        Ok(sized(scalar, "eax"))
    }

    /// Leaves `left` in eax, and gives an operand for `right`.
    fn int_pair(&mut self, left: &Expr, right: &Expr) -> Result<String> {
        if let Some(operand) = dword_operand(right) {
            self.int(left)?;
            return Ok(operand);
        }
        if let Expr::Load(scalar, address) = right
            && let Some(address) = address_operand(address)
        {
            self.int(left)?;
            self.line(format_args!("{} ecx, {}", widening_move(*scalar), sized(*scalar, &address)));
        } else {
            self.int(right)?;
            self.line("push eax");
            self.int(left)?;
            self.line("pop ecx");
        }
        Ok("ecx".to_owned())
    }

    fn arithmetic(&mut self, op: Op, left: &Expr, right: &Expr) -> Result<()> {
        let operand = self.int_pair(left, right)?;
        let mnemonic = match op {
            Op::Add => "add",
            Op::Sub => "sub",
            Op::BitAnd => "and",
            Op::BitOr => "or",
            Op::BitXor => "xor",
            Op::Shl => "shl",
            Op::Shr => "sar",
            _ => "imul",
        };
        let needs_register = matches!(op, Op::Mul | Op::Div | Op::Rem | Op::Shl | Op::Shr);
        match (op, constant(right)) {
            (Op::Shl | Op::Shr, Some(bits)) => self.line(format_args!("{mnemonic} eax, {}", bits & 31)),
            (Op::Mul, Some(factor)) => self.line(format_args!("imul eax, eax, {factor}")),
            _ if !needs_register => self.line(format_args!("{mnemonic} eax, {operand}")),
            (_, known) => {
                if operand != "ecx" {
                    self.line(format_args!("mov ecx, {operand}"));
                }
                match op {
                    Op::Mul => self.line("imul eax, ecx"),
                    Op::Shl | Op::Shr => self.line(format_args!("{mnemonic} eax, cl")),
                    _ => self.divide(op, known),
                }
            }
        }
        Ok(())
    }

    fn divide(&mut self, op: Op, divisor: Option<i32>) {
        let done = self.label();
        if divisor.is_none_or(|divisor| matches!(divisor, 0 | -1)) {
            // 0 and -1 can fault. For both, multiplying gives the quotient that `Op::apply` does.
            let safe = self.label();
            self.line(format_args!("lea edx, [ecx + 1]\ncmp edx, 1\nja {safe}"));
            self.line(format_args!("imul eax, ecx\nxor edx, edx\njmp {done}\n{safe}:"));
        }
        self.line(format_args!("cdq\nidiv ecx\n{done}:"));
        if op == Op::Rem {
            self.line("mov eax, edx");
        }
    }

    fn call(&mut self, function: &Expr, arguments: &[Expr]) -> Result<()> {
        let address = match (function, arguments) {
            (Expr::Name(name), [value]) if name == "round" => return self.int(value),
            (Expr::Address(address), _) => address,
            _ => {
                return Err(Error::invalid(format!("`{function}` cannot be called with {} values", arguments.len()))
                    .help("call a function that is named under `symbols`, or `round(x)`"));
            }
        };
        for argument in arguments.iter().rev() {
            if argument.is_float() {
                self.float(argument)?;
                self.line("push eax\nfstp dword ptr [esp]");
            } else {
                self.int(argument)?;
                self.line("push eax");
            }
        }
        self.line(format_args!("call {address}\nadd esp, {}", 4 * arguments.len()));
        Ok(())
    }

    /// Pushes the value on the x87 stack.
    pub fn float(&mut self, expr: &Expr) -> Result<()> {
        match expr {
            Expr::Float(number) => {
                let bits = number.to_bits();
                self.line(format_args!("push {:#x}\npush {:#x}", bits >> 32, bits & 0xFFFF_FFFF));
                self.line("fld qword ptr [esp]\nadd esp, 8");
            }
            Expr::Load(scalar, address) if scalar.is_float() => {
                let place = self.place(*scalar, address)?;
                self.line(format_args!("fld {place}"));
            }
            Expr::Binary(op, left, right) if expr.is_float() => {
                let mnemonic = match op {
                    Op::Add => "fadd",
                    Op::Sub => "fsub",
                    Op::Mul => "fmul",
                    Op::Div => "fdiv",
                    _ => return Err(op.needs_integers()),
                };
                self.float_pair(mnemonic, left, right)?;
            }
            _ => {
                self.int(expr)?;
                self.line("push eax\nfild dword ptr [esp]\npop eax");
            }
        }
        Ok(())
    }

    /// The right operand waits in memory, so that nesting cannot overflow the x87 stack.
    fn float_pair(&mut self, mnemonic: &str, left: &Expr, right: &Expr) -> Result<()> {
        if let Expr::Load(scalar, address) = right
            && scalar.is_float()
            && let Some(address) = address_operand(address)
        {
            self.float(left)?;
            self.line(format_args!("{mnemonic} {}", sized(*scalar, &address)));
            return Ok(());
        }
        self.float(right)?;
        self.line("sub esp, 8\nfstp qword ptr [esp]");
        self.float(left)?;
        self.line(format_args!("{mnemonic} qword ptr [esp]\nadd esp, 8"));
        Ok(())
    }
}

fn constant(expr: &Expr) -> Option<i32> {
    let varies = expr.any(&|part| !matches!(part, Expr::Int(_) | Expr::Binary(..)));
    if varies { None } else { expr.eval(&()).ok().map(Value::int) }
}

/// An operand that an instruction can take as it is.
fn dword_operand(expr: &Expr) -> Option<String> {
    match expr {
        Expr::Address(address) => Some(format!("offset {address}")),
        Expr::Name(_) | Expr::Register(_) | Expr::Label(_) => Some(expr.to_string()),
        Expr::Load(scalar @ (Scalar::I32 | Scalar::U32), address) => Some(sized(*scalar, &address_operand(address)?)),
        _ => constant(expr).map(|number| number.to_string()),
    }
}

/// What goes between an operand's brackets, for a sum of numbers, a register and an address.
fn address_operand(address: &Expr) -> Option<String> {
    let (mut register, mut base, mut offset) = (None, None, 0_i32);
    for term in address.operands(Op::Add) {
        let earlier = match term {
            Expr::Register(_) | Expr::Name(_) => register.replace(term.to_string()),
            Expr::Label(_) | Expr::Address(_) => base.replace(term.to_string()),
            _ => {
                offset = offset.wrapping_add(constant(term)?);
                None
            }
        };
        if earlier.is_some() {
            return None;
        }
    }
    let terms: Vec<_> = [register, base, Some(offset.to_string())].into_iter().flatten().collect();
    Some(terms.join(" + ").replace("+ -", "- "))
}

/// The memory operand of a `scalar` at `address`.
pub fn sized(scalar: Scalar, address: &str) -> String {
    let size = ["byte", "word", "dword", "qword"][scalar.size().ilog2() as usize];
    format!("{size} ptr [{address}]")
}

/// The instruction that loads a `scalar` into a 32-bit register.
pub fn widening_move(scalar: Scalar) -> &'static str {
    match scalar.size() {
        4 => "mov",
        _ if scalar.is_signed() => "movsx",
        _ => "movzx",
    }
}

/// x87 comparisons set the flags as unsigned ones do.
fn jump_unless(op: Op, floats: bool) -> &'static str {
    let (signed, unsigned) = match op {
        Op::Eq => ("jne", "jne"),
        Op::Lt => ("jge", "jae"),
        Op::Le => ("jg", "ja"),
        Op::Gt => ("jle", "jbe"),
        Op::Ge => ("jl", "jb"),
        _ => ("je", "je"),
    };
    if floats { unsigned } else { signed }
}
