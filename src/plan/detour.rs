//! Decides which of the game's instructions make way for each jump to the new code.

use std::ops::Range;

use iced_x86::Instruction;

use super::inbound::{Entry, Inbound, Via};
use super::sites::{Form, JUMP_SIZE, Protected, Replacement, Site, Sites};
use crate::pe::Image;
use crate::x86::decode::{self, Approach};
use crate::x86::encode::{Object, Position};
use crate::x86::function;
use crate::{Error, Result, Va};

/// How many instructions before its site a detour may start.
const MAX_LEAD: usize = 4;

/// Bytes of the game that become a jump, and run elsewhere.
pub struct Detour {
    pub range: Range<Va>,
    /// What lies there, in order, short of any padding at the end.
    pub steps: Vec<Step>,
    /// The change that first needed it.
    pub change: usize,
}

pub enum Step {
    Moved(Instruction),
    /// The replacement that takes this range.
    Replaced(Range<Va>),
}

impl Step {
    pub fn range(&self) -> Range<Va> {
        match self {
            Step::Moved(instruction) => decode::extent(instruction),
            Step::Replaced(range) => range.clone(),
        }
    }
}

/// How all the sites are served.
#[derive(Default)]
pub struct Layout {
    pub detours: Vec<Detour>,
    /// The replacements that stay where they are.
    pub in_place: Vec<(Va, Object)>,
    /// Ways into the detours that must be retargeted before this layout holds, each with the change that needs that.
    pub to_retarget: Vec<(Entry, usize)>,
}

enum Obstacle {
    /// The detour would do, but for these ways into it.
    Entries(Detour, Vec<Entry>),
    Other(Error),
}

impl From<Error> for Obstacle {
    fn from(error: Error) -> Obstacle {
        Obstacle::Other(error)
    }
}

/// All that a layout depends on.
pub struct Survey<'a> {
    pub image: &'a Image,
    pub sites: &'a Sites,
    pub inbound: &'a Inbound<'a>,
    /// What the rules protect, and what the exe's format does.
    pub protected: [&'a Protected; 2],
}

