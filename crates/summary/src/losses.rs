//! Lost time on one GPU, as it is counted during the sweeps.

use serde::{Deserialize, Serialize};

use crate::collect::{NO_QUEUE, OnGpu};

/// After a longer gap the host was doing something other than launching.
const LONGEST_LAUNCH_GAP_NS: u64 = 200_000;
/// Fewer kernels in a row than this are no stretch.
const SHORTEST_STRETCH: u64 = 10;

/// Lost time of one kind on one GPU.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Loss {
    pub count: u64,
    pub total_ns: u64,
    pub longest_ns: u64,
}

impl Loss {
    #[inline]
    pub fn add(&mut self, nanoseconds: u64) {
        self.count += 1;
        self.total_ns = self.total_ns.saturating_add(nanoseconds);
        self.longest_ns = self.longest_ns.max(nanoseconds);
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Losses {
    /// Gaps between the kernels of one launch.
    pub bubbles: Loss,
    /// Copies that their call waited for.
    pub blocking: Loss,
    pub stretches: Stretches,
}

/// Runs of kernels that the GPU had to wait for one by one.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Stretches {
    pub idle: Loss,
    pub kernels: u64,
    pub busy_ns: u64,
    /// Of the run that is still open: its kernels, idle time and busy time.
    open: (u64, u64, u64),
}

impl Stretches {
    /// `before` is the work that ended last so far.
    #[inline]
    pub fn step(&mut self, before: &OnGpu, next: &OnGpu) {
        let gap = next.start.saturating_sub(before.end);
        // A call that began after the earlier work did means that nothing was queued behind that work.
        let starved = next.launched_at > before.start && next.queue != NO_QUEUE;
        if starved && (1..=LONGEST_LAUNCH_GAP_NS).contains(&gap) {
            let (kernels, idle, busy) = self.open;
            self.open = (kernels + 1, idle + gap, busy.saturating_add(next.end - next.start));
        } else {
            self.close();
        }
    }

    #[inline]
    pub fn close(&mut self) {
        let (kernels, idle, busy) = std::mem::take(&mut self.open);
        if kernels >= SHORTEST_STRETCH {
            self.idle.add(idle);
            (self.kernels, self.busy_ns) =
                (self.kernels + kernels, self.busy_ns.saturating_add(busy));
        }
    }
}
