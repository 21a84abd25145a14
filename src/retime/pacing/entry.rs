//! Turns one pacing entry into hooks, and holds the pieces of assembly that all kinds share.

use std::fmt::Display;

use super::scope::{ARGUMENT_COUNT, FIRST_ARGUMENT, Rates, SAVED_REGISTERS, Scope, Sees};
use super::site::{Hook, Site};
use super::{blend, gate, repeat, spread};
use crate::expr::{Call, Expr, Op};
use crate::retime::clock::FRAME;
use crate::rules::pacing::{MemoryRule, PacingRule};
use crate::rules::{Count, Formula, Located, Parsed, Rule, RuleSet};
use crate::x86::formula::Listing;
use crate::{Error, Result};

/// The most that one entry may hold or repeat. Held bytes go on the stack, and must not reach past its guard page.
const MAX_BYTES: u32 = 2048;
const MAX_STRETCHES: u32 = 64;
/// Where a hook keeps the value that eax will have when it returns.
pub const RESULT: &str = "dword ptr [ebp + 28]";

/// What an entry adds to a plan.
#[derive(Default)]
pub struct EntryCode<'a> {
    /// Its assembly.
    pub listing: Listing,
    /// The sites that lead to it.
    pub hooks: Vec<Hook<'a>>,
    /// The labels and sizes of its zeroed data.
    pub variables: Vec<(String, u32)>,
    /// What it means, for the diff.
    pub meaning: Vec<String>,
    /// A routine that puts the game's data back, if a pass ends with it still changed.
    pub undoer: Option<String>,
}

/// Bytes in the game.
pub struct Stretch {
    /// Their address.
    pub at: Expr,
    /// How many.
    pub size: u32,
}

/// An entry whose code is being written.
pub struct Entry<'a, 'b> {
    /// The game's profile.
    pub profile: Option<&'a Rule>,
    /// The name of the entry's rule.
    pub rule: &'a str,
    /// The entry's keys.
    pub keys: &'a Located<PacingRule>,
    /// The names in its formulas.
    pub scope: Scope<'a>,
    /// Ticks to a frame.
    pub ratio: u32,
    /// The code so far.
    pub code: EntryCode<'a>,
    new_label: &'b mut dyn FnMut(&str) -> String,
}

