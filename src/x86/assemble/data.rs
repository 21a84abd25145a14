//! The directives that lay out data.

use super::line::{Line, unquoted};
use super::operand::fits;
use super::sum::Quantity;
use super::{AsmError, Assembler, Parse};
use crate::x86::{Code, Item};

const MAX_ALIGNMENT: u32 = 64;

impl<'t> Assembler<'_, 't> {
    pub(super) fn align(&self, line: &Line<'t>, code: &mut Code) -> Parse<'t, ()> {
        if let [text] = line.operands[..]
            && let Some(multiple) = self.quantity(text)?.constant()
            && multiple.fract() == 0.0
            && (multiple as u32).is_power_of_two()
            && multiple as u32 <= MAX_ALIGNMENT
        {
            code.push(Item::Align(multiple as u32));
            return Ok(());
        }
        Err(AsmError::new(line.word, format!("`align` takes a power of two up to {MAX_ALIGNMENT}"), "write `align 16`"))
    }

    /// `db`, `dw`, `dd` or `dq`, whose elements have `size` bytes.
    pub(super) fn data(&self, line: &Line<'t>, size: usize, code: &mut Code) -> Parse<'t, ()> {
        if line.operands.is_empty() {
            return Err(AsmError::new(line.word, format!("`{}` has no values", line.word), "list them, with commas"));
        }
        for text in &line.operands {
            match (self.element(text, size)?, code.items.last_mut()) {
                (Item::Bytes(more), Some(Item::Bytes(bytes))) => bytes.extend(more),
                (item, _) => code.push(item),
            }
        }
        Ok(())
    }

    fn element(&self, text: &'t str, size: usize) -> Parse<'t, Item> {
        let wide_hex = || u64::from_str_radix(text.strip_prefix("0x").filter(|_| size == 8)?, 16).ok();
        let bytes = match (unquoted(text), size, wide_hex()) {
            (Some(string), 1, _) => string.into(),
            (Some(string), 2, _) => string.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            (.., Some(number)) => number.to_le_bytes().into(),
            _ => match self.number_or_address(text)? {
                Quantity::Float(number) if size == 4 && (number as f32).is_finite() => {
                    (number as f32).to_le_bytes().into()
                }
                Quantity::Float(number) if size == 8 && number.is_finite() => number.to_le_bytes().into(),
                Quantity::Whole(sum) if sum.registers.is_empty() => match sum.target() {
                    Some(target) if size == 4 => return Ok(Item::Pointer(target)),
                    None if fits(sum.number, 8 * size.min(7) as u32) => sum.number.to_le_bytes()[..size].into(),
                    _ => return Err(misfit(text, size)),
                },
                _ => return Err(misfit(text, size)),
            },
        };
        Ok(Item::Bytes(bytes))
    }
}

fn misfit(text: &str, size: usize) -> AsmError<'_> {
    let message = format!("`{text}` is not a value of {} bits", 8 * size);
    AsmError::new(
        text,
        message,
        "`db` holds 8 bits, `dw` 16, `dd` 32 or a float or an address, and `dq` 64 or a double",
    )
}
