//! Programs that we did not write, fetched by npm and pip as they are configured, and pinned by hash.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{cache, run, sha256};

/// `7za.exe` 21.07 (linker 6.0, with relocations) or `cmake.exe` 3.31.6 (modern MSVC, ASLR, signed).
pub fn real_program(name: &str) -> PathBuf {
    let (fetch, hash): (fn(&Path), _) = match name {
        "7za.exe" => (fetch_7za, "31fd52f8996986623cf52c3b4d0f7ac74a9dec63fc16c902cef673eed550c435"),
        "cmake.exe" => (fetch_cmake, "2b8456e741b254a3a60e27644407bacff615154316d57a9f91ec4ecdfc404106"),
        _ => panic!("there is no real program called {name}"),
    };
    let folder = cache::folder(&cache::downloads(), &format!("{name}-{hash:.16}"), |folder| {
        fetch(folder);
        assert_eq!(sha256(&fs::read(folder.join(name)).unwrap()), hash, "the download of {name} is not the pinned one");
    });
    folder.join(name)
}

fn fetch_7za(folder: &Path) {
    let npm = if cfg!(windows) { "npm.cmd" } else { "npm" };
    run(Command::new(npm).current_dir(folder).args(["pack", "--ignore-scripts", "7zip-bin@5.2.0"]));
    let member = ["--strip-components=3", "package/win/ia32/7za.exe"];
    run(Command::new("tar").current_dir(folder).args(["-xzf", "7zip-bin-5.2.0.tgz"]).args(member));
}

fn fetch_cmake(folder: &Path) {
    run(pip(folder, "download").args(["--only-binary=:all:", "--platform=win32", "cmake==3.31.6"]));
    let mut wheel = zip::ZipArchive::new(File::open(folder.join("cmake-3.31.6-py3-none-win32.whl")).unwrap()).unwrap();
    let mut exe = wheel.by_name("cmake/data/bin/cmake.exe").unwrap();
    std::io::copy(&mut exe, &mut File::create(folder.join("cmake.exe")).unwrap()).unwrap();
}

/// A Python that can import the package `requirement` (`name==version`), whose download has this SHA-256.
pub fn python_package(requirement: &str, hash: &str) -> Command {
    let folder = cache::folder(&cache::downloads(), &format!("python-{hash:.16}"), |folder| {
        fs::write(folder.join("requirements.txt"), format!("{requirement} --hash=sha256:{hash}")).unwrap();
        run(pip(folder, "install").args(["--target=packages", "--requirement=requirements.txt"]));
    });
    let mut command = python();
    command.env("PYTHONPATH", folder.join("packages"));
    command
}

/// Python 3.
pub fn python() -> Command {
    Command::new(if cfg!(windows) { "python" } else { "python3" })
}

fn pip(folder: &Path, verb: &str) -> Command {
    let mut command = python();
    command.current_dir(folder).args(["-m", "pip", verb, "--no-deps"]);
    command
}
