//! Checks what rules expect of the exe, by what its code does.

use std::collections::{BTreeMap, BTreeSet};

use iced_x86::{FlowControl, Instruction};

use crate::expr::Value;
use crate::pe::Image;
use crate::plan::Builder;
use crate::rules::hooks::Pattern;
use crate::rules::profile::ExpectRule;
use crate::rules::{Formula, Located, Rule};
use crate::x86::decode;
use crate::x86::function::Function;
use crate::{Error, Result, Va};

const CALL: u8 = 0xE8;
const JUMP: u8 = 0xE9;
const MAX_LISTED: usize = 12;
const HELPER_DEPTH: u32 = 2;

enum Subject<'a> {
    Instruction(&'a Formula),
    Function(&'a Formula),
    Value(&'a Formula, &'a Formula),
    Entry(&'a Formula),
}

/// Checks each expectation of `rule` on the builder's exe.
pub(super) fn hold(rule: &Rule, builder: &mut Builder<'_>) {
    let checker = Checker { rule, image: builder.image };
    for expectation in &rule.file.expect {
        builder.attempt(&rule.name, |builder| {
            checker.hold(expectation, builder).map_err(|error| expectation.blame(error))
        });
    }
}

pub(super) fn check(rule: &Rule) -> Result<()> {
    for expectation in &rule.file.expect {
        subject(expectation)?;
        let ExpectRule { at, within, value, is, function, calls, uses, bytes: _ } = &expectation.value;
        for formula in [at, within, value, is, function].into_iter().flatten().chain(calls.iter()).chain(uses.iter()) {
            rule.names.resolve(formula, |_| None)?;
        }
    }
    Ok(())
}

fn subject(expectation: &Located<ExpectRule>) -> Result<Subject<'_>> {
    let ExpectRule { at, within, value, is, function, calls, uses, bytes } = &expectation.value;
    let about_code = !(calls.is_empty() && uses.is_empty());
    match (at, within, value, is, function) {
        (Some(at), None, None, None, None) if about_code || bytes.is_some() => Ok(Subject::Instruction(at)),
        (None, Some(within), None, None, None) if about_code && bytes.is_none() => Ok(Subject::Function(within)),
        (None, None, Some(value), Some(is), None) if !about_code && bytes.is_none() => Ok(Subject::Value(value, is)),
        (None, None, None, None, Some(entry)) if !about_code && bytes.is_none() => Ok(Subject::Entry(entry)),
        _ => Err(expectation.blame(Error::invalid("these keys do not make an expectation").help(
            "give `at` with `calls`, `uses` or `bytes`; `in` with `calls` or `uses`; `value` with `is`; or `function`",
        ))),
    }
}

struct Checker<'a> {
    rule: &'a Rule,
    image: &'a Image,
}

