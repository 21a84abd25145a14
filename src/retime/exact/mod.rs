//! Exact rules: the game's code runs once a frame, and between frames it redraws copies that have moved part of the way.

mod entries;
pub(crate) mod layout;
pub mod model;
mod motion;
mod pointers;
mod resolve;
mod runtime;
mod scope;
mod share;
mod task_code;

use std::collections::HashMap;

use entries::Entries;
use layout::RecordLayout;
use model::Effect;
use motion::Shares;
use runtime::Runtime;
use task_code::TaskCode;

use crate::plan::Builder;
use crate::rules::exact::Redraw;
use crate::rules::{Rule, RuleSet};
use crate::{Error, Result};

/// Adds the runtime and every rule's tasks to the plan.
pub fn plan(rules: &RuleSet, builder: &mut Builder<'_>) -> Result<()> {
    let Some((runtime, effects)) = resolve(rules)? else { return Ok(()) };
    let is_paced = rules.rules.iter().any(|rule| rule.file.pacer.is_some());
    if effects.is_empty() && !is_paced {
        return Ok(());
    }
    let tasks = task_codes(&effects, |stem| builder.label(stem));
    let mut entries = Entries::new(&runtime.names, &tasks);
    let mut shares = Shares::new(runtime.profile.ratio);
    for code in &tasks {
        let task = code.task;
        builder.begin(&code.effect.name, &task.name, &task.origin);
        for line in code.meaning(runtime.profile.ratio) {
            builder.explain(line);
        }
        let original = entries.task(&task.name, task.function, builder)?;
        for call in &task.calls {
            entries.call(&call.name, call.function, builder)?;
        }
        for mute in &task.mutes {
            entries.mute(mute, builder)?;
        }
        builder.add_code(builder.assemble(&runtime.names, &code.text(&original, &mut shares, &entries.adjusted)?)?);
    }

    runtime.install(is_paced, builder)?;
    builder.add_code(builder.assemble(&runtime.names, &shares.text())?);
    builder.reserve("qs_node", tasks.iter().map(|code| code.layout.copy_size).fold(4, u32::max));
    builder.reserve("qs_saved", tasks.iter().map(|code| code.layout.saved_size()).fold(4, u32::max));
    if tasks.iter().any(|code| code.task.redraw == Redraw::Muted && !code.task.every_tick) {
        builder.begin(&runtime.profile.name, "side effects", &runtime.engine.origin);
        builder.explain("these do nothing while a task is redrawn");
        for mute in resolve::mutes(&runtime.profile.names, &runtime.engine.side_effects)? {
            entries.mute_for_all(&mute, builder)?;
        }
    }
    Ok(())
}

/// Checks all that can be checked without an exe.
pub fn check(rules: &RuleSet) -> Result<()> {
    let Some((runtime, effects)) = resolve(rules)? else { return Ok(()) };
    runtime.check()?;
    resolve::mutes(&runtime.profile.names, &runtime.engine.side_effects)?;
    let tasks = task_codes(&effects, str::to_owned);
    let adjusted = Entries::new(&runtime.names, &tasks).adjusted;
    tasks.iter().try_for_each(|code| code.text("", &mut Shares::new(runtime.profile.ratio), &adjusted).map(drop))
}

fn resolve(rules: &RuleSet) -> Result<Option<(Runtime<'_>, Vec<Effect>)>> {
    let mut with_tasks = rules.rules.iter().filter(|rule| !rule.file.tasks.is_empty());
    let Some(runtime) = rules.profile.as_ref().and_then(Runtime::of) else {
        let stray = with_tasks.find_map(|rule| rule.file.tasks.first());
        return stray.map_or(Ok(None), |(name, _)| Err(resolve::no_engine(&name.origin)));
    };
    let goes_by_the_engine = |rule: &&Rule| !rule.file.tasks.is_empty() || rule.file.pacer.is_some();
    for rule in rules.rules.iter().filter(goes_by_the_engine) {
        if let Some(rate) = rule.file.source_fps.as_ref().filter(|_| rule.ratio != runtime.profile.ratio) {
            let error =
                Error::invalid(format!("`{}` and `{}` differ in `source_fps`", rule.name, runtime.profile.name));
            return Err(rate.blame(error.help("remove it: tasks and the pacer go by the game's frames")));
        }
    }
    let effects: Vec<_> = with_tasks.map(|rule| Effect::resolve(rule, runtime.profile)).collect::<Result<_>>()?;
    refuse_twins(&effects)?;
    Ok(Some((runtime, effects)))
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
