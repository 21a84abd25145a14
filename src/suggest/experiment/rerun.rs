//! Calls a task again from a recorded moment, on a state that may be changed first, and sees what it draws.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use super::picture::Picture;
use crate::emulator::{Access, Machine, Register};
use crate::retime::exact::layout::{PACKET_BUFFER, SPARE};
use crate::suggest::record::history::{self, History, Moment, Pages};
use crate::suggest::record::invocation::{Invocation, Invocations};
use crate::suggest::record::key::Key;
use crate::suggest::record::stage::Stage;
use crate::verify::Trial;
use crate::verify::probes::Probes;
use crate::verify::session::Session;
use crate::{Result, Va};

/// A changed field can make a loop endless, so an experiment gets fewer instructions than a frame.
const BUDGET: u64 = 5_000_000;
const MAX_POSES: usize = 512;
/// The most calls of one function that are kept.
const MAX_OF_ONE: usize = 24;

/// One call to make.
#[derive(Clone)]
pub struct Experiment<'a> {
    pub history: &'a History<'a>,
    pub moment: Moment,
    pub function: Va,
    pub node: Va,
    /// What to write first.
    pub pokes: Vec<(Va, Vec<u8>)>,
    /// A call whose argument is to be moved by this much.
    pub nudge: Option<(Invocation, Key, i32)>,
    /// The globals to point at the start and at the end of another packet buffer.
    pub cursor: Option<Va>,
    pub cursor_limit: Option<Va>,
    pub draw_only: bool,
    pub muted: bool,
}

/// What came of an [`Experiment`].
#[derive(Default)]
pub struct Finding {
    pub picture: Picture,
    /// The pose after each function that sets it.
    pub poses: Vec<Vec<f32>>,
    pub has_side_effects: bool,
    pub invocations: Invocations,
    /// In a traced lab, every load and store.
    pub accesses: Vec<Access>,
    /// The list entries of its packets.
    pub links: Range<Va>,
    /// Memory that a redraw may change.
    pub harmless: Vec<Range<Va>>,
}

impl Finding {
    pub fn is_harmless(&self, address: Va) -> bool {
        // This is asked of every access, and most are to the stack.
        self.harmless.iter().rev().any(|range| range.contains(&address))
    }
}

#[derive(Default)]
struct Notes {
    finding: Finding,
    muted: bool,
    nudge: Option<(Invocation, Key, i32)>,
    callees: Vec<Va>,
    workspace: Vec<Range<Va>>,
}

/// A machine for experiments.
pub struct Lab<'a> {
    stage: &'a Stage<'a>,
    session: Session<'a>,
    notes: Rc<RefCell<Notes>>,
    /// The packet buffer, then the memory that a muted spawn gives out.
    buffers: Range<Va>,
    transient: Vec<Range<Va>>,
    function: Va,
    /// What the machine held before the last experiment, and the moment that this is.
    held: Pages,
    loaded: Option<(*const History<'a>, Moment)>,
}

