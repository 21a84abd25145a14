//! What every kind of pacing entry uses to write its hooks.

use std::fmt::Display;

use super::scope::{CALL, Scope, Sees};
use crate::expr::{Call, Expr};
use crate::intercept::{self, Site, recovery};
use crate::plan::Builder;
use crate::retime::clock::{Clock, FRAME};
use crate::retime::packets::Blender;
use crate::rules::pacing::{MemoryRule, PacingRule};
use crate::rules::{Count, Formula, Located, Parsed, Rule, RuleSet, Signature};
use crate::x86::formula::Listing;
use crate::{Error, Result, Va};

/// The most that one entry may hold or repeat. Held bytes go on the stack, and must not reach past its guard page.
const MAX_BYTES: u32 = 2048;
const MAX_STRETCHES: u32 = 64;

/// Bytes in the game.
pub struct Stretch {
    /// Their address.
    pub at: Expr,
    /// How many.
    pub size: u32,
}

/// An entry whose code is being written.
pub struct Writer<'a, 'b, 'c> {
    /// The game's profile.
    pub profile: Option<&'a Rule>,
    /// Whether packets are blended, so that the scene may lag.
    pub may_lag: bool,
    /// The entry's rule.
    pub rule: &'a Rule,
    /// The entry's keys.
    pub keys: &'a Located<PacingRule>,
    /// The names in its formulas.
    pub scope: Scope<'a>,
    /// How the function at its site returns.
    pub signature: Signature,
    /// The plan that it goes into. There is none when the entry is only checked.
    pub builder: Option<&'b mut Builder<'c>>,
    /// Its assembly so far.
    pub listing: Listing,
    /// What it means, for the diff.
    pub meaning: Vec<String>,
    /// Assembly that puts the game's data back, if a pass ends with it still changed.
    pub undoer: Option<String>,
}

impl<'a, 'b, 'c> Writer<'a, 'b, 'c> {
    /// With nothing written.
    pub fn new(
        rules: &'a RuleSet,
        rule: &'a Rule,
        keys: &'a Located<PacingRule>,
        scope: Scope<'a>,
        builder: Option<&'b mut Builder<'c>>,
    ) -> Self {
        let (signature, listing, meaning, undoer) = Default::default();
        let may_lag = scope.rates.clock == Clock::default() && Blender::of(rules).is_some();
        Writer {
            profile: rules.profile.as_ref(),
            may_lag,
            rule,
            keys,
            scope,
            signature,
            builder,
            listing,
            meaning,
            undoer,
        }
    }

    /// Looks up how the function at `site` returns.
    pub fn learn_signature(&mut self, site: Site) -> Result<()> {
        let function = self.builder.as_ref().and_then(|builder| site.function(builder));
        self.signature = intercept::signature(self.rule, self.profile, function, self.keys.pops)?;
        Ok(())
    }

    /// Appends assembly.
    pub fn line(&mut self, text: impl Display) {
        self.listing.line(text);
    }

    /// A new global label, named after the entry and `part`.
    pub fn label(&mut self, part: &str) -> String {
        let stem = format!("{} {part}", self.keys.name);
        self.builder.as_mut().map_or_else(String::new, |builder| builder.label(&stem))
    }

    /// The label of `size` new zeroed bytes.
    pub fn variable(&mut self, part: &str, size: u32) -> String {
        let label = self.label(part);
        self.builder.iter_mut().for_each(|builder| builder.reserve(&label, size));
        label
    }

    /// The address that `formula` gives in the exe.
    pub fn address(&self, formula: &Formula) -> Result<Va> {
        match &self.builder {
            Some(builder) => builder.address(&self.rule.names, formula),
            None => self.rule.names.resolve(formula, |_| None).map(|_| Va::default()),
        }
    }

    /// Starts a hook on `site` that goes straight on while the dword at `flag` is 0, and gives the label to go on to.
    pub fn begin_hook(&mut self, site: Site, flag: &str) -> Result<String> {
        let label = self.label("hook");
        let next = self.builder.as_mut().map(|builder| site.attach(builder, &label)).transpose()?.unwrap_or_default();
        self.line(format_args!("{label}:\ncmp dword ptr [{flag}], 0\nje {next}"));
        Ok(next)
    }

