//! `quarterstep demo`.

use super::Scratch;
use super::support::{repository, sha256};

#[test]
fn it_shows_both_methods_verifies_and_leaves_files_that_the_other_commands_agree_with() {
    let scratch = Scratch::new();
    // What an earlier version of the demo left is its own, and is replaced.
    scratch.write("a/b/stock.exe", "older");
    scratch.write("a/b/.quarterstep-demo", sha256(b"older"));
    let shown = scratch.run("demo --out a/b").succeeds();
    for words in ["a stand-in, not on the game", "about /40", "--rules blizzard-rescale", "/10 -> /40", "mismatches"] {
        assert!(shown.contains(words), "`{words}` is missing from {shown}");
    }
    let summon = shown.lines().find(|line| line.starts_with("summon ")).unwrap_or_else(|| panic!("{shown}"));
    assert!(summon.contains("passed") && summon.ends_with("a lag of 3 ticks, blended"), "{summon}");
    let page = String::from_utf8(scratch.read("a/b/report.html")).unwrap();
    assert!(page.contains("<pre class=\"diff\">") && page.contains("<template data-effect=\"summon\""));
    scratch.run("patch a/b/stock.exe -o again.exe --no-verify").succeeds();
    assert!(scratch.read("again.exe") == scratch.read("a/b/patched.exe"));

    scratch.write("a/b/patched.exe", "changed since");
    scratch.run("demo --out a/b").fails(2, &["patched.exe: it", "the demo did not write it"]);
}

#[test]
fn it_never_overwrites_a_file_that_is_not_its_own() {
    let scratch = Scratch::new();
    scratch.write("stock.exe", "mine");
    scratch.run("demo --out .").fails(2, &["stock.exe", "the demo did not write it"]);
    assert_eq!(scratch.read("stock.exe"), b"mine");
    assert_eq!(scratch.files(), ["game.exe", "rule.yaml", "stock.exe"]);
    scratch.run("demo --out game.exe").fails(2, &["cannot create game.exe"]);
}

#[test]
fn the_embedded_stand_in_was_built_from_the_present_source() {
    let files =
        walkdir::WalkDir::new(repository("tests/games/ff8")).into_iter().map(|entry| entry.unwrap().into_path());
    let mut sources: Vec<_> =
        files.filter(|path| path.is_file() && path.extension().is_none_or(|it| it != "md")).collect();
    sources.sort_by_key(|path| path.display().to_string().replace('\\', "/"));
    let hash = sha256(&sources.iter().flat_map(|path| std::fs::read(path).unwrap()).collect::<Vec<_>>());
    let archive = std::fs::read(repository("src/cli/stand-in.exe.gz")).unwrap();
    let decoder = flate2::read::GzDecoder::new(&archive[..]);
    let name = decoder.header().and_then(|header| header.filename());
    assert!(name == Some(format!("{hash}.exe").as_bytes()), "it is out of date: run scripts/embed-stand-in.sh");
}
