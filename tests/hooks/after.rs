//! Hooks that run when a function returns.

use quarterstep::emulator::{Machine, Register};
use quarterstep::hooks::after_return;

use crate::game::{CLOBBER, Game, assert_says, clobbering};

#[test]
fn every_calling_convention_returns_as_it_did() {
    let callers = [
        "push 2 | push 3 | call f | pop ecx | pop ecx | ret | f: mov eax, [esp + 4] | sub eax, [esp + 8] | ret",
        "push 2 | push 3 | call f | ret | f: mov eax, [esp + 4] | sub eax, [esp + 8] | ret 8",
        "mov ecx, value | push 3 | call f | ret | f: mov ecx, [ecx] | add ecx, [esp + 4] | cdq | ret 4",
        "sub esp, 1600 | call f | ret | f: add eax, 0x1000 | ret 1600",
        "call f | fistp dword [out] | ret | f: fild dword [value] | ret",
        "push 1 | call f | ret | f: mov edx, g | jmp edx | g: xor edx, edx | ret 4",
    ];
    for caller in callers {
        let game = Game::new(&format!("main: {caller}"));
        assert_eq!(game.patched(&clobbering("after: f")).runs_of_hook(&[]), 1, "{caller}");
    }
}

#[test]
fn the_hook_sees_the_result_and_the_arguments_and_may_change_the_result() {
    let game = Game::new("main: push 2 | push 30 | call f | ret | f: mov eax, 400 | ret 8");
    let patched =
        game.patched("hooks: [{ after: f, changes: [eax], asm: \"add eax, [esp + 4] | add eax, [esp + 8]\" }]");
    assert_eq!(patched.run(&[]).eax, 432);
}

#[test]
fn hooks_on_one_function_run_in_the_order_written() {
    for (call, ret) in [("call f | pop ecx", "ret"), ("call f", "ret 4")] {
        let game = Game::new(&format!("main: push 0 | {call} | ret | f: mov eax, 1 | {ret}"));
        let hook = |digit| format!("{{ after: f, changes: [eax], asm: \"shl eax, 4 | add eax, {digit}\" }}");
        let outcome = game.patched(&format!("hooks: [{}, {}, {}]", hook(2), hook(3), hook(4))).run(&[]);
        assert_eq!((outcome.eax, outcome.registers), (0x1234, game.stock().run(&[]).registers));
    }
}

#[test]
fn functions_that_tail_call_each_other_each_get_their_hook() {
    let game = Game::new(
        "main: mov ecx, 3 | push 0 | call f | ret | g: add ebx, 0x1000 | mov edx, f | jmp edx | \
         f: add eax, 0x1000 | mov edx, g | dec ecx | jz done | jmp edx | done: xor edx, edx | ret 4",
    );
    let rule = format!("hooks: [{{ after: f, asm: \"{CLOBBER}\" }}, {{ after: g, asm: \"{CLOBBER}\" }}]");
    assert_eq!(game.patched(&rule).runs_of_hook(&[]), 5);
}

#[test]
fn each_level_of_a_deep_recursion_gets_its_own_values() {
    let game = Game::new(
        "main: push [esp + 4] | call sum | ret | sum: mov eax, [esp + 4] | dec dword [esp + 4] | js done | \
         push eax | push [esp + 8] | call sum | pop ecx | add eax, ecx | done: ret 4",
    );
    let patched = game.edited(|builder| {
        let values = vec![game.code("mov eax, [ebp + 4]"), game.code("mov eax, 2")];
        let on_return = "mov ecx, [ebp] | lea edx, [ecx + 1] | imul ecx, edx | imul eax, [ebp + 4] | cmp eax, ecx | \
                         jne wrong | inc dword [out + 4] | wrong:";
        after_return(builder, game.at("sum"), values, game.code(on_return))
    });
    assert_eq!(patched.runs_of_hook(&[10_000]), 10_001);
}

#[test]
fn calls_that_are_abandoned_do_not_use_up_the_records() {
    let game = Game::new(
        "main: mov esi, 1000 | again: mov ebp, esp | call f | caught: dec esi | jns again | xor ebp, ebp | ret | \
         f: cmp esi, 0x0 | mov eax, 0 | jz done | mov esp, ebp | jmp caught | done: ret",
    );
    assert_eq!(game.patched(&clobbering("after: f")).runs_of_hook(&[]), 1);
}

#[test]
fn calls_on_two_stacks_may_return_in_either_order() {
    let game = Game::build(
        "main: call f | first: ret | second: call f | resumed: ret | f: mov eax, ebx | nop | nop | nop | inside: ret",
        false,
    );
    let patched = game.edited(|builder| {
        let on_return = game.code("mov ecx, [ebp] | mov [out + eax*4], ecx");
        after_return(builder, game.at("f"), vec![game.code("mov eax, ecx")], on_return)
    });
    let mut machine = Machine::new(&patched.image).unwrap();
    let threads = [(0, "main", "first"), (1, "second", "resumed")].map(|(thread, start, end)| {
        machine.set_register(Register::ESP, machine.stack().end.0 - 0x1_0000 * thread);
        machine.set_register(Register::ECX, 100 + thread);
        machine.run(game.at(start), game.at("inside")).unwrap();
        (thread, machine.register(Register::ESP), end)
    });
    for (thread, esp, end) in threads {
        machine.set_register(Register::ESP, esp);
        machine.set_register(Register::EAX, thread);
        machine.run(game.at("inside"), game.at(end)).unwrap();
        assert_eq!(machine.read_u32(game.at("out") + 4 * thread).unwrap(), 100 + thread);
    }
}

#[test]
fn what_cannot_work_is_refused() {
    let game = Game::new("main: mov eax, 1 | ret | prolog: mov eax, [esp] | sub esp, 16 | push eax | ret");
    assert_says(&game.refusal(&clobbering("after: prolog")), &["moves its own return address"]);
    assert_says(&game.refusal("hooks: [{ after: main, asm: ret }]"), &["cannot leave"]);
}
