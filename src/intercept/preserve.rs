//! Keeps memory in a journal and puts it back. `patches/preserve.asm` has the routines, and `qs_copy` too.

use crate::Result;
use crate::expr::Expr;
use crate::plan::Builder;
use crate::rules::Names;
use crate::x86::formula::Listing;

const SOURCE: &str = include_str!("../../patches/preserve.asm");

/// Adds the routines, unless they are there.
pub fn install(builder: &mut Builder<'_>) -> Result<()> {
    if builder.has_label("qs_keep") { Ok(()) } else { builder.add_text(&Names::default(), SOURCE) }
}

/// The size of a journal with room for stretches of these sizes.
pub fn journal_size(sizes: impl IntoIterator<Item = u32>) -> u32 {
    sizes.into_iter().fold(4, |total, size| total.saturating_add(size.next_multiple_of(4) + 8))
}

/// Adds `size` bytes `at` an address to the journal at the operand `journal`. This changes esi and edi too.
pub fn keep(listing: &mut Listing, journal: &str, at: &Expr, size: u32) -> Result<()> {
    listing.int(at)?;
    listing.line(format_args!("mov ecx, {size}\nlea edx, {journal}\ncall qs_keep"));
    Ok(())
}

/// Assembly that puts back all that is in the journal at the operand `journal`.
pub fn put_back(journal: &str) -> String {
    format!("lea edx, {journal}\ncall qs_put_back")
}
