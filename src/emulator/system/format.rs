//! `sprintf` and its kin, which games draw their scores with.

use super::{answer, text};
use crate::emulator::{Machine, Register};
use crate::{Error, Result, Va};

/// The largest width or precision.
const MAX_WIDTH: usize = 4096;

pub fn install(machine: &mut Machine<'_>) {
    // Whether each is given the buffer's size, and whether it is given a pointer to its values.
    let forms = [
        ("sprintf wsprintfA", false, false),
        ("_snprintf snprintf sprintf_s", true, false),
        ("vsprintf", false, true),
        ("_vsnprintf vsnprintf", true, true),
    ];
    for (names, is_bounded, has_list) in forms {
        answer(machine, names, 0, move |machine, [buffer, size]| {
            let format = 1 + u32::from(is_bounded);
            let values = match has_list {
                true => machine.argument(format + 1)?,
                false => machine.register(Register::ESP) + 8 + 4 * format,
            };
            print(machine, buffer, if is_bounded { size } else { u32::MAX }, machine.argument(format)?, values)
        });
    }
    answer(machine, "__stdio_common_vsprintf", 0, |machine, [_, _, buffer, size, format, _, values]| {
        print(machine, buffer, size, format, values)
    });
}

fn print(machine: &mut Machine<'_>, buffer: u32, size: u32, format: u32, values: u32) -> Result<u32> {
    let format = text::read(machine, format, u32::MAX)?;
    let mut printed = Printer { machine, format: &format, values: Va(values) }.print()?;
    let length = printed.len() as u32;
    printed.push(0);
    printed.truncate(size as usize);
    text::put(machine, buffer, &printed).map(|_| length)
}

struct Printer<'p, 'a> {
    machine: &'p Machine<'a>,
    /// What is left of each.
    format: &'p [u8],
    values: Va,
}

impl<'p> Printer<'p, '_> {
    fn print(mut self) -> Result<Vec<u8>> {
        let mut printed = Vec::new();
        loop {
            printed.extend(self.take_while(|c| c != b'%'));
            if !self.take(b"%") {
                return Ok(printed);
            }
            printed.extend(self.conversion()?);
        }
    }

    fn take(&mut self, prefix: &[u8]) -> bool {
        self.format.strip_prefix(prefix).map(|rest| self.format = rest).is_some()
    }

    fn take_while(&mut self, test: impl Fn(u8) -> bool) -> &'p [u8] {
        let taken;
        (taken, self.format) = self.format.split_at(self.format.iter().take_while(|&&c| test(c)).count());
        taken
    }

    fn dword(&mut self) -> Result<u32> {
        self.values = self.values + 4;
        self.machine.read_u32(Va(self.values.0 - 4))
    }

    fn qword(&mut self) -> Result<u64> {
        Ok(u64::from(self.dword()?) | u64::from(self.dword()?) << 32)
    }

    fn width(&mut self) -> Result<usize> {
        let digits = String::from_utf8_lossy(self.take_while(|c| c.is_ascii_digit())).parse().unwrap_or(0);
        Ok(if self.take(b"*") { self.dword()? as usize } else { digits }.min(MAX_WIDTH))
    }

    fn conversion(&mut self) -> Result<Vec<u8>> {
        let (flags, width) = (self.take_while(|c| b"-+ #0".contains(&c)), self.width()?);
        let precision = self.take(b".").then(|| self.width()).transpose()?;
        let is_long = self.take(b"ll") || self.take(b"I64");
        self.take_while(|c| b"hlLz".contains(&c));
        let letter = self.format.split_off_first().copied().unwrap_or(b'%');
        let (is_negative, body) = self.body(letter, precision, is_long)?;
        let asked = [b'+', b' '].into_iter().find(|sign| flags.contains(sign) && b"dif".contains(&letter));
        let sign = Vec::from_iter(if is_negative { Some(b'-') } else { asked });
        let padding = |byte| vec![byte; width.saturating_sub(sign.len() + body.len())];
        Ok(match (flags.contains(&b'-'), flags.contains(&b'0')) {
            (true, _) => [&sign[..], &body, &padding(b' ')].concat(),
            (_, true) => [&sign[..], &padding(b'0'), &body].concat(),
            _ => [&padding(b' ')[..], &sign, &body].concat(),
        })
    }

    /// Whether the next value is negative, and its text without a sign. `%e` and `%g` are written as `%f` is.
    fn body(&mut self, letter: u8, precision: Option<usize>, is_long: bool) -> Result<(bool, Vec<u8>)> {
        let digits = precision.unwrap_or(1);
        let (is_negative, text) = match letter {
            b'%' => (false, "%".to_owned()),
            b'c' => return Ok((false, vec![self.dword()? as u8])),
            b's' => {
                let start = self.dword()?;
                return Ok((false, text::read(self.machine, start, precision.map_or(u32::MAX, |most| most as u32))?));
            }
            b'd' | b'i' => {
                let number = if is_long { self.qword()?.cast_signed() } else { self.dword()?.cast_signed().into() };
                (number < 0, format!("{:0digits$}", number.unsigned_abs()))
            }
            b'u' | b'x' | b'X' | b'o' | b'p' => {
                let number = if is_long { self.qword()? } else { self.dword()?.into() };
                let text = match letter {
                    b'u' => format!("{number:0digits$}"),
                    b'x' => format!("{number:0digits$x}"),
                    b'X' => format!("{number:0digits$X}"),
                    b'o' => format!("{number:0digits$o}"),
                    _ => format!("{number:08X}"),
                };
                (false, text)
            }
            b'f' | b'e' | b'E' | b'g' | b'G' => {
                let number = f64::from_bits(self.qword()?);
                (number < 0.0, format!("{:.*}", precision.unwrap_or(6), number.abs()))
            }
            _ => return Err(Error::refused(format!("`%{}` cannot be printed here", char::from(letter)))),
        };
        Ok((is_negative, text.into_bytes()))
    }
}
