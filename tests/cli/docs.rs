//! The manual's examples work as written.

use super::Scratch;
use super::support::repository;

/// The fenced blocks of a page, each as what follows its opening fence and its text.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("\n```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

/// A page's rules are checked together, so one may be for a profile that another gives. A block whose fence
/// goes on with a file name, as in "asm hook.asm", is saved beside them.
#[test]
fn every_yaml_block_that_starts_with_a_name_passes_check() {
    let files = ["docs", "."].into_iter().flat_map(|folder| std::fs::read_dir(repository(folder)).unwrap());
    let pages = files.map(|entry| entry.unwrap().path());
    let mut checked = 0;
    for page in pages.filter(|path| path.extension().is_some_and(|it| it == "md")) {
        let text = std::fs::read_to_string(&page).unwrap().replace("\r\n", "\n");
        let (scratch, mut rules) = (Scratch::new(), Vec::new());
        for (index, (fence, block)) in blocks(&text).enumerate() {
            if let Some((_, file)) = fence.split_once(' ') {
                scratch.write(file, block);
            } else if fence == "yaml" && block.starts_with("name:") {
                rules.push(format!("block-{index}.yaml"));
                scratch.write(&rules[rules.len() - 1], block);
            }
        }
        if !rules.is_empty() {
            let outcome = scratch.run(&format!("check {}", rules.join(" ")));
            assert_eq!(outcome.status, Some(0), "{}: {}", page.display(), outcome.stderr);
            checked += rules.len();
        }
    }
    assert!(checked > 0);
}

/// Runs a page's `quarterstep` commands in order, in one folder. Each line of a text block must be in what the commands
/// before it printed, and `...` stands for anything. A command may fail only where its comment says so.
fn follow(page: &str, scratch: &Scratch) -> usize {
    let text = std::fs::read_to_string(repository(page)).unwrap().replace("\r\n", "\n");
    let (mut printed, mut commands) = (String::new(), 0);
    for (fence, block) in blocks(&text) {
        match fence.split_once(' ') {
            Some((_, file)) => scratch.write(file, block),
            None if fence == "sh" => {
                printed.clear();
                for line in block.lines().filter_map(|line| line.strip_prefix("quarterstep ")) {
                    let (command, comment) = line.split_once('#').unwrap_or((line, ""));
                    let outcome = scratch.run(command);
                    assert_eq!(outcome.status, Some(comment.contains("fails").into()), "{line}: {}", outcome.stderr);
                    (printed, commands) = (printed + &outcome.stdout + &outcome.stderr, commands + 1);
                }
            }
            None => {
                for part in block.lines().flat_map(|line| line.split("...")) {
                    assert!(printed.contains(part.trim()), "{page}: `{part}` is not in:\n{printed}");
                }
            }
        }
    }
    commands
}

#[test]
fn the_tutorial_and_the_readme_go_as_they_say() {
    let scratch = Scratch::new();
    assert!(follow("docs/tutorial.md", &scratch) > 8);
    let readme = Scratch::new();
    readme.write("FF8_EN.exe", scratch.read("stock.exe"));
    assert!(follow("README.md", &readme) > 2);
}
