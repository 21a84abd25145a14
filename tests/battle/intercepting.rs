//! What all kinds of rule share: signatures, results, guards, and sites.

use std::fs;

use quarterstep::pe::Image;
use quarterstep::x86::function::Function;

use crate::folder::Folder;
use crate::support::{self, VARIANTS};

const GAME: &str = r#"
int printf(const char *, ...);
typedef struct { int x; } Ball;
Ball ball;
volatile int calls, idle, *volatile nowhere;

__attribute__((stdcall)) double wind(int a, int b) { return a + b + calls++ / 4.0; }
double gust(void) { return idle + 9; }
void limit(void) { idle = 0; }
void poke(void) { printf(" poke%d", calls); }
void roll(Ball *ball) { printf(" x=%d gust=%.2f", ball->x, gust()), ball->x += 8; }
void step(void) { roll(&ball), idle = 0; }
void pass(void) {
    printf("wind=%.2f", wind(1, 2));
    poke();
    step();
    printf("\n");
    limit();
    idle = 0;
}
int main(void) {
    for (int number = 0; number < 3; number++) pass();
    return 0;
}
"#;

/// A folder with the game and its profile, whose loop runs two ticks to a frame.
fn game(variant: &str, more_profile: &str) -> Folder {
    let (program, folder) = (support::compile_c(GAME, variant), Folder::new(VARIANTS[0]));
    fs::copy(&program.exe, folder.at("game.exe")).unwrap();
    let pass = Function::at(&Image::open(&program.exe).unwrap(), program.symbol("pass")).unwrap();
    let call_of = |name: &str| pass.calls().find(|&(_, callee)| callee == program.symbol(name)).unwrap().0;
    let functions = ["wind", "gust", "poke", "roll", "step", "pass", "calls", "nowhere"];
    let symbols = functions.map(|name| format!("  {name}: {}\n", program.symbol(name))).concat();
    let calls = ["limit", "poke", "wind"].map(|name| format!("  {name}_call: {}\n", call_of(name))).concat();
    let rest = "engine: { tick: step, tick_hook: entry }\npacer: { loop: pass, limiter: limit_call }";
    let structs = "structs: { Ball: { size: 4, fields: { x: i32 at 0 } } }";
    let profile = format!("name: ball\nsource_fps: 30\nprofile: {{}}\nsymbols:\n{symbols}{calls}{structs}\n{rest}\n");
    folder.write("ball/profile.yaml", profile + more_profile);
    folder
}

/// What the held tick prints under `rules`.
fn held_tick(folder: &Folder, rules: &[&str]) -> String {
    for (index, rule) in rules.iter().enumerate() {
        folder.write(&format!("ball/rule{index}.yaml"), format!("game: ball\n{rule}"));
    }
    folder.run("patch game.exe -o out.exe --rules ball --force").ends(0, &[]);
    let printed = folder.play("out.exe", "");
    assert!(!folder.at("quarterstep-faults.log").exists(), "a rule faulted");
    printed.lines().nth(1).unwrap().to_owned()
}

#[test]
fn a_set_whose_test_fails_does_not_touch_its_target() {
    let rule =
        r#"pacing: [{ name: g, function: poke, set: ["u8[[nowhere] + 0x21] = 0 if [nowhere]", "[calls] = 7"] }]"#;
    assert_eq!(held_tick(&game(VARIANTS[0], ""), &[rule]), "wind=3.25 poke7");
}

#[test]
fn a_float_result_reaches_the_game_from_a_skip_and_from_a_mute() {
    for variant in VARIANTS {
        let skip = "pacing: [{ name: wind, function: wind, pops: 8, skip: true, returns: 0.5 }]";
        let mute = "tasks: { roll: { node: Ball, per_frame: [x += 8], mutes: { gust: { returns: 1.0 / 4 } } } }";
        assert_eq!(held_tick(&game(variant, ""), &[skip, mute]), "wind=0.50 poke1 x=4 gust=0.25", "{variant}");
    }
}

#[test]
fn a_signature_is_declared_once_for_every_entry_that_meets_its_function() {
    let folder =
        game(VARIANTS[0], "signatures: { wind: { pops: 8, float_result: true }, gust: { float_result: true } }");
    let mute = "tasks: { roll: { node: Ball, mutes: { gust: {} } } }";
    for (keys, wanted) in [("returns: last", "3.00"), ("returns: arg1", "2.00"), ("pops: 8", "0.00")] {
        let skip = format!("pacing: [{{ name: wind, call: wind_call, skip: true, {keys} }}]");
        assert_eq!(held_tick(&folder, &[&skip, mute]), format!("wind={wanted} poke1 x=0 gust=0.00"));
    }
    folder.write("ball/rule0.yaml", "game: ball\npacing: [{ name: wind, function: wind, pops: 4, skip: true }]");
    folder.run("diff game.exe --rules ball").ends(2, &["`pops` is 4 here, but 8 under `signatures`"]);
}

