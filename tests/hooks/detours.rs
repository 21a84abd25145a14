//! Making room for a jump among the game's instructions.

use quarterstep::error::ErrorKind;
use quarterstep::plan::{Builder, Content};
use quarterstep::{Result, Va};

use crate::game::{Game, assert_says, begin, clobbering};

const COUNT: &str = "pushfd | inc dword [out + 4] | popfd";

/// Replaces the instructions from `site` to `end` by `same` and a count, which is too long to fit.
fn rewrite(game: &Game, builder: &mut Builder<'_>, same: &str) -> Result<()> {
    builder.rewrite(game.at("site")..game.at("end"), game.code(&format!("{COUNT} | {same}")))
}

/// Wraps `function` in code that appends `digit` to the number in `[out + 4]`.
fn wrap(game: &Game, builder: &mut Builder<'_>, function: &str, digit: u32) -> Result<()> {
    let label = builder.label("wrapper");
    let original = builder.wrap(game.at(function), &label)?;
    builder.add_code(game.code(&format!("{label}: {} | jmp {original}", append(digit))));
    Ok(())
}

fn append(digit: u32) -> String {
    format!("pushfd | shl dword [out + 4], 4 | add dword [out + 4], {digit} | popfd")
}

#[test]
fn a_displaced_absolute_address_is_relocated_and_the_jump_is_not() {
    let game = Game::new("main: mov eax, [value] | site: mov dword [out], value | sub dword [out], value | ret");
    assert_eq!(game.patched(&clobbering("at: main")).runs_of_hook(&[]), 1);
    assert_eq!(game.patched(&clobbering("at: site")).runs_of_hook(&[]), 1);
}

#[test]
fn every_kind_of_branch_can_be_displaced() {
    let conditions = "o no b ae e ne be a s ns p np l ge le g".split(' ').map(|condition| format!("j{condition}"));
    for branch in conditions.chain(["jecxz", "loop", "loope", "loopne"].map(String::from)) {
        let game = Game::new(&format!(
            "main: mov ecx, [esp + 4] | cmp ecx, 1 | site: {branch} taken | xor eax, 0x100 | ret | taken: xor eax, 2 | ret"
        ));
        let patched = game.patched(&clobbering("at: site"));
        for argument in [0, 1, 2, 0x8000_0000] {
            assert_eq!(patched.runs_of_hook(&[argument]), 1, "{branch}");
        }
    }
}

#[test]
fn a_displaced_call_returns_to_what_follows_it() {
    let game = Game::new(
        "main: push 3 | call double | site: call eax | inc eax | inc eax | pop ecx | ret | \
                          double: mov eax, triple | ret | triple: imul eax, [esp + 4], 3 | ret",
    );
    assert_eq!(game.patched(&clobbering("at: main")).runs_of_hook(&[]), 1);
    assert_eq!(game.patched(&clobbering("at: site")).runs_of_hook(&[]), 1);
}

#[test]
fn a_displaced_call_that_finds_its_own_address_still_does() {
    let game = Game::new("main: call next | next: pop eax | sub eax, next | ret");
    assert_eq!(game.patched(&clobbering("at: main")).run(&[]).eax, 0);
}

#[test]
fn a_displaced_call_gives_its_callee_the_same_return_address() {
    let calls = [
        "site: call where",
        "site: inc ebx | call where",
        "mov edx, where | site: add ebx, 1 | call edx",
        "site: call [pointer]",
        "push where | site: inc ebx | inc ebx | call [esp] | after: pop ecx",
        "push where | sub esp, 0x7C | site: inc ebx | call [esp + 0x7C] | after: lea esp, [esp + 0x80]",
    ];
    for (call, relocatable) in calls.into_iter().flat_map(|call| [(call, true), (call, false)]) {
        let call = if call.contains("after:") { call.to_owned() } else { format!("{call} | after: nop") };
        let text = format!(
            "main: nop | {call} | sub eax, after | xor ecx, ecx | xor edx, edx | ret | where: mov eax, [esp] | ret | \
             align 4 | pointer: dd where"
        );
        let game = Game::build(&text, relocatable);
        let patched = game.patched(&clobbering("at: site"));
        assert_eq!((patched.run(&[]).eax, patched.runs_of_hook(&[])), (0, 1), "{call}");
    }
    let inline_data = Game::new("main: call over | dd 0x1234 | over: pop eax | mov eax, [eax] | ret");
    assert_eq!(inline_data.patched(&clobbering("at: main")).run(&[]).eax, 0x1234);
}

