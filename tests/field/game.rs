//! Patches a small C program, whose functions and globals are the rule's symbols, and runs it under Wine.

use quarterstep::pe::Image;
use quarterstep::rules::{RuleSet, Selection};
use quarterstep::{Result, Va};

use crate::support::{Program, compile_c};

pub struct Game {
    pub program: Program,
    pub stock: Image,
}

impl Game {
    pub fn new(source: &str, variant: &str) -> Game {
        let program = compile_c(&format!("int printf(const char *, ...);\n{source}"), variant);
        Game { stock: Image::open(&program.exe).unwrap(), program }
    }

    /// The `texts` as rules. Each is given the symbols that it names.
    pub fn rules(&self, fps: u32, texts: &[&str]) -> Result<RuleSet> {
        let with_symbols = |(index, text): (usize, &&str)| {
            let is_named = |(name, _): &(&String, &Va)| {
                text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|it| it == *name)
            };
            let symbols: Vec<_> =
                self.program.symbols.iter().filter(is_named).map(|(name, at)| format!("{name}: {at}")).collect();
            (format!("rule{index}.yaml"), format!("{text}\nsymbols: {{ {} }}", symbols.join(", ")))
        };
        let files: Vec<_> = texts.iter().enumerate().map(with_symbols).collect();
        let files: Vec<_> = files.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect();
        RuleSet::load_with(&Selection { rules: Vec::new(), without: Vec::new(), fps }, &files, &self.stock)
    }

    /// The lines that it prints when patched.
    pub fn play(&self, fps: u32, texts: &[&str]) -> Vec<String> {
        let rules = self.rules(fps, texts).unwrap_or_else(|error| panic!("{error}"));
        crate::play(&crate::patch(&self.stock, &rules), "").lines().map(|line| line.trim().to_owned()).collect()
    }

    /// The address of each call of `callee` in `caller`.
    pub fn calls(&self, caller: &str, callee: &str) -> Vec<Va> {
        let function = quarterstep::x86::function::Function::at(&self.stock, self.program.symbol(caller)).unwrap();
        function.calls().filter(|&(_, to)| to == self.program.symbol(callee)).map(|(at, _)| at).collect()
    }
}
