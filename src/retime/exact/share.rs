//! How much of a frame's step each tick shows.

use super::model::{Law, Role};
use crate::expr::{Assign, Expr, Op, Statement};

/// The shape of a value's path from one frame to the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Curve {
    /// A steady step.
    Straight,
    /// A step that is multiplied by this factor each frame, and so by its `ratio`th root each tick.
    Geometric(f64),
}

impl Curve {
    /// The curve of `law`: geometric if its step is a multiple of a field that decays or grows at the same time,
    /// or of the way that is left to a goal.
    pub fn of(law: &Law, siblings: &[Law]) -> Curve {
        if let Some(factor) = approach(&law.statement).filter(|_| law.role == Role::PerFrame) {
            return Curve::Geometric(factor);
        }
        let driver = step_of(&law.statement).and_then(multiple_of).map(|(field, _)| field);
        let mut drivers = siblings.iter().filter(|other| {
            other.role == Role::PerFrame
                && Some(&other.statement.target) == driver
                && other.statement.condition == law.statement.condition
        });
        drivers.find_map(|other| growth(&other.statement)).map_or(Curve::Straight, Curve::Geometric)
    }

    /// The part of the step that is covered after `frames`, which may be negative.
    pub fn covered(self, frames: f64) -> f64 {
        match self {
            Curve::Straight => frames,
            Curve::Geometric(factor) => (1.0 - factor.powf(frames)) / (1.0 - factor),
        }
    }
}

/// What `statement` adds or subtracts. `angle = (angle + spin) & 0xFFF` has the step `spin`.
pub fn step_of(statement: &Statement) -> Option<&Expr> {
    match statement.assign {
        Assign::Set => wrapping_step(statement).map(|(_, step, _)| step),
        Assign::Add | Assign::Sub => Some(&statement.value),
    }
}

/// The operator, step and mask of `angle = (angle + step) & mask`.
pub fn wrapping_step(statement: &Statement) -> Option<(Assign, &Expr, &Expr)> {
    let (Assign::Set, Expr::Binary(Op::BitAnd, sum, mask)) = (statement.assign, &statement.value) else { return None };
    match &**sum {
        Expr::Binary(Op::Add, own, step) if **own == statement.target => Some((Assign::Add, step, mask)),
        Expr::Binary(Op::Sub, own, step) if **own == statement.target => Some((Assign::Sub, step, mask)),
        _ => None,
    }
}

/// The field and factor of `field`, `field / 10`, `field >> 3` or `field * 0.1`. A difference counts as a field.
fn multiple_of(step: &Expr) -> Option<(&Expr, f64)> {
    let number = |expr: &Expr| expr.eval(&()).ok().map(|value| value.float());
    let (inner, factor) = match step {
        Expr::Load(..) | Expr::Binary(Op::Sub, ..) => return Some((step, 1.0)),
        Expr::Binary(Op::Div, inner, divisor) => (inner, 1.0 / number(divisor)?),
        Expr::Binary(Op::Shr, inner, bits) => (inner, 0.5_f64.powf(number(bits)?)),
        Expr::Binary(Op::Mul, left, right) => {
            number(right).map(|by| (left, by)).or(number(left).map(|by| (right, by)))?
        }
        _ => return None,
    };
    multiple_of(inner).map(|(field, rest)| (field, rest * factor))
}

/// What a frame multiplies the target by, for a law such as `vel -= vel / 10`.
fn growth(statement: &Statement) -> Option<f64> {
    let (field, part) = multiple_of(&statement.value)?;
    let factor = match statement.assign {
        Assign::Add => 1.0 + part,
        Assign::Sub => 1.0 - part,
        Assign::Set => return None,
    };
    (*field == statement.target && factor > 0.0 && factor.is_finite() && factor != 1.0).then_some(factor)
}

/// What a frame multiplies the way left by, for a law such as `x += (goal - x) / 8`.
fn approach(statement: &Statement) -> Option<f64> {
    let (Expr::Binary(Op::Sub, goal, own), part) = multiple_of(&statement.value)? else { return None };
    let closes_in = statement.assign == Assign::Add && **own == statement.target && !goal.any(&|each| each == &**own);
    (closes_in && part > 0.0 && part < 1.0).then_some(1.0 - part)
}

/// What `law` becomes at `ratio` ticks a frame, for the diff.
pub fn meaning(law: &Law, siblings: &[Law], ratio: u32) -> String {
    let (change, condition) = law
        .text
        .split_once(" if ")
        .map_or((law.text.as_str(), String::new()), |(change, rest)| (change, format!(", if {rest}")));
    let curve = Curve::of(law, siblings);
    let first_tick = curve.covered(1.0 / f64::from(ratio));
    match (law.role, step_of(&law.statement), growth(&law.statement)) {
        (Role::Rewind, ..) => format!("{change} before each redraw{condition}"),
        (_, None, _) => format!("{change} between frames{condition}"),
        (.., Some(factor)) if curve != Curve::Straight => {
            let divisor = 1.0 / (1.0 - factor).abs();
            let about = (divisor * f64::from(ratio)).round();
            format!("{change} a frame -> about /{about} a tick (1/{:.2}){condition}", divisor / first_tick)
        }
        _ if curve == Curve::Straight => format!("{change} a frame -> 1/{ratio} of it a tick{condition}"),
        _ => format!("{change} a frame -> about 1/{ratio} of it a tick ({first_tick:.3} on the first){condition}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tenth_lost_a_frame_is_spread_as_the_fourth_root() {
        let covered = [1.0, 2.0, 3.0, 4.0].map(|tick| format!("{:.4}", Curve::Geometric(0.9).covered(tick / 4.0)));
        assert_eq!(covered, ["0.2600", "0.5132", "0.7598", "1.0000"]);
    }

    #[test]
    fn the_ticks_of_any_curve_add_up_to_one_frame() {
        let mut random = fastrand::Rng::with_seed(15);
        for _ in 0..1000 {
            let (factor, ratio) = (0.05 + 2.0 * random.f64(), random.i32(2..=16));
            let first_tick = Curve::Geometric(factor).covered(1.0 / f64::from(ratio));
            let per_tick = factor.powf(1.0 / f64::from(ratio));
            let total: f64 = (0..ratio).map(|tick| first_tick * per_tick.powi(tick)).sum();
            assert!((total - 1.0).abs() < 1e-9, "x{factor} over {ratio} ticks covers {total}");
        }
    }
}
