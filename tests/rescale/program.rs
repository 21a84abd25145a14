//! Small C programs, and ways to patch them and compare their functions.

use quarterstep::emulator::{Machine, Register};
use quarterstep::pe::Image;
use quarterstep::plan::Plan;
use quarterstep::rules::{RuleSet, Selection};
use quarterstep::{Error, Result, Va, planner};

use crate::support::{Program, check_structure, compile_c};

/// Patched programs are loaded here, so that a missing relocation shows.
const BASE: Va = Va(0x1230_0000);

const PRELUDE: &str = "
typedef struct {
    int i, j;
    unsigned u;
    short s, t;
    unsigned short w;
    signed char b;
    unsigned char y;
    float f, g, h;
    double d, e;
    int given, more;
    float given_float, spare;
    double given_double;
} Thing;
Thing *current;
int global;
int roll(void) { return current->u = current->u * 0x343FD + 0x269EC3, current->u >> 16 & 0x7FFF; }
void give(int value) { current->given = value; }
void give_two(int value, int more) { current->given = value, current->more += more; }
void __fastcall give_fast(int value) { current->given = value; }
void __stdcall give_popping(int value) { current->given = value; }
void give_float(float value) { current->given_float = value; }
void give_double(double value) { current->given_double = value; }
#ifdef __clang__
#define SSE __attribute__((target(\"sse2\")))
#else
#define SSE __attribute__((target(\"sse2,fpmath=sse\")))
#endif
int main(void) { return 0; }
";
const THING: &str = "{ size: 72, fields: { i: i32 at 0, j: i32 at 4, u: u32 at 8, s: i16 at 12, t: i16 at 14, \
                     w: u16 at 16, b: i8 at 18, y: u8 at 19, f: f32 at 20, g: f32 at 24, d: f64 at 32 } }";
pub const THING_SIZE: u32 = 72;

pub struct Built {
    program: Program,
    pub image: Image,
}

impl Built {
    /// Builds `source` after a prelude that defines `Thing` and some functions to call.
    pub fn new(source: &str, variant: &str) -> Built {
        let program = compile_c(&format!("{PRELUDE}{source}"), variant);
        Built { image: Image::open(&program.exe).unwrap(), program }
    }

    pub fn exe(&self) -> &std::path::Path {
        &self.program.exe
    }

    pub fn map(&self) -> &std::path::Path {
        &self.program.map
    }

    /// A rule file for a 15 fps game that has `keys` and knows the program's names.
    pub fn rule(&self, keys: &str) -> String {
        let used =
            self.program.symbols.iter().filter(|(name, _)| !name.starts_with(['_', '.']) && keys.contains(*name));
        let symbols: Vec<_> = used.map(|(name, address)| format!("{name}: {address}")).collect();
        format!("{keys}\nsource_fps: 15\nstructs: {{ Thing: {THING} }}\nsymbols: {{ {} }}\n", symbols.join(", "))
    }

    pub fn plan(&self, keys: &str, ratio: u32) -> Result<Plan> {
        plan(&self.image, &self.rule(keys), 15 * ratio)
    }

    #[track_caller]
    pub fn patched(&self, keys: &str, ratio: u32) -> Image {
        self.apply(&self.plan(keys, ratio).unwrap_or_else(|error| panic!("{error}")))
    }

    pub fn apply(&self, plan: &Plan) -> Image {
        let bytes = plan.apply(&self.image).unwrap();
        check_structure(&bytes);
        Image::parse(bytes).unwrap()
    }

    #[track_caller]
    pub fn refusal(&self, keys: &str) -> Error {
        let error = self.plan(keys, 4).map(drop).expect_err(keys);
        assert!(error.place.is_some() && error.help.is_some(), "{error}");
        error
    }

