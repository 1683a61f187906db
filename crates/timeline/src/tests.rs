//! The index's answers against brute force, on seeded synthetic traces.

use fastrand::Rng;
use gfxprof_model::*;

use crate::{Builder, Direction, Found, Timeline, TrackKind, View};

/// Beyond what a double holds exactly.
const EPOCH: u64 = (1 << 60) + 1;
const WHOLE: View = View { from: 0, to: u64::MAX, pixel: 0 };

fn dictionary() -> Dictionary {
    let dictionary = Dictionary::default();
    let process = dictionary.processes.intern((0, String::new()), Process::default);
    dictionary.thread(process, 7);
    dictionary.queue(process, 1);
    dictionary.gpu(process, 2);
    dictionary.counters.intern((process, 0, Name::default()), Counter::default);
    for number in 0..100 {
        let name = dictionary.name(&format!("Kernel_{number}"));
        dictionary.kernels.intern((process, number, name), || Kernel { name, ..Kernel::default() });
    }
    dictionary
}

fn index(dictionary: &Dictionary, batch: &Batch) -> Timeline {
    let mut builder = Builder::new(dictionary);
    builder.push(batch).unwrap();
    builder.finish().unwrap()
}

fn span(start: u64, end: u64) -> Span {
    Span { start: EPOCH + start, end: EPOCH + end }
}

/// Launches of up to 40 kernels, with lengths and gaps of every scale, some overlapping, shuffled.
fn random_trace(random: &mut Rng, launches: u64, dictionary: &Dictionary) -> Batch {
    let (mut batch, mut time, name) = (Batch::default(), 0, dictionary.name("launch"));
    for correlation in 1..=launches {
        batch.regions.push(Region {
            span: span(time, time + 5),
            correlation,
            name,
            ..Region::default()
        });
        for _ in 0..random.u32(1..40) {
            let [gap, length] = [(); 2].map(|()| {
                let bits = if random.u8(..100) == 0 { 16 } else { 6 };
                random.u64(..1 << bits)
            });
            time += gap;
            batch.dispatches.push(Dispatch {
                span: span(time, time + length),
                id: batch.dispatches.len() as u64 + 1,
                correlation,
                kernel: KernelId(random.u32(..100)),
                ..Dispatch::default()
            });
            time += if random.u8(..20) == 0 { 0 } else { length };
        }
    }
    random.shuffle(&mut batch.dispatches);
    batch
}

fn all_events(timeline: &Timeline) -> Vec<Found> {
    let mut events: Vec<_> =
        (0..timeline.event_count()).map(|id| timeline.event(id).unwrap().unwrap().0).collect();
    events.sort_by_key(|event| (event.start, event.id));
    events
}

#[test]
fn merged_pieces_account_for_every_event_and_hide_nothing_wider_than_a_pixel() {
    let (mut random, dictionary) = (Rng::with_seed(1), dictionary());
    for launches in [1, 4, 60, 500] {
        let batch = random_trace(&mut random, launches, &dictionary);
        let timeline = index(&dictionary, &batch);
        let events = all_events(&timeline);
        let mut given: Vec<_> = batch.spans().map(|span| (span.start, span.end)).collect();
        let mut kept: Vec<_> =
            events.iter().map(|event| (EPOCH + event.start, EPOCH + event.end)).collect();
        given.sort();
        kept.sort();
        assert_eq!(kept, given);

        for row in 0..timeline.row_count() {
            let own: Vec<_> = events.iter().filter(|event| event.row == row).collect();
            assert!(own.windows(2).all(|pair| pair[0].end <= pair[1].start));
            for _ in 0..30 {
                let (from, scale) = (random.u64(..timeline.duration), random.u32(..22));
                let (to, pixel) = (random.u64(from..=timeline.duration), random.u64(..1 << scale));
                let shown: Vec<_> =
                    own.iter().filter(|event| event.start <= to && event.end >= from).collect();
                let (mut rest, pieces) =
                    (&shown[..], timeline.pieces(row, View { from, to, pixel }).unwrap());
                assert!(pixel == 0 || pieces.len() as u64 <= 2 * (to - from) / pixel + 4);
                for piece in pieces {
                    let held = rest.split_off(..piece.count as usize).unwrap();
                    assert_eq!((piece.start, piece.end), (held[0].start, held[held.len() - 1].end));
                    let lengths = || held.iter().map(|event| event.end - event.start);
                    assert_eq!(piece.busy, lengths().sum::<u64>());
                    assert_eq!(piece.id, (held.len() == 1).then_some(held[0].id));
                    assert!(held.len() == 1 || lengths().all(|length| length < pixel));
                    assert!(held.windows(2).all(|pair| pair[1].start - pair[0].end < pixel));
                }
                assert!(rest.is_empty());
            }
        }
        let busy: u64 = batch.dispatches.iter().filter_map(|event| event.span.duration()).sum();
        let drawn = timeline.overview(50).unwrap().gpu.iter().sum::<f32>() / 50.0;
        assert!((f64::from(drawn) * timeline.duration as f64 / busy as f64 - 1.0).abs() < 1e-3);
    }
}

