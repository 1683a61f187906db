//! Synthetic traces, built field by field.

use std::io::Write;

use flate2::write::ZlibEncoder;
use gfxprof_base::Progress;
use gfxprof_model::{RegionKind, Wants};

use crate::Trace;
use crate::events::testing::{Folder, Read};

const PROCESS: u64 = 0xabcd_0000_0000_0000;
const THREAD: u64 = 1;
const QUEUE: u64 = 2;

fn varint(value: u64) -> Vec<u8> {
    if value < 0x80 {
        vec![value as u8]
    } else {
        [vec![value as u8 | 0x80], varint(value >> 7)].concat()
    }
}

fn uint(field: u64, value: u64) -> Vec<u8> {
    [varint(field << 3), varint(value)].concat()
}

fn fixed(field: u64, value: u64) -> Vec<u8> {
    [varint(field << 3 | 1), value.to_le_bytes().to_vec()].concat()
}

fn bytes(field: u64, bytes: impl AsRef<[u8]>) -> Vec<u8> {
    [&varint(field << 3 | 2), &varint(bytes.as_ref().len() as u64), bytes.as_ref()].concat()
}

fn message(field: u64, fields: &[Vec<u8>]) -> Vec<u8> {
    bytes(field, fields.concat())
}

fn packet(sequence: u64, fields: &[Vec<u8>]) -> Vec<u8> {
    message(1, &[uint(10, sequence), fields.concat()])
}

fn track(uuid: u64, fields: &[Vec<u8>]) -> Vec<u8> {
    packet(1, &[message(60, &[uint(1, uuid), uint(5, PROCESS), fields.concat()])])
}

/// A process with a thread and a queue.
fn start() -> Vec<u8> {
    let process = message(3, &[uint(1, 40), bytes(2, "./app"), bytes(2, "--token=secret")]);
    [
        packet(1, &[message(60, &[uint(1, PROCESS), process])]),
        track(THREAD, &[message(4, &[uint(1, 40), uint(2, 41)])]),
        track(QUEUE, &[bytes(2, "GPU Kernel Dispatch [3] Queue 2")]),
    ]
    .concat()
}

fn event(sequence: u64, time: u64, kind: u64, track: u64, more: &[Vec<u8>]) -> Vec<u8> {
    packet(
        sequence,
        &[uint(8, time), message(11, &[uint(9, kind), uint(11, track), more.concat()])],
    )
}

fn begin(time: u64, track: u64, category: &str, name: &str, more: &[Vec<u8>]) -> Vec<u8> {
    event(1, time, 1, track, &[bytes(22, category), bytes(23, name), more.concat()])
}

fn end(time: u64, track: u64) -> Vec<u8> {
    event(1, time, 2, track, &[])
}

fn kernel(name: &str, start: u64, stop: u64) -> Vec<u8> {
    [begin(start, QUEUE, "kernel_dispatch", name, &[]), end(stop, QUEUE)].concat()
}

fn folder(packets: &[Vec<u8>]) -> Folder {
    let folder = Folder::of(&[]);
    std::fs::write(folder.path("t.proto"), [start(), packets.concat()].concat()).unwrap();
    folder
}

fn read(packets: &[Vec<u8>]) -> Read {
    folder(packets).read("").unwrap()
}

fn regions(read: &Read) -> Vec<(&str, u64, u64, u16)> {
    let regions = read.events.regions.iter();
    regions
        .map(|it| (read.dictionary.text(it.name), it.span.start, it.span.end, it.depth))
        .collect()
}

#[test]
fn a_flow_ties_a_kernel_to_its_call_and_a_track_names_its_gpu() {
    let flow = fixed(47, PROCESS ^ 7);
    let grid = message(4, &[bytes(10, "grid_size"), bytes(6, "(512,2,1)")]);
    let waves = message(4, &[bytes(10, "SQ_WAVES"), fixed(5, 16f64.to_bits())]);
    let read = read(&[
        begin(10, THREAD, "rocm_hip_api", "hipLaunchKernel", std::slice::from_ref(&flow)),
        end(20, THREAD),
        begin(30, QUEUE, "rocm_kernel_dispatch", "scale", &[flow, grid, waves]),
        end(80, QUEUE),
    ]);
    let (call, dispatch, all) =
        (read.events.regions[0], read.events.dispatches[0], &read.dictionary);
    assert_eq!(read.dispatches(), [("scale", 1, 30, 80)]);
    assert_eq!((call.kind, call.correlation, dispatch.correlation), (RegionKind::Api, 7, 7));
    assert_eq!((all.agents[dispatch.agent].number, all.queues[dispatch.queue].number), (3, 2));
    assert_eq!((dispatch.grid, all.threads[call.thread].tid), ([512, 2, 1], 41));
    assert_eq!(all.processes[call.process].command, "./app");
    assert_eq!(read.counter_values(), [(1, "SQ_WAVES", 16.0)]);
}

#[test]
fn names_are_interned_by_sequence_and_times_may_be_differences_on_another_clock() {
    let intern = |name| message(12, &[message(2, &[uint(1, 1), bytes(2, name)])]);
    let clocks = [
        message(1, &[uint(1, 6), uint(2, 5000)]),
        message(1, &[uint(1, 64), uint(2, 2), uint(3, 1), uint(4, 1000)]),
    ];
    let defaults = message(59, &[uint(58, 64), message(11, &[uint(11, THREAD)])]);
    let by_default =
        |time, kind| packet(2, &[uint(8, time), message(11, &[uint(9, kind), uint(10, 1)])]);
    let read = read(&[
        packet(2, &[uint(13, 1), defaults, message(6, &clocks), intern("late")]),
        packet(1, &[intern("early")]),
        by_default(1, 1),
        event(1, 10, 3, THREAD, &[uint(10, 1)]),
        by_default(3, 2),
        packet(1, &[uint(13, 1)]),
        event(1, 20, 3, THREAD, &[uint(10, 1)]),
    ]);
    assert_eq!(
        regions(&read),
        [("early", 10, 10, 0), ("late", 6000, 9000, 0), ("(unknown name 1)", 20, 20, 0)]
    );
    assert_eq!(read.notices(), ["name-missing"]);
}

