//! Reads what the stand-in's `cast` prints.

pub struct Cast<'a> {
    /// Its sounds, its damage, and each frame's seed of `rand` and count of packets.
    pub events: Vec<&'a str>,
    /// The count and the hash of each tick's packets.
    pub pictures: Vec<&'a str>,
}

impl<'a> Cast<'a> {
    pub fn parse(trace: &'a str) -> Cast<'a> {
        let events = trace.lines().filter(|line| !line.starts_with("tick"));
        Cast {
            events: events.map(|line| line.split_once(" packets=").map_or(line, |(event, _)| event)).collect(),
            pictures: trace.lines().filter_map(|line| Some(line.split_once("links=")?.1)).collect(),
        }
    }
}
