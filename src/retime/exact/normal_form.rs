//! Gives laws that say the same thing the same form, so that their curves do not depend on their spelling.

use crate::expr::{Assign, Expr, Op, Statement};

/// `statement` with each test in one spelling. If it `is_a_step`, `y = y + vy` also becomes `y += vy`.
pub fn normalise(mut statement: Statement, is_a_step: bool) -> Statement {
    statement.condition = statement.condition.as_ref().map(test);
    let reads_itself = |value: &Expr| value.any(&|part| *part == statement.target);
    if !is_a_step || statement.assign != Assign::Set || !reads_itself(&statement.value) {
        return statement;
    }
    let step = |new: &Expr| {
        without(new, &statement.target).unwrap_or_else(|| Expr::binary(Op::Sub, new.clone(), statement.target.clone()))
    };
    if let Expr::Binary(Op::BitAnd, left, right) = &statement.value {
        let (new, mask) = if reads_itself(left) { (left, right) } else { (right, left) };
        let sum = Expr::binary(Op::Add, statement.target.clone(), step(new));
        return Statement { value: Expr::binary(Op::BitAnd, sum, (**mask).clone()), ..statement };
    }
    Statement { assign: Assign::Add, value: step(&statement.value), ..statement }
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

/// `sum` less `term`, if that is one of the terms that it adds.
fn without(sum: &Expr, term: &Expr) -> Option<Expr> {
    let Expr::Binary(op @ (Op::Add | Op::Sub), left, right) = sum else { return (sum == term).then_some(Expr::Int(0)) };
    let join = |left: Expr, right: Expr| match (op, &left, &right) {
        (Op::Add, Expr::Int(0), _) => right,
        (_, _, Expr::Int(0)) => left,
        _ => Expr::binary(*op, left, right),
    };
    let from_left = without(left, term).map(|rest| join(rest, (**right).clone()));
    from_left.or_else(|| without(right, term).filter(|_| *op == Op::Add).map(|rest| join((**left).clone(), rest)))
}

/// `condition` with no `not`, with constants on the right, and with integers compared by `<` and `>=` alone.
fn test(condition: &Expr) -> Expr {
    let constant = |expr: &Expr| expr.eval(&()).ok().filter(|_| !expr.is_float()).map(|value| value.int());
    let (op, left, right) = match condition {
        Expr::Binary(op, left, right) if op.is_test() => (*op, &**left, &**right),
        value => return Expr::binary(Op::Ne, value.clone(), Expr::Int(0)),
    };
    let mirrored = [(Op::Lt, Op::Gt), (Op::Le, Op::Ge), (Op::Gt, Op::Lt), (Op::Ge, Op::Le)];
    let is_test = matches!(left, Expr::Binary(inner, ..) if inner.is_test());
    match (op, constant(left), constant(right)) {
        (Op::And | Op::Or, ..) => Expr::binary(op, test(left), test(right)),
        (_, Some(_), None) | (Op::Gt | Op::Le, None, None) => {
            let op = mirrored.into_iter().find(|(from, _)| *from == op).map_or(op, |(_, to)| to);
            test(&Expr::binary(op, right.clone(), left.clone()))
        }
        (Op::Eq, _, Some(0)) if is_test => opposite(left).map_or_else(|| condition.clone(), |it| test(&it)),
        (Op::Le | Op::Gt, _, Some(bound)) if !left.is_float() && bound < i32::MAX => {
            Expr::binary(if op == Op::Le { Op::Lt } else { Op::Ge }, left.clone(), Expr::Int((bound + 1).into()))
        }
        (_, _, Some(bound)) => Expr::binary(op, left.clone(), Expr::Int(bound.into())),
        _ => condition.clone(),
    }
}

/// The test that holds where `condition` does not. A float may be neither less nor more, so it has none.
fn opposite(condition: &Expr) -> Option<Expr> {
    let Expr::Binary(op, left, right) = test(condition) else { return None };
    let pairs = [(Op::Eq, Op::Ne), (Op::Lt, Op::Ge), (Op::Le, Op::Gt), (Op::And, Op::Or)];
    let other = pairs.into_iter().find_map(|(a, b)| (op == a).then_some(b).or((op == b).then_some(a)))?;
    match op {
        Op::And | Op::Or => Some(Expr::binary(other, opposite(&left)?, opposite(&right)?)),
        _ => (!left.is_float() && !right.is_float()).then_some(Expr::Binary(other, left, right)),
    }
}
