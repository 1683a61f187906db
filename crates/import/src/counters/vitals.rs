//! The few counters by which a launch is checked. They are read whichever metrics are wanted.

use gfxprof_metrics::counter::{VITALS, VitalRole};

/// Bit `n` of a mask stands for `VITALS[n]`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Vitals {
    /// Summed over the GPU's dies; 0 if unknown.
    pub cycles: f32,
    pub zero: u16,
    pub positive: u16,
}

impl Vitals {
    /// `vital` indexes `VITALS`.
    #[inline]
    pub(super) fn note(&mut self, vital: usize, value: f64) {
        if value == 0.0 {
            self.zero |= 1 << vital;
        } else if value > 0.0 {
            self.positive |= 1 << vital;
            if VITALS[vital].role == VitalRole::Cycles {
                self.cycles = value as f32;
            }
        }
    }

    /// Adds what other rows say of the same launch.
    pub(super) fn merge(&mut self, other: Self) {
        self.cycles = self.cycles.max(other.cycles);
        self.zero |= other.zero;
        self.positive |= other.positive;
    }
}
