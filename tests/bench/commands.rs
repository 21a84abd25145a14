//! Times each command as a whole process: `cargo bench [-- SECTION...]`. It needs GNU time, and what the tests need.

mod inputs;
#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use inputs::Large;

const RUNS: usize = 7;
/// For a command that takes a second or more.
const SLOW_RUNS: usize = 3;
const SOURCE_FPS: f64 = 15.0;
const BASELINE_PACKAGES: [&str; 2] = ["lief==1.0.0", "keystone-engine==0.9.2"];
type Section = fn(&Bench<'_>);

const SECTIONS: [(&str, Section); 4] =
    [("hooks", hooks), ("scaling", scaling), ("built-in", built_in), ("emulation", emulation)];

/// A folder in which commands run.
struct Bench<'a>(&'a Path);

impl Bench<'_> {
    /// Prints the median time and the peak memory of `line`, and gives the time in seconds.
    fn time(&self, line: &str) -> f64 {
        let once = || {
            self.clean();
            let start = Instant::now();
            self.run(&[], line);
            start.elapsed().as_secs_f64()
        };
        let mut seconds = vec![once()];
        let runs = if seconds[0] < 1.0 { RUNS } else { SLOW_RUNS };
        seconds.extend(std::iter::repeat_with(once).take(runs - 1));
        seconds.sort_by(f64::total_cmp);
        self.clean();
        self.run(&["time", "--format=%M", "--output=peak"], line);
        let kibibytes: u64 = fs::read_to_string(self.0.join("peak")).unwrap().trim().parse().unwrap();
        let median = seconds[runs / 2];
        println!("{:>8.1} ms {:>5} MiB  {line}", median * 1000.0, kibibytes / 1024);
        median
    }

    fn command(&self, wrapper: &[&str], line: &str) -> Command {
        let words =
            line.split(' ').map(|word| if word == "quarterstep" { env!("CARGO_BIN_EXE_quarterstep") } else { word });
        let words: Vec<_> = wrapper.iter().copied().chain(words).collect();
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).current_dir(self.0).env("PYTHONPATH", self.0.join("python"));
        command
    }

    fn run(&self, wrapper: &[&str], line: &str) {
        support::run(self.command(wrapper, line).stdout(Stdio::null()));
    }

    /// Every command writes under `out`, and starts with it empty.
    fn clean(&self) {
        let out = self.0.join("out");
        if out.exists() {
            fs::remove_dir_all(&out).unwrap();
        }
        fs::create_dir(out).unwrap();
    }

    /// How many frames `verify` plays with these arguments.
    fn frames(&self, arguments: &str) -> f64 {
        let json = support::run(&mut self.command(&[], &format!("quarterstep verify --format json {arguments}")));
        let verdict: serde_json::Value = serde_json::from_str(&json).unwrap();
        verdict["effects"].as_array().unwrap().iter().map(|effect| effect["frames"].as_f64().unwrap()).sum()
    }
}

fn hooks(bench: &Bench<'_>) {
    bench.run(&[], &format!("python3 -m pip install --target=python {}", BASELINE_PACKAGES.join(" ")));
    fs::copy(support::repository("tests/bench/baseline.py"), bench.0.join("baseline.py")).unwrap();
    let exe = Large::write(&bench.0.join("22mb.exe"), 1);
    bench.time("cp 22mb.exe out/copy.exe");
    for count in [10, 100, 1000] {
        exe.write_hooks(count, &bench.0.join(format!("{count}.yaml")), &bench.0.join(format!("{count}.txt")));
        let script = bench.time(&format!("python3 baseline.py 22mb.exe {count}.txt out/patched.exe"));
        let patch =
            bench.time(&format!("quarterstep patch 22mb.exe --rules {count}.yaml --no-verify -o out/patched.exe"));
        println!("{:>23}{:.1} times faster than the script", "", script / patch);
        bench.time(&format!("quarterstep diff 22mb.exe --rules {count}.yaml"));
        bench.time(&format!("quarterstep check {count}.yaml"));
        bench.time(&format!("quarterstep package 22mb.exe --rules {count}.yaml --no-verify -o out"));
    }
    bench.time(&format!("quarterstep inspect 22mb.exe {}", exe.sites[exe.sites.len() / 2].0));
}

fn scaling(bench: &Bench<'_>) {
    for copies in [1, 10] {
        let (exe, hooks, effects) = (format!("{}mb.exe", 22 * copies), 1000 * copies, 343 * copies as u32);
        Large::write(&bench.0.join(&exe), copies).write_hooks(
            hooks,
            &bench.0.join(format!("{hooks}.yaml")),
            &bench.0.join("unused"),
        );
        bench.time(&format!("cp {exe} out/copy.exe"));
        bench.time(&format!("quarterstep patch {exe} --rules {hooks}.yaml --no-verify -o out/patched.exe"));
        bench.time(&format!("quarterstep package {exe} --rules {hooks}.yaml --no-verify -o out"));
        inputs::write_effect_rules(&bench.0.join(format!("{effects}-effects")), effects);
        bench.time(&format!("quarterstep patch stand-in.exe --rules {effects}-effects --no-verify -o out/patched.exe"));
    }
}

fn built_in(bench: &Bench<'_>) {
    bench.time("quarterstep diff stand-in.exe");
    bench.time("quarterstep diff stand-in.exe --rules blizzard-rescale");
    bench.time("quarterstep patch stand-in.exe --no-verify -o out/patched.exe");
    bench.time("quarterstep package stand-in.exe --no-verify -o out");
    bench.time("quarterstep patch stand-in.exe -o out/patched.exe");
    bench.time("quarterstep demo --out out");
}

fn emulation(bench: &Bench<'_>) {
    let against_real_time = |frames: f64, seconds: f64| {
        println!("{:>23}{:.1} times faster than playing its {frames} frames", "", frames / SOURCE_FPS / seconds);
    };
    for arguments in ["", " --effect 144 --seeds 10"] {
        let frames = bench.frames(&format!("stand-in.exe{arguments}"));
        against_real_time(frames, bench.time(&format!("quarterstep verify stand-in.exe{arguments}")));
    }
    bench.time("quarterstep verify stand-in.exe --report out/report.html");
    fs::copy(support::game("spells", support::VARIANTS[0]), bench.0.join("spells.exe")).unwrap();
    let spells = [105, 125, 146, 147, 149, 190].map(|effect| ("spells.exe", effect));
    for (exe, effect) in [144, 2, 143, 1, 3, 185].map(|effect| ("stand-in.exe", effect)).into_iter().chain(spells) {
        // With these settings each of the harness's three trials is one plain cast.
        let plain = "--set actions=1 --set targets=1 --set casts=1 --set pause_at=0 --set freeze_at=0";
        let casts = bench.frames(&format!("{exe} --effect {effect} {plain}"));
        let seconds = bench.time(&format!("quarterstep suggest {exe} --effect {effect} -o out/rule.yaml"));
        against_real_time((casts / 3.0).round(), seconds);
    }
}

fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    for (name, section) in
        SECTIONS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|each| each == name))
    {
        println!("\n{name}: the median of {RUNS} runs, and the peak memory of one");
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        fs::copy(support::stand_in(support::VARIANTS[0]), folder.path().join("stand-in.exe")).unwrap();
        section(&Bench(folder.path()));
    }
}
