//! Matching on 7za.exe, which a compiler of Visual C++ 6's generation built.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CStr;

use quarterstep::Va;
use quarterstep::emulator::{Machine, Register};
use quarterstep::pe::Image;
use quarterstep::retime::rescale::{Listing, Survey};
use quarterstep::x86::function::Function;

use crate::program::plan;
use crate::support::{full_sweep, real_program};

/// The functions that are called from the entry point or from something that a relocation points at, however deeply.
fn functions(image: &Image) -> BTreeSet<Va> {
    let pointer = |at: &Va| image.bytes_from(*at).first_chunk().map(|bytes| Va(u32::from_le_bytes(*bytes)));
    let in_data = image.relocations().iter().filter(|&&at| image.section_at(at).is_some_and(|it| !it.executable));
    let mut pending: Vec<Va> = in_data.filter_map(pointer).chain([image.entry()]).collect();
    let mut found = BTreeSet::new();
    while let Some(entry) = pending.pop() {
        if !found.contains(&entry)
            && let Ok(function) = Function::at(image, entry)
        {
            found.insert(entry);
            pending.extend(function.calls().map(|(_, callee)| callee));
        }
    }
    found
}

#[test]
fn every_constant_that_is_listed_is_matched_and_patched_or_clearly_refused() {
    let image = Image::open(&real_program("7za.exe")).unwrap();
    let entries: Vec<Va> = functions(&image).into_iter().step_by(if full_sweep() { 1 } else { 60 }).collect();
    let mut outcomes: BTreeMap<String, usize> = BTreeMap::new();
    let mut wrong = Vec::new();
    for &entry in &entries {
        let listing = Survey::at(&image, entry).unwrap().listing(&Listing {
            name: &entry.to_string(),
            name_of: &|_| None,
            ratio: 4,
            all: false,
        });
        let lines: BTreeSet<&str> = listing.lines().filter(|line| line.starts_with("  - ")).collect();
        // Each plan reads the function afresh, so a long one has only some of its lines tried.
        for line in lines.iter().step_by(lines.len() / 6 + 1) {
            let key = line.split(", ").nth(1).unwrap().split(':').next().unwrap();
            let outcome = match plan(&image, &format!("source_fps: 15\nscale:\n{line}"), 60) {
                Ok(_) => format!("{key}: patched"),
                Err(error) => {
                    let is_clear =
                        error.help.is_some() && !["match", "generated"].iter().any(|it| error.message.contains(it));
                    wrong.extend((!is_clear).then(|| format!("{line}: {error}")));
                    let reason: Vec<_> =
                        error.message.split(' ').filter(|word| !word.contains(|c: char| c.is_ascii_digit())).collect();
                    format!("refused: {}", reason.join(" "))
                }
            };
            *outcomes.entry(outcome).or_default() += 1;
        }
    }
    println!("{} functions: {outcomes:#?}", entries.len());
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    let count = |patched: bool| -> usize {
        outcomes.iter().filter(|it| it.0.ends_with("patched") == patched).map(|it| it.1).sum()
    };
    assert!(count(true) >= 50 && count(true) > 5 * count(false));
}

#[test]
fn its_divisions_by_a_multiplication_and_by_div_are_rescaled() {
    let image = Image::open(&real_program("7za.exe")).unwrap();
    // The first writes ecx in decimal at edx, with one 10 in a register for the digit, the quotient and the loop's test.
    // The second shifts 4 left by about a third of ecx.
    let (to_decimal, size_for) = (Va(0x401852), Va(0x493AE0));
    let rule = format!(
        "source_fps: 15\nscale: [{{ in: {to_decimal}, divide_by: 10, to: 100, others: keep }}, {{ in: {size_for}, divide_by: 3 }}]"
    );
    let patched = Image::parse(plan(&image, &rule, 60).unwrap().apply(&image).unwrap()).unwrap();
    let results = [&image, &patched].map(|image| {
        let mut machine = Machine::new(image).unwrap();
        let text = machine.allocate(16).unwrap();
        machine.set_register(Register::ECX, 7_654_321);
        machine.set_register(Register::EDX, text.0);
        machine.call(to_decimal, &[]).unwrap();
        machine.set_register(Register::ECX, 13);
        let size = machine.call(size_for, &[]).unwrap();
        (CStr::from_bytes_until_nul(machine.read(text, 16).unwrap()).unwrap().to_owned(), size)
    });
    assert_eq!(results, [(c"7654321".to_owned(), 64), (c"7531".to_owned(), 8)]);
}
