//! The order of kernels, which gives each the number that tables show and `-k` takes.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::name::symbol_stem;

/// All launches of one kernel in a run, selected or not. Totals compare by time, then by calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct KernelTotal {
    /// In half nanoseconds, since the median of two passes can end in one, and floats would make ties depend on the order of sums.
    half_ns: u64,
    pub calls: u64,
}

impl KernelTotal {
    pub fn new(total_ns: u64, calls: u64) -> Self {
        Self { half_ns: total_ns.saturating_mul(2), calls }
    }

    /// One launch. An unknown duration, NaN, adds no time.
    #[inline]
    pub fn of_launch(duration_ns: f64) -> Self {
        Self { half_ns: (2.0 * duration_ns + 0.5) as u64, calls: 1 }
    }

    #[inline]
    pub fn add(&mut self, other: Self) {
        self.half_ns = self.half_ns.saturating_add(other.half_ns);
        self.calls += other.calls;
    }

    pub fn total_ns(self) -> f64 {
        self.half_ns as f64 / 2.0
    }
}

/// The most time first, then the most calls, then by name. Each kernel is given as its recorded name and its total.
pub fn kernel_order(left: (&str, KernelTotal), right: (&str, KernelTotal)) -> Ordering {
    right.1.cmp(&left.1).then_with(|| symbol_stem(left.0).cmp(symbol_stem(right.0)))
}

#[test]
fn ties_go_to_the_most_calls_and_then_to_the_first_name() {
    let mut kernels = [("k.kd", 5, 1), ("k-2", 5, 1), ("often", 5, 2), ("long", 6, 1)]
        .map(|(name, ns, calls)| (name, KernelTotal::new(ns, calls)));
    kernels.sort_by(|&left, &right| kernel_order(left, right));
    assert_eq!(kernels.map(|(name, _)| name), ["long", "often", "k.kd", "k-2"]);
}
