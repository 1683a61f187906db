//! From batches in any order to [`Bubbles`].

use std::io;

use gfxprof_base::Sorter;
use gfxprof_model::{Batch, Dictionary, Dispatch};
use gfxprof_report::Status;

use super::checks::{Audit, Expectations};
use super::journal::Journal;
use super::walk::{Record, Walk};
use super::{Bubbles, Gap, Neighbour, TimeLost};

const SORT_BYTES: usize = 16 << 20;

pub struct BubbleCollector {
    audit: Audit,
    max_gap_ns: u64,
    records: Sorter<Record>,
    /// While records come in order they are walked at once. Otherwise all are sorted first.
    in_order: Option<(Walk, Journal)>,
}

impl BubbleCollector {
    pub fn new(expected: Expectations) -> Self {
        Self {
            max_gap_ns: expected.max_gap_ns,
            records: Sorter::new(SORT_BYTES),
            in_order: Some((Walk::new(expected.max_gap_ns), Journal::new())),
            audit: Audit::new(expected),
        }
    }

    pub fn push(&mut self, batch: &Batch) -> io::Result<()> {
        self.push_selected(batch, |_| true)
    }

    /// The other dispatches are neither counted nor checked, but the time in which they run is not idle.
    pub fn push_selected(
        &mut self,
        batch: &Batch,
        is_selected: impl Fn(&Dispatch) -> bool,
    ) -> io::Result<()> {
        for dispatch in &batch.dispatches {
            let selected = is_selected(dispatch);
            if selected {
                self.audit.push(dispatch)?;
            }
            if dispatch.correlation == 0 {
                continue;
            }
            let record = Record::new(dispatch, selected);
            match &mut self.in_order {
                Some((walk, journal)) if journal.last <= record => {
                    walk.step(&record)?;
                    journal.push(record)?;
                }
                in_order => {
                    if let Some((_, journal)) = in_order {
                        journal.replay(|earlier| self.records.push(earlier))?;
                        *in_order = None;
                    }
                    self.records.push(record)?;
                }
            }
        }
        Ok(())
    }

    pub fn finish(self, dictionary: &Dictionary) -> io::Result<Bubbles> {
        let mut walk = match self.in_order {
            Some((walk, _)) => walk,
            None => {
                let (mut walk, records) = (Walk::new(self.max_gap_ns), self.records.finish());
                let mut records = records.read()?;
                while let Some(record) = records.pop()? {
                    walk.step(&record)?;
                }
                walk
            }
        };
        walk.close_launch();

        let gaps = walk.gaps.finish()?;
        let idle_ns =
            gaps.histogram.iter().map(|bucket| bucket.idle_ns).fold(0, u64::saturating_add);
        let neighbour = |record: Record| Neighbour {
            kernel: dictionary.kernel_name(record.kernel()).to_owned(),
            dispatch_id: record.id,
            start_ns: record.start,
            end_ns: record.end,
        };
        let worst_gaps = walk.worst.iter().map(|gap| Gap {
            gap_ns: gap.idle,
            source: dictionary.processes[gap.after.process].source.display().to_string(),
            correlation_id: gap.after.correlation,
            position: gap.position,
            before: neighbour(gap.before),
            after: neighbour(gap.after),
        });
        let median = gaps.percentiles.p50_ns.unwrap_or(0).max(0) as u64;
        let mut bubbles = Bubbles {
            dispatches: self.audit.dispatches,
            launches: walk.sizes.values().sum(),
            graph_launches: walk.sizes.range(2..).map(|(_, launches)| launches).sum(),
            gaps: gaps.percentiles,
            consecutive_gaps: walk.consecutive.finish()?.percentiles,
            histogram: gaps.histogram,
            time_lost: TimeLost {
                launch_ns: walk.launch_ns,
                idle_ns,
                above_typical_ns: gaps.above_median_ns,
            },
            worst_gaps: worst_gaps.collect(),
            period: walk.stalls.period(median),
            max_gap_ns: self.max_gap_ns,
            passed: false,
            checks: Vec::new(),
            notices: dictionary.notices(),
            launch_sizes: walk.sizes,
        };
        self.audit.judge(&mut bubbles, &walk.alone, dictionary)?;
        bubbles.passed = bubbles.checks.iter().all(|check| check.status != Status::Failed);
        Ok(bubbles)
    }
}
