//! One exe in the emulator, stepped a tick at a time.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use super::compare::is_repeatable;
use super::harness::{Area, CAST, EFFECT, ENTRY, FRAME, Packets, TICK};
use super::patch::Patch;
use super::polygon::{Aspect, Command, Polygon};
use super::probes::Probes;
use super::recording::{Packet, Recording, Tick};
use super::script::Slot;
use super::variables::Variables;
use super::{Subject, Trial, clock};
use crate::emulator::{Machine, system};
use crate::expr::Expr;
use crate::pe::Image;
use crate::{Error, Result, Va};

/// The most instructions that one call from the harness may take.
const BUDGET: u64 = 50_000_000;
const MAX_PACKETS: usize = 1 << 16;

pub struct Session<'a> {
    pub machine: Machine<'a>,
    pub probes: Rc<Probes<'a>>,
    /// Whether all packets get their shape.
    pub paints: bool,
    /// Whether packets get their polygon.
    pub measures: bool,
    clock: Rc<Cell<u64>>,
}

impl<'a> Session<'a> {
    /// A machine that is ready for [`Session::set_up`]. `patch` is given for the patched exe.
    pub fn new(
        subject: &'a Subject<'a>,
        trial: &Trial,
        image: &'a Image,
        patch: Option<&'a Patch<'a>>,
    ) -> Result<Session<'a>> {
        let harness = subject.harness;
        let mut machine = Machine::new(image)?;
        machine.budget = BUDGET;
        if let Some(patch) = patch {
            machine.count_inside(patch.new_code.clone());
            machine.unpatched = patch.stock;
        }
        let variables = harness.variables();
        variables.set_number(EFFECT, subject.id.unwrap_or(0));
        for (name, value) in subject.variables.iter().chain(trial.iter()) {
            variables.set_number(harness.settable(name)?, value);
        }
        for &(slot, size) in &harness.buffers {
            variables.set(slot, machine.allocate(size)?.into());
        }
        system::install(&mut machine)?;
        let clock = clock::install(&mut machine);
        // The handler is never run, so that a fault in the patch's code stays a crash.
        machine.stub_import("AddVectoredExceptionHandler", 8, |_| Ok(1));
        let probes = Probes::install(subject, variables, patch, &mut machine);
        Ok(Session { machine, probes, paints: false, measures: patch.is_some(), clock })
    }

    fn variables(&self) -> &Variables {
        &self.probes.variables
    }

    pub fn number(&self, slot: Slot) -> u32 {
        self.variables().get(slot).address().0
    }

    /// A recording with no ticks yet.
    pub fn blank_recording(&self) -> Recording {
        let harness = self.probes.subject.harness;
        Recording { channels: harness.channels.clone(), full_turn: harness.full_turn, ticks: Vec::new() }
    }

    /// Why the run stopped, with the files that it has had to do without.
    pub fn explain(&self, error: &Error) -> String {
        let (harness, mut why) = (self.probes.subject.harness, error.message.clone());
        let imports = self.machine.other_missing_imports(harness.callees(), |function| harness.always_stubs(function));
        if !imports.is_empty() {
            why += &format!("; the game may also call these, which have none either: {}", imports.join(", "));
        }
        match self.probes.files().join(", ") {
            files if files.is_empty() => why,
            files => format!("{why}; it may need the game's data, for it had asked for {files}"),
        }
    }

    /// Starts a cast, after the set-up if it is the first. What that does is recorded with the next tick.
    pub fn start(&mut self, cast: u32) -> Result<()> {
        let (harness, variables) = (self.probes.subject.harness, &self.probes.variables);
        variables.set_number(CAST, cast);
        if cast == 0 {
            variables.run(&harness.setup, &mut self.machine)?;
        }
        variables.run(&harness.start, &mut self.machine).map(drop)
    }

    pub fn tick(&mut self, frame: u32, tick: u32) -> Result<Tick> {
        let (harness, variables) = (self.probes.subject.harness, &self.probes.variables);
        variables.set_number(FRAME, frame);
        variables.set_number(TICK, tick);
        let counted = self.machine.counted();
        let returns = variables.run(&harness.tick, &mut self.machine)?;
        let (hook_instructions, time) = (self.machine.counted() - counted, self.clock.get());
        let mut record = Tick { returns, hook_instructions, time, ..self.probes.take_tick() };
        for (generated, generator) in record.generators.iter_mut().zip(&harness.generators) {
            generated.state = variables.address(&generator.state, &self.machine)?.0;
        }
        record.finished = harness.finished.is_some() && variables.holds(&harness.finished, &self.machine)?;
        if let Some(packets) = &harness.packets {
            let mut makers = vec![None; self.packet_count()?];
            // A call is entered after the one that it lies in, and so has the last word.
            for (index, call) in record.calls.iter().enumerate() {
                makers.get_mut(call.packets.clone()).unwrap_or_default().fill(Some(index));
            }
            record.packets = self.packets(packets, 0, self.paints)?;
            record.packets.iter_mut().zip(makers).for_each(|(packet, maker)| packet.call = maker);
            self.find_buckets(packets, &mut record.packets)?;
            if self.measures {
                // What no task made between frames is a replay, which is compared byte for byte.
                let replays = tick > 0 && record.things.iter().all(|thing| thing.call.is_some());
                self.add_polygons(packets, &mut record.packets, replays)?;
            }
        }
        Ok(record)
    }

    pub fn range_of(&self, area: &Area) -> Result<Range<Va>> {
        let start = self.variables().address(&area.at, &self.machine)?;
        Ok(start..start + self.variables().address(&area.size, &self.machine)?.0)
    }

    fn bytes_of(&self, area: &Area) -> Result<Vec<u8>> {
        let range = self.range_of(area)?;
        Ok(self.machine.read(range.start, range.end - range.start)?.to_vec())
    }

    fn packet_count(&self) -> Result<usize> {
        let count = self.probes.packets_so_far(&self.machine)?;
        if count > MAX_PACKETS {
            return Err(Error::refused(format!("a tick leaves {count} packets, past the limit of {MAX_PACKETS}")));
        }
        Ok(count)
    }

    /// The tick's packets so far, but for the first `skipped`. They have no call or bucket yet.
    pub fn packets(&self, keys: &Packets, skipped: usize, paints: bool) -> Result<Vec<Packet>> {
        let (variables, machine) = (self.variables(), &self.machine);
        let first = variables.address(&keys.first, machine)?;
        let is_first_tick = self.number(TICK) == 0;
        let packet = |index: usize| {
            variables.set(ENTRY, (first + keys.stride.wrapping_mul(index as u32)).into());
            let Range { start: address, end } = self.range_of(&keys.data)?;
            let data = machine.read(address, end - address)?.to_vec();
            Ok(Packet {
                call: None,
                bucket: None,
                polygon: None,
                sets_area: is_first_tick && keys.sets_area.is_some() && variables.holds(&keys.sets_area, machine)?,
                address,
                context: keys.context.as_ref().map_or(Ok(Vec::new()), |context| self.bytes_of(context))?,
                once: keys.once.is_some() && variables.holds(&keys.once, machine)?,
                shape: paints.then(|| self.commands(keys, address, &data).next()?.shape(&data)).flatten(),
                data,
            })
        };
        let packets = (skipped..self.packet_count()?).map(packet).collect::<Result<_>>();
        packets.map_err(|error| Error::refused(format!("a packet cannot be read: {}", error.message)))
    }

    /// Gives each of a whole tick's packets the bucket whose chain reaches it.
    fn find_buckets(&self, keys: &Packets, packets: &mut [Packet]) -> Result<()> {
        let Some(buckets) = keys.buckets.as_ref().filter(|_| !packets.is_empty()) else { return Ok(()) };
        let (first, table) = (self.variables().address(&keys.first, &self.machine)?, self.bytes_of(&buckets.table)?);
        for (bucket, head) in table.as_chunks().0.iter().enumerate().filter(|(_, head)| **head != [0; 4]) {
            let mut entry = Va(u32::from_le_bytes(*head));
            while let Some(Packet { bucket: slot @ None, .. }) =
                packets.get_mut(((entry - first) / keys.stride) as usize)
            {
                *slot = Some(bucket);
                self.variables().set(ENTRY, entry.into());
                entry = self.variables().address(&buckets.next, &self.machine)?;
            }
        }
        Ok(())
    }

    /// Gives a polygon to each packet that reaches the screen and may be repeated.
    fn add_polygons(&self, keys: &Packets, packets: &mut [Packet], skips_replays: bool) -> Result<()> {
        let first = self.variables().address(&keys.first, &self.machine)?;
        for (index, packet) in packets.iter_mut().enumerate() {
            if !is_repeatable(self.probes.subject, packet) || skips_replays && packet.call.is_none() {
                continue;
            }
            self.variables().set(ENTRY, (first + keys.stride.wrapping_mul(index as u32)).into());
            let known =
                self.commands(keys, packet.address, &packet.data).next().and_then(|it| it.polygon(&packet.data));
            let polygon = packet.polygon.insert(known.unwrap_or_else(|| Polygon::opaque(&packet.data)));
            polygon.numbers[Aspect::Depth.numbers().start] = packet.bucket.unwrap_or(0) as f32;
        }
        Ok(())
    }

    /// The commands with corners of each packet of the tick that has just been played.
    pub fn read(&self, tick: &Tick) -> Result<Vec<Vec<Command<'a>>>> {
        let Some(keys) = &self.probes.subject.harness.packets else { return Ok(Vec::new()) };
        let first = self.variables().address(&keys.first, &self.machine)?;
        let commands = tick.packets.iter().zip(0..).map(|(packet, index)| {
            self.variables().set(ENTRY, (first + keys.stride.wrapping_mul(index)).into());
            self.commands(keys, packet.address, &packet.data).collect()
        });
        Ok(commands.collect())
    }

    /// The commands with corners of the entry in hand, whose `data` lies at `address`, up to the first with no layout.
    fn commands<'p>(&self, keys: &'p Packets, address: Va, data: &[u8]) -> impl Iterator<Item = Command<'p>> {
        let eval = |expr| self.variables().eval(expr, &self.machine).ok();
        let optional =
            move |expr: &'p Option<Expr>| expr.as_ref().map_or(Some(0), |expr| Some(eval(expr)?.address().0));
        let common = keys.picture.as_ref().and_then(|picture| {
            let units = Some(eval(&picture.units)?.float() as f32).filter(|&units| units > 0.0)?;
            let [red, green, blue, _] = optional(&picture.colour)?.to_le_bytes();
            Some((picture, optional(&picture.start)? as usize, units, [red, green, blue]))
        });
        let (mut next, size) = (common.map(|(_, start, ..)| start), data.len());
        let commands = std::iter::from_fn(move || {
            let ((picture, _, units, colour), start) = common.zip(next.take().filter(|&start| start < size))?;
            if picture.start.is_some() {
                self.variables().set(ENTRY, (address + start as u32).into());
            }
            let shape = eval(&picture.shape)?.int();
            let layout = picture.layouts.get(&shape.into())?;
            let is_stream = picture.start.is_some() && picture.knows_words && layout.size() > 0;
            next = is_stream.then(|| start + layout.size());
            Some(Command { layout, shape: shape.cast_unsigned(), start, units, colour })
        });
        commands.filter(|command| command.layout.has_corners())
    }
}
