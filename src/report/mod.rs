//! One self-contained page: the verdict, each effect played stock beside patched, its fields plotted, and the diff.

mod file_changes;
mod playback_data;
mod plots;

pub use file_changes::changes_in_file;
use html_escape::{encode_double_quoted_attribute as encode_attribute, encode_text};

use self::playback_data::Finding;
use crate::diff::{self, Diff};
use crate::verify::{Outcome, Playback, Status, Verdict};

const STYLE: &str = include_str!("page.css");
const PLAYER: &str = include_str!("player.html");
const SCRIPTS: [&str; 2] = [include_str!("plots.js"), include_str!("player.js")];
/// The page loads nothing and sends nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/// The page for `diff`, with `verdict` above it if there is one. Effects with a playback can be watched.
pub fn page(exe_name: &str, diff: &Diff, verdict: Option<&Verdict>) -> String {
    let rate = if diff.rules.is_empty() { String::new() } else { format!(" at {} fps", diff.fps) };
    let title = encode_text(exe_name).into_owned() + &rate;
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{title}</title>\n<style>\n{}{STYLE}</style>\n<h1>{title}</h1>\n{}<h2>What changes</h2>\n{}</html>\n",
        diff::STYLE,
        verdict.map(verification).unwrap_or_default(),
        changes(diff),
    )
}

fn paragraph(class: &str, text: &str) -> String {
    format!("<p class=\"{class}\">{}</p>\n", encode_text(text))
}

/// The totals, the contents, and each rule's changes folded under a line about them.
fn changes(diff: &Diff) -> String {
    let mut html: String = diff.exe.iter().map(|exe| paragraph("hint", &exe.to_string())).collect();
    html += &paragraph("headline", &diff.headline());
    html.extend(diff.warnings().map(|warning| paragraph("unknown", warning)));
    html.extend(
        diff.left_out.iter().map(|it| paragraph("unknown", &format!("{} is left out: {}", it.rule, it.reason))),
    );
    if !diff.imports.is_empty() {
        html += &paragraph("hint", &format!("New imports: {}", diff.imports.join(", ")));
    }
    html += "<nav aria-label=\"Contents\">";
    let link =
        |(index, rule): (usize, &diff::RuleDiff)| format!("<a href=\"#rule-{index}\">{}</a> ", encode_text(&rule.name));
    html.extend(diff.rules.iter().enumerate().map(link));
    html += "</nav>\n";
    for (index, rule) in diff.rules.iter().enumerate() {
        html += &format!(
            "<details{}><summary><b>{}</b> {} <span class=\"hint\">{}</span></summary>\n<div id=\"rule-{index}\">{}</div></details>\n",
            if diff.rules.len() == 1 { " open" } else { "" },
            encode_text(&rule.title()),
            encode_text(&rule.gist()),
            rule.totals,
            diff::html_of_rule(rule),
        );
    }
    html
}

fn verification(verdict: &Verdict) -> String {
    let mut html =
        format!("<p id=\"summary\" class=\"{}\">{}</p>\n", class(verdict.status), encode_text(&verdict.summary()));
    if verdict.effects.is_empty() {
        return html;
    }
    html += "<div class=\"scrolls\"><table>\n<tr><th>Effect<th>Result<th>Shown<th>Frames<th>Mismatches<th>Smooth share<th>Lag\
             <th>Hook instructions, busiest tick\n";
    html.extend(verdict.effects.iter().map(row));
    html += "</table></div>\n";
    if verdict.effects.iter().any(|effect| playbacks(effect).next().is_some()) {
        html += PLAYER;
    }
    html.extend(verdict.warnings.iter().map(|warning| paragraph("finding unknown", warning)));
    // What failed comes first.
    let mut effects: Vec<&Outcome> = verdict.effects.iter().collect();
    effects.sort_by_key(|effect| std::cmp::Reverse(effect.status));
    html.extend(effects.into_iter().map(|effect| findings_and_playbacks(effect, verdict)));
    html += &idle_hooks(verdict);
    if html.contains("<template ") {
        html += &format!("<script>\n{}</script>\n", SCRIPTS.concat());
    }
    html
}

fn playbacks(effect: &Outcome) -> impl Iterator<Item = &Playback> {
    effect.playback.iter().chain(&effect.more_playbacks).filter(|playback| !playback.stock.ticks.is_empty())
}

fn class(status: Status) -> &'static str {
    match status {
        Status::Passed => "passed",
        Status::CouldNotVerify => "unknown",
        Status::Failed => "failed",
    }
}

fn row(effect: &Outcome) -> String {
    let name = encode_text(&effect.name);
    let name = if playbacks(effect).next().is_some() { format!("<button>{name}</button>") } else { name.into_owned() };
    format!(
        "<tr><td>{name}<td class=\"{}\">{}<td>{}<td>{}<td>{}<td>{}<td>{}<td>{}\n",
        class(effect.status),
        effect.status,
        effect.shown,
        effect.frames,
        effect.mismatches,
        effect.share_text(),
        effect.lag_text(),
        effect.busiest_tick.instructions,
    )
}

/// An effect's findings, each a link if its moment can be played, and the data that the player reads.
fn findings_and_playbacks(effect: &Outcome, verdict: &Verdict) -> String {
    let mismatches = effect.details.iter().map(|it| ("failed", it.to_string(), Some(it.moment())));
    let others = effect.could_not_verify.iter().chain(&effect.warnings);
    let others = others.map(|text| ("unknown", text.clone(), effect.moments.get(text).cloned()));
    let (mut html, mut shown) = (String::new(), Vec::new());
    let (name, attribute) = (encode_text(&effect.name), encode_attribute(&effect.name));
    for (number, (class, text, moment)) in (1..).zip(mismatches.chain(others)) {
        let line = format!("<b>{name}</b> {}", encode_text(&text));
        let trial = moment.as_ref().and_then(|moment| {
            playbacks(effect).position(|it| it.trial == moment.trial && (moment.frame as usize) < it.stock.ticks.len())
        });
        match trial.zip(moment) {
            Some((trial, moment)) => {
                html += &format!(
                    "<a class=\"finding {class}\" data-effect=\"{attribute}\" data-trial=\"{}\" data-finding=\"{number}\">{line}</a>\n",
                    trial + 1
                );
                shown.push((trial, Finding { number, class, text, moment }));
            }
            None => html += &format!("<p class=\"finding {class}\">{line}</p>\n"),
        }
    }
    for (index, playback) in playbacks(effect).enumerate() {
        let findings: Vec<&Finding> = shown.iter().filter(|(trial, _)| *trial == index).map(|(_, it)| it).collect();
        let data = playback_data::packed(playback, verdict, &findings);
        html += &format!("<template data-effect=\"{attribute}\" data-playback=\"{data}\"></template>\n");
    }
    html
}

fn idle_hooks(verdict: &Verdict) -> String {
    let rules = verdict.idle_hooks();
    let lines = rules.iter().map(|(rule, idle, all)| {
        let hooks: Vec<_> = idle.iter().map(|hook| format!("{} at {}", hook.subject, hook.address)).collect();
        format!("<li><b>{}</b>, {} of {all}: {}\n", encode_text(rule), idle.len(), encode_text(&hooks.join(", ")))
    });
    match rules.iter().map(|(_, idle, _)| idle.len()).sum() {
        0usize => String::new(),
        count => format!(
            "<details id=\"idle\"><summary>Hooks that never ran, and so are not verified: {count}</summary>\n<ul>\n{}</ul></details>\n",
            lines.collect::<String>()
        ),
    }
}
