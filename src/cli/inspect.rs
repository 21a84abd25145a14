//! `quarterstep inspect`.

use std::path::Path;

use super::{PlanArgs, print};
use crate::expr::Expr;
use crate::pe::{Image, read_file};
use crate::retime::rescale::{Listing, Survey};
use crate::rules::{Names, RuleSet, Selection, checking, map};
use crate::{Error, Result};

/// The ticks to a frame that lines are tried at, where no rule gives the game's rate.
const USUAL_RATIO: u32 = 4;

/// Show a function's code, and the `scale` lines that it would accept
#[derive(clap::Args)]
#[command(after_help = "Examples:
  quarterstep inspect GAME.exe 0x401230
  quarterstep inspect GAME.exe Player_Update --rules symbols.yaml
  quarterstep inspect GAME.exe Player_Update --rules GAME.map

The output is YAML: the code is in comments, and the rules can be pasted as they are.")]
pub struct Args {
    #[command(flatten)]
    source: PlanArgs,
    /// The function: its address, or a symbol of the game's or of a rule's
    #[arg(value_name = "SYMBOL|ADDRESS")]
    function: String,
    /// Offer a line for every constant, and not only for the likeliest
    #[arg(long)]
    all: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let image = Image::open(&args.source.exe)?;
    let (layers, problems) = names(&args.source, &image)?;
    let function: Expr = args.function.parse()?;
    let resolved = function.substitute(&mut |name| {
        layers.iter().find_map(|names| names.find(name)).or_else(|| Names::default().find(name)).ok_or_else(|| {
            let known = layers.iter().flat_map(|names| names.maps().chain([names])).flat_map(Names::own_symbols);
            let help = "give an address like 0x401230, or pass --rules a map or a rule file that declares the symbol";
            let unknown = Error::invalid(format!("`{name}` is not a known symbol"));
            problems.first().cloned().unwrap_or_else(|| unknown.suggest(name, known.map(|(name, _)| name), help))
        })
    })?;
    let entry = resolved.eval(&image)?.address();
    let name = if let Expr::Name(name) = function { name } else { entry.to_string() };
    let name_of = |address| layers.iter().find_map(|names| names.name_of(address)).map(str::to_owned);
    let source_fps = layers.iter().find_map(|names| names.find("source_fps")?.eval(&()).ok());
    let ratio = source_fps.and_then(|rate| args.source.fps.checked_div(rate.int().cast_unsigned()));
    let ratio = ratio.filter(|ratio| (2..=16).contains(ratio)).unwrap_or(USUAL_RATIO);
    let listing = Listing { name: &name, name_of: &name_of, ratio, all: args.all };
    print(&format!("scale:\n{}", Survey::at(&image, entry)?.listing(&listing)))
}

/// The symbols of the given maps and rules, and then the game's. Only names are needed, so rules that would not make a
/// patch do not stand in the way: their errors come second, for when a name is missing.
fn names(source: &PlanArgs, image: &Image) -> Result<(Vec<Names>, Vec<Error>)> {
    let (maps, rules): (Vec<String>, Vec<String>) =
        source.rules.iter().cloned().partition(|it| map::is_map(Path::new(it)));
    let (mut layers, mut problems) = (Vec::new(), Vec::new());
    for file in maps {
        let text = read_file(Path::new(&file))?;
        let mut names = Names::default();
        for (name, address) in map::parse_for(&map::Layout::of(image), &file, &String::from_utf8_lossy(&text))? {
            names.define_symbol(&name, address);
        }
        layers.push(names);
    }
    let mut sets: Vec<Result<RuleSet>> = checking::groups(&rules, None)?.into_iter().map(|group| group.rules).collect();
    if RuleSet::built_in_profile_of(image)?.is_some() {
        let selection = Selection { rules: Vec::new(), without: Vec::new(), fps: crate::rules::DEFAULT_FPS };
        sets.push(RuleSet::load(&selection, image));
    }
    for set in sets {
        match set {
            Ok(set) => layers.extend(set.rules.into_iter().chain(set.profile).map(|rule| rule.names)),
            Err(error) => problems.push(error),
        }
    }
    Ok((layers, problems))
}
