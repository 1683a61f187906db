//! Summaries of timelines that are small enough to check by hand.

use gfxprof_base::NoticeCode;
use gfxprof_model::*;
use gfxprof_model::{RankNumber, Standing};

use crate::collect::Collector;
use crate::part::Part;
use crate::summary::Merger;
use crate::{Gpu, Group, Summary};

struct Timeline {
    dictionary: Dictionary,
    batch: Batch,
    process: ProcessId,
}

impl Timeline {
    fn new() -> Self {
        let dictionary = Dictionary::default();
        let process = dictionary.processes.intern((0, String::new()), Process::default);
        Self { dictionary, batch: Batch::default(), process }
    }

    fn kernel(mut self, name: &str, queue: u64, correlation: u64, start: u64, end: u64) -> Self {
        let (dictionary, process) = (&self.dictionary, self.process);
        let name = dictionary.name(name);
        self.batch.dispatches.push(Dispatch {
            span: Span { start, end },
            correlation,
            process,
            kernel: dictionary
                .kernels
                .intern((process, 0, name), || Kernel { name, ..Kernel::default() }),
            agent: dictionary.gpu(process, 0),
            queue: dictionary.queue(process, queue),
            ..Dispatch::default()
        });
        self
    }

    fn region(
        mut self,
        category: &str,
        name: &str,
        tid: u64,
        correlation: u64,
        start: u64,
        end: u64,
    ) -> Self {
        self.batch.regions.push(Region {
            span: Span { start, end },
            correlation,
            process: self.process,
            thread: self.dictionary.thread(self.process, tid),
            kind: Domain::of(category).region_kind(),
            category: self.dictionary.name(category),
            name: self.dictionary.name(name),
            ..Region::default()
        });
        self
    }

    /// A call of 5 ns on thread 1, and its kernel.
    fn launch(self, correlation: u64, called: u64, start: u64, end: u64) -> Self {
        self.region("HIP_API", "hipLaunchKernel", 1, correlation, called, called + 5).kernel(
            "k",
            1,
            correlation,
            start,
            end,
        )
    }

    fn summary(self) -> Summary {
        let (mut collector, mut merger) = (Collector::default(), Merger::new(true));
        collector.push(&self.batch, &self.dictionary).unwrap();
        let numbered = |rank| Some(RankNumber { rank, standing: Standing::Presumed });
        let ranks = Vec::from_iter((0..self.dictionary.processes.count() as u32).map(numbered));
        merger.add(Part::new(collector, &self.dictionary, &ranks, 2).unwrap());
        merger.finish(None)
    }
}

fn notice(summary: &Summary, code: NoticeCode) -> &str {
    &summary
        .notices
        .iter()
        .find(|notice| notice.code == code)
        .unwrap_or_else(|| panic!("{:?}", summary.notices))
        .message
}

#[test]
fn busy_time_is_a_union_and_overlaps_are_counted() {
    let summary = Timeline::new()
        .kernel("a", 1, 0, 0, 100)
        .kernel("a", 1, 0, 73, 200)
        .kernel("a", 1, 0, 80, 90)
        .summary();
    assert_eq!(
        (summary.gpus[0].busy_ns, summary.gpus[0].idle_ns, summary.ranks[0].busy_ns),
        (200, Some(0), 200)
    );
    assert_eq!(summary.entries[0].stats.total, 237);
    assert!(
        notice(&summary, NoticeCode::OverlappingKernels)
            .starts_with("2 kernel(s) overlap an earlier one on the same queue, by up to 27 ns")
    );
}

#[test]
fn busy_time_equals_a_count_of_nanoseconds() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let spans: Vec<(u64, u64)> = (0..random.usize(1..20))
            .map(|_| (random.u64(1..300), random.u64(..30)))
            .map(|(start, length)| (start, start + length))
            .collect();
        let summary = spans
            .iter()
            .fold(Timeline::new(), |timeline, &(start, end)| {
                timeline.kernel("k", start % 3, 0, start, end)
            })
            .summary();
        let Gpu { busy_ns, idle_ns, start_ns, end_ns, .. } = summary.gpus[0];
        assert_eq!(
            busy_ns,
            (0..400)
                .filter(|time| spans.iter().any(|(start, end)| (start..end).contains(&time)))
                .count() as u64
        );
        assert_eq!(busy_ns + idle_ns.unwrap(), end_ns - start_ns);
    }
}

