//! Seeded nonsense. A panic fails the test, and an abort or a hang ends the whole binary.

use fastrand::Rng;
use quarterstep::expr::{Expr, Statement};
use quarterstep::x86::decode;

use crate::{ORIGIN, linked, support, try_assemble};

const WORDS: &str = "mov add lea push pop jmp call jecxz loop ret retf enter int imul shld xchg test in out fld fadd \
    fsubp fxch fxsave movs stos cmpsd movq pshufd xbegin bound lds nop db dw dd dq align global rep lock a: qs_b:";
const OPERANDS: &str = "eax ecx esp ebp al ah ax si st st(1) st7 xmm1 mm0 fs ds a qs_b foo Node.yaw ratio 0 1 -1 3 127 \
    128 255 256 65535 0x7FFFFFFF 0x80000000 0xFFFFFFFF -0xFFFFFFFF 1.5 'x' [eax] [esp+4] [foo] [eax+ecx*8-1] fs:[0] \
    byte[eax] word[a] dword[ebp] qword[esi] tbyte[eax] fword[eax] xmmword[eax] es:[edi] [esi]";
const DEBRIS: &str = "[ ] ( ) + - * / % << >> & | ^ , : ; . .. ' \" # $ @ \\ \0 é \u{FEFF} \t \r \n ptr offset short \
    byte dword 0x 1e9 9.9e99 99999999999 i16[ f( in not and or if = += == <";

fn pick<'a>(rng: &mut Rng, list: &'a str) -> &'a str {
    rng.choice(list.split(' ').collect::<Vec<_>>()).unwrap()
}

fn soup(rng: &mut Rng) -> String {
    let mut text = String::new();
    for _ in 0..rng.usize(1..10) {
        let list = [OPERANDS, OPERANDS, DEBRIS][rng.usize(..3)];
        text += pick(rng, list);
        text += [" ", ""][rng.usize(..2)];
    }
    text
}

fn rounds() -> u64 {
    if support::full_sweep() { 150_000 } else { 15_000 }
}

#[test]
fn no_text_crashes_the_assembler() {
    let mut accepted = 0;
    for seed in 0..rounds() {
        let rng = &mut Rng::with_seed(seed);
        let operand = |rng: &mut Rng| if rng.u8(..6) == 0 { soup(rng) } else { pick(rng, OPERANDS).to_owned() };
        let operands: Vec<_> = (0..rng.usize(..4)).map(|_| operand(rng)).collect();
        let line = format!("{} {}", pick(rng, WORDS), operands.join(", "));
        match try_assemble(&format!("a:\n{line}")) {
            Ok(code) => {
                accepted += 1;
                let bytes = linked(&code, ORIGIN);
                let is_data = code.operations().next().is_none();
                assert!(is_data || decode::all(&bytes, ORIGIN).is_some(), "`{line}` gives {bytes:02X?}");
            }
            Err(fault) => assert!(fault.line >= 2 && fault.error.help.is_some(), "`{line}` gives {fault:?}"),
        }
    }
    assert!(accepted > rounds() / 20, "only {accepted} texts got as far as being encoded");
}

#[test]
fn every_mnemonic_is_safe_to_give_to_keystone() {
    let rng = &mut Rng::with_seed(1);
    let mut accepted = 0;
    for mnemonic in iced_x86::Mnemonic::values() {
        for count in (0..4).cycle().take(if support::full_sweep() { 40 } else { 4 }) {
            let operands: Vec<_> = (0..count).map(|_| pick(rng, OPERANDS)).collect();
            if let Ok(code) = try_assemble(&format!("a: {mnemonic:?} {}", operands.join(", "))) {
                linked(&code, ORIGIN);
                accepted += 1;
            }
        }
    }
    assert!(accepted > 100);
}

#[test]
fn no_text_crashes_the_expression_parser() {
    let mut accepted = 0;
    for seed in 0..rounds() {
        let text = soup(&mut Rng::with_seed(seed));
        drop(text.parse::<Statement>());
        if let Ok(expr) = text.parse::<Expr>() {
            accepted += 1;
            let printed: Expr =
                expr.to_string().parse().unwrap_or_else(|error| panic!("`{text}` as `{expr}`: {error}"));
            assert_eq!(format!("{:?}", printed.eval(&()).ok()), format!("{:?}", expr.eval(&()).ok()), "`{text}`");
        }
    }
    assert!(accepted > rounds() / 100);
}
