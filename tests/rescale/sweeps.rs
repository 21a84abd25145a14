//! Many constants, on every integer type, in each way that the compilers spell them.

use crate::program::{Case, assert_none, failures};
use crate::support::{VARIANTS, full_sweep};

/// Each field, and the largest number that it holds.
const FIELDS: [(&str, i64); 6] = [("i", 1 << 30), ("u", 1 << 30), ("s", 32767), ("w", 65535), ("b", 127), ("y", 255)];

/// A function that only reads a narrow field does not show how wide it is.
fn declared(field: &str) -> &'static str {
    match field {
        "w" => ", type: u16",
        "y" => ", type: u8",
        _ => "",
    }
}

fn sweep(numbers: impl Iterator<Item = i64> + Clone, cases_of: impl Fn(&str, i64, i64, i64) -> Vec<Case>) {
    let mut random = fastrand::Rng::with_seed(3);
    let (mut count, mut failed) = (0, Vec::new());
    for ratio in [4, 3] {
        let pairs = numbers.clone().flat_map(|number| FIELDS.map(|field| (field, number)));
        let mut cases: Vec<_> =
            pairs.flat_map(|((field, largest), number)| cases_of(field, largest, number, ratio)).collect();
        if !full_sweep() {
            cases = random.choose_multiple(cases, 12);
        }
        for variant in VARIANTS {
            count += cases.len();
            failed.extend(cases.chunks(200).flat_map(|cases| failures(cases, variant, ratio as u32)));
        }
    }
    println!("{} of {count} patched functions are right", count - failed.len());
    assert_none(&failed);
}

#[test]
fn divisors() {
    sweep((2..=33).chain([60, 100, 127, 128, 255, 641, 1000, 3958]), |field, largest, old, ratio| {
        let (divisor, rule) = (format!("«{old}→{}»", old * ratio), format!("divide_by: {old}{}", declared(field)));
        let bodies = [format!("p->{field} -= p->{field} / {divisor}"), format!("p->j += p->{field} / {divisor}")];
        // With a quotient of only 0 or 1, compilers compare instead of dividing.
        bodies.iter().filter(|_| 2 * old <= largest).map(|body| Case::new(body, &rule)).collect()
    });
}

#[test]
fn multipliers() {
    sweep((1..=40).chain([56, 100, 170, 640]), |field, _, new, ratio| {
        let body = format!("p->j = p->{field} * «{}→{new}»", new * ratio);
        vec![Case::new(&body, &format!("multiply_by: {}{}", new * ratio, declared(field)))]
    });
}

#[test]
fn ranges() {
    sweep(1..=40, |field, largest, first, ratio| {
        let ends = [first + 2, first + 8].into_iter().filter(|end| end * ratio <= largest);
        let case = |end| {
            let test = format!("p->{field} >= «{first}→{}» && p->{field} < «{end}→{}»", first * ratio, end * ratio);
            Case::new(&format!("if ({test}) give(1)"), &format!("counter: Thing.{field}"))
        };
        ends.map(case).collect()
    });
}
