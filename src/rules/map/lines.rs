//! Maps with a symbol on each line: GNU ld's, the output of `nm`, and plain lists.

use super::{Mistake, Symbol, hexadecimal, without_signature};

/// What a line's words say: `None` if they are not in this form, and no symbol if they name no address.
type Form = fn(&[&str]) -> Option<Option<Symbol>>;

const FORMS: [Form; 3] = [|words| address_first(words).map(Some), |words| name_first(words).map(Some), of_nm];

pub fn of_gnu_ld(text: &str) -> Vec<Symbol> {
    let lines = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    lines.filter_map(|words| address_first(&words).filter(|_| words[0].starts_with("0x"))).collect()
}

/// People write these by hand too, so a line that is not in the form of the others is a mistake and not a heading.
pub fn read(text: &str) -> Result<Vec<Symbol>, Mistake> {
    let is_comment = |word: &&str| word.starts_with(['#', ';']) || word.starts_with("//");
    let words = text.lines().map(|line| line.split_whitespace().take_while(|it| !is_comment(it)).collect::<Vec<_>>());
    let lines: Vec<_> = (1..).zip(words).filter(|(_, words)| !words.is_empty()).collect();
    let mut furthest = 0;
    for form in FORMS {
        match lines.iter().map(|(number, words)| form(words).ok_or(*number)).collect::<Result<Vec<_>, _>>() {
            Ok(symbols) => return Ok(symbols.into_iter().flatten().collect()),
            Err(number) => furthest = furthest.max(number),
        }
    }
    Err(Mistake(furthest, "this line is not an address and a name"))
}

/// `0x401230 Update`.
fn address_first(words: &[&str]) -> Option<Symbol> {
    let &[address, name] = words else { return None };
    Some((name.to_owned(), hexadecimal(address).filter(|_| !name.starts_with(|c: char| c.is_ascii_digit()))?))
}

/// `Update 0x401230 f`, as Ghidra's scripts have it. The letter, which tells a function from a label, is optional.
fn name_first(words: &[&str]) -> Option<Symbol> {
    let (&[name, address] | &[name, address, "f" | "l"]) = words else { return None };
    address_first(&[address, name])
}

/// `00401230 T _Update`, perhaps with a size after the address, or with the name demangled.
fn of_nm(words: &[&str]) -> Option<Option<Symbol>> {
    let (address, kind, name) = match words {
        // A file's name, or a symbol that is not defined.
        [heading] if heading.ends_with(':') => return Some(None),
        ["U" | "w" | "v", _, ..] => return Some(None),
        [address, kind, name @ ..] if kind.len() == 1 => (address, kind, name),
        [address, _size, kind, name @ ..] if kind.len() == 1 => (address, kind, name),
        _ => return None,
    };
    // Constants, debugging entries and the names of sections are not places in the game.
    let is_place =
        !matches!(*kind, "a" | "A" | "n" | "N" | "?" | "-") && name.first().is_some_and(|it| !it.starts_with('.'));
    let address = hexadecimal(address)?;
    // The rest of a name with spaces, such as `vtable for Ball`, would pose as another.
    let is_one_name = name.len() == 1 || name.first().is_some_and(|first| first.contains('('));
    Some((is_place && is_one_name).then(|| (without_signature(&name.join(" ")), address)))
}