#[test]
fn search_steps_through_the_matches_in_order_and_wraps() {
    let (mut random, dictionary) = (Rng::with_seed(2), dictionary());
    let timeline = index(&dictionary, &random_trace(&mut random, 300, &dictionary));
    let mut expected = all_events(&timeline);
    expected.retain(|event| timeline.label(event.name) == "Kernel_42");
    let matches = timeline.matches("kernel_42");
    assert_eq!(matches.events, expected.len() as u64);
    for (&this, &next) in expected.iter().zip(expected.iter().cycle().skip(1)) {
        let step = |direction, from: Found| {
            timeline.search(&matches, direction, (from.start, from.id)).unwrap()
        };
        assert_eq!(step(Direction::Next, this), Some(next));
        assert_eq!(step(Direction::Previous, next), Some(this));
    }
    assert_eq!(
        timeline.search(&timeline.matches("absent"), Direction::Next, (0, 0)).unwrap(),
        None
    );
}

#[test]
fn links_lead_from_a_launch_to_its_kernels_and_back() {
    let (mut random, dictionary) = (Rng::with_seed(3), dictionary());
    let batch = random_trace(&mut random, 250, &dictionary);
    let timeline = index(&dictionary, &batch);
    let calls =
        all_events(&timeline).into_iter().filter(|event| timeline.label(event.name) == "launch");
    for (correlation, call) in (1..).zip(calls) {
        let launched = batch.dispatches.iter().filter(|event| event.correlation == correlation);
        let mut starts: Vec<_> = launched.map(|event| event.span.start - EPOCH).collect();
        starts.sort();
        let links = timeline.links(call.id, 8).unwrap();
        assert_eq!(links.count, starts.len() as u64);
        starts.truncate(8);
        assert_eq!(links.events.iter().map(|event| event.start).collect::<Vec<_>>(), starts);
        assert_eq!(timeline.links(links.events[0].id, 8).unwrap().events, [call]);
    }
}

