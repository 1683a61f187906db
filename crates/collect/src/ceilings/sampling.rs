//! Sizes a benchmark's buffer and its run, and turns the timings into a rate.

use serde::{Deserialize, Serialize};

use super::benchmarks::{Footprint, TILE_BYTES};
use super::error::Error;

const FIRST_ROUNDS: u32 = 256;
/// Long enough that the cost of a launch, some microseconds, does not show.
const TARGET_SECONDS: f64 = 0.02;
const MAX_GROWTH: f64 = 32.0;
const MAX_RESIZES: usize = 3;
const WARM_UPS: usize = 3;
const SAMPLES: usize = 10;
const HBM_BYTES: u64 = 8 << 30;
/// Four times the largest last-level cache.
const MIN_HBM_BYTES: u64 = 1 << 30;

/// In GB/s or billions of operations a second.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Rate {
    pub best: f64,
    pub low: f64,
    pub high: f64,
}

/// How workgroups find their tiles in a buffer: see `kernels/memory.hip`.
#[derive(Debug, PartialEq)]
pub struct Layout {
    pub bytes: u64,
    pub tile_mask: u32,
    pub tiles_apart: u32,
}

impl Layout {
    pub fn new(footprint: Footprint, groups: u32, free_bytes: u64) -> Result<Self, Error> {
        let groups = u64::from(groups);
        let (bytes, is_shared) = match footprint {
            Footprint::None => (TILE_BYTES, true),
            Footprint::Shared(bytes) => (bytes, true),
            Footprint::PerGroup(bytes) => (bytes, false),
            Footprint::BeyondCaches => (HBM_BYTES.min(free_bytes / 4 * 3) / groups, false),
        };
        let tiles = 1_u32 << (bytes / TILE_BYTES).max(1).ilog2();
        let (copies, tiles_apart) = if is_shared { (1, 0) } else { (groups, tiles) };
        let bytes = copies * u64::from(tiles) * TILE_BYTES;
        if footprint == Footprint::BeyondCaches && bytes < MIN_HBM_BYTES {
            let free = free_bytes >> 20;
            return Err(Error::Failed(format!(
                "{free} MiB free is too little to outrun the caches"
            )));
        }
        Ok(Self { bytes, tile_mask: tiles - 1, tiles_apart })
    }
}

/// `run` takes a number of rounds and returns seconds; `work` gives their bytes or operations.
pub fn sample(
    mut run: impl FnMut(u32) -> Result<f64, Error>,
    work: impl Fn(u32) -> f64,
) -> Result<Rate, Error> {
    let mut run = |rounds| match run(rounds)? {
        seconds if seconds > 0.0 => Ok(seconds),
        _ => Err(Error::Failed("HIP's events measured no time".into())),
    };
    let mut rounds = FIRST_ROUNDS;
    // The first launch also loads the code.
    run(rounds)?;
    for _ in 0..MAX_RESIZES {
        let growth = TARGET_SECONDS / run(rounds)?;
        if growth < 1.5 {
            break;
        }
        rounds = (f64::from(rounds) * growth.min(MAX_GROWTH)).round() as u32;
    }
    let rates = (0..WARM_UPS + SAMPLES).map(|_| Ok(work(rounds) / run(rounds)? / 1e9));
    Ok(summarize(&rates.collect::<Result<Vec<_>, Error>>()?[WARM_UPS..]))
}

/// Low and High lie 1.96 standard errors either side of the best sample, as in rocprof-compute.
fn summarize(rates: &[f64]) -> Rate {
    let count = rates.len() as f64;
    let mean = rates.iter().sum::<f64>() / count;
    let variance = rates.iter().map(|rate| (rate - mean).powi(2)).sum::<f64>() / (count - 1.0);
    let margin = 1.96 * (variance / count).sqrt();
    let best = rates.iter().copied().fold(0.0, f64::max);
    Rate { best, low: best - margin, high: best + margin }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_grow_until_the_cost_of_a_launch_is_lost_in_them() {
        for seconds_per_round in [2e-8, 1e-6, 2e-5] {
            let mut last = 0.0;
            let run = |rounds| {
                last = 1e-5 + f64::from(rounds) * seconds_per_round;
                Ok(last)
            };
            let rate = sample(run, |rounds| f64::from(rounds) * seconds_per_round * 1e9).unwrap();
            assert!((0.999..1.0).contains(&rate.best), "{rate:?}");
            assert!((0.013..0.021).contains(&last), "{last}");
        }
    }

    #[test]
    fn the_best_sample_is_reported_with_its_margin() {
        assert_eq!(summarize(&[8.0, 10.0]), Rate { best: 10.0, low: 8.04, high: 11.96 });
    }

    #[test]
    fn a_clock_that_stands_still_gives_no_rate() {
        assert!(sample(|_| Ok(0.0), f64::from).is_err());
    }

    #[test]
    fn the_hbm_buffer_fits_free_memory_or_is_refused() {
        let layout = |free| Layout::new(Footprint::BeyondCaches, 1216, free);
        let roomy = Layout { bytes: 1216 << 22, tile_mask: 1023, tiles_apart: 1024 };
        assert_eq!(layout(190 << 30).unwrap(), roomy);
        assert_eq!(layout(2 << 30).unwrap().bytes, 1216 << 20);
        assert!(layout(1 << 30).unwrap_err().to_string().contains("1024 MiB free"));
    }
}
