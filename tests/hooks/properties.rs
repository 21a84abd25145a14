//! Seeded programs with seeded edits.

use fastrand::Rng;
use quarterstep::emulator::Machine;
use quarterstep::plan::{Builder, Plan};
use quarterstep::{Result, Va};

use crate::game::Game;
use crate::support;

const LENGTH: usize = 40;
const COUNT: &str = "pushfd | inc dword [out + 4] | popfd";

/// Instructions of every length, with branches both ways. Loops end because `[out + 8]` counts them.
fn program(rng: &mut Rng) -> Vec<String> {
    let register = |rng: &mut Rng| ["eax", "ebx", "ecx", "edx", "esi"][rng.usize(..5)];
    let instruction = |index: usize| {
        let (a, b, later) = (register(rng), register(rng), rng.usize(index + 1..=LENGTH.min(index + 9)));
        match rng.u8(..16) {
            0 | 1 => format!("inc {a}"),
            2 | 3 => format!("add {a}, {b}"),
            4 => format!("adc {a}, {}", rng.i8(..)),
            5 => format!("xor {a}, {}", rng.u32(..)),
            6 => format!("add {a}, [value]"),
            7 => format!("add [out + 12], {a}"),
            8 => format!("cmp {a}, {b}"),
            9 | 10 => format!("j{} i{later}", ["e", "l", "a", "s", "ecxz"][rng.usize(..5)]),
            11 => "call helper".to_owned(),
            12 => format!("inc dword [out + 8] | cmp dword [out + 8], 9 | jb i{}", rng.usize(..=index)),
            13 => format!("jmp i{later}"),
            _ => format!("lea {a}, [{a} + {b}*2 + 1]"),
        }
    };
    (0..LENGTH).map(instruction).collect()
}

fn build(lines: &[String], relocatable: bool) -> Game {
    let body: Vec<_> = lines.iter().enumerate().map(|(index, line)| format!("i{index}: {line}")).collect();
    let text = format!("main: nop | {} | i{LENGTH}: ret | helper: rol eax, 3 | ret", body.join(" | "));
    Game::build(&text, relocatable)
}

/// Adds a count to each of `sites`, by a hook or by a rewrite.
fn count_at(game: &Game, lines: &[String], sites: &[(usize, bool)], builder: &mut Builder<'_>) -> Result<()> {
    let at = |index: usize| game.at(&format!("i{index}"));
    sites.iter().try_for_each(|&(index, by_hook)| match by_hook {
        true => builder.before(at(index), game.code(COUNT)),
        false => builder.rewrite(at(index)..at(index + 1), game.code(&format!("{COUNT} | {}", lines[index]))),
    })
}

#[test]
fn patched_code_does_what_the_same_source_edit_does() {
    let seeds = if support::full_sweep() { 3000 } else { 300 };
    let mut planned = 0;
    for seed in 0..seeds {
        let rng = &mut Rng::with_seed(seed);
        let lines = program(rng);
        let mut sites: Vec<_> = (0..rng.usize(1..6)).map(|_| (rng.usize(..LENGTH), rng.u8(..4) == 0)).collect();
        sites.sort_unstable();
        sites.dedup_by_key(|site| site.0);
        let game = build(&lines, seed % 2 == 0);
        let plan = match game.plan(|builder| count_at(&game, &lines, &sites, builder)) {
            Ok(plan) => plan,
            Err(error) => {
                assert!(
                    ["into the overwritten", "too short"].iter().any(|it| error.message.contains(it)),
                    "{seed}: {error}"
                );
                continue;
            }
        };
        planned += 1;
        let mut edited = lines.clone();
        sites.iter().for_each(|&(index, _)| edited[index] = format!("{COUNT} | {}", lines[index]));
        assert_eq!(game.apply(plan).run(&[]), build(&edited, seed % 2 == 0).stock().run(&[]), "seed {seed}");
    }
    println!("{planned} of {seeds} programs could be patched");
    assert!(planned > seeds / 2);
}

