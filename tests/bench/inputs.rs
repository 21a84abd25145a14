//! Exes and rules of any size, made from a real program that the tool was not tuned on.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use quarterstep::Va;
use quarterstep::pe::Image;
use quarterstep::x86::function::Function;

use crate::support::{self, TinyPe};

const MEGABYTES_PER_COPY: usize = 22;
const PROLOGUE: [u8; 5] = [0x55, 0x8B, 0xEC, 0x83, 0xEC];
/// `push ebp`, `mov ebp, esp` and `sub esp, N`.
const PROLOGUE_SIZE: u32 = 6;

/// An exe of CMake's code, and the functions in it that can be hooked.
pub struct Large {
    pub sites: Vec<Va>,
}

impl Large {
    /// Writes 22 MB for each of `copies`: CMake's code that often, and its whole file as data.
    pub fn write(path: &Path, copies: usize) -> Large {
        let cmake = Image::open(&support::real_program("cmake.exe")).unwrap();
        let code = cmake.bytes_from(TinyPe::CODE);
        let data_size = copies * (MEGABYTES_PER_COPY * 1_000_000 - code.len());
        let data: Vec<u8> = cmake.bytes().iter().copied().cycle().take(data_size).collect();
        fs::write(path, TinyPe::new(&code.repeat(copies)).data(&data).bytes()).unwrap();

        let entries =
            memchr::memmem::find_iter(code, &PROLOGUE).filter(|&offset| offset > 0 && code[offset - 1] == 0xCC);
        let entries: BTreeSet<_> = entries
            .map(|offset| TinyPe::CODE + offset as u32)
            .filter(|&entry| Function::at(&cmake, entry).is_ok())
            .collect();
        let shifts = (0..copies).map(|copy| (copy * code.len()) as u32);
        Large { sites: shifts.flat_map(|shift| entries.iter().map(move |&entry| entry + shift)).collect() }
    }

    /// Writes the same `count` hooks, spread over the exe, as a rule and as a list for the baseline.
    pub fn write_hooks(&self, count: usize, rule: &Path, list: &Path) {
        let sites: Vec<_> = self.sites.iter().step_by(self.sites.len() / count).take(count).collect();
        let hook =
            |(number, site)| format!("  - at: {site}\n    asm: |\n      mov eax, {number}\n      add eax, ecx\n");
        let hooks: String = sites.iter().enumerate().map(hook).collect();
        fs::write(rule, format!("name: hooks\nsource_fps: 15\nhooks:\n{hooks}")).unwrap();
        fs::write(list, sites.iter().map(|site| format!("{site} {PROLOGUE_SIZE}\n")).collect::<String>()).unwrap();
    }
}

/// Fills `folder` with rules for `count` more effects, each with the tasks and laws of Firaga.
pub fn write_effect_rules(folder: &Path, count: u32) {
    let firaga = fs::read_to_string(support::repository("rules/ff8/firaga.yaml")).unwrap();
    fs::create_dir(folder).unwrap();
    for id in 1000..1000 + count {
        let rule = firaga
            .replace("name: firaga", &format!("name: effect-{id}"))
            .replace("effect: 143", &format!("effect: {id}"))
            .replace("682", &id.to_string());
        fs::write(folder.join(format!("{id}.yaml")), rule).unwrap();
    }
}
