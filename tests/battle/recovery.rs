//! A fault in a rule's code, in the running game.

use std::fs;

use crate::compare;
use crate::folder::Folder;
use crate::support::{self, VARIANTS};
use crate::trace::Trace;

const LOG: &str = "quarterstep-faults.log";
const CAST: &str = "cast --fast --ticks --actions 2 --effect";

/// Writes `out.exe`, unverified, from the built-in rules with one change.
fn patched_with(file: &str, old: &str, new: &str) -> Folder {
    let folder = Folder::new(VARIANTS[0]);
    folder.copy_built_ins(file, old, new);
    folder.run("patch game.exe -o out.exe --rules ff8 --no-verify").ends(0, &[]);
    folder
}

/// The log's one line, after its date and time.
#[track_caller]
fn logged(folder: &Folder) -> String {
    let log = fs::read_to_string(folder.at(LOG)).unwrap();
    let shape: String = log.chars().take(20).map(|c| if c.is_ascii_digit() { '0' } else { c }).collect();
    assert!(shape == "0000-00-00 00:00:00 " && log.starts_with("20") && log.lines().count() == 1, "{log}");
    log[20..].trim_end().to_owned()
}

/// The events and `rand` are the stock ones, and soon after the fault the effect is blended: its frames end on the stock
/// picture, and do not start on it.
#[track_caller]
fn assert_blended(stock: &str, trace: &str) {
    let (stock, patched) = (support::Cast::parse(stock), support::Cast::parse(trace));
    assert_eq!(stock.events, patched.events);
    let frames = || stock.pictures.iter().zip(patched.pictures.chunks(4)).rev();
    let blended = frames().take_while(|(frame, ticks)| ticks.last() == Some(frame)).count();
    assert!(blended > stock.pictures.len() / 2, "only the last {blended} frames end on the stock picture");
    assert!(frames().take(blended).any(|(frame, ticks)| ticks[0] != *frame), "nothing moves");
}

#[test]
fn every_kind_of_fault_in_an_effects_rule_leaves_the_stock_frames_and_a_line_in_the_log() {
    let ember = "    node: Ember\n";
    let with = |key: &str| format!("{ember}    {key}\n");
    for (effect, file, old, new, address) in [
        (1, "engine.yaml", ", inherits: { from: arg3, offset: 0x0C, size: 0x22 }", String::new(), " at 0x8DC6"),
        (2, "fire.yaml", "y += vy\n", "y += vy + i16[delay - delay]\n".to_owned(), " at 0x27"),
        (2, "fire.yaml", ember, with("calls: { DrawSprite: [\"header.red += u8[c - c]\"] }"), " at 0x27"),
        (2, "fire.yaml", ember, with("tables: [{ of: Ember, at: \"[c - c] + 4\" }]"), " at 0x27"),
        (2, "fire.yaml", ember, with("tables: [{ of: Ember, at: 16 + c }]"), " at 0x27"),
        (
            2,
            "fire.yaml",
            ember,
            with("writes: [{ at: shake, size: 6, from: camera }, { at: Sin, size: 4 }]"),
            " at 0x27",
        ),
    ] {
        let folder = patched_with(file, old, &new);
        let stock = folder.play("game.exe", &format!("{CAST} {effect}"));
        assert_blended(&stock, &folder.play("out.exe", &format!("{CAST} {effect}")));
        let line = logged(&folder);
        assert!(line.contains(["", "`cure`", "`fire`"][effect]) && line.contains(address), "{new}: {line}");
    }
}

#[test]
fn a_redraw_that_faults_after_drawing_leaves_nothing_in_the_picture_and_the_battle_as_it_was() {
    let late = "    node: Ember\n    calls: { ScratchFree: [\"arg0 += [c - c]\"] }\n";
    let folder = patched_with("fire.yaml", "    node: Ember\n", late);
    let stock = Trace::fast(&folder.image("game.exe"), &[]);
    let patched = Trace::parse(&folder.play("out.exe", "battle --fast --ticks"));
    compare::timeline(&stock, &patched, 2).and(compare::frames(&stock, &patched, 4)).unwrap();
    assert!(logged(&folder).contains("`fire`"));
}

