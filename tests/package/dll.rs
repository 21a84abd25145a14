//! The generated DLL, loaded into running programs.

use std::fs;

use quarterstep::Va;
use quarterstep::pe::Image;

use crate::support::{Program, check_structure, compile_c, real_program, run, wine};
use crate::{Workshop, names, rule_for_7za};

const CAST: &str = "cast --effect 144 --actions 2 --fast --ticks";

impl Workshop {
    /// Packages the rules, and writes `mod.asi` and `patched.exe`.
    fn prepare(self) -> Workshop {
        fs::copy(self.package().product(".asi"), self.at("mod.asi")).unwrap();
        check_structure(&self.read("mod.asi"));
        fs::write(self.at("patched.exe"), self.patched()).unwrap();
        self
    }

    /// What `exe` prints with no DLL.
    fn alone(&self, exe: &str, arguments: &str) -> String {
        run(wine(self.at(exe)).current_dir(self.folder.path()).args(arguments.split_whitespace()))
    }

    /// What `command` prints with `mod.asi` loaded, given these settings of `launcher.c`.
    fn launch(&self, command: &str, settings: &[(&str, &str)]) -> String {
        let launcher = compile_c(include_str!("launcher.c"), "gcc-size").exe;
        let mut launch = wine(launcher);
        launch.current_dir(self.folder.path()).env("COMMAND", command).env("LIBRARIES", "mod.asi");
        let printed = run(launch.envs(settings.iter().copied()));
        assert!(!self.bases().contains("failed"), "the DLL failed to load");
        printed
    }

    fn bases(&self) -> String {
        String::from_utf8(self.read("bases.txt")).unwrap()
    }

    /// Reads the log, and deletes it.
    fn take_log(&self) -> String {
        let name = names(self.folder.path()).into_iter().find(|name| name.ends_with(".log")).expect("there is no log");
        let log = String::from_utf8(self.read(&name)).unwrap();
        fs::remove_file(self.at(&name)).unwrap();
        log
    }

    #[track_caller]
    fn assert_log(&self, ending: &str) {
        let log = self.take_log();
        assert!(log.ends_with(&format!("{ending}\r\n")), "expected `{ending}`: {log}");
    }
}

#[test]
fn the_stand_in_plays_as_the_patched_exe_does_wherever_the_dll_is() {
    let shop = Workshop::with_stand_in(None).prepare();
    let installed = format!("installed at {} sites", shop.plan().1.edits.len());
    let patched = shop.alone("patched.exe", CAST);
    assert_ne!(patched, shop.alone("game.exe", CAST));

    assert_eq!(shop.launch(&format!("game.exe {CAST}"), &[]), patched);
    shop.assert_log(&installed);

    let battle = "battle --fast";
    assert_eq!(shop.launch(&format!("game.exe {battle}"), &[("OCCUPY", "1")]), shop.alone("patched.exe", battle));
    assert_ne!(shop.bases(), "10000000\n");
    shop.assert_log(&installed);
}

#[test]
fn one_changed_site_byte_leaves_the_stand_in_stock_and_is_named() {
    let shop = Workshop::with_stand_in(None).prepare();
    // The last site is in an effect that this cast never runs, and is checked after all the others.
    let site = shop.plan().1.edits.pop().unwrap().address;
    let poke = format!("{:X}", site.0 + 2);
    assert_eq!(shop.launch(&format!("game.exe {CAST}"), &[("POKE", &poke)]), shop.alone("game.exe", CAST));
    shop.assert_log(&format!("differs from the expected one at or near {site}"));
}

/// The launcher's setting that writes `bytes` at `address`.
fn hext(address: Va, bytes: &[u8]) -> String {
    bytes.iter().fold(format!("{:X}", address.0), |text, byte| format!("{text} {byte:X}"))
}

#[test]
fn the_battle_is_stock_if_another_mod_overwrites_a_site_after_the_dll_has_loaded() {
    let shop = Workshop::with_stand_in(None).prepare();
    let edit = shop.plan().1.edits.pop().unwrap();
    let played = shop.launch("game.exe battle --fast", &[("HEXT", &hext(edit.address, &edit.old))]);
    assert_eq!(played, shop.alone("game.exe", "battle --fast"));
    shop.assert_log(&format!("something else has since changed the game at {}", edit.address));
}

