//! What the names in a pacing entry's formulas stand for.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use crate::expr::{Expr, Op, Scalar, Statement, Value};
use crate::intercept::Frame;
use crate::retime::clock::{BEAT, BLENDING, Clock, FRAME, PHASE, RECORDED_FRAME, REPLAYING};
use crate::rules::{Formula, Line, Names};
use crate::{Error, Result};

/// The frame of a pacing entry's hook.
pub const CALL: Frame = Frame::new(false);
const DUE: &str = "due";

/// Shares a number of steps a second out over the ticks of a frame.
pub struct Rates {
    /// Whose ticks they are.
    pub clock: Clock,
    source_fps: u32,
    ratio: u32,
    /// The rates that code looks up.
    used: RefCell<BTreeSet<u32>>,
}

impl Rates {
    /// For `fps` ticks a second, `ratio` to a frame.
    pub fn new(clock: Clock, fps: u32, ratio: u32) -> Rates {
        Rates { clock, source_fps: fps / ratio, ratio, used: RefCell::default() }
    }

    /// How many of `rate` steps a second fall in one frame.
    pub fn per_frame(&self, rate: u32) -> Result<u32> {
        let steps = rate / self.source_fps;
        if rate.is_multiple_of(self.source_fps) && (1..=u8::MAX.into()).contains(&steps) {
            return Ok(steps);
        }
        Err(Error::invalid(format!("{rate} a second is not a whole number of steps, from 1 to 255, in each frame"))
            .help(format!("use a multiple of {}", self.source_fps)))
    }

    /// How many of `rate` steps a second fall on each beat. The first beat always has one.
    pub fn shares(&self, rate: u32) -> impl Iterator<Item = u32> {
        let done_before = move |beat: u32| (beat * (rate / self.source_fps)).div_ceil(self.ratio);
        (0..self.ratio).map(move |beat| done_before(beat + 1) - done_before(beat))
    }

    /// `expr` with each `due(rate)` replaced by what `meaning` gives for the rate.
    fn replace(&self, expr: &Expr, meaning: impl Fn(u32) -> Expr) -> Result<Expr> {
        let mut failure = None;
        let replaced = expr.rewrite(&mut |part| {
            let rate = match part {
                Expr::Call(function, arguments) if **function == Expr::name(DUE) => self.rate(arguments),
                Expr::Name(name) if name == DUE => self.rate(&[]),
                _ => return None,
            };
            let meant = rate.map(&meaning).map_err(|error| failure = Some(error));
            Some(meant.unwrap_or(Expr::Int(0)))
        });
        failure.map_or(Ok(replaced), Err)
    }

    fn rate(&self, arguments: &[Expr]) -> Result<u32> {
        let [rate] = arguments else {
            return Err(Error::invalid("`due` takes one rate").help("write it like `due(60)`"));
        };
        let rate = rate.eval(&())?.address().0;
        self.per_frame(rate).map(|_| rate)
    }

    fn look_up(&self, expr: &Expr) -> Result<Expr> {
        self.replace(expr, |rate| {
            self.used.borrow_mut().insert(rate);
            let cell = Expr::binary(Op::Add, Expr::Label(self.table_of(rate)), Expr::variable(BEAT));
            Expr::Load(Scalar::U8, Box::new(cell))
        })
    }

    fn table_of(&self, rate: u32) -> String {
        self.clock.label(&format!("qs_due_{rate}"))
    }

    /// The text of the tables that the code looks rates up in.
    pub fn tables(&self) -> String {
        let table = |&rate: &u32| {
            let shares: Vec<_> = self.shares(rate).map(|share| share.to_string()).collect();
            format!("{}:\ndb {}\n", self.table_of(rate), shares.join(", "))
        };
        self.used.borrow().iter().map(table).collect()
    }
}

/// What a formula can name besides its rule's symbols and the clock.
#[derive(Clone, Copy)]
pub enum Sees {
    /// Nothing more.
    Globals,
    /// The arguments and registers of the hooked call.
    Call,
    /// `it`, the object of the blend record in ebx.
    Object,
}

/// One rule's names, with those of the clock.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// The rule's.
    pub names: &'a Names,
    /// The label of each name under the rule's `data`.
    pub data: &'a BTreeMap<&'a str, String>,
    /// For `due`.
    pub rates: &'a Rates,
}

impl Scope<'_> {
    /// `formula` with its names replaced.
    pub fn resolve(&self, formula: &Formula, sees: Sees) -> Result<Expr> {
        self.expression(formula, sees).map_err(|error| formula.blame(error))
    }

    /// As [`Scope::resolve`], with errors that have no place yet.
    pub fn expression(&self, expr: &Expr, sees: Sees) -> Result<Expr> {
        self.rates.look_up(&expr.substitute(&mut |name| self.lookup(name, sees))?)
    }

    /// `line` with its names replaced.
    pub fn statement(&self, line: &Line) -> Result<Statement> {
        let resolve = |expr: &Expr| self.expression(expr, Sees::Call).map_err(|error| line.blame(error));
        Ok(Statement {
            target: resolve(&line.target)?,
            assign: line.assign,
            value: resolve(&line.parsed.value)?,
            condition: line.condition.as_ref().map(resolve).transpose()?,
        })
    }

    /// The value of `formula`, if it is known when patching.
    pub fn constant(&self, formula: &Formula) -> Option<Value> {
        self.names.resolve(formula, |_| None).ok()?.eval(&()).ok()
    }

    /// Whether `test` is known to be false on every tick at this rate.
    pub fn never_holds(&self, test: &Formula) -> bool {
        let Ok(test) = test.substitute(&mut |name| self.lookup(name, Sees::Globals)) else { return false };
        (0..self.rates.ratio as usize).all(|beat| {
            let share = |rate| Expr::Int(self.rates.shares(rate).nth(beat).unwrap_or_default().into());
            self.rates.replace(&test, share).and_then(|test| test.eval(&())).is_ok_and(|value| !value.is_true())
        })
    }

    fn lookup(&self, name: &str, sees: Sees) -> Result<Expr> {
        let is_set = |label| Expr::binary(Op::Ne, Expr::variable(label), Expr::Int(0));
        Ok(match (name, sees, CALL.value(name)) {
            ("held", ..) => is_set(PHASE),
            ("always", ..) => Expr::Int(1),
            (DUE | "round", ..) => Expr::name(name),
            ("replaying", ..) => {
                let is_current = Expr::binary(Op::Eq, Expr::variable(RECORDED_FRAME), Expr::variable(FRAME));
                let is_still = Expr::binary(Op::Gt, Expr::variable(REPLAYING), Expr::variable(BLENDING));
                Expr::binary(Op::And, is_still, is_current)
            }
            ("it", Sees::Object, _) => Expr::Load(Scalar::U32, Box::new(Expr::Register("ebx"))),
            (_, Sees::Call, Some(value)) => value,
            _ if self.data.contains_key(name) => Expr::Label(self.data[name].clone()),
            _ => self.names.lookup(name, ["held", "always", "replaying", DUE])?,
        })
    }
}
