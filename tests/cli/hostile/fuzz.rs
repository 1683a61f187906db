//! Seeded mutations of valid input, which may be refused but must not panic.
//!
//! `GFXPROF_FUZZ_ROUNDS` sets how many each parser gets.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use fastrand::Rng;
use gfxprof_base::Progress;
use gfxprof_import::Trace;
use gfxprof_metrics::formula;
use gfxprof_model::{Bound, IdSet, KernelName, Selection, Wants, parse_duration};
use gfxprof_record::{
    Allocation, Category, CodeObject, Direction, HEADER_BYTES, Header, Kernel, Launch, Log,
    MemoryOperation, Origin, Record, Region, Symbol, Transfer, Writer,
};
use gfxprof_summary::Summary;

use super::*;
use crate::support::contents;

const NUMBERS: [&str; 14] = [
    "0",
    "-1",
    "4294967295",
    "4294967296",
    "9223372036854775807",
    "18446744073709551615",
    "18446744073709551616",
    "1e308",
    "1e-400",
    "1e19",
    "0.5",
    "NaN",
    "inf",
    "",
];
const MARKS: &str = "\"',;:\n\r\0\\()[]{}<>=-+*/.$ eé\u{feff}";

type Mutation = fn(&mut Rng, &mut Vec<u8>);

fn mutate_text(random: &mut Rng, bytes: &mut Vec<u8>) {
    let at = random.usize(..=bytes.len());
    let end = bytes.len().min(at + random.usize(..12));
    let after = |from: usize, digit: bool| {
        from + bytes[from..].iter().take_while(|byte| byte.is_ascii_digit() == digit).count()
    };
    let (range, with) = match random.u8(..10) {
        0 => (at..end, Vec::new()),
        1 => (at..at, bytes[at..end].repeat(random.usize(1..4))),
        2 => (at..bytes.len().min(at + 1), vec![random.u8(..)]),
        3 | 4 => (at..at, random.choice(Vec::from_iter(MARKS.chars())).unwrap().to_string().into()),
        5 if random.bool() => (at..bytes.len(), Vec::new()),
        _ => {
            let start = after(after(at, true), false);
            (start..after(start, true), random.choice(NUMBERS).unwrap().into())
        }
    };
    bytes.splice(range, with);
}

fn mutate_words(random: &mut Rng, bytes: &mut Vec<u8>) {
    let at = HEADER_BYTES + random.usize(..bytes.len() - HEADER_BYTES);
    let word = random.choice([0, 1, u64::MAX, u64::MAX >> 1, u64::MAX >> 32]).unwrap();
    match random.bool() {
        true => bytes[at] = random.u8(..) >> random.u8(..8),
        false => _ = bytes.splice(at / 8 * 8..at / 8 * 8 + 8, word.to_le_bytes()),
    }
}

/// Cheap parsers get `weight` times the rounds.
fn fuzz(seed: &[u8], weight: u64, mutate: Mutation, read: impl Fn(&[u8]) -> bool) {
    assert!(read(seed), "the seed is refused: {}", seed.escape_ascii());
    let rounds = std::env::var("GFXPROF_FUZZ_ROUNDS").map_or(60, |text| text.parse().unwrap());
    let panics = (0..rounds * weight).filter(|&round| {
        let (mut random, mut bytes) = (Rng::with_seed(round), seed.to_vec());
        (0..random.u8(1..5)).for_each(|_| mutate(&mut random, &mut bytes));
        let panicked = catch_unwind(AssertUnwindSafe(|| read(&bytes))).is_err();
        if panicked {
            println!("round {round}: {}", bytes[bytes.len().saturating_sub(2000)..].escape_ascii());
        }
        panicked
    });
    assert_eq!(panics.take(5).count(), 0);
}

#[test]
fn formulas() {
    for seed in [
        "ROUND(AVG((100 * TCC_HIT[3] / (TCC_HIT_sum + 1e3)) if (SQ_WAVES != 0) else None), 0)",
        "SUM(-SQ_WAVES % 4) / SUM($denom) + QUANTILE(End_Timestamp - Start_Timestamp, 0.25)",
    ] {
        fuzz(seed.as_bytes(), 30, mutate_text, |bytes| {
            formula::parse(&String::from_utf8_lossy(bytes))
                .map(|formula| formula.to_string())
                .is_ok()
        });
    }
}

#[test]
fn filters_and_kernel_names() {
    let seeds = [
        "1,3-9,12:14",
        ">=1",
        "<5",
        "2.5ms",
        "30%",
        "ge*<1?>|[a-c]{2}",
        "void a::gemm<12, b<(c)3>>(int (*)[2])",
        "_ZN1a4gemmILi12EEEvPfS1_.kd",
    ];
    for seed in seeds {
        fuzz(seed.as_bytes(), 5, mutate_text, |bytes| {
            let text = &*String::from_utf8_lossy(bytes);
            _ = (parse_duration(text), text.parse::<Bound>());
            if let Ok(ids) = text.parse::<IdSet>() {
                _ = (ids.to_string(), ids.require_some("id", &IdSet::from_ids([0, 7, u64::MAX])));
            }
            let names = KernelName::for_all(vec![text.into(), seed.into()]);
            assert_ne!(names[0].short, names[1].short);
            let selection =
                Selection { kernels: text.parse().into_iter().collect(), ..Selection::default() };
            _ = selection.choose_kernels(&names);
            true
        });
    }
}

