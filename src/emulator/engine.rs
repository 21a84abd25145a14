//! Drives Unicorn with two hooks.
//!
//! One runs at the start of each block of code: it keeps the budget and calls probes. The other fills the address
//! cache, and grants writing only once a page is noted as dirty. Hooks on instructions or on memory would slow
//! every instruction or every store.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::c_void;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::null_mut;
use std::rc::Rc;

use iced_x86::{Decoder, DecoderOptions};
use unicorn_engine::{
    Arch, ControlType, HookType, MemType, Mode, Prot, TlbEntry, TlbType, Unicorn, uc_ctl, uc_emu_start, uc_engine,
    uc_error, uc_hook_add,
};

use super::memory::{EXECUTE, Memory, WRITE};
use super::{Access, Cause, Fault, Machine, Register};
use crate::{Error, Result, Va};

const BLOCK_CACHE_SIZE: usize = 1 << 14;
/// Unicorn's default is 1 GiB, which Windows commits at once.
const TRANSLATION_BUFFER_SIZE: u32 = 16 << 20;
/// The most bytes that a returning function is taken to remove from the stack.
const MAX_POPPED: u32 = 0x100;
const FS_BASE_MSR: u64 = 0xC000_0100;

type Handler<'a> = Rc<RefCell<dyn FnMut(&mut Machine<'a>) -> Result<()> + 'a>>;
type ReturnHandler<'a> = Box<dyn FnOnce(&mut Machine<'a>) -> Result<()> + 'a>;

pub(super) struct PendingReturn<'a> {
    pub address: u32,
    /// The stack pointer on entry, which tells this return from that of a nested call from the same place.
    pub stack: u32,
    pub handler: ReturnHandler<'a>,
}

pub(super) enum Stop {
    Done,
    Fault(Fault),
    /// The block at `resume` runs over a watched instruction, which therefore needs a hook of its own.
    Split {
        resume: Va,
        watched: Va,
    },
    Panic(Box<dyn Any + Send>),
}

#[derive(Clone, Copy, Default)]
struct Block {
    address: u32,
    size: u32,
    instructions: u32,
    counted: u32,
    watched: bool,
    has_run: bool,
}

pub(super) struct Engine<'a> {
    unicorn: Unicorn<'static, ()>,
    /// The machine that is running, for the hooks.
    running: Rc<Cell<*mut Machine<'a>>>,
    blocks: Box<[Block; BLOCK_CACHE_SIZE]>,
    handlers: BTreeMap<Va, Handler<'a>>,
    hooked_singly: BTreeSet<Va>,
    returns: Vec<PendingReturn<'a>>,
    next_return: u32,
    until: u32,
    limit: u64,
    last_block: u32,
    counted_range: Range<Va>,
    stop: Option<Stop>,
    jumped: bool,
    /// Whether the next run starts where it is to end, and must first leave.
    pub passes_first: bool,
    pub rights_changed: bool,
    pub instructions: u64,
    pub counted: u64,
    pub accesses: Vec<Access>,
    /// The blocks that have run. One may be listed again.
    pub executed: Vec<Range<Va>>,
}

