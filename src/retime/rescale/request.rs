//! One line of `scale`, with its keys checked and its names resolved.

use indexmap::IndexMap;

use super::role::Role;
use crate::expr::{Expr, Scalar};
use crate::rules::rescale::{Matches, Quantity, ScaleRule};
use crate::rules::{Formula, Located, Names, Rule, Struct};
use crate::{Error, Result, Va};

/// What to find, and what to make of it.
pub struct Request<'a> {
    pub line: &'a Located<ScaleRule>,
    pub role: Role,
    /// The value of the key that gives the role.
    pub key: &'a Formula,
    /// That value, unless it names a field.
    pub number: f64,
    /// The offset of a field, or the address of a global.
    pub field: Option<u32>,
    /// The field's type, if the rule states it.
    pub scalar: Option<Scalar>,
    /// The struct that the field belongs to, if the rule names one.
    pub owner: Option<&'a Struct>,
    pub callee: Option<Va>,
    pub at: Option<Va>,
    pub except: Vec<Va>,
    pub quantity: Quantity,
    pub matches: Matches,
    pub out_of: Option<f64>,
    pub to: Option<f64>,
    /// The frames whose tests must hold for one tick only.
    pub once: Vec<i64>,
    pub ratio: u32,
}

impl<'a> Request<'a> {
    pub fn read(rule: &'a Rule, line: &'a Located<ScaleRule>) -> Result<Request<'a>> {
        let names = &rule.names;
        names.resolve(&line.function, |_| None)?;
        let (role, key) = role_of(line)?;
        check_keys(line, role)?;
        let quantity = line.quantity.as_ref().map_or(role.quantities()[0], |given| given.value);
        if let Some(given) = line.quantity.as_ref().filter(|_| !role.quantities().contains(&quantity)) {
            let kinds: Vec<_> = role.quantities().iter().map(Quantity::to_string).collect();
            let error = Error::invalid(format!("`{}` cannot be a {quantity}", role.key()));
            return Err(given.blame(error.help(format!("use one of: {}", kinds.join(", ")))));
        }
        let field = if role.names_field() { Some(key) } else { line.field.as_ref() };
        let path = field.and_then(|field| if let Expr::Name(name) = &field.parsed { Some(name) } else { None });
        let declared = path.and_then(|path| names.find_field(path));
        let optional = |formula: &Option<Formula>| formula.as_ref().map(|it| number(names, it)).transpose();
        let default_matches = if role == Role::Counter { Matches::All } else { Matches::Exactly(1) };
        Ok(Request {
            line,
            role,
            key,
            number: if role.names_field() { 0.0 } else { number(names, key)? },
            field: field.map(|field| names.address(field)).transpose()?.map(|offset| offset.0),
            scalar: line.scalar.or(declared.map(|field| field.scalar)),
            owner: path.and_then(|path| names.find_struct(path.split_once('.')?.0)),
            callee: line.of.as_ref().map(|callee| names.address(callee)).transpose()?,
            at: line.at.as_ref().map(|at| names.address(at)).transpose()?,
            except: line.except.iter().map(|at| names.address(at)).collect::<Result<_>>()?,
            quantity,
            matches: line.count.as_ref().map_or(default_matches, |count| count.parsed),
            out_of: optional(&line.out_of)?,
            to: optional(&line.to)?,
            once: line.once.iter().map(|frame| frame.0.into()).collect(),
            ratio: rule.ratio,
        })
    }

    /// What the rule's number becomes, before any rounding. `whole` is used where the rule has no `out_of`.
    pub fn new_number(&self, whole: Option<f64>) -> Result<f64> {
        let new = match (self.to, self.role) {
            (Some(to), Role::ShiftBy) => to.exp2(),
            (Some(to), _) => to,
            (None, Role::ShiftBy) => self.quantity.rescale_divisor(self.number.exp2(), self.ratio),
            (None, Role::DivideBy | Role::Modulo | Role::OneIn) => {
                self.quantity.rescale_divisor(self.number, self.ratio)
            }
            (None, _) => {
                let compounds = self.quantity.factor(self.ratio).is_none();
                let whole = self.out_of.or(whole).or((!compounds).then_some(1.0)).ok_or_else(|| {
                    Error::refused(format!("the code does not show what the {} {} is out of", self.quantity, self.key))
                        .help("add `out_of`, such as 256, 4096 or 32768")
                })?;
                self.quantity.rescale(self.number, whole, self.ratio)
            }
        };
        if !new.is_finite() {
            let error =
                Error::refused(format!("{} is not a {} that can be spread over ticks", self.key, self.quantity));
            return Err(error.help("check `as` and `out_of`, or give the new value with `to`"));
        }
        Ok(new)
    }

    /// As [`Request::new_number`], rounded to the nearest whole number, which may not lose the quantity altogether.
    pub fn new_integer(&self, whole: Option<f64>) -> Result<i64> {
        let exact = self.new_number(whole)?;
        let rounded = exact.round();
        let loses_decay =
            self.quantity == Quantity::Decay && Some(rounded) == self.out_of && Some(exact) != self.out_of;
        if rounded == 0.0 && exact != 0.0 || loses_decay {
            let error = Error::refused(format!(
                "{} would become {exact:.3}, and rounding that to {rounded} would stop it",
                self.key
            ));
            return Err(error.help("rescale the step that uses it with `step_of` and `carry: true`, or use a hook"));
        }
        Ok(rounded as i64)
    }

    pub fn too_narrow(&self, number: i64, bits: u32) -> Error {
        let error =
            Error::refused(format!("{} would become {number}, which does not fit in {bits} bits here", self.key));
        let fits_unsigned = self.scalar.is_none() && matches!(bits, 8 | 16) && (0..1 << bits).contains(&number);
        let unsigned = fits_unsigned.then(|| ("if the field is unsigned", vec![("type", format!("u{bits}"))]));
        error.help(
            self.offer(
                if fits_unsigned { "give its `type`" } else { "keep it at the old rate, or use a hook" },
                unsigned,
            ),
        )
    }

    /// A help text that ends in this line, once for each of `readings`: a remark, and the keys that differ.
    pub fn offer<'k>(
        &self,
        introduction: &str,
        readings: impl IntoIterator<Item = (&'k str, Vec<(&'k str, String)>)>,
    ) -> String {
        let lines = readings.into_iter().map(|(remark, keys)| {
            let remark = if remark.is_empty() { String::new() } else { format!("  # {remark}") };
            format!("\n    {}{remark}", self.spell(keys))
        });
        let lines: String = lines.collect();
        format!("{introduction}{}{lines}", if lines.is_empty() { "" } else { ":" })
    }

    /// The line as YAML, with `changed` in place of its own keys of those names. An empty value leaves the key out.
    fn spell(&self, changed: Vec<(&str, String)>) -> String {
        let line = self.line;
        let text = |formula: &Formula| scalar(&formula.text);
        let list = |items: Vec<String>| (!items.is_empty()).then(|| format!("[{}]", items.join(", ")));
        let own = [
            ("in", Some(text(&line.function))),
            (self.role.key(), Some(text(self.key))),
            ("field", line.field.as_ref().map(text)),
            ("type", line.scalar.map(|it| it.to_string())),
            ("of", line.of.as_ref().map(text)),
            ("at", line.at.as_ref().map(text)),
            ("count", line.count.as_ref().map(|count| count.text.clone())),
            ("as", line.quantity.as_ref().map(|it| it.value.to_string())),
            ("to", line.to.as_ref().map(text)),
            ("out_of", line.out_of.as_ref().map(text)),
            ("carry", line.carry.map(|it| it.to_string())),
            ("once", list(self.once.iter().map(i64::to_string).collect())),
            ("others", line.others.map(|it| it.to_string())),
            ("except", list(line.except.iter().map(text).collect())),
        ];
        let mut keys: IndexMap<&str, String> = own.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
        keys.extend(changed);
        let keys = keys.iter().filter(|(_, value)| !value.is_empty()).map(|(key, value)| format!("{key}: {value}"));
        format!("- {{ {} }}", keys.collect::<Vec<_>>().join(", "))
    }
}

