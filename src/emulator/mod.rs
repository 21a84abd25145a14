//! Runs a 32-bit exe's code in Unicorn. The code reaches nothing but the machine's own memory and the stubs it is given.

mod engine;
mod fault;
mod memory;
mod missing;
mod suspended;
pub mod system;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

pub use fault::{Cause, Fault};
pub use unicorn_engine::RegisterX86 as Register;

use self::engine::{Engine, PendingReturn, Stop};
use self::memory::{EXECUTE, Memory, READ, WRITE};
use self::suspended::Suspended;
use crate::expr::{Env, Scalar, Value, argument_number};
use crate::pe::{Image, PAGE};
use crate::rules::Names;
use crate::x86::assemble::{Scope, assemble};
use crate::x86::encode::Position;
use crate::{Error, Result, Va};

/// The machine's own memory holds, in this order: traps for imports, routines, the thread block, the stack and the
/// heap. The stack of a suspended call comes after it.
const OWN_SIZE: u32 = 0x400_0000;
const TRAPS_SIZE: u32 = 0x1_0000;
const ROUTINES: Range<u32> = 0xC000..TRAPS_SIZE - 1;
const THREAD_BLOCK: u32 = TRAPS_SIZE;
const STACK: Range<u32> = 0x2_0000..0x12_0000;
const HEAP_START: u32 = 0x13_0000;
/// Left above the stack pointer for code that reads its caller's frame.
const STACK_HEADROOM: u32 = PAGE;
const RET: u8 = 0xC3;
const JUMP: u8 = 0xE9;
/// The ID of the emulated process.
pub const PROCESS_ID: u32 = 0x100;
const THREAD_ID: u32 = 0x104;

/// The general registers by name.
pub const REGISTERS: [(&str, Register); 8] = [
    ("eax", Register::EAX),
    ("ecx", Register::ECX),
    ("edx", Register::EDX),
    ("ebx", Register::EBX),
    ("esp", Register::ESP),
    ("ebp", Register::EBP),
    ("esi", Register::ESI),
    ("edi", Register::EDI),
];

/// One load or store by the emulated code.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    /// The instruction that made it.
    pub site: Va,
    /// Its first byte.
    pub address: Va,
    /// Its size in bytes.
    pub size: u32,
    /// Whether it is a store.
    pub stores: bool,
}

/// One exe in an engine of its own. No start-up code has run.
pub struct Machine<'a> {
    /// How many instructions one call or run may take.
    pub budget: u64,
    /// The exe as it was before any patch. A detour is a `jmp` too, so only this tells a tail jump from a hooked call.
    pub unpatched: &'a Image,
    // Declared before the memory, so that it is dropped before it.
    engine: Engine<'a>,
    memory: Memory<'a>,
    image: &'a Image,
    own: Va,
    heap_end: u32,
    routines_end: u32,
    suspended: Option<Suspended>,
    /// The traps of the imports that have no stub.
    unanswered: BTreeSet<Va>,
    /// One of those that has been called.
    missing_import: Option<String>,
}

