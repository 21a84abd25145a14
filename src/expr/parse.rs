//! Reads expressions and statements from text.

use std::str::FromStr;

use super::{Assign, Call, Expr, OPERATORS, Op, Scalar, Statement};
use crate::{Error, Result};

/// Bounds the depth of every recursion over an expression.
const MAX_TOKENS: usize = 256;
const COMPARISON: u8 = 3;
const UNARY: u8 = 10;
const PAIRS: [&str; 9] = ["==", "!=", "<=", ">=", "<<", ">>", "+=", "-=", ".."];

/// Reads a whole number of at most 32 bits: decimal, `0x401A30` or `401A30h`, with an optional minus.
pub fn parse_number(text: &str) -> Result<i64> {
    let (sign, magnitude) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let lower = magnitude.to_ascii_lowercase();
    let hex = lower.strip_prefix("0x").or_else(|| lower.strip_suffix('h'));
    let (digits, radix) = hex.map_or((lower.as_str(), 10), |digits| (digits, 16));
    let all_digits = |radix| !digits.is_empty() && digits.chars().all(|digit| digit.is_digit(radix));
    // Debuggers print addresses as 00401230, which must not pass for a decimal.
    let padded_like_an_address = digits.len() >= 7 && digits.starts_with('0');
    if hex.is_none() && all_digits(16) && (padded_like_an_address || !all_digits(10)) {
        return Err(Error::invalid(format!("`{text}` looks like hexadecimal without its prefix"))
            .help(format!("write 0x{magnitude}")));
    }
    if !all_digits(radix) {
        return Err(Error::invalid(format!("`{text}` is not a whole number")).help("write it like 48, 0x30 or 30h"));
    }
    let number = u32::from_str_radix(digits, radix)
        .map_err(|_| Error::invalid(format!("`{text}` does not fit in 32 bits")).help("use a smaller number"))?;
    Ok(sign * i64::from(number))
}

impl FromStr for Expr {
    type Err = Error;

    fn from_str(text: &str) -> Result<Expr> {
        let mut parser = Parser::new(text)?;
        let expr = parser.expression(0)?;
        parser.expect("")?;
        Ok(expr)
    }
}

impl FromStr for Call {
    type Err = Error;

    fn from_str(text: &str) -> Result<Call> {
        let mut parser = Parser::new(text)?;
        let call = parser.expression(0)?;
        if !matches!(call, Expr::Call(..)) {
            return Err(Error::invalid(format!("`{call}` is not a call")).help("write it like `Draw(arg0) if arg0`"));
        }
        let condition = parser.eat("if").then(|| parser.expression(0)).transpose()?;
        parser.expect("")?;
        Ok(Call(condition.into_iter().fold(call, |call, condition| Expr::binary(Op::And, condition, call))))
    }
}

impl FromStr for Statement {
    type Err = Error;

    fn from_str(text: &str) -> Result<Statement> {
        let mut parser = Parser::new(text)?;
        let target = parser.expression(UNARY)?;
        let assign = match parser.take() {
            "=" => Assign::Set,
            "+=" => Assign::Add,
            "-=" => Assign::Sub,
            found => return Err(unexpected("`+=`, `-=` or `=`", found).help("write it like `y += vy if c < 28`")),
        };
        let value = parser.expression(0)?;
        let condition = parser.eat("if").then(|| parser.expression(0)).transpose()?;
        parser.expect("")?;
        Ok(Statement { target, assign, value, condition })
    }
}

