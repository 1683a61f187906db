//! From batches in any order to [`Bubbles`].

use std::io;

use foldhash::HashMap;
use gfxprof_attribution::{Correlation, HostEvent};
use gfxprof_base::{Sorted, Sorter};
use gfxprof_model::{Batch, Dictionary, Dispatch, Domain, Name, RegionKind};
use gfxprof_report::Status;

use super::checks::{Audit, Expectations};
use super::journal::Journal;
use super::walk::{Record, Walk};
use super::{Bubbles, Gap, Neighbour, TimeLost};
use crate::checks::{Launch, LaunchAudit, LaunchJoin, Lost};

const SORT_BYTES: usize = 16 << 20;

pub struct BubbleCollector {
    audit: Audit,
    max_gap_ns: u64,
    records: Sorter<Record>,
    /// While records come in order they are walked at once. Otherwise all are sorted first.
    in_order: Option<(Walk, Journal)>,
    launches: LaunchAudit,
    calls: Sorter<HostEvent>,
    /// A graph may hold nothing but copies.
    copies: Sorter<Correlation>,
    domains: HashMap<Name, Domain>,
    /// The user expects graph launches, which is evidence of them where no call speaks against it.
    expects_graphs: bool,
}

/// All records, in order.
enum Records {
    Journal(Journal),
    Sorted(Sorted<Record>),
}

impl Records {
    fn replay(&self, mut consume: impl FnMut(Record) -> io::Result<()>) -> io::Result<()> {
        let mut records = match self {
            Self::Journal(journal) => return journal.replay(consume),
            Self::Sorted(sorted) => sorted.read()?,
        };
        while let Some(record) = records.pop()? {
            consume(record)?;
        }
        Ok(())
    }

    /// Walks them with their calls at hand. Dispatches that share an id without evidence of a graph are launches of their own.
    fn walk(
        &self,
        mut walk: Walk,
        copies: &Sorted<Correlation>,
        join: &mut LaunchJoin,
        expects_graphs: bool,
    ) -> io::Result<Walk> {
        let (mut current, mut launch) = (None, Launch::default());
        let mut copies = copies.read()?;
        self.replay(|record| {
            let correlation = Correlation::new(record.process, record.correlation);
            let has_call = launch.launcher.is_some_and(|event| event.is_call());
            if current.replace(correlation) != Some(correlation) {
                while let Some(copy) = copies.pop_if(|&copy| copy < correlation)? {
                    join.launch(copy, None)?;
                }
                launch = join.launch(correlation, Some(record.start))?;
            } else if !launch.is_graph && (has_call || !expects_graphs) {
                if launch.is_single {
                    join.surplus(correlation, record.start)?;
                }
                walk.close_launch();
            }
            walk.step(&record)
        })?;
        while let Some(copy) = copies.pop()? {
            join.launch(copy, None)?;
        }
        Ok(walk)
    }
}

impl BubbleCollector {
    pub fn new(expected: Expectations) -> Self {
        Self {
            max_gap_ns: expected.max_gap_ns,
            records: Sorter::new(SORT_BYTES),
            in_order: Some((Walk::new(expected.max_gap_ns), Journal::new())),
            launches: LaunchAudit::default(),
            calls: Sorter::new(SORT_BYTES),
            copies: Sorter::new(SORT_BYTES / 4),
            domains: HashMap::default(),
            expects_graphs: expected.kernels.or(expected.iterations).is_some(),
            audit: Audit::new(expected),
        }
    }

    /// The other dispatches are neither counted nor checked, but the time in which they run is not idle.
    pub fn push_selected(
        &mut self,
        batch: &Batch,
        dictionary: &Dictionary,
        is_selected: impl Fn(&Dispatch) -> bool,
    ) -> io::Result<()> {
        self.launches.push(batch, dictionary)?;
        for copy in &batch.copies {
            self.copies.push(Correlation::new(copy.process, copy.correlation))?;
        }
        for region in &batch.regions {
            let may_launch = matches!(region.kind, RegionKind::Api | RegionKind::Marker);
            if may_launch && region.correlation != 0 && region.span.duration().is_some() {
                let domain = || Domain::of(dictionary.text(region.category));
                let domain = *self.domains.entry(region.category).or_insert_with(domain);
                self.calls.push(HostEvent::new(region, domain))?;
            }
        }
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
        let (walked, records) = match self.in_order {
            Some((walk, journal)) => (Some(walk), Records::Journal(journal)),
            None => (None, Records::Sorted(self.records.finish())),
        };
        let has_launches = self.launches.has_launches();
        let (mut walk, lost): (_, Option<Vec<Lost>>) = match walked {
            Some(walk) if self.calls.is_empty() => (walk, None),
            _ => {
                let calls = self.calls.finish();
                let mut join = LaunchJoin::new(self.launches, &calls)?;
                let walk = records.walk(
                    Walk::new(self.max_gap_ns),
                    &self.copies.finish(),
                    &mut join,
                    self.expects_graphs,
                )?;
                (walk, if has_launches { Some(join.finish(dictionary)?) } else { None })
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
        self.audit.judge(&mut bubbles, &walk.alone, lost.as_deref(), dictionary)?;
        bubbles.passed = bubbles.checks.iter().all(|check| check.status != Status::Failed);
        Ok(bubbles)
    }
}
