//! What a game with a heap and SSE needs of exact rules, beyond what the arena's own play reaches.

use std::fs;
use std::process::Output;

use crate::support::{compile_c, quarterstep, run, wine};

/// Each frame makes points and a list on a page of their own, draws them, and gives the page back to Windows.
const PROGRAM: &str = r#"
int printf(const char *, ...);
__declspec(dllimport) void *__stdcall VirtualAlloc(void *, unsigned, unsigned, unsigned);
__declspec(dllimport) int __stdcall VirtualFree(void *, unsigned, unsigned);
struct Point { struct Point *older; int x; };
struct Cloud { int length; struct Point *points, *list; } cloud;
int frame;
volatile float luck = 7;
float chance(void) { return luck; }
void draw(struct Cloud *cloud) {
    printf("%d %d:", (int)__builtin_frame_address(0) & 15, (int)chance());
    for (int i = 0; i < cloud->length; i++) printf(" %d", cloud->points[i].x);
    printf(" /");
    for (struct Point *point = cloud->list; point; point = point->older) printf(" %d", point->x);
}
void step(void) {
    // The points end where the page does.
    char *page = VirtualAlloc(0, 0x1000, 0x3000, 4);
    cloud = (struct Cloud){frame, (struct Point *)(page + 0x1000) - frame, 0};
    for (int i = 0; i < frame; i++) {
        cloud.points[i] = (struct Point){cloud.list, 10 * i};
        cloud.list = &cloud.points[i];
    }
    draw(&cloud);
    VirtualFree(page, 0, 0x8000);
    frame++;
}
int main(void) {
    for (int tick = 0; tick < 8; tick++) {
        step();
        printf("\n");
    }
    return 0;
}
"#;

/// Patches the program with these tables, and gives the outcome and what the copy prints.
fn patch(tables: &str) -> (Output, Vec<String>) {
    let (program, folder) = (compile_c(PROGRAM, "clang-speed"), tempfile::tempdir().unwrap());
    let [step, draw, chance] = ["step", "draw", "chance"].map(|name| program.symbol(name));
    let rule = format!(
        "name: cloud
source_fps: 30
profile: {{}}
engine: {{ tick: {step}, tick_hook: entry, side_effects: {{ {chance}: {{ returns: 3.0 }} }} }}
structs:
  Point: {{ size: 8, fields: {{ older: u32 at 0, x: i32 at 4, low: u8 at 4 }} }}
  Cloud: {{ size: 12, fields: {{ length: i32 at 0, points: u32 at 4, list: u32 at 8, low: u8 at 8 }} }}
tasks:
  {draw}: {{ node: Cloud, tables: [{tables}] }}"
    );
    let (file, patched) = (folder.path().join("cloud.yaml"), folder.path().join("patched.exe"));
    fs::write(&file, rule).unwrap();
    let mut command = quarterstep();
    command.arg("patch").arg(&program.exe).arg("--no-verify").arg("--rules").arg(&file).arg("-o").arg(&patched);
    let output = command.output().unwrap();
    let printed = if output.status.success() { run(&mut wine(&patched)) } else { String::new() };
    (output, printed.lines().map(str::to_owned).collect())
}

fn drawn(array_room: u32, list_room: u32) -> Vec<String> {
    let (output, lines) = patch(&format!(
        "{{ of: Point, pointer: points, length: length, count: {array_room}, per_frame: [x += 4] }},
         {{ of: Point, pointer: list, link: older, count: {list_room}, per_frame: [x -= 2] }}"
    ));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    lines
}

#[test]
fn freed_arrays_and_lists_are_redrawn_from_copies_on_a_stack_aligned_as_it_was() {
    let lines = drawn(3, 3);
    let alignment = lines[0].split(' ').next().unwrap();
    let expected = [
        "7: /",
        "3: /",
        "7: 0 / 0",
        "3: 2 / -1",
        "7: 0 10 / 10 0",
        "3: 2 12 / 9 -1",
        "7: 0 10 20 / 20 10 0",
        "3: 2 12 22 / 19 9 -1",
    ];
    assert_eq!(lines, expected.map(|line| format!("{alignment} {line}")));
}

#[test]
fn a_list_past_its_count_is_cut_short() {
    assert!(drawn(3, 2)[7].ends_with("3: 2 12 22 / 19 9"));
}

#[test]
fn a_task_whose_array_is_past_its_count_is_not_redrawn() {
    let lines = drawn(2, 3);
    assert!(lines[5].ends_with("3: 2 12 / 9 -1") && lines[7].is_empty(), "{lines:?}");
}

#[test]
fn tables_that_cannot_be_followed_are_refused() {
    for (keys, message) in [
        ("count: 2", "either `at` or `pointer`"),
        ("at: node, pointer: points", "either `at` or `pointer`"),
        ("pointer: pionts", "`pionts` is not a field"),
        ("pointer: low", "`low` is not a pointer"),
        ("pointer: list, link: low, count: 2", "`low` is not a pointer"),
        ("pointer: list, link: older", "the most entries"),
        ("pointer: list, length: length", "the most entries"),
        ("at: points, length: length, count: 2", "need `pointer`"),
        ("pointer: list, link: older, length: length, count: 2", "both `length` and `link`"),
        ("pointer: list, link: older, count: 2, blend: [x]", "may change places"),
        ("pointer: list }, { of: Point, pointer: list", "two tables"),
    ] {
        let (output, _) = patch(&format!("{{ of: Point, {keys} }}"));
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(2), "{keys}: {stderr}");
        assert!(stderr.contains(message) && stderr.contains("cloud.yaml:9:"), "{keys}: {stderr}");
    }
}
