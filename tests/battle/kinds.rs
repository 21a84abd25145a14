//! The kinds of entry on a game that is not FF8, in the ways that the stand-in does not use them.

use quarterstep::pe::Image;
use quarterstep::planner;

use crate::support::{self, Program, VARIANTS};
use crate::{Patched, rules};

const GAME: &str = r#"
int printf(const char *, ...);
typedef struct { short heading; unsigned char glow; int x; } Ship;
Ship ships[2];
volatile int ready, limited, depths[3], steps;

__attribute__((stdcall)) void limit(int fps) { limited += fps; }
__attribute__((stdcall)) int roll(int a, int b) { return a + b + steps++; }
__attribute__((fastcall)) int descend(volatile int *counter, int depth, int weight) {
    int result = ++*counter * weight;
    return depth ? descend(counter + 1, depth - 1, weight) * 100 + result + *counter : result;
}
void draw(void) { printf(" %d,%d,%d|%d", ships[0].heading & 255, ships[0].glow, ships[0].x, ships[1].x); }
void present(void) { printf(" shown"); }
void update(void) {
    if (ready) present();
    ships[0].heading = (ships[0].heading + 16) & 255;
    ships[0].glow -= 40;
    ships[0].x += 400000000;
    ships[1].x += ships[1].x == 40 ? 5000 : 40;
}
void start_scene(void) { ready = 0, steps = 0, limited = 0; }
__attribute__((stdcall)) int pass(int number) {
    printf("%d:", number);
    draw();
    update();
    printf(" roll=%d", roll(10, 20));
    printf(" descend=%d\n", descend(depths, 2, 2));
    limit(15);
    return number + 1;
}
int main(void) {
    ships[0].heading = 248, ships[0].glow = 200;
    start_scene();
    for (int number = 0; number < 9;) {
        number = pass(number);
        ready = number >= 4;
    }
    printf("outside:");
    update();
    printf(" roll=%d limited=%d depths=%d,%d,%d\n", roll(10, 20), limited, depths[0], depths[1], depths[2]);
    start_scene();
    pass(0), pass(1);
    return 0;
}
"#;

const RULE: &str = r#"
name: ships
source_fps: 15
pacer: { loop: pass, limiter: limiter_call, pops: 4, resets_at: start_scene }
pacing:
  - { name: logic, function: update, skip: true, instead: [present()], only_after: present }
  - { name: dice, function: roll, in: pass, pops: 8, skip: true, returns: arg1 - arg0 }
  - { name: tree, function: descend, pops: 4, if: edx != 1, hold: [{ at: ecx, size: 4 }], clear_result: 1 }
  - name: ships
    function: draw
    blend:
      objects: { at: ships, count: 2, stride: 8 }
      fields:
        - { at: it, type: i16, turn: 256 }
        - { at: it + 2, type: u8 }
        - { at: it + 4, type: i32, cut_over: 0x7FFFFFFF }
"#;

fn rule_for(program: &Program, image: &Image, rule: &str) -> String {
    let pass = quarterstep::x86::function::Function::at(image, program.symbol("pass")).unwrap();
    let limiter_call = pass.calls().find(|&(_, callee)| callee == program.symbol("limit")).unwrap().0;
    let names = ["pass", "start_scene", "update", "present", "roll", "descend", "draw", "ships"];
    let symbols = names.map(|name| format!("{name}: {}", program.symbol(name))).join(", ");
    format!("{rule}symbols: {{ limiter_call: {limiter_call}, {symbols} }}")
}

/// The lines that the patched game prints.
fn play(variant: &str, rule: &str) -> Vec<String> {
    let program = support::compile_c(GAME, variant);
    let stock = Image::open(&program.exe).unwrap();
    let rules = rules(&stock, 60, &[("ships.yaml", &rule_for(&program, &stock, rule))]).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let exe = folder.path().join("ships.exe");
    std::fs::write(&exe, Patched::new(&stock, &rules).image.bytes()).unwrap();
    support::run(&mut support::wine(exe)).lines().map(str::to_owned).collect()
}

