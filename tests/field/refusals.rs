//! What the field's rules, and the keys that they rest on, refuse.

use std::fs;

use quarterstep::pe::Image;
use quarterstep::{Va, planner};

use crate::field_rules;
use crate::support::{VARIANTS, quarterstep, stand_in};

/// The sites that FFNx follows or overwrites in the field, from its sources.
const FFNX: [u32; 27] = [
    0x46FF19, 0x470028, 0x47004C, 0x47007E, 0x470141, 0x47016C, 0x4721AA, 0x4721E6, 0x47246E, 0x4768FE, 0x476906,
    0x476BBF, 0x476C79, 0x47717C, 0x4772F6, 0x46FFF9, 0x46FFFE, 0x47000C, 0x470011, 0x476BF6, 0x476C00, 0x476C0D,
    0x476CA0, 0x4770D0, 0x472E8D, 0x530A8B, 0x533F5E,
];

#[test]
fn no_site_of_ffnx_is_edited() {
    for variant in ["gcc-speed", "gcc-speed-contrary"] {
        let stock = Image::open(&stand_in(variant)).unwrap();
        let patched = Image::parse(crate::patch(&stock, &field_rules(&stock, 60))).unwrap();
        for site in FFNX.into_iter().chain([0x4020F0]).map(Va) {
            assert_eq!(patched.bytes_from(site)[..5], stock.bytes_from(site)[..5], "{site} in {variant}");
        }
    }
}

#[test]
fn the_field_is_patched_only_on_request_and_only_at_its_own_rates() {
    let diff = |options: &str| {
        let output =
            quarterstep().arg("diff").arg(stand_in(VARIANTS[0])).args(options.split_whitespace()).output().unwrap();
        (output.status.success(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
    };
    assert!(matches!(diff("--fps 45"), (true, text) if !text.contains("field-smooth")));
    assert!(
        matches!(diff("--rules field"), (true, text) if text.contains("field-smooth") && text.contains("field-poses"))
    );
    for fps in [30, 45, 75] {
        let (passed, text) = diff(&format!("--rules field --fps {fps}"));
        assert!(!passed && text.contains("of the 30 fps that `field") && text.contains("60, 90, 120"), "{text}");
    }
}

#[test]
fn an_exe_whose_field_differs_is_refused() {
    let stock = Image::open(&stand_in(VARIANTS[0])).unwrap();
    for site in [0x470141, 0x4768FE, 0x476BE7, 0x4770C5] {
        let mut bytes = stock.bytes().to_vec();
        bytes[site - 0x400000 + 2] ^= 1;
        let other = Image::parse(bytes).unwrap();
        let error = planner::plan(&field_rules(&other, 60), &other).map(drop).unwrap_err();
        assert!(error.to_string().contains(&format!("{site:#X}")), "{error}");
    }
}

#[test]
fn each_mistake_is_named_at_its_line_with_help() {
    let blend = |keys: &str| format!("call: 0x401010, blend: {{ {keys}, fields: [{{ at: it, type: f32 }}] }}");
    let field = |keys: &str| format!("call: 0x401010, blend: {{ behind: true, fields: [{{ at: 1, {keys} }}] }}");
    let (added, code) =
        ("added_by: [{ function: 0x401100, object: arg0, id: arg1 }]", "code: { from: 0x401010, to: 0x401020 }");
    for (entry, message) in [
        (blend("behind: true, lag: too"), "`behind` cannot go with"),
        (blend("objects: { at: 1, next: '[it]' }"), "only be blended from behind"),
        (blend("behind: true, objects: { at: 1, count: 2 }"), "a `count` and a `stride`"),
        (blend("behind: true, objects: { at: 1, count: 99999, stride: 4 }"), "99999 objects"),
        (blend(added), "`added_by` needs `behind`"),
        (blend(&format!("behind: true, id: it, {added}")), "already gives"),
        (blend("behind: true, id: serial"), "`serial` is not a known name"),
        (field("type: i16, turn: 1"), "no whole turn"),
        (field("type: f32, turn: '[0x402000]'"), "no whole turn"),
        (field("type: f32, cut_over: -1.0"), "`cut_over` is negative"),
        (format!("{code}, hold: [{{ at: 1, size: 1 }}]"), "`code` means nothing here"),
        (format!("{code}, skip: true, returns: 1"), "`returns` means nothing here"),
        (format!("{code}, skip: true, if: arg0"), "has no arguments"),
        (format!("{code}, call: 0x401010, skip: true"), "must have one site"),
        ("call: 0x401010, latch: {}, skip: true".to_owned(), "must be of one kind"),
        ("call: 0x401010, repeat: [{ at: 1, size: 1, rows: '[4]', stride: 1 }]".to_owned(), "only `hold` can"),
        (
            "call: 0x401010, hold: [{ at: 1, size: 0xFFFFFFFF, rows: '[4]', stride: 1 }]".to_owned(),
            "more than one entry",
        ),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let rule = format!(
            "source_fps: 15\npacer: {{ loop: 0x401000, limiter: 0x401020 }}\npacing:\n  - {{ name: x, {entry} }}"
        );
        fs::write(folder.path().join("rule.yaml"), rule).unwrap();
        let output = quarterstep().current_dir(&folder).args(["check", "rule.yaml"]).output().unwrap();
        let text = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(2), "{entry}\n{text}");
        assert!(text.contains(message) && text.contains("rule.yaml:4:") && text.contains("help"), "{entry}\n{text}");
    }
}
