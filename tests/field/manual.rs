//! `docs/new-game.md` quotes real files, and its small game does what the page says.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::support::{quarterstep, repository, run, wine};

fn read(path: PathBuf) -> String {
    fs::read_to_string(path).unwrap().replace("\r\n", "\n")
}

fn files(folder: &str) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(repository("tests/games").join(folder)).unwrap().map(|entry| entry.unwrap().path())
}

#[test]
fn every_excerpt_is_from_a_real_file() {
    let sources: String = ["arena/rules", "arena/blended", "ball"].into_iter().flat_map(files).map(read).collect();
    let page = read(repository("docs/new-game.md"));
    let blocks: Vec<_> = page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap().1).collect();
    // That game is not ours, and is not built here.
    let missing: Vec<_> =
        blocks.iter().filter(|block| !sources.contains(**block) && !block.contains("tenm_")).collect();
    assert!(blocks.len() > 10 && missing.is_empty(), "no file has {missing:#?}");
}

/// Runs the page's commands for Ball, checks the output that it quotes, and gives the folder.
fn follow_the_page() -> TempDir {
    let (folder, page) = (tempfile::tempdir().unwrap(), read(repository("docs/new-game.md")));
    for file in files("ball") {
        fs::copy(&file, folder.path().join(file.file_name().unwrap())).unwrap();
    }
    let mut printed = String::new();
    for line in page.lines().map(|line| line.strip_prefix("    ").map(|line| line.trim_start_matches("$ "))) {
        let words: Vec<_> = line.unwrap_or_default().split(' ').collect();
        if words.contains(&"ball.exe") {
            let mut command = if words[0] == "quarterstep" { quarterstep() } else { Command::new(words[0]) };
            printed = run(command.current_dir(&folder).args(&words[1..]));
        } else if let Some(quoted) = line.filter(|_| !printed.is_empty()) {
            assert!(printed.contains(quoted), "`{quoted}` is not in:\n{printed}");
        } else {
            printed.clear();
        }
    }
    folder
}

/// The frames in which a ball bounces, and the first ball's height on each tick.
fn watch(exe: &Path, ratio: usize) -> (Vec<usize>, Vec<f32>) {
    let (mut bounces, mut heights) = (Vec::new(), Vec::new());
    for line in run(&mut wine(exe)).lines() {
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["bounce", _] => bounces.push(heights.len() / 2 / ratio),
            [_, height, _] => heights.push(height.parse().unwrap()),
            _ => panic!("{line}"),
        }
    }
    (bounces, heights.into_iter().step_by(2).collect())
}

#[test]
fn the_ball_is_blended_and_rescaled_as_the_page_says() {
    let folder = follow_the_page();
    let [stock, blended, rescaled] = [("ball.exe", 1), ("ball-120.exe", 4), ("ball-60.exe", 2)]
        .map(|(exe, ratio)| watch(&folder.path().join(exe), ratio));
    assert!(stock.0.len() == 4 && blended.0 == stock.0 && rescaled.0 == stock.0);
    assert_eq!(blended.1[3..8], [99.5, 99.25, 99.0, 98.75, 98.5]);
    let peak = |heights: &[f32]| heights[heights.len() / 3..].iter().copied().fold(0.0, f32::max);
    assert_eq!((peak(&stock.1), peak(&rescaled.1), rescaled.1.len()), (95.0, 97.5, 2 * stock.1.len()));
}