#[test]
fn a_call_that_would_lose_its_return_address_moves_only_if_its_callee_does_not_look() {
    let game = |callee| Game::new(&format!("main: call f | site: ret | f: {callee} | ret"));
    let looking = [
        "mov eax, [esp]",
        "pop eax | push eax",
        "push ebp | mov ebp, esp | sub esp, 8 | mov eax, [ebp + 4] | leave",
        "jmp g | g: push ebx | push esi | pop esi | mov eax, [esp + 4] | pop ebx",
    ];
    for callee in looking {
        game(callee).refusal(&clobbering("at: site"));
    }
    for callee in ["mov eax, [esp + 4]", "push ebx | mov eax, [esp] | pop ebx"] {
        assert_eq!(game(callee).patched(&clobbering("at: site")).runs_of_hook(&[]), 1);
    }
}

#[test]
fn code_that_the_game_rewrites_is_not_moved() {
    for relocatable in [true, false] {
        let text = "main: mov dword [site + 1], 5 | other: mov ecx, 1 | site: mov eax, 0 | ret";
        let game = Game::build(text, relocatable);
        assert_says(&game.refusal(&clobbering("at: site")), &["cannot be moved", "at 0x401000 uses it as data"]);
        assert!(game.plan_rule(&clobbering("at: other")).is_ok());
    }
}

#[test]
fn a_long_branch_to_a_near_target_resumes_after_its_six_bytes() {
    let game = Game::new("main: cmp dword [esp + 4], 0 | site: db 0x0F, 0x8D, 2, 0, 0, 0 | inc eax | inc eax | ret");
    let patched = game.patched(&clobbering("at: site"));
    assert_eq!([patched.runs_of_hook(&[1]), patched.runs_of_hook(&[u32::MAX])], [1, 1]);
    assert_eq!(patched.plan.edits[0].old.len(), 6);
    assert!(patched.plan.blocks.iter().any(|block| block.content == Content::Displaced(game.at("site"))));
}

#[test]
fn a_loop_within_the_displaced_instructions_moves_with_them() {
    let game = Game::new("main: mov ecx, 5 | site: inc edx | again: inc eax | loop again | inc ebx | ret");
    assert_eq!(game.patched(&clobbering("at: site")).runs_of_hook(&[]), 1);
}

#[test]
fn a_hook_is_refused_where_something_leads_into_its_jump() {
    let ways = [
        ("jnz inner", "the branch `jne"),
        ("jmp across | db 0xCC | across: jnz inner", "the branch `jne"),
        ("jmp [table + ecx*4] | align 4 | table: dd inner", "the jump table entry"),
        ("push inner", "the pointer"),
    ];
    for ((way, said), relocatable) in ways.into_iter().flat_map(|way| [(way, true), (way, false)]) {
        let game = Game::build(&format!("main: xor eax, eax | inner: add eax, 2 | dec ecx | {way} | ret"), relocatable);
        let error = game.refusal(&clobbering("at: main"));
        assert_eq!(error.kind, ErrorKind::Refused);
        assert_says(
            &error,
            &[said, "leads to 0x401002, into the overwritten bytes 0x401000..0x401005", "rule.yaml:1:"],
        );
    }
}

#[test]
fn bytes_that_only_look_like_a_way_in_do_not_refuse_a_site() {
    // The constants hold `jmp short` and `call` to the second instruction, and its address.
    let text = "main: xor eax, eax | add eax, 2 | mov ecx, 0xFAEB | mov dword [eax*2 + out + 0x20], 0xFFFFE6E8 | \
                db 0xFF, 0xC0 | xor edx, 0x401002 | ret";
    assert_eq!(Game::build(text, false).patched(&clobbering("at: main")).runs_of_hook(&[]), 1);
}

