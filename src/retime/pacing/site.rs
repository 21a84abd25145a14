//! Leads a function, or one call of it, through the hooks that ask for it.

use indexmap::IndexMap;

use super::spread;
use crate::plan::Builder;
use crate::rules::pacing::PacingRule;
use crate::rules::{Formula, Names};
use crate::x86::function::Function;
use crate::{Error, Result, Va};

/// Where a hook is entered, with the stack and registers as the function would find them.
#[derive(Clone, Copy)]
pub enum Site<'a> {
    /// A function's entry.
    Function(&'a Formula),
    /// A call instruction.
    Call(&'a Formula),
    /// The calls of a function in another.
    CallIn { callee: &'a Formula, caller: &'a Formula },
    /// The first of `steps` identical groups of `calls` call instructions. Its hook moves the return address.
    Run { first: &'a Formula, steps: u32, calls: u32 },
}

impl<'a> Site<'a> {
    /// The site that an entry names.
    pub fn of(keys: &'a PacingRule) -> Result<Site<'a>> {
        match (&keys.function, &keys.within, &keys.call) {
            (Some(function), None, None) => Ok(Site::Function(function)),
            (Some(callee), Some(caller), None) => Ok(Site::CallIn { callee, caller }),
            (None, None, Some(call)) => Ok(Site::Call(call)),
            _ => Err(Error::invalid(format!("`{}` must have one site", keys.name))
                .help("give `function`, `function` with `in`, or `call`")),
        }
    }

    /// Checks its names.
    pub fn check(self, names: &Names) -> Result<()> {
        let check = |formula| names.resolve(formula, |_| None).map(drop);
        match self {
            Site::Function(at) | Site::Call(at) | Site::Run { first: at, .. } => check(at),
            Site::CallIn { callee, caller } => check(callee).and(check(caller)),
        }
    }
}

/// Code that a site leads to.
#[derive(Clone)]
pub struct Hook<'a> {
    /// The site.
    pub site: Site<'a>,
    /// The label of the code.
    pub label: String,
    /// The label that the code goes on to, to run the function.
    pub next: String,
}

/// The hooks on one call instruction, which run in the order that they were attached.
struct Chain {
    callee: Va,
    /// Where the last hook goes on to.
    next: String,
    is_run: bool,
}

/// The call instructions that are hooked so far.
#[derive(Default)]
pub struct Sites {
    chains: IndexMap<Va, Chain>,
}

impl Sites {
    /// Leads the site to `hook`, and gives the text of any jump that this takes.
    pub fn attach(&mut self, hook: &Hook<'_>, names: &Names, builder: &mut Builder<'_>) -> Result<String> {
        let site = match hook.site {
            Site::Function(function) => {
                let inner = builder.wrap(builder.address(names, function)?, &hook.label)?;
                return Ok(format!("{}:\njmp {inner}\n", hook.next));
            }
            Site::Call(call) => builder.address(names, call)?,
            Site::CallIn { callee, caller } => {
                let sites = calls_in(callee, caller, names, builder)?;
                sites[1..].iter().try_for_each(|&site| builder.redirect_call(site, &hook.label).map(drop))?;
                sites[0]
            }
            Site::Run { first, steps, calls } => {
                let site = builder.address(names, first)?;
                spread::check_run(builder.image, site, steps, calls).map_err(|error| first.blame(error))?;
                site
            }
        };
        let is_run = matches!(hook.site, Site::Run { .. });
        let Some(chain) = self.chains.get_mut(&site) else {
            let callee = builder.redirect_call(site, &hook.label)?;
            self.chains.insert(site, Chain { callee, next: hook.next.clone(), is_run });
            return Ok(String::new());
        };
        if is_run || chain.is_run {
            let error = Error::invalid(format!("the call at {site} is spread, and has another entry as well"));
            return Err(builder.blame(error.help("put the other entry on the function that it calls")));
        }
        builder.share(site);
        Ok(format!("{}:\njmp {}\n", std::mem::replace(&mut chain.next, hook.next.clone()), hook.label))
    }

    /// The jumps from the last hook on each call instruction to what it called.
    pub fn last_jumps(&self) -> String {
        self.chains.values().map(|chain| format!("{}:\njmp {}\n", chain.next, chain.callee)).collect()
    }
}

fn calls_in(callee: &Formula, caller: &Formula, names: &Names, builder: &Builder<'_>) -> Result<Vec<Va>> {
    let target = builder.address(names, callee)?;
    let function = Function::at(builder.image, builder.address(names, caller)?).map_err(|error| caller.blame(error))?;
    let sites: Vec<_> = function.calls().filter(|&(_, called)| called == target).map(|(site, _)| site).collect();
    if sites.is_empty() {
        let error = Error::refused(format!("{caller} calls {callee} 0 times"));
        return Err(caller.blame(error.help("name the instruction with `call`, or remove `in` to hook every call")));
    }
    Ok(sites)
}