    /// Leaves the value of `formula` in eax.
    pub fn evaluate(&mut self, formula: &Formula, sees: Sees) -> Result<()> {
        let value = self.scope.resolve(formula, sees)?;
        self.listing.int(&value).map_err(|error| formula.blame(error))
    }

    /// Leaves in eax a hash of `values`, or the value itself if there is one.
    pub fn hash(&mut self, values: &[Formula], sees: Sees) -> Result<()> {
        for (index, value) in values.iter().enumerate() {
            if index > 0 {
                self.line("imul eax, eax, 0x61C88647\nrol eax, 15\npush eax");
            }
            self.evaluate(value, sees)?;
            if index > 0 {
                self.line("pop ecx\nadd eax, ecx");
            }
        }
        Ok(())
    }

    /// Jumps to `label` if there is a `test` and it is false.
    pub fn unless(&mut self, test: Option<&Formula>, sees: Sees, label: &str) -> Result<()> {
        let Some(test) = test else { return Ok(()) };
        let resolved = self.scope.resolve(test, sees)?;
        self.listing.unless(&resolved, label).map_err(|error| test.blame(error))
    }

    /// Makes `call`.
    pub fn call(&mut self, call: &Located<Parsed<Call>>, sees: Sees) -> Result<()> {
        let resolved = self.scope.expression(&call.0, sees);
        resolved.and_then(|resolved| self.listing.int(&resolved)).map_err(|error| call.blame(error))
    }

    /// Runs what `body` writes so that a fault in it only ends it, with 0 in eax. It keeps ebx and ebp.
    pub fn guarded(&mut self, body: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let [routine, past] = self.listing.labels();
        self.line(format_args!("{}\njmp {past}\n{routine}:", recovery::guarded_call(&routine, &self.rule.name)));
        body(self)?;
        self.line(format_args!("ret\n{past}:"));
        Ok(())
    }

    /// Calls `next` as the game would have.
    pub fn call_through(&mut self, next: &str) -> Result<()> {
        CALL.call_through(&mut self.listing, next, self.signature)
    }

    /// Leaves in eax the mark of the frame that is `later` frames from this one. No frame's mark is 0.
    pub fn frame_mark(&mut self, later: i32) {
        self.line(format_args!("mov eax, dword ptr [{FRAME}]\nadd eax, {}", later + 1));
    }

    fn fixed_rows(&self, keys: &MemoryRule) -> Result<u32> {
        let Some(rows) = &keys.rows else { return Ok(1) };
        self.scope.resolve(rows, Sees::Call)?;
        self.scope.constant(rows).map(|rows| rows.address().0).ok_or_else(|| {
            rows.blame(Error::invalid("only `hold` can read its `rows` from the game").help("give a number"))
        })
    }

    /// Each row of each of `memory`.
    pub fn stretches(&self, memory: &[Located<MemoryRule>]) -> Result<Vec<Stretch>> {
        let (mut stretches, mut bytes) = (Vec::new(), 0_u32);
        for keys in memory {
            let (rows, size) = (self.fixed_rows(keys)?, keys.size.0);
            let stride = stride(keys.rows.is_some(), keys.stride).map_err(|error| keys.blame(error))?;
            bytes = bytes.saturating_add(rows.saturating_mul(size));
            if rows == 0 || size == 0 || bytes > MAX_BYTES || rows > MAX_STRETCHES - stretches.len() as u32 {
                let error = Error::invalid("this is no memory, or more than one entry can keep");
                return Err(keys.blame(error.help(format!("use 1 to {MAX_BYTES} bytes in up to {MAX_STRETCHES} rows"))));
            }
            let at = self.scope.resolve(&keys.at, Sees::Call)?;
            let row = |row: u32| at.clone().plus(row.wrapping_mul(stride));
            stretches.extend((0..rows).map(|index| Stretch { at: row(index), size }));
        }
        Ok(stretches)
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
        let rows = keys.rows.as_ref().map(|rows| format!(" in {rows} rows")).unwrap_or_default();
        format!("{} byte{} at {}{rows}", keys.size.0, if keys.size.0 == 1 { "" } else { "s" }, keys.at)
    };
    listed(memory.iter().map(describe))
}

/// `items` with commas between them.
pub fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
