//! Follows a figure's ticks back, and looks for what the last frame had there.

use super::figure::{COLOURS, CORNERS, DEPTHS, Figure};

/// Runs of numbers from the last frame, sorted so that those near a given start are found at once.
pub struct Index<'a>(Vec<(&'a [i32], usize)>);

impl<'a> Index<'a> {
    /// Of the runs that `runs_of` gives for each figure.
    pub fn new<Runs>(figures: &'a [Figure], runs_of: impl Fn(&'a Figure) -> Runs) -> Index<'a>
    where
        Runs: IntoIterator<Item = &'a [i32]>,
    {
        let runs = figures.iter().enumerate().flat_map(|(at, it)| runs_of(it).into_iter().map(move |run| (run, at)));
        let mut runs: Vec<_> = runs.collect();
        runs.sort_by_key(|(run, _)| run[0]);
        Index(runs)
    }

    /// The figures with a run that this one's numbers, from `first` on, come from.
    pub fn origins(&self, figure: &Figure, first: usize) -> impl Iterator<Item = usize> {
        let (start, slack) = figure.start_of(first);
        let near = self.0[self.0.partition_point(|(run, _)| run[0] < start.saturating_sub(slack))..].iter();
        let near = near.take_while(move |(run, _)| run[0] <= start.saturating_add(slack));
        near.filter(move |(run, _)| figure.comes_from(first, run)).map(|(_, at)| *at)
    }
}

/// Gives each figure the one of the last frame that all its corners come from, if there is one.
pub fn find(last: &[Figure], figures: &mut [Figure]) {
    let (index, mut is_taken) = (Index::new(last, |it| [&it.points[CORNERS]]), vec![false; last.len()]);
    for figure in figures {
        // Figures may lie on top of one another.
        let mut best = None;
        for at in index.origins(figure, 0).filter(|&at| last[at].polygon.corners == figure.polygon.corners) {
            let agrees = |numbers: std::ops::Range<usize>| figure.comes_from(numbers.start, &last[at].points[numbers]);
            let merits = [last[at].owner == figure.owner, agrees(COLOURS), !is_taken[at], agrees(DEPTHS)];
            best = best.max(Some((merits, std::cmp::Reverse(at))));
            if merits == [true; 4] {
                break;
            }
        }
        figure.origin = best.map(|(_, at)| at.0);
        figure.origin.into_iter().for_each(|at| is_taken[at] = true);
    }
}