struct Parser<'a> {
    /// Last token first.
    tokens: Vec<&'a str>,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Result<Parser<'a>> {
        let mut tokens = Vec::new();
        let mut rest = text.trim();
        while let Some(first) = rest.chars().next() {
            let word = rest.char_indices().find(|&(at, c)| !in_word(c) || rest[at..].starts_with(".."));
            let length = match word.map_or(rest.len(), |(at, _)| at) {
                0 if PAIRS.iter().any(|pair| rest.starts_with(pair)) => 2,
                0 => first.len_utf8(),
                length => length,
            };
            tokens.push(&rest[..length]);
            rest = rest[length..].trim_start();
            if tokens.len() > MAX_TOKENS {
                return Err(Error::invalid(format!("this expression is longer than the limit of {MAX_TOKENS} tokens"))
                    .help("split it up"));
            }
        }
        tokens.reverse();
        Ok(Parser { tokens })
    }

    fn peek(&self) -> &'a str {
        self.tokens.last().copied().unwrap_or_default()
    }

    fn take(&mut self) -> &'a str {
        self.tokens.pop().unwrap_or_default()
    }

    fn eat(&mut self, token: &str) -> bool {
        self.tokens.pop_if(|next| *next == token).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        match self.take() {
            found if found == token => Ok(()),
            found => Err(unexpected(&describe(token), found)),
        }
    }

    fn expression(&mut self, least_binding: u8) -> Result<Expr> {
        let mut left = self.operand()?;
        loop {
            // Only a plain operand may be tested against a range, because the test repeats it.
            if least_binding <= COMPARISON && !matches!(left, Expr::Binary(op, ..) if op.is_test()) && self.eat("in") {
                left = self.range_test(left)?;
                continue;
            }
            let next = OPERATORS.iter().find(|(_, text, binding)| *text == self.peek() && *binding >= least_binding);
            let Some(&(op, _, binding)) = next else { return Ok(left) };
            self.take();
            left = Expr::binary(op, left, self.expression(binding + 1)?);
        }
    }

    fn range_test(&mut self, value: Expr) -> Result<Expr> {
        if value.any(&|part| matches!(part, Expr::Binary(op, ..) if op.is_test())) {
            return Err(Error::invalid("a test cannot be compared with a range").help("join tests with `and`"));
        }
        let low = self.expression(COMPARISON + 1)?;
        self.expect("..")?;
        let high = self.expression(COMPARISON + 1)?;
        Ok(Expr::binary(Op::And, Expr::binary(Op::Ge, value.clone(), low), Expr::binary(Op::Le, value, high)))
    }

    fn operand(&mut self) -> Result<Expr> {
        match self.take() {
            "(" => self.closed_by(")"),
            "[" => Ok(Expr::Load(Scalar::U32, Box::new(self.closed_by("]")?))),
            "not" => Ok(Expr::binary(Op::Eq, self.expression(COMPARISON)?, Expr::Int(0))),
            "+" => self.operand(),
            "-" => Ok(match self.operand()? {
                Expr::Int(number) => Expr::Int(-number),
                Expr::Float(number) => Expr::Float(-number),
                other => Expr::binary(Op::Sub, Expr::Int(0), other),
            }),
            word if word.starts_with(|c: char| c.is_ascii_digit()) => match word.parse::<f64>() {
                Ok(number) if word.contains('.') && number.is_finite() => Ok(Expr::Float(number)),
                _ => parse_number(word).map(Expr::Int),
            },
            word if word.starts_with(in_word) && !["if", "in", "and", "or", ".."].contains(&word) => self.named(word),
            found => Err(unexpected("a number or a name", found)),
        }
    }

    fn named(&mut self, word: &str) -> Result<Expr> {
        if self.eat("[") {
            let scalar = Scalar::named(word).ok_or_else(|| {
                Error::invalid(format!("`{word}` is not a type")).help("use i8, u8, i16, u16, i32, u32, f32 or f64")
            })?;
            return Ok(Expr::Load(scalar, Box::new(self.closed_by("]")?)));
        }
        let name = Expr::Name(word.to_owned());
        if !self.eat("(") {
            return Ok(name);
        }
        let mut arguments = Vec::new();
        while !self.eat(")") {
            if !arguments.is_empty() {
                self.expect(",")?;
            }
            arguments.push(self.expression(0)?);
        }
        Ok(Expr::Call(Box::new(name), arguments))
    }

    fn closed_by(&mut self, bracket: &str) -> Result<Expr> {
        let inner = self.expression(0)?;
        self.expect(bracket)?;
        Ok(inner)
    }
}

/// `@`, `?`, `$` and `::` occur in the names of map files.
fn in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '@' | '?' | '$' | ':')
}

fn describe(token: &str) -> String {
    if token.is_empty() { "the end".to_owned() } else { format!("`{token}`") }
}

fn unexpected(wanted: &str, found: &str) -> Error {
    Error::invalid(format!("expected {wanted}, found {}", describe(found)))
        .help("expressions are written as in C, with `and`, `or`, `not` and `x in 1..5`")
}
