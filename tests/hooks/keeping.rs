//! A hook keeps what it does not mean to change, and sees the game's stack.

use crate::game::{Game, assert_says, clobbering};

const PLAIN: &str = "main: cmp eax, ebx | site: lea eax, [eax + ecx + 0x1000] | ret | other: lea eax, [ebx + 1] | ret | \
                     cdecl: mov eax, [esp + 4] | add [out], eax | xor ecx, ecx | xor edx, edx | ret | \
                     stdcall: mov eax, [esp + 4] | add [out], eax | ret 4";

fn at_site(asm: &str) -> String {
    format!("hooks: [{{ at: site, asm: \"{asm}\" }}]")
}

#[test]
fn registers_and_flags_are_kept() {
    let game = Game::new(PLAIN);
    assert_eq!(game.patched(&at_site("")).runs_of_hook(&[]), 0);
    assert_eq!(game.patched(&clobbering("at: site")).runs_of_hook(&[]), 1);
    for asm in ["cpuid", "mul ebx", "mov ah, 1", "db 0x31, 0xC0", "mov edi, out + 4 | xor eax, eax | stosd", "sahf"] {
        assert_eq!(game.patched(&at_site(asm)).runs_of_hook(&[]), 0, "{asm}");
    }
}

#[test]
fn only_what_is_written_is_saved() {
    let game = Game::new(PLAIN);
    let code = game.patched(&at_site("mov cl, al")).plan.code.bytes;
    assert_eq!(code[..4], [0x51, 0x88, 0xC1, 0x59]);
}

#[test]
fn what_is_listed_is_changed() {
    let game = Game::new("main: xor eax, eax | site: setc al | add eax, ecx | add eax, edx | ret");
    let patched = game.patched("hooks: [{ at: site, changes: [ecx, flags], asm: \"mov ecx, 16 | mov edx, 0 | stc\" }]");
    assert_eq!(patched.run(&[]).eax, 1 + 16 + 0x0303_0303);
}

#[test]
fn a_hook_sees_the_games_flags_and_a_callee_a_clear_direction_flag() {
    let game = Game::new("main: stc | std | site: mov eax, 1 | ret | f: pushfd | pop dword [out] | ret");
    let outcome = game.patched(&at_site("call f")).run(&[]);
    assert_eq!((outcome.out[0] & 0x401, outcome.registers), (1, game.stock().run(&[]).registers));
}

#[test]
fn x87_and_sse_state_is_kept() {
    let fill = "fild dword [value] | ".repeat(8);
    let game = Game::new(&format!(
        "main: fninit | movd xmm1, [value] | {fill}site: fistp dword [out] | movd [out + 8], xmm1 | fnstcw [out + 12] | ret | \
         f: fld1 | fistp dword [out + 4] | pxor xmm1, xmm1 | ret"
    ));
    assert_eq!(game.patched(&at_site("call f")).runs_of_hook(&[]), 1);
    assert_eq!(game.patched(&at_site("fistp dword [out + 4] | fldcw [value]")).runs_of_hook(&[]), 7);
    assert_eq!(game.patched(&at_site("xorps xmm1, xmm1")).runs_of_hook(&[]), 0);
    let doubled = game.patched("hooks: [{ at: site, changes: [fpu], asm: 'fadd st, st' }]");
    assert_eq!(doubled.run(&[]).out[0], 14);
}

