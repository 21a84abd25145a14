//! Compiles the harness's steps and formulas.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexSet;

use crate::emulator::REGISTERS;
use crate::expr::{Expr, Scalar, Statement, argument_number};
use crate::rules::harness::{Step, Steps};
use crate::rules::{Formula, Located, Named, Names, Parsed};
use crate::{Error, Result};

/// A variable compiles to a load from here upwards, where no memory can be, so that no name is looked up in a run.
pub const VARIABLES: u32 = 0xFFFF_0000;
const FUNCTIONS: [&str; 5] = ["min", "max", "round", "sin", "cos"];
/// Each command, its least number of arguments, and whether it runs the game's code.
const COMMANDS: [(&str, Command, usize, bool); 7] = [
    ("call", Command::Call, 1, true),
    ("method", Command::Method, 2, true),
    ("run", Command::Run, 1, true),
    ("enter", Command::Enter, 1, true),
    ("resume", Command::Resume, 1, true),
    ("allocate", Command::Allocate, 1, false),
    ("clear", Command::Clear, 2, false),
];

/// A variable's number.
pub type Slot = usize;
/// Compiled steps.
pub type Script = Vec<Action>;

/// A compiled step.
pub struct Action {
    pub text: String,
    pub statement: Statement,
    /// The statement's target, if it is a variable.
    pub variable: Option<Slot>,
    pub command: Option<(Command, Vec<Expr>)>,
    pub routine: Option<Arc<Script>>,
    pub repeat: Option<(Slot, Expr, Expr)>,
    runs_code: bool,
}

#[derive(Clone, Copy)]
pub enum Command {
    Call,
    Method,
    Run,
    Enter,
    Resume,
    Allocate,
    Clear,
}

/// Gives names their meaning.
pub struct Compiler<'a> {
    names: &'a Names,
    /// Every variable, by slot.
    pub variables: IndexSet<String>,
    routines: HashMap<&'a str, Arc<Script>>,
}

