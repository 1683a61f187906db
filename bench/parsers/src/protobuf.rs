//! The protobuf writer against prost, whose messages are reused so that it allocates nothing.

use std::hint::black_box;

use prost::Message as _;

use crate::measure::compare;

#[allow(dead_code)]
#[path = "../../../crates/export/src/perfetto/proto.rs"]
mod proto;

use proto::{Message, annotation, event, packet};

const SLICES: u64 = 500_000;
const ANNOTATIONS: usize = 12;

#[derive(PartialEq, prost::Message)]
struct Trace {
    #[prost(message, repeated, tag = "1")]
    packets: Vec<Packet>,
}

#[derive(PartialEq, prost::Message)]
struct Packet {
    #[prost(uint64, tag = "8")]
    timestamp: u64,
    #[prost(uint64, tag = "10")]
    sequence_id: u64,
    #[prost(message, required, tag = "11")]
    event: Event,
    #[prost(uint64, tag = "13")]
    sequence_flags: u64,
}

#[derive(PartialEq, prost::Message)]
struct Event {
    #[prost(uint64, optional, tag = "3")]
    category: Option<u64>,
    #[prost(message, repeated, tag = "4")]
    annotations: Vec<Annotation>,
    #[prost(uint64, tag = "9")]
    kind: u64,
    #[prost(uint64, optional, tag = "10")]
    name: Option<u64>,
    #[prost(uint64, tag = "11")]
    track: u64,
    #[prost(fixed64, optional, tag = "48")]
    terminating_flow: Option<u64>,
}

#[derive(PartialEq, prost::Message)]
struct Annotation {
    #[prost(uint64, tag = "1")]
    name: u64,
    #[prost(uint64, tag = "3")]
    value: u64,
}

fn values(id: u64) -> [u64; ANNOTATIONS] {
    black_box([id, id, 2, 1, 65536, 1, 1, 256, 1, 1, 64, 32])
}

fn start(id: u64) -> u64 {
    63_000_000_000_000 + 9000 * id
}

fn write_with_ours(out: &mut Message, id: u64) {
    out.event(start(id), event::BEGIN, 5, |slice| {
        slice.uint(event::CATEGORY_IID, 30).uint(event::NAME_IID, 40 + id % 200);
        for (name, value) in (1..).zip(values(id)) {
            slice.nested(event::ANNOTATION, |it| {
                _ = it.uint(annotation::NAME_IID, name).uint(annotation::UINT, value)
            });
        }
        slice.fixed(event::TERMINATING_FLOW, id);
    });
    out.event(start(id) + 4000, event::END, 5, |_| ());
}

fn begin_and_end() -> Trace {
    let packet = |kind| Packet {
        timestamp: 0,
        sequence_id: 1,
        sequence_flags: packet::NEEDS_STATE,
        event: Event { kind, track: 5, ..Event::default() },
    };
    Trace { packets: vec![packet(event::BEGIN), packet(event::END)] }
}

fn write_with_prost(out: &mut Vec<u8>, trace: &mut Trace, id: u64) {
    (trace.packets[0].timestamp, trace.packets[1].timestamp) = (start(id), start(id) + 4000);
    let slice = &mut trace.packets[0].event;
    (slice.category, slice.name, slice.terminating_flow) =
        (Some(30), Some(40 + id % 200), Some(id));
    slice.annotations.clear();
    slice.annotations.extend((1..).zip(values(id)).map(|(name, value)| Annotation { name, value }));
    trace.encode_raw(out);
}

pub fn slices() {
    // The two order their fields differently, so one slice is compared after decoding, and all of them by size.
    let (mut sample, mut trace) = (Message::default(), begin_and_end());
    write_with_ours(&mut sample, SLICES);
    write_with_prost(&mut Vec::new(), &mut trace, SLICES);
    assert_eq!(Trace::decode(&sample.0[..]).unwrap(), trace);

    let ours = || {
        let mut out = Message::default();
        let size = |id| {
            out.0.clear();
            write_with_ours(&mut out, id);
            black_box(&out.0).len()
        };
        (1..=SLICES).map(size).sum::<usize>()
    };
    let theirs = || {
        let mut out = Vec::new();
        let size = |id| {
            out.clear();
            write_with_prost(&mut out, &mut trace, id);
            black_box(&out).len()
        };
        (1..=SLICES).map(size).sum()
    };
    compare("Perfetto kernel slices", ours(), "prost", ours, theirs);
}
