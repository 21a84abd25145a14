//! The expressions that rules are written in: C's arithmetic on 32-bit integers and floats.

mod eval;
mod parse;
mod scalar;

use std::convert::Infallible;
use std::fmt;

pub use eval::{Env, Value};
pub use parse::parse_number;
pub use scalar::Scalar;

use crate::{Result, Va};

/// A parsed expression.
#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    /// A whole number.
    Int(i64),
    /// A number with a decimal point.
    Float(f64),
    /// An address in the game, which moves with it when it is loaded at another base.
    Address(Va),
    /// A name that has yet to be resolved, dots included.
    Name(String),
    /// In hook code, what a register holds. It is none of eax, ecx and edx, which that code works in.
    Register(&'static str),
    /// In hook code, the address of one of the patch's own labels.
    Label(String),
    /// `i16[address]`; plain `[address]` reads a `u32`.
    Load(Scalar, Box<Expr>),
    /// `function(arguments)`.
    Call(Box<Expr>, Vec<Expr>),
    /// Two operands. `-x`, `not x` and `x in a..b` are spelt out with these.
    Binary(Op, Box<Expr>, Box<Expr>),
}

/// A binary operator. Division truncates, `>>` keeps the sign, and tests give 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is its C namesake")]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    BitAnd,
    BitOr,
    BitXor,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    And,
    Or,
}

/// Each operator's spelling and how tightly it binds. Masks bind tighter than comparisons.
const OPERATORS: [(Op, &str, u8); 18] = [
    (Op::Or, "or", 1),
    (Op::And, "and", 2),
    (Op::Eq, "==", 3),
    (Op::Ne, "!=", 3),
    (Op::Lt, "<", 3),
    (Op::Le, "<=", 3),
    (Op::Gt, ">", 3),
    (Op::Ge, ">=", 3),
    (Op::BitOr, "|", 4),
    (Op::BitXor, "^", 5),
    (Op::BitAnd, "&", 6),
    (Op::Shl, "<<", 7),
    (Op::Shr, ">>", 7),
    (Op::Add, "+", 8),
    (Op::Sub, "-", 8),
    (Op::Mul, "*", 9),
    (Op::Div, "/", 9),
    (Op::Rem, "%", 9),
];

impl Op {
    /// Whether it gives 0 or 1.
    pub fn is_test(self) -> bool {
        self.spelling().1 <= 3
    }

    fn spelling(self) -> (&'static str, u8) {
        let found = OPERATORS.iter().find(|(op, ..)| *op == self);
        found.map(|&(_, text, binding)| (text, binding)).expect("every operator is listed")
    }
}

impl Expr {
    /// `left op right`.
    pub fn binary(op: Op, left: Expr, right: Expr) -> Expr {
        Expr::Binary(op, Box::new(left), Box::new(right))
    }

    /// The name `name`.
    pub fn name(name: &str) -> Expr {
        Expr::Name(name.to_owned())
    }

    /// The dword at one of the patch's own labels.
    pub fn variable(label: &str) -> Expr {
        Expr::Load(Scalar::U32, Box::new(Expr::Label(label.to_owned())))
    }

    /// `self + offset`.
    #[must_use]
    pub fn plus(self, offset: impl Into<i64>) -> Expr {
        Expr::binary(Op::Add, self, Expr::Int(offset.into()))
    }

    /// The value of type `scalar` at `base + offset`.
    pub fn field(scalar: Scalar, base: Expr, offset: u32) -> Expr {
        Expr::Load(scalar, Box::new(base.plus(offset)))
    }

    /// A copy with `meaning` in place of the name `name`.
    #[must_use]
    pub fn with(&self, name: &str, meaning: &Expr) -> Expr {
        self.rewrite(&mut |part| matches!(part, Expr::Name(own) if own == name).then(|| meaning.clone()))
    }

    /// A copy with every name replaced by what `meaning` gives for it.
    pub fn substitute(&self, meaning: &mut impl FnMut(&str) -> Result<Expr>) -> Result<Expr> {
        self.try_rewrite(&mut |part| match part {
            Expr::Name(name) => meaning(name).map(Some),
            _ => Ok(None),
        })
    }

    /// A copy with each outermost part replaced for which `replacement` gives something.
    pub fn rewrite(&self, replacement: &mut impl FnMut(&Expr) -> Option<Expr>) -> Expr {
        let rewritten = self.try_rewrite(&mut |part| Ok::<_, Infallible>(replacement(part)));
        rewritten.unwrap_or_else(|never| match never {})
    }

