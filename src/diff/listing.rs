//! Disassembles bytes into rows, and aligns the rows before an edit with those after it.

use std::collections::BTreeMap;

use iced_x86::{Formatter, FormatterOutput, FormatterTextKind, Instruction, IntelFormatter, NumberKind};
use serde::Serialize;
use similar::{Algorithm, ChangeTag};

use super::{Role, Segment};
use crate::Va;
use crate::pe::Image;
use crate::plan::Edit;
use crate::x86::decode;

/// An address further than this past a symbol probably has nothing to do with it.
const SYMBOL_REACH: u32 = 0x1000;
const DATA_ROW: usize = 8;

/// Whether a row is in the exe before the patch, after it, or both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    /// Only before.
    Removed,
    /// Only after.
    Added,
    /// Both.
    Kept,
}

/// An instruction, or a few bytes of data.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    /// Whether it is there before, after, or both.
    pub mark: Mark,
    /// Where it is; after the patch, for one that is kept.
    pub address: Va,
    /// The symbol at that address.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// Its bytes, in hexadecimal.
    pub bytes: String,
    /// Its assembly text.
    pub text: String,
    /// The same text, in parts that each have a role.
    pub segments: Vec<Segment>,
}

pub(super) struct Lister<'a> {
    image: &'a Image,
    symbols: &'a BTreeMap<Va, String>,
    formatter: IntelFormatter,
}

impl<'a> Lister<'a> {
    pub fn new(image: &'a Image, symbols: &'a BTreeMap<Va, String>) -> Lister<'a> {
        Lister { image, symbols, formatter: decode::formatter() }
    }

    pub fn location(&self, address: Va) -> Option<String> {
        let (&start, name) = self.symbols.range(..=address).next_back()?;
        match address - start {
            0 => Some(name.clone()),
            distance => (distance < SYMBOL_REACH).then(|| format!("{name}+0x{distance:X}")),
        }
    }

    pub fn before_and_after(&mut self, edit: &Edit) -> Vec<Row> {
        let is_code = decode::is_code(self.image, edit.address);
        let old = self.rows(edit.address, &edit.old, is_code, Mark::Removed);
        let new = self.rows(edit.address, &edit.new, is_code, Mark::Added);
        let keys = |rows: &[Row]| rows.iter().map(|row| (row.text.clone(), row.bytes.len())).collect::<Vec<_>>();
        let (old_keys, new_keys) = (keys(&old), keys(&new));
        let steps = similar::capture_diff_slices(Algorithm::Patience, &old_keys, &new_keys);
        let mut rows = Vec::new();
        for change in steps.iter().flat_map(|step| step.iter_changes(&old_keys, &new_keys)) {
            let after = change.new_index().map(|index| &new[index]);
            let row = after.or(change.old_index().map(|index| &old[index])).expect("a row is on one side or both");
            let mark = if change.tag() == ChangeTag::Equal { Mark::Kept } else { row.mark };
            rows.push(Row { mark, ..row.clone() });
        }
        rows
    }

    /// `bytes` as instructions if they are whole ones, and as data otherwise.
    pub fn rows(&mut self, start: Va, bytes: &[u8], is_code: bool, mark: Mark) -> Vec<Row> {
        let parts: Vec<_> = match is_code.then(|| decode::all(bytes, start)).flatten() {
            None => bytes.chunks(DATA_ROW).map(|chunk| (chunk.len(), data(chunk))).collect(),
            Some(instructions) => {
                // The padding after a jump is one row, however long.
                let runs = instructions.chunk_by(|a, b| a.len() == 1 && decode::is_filler(a) && a == b);
                runs.map(|run| (run.len() * run[0].len(), self.instruction(&run[0], run.len()))).collect()
            }
        };
        let mut offset = 0;
        let row = |(length, segments): (usize, Vec<Segment>)| {
            let address = start + offset as u32;
            offset += length;
            let text = segments.iter().map(|segment| segment.text.as_str()).collect();
            let label = self.symbols.get(&address).cloned();
            Row { mark, address, label, bytes: hex(&bytes[offset - length..offset]), text, segments }
        };
        parts.into_iter().map(row).collect()
    }

    fn instruction(&mut self, instruction: &Instruction, times: usize) -> Vec<Segment> {
        let mut output = Output { symbols: self.symbols, lowest: self.image.range().start, segments: Vec::new() };
        self.formatter.format(instruction, &mut output);
        output.segments.extend((times > 1).then(|| Segment::new(Role::Note, format!(" ; {times} times"))));
        output.segments
    }
}

/// `56 8B 74`.
pub(super) fn hex(bytes: &[u8]) -> String {
    let digit = |value: u8| char::from(b"0123456789ABCDEF"[usize::from(value)]);
    bytes.iter().flat_map(|byte| [' ', digit(byte >> 4), digit(byte & 15)]).skip(1).collect()
}

fn data(bytes: &[u8]) -> Vec<Segment> {
    let values: Vec<_> = bytes.iter().map(|byte| format!("0x{byte:02X}")).collect();
    vec![Segment::new(Role::Mnemonic, "db "), Segment::new(Role::Number, values.join(", "))]
}

struct Output<'a> {
    symbols: &'a BTreeMap<Va, String>,
    /// A number below the exe's base is no address, even if a symbol has that value.
    lowest: Va,
    segments: Vec<Segment>,
}

impl FormatterOutput for Output<'_> {
    fn write(&mut self, text: &str, kind: FormatterTextKind) {
        let role = match kind {
            FormatterTextKind::Mnemonic | FormatterTextKind::Prefix => Role::Mnemonic,
            FormatterTextKind::Register => Role::Register,
            _ => Role::Plain,
        };
        match self.segments.last_mut() {
            Some(last) if last.role == role => last.text.push_str(text),
            _ => self.segments.push(Segment::new(role, text)),
        }
    }

    fn write_number(
        &mut self,
        _: &Instruction,
        _: u32,
        _: Option<u32>,
        text: &str,
        value: u64,
        _: NumberKind,
        _: FormatterTextKind,
    ) {
        let address = u32::try_from(value).map(Va).ok().filter(|&address| address >= self.lowest);
        self.segments.push(match address.and_then(|address| self.symbols.get(&address)) {
            Some(name) => Segment::new(Role::Symbol, name),
            None => Segment::new(Role::Number, text),
        });
    }
}
