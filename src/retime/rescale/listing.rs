//! What `inspect` prints: the rule lines that a function would accept, likeliest first, and its code.

use std::collections::BTreeMap;
use std::fmt::Write;

use iced_x86::{Instruction, MemorySize, OpKind};

use super::find::{Constant, Form, Reading, destinations};
use super::flow::Op;
use super::request::{Request, scalar};
use super::role::{Role, written};
use super::survey::Survey;
use crate::expr::Scalar;
use crate::plan::Builder;
use crate::rules::{RuleSet, Selection};
use crate::x86::decode;
use crate::{Error, Result, Va};

/// How many lines are offered unless all are asked for.
const MAX_OFFERED: usize = 24;

/// Gives the symbol for an address.
pub type NameOf<'a> = &'a dyn Fn(Va) -> Option<String>;

/// What a listing is to show.
pub struct Listing<'a> {
    /// What its lines call the function.
    pub name: &'a str,
    /// The names of callees and globals.
    pub name_of: NameOf<'a>,
    /// The ticks to a frame at which each line must be accepted.
    pub ratio: u32,
    /// Whether to offer every line, and not only the likeliest.
    pub all: bool,
}

/// A rule that matches one constant, and any others that cannot be told from it.
pub(super) struct RuleLine {
    pub address: Va,
    pub role: Role,
    pub text: String,
    /// The same line with addresses for names.
    plain: String,
    rank: Rank,
}

/// How likely a constant is to depend on the frame rate.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// It changes a field from one call to the next.
    Steps,
    /// It tests, sets or scales a field that is stepped.
    OnSteppedField,
    OnField,
    Other,
}

impl Rank {
    fn heading(self) -> &'static str {
        match self {
            Rank::Steps => "What changes a field on each call",
            Rank::OnSteppedField => "What tests, sets or uses those fields",
            Rank::OnField => "Less likely: constants that work on other fields",
            Rank::Other => "Least likely: arguments and other constants",
        }
    }
}

