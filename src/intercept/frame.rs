//! A hook's view of the call that it has intercepted, and its ways out.

use super::saved::{REGISTERS, Saved};
use crate::expr::{Expr, Scalar, argument_number};
use crate::rules::Signature;
use crate::x86::formula::Listing;
use crate::{Error, Result};

/// How many dwords of arguments a hook passes on when it calls the function itself.
pub const MAX_ARGUMENTS: u32 = 16;

/// The saved registers, the return address and the arguments. All lie on the stack, so calls may nest.
#[derive(Clone)]
pub struct Frame {
    /// What points at the return address.
    base: Expr,
    saved: Saved,
}

impl Frame {
    /// A frame that ebp points to, which also keeps the `flags` if asked.
    pub const fn new(flags: bool) -> Frame {
        Frame { base: Expr::Register("ebp"), saved: Saved::all(flags) }
    }

    /// The same frame, where `base` points at its return address.
    #[must_use]
    pub fn seen_from(self, base: Expr) -> Frame {
        Frame { base, ..self }
    }

    /// The bytes that it takes below the return address.
    pub fn size(&self) -> u32 {
        self.saved.size()
    }

    /// The address of the argument that lies `offset` bytes past the first.
    pub fn argument_at(&self, offset: u32) -> Expr {
        self.base.clone().plus(4 + offset)
    }

    /// Where the register `name` is saved; `this` is ecx.
    pub fn register_at(&self, name: &str) -> Option<Expr> {
        let name = if name == "this" { "ecx" } else { name };
        let number = REGISTERS.iter().position(|&register| register == name && name != "esp")?;
        Some(self.base.clone().plus(-i64::from(self.saved.depth_of(number))))
    }

    /// What `arg0`, `arg1` and so on, `this`, or a register's name was on entry.
    pub fn value(&self, name: &str) -> Option<Expr> {
        let address =
            argument_number(name).map(|number| self.argument_at(4 * number)).or_else(|| self.register_at(name));
        Some(Expr::Load(Scalar::U32, Box::new(address?)))
    }

    /// The operand for a saved register. What is written there is what the game gets back.
    pub fn slot(&self, register: &str) -> String {
        format!("dword ptr [{}]", self.register_at(register).expect("it is a register")).replace("+ -", "- ")
    }

    /// Assembly that saves the registers, and points the base at the return address.
    pub fn open(&self) -> String {
        format!("{}\nlea {}, [esp + {}]", self.saved.save(), self.base, self.size())
    }

    /// Assembly that drops whatever the hook has pushed, and puts the registers back.
    pub fn close(&self) -> String {
        format!("lea esp, [{} - {}]\n{}", self.base, self.size(), self.saved.restore())
    }

    /// Assembly that closes the frame, and lets the call go on to `next`.
    pub fn go_on(&self, next: &str) -> String {
        format!("{}\njmp {next}", self.close())
    }

    /// Assembly that closes the frame, and returns to the game.
    pub fn finish(&self, signature: Signature) -> String {
        match signature.pops.0 {
            0 => format!("{}\nret", self.close()),
            pops => format!("{}\nret {pops}", self.close()),
        }
    }

    /// Returns `result` to the game without running the function. A float goes on the x87 stack.
    pub fn return_early(&self, listing: &mut Listing, result: &Expr, signature: Signature) -> Result<()> {
        if signature.float_result || result.is_float() {
            listing.float(result)?;
        } else {
            listing.int(result)?;
            listing.line(format_args!("mov {}, eax", self.slot("eax")));
        }
        listing.line(self.finish(signature));
        Ok(())
    }

    /// Calls `next` with the arguments and all the registers that the game passed, and keeps its result.
    pub fn call_through(&self, listing: &mut Listing, next: &str, signature: Signature) -> Result<()> {
        let (base, again) = (self.base.to_string(), listing.label());
        let left = (4 * MAX_ARGUMENTS).checked_sub(signature.pops.0).ok_or_else(|| {
            Error::invalid(format!("a function cannot pop {} bytes here", signature.pops.0))
                .help(format!("a hook passes on at most {} bytes of arguments", 4 * MAX_ARGUMENTS))
        })?;
        listing.line(format_args!("push {base}\nmov ecx, {MAX_ARGUMENTS}\n{again}:"));
        listing.line(format_args!("push dword ptr [{base} + 4 * ecx]\ndec ecx\njnz {again}"));
        for register in REGISTERS.into_iter().filter(|&it| it != "esp" && it != base).chain([base.as_str()]) {
            listing.line(format_args!("mov {register}, {}", self.slot(register)));
        }
        listing.line(format_args!("call {next}\nadd esp, {left}\npop {base}"));
        listing.line(format_args!("mov {}, eax\nmov {}, edx", self.slot("eax"), self.slot("edx")));
        Ok(())
    }
}
