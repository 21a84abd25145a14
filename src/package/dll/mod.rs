//! Generates the DLL that applies a plan to the running game: `patches/dll_*.asm`, and the tables that they walk.

mod checks;
mod tables;

use super::Release;
use crate::pe::{Image, library};
use crate::plan::{Builder, Plan};
use crate::rules::Names;
use crate::{Error, Result};

const LOADER: &str = concat!(
    include_str!("../../../patches/dll_loader.asm"),
    include_str!("../../../patches/dll_recheck.asm"),
    include_str!("../../../patches/dll_log.asm"),
);
const JUMP: u8 = 0xE9;
const ENTRY: &str = "qs_dll_main";

/// In UTF-16 units.
const MAX_PATH_LENGTH: u32 = 0x8000;
const SYSTEM_TIME_SIZE: u32 = 16;
const MEMORY_INFO_SIZE: u32 = 0x1C;

const KERNEL32: [&str; 18] = [
    "AddAtomA",
    "CloseHandle",
    "CreateFileW",
    "FindAtomA",
    "FlushInstructionCache",
    "GetLocalTime",
    "GetModuleFileNameW",
    "GetModuleHandleA",
    "GetModuleHandleExA",
    "GetProcAddress",
    "GetTempPathW",
    "IsBadReadPtr",
    "LoadLibraryA",
    "VirtualAlloc",
    "VirtualFree",
    "VirtualProtect",
    "VirtualQuery",
    "WriteFile",
];

const CONSTANTS: [(&str, u32); 21] = [
    ("BACKSLASH", b'\\' as u32),
    ("CREATE_ALWAYS", 2),
    ("DLL_PROCESS_ATTACH", 1),
    ("FILE_SHARE_READ", 1),
    ("GENERIC_WRITE", 0x4000_0000),
    ("HASH_PRIME", checks::HASH_PRIME),
    ("JUMP", JUMP as u32),
    ("JUMP_SIZE", 5),
    ("MAX_PATH_LENGTH", MAX_PATH_LENGTH),
    ("MEM_COMMIT_AND_RESERVE", 0x3000),
    ("MEM_RELEASE", 0x8000),
    ("MEMORY_INFO_PROTECTION", 0x14),
    ("MEMORY_INFO_SIZE", MEMORY_INFO_SIZE),
    ("MIN_JUMP_DISTANCE", 0x100),
    ("NT_HEADERS_POINTER", 0x3C),
    ("PAGE_EXECUTE_ANY", 0xF0),
    ("PAGE_EXECUTE_READ", 0x20),
    ("PAGE_EXECUTE_READWRITE", 0x40),
    ("PAGE_READWRITE", 4),
    ("PIN_BY_ADDRESS", 5),
    ("SIZE_OF_IMAGE", 0x50),
];

/// Refuses a plan that needs Control Flow Guard to allow more of the game's code. It allows all newly allocated code.
pub fn accept(plan: &Plan, image: &Image) -> Result<()> {
    let in_game: Vec<_> = plan.callees(image).into_iter().filter(|callee| image.range().contains(callee)).collect();
    if image.guard_allows(&in_game) {
        return Ok(());
    }
    Err(Error::refused("these rules make a pointer to code that the game's Control Flow Guard forbids it to call")
        .help("use --format bps, which can add to the guard's list, or point to a hook that jumps there"))
}

/// The DLL's file.
pub fn build(release: &Release<'_>) -> Result<Vec<u8>> {
    let mut names = Names::default().with_numbers(CONSTANTS);
    let mut content = Vec::new();
    let tables = tables::of(release)?;
    for (name, table) in &tables {
        content.resize(content.len().next_multiple_of(4), 0);
        names.define_symbol(name, library::CONTENT + content.len() as u32);
        content.extend(table);
        names.define_symbol(&format!("{name}_end"), library::CONTENT + content.len() as u32);
    }
    let image = library::holding(&content)?;

    let mut builder = Builder::new(&image, release.plan.fps);
    let loader = LOADER.to_owned() + &builder.import_thunks("kernel32.dll", &KERNEL32);
    for variable in ["qs_game_end", "qs_game_shift", "qs_memory", "qs_new_shift", "qs_unused"] {
        builder.reserve(variable, 4);
    }
    builder.reserve("qs_time", SYSTEM_TIME_SIZE);
    builder.reserve("qs_memory_info", MEMORY_INFO_SIZE);
    builder.reserve("qs_protections", tables["pages"].len() as u32);
    // It holds a folder with the log's name after it, and then a message, which is shorter.
    builder.reserve("qs_buffer", 2 * MAX_PATH_LENGTH + tables["log_name"].len() as u32);
    builder.add_text(&names, &loader)?;
    let plan = builder.finish()?;

    let entry = plan.symbols.iter().find(|(_, name)| *name == ENTRY);
    let (&entry, _) = entry.ok_or_else(|| Error::invalid(format!("the DLL's loader has no `{ENTRY}`")))?;
    let mut file = plan.apply(&image)?;
    library::set_entry(&mut file, entry)?;
    Ok(file)
}