    fn try_rewrite<E>(&self, replacement: &mut impl FnMut(&Expr) -> Result<Option<Expr>, E>) -> Result<Expr, E> {
        Ok(match (replacement(self)?, self) {
            (Some(replaced), _) => replaced,
            (_, Expr::Load(scalar, address)) => Expr::Load(*scalar, Box::new(address.try_rewrite(replacement)?)),
            (_, Expr::Call(function, arguments)) => Expr::Call(
                Box::new(function.try_rewrite(replacement)?),
                arguments.iter().map(|argument| argument.try_rewrite(replacement)).collect::<Result<_, E>>()?,
            ),
            (_, Expr::Binary(op, left, right)) => {
                Expr::binary(*op, left.try_rewrite(replacement)?, right.try_rewrite(replacement)?)
            }
            _ => self.clone(),
        })
    }

    /// Whether `test` holds for this expression or any part of it.
    pub fn any(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        test(self)
            || match self {
                Expr::Load(_, address) => address.any(test),
                Expr::Call(function, arguments) => function.any(test) || arguments.iter().any(|each| each.any(test)),
                Expr::Binary(_, left, right) => left.any(test) || right.any(test),
                _ => false,
            }
    }

    /// Whether its value is a float.
    pub fn is_float(&self) -> bool {
        match self {
            Expr::Float(_) => true,
            Expr::Load(scalar, _) => scalar.is_float(),
            Expr::Binary(op, left, right) => !op.is_test() && (left.is_float() || right.is_float()),
            _ => false,
        }
    }

    /// The operands of a chain of `op`, such as the terms of a sum, from left to right.
    pub fn operands(&self, op: Op) -> Vec<&Expr> {
        match self {
            Expr::Binary(own, left, right) if *own == op => [left.operands(op), right.operands(op)].concat(),
            _ => vec![self],
        }
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, least_binding: u8) -> fmt::Result {
        match self {
            Expr::Int(number) if *number > 0xFFFF => write!(f, "0x{number:X}"),
            Expr::Int(number) => write!(f, "{number}"),
            Expr::Float(number) => write!(f, "{number:?}"),
            Expr::Address(address) => write!(f, "{address}"),
            Expr::Name(name) | Expr::Label(name) => f.write_str(name),
            Expr::Register(name) => f.write_str(name),
            Expr::Load(Scalar::U32, address) => write!(f, "[{address}]"),
            Expr::Load(scalar, address) => write!(f, "{scalar}[{address}]"),
            Expr::Call(function, arguments) => {
                let arguments: Vec<_> = arguments.iter().map(Expr::to_string).collect();
                write!(f, "{function}({})", arguments.join(", "))
            }
            Expr::Binary(op, ..) if op.spelling().1 < least_binding => write!(f, "({self})"),
            Expr::Binary(op, left, right) => {
                let (text, binding) = op.spelling();
                left.write(f, binding)?;
                write!(f, " {text} ")?;
                right.write(f, binding + 1)
            }
        }
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, 0)
    }
}

/// `N` of the name `argN`, which is a call's stack argument counted from 0.
pub fn argument_number(name: &str) -> Option<u32> {
    name.strip_prefix("arg")?.parse::<u8>().ok().map(u32::from)
}

/// `Function(a, b) if condition`, as an expression that makes the call only where the condition holds.
#[derive(Clone, Debug, PartialEq)]
pub struct Call(pub Expr);

/// `target += value if condition`, or the same with `-=` or `=`.
#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    /// What changes.
    pub target: Expr,
    /// How it changes.
    pub assign: Assign,
    /// The right-hand side.
    pub value: Expr,
    /// When it changes; always, if there is none.
    pub condition: Option<Expr>,
}

/// The operator of a [`Statement`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assign {
    /// `=`
    Set,
    /// `+=`
    Add,
    /// `-=`
    Sub,
}

impl Statement {
    /// Whether `part` occurs in its value or its condition.
    pub fn reads(&self, part: &Expr) -> bool {
        self.condition.iter().chain([&self.value]).any(|expr| expr.any(&|each| each == part))
    }

    /// A copy with every name replaced by what `meaning` gives for it.
    pub fn substitute(&self, meaning: &mut impl FnMut(&str) -> Result<Expr>) -> Result<Statement> {
        Ok(Statement {
            target: self.target.substitute(meaning)?,
            assign: self.assign,
            value: self.value.substitute(meaning)?,
            condition: self.condition.as_ref().map(|condition| condition.substitute(meaning)).transpose()?,
        })
    }
}
