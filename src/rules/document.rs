//! One rule file with its includes merged in.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use super::source::Source;
use super::{Located, Named, Names, RuleFile, from_yaml, map};
use crate::error::Place;
use crate::pe::Image;
use crate::{Error, Result};

const MAX_INCLUDE_DEPTH: usize = 16;

/// A parsed file whose names are not yet resolved.
#[derive(Clone, Debug)]
pub(super) struct Document {
    pub source: Source,
    pub file: RuleFile,
    /// The identities of the files merged in.
    pub included: HashSet<Source>,
    /// The symbols of its map files.
    pub maps: Vec<Arc<Names>>,
    /// In a profile, what each build that has an `include` adds, by the build's name.
    builds: Vec<(String, Document)>,
}

#[derive(Clone)]
enum Included {
    Yaml(Arc<RuleFile>),
    Map(Arc<Names>),
}

/// Reads documents, parsing a file only once however many include it.
#[derive(Default)]
pub(super) struct Reader {
    parsed: Mutex<HashMap<Source, Arc<OnceLock<Result<Included>>>>>,
    /// Where the exe's sections lie, for maps that count from them.
    layout: map::Layout,
}

impl Reader {
    pub fn for_image(image: &Image) -> Reader {
        Reader { layout: map::Layout::of(image), ..Reader::default() }
    }

    pub fn open(&self, source: Source) -> Result<Document> {
        let text = source.read()?;
        self.parse(source, &text)
    }

    pub fn parse(&self, source: Source, text: &str) -> Result<Document> {
        let file = keys(&source.to_string(), text)?;
        let mut document = Document::new(&source, file);
        document.lay_over(|document| self.include_all(document, &document.file.include.clone()))?;
        for build in document.file.profile.clone().iter().flat_map(|profile| &profile.builds) {
            if !build.include.is_empty() {
                let mut own =
                    Document::new(&source, RuleFile { profile: document.file.profile.clone(), ..RuleFile::default() });
                own.file.profile.iter_mut().for_each(|profile| profile.value.protected.clear());
                self.include_all(&mut own, &build.include)?;
                document.included.extend(own.included.iter().cloned());
                document.builds.push((build.name.clone(), own));
            }
        }
        Ok(document)
    }

    fn include_all(&self, into: &mut Document, paths: &[Located<String>]) -> Result<()> {
        let source = into.source.clone();
        if paths.is_empty() { Ok(()) } else { self.include(into, &source, paths, &mut vec![source.identity()]) }
    }

    fn include(
        &self,
        into: &mut Document,
        includer: &Source,
        paths: &[Located<String>],
        chain: &mut Vec<Source>,
    ) -> Result<()> {
        for path in paths {
            let source = includer.sibling(path)?;
            let identity = source.identity();
            if chain.contains(&identity) {
                let error = Error::invalid(format!("a cycle of includes leads back to {source}"));
                return Err(path.blame(error.help("move what the files share into one that includes neither")));
            }
            if chain.len() > MAX_INCLUDE_DEPTH {
                let error = Error::invalid(format!("includes nest deeper than the limit of {MAX_INCLUDE_DEPTH}"));
                return Err(path.blame(error.help("list the files side by side in one `include`")));
            }
            if !into.included.insert(identity.clone()) {
                continue;
            }
            match self.included(&source, &identity).map_err(|error| path.blame(error))? {
                Included::Map(symbols) => into.maps.push(symbols),
                Included::Yaml(file) if file.name.is_none() && changes_the_game(&file) => {
                    let error = Error::invalid(format!("{source} holds changes to the game, which are not included"));
                    return Err(path.blame(error.help("give that file a `name`, and pass it to --rules as well")));
                }
                Included::Yaml(file) => {
                    chain.push(identity);
                    self.include(into, &source, &file.include, chain)?;
                    chain.pop();
                    merge(&mut into.file, &file)?;
                }
            }
        }
        Ok(())
    }

    fn included(&self, source: &Source, identity: &Source) -> Result<Included> {
        let slot = self.parsed.lock().expect("no reader panics").entry(identity.clone()).or_default().clone();
        let parse = || {
            let (name, text) = (source.to_string(), source.read()?);
            Ok(if map::is_map(source.path()) {
                Included::Map(Arc::new(map::names(&map::parse_for(&self.layout, &name, &text)?)))
            } else {
                Included::Yaml(Arc::new(keys(&name, &text)?))
            })
        };
        slot.get_or_init(parse).clone()
    }
}

impl Document {
    fn new(source: &Source, file: RuleFile) -> Document {
        Document { source: source.clone(), file, included: HashSet::new(), maps: Vec::new(), builds: Vec::new() }
    }

    /// Puts what `add` merges in before the document's own names, so that those can build on it.
    fn lay_over(&mut self, add: impl FnOnce(&mut Document) -> Result<()>) -> Result<()> {
        let (symbols, structs) = (std::mem::take(&mut self.file.symbols), std::mem::take(&mut self.file.structs));
        add(self)?;
        merge(&mut self.file, &RuleFile { symbols, structs, ..RuleFile::default() })
    }

