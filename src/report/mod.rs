//! One self-contained page: the verdict, each effect played stock beside patched, its fields plotted, and the diff.

mod reel;

use html_escape::encode_text;

use crate::diff::{self, Diff};
use crate::verify::{Outcome, Status, Verdict};

const STYLE: &str = include_str!("page.css");
const PLAYER: &str = include_str!("player.html");
const SCRIPT: &str = include_str!("player.js");
/// The page loads nothing and sends nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/// The page for `diff`, with `verdict` above it if there is one. Effects with a playback can be watched.
pub fn page(exe_name: &str, diff: &Diff, verdict: Option<&Verdict>) -> String {
    let title = encode_text(&format!("{exe_name} at {} fps", diff.fps)).into_owned();
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{title}</title>\n<style>\n{STYLE}{}</style>\n<h1>{title}</h1>\n{}<h2>What changes</h2>\n{}</html>\n",
        diff::STYLE,
        verdict.map(verification).unwrap_or_default(),
        diff::html_fragment(diff),
    )
}

fn verification(verdict: &Verdict) -> String {
    let mut html =
        format!("<p id=\"summary\" class=\"{}\">{}</p>\n", class(verdict.status), encode_text(&verdict.summary()));
    if verdict.effects.is_empty() {
        return html;
    }
    html += "<table>\n<tr><th>Effect<th>Result<th>Frames<th>Mismatches<th>Smooth share<th>Hook instructions, busiest tick\n";
    html.extend(verdict.effects.iter().map(|effect| row(effect, verdict)));
    html += "</table>\n";
    html.extend(verdict.effects.iter().map(findings));
    if verdict.effects.iter().any(can_play) {
        html += &format!("{PLAYER}<script>\n{SCRIPT}</script>\n");
    }
    html
}

fn can_play(effect: &Outcome) -> bool {
    effect.playback.as_ref().is_some_and(|playback| !playback.stock.ticks.is_empty())
}

fn class(status: Status) -> &'static str {
    match status {
        Status::Passed => "passed",
        Status::CouldNotVerify => "unknown",
        Status::Failed => "failed",
    }
}

fn row(effect: &Outcome, verdict: &Verdict) -> String {
    let name = encode_text(&effect.name);
    let name = match effect.playback.as_ref().filter(|_| can_play(effect)) {
        Some(playback) => format!("<button data-reel=\"{}\">{name}</button>", reel::packed(playback, verdict)),
        None => name.into_owned(),
    };
    format!(
        "<tr><td>{name}<td class=\"{}\">{}<td>{}<td>{}<td>{}<td>{}\n",
        class(effect.status),
        effect.status,
        effect.frames,
        effect.mismatches,
        effect.share_text(),
        effect.busiest_tick.instructions,
    )
}

fn findings(effect: &Outcome) -> String {
    let note = |class: &str, text: &str| {
        format!("<p class=\"finding {class}\"><b>{}</b> {}</p>\n", encode_text(&effect.name), encode_text(text))
    };
    let mismatches = effect.details.iter().map(|mismatch| note("failed", &mismatch.to_string()));
    let others = effect.could_not_verify.iter().chain(&effect.warnings).map(|text| note("unknown", text));
    mismatches.chain(others).collect()
}
