//! Finds the address that a hook or a replacement names, and checks what is there.

use memchr::memmem::Finder;

use super::snippet::{AsmContext, Snippet};
use crate::expr::Expr;
use crate::pe::Image;
use crate::plan::Builder;
use crate::rules::hooks::Pattern;
use crate::rules::{Assembly, Formula, Located, Names, Parsed};
use crate::x86::encode::Position;
use crate::x86::{Code, Item, Target, decode};
use crate::{Error, Result, Va};

/// The name of the address where a pattern was found.
const MATCH: &str = "match";
/// How many matches of an ambiguous pattern are listed.
const LISTED: usize = 8;
/// The longest pattern to search for, which bounds the time that a search takes.
const MAX_PATTERN: usize = 256;

pub type Bytes = Located<Parsed<Pattern>>;

/// The keys that say where. There is an address, a pattern, or both.
pub struct Site<'a> {
    pub address: Option<&'a Formula>,
    pub pattern: Option<&'a Bytes>,
}

impl Site<'_> {
    /// What the diff calls it.
    pub fn subject(&self) -> &str {
        self.pattern
            .map(|pattern| pattern.text.as_str())
            .or(self.address.map(|it| it.text.as_str()))
            .unwrap_or_default()
    }

    pub fn check(&self, names: &Names) -> Result<()> {
        if let Some(pattern) = self.pattern.filter(|pattern| pattern.0.len() > MAX_PATTERN) {
            let error = Error::invalid(format!("this pattern is longer than the limit of {MAX_PATTERN} bytes"));
            return Err(pattern.blame(error.help("keep only enough of it to match once")));
        }
        let Some(formula) = self.address else { return Ok(()) };
        if self.pattern.is_some() && !formula.any(&|part| matches!(part, Expr::Name(name) if name == MATCH)) {
            return Err(formula.blame(
                Error::invalid("this address does not use the pattern")
                    .help("write it like `match + 2`, or use `expect_bytes` to check the bytes at a fixed address"),
            ));
        }
        names.resolve(formula, |name| (name == MATCH && self.pattern.is_some()).then_some(Expr::Int(0))).map(drop)
    }

    /// Its address. A pattern is looked for in the code, or with `in_data` in all sections.
    pub fn find(&self, names: &Names, builder: &Builder<'_>, in_data: bool) -> Result<Va> {
        self.check(names)?;
        let found = self.pattern.map(|pattern| only_match(builder.image, pattern, in_data)).transpose()?;
        let Some(formula) = self.address else { return Ok(found.unwrap_or_default()) };
        let Some(found) = found else { return builder.address(names, formula) };
        let parsed = names.resolve(formula, |name| (name == MATCH).then_some(Expr::Address(found)))?;
        let value = Parsed { parsed, text: formula.text.clone() };
        builder.address(names, &Located { value, origin: formula.origin.clone() })
    }
}

fn only_match(image: &Image, pattern: &Bytes, in_data: bool) -> Result<Va> {
    let runs = pattern.0.split(Option::is_none).scan(0, |next, run| {
        Some((std::mem::replace(next, *next + run.len() + 1), run.iter().flatten().copied().collect::<Vec<u8>>()))
    });
    let (lead, anchor) = runs.max_by_key(|(_, run)| run.len()).unwrap_or_default();
    let finder = Finder::new(&anchor);
    let sections = image.sections().iter().filter(|section| in_data || section.executable);
    let matches = sections.flat_map(|section| {
        let bytes = image.bytes_from(section.range.start);
        let finder = &finder;
        let next = move |from: usize| Some(from + finder.find(bytes.get(from + lead..)?)?);
        let candidates = std::iter::successors(next(0), move |at| next(at + 1));
        candidates.filter(|&at| pattern.starts(&bytes[at..])).map(|at| section.range.start + at as u32)
    });
    let error = match matches.take(LISTED + 1).collect::<Vec<_>>()[..] {
        [only] => return Ok(only),
        [] => {
            Error::refused("this pattern is not in the exe").help("put `??` for the bytes that differ between builds")
        }
        ref several => {
            let listed: Vec<_> = several.iter().take(LISTED).map(Va::to_string).collect();
            let more = if several.len() > LISTED { " and more" } else { "" };
            Error::refused(format!("this pattern matches at {}{more}", listed.join(", ")))
                .help("add bytes to it until it matches once")
        }
    };
    Err(pattern.blame(error))
}

