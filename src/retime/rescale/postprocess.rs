//! `postprocess`: rescales fields of a table's entries each time the function that builds it returns.

use crate::expr::Expr;
use crate::hooks::{ENTRY_FRAME, after_return};
use crate::plan::Builder;
use crate::rules::rescale::{FieldRule, PostprocessRule, Quantity};
use crate::rules::{Field, Formula, Located, Names, Rule};
use crate::x86::formula::{Listing, sized, widening_move};
use crate::{Error, Result};

/// A table with more entries is taken for a mistake: in the rule, it is refused, and in the game it is left alone.
const MAX_ENTRIES: u32 = 1 << 20;

/// A `postprocess` rule as assembly.
struct Pass {
    /// Code for the table's address and for its count.
    values: [String; 2],
    on_return: String,
    meaning: Vec<String>,
}

pub fn check(rule: &Rule, line: &Located<PostprocessRule>) -> Result<()> {
    rule.names.resolve(&line.after, |_| None)?;
    Pass::read(rule, line).map(drop)
}

pub fn plan(rule: &Rule, line: &Located<PostprocessRule>, builder: &mut Builder<'_>) -> Result<()> {
    let pass = Pass::read(rule, line)?;
    builder.begin(&rule.name, &format!("after {}", line.after), &line.origin);
    let function = builder.address(&rule.names, &line.after)?;
    let at = rule.names.resolve(&line.table.at, entry_value)?;
    if at.eval(&()).is_ok() {
        let table = builder.address(&rule.names, &line.table.at)?;
        if !builder.image.section_at(table).is_some_and(|section| section.writable) {
            let error = Error::refused(format!("the game cannot write to {table}"));
            return Err(line.table.at.blame(error.help("check the table's address")));
        }
    }
    pass.meaning.iter().for_each(|line| builder.explain(line));
    let assemble = |text: &String| builder.assemble(&Names::default(), text);
    let (values, on_return) = (pass.values.iter().map(assemble).collect::<Result<_>>()?, assemble(&pass.on_return)?);
    after_return(builder, function, values, on_return)
}

impl Pass {
    fn read(rule: &Rule, line: &Located<PostprocessRule>) -> Result<Pass> {
        let (names, table) = (&rule.names, &line.table);
        let entry = table.of.as_ref().map(|name| names.structure(name)).transpose()?;
        let stride = table.stride.map(|stride| stride.0).or(entry.map(|entry| entry.size)).filter(|&stride| stride > 0);
        let stride = stride.ok_or_else(|| {
            table.blame(Error::invalid("the table's entries have no size").help("add `stride`, in bytes, or `of`"))
        })?;
        if let Ok(count) = names.resolve(&table.count, entry_value)?.eval(&())
            && !(1..=MAX_ENTRIES).contains(&count.int().cast_unsigned())
        {
            let error = Error::invalid(format!("a table cannot have {count} entries"));
            return Err(table.count.blame(error.help(format!("use 1 to {MAX_ENTRIES}"))));
        }
        if line.fields.is_empty() {
            return Err(line.blame(Error::invalid("this rule rescales nothing").help("list some `fields`")));
        }

        let mut code = Listing::default();
        code.line("mov esi, [ebp]\nmov edi, [ebp + 4]\ntest esi, esi\njz done");
        code.line(format_args!("lea eax, [edi - 1]\ncmp eax, {MAX_ENTRIES}\njae done\nnext_entry:"));
        let mut meaning = vec![format!("rescales {} entries at {}", table.count, table.at)];
        let mut taken: Vec<Field> = Vec::new();
        for given in &line.fields {
            let (field, name) = field_of(rule, line, given)?;
            let end = |field: &Field| field.offset.saturating_add(field.scalar.size());
            if end(&field) > stride || taken.iter().any(|other| field.offset < end(other) && other.offset < end(&field))
            {
                let error =
                    Error::invalid(format!("{name} overlaps another field, or the end of a {stride}-byte entry"));
                return Err(given.blame(error.help("check its offset and type, and the table's stride")));
            }
            taken.push(field);
            let (times, over) = given.scale.factor(rule.ratio).ok_or_else(|| {
                let kinds = [Quantity::Duration, Quantity::Rate, Quantity::Acceleration].map(|it| it.to_string());
                let error = Error::invalid(format!("a table's field cannot be rescaled as a {}", given.scale));
                given.blame(error.help(format!("use one of: {}", kinds.join(", "))))
            })?;
            meaning.push(if over == 1 { format!("{name} *{times}") } else { format!("{name} /{over}") });
            rescale(&mut code, field, times, over);
        }
        code.line(format_args!("add esi, {stride}\ndec edi\njnz next_entry\ndone:"));
        Ok(Pass {
            values: [on_entry(names, &table.at)?, on_entry(names, &table.count)?],
            on_return: code.text,
            meaning,
        })
    }
}

