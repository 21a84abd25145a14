//! Collects what the rules ask for, checks each site, and lays out the plan.

use std::ops::Range;

use super::Plan;
use crate::pe::Image;
use crate::rules::{Formula, Names, Origin};
use crate::x86::Code;
use crate::{Result, Va};

/// A plan in the making. What is added belongs to the change last begun.
pub struct Builder<'a> {
    /// The exe.
    pub image: &'a Image,
}

#[expect(missing_docs, reason = "to be written")]
impl<'a> Builder<'a> {
    pub fn new(image: &'a Image, _fps: u32) -> Builder<'a> {
        Builder { image }
    }
    /// Starts a change. Errors about what follows, even those found by `finish`, point at `origin`.
    pub fn begin(&mut self, _rule: &str, _subject: &str, _origin: &Origin) {
        todo!()
    }
    /// Adds a line to what the current change means.
    pub fn explain(&mut self, _meaning: impl Into<String>) {
        todo!()
    }
    /// Gives an address of the game a name in diffs.
    pub fn name(&mut self, _address: Va, _name: &str) {
        todo!()
    }
    /// Forbids edits to `range`; `reason` says who needs it.
    pub fn protect(&mut self, _range: Range<Va>, _reason: &str) {
        todo!()
    }
    /// The address that `formula` gives, which must lie in the exe. `[x]` reads the file.
    pub fn address(&self, _names: &Names, _formula: &Formula) -> Result<Va> {
        todo!()
    }
    /// A global label that nothing else uses: `qs_` and `stem`, numbered if need be.
    pub fn label(&mut self, _stem: &str) -> String {
        todo!()
    }
    /// Assembles text of ours. `names` gives the symbols, and any `qs_` name is a global label.
    pub fn assemble(&self, _names: &Names, _text: &str) -> Result<Code> {
        todo!()
    }
    /// Adds code or read-only tables.
    pub fn add_code(&mut self, _code: Code) {
        todo!()
    }
    /// Adds initialised variables.
    pub fn add_data(&mut self, _data: Code) {
        todo!()
    }
    /// Adds `size` zeroed bytes, 16-aligned, under a global label. Asking again for the same label changes nothing.
    pub fn reserve(&mut self, _label: &str, _size: u32) {
        todo!()
    }
    /// The text of the address of an import's slot, for `call dword ptr [...]`. The import is added if the exe lacks it.
    pub fn import(&mut self, _dll: &str, _function: &str) -> String {
        todo!()
    }
    /// Overwrites data, or whole instructions, with as many bytes.
    pub fn overwrite(&mut self, _address: Va, _bytes: &[u8]) -> Result<()> {
        todo!()
    }
    /// Runs `code` instead of the whole instructions in `range`: in place where it fits, else by a detour.
    /// Detours that would overlap only because each needs five bytes are merged into one.
    pub fn rewrite(&mut self, _range: Range<Va>, _code: Code) -> Result<()> {
        todo!()
    }
    /// Runs `code`, which falls through, before the instruction at `address`.
    pub fn before(&mut self, _address: Va, _code: Code) -> Result<()> {
        todo!()
    }
    /// Makes the `call rel32` at `site` call `label`, and gives what it called.
    pub fn redirect_call(&mut self, _site: Va, _label: &str) -> Result<Va> {
        todo!()
    }
    /// Makes `function` jump to `label` on entry, with registers and stack untouched, and gives the label that
    /// runs it as it was. Wrappers of one function share a detour; the last added is the outermost.
    pub fn wrap(&mut self, _function: Va, _label: &str) -> Result<String> {
        todo!()
    }
    /// Notes that the current change relies on the edit that an earlier change made at `address`.
    pub fn share(&mut self, _address: Va) {
        todo!()
    }
    pub fn finish(self) -> Result<Plan> {
        todo!()
    }
}
