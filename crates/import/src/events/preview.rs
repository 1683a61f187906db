//! What the two ends of a unit's files show, at a cost that does not follow their size.

use std::collections::BTreeSet;

use gfxprof_model::{Span, symbol_stem};

/// Faults are left for a scan to report, so a damaged file shows little or nothing.
#[derive(Clone, Debug, Default)]
pub struct Preview {
    /// Of the events that were seen.
    pub span: Option<Span>,
    /// Whether the last events were among them. A gzipped file shows only its start.
    pub reaches_end: bool,
    /// 0 if the events do not say.
    pub pid: u64,
    /// The first kernels that ran.
    pub kernels: BTreeSet<String>,
    /// The GPU and the counters of the first dispatch.
    pub gpu: Option<u64>,
    pub counters: BTreeSet<String>,
}

impl Preview {
    /// Takes in an event, unless it has no time.
    pub fn add(&mut self, start: u64, end: u64) {
        if start > 0 {
            Span { start, end }.widen(&mut self.span);
        }
    }

    pub fn add_kernel(&mut self, name: &str) {
        if !self.kernels.contains(symbol_stem(name)) {
            self.kernels.insert(symbol_stem(name).to_owned());
        }
    }

    /// Whether the two look like the same program: most kernels of the one with fewer are the other's too.
    pub fn resembles(&self, other: &Self) -> bool {
        // Every program runs the runtime's own kernels.
        let own = |preview: &Self| {
            BTreeSet::from_iter(
                preview.kernels.iter().filter(|name| !name.starts_with("__amd_rocclr_")).cloned(),
            )
        };
        let (left, right) = (own(self), own(other));
        let fewer = left.len().min(right.len());
        fewer == 0 || 2 * left.intersection(&right).count() > fewer
    }
}
