//! Exact percentiles in bounded memory: common values are counted, and the others sorted.

use std::io;

use gfxprof_base::Sorter;
use serde::Serialize;

const LOWEST_COUNTED: i64 = -(1 << 14);
const COUNTED_VALUES: usize = 1 << 17;
const SORT_BYTES: usize = 4 << 20;
const FIRST_BUCKET_NS: u64 = 1_000;

/// A percentile is the element at floor(n × p) of the sorted gaps. All are `None` without gaps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Percentiles {
    pub count: u64,
    pub min_ns: Option<i64>,
    pub p50_ns: Option<i64>,
    pub p90_ns: Option<i64>,
    pub p95_ns: Option<i64>,
    pub p99_ns: Option<i64>,
    pub p99_9_ns: Option<i64>,
    pub max_ns: Option<i64>,
}

/// The gaps that are longer than the previous bucket's, up to and including `up_to_ns`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Bucket {
    pub up_to_ns: u64,
    pub count: u64,
    pub idle_ns: u64,
}

pub struct Distribution {
    count: u64,
    counted: Vec<u64>,
    others: Sorter<i64>,
}

#[derive(Default)]
pub struct Figures {
    pub percentiles: Percentiles,
    /// From the first bucket with gaps to the last.
    pub histogram: Vec<Bucket>,
    pub above_median_ns: u64,
}

impl Distribution {
    pub fn new() -> Self {
        Self { count: 0, counted: vec![0; COUNTED_VALUES], others: Sorter::new(SORT_BYTES) }
    }

    #[inline]
    pub fn push(&mut self, value: i64) -> io::Result<()> {
        self.count += 1;
        match self.counted.get_mut(value.wrapping_sub(LOWEST_COUNTED) as usize) {
            Some(count) => *count += 1,
            None => self.others.push(value)?,
        }
        Ok(())
    }

    pub fn finish(self) -> io::Result<Figures> {
        let (mut figures, others) = (Figures::default(), self.others.finish());
        let mut others = others.read()?;
        while let Some(value) = others.pop_if(|&value| value < LOWEST_COUNTED)? {
            figures.add(value, 1, self.count);
        }
        for (value, count) in (LOWEST_COUNTED..).zip(self.counted).filter(|(_, count)| *count > 0) {
            figures.add(value, count, self.count);
        }
        while let Some(value) = others.pop()? {
            figures.add(value, 1, self.count);
        }
        Ok(figures)
    }
}

impl Figures {
    /// Values come in ascending order, and there will be `total` of them.
    fn add(&mut self, value: i64, count: u64, total: u64) {
        let all = &mut self.percentiles;
        all.count += count;
        all.max_ns = Some(value);
        for (permille, percentile) in [
            (0, &mut all.min_ns),
            (500, &mut all.p50_ns),
            (900, &mut all.p90_ns),
            (950, &mut all.p95_ns),
            (990, &mut all.p99_ns),
            (999, &mut all.p99_9_ns),
        ] {
            if total * permille / 1000 < all.count {
                percentile.get_or_insert(value);
            }
        }
        let idle = value.max(0) as u64;
        let excess = all.p50_ns.map_or(0, |median| idle - median.max(0) as u64);
        self.above_median_ns = self.above_median_ns.saturating_add(excess.saturating_mul(count));

        while self.histogram.last().is_none_or(|bucket| bucket.up_to_ns < idle) {
            let from = self.histogram.last().map_or(idle, |bucket| bucket.up_to_ns + 1);
            self.histogram.push(Bucket { up_to_ns: bucket_of(from), ..Bucket::default() });
        }
        let bucket = self.histogram.last_mut().expect("one was just added");
        bucket.count += count;
        bucket.idle_ns = bucket.idle_ns.saturating_add(idle.saturating_mul(count));
    }
}

/// 0, then 1, 2, 5, 10, 20 us and so on.
fn bucket_of(idle: u64) -> u64 {
    let decades = std::iter::successors(Some(FIRST_BUCKET_NS), |decade| decade.checked_mul(10));
    let bounds = decades.flat_map(|decade| [1, 2, 5].map(|step| decade.saturating_mul(step)));
    [0].into_iter().chain(bounds).find(|&bound| bound >= idle).unwrap_or(u64::MAX)
}