/// What a site must hold.
pub enum Expectation<'a> {
    Bytes(&'a Bytes),
    Assembly(&'a Located<Assembly>, Code),
}

impl<'a> Expectation<'a> {
    /// That of the key `expect` or the key `expect_bytes`, if either is given.
    pub fn read(
        context: &AsmContext<'_>,
        asm: Option<&'a Located<Assembly>>,
        bytes: Option<&'a Bytes>,
    ) -> Result<Option<Self>> {
        let Some(asm) = asm else { return Ok(bytes.map(Expectation::Bytes)) };
        if let Some(bytes) = bytes {
            return Err(bytes.blame(Error::invalid("this has both `expect` and `expect_bytes`").help("keep one")));
        }
        let code = context.assemble(&Snippet::inline(asm), None).map_err(|error| {
            if asm.parse::<Pattern>().is_ok() { error.help("for bytes, write `expect_bytes`") } else { error }
        })?;
        let is_the_games = |item: &Item| {
            !matches!(item, Item::Label(_) | Item::Align(_)) && item.targets().all(|it| matches!(it, Target::Game(_)))
        };
        if code.items.is_empty() || !code.items.iter().all(is_the_games) {
            let error = Error::invalid("`expect` takes the game's own instructions or data, with no labels");
            return Err(asm.blame(error.help("copy them from a disassembler")));
        }
        Ok(Some(Expectation::Assembly(asm, code)))
    }

    /// Checks the exe at `address`, and gives the end of what was expected.
    pub fn check(&self, image: &Image, address: Va) -> Result<Va> {
        match self {
            Expectation::Bytes(pattern) => expect_bytes(image, address, pattern).map_err(|error| pattern.blame(error)),
            Expectation::Assembly(text, code) => code
                .items
                .iter()
                .try_fold(address, |address, item| expect_item(image, address, item))
                .map_err(|error| text.blame(error)),
        }
    }
}

/// Instructions are compared as text, because most have several encodings.
fn expect_item(image: &Image, address: Va, item: &Item) -> Result<Va> {
    let object = Code::of(item.clone()).encode(Position::Game(address))?;
    let mut bytes = object.bytes;
    for reference in object.references {
        if let Target::Game(target) = reference.target {
            bytes[reference.offset as usize..][..4].copy_from_slice(&target.0.to_le_bytes());
        }
    }
    let Some(expected) = decode::first(&bytes, address).filter(|_| matches!(item, Item::Operation(_))) else {
        return expect_bytes(image, address, &Pattern(bytes.into_iter().map(Some).collect()));
    };
    let expected = decode::describe(&expected);
    match decode::at(image, address).map(|found| (decode::describe(&found), decode::extent(&found).end)) {
        Some((found, end)) if found == expected => Ok(end),
        found => Err(mismatch(address, &expected, &found.map(|(text, _)| text).unwrap_or_default())),
    }
}

fn expect_bytes(image: &Image, address: Va, pattern: &Pattern) -> Result<Va> {
    let found = image.bytes_from(address);
    if pattern.starts(found) {
        return Ok(address + pattern.0.len() as u32);
    }
    let found = Pattern(found.iter().take(pattern.0.len()).copied().map(Some).collect());
    Err(mismatch(address, &pattern.to_string(), &found.to_string()))
}

fn mismatch(address: Va, expected: &str, found: &str) -> Error {
    let found = if found.is_empty() { "nothing that can be read".to_owned() } else { format!("`{found}`") };
    Error::refused(format!("expected `{expected}` at {address}, but found {found}"))
        .help("check that this is the build that the rule is for, and that no other mod has changed it")
}
