//! Tables that a node points to. They are copied in after the node, and its copy is pointed at them.

use super::layout::RecordLayout;
use super::model::{NODE, Pointer, Shape, Table, Task};
use super::scope::Scope;
use crate::expr::{Expr, Scalar};
use crate::rules::exact::TableRule;
use crate::rules::{Located, Struct};
use crate::x86::formula::Listing;
use crate::{Error, Result};

/// A table's address, and the pointer to it if it has one.
pub fn place(
    scope: &Scope<'_>,
    node: Option<&Struct>,
    entry: &Struct,
    keys: &Located<TableRule>,
) -> Result<(Expr, Option<Pointer>)> {
    let fail = |message: &str, help: &str| Err(keys.blame(Error::invalid(message).help(help)));
    let varies = keys.length.is_some() || keys.link.is_some();
    let field = match (&keys.at, &keys.pointer) {
        (Some(at), None) if !varies => return Ok((scope.resolve(at)?, None)),
        (Some(_), None) => return fail("`length` and `link` need `pointer`", "name the node's field in place of `at`"),
        (None, Some(field)) => field,
        _ => return fail("a table takes either `at` or `pointer`", "give its address, or the field that points to it"),
    };
    if varies && keys.count.is_none() {
        return fail("this table does not give the most entries that it can have", "add `count`");
    }
    let shape = match (&keys.length, &keys.link) {
        (None, None) => Shape::Fixed,
        (Some(length), None) => Shape::Length(scope.resolve(length)?),
        (None, Some(link)) => Shape::Linked(pointer_offset(Some(entry), link)?),
        _ => return fail("a table cannot have both `length` and `link`", "a list ends at a null link"),
    };
    let offset = pointer_offset(node, field)?;
    Ok((Expr::field(Scalar::U32, Expr::name(NODE), offset), Some(Pointer { offset, shape })))
}

fn pointer_offset(owner: Option<&Struct>, name: &Located<String>) -> Result<u32> {
    let fields = || owner.into_iter().flat_map(|owner| &owner.fields);
    match fields().find(|(known, _)| **known == name.value) {
        Some((_, field)) if field.scalar == Scalar::U32 => Ok(field.offset),
        Some(_) => Err(name.blame(Error::invalid(format!("`{name}` is not a pointer")).help("declare it as a u32"))),
        None => {
            let error = Error::invalid(format!("`{name}` is not a field of the struct that should hold this pointer"));
            Err(name.blame(error.suggest(
                name,
                fields().map(|(known, _)| known.as_str()),
                "declare it under `structs`",
            )))
        }
    }
}

/// Each table behind a pointer, with its offset in the node's copy.
pub fn pointed<'a>(task: &'a Task, layout: &'a RecordLayout) -> impl Iterator<Item = (&'a Table, &'a Pointer, u32)> {
    let tables = task.tables.iter().zip(&layout.tables);
    tables.filter_map(|(table, kept)| Some((table, table.pointer.as_ref()?, kept.before - layout.node.before)))
}

/// The body of the routine that copies the tables in after the recorded node in edi.
pub fn gather(listing: &mut Listing, task: &Task, layout: &RecordLayout) -> Result<()> {
    listing.line("push ebp\nmov ebp, edi");
    for (table, pointer, offset) in pointed(task, layout) {
        if let Shape::Length(length) = &pointer.shape {
            listing.int(&length.with(NODE, &Expr::Register("ebp")))?;
            listing.line(format_args!("mov ecx, {}\ncall qs_check_length", table.count));
        } else {
            listing.line(format_args!("mov eax, {}", table.count));
        }
        listing.line(format_args!("mov esi, dword ptr [ebp + {}]\nlea edi, [ebp + {offset}]", pointer.offset));
        call(listing, "qs_gather", table, pointer);
    }
    listing.line("pop ebp");
    Ok(())
}

/// The body of the routine that points the node's copy at its tables.
pub fn relink(listing: &mut Listing, task: &Task, layout: &RecordLayout) -> Result<()> {
    for (table, pointer, offset) in pointed(task, layout) {
        listing.line(format_args!("mov esi, qs_node + {}\nmov edi, qs_node + {offset}", pointer.offset));
        call(listing, "qs_relink", table, pointer);
    }
    Ok(())
}

fn call(listing: &mut Listing, routine: &str, table: &Table, pointer: &Pointer) {
    let link = if let Shape::Linked(offset) = pointer.shape { i64::from(offset) } else { -1 };
    listing.line(format_args!("mov ecx, {}\nmov edx, {link}\ncall {routine}", table.entry.size));
}
