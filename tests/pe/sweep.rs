//! Real programs of every shape take a section and a hook.

use std::path::Path;

use quarterstep::Va;
use quarterstep::pe::Image;
use quarterstep::plan::{Builder, Plan};
use quarterstep::rules::Names;
use rayon::prelude::*;

use crate::support::{check_structure, full_sweep, real_program, run, trailing_data, wine, wine_programs};

/// A plan that adds data, and code with an absolute address and an import, hooked in at `site` if there is one.
fn plan(image: &Image, site: Option<Va>) -> quarterstep::Result<Plan> {
    let mut builder = Builder::new(image, 60);
    builder.reserve("qs_calls", 4);
    let slot = builder.import("winmm.dll", "timeGetTime");
    let text = format!("pushad\npushfd\ninc dword ptr [qs_calls]\ncall dword ptr [{slot}]\npopfd\npopad");
    let code = builder.assemble(&Names::default(), &text)?;
    match site {
        Some(site) => builder.before(site, code)?,
        None => builder.add_code(code),
    }
    builder.finish()
}

/// The patched copy, checked, and whether it has a hook.
fn patch(path: &Path) -> (Vec<u8>, bool) {
    let fail = |error| -> ! { panic!("{}: {error}", path.display()) };
    let image = Image::open(path).unwrap_or_else(|error| fail(error));
    let code = image.sections().iter().filter(|section| section.executable).map(|section| section.range.start);
    let sites: Vec<_> = [image.entry()].into_iter().filter(|&entry| entry != image.range().start).chain(code).collect();
    // An entry point may be too short to hook.
    let hooked = sites.iter().map(|&site| plan(&image, Some(site))).reduce(Result::or);
    let plan = hooked.unwrap_or_else(|| plan(&image, None)).unwrap_or_else(|error| fail(error));
    let bytes = plan.apply(&image).unwrap_or_else(|error| fail(error));

    println!("{}", path.display());
    check_structure(&bytes);
    assert!(trailing_data(&bytes) == trailing_data(image.bytes()), "{} lost trailing data", path.display());
    let copy = Image::parse(bytes.clone()).unwrap();
    assert_eq!(copy.bytes_from(plan.code.address), plan.code.bytes);
    assert_eq!(copy.imports(), [image.imports(), &plan.imports].concat());
    assert!(copy.is_patched() && !copy.is_signed());
    for section in image.sections() {
        let mut expected = image.bytes_from(section.range.start).to_vec();
        for edit in plan.edits.iter().filter(|edit| section.range.contains(&edit.address)) {
            expected[(edit.address - section.range.start) as usize..][..edit.new.len()].copy_from_slice(&edit.new);
        }
        assert!(copy.bytes_from(section.range.start) == expected, "{} changed in {}", path.display(), section.name);
    }
    (bytes, !plan.edits.is_empty())
}

#[test]
fn wines_programs_and_libraries() {
    let programs: Vec<_> = wine_programs().into_iter().step_by(if full_sweep() { 1 } else { 20 }).collect();
    let hooked = programs.par_iter().filter(|path| patch(path).1).count();
    println!("{} files took a section, and the {hooked} with code a hook", programs.len());
    assert!(programs.len() >= 30 && hooked > programs.len() / 2);
}

#[test]
fn a_signed_program_from_a_modern_compiler_still_runs() {
    let path = real_program("cmake.exe");
    assert!(Image::open(&path).unwrap().is_signed());
    let (bytes, hooked) = patch(&path);
    assert!(hooked);
    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join("cmake.exe");
    std::fs::write(&copy, bytes).unwrap();
    assert_eq!(run(wine(&copy).args(["-E", "echo", "still", "here"])), "still here\n");
}