    /// With the addresses of the build called `build`, or else of the first that has any.
    pub fn for_build(mut self, build: Option<&str>) -> Result<Document> {
        let builds = std::mem::take(&mut self.builds);
        if let Some((_, own)) = builds.iter().find(|(name, _)| Some(name.as_str()) == build).or(builds.first()) {
            self.maps.extend(own.maps.iter().cloned());
            self.lay_over(|document| merge(&mut document.file, &own.file))?;
        }
        Ok(self)
    }

    /// Whether its builds differ in their addresses.
    pub fn varies_by_build(&self) -> bool {
        self.builds.len() > 1
    }

    /// Its `name`, or else its file's.
    pub fn name(&self) -> String {
        let stem = || self.source.path().file_stem().unwrap_or_default().to_string_lossy().into_owned();
        self.file.name.as_ref().map_or_else(stem, |name| name.value.clone())
    }

    /// The game that it names or, for a profile, describes.
    pub fn game(&self) -> Option<String> {
        match self.file.profile {
            Some(_) => Some(self.name()),
            None => self.file.game.as_ref().map(|game| game.value.clone()),
        }
    }

    /// The files on the disk that it is made of.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        let (hooks, replace) = (self.file.hooks.iter().map(|it| &it.file), self.file.replace.iter().map(|it| &it.file));
        let replay = self.file.engine.iter().flat_map(|engine| &engine.replay).flat_map(|replay| replay.files());
        let assembly = hooks.chain(replace).flatten().chain(replay).filter_map(|path| self.source.sibling(path).ok());
        let all = self.included.iter().chain([&self.source]).cloned().chain(assembly);
        all.filter_map(|source| if let Source::Disk(path) = source { Some(path) } else { None })
    }

    /// Points `error` at the document's name, if it has one.
    pub fn blame(&self, error: Error) -> Error {
        match &self.file.name {
            Some(name) => name.blame(error),
            None => error.at(Place { file: self.source.to_string(), line: 1, column: 1 }),
        }
    }
}

fn keys(file: &str, text: &str) -> Result<RuleFile> {
    from_yaml::<Option<_>>(file, text)?.ok_or_else(|| {
        Error::invalid("this file is empty, or holds only comments")
            .help("save the rule in it, or remove the file")
            .at(Place { file: file.to_owned(), line: 1, column: 1 })
    })
}

/// Whether `file` has any key that edits the exe.
pub(super) fn changes_the_game(file: &RuleFile) -> bool {
    depends_on_the_rate(file) || !(file.hooks.is_empty() && file.replace.is_empty() && file.data.is_empty())
}

/// Whether `file` has any key whose meaning needs the game's own frame rate.
pub(super) fn depends_on_the_rate(file: &RuleFile) -> bool {
    file.pacer.is_some()
        || file.fast_forward.is_some()
        || file.blending.is_some()
        || file.look_ahead.is_some()
        || !file.tags.is_empty()
        || !(file.tasks.is_empty() && file.scale.is_empty() && file.postprocess.is_empty() && file.pacing.is_empty())
}

fn merge(into: &mut RuleFile, from: &RuleFile) -> Result<()> {
    merge_named(&mut into.symbols, &from.symbols, |a, b| a.parsed == b.parsed)?;
    merge_named(&mut into.structs, &from.structs, |_, _| false)?;
    merge_named(&mut into.arguments, &from.arguments, |a, b| a.iter().eq(b.iter()))?;
    merge_named(&mut into.signatures, &from.signatures, |a, b| a == b)?;
    into.expect.extend_from_slice(&from.expect);
    merge_single(&mut into.engine, &from.engine, "engine")?;
    merge_single(&mut into.harness, &from.harness, "harness")?;
    if let (Some(into), Some(from)) = (&mut into.profile, &from.profile) {
        into.value.protected.extend_from_slice(&from.protected);
    }
    Ok(())
}

fn merge_named<T: Clone>(into: &mut Named<T>, from: &Named<T>, agree: impl Fn(&T, &T) -> bool) -> Result<()> {
    for (name, value) in from.iter() {
        match into.get_key_value(name) {
            None => drop(into.0.insert(name.clone(), value.clone())),
            Some((_, earlier)) if agree(earlier, value) => {}
            Some((first, _)) => {
                let error = Error::invalid(format!("`{name}` is already declared at {}", first.origin.place()));
                return Err(name.blame(error.help("remove or rename one of the two")));
            }
        }
    }
    Ok(())
}

fn merge_single<T: Clone>(into: &mut Option<Located<T>>, from: &Option<Located<T>>, key: &str) -> Result<()> {
    let Some(from) = from else { return Ok(()) };
    match into.replace(from.clone()) {
        None => Ok(()),
        Some(first) => {
            let error = Error::invalid(format!("`{key}` is already given at {}", first.origin.place()));
            Err(from.blame(error.help("keep one of the two")))
        }
    }
}
