//! Changed copies are given to a real loader.

use std::fs;

use quarterstep::pe::{Changes, Image, Import};

use crate::support::{VARIANTS, check_structure, compile_c, run, wine};

/// Loads the file named by `LIBRARY` as a library, which moves it because its base is taken, and calls its `get`.
const PROGRAM: &str = r#"
int printf(const char *, ...);
char *getenv(const char *);
__declspec(dllimport) char *__stdcall LoadLibraryA(const char *);
int value = 40;
int get(void) { return *(volatile int *)&value; }
int main(void) {
    char *base = getenv("LIBRARY") ? LoadLibraryA(getenv("LIBRARY")) : (char *)0x400000;
    printf("%d %d\n", base != (char *)0x400000, ((int (*)(void))(base + ((unsigned)get - 0x400000)))());
    return 0;
}
"#;

/// The program with `get` detoured to code that adds 2 to `value` and has an added import take the absolute value.
fn patched(variant: &str) -> Vec<u8> {
    let program = compile_c(PROGRAM, variant);
    let image = Image::open(&program.exe).unwrap();
    let get = program.symbol("get");
    assert_eq!((image.bytes_from(get)[0], image.relocations().contains(&(get + 1))), (0xA1, true), "mov eax, [value]");
    let (code, data) = image.room(1).unwrap();
    let hook = [
        &[0xA1][..], // mov eax, [value]
        &program.symbol("value").0.to_le_bytes(),
        &[0x03, 0x05], // add eax, [data]
        &data.0.to_le_bytes(),
        &[0xF7, 0xD8, 0x50, 0xFF, 0x15], // neg eax; push eax; call [slot]
        &(data + 4).0.to_le_bytes(),
        &[0x59, 0xC3], // pop ecx; ret
    ]
    .concat();
    let jump = [&[0xE9][..], &(code - (get + 5)).to_le_bytes()].concat();
    let changes = Changes {
        code: &hook,
        data: &[2],
        data_size: 12,
        edits: vec![(get, &jump)],
        relocations: vec![code + 1, code + 7, code + 16],
        imports: &[Import { dll: "ntdll.dll".into(), name: "labs".into(), slot: data + 4 }],
    };
    let copy = image.with_changes(&changes).unwrap();
    check_structure(&copy);
    copy
}

#[test]
fn a_hook_over_an_absolute_address_runs_at_any_base() {
    let folder = tempfile::tempdir().unwrap();
    for variant in [VARIANTS[0], VARIANTS[2]] {
        let (exe, library) = (folder.path().join("patched.exe"), folder.path().join("patched.dll"));
        let mut bytes = patched(variant);
        fs::write(&exe, &bytes).unwrap();
        assert_eq!(run(&mut wine(&exe)), "0 42\n");

        // Marked as a DLL with no entry point, it has its imports bound and is not started.
        let nt = usize::from(bytes[0x3C]);
        bytes[nt + 0x17] |= 0x20;
        fs::write(&library, crate::with(bytes, nt + 0x28, &[0])).unwrap();
        assert_eq!(run(wine(compile_c(PROGRAM, variant).exe).env("LIBRARY", &library)), "1 42\n");
    }
}
