//! A rule's assembly: where its text comes from, and what it can name.

use std::borrow::Cow;
use std::ops::Range;

use iced_x86::{Code as Opcode, Instruction, MemoryOperand};
use indexmap::IndexMap;

use crate::error::Place;
use crate::rules::{Assembly, Located, Origin, Rule};
use crate::x86::assemble::{Fault, Scope, assemble, blame_item};
use crate::x86::{Code, Item, Label, Operation, Target};
use crate::{Error, Result, Va};

/// Assembly text that a user wrote.
pub struct Snippet<'a> {
    pub text: Cow<'a, str>,
    home: Home<'a>,
}

enum Home<'a> {
    Rule(&'a Origin),
    File(String),
}

impl<'a> Snippet<'a> {
    pub fn inline(asm: &'a Located<Assembly>) -> Snippet<'a> {
        Snippet { text: Cow::Borrowed(asm), home: Home::Rule(&asm.origin) }
    }

    /// The text of a file that `rule` names.
    pub fn of_file(rule: &Rule, file: &Located<String>) -> Result<Snippet<'a>> {
        let (name, text) = rule.read(file)?;
        Ok(Snippet { text: text.into(), home: Home::File(name) })
    }

    /// The text of the key `asm` or the key `file`, if either is given.
    pub fn read(
        rule: &Rule,
        asm: Option<&'a Located<Assembly>>,
        file: Option<&Located<String>>,
    ) -> Result<Option<Self>> {
        match (asm, file) {
            (Some(_), Some(file)) => Err(file.blame(Error::invalid("this has both `asm` and `file`").help("keep one"))),
            (None, Some(file)) => Snippet::of_file(rule, file).map(Some),
            (asm, None) => Ok(asm.map(Snippet::inline)),
        }
    }

    /// The error, pointing into the file that holds the text.
    pub fn locate(&self, fault: Fault) -> Error {
        fault.at(|line, column| match &self.home {
            Home::Rule(origin) => origin.place_within(line, column),
            Home::File(file) => Place { file: file.clone(), line, column },
        })
    }
}

/// What one rule's assembly is assembled with.
pub struct AsmContext<'a> {
    pub rule: &'a Rule,
    pub image: Option<Range<Va>>,
    /// The rule's imports, data and global labels.
    pub places: IndexMap<String, Target>,
}

impl AsmContext<'_> {
    /// Assembles `snippet`, in which `original` is a name if it is given.
    pub fn assemble(&self, snippet: &Snippet<'_>, original: Option<Target>) -> Result<Code> {
        self.assemble_then(snippet, original, Ok)
    }

    /// As [`AsmContext::assemble`], followed by `finish`, whose error is about the item with the index that it gives.
    pub fn assemble_then(
        &self,
        snippet: &Snippet<'_>,
        original: Option<Target>,
        finish: impl FnOnce(Code) -> Result<Code, (usize, Error)>,
    ) -> Result<Code> {
        let own = original.map(|target| ("original".to_owned(), target)).into_iter().collect();
        let scope = Scope { names: &self.rule.names, image: self.image.clone(), places: &[&own, &self.places] };
        let mut code = assemble(&snippet.text, &scope).map_err(|fault| snippet.locate(fault))?;
        for item in &mut code.items {
            if let Item::Operation(operation) = item {
                self.go_through_import_slot(operation);
            }
        }
        finish(code).map_err(|(index, error)| snippet.locate(blame_item(&snippet.text, &scope, index, error)))
    }

    /// An import's name is its slot's address, so `call Sleep` can only mean `call [Sleep]`.
    fn go_through_import_slot(&self, operation: &mut Operation) {
        let opcode = match operation.instruction {
            direct if direct.is_call_near() => Opcode::Call_rm32,
            direct if direct.is_jmp_short_or_near() => Opcode::Jmp_rm32,
            _ => return,
        };
        let mut imports = self.rule.file.imports.values().flatten();
        if imports.any(|function| self.places.get(function.as_str()) == operation.branch.as_ref()) {
            operation.instruction =
                Instruction::with1(opcode, MemoryOperand::with_displ(0, 4)).expect("it takes memory");
            operation.displacement = operation.branch.take();
        }
    }
}

/// `code` under the global `label`, which follows any alignment that it starts with.
pub fn labelled(label: &str, mut code: Code) -> Code {
    let start = code.items.iter().take_while(|item| matches!(item, Item::Align(_))).count();
    code.items.insert(start, Item::Label(Label::Global(label.into())));
    code
}
