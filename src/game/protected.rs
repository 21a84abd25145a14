//! Finds the bytes that a profile forbids rules to change.

use std::ops::Range;

use crate::expr::Expr;
use crate::pe::{Image, PAGE};
use crate::rules::profile::ProtectedRule;
use crate::rules::{Formula, Located, Rule};
use crate::x86::decode::{self, Approach, extent};
use crate::x86::function::Function;
use crate::{Error, Result, Va};

/// Bytes that another program needs to find unchanged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Protected {
    /// Where they are.
    pub range: Range<Va>,
    /// Who needs them, as a clause.
    pub because: String,
    /// Whether that program overwrites them, so that they may differ from the file while the game runs.
    pub overwritten: bool,
}

/// What `profile` protects in `image`.
pub fn protected(profile: &Rule, image: &Image) -> Result<Vec<Protected>> {
    let mut found = Vec::new();
    for group in groups(profile) {
        let address = |formula| address(profile, formula, image);
        let mut ranges = Vec::new();
        for formula in &group.instructions {
            ranges.extend(address(formula)?.map(|address| instruction_holding(image, address)));
        }
        for formula in &group.functions {
            ranges.extend(address(formula)?.into_iter().flat_map(|entry| function_from(image, entry)));
        }
        for range in &group.ranges {
            ranges.extend(address(&range.at)?.map(|start| start..Va(start.0.saturating_add(range.size.0))));
        }
        let (because, overwritten) = (&group.because, group.overwritten);
        found.extend(ranges.into_iter().map(|range| Protected { range, because: because.clone(), overwritten }));
    }
    Ok(found)
}

pub(super) fn check(profile: &Rule) -> Result<()> {
    let mut formulas = groups(profile).flat_map(|group| {
        group.instructions.iter().chain(&group.functions).chain(group.ranges.iter().map(|range| &range.at))
    });
    formulas.try_for_each(|formula| profile.names.resolve(formula, |_| None).map(drop))
}

fn groups(profile: &Rule) -> impl Iterator<Item = &Located<ProtectedRule>> {
    profile.file.profile.iter().flat_map(|profile| &profile.protected)
}

/// Where `formula` points; nowhere, if it goes through a null pointer.
fn address(profile: &Rule, formula: &Formula, image: &Image) -> Result<Option<Va>> {
    let expr = profile.names.resolve(formula, |_| None)?;
    if expr.any(&|part| matches!(part, Expr::Load(..)) && part.eval(image).is_ok_and(|pointer| !pointer.is_true())) {
        return Ok(None);
    }
    let address = expr.eval(image).map_err(|error| formula.blame(error))?.address();
    if !image.range().contains(&address) {
        let error = Error::refused(format!("the profile protects {address}, which lies outside this exe"));
        return Err(formula.blame(error.help("check that the exe is the build that the profile describes")));
    }
    Ok(Some(address))
}

/// The stretches of the function's code. One that cannot be followed must not stop every patch, so it gets a page.
fn function_from(image: &Image, entry: Va) -> Vec<Range<Va>> {
    let Ok(function) = Function::at(image, entry) else { return std::iter::once(entry..entry + PAGE).collect() };
    let runs = function.instructions.chunk_by(|a, b| a.next_ip32() == b.ip32());
    runs.map(|run| extent(&run[0]).start..extent(&run[run.len() - 1]).end).collect()
}

/// The byte alone, where the start of its instruction cannot be told. Edits cover whole instructions anyway.
fn instruction_holding(image: &Image, address: Va) -> Range<Va> {
    let approach = Approach::to(image, address);
    let holder = approach.straddler().copied().or_else(|| decode::at(image, address));
    holder.filter(|_| approach.is_sure_of(address)).as_ref().map_or(address..address + 1, extent)
}
