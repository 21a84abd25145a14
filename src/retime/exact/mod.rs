//! Exact rules: the game's code runs once a frame, and between frames it redraws copies that have moved part of the way.

pub(crate) mod ahead;
mod entries;
mod layout;
pub mod model;
mod motion;
mod normal_form;
mod pointers;
mod resolve;
mod runtime;
mod scope;
mod share;
mod task_code;

use std::collections::HashMap;

use entries::Entries;
use layout::RecordLayout;
use model::{Effect, Task};
use motion::Shares;
use runtime::Runtime;
use task_code::TaskCode;

use crate::intercept::recovery;
use crate::plan::Builder;
use crate::retime::packets;
use crate::rules::exact::Redraw;
use crate::rules::{Origin, Rule, RuleSet};
use crate::{Error, Result};

/// Adds the runtime and every rule's tasks to the plan.
pub fn plan(rules: &RuleSet, builder: &mut Builder<'_>) -> Result<()> {
    packets::check(rules)?;
    let Some((runtime, effects)) = resolve(rules)? else { return Ok(()) };
    if effects.is_empty() && !rules.is_paced() {
        return Ok(());
    }
    let tasks = task_codes(&effects, |name| builder.label(&format!("task_{name}")));
    let mut entries = Entries::new(&runtime.names, &tasks);
    let mut shares = Shares::new(runtime.profile.ratio);
    for code @ TaskCode { effect, task, .. } in &tasks {
        builder.attempt(&effect.name, |builder| {
            builder.begin(&effect.name, &task.name, &task.origin);
            code.meaning(runtime.profile.ratio).into_iter().for_each(|line| builder.explain(line));
            recovery::add_record(builder, &effect.name)?;
            let original = entries.task(&task.name, task.function, builder)?;
            task.calls.iter().try_for_each(|call| entries.call(&call.name, call.function, builder))?;
            task.mutes.iter().try_for_each(|mute| entries.mute(mute, builder))?;
            let text = code.text(&original, &mut shares, &entries.adjusted)?;
            builder.add_text(&runtime.names, &text)
        });
    }

    builder.attempt(&runtime.profile.name, |builder| {
        runtime.install(rules.is_paced(), builder)?;
        builder.add_text(&runtime.names, &shares.text())?;
        builder.reserve("qs_node", tasks.iter().map(|code| code.layout.copy_size).fold(4, u32::max));
        builder.reserve("qs_saved", tasks.iter().map(|code| code.layout.journal_size()).fold(4, u32::max));
        Ok(())
    });
    packets::plan(rules, runtime.profile, &runtime.names, builder);
    ahead::plan(&runtime, &effects, builder);
    let runs_muted = |task: &Task| task.redraw == Redraw::Muted && !task.every_tick;
    let muted: Vec<_> = effects.iter().filter(|it| it.tasks.iter().any(runs_muted)).map(|it| it.name.clone()).collect();
    if !muted.is_empty() {
        for mute in resolve::mutes(runtime.profile, runtime.profile, &runtime.engine.side_effects)? {
            builder.attempt(&runtime.profile.name, |builder| {
                builder.begin(&runtime.profile.name, &mute.name, &mute.origin);
                builder.on_behalf_of(muted.clone());
                builder.explain("it does nothing while a task is redrawn");
                entries.mute_for_all(&mute, builder)
            });
        }
    }
    Ok(())
}

/// Checks all that can be checked without an exe.
pub fn check(rules: &RuleSet) -> Result<()> {
    packets::check(rules)?;
    let Some((runtime, effects)) = resolve(rules)? else { return Ok(()) };
    runtime.check()?;
    ahead::check(runtime.profile)?;
    resolve::mutes(runtime.profile, runtime.profile, &runtime.engine.side_effects)?;
    let tasks = task_codes(&effects, str::to_owned);
    let adjusted = Entries::new(&runtime.names, &tasks).adjusted;
    tasks.iter().try_for_each(|code| code.text("", &mut Shares::new(runtime.profile.ratio), &adjusted).map(drop))
}

fn resolve(rules: &RuleSet) -> Result<Option<(Runtime<'_>, Vec<Effect>)>> {
    let mut exact = rules.rules.iter().filter(|rule| exact_key(rule).is_some());
    let Some(runtime) = rules.profile.as_ref().and_then(Runtime::of) else {
        return exact.find_map(exact_key).map_or(Ok(None), |origin| Err(resolve::no_engine(origin)));
    };
    let goes_by_the_engine = |rule: &&Rule| exact_key(rule).is_some() || rule.file.pacer.is_some() && !rules.is_paced();
    for rule in rules.rules.iter().filter(goes_by_the_engine) {
        if let Some(rate) = rule.file.source_fps.as_ref().filter(|_| rule.ratio != runtime.profile.ratio) {
            let error =
                Error::invalid(format!("`{}` and `{}` differ in `source_fps`", rule.name, runtime.profile.name));
            return Err(rate.blame(error.help("remove it: tasks and the pacer go by the game's frames")));
        }
    }
    let effects: Vec<_> = exact.map(|rule| Effect::resolve(rule, runtime.profile)).collect::<Result<_>>()?;
    refuse_twins(&effects)?;
    Ok(Some((runtime, effects)))
}

/// Where `rule` has the key that makes it an exact rule, if it is one.
fn exact_key(rule: &Rule) -> Option<&Origin> {
    let task = rule.file.tasks.first().map(|(name, _)| &name.origin);
    task.or(rule.file.look_ahead.as_ref().map(|keys| &keys.origin))
}

/// Only one entry can say how a function is redrawn while an effect plays.
fn refuse_twins(effects: &[Effect]) -> Result<()> {
    let mut seen = HashMap::new();
    for (id, task) in effects.iter().flat_map(|effect| effect.tasks.iter().map(|task| (effect.id, task))) {
        if let Some(twin) = seen.insert((id, task.function), task) {
            let both =
                format!("`{}` and `{}` (at {}) are both {}", task.name, twin.name, twin.origin.place(), task.function);
            return Err(task.origin.blame(Error::invalid(both).help("give a function one entry under `tasks`")));
        }
    }
    Ok(())
}

fn task_codes<'a>(effects: &'a [Effect], mut label: impl FnMut(&str) -> String) -> Vec<TaskCode<'a>> {
    let tasks = effects.iter().flat_map(|effect| effect.tasks.iter().map(move |task| (effect, task)));
    tasks
        .map(|(effect, task)| TaskCode { effect, task, layout: RecordLayout::of(task), label: label(&task.name) })
        .collect()
}
