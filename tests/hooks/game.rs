//! Small games written in assembly, and ways to patch and run them.

use std::collections::BTreeMap;

use quarterstep::emulator::{Machine, REGISTERS, Register};
use quarterstep::pe::Image;
use quarterstep::plan::{Builder, Plan};
use quarterstep::rules::{Located, Names, RuleSet, Selection, from_yaml};
use quarterstep::x86::assemble::{Scope, assemble};
use quarterstep::x86::encode::{Position, Use};
use quarterstep::x86::{Code, Label, Target};
use quarterstep::{Error, Result, Va, planner};

use crate::support::{TinyPe, check_structure};

/// Counts its runs in `[out + 4]`, and writes every register and flag.
pub const CLOBBER: &str = "inc dword [out + 4] | mov eax, 1 | mov ebx, 2 | mov ecx, 3 | mov edx, 4 | mov esi, 5 | \
                           mov edi, 6 | mov ebp, 7 | add eax, 0x7FFFFFFF | std";
pub const OTHER_BASE: Va = Va(0x1230_0000);

/// An exe whose labels are its symbols. `value` holds 7, and `out` is 256 bytes of zeros.
pub struct Game {
    pub image: Image,
    pub names: Names,
    symbols: BTreeMap<String, Va>,
}

/// In all assembly here, ` | ` separates lines.
fn lines(text: &str) -> String {
    text.replace(" | ", "\n")
}

impl Game {
    pub fn new(text: &str) -> Game {
        Game::build(text, true)
    }

    pub fn build(text: &str, relocatable: bool) -> Game {
        let text = lines(text);
        let labels: Vec<_> = text.lines().filter_map(|line| Some(line.split_once(": ")?.0.trim())).collect();
        let mut symbols =
            BTreeMap::from([("value".to_owned(), TinyPe::DATA), ("out".to_owned(), TinyPe::DATA + 0x100)]);
        let mut names = Names::default();
        symbols.iter().for_each(|(name, &address)| names.define_symbol(name, address));
        let scope = Scope { names: &names, image: None, places: &[] };
        let code = assemble(&format!("{text}\nglobal {}", labels.join(", ")), &scope).unwrap();
        let mut object = code.encode(Position::Game(TinyPe::CODE)).unwrap();
        let place = |label: &Label| TinyPe::CODE + object.labels[label];
        let mut relocations = Vec::new();
        for reference in &object.references {
            let at = TinyPe::CODE + reference.offset;
            let target = match &reference.target {
                Target::Game(address) => *address,
                Target::Label(label, past) => place(label) + past.cast_unsigned(),
            };
            relocations.extend((reference.used_as != Use::Branch).then_some(at));
            let value = if reference.used_as == Use::Branch { target - (at + 4) } else { target.0 };
            object.bytes[reference.offset as usize..][..4].copy_from_slice(&value.to_le_bytes());
        }
        symbols.extend(labels.iter().map(|&name| (name.to_owned(), place(&Label::Global(name.into())))));
        symbols.iter().for_each(|(name, &address)| names.define_symbol(name, address));

        // The pointer after `value` makes sure that there is a relocation.
        let data = [7, TinyPe::DATA.0].map(u32::to_le_bytes).concat();
        relocations.push(TinyPe::DATA + 4);
        let exe = TinyPe::new(&object.bytes).data(&data);
        Game { image: if relocatable { exe.relocations(&relocations) } else { exe }.image(), names, symbols }
    }

    pub fn at(&self, label: &str) -> Va {
        self.symbols[label]
    }

    pub fn code(&self, text: &str) -> Code {
        Builder::new(&self.image, 60).assemble(&self.names, &lines(text)).unwrap()
    }

