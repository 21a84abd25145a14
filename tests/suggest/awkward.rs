//! Effects that are written to be hard.

use std::sync::LazyLock;

use quarterstep::Va;
use quarterstep::pe::Image;
use quarterstep::suggest::Grade;
use quarterstep::verify::{self, Options, Shown, Status, Tick, Trial};
use rayon::prelude::*;

use crate::support::{VARIANTS, run, wine};
use crate::{Patched, assert_says, stand_in_with, suggest, try_suggest};

const SMOOTH_EFFECTS: [&str; 9] =
    ["shaking", "fickle", "sly", "handmade", "dusty", "steady", "circling", "book", "scribbling"];
const STOPPED_EFFECTS: [&str; 3] = ["locking", "waiting", "flooding"];
const OTHER_EFFECTS: [&str; 5] = ["loading", "leaping", "blank", "standing", "choosy"];

static EFFECTS: LazyLock<Vec<&str>> =
    LazyLock::new(|| [&SMOOTH_EFFECTS[..], &STOPPED_EFFECTS, &OTHER_EFFECTS].concat());
static IMAGE: LazyLock<Image> = LazyLock::new(|| Image::parse(stand_in(&EFFECTS)).unwrap());

/// A stand-in with these effects of `awkward.c`, from the id 1 up.
pub fn stand_in(effects: &[&str]) -> Vec<u8> {
    stand_in_with(VARIANTS[0], include_str!("awkward.c"), effects)
}

fn id_of(effect: &str) -> u32 {
    EFFECTS.iter().position(|known| *known == effect).unwrap() as u32 + 1
}

fn symbol(name: &str) -> Va {
    crate::symbols_with(VARIANTS[0], include_str!("awkward.c")).1[name]
}

/// A rule for `effect` that lists these functions beside those that all the effects share.
fn rule(effect: &str, functions: &[&str]) -> String {
    rule_as(id_of(effect), effect, functions)
}

fn rule_as(id: u32, effect: &str, functions: &[&str]) -> String {
    let script = format!("{effect}_script");
    let all = ["shared_root_tick", "shared_director_tick", &script].into_iter().chain(functions.iter().copied());
    let all: Vec<_> = all.map(|name| symbol(name).to_string()).collect();
    format!("name: effect-{id}\ngame: ff8\neffect: {id}\nlook_ahead: [{}]", all.join(", "))
}

#[test]
fn odd_ways_to_move_and_to_store_are_smooth_and_leave_no_trace() {
    SMOOTH_EFFECTS.par_iter().for_each(|effect| {
        let suggestion = suggest(&IMAGE, id_of(effect));
        let outcome = Patched::new(&IMAGE, &suggestion.text).verify(id_of(effect), Vec::new());
        assert_eq!((outcome.status, outcome.shown), (Status::Passed, Shown::Exact), "{effect}: {outcome}");
        assert!(suggestion.grade == Grade::Smooth || *effect == "shaking", "{effect}: {outcome}");
    });
}

#[test]
fn a_lists_entries_keep_their_names_however_it_is_walked() {
    let walks = ["follows", "fetches_first", "keeps_link", "spills", "spills_late", "has_frame"];
    // The stand-in's own loop runs only if the ids up to its summon's are taken.
    let image = Image::parse(stand_in(&[&walks[..], &["plain"; 185]].concat())).unwrap();
    let share = |(index, effect): (usize, &&str)| {
        let id = index as u32 + 1;
        Patched::new(&image, &rule_as(id, effect, &[&format!("{effect}_tick")])).score(id).share()
    };
    let shares: Vec<_> = walks.par_iter().enumerate().map(share).collect();
    assert!(shares.iter().all(|&share| share > 0.98), "{walks:?}: {shares:?}");
}

