//! Times several ways to do one job.

use std::time::{Duration, Instant};

/// Prepares one try, does it, and returns how long that took.
pub type Way<'a> = (&'a str, &'a dyn Fn() -> Duration);

/// The time of some work. Its result is dropped afterwards.
pub fn timed<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    let _result = std::hint::black_box(work());
    start.elapsed()
}

/// The least time of each way. They take turns, so that a slow spell of the machine hits them all.
fn least(ways: &[Way<'_>]) -> Vec<Duration> {
    let (start, mut best) = (Instant::now(), vec![Duration::MAX; ways.len()]);
    for _ in (0..40).take_while(|turn| *turn < 2 || start.elapsed().as_secs() < 2) {
        for ((_, way), best) in ways.iter().zip(&mut best) {
            // The first try finds the caches and the heap as another way left them.
            *best = way().min(way()).min(*best);
        }
    }
    best
}

/// Prints the least time of each way, and its ratio to the first. False if arguments choose other jobs, by a part of
/// their names.
pub fn compare(job: &str, ways: &[Way<'_>]) -> bool {
    let mut wanted = std::env::args().skip(1).filter(|word| !word.starts_with('-')).peekable();
    if wanted.peek().is_some() && !wanted.any(|word| job.contains(&word)) {
        return false;
    }
    println!("{job}");
    let times = least(ways);
    for ((name, _), time) in ways.iter().zip(&times) {
        println!("    {name:<40} {time:>10.2?} {:>8.2}×", time.div_duration_f64(times[0]));
    }
    true
}
