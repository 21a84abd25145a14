//! Turns a resolved expression into assembly text.

use crate::Result;
use crate::expr::{Expr, Statement};

/// Assembly text in the making. Its code clobbers eax, ecx, edx and the flags, and uses the stack.
///
/// A name left in an expression is a register other than those, or a `qs_` label.
#[derive(Default)]
pub struct Listing {
    /// The text so far.
    pub text: String,
}

#[expect(missing_docs, reason = "to be written")]
impl Listing {
    pub fn line(&mut self, _text: impl std::fmt::Display) {
        todo!()
    }
    /// A local label that this listing has not used.
    pub fn label(&mut self) -> String {
        todo!()
    }
    /// Leaves the value in eax.
    pub fn int(&mut self, _expr: &Expr) -> Result<()> {
        todo!()
    }
    /// Jumps to `label` if `condition` is false.
    pub fn unless(&mut self, _condition: &Expr, _label: &str) -> Result<()> {
        todo!()
    }
    pub fn statement(&mut self, _statement: &Statement) -> Result<()> {
        todo!()
    }
}
