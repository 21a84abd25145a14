//! `quarterstep inspect`.

use super::{PlanArgs, print};
use crate::expr::Expr;
use crate::pe::Image;
use crate::retime::rescale::Survey;
use crate::rules::{Names, RuleSet};
use crate::{Error, Result};

/// Show a function's code, with a `scale` rule for each constant in it
#[derive(clap::Args)]
#[command(after_help = "Examples:
  quarterstep inspect GAME.exe 0x401230
  quarterstep inspect GAME.exe Player_Update --rules symbols.yaml

The output is YAML: the code is in comments, and the rules can be pasted as they are.")]
pub struct Args {
    #[command(flatten)]
    source: PlanArgs,
    /// The function: its address, or a symbol of the game's or of a rule's
    #[arg(value_name = "SYMBOL|ADDRESS")]
    function: String,
}

pub fn run(args: &Args) -> Result<()> {
    let image = Image::open(&args.source.exe)?;
    let has_rules = !args.source.rules.is_empty() || RuleSet::built_in_profile_of(&image)?.is_some();
    let rules = has_rules.then(|| RuleSet::load(&args.source.selection(), &image)).transpose()?;
    let layers: Vec<&Names> =
        rules.iter().flat_map(|set| set.rules.iter().chain(&set.profile)).map(|it| &it.names).collect();

    let function: Expr = args.function.parse()?;
    let resolved = function.substitute(&mut |name| {
        layers.iter().find_map(|names| names.find(name)).or_else(|| Names::default().find(name)).ok_or_else(|| {
            let known = layers.iter().flat_map(|names| names.maps().chain([*names])).flat_map(Names::own_symbols);
            let help = "give an address like 0x401230, or pass --rules a file that declares the symbol";
            Error::invalid(format!("`{name}` is not a known symbol")).suggest(name, known.map(|(name, _)| name), help)
        })
    })?;
    let entry = resolved.eval(&image)?.address();
    let name = if let Expr::Name(name) = function { name } else { entry.to_string() };
    let name_of = |address| layers.iter().find_map(|names| names.name_of(address)).map(str::to_owned);
    print(&format!("scale:\n{}", Survey::at(&image, entry)?.listing(&name, &name_of, false)))
}
