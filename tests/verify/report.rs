//! The report, in headless Chromium.

use std::fs;
use std::process::Command;

use quarterstep::diff::Diff;
use quarterstep::verify::{self, Options, Trial};
use quarterstep::{planner, report};
use serde_json::{Value, json};

use super::support::run;
use super::{STOCK, assert_says, edited, patch, rules_with};

const HOSTILE: &str = "</script><img src=x onerror=document.title='broken'>&amp;";

/// The page's document once its scripts have run.
fn browse(page: &str) -> String {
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
    run(command.arg(format!("file://{}", file.display())))
}

#[test]
fn the_page_plays_scrubs_and_plots_and_keeps_text_as_text() {
    let name = format!("name: \"{HOSTILE}\"");
    let rules = rules_with(&[&edited("fire", &[("name: fire", &name), ("      - scale -= scale >> 6\n", "")])]);
    let effects = ["2", "thunder"].map(str::to_owned).to_vec();
    let options = Options { effects, trials: vec![Trial::default()], playback: true, progress: None };
    let verdict = verify::verify(&rules, &STOCK, &patch(&rules, &STOCK), &options).unwrap();
    let diff = Diff::new(&rules, &STOCK, &planner::plan(&rules, &STOCK).unwrap(), false);

    // The driver goes first, so that it can stand in for the screen's clock.
    let driver = format!("<script>{}</script><h1>", include_str!("report.js"));
    let document = browse(&report::page(HOSTILE, &diff, Some(&verdict)).replacen("<h1>", &driver, 1));
    let seen = document.split_once("<pre id=\"seen\">").and_then(|(_, rest)| rest.split_once("</pre>"));
    let seen: Value =
        serde_json::from_str(&html_escape::decode_html_entities(seen.expect("the driver ends").0)).unwrap();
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
fn a_diff_alone_is_a_page_with_no_script() {
    let rules = rules_with(&[]);
    let page =
        report::page("game.exe", &Diff::new(&rules, &STOCK, &planner::plan(&rules, &STOCK).unwrap(), false), None);
    assert_says(&page, &["<!doctype html>", "default-src 'none'", "<pre class=\"diff\">", "1/38.47"]);
    assert!(!page.contains("<script"));
}
