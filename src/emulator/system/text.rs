//! The functions of `string.h` and `ctype.h`, `strtol`, and `qsort`.

use super::answer;
use crate::emulator::Machine;
use crate::{Result, Va};

/// An insertion sort, which is short and keeps equal elements in order.
const QSORT: &str = "
    pushad
    mov ebp, dword ptr [esp + 44]       ; the size of an element
    xor ebx, ebx
next_element:
    inc ebx
    cmp ebx, dword ptr [esp + 40]
    jae sorted
    mov esi, ebx
    imul esi, ebp
    add esi, dword ptr [esp + 36]
sink:
    cmp esi, dword ptr [esp + 36]
    je next_element
    push esi
    sub esi, ebp
    push esi
    call dword ptr [esp + 56]
    add esp, 8
    test eax, eax
    jle next_element
    lea edi, [esi + ebp]
    mov ecx, ebp
swap:
    mov al, byte ptr [esi + ecx - 1]
    xchg al, byte ptr [edi + ecx - 1]
    mov byte ptr [esi + ecx - 1], al
    loop swap
    jmp sink
sorted:
    popad
    ret";

type Class = fn(&u8) -> bool;
const CLASSES: [(&str, Class); 9] = [
    ("isalnum", u8::is_ascii_alphanumeric),
    ("isalpha", u8::is_ascii_alphabetic),
    ("isdigit", u8::is_ascii_digit),
    ("islower", u8::is_ascii_lowercase),
    ("isprint", |c| (b' '..=b'~').contains(c)),
    ("ispunct", u8::is_ascii_punctuation),
    ("isspace", |c| c.is_ascii_whitespace() || *c == 11),
    ("isupper", u8::is_ascii_uppercase),
    ("isxdigit", u8::is_ascii_hexdigit),
];

/// The string at `start` without its zero, or its first `most` bytes.
pub fn read(machine: &Machine<'_>, start: u32, most: u32) -> Result<Vec<u8>> {
    let bytes = (0..most).map(|index| machine.read(Va(start) + index, 1).map(|byte| byte[0]));
    bytes.take_while(|byte| !matches!(byte, Ok(0))).collect()
}

/// How many units of `size` bytes at `start` come before one that is zero.
pub fn length(machine: &Machine<'_>, start: u32, size: u32) -> Result<u32> {
    let mut count = 0;
    while machine.read(Va(start) + count * size, size)?.iter().any(|&byte| byte != 0) {
        count += 1;
    }
    Ok(count)
}

/// The number that `string` starts with, and its length. A `base` of 0 goes by its prefix.
fn number(string: &[u8], base: u32) -> (u32, usize) {
    let signed = string.trim_ascii_start();
    let unsigned = signed.strip_prefix(b"-").or(signed.strip_prefix(b"+")).unwrap_or(signed);
    let (base, digits) = match (base, unsigned) {
        (0 | 16, [b'0', b'x' | b'X', rest @ ..]) => (16, rest),
        (0, [b'0', ..]) => (8, unsigned),
        (0, _) => (10, unsigned),
        _ => (base.clamp(2, 36), unsigned),
    };
    let values = || digits.iter().map_while(|&c| char::from(c).to_digit(base));
    let (value, count) =
        (values().fold(0_u32, |sum, digit| sum.wrapping_mul(base).wrapping_add(digit)), values().count());
    let length = if count == 0 { 0 } else { string.len() - digits.len() + count };
    (if signed.starts_with(b"-") { value.wrapping_neg() } else { value }, length)
}

fn block(machine: &Machine<'_>, start: u32, size: u32) -> Result<Vec<u8>> {
    if size == 0 { Ok(Vec::new()) } else { machine.read(Va(start), size).map(<[u8]>::to_vec) }
}

/// Writes `bytes`, if there are any, and gives `start`.
pub fn put(machine: &mut Machine<'_>, start: u32, bytes: &[u8]) -> Result<u32> {
    if bytes.is_empty() { Ok(start) } else { machine.write(Va(start), bytes).map(|()| start) }
}

