use bytemuck::Pod;
use gfxprof_base::{Sorted, Sorter};
use gfxprof_model::RegionKind::{Api, Host, Marker};
use gfxprof_model::{Domain, Name, ProcessId, Region, Span, ThreadId};

use crate::{Change, Correlation, HostEvent, Launchers, Range, RangeStack, ThreadTime};

/// The sorter has so little memory that it uses the disk.
fn sorted<T: Pod + Ord>(records: impl IntoIterator<Item = T>) -> Sorted<T> {
    let mut sorter = Sorter::new(256);
    records.into_iter().for_each(|record| sorter.push(record).unwrap());
    sorter.finish()
}

#[test]
fn the_launcher_is_the_first_call_or_else_the_innermost_marker() {
    let regions = [
        (0, 0, Api, 1),
        (0, 1, Marker, 5),
        (0, 1, Api, 20),
        (0, 1, Api, 10),
        (0, 2, Marker, 30),
        (0, 2, Marker, 40),
        (0, 3, Host, 50),
        (1, 4, Api, 60),
    ];
    let events = sorted(regions.map(|(process, correlation, kind, start)| {
        let (process, span) = (ProcessId(process), Span { start, end: 100 });
        HostEvent::new(
            &Region { process, correlation, kind, span, ..Region::default() },
            Domain::Hip,
        )
    }));
    let mut launchers = Launchers::new(&events).unwrap();
    let starts =
        [(0, 0), (0, 1), (0, 1), (0, 2), (0, 3), (0, 4), (1, 0), (1, 4)].map(|(process, id)| {
            launchers
                .find(Correlation::new(ProcessId(process), id))
                .unwrap()
                .map(|event| event.start)
        });
    assert_eq!(starts, [None, Some(10), Some(10), Some(40), None, None, None, Some(60)]);
}

#[test]
fn the_stack_holds_the_ranges_around_each_moment_outermost_first() {
    let mut random = fastrand::Rng::with_seed(1);
    let region = |name| {
        let start = random.u64(1..500);
        let end = if name % 50 == 0 { 0 } else { start + random.u64(..60) };
        let (thread, span) = (ThreadId(random.u32(..3)), Span { start, end });
        Region { thread, span, name: Name(name), kind: Marker, ..Region::default() }
    };
    let mut regions: Vec<Region> = (0..400).map(region).collect();
    let ranges = sorted(regions.iter().map(Range::new));
    let end = |region: &Region| if region.span.end == 0 { u64::MAX } else { region.span.end };
    regions.sort_by_key(|region| (region.span.start, !end(region), region.name));

    let (mut stack, mut depth) = (RangeStack::new(&ranges).unwrap(), 0);
    for thread in (0..3).map(ThreadId) {
        for time in (0..600).step_by(7) {
            let follow = |change| match change {
                Change::Entered(_) => depth += 1,
                Change::Left(_) => depth -= 1,
            };
            stack.advance(ThreadTime::new(thread, time), follow).unwrap();
            let expected: Vec<Name> = regions
                .iter()
                .filter(|it| it.thread == thread && (it.span.start..end(it)).contains(&time))
                .map(|region| region.name)
                .collect();
            assert_eq!(Vec::from_iter(stack.ranges().map(|range| range.name)), expected);
            assert_eq!(depth, expected.len());
            assert!(stack.ranges().all(|range| range.is(Marker)));
        }
    }
    stack.advance(ThreadTime::END, drop).unwrap();
    assert_eq!(stack.ranges().count(), 0);
}
