//! The report, in headless Chromium.

use std::fs;
use std::process::Command;

use quarterstep::diff::Diff;
use quarterstep::rules::{RuleSet, Selection};
use quarterstep::verify::{self, Options, Trial};
use quarterstep::{planner, report};
use serde_json::{Value, json};

use super::support::{quarterstep, run, stand_in};
use super::{STOCK, assert_says, edited, patch, rules_with};

const HOSTILE: &str = "</script><img src=x onerror=document.title='broken'>&amp;";

/// The page's document once its scripts have run.
fn browse(page: &str, fragment: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("report.html");
    fs::write(&file, page).unwrap();
    let names = ["chromium", "chromium-browser", "google-chrome", "chrome"];
    let path = std::env::var_os("PATH").unwrap();
    let candidates = std::env::split_paths(&path).flat_map(|folder| names.map(|name| folder.join(name)));
    let browser = candidates.map(|it| it.with_extension(std::env::consts::EXE_EXTENSION)).find(|it| it.is_file());
    let mut command = Command::new(browser.expect("`scripts/setup.sh test` installs Chromium"));
    command.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]);
    command.args(["--disable-background-networking", "--disable-component-update", "--dump-dom"]);
    command.arg("--virtual-time-budget=30000").arg(format!("--user-data-dir={}", folder.path().join("user").display()));
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&fs::metadata(&file).unwrap()) == 0 {
        command.arg("--no-sandbox");
    }
    run(command.arg(format!("file://{}{fragment}", file.display())))
}

/// The page for a rule laid over the built-ins, with Fire and Thunder played.
fn page_of(name: &str, rule: &str) -> String {
    let rules = rules_with(&[rule]);
    let effects = ["2", "thunder"].map(str::to_owned).to_vec();
    let options = Options { effects, trials: vec![Trial::default()], playback: true, ..Options::default() };
    let verdict = verify::verify(&rules, &STOCK, &patch(&rules, &STOCK), &options).unwrap();
    report::page(name, &Diff::new(&rules, &STOCK, &planner::plan(&rules, &STOCK).unwrap(), false), Some(&verdict))
}

/// What a script that works the page's controls has seen.
fn drive(page: &str, script: &str, fragment: &str) -> Value {
    // The driver goes first, so that it can stand in for the screen's clock.
    let driver = format!("<script>{}{script}</script><h1>", include_str!("report.js"));
    let document = browse(&page.replacen("<h1>", &driver, 1), fragment);
    let seen = document.split_once("<pre id=\"seen\">").and_then(|(_, rest)| rest.split_once("</pre>"));
    serde_json::from_str(&html_escape::decode_html_entities(seen.expect("the driver ends").0)).unwrap()
}

#[test]
fn a_finding_leads_to_its_moment_and_the_address_and_the_keys_work() {
    let flames = "Flame_Tick: { node: Particle, redraw: draw_only";
    let page = page_of("game.exe", &edited("fire", &[(flames, &format!("{flames}, between: [x += 80]"))]));
    let frame = page.split_once("</b> frame ").unwrap().1.split_once(',').unwrap().0;
    let at_the_finding = format!("fire, frame {frame}, tick 1, Play");
    assert_eq!(
        drive(&page, include_str!("report_findings.js"), ""),
        json!({
            "errors": [],
            "opens_at": at_the_finding,
            "typed": "thunder, frame 7, tick 2, Play",
            "after_a_step": "#effect=thunder&frame=7&tick=3",
            "after_a_frame_back": "thunder, frame 6, tick 3, Play",
            "after_space": "Pause",
            "old_link": "thunder, frame 12, tick 2, Play",
            "choosing_while_paused_shows_something": true,
            "finding": at_the_finding,
            "finding_in_address": true,
            "finding_is_told": true,
            "first_plot": "x",
            "mark_is_at_the_thumb": true,
            "pictures_are_level": true,
            "is_folded": true,
            "contents_unfold_it": true,
            "lines_wrap": true,
        })
    );
    let opened = "async function drive() { await ready; seen.address = location.hash; }";
    assert_eq!(drive(&page, opened, "#1,50")["address"], "#effect=thunder&frame=12&tick=2");
}

