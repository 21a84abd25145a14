//! What a division, shift, multiplier or step becomes.

use super::find::{Fraction, Rounding, Term, destinations};
use super::flow::{Flow, Id, View, mask};
use super::request::Request;
use super::role::Role;
use crate::expr::Scalar;
use crate::{Error, Result};

/// A term with the signs that its rule gives it, and its new factor.
#[derive(Clone)]
pub struct Rescaled {
    pub root: Id,
    pub term: Term,
    pub new: Fraction,
    /// Whether what the new factor leaves over is kept for the next tick.
    pub carries: bool,
}

impl Rescaled {
    pub fn of(flow: &Flow, request: &Request<'_>, root: Id, term: &Term) -> Result<Rescaled> {
        if let Some(other) = &term.entangled {
            let error = format!("the compiler also uses the result at {} for {other}", flow.address(root));
            return Err(Error::refused(error).help("changing one would change both; use a hook"));
        }
        let term = as_named(flow, request, root, term)?;
        let new = new_factor(request, &term)?;
        if term.rounding == Rounding::Unsigned && term.factor.over == 1 << (term.variable.bits - 1) {
            let error = format!("{} keeps only the top bit, which may be a sign", flow.quoted(root));
            return Err(Error::refused(error).help("a longer shift would leave nothing; use a hook"));
        }
        Ok(Rescaled {
            root,
            carries: new.over > 1 && request.line.carry.unwrap_or(request.role == Role::Add),
            term,
            new,
        })
    }

    /// How much a step grows, if that is the same on every tick.
    pub fn fixed_change(&self) -> Option<i64> {
        let Term { amount, factor, rounding, .. } = &self.term;
        let [old, new] = [*factor, self.new].map(|factor| factor.of(amount.constant.into(), *rounding));
        (amount.terms.is_empty() && !self.carries && self.term.only_when.is_none()).then_some(new - old)
    }
}

/// The term with the signs that the rule gives it, where a narrow result hides them.
fn as_named(flow: &Flow, request: &Request<'_>, root: Id, term: &Term) -> Result<Term> {
    let (mut term, named) = (term.clone(), request.number as i64);
    match request.role {
        Role::MultiplyBy if named.abs() != term.factor.times => {
            (term.sign, term.factor) = (-term.sign, Fraction::whole(named.abs()));
        }
        // In a byte, a multiplication by 128 is also one by -128.
        Role::MultiplyBy if term.factor.times == 1 << (term.bits - 1) => term.sign = named.signum() as i32,
        Role::Add if term.bits < 32 || (named - term.factor.times) as i32 != 0 => term.factor = Fraction::whole(named),
        Role::StepOf if term.bits < 32 => {
            for (view, _) in term.amount.terms.iter_mut().filter(|(view, _)| view.bits == term.bits) {
                let scalar = step_type(flow, request, root, view.node);
                // A step of 128 is as likely as one of -128; one of 32768 is not.
                if scalar.is_none() && view.bits == 8 {
                    let error =
                        format!("the code does not show the type of the step that {} gives", flow.quoted(view.node));
                    let types = ["u8", "i8", "i16", "i32"].map(|name| ("", vec![("type", name.to_owned())]));
                    return Err(Error::refused(error).help(request.offer("say which it is", types)));
                }
                view.signed = scalar.is_none_or(|scalar| scalar.is_signed());
                // Only the low bits of the sum are kept, so the compiler may have read no more of the step.
                view.bits = scalar.map_or(view.bits, |scalar| view.bits.max(8 * scalar.size().min(4)));
            }
        }
        _ => {}
    }
    Ok(term)
}

/// The type of a step: the rule's `type`, or that of the neighbouring field that it comes from.
fn step_type(flow: &Flow, request: &Request<'_>, root: Id, step: Id) -> Option<Scalar> {
    request.line.scalar.or_else(|| {
        let (from, to) = (flow.place(step)?, flow.place(*destinations(flow, root).first()?)?);
        let field = request.owner?.fields.values().find(|field| field.offset == from.constant.cast_unsigned())?;
        flow.same_base(&from, &to).then_some(field.scalar)
    })
}

fn new_factor(request: &Request<'_>, term: &Term) -> Result<Fraction> {
    let old = term.factor.times;
    let exact = request.quantity.factor(request.ratio).filter(|_| request.to.is_none());
    let new = match (request.role, exact.map(|(times, over)| (old * i64::from(times), i64::from(over)))) {
        (Role::DivideBy | Role::ShiftBy, _) => Fraction { times: 1, over: new_divisor(request)? },
        (_, Some((times, over))) if times % over == 0 => Fraction::whole(times / over),
        (role, Some((times, over))) if role != Role::Add || request.line.carry != Some(false) => {
            Fraction { times, over }
        }
        // A multiplier is matched with either sign, and keeps its own.
        (Role::MultiplyBy, _) => Fraction::whole(request.new_integer(None)? * request.number.signum() as i64),
        _ => Fraction::whole(request.new_integer(None)?),
    };
    let signed = View { signed: true, bits: term.bits, ..term.variable }.range();
    let is_unsigned = request.role == Role::Add
        && request.scalar.map_or(!signed.contains(&old), |scalar| !scalar.is_signed())
        && term.bits < 32;
    let fits = signed.contains(&new.times) || is_unsigned && new.times.abs() <= mask(term.bits).into();
    if fits { Ok(new) } else { Err(request.too_narrow(new.times, term.bits)) }
}

/// What the rule's divisor becomes.
pub fn new_divisor(request: &Request<'_>) -> Result<i64> {
    let new = request.new_integer(None)?;
    if !(1..=i32::MAX.into()).contains(&new) {
        return Err(Error::refused(format!("the divisor would become {new}")).help("it must be from 1 to 2147483647"));
    }
    Ok(new)
}
