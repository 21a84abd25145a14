//! Times the pacer on the virtual clock.

use super::verdict::Finding;

/// Fewer ticks than this give no rate.
const MIN_TICKS: usize = 8;
/// How far one tick may be from the usual, in microseconds. A pacer sleeps in whole milliseconds.
const JITTER: f64 = 2_500.0;
/// How far the rate may be off, as a part of it.
const ACCURACY: f64 = 0.003;

/// The ticks a second, from the time at the end of each, and what is wrong if that is not a steady `fps`.
pub fn measure(times: &[u64], fps: u32) -> Option<(f64, Option<Finding>)> {
    let mut lengths: Vec<f64> = times.windows(2).map(|pair| (pair[1] - pair[0]) as f64).collect();
    lengths.sort_by(f64::total_cmp);
    let usual = *lengths.get(lengths.len() / 2).filter(|_| lengths.len() >= MIN_TICKS)?;
    // The game itself may wait now and then, which no pacer makes up for.
    let steady: Vec<f64> = lengths.iter().copied().filter(|length| (length - usual).abs() <= JITTER).collect();
    let (count, total) = (steady.len() as f64, steady.iter().sum::<f64>());
    let (rate, wanted) = (1e6 * count / total.max(1.0), 1e6 * count / f64::from(fps));
    let stalls = lengths.len() - steady.len();
    let finding = if (total - wanted).abs() > ACCURACY * wanted + JITTER * (1 + stalls) as f64 {
        let found = if total == 0.0 { "does not wait".to_owned() } else { format!("{rate:.1}") };
        Some(Finding::new("the pacer runs at the wrong rate", "ticks a second", format!("should become {fps}"), found))
    } else {
        (10 * stalls > lengths.len()).then(|| {
            let found = format!("{:.1} to {:.1}", lengths[0] / 1e3, lengths[lengths.len() - 1] / 1e3);
            let wanted = format!("should become {:.1}", 1e3 / f64::from(fps));
            Finding::new("the pacer's ticks are uneven", "milliseconds to a tick", wanted, found)
        })
    };
    Some((rate, finding))
}
