//! The gate: whether a trace holds what is expected.

mod expectations;
mod fields;
mod ids;

use std::collections::BTreeMap;
use std::io;

use gfxprof_base::{Notice, NoticeCode};
use gfxprof_model::{Dictionary, Dispatch, KernelId};
use gfxprof_report::Check;

use super::Bubbles;
use crate::checks::Lost;
use crate::words::{count, time};
pub use expectations::{DEFAULT_MAX_GAP_NS, Expectations, Shape};
use fields::{Fields, is_runtime_kernel};
use ids::Ids;

/// What the checks need to know of each selected dispatch.
pub struct Audit {
    expected: Expectations,
    pub dispatches: u64,
    ids: Ids,
    fields: Fields,
}

impl Audit {
    pub fn new(expected: Expectations) -> Self {
        let fields = Fields::new([expected.grid, expected.workgroup]);
        Self { expected, dispatches: 0, ids: Ids::new(), fields }
    }

    #[inline]
    pub fn push(&mut self, dispatch: &Dispatch) -> io::Result<()> {
        self.dispatches += 1;
        self.fields.push(dispatch);
        self.ids.push(dispatch)
    }

    /// Adds the checks. `alone` counts, by kernel, the launches of one dispatch. `lost` is by process, if launch calls were traced.
    pub fn judge(
        self,
        bubbles: &mut Bubbles,
        alone: &BTreeMap<KernelId, u64>,
        lost: Option<&[Lost]>,
        dictionary: &Dictionary,
    ) -> io::Result<()> {
        if self.dispatches == 0 {
            bubbles.checks.push(Check::new("dispatches", false, "there are no kernel dispatches"));
            return Ok(());
        }
        let by_runtime = alone.iter().filter(|(kernel, _)| is_runtime_kernel(**kernel, dictionary));
        let counts = Counts { bubbles, by_runtime: by_runtime.map(|(_, count)| count).sum() };
        let (mut checks, notice) = counts.check(&self.expected);
        checks.push(self.ids.check()?);
        checks.extend(self.fields.check(dictionary));
        checks.extend(lost.map(|lost| check_losses(lost, dictionary)));
        checks.push(check_gaps(bubbles));
        bubbles.checks = checks;
        bubbles.notices.extend(notice);
        if bubbles.graph_launches == 0 {
            let message = "no graph launch has two dispatches, so there are no gaps to measure";
            bubbles.notices.push(Notice::new(NoticeCode::NoGraphLaunches, message));
        }
        Ok(())
    }
}

struct Counts<'a> {
    bubbles: &'a Bubbles,
    /// The runtime's own dispatches outside graphs. An expected number may leave them out.
    by_runtime: u64,
}

impl Counts<'_> {
    fn check(&self, expected: &Expectations) -> (Vec<Check>, Option<Notice>) {
        let &Bubbles { dispatches, launches, .. } = self.bubbles;
        let mut checks = vec![match expected.dispatches {
            Some(wanted) => self.compare("dispatches", dispatches, wanted, count(wanted)),
            None => Check::new("dispatches", true, format!("found {}", count(dispatches))),
        }];
        let mut notice = None;
        let unlike = |kernels: u64| {
            let sizes = self.bubbles.launch_sizes.iter().filter(|(size, _)| **size != kernels);
            let by_runtime = if kernels == 1 { 0 } else { self.by_runtime };
            let unlike = sizes.map(|(_, launches)| launches).sum::<u64>() - by_runtime;
            let (some, all) = (count(unlike), count(launches));
            (unlike, format!("{some} of {all} launches do not have {} kernels", count(kernels)))
        };
        match (expected.kernels, expected.iterations) {
            // A profiler may give one correlation id to several launches, or to part of one, so only the total must hold.
            (Some(kernels), Some(iterations)) => {
                let total = kernels.saturating_mul(iterations);
                let product =
                    format!("{} × {} = {}", count(kernels), count(iterations), count(total));
                checks.push(self.compare("kernels-by-iterations", dispatches, total, product));
                let (unlike, message) = unlike(kernels);
                notice = (unlike > 0).then(|| Notice::new(NoticeCode::UnevenLaunches, message));
            }
            (Some(kernels), None) => checks.push(match unlike(kernels) {
                _ if launches == 0 => Check::new("kernels", false, "there are no launches"),
                (0, _) => Check::new("kernels", true, format!("{} in each launch", count(kernels))),
                (_, message) => Check::new("kernels", false, message),
            }),
            (None, Some(wanted)) => {
                checks.push(self.compare("iterations", launches, wanted, count(wanted)));
            }
            (None, None) => {}
        }
        (checks, notice)
    }

    fn compare(&self, name: &str, found: u64, wanted: u64, spelled: String) -> Check {
        let own = found - self.by_runtime;
        let mut message = format!("expected {spelled}, found ");
        message += &match self.by_runtime {
            0 => count(found),
            others => format!("{} and {} by the HIP runtime itself", count(own), count(others)),
        };
        Check::new(name, wanted > 0 && [found, own].contains(&wanted), message)
    }
}

fn check_losses(lost: &[Lost], dictionary: &Dictionary) -> Check {
    let mut processes =
        dictionary.processes.iter().zip(lost).filter(|(_, lost)| lost.launches() > 0);
    let Some(((_, process), lost)) = processes.next() else {
        return Check::new("lost-kernels", true, "no launch has lost its kernels");
    };
    let mut message =
        format!("{}: {}, so gaps are unknown there", process.source.display(), lost.describe());
    if let others @ 1.. = processes.count() {
        message += &format!("; likewise in {others} more process(es)");
    }
    Check::new("lost-kernels", false, message)
}

fn check_gaps(bubbles: &Bubbles) -> Check {
    let Some(gap) = bubbles.gaps.p99_9_ns else {
        return Check::skipped("gaps", "there are no gaps inside launches");
    };
    let passed = gap.max(0) as u64 <= bubbles.max_gap_ns;
    let mut message = format!(
        "p99.9 is {}, {} the limit of {}",
        time(gap),
        if passed { "within" } else { "over" },
        time(bubbles.max_gap_ns)
    );
    if !passed && let Some(period) = bubbles.period {
        message += &format!("; stalls recur every {} dispatches", period.dispatches);
    }
    Check::new("gaps", passed, message)
}
