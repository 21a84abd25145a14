//! Evaluates the arithmetic in an operand, where registers and labels have no value yet.

use iced_x86::Register;

use super::line::{in_word, unquoted};
use super::{AsmError, Assembler, GLOBAL_PREFIX, Parse, register_named};
use crate::expr::{Expr, Op, Value};
use crate::x86::Target;
use crate::{Error, Result, Va};

/// Windows maps nothing below this, so without an exe a lesser symbol is taken for a number.
pub const LOWEST_ADDRESS: u32 = 0x1_0000;

/// A number, plus an address, plus multiples of registers.
#[derive(Clone, Default)]
pub struct Sum {
    pub number: i64,
    pub address: Option<Target>,
    pub registers: Vec<(Register, i64)>,
}

/// What an operand's arithmetic comes to.
pub enum Quantity {
    Whole(Sum),
    Float(f64),
}

impl Sum {
    /// The address with the number added to it, if there is one.
    pub fn target(&self) -> Option<Target> {
        self.address.clone().map(|address| address.plus(self.number as i32))
    }

    pub fn plus(mut self, other: Sum) -> Result<Sum> {
        if self.address.is_some() && other.address.is_some() {
            return Err(Error::invalid("two addresses cannot be added").help("add a number to one address"));
        }
        self.number = fitting(self.number + other.number)?;
        self.address = self.address.or(other.address);
        self.registers.extend(other.registers);
        Ok(self)
    }

    fn times(mut self, factor: i64) -> Result<Sum> {
        self.number = fitting(self.number.saturating_mul(factor))?;
        self.registers.iter_mut().for_each(|(_, scale)| *scale = scale.saturating_mul(factor));
        Ok(self)
    }
}

impl Quantity {
    fn number(number: i64) -> Result<Quantity> {
        Ok(Quantity::Whole(Sum { number: fitting(number)?, ..Sum::default() }))
    }

    fn address(target: Target) -> Result<Quantity> {
        Ok(Quantity::Whole(Sum { address: Some(target), ..Sum::default() }))
    }

    /// Its value, if it has no address or register in it.
    pub fn constant(&self) -> Option<f64> {
        match self {
            Quantity::Whole(sum) => (sum.address.is_none() && sum.registers.is_empty()).then_some(sum.number as f64),
            Quantity::Float(number) => Some(*number),
        }
    }

    fn combine(self, op: Op, right: Quantity) -> Result<Quantity> {
        use Quantity::{Float, Whole};
        let game = |sum: &Sum| match sum.target() {
            Some(Target::Game(address)) if sum.registers.is_empty() => Some(i64::from(address.0)),
            _ => None,
        };
        let constants = (self.constant(), right.constant());
        match (op, self, right, constants) {
            (Op::Div | Op::Rem, .., (_, Some(0.0))) => Err(Error::invalid("this divides by zero").help("correct it")),
            (Op::Add, Whole(a), Whole(b), _) => a.plus(b).map(Whole),
            (Op::Sub, Whole(a), Whole(b), _) if b.address.is_none() => a.plus(b.times(-1)?).map(Whole),
            (Op::Sub, Whole(a), Whole(b), _) => match game(&a).zip(game(&b)) {
                Some((a, b)) => Quantity::number(a - b),
                None => Err(not_known_yet()),
            },
            (Op::Mul, Whole(a), Whole(b), (_, Some(_))) if a.address.is_none() => a.times(b.number).map(Whole),
            (Op::Mul, Whole(a), Whole(b), (Some(_), _)) if b.address.is_none() => b.times(a.number).map(Whole),
            (Op::Shl, Whole(a), Whole(b), (Some(_), Some(_))) => a.times(1 << b.number.clamp(0, 40)).map(Whole),
            (_, Whole(a), Whole(b), (Some(_), Some(_))) => {
                Quantity::number(op.apply(Value::Int(a.number as i32), Value::Int(b.number as i32))?.int().into())
            }
            (.., (Some(a), Some(b))) => op.apply(Value::Float(a), Value::Float(b)).map(|value| Float(value.float())),
            _ => Err(not_known_yet()),
        }
    }
}

fn not_known_yet() -> Error {
    Error::invalid("this arithmetic cannot be done on an address or a register")
        .help("add numbers to an address, and multiply a register by 2, 4 or 8")
}

fn fitting(number: i64) -> Result<i64> {
    if number.unsigned_abs() > u32::MAX.into() {
        return Err(Error::invalid("this does not fit in 32 bits").help("use a smaller number"));
    }
    Ok(number)
}

impl<'t> Assembler<'_, 't> {
    /// The value of `text`, which is a slice of the text being assembled.
    pub(super) fn quantity(&self, text: &'t str) -> Parse<'t, Quantity> {
        if let Some(&[character]) = unquoted(text).map(str::as_bytes) {
            return Quantity::number(character.into()).map_err(|error| AsmError(text, error));
        }
        let expr: Expr = text.parse().map_err(|error| AsmError(text, error))?;
        self.evaluate(&expr, text)
    }

    /// As [`Assembler::quantity`], for where a float makes no sense.
    pub(super) fn sum(&self, text: &'t str) -> Parse<'t, Sum> {
        match self.quantity(text)? {
            Quantity::Whole(sum) => Ok(sum),
            Quantity::Float(_) => Err(AsmError::new(
                text,
                "an instruction cannot hold a float",
                "put it in a `dd`, and read it from there",
            )),
        }
    }

    fn evaluate(&self, expr: &Expr, text: &'t str) -> Parse<'t, Quantity> {
        let quantity = match expr {
            Expr::Int(number) => Quantity::number(*number),
            Expr::Float(number) => Ok(Quantity::Float(*number)),
            Expr::Address(address) if self.is_in_game(*address) => Quantity::address(Target::Game(*address)),
            Expr::Address(address) => Quantity::number(address.0.into()),
            Expr::Name(name) => return self.named(name, text),
            Expr::Binary(op, left, right) => self.evaluate(left, text)?.combine(*op, self.evaluate(right, text)?),
            _ => Err(Error::invalid(format!("`{expr}` has no value when assembling"))
                .help("use numbers, symbols and labels")),
        };
        quantity.map_err(|error| AsmError(text, error))
    }

    fn is_in_game(&self, address: Va) -> bool {
        self.scope.image.as_ref().map_or(address.0 >= LOWEST_ADDRESS, |image| image.contains(&address))
    }

    fn named(&self, name: &str, text: &'t str) -> Parse<'t, Quantity> {
        if let Some(register) = register_named(name) {
            return Ok(Quantity::Whole(Sum { registers: vec![(register, 1)], ..Sum::default() }));
        }
        let place = (self.labels.get(name).map(|label| Target::Label(label.clone(), 0)))
            .or_else(|| self.scope.places.iter().find_map(|places| places.get(name).cloned()))
            .or_else(|| name.starts_with(GLOBAL_PREFIX).then(|| Target::global(name)));
        if let Some(place) = place {
            return Quantity::address(place).map_err(|error| AsmError(text, error));
        }
        let places = self.scope.places.iter().flat_map(|places| places.keys()).map(String::as_str);
        let meaning = self.scope.names.lookup(name, places.chain(self.labels.keys().map(|&label| label as &str)));
        let word = || text.split(|c| !in_word(c)).find(|word| *word == name).unwrap_or(text);
        self.evaluate(&meaning.map_err(|error| AsmError(word(), error))?, text)
    }
}
