//! The code generated from an expression computes what `Expr::eval` says.

use fastrand::Rng;
use quarterstep::Va;
use quarterstep::emulator::Machine;
use quarterstep::expr::{Env, Expr, Scalar, Statement};
use quarterstep::pe::Image;
use quarterstep::plan::Builder;
use quarterstep::rules::{Located, Names, from_yaml};
use quarterstep::x86::formula::Listing;

use crate::support::TinyPe;

const INTEGERS: [&str; 6] = ["i8", "u8", "i16", "u16", "i32", "u32"];
const OPERATORS: [&str; 18] =
    ["+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^", "==", "!=", "<", "<=", ">", ">=", "and", "or"];
/// Integers lie in the first 32 bytes of the data, floats in the next 16, and the result after them.
const FLOATS: u32 = 32;
const RESULT: u32 = 48;

fn integer(random: &mut Rng, depth: u32) -> String {
    match random.u32(..if depth == 0 { 3 } else { 9 }) {
        0 => random.choice([0, 1, -1, 2, 10, 33, 4096, i32::MIN, i32::MAX]).unwrap().to_string(),
        1 | 2 => format!("{}[data + {}]", random.choice(INTEGERS).unwrap(), random.u32(..28)),
        3 => format!("i16[data + ({} & 15)]", integer(random, depth - 1)),
        4 => format!("({} {} {})", float(random, 1), random.choice(&OPERATORS[10..16]).unwrap(), float(random, 1)),
        _ => format!(
            "({} {} {})",
            integer(random, depth - 1),
            random.choice(OPERATORS).unwrap(),
            integer(random, depth - 1)
        ),
    }
}

/// Small multiples of a quarter, so that no result depends on precision.
fn float(random: &mut Rng, depth: u32) -> String {
    match random.u32(..if depth == 0 { 2 } else { 5 }) {
        0 => format!("{:?}", f64::from(random.i32(-20..20)) / 4.0),
        1 => format!("f32[data + {}]", FLOATS + 4 * random.u32(..4)),
        2 => format!("({} * i8[data])", float(random, depth - 1)),
        3 => format!("({} / 4)", float(random, depth - 1)),
        _ => format!("({} {} {})", float(random, depth - 1), random.choice(["+", "-", "*"]).unwrap(), float(random, 0)),
    }
}

fn random_statement(random: &mut Rng) -> (String, Scalar) {
    let target = random.choice(["i8", "u16", "i32", "f32"]).unwrap();
    let value = if target == "f32" { float(random, 2) } else { integer(random, 3) };
    let (assign, condition) = (random.choice(["=", "+=", "-="]).unwrap(), integer(random, 1));
    (format!("{target}[data + {RESULT}] {assign} {value} if {condition}"), Scalar::named(target).unwrap())
}

#[test]
fn generated_code_agrees_with_the_evaluator() {
    let mut random = Rng::with_seed(40);
    let image = TinyPe::new(&[0xC3]).data(&[0; 64]).image();
    let origin = from_yaml::<Located<String>>("test", "text").unwrap().origin;
    let mut builder = Builder::new(&image, 60);
    builder.begin("test", "formulas", &origin);
    let mut cases = Vec::new();
    for number in 0..400 {
        let (text, target) = random_statement(&mut random);
        let statement =
            text.parse::<Statement>().unwrap().substitute(&mut |_| Ok(Expr::Address(TinyPe::DATA))).unwrap();
        let mut listing = Listing::default();
        listing.line(format_args!("qs_case_{number}:"));
        listing.statement(&statement).unwrap();
        listing.line("ret");
        builder.add_code(builder.assemble(&Names::default(), &listing.text).unwrap());
        cases.push((format!("qs_case_{number}"), text, statement, target));
    }
    let plan = builder.finish().unwrap();
    let patched = Image::parse(plan.apply(&image).unwrap()).unwrap();
    let mut machine = Machine::new(&patched).unwrap();

    for (label, text, statement, target) in &cases {
        let entry: Va = *plan.symbols.iter().find(|(_, name)| *name == label).unwrap().0;
        for _ in 0..8 {
            let mut data: Vec<u8> =
                (0..FLOATS).map(|_| random.choice([0, 0, 1, 3, 0x80, 0xFF, 0x55]).unwrap()).collect();
            data.extend((0..5).flat_map(|_| (f32::from(random.i8(..)) / 4.0).to_le_bytes()));
            machine.write(TinyPe::DATA, &data).unwrap();
            let before = machine.load(*target, TinyPe::DATA + RESULT).unwrap();
            let expected = statement.outcome(&machine).unwrap().unwrap_or(before);
            Machine::call(&mut machine, entry, &[]).unwrap();
            let found = machine.load(*target, TinyPe::DATA + RESULT).unwrap();
            assert_eq!(Some(found), target.read(&target.bytes(expected)), "{text} on {data:02X?}");
        }
    }
}