impl Checker<'_> {
    fn hold(&self, expectation: &Located<ExpectRule>, builder: &mut Builder<'_>) -> Result<()> {
        let subject = subject(expectation)?;
        let (Subject::Instruction(about) | Subject::Function(about) | Subject::Value(about, _) | Subject::Entry(about)) =
            subject;
        builder.begin_check(&self.rule.name, &about.text, &expectation.origin);
        let mut site = || self.value(about).map(Value::address).inspect(|&site| builder.visit(site));
        let (what, code) = match subject {
            Subject::Value(value, is) => return self.equal(value, is),
            Subject::Entry(_) => return site().and_then(|entry| self.is_entry(entry, builder)),
            Subject::Function(_) => {
                let entry = site()?;
                (format!("the function {}", self.named(entry)), Function::at(self.image, entry)?)
            }
            Subject::Instruction(_) => {
                let at = site()?;
                self.bytes(at, expectation)?;
                if expectation.bytes.is_some() {
                    builder.vouch_for(at);
                }
                let instruction = decode::at(self.image, at);
                let shown = instruction.as_ref().map_or("no code".to_owned(), decode::describe);
                let code = Function { entry: at, instructions: Vec::from_iter(instruction), cases: BTreeMap::new() };
                (format!("the instruction at {} ({shown})", self.named(at)), code)
            }
        };
        let (mut callees, mut used) = self.reach(&code);
        let holds = |callees: &_, used: &_| {
            self.among(&what, "call", &expectation.calls, callees)?;
            self.among(&what, "use", &expectation.uses, used)
        };
        let Err(unmet) = holds(&callees, &used) else { return Ok(()) };
        // Documentation seldom says which of a function's work its compiler left in helpers.
        let mut visited = BTreeSet::new();
        for _ in expectation.within.iter().flat_map(|_| 0..HELPER_DEPTH) {
            let helpers: Vec<_> = callees.iter().copied().filter(|&callee| visited.insert(callee)).collect();
            for helper in helpers.into_iter().filter_map(|entry| Function::at(self.image, entry).ok()) {
                let (more_callees, more_used) = self.reach(&helper);
                callees.extend(more_callees);
                used.extend(more_used);
            }
            if holds(&callees, &used).is_ok() {
                return Ok(());
            }
        }
        Err(unmet)
    }

    /// A function that runs is called, jumped to, or has its address taken somewhere.
    fn is_entry(&self, entry: Va, builder: &mut Builder<'_>) -> Result<()> {
        let is_branched_to = || {
            self.image.sections().iter().filter(|section| section.executable).any(|section| {
                let code = self.image.bytes_from(section.range.start);
                memchr::memchr2_iter(CALL, JUMP, code).any(|at| {
                    let next = section.range.start + (at as u32 + 5);
                    code.get(at + 1..at + 5) == Some(&entry.0.wrapping_sub(next.0).to_le_bytes())
                })
            })
        };
        let is_pointed_at = || memchr::memmem::find(self.image.bytes(), &entry.0.to_le_bytes()).is_some();
        if !decode::is_code(self.image, entry) || !(is_branched_to() || is_pointed_at()) {
            return Err(self.unmet(format!("nothing calls {}, or holds its address", self.named(entry))));
        }
        builder.vouch_for(entry);
        Ok(())
    }

    /// What `code` calls, and the addresses that it names.
    fn reach(&self, code: &Function) -> (BTreeSet<Va>, BTreeSet<Va>) {
        let used = code.references().filter(|address| self.image.range().contains(address)).collect();
        (self.callees(code, &used), used)
    }

    fn equal(&self, value: &Formula, is: &Formula) -> Result<()> {
        let shown = |value: Value| match value {
            Value::Int(number) if number > 0xFFFF => self.named(value.address()),
            _ => value.to_string(),
        };
        let (found, wanted) = (self.value(value)?, self.value(is)?);
        // Floats are compared in single precision, so that `f32[x]` can equal 0.1.
        let equal = match (found, wanted) {
            (Value::Int(a), Value::Int(b)) => a == b,
            _ => found.float() as f32 == wanted.float() as f32,
        };
        if equal {
            return Ok(());
        }
        Err(self.unmet(format!("`{value}` is {}, not {}", shown(found), shown(wanted))))
    }

    fn bytes(&self, at: Va, expectation: &ExpectRule) -> Result<()> {
        let Some(pattern) = &expectation.bytes else { return Ok(()) };
        let held = self.image.bytes_from(at);
        let differs = |(index, wanted): (usize, &Option<u8>)| {
            held.get(index).is_none_or(|&byte| wanted.is_some_and(|wanted| wanted != byte)).then_some(index)
        };
        let Some(index) = pattern.0.iter().enumerate().find_map(differs) else { return Ok(()) };
        let wanted = Pattern(pattern.0[index..].iter().take(MAX_LISTED).copied().collect());
        let found = Pattern(held.iter().skip(index).take(wanted.0.len()).copied().map(Some).collect());
        let found = if found.0.is_empty() { "nothing".to_owned() } else { found.to_string() };
        Err(self.unmet(format!("the file holds {found} at {}, not {wanted}", self.named(at + index as u32))))
    }

    /// What `code` calls directly, through a linker's jump stub, or through a pointer that it loads.
    fn callees(&self, code: &Function, used: &BTreeSet<Va>) -> BTreeSet<Va> {
        let mut callees: BTreeSet<_> = code.calls().map(|(_, callee)| callee).collect();
        let stubs =
            callees.iter().filter_map(|&callee| decode::at(self.image, callee)).filter(Instruction::is_jmp_near);
        let mut indirect: Vec<_> = stubs.map(|stub| Va(stub.near_branch32())).collect();
        if code.instructions.iter().any(|instruction| instruction.flow_control() == FlowControl::IndirectCall) {
            let is_import = |address| self.image.imports().iter().any(|import| import.slot == address);
            indirect.extend(used.iter().filter(|&&address| decode::is_code(self.image, address) || is_import(address)));
        }
        callees.extend(indirect);
        callees
    }

    fn among(&self, what: &str, verb: &str, wanted: &[Formula], found: &BTreeSet<Va>) -> Result<()> {
        for formula in wanted {
            let address = self.value(formula)?.address();
            if !found.contains(&address) {
                let mut listed: Vec<_> = found.iter().take(MAX_LISTED).map(|&each| self.named(each)).collect();
                listed.extend((found.len() > MAX_LISTED).then(|| format!("{} more", found.len() - MAX_LISTED)));
                let listed = if listed.is_empty() { "nothing".to_owned() } else { listed.join(", ") };
                return Err(self.unmet(format!("{what} does not {verb} {}; it {verb}s {listed}", self.named(address))));
            }
        }
        Ok(())
    }

    fn unmet(&self, finding: String) -> Error {
        Error::refused(format!("this exe is not as `{}` expects: {finding}", self.rule.name))
            .help("it is another build, or another mod has changed it; start from an unmodified exe")
    }

    fn value(&self, formula: &Formula) -> Result<Value> {
        self.rule.names.resolve(formula, |_| None)?.eval(self.image).map_err(|error| formula.blame(error))
    }

    fn named(&self, address: Va) -> String {
        self.rule.names.name_of(address).map_or_else(|| address.to_string(), |name| format!("{name} {address}"))
    }
}
