//! What a player gets who starts the program with no command, on a terminal that `script` provides.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use quarterstep::Va;
use quarterstep::pe::Image;

use crate::{assert_fails, names, quarterstep, run, support};

pub const GAME: &str = "Jeux de Zoë/steamapps/common/FINAL FANTASY VIII";
const NOBODY: u32 = 65_534;

/// A home with Steam, whose second library has the game and its launcher.
pub struct Player {
    home: tempfile::TempDir,
    stock: Vec<u8>,
}

impl Player {
    pub fn new() -> Player {
        let (home, stock) = (tempfile::tempdir().unwrap(), fs::read(support::stand_in("gcc-speed")).unwrap());
        let player = Player { home, stock };
        let libraries = [".local/share/Steam", "Jeux de Zoë"].map(|name| player.at(name).display().to_string());
        player.list_libraries(".local/share/Steam", libraries);
        let manifest = b"\"AppState\"\n{\n\t\"appid\"\t\t\"39150\"\n\t\"installdir\"\t\t\"FINAL FANTASY VIII\"\n}\n";
        player.write("Jeux de Zoë/steamapps/appmanifest_39150.acf", manifest);
        player.write(&format!("{GAME}/FF8_EN.exe"), &player.stock);
        player.write(&format!("{GAME}/FF8_Launcher.exe"), &crate::tiny_exe());
        player
    }

    pub fn list_libraries(&self, steam: &str, paths: [String; 2]) {
        let entries =
            (0..).zip(paths).map(|(key, path)| format!("\t\"{key}\"\n\t{{\n\t\t\"path\"\t\t{path:?}\n\t}}\n"));
        let text = format!("\"libraryfolders\"\n{{\n{}}}\n", entries.collect::<String>());
        self.write(&format!("{steam}/steamapps/libraryfolders.vdf"), text.as_bytes());
    }

