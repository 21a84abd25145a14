//! Judges `scale` by the compiler: does a patched function do what its source does with the new constant typed in?

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use quarterstep::Va;
use quarterstep::emulator::Machine;
use quarterstep::pe::Image;
use quarterstep::x86::decode;
use quarterstep::x86::function::Function;

use crate::program::plan;
use crate::support::{repository, run, sha256};

const GCC: &str = "i686-w64-mingw32-gcc";
pub const BUILDS: [(&str, &str); 6] =
    [("gcc", "-O0"), ("gcc", "-O2"), ("gcc", "-Os"), ("clang", "-O0"), ("clang", "-O2"), ("clang", "-Os")];

/// The body of a C function of `S *s`, in which `K(old, new)` marks what changes, and the keys of its `scale` lines.
#[derive(Clone)]
pub struct Case {
    pub name: String,
    pub body: String,
    pub lines: Vec<String>,
}

impl Case {
    /// One for each line of tab-separated cells: a name, a body, and `scale` lines.
    pub fn table(text: &str) -> Vec<Case> {
        let case = |row: &str| {
            let mut cells = row.split('\t').map(str::to_owned);
            Case { name: cells.next().unwrap(), body: cells.next().unwrap(), lines: cells.collect() }
        };
        text.lines().map(case).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Correct,
    /// Refused, with a line that gives the correct result when it is pasted.
    Settled,
    /// Refused, with no line to paste.
    Refused,
    /// Refused, with lines to paste of which none is correct.
    Misled,
    Wrong,
}

/// For each verdict, a description of each build that got it.
#[derive(Default)]
pub struct Tally(BTreeMap<Verdict, Vec<String>>);

impl Tally {
    pub fn count(&self, verdict: Verdict) -> usize {
        self.0.get(&verdict).map_or(0, Vec::len)
    }

    pub fn total(&self) -> usize {
        self.0.values().map(Vec::len).sum()
    }

    pub fn list(&self, verdict: Verdict) -> String {
        self.0.get(&verdict).map(|builds| builds.join("\n")).unwrap_or_default()
    }

    /// Prints the counts, and leaves the descriptions in files that start with `name`.
    pub fn report(&self, name: &str) {
        let counts: BTreeMap<_, _> = self.0.iter().map(|(verdict, builds)| (verdict, builds.len())).collect();
        let stem = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        for verdict in [Verdict::Settled, Verdict::Refused, Verdict::Misled, Verdict::Wrong] {
            fs::write(stem.with_extension(format!("{verdict:?}")), self.list(verdict)).unwrap();
        }
        println!("{name}, {} builds: {counts:?}; see {}.*", self.total(), stem.display());
    }
}

/// Builds each case in all six ways, and patches it.
pub fn judge(cases: &[Case]) -> Tally {
    let mut tally = Tally::default();
    for (cases, build) in cases.chunks(60).flat_map(|cases| BUILDS.map(|build| (cases, build))) {
        let program = Program::build(cases, build);
        for (index, case) in cases.iter().enumerate() {
            let (verdict, said) = program.verdict(index, case);
            let Case { name, body, lines } = case;
            let (code, (compiler, level)) = (program.code(index), build);
            let description = format!("{name} {compiler} {level}: {body}  {lines:?}\n    {code}\n    {said}");
            tally.0.entry(verdict).or_default().push(description);
        }
    }
    tally
}

pub struct Program {
    pub image: Image,
    pub symbols: BTreeMap<String, Va>,
}

impl Program {
    /// Holds each case twice, as `oldN` and `newN`.
    pub fn build(cases: &[Case], (compiler, level): (&str, &str)) -> Program {
        let corpus = repository("tests/rescale/corpus");
        let mut source = "#include \"object.h\"\nfloat fminf(float, float), fmaxf(float, float);\n".to_owned();
        for version in ["old", "new"] {
            writeln!(source, "#undef K\n#define K(old, new) {version}").unwrap();
            for (index, case) in cases.iter().enumerate() {
                writeln!(source, "void {version}{index}(S *s) {{ {} }}", case.body).unwrap();
            }
        }
        let inputs = [&source, compiler, level, include_str!("corpus/driver.c"), include_str!("corpus/object.h")];
        let key = sha256(inputs.concat().as_bytes());
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("judged").join(&key[..16]);
        if !folder.join("symbols").exists() {
            fs::create_dir_all(&folder).unwrap();
            fs::write(folder.join("cases.c"), source).unwrap();
            let tool = |name: &str, arguments: &str| {
                let mut command = Command::new(name);
                command.current_dir(&folder).args(arguments.split(' '));
                command
            };
            let (name, own) =
                if compiler == "gcc" { (GCC, "-fno-ipa-icf") } else { ("clang", "--target=i686-w64-mingw32") };
            run(tool(name, &format!("{own} {level} -w -c cases.c -I")).arg(&corpus));
            let link = "-O2 -ffreestanding -fno-strict-aliasing -nostdlib -Wl,-e,_start -o cases.exe cases.o";
            run(tool(GCC, link).arg(corpus.join("driver.c")));
            fs::write(folder.join("symbols"), run(&mut tool("i686-w64-mingw32-nm", "cases.exe"))).unwrap();
        }
        let symbol = |row: &str| {
            let (address, name) = row.split_once(" T _")?;
            Some((name.to_owned(), Va(u32::from_str_radix(address, 16).ok()?)))
        };
        let symbols = fs::read_to_string(folder.join("symbols")).unwrap().lines().filter_map(symbol).collect();
        let exe = folder.join("cases.exe");
        Program { image: Image::open(&exe).unwrap(), symbols }
    }

