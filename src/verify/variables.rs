//! One run's variables, and the running of compiled steps and formulas on them.

use std::cell::Cell;

use super::script::{Action, Command, Script, Slot, VARIABLES};
use crate::emulator::{Fault, Machine, REGISTERS, Register};
use crate::expr::{Assign, Env, Expr, Op, Scalar, Statement, Value};
use crate::{Error, Result, Va};

/// The most steps that one list may run, loops and routines included.
const MAX_STEPS: u32 = 1_000_000;
/// What the registers that a function must preserve hold when the harness calls it.
const PRESERVED: [(Register, u32); 4] = [
    (Register::EBX, 0x0B0B_0B0B),
    (Register::EBP, 0x0C0C_0C0C),
    (Register::ESI, 0x0D0D_0D0D),
    (Register::EDI, 0x0E0E_0E0E),
];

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
struct Scope<'a, E>(&'a Variables, &'a E);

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

    #[inline(always)]
    pub fn eval(&self, expr: &Expr, env: &impl Env) -> Result<Value> {
        expr.eval(&Scope(self, env))
    }

    pub fn address(&self, expr: &Expr, env: &impl Env) -> Result<Va> {
        self.eval(expr, env).map(Value::address)
    }

    /// Whether a condition holds. One that is left out does.
    pub fn holds(&self, condition: &Option<Expr>, env: &impl Env) -> Result<bool> {
        condition.as_ref().map_or(Ok(true), |condition| self.eval(condition, env).map(Value::is_true))
    }

    /// Runs `script`, and gives the registers after each of its calls to the game.
    pub fn run(&self, script: &[Action], machine: &mut Machine<'_>) -> Result<Vec<Return>> {
        let mut run = Run { variables: self, machine, steps: 0, returns: Vec::new() };
        run.script(script)?;
        Ok(run.returns)
    }
}

impl<E: Env> Env for Scope<'_, E> {
    fn name(&self, name: &str) -> Result<Value> {
        self.1.name(name)
    }

    #[inline(always)]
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

    #[inline(always)]
    fn eval(&self, expr: &Expr) -> Result<Value> {
        self.variables.eval(expr, &*self.machine)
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
        if self.steps > MAX_STEPS {
            return Err(Error::invalid(format!("the limit of {MAX_STEPS} steps is passed")));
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
        let refusal = |fault: Fault| Error::refused(fault.to_string());
        let (first, machine) = (Va(words[0]), &mut *self.machine);
        let (this, pushed) = match command {
            Command::Allocate => return machine.allocate(first.0).map(|address| address.0),
            Command::Clear => return machine.clear(first, words[1]).map(|()| 0),
            Command::Resume => return machine.resume(first).map(|()| 0).map_err(refusal),
            Command::Method => (words[1], &words[2..]),
            Command::Call | Command::Run | Command::Enter => (0, &words[1..]),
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
            Command::Enter => return machine.enter(first, pushed).map(|()| 0).map_err(refusal),
            _ => machine.call(first, pushed),
        };
        let result = result.map_err(refusal)?;
        self.returns.push(Return::of(machine, first));
        Ok(result)
    }
}
