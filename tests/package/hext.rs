//! Hext, for rules that only edit in place.

use crate::support::{TinyPe, run};
use crate::{TINY_HOOK, Workshop, assert_fails, tiny_exe};

const HEXT: &str = "package game.exe -o out --format hext";
const IN_PLACE: &str = r#"
name: "naïve\n401000 = CC"
replace:
  - { at: 0x401002, expect_bytes: 90 90 90 90, bytes: 40 41 90 42 }
  - { at: 0x410000, expect_bytes: "73 6F", bytes: "?? 0A" }
"#;

#[test]
fn only_changed_bytes_are_written_in_the_form_that_both_readers_share() {
    let shop = Workshop::new(&tiny_exe(), Some(IN_PLACE));
    run(&mut shop.command(HEXT));
    let text = std::fs::read_to_string(shop.product(".hext")).unwrap();
    assert!(text.is_ascii() && text.starts_with('#'), "{text}");
    let statements: Vec<_> = text.lines().filter(|line| !line.starts_with('#')).collect();
    assert_eq!(statements, ["401002 = 40 41", "401005 = 42", "410001 = 0A", "401002:4"]);
}

#[test]
fn what_hext_cannot_do_is_refused_with_the_reason() {
    let relocatable = TinyPe::new(&[0x90; 64]).data(b"some data").relocations(&[TinyPe::DATA + 4]).bytes();
    for (exe, rule, reason) in [(tiny_exe(), TINY_HOOK, "`tiny` adds code"), (relocatable, IN_PLACE, "fixed addresses")]
    {
        let shop = Workshop::new(&exe, Some(rule));
        assert_fails(&mut shop.command(HEXT), 1, reason);
        assert!(!shop.at("out").exists());
    }
}