#[test]
fn the_dll_recovers_too() {
    let folder = Folder::new(VARIANTS[0]);
    folder.copy_built_ins("fire.yaml", "y += vy\n", "y += vy + i16[delay - delay]\n");
    folder.run("package game.exe -o mod --format asi --rules ff8 --no-verify").ends(0, &[]);
    let mut files = fs::read_dir(folder.at("mod")).unwrap().map(|entry| entry.unwrap().path());
    fs::copy(files.find(|path| path.extension().unwrap() == "asi").unwrap(), folder.at("mod.asi")).unwrap();
    let mut launch = support::wine(support::compile_c(include_str!("../package/launcher.c"), "gcc-size").exe);
    launch.current_dir(folder.at("")).env("COMMAND", format!("game.exe {CAST} 2")).env("LIBRARIES", "mod.asi");
    assert_blended(&folder.play("game.exe", &format!("{CAST} 2")), &support::run(&mut launch));
    assert!(logged(&folder).contains("`fire`"));
}

#[test]
fn a_blend_that_faults_puts_its_values_back_and_stops() {
    for (old, new) in [
        ("then: [BuildBones(it)]", "then: [BuildBones(it), BuildBones(0)]"),
        ("it + Entity.angles,", "\"[it + Entity.weapon] + 8\","),
        ("it + Entity.angles,", "Sin,"),
    ] {
        let folder = patched_with("battle-smooth-models.yaml", old, new);
        let stock = Trace::fast(&folder.image("game.exe"), &[]);
        let patched = Trace::parse(&folder.play("out.exe", "battle --fast --ticks"));
        compare::timeline(&stock, &patched, 2).and(compare::frames(&stock, &patched, 4)).unwrap();
        assert!(logged(&folder).contains("`battle-smooth-models`"), "{new}");
    }
}

#[test]
fn a_fault_in_a_pacing_entrys_own_formulas_costs_only_that_call() {
    let folder = patched_with("battle-layout.yaml", "body: u32 at 0x60", "body: u32 at 0x62");
    let patched = Trace::parse(&folder.play("out.exe", "battle --fast"));
    compare::timeline(&Trace::fast(&folder.image("game.exe"), &[]), &patched, 2).unwrap();
    assert!(logged(&folder).contains("`battle-actors`"));
}

const GAME: &str = r#"
int printf(const char *, ...), fflush(void *);
__declspec(dllimport) void *__stdcall SetUnhandledExceptionFilter(void *);
__declspec(dllimport) void __stdcall ExitProcess(int);
typedef struct { int x, *owner; } Ball;
Ball ball;
volatile int *volatile nowhere;

int __stdcall crashed(int **exception) {
    printf("the game's own handler: %X\n", **exception);
    fflush(0);
    ExitProcess(0);
    return 0;
}
void roll(Ball *ball) {
    volatile double third = 1;
    third /= 3;
    printf("%d %.2f\n", ball->x, third);
    if (ball->x == 24) *nowhere = 1;
    ball->x += 8;
}
void step(void) { roll(&ball); }
int main(void) {
    SetUnhandledExceptionFilter(crashed);
    for (;;) step();
}
"#;

#[test]
fn the_games_own_fault_still_reaches_its_handler_and_a_rules_name_stays_text() {
    let program = support::compile_c(GAME, VARIANTS[0]);
    let folder = Folder::new(VARIANTS[0]);
    fs::copy(&program.exe, folder.at("game.exe")).unwrap();
    let symbols = format!("symbols: {{ step: {}, roll: {} }}", program.symbol("step"), program.symbol("roll"));
    let engine = "engine: { tick: step, tick_hook: entry }";
    folder.write("ball/profile.yaml", format!("name: ball\nsource_fps: 30\nprofile: {{}}\n{symbols}\n{engine}"));
    let rule = r#"
        name: "100%s\nsure"
        game: ball
        structs: { Ball: { size: 8, fields: { x: i32 at 0, owner: u32 at 4 } } }
        tasks: { roll: { node: Ball, per_frame: [x += 8], between: ["x += round(0.5 * i32[owner]) if x == 8"] } }"#;
    folder.write("ball/rule.yaml", rule);
    folder.run("patch game.exe -o out.exe --rules ball").ends(0, &[]);
    let printed = folder.play("out.exe", "");
    assert_eq!(printed, "0 0.33\n4 0.33\n8 0.33\n16 0.33\n24 0.33\nthe game's own handler: C0000005\n");
    assert!(logged(&folder).starts_with("the rule `100%s sure` faulted (code 0xC0000005) at 0x"));
}
