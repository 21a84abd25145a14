//! Collects what the rules ask for, checks each site, and lays out the plan.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use iced_x86::Register;
use include_dir::{Dir, include_dir};
use indexmap::IndexMap;

use super::detour::{Layout, mid_instruction, not_an_instruction};
use super::link::{Additions, Linker};
use super::sites::{Chunk, Form, JUMP_SIZE, Protected, Replacement, Sites, Wrappers};
use super::{Change, Plan, overwrite, retarget};
use crate::checks::{self, Check};
use crate::pe::{Image, Import};
use crate::rules::{Formula, Names, Origin};
use crate::x86::assemble::{GLOBAL_PREFIX, Scope, assemble};
use crate::x86::encode::Position;
use crate::x86::{Code, Item, Label, Operation, Target, decode};
use crate::{Error, Result, Va};

/// Each further fault in the layout costs another pass over the exe.
const MAX_LAYOUT_FAILURES: usize = 32;

/// The labels that the fixed routines name, which no label made from a user's name may take.
static FIXED_LABELS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    static PATCHES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/patches");
    let texts = PATCHES.files().filter_map(|file| file.contents_utf8());
    let words = texts.flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
    words.filter(|word| word.starts_with(GLOBAL_PREFIX)).collect()
});

/// The hooks on one call.
struct CallHooks {
    /// The label of the last that was added.
    last: String,
    /// The label of one that is entered before that, and the label by which it goes on.
    outermost: Option<(String, String)>,
}

/// A plan in the making. What is added belongs to the change last begun.
pub struct Builder<'a> {
    /// The exe.
    pub image: &'a Image,
    fps: u32,
    sites: Sites,
    additions: Additions,
    protected: Vec<(Range<Va>, String)>,
    symbols: BTreeMap<Va, String>,
    labels: HashSet<String>,
    data_labels: HashMap<(String, String), String>,
    /// How often each stem has been asked for.
    stems: HashMap<String, u32>,
    /// The label of each added import's slot, by its DLL in lower case and its function.
    imports: IndexMap<(String, String), (String, Import)>,
    shared: Vec<(Va, usize)>,
    calls: BTreeMap<Va, CallHooks>,
    checks: Vec<Check>,
    /// For each change, its index in `checks`.
    check_of: Vec<usize>,
}