#[test]
fn another_thread_may_end_a_slice_and_some_never_end() {
    let read = read(&[
        event(2, 90, 2, THREAD, &[]),
        begin(5, THREAD, "host", "outer", &[]),
        begin(10, THREAD, "host", "inner", &[]),
    ]);
    assert_eq!(regions(&read), [("inner", 10, 90, 0), ("outer", 5, 0, 0)]);
}

#[test]
fn frames_are_numbered_from_the_outermost_whichever_ends_first() {
    let frame = |time, name| begin(time, 9, "timer_sampling", name, &[]);
    let read = read(&[
        track(9, &[bytes(2, "Thread 0 (S) 41")]),
        frame(10, "samples [rocprof-sys]"),
        [frame(10, "main"), end(20, 9), frame(10, "solve"), end(20, 9)].concat(),
        [frame(20, "main"), frame(20, "save"), end(30, 9), end(30, 9)].concat(),
        end(30, 9),
    ]);
    let expected =
        [("main", 10, 20, 0), ("solve", 10, 20, 1), ("main", 20, 30, 0), ("save", 20, 30, 1)];
    assert_eq!(regions(&read), expected);
    assert_eq!(read.dictionary.threads[read.events.regions[0].thread].tid, 41);
}

#[test]
fn readings_are_scaled_and_a_missing_sensor_gives_none() {
    let reading = |track, value| event(1, 10, 4, track, &[uint(30, value)]);
    let folder = folder(&[
        track(7, &[bytes(2, "COPY BYTES"), message(8, &[uint(3, 3), uint(4, 1024), uint(5, 1)])]),
        track(8, &[bytes(2, "GPU Power"), message(8, &[bytes(6, "watts")])]),
        [reading(7, 2), reading(7, 1), reading(8, 65535), reading(8, 300)].concat(),
    ]);
    let (trace, mut values) = (Trace::open(&[folder.path("t.proto")]).unwrap(), Vec::new());
    let scanned = trace.scan(Wants::ALL, &Progress::default(), |batch| {
        values.extend(batch.samples.iter().map(|sample| sample.value));
        Ok(())
    });
    scanned.unwrap();
    assert_eq!(values, [2048.0, 3072.0, 300.0]);
    assert!(trace.dictionary.notices()[0].message.contains("readings of GPU Power"));
}

#[test]
fn a_gpu_that_kernels_and_copies_number_differently_is_one() {
    let read = read(&[
        track(9, &[bytes(2, "GPU Memory Copy to Agent [5] Thread 0")]),
        kernel("a", 10, 20),
        begin(30, 9, "rocm_memory_copy", "MEMORY_COPY_HOST_TO_DEVICE", &[]),
        end(40, 9),
    ]);
    let gpu = read.events.dispatches[0].agent;
    assert_eq!(
        (read.events.copies[0].destination, read.dictionary.agents[gpu].number),
        (Some(gpu), 5)
    );
}

#[test]
fn a_zero_byte_between_packets_is_no_damage() {
    let read = read(&[kernel("a", 10, 20), vec![0], kernel("b", 30, 40)]);
    assert_eq!((read.dispatches().len(), read.notices().len()), (2, 0));
}

#[test]
fn compressed_packets_are_read() {
    let mut deflated = ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    deflated.write_all(&[start(), kernel("a", 10, 20)].concat()).unwrap();
    let folder = Folder::of(&[]);
    std::fs::write(folder.path("t.pftrace"), message(1, &[bytes(50, deflated.finish().unwrap())]))
        .unwrap();
    assert_eq!(folder.read("").unwrap().dispatches(), [("a", 1, 10, 20)]);
}

#[test]
fn damage_costs_only_the_packets_that_it_touches() {
    let mut last = kernel("c", 50, 60);
    last.truncate(last.len() - 2);
    let overflow = packet(1, &[message(35, &[message(1, &[uint(18, 4)])])]);
    let read = read(&[kernel("a", 10, 20), vec![0xff; 300], kernel("b", 30, 40), overflow, last]);
    assert_eq!(read.dispatches(), [("a", 1, 10, 20), ("b", 2, 30, 40), ("c", 3, 50, 0)]);
    assert_eq!(read.notices()[..3], ["record-skipped", "file-cut", "kernels-lost"]);
}

#[test]
fn no_changed_byte_makes_the_reader_panic() {
    let grid = message(4, &[bytes(10, "grid_size"), bytes(6, "(512,2,1)")]);
    let whole =
        [start(), begin(30, QUEUE, "kernel_dispatch", "k", &[grid]), end(80, QUEUE)].concat();
    let (folder, mut readable) = (Folder::of(&[]), 0);
    for (at, byte) in (0..whole.len()).flat_map(|at| [(at, 0x00), (at, 0x7f), (at, 0xff)]) {
        let mut changed = whole.clone();
        changed[at] = byte;
        std::fs::write(folder.path("t.proto"), changed).unwrap();
        readable += usize::from(folder.read("t.proto").is_ok());
    }
    assert!(readable > 2 * whole.len());
}

#[test]
fn a_protobuf_schema_is_no_trace() {
    let folder = Folder::of(&[("api.proto", "\nsyntax = \"proto3\";\n")]);
    assert!(folder.error("").contains("holds no trace"));
    assert!(folder.error("api.proto").ends_with("not a Perfetto trace"));
}