const RULE: &str = "data: { table: { asm: 'dd table, main, 5' }, calls: { size: 4 } }
hooks:
  - { at: main, asm: \"mov eax, [table] | mov eax, [eax + 8] | mov [calls], eax | call f\" }
  - { after: f, asm: \"mov eax, [calls] | add [out + 4], eax\" }
  - { instead_of_call: site, asm: \"inc dword [out + 4] | jmp original\" }";
const GAME: &str = "main: mov ebx, [value] | site: call f | ret | f: add eax, [value] | ret";

#[test]
fn the_fixups_are_enough_to_move_the_new_code_away_from_the_game() {
    let game = Game::build(GAME, false);
    let plan = game.plan_rule(RULE).unwrap();
    let stock = game.stock();
    let mut machine = Machine::new(&game.image).unwrap();
    let own = plan.code.address..plan.data.address + plan.data.size;
    let home = machine.allocate(own.end - own.start).unwrap();
    machine.unprotect(home, own.end - own.start);
    let moved = |address: Va| if own.contains(&address) { home + (address - own.start) } else { address };
    for segment in [&plan.code, &plan.data] {
        machine.write(moved(segment.address), &segment.bytes).unwrap();
    }
    plan.edits.iter().for_each(|edit| machine.write(edit.address, &edit.new).unwrap());
    for fixup in &plan.fixups {
        let (at, target) = (moved(fixup.at), moved(fixup.target));
        machine.write_u32(at, if fixup.relative { target - (at + 4) } else { target.0 }).unwrap();
    }
    let outcome = stock.run_in(&mut machine, 0, &[]);
    assert_eq!(outcome.out[1], 11);
    assert_eq!(outcome, game.apply(plan).run(&[]));
}

#[test]
fn planning_is_deterministic() {
    let game = Game::new(GAME);
    let describe = |plan: Plan| (format!("{plan:?}"), plan.apply(&game.image).unwrap());
    assert!(describe(game.plan_rule(RULE).unwrap()) == describe(game.plan_rule(RULE).unwrap()));
    assert_eq!(game.patched(RULE).runs_of_hook(&[]), 11);
}

/// Random lines that leave the stack as deep as they found it.
fn balanced(rng: &mut Rng, depth: u32) -> String {
    const PLAIN: &str = "mov ebp, esp | add edx, [ebp + 16]; lea esi, [esp + 8] | add edx, [esi + 4]; mov eax, [esp + 4]; \
        add [esp + 12], ebx; mov ebx, 5; add [out], eax; mov edx, [esp]; add [out + 12], edx; call f; fld1; std";
    const PAIRS: [(&str, &str); 5] = [
        ("push eax", "pop ecx"),
        ("push [esp + 8]", "pop dword [esp + 4]"),
        ("push 9", "add esp, 4"),
        ("push ebx", "call pops"),
        ("push 1 | push 2", "lea esp, [esp + 8]"),
    ];
    let lines = (0..rng.usize(1..4)).map(|_| match rng.choice(PAIRS).filter(|_| depth > 0 && rng.u8(..3) == 0) {
        Some((open, close)) => format!("{open} | {} | {close}", balanced(rng, depth - 1)),
        None => rng.choice(PLAIN.split("; ").collect::<Vec<_>>()).unwrap().to_owned(),
    });
    lines.collect::<Vec<_>>().join(" | ")
}

/// The reference is the same text with nothing saved, which therefore has nothing to step over.
#[test]
fn a_guarded_hook_does_to_memory_what_its_bare_text_does() {
    let game = Game::new(
        "main: push 0 | push 1 | push 2 | push 3 | push 4 | site: pop dword [out + 32] | pop dword [out + 16] | pop dword [out + 20] | \
         pop dword [out + 24] | pop dword [out + 28] | ret | f: add [out + 8], eax | ret | \
         pops: mov eax, [esp + 4] | ret 4",
    );
    let (seeds, mut compared) = (if support::full_sweep() { 2000 } else { 200 }, 0);
    for seed in 0..seeds {
        let asm = balanced(&mut Rng::with_seed(seed), 3);
        let plan = |changes| game.plan_rule(&format!("hooks: [{{ at: site, changes: [{changes}], asm: \"{asm}\" }}]"));
        let guarded = match plan("") {
            Ok(guarded) => guarded,
            Err(error) => {
                assert!(error.message.contains("cannot be told"), "{asm}: {error}");
                continue;
            }
        };
        let bare = plan("eax, ebx, ecx, edx, esi, edi, ebp, flags, fpu").unwrap();
        let outcome = game.apply(guarded).run(&[]);
        assert_eq!(outcome.out, game.apply(bare).run(&[]).out, "{asm}");
        let stock = game.stock().run(&[]);
        assert_eq!((outcome.eax, outcome.registers), (stock.eax, stock.registers), "{asm}");
        compared += 1;
    }
    println!("{compared} of {seeds} hooks were compared");
    assert!(compared > seeds * 3 / 4);
}