#[test]
fn an_overrun_gets_raw_and_clipped_totals() {
    let ms = 1_000_000;
    let launch = |timeline: Timeline, n| {
        timeline.kernel("attention", 1, 0, n * ms, if n == 10 { 1610 * ms } else { (n + 1) * ms })
    };
    let summary = (0..80).fold(Timeline::new(), launch).summary();
    assert!(
        notice(&summary, NoticeCode::KernelOverrun).ends_with(
            "1.679 s as recorded, and 80 ms if each launch is clipped at the next start"
        )
    );
}

#[test]
fn gaps_name_what_the_launching_thread_did() {
    let timeline = Timeline::new()
        .launch(1, 10, 20, 100)
        .launch(3, 900, 1000, 1100)
        .launch(4, 910, 1110, 1200)
        .launch(5, 920, 1205, 1300);
    let timeline = timeline.region("HIP_API", "hipMalloc", 1, 2, 150, 850).region(
        "HSA_CORE_API",
        "hsa_memory_allocate",
        1,
        9,
        160,
        840,
    );
    let summary = timeline.region("HIP_API", "hipDeviceSynchronize", 2, 8, 0, 2000).summary();
    let gpu = &summary.gpus[0];
    assert_eq!(
        gpu.gaps.iter().map(|gap| (gap.duration_ns, gap.launched_after_ns)).collect::<Vec<_>>(),
        [(900, Some(800)), (10, Some(-190))]
    );
    let host: Vec<_> = gpu.gaps[0]
        .host
        .iter()
        .map(|activity| (activity.name.as_str(), activity.overlap_ns))
        .collect();
    assert_eq!(host, [("hipMalloc", 700), ("hipLaunchKernel", 15)]);
    assert_eq!((gpu.idle_ns, gpu.idle_before_launch_ns), (Some(915), Some(800)));
    let latency = gpu.launch_latency.unwrap();
    assert_eq!(
        (latency.launches, latency.min_ns, latency.median_ns, latency.max_ns),
        (4, 10, 200, 285)
    );
}

#[test]
fn a_marker_has_the_gpu_time_launched_under_it() {
    let marker = |timeline: Timeline, (name, tid, start, end)| {
        timeline.region("MARKER_CORE_API", name, tid, 0, start, end)
    };
    let markers = [
        ("step", 1, 5, 100),
        ("step", 1, 8, 30),
        ("inner", 1, 40, 60),
        ("other thread", 2, 0, 999),
        ("late", 1, 500, 600),
    ];
    let timeline = markers.into_iter().fold(Timeline::new(), marker);
    let summary = timeline
        .launch(1, 10, 500, 501)
        .launch(2, 50, 510, 530)
        .kernel("k", 1, 2, 530, 830)
        .launch(3, 200, 900, 4900)
        .summary();
    let launched =
        |name: &str| summary.entries.iter().find(|entry| entry.name == name).unwrap().launched;
    assert_eq!(
        ["step", "inner", "other thread", "late"].map(launched),
        [(3, 321), (2, 320), (0, 0), (0, 0)].map(Some)
    );
    assert_eq!(summary.gpus[0].launch_latency.unwrap().launches, 3);
}

#[test]
fn without_calls_a_marker_has_no_gpu_time() {
    let summary = Timeline::new()
        .region("MARKER_API", "step", 1, 1, 0, 100)
        .kernel("k", 1, 2, 10, 20)
        .summary();
    assert_eq!(summary.group(Group::Regions(Domain::Marker))[0].launched, None);
}

#[test]
fn stack_samples_and_unfinished_events_stay_out_of_totals() {
    let summary = Timeline::new()
        .region("timer_sampling", "main", 1, 0, 0, 900)
        .kernel("k", 1, 0, 10, 20)
        .kernel("k", 1, 0, 30, 0)
        .summary();
    assert_eq!(
        summary
            .entries
            .iter()
            .map(|entry| (entry.stats.calls, entry.stats.total))
            .collect::<Vec<_>>(),
        [(1, 10)]
    );
    assert!(notice(&summary, NoticeCode::UnfinishedEvents).starts_with("1 event(s)"));
}