#[test]
fn without_relocations_a_pair_of_numbers_is_a_way_in_only_if_the_code_names_it() {
    let game = |operand| {
        let code =
            "main: xor eax, eax | inner: add eax, 2 | next: mov ecx, OPERAND | ret | align 4 | pair: dd inner, next";
        Game::build(&code.replace("OPERAND", operand), false)
    };
    assert_eq!(game("0").patched(&clobbering("at: main")).runs_of_hook(&[]), 1);
    assert_says(&game("pair").refusal(&clobbering("at: main")), &["the pointer", "leads to 0x401002"]);
}

#[test]
fn a_jump_table_after_a_call_that_never_returns_is_not_taken_for_branches() {
    // The first entry reads as `jo site + 2`.
    let text =
        "main: jmp site | call main | align 4 | dd 0x401070, 0x401000, 0x401000, 0x401000 | site: mov eax, 1 | ret";
    assert_eq!(Game::build(text, false).patched(&clobbering("at: site")).runs_of_hook(&[]), 1);
}

#[test]
fn a_short_function_may_use_padding_and_nothing_else() {
    let with = |after: &str| Game::new(&format!("main: xor eax, eax | ret | {after}"));
    for padding in ["int3 | int3", "align 16", "db 0x8D, 0x74, 0x26, 0, 0x90", "db 0, 0, 0, 0, 0"] {
        assert_eq!(with(&format!("{padding} | inc eax | ret")).patched(&clobbering("at: main")).runs_of_hook(&[]), 1);
    }
    for code in ["inc eax | inc eax | ret", "nop | inc eax | ret", "mov edi, edi | ret", "nop | db 0x90, 0x10, 0x40, 0"]
    {
        assert_says(&with(code).refusal(&clobbering("at: main")), &["too short"]);
    }
    let used = with("next: nop | align 16 | call next");
    assert_says(&used.refusal(&clobbering("at: main")), &["leads to 0x401003"]);
}

#[test]
fn a_hook_on_a_last_instruction_starts_its_jump_earlier() {
    let game = Game::new("main: mov eax, 5 | inc eax | site: ret | other: inc eax | ret");
    let patched = game.patched("hooks: [{ at: site, asm: 'mov [out], eax' }]");
    assert_eq!((patched.run(&[]).out[0], patched.plan.edits[0].address), (6, game.at("main")));
}

#[test]
fn the_middle_of_an_instruction_is_refused() {
    let game = Game::new("main: mov eax, 0x40404040 | add eax, 0x1000 | ret");
    assert_says(
        &game.refusal(&clobbering("at: main + 2")),
        &["middle of the instruction `mov eax, 0x40404040`", "0x401005"],
    );
    let error = game.plan(|builder| builder.rewrite(game.at("main")..game.at("main") + 7, game.code("nop")));
    assert_says(&error.unwrap_err(), &["0x401007 is in the middle"]);
}

/// A game without relocations, in which `task` follows a switch's tables as Visual C++ lays them out.
fn after_a_switch(main: &str, selectors: &[u8]) -> Game {
    let selectors: Vec<_> = selectors.iter().map(u8::to_string).collect();
    let text = format!(
        "main: {main} | ret | case: ret | align 4 | dd case, case, case | db {} | \
         task: push esi | mov esi, 0x1234 | mov eax, esi | pop esi | ret",
        selectors.join(", ")
    );
    Game::build(&text, false)
}

#[test]
fn a_function_straight_after_a_switchs_bytes_can_be_hooked_and_edited() {
    let mut random = fastrand::Rng::with_seed(4);
    for length in (1..200).step_by(3) {
        let cases = random.u8(2..0x40);
        let selectors: Vec<_> = (0..length).map(|_| if random.bool() { cases } else { random.u8(..cases) }).collect();
        // Nothing in the code names the function.
        let game = after_a_switch("mov eax, task + 0x100 | sub eax, 0x100 | call eax", &selectors);
        assert_eq!(game.patched(&clobbering("at: task")).runs_of_hook(&[]), 1, "{selectors:?}");
        let edited = game.edited(|builder| builder.overwrite(game.at("task"), &[0x57]));
        assert_eq!((edited.plan.edits[0].address, edited.plan.edits[0].old.len()), (game.at("task"), 1));
    }
}

