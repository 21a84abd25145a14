//! The ways that people write assembly.

use quarterstep::x86::encode::Position;

use crate::{ORIGIN, assert_bytes, assert_meanings, assert_refusals, code, hex, linked, refusal};

#[test]
fn text_as_editors_save_it_gives_the_same_bytes() {
    let clean = hex("again:\nmov dword ptr [esi + 4], 16\njnz again\n");
    assert_eq!(hex("\u{FEFF}again:\r\n\tMOV\tDWORD PTR [ESI+4],10H ; é\r\n\r\n  JNZ SHORT again\r\n"), clean);
    assert_eq!(hex("again: mov dword [4 + esi], 0x10\njne again"), clean);
}

#[test]
fn operands_are_arithmetic_on_symbols_fields_and_the_ratio() {
    assert_meanings(
        "add word [esi + Node.yaw], 40 / ratio => add word ptr [esi+0x18], 0xA
         imul eax, ebx, Node => imul eax, ebx, 0x20
         mov eax, (1 << ratio) - 1 & 7 => mov eax, 7
         mov eax, foo - (foo - 12) => mov eax, 0xC
         cmp al, 'A' => cmp al, 0x41
         mov eax, foo[ecx*4] => mov eax, [ecx*4+0x500000]
         mov eax, [4*(ecx + 1) + ebx] => mov eax, [ebx+ecx*4+4]
         lea eax, dword ptr [eax*5] => lea eax, [eax+eax*4]
         mov eax, [eax + esp] => mov eax, [esp+eax]
         mov eax, fs:[0] => mov eax, fs:[0]
         mov eax, [fs:0x18] => mov eax, fs:[0x18]
         mov eax, gs:[0x80000000] => mov eax, gs:[0x80000000]
         mov eax, [ebp - 0x80] => mov eax, [ebp-0x80]
         and eax, 0xFFFFFFF0 => and eax, 0xFFFFFFF0
         and ax, 0xFFF0 => and ax, 0xFFF0
         add ax, 200 => add ax, 0xC8
         add eax, 0xFFFF => add eax, 0xFFFF
         mov dword ptr [qs_a + 4], qs_b => mov dword ptr [0x700004], 0x700000",
    );
}

#[test]
fn all_kinds_of_instruction_assemble() {
    assert_bytes(
        "rep movsd | repne scasb | stosw | lodsb => F3 A5 F2 AE 66 AB AC
         cmpsd | cmpsb | scasd | lodsd | stosd | movsw => A7 A6 AF AD AB 66 A5
         rep stos dword ptr es:[edi], eax => F3 AB
         rep movs byte ptr es:[edi], byte ptr [esi] => F3 A4
         lock cmpxchg [edi], ebp => F0 0F B1 2F
         shrd eax, edx, 12 | shld eax, edx, cl => 0F AC D0 0C 0F A5 D0
         setz al | setnle byte [ebx] | cmovc eax, ecx => 0F 94 C0 0F 9F 03 0F 42 C1
         sal eax, 1 | retn 8 => D1 E0 C2 08 00
         int 3 | int3 => CC CC
         xchg eax, ebx | test eax, [ecx] => 93 85 01
         imul eax, 5 => 6B C0 05
         fxsave [eax] | fxrstor [eax] => 0F AE 00 0F AE 08
         fstsw ax | fnstsw ax | fwait => 9B DF E0 DF E0 9B
         fld tbyte [eax] | fistp qword [esp] => DB 28 DF 3C 24
         movss xmm0, [eax] | movaps xmmword ptr [eax], xmm1 => F3 0F 10 00 0F 29 08
         movsd xmm0, qword [eax] | movq mm0, [eax] => F2 0F 10 00 0F 6F 00
         call [eax] | jmp [eax*4 + foo] | push [eax] => FF 10 FF 24 85 00 00 50 00 FF 30",
    );
}

#[test]
fn x87_subtraction_and_division_keep_their_direction() {
    assert_bytes(
        "fsub st, st(1) => D8 E1
         fsub st(1), st => DC E9
         fsubr st1, st0 => DC E1
         fsubp st(1), st(0) => DE E9
         fsubrp => DE E1
         fdivp => DE F9
         fdivrp st(2), st => DE F2
         fmul st(1) => D8 C9
         fxch | fxch st(2) | fstp st(0) => D9 C9 D9 CA DD D8
         fcomip st, st(1) | fucomip st(0), st(1) => DF F1 DF E9
         fcomp st, st(1) | fucompp => D8 D9 DA E9",
    );
}

#[test]
fn data_holds_numbers_strings_floats_and_labels() {
    assert_bytes(
        "db \"Hi\", 0, -1, 255 => 48 69 00 FF FF
         dw 'Hé', -2 => 48 00 E9 00 FE FF
         dd 1.0, -0.5, 1.0 / ratio => 00 00 80 3F 00 00 00 BF 00 00 80 3E
         dq 1.0, -1 => 00 00 00 00 00 00 F0 3F FF FF FF FF FF FF FF FF
         dq 0x1122334455667788 => 88 77 66 55 44 33 22 11
         a: dd a, b + 1, foo | b: => 00 10 40 00 0D 10 40 00 00 00 50 00
         ret | align 4 | db 1 => C3 90 90 90 01",
    );
}

#[test]
fn branches_are_as_short_as_they_can_be_and_as_long_as_they_must() {
    assert_bytes("a: jmp a | jz b | loop a | b: => EB FE 74 02 E2 FA");
    let far = |branch: &str| hex(&format!("{branch} end\n{}end:", "nop\n".repeat(200))).replace(" 90", "");
    assert_eq!(far("jz"), "0F 84 C8 00 00 00");
    assert_eq!(far("jecxz"), "E3 02 EB 05 E9 C8 00 00 00");
    assert_bytes("jmp over | db 1 | over: => E9 01 00 00 00 01");
}

#[test]
fn only_addresses_are_left_for_the_linker() {
    let references = |text: &str| code(text).encode(Position::Code(0)).unwrap().references.len();
    for address in ["push foo", "push offset 0x500000", "x: push x", "mov eax, [0x500000]", "lea eax, [ecx + 0x500000]"]
    {
        assert_eq!(references(address), 1, "{address}");
    }
    for number in ["push 0x500000", "dd 0x500000", "mov eax, [0x7FFE0000]", "mov eax, [ecx + Node.yaw]"] {
        assert_eq!(references(number), 0, "{number}");
    }
    assert_eq!(references("mov dword [foo], foo"), 2);
}

#[test]
fn labels_are_local_unless_declared_global() {
    let mut twice = code("again: dec ecx\njnz again");
    twice.append(twice.clone());
    assert_eq!(linked(&twice, ORIGIN), [0x49, 0x75, 0xFD, 0x49, 0x75, 0xFD]);
    assert_meanings("global shared | call shared => call 0x700000");
}

#[test]
fn an_unknown_name_is_an_error_at_its_own_column() {
    assert_refusals("nop |   mov eax, [esi + Node.yaw + nowhere] => 2:30: `nowhere` is not a known name");
    assert!(refusal("again: jmp agian").ends_with("did you mean `again`?"));
    assert!(refusal("pushda").ends_with("?"));
}