impl Survey<'_> {
    /// A line for each constant, likeliest first, which calls the function `name`.
    pub(super) fn rule_lines(&self, name: &str, name_of: NameOf<'_>) -> Vec<RuleLine> {
        let mut counts: BTreeMap<String, usize> = BTreeMap::new();
        for constant in &self.constants {
            let (narrowings, readings) =
                (narrowings(constant), constant.readings.iter().filter(|it| !it.is_last_resort));
            let mut keys: Vec<String> =
                readings.flat_map(|reading| narrowings.iter().map(|by| keys(reading, *by, &|_| None))).collect();
            keys.sort();
            keys.dedup();
            keys.into_iter().for_each(|keys| *counts.entry(keys).or_default() += 1);
        }
        let stepped: Vec<u32> =
            self.constants.iter().filter(|it| self.steps(it)).filter_map(|it| it.fields.first().copied()).collect();
        let listed = self.constants.iter().flat_map(|it| it.readings.iter().map(move |reading| (it, reading)));
        let lines = listed.filter(|(_, reading)| reading.listed).map(|(constant, reading)| {
            let (narrowing, address) = (narrowings(constant)[0], self.address(constant));
            // Several matches on one field are most often copies that the compiler made, which must change together.
            let which = match counts[&keys(reading, narrowing, &|_| None)] {
                1 => String::new(),
                count if !constant.fields.is_empty() => format!(", count: {count}"),
                _ => format!(", at: {address}"),
            };
            let rank = match () {
                () if self.steps(constant) => Rank::Steps,
                () if constant.fields.iter().any(|field| stepped.contains(field)) => Rank::OnSteppedField,
                () if constant.fields.is_empty() && reading.role != Role::OneIn => Rank::Other,
                () => Rank::OnField,
            };
            let line =
                |name: &str, name_of| format!("- {{ in: {name}, {}{which} }}", keys(reading, narrowing, name_of));
            let (text, plain) = (line(&scalar(name), name_of), line(&self.flow.function.entry.to_string(), &|_| None));
            RuleLine { address, role: reading.role, text, plain, rank }
        });
        let mut lines: Vec<RuleLine> = lines.collect();
        let mut seen = std::collections::HashSet::new();
        lines.retain(|line| seen.insert(line.text.clone()));
        lines.sort_by_key(|line| line.rank);
        lines
    }

    /// Whether a constant takes part in working out a field from its own earlier value.
    fn steps(&self, constant: &Constant) -> bool {
        let flow = &self.flow;
        let is_own = |store: usize| {
            flow.rests_on(flow.nodes[store].inputs[1], |id| {
                matches!(flow.op(id), Op::Load { .. }) && flow.same_place(id, store)
            })
        };
        let is_arithmetic = !matches!(constant.form, Form::Test(_) | Form::Literal(_))
            && constant.readings[0].role != Role::CompareWith;
        let is_step = |other: &Constant| other.node == constant.node && other.readings[0].role == Role::StepOf;
        is_arithmetic
            && (self.constants.iter().any(is_step) || destinations(flow, constant.node).into_iter().any(is_own))
    }

    /// Plans one line by itself.
    fn try_line(&self, line: &str, ratio: u32) -> Result<()> {
        let selection = Selection { rules: Vec::new(), without: Vec::new(), fps: 15 * ratio };
        let text = format!("source_fps: 15\nscale:\n{line}");
        let rules = RuleSet::load_with(&selection, &[("inspect", &text)], self.image)?;
        let rule = &rules.rules[0];
        let mut builder = Builder::new(self.image, selection.fps);
        super::apply(&rule.name, &[(self, &Request::read(rule, &rule.file.scale[0])?)], &mut builder)?;
        builder.finish().map(drop)
    }

    /// YAML: the lines that the function would accept, and then its code in comments.
    pub fn listing(&self, &Listing { name, name_of, ratio, all }: &Listing<'_>) -> String {
        let (mut text, mut lines) = (String::new(), self.rule_lines(name, name_of).into_iter());
        let (mut offered, mut rank) = (0, None);
        while let Some(line) = lines.next().filter(|_| all || offered < MAX_OFFERED) {
            let entry = match self.try_line(&line.plain, ratio) {
                Ok(()) => format!("  {}  # {}\n", line.text, line.address),
                Err(error) => match undecided(&line, &error) {
                    Some(entry) => entry,
                    None => continue,
                },
            };
            if rank.replace(line.rank) != Some(line.rank) {
                let _ = writeln!(text, "  # {}", line.rank.heading());
            }
            text += &entry;
            offered += 1;
            if !all && offered == MAX_OFFERED && lines.len() > 0 {
                let _ = writeln!(text, "  # `--all` tries {} more", lines.len());
            }
        }
        text.push('\n');
        for instruction in &self.flow.function.instructions {
            let notes = self.notes(instruction, name_of);
            let remark = if notes.is_empty() { String::new() } else { format!("  ; {}", notes.join(", ")) };
            let _ = writeln!(text, "# {}  {}{remark}", Va(instruction.ip32()), decode::describe(instruction));
        }
        text
    }

    /// The names of what an instruction refers to, and the floats that it reads or spells out.
    fn notes(&self, instruction: &Instruction, name_of: NameOf<'_>) -> Vec<String> {
        let mut notes = Vec::from_iter(decode::branch_target(instruction).and_then(name_of));
        for kind in instruction.op_kinds() {
            let address = match kind {
                OpKind::Memory => Va(instruction.memory_displacement32()),
                OpKind::Immediate32 => Va(instruction.immediate32()),
                _ => continue,
            };
            let section = self.image.section_at(address);
            notes.extend(section.and_then(|_| name_of(address)));
            let float = match (kind, instruction.memory_size(), section) {
                (OpKind::Memory, MemorySize::Float32, Some(_)) => {
                    Scalar::F32.read(self.image.bytes_from(address)).map(|it| it.float())
                }
                (OpKind::Memory, MemorySize::Float64, Some(_)) => {
                    Scalar::F64.read(self.image.bytes_from(address)).map(|it| it.float())
                }
                (OpKind::Immediate32, _, None) => {
                    Some(f32::from_bits(address.0).into()).filter(|it: &f64| (1e-4..1e7).contains(&it.abs()))
                }
                _ => None,
            };
            let remark = if section.is_some_and(|it| it.writable) { " at first" } else { "" };
            notes.extend(float.map(|float| format!("{:?}{remark}", float as f32)));
        }
        notes
    }
}

/// A line that the code leaves open, as a comment with the reason and the keys that settle it.
fn undecided(line: &RuleLine, error: &Error) -> Option<String> {
    let common = line.plain.trim_end_matches(" }");
    let readings = error.help.as_ref()?.lines().filter_map(|reading| reading.trim().strip_prefix(common));
    let readings: String = readings.map(|rest| format!("  # {}{rest}\n", line.text.trim_end_matches(" }"))).collect();
    let reasons = error.message.lines().skip(usize::from(error.message.contains('\n')));
    let reasons: String = reasons.map(|reason| format!("  # Unclear: {}\n", reason.trim())).collect();
    (!readings.is_empty()).then(|| reasons + &readings)
}

/// The fields or callees that a rule could be narrowed to, best first, and lastly none.
fn narrowings(constant: &Constant) -> Vec<Option<u32>> {
    let callees = match &constant.form {
        Form::Literal(literal) => &literal.callees[..],
        _ => &[],
    };
    constant.fields.iter().copied().chain(callees.iter().map(|callee| callee.0)).map(Some).chain([None]).collect()
}

/// A field's offset or a global's address, as a rule writes it.
pub(super) fn offset(field: u32) -> String {
    if field.cast_signed() < 0 { field.cast_signed().to_string() } else { Va(field).to_string() }
}

fn keys(reading: &Reading, narrowing: Option<u32>, name_of: NameOf<'_>) -> String {
    let narrowing = narrowing.map(|by| name_of(Va(by)).map_or_else(|| offset(by), |name| scalar(&name)));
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
