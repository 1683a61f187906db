//! One pass over the dispatches, launch by launch and in order of start.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io;

use bytemuck::{Pod, Zeroable};
use gfxprof_model::{Dispatch, KernelId, ProcessId};

use super::distribution::Distribution;
use super::period::Stalls;

const WORST_GAPS: usize = 10;
/// A bit of `Record::marked_kernel`.
const UNSELECTED: u32 = 1 << 31;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C, packed(4))]
pub struct Record {
    pub process: ProcessId,
    pub correlation: u64,
    pub start: u64,
    pub id: u64,
    pub end: u64,
    pub marked_kernel: u32,
}

impl Record {
    #[inline]
    pub fn new(dispatch: &Dispatch, selected: bool) -> Self {
        let &Dispatch { process, correlation, span, id, kernel, .. } = dispatch;
        let marked_kernel = if selected { kernel.0 } else { kernel.0 | UNSELECTED };
        Self { process, correlation, start: span.start, id, end: span.end, marked_kernel }
    }

    pub fn kernel(&self) -> KernelId {
        KernelId(self.marked_kernel & !UNSELECTED)
    }
}

#[derive(Clone, Copy)]
pub struct Candidate {
    pub idle: u64,
    pub position: u64,
    pub before: Record,
    pub after: Record,
}

#[derive(Default)]
struct Launch {
    /// Selected dispatches so far, and the first and latest of them.
    size: u64,
    first: Record,
    previous: Record,
    /// The dispatch that ends last, selected or not.
    covering: Record,
    /// Idle time in front of unselected dispatches, which goes to the next selected one, and what it followed.
    carried: Option<(i64, Record)>,
    /// Of the selected dispatches.
    end: u64,
}

pub struct Walk {
    launch: Launch,
    pub gaps: Distribution,
    pub consecutive: Distribution,
    pub stalls: Stalls,
    /// Longest first.
    pub worst: Vec<Candidate>,
    /// What a gap must reach to be among the worst.
    worst_floor: i64,
    pub sizes: BTreeMap<u64, u64>,
    /// By kernel, the dispatches that were a launch on their own.
    pub alone: BTreeMap<KernelId, u64>,
    pub launch_ns: u64,
}

#[inline]
fn difference(later: u64, earlier: u64) -> i64 {
    (i128::from(later) - i128::from(earlier)).clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

impl Walk {
    pub fn new(max_gap_ns: u64) -> Self {
        Self {
            launch: Launch::default(),
            gaps: Distribution::new(),
            consecutive: Distribution::new(),
            stalls: Stalls::new(max_gap_ns),
            worst: Vec::new(),
            worst_floor: 1,
            sizes: BTreeMap::new(),
            alone: BTreeMap::new(),
            launch_ns: 0,
        }
    }

    /// Records come in ascending order, and none has a correlation of 0.
    #[inline]
    pub fn step(&mut self, record: &Record) -> io::Result<()> {
        let covering = self.launch.covering;
        if (covering.process, covering.correlation) != (record.process, record.correlation) {
            self.close_launch();
            self.launch.covering = *record;
        }
        let launch = &mut self.launch;
        let uncovered = difference(record.start, launch.covering.end);
        // What follows a kernel that never ended is unknown.
        let is_measurable = launch.size > 0 && launch.previous.end >= launch.previous.start;
        if record.marked_kernel & UNSELECTED != 0 {
            if is_measurable && uncovered > 0 {
                let (carried, _) = launch.carried.get_or_insert((0, launch.covering));
                *carried = carried.saturating_add(uncovered);
            }
        } else {
            if is_measurable {
                self.measure(uncovered, record)?;
            } else if launch.size == 0 {
                launch.first = *record;
            }
            self.launch.size += 1;
            self.launch.previous = *record;
            self.launch.end = self.launch.end.max(record.end);
        }
        if record.end >= self.launch.covering.end {
            self.launch.covering = *record;
        }
        Ok(())
    }

    #[inline]
    fn measure(&mut self, uncovered: i64, after: &Record) -> io::Result<()> {
        let launch = &mut self.launch;
        let (gap, before) = match launch.carried.take() {
            Some((carried, before)) => (carried.saturating_add(uncovered.max(0)), before),
            None => (uncovered, launch.covering),
        };
        self.gaps.push(gap)?;
        self.consecutive.push(difference(after.start, launch.previous.end))?;
        let position = launch.size;
        self.stalls.push(gap, position);
        if gap >= self.worst_floor {
            self.rank(Candidate { idle: gap as u64, position, before, after: *after });
        }
        Ok(())
    }

    #[cold]
    fn rank(&mut self, gap: Candidate) {
        let key = |gap: &Candidate| (Reverse(gap.idle), gap.after.start);
        self.worst.insert(self.worst.partition_point(|other| key(other) <= key(&gap)), gap);
        self.worst.truncate(WORST_GAPS);
        self.worst_floor = self.worst.get(WORST_GAPS - 1).map_or(1, |least| least.idle as i64);
    }

    pub fn close_launch(&mut self) {
        let Launch { size, first, end, .. } = std::mem::take(&mut self.launch);
        match size {
            0 => return,
            1 => *self.alone.entry(first.kernel()).or_default() += 1,
            _ => self.launch_ns = self.launch_ns.saturating_add(end.saturating_sub(first.start)),
        }
        *self.sizes.entry(size).or_default() += 1;
        self.stalls.close_launch(size);
    }
}