#[test]
fn hooks_follow_calling_conventions_nest_stand_aside_and_reset() {
    // On a held tick the middle level of `descend` is not held, and the other two are.
    let wanted = [
        "0: 248,200,0|0 roll=30 descend=20303",
        "1: 252,190,100000000|10 roll=10 descend=40606",
        "2: 0,180,200000000|20 roll=10 descend=40906",
        "3: 4,170,300000000|30 roll=10 descend=41206",
        "4: 8,160,400000000|40 shown roll=31 descend=41506",
        "5: 12,150,500000000|1290 shown roll=10 descend=61808",
        "6: 16,140,600000000|2540 shown roll=10 descend=62108",
        "7: 20,130,700000000|3790 shown roll=10 descend=62408",
        "8: 24,120,800000000|5040 shown roll=32 descend=62709",
        "outside: shown roll=33 limited=0 depths=3,9,3",
        // The first scene ended with three of its frame's ticks to go.
        "0: 56,40,1600000000|5120 roll=30 descend=83012",
        "1: 60,30,1700000000|5130 roll=10 descend=103314",
    ];
    for variant in VARIANTS {
        assert_eq!(play(variant, RULE), wanted, "{variant}");
    }
}

#[test]
fn a_cut_holds_its_own_object_until_the_next_frame() {
    let lines = play(
        VARIANTS[0],
        &RULE.replace("{ at: it + 4, type: i32, cut_over: 0x7FFFFFFF }", "{ at: it + 4, type: i32, cut_over: 40 }"),
    );
    let drawn: Vec<_> = lines.iter().map(|line| line.split(' ').nth(1).unwrap()).collect();
    assert_eq!(drawn[..2], ["248,200,0|0", "248,200,0|10"]);
    assert_eq!(drawn[7..9], ["8,160,400000000|40", "24,120,800000000|5040"]);
}

#[test]
fn objects_that_outgrow_the_records_are_drawn_as_they_are() {
    let lines = play(
        VARIANTS[0],
        &RULE.replace("type: u8 }", "type: u8, rows: 5000, stride: 0 }").replace("{ at: it + 2,", "{ at: it + 3,"),
    );
    assert!(lines[2].starts_with("2: 0,160,200000000|40 "), "{}", lines[2]);
}

const PAUSING: &str = r#"
int printf(const char *, ...);
volatile int frames;
void limit(void) { frames = frames; }
void step(void) { printf(" step"); }
void logic(void) { printf(" logic"); }
void trigger(void) { printf(" trigger"); }
void pass(int number) {
    printf("%d:", number);
    if (number != 2 && number != 3) step(), logic(), trigger();
    limit();
    printf("\n");
}
int main(void) {
    for (int number = 0; number < 8; number++) pass(number);
    return 0;
}
"#;

#[test]
fn what_is_due_once_a_frame_falls_on_the_real_tick_again_after_a_pause() {
    let program = support::compile_c(PAUSING, VARIANTS[0]);
    let stock = Image::open(&program.exe).unwrap();
    let [pass, step, logic, trigger] = ["pass", "step", "logic", "trigger"].map(|name| program.symbol(name));
    let calls = quarterstep::x86::function::Function::at(&stock, pass).unwrap();
    let limiter = calls.calls().find(|&(_, callee)| callee == program.symbol("limit")).unwrap().0;
    let rule = format!(
        "source_fps: 15\npacer: {{ loop: {pass}, limiter: {limiter}, steps_in: {step} }}\npacing:
         - {{ name: logic, function: {logic}, skip: true }}
         - {{ name: trigger, function: {trigger}, when: not due(15), skip: true }}"
    );
    let folder = crate::folder::Folder::new(VARIANTS[0]);
    folder.write("out.exe", Patched::new(&stock, &rules(&stock, 60, &[("pause.yaml", &rule)]).unwrap()).image.bytes());
    let wanted = "0: step logic trigger\n1: step\n2:\n3:\n4: step\n5: step\n6: step logic trigger\n7: step\n";
    assert_eq!(folder.play("out.exe", ""), wanted);
}

#[test]
fn sites_that_are_not_as_the_entry_says_are_refused() {
    let program = support::compile_c(GAME, VARIANTS[0]);
    let stock = Image::open(&program.exe).unwrap();
    for (entry, message) in [
        ("{ name: x, function: present, in: pass, skip: true }", "pass calls present 0 times"),
        ("{ name: x, call: pass, skip: true }", "not a direct call"),
        ("{ name: x, call: limiter_call, spread: { rate: 60, steps: 2 } }", "the run of calls at"),
    ] {
        let text = rule_for(&program, &stock, &format!("{RULE}  - {entry}\n"));
        let error = planner::plan(&rules(&stock, 60, &[("ships.yaml", &text)]).unwrap(), &stock).unwrap_err();
        assert!(error.message.contains(message), "{error}");
        assert_eq!((error.kind, error.place.unwrap().line), (quarterstep::error::ErrorKind::Refused, 17));
    }
}