pub fn install(machine: &mut Machine<'_>) {
    memory(machine);
    strings(machine);
    for (name, class) in CLASSES {
        answer(machine, name, 0, move |_, [c]| Ok(u8::try_from(c).is_ok_and(|c| class(&c)).into()));
    }
    answer(machine, "tolower", 0, |_, [c]| Ok(u8::try_from(c).map_or(c, |c| c.to_ascii_lowercase().into())));
    answer(machine, "toupper", 0, |_, [c]| Ok(u8::try_from(c).map_or(c, |c| c.to_ascii_uppercase().into())));
    answer(machine, "atoi atol", 0, |machine, [start]| Ok(number(&read(machine, start, u32::MAX)?, 10).0));
    answer(machine, "strtol strtoul", 0, |machine, [start, end, base]| {
        let (value, length) = number(&read(machine, start, u32::MAX)?, base);
        if end == 0 { Ok(value) } else { machine.write_u32(Va(end), start + length as u32).map(|()| value) }
    });
    answer(machine, "wcslen", 0, |machine, [start]| length(machine, start, 2));
    machine.import_routine("qsort", QSORT);
}

fn memory(machine: &mut Machine<'_>) {
    answer(machine, "memcpy memmove", 0, |machine, [to, from, size]| put(machine, to, &block(machine, from, size)?));
    answer(machine, "memset", 0, |machine, [to, byte, size]| {
        let mut bytes = block(machine, to, size)?;
        bytes.fill(byte as u8);
        put(machine, to, &bytes)
    });
    answer(machine, "memcmp", 0, |machine, [a, b, size]| {
        Ok(block(machine, a, size)?.cmp(&block(machine, b, size)?) as u32)
    });
    answer(machine, "memchr", 0, |machine, [start, byte, size]| {
        Ok(found(start, memchr::memchr(byte as u8, &block(machine, start, size)?)))
    });
}

fn found(start: u32, index: Option<usize>) -> u32 {
    index.map_or(0, |index| start + index as u32)
}

fn strings(machine: &mut Machine<'_>) {
    let whole = |machine: &Machine<'_>, start| read(machine, start, u32::MAX).map(|string| [string, vec![0]].concat());
    for (name, pops) in [("strlen", 0), ("lstrlenA", 4)] {
        answer(machine, name, pops, move |machine, [start]| Ok(whole(machine, start)?.len() as u32 - 1));
    }
    for (name, pops) in [("strcpy", 0), ("lstrcpyA", 8)] {
        answer(machine, name, pops, move |machine, [to, from]| put(machine, to, &whole(machine, from)?));
    }
    answer(machine, "strncpy", 0, |machine, [to, from, size]| {
        let (mut bytes, room) = (read(machine, from, size)?, block(machine, to, size)?.len());
        bytes.resize(room, 0);
        put(machine, to, &bytes)
    });
    for (name, is_bounded) in [("strcat", false), ("strncat", true)] {
        answer(machine, name, 0, move |machine, [to, from, most]| {
            let tail = read(machine, from, if is_bounded { most } else { u32::MAX })?;
            put(machine, to, &[read(machine, to, u32::MAX)?, tail, vec![0]].concat())
        });
    }
    let comparers = [
        ("strcmp", false, false),
        ("strncmp", true, false),
        ("_stricmp _strcmpi", false, true),
        ("_strnicmp", true, true),
    ];
    for (names, is_bounded, ignores_case) in comparers {
        answer(machine, names, 0, move |machine, [a, b, most]| {
            let [a, b] = [a, b].map(|start| read(machine, start, if is_bounded { most } else { u32::MAX }));
            let (a, b) = (a?, b?);
            Ok(if ignores_case { a.to_ascii_lowercase().cmp(&b.to_ascii_lowercase()) } else { a.cmp(&b) } as u32)
        });
    }
    answer(machine, "strchr", 0, move |machine, [at, c]| Ok(found(at, memchr::memchr(c as u8, &whole(machine, at)?))));
    answer(machine, "strrchr", 0, move |machine, [at, c]| {
        Ok(found(at, memchr::memrchr(c as u8, &whole(machine, at)?)))
    });
    answer(machine, "strstr", 0, move |machine, [at, part]| {
        Ok(found(at, memchr::memmem::find(&whole(machine, at)?, &read(machine, part, u32::MAX)?)))
    });
}
