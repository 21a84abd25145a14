//! Exes and rules of any size, made from a real program that the tool was not tuned on.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::Path;

use quarterstep::Va;
use quarterstep::pe::Image;
use quarterstep::x86::decode;
use quarterstep::x86::function::Function;

use crate::support::{self, TinyPe};

const MEGABYTES_PER_COPY: usize = 22;
const JUMP_SIZE: u32 = 5;
const WIDEST_OPERAND: u32 = 16;

/// An exe of CMake's code, with its functions that can be hooked and the bytes that a hook displaces in each.
pub struct Large {
    pub sites: Vec<(Va, u32)>,
}

impl Large {
    /// Writes 22 MB for each of `copies`: CMake's code that often, and its whole file as data.
    pub fn write(path: &Path, copies: usize) -> Large {
        let cmake = Image::open(&support::real_program("cmake.exe")).unwrap();
        let code = cmake.bytes_from(TinyPe::CODE);
        let data_size = copies * (MEGABYTES_PER_COPY * 1_000_000 - code.len());
        let data: Vec<u8> = cmake.bytes().iter().copied().cycle().take(data_size).collect();
        fs::write(path, TinyPe::new(&repeated(&cmake, code, copies)).data(&data).bytes()).unwrap();

        let calls = memchr::memchr_iter(0xE8, code).filter_map(|at| decode::at(&cmake, TinyPe::CODE + at as u32));
        let callees: BTreeSet<_> = calls.filter_map(|call| decode::branch_target(&call)).collect();
        let follows_padding = |entry: &Va| cmake.bytes_from(Va(entry.0.wrapping_sub(2))).starts_with(&[0xCC; 2]);
        let entries = callees.into_iter().filter(follows_padding);
        let entries: Vec<_> = entries.filter_map(|entry| prologue(&cmake, entry)).collect();
        let shifts = (0..copies).map(|copy| (copy * code.len()) as u32);
        let sites = shifts.flat_map(|shift| entries.iter().map(move |&(entry, size)| (entry + shift, size)));
        // The later copies lie where CMake's pointers to its data lead, and a hook there would rightly be refused.
        let dwords: HashSet<_> =
            cmake.bytes().windows(4).map(|bytes| u32::from_le_bytes(bytes.try_into().unwrap())).collect();
        let is_free = |&(entry, size): &(Va, u32)| {
            let is_later = entry >= TinyPe::CODE + code.len() as u32;
            let first = if is_later { entry.0 - WIDEST_OPERAND } else { entry.0 + 1 };
            (first..entry.0 + size).all(|address| !dwords.contains(&address))
        };
        Large { sites: sites.filter(is_free).collect() }
    }

    /// Writes the same `count` hooks, spread over the exe, as a rule and as a list for the baseline.
    pub fn write_hooks(&self, count: usize, rule: &Path, list: &Path) {
        let sites: Vec<_> = self.sites.iter().step_by(self.sites.len() / count).take(count).collect();
        let hook = |(number, (site, _)): (usize, &&(Va, u32))| {
            format!("  - at: {site}\n    asm: |\n      mov eax, {number}\n      add eax, ecx\n")
        };
        let hooks: String = sites.iter().enumerate().map(hook).collect();
        fs::write(rule, format!("name: hooks\nsource_fps: 15\nhooks:\n{hooks}")).unwrap();
        fs::write(list, sites.iter().map(|(site, size)| format!("{site} {size:X}\n")).collect::<String>()).unwrap();
    }
}

/// `code` that many times over, each copy with its own addresses in its jump tables and pointers.
fn repeated(image: &Image, code: &[u8], copies: usize) -> Vec<u8> {
    let (mut all, range) = (code.repeat(copies), TinyPe::CODE..TinyPe::CODE + code.len() as u32);
    for &at in decode::relocations_in(image, range.clone()) {
        let Some(target) = decode::pointer_at(image, at).filter(|target| range.contains(target)) else { continue };
        for shift in (0..copies).map(|copy| copy * code.len()) {
            all[shift + (at - range.start) as usize..][..4].copy_from_slice(&(target + shift as u32).0.to_le_bytes());
        }
    }
    all
}

/// The size of the first instructions of a function, where the baseline can move them by copying their bytes.
fn prologue(image: &Image, entry: Va) -> Option<(Va, u32)> {
    let function = Function::at(image, entry).ok()?;
    let moved = entry..entry + JUMP_SIZE;
    let first: Vec<_> = function.instructions.iter().filter(|it| moved.contains(&Va(it.ip32()))).collect();
    let is_straight = first.iter().all(|it| decode::branch_target(it).is_none() && !decode::ends_flow(it));
    let is_reentered = function.instructions.iter().filter_map(decode::branch_target).any(|to| moved.contains(&to));
    (is_straight && !is_reentered).then(|| (entry, first.iter().map(|it| it.len() as u32).sum()))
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