impl<'a> Engine<'a> {
    pub fn new(memory: &Memory<'a>, thread_block: Va) -> Result<Engine<'a>> {
        let failed = |cause| Error::invalid(format!("cannot start the emulator: {cause:?}"));
        let mut engine = Engine {
            unicorn: Unicorn::new(Arch::X86, Mode::MODE_32).map_err(failed)?,
            running: Rc::new(Cell::new(null_mut())),
            blocks: Box::new([Block::default(); BLOCK_CACHE_SIZE]),
            handlers: BTreeMap::new(),
            hooked_singly: BTreeSet::new(),
            returns: Vec::new(),
            next_return: 0,
            until: 0,
            limit: 0,
            last_block: 0,
            counted_range: Va(0)..Va(0),
            stop: None,
            jumped: false,
            passes_first: false,
            rights_changed: false,
            instructions: 0,
            counted: 0,
            accesses: Vec::new(),
            executed: Vec::new(),
        };
        engine.set_up(memory, thread_block).map_err(failed)?;
        Ok(engine)
    }

    fn set_up(&mut self, memory: &Memory<'a>, thread_block: Va) -> Result<(), uc_error> {
        let write_buffer_size = ControlType::TCG_BUFFER_SIZE.0 | 1 << 26 | 1 << 30;
        // SAFETY: this control takes one 32-bit argument.
        Result::from(unsafe {
            uc_ctl(self.unicorn.get_handle(), ControlType(write_buffer_size), TRANSLATION_BUFFER_SIZE)
        })?;
        self.unicorn.ctl_set_tlb_type(TlbType::VIRTUAL)?;
        self.unicorn.ctl_exits_enable()?;
        for region in &memory.regions {
            let (size, host) = (region.host.len() as u64, region.host.as_mut_ptr().cast());
            // SAFETY: the machine drops the engine before the memory.
            unsafe { self.unicorn.mem_map_ptr(region.start.into(), size, Prot::ALL, host) }?;
        }
        self.hook(HookType::BLOCK, on_block as *mut c_void, 1, 0)?;
        self.hook(HookType::TLB_FILL, on_page as *mut c_void, 1, 0)?;
        self.hook(HookType::INTR, on_exception as *mut c_void, 1, 0)?;
        // The state that Windows starts a thread in.
        self.unicorn.reg_write(Register::FPCW, 0x27F)?;
        self.unicorn.reg_write(Register::FPTAG, 0xFFFF)?;
        self.unicorn.reg_write(Register::MXCSR, 0x1F80)?;
        self.unicorn
            .reg_write_long(Register::MSR, [FS_BASE_MSR, thread_block.into()].map(u64::to_ne_bytes).as_flattened())
    }

    fn hook(&mut self, kind: HookType, callback: *mut c_void, first: u64, last: u64) -> Result<(), uc_error> {
        let (handle, running) = (self.unicorn.get_handle(), self.running.as_ptr().cast());
        // SAFETY: each callback has the signature of its kind, and `running` lives as long as the engine.
        unsafe { uc_hook_add(handle, &mut 0, kind.0 as i32, callback, running, first, last) }.into()
    }

    pub fn trace(&mut self) {
        self.hook(HookType::MEM_READ | HookType::MEM_WRITE, on_access as *mut c_void, 1, 0)
            .expect("hooks can be added");
    }

    pub fn register(&self, register: Register) -> u32 {
        self.unicorn.reg_read(register).expect("it is a 32-bit register") as u32
    }

    pub fn set_register(&mut self, register: Register, value: u32) {
        self.unicorn.reg_write(register, value.into()).expect("it is a 32-bit register");
    }

    pub fn jump(&mut self, address: Va) {
        self.jumped = true;
        if self.stop.is_none() {
            self.set_register(Register::EIP, address.0);
        }
    }

    pub fn halt(&mut self, stop: Stop) {
        self.stop.get_or_insert(stop);
        self.unicorn.emu_stop().expect("stopping cannot fail");
    }

    pub fn watch(&mut self, address: Va, handler: Handler<'a>) {
        self.handlers.insert(address, handler);
        // Once code has run, a block that is known may hold the address.
        if self.last_block != 0 {
            let holds_it = |block: &&mut Block| address.0.wrapping_sub(block.address) < block.size.max(1);
            self.blocks.iter_mut().filter(holds_it).for_each(|block| *block = Block::default());
        }
    }

    pub fn await_return(&mut self, pending: PendingReturn<'a>) {
        self.next_return = pending.address;
        self.returns.push(pending);
    }

    pub fn count_inside(&mut self, range: Range<Va>) {
        (self.counted_range, self.counted) = (range, 0);
        self.blocks.fill(Block::default());
    }

    /// Drops what was translated from code that has changed.
    pub fn forget_code(&mut self, range: Range<Va>) {
        if !range.is_empty() {
            self.unicorn.ctl_remove_cache(range.start.into(), range.end.into()).expect("the range is not empty");
            self.blocks.fill(Block::default());
            self.rights_changed = true;
        }
    }
}

impl<'a> Machine<'a> {
    /// Runs from `start` until a jump, call or return arrives at `until`, and gives `eax`. A probe may not call this.
    pub fn run(&mut self, start: Va, until: Va) -> Result<u32, Fault> {
        assert!(self.engine.running.get().is_null(), "the machine is already running");
        let engine = &mut self.engine;
        (engine.until, engine.last_block, engine.next_return) = (until.0, start.0, 0);
        engine.limit = engine.instructions.saturating_add(self.budget);
        engine.returns.clear();
        let mut next = start;
        loop {
            self.refresh_rights();
            let (handle, running) = (self.engine.unicorn.get_handle(), self.engine.running.clone());
            running.set(self);
            // SAFETY: `self` is not used again until the hooks, which borrow it through `running`, are done.
            let status = unsafe { uc_emu_start(handle, next.into(), 0, 0, 0) };
            running.set(null_mut());
            match self.engine.stop.take() {
                Some(Stop::Done) => return Ok(self.register(Register::EAX)),
                Some(Stop::Fault(fault)) => return Err(fault),
                Some(Stop::Panic(payload)) => resume_unwind(payload),
                Some(Stop::Split { resume, watched }) => {
                    let at = watched.into();
                    self.engine
                        .hook(HookType::CODE, on_instruction as *mut c_void, at, at)
                        .expect("hooks can be added");
                    self.engine.hooked_singly.insert(watched);
                    self.engine.forget_code(watched..watched + 1);
                    next = resume;
                }
                None if status == uc_error::INSN_INVALID => return Err(self.fault(Cause::Exception(6))),
                None => return Err(self.fault(Cause::Other(format!("the processor halted ({status:?})")))),
            }
        }
    }

