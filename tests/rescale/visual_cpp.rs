//! The idioms of Visual C++ 6, written out by hand, against C with the new constant typed in.

use crate::program::{Case, assert_none, failures};

/// Each finds the thing at ecx, with `i` at +0, `j` at +4, `u` at +8, `s` at +12, `t` at +14 and `y` at +19.
/// In the C, `R` is the ratio.
const SPELLINGS: [(&str, &str, &str); 20] = [
    (
        "movsx esi, word ptr [ecx+12]; mov eax, 0x66666667; imul esi; sar edx, 2; mov eax, edx; shr eax, 31; \
         add edx, eax; sub esi, edx; mov [ecx+12], si",
        "p->s -= p->s / (10 * R)",
        "divide_by: 10, field: Thing.s",
    ),
    (
        "mov di, [ecx+12]; movsx esi, di; mov eax, 0x99999999; imul esi; sar edx, 2; mov eax, edx; shr eax, 31; \
         add edx, eax; add edx, edi; mov [ecx+12], dx",
        "p->s -= p->s / (10 * R)",
        "divide_by: 10",
    ),
    (
        "mov esi, [ecx]; mov eax, 0x92492493; imul esi; add edx, esi; sar edx, 2; mov eax, edx; shr eax, 31; \
         lea edx, [edx+eax]; mov [ecx+4], edx",
        "p->j = p->i / (7 * R)",
        "divide_by: 7",
    ),
    (
        "mov eax, 0x55555556; imul dword ptr [ecx]; mov eax, edx; shr eax, 31; add edx, eax; add [ecx+4], edx",
        "p->j += p->i / (3 * R)",
        "divide_by: 3",
    ),
    (
        "xor esi, esi; xor edx, edx; mov dl, [ecx+19]; mov esi, edx; mov eax, 0x24924925; mul esi; sub esi, edx; \
         shr esi, 1; add esi, edx; shr esi, 2; mov [ecx], esi",
        "p->i = p->y / (7 * R)",
        "divide_by: 7",
    ),
    ("mov eax, [ecx]; cdq; and edx, 7; add eax, edx; sar eax, 3; mov [ecx], eax", "p->i /= 8 * R", "divide_by: 8"),
    ("mov eax, [ecx]; cdq; sub eax, edx; sar eax, 1; mov [ecx], eax", "p->i /= 2 * R", "divide_by: 2"),
    (
        "push 10; pop esi; mov eax, [ecx]; cdq; idiv esi; mov [ecx], eax; mov eax, [ecx+4]; cdq; idiv esi; \
         mov [ecx+4], edx",
        "p->i /= 10 * R; p->j %= 10",
        "divide_by: 10",
    ),
    (
        "push ebp; mov ebp, esp; mov eax, [ebp+16]; movsx eax, word ptr [eax+12]; cdq; mov ecx, 10; idiv ecx; \
         mov edx, [ebp+16]; mov cx, [edx+12]; sub cx, ax; mov edx, [ebp+16]; mov [edx+12], cx; pop ebp",
        "p->s -= p->s / (10 * R)",
        "divide_by: 10",
    ),
    ("mov ax, [ecx+14]; mov dx, [ecx+12]; add edx, eax; mov [ecx+12], dx", "p->s += p->t / R", "step_of: Thing.s"),
    (
        "mov eax, [ecx+8]; shr eax, 2; mov [ecx+8], eax; jz 1f; inc dword ptr [ecx+4]; 1:",
        "if (p->u /= 4 * R) p->j++",
        "shift_by: 2",
    ),
    (
        "mov eax, [ecx]; cmp eax, 6; ja 2f; xor edx, edx; mov dl, [eax+4f]; jmp [edx*4+3f]; 1: inc dword ptr [ecx+4]; \
         2: inc dword ptr [ecx]; pop edi; pop esi; xor eax, eax; ret; .p2align 2; 3: .long 2b, 1b; \
         4: .byte 0, 0, 1, 0, 0, 0, 1; .fill 9, 1, 0x90",
        "if (p->i == 2 * R || p->i == 6 * R) p->j++; p->i++",
        "counter: Thing.i, once: [2, 6]",
    ),
    ("or dword ptr [ecx], -1", "p->i = -R", "set_to: -1"),
    ("mov ax, [ecx+12]; add ah, 6; mov [ecx+12], ax", "p->s += 1536 / R", "add: 0x600"),
    (
        "movsx eax, word ptr [ecx+12]; lea edx, [eax+eax*2]; lea edx, [edx+edx*4]; shl edx, 3; mov [ecx], edx",
        "p->i = p->s * (120 / R)",
        "multiply_by: 120",
    ),
    (
        "mov ax, [ecx+12]; lea edx, [eax+eax*2]; shl edx, 2; mov [ecx+14], dx",
        "p->t = p->s * (12 / R)",
        "multiply_by: 12",
    ),
    (
        "inc word ptr [ecx+12]; mov ax, [ecx+12]; xor edx, edx; cmp ax, 48; setl dl; dec edx; and edx, 2; mov [ecx], edx",
        "p->i = ++p->s >= 48 * R ? 2 : 0",
        "compare_with: 48",
    ),
    (
        "movsx eax, word ptr [ecx+12]; sub eax, 35; je 1f; dec eax; je 1f; dec eax; jne 2f; inc dword ptr [ecx+4]; \
         jmp 2f; 1: inc dword ptr [ecx]; 2:",
        "if (p->s >= 35 * R && p->s < 37 * R) p->i++; else if (p->s == 37 * R) p->j++",
        "counter: Thing.s, once: [37]",
    ),
    (
        "mov eax, [ecx]; and eax, 0x80000007; jns 1f; dec eax; or eax, -8; inc eax; 1: jnz 2f; inc dword ptr [ecx+4]; 2:",
        "if (p->i % (8 * R) == 0) p->j++",
        "one_in: 8, as: duration",
    ),
    (
        "mov esi, 20; mov [ecx], esi; mov [ecx+4], esi; cmp [ecx+12], si; jl 1f; inc dword ptr [ecx+8]; 1:",
        "p->i = 20; p->j = 20 * R; if (p->s >= 20 * R) p->u++",
        "set_to: 20, field: Thing.j | compare_with: 20",
    ),
];

#[test]
fn its_spellings_are_recognised() {
    for ratio in [4, 3] {
        let cases = SPELLINGS.map(|(code, source, lines)| {
            let body = format!("push esi; push edi; mov ecx, [esp+12]; {code}; pop edi; pop esi; xor eax, eax; ret");
            let old = format!("asm(\".intel_syntax noprefix; .text; .globl _NAME; _NAME: {body}; .att_syntax\");\n");
            Case { old, ..Case::new(&source.replace('R', &ratio.to_string()), lines) }
        });
        assert_none(&failures(&cases, "gcc-speed", ratio));
    }
}
