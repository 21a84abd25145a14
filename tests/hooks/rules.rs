//! The keys of hand-written rules, and their errors.

use std::fs;

use quarterstep::emulator::Machine;
use quarterstep::error::ErrorKind;

use crate::game::{Game, assert_says, clobbering, plan_rule};
use crate::support::{TinyPe, quarterstep};

const CALLS: &str = "main: push 5 | site: call f | mov [out], eax | push 6 | call f | ret | \
                     f: imul eax, [esp + 4], 10 | ret 4";

#[test]
fn a_hook_can_stand_in_for_one_call_or_for_all() {
    let game = Game::new(CALLS);
    let results = |place: &str, asm: &str| {
        let outcome = game.patched(&format!("hooks: [{{ {place}, changes: [eax], asm: \"{asm}\" }}]")).run(&[]);
        (outcome.out[0], outcome.eax)
    };
    let around = "push [esp + 4] | call original | inc eax | ret 4";
    assert_eq!(results("instead_of_call: site", around), (51, 60));
    assert_eq!(results("instead_of: f", around), (51, 61));
    assert_eq!(results("instead_of: f", "shl dword [esp + 4], 1 | jmp original"), (100, 120));
    assert_says(&game.refusal("hooks: [{ instead_of: f, asm: nop }]"), &["runs off its end"]);
    assert_says(&game.refusal("hooks: [{ instead_of_call: main, asm: ret }]"), &["`push 5`, not a direct call"]);
}

#[test]
fn a_hook_can_stand_in_for_a_call_through_a_global() {
    let game = Game::new("main: call [slot] | ret | f: mov eax, 1 | ret | slot: dd f");
    let rule = "hooks: [{ instead_of_call: main, changes: [eax], asm: \"call original | inc eax | ret\" }]";
    assert_eq!(game.patched(rule).run(&[]).eax, 2);
}

