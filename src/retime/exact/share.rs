//! How much of a frame's step each tick shows.

use super::model::{Law, Role};
use super::normal_form::step_of;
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
    /// The curve of `law`: geometric if its step is a multiple of its own field's way to a goal, or of another field
    /// that decays or grows at the same time.
    pub fn of(law: &Law, siblings: &[Law]) -> Curve {
        let own = growth(&law.statement).filter(|_| law.role == Role::PerFrame);
        let driven = || {
            let [(Some(driver), _)] = terms(step_of(&law.statement)?, 1.0)[..] else { return None };
            let mut laws = siblings.iter().filter(|other| other.role == Role::PerFrame).map(|other| &other.statement);
            laws.find(|other| other.target == *driver && is_pure_growth(other) && apply_together(other, &law.statement))
        };
        own.or_else(|| growth(driven()?)).map_or(Curve::Straight, Curve::Geometric)
    }

    /// The part of the step that is covered after `frames`, which may be negative.
    pub fn covered(self, frames: f64) -> f64 {
        match self {
            Curve::Straight => frames,
            Curve::Geometric(factor) => (1.0 - factor.powf(frames)) / (1.0 - factor),
        }
    }
}

/// `factor` times `step` as a sum, with rounding ignored: each distinct part with its multiple, and `None` for 1.
fn terms(step: &Expr, factor: f64) -> Vec<(Option<&Expr>, f64)> {
    let number = |expr: &Expr| expr.eval(&()).ok().map(|value| value.float());
    let parts = match (step, number(step)) {
        (_, Some(constant)) => vec![(None, factor * constant)],
        (Expr::Binary(op, left, right), _) => match (op, number(left), number(right)) {
            (Op::Add, ..) => [terms(left, factor), terms(right, factor)].concat(),
            (Op::Sub, ..) => [terms(left, factor), terms(right, -factor)].concat(),
            (Op::Mul, Some(by), _) => terms(right, factor * by),
            (Op::Mul, _, Some(by)) => terms(left, factor * by),
            (Op::Div, _, Some(by)) => terms(left, factor / by),
            (Op::Shl, _, Some(bits)) => terms(left, factor * bits.exp2()),
            (Op::Shr, _, Some(bits)) => terms(left, factor / bits.exp2()),
            _ => vec![(Some(step), factor)],
        },
        _ => vec![(Some(step), factor)],
    };
    let mut sum = Vec::<(Option<&Expr>, f64)>::new();
    for (part, multiple) in parts {
        match sum.iter_mut().find(|(known, _)| *known == part) {
            Some((_, total)) => *total += multiple,
            None => sum.push((part, multiple)),
        }
    }
    sum.retain(|(_, multiple)| *multiple != 0.0);
    sum
}

/// What a frame multiplies the field by, or its way to a goal: 0.9 for `vel -= vel / 10` and `x += (goal - x) / 10`.
fn growth(statement: &Statement) -> Option<f64> {
    let sign = if statement.assign == Assign::Sub { -1.0 } else { 1.0 };
    let terms = terms(Some(&statement.value).filter(|_| statement.assign != Assign::Set)?, sign);
    let mut own = terms.iter().filter(|(part, _)| part.is_some_and(|part| part.any(&|it| *it == statement.target)));
    let (&(part, multiple), None) = (own.next()?, own.next()) else { return None };
    Some(1.0 + multiple)
        .filter(|&factor| part == Some(&statement.target) && factor > 0.0 && factor.is_finite() && factor != 1.0)
}

/// Whether it is like `vel -= vel / 10`, with no goal but 0.
fn is_pure_growth(statement: &Statement) -> bool {
    growth(statement).is_some() && terms(&statement.value, 1.0).len() == 1
}

/// Whether both have the same tests, in any order.
fn apply_together(a: &Statement, b: &Statement) -> bool {
    let [a, b] = [a, b].map(|it| it.condition.as_ref().map(|test| test.operands(Op::And)).unwrap_or_default());
    a.iter().all(|test| b.contains(test)) && b.iter().all(|test| a.contains(test))
}

/// What `law` becomes at `ratio` ticks a frame, for the diff.
pub fn meaning(law: &Law, siblings: &[Law], ratio: u32) -> String {
    let (change, condition) = law
        .text
        .split_once(" if ")
        .map_or((law.text.as_str(), String::new()), |(change, rest)| (change, format!(", if {rest}")));
    let curve = Curve::of(law, siblings);
    let first_tick = curve.covered(1.0 / f64::from(ratio));
    match (law.role, step_of(&law.statement), growth(&law.statement).filter(|_| is_pure_growth(&law.statement))) {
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