/// What the function is given: `arg0` and on from the stack, and `this` from ecx.
fn entry_value(name: &str) -> Option<Expr> {
    ENTRY_FRAME.value(name).filter(|_| name == "this" || name.starts_with("arg"))
}

fn on_entry(names: &Names, formula: &Formula) -> Result<String> {
    let value = match names.resolve(formula, entry_value)? {
        constant if constant.any(&|part| matches!(part, Expr::Call(..))) => {
            let error = Error::invalid("a table's address and count cannot call a function");
            return Err(formula.blame(error.help("use numbers, globals, `this` and `arg0`, `arg1` and so on")));
        }
        value => value,
    };
    let mut code = Listing::default();
    code.int(&value).map_err(|error| formula.blame(error))?;
    Ok(code.text)
}

fn field_of(rule: &Rule, line: &PostprocessRule, given: &Located<FieldRule>) -> Result<(Field, String)> {
    match (&given.field, given.offset, given.scalar) {
        (None, Some(offset), Some(scalar)) => {
            Ok((Field { scalar, offset: offset.0 }, format!("{scalar} at {:#x}", offset.0)))
        }
        (Some(name), None, None) => {
            let entry = line.table.of.as_ref().map(|of| rule.names.structure(of)).transpose()?;
            let field = entry
                .and_then(|entry| entry.fields.get(name.as_str()).copied())
                .or_else(|| rule.names.find_field(name));
            field.map(|field| (field, name.to_string())).ok_or_else(|| {
                let known = entry.into_iter().flat_map(|entry| entry.fields.keys()).map(String::as_str);
                let error = Error::invalid(format!("there is no field `{name}`"));
                name.blame(error.suggest(name, known, "name the table's struct with `of`, or write `Struct.field`"))
            })
        }
        _ => Err(given
            .blame(Error::invalid("a field is given in one way").help("give `field`, or else `offset` and `type`"))),
    }
}

/// Rescales a field of the entry at esi. Integers round to the nearest, halves away from zero, and stop at their limits.
fn rescale(code: &mut Listing, Field { scalar, offset }: Field, times: u32, over: u32) {
    let field = sized(scalar, &format!("esi + {offset}"));
    if scalar.is_float() {
        let (verb, by) = if over == 1 { ("fimul", times) } else { ("fidiv", over) };
        return code.line(format_args!("push {by}\nfld {field}\n{verb} dword ptr [esp]\nfstp {field}\npop eax"));
    }
    let (bits, signed) = (8 * scalar.size(), scalar.is_signed());
    let (load, register) = (widening_move(scalar), ["al", "ax", "eax"][scalar.size().ilog2() as usize]);
    // The work is done on the magnitude, with ebx as the sign's mask.
    code.line(format_args!("{load} eax, {field}"));
    code.line(if signed { "cdq\nmov ebx, edx\nxor eax, ebx\nsub eax, ebx" } else { "xor ebx, ebx" });
    if over == 1 {
        let (highest, limited, within) = (u32::MAX >> (32 - bits + u32::from(signed)), code.label(), code.label());
        code.line(format_args!(
            "mov ecx, {times}\nmul ecx\nmov ecx, {highest}\njc {limited}\ncmp eax, ecx\njbe {within}"
        ));
        code.line(format_args!("{limited}:\nmov eax, ecx\nsub eax, ebx\n{within}:"));
    } else {
        code.line(format_args!("xor edx, edx\nadd eax, {}\nadc edx, edx\nmov ecx, {over}\ndiv ecx", over / 2));
    }
    code.line(format_args!("xor eax, ebx\nsub eax, ebx\nmov {field}, {register}"));
}