impl<'a> Builder<'a> {
    /// An empty plan for `image` at `fps`.
    pub fn new(image: &'a Image, fps: u32) -> Builder<'a> {
        let (sites, additions, protected, symbols, labels, stems, imports, shared, calls, checks, check_of) =
            Default::default();
        Builder {
            image,
            fps,
            sites,
            additions,
            protected,
            symbols,
            labels,
            data_labels: HashMap::new(),
            stems,
            imports,
            shared,
            calls,
            checks,
            check_of,
        }
    }

    /// Starts a change. Errors about what follows, even those found by `finish`, point at `origin`.
    pub fn begin(&mut self, rule: &str, subject: &str, origin: &Origin) {
        self.sites.changes.push(Change { rule: rule.to_owned(), subject: subject.to_owned(), meaning: Vec::new() });
        self.sites.origins.push(origin.clone());
        self.check_of.push(self.checks.len());
        self.begin_check(rule, subject, origin);
    }

    /// Starts a check that changes nothing.
    pub fn begin_check(&mut self, rule: &str, subject: &str, origin: &Origin) {
        let (rules, origin) = (vec![rule.to_owned()], Some(origin.clone()));
        self.checks.push(Check { rules, subject: subject.to_owned(), origin, sites: Vec::new(), failure: None });
    }

    /// Says which rules need the current change, where they are not the one that it is listed under.
    pub fn on_behalf_of(&mut self, rules: Vec<String>) {
        self.checks.last_mut().into_iter().for_each(|check| check.rules.clone_from(&rules));
    }

    /// Notes that the current check looks at `site`.
    pub fn visit(&mut self, site: Va) {
        self.checks.last_mut().into_iter().for_each(|check| check.sites.push(site));
    }

    /// Does some of the work of `rule`. A failure is kept for [`Builder::finish`], so that the rest is still checked.
    pub fn attempt(&mut self, rule: &str, work: impl FnOnce(&mut Builder<'a>) -> Result<()>) {
        let earlier = self.checks.len();
        let Err(error) = work(self) else { return };
        if self.checks.len() == earlier {
            let (rules, subject) = (vec![rule.to_owned()], rule.to_owned());
            self.checks.push(Check { rules, subject, origin: None, sites: Vec::new(), failure: None });
        }
        self.fail(self.checks.len() - 1, error);
    }

    fn fail(&mut self, check: usize, error: Error) {
        self.checks[check].failure.get_or_insert(error);
    }

    fn change(&self) -> usize {
        self.sites.changes.len().saturating_sub(1)
    }

    fn chunk(&self, code: Code) -> Chunk {
        Chunk { code, change: self.change() }
    }

    /// Points `error` at the current change, unless it already points somewhere.
    pub fn blame(&self, error: Error) -> Error {
        self.sites.blame(self.change(), error)
    }

    /// Adds a line to what the current change means.
    pub fn explain(&mut self, meaning: impl Into<String>) {
        if let Some(change) = self.sites.changes.last_mut() {
            change.meaning.push(meaning.into());
        }
    }

    /// Gives an address of the game a name in diffs. The first name stays.
    pub fn name(&mut self, address: Va, name: &str) {
        self.symbols.entry(address).or_insert_with(|| name.to_owned());
    }

    /// Forbids edits to `range`; `reason` says who needs it.
    pub fn protect(&mut self, range: Range<Va>, reason: &str) {
        self.protected.push((range, reason.to_owned()));
    }

    /// Takes `address` for the start of an instruction, whatever the bytes before it decode to.
    pub fn vouch_for(&mut self, address: Va) {
        self.sites.vouched.insert(address);
    }

    /// The address that `formula` gives, which must lie in the exe. `[x]` reads the file.
    pub fn address(&self, names: &Names, formula: &Formula) -> Result<Va> {
        let value = names.resolve(formula, |_| None)?.eval(self.image).map_err(|error| formula.blame(error))?;
        let (address, exe, text) = (value.address(), self.image.range(), &formula.text);
        let decimal = text.parse().ok();
        let error = match decimal.and_then(|decimal| Va::meant_by(decimal, &exe)) {
            _ if !exe.contains(&address) => {
                address.outside(&exe, decimal, "use the address that a disassembler shows, not a file offset")
            }
            None => return Ok(address),
            Some(other) => Error::invalid(format!("`{text}` is in the exe both as a decimal and as hexadecimal"))
                .help(format!("write {other}, or {address} for the decimal")),
        };
        Err(formula.blame(error))
    }

    /// A global label that nothing else uses: `qs_` and `stem`, numbered if need be.
    pub fn label(&mut self, stem: &str) -> String {
        let plain = format!("{GLOBAL_PREFIX}{}", stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_"));
        let uses = self.stems.entry(plain.clone()).or_default();
        loop {
            *uses += 1;
            let label = if *uses == 1 { plain.clone() } else { format!("{plain}_{uses}") };
            if !FIXED_LABELS.contains(label.as_str()) && self.labels.insert(label.clone()) {
                return label;
            }
        }
    }

    /// The label of what `rule` calls `name` under its `data`.
    pub fn data_label(&mut self, rule: &str, name: &str) -> String {
        let key = (rule.to_owned(), name.to_owned());
        let label = self.data_labels.get(&key).cloned().unwrap_or_else(|| self.label(&format!("data_{name}")));
        self.data_labels.entry(key).or_insert(label).clone()
    }

    /// Whether `label` has been handed out, reserved, or defined by code or data that was added.
    pub fn has_label(&self, label: &str) -> bool {
        self.labels.contains(label)
    }

    fn note_labels(&mut self, code: &Code) {
        for item in &code.items {
            if let Item::Label(Label::Global(name)) = item {
                self.labels.insert(name.to_string());
            }
        }
    }

    /// Assembles text of ours. `names` gives the symbols, and any `qs_` name is a global label.
    pub fn assemble(&self, names: &Names, text: &str) -> Result<Code> {
        assemble(text, &Scope { names, image: Some(self.image.range()), places: &[] }).map_err(|mut fault| {
            let line = text.lines().nth(fault.line - 1).unwrap_or_default().trim();
            fault.error.message += &format!(", in the generated line `{line}`");
            self.blame(fault.error)
        })
    }

    /// Adds code or read-only tables.
    pub fn add_code(&mut self, code: Code) {
        self.note_labels(&code);
        self.additions.code.push(self.chunk(code));
    }

    /// Assembles text of ours, and adds it.
    pub fn add_text(&mut self, names: &Names, text: &str) -> Result<()> {
        self.assemble(names, text).map(|code| self.add_code(code))
    }

    /// Adds initialised variables, 4-aligned.
    pub fn add_data(&mut self, data: Code) {
        self.note_labels(&data);
        self.additions.data.push(self.chunk(data));
    }

    /// Adds `size` zeroed bytes, 16-aligned, under a global label. Asking again for the same label changes nothing.
    pub fn reserve(&mut self, label: &str, size: u32) {
        let change = self.change();
        self.labels.insert(label.to_owned());
        self.additions.reserved.entry(label.to_owned()).or_insert((size, change));
    }

    /// The text of the address of an import's slot, for `call dword ptr [...]`. The import is added if the exe lacks it.
    pub fn import(&mut self, dll: &str, function: &str) -> String {
        match self.import_slot(dll, function) {
            Target::Label(Label::Global(label), _) => label.to_string(),
            Target::Game(slot) => slot.to_string(),
            Target::Label(Label::Local(_), _) => unreachable!("slots have global labels"),
        }
    }

    /// Assembly by which each of these imports can be called as `qs_` and its name.
    pub fn import_thunks(&mut self, dll: &str, functions: &[&str]) -> String {
        functions.iter().map(|it| format!("{GLOBAL_PREFIX}{it}:\njmp dword ptr [{}]\n", self.import(dll, it))).collect()
    }

    /// As [`Builder::import`], giving the slot itself.
    pub fn import_slot(&mut self, dll: &str, function: &str) -> Target {
        let mut present = self.image.imports().iter();
        if let Some(import) = present.find(|import| import.name == function && import.dll.eq_ignore_ascii_case(dll)) {
            self.name(import.slot, function);
            return Target::Game(import.slot);
        }
        let key = (dll.to_ascii_lowercase(), function.to_owned());
        if !self.imports.contains_key(&key) {
            let label = self.label(&format!("import_{function}"));
            let mut slot = Code::of(Item::Label(Label::Global(label.as_str().into())));
            slot.push(Item::Bytes(vec![0; 8]));
            self.add_data(slot);
            let import = Import { dll: dll.to_owned(), name: function.to_owned(), slot: Va::default() };
            self.imports.insert(key.clone(), (label, import));
        }
        Target::global(&self.imports[&key].0)
    }

    /// The bytes that the file holds in `range`, which must not be empty.
    fn stored(&self, range: &Range<Va>) -> Result<&'a [u8]> {
        let bytes = self.image.bytes_from(range.start).get(..(range.end - range.start) as usize);
        bytes.filter(|bytes| !bytes.is_empty() && self.image.section_at(range.start).is_some()).ok_or_else(|| {
            let error = Error::refused(format!("the file holds no bytes for {range:?}"));
            self.blame(error.help("memory that starts as zeros can only be changed by a hook"))
        })
    }

    /// The instruction at a site.
    fn instruction(&mut self, address: Va) -> Result<iced_x86::Instruction> {
        self.visit(address);
        if !decode::is_code(self.image, address) {
            let error = Error::refused(format!("{address} is not in the exe's code"));
            return Err(self.blame(error.help("check the address in a disassembler")));
        }
        decode::at(self.image, address).ok_or_else(|| self.blame(not_an_instruction(address)))
    }

    fn replace(&mut self, range: Range<Va>, code: Code, form: Form) -> Result<()> {
        self.sites.replace(range.start, Replacement { end: range.end, chunk: self.chunk(code), form })
    }

    /// Overwrites data or code with as many bytes. In code, the edit takes in the whole of each instruction.
    pub fn overwrite(&mut self, address: Va, bytes: &[u8]) -> Result<()> {
        let mut range = address..address + bytes.len() as u32;
        self.visit(address);
        self.stored(&range)?;
        range = overwrite::whole_instructions(self.image, &range).unwrap_or(range);
        let old = self.stored(&range)?;
        let mut new = old.to_vec();
        new[(address - range.start) as usize..][..bytes.len()].copy_from_slice(bytes);
        let (code, form) =
            overwrite::interpret(self.image, range.start, old, &new).map_err(|error| self.blame(error))?;
        self.replace(range, code, form)
    }

    /// Overwrites data with `data`, which may hold addresses.
    pub fn overwrite_data(&mut self, address: Va, data: Code) -> Result<()> {
        let bytes = data.encode(Position::Game(address))?.bytes;
        let range = address..address + bytes.len() as u32;
        overwrite::interpret(self.image, address, self.stored(&range)?, &bytes).map_err(|error| self.blame(error))?;
        self.replace(range, data, Form::Exact(None))
    }

    /// Runs `code` instead of the whole instructions in `range`: in place where it fits, else by a detour.
    /// Detours that would overlap only because each needs five bytes are merged into one.
    pub fn rewrite(&mut self, range: Range<Va>, code: Code) -> Result<()> {
        self.stored(&range)?;
        let mut next = range.start;
        while next < range.end {
            let instruction = self.instruction(next)?;
            next = decode::extent(&instruction).end;
            if next > range.end {
                return Err(self.blame(mid_instruction(range.end, &instruction)));
            }
        }
        self.replace(range, code, Form::Instructions)
    }

    /// Runs `code`, which falls through, before the instruction at `address`.
    pub fn before(&mut self, address: Va, code: Code) -> Result<()> {
        self.instruction(address)?;
        let (chunk, change) = (self.chunk(code), self.change());
        let site = self.sites.for_hook(address, change)?;
        if let Some(other) = site.before.as_ref().map(|other| other.change) {
            let range = address..address + JUMP_SIZE;
            return Err(self.sites.overlap((change, range.clone()), (other, range)));
        }
        site.before = Some(chunk);
        Ok(())
    }

    /// Makes the call at `site` call `label`, and gives the label that goes on to what it called before.
    /// Where it `may_jump`, the call may be a `jmp` at the end of a function.
    pub fn wrap_call(&mut self, site: Va, label: &str, may_jump: bool) -> Result<String> {
        let mut instruction = self.instruction(site)?;
        let change = self.change();
        if let Some(hooks) = self.calls.get_mut(&site) {
            self.shared.push((site, change));
            return Ok(std::mem::replace(&mut hooks.last, label.to_owned()));
        }
        let jumps = may_jump && instruction.is_jmp_near();
        let is_absolute = [instruction.op0_register(), instruction.memory_base(), instruction.memory_index()];
        let through_global = instruction.is_call_near_indirect() && is_absolute == [Register::None; 3];
        if !(jumps || through_global || instruction.is_call_near()) {
            let error = Error::refused(format!("{site} holds `{}`, not a direct call", decode::describe(&instruction)));
            return Err(self.blame(error.help("check the address, and that this is the build that the rule is for")));
        }
        let branch = if jumps { Operation::jump } else { Operation::call };
        self.replace(decode::extent(&instruction), Code::of(branch(Target::global(label))), Form::Instructions)?;
        self.calls.insert(site, CallHooks { last: label.to_owned(), outermost: None });

        let original = self.label(&format!("callee_{:X}", site.0));
        let mut code = Code::of(Item::Label(Label::Global(original.as_str().into())));
        match decode::branch_target(&instruction) {
            Some(callee) => code.push(Operation::jump(Target::Game(callee))),
            None => {
                instruction.set_code(iced_x86::Code::Jmp_rm32);
                code.push(Operation::from_game(self.image, instruction));
            }
        }
        self.add_code(code);
        Ok(original)
    }

    /// As [`Builder::wrap_call`], for a hook that stays outside those that are added later. A call can have one.
    pub fn wrap_call_outermost(&mut self, site: Va, label: &str) -> Result<String> {
        let (inner, next) = (self.wrap_call(site, label, false)?, self.label(&format!("inside_{:X}", site.0)));
        let hooks = self.calls.get_mut(&site).expect("the call is wrapped");
        hooks.last = inner;
        match hooks.outermost.replace((label.to_owned(), next.clone())) {
            None => Ok(next),
            Some(_) => {
                Err(self.blame(Error::invalid(format!("the call at {site} is spread twice")).help("remove one")))
            }
        }
    }

    /// Aims each hooked call at the hook that is entered first.
    fn close_calls(&mut self) {
        for (site, CallHooks { last, outermost }) in std::mem::take(&mut self.calls) {
            let Some(Replacement { chunk, .. }) =
                self.sites.by_address.get_mut(&site).and_then(|it| it.replacement.as_mut())
            else {
                continue;
            };
            if let [Item::Operation(call)] = &mut chunk.code.items[..] {
                call.branch = Some(Target::global(outermost.as_ref().map_or(&last, |(label, _)| label)));
            }
            if let Some((_, next)) = outermost {
                let mut code = Code::of(Item::Label(Label::Global(next.as_str().into())));
                code.push(Operation::jump(Target::global(&last)));
                self.additions.code.push(Chunk { code, change: chunk.change });
            }
        }
    }

    /// Makes `function` jump to `label` on entry, with registers and stack untouched, and gives the label that
    /// runs it as it was. Wrappers of one function share a detour; the last added is the outermost.
    pub fn wrap(&mut self, function: Va, label: &str) -> Result<String> {
        self.instruction(function)?;
        let change = self.change();
        if let Some(wrappers) = &mut self.sites.for_hook(function, change)?.wrappers {
            wrappers.changes.push(change);
            return Ok(std::mem::replace(&mut wrappers.outermost, label.to_owned()));
        }
        let name = self.symbols.get(&function).cloned().unwrap_or_else(|| format!("{:X}", function.0));
        let original = self.label(&format!("original_{name}"));
        let wrappers = Wrappers { outermost: label.to_owned(), original: original.clone(), changes: vec![change] };
        self.sites.for_hook(function, change)?.wrappers = Some(wrappers);
        Ok(original)
    }

    /// Notes that the current change relies on the edit that an earlier change made at `address`.
    pub fn share(&mut self, address: Va) {
        self.shared.push((address, self.change()));
    }

    /// Checks the sites against one another and against the game's branches, and gives everything its address.
    pub fn finish(self) -> Result<Plan> {
        self.finish_with_checks().1
    }

    /// As [`Builder::finish`], with all that was checked. The error holds every failure.
    pub fn finish_with_checks(mut self) -> (Vec<Check>, Result<Plan>) {
        self.close_calls();
        let layout = self.lay_out();
        let mut checks = Vec::<Check>::with_capacity(self.checks.len());
        let mut failed = Vec::<usize>::new();
        for check in std::mem::take(&mut self.checks) {
            if check.failure.is_some() {
                if failed.iter().any(|&earlier| check.repeats(&checks[earlier])) {
                    continue;
                }
                failed.push(checks.len());
            }
            checks.push(check);
        }
        let plan = checks::failures(&checks).map_or_else(|| self.link(layout?), Err);
        (checks, plan)
    }

    /// A site that cannot be served fails its change, and is taken out so that the others are still tried.
    fn lay_out(&mut self) -> Result<Layout> {
        let protected = Protected::new(std::mem::take(&mut self.protected));
        let mut failures = 0;
        loop {
            self.sites.blamed.set(None);
            let layout = retarget::settle(self.image, &mut self.sites, &protected);
            let (Err(error), Some(change)) = (&layout, self.sites.blamed.get()) else { return layout };
            let Some(&check) = self.check_of.get(change).filter(|_| failures < MAX_LAYOUT_FAILURES) else {
                return layout;
            };
            self.fail(check, error.clone());
            self.sites.by_address.retain(|_, site| site.changes().all(|each| each != change));
            failures += 1;
        }
    }

    fn link(self, layout: Layout) -> Result<Plan> {
        let (mut plan, labels) = Linker::new(self.image, &self.sites).link(layout, &self.additions)?;
        for (address, change) in self.shared {
            let after = plan.edits.partition_point(|edit| edit.address <= address);
            let edit =
                plan.edits[..after].last_mut().filter(|edit| ((address - edit.address) as usize) < edit.old.len());
            edit.into_iter().for_each(|edit| edit.changes.push(change));
        }
        for edit in &mut plan.edits {
            edit.changes.sort_unstable();
            edit.changes.dedup();
        }
        let imports = self.imports.into_values();
        plan.imports = imports.map(|(label, import)| Import { slot: labels[label.as_str()], ..import }).collect();
        plan.symbols = self.symbols;
        for (name, address) in labels {
            plan.symbols.entry(address).or_insert_with(|| name.to_string());
        }
        if self.image.is_signed() && !plan.edits.is_empty() {
            plan.notes.push("The exe is signed. Patching voids a signature, so the copy has none.".to_owned());
        }
        Ok(Plan { fps: self.fps, changes: self.sites.changes, ..plan })
    }
}
