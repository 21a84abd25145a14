//! One exe in the emulator, stepped a tick at a time.

use std::ops::Range;
use std::rc::Rc;

use super::detours::Detours;
use super::harness::{Area, CAST, EFFECT, ENTRY, FRAME, Packets, Picture, TICK};
use super::probes::Probes;
use super::recording::{Packet, Recording, Shape, Tick};
use super::script::Slot;
use super::variables::Variables;
use super::{Subject, Trial, clock};
use crate::emulator::Machine;
use crate::expr::Scalar;
use crate::pe::Image;
use crate::{Error, Result, Va};

/// The most instructions that one call from the harness may take.
const BUDGET: u64 = 50_000_000;
const MOST_PACKETS: usize = 1 << 16;

pub struct Session<'a> {
    pub machine: Machine<'a>,
    pub probes: Rc<Probes<'a>>,
    /// Whether all packets get their shape.
    pub paints: bool,
}

impl<'a> Session<'a> {
    /// A machine that is ready for [`Session::set_up`]. `detours` is given for the patched exe.
    pub fn new(
        subject: &'a Subject<'a>,
        trial: &Trial,
        image: &'a Image,
        detours: Option<&'a Detours<'a>>,
    ) -> Result<Session<'a>> {
        let harness = subject.harness;
        let mut machine = Machine::new(image)?;
        machine.budget = BUDGET;
        if let Some(detours) = detours {
            machine.count_inside(detours.new_code.clone());
            machine.unpatched = detours.stock;
        }
        let variables = harness.variables();
        variables.set_number(EFFECT, subject.id.unwrap_or(0));
        for (name, value) in subject.variables.iter().chain(trial.iter()) {
            variables.set_number(harness.settable(name)?, value);
        }
        for &(slot, size) in &harness.buffers {
            variables.set(slot, machine.allocate(size)?.into());
        }
        clock::install(&mut machine);
        // The handler is never run, so that a fault in the patch's code stays a crash.
        machine.stub_import("AddVectoredExceptionHandler", 8, |_| Ok(1));
        let probes = Probes::install(subject, variables, detours, &mut machine);
        Ok(Session { machine, probes, paints: false })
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
        match self.probes.files().join(", ") {
            files if files.is_empty() => error.message.clone(),
            files => format!("{}; it may need the game's data, for it had asked for {files}", error.message),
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
        let mut record =
            Tick { returns, hook_instructions: self.machine.counted() - counted, ..self.probes.take_tick() };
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
            // A task with no pose is measured by its packets' shapes. Replayed packets are not.
            let posed = record.posed_tasks();
            let is_measured =
                |maker: Option<usize>| (tick == 0 || maker.is_some()) && !posed.contains(&record.task_of(maker));
            let is_painted = |index: usize| self.paints || is_measured(makers[index]);
            record.packets = self.packets(packets, 0, is_painted)?;
            record.packets.iter_mut().zip(makers).for_each(|(packet, maker)| packet.call = maker);
            self.find_buckets(packets, &mut record.packets)?;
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
        if count > MOST_PACKETS {
            return Err(Error::refused(format!("a tick leaves {count} packets, past the limit of {MOST_PACKETS}")));
        }
        Ok(count)
    }

    /// The tick's packets so far, but for the first `skipped`. They have no call or bucket yet.
    pub fn packets(&self, keys: &Packets, skipped: usize, is_painted: impl Fn(usize) -> bool) -> Result<Vec<Packet>> {
        let (variables, machine) = (self.variables(), &self.machine);
        let first = variables.address(&keys.first, machine)?;
        let packet = |index: usize| {
            variables.set(ENTRY, (first + keys.stride.wrapping_mul(index as u32)).into());
            let data = self.bytes_of(&keys.data)?;
            let picture = keys.picture.as_ref().filter(|_| is_painted(index));
            Ok(Packet {
                call: None,
                bucket: None,
                address: variables.address(&keys.data.at, machine)?,
                context: keys.context.as_ref().map_or(Ok(Vec::new()), |context| self.bytes_of(context))?,
                once: keys.once.is_some() && variables.holds(&keys.once, machine)?,
                shape: picture.map_or(Ok(None), |picture| self.shape(picture, &data))?,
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

    fn shape(&self, picture: &Picture, data: &[u8]) -> Result<Option<Shape>> {
        let eval = |expr| self.variables().eval(expr, &self.machine);
        let Some(offsets) = picture.corners.get(&eval(&picture.shape)?.int().into()) else { return Ok(None) };
        let [red, green, blue, _] = eval(&picture.colour)?.int().to_le_bytes();
        let units = eval(&picture.units)?.float();
        let coordinate = |offset: usize| Some((Scalar::I16.read(data.get(offset..)?)?.float() / units) as f32);
        let corners = offsets.iter().map(|&offset| Some([coordinate(offset)?, coordinate(offset + 2)?]));
        Ok(corners.collect::<Option<_>>().map(|corners| Shape { colour: [red, green, blue], corners }))
    }
}
