//! Installing into a game's folder never loses the original exe.

use std::fs;
use std::process::Command;

use crate::support::{full_sweep, quarterstep, run, stand_in};
use crate::{TINY_HOOK, Workshop, assert_fails, names, tiny_exe};

const INSTALL: &str = "install . --no-verify";

impl Workshop {
    fn tiny() -> Workshop {
        Workshop::new(&tiny_exe(), Some(TINY_HOOK))
    }

    fn uninstall(&self) -> Command {
        let mut command = quarterstep();
        command.arg("uninstall").arg(self.folder.path());
        command
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.at(name), bytes).unwrap();
    }

    fn backups(&self) -> Vec<String> {
        let all =
            if self.at("quarterstep-backup").exists() { names(&self.at("quarterstep-backup")) } else { Vec::new() };
        all.iter().filter(|name| name.ends_with(".bak")).map(|name| format!("quarterstep-backup/{name}")).collect()
    }

    /// Whether `exe` is in place or among the backups.
    fn has(&self, exe: &[u8]) -> bool {
        let holds = |name: &str| fs::read(self.at(name)).is_ok_and(|bytes| bytes == exe);
        holds("game.exe") || self.backups().iter().any(|name| holds(name))
    }

    #[track_caller]
    fn assert_as_new(&self) {
        assert_eq!(names(self.folder.path()), ["game.exe", "rule.yaml"]);
        assert!(self.read("game.exe") == tiny_exe());
    }
}

#[test]
fn the_game_is_found_among_other_exes_and_comes_back_unchanged() {
    let shop = Workshop::with_stand_in(None);
    let (stock, patched) = (shop.read("game.exe"), shop.patched());
    // The copy called game.exe stays as a decoy.
    fs::copy(stand_in("gcc-speed"), shop.at("ff8_en.exe")).unwrap();
    shop.write("FF8_Launcher.exe", tiny_exe());
    run(&mut shop.command(INSTALL));
    assert!(shop.read("ff8_en.exe") == patched && shop.read("game.exe") == stock);
    run(&mut shop.uninstall());
    assert!(shop.read("ff8_en.exe") == stock);
    assert_eq!(names(shop.folder.path()), ["FF8_Launcher.exe", "ff8_en.exe", "game.exe"]);
}

#[test]
fn an_upgrade_starts_from_the_original() {
    let shop = Workshop::tiny();
    run(&mut shop.command(INSTALL));
    let newer = TINY_HOOK.replace("inc", "dec");
    shop.write("rule.yaml", &newer);
    run(&mut shop.command(INSTALL));
    assert_eq!(shop.read("game.exe"), Workshop::new(&tiny_exe(), Some(&newer)).patched());
    assert_eq!(shop.backups().len(), 1);
    run(&mut shop.uninstall());
    shop.assert_as_new();
    assert_fails(&mut shop.uninstall(), 1, "nothing is installed");
}

#[test]
fn a_folder_that_junction_viii_manages_is_pointed_to_the_iroj() {
    // With an exe that already has the 4 GB flag, it makes no backup.
    for trace in ["J8-BACKUP", "AppLoader.log", ".J8WrapperProfile"] {
        let shop = Workshop::tiny();
        if trace.contains('.') { fs::write(shop.at(trace), "") } else { fs::create_dir(shop.at(trace)) }.unwrap();
        assert_fails(&mut shop.command(INSTALL), 1, ".iroj");
        assert_eq!(shop.read("game.exe"), tiny_exe());
        run(shop.command(INSTALL).arg("--force"));
    }
}