impl<'a> Lab<'a> {
    /// `heap_end` is the furthest that any run's heap has reached.
    pub fn new(stage: &'a Stage<'a>, heap_end: Va, is_traced: bool) -> Result<Lab<'a>> {
        let mut session = Session::new(&stage.subject, &Trial::default(), stage.image, None)?;
        let mut transient = stage.transient(&session)?;
        let machine = &mut session.machine;
        machine.budget = BUDGET;
        if is_traced {
            machine.trace();
        }
        machine.allocate(heap_end - machine.heap().end)?;
        let start = machine.allocate(PACKET_BUFFER + SPARE)?;
        let buffers = start..start + PACKET_BUFFER + SPARE;
        transient.insert(0, buffers.clone());
        for &function in stage.mutes.keys() {
            session.probes.watch_function(machine, function);
        }
        let notes = Rc::new(RefCell::new(Notes::default()));
        let shared = notes.clone();
        session.probes.observer.get_or_init(|| {
            Box::new(move |probes, machine, function, _| {
                let Some(mute) = stage.mutes.get(&function) else {
                    return function_entered(stage, &shared, probes, machine, function).map(|()| false);
                };
                let notes = &mut *shared.borrow_mut();
                notes.finding.has_side_effects = true;
                if notes.muted {
                    machine.leave(mute.returns.unwrap_or(start.0 + PACKET_BUFFER), mute.pops)?;
                }
                Ok(notes.muted)
            })
        });
        Ok(Lab { stage, session, notes, buffers, transient, function: Va(0), held: Pages::new(), loaded: None })
    }

    /// The memory as the last experiment left it.
    pub fn read(&self, start: Va, size: u32) -> &[u8] {
        self.session.machine.read(start, size).unwrap_or_default()
    }

    pub fn run(&mut self, experiment: &Experiment<'a>) -> Result<Finding> {
        self.return_to(experiment.history, experiment.moment)?;
        self.prepare(experiment)?;
        let (stage, Session { machine, probes, .. }) = (self.stage, &mut self.session);
        let harmless = [stage.restored(machine), self.transient.clone()].concat();
        let (earlier, first_link) =
            (probes.packets_so_far(machine)?, probes.variables.address(&stage.packets.end, machine)?);
        machine.set_register(Register::ECX, experiment.node.0);
        let returned = machine.call(experiment.function, &[experiment.node.0]).is_ok();
        let links = first_link..probes.variables.address(&stage.packets.end, machine)?;
        let accesses = std::mem::take(machine.accesses());
        probes.take_tick();
        let packets = returned.then(|| self.session.packets(stage.packets, earlier, true).ok()).flatten();
        let seen = std::mem::take(&mut self.notes.borrow_mut().finding);
        Ok(Finding { picture: Picture(packets), accesses, links, harmless, ..seen })
    }

    fn prepare(&mut self, experiment: &Experiment<'a>) -> Result<()> {
        let (stage, Session { machine, probes, .. }) = (self.stage, &mut self.session);
        for range in [machine.stack(), self.buffers.clone()] {
            machine.clear(range.start, range.end - range.start)?;
        }
        for (address, bytes) in &experiment.pokes {
            machine.write(*address, bytes)?;
        }
        for (global, offset) in [(experiment.cursor, 0), (experiment.cursor_limit, PACKET_BUFFER)] {
            global.map_or(Ok(()), |global| machine.write_u32(global, self.buffers.start.0 + offset))?;
        }
        if let Some(((flags, _), keys)) = stage.harness().draw_only.zip(stage.engine.draw_only.as_ref())
            && experiment.draw_only
        {
            machine.write_u32(flags, machine.read_u32(flags)? | keys.set.0)?;
        }
        let notes = &mut *self.notes.borrow_mut();
        if std::mem::replace(&mut self.function, experiment.function) != experiment.function {
            notes.callees = stage.callees(experiment.function);
            notes.callees.iter().for_each(|&callee| probes.watch_function(machine, callee));
        }
        (notes.muted, notes.nudge) = (experiment.muted, experiment.nudge.clone());
        notes.workspace = stage.workspace(machine);
        probes.reset_pose();
        Ok(())
    }

    fn return_to(&mut self, history: &'a History<'a>, moment: Moment) -> Result<()> {
        let machine = &mut self.session.machine;
        let mut stale = machine.take_dirty();
        if self.loaded.replace((history, moment)) != Some((history, moment)) {
            let old = std::mem::replace(&mut self.held, history.pages(moment));
            let is_kept = |page| old.get(page).zip(self.held.get(page)).is_some_and(|(a, b)| Arc::ptr_eq(a, b));
            stale.extend(old.keys().chain(self.held.keys()).filter(|page| !is_kept(page)));
        }
        for page in stale.into_iter().filter(|&page| !history::is_inside(&self.transient, page)) {
            match self.held.get(&page) {
                Some(bytes) => machine.write(page, bytes)?,
                None => machine.write(page, &history::initial(self.stage.image, page))?,
            }
        }
        machine.take_dirty();
        Ok(())
    }
}

fn function_entered<'a>(
    stage: &Stage<'_>,
    shared: &Rc<RefCell<Notes>>,
    probes: &Rc<Probes<'a>>,
    machine: &mut Machine<'a>,
    function: Va,
) -> Result<()> {
    let (notes, poses) = (&mut *shared.borrow_mut(), stage.poses(function));
    if probes.is_drawing() || !poses && !notes.callees.contains(&function) {
        return Ok(());
    }
    let index = notes.finding.invocations.note(machine, function, &notes.workspace, MAX_OF_ONE)?;
    if let Some(invocation) = index.map(|index| &mut notes.finding.invocations.list[index]) {
        invocation.accesses = machine.accesses().len()..machine.accesses().len();
        if let Some((_, key, by)) = notes.nudge.as_ref().filter(|(wanted, ..)| wanted.site == invocation.site)
            && let Some((start, bytes)) = invocation.window(key.place)
        {
            machine.write(start + key.offset, &key.bytes(key.read(bytes).wrapping_add(*by)))?;
        }
    } else if !poses || notes.finding.poses.len() >= MAX_POSES {
        return Ok(());
    }
    let (shared, probes) = (shared.clone(), probes.clone());
    machine.on_return(move |machine| {
        let finding = &mut shared.borrow_mut().finding;
        finding.poses.extend(poses.then(|| probes.pose().0));
        if let Some(index) = index {
            finding.invocations.list[index].accesses.end = machine.accesses().len();
        }
        Ok(())
    })
}