    fn fault(&self, cause: Cause) -> Fault {
        Fault { address: Va(self.register(Register::EIP)), cause }
    }

    fn refresh_rights(&mut self) {
        if std::mem::take(&mut self.engine.rights_changed) {
            self.engine.unicorn.ctl_flush_tlb().expect("flushing cannot fail");
        }
    }

    /// Runs a probe, and tells whether the code goes on from where it is.
    fn handle(&mut self, address: Va, handler: impl FnOnce(&mut Machine<'a>) -> Result<()>) -> bool {
        self.engine.jumped = false;
        match catch_unwind(AssertUnwindSafe(|| handler(self))) {
            Ok(Ok(())) => self.refresh_rights(),
            Ok(Err(error)) => self.engine.halt(Stop::Fault(Fault { address, cause: Cause::Other(error.message) })),
            Err(payload) => self.engine.halt(Stop::Panic(payload)),
        }
        !self.engine.jumped && self.engine.stop.is_none()
    }

    fn run_probe(&mut self, address: Va) -> bool {
        let handler = self.engine.handlers[&address].clone();
        self.handle(address, |machine| handler.borrow_mut()(machine))
    }

    fn run_returns(&mut self, address: u32) -> bool {
        let stack = self.register(Register::ESP);
        let is_due = |pending: &mut PendingReturn<'a>| {
            pending.address == address && (4..=MAX_POPPED).contains(&stack.wrapping_sub(pending.stack))
        };
        while let Some(pending) = self.engine.returns.pop_if(is_due) {
            self.engine.next_return = self.engine.returns.last().map_or(0, |outer| outer.address);
            if !self.handle(Va(address), pending.handler) {
                return false;
            }
        }
        true
    }

    /// The long way into a block, for one that is new or where something is to happen.
    fn enter_block(&mut self, address: u32, size: u32, slot: usize) {
        if self.engine.stop.is_some() || address == self.engine.next_return && !self.run_returns(address) {
            return;
        }
        if address == self.engine.until && !self.engine.passes_first {
            return self.engine.halt(Stop::Done);
        }
        if self.engine.instructions > self.engine.limit {
            return self.engine.halt(Stop::Fault(Fault { address: Va(address), cause: Cause::Budget(self.budget) }));
        }
        // A block that loses its slot waits in the next, since two busy ones often collide.
        let [here, beside] = [slot, slot ^ 1].map(|slot| self.engine.blocks[slot].address);
        if here != address && (beside == address || beside == 0) {
            self.engine.blocks.swap(slot, slot ^ 1);
        }
        let mut block = self.engine.blocks[slot];
        if block.address != address || block.size != size {
            let Some(learnt) = self.learn_block(address, size) else { return };
            (block, self.engine.blocks[slot]) = (learnt, learnt);
        }
        (self.engine.last_block, self.engine.passes_first) = (address, false);
        if !block.watched || self.run_probe(Va(address)) {
            self.engine.instructions += u64::from(block.instructions);
            self.engine.counted += u64::from(block.counted);
            if !block.has_run {
                self.engine.blocks[slot].has_run = true;
                self.engine.executed.push(Va(address)..Va(address) + size);
            }
        }
    }