#[test]
fn esp_means_the_games_stack() {
    let game = Game::new(PLAIN);
    let ways = [
        "mov eax, [esp + 4] | add [out], eax",
        "push 1 | mov eax, [esp + 8] | add eax, [esp] | dec eax | mov [out], eax | pop ecx",
        "mov ecx, 1 | mov eax, [esp + ecx*4] | mov [out], eax",
        "push [esp + 4] | pop dword [out] | xor eax, eax",
        "push [esp + 4] | pop dword [esp + 8] | mov eax, [esp + 8] | mov [out], eax",
        "mov esi, esp | mov eax, [esi + 4] | mov [out], eax",
        "lea esi, [esp + 4] | lodsd | mov [out], eax",
        "push ebp | mov ebp, esp | sub esp, 8 | mov eax, [ebp + 8] | mov [ebp - 4], eax | push [esp + 4] | pop [out] | leave",
        "mov ebp, esp | and esp, -16 | push [ebp + 4] | mov eax, [esp] | mov [out], eax | mov esp, ebp",
        "pushad | mov eax, [esp + 36] | mov [out], eax | popad",
        "push 0 | call cdecl | add esp, 4 | push [esp + 4] | call cdecl | pop ecx",
        "push 0 | call stdcall | mov eax, [esp + 4] | mov [out], eax",
        "push [esp + 4] | call own | jmp done | own: mov eax, [esp + 4] | mov [out], eax | ret 4 | done:",
        "xor eax, eax | jmp [cases + eax*4] | cases: dd first | first: mov eax, [esp + 4] | mov [out], eax",
        "call own | jmp done | own: mov eax, [esp + 8] | mov [out], eax | ret | done:",
        "call a | jmp done | a: push 0 | call cdecl | pop ecx | call b | ret | \
         b: push [esp + 12] | pop [out] | ret | done:",
        "call own | jmp done | own: push ebp | mov ebp, esp | push [ebp + 12] | pop [out] | leave | ret | done:",
        "push 0 | call own | pop eax | push 0 | push [esp + 8] | call own | add esp, 8 | jmp done | \
         own: push [esp + 4] | pop [out] | ret | done:",
        "mov ebp, esp | push 0 | call stdcall | push [ebp + 4] | call own | mov esp, ebp | jmp done | \
         own: push [esp + 4] | pop [out] | ret | done:",
        "push [esp + 4] | call count | jmp done | count: mov eax, [esp + 4] | dec eax | js back | inc dword [out] | \
         push eax | call count | back: ret 4 | done:",
        "push 7 | mov ecx, 2 | mov eax, [esp + ecx*4] | mov [out], eax | pop eax",
        "push 7 | mov ecx, [value] | sub ecx, 6 | mov eax, [esp + 4 + ecx*4] | mov [out], eax | pop eax",
        "sub esp, 32 | mov ecx, [value] | mov eax, [esp + 36] | mov [esp + ecx*4], eax | \
         push [esp + 28] | pop [out] | add esp, 32",
        "mov ebp, esp | sub esp, 8 | push [ebp + 4] | pop [esp] | mov ecx, [value] | sub ecx, 7 | \
         push [ecx + ebp - 8] | pop [out] | mov esp, ebp",
        "pushad | popad | sub esp, 32 | mov eax, [esp + 36] | mov [esp + 12], eax | mov [out], eax | add esp, 32",
        "pushfd | pushad | mov eax, [esp + 28] | lea eax, [esp + 36] | push [eax + 4] | pop [out] | popad | popfd",
    ];
    for asm in ways {
        let mut outcome = game.patched(&at_site(asm)).run(&[42, 0]);
        assert_eq!(std::mem::take(&mut outcome.out[0]), 42, "{asm}");
        assert_eq!(outcome, game.stock().run(&[42, 0]), "{asm}");
    }
}

#[test]
fn all_is_put_back_before_a_hook_leaves() {
    let game = Game::new(PLAIN);
    let eax_after = |asm: &str, argument| game.patched(&at_site(asm)).run(&[argument]).eax;
    let (stock, other) = (game.stock().run(&[]).eax, 0x0404_0405);
    assert_eq!(eax_after("xor ebx, ebx | jmp other", 0), other);
    let conditional = "mov ebx, [esp + 4] | test ebx, ebx | jnz other";
    assert_eq!([eax_after(conditional, 0), eax_after(conditional, 1)], [stock, other]);
    let returns =
        game.patched("hooks: [{ at: site, changes: [eax], asm: \"mov ebx, 9 | mov eax, ebx | ret\" }]").run(&[]);
    assert_eq!((returns.eax, returns.registers), (9, game.stock().run(&[]).registers));
}

#[test]
fn a_hook_that_cannot_be_kept_apart_from_the_game_is_refused() {
    let game = Game::new(PLAIN);
    let cases = [
        ("push eax", "4 bytes more"),
        ("and esp, -16", "without putting esp back"),
        ("mov al, [text] | text: db 'hi'", "runs into this data"),
        ("push eax | jz done | pop eax | done:", "without putting esp back"),
        ("pop eax | push eax", "takes esp away"),
        ("xor eax, eax | push 1 | jmp other", "4 bytes more"),
        ("xor ebx, ebx | mov esp, ebp | pop ebp | ret", "takes esp away"),
        ("mov eax, other | jmp eax", "eax is put back before this jump"),
        ("mov eax, 1 | ret", "returns no value"),
        ("push 1 | call stdcall | push [esp + 4] | call stdcall", "cannot be told"),
        ("xor eax, eax | add eax, esp", "cannot be read like this"),
        ("push 7 | mov ecx, [value] | mov dword [esp + ecx*4], 50 | pop eax", "may reach the game's stack"),
        ("pushad | mov eax, [esp + 12] | mov dword [eax + 4], 50 | popad", "`pushad` saves"),
        ("pushfd | pushad | mov ebp, esp | push [ebp + 12] | pop eax | popad | popfd", "`pushad` saves"),
        ("call own | push 1 | call own | pop eax | jmp done | own: inc dword [esp + 4] | ret | done:", "unclear where"),
        ("push 1 | call stdcall | call own | jmp done | own: inc dword [esp + 8] | ret | done:", "unclear where"),
    ];
    for (asm, said) in cases {
        assert_says(&game.refusal(&at_site(asm)), &[said]);
    }
}

#[test]
fn routines_that_are_called_in_countless_ways_are_refused() {
    let routine = |n: u32| format!("r{n}: call r{0} | sub esp, {1} | call r{0} | add esp, {1} | ret | ", n + 1, 4 << n);
    let asm = format!("call r0 | jmp done | {}r26: ret | done:", (0..26).map(routine).collect::<String>());
    assert_says(&Game::new(PLAIN).refusal(&at_site(&asm)), &["too many ways"]);
}
