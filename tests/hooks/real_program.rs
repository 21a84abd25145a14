//! Hooks all over 7-Zip, run under Wine.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use object::read::pe::PeFile32;
use quarterstep::Va;
use quarterstep::pe::Image;
use quarterstep::plan::Builder;
use quarterstep::x86::function::Function;
use quarterstep::x86::{Code, Item, decode};

use crate::game::{OTHER_BASE, begin, plan_rule};
use crate::support::{self, check_structure, run, wine};

const OWN_BASE: Va = Va(0x40_0000);
const CLOBBER: &str = "lock inc dword [runs]\\nxor eax, eax\\nmov ebx, -1\\nmov ecx, ebx\\nmov edx, ebx\\n\
                       mov esi, ebx\\nmov edi, ebx\\nmov ebp, ebx\\nadd ebx, 1\\nstd";

/// The functions that direct calls reach from the entry point, or from a function in a table.
fn functions(image: &Image) -> BTreeSet<Va> {
    let slots = image.relocations().iter().filter(|&&at| !decode::is_code(image, at));
    let pointed_at = slots.filter_map(|&at| decode::pointer_at(image, at)).filter(|&to| decode::is_code(image, to));
    let (mut pending, mut called): (Vec<_>, _) = (pointed_at.chain([image.entry()]).collect(), BTreeSet::new());
    while let Some(entry) = pending.pop() {
        let Ok(function) = Function::at(image, entry) else { continue };
        let callees = function.instructions.iter().filter(|it| it.is_call_near()).filter_map(decode::branch_target);
        pending.extend(callees.filter(|&callee| called.insert(callee)));
    }
    called
}

/// 7-Zip with a hook on each function that takes one, and how many that is. It prints how often they ran as it ends.
fn hooked(image: &Image, key: &str) -> (Vec<u8>, usize) {
    let exit = image.imports().iter().find(|import| import.name == "exit").unwrap().slot;
    let call = [&[0xFF, 0x15], &exit.0.to_le_bytes()[..]].concat();
    let exit_call = image.entry() + memchr::memmem::find(image.bytes_from(image.entry()), &call).unwrap() as u32;
    let head = format!(
        "data: {{ runs: {{ size: 4 }}, format: {{ asm: 'db \"hooks ran %u times in %p\", 10, 0' }} }}
imports: {{ msvcrt.dll: [printf] }}
hooks:
  - {{ at: {exit_call}, asm: \"push offset {OWN_BASE}\\npush [runs]\\npush format\\ncall printf\\nadd esp, 12\" }}\n"
    );
    let mut sites: Vec<_> = functions(image).into_iter().step_by(if support::full_sweep() { 1 } else { 3 }).collect();
    let mut refused = 0;
    loop {
        let hooks: String = sites.iter().map(|site| format!("  - {{ {key}: {site}, asm: \"{CLOBBER}\" }}\n")).collect();
        match plan_rule(image, &format!("{head}{hooks}")) {
            Ok(plan) => {
                println!("{key}: {} functions hooked, {refused} refused", sites.len());
                return (plan.apply(image).unwrap(), sites.len());
            }
            Err(error) => {
                println!("{error}");
                sites.remove(error.place.as_ref().unwrap().line - 5);
                refused += 1;
            }
        }
    }
}

/// `exe` with its relocations applied for `base`, as Windows would load it there. Wine does not move an exe itself.
fn rebased(exe: &[u8], base: Va) -> Vec<u8> {
    let (file, mut moved) = (PeFile32::parse(exe).unwrap(), exe.to_vec());
    let (sections, shift) = (file.section_table(), base - OWN_BASE);
    let mut offsets = vec![file.dos_header().nt_headers_offset() + 0x34];
    let mut blocks = file.data_directories().relocation_blocks(exe, &sections).unwrap().unwrap();
    while let Some(block) = blocks.next().unwrap() {
        offsets.extend(block.map(|relocation| sections.pe_file_range_at(relocation.virtual_address).unwrap().0));
    }
    for offset in offsets {
        let dword = moved[offset as usize..].first_chunk_mut().unwrap();
        *dword = u32::from_le_bytes(*dword).wrapping_add(shift).to_le_bytes();
    }
    moved
}

/// Compresses and extracts on two threads. Gives the archive, and what the compression printed.
fn round_trip(exe: &[u8], input: &Path) -> (Vec<u8>, String) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("7za.exe"), exe).unwrap();
    fs::copy(input, folder.path().join("input")).unwrap();
    let seven_zip = |arguments: &str| run(wine("./7za.exe").current_dir(&folder).args(arguments.split(' ')));
    // Left to itself, 7-Zip's choice of filter varies with what earlier calls have left on the stack.
    let said = seven_zip("a -mf=BCJ -mmt=2 -mtm=off -mtr=off archive.7z input");
    seven_zip("x -oout archive.7z");
    assert!(fs::read(folder.path().join("out/input")).unwrap() == fs::read(input).unwrap());
    // A missing archive is reported by a C++ exception, which unwinds through hooked functions.
    assert_eq!(
        wine("./7za.exe").current_dir(&folder).args(["x", "missing.7z"]).output().unwrap().status.code(),
        Some(2)
    );
    (fs::read(folder.path().join("archive.7z")).unwrap(), said)
}