    fn learn_block(&mut self, address: u32, size: u32) -> Option<Block> {
        let (start, engine) = (Va(address), &mut self.engine);
        let mut inside = engine.handlers.range(start + 1..start + size.max(1)).map(|(&watched, _)| watched);
        if let Some(watched) = inside.find(|watched| !engine.hooked_singly.contains(watched)) {
            engine.halt(Stop::Split { resume: start, watched });
            return None;
        }
        let code = self.memory.read(start, size).unwrap_or_default();
        let instructions = Decoder::new(32, code, DecoderOptions::NONE).into_iter().count().max(1) as u32;
        let counted = if engine.counted_range.contains(&start) { instructions } else { 0 };
        let watched = engine.handlers.contains_key(&start) && !engine.hooked_singly.contains(&start);
        Some(Block { address, size, instructions, counted, watched, has_run: false })
    }
}

unsafe extern "C" fn on_block(_: *mut uc_engine, address: u64, size: u32, running: *const *mut Machine<'_>) {
    // SAFETY: blocks run only inside `Machine::run`, which has lent the machine out.
    let machine = unsafe { &mut **running };
    let (address, engine) = (address as u32, &mut machine.engine);
    let slot = (address ^ address >> 14) as usize & (BLOCK_CACHE_SIZE - 1);
    let block = &engine.blocks[slot];
    let is_ordinary = block.address == address && block.size == size && !block.watched;
    if !is_ordinary || address == engine.next_return || address == engine.until || engine.instructions > engine.limit {
        return machine.enter_block(address, size, slot);
    }
    engine.last_block = address;
    engine.instructions += block.instructions as u64;
    engine.counted += block.counted as u64;
}

unsafe extern "C" fn on_instruction(_: *mut uc_engine, address: u64, _: u32, running: *const *mut Machine<'_>) {
    // SAFETY: as in `on_block`.
    let machine = unsafe { &mut **running };
    if machine.engine.stop.is_none() {
        machine.run_probe(Va(address as u32));
    }
}

unsafe extern "C" fn on_access(
    _: *mut uc_engine,
    kind: MemType,
    address: u64,
    size: i32,
    _: i64,
    running: *const *mut Machine<'_>,
) {
    // SAFETY: as in `on_block`.
    let engine = unsafe { &mut (**running).engine };
    let (site, address) = (Va(engine.register(Register::EIP)), Va(address as u32));
    engine.accesses.push(Access { site, address, size: size as u32, stores: kind == MemType::WRITE });
}

unsafe extern "C" fn on_exception(_: *mut uc_engine, number: u32, running: *const *mut Machine<'_>) {
    // SAFETY: as in `on_block`.
    let machine = unsafe { &mut **running };
    let fault = machine.fault(Cause::Exception(number));
    machine.engine.halt(Stop::Fault(fault));
}

unsafe extern "C" fn on_page(
    _: *mut uc_engine,
    page: u64,
    access: MemType,
    entry: *mut TlbEntry,
    running: *const *mut Machine<'_>,
) -> bool {
    // SAFETY: Unicorn gives a place for the answer. Between runs it asks only where code lies, and nothing is lent.
    let (entry, machine) = unsafe { (&mut *entry, (*running).as_mut()) };
    let Some(machine) = machine else {
        *entry = TlbEntry { paddr: page, perms: Prot::EXEC };
        return true;
    };
    let address = Va(page as u32);
    let mut flags = machine.memory.touch(address).map_or(0, |(flags, _)| flags.get());
    let refusal = match access {
        MemType::FETCH if flags & EXECUTE == 0 => {
            Some(Fault { address: Va(machine.engine.last_block), cause: Cause::Execute(address) })
        }
        MemType::WRITE if flags & WRITE == 0 => Some(machine.fault(Cause::Write(address))),
        _ if flags == 0 => Some(machine.fault(Cause::Read(address))),
        _ => None,
    };
    if let Some(fault) = refusal {
        machine.engine.stop.get_or_insert(Stop::Fault(fault));
        return false;
    }
    if access == MemType::WRITE {
        flags = machine.memory.mark_dirty(address).unwrap_or(flags);
    }
    let write = if flags & WRITE != 0 && Memory::is_marked_dirty(flags) { Prot::WRITE } else { Prot::NONE };
    let execute = if flags & EXECUTE != 0 { Prot::EXEC } else { Prot::NONE };
    *entry = TlbEntry { paddr: page, perms: Prot::READ | write | execute };
    true
}
