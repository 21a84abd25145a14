//! Compiles and runs the harness's steps and formulas.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexSet;

use crate::emulator::{Machine, REGISTERS, Register};
use crate::expr::{Assign, Env, Expr, Op, Scalar, Statement, Value};
use crate::rules::harness::{Step, Steps};
use crate::rules::{Formula, Located, Named, Names, Parsed};
use crate::{Error, Result, Va};

/// A variable compiles to a load from here upwards, where no memory can be, so that no name is looked up in a run.
const VARIABLES: u32 = 0xFFFF_0000;
const FUNCTIONS: [&str; 5] = ["min", "max", "round", "sin", "cos"];
/// Each command, its least number of arguments, and whether it runs the game's code.
const COMMANDS: [(&str, Command, usize, bool); 5] = [
    ("call", Command::Call, 1, true),
    ("method", Command::Method, 2, true),
    ("run", Command::Run, 1, true),
    ("allocate", Command::Allocate, 1, false),
    ("clear", Command::Clear, 2, false),
];
/// The most steps that one list may run, loops and routines included.
const MOST_STEPS: u32 = 1_000_000;
/// What the registers that a function must preserve hold when the harness calls it.
const PRESERVED: [(Register, u32); 4] = [
    (Register::EBX, 0x0B0B_0B0B),
    (Register::EBP, 0x0C0C_0C0C),
    (Register::ESI, 0x0D0D_0D0D),
    (Register::EDI, 0x0E0E_0E0E),
];

/// A variable's number.
pub type Slot = usize;
/// Compiled steps.
pub type Script = Vec<Action>;

/// A compiled step.
pub struct Action {
    text: String,
    statement: Statement,
    /// The statement's target, if it is a variable.
    variable: Option<Slot>,
    command: Option<(Command, Vec<Expr>)>,
    routine: Option<Arc<Script>>,
    repeat: Option<(Slot, Expr, Expr)>,
    runs_code: bool,
}

#[derive(Clone, Copy)]
enum Command {
    Call,
    Method,
    Run,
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
        if let Some(routine) = self.routines.get(name.as_str()).filter(|_| arguments.is_empty()) {
            action.runs_code = routine.iter().any(|action| action.runs_code);
            action.routine = Some(routine.clone());
        } else if let Some(&(_, command, least, runs_code)) = COMMANDS.iter().find(|(known, ..)| *known == name) {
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
    REGISTERS.iter().any(|(register, _)| *register == name)
        || name.strip_prefix("arg").is_some_and(|digits| digits.parse::<u8>().is_ok())
}

/// The registers that a call left, apart from those that a function may change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Return {
    /// The function or call site.
    pub from: Va,
    /// Each register's name and value.
    pub registers: [(&'static str, u32); 8],
}

impl Return {
    fn of(machine: &Machine<'_>, from: Va) -> Return {
        let [_, _, _, ebx, esp, ebp, esi, edi] = REGISTERS.map(|(name, register)| (name, machine.register(register)));
        let direction = ("the direction flag", machine.register(Register::EFLAGS) >> 10 & 1);
        let x87_control = ("the x87 control word", machine.register(Register::FPCW));
        let x87_top = ("the x87 stack's top", machine.register(Register::FPSW) >> 11 & 7);
        Return { from, registers: [ebx, esp, ebp, esi, edi, direction, x87_control, x87_top] }
    }
}

/// The values of one run's variables.
pub struct Variables(Vec<Cell<Value>>);

/// What formulas see: the variables, over a machine or an image.
struct Scope<'a>(&'a Variables, &'a dyn Env);

impl Variables {
    pub fn new(count: usize) -> Variables {
        Variables(vec![Cell::new(Value::Int(0)); count])
    }

    pub fn get(&self, slot: Slot) -> Value {
        self.0[slot].get()
    }

    pub fn set(&self, slot: Slot, value: Value) {
        self.0[slot].set(value);
    }

    pub fn set_number(&self, slot: Slot, number: u32) {
        self.set(slot, Va(number).into());
    }

    pub fn eval(&self, expr: &Expr, env: &dyn Env) -> Result<Value> {
        expr.eval(&Scope(self, env))
    }

    pub fn address(&self, expr: &Expr, env: &dyn Env) -> Result<Va> {
        self.eval(expr, env).map(Value::address)
    }

    /// Whether a condition holds. One that is left out does.
    pub fn holds(&self, condition: &Option<Expr>, env: &dyn Env) -> Result<bool> {
        condition.as_ref().map_or(Ok(true), |condition| self.eval(condition, env).map(Value::is_true))
    }

    /// Runs `script`, and gives the registers after each of its calls to the game.
    pub fn run(&self, script: &[Action], machine: &mut Machine<'_>) -> Result<Vec<Return>> {
        let mut run = Run { variables: self, machine, steps: 0, returns: Vec::new() };
        run.script(script)?;
        Ok(run.returns)
    }
}

impl Env for Scope<'_> {
    fn name(&self, name: &str) -> Result<Value> {
        self.1.name(name)
    }

    fn load(&self, scalar: Scalar, address: Va) -> Result<Value> {
        let slot = address.0.wrapping_sub(VARIABLES) as Slot;
        if matches!(scalar, Scalar::F64) && slot < self.0.0.len() {
            Ok(self.0.get(slot))
        } else {
            self.1.load(scalar, address)
        }
    }

    fn call(&self, function: &Expr, arguments: &[Value]) -> Result<Value> {
        let name = if let Expr::Name(name) = function { name.as_str() } else { "" };
        match (name, arguments) {
            ("min", &[a, b]) => Ok(if a.float() <= b.float() { a } else { b }),
            ("max", &[a, b]) => Ok(if a.float() >= b.float() { a } else { b }),
            ("round", [x]) => Ok(Value::Int(x.int())),
            ("sin", [x]) => Ok(Value::Float(x.float().sin())),
            ("cos", [x]) => Ok(Value::Float(x.float().cos())),
            _ => Err(Error::invalid(format!("`{function}` does not take {} arguments", arguments.len()))),
        }
    }
}

struct Run<'r, 'a> {
    variables: &'r Variables,
    machine: &'r mut Machine<'a>,
    steps: u32,
    returns: Vec<Return>,
}

impl Run<'_, '_> {
    fn script(&mut self, script: &[Action]) -> Result<()> {
        for action in script {
            let Some((counter, first, last)) = &action.repeat else {
                self.action(action)?;
                continue;
            };
            for value in self.eval(first)?.int()..=self.eval(last)?.int() {
                self.variables.set(*counter, Value::Int(value));
                self.action(action)?;
            }
        }
        Ok(())
    }