impl Survey<'_> {
    pub fn lay_out(&self) -> Result<Layout> {
        let mut layout = Layout::default();
        for (&address, site) in &self.sites.by_address {
            self.serve(address, site, &mut layout).map_err(|error| self.sites.blame(site.first_change(), error))?;
        }
        Ok(layout)
    }

    fn serve(&self, address: Va, site: &Site, layout: &mut Layout) -> Result<()> {
        if let Some(replacement) = &site.replacement {
            self.check_protection(&(address..replacement.end))?;
            self.check_interior(address, replacement)?;
        }
        if layout.detours.last().is_some_and(|detour| detour.range.contains(&address)) {
            return Ok(());
        }
        let only_replaces = site.replacement.as_ref().filter(|_| site.wrappers.is_none() && site.before.is_none());
        if only_replaces.is_none_or(|replacement| !matches!(replacement.form, Form::Exact(_))) {
            self.check_start(address)?;
        }
        if let Some(replacement) = only_replaces {
            let far = matches!(replacement.form, Form::FarReaching);
            let position = if far { Position::Code(address.0) } else { Position::Game(address) };
            let object = replacement.chunk.code.encode(position)?;
            if object.size() <= replacement.end - address {
                layout.in_place.push((address, object));
                return Ok(());
            }
        }
        let detour = self.choose(address, site, layout)?;
        layout.detours.pop_if(|earlier| earlier.range.end > detour.range.start);
        while layout.in_place.pop_if(|(start, _)| *start >= detour.range.start).is_some() {}
        layout.detours.push(detour);
        Ok(())
    }

    fn check_protection(&self, range: &Range<Va>) -> Result<()> {
        self.protected.iter().try_for_each(|protected| protected.check(range))
    }

    /// Refuses to move code that depends on where it lies. Linking can keep the return address of a call that comes last.
    fn check_movable(&self, detour: &Detour) -> Result<()> {
        let immovable = |why: String| {
            let error = Error::refused(format!("the code at {:?} cannot be moved: {why}", detour.range));
            Err(error.help("choose another site, or change it in place with `replace`"))
        };
        if let Some(access) = self.inbound.access_to(&detour.range) {
            return immovable(format!("`{}` at {} uses it as data", decode::describe(&access), Va(access.ip32())));
        }
        for step in detour.steps.iter().rev().skip(1) {
            if let Step::Moved(call) = step
                && let Some(callee) = decode::branch_target(call).filter(|_| call.is_call_near())
                && callee != step.range().end
                && function::reads_return_address(self.image, callee)
            {
                return immovable(format!("it calls {callee}, which looks at where it was called from"));
            }
        }
        Ok(())
    }

    fn check_start(&self, address: Va) -> Result<()> {
        let approach = Approach::to(self.image, address);
        match approach.straddler() {
            Some(instruction) if approach.is_sure_of(address) && !self.is_vouched_for(address) => {
                Err(mid_instruction(address, instruction))
            }
            _ => Ok(()),
        }
    }

    /// Whether the game or a rule shows that an instruction starts at `address`. Data before it can decode as anything.
    fn is_vouched_for(&self, address: Va) -> bool {
        self.sites.vouched.contains(&address) || self.inbound.vouches_for(address)
    }

    /// Refuses a replacement if the game branches to an instruction that it does away with.
    fn check_interior(&self, address: Va, replacement: &Replacement) -> Result<()> {
        let kept: Vec<Va> = match &replacement.form {
            Form::Exact(None) => return Ok(()),
            Form::Exact(Some(code)) => code.operations().map(|it| Va(it.instruction.ip32())).collect(),
            Form::Instructions | Form::FarReaching => Vec::new(),
        };
        let range = address..replacement.end;
        let entries = self.inbound.entries(address + 1..range.end, &self.starts(&range));
        match entries.iter().find(|entry| !range.contains(&entry.from) && kept.binary_search(&entry.to).is_err()) {
            Some(entry) => Err(overwritten(entry, &range).help("replace the instructions on either side of it apart")),
            None => Ok(()),
        }
    }

    fn instructions(&self, range: &Range<Va>) -> Vec<Instruction> {
        let bytes = self.image.bytes_from(range.start).get(..(range.end - range.start) as usize);
        bytes.and_then(|bytes| decode::all(bytes, range.start)).unwrap_or_default()
    }

    fn starts(&self, range: &Range<Va>) -> Vec<Va> {
        self.instructions(range).iter().map(|instruction| Va(instruction.ip32())).collect()
    }

    /// The detour for a site: from the site if that will do, else from a little earlier, else with branches retargeted.
    fn choose(&self, address: Va, site: &Site, layout: &mut Layout) -> Result<Detour> {
        let change = site.first_change();
        let obstacle = match self.detour(address, address, change) {
            Ok(detour) => return Ok(detour),
            Err(obstacle) => obstacle,
        };
        // The author of a hook chose its place, and can choose a better one.
        let may_retarget = site.wrappers.is_some() || site.replacement.is_some();
        let mut obstacles = vec![obstacle];
        if site.wrappers.is_none() && (may_retarget || matches!(obstacles[0], Obstacle::Other(_))) {
            for start in self.earlier_starts(address, layout) {
                match self.detour(start, address, change) {
                    Ok(detour) => return Ok(detour),
                    Err(obstacle) => obstacles.push(obstacle),
                }
            }
        }
        let curable = obstacles.iter().position(|obstacle| {
            may_retarget && matches!(obstacle, Obstacle::Entries(detour, entries) if entries.iter().all(|it| can_retarget(it, detour)))
        });
        match obstacles.swap_remove(curable.unwrap_or(0)) {
            Obstacle::Entries(detour, entries) if curable.is_some() => {
                layout.to_retarget.extend(entries.into_iter().map(|entry| (entry, change)));
                Ok(detour)
            }
            Obstacle::Entries(detour, entries) => Err(overwritten(&entries[0], &detour.range).help(format!(
                "a hook needs {JUMP_SIZE} bytes that nothing jumps into; try {}, or an earlier instruction",
                entries[0].to
            ))),
            Obstacle::Other(error) => Err(error),
        }
    }

    /// The places from which execution runs straight to `address`, nearest first.
    fn earlier_starts(&self, address: Va, layout: &Layout) -> Vec<Va> {
        let approach = Approach::to(self.image, address);
        let leads = approach.instructions.iter().rev().take(MAX_LEAD).take_while(|instruction| {
            approach.straddler().is_none()
                && approach.is_sure_of(Va(instruction.ip32()))
                && !decode::ends_flow(instruction)
                && !decode::is_filler(instruction)
        });
        let starts = leads.map(|instruction| Va(instruction.ip32())).map(|start| {
            let detour = layout.detours.last().filter(|detour| start < detour.range.end).map(|it| it.range.start);
            detour.or(self.sites.replacement_over(start).map(|(start, _)| start)).unwrap_or(start)
        });
        starts.collect()
    }

    /// The shortest detour from `start` that takes in `site`.
    fn detour(&self, start: Va, site: Va, change: usize) -> Result<Detour, Obstacle> {
        let (mut end, mut steps, mut starts) = (start, Vec::new(), Vec::new());
        let mut flows_on = true;
        while flows_on && (end - start < JUMP_SIZE || end <= site) {
            let step = self.step(end, start, change)?;
            let instructions = self.instructions(&step.range());
            flows_on = !instructions.last().is_some_and(decode::ends_flow);
            starts.extend(instructions.iter().map(|instruction| Va(instruction.ip32())));
            end = step.range().end;
            steps.push(step);
        }
        if end - start < JUMP_SIZE || end <= site {
            let padded =
                self.padding(end, start + JUMP_SIZE).filter(|_| end > site).ok_or_else(|| too_short(start..end))?;
            if let Some((&at, other)) = self.sites.by_address.range(end..padded).next() {
                return Err(self
                    .sites
                    .overlap((change, start..padded), (other.first_change(), other.claim(at)))
                    .into());
            }
            starts.extend((end.0..padded.0).map(Va));
            end = padded;
        }
        let detour = Detour { range: start..end, steps, change };
        self.check_protection(&detour.range)?;
        self.check_movable(&detour)?;
        let mut entries = self.inbound.entries(start + 1..end, &starts);
        entries.retain(|entry| !self.follows_moves(entry, &detour));
        if entries.is_empty() { Ok(detour) } else { Err(Obstacle::Entries(detour, entries)) }
    }

    fn step(&self, address: Va, start: Va, change: usize) -> Result<Step> {
        let clash = |at: Va, other: &Site| {
            self.sites.overlap((change, start..start + JUMP_SIZE), (other.first_change(), other.claim(at)))
        };
        if let Some(site) = self.sites.by_address.get(&address) {
            let is_data = site.replacement.as_ref().is_some_and(|it| matches!(it.form, Form::Exact(None)));
            if is_data || site.wrappers.is_some() && address != start {
                return Err(clash(address, site));
            }
            if let Some(replacement) = &site.replacement {
                return Ok(Step::Replaced(address..replacement.end));
            }
        }
        let instruction = decode::at(self.image, address).ok_or_else(|| not_an_instruction(address))?;
        match self.sites.inside(&decode::extent(&instruction)) {
            Some((at, other)) => Err(clash(at, other)),
            None => Ok(Step::Moved(instruction)),
        }
    }

    /// Whether linking will aim `entry` at the new place of its target, or it is gone.
    fn follows_moves(&self, entry: &Entry, detour: &Detour) -> bool {
        let is_moved = matches!(entry.via, Via::Branch { .. }) && detour.range.contains(&entry.from);
        is_moved
            || self.sites.replacement_over(entry.from).is_some_and(|(_, replacement)| match replacement.form {
                Form::FarReaching | Form::Exact(None) => true,
                Form::Instructions | Form::Exact(Some(_)) => false,
            })
    }

    /// Where the padding that starts at `start` reaches `needed`, if it does.
    fn padding(&self, start: Va, needed: Va) -> Option<Va> {
        let next = |&at: &Va| match self.image.bytes_from(at).first()? {
            0 => Some(at + 1),
            _ => decode::at(self.image, at).filter(decode::is_filler).map(|filler| decode::extent(&filler).end),
        };
        let mut ends = std::iter::successors(Some(start), next).skip_while(|&end| end < needed).peekable();
        let end = *ends.peek()?;
        // A table may well start with a byte or two that look like padding, but padding goes on to a round address.
        let is_plain = self.image.bytes_from(start).starts_with(&[0xCC; 2]);
        (is_plain || ends.take(4).any(|end| end.0.is_multiple_of(4))).then_some(end)
    }
}

fn can_retarget(entry: &Entry, detour: &Detour) -> bool {
    matches!(entry.via, Via::Branch { sure: true, .. } | Via::JumpTable)
        && detour.steps.iter().any(|step| step.range().start == entry.to)
}

pub fn overwritten(entry: &Entry, range: &Range<Va>) -> Error {
    Error::refused(format!("{entry}, into the overwritten bytes {range:?}"))
}

pub fn mid_instruction(address: Va, instruction: &Instruction) -> Error {
    let Range { start, end } = decode::extent(instruction);
    Error::refused(format!("{address} is in the middle of the instruction `{}`", decode::describe(instruction)))
        .help(format!("instructions start at {start} and {end}"))
}

pub fn not_an_instruction(address: Va) -> Error {
    Error::refused(format!("there is no valid instruction at {address}")).help("check the address in a disassembler")
}

fn too_short(range: Range<Va>) -> Error {
    let size = range.end - range.start;
    Error::refused(format!(
        "the code at {} is too short for a jump of {JUMP_SIZE} bytes: it ends after {size}, and no padding follows",
        range.start
    ))
    .help("hook its callers, or change it in place with `replace`")
}
