//! Evaluates an expression as the hook code generated from it does.

use std::fmt;

use super::{Assign, Expr, Op, Scalar, Statement};
use crate::{Error, Result, Va};

/// What an expression comes to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    /// Integers and addresses wrap at 32 bits, and compare and divide as signed.
    Int(i32),
    /// An operation with one float operand is done in floats.
    Float(f64),
}

impl Value {
    /// As an integer; a float is rounded to the nearest.
    pub fn int(self) -> i32 {
        match self {
            Value::Int(number) => number,
            Value::Float(number) => number.round_ties_even() as i32,
        }
    }

    /// As a float.
    pub fn float(self) -> f64 {
        match self {
            Value::Int(number) => number.into(),
            Value::Float(number) => number,
        }
    }

    /// As an address.
    pub fn address(self) -> Va {
        Va(self.int().cast_unsigned())
    }

    /// As a condition.
    pub fn is_true(self) -> bool {
        self.float() != 0.0
    }
}

impl From<Va> for Value {
    fn from(address: Va) -> Value {
        Value::Int(address.0.cast_signed())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Int(number) => number.fmt(f),
            Value::Float(number) => (*number as f32).fmt(f),
        }
    }
}

/// What an expression can see. `()` sees nothing, and so evaluates constants.
pub trait Env {
    /// The value of a name.
    fn name(&self, name: &str) -> Result<Value> {
        Err(Error::invalid(format!("`{name}` has no value here")).help("use a number or a symbol"))
    }

    /// The value in memory.
    fn load(&self, _scalar: Scalar, address: Va) -> Result<Value> {
        Err(Error::invalid(format!("the memory at {address} cannot be read here")).help("use a number or a symbol"))
    }

    /// The result of a call.
    fn call(&self, function: &Expr, _arguments: &[Value]) -> Result<Value> {
        Err(Error::invalid(format!("`{function}` cannot be called here")).help("use a number or a symbol"))
    }
}

impl Env for () {}

impl Expr {
    /// Its value in `env`.
    #[inline(always)]
    pub fn eval(&self, env: &(impl Env + ?Sized)) -> Result<Value> {
        // The emulator's probes evaluate millions of these, and most operands need no call.
        match self {
            Expr::Int(number) => Ok(Value::Int(*number as i32)),
            Expr::Address(address) => Ok((*address).into()),
            Expr::Load(scalar, address) => match **address {
                Expr::Int(at) => env.load(*scalar, Va(at as u32)),
                _ => self.eval_parts(env),
            },
            _ => self.eval_parts(env),
        }
    }

    fn eval_parts(&self, env: &(impl Env + ?Sized)) -> Result<Value> {
        match self {
            Expr::Int(_) | Expr::Address(_) => self.eval(env),
            Expr::Float(number) => Ok(Value::Float(*number)),
            Expr::Name(name) | Expr::Label(name) => env.name(name),
            Expr::Register(name) => env.name(name),
            Expr::Load(scalar, address) => env.load(*scalar, address.eval(env)?.address()),
            Expr::Call(function, arguments) => match &arguments[..] {
                [argument] => env.call(function, &[argument.eval(env)?]),
                _ => env.call(function, &arguments.iter().map(|it| it.eval(env)).collect::<Result<Vec<_>>>()?),
            },
            Expr::Binary(op, left, right) => match (op, left.eval(env)?) {
                (Op::And, left) if !left.is_true() => Ok(Value::Int(0)),
                (Op::Or, left) if left.is_true() => Ok(Value::Int(1)),
                (_, left) => op.apply(left, right.eval(env)?),
            },
        }
    }
}

impl Op {
    /// `left op right`. An integer divided by zero gives zero, so that no rule can crash the game.
    #[inline(always)]
    pub fn apply(self, left: Value, right: Value) -> Result<Value> {
        let test = |holds: bool| Value::Int(holds.into());
        let (x, y) = (left.float(), right.float());
        Ok(match (self, left, right) {
            (Op::Eq, ..) => test(x == y),
            (Op::Ne, ..) => test(x != y),
            (Op::Lt, ..) => test(x < y),
            (Op::Le, ..) => test(x <= y),
            (Op::Gt, ..) => test(x > y),
            (Op::Ge, ..) => test(x >= y),
            (Op::And, ..) => test(left.is_true() && right.is_true()),
            (Op::Or, ..) => test(left.is_true() || right.is_true()),
            (Op::Div | Op::Rem, Value::Int(_), Value::Int(0)) => Value::Int(0),
            (Op::Add, Value::Int(a), Value::Int(b)) => Value::Int(a.wrapping_add(b)),
            (Op::Sub, Value::Int(a), Value::Int(b)) => Value::Int(a.wrapping_sub(b)),
            (Op::Mul, Value::Int(a), Value::Int(b)) => Value::Int(a.wrapping_mul(b)),
            (Op::Div, Value::Int(a), Value::Int(b)) => Value::Int(a.wrapping_div(b)),
            (Op::Rem, Value::Int(a), Value::Int(b)) => Value::Int(a.wrapping_rem(b)),
            (Op::Shl, Value::Int(a), Value::Int(b)) => Value::Int(a.wrapping_shl(b.cast_unsigned())),
            (Op::Shr, Value::Int(a), Value::Int(b)) => Value::Int(a.wrapping_shr(b.cast_unsigned())),
            (Op::BitAnd, Value::Int(a), Value::Int(b)) => Value::Int(a & b),
            (Op::BitOr, Value::Int(a), Value::Int(b)) => Value::Int(a | b),
            (Op::BitXor, Value::Int(a), Value::Int(b)) => Value::Int(a ^ b),
            (Op::Add, ..) => Value::Float(x + y),
            (Op::Sub, ..) => Value::Float(x - y),
            (Op::Mul, ..) => Value::Float(x * y),
            (Op::Div, ..) => Value::Float(x / y),
            _ => return Err(self.needs_integers()),
        })
    }

    /// The error for a float operand of an operator that takes none.
    pub fn needs_integers(self) -> Error {
        Error::invalid(format!("`{}` needs whole numbers", self.spelling().0)).help("use `*` or `/` on floats")
    }
}

impl Statement {
    /// What the target becomes in `env`, or `None` where the condition does not hold.
    pub fn outcome(&self, env: &dyn Env) -> Result<Option<Value>> {
        if let Some(condition) = &self.condition
            && !condition.eval(env)?.is_true()
        {
            return Ok(None);
        }
        let value = self.value.eval(env)?;
        match self.assign {
            Assign::Set => Ok(Some(value)),
            Assign::Add => Op::Add.apply(self.target.eval(env)?, value).map(Some),
            Assign::Sub => Op::Sub.apply(self.target.eval(env)?, value).map(Some),
        }
    }
}
