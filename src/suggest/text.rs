//! Writes a suggestion's file.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::{Grade, HEADLINE, SMOOTH, Suggestion};
use crate::Va;
use crate::rules::Rule;
use crate::verify::Outcome;

/// A rule in the making.
pub struct Draft<'a> {
    profile: &'a Rule,
    pub name: String,
    effect: Option<u32>,
    /// The functions that were seen to be called through pointers.
    pub called: BTreeSet<Va>,
    /// Those that may be.
    pub mentioned: BTreeSet<Va>,
}

impl<'a> Draft<'a> {
    pub fn new(profile: &'a Rule, name: String, effect: Option<u32>) -> Draft<'a> {
        Draft { profile, name, effect, called: BTreeSet::new(), mentioned: BTreeSet::new() }
    }

    /// The rule's keys.
    pub fn keys(&self) -> String {
        let game = serde_yaml::to_string(&self.profile.name).expect("text is YAML");
        let mut text = format!("name: {}\ngame: {game}", self.name);
        text.extend(self.effect.map(|id| format!("effect: {id}\n")));
        text += "cosmetic: true\n\n# The functions that it reaches through pointers.\nlook_ahead:";
        text += if self.called.is_empty() { " []\n" } else { "\n" };
        for (functions, remark) in
            [(&self.called, ""), (&self.mentioned, "   # its code names this, but no run called it")]
        {
            for &function in functions {
                let name = self.profile.names.name_of(function).map_or_else(|| function.to_string(), str::to_owned);
                let _ = writeln!(text, "  - {name}{remark}");
            }
        }
        text
    }

    /// `rival` is the name of a rule that the effect already has.
    pub fn conclude(&self, grade: Grade, outcome: Outcome, rival: Option<&String>) -> Suggestion {
        let rough = outcome.kinds.iter().filter_map(|kind| Some((kind, kind.smooth_share.filter(|&it| it < SMOOTH)?)));
        let left: Vec<String> = rough
            .map(|(kind, share)| {
                let (name, rough, ticks) = (&kind.name, kind.ticks - kind.smooth, kind.ticks);
                format!("{name}, in {rough} of its packets' {ticks} ticks on the move; its share is {share:.2}")
            })
            .collect();
        let (frames, trials, share) = (outcome.frames, outcome.trials, outcome.share_text());
        let mut summary = format!("{grade}; verified over {frames} frames in {trials} trials, smooth share {share}");
        let rival = rival.filter(|_| grade != Grade::Smooth);
        summary.extend(rival.map(|it| format!("; optional, so that it does not replace `{it}` unless it is named")));
        let mut text = format!("{HEADLINE}{}\n", summary.replace(char::is_control, " "));
        for why in &left {
            let _ = writeln!(text, "# Not smooth: {}.", why.replace(char::is_control, " "));
        }
        text += rival.map_or("", |_| "optional: true\n");
        Suggestion { text: text + &self.keys(), grade, summary, left, outcome }
    }
}
