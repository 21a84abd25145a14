//! Where a hook is entered, with the stack and the registers as the function would find them.

use crate::plan::Builder;
use crate::rules::{Formula, Names};
use crate::x86::decode;
use crate::x86::function::Function;
use crate::{Error, Result, Va};

/// A function, or one call of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Site {
    /// A function's entry, whoever calls it.
    Entry(Va),
    /// A `call`, direct or through a global.
    Call(Va),
    /// A call that may end its function, and so be a `jmp`.
    LastCall(Va),
    /// A call whose hook moves the return address, and so is entered before any other.
    RunOfCalls(Va),
}

impl Site {
    /// Each call of `callee` in `caller`. There is at least one.
    pub fn calls_in(callee: &Formula, caller: &Formula, names: &Names, builder: &Builder<'_>) -> Result<Vec<Site>> {
        let (target, entry) = (builder.address(names, callee)?, builder.address(names, caller)?);
        let function = Function::at(builder.image, entry).map_err(|error| caller.blame(error))?;
        let sites: Vec<_> =
            function.calls().filter(|&(_, called)| called == target).map(|(at, _)| Site::Call(at)).collect();
        if sites.is_empty() {
            let error = Error::refused(format!("{caller} calls {callee} 0 times"));
            return Err(caller.blame(error.help("name the instruction with `call`, or remove `in` to hook every call")));
        }
        Ok(sites)
    }

    /// The function that runs there, if the exe says which.
    pub fn function(self, builder: &Builder<'_>) -> Option<Va> {
        match self {
            Site::Entry(function) => Some(function),
            Site::Call(at) | Site::LastCall(at) | Site::RunOfCalls(at) => {
                decode::branch_target(&decode::at(builder.image, at)?)
            }
        }
    }

    /// Leads the site to the global `label`, and gives the label that goes on as if that hook were not there.
    pub fn attach(self, builder: &mut Builder<'_>, label: &str) -> Result<String> {
        match self {
            Site::Entry(function) => builder.wrap(function, label),
            Site::Call(at) => builder.wrap_call(at, label, false),
            Site::LastCall(at) => builder.wrap_call(at, label, true),
            Site::RunOfCalls(at) => builder.wrap_call_outermost(at, label),
        }
    }
}