impl<'a> Compiler<'a> {
    pub fn new(names: &'a Names, built_in: &[&str]) -> Compiler<'a> {
        let variables = built_in.iter().chain([&Step::DISCARD]).map(|&name| name.to_owned()).collect();
        Compiler { names, variables, routines: HashMap::new() }
    }

    /// Makes `name` a variable.
    pub fn declare(&mut self, name: &str) -> Result<Slot> {
        if !self.variables.contains(name) && (self.names.find(name).is_some() || is_machine_name(name)) {
            return Err(Error::invalid(format!("`{name}` already means something, so it cannot be a variable"))
                .help(format!("choose another name, or write `u32[{name}]` for the memory there")));
        }
        Ok(self.variables.insert_full(name.to_owned()).0)
    }

    /// Declares whatever `steps` assign to.
    pub fn declare_assigned(&mut self, steps: &Steps) -> Result<()> {
        for step in steps {
            let assigned = if let Expr::Name(name) = &step.statement.target { Some(name) } else { None };
            for name in assigned.into_iter().chain(step.repeat.as_ref().map(|(counter, ..)| counter)) {
                self.declare(name).map_err(|error| step.blame(error))?;
            }
        }
        Ok(())
    }

    /// Compiles routines, each of which may call those before it.
    pub fn define_routines(&mut self, routines: &'a Named<Steps>) -> Result<()> {
        for (name, steps) in routines.iter() {
            let script = self.script(steps)?;
            self.routines.insert(name, Arc::new(script));
        }
        Ok(())
    }

    pub fn formula(&self, formula: &Formula) -> Result<Expr> {
        self.expression(formula).map_err(|error| formula.blame(error))
    }

    pub fn optional(&self, formula: &Option<Formula>) -> Result<Option<Expr>> {
        formula.as_ref().map(|formula| self.formula(formula)).transpose()
    }

    pub fn script(&self, steps: &Steps) -> Result<Script> {
        steps.iter().map(|step| self.action(step).map_err(|error| step.blame(error))).collect()
    }

    /// Compiles steps that run while the game's code does.
    pub fn probe_script(&self, steps: &Steps) -> Result<Script> {
        let script = self.script(steps)?;
        match script.iter().position(|action| action.runs_code) {
            Some(index) => Err(steps[index].blame(
                Error::invalid("a function's steps cannot call the game")
                    .help("note it in a variable, and make the call under `tick`"),
            )),
            None => Ok(script),
        }
    }

    fn expression(&self, expr: &Expr) -> Result<Expr> {
        let is_function = |callee: &Expr| FUNCTIONS.iter().any(|name| *callee == Expr::name(name));
        if expr.any(&|part| matches!(part, Expr::Call(callee, _) if !is_function(callee))) {
            return Err(Error::invalid(format!("only {} can be called inside a formula", FUNCTIONS.join(", ")))
                .help("give the call a step of its own, like `result = Function(1)`"));
        }
        expr.substitute(&mut |name| match self.variables.get_index_of(name) {
            Some(slot) => Ok(Expr::Load(Scalar::F64, Box::new(Expr::Int(i64::from(VARIABLES) + slot as i64)))),
            None if is_machine_name(name) || FUNCTIONS.contains(&name) => Ok(Expr::name(name)),
            None => self.names.lookup(name, self.variables.iter().map(String::as_str)),
        })
    }

    fn action(&self, step: &Located<Parsed<Step>>) -> Result<Action> {
        let Statement { target, assign, value, condition } = &step.statement;
        let variable = if let Expr::Name(name) = target { self.variables.get_index_of(name) } else { None };
        let target = self.expression(target)?;
        if !matches!(target, Expr::Load(..)) {
            return Err(Error::invalid("only a variable or memory can be assigned to").help("write `u32[address] = 1`"));
        }
        let condition = condition.as_ref().map(|condition| self.expression(condition)).transpose()?;
        let repeat = step.repeat.as_ref().map(|(counter, first, last)| {
            let slot = self.variables.get_index_of(counter).expect("counters are declared first");
            Ok((slot, self.expression(first)?, self.expression(last)?))
        });
        let mut action = Action {
            text: step.text.clone(),
            statement: Statement { target, assign: *assign, value: Expr::Int(0), condition },
            variable,
            command: None,
            routine: None,
            repeat: repeat.transpose()?,
            runs_code: false,
        };
        let (name, arguments) = match value {
            Expr::Call(callee, arguments) if !FUNCTIONS.contains(&callee.to_string().as_str()) => {
                (callee.to_string(), arguments)
            }
            _ => {
                action.statement.value = self.expression(value)?;
                return Ok(action);
            }
        };
        let mut arguments = arguments.iter().map(|argument| self.expression(argument)).collect::<Result<Vec<_>>>()?;
        // A game may have a function of its own by one of these names.
        let is_the_games = ["enter", "resume"].contains(&name.as_str()) && self.names.find(&name).is_some();
        if let Some(routine) = self.routines.get(name.as_str()).filter(|_| arguments.is_empty()) {
            action.runs_code = routine.iter().any(|action| action.runs_code);
            action.routine = Some(routine.clone());
        } else if let Some(&(_, command, least, runs_code)) =
            COMMANDS.iter().find(|(known, ..)| *known == name && !is_the_games)
        {
            if arguments.len() < least {
                return Err(Error::invalid(format!("`{name}` needs {least} or more arguments")).help("add them"));
            }
            (action.command, action.runs_code) = (Some((command, arguments)), runs_code);
        } else {
            let known = self.routines.keys().copied().chain(COMMANDS.map(|(name, ..)| name));
            arguments.insert(0, self.names.lookup(&name, known)?);
            (action.command, action.runs_code) = (Some((Command::Call, arguments)), true);
        }
        Ok(action)
    }
}

fn is_machine_name(name: &str) -> bool {
    REGISTERS.iter().any(|(register, _)| *register == name) || argument_number(name).is_some()
}
