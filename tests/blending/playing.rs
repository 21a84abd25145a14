//! Casts one effect in the emulator, from the stand-in's entry point, and notes what reaches the screen.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ops::Range;

use quarterstep::emulator::{Machine, Register};
use quarterstep::pe::Image;
use quarterstep::{Result, Va};

use crate::support::links::{LINK_CURSOR, LINK_SIZE, LINKS, shown_links};

const EFFECT_CALL: Va = Va(0x50093A);
const TASK_CALL: Va = Va(0x508434);
const TASK_RETURN: Va = Va(0x50843A);
const ARM_LATCH_CALL: Va = Va(0x50062D);
const SHOWN: Va = Va(0x5006E7);
/// The stand-in calls these to say what it is drawing.
const ORACLE_BIRTH: Va = Va(0x40F000);
const ORACLE_OBJECT: Va = Va(0x40F040);
const ORACLE_FACE: Va = Va(0x40F080);

/// What a packet truly is. The same identity in two frames is the same thing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Identity {
    /// The task's node and its sequence number.
    pub task: (u32, u32),
    /// The object, its generation and its part.
    pub object: (u32, u32, u32),
    /// The mesh or sprite.
    pub source: u32,
    pub face: u32,
    /// How many earlier packets of the frame agree in all the rest.
    pub repeat: u32,
}

#[derive(Clone, Debug)]
pub struct Packet {
    pub words: Vec<u32>,
    pub depths: Vec<u32>,
    pub identity: Identity,
}

/// One pass in which the effect was called.
#[derive(Default)]
pub struct Tick {
    /// The effect's packets, in the order that the screen gets them.
    pub packets: Vec<Packet>,
    /// The instructions run in `counted`.
    pub cost: u64,
}

pub struct Play {
    pub ticks: Vec<Tick>,
    /// What the stand-in printed: its events and the seed of `rand`.
    pub output: String,
}

/// A machine that is ready to run `standin ARGUMENTS --fast` from its entry point.
pub fn machine<'a>(image: &'a Image, arguments: &str, output: &'a RefCell<String>) -> Machine<'a> {
    let mut machine = crate::support::stand_in_machine(image, &format!("standin {arguments} --fast"));
    machine.stub_import("WriteFile", 20, |machine| {
        *output.borrow_mut() += &String::from_utf8_lossy(machine.read(Va(machine.argument(1)?), machine.argument(2)?)?);
        Ok(1)
    });
    machine
}

#[derive(Default)]
struct Oracle {
    now: Identity,
    generations: HashMap<u32, u32>,
    repeats: HashMap<Identity, u32>,
    /// By the link's address.
    identities: HashMap<u32, Identity>,
    named_until: u32,
}

impl Oracle {
    fn name_new_links(&mut self, machine: &Machine<'_>) -> Result<()> {
        let cursor = machine.read_u32(LINK_CURSOR)?;
        for link in (self.named_until.max(LINKS.start)..cursor).step_by(LINK_SIZE) {
            let repeats = self.repeats.entry(self.now).or_default();
            self.identities.insert(link, Identity { repeat: *repeats, ..self.now });
            *repeats += 1;
        }
        self.named_until = cursor;
        Ok(())
    }

    fn hear(&mut self, site: Va, machine: &Machine<'_>) -> Result<()> {
        self.name_new_links(machine)?;
        let (first, second) = (machine.argument(0)?, machine.argument(1)?);
        let task = self.now.task;
        match site {
            ORACLE_BIRTH => *self.generations.entry(first).or_default() += 1,
            ORACLE_OBJECT => {
                let object = (first, self.generations.get(&first).copied().unwrap_or(0), second);
                self.now = Identity { task, object, ..Identity::default() };
            }
            ORACLE_FACE => (self.now.source, self.now.face) = (first, second),
            TASK_CALL => {
                let node = machine.register(Register::ESI);
                self.now = Identity { task: (node, machine.read_u32(Va(node))? >> 16), ..Identity::default() };
            }
            _ => self.now = Identity::default(),
        }
        Ok(())
    }
}

/// The stock game's frames, with the true identity of each packet.
pub fn stock(image: &Image, effect: u32) -> Play {
    play(image, effect, None, |_, _| Ok(()))
}

/// The patched game's ticks, and what each costs in `code`.
pub fn patched(image: &Image, effect: u32, code: Range<Va>) -> Play {
    play(image, effect, Some(code), |_, _| Ok(()))
}

/// Either of those. `prepare` is called before each tick, with its number.
pub fn play(
    image: &Image,
    effect: u32,
    code: Option<Range<Va>>,
    prepare: impl Fn(&mut Machine<'_>, usize) -> Result<()>,
) -> Play {
    let (output, oracle, ticks) =
        (RefCell::default(), RefCell::new(Oracle::default()), RefCell::new(Vec::<Tick>::new()));
    let (first_link, links, counted) = (Cell::new(0), RefCell::new(None), Cell::new(0));
    let mut machine = machine(image, &format!("cast --effect {effect}"), &output);
    match code {
        Some(code) => machine.count_inside(code),
        None => {
            for site in [ORACLE_BIRTH, ORACLE_OBJECT, ORACLE_FACE, TASK_CALL, TASK_RETURN] {
                let oracle = &oracle;
                machine.probe(site, move |machine| oracle.borrow_mut().hear(site, machine));
            }
        }
    }
    machine.probe(EFFECT_CALL, |machine| {
        prepare(machine, ticks.borrow().len())?;
        first_link.set(machine.read_u32(LINK_CURSOR)?);
        let mut oracle = oracle.borrow_mut();
        oracle.named_until = first_link.get();
        oracle.repeats.clear();
        counted.set(machine.counted());
        Ok(())
    });
    machine.probe(EFFECT_CALL + 5, |machine| {
        links.replace(Some(first_link.get()..machine.read_u32(LINK_CURSOR)?));
        ticks.borrow_mut().push(Tick { packets: Vec::new(), cost: machine.counted() - counted.get() });
        Ok(())
    });
    // The late copy of the packets runs just before the table is shown, and counts too.
    machine.probe(ARM_LATCH_CALL, |machine| {
        counted.set(machine.counted());
        Ok(())
    });
    machine.probe(SHOWN, |machine| {
        let Some(links) = links.take() else { return Ok(()) };
        let mut ticks = ticks.borrow_mut();
        let tick = ticks.last_mut().expect("the effect was called");
        tick.cost += machine.counted() - counted.get();
        tick.packets = shown(machine, &links, &oracle.borrow().identities)?;
        Ok(())
    });
    machine.call(image.entry(), &[]).unwrap_or_else(|fault| panic!("effect {effect}: {fault:?}"));
    drop(machine);
    Play { ticks: ticks.take(), output: output.take() }
}

/// The packets of `links`, in the order that the screen gets them.
fn shown(machine: &Machine<'_>, links: &Range<u32>, identities: &HashMap<u32, Identity>) -> Result<Vec<Packet>> {
    let dwords = |at: u32, count: u32| -> Result<Vec<u32>> {
        Ok(machine.read(Va(at), 4 * count)?.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect())
    };
    let packet = |link: u32| {
        let first = machine.read_u32(Va(link))?;
        let (length, identity) =
            (machine.read_u32(Va(first))? >> 24, identities.get(&link).copied().unwrap_or_default());
        Ok(Packet { words: dwords(first + 4, length)?, depths: dwords(link + 4, 4)?, identity })
    };
    shown_links(machine)?.into_iter().filter(|link| links.contains(link)).map(packet).collect()
}
