//! The entries of `hooks`.

use std::collections::hash_map::{Entry, HashMap};

use super::after;
use super::guard::{Role, guard};
use super::site::{Expectation, Site};
use super::snippet::{AsmContext, Snippet, labelled};
use crate::plan::Builder;
use crate::rules::Located;
use crate::rules::hooks::{HookRule, State};
use crate::x86::{Code, Target};
use crate::{Error, Result, Va, intercept};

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
    fn read(context: &AsmContext<'_>, rule: &'a Located<HookRule>) -> Result<Hook<'a>> {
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
        let snippet = Snippet::read(context.rule, rule.asm.as_ref(), rule.file.as_ref())?
            .ok_or_else(|| rule.blame(Error::invalid("this hook has no assembly").help("add `asm` or `file`")))?;
        let expectation = Expectation::read(context, rule.expect.as_ref(), rule.expect_bytes.as_ref())?;
        Ok(Hook { rule, when, site: Site { address, pattern: rule.pattern.as_ref() }, expectation, snippet })
    }

    /// Its assembly, made to keep what it should.
    fn code(&self, context: &AsmContext<'_>, original: Option<Target>) -> Result<Code> {
        let role = match self.when {
            When::At => Role::Insert,
            When::After => Role::OnReturn { gap: after::FRAME_SIZE },
            When::InsteadOf | When::InsteadOfCall => Role::Function,
        };
        context.assemble_then(&self.snippet, original, |code| guard(code, role, self.rule.changes.as_deref()))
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
    fn code(&mut self, context: &AsmContext<'_>, hook: &Hook<'_>) -> Result<Code> {
        Ok(match self.0.entry((hook.snippet.text.to_string(), hook.when, hook.rule.changes.clone())) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => new.insert(hook.code(context, None)?).clone(),
        })
    }
}

pub fn check(context: &AsmContext<'_>) -> Result<()> {
    let mut assembled = Assembled::default();
    for rule in &context.rule.file.hooks {
        let hook = Hook::read(context, rule)?;
        hook.site.check(&context.rule.names)?;
        match hook.when {
            When::At | When::After => assembled.code(context, &hook)?,
            When::InsteadOf | When::InsteadOfCall => hook.code(context, Some(Target::Game(Va::default())))?,
        };
    }
    Ok(())
}

pub fn plan(context: &AsmContext<'_>, builder: &mut Builder<'_>) {
    let mut assembled = Assembled::default();
    for rule in &context.rule.file.hooks {
        builder.attempt(&context.rule.name, |builder| add(context, rule, &mut assembled, builder));
    }
}

fn add(
    context: &AsmContext<'_>,
    rule: &Located<HookRule>,
    assembled: &mut Assembled,
    builder: &mut Builder<'_>,
) -> Result<()> {
    let hook = Hook::read(context, rule)?;
    builder.begin(&context.rule.name, hook.site.subject(), &rule.origin);
    let address = hook.site.find(&context.rule.names, builder, false)?;
    if let Some(expectation) = &hook.expectation {
        builder.visit(address);
        expectation.check(builder.image, address)?;
    }
    rule.description.iter().for_each(|description| builder.explain(description));
    builder.explain(hook.meaning(address));
    match hook.when {
        When::At => builder.before(address, assembled.code(context, &hook)?),
        When::After => after::attach(builder, address, Vec::new(), assembled.code(context, &hook)?),
        When::InsteadOf | When::InsteadOfCall => {
            let label = builder.label(&format!("hook_{:X}", address.0));
            let site = if hook.when == When::InsteadOf { intercept::Site::Entry } else { intercept::Site::Call };
            let original = Target::global(&site(address).attach(builder, &label)?);
            builder.add_code(labelled(&label, hook.code(context, Some(original))?));
            Ok(())
        }
    }
}
