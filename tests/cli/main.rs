//! The command line, through the real binary.

#[path = "../support/mod.rs"]
mod support;

mod bad_input;
mod demo;
mod diff;
mod docs;
mod patch;
mod reference;
mod spelling;

use std::path::PathBuf;
use std::process::Command;

use support::TinyPe;
use tempfile::TempDir;

#[rustfmt::skip]
const CODE: &[u8] = &[
    0xA1, 0x00, 0x00, 0x41, 0x00,   // Update: mov eax, [speed]
    0x83, 0xC0, 0x03,               //         add eax, 3
    0x31, 0xC9,                     //         xor ecx, ecx
    0xA3, 0x00, 0x00, 0x41, 0x00,   //         mov [speed], eax
    0xC3,                           //         ret
];

const RULE: &str = "\
name: slow
description: Slows the ball.
source_fps: 15
symbols:
  Update: 0x401000
  speed: 0x410000
hooks:
  - at: 0x40100A
    description: halves the speed
    asm: |
      shr eax, 1   ; once a tick
    changes: [eax]
replace:
  - at: Update + 5
    expect_bytes: 83 C0 03 31 C9
    bytes: 83 C0 01 31 C9
  - { at: speed, expect_bytes: 08 00, bytes: 02 00 }
";

/// A folder that holds `game.exe` and `rule.yaml`, where commands run.
struct Scratch(TempDir);

struct Outcome {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Scratch {
    fn new() -> Scratch {
        let scratch = Scratch(TempDir::new().unwrap());
        scratch.write("game.exe", TinyPe::new(CODE).data(&[8, 0, 0, 0]).bytes());
        scratch.write("rule.yaml", RULE);
        scratch
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    fn files(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `line` is split at spaces.
    fn command(&self, line: &str) -> Command {
        let mut command = support::quarterstep();
        command.current_dir(self.0.path()).args(line.split_whitespace());
        command.env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
        command
    }

    fn run(&self, line: &str) -> Outcome {
        Outcome::of(&mut self.command(line))
    }
}

impl Outcome {
    fn of(command: &mut Command) -> Outcome {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    /// Its standard output.
    #[track_caller]
    fn succeeds(self) -> String {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self.stdout
    }

    #[track_caller]
    fn fails(&self, status: i32, words: &[&str]) {
        assert_eq!(self.status, Some(status), "expected {words:?}, and got: {}", self.stderr);
        for word in words {
            assert!(self.stderr.contains(word), "`{word}` is missing from: {}", self.stderr);
        }
    }
}
