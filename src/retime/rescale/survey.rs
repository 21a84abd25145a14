//! A function with the constants that `scale` rules can match in it.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::find::{self, Constant, Form, Reading, Stride};
use super::flow::Flow;
use super::role::{Role, written};
use crate::pe::Image;
use crate::x86::decode;
use crate::{Result, Va};

/// A function and its constants.
pub struct Survey {
    pub(super) flow: Flow,
    pub(super) constants: Vec<Constant>,
    pub(super) strides: Vec<Stride>,
}

/// A rule that matches one constant, and any others that cannot be told from it.
pub(super) struct RuleLine {
    pub address: Va,
    pub role: Role,
    pub text: String,
}

impl Survey {
    /// Reads the function at `entry`.
    pub fn at(image: &Image, entry: Va) -> Result<Survey> {
        let flow = Flow::at(image, entry)?;
        let (mut constants, strides) = find::constants(&flow);
        for reading in constants.iter_mut().flat_map(|constant| &mut constant.readings) {
            let is_address = image.section_at(Va(reading.number as u32)).is_some();
            reading.listed &= !(is_address && matches!(reading.role, Role::Argument | Role::SetTo));
        }
        Ok(Survey { flow, constants, strides })
    }

    pub(super) fn address(&self, constant: &Constant) -> Va {
        Va(self.flow.instruction(constant.node).ip32())
    }

    /// A line for each constant, which calls the function `name`.
    pub(super) fn rule_lines(&self, name: &str) -> impl Iterator<Item = RuleLine> {
        let mut counts: BTreeMap<String, usize> = BTreeMap::new();
        for constant in &self.constants {
            let narrowings = narrowings(constant);
            let mut keys: Vec<String> =
                constant.readings.iter().flat_map(|reading| narrowings.iter().map(|by| keys(reading, *by))).collect();
            keys.sort();
            keys.dedup();
            keys.into_iter().for_each(|keys| *counts.entry(keys).or_default() += 1);
        }
        let listed = self.constants.iter().flat_map(|it| it.readings.iter().map(move |reading| (it, reading)));
        let name = if name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            name.to_owned()
        } else {
            format!("{name:?}")
        };
        listed.filter(|(_, reading)| reading.listed).map(move |(constant, reading)| {
            let keys = keys(reading, narrowings(constant)[0]);
            let count = Some(counts[&keys]).filter(|&count| count > 1).map(|count| format!(", count: {count}"));
            let text = format!("- {{ in: {name}, {keys}{} }}", count.unwrap_or_default());
            RuleLine { address: self.address(constant), role: reading.role, text }
        })
    }

    /// The disassembly, with each constant as a rule under its instruction. `name_of` names call targets.
    pub fn listing(&self, name: &str, name_of: impl Fn(Va) -> Option<String>) -> String {
        let callees: BTreeMap<Va, Va> = self.flow.function.calls().collect();
        let mut lines = self.rule_lines(name).peekable();
        let mut text = String::new();
        for instruction in &self.flow.function.instructions {
            let address = Va(instruction.ip32());
            let callee = callees.get(&address).and_then(|&callee| name_of(callee)).map(|name| format!("  ; {name}"));
            let _ = writeln!(text, "# {address}  {}{}", decode::describe(instruction), callee.unwrap_or_default());
            while let Some(line) = lines.next_if(|line| line.address == address) {
                let _ = writeln!(text, "  {}", line.text);
            }
        }
        text
    }
}

/// The fields or callees that a rule could be narrowed to, best first, and lastly none.
fn narrowings(constant: &Constant) -> Vec<Option<u32>> {
    let callees = match &constant.form {
        Form::Literal(literal) => &literal.callees[..],
        _ => &[],
    };
    constant.fields.iter().copied().chain(callees.iter().map(|callee| callee.0)).map(Some).chain([None]).collect()
}

fn keys(reading: &Reading, narrowing: Option<u32>) -> String {
    let narrowing =
        narrowing.map(|by| if by.cast_signed() < 0 { by.cast_signed().to_string() } else { Va(by).to_string() });
    // A rule's integers wrap at 32 bits, so 0xFFFF0000 and -65536 are one number.
    let wraps = reading.number.fract() == 0.0 && (31f64.exp2()..32f64.exp2()).contains(&reading.number);
    let (key, number) = (reading.role.key(), written(reading.number - if wraps { 32f64.exp2() } else { 0.0 }));
    match (reading.role, narrowing) {
        (Role::StepOf | Role::Counter, field) => format!("{key}: {}", field.unwrap_or_default()),
        (Role::Argument, Some(callee)) => format!("{key}: {number}, of: {callee}"),
        (_, Some(field)) => format!("{key}: {number}, field: {field}"),
        (_, None) => format!("{key}: {number}"),
    }
}