#[test]
fn with_patched_the_page_names_that_file_and_shows_its_own_changes() {
    let folder = tempfile::tempdir().unwrap();
    let page = |name: &str, bytes: &[u8]| {
        fs::write(folder.path().join(name), bytes).unwrap();
        let mut command = quarterstep();
        command.current_dir(&folder).arg("verify").arg(stand_in("gcc-speed")).args([
            "--effect",
            "3",
            "--patched",
            name,
        ]);
        command.args(["--report", "report.html", "--force"]).output().unwrap();
        let page = fs::read_to_string(folder.path().join("report.html")).unwrap();
        let script = "async function drive() { seen.text = [document.title, ...all('nav a, .diff, p')].map(it => it.textContent ?? it).join('|'); }";
        drive(&page, script, "")["text"].as_str().unwrap().to_owned()
    };
    let unpatched = page("copy.exe", STOCK.bytes());
    assert!(unpatched.starts_with("copy.exe|") && !unpatched.contains("jmp"), "{unpatched}");
    assert_says(unpatched, &["This file is not patched"]);

    let mut edited = patch(&rules_with(&[]), &STOCK).bytes().to_vec();
    edited[STOCK.file_offset(quarterstep::Va(0x61BFE0)).unwrap()] = 0xCC;
    assert_says(
        page("mine.exe", &edited),
        &["mine.exe at 60 fps|", "|blizzard|", "|not from the rules|", "+ 0x61BFE0"],
    );
}

#[test]
fn the_page_plays_scrubs_and_plots_and_keeps_text_as_text() {
    let name = format!("name: \"{HOSTILE}\"");
    let page = page_of(HOSTILE, &edited("fire", &[("name: fire", &name), ("      - scale -= scale >> 6\n", "")]));
    let seen = drive(&page, include_str!("report_player.js"), "");
    let spark_frames = seen["dots"].as_u64().unwrap();
    assert!((6..=9).contains(&spark_frames), "{seen}");
    assert_eq!(
        seen,
        json!({
            "errors": [],
            "title": format!("{HOSTILE} at 60 fps"),
            "images": 0,
            "names": [HOSTILE, "thunder"],
            "warning_and_diff_name_it": true,
            "after_half_a_second": "frame 7, tick 2",
            "after_a_second_at_quarter_speed": "frame 11, tick 1",
            "while_paused": "frame 11, tick 1",
            "scrubbed": "frame 12, tick 0",
            "is_painted": true,
            "screens_agree_on_a_frame": true,
            "stock_holds_on_a_tick": true,
            "patched_moves_on_a_tick": true,
            "fields": ["x", "y", "z", "scale_x"],
            "dots": spark_frames,
            "points": 4 * spark_frames,
            "thunder": "Nothing moves.",
        })
    );
}

#[test]
fn a_blended_effect_plots_its_packets_and_its_trails_show_in_a_still_picture() {
    let selection = Selection { rules: vec!["blending".to_owned()], without: Vec::new(), fps: 60 };
    let rules = RuleSet::load(&selection, &STOCK).unwrap();
    let trials = vec![Trial::new([("pan", 2800), ("frames", 30)])];
    let options = Options { effects: vec!["185".to_owned()], trials, playback: true, ..Options::default() };
    let verdict = verify::verify(&rules, &STOCK, &patch(&rules, &STOCK), &options).unwrap();
    let diff = Diff::new(&rules, &STOCK, &planner::plan(&rules, &STOCK).unwrap(), false);
    assert_eq!(
        drive(&report::page("game.exe", &diff, Some(&verdict)), include_str!("report_blended.js"), "#0,80"),
        json!({
            "errors": [],
            "lags_on_the_first_tick": true,
            "agrees_on_the_last": true,
            "trails_differ": true,
            "address": "#effect=effect+185&frame=20&tick=3&trails=1",
            "field": "x on the screen",
            "moves_between_frames": true,
        })
    );
}

#[test]
fn a_diff_alone_is_a_page_with_no_script() {
    let rules = rules_with(&[]);
    let page =
        report::page("game.exe", &Diff::new(&rules, &STOCK, &planner::plan(&rules, &STOCK).unwrap(), false), None);
    assert_says(&page, &["<!doctype html>", "default-src 'none'", "<pre class=\"diff\">", "1/38.47"]);
    assert!(!page.contains("<script"));
}