/// `text` as YAML has it between braces.
pub fn scalar(text: &str) -> String {
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c));
    if is_plain { text.to_owned() } else { serde_json::Value::from(text).to_string() }
}

fn number(names: &Names, formula: &Formula) -> Result<f64> {
    Ok(names.resolve(formula, |_| None)?.eval(&()).map_err(|error| formula.blame(error))?.float())
}

fn role_of(line: &Located<ScaleRule>) -> Result<(Role, &Formula)> {
    let keys = [
        (Role::DivideBy, &line.divide_by),
        (Role::Modulo, &line.modulo),
        (Role::ShiftBy, &line.shift_by),
        (Role::MultiplyBy, &line.multiply_by),
        (Role::Add, &line.add),
        (Role::StepOf, &line.step_of),
        (Role::CompareWith, &line.compare_with),
        (Role::Exceeds, &line.exceeds),
        (Role::Counter, &line.counter),
        (Role::OneIn, &line.one_in),
        (Role::Argument, &line.argument),
        (Role::SetTo, &line.set_to),
    ];
    let given: Vec<_> = keys.iter().filter_map(|(role, key)| Some((*role, key.as_ref()?))).collect();
    let [only] = given[..] else {
        let help = format!("give exactly one of: {}", keys.map(|(role, _)| role.key()).join(", "));
        return Err(line.blame(Error::invalid("a `scale` rule names one constant").help(help)));
    };
    Ok(only)
}

/// Refuses a key that would have no effect.
fn check_keys(line: &Located<ScaleRule>, role: Role) -> Result<()> {
    let steps = matches!(role, Role::DivideBy | Role::ShiftBy | Role::MultiplyBy | Role::Add | Role::StepOf);
    let is_share = line.quantity.as_ref().is_some_and(|it| matches!(it.value, Quantity::Decay | Quantity::Chance));
    let divides = matches!(role, Role::DivideBy | Role::ShiftBy | Role::OneIn);
    let misplaced = [
        (
            "field",
            line.field.is_some() && (role.names_field() || role == Role::Argument),
            "a number that works on a field",
        ),
        ("to", line.to.is_some() && role.names_field(), "a key that gives a number"),
        ("of", line.of.is_some() && role != Role::Argument, "`argument`"),
        ("once", !line.once.is_empty() && role != Role::Counter, "`counter`"),
        ("others", line.others.is_some() && role == Role::Argument, "a constant that other code may depend on"),
        ("except", !line.except.is_empty() && role == Role::Argument, "a constant that other code may depend on"),
        ("carry", line.carry.is_some() && !steps, "`add`, `step_of`, `multiply_by`, `divide_by` or `shift_by`"),
        (
            "out_of",
            line.out_of.is_some() && (!is_share || divides),
            "`as: chance` or `as: decay`, on a number that is a share",
        ),
    ];
    match misplaced.into_iter().find(|(_, misplaced, _)| *misplaced) {
        Some((key, _, home)) => {
            let error = Error::invalid(format!("`{key}` means nothing in this `{}` rule", role.key()));
            Err(line.blame(error.help(format!("remove it; it goes with {home}"))))
        }
        None => Ok(()),
    }
}