fn summarize(folder: &Path) -> bool {
    let read = |trace: Trace| {
        trace.scan(Wants::ALL, &Progress::default(), |_| Ok(()))?;
        Summary::of(&trace, 5, &Progress::default())
    };
    Trace::open(&[folder.into()]).and_then(read).is_ok()
}

fn fuzz_file(
    folder: &Path,
    name: &Path,
    weight: u64,
    mutate: Mutation,
    read: impl Fn(&Path) -> bool,
) {
    let path = folder.join(name);
    let seed = std::fs::read(&path).unwrap();
    fuzz(&seed, weight, mutate, |bytes| {
        std::fs::write(&path, bytes).unwrap();
        read(folder)
    });
    std::fs::write(&path, seed).unwrap();
}

#[test]
fn trace_csv() {
    let mut files =
        contents(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/data/awkward").as_ref());
    files.retain(|(name, _)| name.extension().unwrap() == "csv");
    let folder = folder_of(&Vec::from_iter(
        files.iter().map(|(name, bytes)| (name.to_str().unwrap(), bytes)),
    ));
    for (name, _) in &files {
        fuzz_file(folder.path(), name, 1, mutate_text, summarize);
    }
}

#[test]
fn counter_csv() {
    let wide = "Dispatch_ID,GPU_ID,Kernel_Name,Grid_Size,Start_Timestamp,End_Timestamp,SQ_WAVES,TCC_HIT[0]\n\
                1,2,\"a,b\",64,10,20,1,2.0\n2,2,c,64,30,45,3,4\n3,2,c,64,50,60,5,6\n";
    let long = "Dispatch_Id,Agent_Id,Kernel_Name,Start_Timestamp,End_Timestamp,Counter_Name,Counter_Value\n\
                1,Agent 2,a,10,20,SQ_WAVES,1\n1,Agent 2,a,10,20,SQ_INSTS,2\n2,Agent 2,b,30,40,SQ_WAVES,3\n2,Agent 2,b,30,40,SQ_INSTS,4\n";
    for (seed, name) in [(wide, "pmc_perf.csv"), (long, "pmc_perf.csv"), (wide, "sysinfo.csv")] {
        let folder = folder_of(&[("pmc_perf.csv", seed), ("sysinfo.csv", SYSINFO)]);
        fuzz_file(folder.path(), name.as_ref(), 1, mutate_text, |path| {
            let read = |source: gfxprof_counters::Source| {
                let request =
                    gfxprof_counters::Request { blocks: vec!["7".into()], ..Default::default() };
                source
                    .read(&request.blocks, &Progress::default())?
                    .analyze(&request, &Progress::default())
                    .map(drop)
            };
            gfxprof_counters::Source::open(path, &Default::default()).and_then(read).is_ok()
        });
    }
}

#[test]
fn trace_json() {
    let pytorch = r#"{"baseTimeNanoseconds":1000,"distributedInfo":{"rank":3},"deviceProperties":[{"id":2,"name":"\ud83d\ude00"}],"traceEvents":[
{"ph":"X","cat":"kernel","name":"k","pid":2,"tid":0,"ts":13.554,"dur":1e1,"args":{"device":2,"stream":3,"correlation":6,"grid":[4,2,1],"block":[64,1,1]}},
{"ph":"X","cat":"gpu_memcpy","name":"Memcpy DtoH","pid":2,"tid":0,"ts":1,"dur":1,"args":{"bytes":8}},
{"ph":"X","cat":"gpu_memcpy","name":"Memcpy DtoH","pid":2,"tid":0,"ts":3,"dur":1,"args":{"bytes":8}},
{"ph":"X","cat":"cuda_runtime","name":"hipLaunchKernel","pid":9,"tid":9,"ts":1,"dur":2,"args":{"correlation":6}},
{"ph":"B","cat":"user_annotation","name":"s","pid":9,"tid":9,"ts":1},{"ph":"E","pid":9,"tid":9,"ts":3}]}"#;
    let rocprofv3 = r#"{"rocprofiler-sdk-tool":[{"metadata":{"pid":7},"agents":[{"id":{"handle":9},"type":2,"logical_node_id":4,"cu_count":304}],
