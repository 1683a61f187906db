//! Checks on each dispatch's own fields. Dispatches are tallied by kernel and queue, and judged once those are known.

use foldhash::HashMap;
use gfxprof_base::NoticeCode;
use gfxprof_model::{Dictionary, Dispatch, KernelId, ProcessId, QueueId};
use gfxprof_report::Check;

use super::expectations::Shape;
use crate::words::count;

/// Faults that only the readers can see.
const BAD_ROW_NOTICES: [NoticeCode; 3] =
    [NoticeCode::UnexpectedKind, NoticeCode::NoStartTime, NoticeCode::RecordSkipped];
const SHAPES: [&str; 2] = ["grid", "workgroup"];
const IDS: [&str; 3] = ["queue id", "kernel id", "correlation id"];

/// The HIP runtime fills and copies memory with kernels of its own, which the program's author does not count.
pub fn is_runtime_kernel(kernel: KernelId, dictionary: &Dictionary) -> bool {
    dictionary.kernel_name(kernel).starts_with("__amd_rocclr_")
}

/// Dispatches that every check judges alike.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Class {
    process: ProcessId,
    kernel: KernelId,
    queue: QueueId,
    is_uncorrelated: bool,
    ends_early: bool,
    is_misshapen: [bool; 2],
}

/// How many there are, and the one with the lowest id.
#[derive(Clone, Copy)]
struct Tally {
    count: u64,
    id: u64,
    shapes: [[u32; 3]; 2],
}

pub struct Fields {
    shapes: [Option<Shape>; 2],
    tallies: Vec<(Class, Tally)>,
    indexes: HashMap<Class, usize>,
    /// Saves a lookup when a kernel repeats.
    latest: usize,
}

impl Fields {
    pub fn new(shapes: [Option<Shape>; 2]) -> Self {
        Self { shapes, tallies: Vec::new(), indexes: HashMap::default(), latest: 0 }
    }

    #[inline]
    pub fn push(&mut self, dispatch: &Dispatch) {
        let &Dispatch { process, kernel, queue, id, span, .. } = dispatch;
        let shapes = [dispatch.grid, dispatch.workgroup];
        let differs = |at: usize| self.shapes[at].is_some_and(|own| own.0 != shapes[at]);
        let class = Class {
            process,
            kernel,
            queue,
            is_uncorrelated: dispatch.correlation == 0,
            ends_early: span.end < span.start,
            is_misshapen: [differs(0), differs(1)],
        };
        if self.tallies.get(self.latest).is_none_or(|(latest, _)| *latest != class) {
            self.latest = *self.indexes.entry(class).or_insert_with(|| {
                self.tallies.push((class, Tally { count: 0, id, shapes }));
                self.tallies.len() - 1
            });
        }
        let (_, tally) = &mut self.tallies[self.latest];
        tally.count += 1;
        if id < tally.id {
            (tally.id, tally.shapes) = (id, shapes);
        }
    }

    fn total(&self, wanted: impl Fn(&Class) -> bool) -> Option<Tally> {
        let chosen =
            || self.tallies.iter().filter(|(class, _)| wanted(class)).map(|(_, tally)| tally);
        let first = chosen().min_by_key(|tally| (tally.id, tally.shapes))?;
        Some(Tally { count: chosen().map(|tally| tally.count).sum(), ..*first })
    }

    pub fn check(&self, dictionary: &Dictionary) -> Vec<Check> {
        let notices = dictionary.notices().into_iter();
        let bad_rows = notices.filter(|notice| BAD_ROW_NOTICES.contains(&notice.code));
        let mut faults: Vec<String> = bad_rows.map(|notice| notice.message).collect();
        let place = |tally: Tally| format!("dispatch {} ({} in all)", tally.id, count(tally.count));

        let is_zero = |class: &Class| {
            let numbers =
                [dictionary.queues[class.queue].number, dictionary.kernels[class.kernel].number];
            [numbers[0] == 0, numbers[1] == 0, class.is_uncorrelated]
        };
        let mut recorded: HashMap<ProcessId, [bool; 3]> = HashMap::default();
        for class in self.indexes.keys() {
            let all = recorded
                .entry(class.process)
                .or_insert_with(|| [dictionary.processes[class.process].promises_ids; 3]);
            // Formats without kernel ids number their queues from 0, and may leave dispatches uncorrelated.
            if !is_zero(class)[1] {
                *all = std::array::from_fn(|field| all[field] || !is_zero(class)[field]);
            }
        }
        for (field, name) in IDS.iter().enumerate() {
            let zeros =
                self.total(|class| recorded[&class.process][field] && is_zero(class)[field]);
            faults.extend(zeros.map(|tally| format!("the {name} is 0 in {}", place(tally))));
        }
        let early = self.total(|class| class.ends_early);
        faults
            .extend(early.map(|tally| format!("the end is before the start in {}", place(tally))));
        let mut checks = vec![match faults.is_empty() {
            true => Check::new("fields", true, "the recorded kinds, ids and times are valid"),
            false => Check::new("fields", false, faults.join("; ")),
        }];

        for (at, name) in SHAPES.into_iter().enumerate() {
            let Some(shape) = self.shapes[at] else { continue };
            let misshapen = self.total(|class| {
                class.is_misshapen[at] && !is_runtime_kernel(class.kernel, dictionary)
            });
            let message = match misshapen {
                None => format!("always {shape}"),
                Some(tally) if tally.shapes[at] == [0; 3] => {
                    format!("expected {shape}, but none is recorded for {}", place(tally))
                }
                Some(tally) => {
                    format!(
                        "expected {shape}, found {} in {}",
                        Shape(tally.shapes[at]),
                        place(tally)
                    )
                }
            };
            checks.push(Check::new(name, misshapen.is_none(), message));
        }
        checks
    }
}