    fn eval(&self, expr: &Expr) -> Result<Value> {
        self.variables.eval(expr, self.machine)
    }

    fn action(&mut self, action: &Action) -> Result<()> {
        match self.attempt(action) {
            Ok(Some(routine)) => self.script(routine),
            Ok(None) => Ok(()),
            Err(error) => Err(Error::refused(format!("{}, in the step `{}`", error.message, action.text))),
        }
    }

    /// Does the action, or gives the routine that is to run.
    fn attempt<'s>(&mut self, action: &'s Action) -> Result<Option<&'s Script>> {
        self.steps += 1;
        if self.steps > MOST_STEPS {
            return Err(Error::invalid(format!("the limit of {MOST_STEPS} steps is passed")));
        }
        let Statement { target, assign, value, condition } = &action.statement;
        if let Some(condition) = condition
            && !self.eval(condition)?.is_true()
        {
            return Ok(None);
        }
        let value = match (&action.routine, &action.command) {
            (Some(routine), _) => return Ok(Some(routine)),
            (_, Some((command, arguments))) => Va(self.command(*command, arguments)?).into(),
            _ => self.eval(value)?,
        };
        let value = match assign {
            Assign::Set => value,
            Assign::Add => Op::Add.apply(self.eval(target)?, value)?,
            Assign::Sub => Op::Sub.apply(self.eval(target)?, value)?,
        };
        match (action.variable, target) {
            (Some(slot), _) => self.variables.set(slot, value),
            (_, Expr::Load(scalar, address)) => {
                self.machine.write(self.eval(address)?.address(), &scalar.bytes(value))?
            }
            _ => unreachable!("targets are checked when they are compiled"),
        }
        Ok(None)
    }

    fn command(&mut self, command: Command, arguments: &[Expr]) -> Result<u32> {
        let word = |argument| {
            self.eval(argument).map(|value| match value {
                Value::Int(number) => number.cast_unsigned(),
                Value::Float(number) => (number as f32).to_bits(),
            })
        };
        let words = arguments.iter().map(word).collect::<Result<Vec<_>>>()?;
        let (first, machine) = (Va(words[0]), &mut *self.machine);
        let (this, pushed) = match command {
            Command::Allocate => return machine.allocate(first.0).map(|address| address.0),
            Command::Clear => return machine.clear(first, words[1]).map(|()| 0),
            Command::Method => (words[1], &words[2..]),
            Command::Call | Command::Run => (0, &words[1..]),
        };
        // Games read locals that they never set, so both runs must find the same ones.
        let stack = machine.stack();
        machine.clear(stack.start, stack.end - stack.start)?;
        for (register, value) in
            [(Register::EAX, 0), (Register::ECX, this), (Register::EDX, 0)].iter().chain(&PRESERVED)
        {
            machine.set_register(*register, *value);
        }
        let result = match command {
            Command::Run => machine.run_call_site(first, pushed),
            _ => machine.call(first, pushed),
        };
        let result = result.map_err(|fault| Error::refused(fault.to_string()))?;
        self.returns.push(Return::of(machine, first));
        Ok(result)
    }
}
