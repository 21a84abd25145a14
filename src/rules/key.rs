//! A key of the keyboard, as a rule names it.

use std::str::FromStr;

use crate::{Error, Result};

const NAMED: [(&str, u8); 14] = [
    ("Backspace", 0x08),
    ("Tab", 0x09),
    ("Enter", 0x0D),
    ("Shift", 0x10),
    ("Ctrl", 0x11),
    ("Alt", 0x12),
    ("CapsLock", 0x14),
    ("Space", 0x20),
    ("PageUp", 0x21),
    ("PageDown", 0x22),
    ("End", 0x23),
    ("Home", 0x24),
    ("Insert", 0x2D),
    ("Delete", 0x2E),
];
const F1: u8 = 0x70;

/// Windows' virtual-key code for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key(pub u8);

impl FromStr for Key {
    type Err = Error;

    fn from_str(text: &str) -> Result<Key> {
        let name = text.replace(' ', "").to_ascii_uppercase();
        let code = match name.as_bytes() {
            [only] if only.is_ascii_alphanumeric() => Some(*only),
            [b'F', ..] => name[1..].parse::<u8>().ok().filter(|it| (1..=24).contains(it)).map(|it| F1 + it - 1),
            [b'V', b'K', ..] => u8::from_str_radix(&name[2..], 16).ok().filter(|&code| code != 0),
            _ => NAMED.iter().find(|(known, _)| known.eq_ignore_ascii_case(&name)).map(|&(_, code)| code),
        };
        code.map(Key).ok_or_else(|| {
            let help = "give a letter, a digit, F1 to F24, a name such as Tab, or VK and a key's code in hex";
            Error::invalid(format!("`{text}` is not a key")).suggest(text, NAMED.map(|(name, _)| name), help)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Key;

    #[test]
    fn keys_have_the_codes_that_windows_gives_them() {
        let code = |name: &str| name.parse::<Key>().ok().map(|key| key.0);
        let known = [("tab", 9), ("f", 0x46), ("7", 0x37), ("F12", 0x7B), ("Page Up", 0x21), ("VK C0", 0xC0)];
        known.into_iter().for_each(|(name, wanted)| assert_eq!(code(name), Some(wanted), "{name}"));
        ["", "F0", "F25", "Fé", "VK", "VK 100", "é", "Tabb"].into_iter().for_each(|name| assert_eq!(code(name), None));
    }
}