impl<'a> Entry<'a, '_> {
    /// The code for `keys`, or none if it would never act at this rate.
    pub fn lower(
        rules: &'a RuleSet,
        rule: &'a Rule,
        keys: &'a Located<PacingRule>,
        rates: &'a Rates,
        new_label: &mut dyn FnMut(&str) -> String,
    ) -> Result<Option<EntryCode<'a>>> {
        let (profile, scope) = (rules.profile.as_ref(), Scope { names: &rule.names, rates });
        let mut entry =
            Entry { profile, rule: &rule.name, keys, scope, ratio: rule.ratio, code: EntryCode::default(), new_label };
        entry.write().map_err(|error| keys.blame(error))?;
        let is_idle = keys.when.as_ref().is_some_and(|when| entry.scope.never_holds(when));
        Ok((!is_idle).then_some(entry.code))
    }

    fn write(&mut self) -> Result<()> {
        let keys = self.keys;
        let site = Site::of(keys)?;
        check_keys(keys)?;
        match (&keys.spread, &keys.blend) {
            (Some(spread), _) => spread::write(self, site, spread),
            (_, Some(blend)) => blend::write(self, site, blend),
            _ if keys.repeat.is_empty() => gate::write(self, site),
            _ => repeat::write(self, site),
        }
    }

    /// Appends assembly.
    pub fn line(&mut self, text: impl Display) {
        self.code.listing.line(text);
    }

    /// Adds a line to the diff.
    pub fn explain(&mut self, meaning: String) {
        self.code.meaning.push(meaning);
    }

    /// A new local label.
    pub fn local(&mut self) -> String {
        self.code.listing.label()
    }

    /// A new global label, named after the entry and `part`.
    pub fn label(&mut self, part: &str) -> String {
        (self.new_label)(&format!("{} {part}", self.keys.name))
    }

    /// The label of `size` new zeroed bytes.
    pub fn variable(&mut self, part: &str, size: u32) -> String {
        let label = self.label(part);
        self.code.variables.push((label.clone(), size));
        label
    }

    /// Leaves the value of `formula` in eax.
    pub fn evaluate(&mut self, formula: &Formula, sees: Sees) -> Result<()> {
        let value = self.scope.resolve(formula, sees)?;
        self.code.listing.int(&value).map_err(|error| formula.blame(error))
    }

    /// Jumps to `label` if there is a `test` and it is false.
    pub fn unless(&mut self, test: Option<&Formula>, sees: Sees, label: &str) -> Result<()> {
        let Some(test) = test else { return Ok(()) };
        let resolved = self.scope.resolve(test, sees)?;
        self.code.listing.unless(&resolved, label).map_err(|error| test.blame(error))
    }

    /// Makes each of `calls`.
    pub fn call_each(&mut self, calls: &[Located<Parsed<Call>>], sees: Sees) -> Result<()> {
        calls.iter().try_for_each(|call| {
            let resolved = self.scope.expression(&call.0, sees);
            resolved.and_then(|resolved| self.code.listing.int(&resolved)).map_err(|error| call.blame(error))
        })
    }

    /// Starts a hook on `site` that goes straight on while the dword at `flag` is 0, and gives the label to go on to.
    pub fn begin_hook(&mut self, site: Site<'a>, flag: &str) -> String {
        let (label, next) = (self.label("hook"), self.label("next"));
        self.line(format_args!("{label}:\ncmp dword ptr [{flag}], 0\nje {next}"));
        self.code.hooks.push(Hook { site, label, next: next.clone() });
        next
    }

    /// Saves the registers, and points ebp at them. All that a hook keeps lies on the stack, so calls may nest.
    pub fn open_frame(&mut self) {
        self.line("pushad\nmov ebp, esp");
    }

    /// Closes the frame, and lets the call go on.
    pub fn go_on(&mut self, next: &str) {
        self.line(format_args!("popad\njmp {next}"));
    }

    /// Closes the frame, and returns to the game.
    pub fn finish_call(&mut self) {
        match self.keys.pops.0 {
            0 => self.line("popad\nret"),
            pops => self.line(format_args!("popad\nret {pops}")),
        }
    }

    /// Calls `next` with the arguments and all the registers that the game passed, and keeps its result.
    pub fn call_through(&mut self, next: &str) {
        let (size, again) = (4 * ARGUMENT_COUNT, self.local());
        self.line(format_args!("push ebp\nmov ecx, {ARGUMENT_COUNT}\n{again}:"));
        self.line(format_args!("push dword ptr [ebp + 4 * ecx + {}]\ndec ecx\njnz {again}", FIRST_ARGUMENT - 4));
        let registers = (0..).zip(SAVED_REGISTERS).filter(|(_, register)| !matches!(*register, "" | "ebp"));
        for (slot, register) in registers.chain([(2, "ebp")]) {
            self.line(format_args!("mov {register}, dword ptr [ebp + {}]", 4 * slot));
        }
        self.line(format_args!("call {next}\nadd esp, {}\npop ebp", size - self.keys.pops.0));
        self.line(format_args!("mov {RESULT}, eax\nmov dword ptr [ebp + 20], edx"));
    }

    /// Leaves in `register` the mark of the frame that is `later` frames from this one. No frame's mark is 0.
    pub fn frame_mark(&mut self, register: &str, later: i32) {
        self.line(format_args!("mov {register}, dword ptr [{FRAME}]\nadd {register}, {}", later + 1));
    }

    /// Each row of each of `memory`.
    pub fn stretches(&self, memory: &[Located<MemoryRule>]) -> Result<Vec<Stretch>> {
        let (mut stretches, mut bytes) = (Vec::new(), 0_u32);
        for keys in memory {
            let (rows, size) = (keys.rows.map_or(1, |rows| rows.0), keys.size.0);
            let stride = stride(keys.rows.is_some(), keys.stride).map_err(|error| keys.blame(error))?;
            bytes = bytes.saturating_add(rows.saturating_mul(size));
            if rows == 0 || size == 0 || bytes > MAX_BYTES || rows > MAX_STRETCHES - stretches.len() as u32 {
                let error = Error::invalid("this is no memory, or more than one entry can keep");
                return Err(keys.blame(error.help(format!("use 1 to {MAX_BYTES} bytes in up to {MAX_STRETCHES} rows"))));
            }
            let at = self.scope.resolve(&keys.at, Sees::Call)?;
            let row = |row: u32| Expr::binary(Op::Add, at.clone(), Expr::Int(row.wrapping_mul(stride).into()));
            stretches.extend((0..rows).map(|index| Stretch { at: row(index), size }));
        }
        Ok(stretches)
    }
}