#[test]
fn data_and_global_labels_are_shared_by_a_rules_hooks() {
    let game = Game::new(CALLS);
    let patched = game.patched(
        "data:\n  calls: { size: 4 }\n  steps: { asm: \"align 16 | dd 0, 100 * ratio, 7, calls\" }\nhooks:
  - { at: f, asm: \"inc dword [calls] | jmp done | global step | step: mov eax, [steps + 12] | mov eax, [eax] | ret | done:\" }
  - { after: f, changes: [eax], asm: \"call step | mov eax, [steps + eax*4]\" }",
    );
    let outcome = patched.run(&[]);
    assert_eq!((outcome.out[0], outcome.eax), (400, 7));
}

#[test]
fn an_import_is_added_once_and_called_by_name() {
    let game = Game::build(CALLS, false);
    let patched = game.patched(
        "imports: { kernel32.dll: [GetTickCount] }
hooks: [{ at: main, asm: \"call GetTickCount | mov [out + 4], eax | call [GetTickCount] | add [out + 4], eax\" }]",
    );
    let mut machine = Machine::new(&patched.image).unwrap();
    machine.stub_import("GetTickCount", 0, |_| Ok(21));
    assert_eq!((patched.run_in(&mut machine, 0, &[]).out[1], patched.plan.imports.len()), (42, 1));
}

#[test]
fn a_pattern_must_match_once() {
    let game = Game::new(CALLS);
    assert_eq!(game.patched(&clobbering("pattern: 6A 05 E8")).plan.edits[0].address, game.at("main"));
    assert_eq!(game.patched(&clobbering("pattern: '?? 05 E8', at: match + 2")).plan.edits[0].address, game.at("site"));
    assert_says(&game.refusal(&clobbering("pattern: 6A ?? E8")), &["matches at 0x401000, 0x40100C"]);
    assert_says(&game.refusal(&clobbering("pattern: 6A 07 E8")), &["not in the exe"]);
    assert_says(&game.refusal(&clobbering("pattern: 6A 05, at: main")), &["does not use the pattern"]);
}

#[test]
fn a_replacement_takes_assembly_bytes_or_data() {
    let game = Game::new("main: mov eax, [value] | site: add eax, 3 | db 0x03, 0xC0 | ret");
    let eax = |keys: &str| game.patched(&format!("replace: [{{ {keys} }}]")).run(&[]).eax;
    assert_eq!(eax("at: site, expect: 'add eax, 3', asm: 'sub eax, 3'"), 8);
    assert_eq!(eax("at: site, expect: \"add eax, 3 | add eax, eax\", asm: ''"), 7);
    assert_eq!(eax("at: site, expect: 'add eax, 3', asm: 'add eax, 1000 * ratio'"), 8014);
    assert_eq!(eax("at: main, expect: 'mov eax, [value]', asm: 'mov eax, [out]'"), 6);
    assert_eq!(eax("at: site + 2, expect_bytes: 03, bytes: 10"), 46);
    assert_eq!(eax("pattern: 83 C0 ??, bytes: '?? E8 ??'"), 8);
    assert_eq!(eax("at: main, expect_bytes: A1 00 00, bytes: A1 00 01"), 6);
    assert_eq!(eax("at: value, expect: dd 7, asm: dd 7 * ratio"), 62);
}

#[test]
fn a_replacement_is_refused_unless_it_finds_what_it_expects() {
    let game = Game::new("main: add eax, 3 | ret");
    let refusal = |keys: &str| game.refusal(&format!("replace: [{{ {keys} }}]"));
    assert_says(
        &refusal("at: main, expect: 'add eax, 4', asm: nop"),
        &["expected `add eax, 4` at 0x401000, but found `add eax, 3`"],
    );
    assert_says(&refusal("at: main, expect_bytes: 83 ?? 04, asm: nop"), &["`83 ?? 04`", "found `83 C0 03`"]);
    assert_says(&refusal("at: main, expect: 83 C0 03, asm: nop"), &["write `expect_bytes`"]);
    assert_says(&refusal("at: main, asm: nop"), &["does not say what it replaces"]);
    assert_says(&refusal("at: main, expect_bytes: 83 C0 03, bytes: 90"), &["1 bytes cannot replace 3"]);
    assert_says(&refusal("at: value + 4, expect_bytes: 00, bytes: 01"), &["part of the address"]);
    assert_says(&refusal("at: value, expect: dd 7, asm: nop"), &["not in the exe's code"]);
}

#[test]
fn an_error_in_assembly_points_at_its_own_line_and_column() {
    let game = Game::new(CALLS);
    let place =
        |lines: &str| game.refusal(&format!("hooks:\n  - at: main\n    asm: |\n      nop\n{lines}")).place.unwrap();
    assert_eq!(place("      mov al, 300").to_string(), "rule.yaml:5:15");
    assert_eq!(place("      mov eax, f\n\n      jmp eax\n      nop").to_string(), "rule.yaml:7:7");
}

#[test]
fn an_address_without_its_prefix_is_never_misread() {
    let game = Game::new(CALLS);
    assert_says(&game.refusal(&clobbering("at: 401000")), &["outside the exe", "did you mean 0x401000?"]);
    assert_says(&game.refusal(&clobbering("at: value")), &["not in the exe's code"]);
    for spelling in ["4198400", "0X401000", "401000h"] {
        assert_eq!(game.patched(&clobbering(&format!("at: {spelling}"))).plan.edits[0].address, game.at("main"));
    }
    let large = TinyPe::new(&[0x90; 16]).zeros(0x400_0000).image();
    let error = plan_rule(&large, "hooks: [{ at: 4198400, asm: nop }]").unwrap_err();
    assert_eq!(error.kind, ErrorKind::Invalid);
    assert_says(&error, &["write 0x4198400, or 0x401000"]);
}

#[test]
fn a_fixed_address_in_an_operand_must_lie_in_the_exe() {
    let image = TinyPe::new(&[0x90; 16]).data(&[0; 32]).image();
    let plan =
        |asm| plan_rule(&image, &format!("symbols: {{ Hp: 410000 }}\nhooks: [{{ at: 0x401000, asm: '{asm}' }}]"));
    for asm in ["inc dword [410000]", "inc dword [Hp + 0x10]", "inc dword Hp[ecx*4]", "lea eax, ds:[Hp]"] {
        assert_says(&plan(asm).unwrap_err(), &["rule.yaml:2:", "outside the exe", "did you mean 0x410000?"]);
    }
    assert_says(&plan("inc dword [4]").unwrap_err(), &["outside the exe", "through a register"]);
    for asm in [
        "mov eax, fs:[0x30]",
        "mov eax, [0x7FFE0008]",
        "lea eax, [ecx*4 + 100000]",
        "mov eax, [ecx*4 - 4]",
        "mov eax, [ecx + Hp]",
    ] {
        plan(asm).unwrap();
    }
}

#[test]
fn check_assembles_a_file_with_no_exe() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("rule.yaml"), "name: x\nhooks: [{ instead_of: 0x401000, file: hook.asm }]").unwrap();
    let check = |asm: &str| {
        fs::write(folder.path().join("hook.asm"), asm).unwrap();
        let output = quarterstep().current_dir(&folder).args(["check", "rule.yaml"]).output().unwrap();
        (output.status.code(), String::from_utf8(output.stderr).unwrap())
    };
    assert_eq!(check("\u{FEFF}\tINC DWORD [0x410000] ; é\r\n\tjmp original\r\n").0, Some(0));
    let (status, said) = check("nop\r\n  jmp orignal\r\n");
    assert!(status == Some(2) && said.contains("hook.asm:2:7") && said.contains("`original`"), "{said}");
}
