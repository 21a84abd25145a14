//! The instructions that players get.

use super::format::uses_junction;
use super::manifest::Manifest;
use super::{Format, Release, about};
use crate::Result;
use crate::diff::NO_PACER;
use crate::intercept::recovery::LOG_NAME;

/// The DLLs that Ultimate ASI Loader can pose as, with the usual choices first.
const LOADER_NAMES: [&str; 14] = [
    "dinput8", "dinput", "dsound", "winmm", "version", "d3d9", "d3d8", "ddraw", "d3d11", "dxgi", "wininet", "winhttp",
    "msacm32", "msvfw32",
];

/// Writes a release's instructions for each format.
pub struct Readme<'a> {
    release: &'a Release<'a>,
    uses_junction: bool,
}

impl<'a> Readme<'a> {
    pub fn of(release: &'a Release<'a>) -> Result<Readme<'a>> {
        Ok(Readme { release, uses_junction: uses_junction(release.rules, release.original)? })
    }

    pub fn for_iroj(&self) -> String {
        let iroj = Format::Iroj.file_name(self.release.about);
        self.for_library(
            &format!("In Junction VIII, import {iroj}, and activate it."),
            "Deactivate the mod in Junction VIII.",
        )
    }

    pub fn for_asi(&self) -> String {
        let (exe, asi) = (self.release.exe_name, Format::Asi.file_name(self.release.about));
        let is_imported = |name: &&str| {
            let file = format!("{name}.dll");
            self.release.original.imports().iter().any(|import| import.dll.eq_ignore_ascii_case(&file))
        };
        let (naming, loader) = match LOADER_NAMES.into_iter().find(is_imported) {
            Some(name) => (format!("Name it {name}.dll, because {exe} loads a DLL of that name."), name),
            None => (
                format!(
                    "It must have the name of a DLL that the game loads, such as dinput.dll, dsound.dll or winmm.dll.
   {exe} itself imports none that it can pose as, so try each. Below, NAME is that name without .dll."
                ),
                "NAME",
            ),
        };
        let instead = self.if_junction("If you use Junction VIII, get the .iroj instead.\n");
        let install = format!(
            "{instead}\
1. Put the 32-bit DLL of Ultimate ASI Loader beside {exe}.
   {naming}
2. Put {asi} beside it.
3. With Proton, as on the Steam Deck, set the game's launch options in Steam to
   WINEDLLOVERRIDES=\"{loader}=n,b\" %command%
   With Wine, set the same variable."
        );
        self.for_library(&install, &format!("Delete {asi}."))
    }

    fn for_library(&self, install: &str, uninstall: &str) -> String {
        let (exe, stem) = (self.release.exe_name, self.release.about.library_stem());
        self.page(&format!(
            "\
This mod changes the game in memory each time it starts. {exe} must be unpatched, and stays so.

INSTALL
{install}

IF NOTHING CHANGES
Read {stem}.log. It is written at each start, beside {exe} or, if that folder is read-only,
in %TEMP%. The mod checks every place that it would change, and changes all of them or none. If the log
gives an address, then the game is another version, or another mod has changed the same code. If there
is no log, or its date is old, the mod was not loaded.

UNINSTALL
{uninstall}
"
        ))
    }

    /// For the BPS patch in the file `patch`.
    pub fn for_patch(&self, patch: &str, manifest: &Manifest<'_>) -> String {
        let (exe, size) = (self.release.exe_name, manifest.input.size);
        let (input, output) = (&manifest.input.sha256, &manifest.output.sha256);
        let instead = self.if_junction(" Junction VIII refuses a changed exe: if you use it, get the .iroj instead.");
        self.page(&format!(
            "\
This patch changes {exe}.{instead}

INSTALL
1. Copy {exe} to a safe place.
2. With Flips or RomPatcher.js, apply {patch} to that copy, and save the result under a new name.
3. Put the result in the game's folder as {exe}.

The patch fits one exact file, of {size} bytes, and the patching program refuses any other, even one
that differs only by a 4 GB patch. `certutil -hashfile FILE SHA256` shows which you have:
  before  {input}
  after   {output}

UNINSTALL
Put your copy of {exe} back. Steam's \"Verify integrity of game files\" should also restore it.
"
        ))
    }

    pub fn for_hext(&self) -> String {
        let exe = self.release.exe_name;
        let in_a_mod = self.if_junction(
            "With Junction VIII, put it in a mod's hext folder; the game's own is deleted at each launch.\n",
        );
        self.page(&format!(
            "\
Hext checks nothing, so use this file only with the version of {exe} that it was made for.

INSTALL
Put this file in the folder that your Hext loader reads. FFNx has one for each edition, under hext.
{in_a_mod}
UNINSTALL
Delete this file.
"
        ))
    }

    fn if_junction(&self, text: &'static str) -> &'static str {
        if self.uses_junction { text } else { "" }
    }

    fn page(&self, steps: &str) -> String {
        let Release { about, verification, .. } = self.release;
        let mut lines = vec![format!("{} {}", about.name, about.version)];
        lines.extend(about.author.iter().map(|author| format!("By {author}")));
        lines.extend(about.game.iter().map(|game| format!("For {game}")));
        lines.extend([String::new(), about.description.clone(), String::new()]);
        for (heading, items) in [("GOOD TO KNOW", self.notes()), ("LEFT OUT", self.left_out())] {
            if !items.is_empty() {
                lines.push(heading.to_owned());
                lines.extend(items.iter().map(|item| format!("- {}", about::plain(item))));
                lines.push(String::new());
            }
        }
        lines.extend(steps.lines().map(str::to_owned));
        lines.push(String::new());
        lines.push(format!("Made with quarterstep {}. Verification: {verification}", env!("CARGO_PKG_VERSION")));
        lines.join("\r\n") + "\r\n"
    }

    fn notes(&self) -> Vec<String> {
        let Release { rules, plan, exe_name, .. } = self.release;
        // A profile's notes are about its game at the new rate.
        let mut notes = match rules.profile.as_ref().and_then(|rule| rule.file.profile.as_ref()) {
            _ if rules.lacks_its_pacer() => vec![NO_PACER.to_owned()],
            Some(profile) => profile.player_notes.clone(),
            None => Vec::new(),
        };
        notes.extend(rules.fast_forward().map(|(_, key)| format!("To fast-forward, hold {key}.")));
        if plan.symbols.values().any(|label| label == "qs_log_name") {
            notes.push(format!(
                "If one of the mod's rules fails in play, that is noted in {LOG_NAME}, beside {exe_name}."
            ));
        }
        notes
    }

    fn left_out(&self) -> Vec<String> {
        self.release.rules.left_out.iter().map(|it| format!("{}, because {}", it.rule, it.reason)).collect()
    }
}