#[test]
fn regions_nest_frames_join_and_readings_hold() {
    let dictionary = dictionary();
    let region = |kind, name, depth, span| Region {
        kind,
        name: dictionary.name(name),
        depth,
        span,
        ..Region::default()
    };
    let mut batch = Batch::default();
    batch.regions.push(region(RegionKind::Api, "call", 0, span(0, 10)));
    batch.push_argument(0, dictionary.name("size"), Name::default(), "<b>4");
    batch.regions.extend([
        region(RegionKind::Marker, "step", 0, span(0, 10)),
        region(RegionKind::Api, "hung", 0, Span { start: EPOCH + 12, end: 0 }),
    ]);
    for (start, caller) in [(0, "main"), (10, "main"), (20, "other")] {
        let frame = |name, depth| region(RegionKind::Frame, name, depth, span(start, start + 10));
        batch.regions.extend([frame("leaf", 1), frame(caller, 0)]);
    }
    let sample = |(time, value)| Sample { time: EPOCH + time, value, ..Sample::default() };
    batch.samples.extend([(9, -1.0), (2, 5.0), (4, f64::NAN)].map(sample));

    let timeline = index(&dictionary, &batch);
    let kinds: Vec<_> = timeline.tracks.iter().map(|track| (track.kind, track.rows)).collect();
    assert_eq!(kinds, [(TrackKind::Thread, 2), (TrackKind::Stack, 2), (TrackKind::Counter, 1)]);
    let pieces = |track: usize, depth| {
        timeline.pieces(timeline.tracks[track].first_row + depth, WHOLE).unwrap()
    };
    let row = |track, depth| -> Vec<_> {
        pieces(track, depth)
            .iter()
            .map(|piece| (timeline.label(piece.name), piece.start, piece.end))
            .collect()
    };
    assert_eq!(row(0, 0), [("step", 0, 10), ("hung", 12, 12)]);
    assert_eq!(row(0, 1), [("call", 0, 10)]);
    assert_eq!(row(1, 0), [("main", 0, 20), ("other", 20, 30)]);
    assert_eq!(row(1, 1), [("leaf", 0, 20), ("leaf", 20, 30)]);
    assert_eq!(row(2, 0), [("", 2, 9), ("", 9, 9)]);
    assert_eq!(timeline.tracks[2].values, Some([-1.0, 5.0]));
    let facts = |depth, index: usize| {
        timeline.event(pieces(0, depth)[index].id.unwrap()).unwrap().unwrap().1
    };
    assert_eq!(facts(1, 0), [("size".into(), "<b>4".into())]);
    assert_eq!(facts(0, 1)[0].0, "Unfinished");
}

#[test]
fn an_empty_trace_has_no_tracks() {
    let timeline = index(&dictionary(), &Batch::default());
    assert_eq!((timeline.tracks.len(), timeline.duration), (0, 0));
    assert_eq!(timeline.event(0).unwrap(), None);
}

#[test]
fn a_counter_is_named_by_its_thread_only_if_several_have_it() {
    let (dictionary, process) = (dictionary(), ProcessId(0));
    let name = dictionary.name("faults");
    let faults = || Counter { name: "faults".into(), ..Counter::default() };
    let counter = dictionary.counters.intern((process, 1, name), faults);
    let names = |threads: &[u64]| {
        let thread = |&tid| Some(dictionary.thread(process, tid));
        let sample = |tid| Sample { counter, thread: thread(tid), ..Sample::default() };
        let batch = Batch { samples: threads.iter().map(sample).collect(), ..Batch::default() };
        Vec::from_iter(index(&dictionary, &batch).tracks.into_iter().map(|track| track.name))
    };
    assert_eq!(names(&[7]), ["faults"]);
    assert_eq!(names(&[8, 7]), ["faults: Thread 7", "faults: Thread 8"]);
}

#[test]
fn work_links_to_its_call_or_without_one_to_its_marker() {
    let dictionary = dictionary();
    let mut batch = random_trace(&mut Rng::with_seed(3), 250, &dictionary);
    let work = batch.dispatches[0];
    let call = *batch.regions.iter().find(|region| region.correlation == work.correlation).unwrap();
    let marker = Region { kind: RegionKind::Marker, name: dictionary.name("step"), ..call };
    batch.dispatches.truncate(1);
    for (regions, expected) in [(vec![marker, call], "launch"), (vec![marker], "step")] {
        batch.regions = regions;
        let timeline = index(&dictionary, &batch);
        let kernel = timeline
            .work_starting(work.span.start - timeline.origin, Some(work.id))
            .unwrap()
            .unwrap();
        let launchers = timeline.links(kernel.id, 8).unwrap().events;
        assert_eq!(
            Vec::from_iter(launchers.iter().map(|event| timeline.label(event.name))),
            [expected]
        );
        assert_eq!(timeline.links(launchers[0].id, 8).unwrap().events, [kernel]);
    }
}
