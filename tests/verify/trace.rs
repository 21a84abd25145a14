//! The emulator plays the stand-in as Wine does.

use quarterstep::pe::Image;
use quarterstep::verify::{self, Event, Recording, Trial};

use super::support::{VARIANTS, full_sweep, run, stand_in, wine};
use super::{STOCK, rules_with};

fn event_lines(event: &Event, lines: &mut Vec<String>) {
    match (event.name.as_str(), &event.values[..]) {
        ("sound", [sound, a]) => lines.push(format!("sound {sound:08X} {a}")),
        ("sound", [sound, a, b]) => lines.push(format!("sound {sound:08X} {a} {b}")),
        ("damage", [slot]) => lines.push(format!("damage {slot}")),
        ("damage to all", &[first, count]) => lines.extend((first..first + count).map(|slot| format!("damage {slot}"))),
        ("flash", [level, colour]) => lines.push(format!("flash {level} {colour:08X}")),
        _ => {}
    }
}

/// In the form that the stand-in prints.
fn trace(recording: &Recording) -> Vec<String> {
    let mut lines = Vec::new();
    for (frame, tick) in recording.ticks.iter().enumerate() {
        tick.events.iter().for_each(|event| event_lines(event, &mut lines));
        let bytes: Vec<u8> = tick.packets.iter().flat_map(|packet| packet.data.clone()).collect();
        let (rand, links, crc) = (tick.generators[0].state, tick.packets.len(), crc32fast::hash(&bytes));
        lines.push(format!("frame {frame} rand={rand:08X} links={links} packets={crc:08X}"));
    }
    lines
}

#[test]
fn the_emulators_trace_is_the_one_that_the_stand_in_prints_under_wine() {
    let rules = rules_with(&[]);
    let effects = verify::effect_ids(&rules, &STOCK).unwrap();
    assert_eq!(effects, [1, 2, 3, 125, 143, 144, 185, 187]);
    let (variants, casts) = if full_sweep() { (&VARIANTS[..], 6) } else { (&VARIANTS[..1], 1) };
    for variant in variants {
        let exe = stand_in(variant);
        let image = Image::open(&exe).unwrap();
        for (effect, cast) in effects.iter().flat_map(|&effect| (0..casts).map(move |cast| (effect, effect + cast))) {
            let values = [("seed", 7 * cast), ("actions", 1 + cast % 3), ("targets", 1 + cast % 4)];
            let options = values.iter().flat_map(|(name, value)| [format!("--{name}"), value.to_string()]);
            let native = run(wine(&exe).args(["cast", "--fast", "--effect", &effect.to_string()]).args(options));
            let recording = verify::record(&rules, &image, &effect.to_string(), &Trial::new(values)).unwrap();
            assert_eq!(trace(&recording), native.lines().collect::<Vec<_>>(), "{variant}, effect {effect}, {values:?}");
        }
    }
}

#[test]
fn a_recording_has_each_tasks_node_before_and_after_and_what_it_drew() {
    let recording = verify::record(&rules_with(&[]), &STOCK, "firaga", &Trial::default()).unwrap();
    let scale = recording.channels.iter().position(|channel| channel.name == "scale_x").unwrap();
    let mut scales = Vec::new();
    for tick in &recording.ticks {
        for thing in tick.things.iter().filter(|thing| thing.kind.task.0 == 0x61C870) {
            let call = &tick.calls[thing.call.unwrap()];
            let [before, after] = [&call.before, &call.after].map(|node| i16::from_le_bytes([node[0x1C], node[0x1D]]));
            assert!(call.before.len() == 0x24 && f32::from(before) == thing.pose[scale] && after > before);
            scales.push(before);
        }
    }
    assert_eq!((&scales[..4], &scales[19..]), (&[1365, 2730, 3982, 5130][..], &[14664][..]));
}
