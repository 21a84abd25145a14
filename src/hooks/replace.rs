//! One entry of `replace`.

use super::site::{Bytes, Expectation, Site};
use super::snippet::{AsmContext, Snippet};
use crate::plan::Builder;
use crate::rules::Located;
use crate::rules::hooks::ReplaceRule;
use crate::x86::Code;
use crate::x86::encode::Position;
use crate::{Error, Result};

enum New<'a> {
    Bytes(&'a Bytes),
    Assembly(Code),
}

fn read<'a>(context: &AsmContext<'_>, rule: &'a Located<ReplaceRule>) -> Result<(Site<'a>, Expectation<'a>, New<'a>)> {
    let incomplete = |message: &str, help: &str| rule.blame(Error::invalid(message).help(help));
    let site = Site { address: rule.at.as_ref(), pattern: rule.pattern.as_ref() };
    if site.address.is_none() && site.pattern.is_none() {
        return Err(incomplete("this replacement has no place", "add `at` or `pattern`"));
    }
    let whole_pattern = site.pattern.filter(|_| site.address.is_none()).map(Expectation::Bytes);
    let expectation =
        Expectation::read(context, rule.expect.as_ref(), rule.expect_bytes.as_ref())?.or(whole_pattern).ok_or_else(
            || incomplete("this replacement does not say what it replaces", "add `expect` or `expect_bytes`"),
        )?;
    let new = match (Snippet::read(context.rule, rule.asm.as_ref(), rule.file.as_ref())?, &rule.bytes) {
        (Some(snippet), None) => New::Assembly(context.assemble(&snippet, None)?),
        (None, Some(bytes)) => New::Bytes(bytes),
        _ => return Err(incomplete("a replacement has one content", "give one of `asm`, `file` and `bytes`")),
    };
    Ok((site, expectation, new))
}

pub fn check(context: &AsmContext<'_>, rule: &Located<ReplaceRule>) -> Result<()> {
    match read(context, rule)? {
        (_, Expectation::Bytes(old), New::Bytes(new)) if old.0.len() != new.0.len() => {
            Err(new.blame(unequal(old.0.len() as u32, new.0.len() as u32)))
        }
        (site, ..) => site.check(&context.rule.names),
    }
}

pub fn plan(context: &AsmContext<'_>, rule: &Located<ReplaceRule>, builder: &mut Builder<'_>) -> Result<()> {
    let (site, expectation, new) = read(context, rule)?;
    builder.begin(&context.rule.name, site.subject(), &rule.origin);
    let start = site.find(&context.rule.names, builder, true)?;
    let end = expectation.check(builder.image, start)?;
    rule.description.iter().for_each(|description| builder.explain(description));
    builder.explain(format!("replaces the bytes at {start}..{end}"));
    let check_size = |size: u32| if size == end - start { Ok(()) } else { Err(rule.blame(unequal(end - start, size))) };
    match new {
        New::Bytes(bytes) => {
            check_size(bytes.0.len() as u32)?;
            let merged = bytes.0.iter().zip(builder.image.bytes_from(start)).map(|(new, old)| new.unwrap_or(*old));
            builder.overwrite(start, &merged.collect::<Vec<_>>())
        }
        New::Assembly(data) if !data.items.is_empty() && data.operations().next().is_none() => {
            check_size(data.encode(Position::Game(start))?.size())?;
            builder.overwrite_data(start, data)
        }
        New::Assembly(code) => builder.rewrite(start..end, code),
    }
}

fn unequal(old: u32, new: u32) -> Error {
    Error::invalid(format!("{new} bytes cannot replace {old}")).help("give as many new bytes as old ones; 90 is `nop`")
}
