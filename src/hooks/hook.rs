//! The entries of `hooks`.

use std::collections::hash_map::{Entry, HashMap};

use iced_x86::{Code as Opcode, Register};

use super::guard::{Role, guard};
use super::site::{Expectation, Site};
use super::snippet::{Snippet, Workshop};
use super::{after, labelled};
use crate::plan::Builder;
use crate::rules::Located;
use crate::rules::hooks::{HookRule, State};
use crate::x86::{Code, Operation, Target, decode};
use crate::{Error, Result, Va};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum When {
    At,
    After,
    InsteadOf,
    InsteadOfCall,
}

/// A hook whose keys go together.
struct Hook<'a> {
    rule: &'a HookRule,
    when: When,
    site: Site<'a>,
    expectation: Option<Expectation<'a>>,
    snippet: Snippet<'a>,
}

impl<'a> Hook<'a> {
    fn read(workshop: &Workshop<'_>, rule: &'a Located<HookRule>) -> Result<Hook<'a>> {
        let keys = [
            (When::At, &rule.at),
            (When::After, &rule.after),
            (When::InsteadOf, &rule.instead_of),
            (When::InsteadOfCall, &rule.instead_of_call),
        ];
        let mut given = keys.into_iter().filter(|(_, address)| address.is_some());
        let (when, address) = match (given.next(), given.next()) {
            (Some((when, address)), None) => (when, address.as_ref()),
            (None, _) if rule.pattern.is_some() => (When::At, None),
            _ => {
                let error = Error::invalid("a hook has one place");
                return Err(rule.blame(error.help("give one of `at`, `after`, `instead_of` and `instead_of_call`")));
            }
        };
        let snippet = Snippet::read(workshop.rule, rule.asm.as_ref(), rule.file.as_ref())?
            .ok_or_else(|| rule.blame(Error::invalid("this hook has no assembly").help("add `asm` or `file`")))?;
        let expectation = Expectation::read(workshop, rule.expect.as_ref(), rule.expect_bytes.as_ref())?;
        Ok(Hook { rule, when, site: Site { address, pattern: rule.pattern.as_ref() }, expectation, snippet })
    }

    /// Its assembly, made to keep what it should.
    fn code(&self, workshop: &Workshop<'_>, original: Option<Target>) -> Result<Code> {
        let role = match self.when {
            When::At => Role::Insert,
            When::After => Role::OnReturn { gap: after::FRAME_SIZE },
            When::InsteadOf | When::InsteadOfCall => Role::Function,
        };
        workshop.assemble_then(&self.snippet, original, |code| guard(code, role, self.rule.changes.as_deref()))
    }

    fn meaning(&self, address: Va) -> String {
        let when = match self.when {
            When::At => "before the instruction",
            When::After => "after the function",
            When::InsteadOf => "instead of the function",
            When::InsteadOfCall => "instead of the call",
        };
        let changes: Vec<_> = self.rule.changes.iter().flatten().map(|it| format!("{it:?}").to_lowercase()).collect();
        let effect =
            if changes.is_empty() { "keeps registers and flags" } else { &format!("changes {}", changes.join(", ")) };
        format!("a hook runs {when} at {address}, and {effect}")
    }
}

/// The guarded code of the hooks so far. One text is often put on many sites.
#[derive(Default)]
struct Assembled(HashMap<(String, When, Option<Vec<State>>), Code>);

impl Assembled {
    fn code(&mut self, workshop: &Workshop<'_>, hook: &Hook<'_>) -> Result<Code> {
        Ok(match self.0.entry((hook.snippet.text.to_string(), hook.when, hook.rule.changes.clone())) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => new.insert(hook.code(workshop, None)?).clone(),
        })
    }
}

pub fn check(workshop: &Workshop<'_>) -> Result<()> {
    let mut assembled = Assembled::default();
    for rule in &workshop.rule.file.hooks {
        let hook = Hook::read(workshop, rule)?;
        hook.site.check(&workshop.rule.names)?;
        match hook.when {
            When::At | When::After => assembled.code(workshop, &hook)?,
            When::InsteadOf | When::InsteadOfCall => hook.code(workshop, Some(Target::Game(Va::default())))?,
        };
    }
    Ok(())
}

pub fn plan(workshop: &Workshop<'_>, builder: &mut Builder<'_>) {
    let mut assembled = Assembled::default();
    for rule in &workshop.rule.file.hooks {
        builder.attempt(&workshop.rule.name, |builder| add(workshop, rule, &mut assembled, builder));
    }
}

fn add(
    workshop: &Workshop<'_>,
    rule: &Located<HookRule>,
    assembled: &mut Assembled,
    builder: &mut Builder<'_>,
) -> Result<()> {
    let hook = Hook::read(workshop, rule)?;
    builder.begin(&workshop.rule.name, hook.site.subject(), &rule.origin);
    let address = hook.site.find(&workshop.rule.names, builder, false)?;
    if let Some(expectation) = &hook.expectation {
        builder.visit(address);
        expectation.check(builder.image, address)?;
    }
    rule.description.iter().for_each(|description| builder.explain(description));
    builder.explain(hook.meaning(address));
    match hook.when {
        When::At => builder.before(address, assembled.code(workshop, &hook)?),
        When::After => after::attach(builder, address, Vec::new(), assembled.code(workshop, &hook)?),
        When::InsteadOf | When::InsteadOfCall => {
            let label = builder.label(&format!("hook_{:X}", address.0));
            let original = match hook.when {
                When::InsteadOf => Target::global(&builder.wrap(address, &label)?),
                _ => take_over_call(builder, address, &label)?,
            };
            builder.add_code(labelled(&label, hook.code(workshop, Some(original))?));
            Ok(())
        }
    }
}

/// Makes the call at `site`, which may go through an import or another global, call `label`. Gives its callee.
fn take_over_call(builder: &mut Builder<'_>, site: Va, label: &str) -> Result<Target> {
    let through_global = decode::at(builder.image, site).filter(|call| {
        let is_absolute = [call.op0_register(), call.memory_base(), call.memory_index()] == [Register::None; 3];
        call.is_call_near_indirect() && is_absolute
    });
    let Some(call) = through_global else { return builder.redirect_call(site, label).map(Target::Game) };
    builder.rewrite(decode::extent(&call), Code::of(Operation::call(Target::global(label))))?;
    let mut jump = call;
    jump.set_code(Opcode::Jmp_rm32);
    let original = builder.label(&format!("original_{:X}", site.0));
    builder.add_code(labelled(&original, Code::from_game(builder.image, [jump])));
    Ok(Target::global(&original))
}