    fn code(&self, index: usize) -> String {
        let function = Function::at(&self.image, self.symbols[&format!("old{index}")]).unwrap();
        function.instructions.iter().map(decode::describe).collect::<Vec<_>>().join("; ").replace(", ", ",")
    }

    /// Whether the case, with these lines, does as its new version does.
    fn is_correct(&self, index: usize, lines: &[String]) -> quarterstep::Result<bool> {
        let plan = plan(&self.image, &format!("source_fps: 15\nscale:\n{}", lines.join("\n")), 60)?;
        let patched = Image::parse(plan.apply(&self.image)?)?;
        let mut machine = Machine::new(&patched)?;
        machine.budget = 20_000_000;
        let [old, new] = ["old", "new"]
            .map(|version| machine.call(self.symbols["trial"], &[self.symbols[&format!("{version}{index}")].0]));
        Ok(old.ok() == Some(new.expect("the case runs unpatched")))
    }

    pub fn verdict(&self, index: usize, case: &Case) -> (Verdict, String) {
        let function = self.symbols[&format!("old{index}")];
        let lines: Vec<String> = case.lines.iter().map(|keys| format!("- {{ in: {function}, {keys} }}")).collect();
        match self.is_correct(index, &lines) {
            Ok(true) => (Verdict::Correct, String::new()),
            Ok(false) => (Verdict::Wrong, String::new()),
            Err(error) => (self.paste(index, &lines, &error, MAX_PASTES), error.to_string()),
        }
    }

    /// The best that comes of pasting a line of the help over the one that was refused, and so on for the next refusal.
    fn paste(&self, index: usize, lines: &[String], error: &quarterstep::Error, pastes: u32) -> Verdict {
        let offered =
            error.help.iter().flat_map(|help| help.lines()).filter_map(|line| Some(&line[line.find("- { in:")?..]));
        let verdicts = offered.filter(|_| pastes > 0).map(|line| {
            let mut lines = lines.to_vec();
            lines[error.place.as_ref().unwrap().line - 3] = line.to_owned();
            match self.is_correct(index, &lines) {
                Ok(true) => Verdict::Settled,
                Ok(false) => Verdict::Misled,
                Err(error) => self.paste(index, &lines, &error, pastes - 1),
            }
        });
        verdicts.min().unwrap_or(Verdict::Refused)
    }
}

const MAX_PASTES: u32 = 4;
