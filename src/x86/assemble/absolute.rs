//! Refuses a fixed address that is not in the exe, which is most often one typed without its `0x`.

use std::ops::Range;

use super::line::in_word;
use super::sum::{LOWEST_ADDRESS, Sum};
use super::{AsmError, Assembler, Parse};
use crate::Va;
use crate::expr::Expr;
use crate::x86::Target;

/// `KUSER_SHARED_DATA`, which Windows maps here in every process.
const SHARED_PAGE: Range<Va> = Va(0x7FFE_0000)..Va(0x7FFE_1000);

impl<'t> Assembler<'_, 't> {
    /// Checks `sum`, the value of the memory operand `text`, which has no base register.
    pub(super) fn check_absolute(&self, mnemonic: &str, sum: &Sum, text: &'t str) -> Parse<'t, ()> {
        let Some(exe) = &self.scope.image else { return Ok(()) };
        let (is_lea, is_indexed) = (mnemonic == "lea", !sum.registers.is_empty());
        let is_small = sum.number.unsigned_abs() < LOWEST_ADDRESS.into();
        let address = match sum.target() {
            Some(Target::Game(address)) if !is_indexed => address,
            Some(_) => return Ok(()),
            // These are arithmetic, and not the address of a variable or a table.
            None if is_indexed && (is_lea || is_small) || is_lea && is_small => return Ok(()),
            None => Va(sum.number as u32),
        };
        if exe.contains(&address) || SHARED_PAGE.contains(&address) {
            return Ok(());
        }
        let decimals = text.split(|c| !in_word(c)).filter_map(|word| match self.scope.names.find(word) {
            Some(Expr::Address(symbol)) => Some(symbol.0),
            _ => word.parse().ok(),
        });
        let help = "use the address that a disassembler shows; reach memory outside the exe through a register";
        Err(AsmError(text, address.outside(exe, decimals, help)))
    }
}
