//! `quarterstep rules`, `schema` and `completions`: what the tool can say about itself.

use std::fmt::Write;

use clap::CommandFactory;

use super::{Command, print};
use crate::rules::{RuleFile, Source, from_yaml};
use crate::{Error, Result};

/// List the built-in rules, or print one
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  quarterstep rules\n  quarterstep rules NAME > my-rule.yaml")]
pub struct RulesArgs {
    /// A rule's name, or the name of a file that one includes
    name: Option<String>,
}

/// Each built-in profile, followed by its rules.
pub fn built_in_rules() -> Result<Vec<(RuleFile, Source)>> {
    let read = |source: Source| Ok((from_yaml::<RuleFile>(&source.to_string(), &source.read()?)?, source));
    let mut rules = Source::built_ins().into_iter().map(read).collect::<Result<Vec<_>>>()?;
    rules.retain(|(file, _)| file.name.is_some());
    rules.sort_by_key(|(file, source)| (source.path().parent().map(ToOwned::to_owned), file.profile.is_none()));
    Ok(rules)
}

pub fn rules(args: &RulesArgs) -> Result<()> {
    let rules = built_in_rules()?;
    let name_of = |file: &RuleFile| file.name.as_ref().map(ToString::to_string).unwrap_or_default();
    let Some(wanted) = &args.name else {
        let width = rules.iter().map(|(file, _)| name_of(file).len()).max().unwrap_or(0);
        let mut list = String::new();
        for (file, _) in &rules {
            let description = file.description.as_deref().unwrap_or_default().trim();
            let _ = writeln!(list, "{:width$}  {:20}  {description}", name_of(file), kind(file));
        }
        return print(&list);
    };
    let by_name = rules.iter().find(|(file, _)| name_of(file) == *wanted).map(|(_, source)| source.clone());
    let source = by_name.or_else(|| Source::built_in_files().find(|source| source.path().ends_with(wanted)));
    let source = source.ok_or_else(|| {
        let known: Vec<_> = rules.iter().map(|(file, _)| name_of(file)).collect();
        let error = Error::invalid(format!("there is no built-in rule `{wanted}`"));
        error.suggest(wanted, known.iter().map(String::as_str), "`quarterstep rules` lists them")
    })?;
    print(&source.read()?)
}

fn kind(file: &RuleFile) -> String {
    let kind = match (&file.profile, &file.effect) {
        (Some(_), _) => "game".to_owned(),
        (None, Some(effect)) => format!("effect {}", effect.0),
        (None, None) => "rule".to_owned(),
    };
    if file.optional { kind + ", optional" } else { kind }
}

/// Print the JSON Schema of rule files, for editors
#[derive(clap::Args)]
#[command(after_help = "Example:
  quarterstep schema > rule.schema.json
and start a rule with
  # yaml-language-server: $schema=rule.schema.json")]
pub struct SchemaArgs {}

pub fn schema() -> Result<()> {
    // Draft 7 is the newest that editors' YAML plug-ins all read.
    let schema = schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<RuleFile>();
    print(&format!("{:#}\n", schema.as_value()))
}

/// Print a script that completes commands in a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  quarterstep completions bash > ~/.local/share/bash-completion/completions/quarterstep
  quarterstep completions powershell >> $PROFILE")]
pub struct CompletionsArgs {
    /// The shell to complete in
    shell: clap_complete::Shell,
}

pub fn completions(args: &CompletionsArgs) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Command::command(), env!("CARGO_PKG_NAME"), &mut script);
    print(&String::from_utf8_lossy(&script))
}