#[test]
fn standing_aside_leaves_the_other_mod_what_it_was_written_for() {
    let source = "int printf(const char *, ...);
int begin(void) { return 0x1000; }
int rate(void) { return 0x1500; }
int lives(void) { return 0x300; }
int main(void) { begin(); printf(\"%X %X\\n\", rate(), lives()); return 0; }
int padding(int x) { for (volatile int i = 0; i < x; i++) { PRINTS } return x; }
int cave(void) { return 0x7777; }";
    let source = source
        .replace("PRINTS", &"printf(\"%d %d\", i, x);".repeat(30))
        .replace("\nint ", "\n__attribute__((noipa, no_reorder)) int ");
    let program = compile_c(&source, "gcc-speed");
    let [begin, rate, lives, cave] = ["begin", "rate", "lives", "cave"].map(|name| program.symbol(name));
    let add = |site: Va| format!("{{ at: {}, changes: [eax], asm: inc eax }}", site + 5);
    let rule = format!(
        "name: small\nsource_fps: 15\nprofile: {{ recheck_at: {begin} }}
hooks: [{{ at: {begin}, asm: nop }}, {{ at: {rate}, asm: nop }}, {}]",
        add(lives)
    );
    let shop = Workshop::new(&fs::read(program.exe).unwrap(), Some(&rule)).prepare();
    assert_eq!(shop.launch("game.exe", &[("UNLOAD", "1")]), "1500 301\n");
    shop.assert_log("installed at 3 sites");

    let jump = [&[0xE9][..], &(cave - (rate + 5)).to_le_bytes()].concat();
    let operand = |value: u32| (hext(rate + 1, &value.to_le_bytes()), format!("{value:X} 300\n"));
    for (written, printed) in [operand(0x6060_6060), operand(4), (hext(rate, &jump), "7777 300\n".to_owned())] {
        assert_eq!(shop.launch("game.exe", &[("HEXT", &written)]), printed, "{written}");
        shop.assert_log(&format!("changed the game at {rate}"));
    }
}

#[test]
fn the_log_is_dated_and_goes_to_the_temporary_folder_if_it_cannot_be_beside_the_exe() {
    let shop = small_shop("labs", "");
    // Permissions would not stop an administrator.
    fs::create_dir(shop.at("quarterstep-small.log")).unwrap();
    let today = || run(crate::support::python().args(["-c", "import datetime; print(datetime.date.today(), end=' ')"]));
    let before = today();
    assert_eq!(shop.launch("game.exe", &[]), HOOKED);
    fs::write(shop.at("fetch.bat"), "@move \"%TEMP%\\quarterstep-small.log\" moved.txt\r\n").unwrap();
    run(wine("cmd").current_dir(shop.folder.path()).args(["/c", "fetch.bat"]));
    let log = String::from_utf8(shop.read("moved.txt")).unwrap();
    let (date, rest) = log.split_at(before.len());
    assert!(date == before || date == today(), "{log}");
    assert_eq!(rest.replace(|c: char| c.is_ascii_digit(), "0"), "00:00:00 small 0.0: installed at 0 sites\r\n");
}

const SOURCE: &str = r#"
int printf(const char *, ...);
int base = 10, spare;
const int limit = 7;
int first(int x) { return *(volatile int *)&base + x; }
int unused(int x) { for (volatile int i = 0; i < x; i++) spare += printf("%d %d %d", i, x, spare) * x + first(i); return 3; }
int main(void) { printf("%d %d\n", first(1), *(volatile const int *)&limit); return 0; }
"#;
const STOCK: &str = "11 7\n";
const HOOKED: &str = "111 9\n";

fn program() -> Program {
    compile_c(SOURCE, "gcc-speed")
}

/// A rule with each kind of reference: to the game, to new code and data, from data, and to an added import.
fn small_shop(import: &str, more: &str) -> Workshop {
    let program = program();
    let symbols = ["first", "unused", "limit", "spare"].map(|name| format!("{name}: {}", program.symbol(name)));
    let rule = format!(
        "name: small
symbols: {{ {} }}
imports: {{ ntdll.dll: [{import}] }}
data: {{ bonus: {{ asm: dd -100 }}, pointers: {{ asm: \"dd bonus, spare\" }} }}
hooks:
  - at: first
    asm: |
      mov ecx, 0x4000   ; so that the displacement, on its own, points into the game
      mov eax, dword ptr [ecx + pointers - 0x4000]
      push dword ptr [eax]
      call dword ptr [{import}]
      add esp, 4
      mov ecx, dword ptr [pointers + 4]
      mov dword ptr [ecx], eax
  - {{ after: first, changes: [eax], asm: \"add eax, dword ptr [spare]\" }}
  - {{ at: unused, asm: nop }}
replace:
  - {{ at: limit, expect: dd 7, asm: dd 9 }}
{more}",
        symbols.join(", ")
    );
    Workshop::new(&fs::read(program.exe).unwrap(), Some(&rule)).prepare()
}

/// `exe` as Windows would have it in memory at another base.
fn rebased(exe: Vec<u8>, shift: u32) -> Vec<u8> {
    let image = Image::parse(exe.clone()).unwrap();
    let base_field = usize::from(u16::from_le_bytes([exe[0x3C], exe[0x3D]])) + 0x34;
    let offsets = image.relocations().iter().map(|&address| image.file_offset(address).unwrap());
    offsets.chain([base_field]).fold(exe, |mut exe, offset| {
        let dword = exe[offset..].first_chunk_mut().unwrap();
        *dword = (u32::from_le_bytes(*dword) + shift).to_le_bytes();
        exe
    })
}

#[test]
fn every_kind_of_reference_follows_a_game_that_has_moved() {
    let shop = small_shop("labs", "");
    assert_eq!((shop.alone("game.exe", ""), shop.alone("patched.exe", "")), (STOCK.into(), HOOKED.into()));
    fs::write(shop.at("moved.exe"), rebased(shop.read("game.exe"), 0x123_0000)).unwrap();
    for exe in ["game.exe", "moved.exe"] {
        assert_eq!(shop.launch(exe, &[("OCCUPY", "1")]), HOOKED, "{exe}");
    }
}

#[test]
fn loading_it_twice_or_unloading_it_changes_nothing() {
    let shop = small_shop("labs", "");
    fs::copy(shop.at("mod.asi"), shop.at("again.dll")).unwrap();
    for unload in [&[][..], &[("UNLOAD", "1")]] {
        assert_eq!(shop.launch("game.exe", &[&[("LIBRARIES", "mod.asi;again.dll")], unload].concat()), HOOKED);
        shop.assert_log("small 1.0: installed at 3 sites");
    }
}

#[test]
fn it_is_harmless_in_the_patched_exe_and_in_another_program() {
    let shop = small_shop("labs", "");
    assert_eq!(shop.launch("patched.exe", &[]), HOOKED);
    assert!(shop.take_log().contains("not installed"));

    // The stand-in's sites lie far beyond the end of the small program.
    fs::copy(Workshop::with_stand_in(None).package().product(".asi"), shop.at("mod.asi")).unwrap();
    assert_eq!(shop.launch("game.exe", &[]), STOCK);
    assert!(shop.take_log().contains("not installed"));
}

#[test]
fn a_missing_import_stops_the_hooks_and_not_the_load() {
    let shop = small_shop("NoSuchFunction", "");
    assert_eq!(shop.launch("game.exe", &[]), STOCK);
    shop.assert_log("not installed, because NoSuchFunction of ntdll.dll is missing");
}

#[test]
fn a_change_deep_in_a_hooked_function_is_noticed_unless_the_profile_allows_it() {
    let site = program().symbol("unused");
    let deep: Va = site + 0x48;
    let poke = format!("{:X}", deep.0);
    let shop = small_shop("labs", "");
    assert_eq!(shop.launch("game.exe", &[("POKE", &poke)]), STOCK);
    shop.assert_log(&site.to_string());

    let protected = format!("{{ because: a driver hooks it, overwritten: true, ranges: [{{ at: {deep}, size: 1 }}] }}");
    let shop = small_shop("labs", &format!("source_fps: 15\nprofile: {{ protected: [{protected}] }}"));
    assert_eq!(shop.launch("game.exe", &[("POKE", &poke)]), HOOKED);
}

#[test]
fn a_real_program_works_at_another_base_with_hundreds_of_hooks() {
    let image = Image::open(&real_program("7za.exe")).unwrap();
    let shop = Workshop::new(image.bytes(), Some(&rule_for_7za(&image))).prepare();
    fs::write(shop.at("moved.exe"), rebased(shop.read("game.exe"), 0x200_0000)).unwrap();
    shop.alone("game.exe", "a -mmt1 -mtm- stock.7z rule.yaml");
    shop.launch("moved.exe a -mmt1 -mtm- hooked.7z rule.yaml", &[("OCCUPY", "1")]);
    shop.assert_log(&format!("installed at {} sites", shop.plan().1.edits.len()));
    assert!(shop.read("hooked.7z") == shop.read("stock.7z"));
}