fn works_the_same_with_hooks(key: &str) {
    let path = support::real_program("7za.exe");
    let image = Image::open(&path).unwrap();
    let (patched, count) = hooked(&image, key);
    assert!(count >= 500, "only {count} functions were hooked");
    check_structure(&patched);
    let (expected, _) = round_trip(image.bytes(), &path);
    for base in [OWN_BASE, OTHER_BASE] {
        let (archive, said) = round_trip(&rebased(&patched, base), &path);
        assert!(archive == expected, "the archives differ");
        let report = said.lines().find_map(|line| line.strip_prefix("hooks ran ")).unwrap();
        println!("{key}: hooks ran {report}");
        let (runs, loaded_at) = report.split_once(" times in ").unwrap();
        assert!(runs.parse::<u32>().unwrap() > 1000);
        assert_eq!(loaded_at, format!("{:08X}", base.0));
    }
}

#[test]
fn hooks_at_the_start_of_functions_change_nothing() {
    works_the_same_with_hooks("at");
}

#[test]
fn hooks_after_functions_change_nothing() {
    works_the_same_with_hooks("after");
}

/// Older games have no relocations, so jump tables and pointers to code must be found from the bytes alone.
#[test]
fn instructions_anywhere_can_be_rewritten_without_relocations() {
    let path = support::real_program("7za.exe");
    let image = Image::open(&path).unwrap();
    let bodies = functions(&image).into_iter().filter_map(|entry| Function::at(&image, entry).ok());
    let all: BTreeMap<_, _> = bodies.flat_map(|function| function.instructions).map(|it| (it.ip32(), it)).collect();
    let mut stripped = image.bytes().to_vec();
    let headers = PeFile32::parse(image.bytes()).unwrap().dos_header().nt_headers_offset() as usize;
    stripped[headers + 0xA0..][..8].fill(0);
    let image = Image::parse(stripped).unwrap();
    assert!(image.relocations().is_empty());

    let mut sites: Vec<_> = all.into_values().step_by(if support::full_sweep() { 23 } else { 101 }).collect();
    let asked = sites.len();
    let plan = loop {
        let mut builder = Builder::new(&image, 60);
        for (index, &instruction) in sites.iter().enumerate() {
            begin(&mut builder, &index.to_string());
            let mut too_long = Code::of(Item::Bytes(vec![0x90; 16]));
            too_long.append(Code::from_game(&image, [instruction]));
            builder.rewrite(decode::extent(&instruction), too_long).unwrap();
        }
        match builder.finish() {
            Ok(plan) => break plan,
            Err(error) => {
                println!("{}", error.message);
                sites.remove(error.place.unwrap().file.trim_end_matches(".yaml").parse().unwrap());
            }
        }
    };
    println!("{} of {asked} instructions rewritten, in {} edits", sites.len(), plan.edits.len());
    assert!(sites.len() > asked * 98 / 100);
    assert!(round_trip(&plan.apply(&image).unwrap(), &path).0 == round_trip(image.bytes(), &path).0);
}
