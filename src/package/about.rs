//! What a package says about itself.

use serde::Serialize;
use uuid::Uuid;

use crate::rules::{DEFAULT_FPS, Located, RuleSet, Source};
use crate::{Error, Result};

const MAX_FILE_STEM: usize = 60;
/// Junction VIII takes a game for pirated, and will not start it, if a path in its folder holds one of these.
const FORBIDDEN_WORDS: [&str; 5] = ["crack", "warez", "torrent", "skidrow", "goodies"];

/// A package's name and credits, as plain text without control characters.
#[derive(Clone, Debug, Serialize)]
pub struct About {
    /// What mod managers know it by. It is the same for every version.
    pub id: String,
    /// Its name.
    pub name: String,
    /// A decimal.
    pub version: String,
    /// Who wrote its rules.
    pub author: Option<String>,
    /// What it does.
    pub description: String,
    /// The game's title, if the rules name a game.
    pub game: Option<String>,
}

impl About {
    /// From the first of the user's rules that has a `version`, or else from their first, or else from the game.
    pub fn of(rules: &RuleSet) -> Result<About> {
        let own = || rules.rules.iter().chain(&rules.profile).filter(|rule| matches!(rule.source, Source::Disk(_)));
        let lead = own().find(|rule| rule.file.version.is_some()).or(own().next());
        let game = rules.profile.as_ref();
        let title = game.map(crate::game::title);
        let game_name = game.map_or("game", |game| &game.name);
        let author = lead.and_then(|rule| rule.file.author.as_deref()).map(plain);
        // The usual rate goes unsaid where it can, so that the packages of earlier versions keep their names and IDs.
        let rate = match rules.fps {
            _ if rules.lacks_its_pacer() => Some("unpaced".to_owned()),
            DEFAULT_FPS => None,
            fps => Some(format!("{fps}fps")),
        };
        let name = match (lead, &rate) {
            (Some(rule), None) => rule.name.clone(),
            (Some(rule), Some(rate)) => format!("{}-{rate}", rule.name),
            (None, None) => format!("{game_name}-{DEFAULT_FPS}fps"),
            (None, Some(rate)) => format!("{game_name}-{rate}"),
        };
        let version = match lead.map(|rule| &rule.file.version) {
            Some(Some(version)) => decimal(version)?,
            Some(None) => "1.0".to_owned(),
            None => built_in_version(),
        };
        let description = lead.and_then(|rule| rule.file.description.clone()).unwrap_or_else(|| {
            let names: Vec<_> = rules.rules.iter().map(|rule| rule.name.as_str()).collect();
            format!("Patches {} with these rules: {}.", title.unwrap_or("the game"), names.join(", "))
        });
        // A mod manager holds one mod for each ID.
        let mut identity = format!("quarterstep:{game_name}:{}", lead.map_or("", |rule| &rule.name));
        identity.extend(rate.map(|rate| format!("\nat {rate}")));
        identity.extend(author.as_ref().map(|author| format!("\nby {author}")));
        Ok(About {
            id: Uuid::new_v5(&Uuid::NAMESPACE_URL, identity.as_bytes()).to_string(),
            name: plain(&name),
            version,
            author,
            description: plain(&description),
            game: title.map(plain),
        })
    }

    /// Its name as a part of a file's: words of letters and digits, joined by hyphens.
    pub fn slug(&self) -> String {
        let words = self.name.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
        let mut slug = words.collect::<Vec<_>>().join("-");
        for word in FORBIDDEN_WORDS {
            while let Some(start) = slug.to_ascii_lowercase().find(word) {
                slug.insert(start + word.len() / 2, '-');
            }
        }
        if slug.is_empty() { "mod".to_owned() } else { slug[..slug.floor_char_boundary(MAX_FILE_STEM)].to_owned() }
    }

    /// The name, without an extension, of its DLL and that DLL's log. The prefix keeps it from posing as a system DLL.
    pub fn library_stem(&self) -> String {
        format!("quarterstep-{}", self.slug())
    }
}

/// The tool's own version as a decimal that rises with it.
fn built_in_version() -> String {
    let [major, minor, patch] =
        [env!("CARGO_PKG_VERSION_MAJOR"), env!("CARGO_PKG_VERSION_MINOR"), env!("CARGO_PKG_VERSION_PATCH")];
    format!("{major}.{minor:0>2}{patch:0>2}")
}

fn decimal(version: &Located<String>) -> Result<String> {
    let is_number =
        |digits: &str| (1..=9).contains(&digits.len()) && digits.bytes().all(|digit| digit.is_ascii_digit());
    if version.splitn(2, '.').all(is_number) {
        return Ok(version.value.clone());
    }
    let error = Error::invalid(format!("the version `{version}` is not a decimal, which mod managers need"));
    Err(version.blame(error.help("write it like 1.2, and note that 1.10 is lower than 1.9")))
}

/// `text` on one line, without the characters that XML forbids.
pub(super) fn plain(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{FFFE}' | '\u{FFFF}'), " ").trim().to_owned()
}