#[test]
fn no_function_pops_a_part_of_an_argument_or_more_than_ret_can() {
    let folder = game(VARIANTS[0], "");
    for pops in [3, 70000] {
        let mute = format!("tasks: {{ roll: {{ node: Ball, mutes: {{ gust: {{ pops: {pops} }} }} }} }}");
        folder.write("ball/rule.yaml", format!("game: ball\n{mute}"));
        folder.run("check ball").ends(2, &[&format!("cannot pop {pops} bytes"), "rule.yaml:2"]);
    }
}

#[test]
fn a_task_or_an_entry_may_be_called_what_the_runtime_calls_its_own_labels() {
    let folder = game(VARIANTS[0], "");
    for name in ["tick", "task", "effect", "frame", "log", "node", "entry", "return", "call"] {
        let task = format!("symbols: {{ {name}: roll }}\ntasks: {{ {name}: {{ node: Ball, per_frame: [x += 8] }} }}");
        let entry = "pacing: [{ name: recorded, function: poke, repeat: [{ at: calls, size: 4 }] }]";
        assert_eq!(held_tick(&folder, &[&task, entry]), "wind=3.25 poke1 x=4 gust=9.00", "{name}");
    }
}

#[test]
fn rules_of_any_kind_share_a_call_and_the_last_is_entered_first() {
    let hook =
        |asm: &str| format!("hooks:\n  - instead_of_call: poke_call\n    asm: |\n      {asm}\n      jmp original");
    let (adding, doubling) = (hook("add dword ptr [calls], 3"), hook("shl dword ptr [calls], 1"));
    let setting = r#"pacing: [{ name: ten, call: poke_call, set: ["[calls] += 100"] }]"#;
    // The first pass leaves (1 << 1) + 3 in `calls`, and `wind` adds 1.
    assert_eq!(held_tick(&game(VARIANTS[0], ""), &[setting, &adding, &doubling]), "wind=4.25 poke115");

    let folder = Folder::new(VARIANTS[0]);
    let sites = ["0x500992", "0x50093A", "0x47D076", "0x47D259"];
    let hooks = sites.map(|site| format!("{{ instead_of_call: {site}, asm: jmp original }}")).join(", ");
    folder.write("mine.yaml", format!("game: ff8\nhooks: [{hooks}]"));
    folder.run("patch game.exe -o out.exe --rules mine.yaml --no-verify").ends(0, &[]);
    folder.run("patch game.exe -o plain.exe --no-verify").ends(0, &[]);
    assert_eq!(folder.play("out.exe", "battle --fast --ticks"), folder.play("plain.exe", "battle --fast --ticks"));
}

#[test]
fn laws_that_say_the_same_give_the_same_curve() {
    let folder = Folder::new(VARIANTS[0]);
    let shares_of = |laws: &str| {
        let fields = "{ c: i16 at 12, x: i16 at 16, y: i16 at 18, z: i16 at 20, vy: i16 at 22 }";
        let task = format!("{{ node: Thing, redraw: draw_only, per_frame: [{laws}] }}");
        folder.write("ff8.yaml", format!("game: ff8\neffect: 2\nstructs: {{ Thing: {{ size: 36, fields: {fields} }} }}\ntasks: {{ 0x62A0A0: {task} }}"));
        let diff = folder.run("diff game.exe --rules ff8.yaml --show ff8").ends(0, &[]).stdout;
        let shares = diff.lines().filter_map(|line| line.split_once(" a frame -> ")?.1.split(", if").next());
        shares.map(str::to_owned).collect::<Vec<_>>()
    };
    for spellings in [
        &["x += (z - x) / 2", "x -= (x - z) / 2", "x = x + (z - x) / 2", "x = (x + z) / 2", "x += (z >> 1) - (x >> 1)"]
            [..],
        &["y += vy", "y = y + vy", "y = vy + y", "y = (vy + y) & 0xFFF", "y -= -vy"],
        &["vy -= vy / 10", "vy = vy * 9 / 10", "vy += vy / -10", "vy = vy - vy * 0.1"],
        &[
            "y += vy if c < 28 and z, vy -= vy / 10 if c < 28 and z",
            "y += vy if c < 28 and z, vy -= vy / 10 if z != 0 and c <= 27",
            "y = y + vy if z and 28 > c, vy = vy * 9 / 10 if not (c >= 28 or z == 0)",
        ],
    ] {
        let shares: Vec<_> = spellings.iter().map(|laws| shares_of(laws)).collect();
        assert!(!shares[0].is_empty() && shares.iter().all(|each| *each == shares[0]), "{spellings:?}: {shares:?}");
    }
    assert_ne!(
        shares_of("y += vy if c < 28, vy -= vy / 10 if c < 28"),
        shares_of("y += vy if c < 28, vy -= vy / 10 if c < 27")
    );
}
