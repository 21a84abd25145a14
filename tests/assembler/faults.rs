//! What Keystone gets wrong when it is given a text directly.

use crate::{assert_bytes, assert_meanings, assert_refusals, hex, refusal};

#[test]
fn plain_numbers_are_decimal() {
    assert_bytes(
        "push 10 => 6A 0A
         push 010 => 6A 0A
         push 0x10 => 6A 10
         push 0X1f => 6A 1F
         push 10h => 6A 10
         mov al, [eax + 10] => 8A 40 0A
         db 10, 010 => 0A 0A",
    );
}

#[test]
fn symbols_keep_their_address_and_offset() {
    assert_meanings(
        "call foo => call 0x500000
         jmp foo + 8 => jmp 0x500008
         jne foo => jne 0x500000
         mov eax, dword ptr [foo+8] => mov eax, [0x500008]
         mov eax, [foo - 8 + ecx*4] => mov eax, [ecx*4+0x4FFFF8]",
    );
}

#[test]
fn an_operand_that_does_not_fit_is_refused() {
    assert_refusals(
        "add byte ptr [eax], 256 => 1:21: `256` does not fit
         mov al, 0x1ff => 1:9: `0x1ff` does not fit
         mov al, -129 => 1:9: `-129` does not fit
         mov ax, 70000 => 1:9: `70000` does not fit
         ret 70000 => 1:5: `70000` does not fit
         shl eax, 256 => 1:10: `256` does not fit
         int 259 => 1:5: `259` does not fit
         mov ax, foo => 1:9: `foo` does not fit
         x: push ax | mov al, x => 2:9: `x` does not fit
         mov eax, 0x100000000 => 1:10: `0x100000000` does not fit
         mov eax, 0x80000000 * 2 => 1:10: this does not fit
         mov eax, 1 << 32 => 1:10: this does not fit
         mov eax, -0x80000001 => 1:10: `-0x80000001` does not fit
         db 256 => 1:4: `256` is not a value of 8 bits
         dw foo => 1:4: `foo` is not a value of 16 bits
         dw 1.5 => 1:4: `1.5` is not a value of 16 bits",
    );
}

#[test]
fn the_16_bit_forms_are_refused_with_the_right_name() {
    for word in ["pushf", "popf", "pusha", "popa"] {
        assert!(refusal(word).ends_with(&format!("write `{word}d`")));
    }
    assert_bytes("pushfd | popfd | pushad | popad => 9C 9D 60 61");
}

#[test]
fn a_semicolon_starts_a_comment() {
    assert_bytes(
        "nop ; ret => 90
         nop ; it's déjà vu, really => 90
         db ';', \",\" ; x => 3B 2C",
    );
}

#[test]
fn malformed_lines_are_refused() {
    assert_refusals(
        "mov eax, dword ptr [ebx+ => 1:20: this operand does not end
         mov eax, [ebx+] => 1:11: expected a number or a name
         mov eax, [esp*2] => 1:10: x86 cannot address
         mov eax, [eax+ebx+ecx] => 1:10: x86 cannot address
         mov eax, [eax-ebx] => 1:10: x86 cannot address
         mov eax, [bx] => 1:10: x86 cannot address
         .foo => 1:1: `.foo` is not an instruction
         .fill 4000000000 => 1:1: `.fill` is not an instruction
         nop |   mov eax, => 2:11: an operand is missing
         mov eax ebx => 1:5: expected the end
         mov eax, bl => 1:1: `mov` cannot take these operands
         nop # ret => 1:5: expected a number or a name
         mov eax, ebx + 1 => 1:10: `ebx + 1` is not an operand
         mov eax, dword ptr foo => 1:10: `dword ptr foo` is not an operand
         inc [eax] => 1:5: the size of `[eax]` is not clear
         mov [eax], 1 => 1:5: the size of `[eax]` is not clear
         fld [eax] => 1:5: the size of `[eax]` is not clear
         movzx eax, [ebx] => 1:12: the size of `[ebx]` is not clear
         mov eax, byte [ebx] => 1:1: `mov` cannot take these operands
         rep add eax, 1 => 1:5: `add` cannot take this prefix
         lock mov [eax], ebx => 1:6: `mov` cannot take this prefix
         rep => 1:4: expected an instruction
         db 'abc => 1:4: this string has no end
         push 1.5 => 1:6: an instruction cannot hold a float
         push 4 / 0 => 1:6: this divides by zero
         push 00401230 => 1:6: `00401230` looks like hexadecimal
         align 3 => 1:1: `align` takes a power of two
         align 4000000000 => 1:1: `align` takes a power of two
         x: | x: => 2:1: the label `x` is defined twice
         eax: nop => 1:1: `eax` is a register
         x: dd x + x => 1:7: two addresses cannot be added",
    );
}

#[test]
fn a_push_is_always_32_bits() {
    assert_bytes(
        "push later | later: => 68 05 10 40 00
         push 0x1234 => 68 34 12 00 00
         push 0xFFFF => 68 FF FF 00 00
         push 200 => 68 C8 00 00 00
         push -1 => 6A FF",
    );
}

#[test]
fn text_past_the_limit_is_refused() {
    assert!(refusal(&"nop\n".repeat(2 << 20)).contains("limit"));
    assert!(refusal(&format!("push {}1{}", "(".repeat(100_000), ")".repeat(100_000))).contains("limit"));
    assert_eq!(hex(&format!("{}nop", " ".repeat(1 << 20))), "90");
}
