//! The manual's examples are valid as written.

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