#[test]
fn clocks_that_disagree_are_reported_with_their_offset() {
    let days = 3 * 86_400_000_000_000;
    assert!(
        notice(&Timeline::new().launch(1, days, 0, 10).summary(), NoticeCode::ClockOffset)
            .contains("259,200 s")
    );
    assert!(
        notice(
            &Timeline::new().launch(1, 1, days + 1, days + 10).summary(),
            NoticeCode::ClockOffset
        )
        .contains("259,200 s")
    );
}

#[test]
fn the_deviation_is_that_of_a_sample() {
    let long = 1 << 50;
    let summary = [10, 20, 30]
        .into_iter()
        .fold(Timeline::new(), |timeline, extra| timeline.kernel("k", extra, 0, 0, long + extra))
        .summary();
    assert_eq!(summary.entries[0].stats.deviation(), Some(10.0));
}

fn findings(timeline: Timeline) -> Vec<(&'static str, f64)> {
    timeline
        .summary()
        .findings
        .iter()
        .map(|finding| (finding.rule, finding.saving_ns.unwrap()))
        .collect()
}

#[test]
fn a_gpu_that_waits_for_each_launch_is_launch_bound_and_one_with_a_backlog_is_not() {
    let launches = |count, called: fn(u64) -> u64| {
        (1..=count).fold(Timeline::new(), |timeline, n| {
            timeline.launch(n, called(n), 1000 * n + 20, 1000 * n + 120)
        })
    };
    assert_eq!(findings(launches(21, |n| 1000 * n)), [("launch-bound", 20.0 * 900.0)]);
    assert_eq!(findings(launches(21, |n| 10 * n)), []);
    assert_eq!(findings(launches(5, |n| 1000 * n)), []);
}

#[test]
fn only_gaps_inside_one_launch_are_graph_bubbles() {
    let graph = |correlations: [u64; 3]| {
        let kernels = correlations.into_iter().zip([(100, 200), (250, 300), (900, 1000)]);
        kernels.fold(Timeline::new(), |timeline, (correlation, (start, end))| {
            timeline.kernel("k", 1, correlation, start, end)
        })
    };
    assert_eq!(findings(graph([7, 7, 8])), [("graph-bubbles", 50.0)]);
    assert_eq!(findings(graph([0, 0, 0])), []);
    assert_eq!(findings(graph([7, 7, 7]).region("MARKER_CORE_API", "step", 1, 7, 1, 1000)), []);
}

#[test]
fn a_copy_blocks_if_its_call_outlasts_it() {
    let copy = |call_end| {
        Timeline::new()
            .region("HIP_API", "hipMemcpy", 1, 1, 10, call_end)
            .kernel("copy", 1, 1, 50, 450)
    };
    assert_eq!(findings(copy(500)), [("blocking-copies", 400.0)]);
    assert_eq!(findings(copy(60)), []);
}

#[test]
fn samples_count_for_their_innermost_function_and_recursion_once() {
    let mut timeline =
        Timeline::new().region("timer_sampling", "samples [rocprof-sys]", 1, 0, 0, 40);
    let samples: [&[&str]; 4] =
        [&["main", "solve", "solve"], &["main", "solve"], &["main", "read"], &["main"]];
    for (start, stack) in (0..).step_by(10).zip(samples) {
        for (depth, name) in stack.iter().enumerate().rev() {
            timeline = timeline.region("timer_sampling", name, 1, 0, start, start + 10);
            timeline.batch.regions.last_mut().unwrap().depth = depth as u16;
        }
    }
    let summary = timeline.summary();
    let stacks = &summary.stacks;
    assert!(summary.entries.is_empty() && (stacks.samples, stacks.total_ns) == (4, 40));
    let functions: Vec<_> = stacks
        .functions
        .iter()
        .map(|function| (&*function.name, function.self_ns, function.total_ns))
        .collect();
    assert_eq!(functions, [("solve", 20, 20), ("main", 10, 40), ("read", 10, 10)]);
    let flame: Vec<_> = stacks
        .flame
        .iter()
        .map(|call| (call.function, call.depth, call.offset_ns, call.total_ns))
        .collect();
    assert_eq!(flame, [(1, 0, 0, 40), (0, 1, 0, 20), (2, 1, 20, 10), (0, 2, 0, 10)]);
}
