//! Plays the stand-in's scripted battle under Wine, and reads what it prints.

use std::collections::BTreeMap;
use std::fs;

use quarterstep::pe::Image;

use crate::support;

/// What one pass drew: for each item, its values each time that it was drawn.
#[derive(Clone, Debug, Default)]
pub struct Picture {
    pub ms: i64,
    pub items: BTreeMap<String, Vec<String>>,
    /// The effect that was last cast.
    pub effect: u32,
}

impl Picture {
    pub fn numbers(&self, item: &str) -> Option<Vec<i64>> {
        Some(self.items.get(item)?[0].split(',').map(|number| number.parse().unwrap()).collect())
    }
}

/// A battle or a card game.
#[derive(Default)]
pub struct Scene {
    pub is_battle: bool,
    /// Without the paused ones.
    pub pictures: Vec<Picture>,
    pub paused: Vec<Picture>,
}

#[derive(Default)]
pub struct Trace {
    /// Each event and its time, in order.
    pub events: Vec<(i64, String)>,
    pub scenes: Vec<Scene>,
    /// Whether the script ran to its end.
    pub is_done: bool,
}

impl Trace {
    /// On the stand-in's virtual clock.
    pub fn fast(image: &Image, options: &[&str]) -> Trace {
        Trace::play(image, &[&["--fast", "--ticks"], options].concat())
    }

    pub fn play(image: &Image, options: &[&str]) -> Trace {
        let folder = tempfile::tempdir().unwrap();
        let exe = folder.path().join("standin.exe");
        fs::write(&exe, image.bytes()).unwrap();
        let output = support::wine(&exe).arg("battle").args(options).output().unwrap();
        Trace::parse(&String::from_utf8_lossy(&output.stdout))
    }

    pub fn parse(text: &str) -> Trace {
        let (mut trace, mut effect) = (Trace::default(), 0);
        for (first, rest) in text.lines().filter_map(|line| line.split_once(' ')) {
            trace.is_done |= first == "done";
            let Ok(ms) = first.parse() else { continue };
            let Some(items) = rest.strip_prefix("screen") else {
                if rest.starts_with("battle-start") || rest == "cards-start" {
                    trace.scenes.push(Scene { is_battle: rest != "cards-start", ..Scene::default() });
                }
                effect = rest.strip_prefix("cast ").map_or(effect, |id| id.parse().unwrap());
                trace.events.push((ms, rest.to_owned()));
                continue;
            };
            let mut picture = Picture { ms, effect, ..Picture::default() };
            for item in items.split_whitespace() {
                let (name, values) = item.split_once('=').unwrap_or((item, ""));
                picture.items.entry(name.to_owned()).or_default().push(values.to_owned());
            }
            let scene = trace.scenes.last_mut().expect("a scene starts before it is drawn");
            if picture.items.contains_key("paused") { &mut scene.paused } else { &mut scene.pictures }.push(picture);
        }
        trace
    }

    /// When the first event that starts with `name` came.
    pub fn time_of(&self, name: &str) -> i64 {
        self.events.iter().find(|(_, event)| event.starts_with(name)).unwrap_or_else(|| panic!("no {name}")).0
    }
}