/// Assembly that copies `size` bytes from esi to edi.
pub fn copy(size: u32) -> String {
    match size % 4 {
        0 => format!("mov ecx, {}\nrep movs dword ptr [edi], dword ptr [esi]", size / 4),
        _ => format!("mov ecx, {size}\nrep movsb"),
    }
}

/// The distance between rows, which is given exactly where the rows are.
pub fn stride(has_rows: bool, stride: Option<Count>) -> Result<u32> {
    match (has_rows, stride) {
        (true, Some(stride)) => Ok(stride.0),
        (false, None) => Ok(0),
        _ => Err(Error::invalid("`rows` and `stride` go together").help("give both, or neither")),
    }
}

/// `memory` in words.
pub fn describe(memory: &[Located<MemoryRule>]) -> String {
    let describe = |keys: &Located<MemoryRule>| {
        let rows = keys.rows.map(|rows| format!(" in {} rows", rows.0)).unwrap_or_default();
        format!("{} byte{} at {}{rows}", keys.size.0, if keys.size.0 == 1 { "" } else { "s" }, keys.at)
    };
    listed(memory.iter().map(describe))
}

/// `items` with commas between them.
pub fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// Refuses an entry with no kind or two, and keys that its kind would ignore.
fn check_keys(keys: &PacingRule) -> Result<()> {
    let holds = !keys.hold.is_empty() || !keys.set.is_empty() || keys.freeze.is_some();
    let (repeats, blends) = (!keys.repeat.is_empty(), keys.blend.is_some());
    if [keys.skip, holds, repeats, keys.spread.is_some(), blends].iter().filter(|&&given| given).count() != 1 {
        return Err(Error::invalid(format!("`{}` must be of one kind", keys.name))
            .help("give `skip`; or any of `hold`, `set` and `freeze`; or `repeat`, `spread` or `blend`"));
    }
    let gates = (keys.skip || holds, "`skip`, `hold`, `set` or `freeze`");
    for (key, given, (fits, kinds)) in [
        ("when", keys.when.is_some(), gates),
        ("if", keys.condition.is_some(), gates),
        ("returns", keys.returns.is_some(), (keys.skip, "`skip`")),
        ("instead", !keys.instead.is_empty(), (keys.skip, "`skip`")),
        ("only_after", keys.only_after.is_some(), (!keys.instead.is_empty(), "`instead`")),
        ("clear_result", keys.clear_result.is_some(), (holds, "`hold`, `set` or `freeze`")),
        ("ahead", keys.ahead, (repeats || blends, "`repeat` or `blend`")),
    ] {
        if given && !fits {
            return Err(Error::invalid(format!("`{key}` means nothing here")).help(format!("it goes with {kinds}")));
        }
    }
    if keys.pops.0 > 4 * ARGUMENT_COUNT || !keys.pops.0.is_multiple_of(4) {
        return Err(Error::invalid(format!("a function cannot pop {} bytes here", keys.pops.0))
            .help(format!("use a multiple of 4 up to {}", 4 * ARGUMENT_COUNT)));
    }
    Ok(())
}
