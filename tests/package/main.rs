//! Mod packages, and installing into a game's folder.

#[path = "../support/mod.rs"]
mod support;

mod archives;
mod bps;
mod dll;
#[cfg(target_os = "linux")]
mod guide;
#[cfg(target_os = "linux")]
mod guide_on_windows;
mod hext;
mod install;
mod instructions;
mod verifying;

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

use quarterstep::pe::Image;
use quarterstep::plan::Plan;
use quarterstep::rules::{RuleSet, Selection};
use support::{quarterstep, run};

/// A folder with `game.exe`, and `rule.yaml` unless the built-in rules apply.
struct Workshop {
    folder: tempfile::TempDir,
    rules: Vec<String>,
}

impl Workshop {
    fn new(exe: &[u8], rule: Option<&str>) -> Workshop {
        let mut shop =
            Workshop { folder: tempfile::Builder::new().prefix("café shop").tempdir().unwrap(), rules: vec![] };
        fs::write(shop.at("game.exe"), exe).unwrap();
        if let Some(rule) = rule {
            fs::write(shop.at("rule.yaml"), rule).unwrap();
            shop.rules.push(shop.at("rule.yaml").display().to_string());
        }
        shop
    }

    fn with_stand_in(rule: Option<&str>) -> Workshop {
        Workshop::new(&fs::read(support::stand_in("gcc-speed")).unwrap(), rule)
    }

    fn at(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.at(name)).unwrap()
    }

    /// `quarterstep ARGUMENTS` with the rule, in the folder.
    fn command(&self, arguments: &str) -> Command {
        let mut command = quarterstep();
        command.current_dir(self.folder.path()).args(arguments.split(' '));
        command.args(self.rules.iter().flat_map(|rule| ["--rules", rule]));
        command
    }

    /// Fills the folder `out`.
    fn package(&self) -> &Workshop {
        run(&mut self.command("package game.exe -o out --no-verify"));
        self
    }

    /// The one file in `out` with this extension.
    fn product(&self, extension: &str) -> PathBuf {
        let found: Vec<_> = names(&self.at("out")).into_iter().filter(|name| name.ends_with(extension)).collect();
        assert_eq!(found.len(), 1, "{found:?}");
        self.at("out").join(&found[0])
    }

    /// The file in the zip whose name ends like this.
    fn zipped(&self, ending: &str) -> Vec<u8> {
        let mut zip = zip::ZipArchive::new(fs::File::open(self.product(".zip")).unwrap()).unwrap();
        let index = (0..zip.len()).find(|&index| zip.by_index(index).unwrap().name_raw().ends_with(ending.as_bytes()));
        let mut bytes = Vec::new();
        zip.by_index(index.unwrap()).unwrap().read_to_end(&mut bytes).unwrap();
        bytes
    }

    fn plan(&self) -> (Image, Plan) {
        let image = Image::open(&self.at("game.exe")).unwrap();
        let selection = Selection { rules: self.rules.clone(), without: Vec::new(), fps: 60 };
        let plan = quarterstep::planner::plan(&RuleSet::load(&selection, &image).unwrap(), &image).unwrap();
        (image, plan)
    }

    fn patched(&self) -> Vec<u8> {
        let (image, plan) = self.plan();
        plan.apply(&image).unwrap()
    }
}

/// The names in a folder, sorted.
fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// Runs a command that must end with `status` and say `cause`.
#[track_caller]
fn assert_fails(command: &mut Command, status: i32, cause: &str) {
    let output = command.output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(status) && said.contains(cause),
        "{}, and not `{cause}`: {said}",
        output.status
    );
}

/// An exe of 64 `nop`s and some data, for tests that run nothing.
fn tiny_exe() -> Vec<u8> {
    support::TinyPe::new(&[&[0x90; 64][..], &[0xC3]].concat()).data(b"some data").bytes()
}

const TINY_HOOK: &str = "name: tiny\nhooks: [{ at: 0x401008, asm: inc eax }]\n";

/// A rule that hooks every function of 7za.exe that starts `mov eax, HANDLER; call PROLOGUE`, in which
/// the hook displaces an absolute address. It counts the calls.
fn rule_for_7za(image: &Image) -> String {
    let starts = image.relocations().iter().map(|&operand| operand + u32::MAX).filter(|&start| {
        image.section_at(start).is_some_and(|section| section.executable)
            && matches!(image.bytes_from(start + u32::MAX), [0xC3 | 0x00, 0xB8, _, _, _, 0x00, 0xE8, ..])
    });
    let hooks: Vec<_> =
        starts.map(|start| format!("  - {{ at: {start}, asm: \"inc dword ptr [calls]\" }}\n")).collect();
    assert!(hooks.len() > 300, "only {} functions", hooks.len());
    format!("name: seven\ndata: {{ calls: {{ size: 4 }} }}\nhooks:\n{}", hooks.concat())
}
