//! The machine itself, on a few instructions at a time.

use std::cell::{Cell, RefCell};

use quarterstep::Va;
use quarterstep::emulator::{Cause, Fault, Machine, Register};
use quarterstep::expr::Expr;
use quarterstep::pe::{Image, PAGE};

use super::support::{TinyPe, compile_c};

const CODE: Va = TinyPe::CODE;
const DATA: Va = TinyPe::DATA;

const PROGRAM: &str = "
__declspec(dllimport) unsigned __stdcall GetTickCount(void);
__declspec(dllimport) void __stdcall Sleep(unsigned);
int total = 5, *pointer = &total;
int fib(int n) { total++; return n < 2 ? n : fib(n - 1) + fib(n - 2); }
int through_pointer(void) { return *pointer; }
int naps(int ms) { Sleep(ms); Sleep(ms + 1); return GetTickCount() + 1; }
int root(int n) { double x = n; __asm__(\"fsqrt\" : \"+t\"(x)); return x * 1000; }
int main(void) { return fib(3); }
";

fn fault_of(code: &[u8]) -> Fault {
    let image = TinyPe::new(code).data(&[0; 4]).image();
    let mut machine = Machine::new(&image).unwrap();
    machine.budget = 1000;
    machine.call(CODE, &[]).unwrap_err()
}

#[test]
fn faults_are_values_with_their_address_and_cause() {
    let cases: [(&[u8], u32, Cause); 7] = [
        (b"\x90\xA1\x08\x20\x00\x00", 1, Cause::Read(Va(0x2000))), // mov eax, [0x2008]
        (b"\x90\xA3\x00\x10\x40\x00", 1, Cause::Write(CODE)),      // mov [CODE], eax
        (b"\xB8\x00\x00\x41\x00\xFF\xE0", 0, Cause::Execute(DATA)), // mov eax, DATA; jmp eax
        (b"\x31\xC9\xF7\xF1", 2, Cause::Exception(0)),             // xor ecx, ecx; div ecx
        (b"\x90\x0F\x0B", 1, Cause::Exception(6)),                 // ud2
        (b"\xEB\xFE", 0, Cause::Budget(1000)),                     // jmp $
        (b"\xCD\x2E", 2, Cause::Exception(0x2E)),                  // a system call goes nowhere
    ];
    for (code, offset, cause) in cases {
        assert_eq!(fault_of(code), Fault { address: CODE + offset, cause });
    }
}

#[test]
fn the_thread_block_has_an_id_and_the_stacks_bounds() {
    let field = |offset: u8| {
        let image = TinyPe::new(&[0x64, 0xA1, offset, 0, 0, 0, 0xC3]).image(); // mov eax, fs:[offset]; ret
        let mut machine = Machine::new(&image).unwrap();
        (Va(machine.call(CODE, &[]).unwrap()), machine.stack())
    };
    let ((top, stack), (bottom, _)) = (field(4), field(8));
    assert!(bottom == stack.start && top >= stack.end && field(0x24).0 != Va(0));
}

#[test]
fn a_site_is_a_call_or_a_tail_jump() {
    for opcode in [0xE8, 0xE9] {
        // call or jmp over ud2, to: mov eax, [esp + 4]; ret
        let image = TinyPe::new(&[opcode, 2, 0, 0, 0, 0x0F, 0x0B, 0x8B, 0x44, 0x24, 4, 0xC3]).image();
        assert_eq!(Machine::new(&image).unwrap().run_call_site(CODE, &[77]), Ok(77));
    }
}

#[test]
fn probes_see_each_call_and_its_own_return_through_recursion() {
    let program = compile_c(PROGRAM, "gcc-size");
    let image = Image::open(&program.exe).unwrap();
    let seen = RefCell::new(Vec::new());
    let mut machine = Machine::new(&image).unwrap();
    machine.probe(program.symbol("fib"), |machine| {
        let (n, seen) = (machine.argument(0)?, &seen);
        machine.on_return(move |machine| {
            seen.borrow_mut().push((n, machine.register(Register::EAX)));
            Ok(())
        })
    });
    assert_eq!(machine.call(program.symbol("fib"), &[7]), Ok(13));
    assert!(seen.borrow().len() > 8 && seen.borrow().last() == Some(&(7, 13)));
    assert!(seen.borrow().iter().all(|&(n, result)| [0, 1, 1, 2, 3, 5, 8, 13][n as usize] == result));
    assert_eq!(machine.call(program.symbol("root"), &[2]), Ok(1414));
}

#[test]
fn imports_fault_until_they_are_stubbed() {
    let program = compile_c(PROGRAM, "gcc-size");
    let image = Image::open(&program.exe).unwrap();
    let slept = Cell::new(0);
    let mut machine = Machine::new(&image).unwrap();
    let fault = machine.call(program.symbol("naps"), &[10]).unwrap_err();
    assert!(fault.cause == Cause::Import("Sleep".to_owned()) && fault.address - program.symbol("naps") < 32, "{fault}");
    machine.stub_import("Sleep", 4, |machine| Ok(slept.replace(slept.get() + machine.argument(0)?)));
    machine.stub_import("GetTickCount", 0, |_| Ok(slept.get()));
    assert_eq!(machine.call(program.symbol("naps"), &[10]), Ok(22));
}

#[test]
fn an_exe_runs_at_another_base() {
    let program = compile_c(PROGRAM, "gcc-size");
    let image = Image::open(&program.exe).unwrap();
    let mut machine = Machine::at_base(&image, Va(0x50_0000)).unwrap();
    assert_eq!(machine.call(program.symbol("through_pointer") + 0x10_0000, &[]), Ok(5));
}

#[test]
fn a_probe_may_lie_in_the_middle_of_a_block_and_be_added_late() {
    let image = TinyPe::new(b"\x31\xC0\x40\x40\x40\xC3").image(); // xor eax, eax; inc eax three times; ret
    let seen = RefCell::new(Vec::new());
    let mut machine = Machine::new(&image).unwrap();
    machine.count_inside(CODE..CODE + 6);
    assert_eq!((machine.call(CODE, &[]), machine.counted()), (Ok(3), 5));
    machine.probe(CODE + 4, |machine| {
        let doubled: Expr = "2 * eax + arg0".parse()?;
        seen.borrow_mut().push(doubled.eval(machine)?.int());
        Ok(())
    });
    assert_eq!([machine.call(CODE, &[10]), machine.call(CODE, &[20])], [Ok(3), Ok(3)]);
    assert_eq!((&seen.borrow()[..], machine.counted()), (&[14, 24][..], 15));
    machine.write(CODE + 2, &[0x90]).unwrap();
    assert_eq!(machine.call(CODE, &[0]), Ok(2));
}

#[test]
fn written_pages_are_noted_each_time_and_can_be_cleared() {
    // mov eax, [esp + 4]; add dword ptr [eax], 0x01010101; mov eax, fs:[0x18]; ret
    let code = b"\x8B\x44\x24\x04\x81\x00\x01\x01\x01\x01\x64\xA1\x18\x00\x00\x00\xC3";
    let image = TinyPe::new(code).data(&[7; 4]).zeros(4 * PAGE).image();
    let mut machine = Machine::new(&image).unwrap();
    let straddling = DATA + (2 * PAGE - 2);
    for _ in 0..2 {
        assert_ne!(machine.call(CODE, &[straddling.0]), Ok(0));
        let mut dirty = machine.take_dirty();
        dirty.retain(|page| image.range().contains(page));
        dirty.sort();
        assert_eq!(dirty, [DATA + PAGE, DATA + 2 * PAGE]);
    }
    assert_eq!((machine.read_u32(straddling).unwrap(), machine.read(DATA, 4).unwrap()), (0x0202_0202, &[7; 4][..]));
    for _ in 0..2 {
        machine.clear(DATA, 4 * PAGE).unwrap();
        assert!(machine.read(DATA, 4 * PAGE).unwrap().iter().all(|&byte| byte == 0));
        machine.call(CODE, &[straddling.0]).unwrap();
    }
    assert!(machine.read(DATA, u32::MAX).is_err() && machine.allocate(u32::MAX).is_err());
}
