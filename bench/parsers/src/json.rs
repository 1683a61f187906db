//! The JSON parser against serde_json, which borrows its strings and builds no tree.

use std::hint::black_box;
use std::marker::PhantomData;

use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::events::json::{nanoseconds, read_chrome, read_rocprofv3};
use crate::measure::compare;

const EVENTS: u64 = 200_000;

struct EachElement<T, Visit>(Visit, PhantomData<T>);

impl<'a, T: Deserialize<'a>, Visit: FnMut(T)> Visitor<'a> for EachElement<T, Visit> {
    type Value = ();

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut elements: A) -> Result<(), A::Error> {
        while let Some(element) = elements.next_element()? {
            self.0(black_box(element));
        }
        Ok(())
    }
}

/// The text is known to be UTF-8, which spares serde_json that check.
fn for_each<'a, T: Deserialize<'a>>(text: &'a str, visit: impl FnMut(T)) {
    serde_json::Deserializer::from_str(text)
        .deserialize_seq(EachElement(visit, PhantomData))
        .unwrap();
}

fn array(element: impl FnMut(u64) -> String) -> String {
    format!("[{}]", Vec::from_iter((1..=EVENTS).map(element)).join(","))
}

#[derive(Deserialize)]
#[allow(dead_code)]
struct Event<'a> {
    ph: &'a str,
    cat: &'a str,
    name: &'a str,
    pid: &'a RawValue,
    tid: &'a RawValue,
    ts: &'a RawValue,
    dur: &'a RawValue,
    args: &'a RawValue,
}

pub fn torch() {
    let mut random = fastrand::Rng::with_seed(1);
    let text = array(|id| {
        let (category, name, args) = match random.u8(..4) {
            0 => (
                "kernel",
                "void at::native::vectorized_elementwise_kernel<4, float>"
                    .repeat(random.usize(1..5)),
                format!(
                    r#""device": 2, "stream": 0, "correlation": {id}, "grid": [64, 1, 1], "block": [256, 1, 1]"#
                ),
            ),
            1 => (
                "cuda_runtime",
                "hipLaunchKernel".into(),
                format!(r#""cid": 55, "correlation": {id}"#),
            ),
            _ => (
                "cpu_op",
                "aten::addmm".into(),
                r#""Input type": ["float", "float"], "Input Dims": [[64, 512], [512, 1000]]"#
                    .into(),
            ),
        };
        format!(
            "\n  {{\n    \"ph\": \"X\", \"cat\": \"{category}\", \"name\": \"{name}\", \"pid\": 8120, \"tid\": 8120,\n    \
             \"ts\": {}.{:03}, \"dur\": {}.250,\n    \"args\": {{\n      \"External id\": {id}, {args}\n    }}\n  }}",
            5_000_000_000_000 + 9 * id,
            random.u32(..1000),
            random.u32(1..500),
        )
    });
    let digest = |phase: u8,
                  name: &[u8],
                  time: Option<i128>,
                  duration: Option<i128>,
                  args: &[u8]| {
        i128::from(phase) + (name.len() + args.len()) as i128 + time.unwrap() + duration.unwrap()
    };
    let ours = || {
        let mut sum = 0;
        read_chrome(text.as_bytes(), |phase, name, time, duration, args| {
            sum += digest(phase, name, time, duration, args)
        });
        sum
    };
    let theirs = || {
        let mut sum = 0;
        for_each(&text, |event: Event| {
            let [time, duration] = [event.ts, event.dur].map(|it| nanoseconds(it.get().as_bytes()));
            sum += digest(
                event.ph.as_bytes()[0],
                event.name.as_bytes(),
                time,
                duration,
                event.args.get().as_bytes(),
            );
        });
        sum
    };
    compare("PyTorch events", text.len(), "serde_json", ours, theirs);
}

#[derive(Deserialize)]
#[allow(dead_code)]
struct Record {
    kind: u64,
    operation: u64,
    thread_id: u64,
    correlation_id: Correlation,
    start_timestamp: u64,
    end_timestamp: u64,
    dispatch_info: DispatchInfo,
    stream_id: Handle,
}

#[derive(Deserialize)]
#[allow(dead_code)]
struct Correlation {
    internal: u64,
    external: u64,
}

#[derive(Deserialize)]
#[allow(dead_code)]
struct DispatchInfo {
    agent_id: Handle,
    queue_id: Handle,
    kernel_id: u64,
    dispatch_id: u64,
    private_segment_size: u32,
    group_segment_size: u32,
    workgroup_size: Size,
    grid_size: Size,
}

#[derive(Deserialize)]
struct Handle {
    handle: u64,
}

#[derive(Deserialize)]
#[allow(dead_code)]
struct Size {
    x: u32,
    y: u32,
    z: u32,
}

pub fn rocprofv3() {
    let mut random = fastrand::Rng::with_seed(2);
    let text = array(|id| {
        let start = 63_000_000_000_000 + 9000 * id;
        let record = format!(
            "{{'size':184,'kind':11,'operation':2,'thread_id':908,'correlation_id':{{'internal':{id},'external':0}},\
             'start_timestamp':{start},'end_timestamp':{},'dispatch_info':{{'size':72,'agent_id':{{'handle':37946}},\
             'queue_id':{{'handle':16}},'kernel_id':{},'dispatch_id':{id},'private_segment_size':0,'group_segment_size':0,\
             'workgroup_size':{{'x':256,'y':1,'z':1}},'grid_size':{{'x':{},'y':1,'z':1}}}},'stream_id':{{'handle':0}}}}",
            start + random.u64(..8000),
            random.u32(1..300),
            256 << random.u32(..12),
        );
        record.replace('\'', "\"")
    });
    let add =
        |sum: &mut u64, fields: [u64; 5]| *sum = fields.into_iter().fold(*sum, u64::wrapping_add);
    let ours = || {
        let mut sum = 0;
        read_rocprofv3(text.as_bytes(), |fields| add(&mut sum, fields));
        sum
    };
    let theirs = || {
        let mut sum = 0;
        for_each(&text, |Record { end_timestamp, correlation_id, dispatch_info: info, .. }| {
            add(
                &mut sum,
                [
                    end_timestamp,
                    correlation_id.internal,
                    info.agent_id.handle,
                    info.dispatch_id,
                    info.grid_size.x.into(),
                ],
            );
        });
        sum
    };
    compare("rocprofv3 dispatch records", text.len(), "serde_json", ours, theirs);
}