impl<'a> Machine<'a> {
    /// Maps `image` at its preferred base.
    pub fn new(image: &'a Image) -> Result<Machine<'a>> {
        Machine::at_base(image, image.range().start)
    }

    /// Maps `image` at `base`, a multiple of [`PAGE`], and applies its relocations.
    pub fn at_base(image: &'a Image, base: Va) -> Result<Machine<'a>> {
        let preferred = image.range();
        let shift = base - preferred.start;
        let own = Va(if base.0 < 0x3000_0000 { 0x7000_0000 } else { 0x1000_0000 });
        let memory = Memory::new(image, base, own..own + OWN_SIZE + STACK.len() as u32)?;
        memory.allow(own, TRAPS_SIZE, READ | EXECUTE);
        memory.allow(own + THREAD_BLOCK, PAGE, READ | WRITE);
        memory.allow(own + STACK.start, STACK.len() as u32, READ | WRITE);
        memory.allow(own + OWN_SIZE, STACK.len() as u32, READ | WRITE);
        let engine = Engine::new(&memory, own + THREAD_BLOCK)?;
        let mut machine = Machine {
            budget: 1_000_000_000,
            unpatched: image,
            engine,
            memory,
            image,
            own,
            heap_end: HEAP_START,
            routines_end: ROUTINES.start,
            suspended: None,
            unanswered: BTreeSet::new(),
            missing_import: None,
        };

        let imports = &image.imports()[..image.imports().len().min(ROUTINES.start as usize - 1)];
        machine.memory.write(own, &vec![RET; imports.len() + 1])?;
        machine.memory.write(own + ROUTINES.end, &[RET])?;
        machine.fill_thread_block()?;
        for &address in image.relocations().iter().filter(|_| shift != 0) {
            let moved = machine.read_u32(address + shift)?.wrapping_add(shift);
            machine.memory.write(address + shift, &moved.to_le_bytes())?;
        }
        for (index, import) in imports.iter().enumerate() {
            let trap = machine.import_trap(index);
            machine.memory.write(import.slot + shift, &trap.0.to_le_bytes())?;
            machine.probe(trap, move |machine| {
                let fault = Fault { address: machine.return_address()?, cause: Cause::Import(import.name.clone()) };
                machine.engine.halt(Stop::Fault(fault));
                machine.missing_import = Some(import.name.clone());
                Ok(())
            });
            machine.unanswered.insert(trap);
        }
        machine.take_dirty();
        Ok(machine)
    }

    /// What `fs` points at: no exception handlers, the stack's bounds, the block's own address, and the two ids.
    fn fill_thread_block(&mut self) -> Result<()> {
        let [block, top, bottom] = [THREAD_BLOCK, STACK.end, STACK.start].map(|offset| self.own + offset);
        let fields = [(0, u32::MAX), (4, top.0), (8, bottom.0), (0x18, block.0), (0x20, PROCESS_ID), (0x24, THREAD_ID)];
        fields.into_iter().try_for_each(|(offset, value)| self.write_u32(block + offset, value))
    }

    fn import_trap(&self, index: usize) -> Va {
        self.own + 1 + index as u32
    }

    /// Adds a routine of the machine's own, which names no address, and gives where it lies.
    fn routine(&mut self, text: &str) -> Range<Va> {
        let code = assemble(text, &Scope { names: &Names::default(), image: None, places: &[] });
        let bytes = code.expect("it assembles").encode(Position::Code(0)).expect("it encodes").bytes;
        let start = self.routines_end;
        self.routines_end = start + bytes.len() as u32;
        self.memory.write(self.own + start, &bytes).expect("the routines have their room");
        self.own + start..self.own + self.routines_end
    }

    /// Answers for the import `name` with the routine `text`, and gives where that ends.
    fn import_routine(&mut self, name: &str, text: &str) -> Option<Va> {
        let traps = self.import_traps(name);
        let Range { start, end } = (!traps.is_empty()).then(|| self.routine(text))?;
        for trap in traps {
            self.probe(trap, move |machine| {
                machine.engine.jump(start);
                Ok(())
            });
        }
        Some(end)
    }

    /// The stack, from its lowest address to where every call starts.
    pub fn stack(&self) -> Range<Va> {
        self.own + STACK.start..self.own + (STACK.end - STACK_HEADROOM)
    }

    /// All that [`Machine::allocate`] has given out.
    pub fn heap(&self) -> Range<Va> {
        self.own + HEAP_START..self.own + self.heap_end
    }

    /// New zeroed memory, 16-aligned. The same requests always give the same addresses.
    pub fn allocate(&mut self, size: u32) -> Result<Va> {
        if size >= OWN_SIZE - self.heap_end {
            return Err(Error::refused(format!("{size} more bytes do not fit in the emulator's heap")));
        }
        let start = self.own + self.heap_end;
        self.heap_end += size.max(1).next_multiple_of(16);
        self.memory.allow(start, size.max(1), READ | WRITE);
        Ok(start)
    }

    /// Lets the code write to and run this memory, as `VirtualProtect` would.
    pub fn unprotect(&mut self, start: Va, size: u32) {
        self.memory.allow(start, size, WRITE | EXECUTE);
        self.engine.rights_changed = true;
    }

    /// The bytes at `start`.
    pub fn read(&self, start: Va, size: u32) -> Result<&[u8]> {
        self.memory.read(start, size)
    }

    /// The dword at `address`.
    pub fn read_u32(&self, address: Va) -> Result<u32> {
        Ok(self.load(Scalar::U32, address)?.address().0)
    }

    /// Writes to any memory, even where the code may not.
    pub fn write(&mut self, start: Va, bytes: &[u8]) -> Result<()> {
        if self.memory.write(start, bytes)? {
            self.engine.forget_code(start..start + bytes.len() as u32);
        }
        Ok(())
    }

    /// Writes a dword.
    pub fn write_u32(&mut self, address: Va, value: u32) -> Result<()> {
        self.write(address, &value.to_le_bytes())
    }

    /// Zeroes data. This costs next to nothing for pages that are already zero.
    pub fn clear(&mut self, start: Va, size: u32) -> Result<()> {
        self.engine.rights_changed |= self.memory.clear(start, size)?;
        Ok(())
    }

    /// The pages written since this was last called.
    pub fn take_dirty(&mut self) -> Vec<Va> {
        self.engine.rights_changed = true;
        self.memory.take_dirty()
    }

    /// As [`Machine::take_dirty`], but they stay dirty, which costs nothing.
    pub fn dirty(&self) -> &[Va] {
        &self.memory.dirty
    }

    /// Notes every load and store from now on, which makes the machine several times slower. Call it before any run.
    pub fn trace(&mut self) {
        self.engine.trace();
    }

    /// The loads and stores that have been noted and not yet taken.
    pub fn accesses(&mut self) -> &mut Vec<Access> {
        &mut self.engine.accesses
    }

    /// A 32-bit register.
    pub fn register(&self, register: Register) -> u32 {
        self.engine.register(register)
    }

    /// Sets a 32-bit register.
    pub fn set_register(&mut self, register: Register, value: u32) {
        self.engine.set_register(register, value);
    }

    /// At a function's entry, its argument on the stack, counted from 0.
    pub fn argument(&self, index: u32) -> Result<u32> {
        self.read_u32(Va(self.register(Register::ESP)) + 4 + index.wrapping_mul(4))
    }

    /// At a function's entry, where it will return to.
    pub fn return_address(&self) -> Result<Va> {
        self.read_u32(Va(self.register(Register::ESP))).map(Va)
    }

    /// Runs `handler` before the instruction at `address`, in place of any earlier probe or stub there.
    pub fn probe(&mut self, address: Va, handler: impl FnMut(&mut Machine<'a>) -> Result<()> + 'a) {
        self.unanswered.remove(&address);
        self.engine.watch(address, Rc::new(RefCell::new(handler)));
    }

    /// Replaces the function at `address`. `handler` gives its result, and `pops` bytes of arguments are removed.
    pub fn stub(&mut self, address: Va, pops: u32, mut handler: impl FnMut(&mut Machine<'a>) -> Result<u32> + 'a) {
        self.probe(address, move |machine| {
            let result = handler(machine)?;
            machine.leave(result, pops)
        });
    }

    /// The addresses that calls to an import arrive at: one for each slot that the exe has for it.
    pub fn import_traps(&self, name: &str) -> Vec<Va> {
        let slots = self.image.imports().iter().enumerate().filter(|(_, import)| import.name == name);
        slots.map(|(index, _)| self.import_trap(index)).collect()
    }

    /// As [`Machine::stub`], for an import. An import that the exe lacks is ignored.
    pub fn stub_import(&mut self, name: &str, pops: u32, handler: impl FnMut(&mut Machine<'a>) -> Result<u32> + 'a) {
        let handler = Rc::new(RefCell::new(handler));
        for trap in self.import_traps(name) {
            let handler = handler.clone();
            self.stub(trap, pops, move |machine| handler.borrow_mut()(machine));
        }
    }

    /// In a probe at a function's entry: returns `result` at once, removing `pops` bytes of arguments.
    pub fn leave(&mut self, result: u32, pops: u32) -> Result<()> {
        let back = self.return_address()?;
        self.set_register(Register::EAX, result);
        self.set_register(Register::ESP, self.register(Register::ESP).wrapping_add(4).wrapping_add(pops));
        self.engine.jump(back);
        Ok(())
    }

    /// In a probe at a function's entry: runs `handler` once this call has returned.
    pub fn on_return(&mut self, handler: impl FnOnce(&mut Machine<'a>) -> Result<()> + 'a) -> Result<()> {
        let (address, stack) = (self.return_address()?.0, self.register(Register::ESP));
        self.engine.await_return(PendingReturn { address, stack, handler: Box::new(handler) });
        Ok(())
    }

    /// In a probe or stub: ends the run without a fault, as `ExitProcess` would.
    pub fn stop(&mut self) {
        self.engine.halt(Stop::Done);
    }

    /// Calls `function` on an empty stack, and gives `eax`. The other registers stay as they were set.
    pub fn call(&mut self, function: Va, arguments: &[u32]) -> Result<u32, Fault> {
        self.start_stack(self.stack().end, function, &[&[self.own.0], arguments].concat())?;
        self.run(function, self.own)
    }

    /// Runs the five-byte call at `site` with `arguments` pushed, up to the next instruction, and gives `eax`.
    /// A five-byte tail jump is run until its target returns.
    pub fn run_call_site(&mut self, site: Va, arguments: &[u32]) -> Result<u32, Fault> {
        if self.unpatched.bytes_from(site).first() == Some(&JUMP) {
            return self.call(site, arguments);
        }
        self.start_stack(self.stack().end, site, arguments)?;
        self.run(site, site + 5)
    }

    fn start_stack(&mut self, end: Va, address: Va, words: &[u32]) -> Result<(), Fault> {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let top = Va(end.0 - bytes.len() as u32);
        self.set_register(Register::ESP, top.0);
        self.write(top, &bytes).map_err(|error| Fault { address, cause: Cause::Other(error.message) })
    }

    /// Starts to count the instructions run inside `range`. Each repeat of a `rep` instruction is one.
    pub fn count_inside(&mut self, range: Range<Va>) {
        self.engine.count_inside(range);
    }

    /// How many instructions have run inside the range given to [`Machine::count_inside`].
    pub fn counted(&self) -> u64 {
        self.engine.counted
    }

    /// The stretches of code that have run since this was last called. It may list one that an earlier call did.
    pub fn take_executed(&mut self) -> Vec<Range<Va>> {
        std::mem::take(&mut self.engine.executed)
    }

    /// How many instructions have run in all.
    pub fn instructions(&self) -> u64 {
        self.engine.instructions
    }
}

/// The names are the registers, and `arg0`, `arg1` and so on at a function's entry.
impl Env for Machine<'_> {
    fn name(&self, name: &str) -> Result<Value> {
        if let Some(index) = argument_number(name) {
            return Ok(Va(self.argument(index)?).into());
        }
        match REGISTERS.iter().find(|(known, _)| *known == name) {
            Some(&(_, register)) => Ok(Va(self.register(register)).into()),
            None => ().name(name),
        }
    }

    fn load(&self, scalar: Scalar, address: Va) -> Result<Value> {
        Ok(scalar.read(self.read(address, scalar.size())?).expect("as many bytes as it needs were read"))
    }
}