    pub fn at(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn exe(&self) -> PathBuf {
        self.at(GAME).join("FF8_EN.exe")
    }

    fn write(&self, name: &str, bytes: &[u8]) {
        fs::create_dir_all(self.at(name).parent().unwrap()).unwrap();
        fs::write(self.at(name), bytes).unwrap();
    }

    fn terminal(&self, dropped: Option<&Path>) -> Command {
        let mut command = Command::new("script");
        let line = if dropped.is_some() { r#""$PROGRAM" "$DROPPED""# } else { r#""$PROGRAM""# };
        command.args(["--quiet", "--return", "--command", line, "/dev/null"]).current_dir(self.home.path());
        command.env("PROGRAM", quarterstep().get_program()).envs(dropped.map(|path| ("DROPPED", path)));
        command.env("HOME", self.home.path()).env("SHELL", "/bin/sh").env_remove("XDG_DATA_HOME");
        command
    }

    /// Starts the program with nothing, and gives what it printed.
    #[track_caller]
    fn answers(&self, typed: &str, status: i32) -> String {
        converse(&mut self.terminal(None), typed, status)
    }

    #[track_caller]
    pub fn assert_untouched(&self) {
        assert!(fs::read(self.exe()).unwrap() == self.stock);
        assert!(names(&self.at(GAME)).iter().all(|name| !name.contains("quarterstep")));
    }
}

#[track_caller]
fn converse(command: &mut Command, typed: &str, status: i32) -> String {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(format!("{typed}\n").as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(output.status.code() == Some(status) && said.trim_end().ends_with("Press Enter to close."), "{said}");
    said
}

#[test]
fn two_answers_install_and_a_second_run_restores_the_original() {
    let player = Player::new();
    let said = player.answers("\ny\n", 0);
    assert!(said.contains(&format!("Found Final Fantasy VIII: {}", player.exe().display())), "{said}");
    assert!(Image::open(&player.exe()).unwrap().is_patched());
    let passes = |exe: &Path| run(support::wine(exe).args(["battle", "--fast"])).len();
    assert!(passes(&player.exe()) > passes(&support::stand_in("gcc-speed")));

    let installed = fs::read(player.exe()).unwrap();
    assert!(player.answers("\n", 0).contains("Nothing was changed"));
    assert!(player.answers("Update\n120\nno\n", 0).contains("Install at 120 frames"));
    assert!(fs::read(player.exe()).unwrap() == installed);
    assert!(player.answers("R\n", 0).contains("Restored"));
    player.assert_untouched();
}

#[test]
fn nothing_changes_without_a_yes_and_a_bad_rate_is_asked_for_again() {
    let player = Player::new();
    let said = player.answers("fast\n144\n120 FPS\n\n", 0);
    assert!(said.contains("not a whole number") && said.contains("That rate cannot be used"), "{said}");
    assert!(said.contains("Install at 120 frames") && said.contains("Nothing was changed"), "{said}");
    assert!(converse(&mut player.terminal(Some(&player.exe())), "\nn\n", 0).contains("Nothing was changed"));
    player.assert_untouched();
}

#[test]
fn the_field_is_offered_as_untested_at_the_rates_that_suit_it() {
    let player = Player::new();
    assert!(!player.answers("45\n1\n", 0).contains("untested"));
    player.assert_untouched();
    assert!(player.answers("\n1\n", 0).contains("1  yes, and also towns and dungeons, which is untested"));
    let patch = ["patch", "--no-verify", "--rules", "field", "-o", "field.exe"];
    run(quarterstep().current_dir(player.at("")).args(patch).arg(support::stand_in("gcc-speed")));
    assert!(fs::read(player.exe()).unwrap() == fs::read(player.at("field.exe")).unwrap());
}

#[test]
fn a_pipe_is_never_asked_anything() {
    let player = Player::new();
    assert_fails(quarterstep().env("HOME", player.home.path()), 2, "Usage:");
    assert_fails(quarterstep().arg(player.at(GAME)), 2, "Usage:");
    player.assert_untouched();
}

#[test]
fn a_game_that_steam_lacks_is_asked_for() {
    let player = Player::new();
    fs::remove_dir_all(player.at(".local")).unwrap();
    assert!(player.answers("\n", 2).contains("the game was not found"));
    let folder = player.at(GAME).display().to_string();
    for dragged in [format!("\"{folder}\""), format!("'{folder}' "), folder.replace(' ', "\\ ")] {
        assert!(player.answers(&format!("{dragged}\n\nn\n"), 0).contains("Found Final Fantasy VIII"));
    }
}

#[test]
fn another_edition_is_refused_by_name_and_a_report_is_saved() {
    let player = Player::new();
    let (image, mut french) = (Image::open(&player.exe()).unwrap(), player.stock.clone());
    for (address, mark) in [(0x40_1004, 0x1085_048D_u32), (0x40_1404, 0x15_9B48)] {
        let at = image.file_offset(Va(address)).unwrap();
        french[at..at + 4].copy_from_slice(&mark.to_le_bytes());
    }
    fs::remove_file(player.exe()).unwrap();
    player.write(&format!("{GAME}/FF8_FR.exe"), &french);
    let (said, report) = (player.answers("", 1), player.at("quarterstep/quarterstep-report.txt"));
    assert!(said.contains("(French), which is not supported") && said.contains(report.to_str().unwrap()), "{said}");
    assert!(fs::read_to_string(report).unwrap().contains(&support::sha256(&french)));
    assert_eq!(names(&player.at(GAME)), ["FF8_FR.exe", "FF8_Launcher.exe"]);
}

#[test]
fn an_unwritable_folder_is_named_before_any_question() {
    let player = Player::new();
    let mut command = player.terminal(None);
    // Root may write anywhere, and another user may not reach the build's folder.
    if fs::metadata(player.exe()).unwrap().uid() == 0 {
        fs::copy(quarterstep().get_program(), player.at("program")).unwrap();
        fs::set_permissions(player.home.path(), Permissions::from_mode(0o755)).unwrap();
        command.uid(NOBODY).gid(NOBODY).env("PROGRAM", player.at("program"));
    }
    fs::set_permissions(player.at(GAME), Permissions::from_mode(0o555)).unwrap();
    let said = converse(&mut command, "", 2);
    fs::set_permissions(player.at(GAME), Permissions::from_mode(0o755)).unwrap();
    assert!(said.contains("administrator rights") && !said.contains("How many"), "{said}");
    player.assert_untouched();
}

#[test]
fn a_user_of_junction_viii_gets_a_mod_and_keeps_the_exe() {
    let player = Player::new();
    player.write(&format!("{GAME}/AppLoader.log"), b"");
    let said = player.answers("\nyes\n", 0);
    let written = names(&player.at("quarterstep"));
    assert!(written.len() == 1 && written[0].ends_with(".iroj") && said.contains(&written[0]), "{written:?}: {said}");
    assert!(said.contains("Import Mod"));
    player.assert_untouched();
}
