//! The instructions that players get.

use super::manifest::Manifest;
use super::{Format, Release};

/// For the DLL, in either of its packages.
pub fn for_library(release: &Release<'_>) -> String {
    let (exe, stem) = (release.exe_name, release.about.library_stem());
    let [iroj, asi] = [Format::Iroj, Format::Asi].map(|format| format.file_name(release.about));
    let steps = format!(
        "\
This mod changes the game in memory each time it starts. {exe} must be unpatched, and stays so.

INSTALL
With Junction VIII: import {iroj}, and activate it.
Without it: set up an ASI loader, such as Ultimate ASI Loader, and put {asi} beside {exe}.

IF NOTHING CHANGES
Read {stem}.log, which is written beside {exe} at each start. The mod checks every place
that it would change, and changes all of them or none. If the log gives an address, then the game is
another version, or another mod has changed the same code. With no log, the mod was not loaded.

UNINSTALL
Deactivate the mod in Junction VIII, or delete {asi}.
"
    );
    page(release, &steps)
}

/// For the BPS patch in the file `patch`.
pub fn for_patch(release: &Release<'_>, patch: &str, manifest: &Manifest<'_>) -> String {
    let (exe, size, input, output) =
        (release.exe_name, manifest.input.size, &manifest.input.sha256, &manifest.output.sha256);
    let steps = format!(
        "\
This patch changes {exe}. Junction VIII refuses a changed exe: if you use it, get the .iroj instead.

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
    );
    page(release, &steps)
}

fn page(release: &Release<'_>, steps: &str) -> String {
    let about = release.about;
    let mut lines = vec![format!("{} {}", about.name, about.version)];
    lines.extend(about.author.iter().map(|author| format!("By {author}")));
    lines.extend(about.game.iter().map(|game| format!("For {game}")));
    lines.extend([String::new(), about.description.clone(), String::new()]);
    lines.extend(steps.lines().map(str::to_owned));
    lines.push(String::new());
    lines.push(format!("Made with quarterstep {}. Verification: {}", env!("CARGO_PKG_VERSION"), release.verification));
    lines.join("\r\n") + "\r\n"
}
