//! Mistakes in `pacer` and `pacing`, which `check` finds with no exe.

use std::fs;

use crate::support;

const PACER: &str = "pacer: { loop: 0x401000, limiter: 0x401020 }\n";
const FIELD: &str = "at: 0x402000, type: i16";

/// What `check` says of a rule whose third line starts `keys`, which it must find invalid.
fn complaint(keys: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("rule.yaml"), format!("name: sample\nsource_fps: 15\n{keys}")).unwrap();
    let output = support::quarterstep().current_dir(&folder).args(["check", "rule.yaml"]).output().unwrap();
    let text = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_eq!(output.status.code(), Some(2), "{keys}\n{text}");
    text
}

#[test]
fn each_mistake_is_named_at_its_line_with_help() {
    let blend = |keys: &str| format!("call: 0x401010, blend: {{ {keys} }}");
    for (entry, message) in [
        ("skip: true".to_owned(), "must have one site"),
        ("call: 0x401010, function: 0x401100, skip: true".to_owned(), "must have one site"),
        ("call: 0x401010".to_owned(), "must be of one kind"),
        ("call: 0x401010, skip: true, freeze: true".to_owned(), "must be of one kind"),
        ("call: 0x401010, skip: true, clear_result: 2".to_owned(), "`clear_result` means nothing here"),
        ("call: 0x401010, skip: true, pops: 3".to_owned(), "cannot pop 3 bytes"),
        ("call: Nowhere, skip: true".to_owned(), "`Nowhere` is not a known name"),
        ("call: 0x401010, skip: true, if: it".to_owned(), "`it` is not a known name"),
        ("call: 0x401010, skip: true, instead: [0x401100]".to_owned(), "is not a call"),
        ("call: 0x401010, skip: true, when: due(50)".to_owned(), "not a whole number of steps"),
        ("call: 0x401010, skip: true, when: due".to_owned(), "`due` takes one rate"),
        ("call: 0x401010, freeze: true".to_owned(), "`freeze` needs"),
        ("call: 0x401010, set: [ratio = 1]".to_owned(), "cannot be changed"),
        ("call: 0x401010, hold: [{ at: arg0, size: 0xFFFFFFFF }]".to_owned(), "more than one entry can keep"),
        ("call: 0x401010, hold: [{ at: arg0, size: 1, rows: 2 }]".to_owned(), "go together"),
        ("function: 0x401100, spread: { rate: 60, steps: 4 }".to_owned(), "`spread` needs a `call`"),
        ("call: 0x401010, spread: { rate: 60, steps: 5 }".to_owned(), "cannot have a run of 5 steps"),
        ("call: 0x401010, skip: true, alone: true".to_owned(), "`alone` means nothing"),
        ("call: 0x401010, blend_packets: true, by: arg0".to_owned(), "`by` means nothing"),
        (blend("fields: []"), "has no fields"),
        (blend(&format!("fields: [{{ {FIELD}, turn: 6.28 }}]")), "no whole turn for i16"),
        (blend(&format!("fields: [{{ {FIELD}, count: 99 }}]")), "`count` of 99"),
        (blend(&format!("objects: {{ at: 1, count: 0, stride: 1 }}, fields: [{{ {FIELD} }}]")), "0 objects"),
        (format!("ahead: true, {}", blend(&format!("from: 0x401005, fields: [{{ {FIELD} }}]"))), "`ahead` cannot"),
    ] {
        let text = complaint(&format!("{PACER}pacing:\n  - {{ name: x, {entry} }}\n"));
        assert!(text.contains(message) && text.contains("rule.yaml:5:") && text.contains("help"), "{entry}\n{text}");
    }
}

#[test]
fn entries_need_exactly_one_pacer_at_their_rate() {
    assert!(complaint("pacing: [{ name: x, call: 0x401010, skip: true }]").contains("needs a `pacer`"));
    assert!(complaint("game: ff8\npacer: { loop: BattleLoop, limiter: LimiterCall }").contains("both have a `pacer`"));

    let stock = crate::stand_in("gcc-speed");
    let text = "{ name: x, game: ff8, source_fps: 30, pacing: [{ name: x, function: Rand, skip: true }] }";
    let error = quarterstep::planner::check(&crate::rules(&stock, 60, &[("x.yaml", text)]).unwrap()).unwrap_err();
    assert!(error.message.contains("differ in `source_fps`"), "{error}");
}
