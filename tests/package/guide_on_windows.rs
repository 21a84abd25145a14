//! The guided install of the Windows build, under Wine. `scripts/check-release.sh windows` builds it and runs this.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::symlink;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use quarterstep::pe::Image;

use crate::guide::{GAME, Player};
use crate::{run, support};

const CLOSE: &str = "to close";

/// A Windows of the player's own, with Steam on C: and the game on D:.
struct Windows(Player);

impl Windows {
    fn new() -> Windows {
        let windows = Windows(Player::new());
        let player = &windows.0;
        run(windows.command("wineboot").arg("--init").stdout(Stdio::null()).stderr(Stdio::null()));
        symlink(player.at(""), player.at("wine/dosdevices/d:")).unwrap();
        player.list_libraries("wine/drive_c/Steam", [r"C:\Steam", r"D:\Jeux de Zoë"].map(String::from));
        let key = r"HKLM\SOFTWARE\Valve\Steam";
        run(windows.command("wine").args(["reg", "add", key, "/v", "InstallPath", "/d", r"C:\Steam", "/reg:32"]));
        windows
    }

    fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env("WINEPREFIX", self.0.at("wine")).env("WINEDEBUG", "-all").env("LC_ALL", "C.UTF-8");
        command.env("WINEDLLOVERRIDES", "mscoree=;mshtml=").env_remove("DISPLAY").current_dir(self.0.at(""));
        command
    }

    /// Starts the program on a console with no arguments, types each answer at its cue, and gives the words that it showed.
    #[track_caller]
    fn converse(&self, answers: &[(&str, &str)], status: i32) -> String {
        let mut command = self.command("script");
        command.args([
            "--quiet",
            "--return",
            "--command",
            r#"stty cols 400 rows 50; timeout --foreground 120 wine "$PROGRAM""#,
            "/dev/null",
        ]);
        command.env("PROGRAM", env::var_os("QUARTERSTEP_WINDOWS_EXE").expect("QUARTERSTEP_WINDOWS_EXE is set"));
        let mut child = command.env("SHELL", "/bin/sh").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut keys, mut screen) =
            (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).bytes());
        let mut shown = Vec::new();
        for (cue, answer) in answers.iter().chain(&[(CLOSE, "")]) {
            while !words(&shown).contains(cue) {
                assert!(!words(&shown).contains(CLOSE), "no `{cue}` in {}", words(&shown));
                shown.push(screen.next().unwrap_or_else(|| panic!("no `{cue}` in {}", words(&shown))).unwrap());
            }
            // Until the program reads, the terminal would turn Enter into a line feed, which the console ignores.
            thread::sleep(Duration::from_secs(3));
            write!(keys, "{answer}\r").unwrap();
        }
        screen.for_each(drop);
        assert_eq!(child.wait().unwrap().code(), Some(status), "{}", words(&shown));
        words(&shown)
    }
}

/// The console moves its cursor in place of writing spaces.
fn words(shown: &[u8]) -> String {
    let text = String::from_utf8_lossy(shown).replace("\x1b[C", " ");
    anstream::adapter::strip_str(&text).to_string()
}

#[test]
#[ignore = "needs the Windows build"]
fn two_answers_install_from_a_second_drive_and_a_second_run_restores_the_original() {
    let windows = Windows::new();
    let player = &windows.0;
    let said = windows.converse(&[("How many", ""), ("Install at 60", "y")], 0);
    assert!(said.contains(&format!(r"D:\{}\FF8_EN.exe", GAME.replace('/', r"\"))), "{said}");
    assert!(Image::open(&player.exe()).unwrap().is_patched());
    let battle = |exe| run(windows.command("wine").arg(exe).args(["battle", "--fast"]));
    assert!(battle(player.exe()).len() > battle(support::stand_in("gcc-speed")).len());

    let installed = fs::read(player.exe()).unwrap();
    let mut game = windows.command("wine").arg(player.exe()).arg("battle").stdout(Stdio::piped()).spawn().unwrap();
    let mut playing = BufReader::new(game.stdout.take().unwrap());
    playing.read_line(&mut String::new()).unwrap();
    let said = windows.converse(&[("remove it", "r")], 2);
    assert!(said.contains("is running") && fs::read(player.exe()).unwrap() == installed, "{said}");
    game.kill().unwrap();
    game.wait().unwrap();

    assert!(windows.converse(&[("remove it", "r")], 0).contains("Restored"));
    player.assert_untouched();
    run(windows.command("wineserver").arg("--wait"));
}
