//! Times two ways of doing one thing.

use std::fmt::Debug;
use std::hint::black_box;
use std::time::Duration;

use cpu_time::ProcessTime;

const ROUNDS: usize = 9;

fn time<T>(work: &mut impl FnMut() -> T, best: &mut Duration) -> T {
    let start = ProcessTime::now();
    let result = black_box(work());
    *best = start.elapsed().min(*best);
    result
}

/// Prints a row with the best time of each. They take turns, so that both meet the same disturbances.
pub fn compare<T: PartialEq + Debug>(
    stage: &str,
    bytes: usize,
    library: &str,
    mut ours: impl FnMut() -> T,
    mut theirs: impl FnMut() -> T,
) {
    let (mut our_time, mut their_time) = (Duration::MAX, Duration::MAX);
    for _ in 0..ROUNDS {
        assert_eq!(time(&mut ours, &mut our_time), time(&mut theirs, &mut their_time), "{stage}");
    }
    let [our_ms, their_ms] = [our_time, their_time].map(|time| time.as_secs_f64() * 1e3);
    let (megabytes, ratio) = (bytes / 1_000_000, their_ms / our_ms);
    println!("| {stage} | {megabytes} | {our_ms:.0} | {library} | {their_ms:.0} | {ratio:.2} |");
}
