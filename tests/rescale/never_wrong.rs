//! On ordinary game code, a patch is right or is refused.

use crate::generator;
use crate::judge::{Case, Verdict, judge};
use crate::support::full_sweep;

#[test]
fn the_corpus_is_patched_correctly_or_refused_with_a_line_that_is() {
    let tally = judge(&Case::table(include_str!("corpus/cases.tsv")));
    tally.report("corpus");
    assert_eq!(tally.list(Verdict::Wrong), "");
    assert_eq!(tally.list(Verdict::Misled), "");
    assert!(tally.count(Verdict::Correct) >= 700);
}

#[test]
fn so_is_code_that_was_written_to_catch_it_out() {
    let tally = judge(&Case::table(include_str!("corpus/harder.tsv")));
    tally.report("harder");
    assert_eq!(tally.list(Verdict::Wrong), "");
}

/// `QUARTERSTEP_SEED` gives the first seed.
#[test]
fn random_functions_are_patched_correctly_or_refused() {
    let first = std::env::var("QUARTERSTEP_SEED").map_or(0, |seed| seed.parse().unwrap());
    let cases: Vec<Case> = (first..).take(if full_sweep() { 360 } else { 60 }).map(generator::case).collect();
    let tally = judge(&cases);
    tally.report("random");
    assert!(200 * tally.count(Verdict::Wrong) < tally.total(), "{}", tally.list(Verdict::Wrong));
    assert!(100 * tally.count(Verdict::Correct) >= 65 * tally.total());
}
