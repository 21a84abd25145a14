//! Looking ahead where the harness does not go: under a moving camera, through a whole battle, and as a Windows program.

use std::cell::{Cell, RefCell};
use std::path::Path;

use quarterstep::Va;
use quarterstep::pe::Image;

use crate::support::{VARIANTS, run, stand_in, wine};
use crate::{Patched, playing, suggest};

const FIRAGA: u32 = 143;
const SNOWSTORM: u32 = 185;
const EFFECT_CALL: Va = Va(0x50_093A);
const CAMERA_X: Va = Va(0x1D9_778C);
const LINK_CURSOR: Va = Va(0x1CA_8828);
const LINK_SIZE: usize = 24;

/// The first corner of each packet of each tick, while the camera is `shift(tick)` to one side.
fn corners(image: &Image, effect: u32, shift: impl Fn(usize) -> u32) -> Vec<Vec<u32>> {
    let (output, ticks, first) = (RefCell::default(), RefCell::new(Vec::new()), Cell::new(0));
    let mut machine = playing::machine(image, &format!("cast --effect {effect}"), &output);
    machine.probe(EFFECT_CALL, |machine| {
        first.set(machine.read_u32(LINK_CURSOR)?);
        machine.write_u32(CAMERA_X, shift(ticks.borrow().len()))
    });
    machine.probe(EFFECT_CALL + 5, |machine| {
        let links = (first.get()..machine.read_u32(LINK_CURSOR)?).step_by(LINK_SIZE);
        let corners = links.map(|link| machine.read_u32(Va(machine.read_u32(Va(link))? + 8)));
        ticks.borrow_mut().push(corners.collect::<Result<Vec<_>, _>>()?);
        Ok(())
    });
    machine.call(image.entry(), &[]).unwrap();
    drop(machine);
    ticks.take()
}

/// Each tick must show what it would if the camera had always stood where it now is.
#[test]
fn a_camera_that_moves_between_frames_is_followed_on_every_tick() {
    let stock = Image::open(&stand_in(VARIANTS[0])).unwrap();
    let patched = Patched::new(&stock, &suggest(&stock, FIRAGA).text);
    let place = |tick: usize| 2000 + 150 * (tick % 4) as u32;
    let moving = corners(&patched.image, FIRAGA, place);
    let (mut compared, mut same) = (0, 0);
    for phase in 0..4 {
        let still = corners(&patched.image, FIRAGA, |_| place(phase));
        for (ours, theirs) in moving.iter().zip(&still).skip(phase).step_by(4) {
            assert_eq!(ours.len(), theirs.len());
            compared += ours.len();
            same += ours.iter().zip(theirs).filter(|(a, b)| a == b).count();
        }
    }
    // A packet that the next frame lacks goes on by its last step, which another view measured.
    assert!(compared > 10_000 && 10 * same > 9 * compared, "{same} of {compared}");
    assert_ne!(moving, corners(&patched.image, FIRAGA, |_| place(0)));
}

#[test]
fn under_wine_a_cast_and_a_battle_go_as_they_do_with_no_rule() {
    let stock = Image::open(&stand_in(VARIANTS[0])).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let [plain, ruled] = [("plain", vec![]), ("ruled", vec![suggest(&stock, SNOWSTORM).text])].map(|(name, texts)| {
        let exe = folder.path().join(name).with_extension("exe");
        std::fs::write(&exe, Patched::at(60, &stock, &texts).unwrap().image.bytes()).unwrap();
        exe
    });
    let trace = |exe: &Path, arguments: &str| run(wine(exe).args(arguments.split(' ')));
    let cast = format!("cast --fast --effect {SNOWSTORM} --seed 7 --targets 2");
    let with_ticks = trace(&ruled, &format!("{cast} --ticks"));
    let (ticks, frames): (Vec<_>, Vec<_>) = with_ticks.lines().partition(|line| line.starts_with("tick"));
    assert_eq!(frames, trace(&stand_in(VARIANTS[0]), &cast).lines().collect::<Vec<_>>());
    let pictures: std::collections::HashSet<_> =
        ticks.iter().filter_map(|line| line.split_once("links=")).map(|it| it.1).collect();
    assert!(10 * pictures.len() > 9 * ticks.len(), "{} pictures in {} ticks", pictures.len(), ticks.len());

    let [plain, ruled] = [plain, ruled].map(|exe| trace(&exe, "battle --fast"));
    assert_eq!(plain, ruled);
    assert!(!folder.path().join("quarterstep-faults.log").exists());
}
