//! Runs Windows programs.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::{cache, run};

/// A command that runs `exe`: under Wine, or directly on Windows.
pub fn wine(exe: impl AsRef<OsStr>) -> Command {
    if cfg!(windows) {
        return Command::new(exe);
    }
    let prefix = cache::folder(&cache::builds(), "wine", |prefix| {
        run(in_prefix("wine", prefix).args(["wineboot", "--init"]));
    });
    start_services(&prefix);
    let mut command = in_prefix("wine", &prefix);
    command.arg(exe);
    command
}

/// Wine's services inherit the pipes of the program that starts them and hold them open for seconds after it ends,
/// so they are started by one that has none. They stop by themselves soon after the last test.
fn start_services(prefix: &Path) {
    static STARTED: std::sync::Once = std::sync::Once::new();
    STARTED.call_once(|| {
        let quietly = |command: &mut Command| command.stdout(Stdio::null()).stderr(Stdio::null()).status();
        // This fails, harmlessly, if the server is already running.
        let _ = quietly(in_prefix("wineserver", prefix).arg("-p20"));
        let status = quietly(in_prefix("wine", prefix).args(["cmd", "/c", "exit"]));
        assert!(status.is_ok_and(|status| status.success()), "Wine does not run; `scripts/setup.sh test` installs it");
    });
}

fn in_prefix(program: &str, prefix: &Path) -> Command {
    let mut command = Command::new(program);
    // With no debugger, a crash ends the program and does not wait in a dialog.
    command.env("WINEPREFIX", prefix).env("WINEDEBUG", "-all").env("WINEDLLOVERRIDES", "mscoree=;mshtml=;winedbg.exe=");
    command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").stdin(Stdio::null());
    command
}

/// Wine's own 32-bit programs and libraries, sorted by name.
pub fn wine_programs() -> Vec<PathBuf> {
    let folder =
        std::env::var_os("QUARTERSTEP_WINE_PE32").unwrap_or("/usr/lib/i386-linux-gnu/wine/i386-windows".into());
    let entries = std::fs::read_dir(folder).expect("QUARTERSTEP_WINE_PE32 should name Wine's i386-windows folder");
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_none_or(|extension| extension != "a"));
    paths.sort();
    paths
}