#[test]
fn a_folder_that_version_0_1_installed_into_is_updated_and_restored() {
    let shop = Workshop::tiny();
    let updated = shop.patched();
    let patched = [&updated[..], b"as an older version made it"].concat();
    let [original, installed] = [&tiny_exe(), &patched].map(|exe| crate::support::sha256(exe));
    shop.write("game.exe", patched);
    fs::create_dir(shop.at("quarterstep-backup")).unwrap();
    shop.write(&format!("quarterstep-backup/game.exe.{original:.16}.bak"), tiny_exe());
    shop.write(
        "quarterstep-backup/game.exe.json",
        format!(r#"[{{"original": "{original}", "patched": "{installed}"}}]"#),
    );
    run(&mut shop.command(INSTALL));
    assert_eq!(shop.read("game.exe"), updated);
    run(&mut shop.uninstall());
    shop.assert_as_new();
}

#[test]
fn an_unclear_folder_and_an_exe_patched_by_other_means_are_refused() {
    let shop = Workshop::tiny();
    shop.write("other.exe", tiny_exe());
    assert_fails(&mut shop.command(INSTALL), 2, "game.exe, other.exe");
    shop.write("other.exe", shop.patched());
    assert_fails(&mut shop.command("install other.exe"), 1, "already patched");
    assert_eq!(names(shop.folder.path()), ["game.exe", "other.exe", "rule.yaml"]);
}

#[test]
fn a_damaged_backup_or_record_is_never_restored() {
    let shop = Workshop::tiny();
    run(&mut shop.command(INSTALL));
    let installed = shop.read("game.exe");
    shop.write(&shop.backups()[0], "junk");
    assert_fails(&mut shop.uninstall(), 1, "missing or damaged");
    assert_fails(&mut shop.command(INSTALL), 1, "missing or damaged");
    shop.write("quarterstep-backup/game.exe.json", r#"[{"original": "/../../rule.yaml", "patched": ""}]"#);
    assert_fails(shop.uninstall().arg("--force"), 2, "it is damaged");
    assert_eq!(shop.read("game.exe"), installed);
}

#[test]
fn an_exe_edited_after_install_is_replaced_only_by_force_and_is_kept() {
    let shop = Workshop::tiny();
    run(&mut shop.command(INSTALL));
    let edited = [shop.read("game.exe"), vec![1]].concat();
    shop.write("game.exe", &edited);
    assert_fails(&mut shop.uninstall(), 1, "--force");
    assert_fails(&mut shop.command(INSTALL), 1, "uninstall --force");
    assert!(run(shop.uninstall().arg("--force")).contains("Kept"));
    assert!(shop.read("game.exe") == tiny_exe() && shop.has(&edited));
}

#[test]
fn without_its_record_the_backup_is_named() {
    let shop = Workshop::tiny();
    run(&mut shop.command(INSTALL));
    fs::remove_file(shop.at("quarterstep-backup/game.exe.json")).unwrap();
    let backup = shop.backups().remove(0);
    let advice = format!("{} over", backup.rsplit('/').next().unwrap());
    assert_fails(shop.uninstall().arg("--force"), 1, &advice);
    assert_fails(&mut shop.command(INSTALL), 1, &advice);
    shop.write("game.exe", shop.read(&backup));
    assert_fails(&mut shop.uninstall(), 1, "nothing is installed");
    run(&mut shop.command(INSTALL));
    run(&mut shop.uninstall());
    shop.assert_as_new();
    assert_fails(quarterstep().arg("uninstall").arg(shop.at("nope/x")), 2, "there is no folder");
}

#[cfg(unix)]
#[test]
fn a_link_is_never_replaced() {
    let shop = Workshop::tiny();
    let link_to = |name: &str| {
        fs::rename(shop.at("game.exe"), shop.at(name)).unwrap();
        std::os::unix::fs::symlink(name, shop.at("game.exe")).unwrap();
    };
    link_to("real");
    assert_fails(&mut shop.command(INSTALL), 1, "is a link to");
    assert!(shop.at("game.exe").is_symlink() && shop.read("real") == tiny_exe());
    fs::rename(shop.at("real"), shop.at("game.exe")).unwrap();
    run(&mut shop.command(INSTALL));
    link_to("moved");
    assert_fails(&mut shop.uninstall(), 1, "is a link to");
    assert!(shop.at("game.exe").is_symlink() && shop.has(&tiny_exe()));
}

#[test]
fn a_second_command_is_turned_away() {
    let shop = Workshop::tiny();
    let lock = fs::File::create(shop.at(".quarterstep-lock")).unwrap();
    lock.lock().unwrap();
    assert_fails(&mut shop.command(INSTALL), 1, "another quarterstep");
    drop(lock);
    run(&mut shop.command(INSTALL));
    run(&mut shop.uninstall());
    shop.assert_as_new();
}

#[test]
fn any_order_of_installs_restores_and_updates_ends_with_the_latest_original() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..if full_sweep() { 150 } else { 6 } {
        let shop = Workshop::tiny();
        let (mut original, mut history) = (tiny_exe(), Vec::new());
        for step in 0..10 {
            let action = random.choice(["install", "install", "uninstall", "restore", "update", "delete"]).unwrap();
            history.push(action);
            match action {
                "install" => {
                    shop.write("rule.yaml", TINY_HOOK.replace("inc", if random.bool() { "dec" } else { "neg" }));
                    run(&mut shop.command(INSTALL));
                    assert_ne!(shop.read("game.exe"), original);
                }
                "delete" if shop.read("game.exe") != original => {
                    fs::remove_file(shop.at("game.exe")).unwrap();
                    run(&mut shop.uninstall());
                }
                "restore" => shop.write("game.exe", &original),
                "update" => {
                    original.push(step);
                    shop.write("game.exe", &original);
                }
                _ => {
                    shop.uninstall().output().unwrap();
                    assert!(shop.read("game.exe") == original, "after {history:?}");
                }
            }
            assert!(shop.has(&original), "lost after {history:?}");
        }
    }
}

#[cfg(unix)]
mod failures {
    use std::os::unix::process::ExitStatusExt;
    use std::process::Stdio;

    use super::*;

    /// `command`, unable to write a file longer than `blocks` of 512 bytes. It is killed there, or else sees an error.
    fn limited(command: &Command, blocks: usize, killed: bool) -> Command {
        let trap = if killed { "" } else { "trap '' XFSZ;" };
        let mut shell = Command::new("sh");
        shell.arg("-c").arg(format!("{trap} ulimit -c 0; ulimit -f {blocks}; exec \"$@\"")).arg("sh");
        shell.arg(command.get_program()).args(command.get_args());
        shell.current_dir(command.get_current_dir().unwrap_or(".".as_ref()));
        shell
    }

    #[test]
    fn a_full_disk_or_a_kill_in_any_write_loses_nothing() {
        let fits_the_backup = tiny_exe().len() / 512;
        for blocks in [0, 1, fits_the_backup] {
            let shop = Workshop::tiny();
            assert_fails(&mut limited(&shop.command(INSTALL), blocks, false), 2, "free some space");
            shop.assert_as_new();

            assert!(limited(&shop.command(INSTALL), blocks, true).output().unwrap().status.signal().is_some());
            assert_eq!(shop.read("game.exe"), tiny_exe());
            run(&mut shop.command(INSTALL));

            let installed = shop.read("game.exe");
            shop.write("rule.yaml", TINY_HOOK.replace("inc", "dec"));
            for (command, blocks) in [(shop.command(INSTALL), blocks), (shop.uninstall(), blocks.min(1))] {
                for killed in [false, true] {
                    assert!(!limited(&command, blocks, killed).output().unwrap().status.success());
                    assert!(shop.read("game.exe") == installed && shop.has(&tiny_exe()));
                }
            }
            run(&mut shop.uninstall());
            shop.assert_as_new();
        }
    }

    #[test]
    fn uninstall_clears_away_an_install_that_was_killed_in_any_write() {
        for blocks in [0, 1, tiny_exe().len() / 512] {
            let shop = Workshop::tiny();
            assert!(limited(&shop.command(INSTALL), blocks, true).output().unwrap().status.signal().is_some());
            assert!(names(shop.folder.path()).len() > 2);
            shop.uninstall().output().unwrap();
            shop.assert_as_new();
        }
    }

    #[test]
    fn even_a_refused_install_clears_away_a_backup_that_never_got_its_record() {
        let shop = Workshop::tiny();
        run(&mut shop.command(INSTALL));
        fs::remove_file(shop.at("quarterstep-backup/game.exe.json")).unwrap();
        shop.write("game.exe", tiny_exe());
        shop.write(".quarterstep-lock", "");
        shop.write("rule.yaml", "hoks: []");
        assert_fails(&mut shop.command(INSTALL), 2, "hoks");
        shop.assert_as_new();
    }

    #[test]
    fn a_kill_at_any_moment_loses_nothing() {
        let shop = Workshop::tiny();
        let started = std::time::Instant::now();
        run(&mut shop.command(INSTALL));
        let whole = started.elapsed();
        let mut random = fastrand::Rng::with_seed(8);
        for _ in 0..if full_sweep() { 1000 } else { 40 } {
            let mut command = if random.bool() { shop.command(INSTALL) } else { shop.uninstall() };
            let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            std::thread::sleep(whole.mul_f64(1.5 * random.f64()));
            child.kill().unwrap();
            child.wait().unwrap();
            assert!(shop.has(&tiny_exe()));
            if random.bool() {
                shop.uninstall().output().unwrap();
                shop.assert_as_new();
            }
        }
        run(&mut shop.command(INSTALL));
        run(&mut shop.uninstall());
        shop.assert_as_new();
    }
}