    pub fn run<'a>(&'a self, image: &'a Image) -> Run<'a> {
        let mut machine = Machine::at_base(image, BASE).unwrap();
        machine.budget = 1 << 32;
        let thing = machine.allocate(THING_SIZE).unwrap();
        let mut run = Run { built: self, machine, thing };
        run.machine.write_u32(run.at("current"), thing.0).unwrap();
        run
    }
}

pub fn plan(image: &Image, rule: &str, fps: u32) -> Result<Plan> {
    let selection = Selection { rules: Vec::new(), without: Vec::new(), fps };
    planner::plan(&RuleSet::load_with(&selection, &[("rule.yaml", rule)], image)?, image)
}

/// A program in the emulator.
pub struct Run<'a> {
    built: &'a Built,
    pub machine: Machine<'a>,
    /// What `current` points to.
    pub thing: Va,
}

impl Run<'_> {
    pub fn at(&self, symbol: &str) -> Va {
        BASE + (self.built.program.symbol(symbol) - self.built.image.range().start)
    }

    #[track_caller]
    pub fn call(&mut self, function: &str, arguments: &[u32]) -> u32 {
        self.machine.call(self.at(function), arguments).unwrap_or_else(|fault| panic!("{function}: {fault:?}"))
    }

    /// All that `int function(Thing *, int)` does to `input`.
    fn outcome(&mut self, function: &str, input: &Input) -> Outcome {
        const KEPT: [Register; 4] = [Register::EBX, Register::ESI, Register::EDI, Register::EBP];
        self.machine.write(self.thing, &input.thing).unwrap();
        self.machine.write_u32(self.at("global"), input.argument).unwrap();
        KEPT.into_iter().zip(1..).for_each(|(register, value)| self.machine.set_register(register, value));
        let result = self.call(function, &[self.thing.0, input.argument]);
        assert_eq!(KEPT.map(|register| self.machine.register(register)), [1, 2, 3, 4], "{function}");
        let thing = self.machine.read(self.thing, THING_SIZE).unwrap();
        let word = |at: usize| u32::from_le_bytes(*thing[at..].first_chunk().unwrap());
        let single = |at| f64::from(f32::from_bits(word(at)));
        let double = |at: usize| f64::from_le_bytes(*thing[at..].first_chunk().unwrap());
        let global = self.machine.read_u32(self.at("global")).unwrap();
        Outcome {
            integers: [0, 4, 8, 12, 16, 48, 52].map(word).into_iter().chain([result, global]).collect(),
            floats: [20, 24, 28, 56].map(single).into_iter().chain([32, 40, 64].map(double)).collect(),
        }
    }

    /// The first of `inputs` on which two functions disagree.
    pub fn difference(&mut self, first: &str, second: &str, inputs: &[Input]) -> Option<String> {
        inputs.iter().find_map(|input| {
            let (ours, theirs) = (self.outcome(first, input), self.outcome(second, input));
            let close = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-6 * a.abs().max(1.0);
            let agree = ours.integers == theirs.integers && ours.floats.iter().zip(&theirs.floats).all(close);
            (!agree).then(|| format!("given {:x?}\n   {ours:x?}\n   {theirs:x?}", &input.thing[..20]))
        })
    }
}

#[derive(Debug)]
struct Outcome {
    integers: Vec<u32>,
    floats: Vec<f64>,
}

pub struct Input {
    thing: Vec<u8>,
    argument: u32,
}

/// Things whose fields all hold one value, for each value that thresholds lie among and each extreme, and then
/// things with fields of random sizes.
pub fn inputs() -> Vec<Input> {
    let mut random = fastrand::Rng::with_seed(15);
    let extremes = [i32::MIN, i32::MAX - 8, -32768, 32760, -128, 255, 65535, -1];
    let uniform = (-24..=210).chain(extremes).map(|value| [value; 9]);
    let mixed: Vec<[i32; 9]> = (0..160).map(|_| std::array::from_fn(|_| random.i32(..) >> random.u32(..28))).collect();
    let input = |[i, j, u, s, t, w, b, y, argument]: [i32; 9]| {
        let mut thing = [i, j, u].map(i32::to_le_bytes).concat();
        thing.extend([s, t, w].map(|value| (value as i16).to_le_bytes()).concat());
        thing.extend([b as u8, y as u8]);
        thing.extend([s, t, w].map(|value| f32::from(value as i16).to_le_bytes()).concat());
        thing.extend([s, t].map(|value| f64::from(value as i16).to_le_bytes()).concat());
        thing.resize(THING_SIZE as usize, 0);
        Input { thing, argument: argument as u32 }
    };
    uniform.chain(mixed).map(input).collect()
}