#[test]
fn an_immediate_or_a_rule_vouches_for_a_function_after_bytes_that_read_as_code() {
    // These read as `inc ecx`, and then as a `push` that takes in the function's first bytes.
    let selectors = [&[0x41; 60][..], &[0x68]].concat();
    for naming in ["push task | pop eax", "mov dword [out], task | mov eax, [out]", "xor eax, eax | or eax, task"] {
        let game = after_a_switch(&format!("{naming} | call eax"), &selectors);
        assert_eq!(game.patched(&clobbering("at: task")).runs_of_hook(&[]), 1, "{naming}");
    }
    let game = after_a_switch("mov eax, task + 0x100 | sub eax, 0x100 | call eax", &selectors);
    assert_says(&game.refusal(&clobbering("at: task")), &["middle of the instruction `push"]);
    let vouched = game.edited(|builder| {
        builder.vouch_for(game.at("task"));
        builder.before(game.at("task"), game.code(COUNT))
    });
    assert_eq!(vouched.runs_of_hook(&[]), 1);
}

#[test]
fn a_rewrite_that_fits_stays_in_place() {
    let game = Game::new("main: xor eax, eax | site: cmp eax, 0x1000 | jg done | end: inc eax | done: ret");
    let patched = game.edited(|it| it.rewrite(game.at("site")..game.at("end"), game.code("cmp eax, -1 | jg done")));
    assert_eq!(patched.plan.edits[0].new, [0x83, 0xF8, 0xFF, 0x7F, 0x03, 0x90, 0x90]);
    assert_eq!((patched.run(&[]).eax, patched.plan.code.size), (0, 0));
}

#[test]
fn a_rewrite_starts_earlier_to_spare_a_branch_target() {
    let game = Game::new("main: mov ecx, 3 | site: inc eax | end: add eax, 0x1000 | loop end | ret");
    let patched = game.edited(|builder| rewrite(&game, builder, "inc eax"));
    assert_eq!((patched.runs_of_hook(&[]), patched.plan.edits.len()), (1, 1));
    assert_eq!(patched.plan.edits[0].address, game.at("main"));
}

#[test]
fn a_rewrite_between_two_targets_aims_their_branches_anew() {
    let ways = [
        "dec ecx | jnz end",
        "add edx, 0x1000 | loop end",
        "jmp across | db 0xCC | across: dec ecx | jnz end",
        "dec ecx | jmp [table + ecx*4] | align 4 | table: dd done, end, end",
    ];
    for (way, relocatable) in ways.into_iter().flat_map(|way| [(way, true), (way, false)]) {
        let text = format!(
            "main: mov ecx, 3 | jmp site | site: inc eax | end: add eax, 0x1000 | add ebx, eax | {way} | done: ret"
        );
        let game = Game::build(&text, relocatable);
        let patched = game.edited(|builder| rewrite(&game, builder, "inc eax"));
        assert_eq!(patched.runs_of_hook(&[]), 1, "{way}");
    }
}

#[test]
fn a_rewrite_is_refused_if_it_swallows_a_branch_target() {
    let game = Game::new("main: mov ecx, 3 | site: inc eax | inner: add eax, 2 | end: loop inner | ret");
    assert_says(
        &game.plan(|builder| rewrite(&game, builder, "nop")).unwrap_err(),
        &["leads to 0x401006", "first.yaml"],
    );
}

#[test]
fn wrappers_a_hook_and_a_rewrite_share_one_jump() {
    let game = Game::new("main: inc eax | site: inc ebx | end: add eax, 0x1000 | ret");
    let patched = game.edited(|builder| {
        builder.rewrite(game.at("site")..game.at("end"), game.code(&format!("{} | inc ebx", append(4))))?;
        wrap(&game, builder, "main", 2)?;
        begin(builder, "second");
        builder.before(game.at("main"), game.code(&append(3)))?;
        wrap(&game, builder, "main", 1)?;
        begin(builder, "third");
        builder.share(game.at("main"));
        Ok(())
    });
    assert_eq!(patched.runs_of_hook(&[]), 0x1234);
    assert_eq!(patched.plan.edits.iter().map(|edit| &edit.changes[..]).collect::<Vec<_>>(), [[0, 1, 2]]);
}

