//! Builds 32-bit Windows programs from source, once for each version of it.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use quarterstep::Va;

use super::{cache, repository, run, sha256};

/// The four ways that test programs are built: two compilers, for speed and for size.
pub const VARIANTS: [&str; 4] = ["gcc-speed", "gcc-size", "clang-speed", "clang-size"];

/// The FF8 stand-in. Tests share the file, so copy it before changing it or its folder.
pub fn stand_in(variant: &str) -> PathBuf {
    game("ff8", variant)
}

/// What `tests/games/NAME/build.sh VARIANT OUT.exe` builds. Anything else that the script writes lies beside it.
pub fn game(name: &str, variant: &str) -> PathBuf {
    game_with(name, variant, None)
}

/// As [`game`], with one more C file linked in, for a script that takes them.
pub fn game_with(name: &str, variant: &str, more: Option<&str>) -> PathBuf {
    let sources = repository("tests/games").join(name);
    // Every game but the arena is linked into the stand-in.
    let base = (!["arena", "ff8"].contains(&name)).then(|| repository("tests/games/ff8"));
    let mut contents = Vec::from(more.unwrap_or_default());
    for entry in base.iter().chain([&sources]).flat_map(|folder| walkdir::WalkDir::new(folder).sort_by_file_name()) {
        let entry = entry.unwrap();
        if entry.file_type().is_file() && entry.path().extension().is_none_or(|extension| extension != "md") {
            contents.extend(entry.file_name().as_encoded_bytes());
            contents.extend(fs::read(entry.path()).unwrap());
        }
    }
    let exe = format!("{name}.exe");
    let folder = cache::folder(&cache::builds(), &format!("{name}-{variant}-{:.16}", sha256(&contents)), |folder| {
        let more = more.map(|source| fs::write(folder.join("more.c"), source).map(|()| folder.join("more.c")).unwrap());
        run(Command::new("sh").arg(sources.join("build.sh")).arg(variant).arg(folder.join(&exe)).args(more));
    });
    folder.join(exe)
}

/// A small program that [`compile_c`] built.
pub struct Program {
    /// The exe, which has relocations and prefers the base 0x400000.
    pub exe: PathBuf,
    /// The linker's map: GNU ld's for gcc, and in Microsoft's format for clang.
    pub map: PathBuf,
    /// Its functions and globals, by their names in C.
    pub symbols: BTreeMap<String, Va>,
}

impl Program {
    /// The address of a function or global that is not `static`.
    #[track_caller]
    pub fn symbol(&self, name: &str) -> Va {
        *self.symbols.get(name).unwrap_or_else(|| panic!("{} has no `{name}`", self.map.display()))
    }
}

/// Calls `main` with no C runtime, and defines what Microsoft's ABI wants of a program that uses floats.
const START: &str = "
int main(void);
__declspec(dllimport) void __cdecl exit(int);
int _fltused;
void __main(void) {}
void start(void) { exit(main()); }
";

/// Builds `source`, which defines `int main(void)` and includes no headers. It may declare and call anything in
/// msvcrt (such as `printf`) and kernel32. Floats use the x87, and functions are neither inlined nor merged.
pub fn compile_c(source: &str, variant: &str) -> Program {
    let key = sha256([source, variant, include_str!("compile.rs")].concat().as_bytes());
    let folder = cache::folder(&cache::builds().join("programs"), &key[..16], |folder| {
        fs::write(folder.join("program.c"), source).unwrap();
        fs::write(folder.join("start.c"), START).unwrap();
        let tool = |name: &str, arguments: &str| {
            let mut command = Command::new(name);
            command.current_dir(folder).args(arguments.split(' '));
            command
        };
        assert!(VARIANTS.contains(&variant), "there is no variant {variant}");
        let level = if variant.ends_with("speed") { "O2" } else { "Os" };
        let flags = format!("-{level} -march=i686 -mno-sse -ffreestanding -fno-inline -fwrapv program.c start.c");
        if variant.starts_with("gcc") {
            let link = "-nostdlib -Wl,-e,_start,-Map,program.map,--no-insert-timestamp -lmsvcrt -lkernel32 -lgcc";
            run(&mut tool(GCC, &format!("{flags} -fno-ipa-icf -o program.exe {link}")));
        } else {
            run(&mut tool("clang", &format!("--target=i686-pc-windows-msvc -c {flags}")));
            let library = |name| run(&mut tool(GCC, &format!("-print-file-name=lib{name}.a"))).trim().to_owned();
            let link = "/entry:start /subsystem:console /nodefaultlib /safeseh:no /opt:noref,noicf /timestamp:0";
            run(tool("lld-link", &format!("program.o start.o {link} /map:program.map /out:program.exe"))
                .args(["msvcrt", "kernel32"].map(library)));
        }
    });
    let map = folder.join("program.map");
    let symbols = fs::read_to_string(&map).unwrap().lines().filter_map(map_symbol).collect();
    Program { exe: folder.join("program.exe"), map, symbols }
}

const GCC: &str = "i686-w64-mingw32-gcc";

fn map_symbol(line: &str) -> Option<(String, Va)> {
    let (name, address) = match line.split_whitespace().collect::<Vec<_>>()[..] {
        [address, name] => (name, address.strip_prefix("0x")?),
        [place, name, address, ..] if place.contains(':') => (name.strip_prefix(['_', '@'])?, address),
        _ => return None,
    };
    let undecorated = name.trim_start_matches('@').split('@').next()?;
    Some((undecorated.to_owned(), Va(u32::from_str_radix(address, 16).ok()?)))
}