/// A function, the rule lines for it, and the same function as it should be afterwards.
#[derive(Clone)]
pub struct Case {
    /// A definition in C of `int NAME(Thing *p, int a)`.
    pub old: String,
    pub new: String,
    /// The keys of each line, with ` | ` between lines.
    pub lines: String,
}

impl Case {
    /// `body` has `«old→new»` wherever it changes.
    pub fn new(body: &str, lines: &str) -> Case {
        let version = |side: usize| {
            let parts = body.split(['«', '»']).enumerate();
            let body: String =
                parts.map(|(at, part)| if at % 2 == 0 { part } else { part.split('→').nth(side).unwrap() }).collect();
            let (attribute, body) = body.strip_prefix("SSE").map_or(("", body.as_str()), |rest| ("SSE ", rest));
            format!("{attribute}int NAME(Thing *p, int a) {{ {body}; return 0; }}\n")
        };
        Case { old: version(0), new: version(1), lines: lines.to_owned() }
    }
}

/// Checks that each case differs from its new version until it is patched, and then does not. Gives the failures.
pub fn failures(cases: &[Case], variant: &str, ratio: u32) -> Vec<String> {
    let named = |index, case: &Case| {
        case.old.replace("NAME", &format!("old{index}_")) + &case.new.replace("NAME", &format!("new{index}_"))
    };
    let built =
        Built::new(&cases.iter().enumerate().map(|(index, case)| named(index, case)).collect::<String>(), variant);
    let lines = |index: usize| -> String {
        cases[index].lines.split(" | ").map(|keys| format!("\n  - {{ in: old{index}_, {keys} }}")).collect()
    };
    let mut failures = Vec::new();
    let mut fail = |index: usize, what: String| {
        let (case, exe) = (&cases[index], built.exe().display());
        failures.push(format!("{variant} x{ratio}, {}old{index}_ in {exe}: {}\n   {what}", case.old, case.lines));
    };
    let mut planned: Vec<usize> = (0..cases.len()).collect();
    let plan_of = |indices: &[usize]| {
        built.plan(&format!("scale:{}", indices.iter().map(|&index| lines(index)).collect::<String>()), ratio)
    };
    let plan = plan_of(&planned).unwrap_or_else(|_| {
        planned.retain(|&index| plan_of(&[index]).map_err(|error| fail(index, error.to_string())).is_ok());
        plan_of(&planned).unwrap()
    });
    let (patched, inputs) = (built.apply(&plan), inputs());
    let (mut stock, mut run) = (built.run(&built.image), built.run(&patched));
    for index in planned {
        let (old, new) = (format!("old{index}_"), format!("new{index}_"));
        if stock.difference(&old, &new, &inputs).is_none() {
            fail(index, "the inputs do not tell the two versions apart".to_owned());
        }
        if let Some(difference) = run.difference(&old, &new, &inputs) {
            fail(index, difference);
        }
    }
    failures
}

#[track_caller]
pub fn assert_none(failures: &[String]) {
    assert!(failures.is_empty(), "{} failed:\n{}", failures.len(), failures.join("\n"));
}

#[track_caller]
pub fn assert_says(error: &Error, parts: &[&str]) {
    let text = error.to_string();
    assert!(parts.iter().all(|part| text.contains(part)), "{text}\ndoes not say {parts:?}");
}
