//! Files are written whole or not at all, and never over an input.

use std::fs;
use std::path::Path;

use quarterstep::output::{write_file, write_files};

fn names(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    names.into_iter().map(|name| name.into_string().unwrap()).collect()
}

#[test]
fn an_input_is_refused_under_every_spelling() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    fs::create_dir(at("sub")).unwrap();
    fs::write(at("game.exe"), "stock").unwrap();
    fs::hard_link(at("game.exe"), at("hard.exe")).unwrap();
    let mut spellings = vec!["game.exe", "./game.exe", "sub/../game.exe", "hard.exe"];
    #[cfg(unix)]
    for (target, link) in [("game.exe", "soft.exe"), (".", "here")] {
        std::os::unix::fs::symlink(target, at(link)).unwrap();
    }
    spellings.extend(if cfg!(unix) { ["soft.exe", "here/game.exe"] } else { ["GAME.EXE", "game.exe."] });
    for spelling in spellings {
        let error = write_file(&at(spelling), b"patched", &[at("game.exe")], true).unwrap_err();
        assert!(error.message.contains("it is an input"), "{spelling}: {error}");
    }
    assert_eq!(fs::read(at("game.exe")).unwrap(), b"stock");
}

#[test]
fn a_file_is_replaced_only_on_request_and_never_if_read_only() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("café 1.exe");
    write_file(&path, b"first", &[], false).unwrap();
    assert!(write_file(&path, b"second", &[], false).unwrap_err().to_string().contains("--force"));
    write_file(&path, b"third", &[], true).unwrap();

    let writable = fs::metadata(&path).unwrap().permissions();
    let mut read_only = writable.clone();
    read_only.set_readonly(true);
    fs::set_permissions(&path, read_only).unwrap();
    assert!(write_file(&path, b"fourth", &[], true).unwrap_err().message.contains("read-only"));
    fs::set_permissions(&path, writable).unwrap();
    assert_eq!((fs::read(&path).unwrap(), names(folder.path())), (b"third".to_vec(), vec!["café 1.exe".to_owned()]));
}

#[test]
fn of_several_files_none_is_written_if_one_cannot_be() {
    let folder = tempfile::tempdir().unwrap();
    let good = folder.path().join("good");
    for (bad, cause) in
        [(folder.path().join("none/bad"), "folder does not exist"), (folder.path().into(), "is a folder")]
    {
        let error = write_files(&[(&good, b"1"), (&bad, b"2")], &[], true).unwrap_err();
        assert!(error.message.contains(cause), "{error}");
        assert!(names(folder.path()).is_empty());
    }
}

/// Each of these runs `writer` in a process of its own.
#[cfg(unix)]
mod interrupted {
    use std::process::{Command, Stdio};

    use super::*;

    fn start_writer(limits: &str, folder: &Path) -> std::process::Child {
        Command::new("sh")
            .args(["-c", &format!("{limits} exec \"$0\" --exact output::interrupted::writer --ignored --nocapture")])
            .arg(std::env::current_exe().unwrap())
            .env("QUARTERSTEP_TEST_OUTPUT", folder.join("out"))
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    }

    #[test]
    #[ignore = "the child process of the other tests here"]
    fn writer() {
        let Some(path) = std::env::var_os("QUARTERSTEP_TEST_OUTPUT") else { return };
        if std::env::var_os("QUARTERSTEP_TEST_NO_HANDLER").is_none() {
            quarterstep::output::exit_cleanly_on_interrupt();
        }
        for _ in 0..1000 {
            write_file(path.as_ref(), &vec![0; 16 << 20], &[], true).unwrap();
        }
    }

    #[test]
    fn a_full_disk_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("out"), "old").unwrap();
        let output = start_writer("trap '' XFSZ; ulimit -f 64;", folder.path()).wait_with_output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains("free some space"), "{output:?}");
        assert_eq!(names(folder.path()), ["out"]);
        assert_eq!(fs::read(folder.path().join("out")).unwrap(), b"old");
    }

    /// How a writer ends if it gets Ctrl-C in the middle of a file.
    fn interrupt(settings: &str, folder: &Path) -> std::process::ExitStatus {
        let mut writer = start_writer(settings, folder);
        while !names(folder).iter().any(|name| name != "out") {
            assert!(writer.try_wait().unwrap().is_none(), "the writer ended before it was seen writing");
        }
        crate::support::run(Command::new("sh").args(["-c", &format!("kill -INT {}", writer.id())]));
        writer.wait().unwrap()
    }

    #[test]
    fn writing_a_file_does_not_take_over_a_programs_ctrl_c() {
        let folder = tempfile::tempdir().unwrap();
        assert_ne!(interrupt("export QUARTERSTEP_TEST_NO_HANDLER=1;", folder.path()).code(), Some(130));
    }

    #[test]
    fn ctrl_c_leaves_no_partial_file() {
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(interrupt("", folder.path()).code(), Some(130));
        for name in names(folder.path()) {
            assert_eq!((name.as_str(), fs::metadata(folder.path().join(&name)).unwrap().len()), ("out", 16 << 20));
        }
    }
}