"counters":[{"id":{"handle":3},"name":"SQ_WAVES"}],"strings":{"buffer_records":[{"kind":"HIP_RUNTIME_API","operations":["hipFree"]}]},
"kernel_symbols":[{"kernel_id":1,"kernel_name":"_Z1kv.kd"}],
"callback_records":{"counter_collection":[{"dispatch_data":{"dispatch_info":{"agent_id":{"handle":9},"kernel_id":1,"dispatch_id":2}},"records":[{"counter_id":{"handle":3},"value":1.5}]}]},
"buffer_records":{"kernel_dispatch":[{"start_timestamp":10,"end_timestamp":25,"correlation_id":{"internal":6},
"dispatch_info":{"agent_id":{"handle":9},"kernel_id":1,"dispatch_id":2,"grid_size":{"x":8,"y":4,"z":2}}}],
"hip_api":[{"kind":0,"operation":0,"correlation_id":{"internal":6},"start_timestamp":1,"end_timestamp":2}]}}]}"#;
    for seed in [pytorch, rocprofv3] {
        let folder = folder_of(&[("t_results.json", seed)]);
        fuzz_file(folder.path(), "t_results.json".as_ref(), 3, mutate_text, summarize);
    }
}

#[test]
fn agent_records() {
    let folder = tempfile::tempdir().unwrap();
    let header = Header { pid: 7, start: 1, ..Header::default() };
    let mut writer = Writer::new(Arc::new(Log::create(folder.path(), &header).unwrap()));
    let parameter = |(name, kind, shape): (&str, &str, _)| gfxprof_record::Parameter {
        name: name.into(),
        kind: kind.into(),
        is_mangled: true,
        shape,
    };
    let parameters = [
        ("size", "m", gfxprof_record::Shape::Unsigned),
        ("ptr", "PPv", gfxprof_record::Shape::Address),
    ]
    .map(parameter)
    .into();
    let signature = gfxprof_record::Signature {
        name: "hsa_memory_allocate".into(),
        parameters,
        result: Some(gfxprof_record::Shape::Int),
    }
    .to_string();
    let origin = Origin { tid: 7, stream: 0 };
    let counts = [4f64, 2.5].map(f64::to_le_bytes).concat();
    let [thread, facts, call, frame, kernel, counter, uri, names, signature] = [
        "main",
        "name=gfx942\nnode=2\nindex=0",
        "hipLaunchKernel(dim3 grid, void* f, int n)",
        "f",
        "_Z1kPf",
        "amd_smi\tt\tT\tC\theat",
        "file:///app#offset=4096&size=64",
        "SQ_WAVES\tTCC_HIT[0]",
        &signature,
    ]
    .map(|text| writer.name(text.as_bytes()));
    let region =
        |category, name| Region { category, name, start: 10, end: 20, correlation: 1, parent: 0 };
    for record in [
        Record::Thread { tid: 7, name: thread },
        Record::Device { device: 0, facts },
        Record::Region(region(Category::Hip, call), &[1; 32]),
        Record::Region(region(Category::Frame, frame), &[0; 8]),
        Record::Kernel(Kernel {
            name: kernel,
            start: 15,
            end: 30,
            correlation: 1,
            ..Kernel::default()
        }),
        Record::Region(
            Region { end: 0, correlation: 2, ..region(Category::Hsa, signature) },
            &[1; 24],
        ),
        Record::End { correlation: 2, time: 25, result: Some(4096) },
        Record::CodeObject(CodeObject {
            id: 1,
            uri,
            device: 0,
            load_base: 4096,
            load_size: 64,
            load_delta: -8,
        }),
        Record::Symbol(Symbol {
            id: 3,
            name: kernel,
            code_object: 1,
            address: 4100,
            vgprs: 8,
            ..Symbol::default()
        }),
        Record::Counts { launch: 1, names, values: &counts },
        Record::Launch(Launch {
            id: 1,
            symbol: 3,
            correlation: 1,
            grid: [64; 3],
            workgroup: [4; 3],
            origin,
            is_counted: true,
            ..Launch::default()
        }),
        Record::Completion { launch: 1, start: 31, end: 40 },
        Record::Transfer(Transfer {
            direction: Direction::DeviceToDevice,
            start: 41,
            end: 45,
            correlation: 1,
            devices: [0, 0],
            addresses: [16, 32],
            bytes: 8,
            origin,
        }),
        Record::Allocation(Allocation {
            operation: MemoryOperation::Allocate,
            start: 11,
            end: 12,
            correlation: 2,
            device: 0,
            queue: 0,
            address: 16,
            bytes: 8,
            origin,
        }),
        Record::Sample { counter, device: Some(0), time: 12, value: 1.5 },
        Record::Notice(gfxprof_record::Topic::Markers, thread),
    ] {
        writer.write(record);
    }
    drop(writer);
    let (name, bytes) = contents(folder.path()).remove(0);
    let used = bytes.iter().rposition(|&byte| byte != 0).unwrap() / 8 * 8 + 8;
    std::fs::write(folder.path().join(&name), &bytes[..used]).unwrap();
    fuzz_file(folder.path(), &name, 12, mutate_words, summarize);
}
