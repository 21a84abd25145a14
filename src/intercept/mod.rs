//! What every kind of rule needs to step into a function or a call.
//!
//! A [`Site`] leads the call to a hook. The hook opens a [`Frame`], through which it reads the call's arguments and
//! registers. It then goes on to the function, calls it, or returns early, as its [`signature`] says. [`preserve`] puts
//! memory back, and [`recovery`] keeps a fault in any of this from ending the game.
//!
//! Any number of hooks can share a site. The last that is added is entered first, and goes on to the one before it.

mod frame;
pub mod preserve;
pub mod recovery;
mod saved;
mod site;

pub use frame::{Frame, MAX_ARGUMENTS};
pub use saved::Saved;
pub use site::Site;

use crate::rules::{Pops, Rule, Signature};
use crate::{Error, Result, Va};

/// How `function` returns: as `rule` or the game's `profile` declares it, or else with the `pops` of the entry at hand.
pub fn signature(rule: &Rule, profile: Option<&Rule>, function: Option<Va>, pops: Pops) -> Result<Signature> {
    match function.and_then(|function| rule.declaration(profile, function, |file| &file.signatures)) {
        None => Ok(Signature { pops, float_result: false }),
        Some(&declared) if pops.0 == 0 || pops == declared.pops => Ok(declared),
        Some(declared) => {
            let both = format!("`pops` is {} here, but {} under `signatures`", pops.0, declared.pops.0);
            Err(Error::invalid(both).help("remove it here"))
        }
    }
}
