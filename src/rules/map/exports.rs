//! What disassemblers and debuggers export: tables with headings, and x64dbg's database.

use serde::Deserialize;

use super::{Layout, Mistake, Symbol, hexadecimal, without_signature};

/// The headings of Ghidra's, IDA's and x64dbg's lists of symbols, labels and functions.
const NAME_HEADINGS: [&str; 4] = ["Name", "Function name", "Label", "Symbol"];
const ADDRESS_HEADINGS: [&str; 3] = ["Location", "Address", "Start"];

/// The symbols in a table with commas or tabs between its columns, unless `text` lacks the headings of one.
pub fn table(text: &str) -> Option<Result<Vec<Symbol>, Mistake>> {
    let delimiter = if text.lines().next()?.contains('\t') { b'\t' } else { b',' };
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).escape(Some(b'\\')).flexible(true).trim(csv::Trim::All);
    let mut reader = builder.from_reader(text.as_bytes());
    let headings = reader.headers().ok()?.clone();
    let column =
        |known: &[&str]| known.iter().find_map(|it| headings.iter().position(|own| own.eq_ignore_ascii_case(it)));
    let (name, address, namespace) = (column(&NAME_HEADINGS)?, column(&ADDRESS_HEADINGS)?, column(&["Namespace"]));
    let mut symbols = Vec::new();
    for row in reader.records().flatten() {
        let (Some(name), Some(address)) = (row.get(name), row.get(address)) else {
            let line = row.position().map_or(1, |position| position.line() as usize);
            return Some(Err(Mistake(line, "this line lacks the column of the name or that of the address")));
        };
        // Ghidra also lists what has no address, such as imports and local variables.
        let address = hexadecimal(address.strip_prefix("ram:").unwrap_or(address));
        let Some(address) = address.filter(|_| !name.is_empty()) else { continue };
        let owner = namespace.and_then(|column| row.get(column)).filter(|owner| !["", "Global"].contains(owner));
        symbols.extend(owner.map(|owner| (format!("{owner}::{name}"), address)));
        symbols.push((without_signature(name), address));
    }
    Some(Ok(symbols))
}

#[derive(Deserialize)]
struct Database {
    #[serde(default)]
    labels: Vec<Label>,
}

#[derive(Deserialize)]
struct Label {
    #[serde(default)]
    module: String,
    /// Relative to the module's base.
    address: String,
    text: String,
}

/// The labels in x64dbg's database. It also holds those of the DLLs that the game has loaded.
pub fn of_x64dbg(layout: &Layout, text: &str) -> Result<Vec<Symbol>, Mistake> {
    let Database { labels } = serde_json::from_str(text)
        .map_err(|error| Mistake(error.line().max(1), "this is not a database that x64dbg has exported"))?;
    let is_in_exe = |label: &Label| label.module.to_ascii_lowercase().ends_with(".exe");
    let has_exe = labels.iter().any(is_in_exe);
    let own = labels.into_iter().filter(|label| if has_exe { is_in_exe(label) } else { !label.module.is_empty() });
    let own: Vec<_> = own.collect();
    if own.iter().any(|label| !label.module.eq_ignore_ascii_case(&own[0].module)) {
        return Err(Mistake(1, "this database holds labels of several programs"));
    }
    let symbol = |label: Label| Some((without_signature(&label.text), layout.base + hexadecimal(&label.address)?.0));
    own.into_iter().map(|label| symbol(label).ok_or(Mistake(1, "a label's address is not hexadecimal"))).collect()
}