#[test]
fn a_loop_back_to_a_wrapped_function_does_not_enter_the_wrapper_again() {
    for body in ["dec ecx | jnz f | inc eax | inc eax", "add eax, 0x1000 | add ebx, eax | dec ecx | jnz f"] {
        let game = Game::new(&format!("main: mov ecx, 3 | call f | ret | f: {body} | ret"));
        assert_eq!(game.edited(|builder| wrap(&game, builder, "f", 1)).runs_of_hook(&[]), 1);
    }
}

#[test]
fn edits_of_displaced_instructions_move_with_them() {
    let game = Game::new(
        "main: inc ebx | site: call f | more: inc ebx | end: add eax, 3 | inc ebx | ret | f: mov eax, 1 | ret",
    );
    let patched = game.edited(|builder| {
        builder.before(game.at("main"), game.code(COUNT))?;
        let callee = builder.wrap_call(game.at("site"), "qs_new", false)?;
        builder.add_code(game.code(&format!("qs_new: call {callee} | shl eax, 8 | ret")));
        builder.before(game.at("more"), game.code(COUNT))?;
        builder.overwrite(game.at("end") + 2, &[5])
    });
    let outcome = patched.run(&[]);
    assert_eq!((outcome.eax, outcome.out[1], patched.plan.edits.len()), (0x105, 2, 2));
}

#[test]
fn overlapping_edits_are_refused_with_both_names_and_ranges() {
    type Edit = fn(&Game, &mut Builder<'_>) -> Result<()>;
    let before: Edit = |game, builder| builder.before(game.at("main"), game.code("nop"));
    let redirect: Edit = |game, builder| builder.wrap_call(game.at("main"), "qs_x", false).map(drop);
    let both: Edit = |game, builder| builder.rewrite(game.at("main")..game.at("end"), game.code("nop"));
    let inner: Edit = |game, builder| builder.before(game.at("site"), game.code("nop"));
    let game = Game::new("main: call end | site: mov eax, 1 | end: ret");
    for (first, second) in [(before, before), (both, redirect), (redirect, both), (both, inner), (inner, both)] {
        let error = game.plan(|builder| {
            first(&game, builder)?;
            begin(builder, "second");
            second(&game, builder)
        });
        let parts = ["second.yaml:1:1: two edits overlap", "`first` (test) at 0x40100", "`second` (test) at 0x40100"];
        assert_says(&error.unwrap_err(), &parts);
    }
}

#[test]
fn protected_bytes_are_refused_with_their_reason() {
    let game = Game::new("main: inc eax | site: mov ebx, 1 | end: mov ecx, 2 | ret");
    let hook = |label: &str| {
        game.plan(|builder| {
            builder.before(game.at(label), game.code("nop"))?;
            builder.protect(game.at("site") + 1..game.at("end"), "a loader reads it");
            Ok(())
        })
    };
    assert_says(&hook("main").unwrap_err(), &["0x401002..0x401006: a loader reads it"]);
    assert!(hook("end").is_ok());
}

#[test]
fn new_code_may_not_branch_into_bytes_that_are_gone() {
    let game = Game::new("main: mov eax, 1 | site: mov ebx, 1 | inner: inc eax | end: ret");
    let jumping_to = |target: Va| {
        game.plan(|builder| {
            builder.rewrite(game.at("site")..game.at("end"), game.code("nop"))?;
            builder.before(game.at("main"), game.code(&format!("jmp {target}")))
        })
    };
    assert_says(&jumping_to(game.at("inner")).unwrap_err(), &["into the overwritten bytes"]);
    assert_says(&jumping_to(game.at("value")).unwrap_err(), &["not in the exe's code"]);
    assert!(jumping_to(game.at("end")).is_ok());
}