    /// The plan of what `edit` asks for.
    pub fn plan(&self, edit: impl FnOnce(&mut Builder<'_>) -> Result<()>) -> Result<Plan> {
        let mut builder = Builder::new(&self.image, 60);
        begin(&mut builder, "first");
        edit(&mut builder)?;
        builder.finish()
    }

    #[track_caller]
    pub fn edited(&self, edit: impl FnOnce(&mut Builder<'_>) -> Result<()>) -> Patched<'_> {
        self.apply(self.plan(edit).unwrap_or_else(|error| panic!("{error}")))
    }

    /// The plan of a rule called `rule.yaml`, whose text starts with `yaml`.
    pub fn plan_rule(&self, yaml: &str) -> Result<Plan> {
        let symbols: Vec<_> = self.symbols.iter().map(|(name, address)| format!("{name}: {address}")).collect();
        let text = format!("{}\nsource_fps: 15\nsymbols: {{ {} }}", yaml.replace(" | ", "\\n"), symbols.join(", "));
        plan_rule(&self.image, &text)
    }

    #[track_caller]
    pub fn patched(&self, yaml: &str) -> Patched<'_> {
        self.apply(self.plan_rule(yaml).unwrap_or_else(|error| panic!("{error}")))
    }

    #[track_caller]
    pub fn refusal(&self, yaml: &str) -> Error {
        let error = self.plan_rule(yaml).map(drop).expect_err(yaml);
        assert!(error.place.is_some() && error.help.is_some(), "{error}");
        error
    }

    pub fn stock(&self) -> Patched<'_> {
        self.apply(Plan::default())
    }

    /// Also checks that the plan accounts for every byte of the game that changes.
    pub fn apply(&self, plan: Plan) -> Patched<'_> {
        let bytes = plan.apply(&self.image).unwrap();
        check_structure(&bytes);
        let image = Image::parse(bytes).unwrap();
        for start in [TinyPe::CODE, TinyPe::DATA] {
            let mut expected = self.image.bytes_from(start).to_vec();
            for edit in plan.edits.iter().filter(|edit| (start..start + 0xF000).contains(&edit.address)) {
                let place = &mut expected[(edit.address - start) as usize..][..edit.old.len()];
                assert_eq!(place, edit.old);
                place.copy_from_slice(&edit.new);
            }
            assert!(image.bytes_from(start) == expected, "bytes outside the plan have changed");
        }
        Patched { game: self, plan, image }
    }
}

pub fn plan_rule(image: &Image, text: &str) -> Result<Plan> {
    let selection = Selection { rules: Vec::new(), without: Vec::new(), fps: 60 };
    planner::plan(&RuleSet::load_with(&selection, &[("rule.yaml", text)], image)?, image)
}

pub fn begin(builder: &mut Builder<'_>, rule: &str) {
    let name: Located<String> = from_yaml(&format!("{rule}.yaml"), rule).unwrap();
    builder.begin(rule, "test", &name.origin);
}

pub struct Patched<'a> {
    game: &'a Game,
    pub plan: Plan,
    pub image: Image,
}

/// What a call leaves behind.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub eax: u32,
    /// The other general registers, and the flags.
    pub registers: Vec<u32>,
    pub out: Vec<u32>,
}

impl Patched<'_> {
    /// Calls `main`. A relocatable exe is loaded at another base.
    #[track_caller]
    pub fn run(&self, arguments: &[u32]) -> Outcome {
        let base = if self.image.relocations().is_empty() { TinyPe::BASE } else { OTHER_BASE };
        self.run_in(&mut Machine::at_base(&self.image, base).unwrap(), base - TinyPe::BASE, arguments)
    }

    #[track_caller]
    pub fn run_in(&self, machine: &mut Machine<'_>, shift: u32, arguments: &[u32]) -> Outcome {
        machine.budget = 50_000_000;
        for (seed, (_, register)) in (1..).zip(REGISTERS) {
            machine.set_register(register, seed * 0x0101_0101);
        }
        let eax = machine.call(self.game.at("main") + shift, arguments).unwrap_or_else(|fault| panic!("{fault:?}"));
        let registers = REGISTERS[1..].iter().map(|it| it.1).chain([Register::EFLAGS]).map(|it| machine.register(it));
        let out = (0..16).map(|index| machine.read_u32(self.game.at("out") + shift + 4 * index).unwrap());
        Outcome { eax, registers: registers.collect(), out: out.collect() }
    }

    /// Checks that it does what the stock game does, but for counting in `[out + 4]`. Gives that count.
    #[track_caller]
    pub fn runs_of_hook(&self, arguments: &[u32]) -> u32 {
        let mut outcome = self.run(arguments);
        let runs = std::mem::take(&mut outcome.out[1]);
        assert_eq!(outcome, self.game.stock().run(arguments));
        runs
    }
}

/// A rule with one hook that runs [`CLOBBER`].
pub fn clobbering(place: &str) -> String {
    format!("hooks: [{{ {place}, asm: \"{CLOBBER}\" }}]")
}

#[track_caller]
pub fn assert_says(error: &Error, parts: &[&str]) {
    let text = error.to_string();
    assert!(parts.iter().all(|part| text.contains(part)), "{text}\ndoes not say {parts:?}");
}