#[test]
fn what_cannot_be_undone_or_does_not_end_is_never_played_ahead() {
    let own = STOPPED_EFFECTS.map(|effect| (effect, rule(effect, &[&format!("{effect}_tick")])));
    own.into_par_iter().chain([("steady", rule("steady", &[]))]).for_each(|(effect, rule)| {
        let outcome = Patched::new(&IMAGE, &rule).verify(id_of(effect), vec![Trial::new([("pan", 2800)])]);
        assert_eq!(outcome.status, Status::Passed, "{effect}: {outcome}");
        assert!(!outcome.no_lag || outcome.smooth_share < Some(1.0), "{effect} was played ahead: {outcome}");
    });
}

/// Only Windows runs the handler that recovers from a fault.
#[test]
fn a_fault_while_looking_ahead_is_undone_and_the_game_goes_on() {
    let (folder, patched) = (tempfile::tempdir().unwrap(), Patched::new(&IMAGE, &rule("loading", &["loading_tick"])));
    let [stock, patched] = [("stock.exe", &*IMAGE), ("patched.exe", &patched.image)].map(|(name, image)| {
        let exe = folder.path().join(name);
        std::fs::write(&exe, image.bytes()).unwrap();
        let trace = run(wine(exe).args(["cast", "--fast", "--summon", "1", "--effect", &id_of("loading").to_string()]));
        // After the fault the effect is blended, so a first tick's packets are no longer the frame's.
        trace.lines().map(|line| line.split(" packets=").next().unwrap()).collect::<Vec<_>>().join("\n")
    });
    assert_eq!((stock.matches("sound").count(), &stock), (12, &patched));
    assert_says(&std::fs::read_to_string(folder.path().join("quarterstep-faults.log")).unwrap(), &["`effect-"]);
}

#[test]
fn a_jump_is_not_swept_across_but_a_sudden_start_is_followed() {
    let id = id_of("leaping");
    let patched = Patched::new(&IMAGE, &suggest(&IMAGE, id).text);
    let options = Options { effects: vec![id.to_string()], playback: true, ..Options::default() };
    let mut verdict = verify::verify(&patched.rules, &IMAGE, &patched.image, &options).unwrap();
    let ticks = verdict.effects.remove(0).playback.unwrap().patched.ticks;
    let corner =
        |tick: &Tick| Some(tick.packets.first()?.shape.as_ref()?.corners[0].map(|pixels| (8.0 * pixels) as i16));
    let path: Vec<[i16; 2]> = ticks.iter().filter_map(corner).collect();
    let hops = |frame: usize, axis: usize| -> Vec<i16> {
        path[4 * frame..=4 * frame + 4].windows(2).map(|pair| (pair[1][axis] - pair[0][axis]).abs()).collect()
    };
    let (before, jump, start) = (hops(3, 0), hops(4, 0), hops(8, 1));
    assert!(jump[..3].iter().all(|hop| (hop - before[0]).abs() <= 1) && jump[3] > 20 * before[0], "{path:?}");
    assert!(start.iter().all(|hop| (hop - start[0]).abs() <= 1) && start[0] > 4 * hops(7, 1)[0], "{path:?}");
}

#[test]
fn finding_nothing_is_not_a_success() {
    let why = try_suggest(&IMAGE, id_of("blank")).unwrap_err();
    assert_eq!((why.grade, why.reason.as_str()), (Grade::NoGain, "it draws nothing in any trial"));
    assert_eq!(suggest(&IMAGE, id_of("standing")).grade, Grade::Unmeasured);
}

#[test]
fn a_task_that_no_trial_starts_is_listed_too() {
    let line = format!("{} # its code names this, but no run called it", symbol("rare_tick"));
    assert_says(&suggest(&IMAGE, id_of("choosy")).text, &[&line]);
}

#[test]
fn a_rule_that_makes_no_sense_is_refused() {
    for (keys, complaint) in [
        ("look_ahead: [camera]", "0x1D97778 is not in the exe's code"),
        ("look_ahead: [Nowhere]", "Nowhere"),
        ("look_ahead: []\ntasks: { Ember_Tick: { node: Particle } }", "cannot go with `tasks`"),
    ] {
        let refused = Patched::at(60, &IMAGE, &[format!("name: effect-1\ngame: ff8\neffect: 1\n{keys}")]);
        assert_says(&refused.err().expect("it is refused").to_string(), &[complaint]);
    }
}
