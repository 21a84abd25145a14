//! Hand-written hooks and replacements, with the data and imports that they use.

mod after;
mod flow;
mod guard;
mod hook;
mod known;
mod replace;
mod routines;
mod site;
mod snippet;
mod stack;

pub use after::{ENTRY_FRAME, after_return};
use indexmap::IndexMap;
pub(crate) use snippet::Snippet;
use snippet::{AsmContext, labelled};

use crate::plan::Builder;
use crate::rules::hooks::DataRule;
use crate::rules::{Located, Rule};
use crate::x86::assemble::{global_labels, is_free_name};
use crate::x86::{Code, Target};
use crate::{Error, Result};

/// Adds them to the plan.
pub fn plan(rule: &Rule, builder: &mut Builder<'_>) -> Result<()> {
    let mut places = declared_places(rule)?;
    for (dll, functions) in rule.file.imports.iter() {
        builder.begin(&rule.name, dll, &dll.origin);
        for function in functions {
            builder.explain(format!("imports {function}"));
            places[function.as_str()] = builder.import_slot(dll, function);
        }
    }
    let labels: Vec<String> = rule.file.data.keys().map(|name| builder.data_label(&rule.name, name)).collect();
    for (name, label) in rule.file.data.keys().zip(&labels) {
        places[name.as_str()] = Target::global(label);
    }
    let context = AsmContext { rule, image: Some(builder.image.range()), places };
    for ((name, data), label) in rule.file.data.iter().zip(labels) {
        builder.begin(&rule.name, name, &name.origin);
        match content(&context, data)? {
            Content::Zeros(size) => {
                builder.explain(format!("new data: {size} bytes of zeros"));
                builder.reserve(&label, size);
            }
            Content::Given(given) => {
                builder.explain("new data");
                builder.add_data(labelled(&label, given));
            }
        }
    }
    hook::plan(&context, builder);
    for replace in &rule.file.replace {
        builder.attempt(&rule.name, |builder| replace::plan(&context, replace, builder));
    }
    Ok(())
}

/// Checks all that can be checked without an exe.
pub fn check(rule: &Rule) -> Result<()> {
    let context = AsmContext { rule, image: None, places: declared_places(rule)? };
    rule.file.data.values().try_for_each(|data| content(&context, data).map(drop))?;
    hook::check(&context)?;
    rule.file.replace.iter().try_for_each(|replace| replace::check(&context, replace))
}

/// The imports, data and global labels that all of a rule's assembly can name. Each stands for a label of that name.
fn declared_places(rule: &Rule) -> Result<IndexMap<String, Target>> {
    let file = &rule.file;
    let is_file_name = |dll: &str| dll.chars().all(|c| c.is_ascii_alphanumeric() || " ._-+".contains(c));
    if let Some(dll) = file.imports.keys().find(|dll| dll.is_empty() || !is_file_name(dll)) {
        return Err(
            dll.blame(Error::invalid(format!("`{dll}` is not a DLL's name")).help("write it like `user32.dll`"))
        );
    }
    let mut places = IndexMap::new();
    for name in file.imports.values().flatten().chain(file.data.keys()) {
        if !is_free_name(name) {
            let error = Error::invalid(format!("`{name}` cannot be a name in assembly"));
            return Err(name.blame(error.help("use letters, digits and `_`, and no register's name")));
        }
        if places.insert(name.value.clone(), Target::global(name)).is_some() {
            return Err(name.blame(Error::invalid(format!("`{name}` is declared twice")).help("remove one")));
        }
    }
    let hooks = file.hooks.iter().map(|hook| (&hook.asm, &hook.file));
    for (asm, path) in hooks.chain(file.replace.iter().map(|replace| (&replace.asm, &replace.file))) {
        let Some(snippet) = Snippet::read(rule, asm.as_ref(), path.as_ref())? else { continue };
        for name in global_labels(&snippet.text).map_err(|fault| snippet.locate(fault))? {
            places.entry(name.to_owned()).or_insert_with(|| Target::global(name));
        }
    }
    Ok(places)
}

enum Content {
    Zeros(u32),
    Given(Code),
}

fn content(context: &AsmContext<'_>, data: &Located<DataRule>) -> Result<Content> {
    match (data.size, &data.asm) {
        (Some(size), None) if size.0 > 0 => Ok(Content::Zeros(size.0)),
        (None, Some(asm)) => {
            let code = context.assemble(&Snippet::inline(asm), None)?;
            if code.operations().next().is_some() || code.items.is_empty() {
                let error = Error::invalid("data holds values, and no instructions");
                return Err(asm.blame(error.help("write it like `dd 1, 2, 3`")));
            }
            Ok(Content::Given(code))
        }
        _ => Err(data.blame(
            Error::invalid("data needs either a `size` above 0 or `asm`")
                .help("write `{ size: 4 }` for zeros, or `{ asm: dd 1.5 }` for a first value"),
        )),
    }
}
