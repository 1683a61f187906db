//! The `.rpd` files of rocmProfileData. A call's row id serves as its correlation.

use foldhash::HashMap;
use gfxprof_model::*;

use super::Fault;
use super::children::Children;
use super::pool::{Pool, Strings, span};
use super::select::Column::{Int, Real, Text};
use super::select::{Ids, Keys, NULL, Reader, Table, narrow, present, real, unsigned};
use crate::events::Emit;

/// Those that are read, without `rocpd_`.
pub const TABLES: &[&str] =
    &["string", "ustring", "api", "op", "api_ops", "kernelapi", "copyapi", "monitor", "counter"];
/// Each traced process numbers its rows from its own multiple of this.
const SESSION_IDS: i64 = 1 << 32;

/// These take a grid in work-items; other launch calls take it in workgroups.
const WORK_ITEM_LAUNCHES: [&str; 2] = ["hipExtModuleLaunchKernel", "hipHccModuleLaunchKernel"];

struct File<'a> {
    pool: &'a Pool<'a>,
    calls: Table,
    operations: Table,
    launches: Table,
    copies: Table,
    monitor: Table,
    /// Where the text of calls' arguments is.
    texts: Table,
    links: Option<Children<'a, 2>>,
    counters: Option<Children<'a, 3>>,
    /// Whether grids are the calls' arguments, as roctracer gives them. rocprofiler-sdk gives work-items.
    has_grids_as_called: bool,
}

/// One thread's memory of what it has put in the dictionary.
#[derive(Clone)]
struct Known<'a> {
    strings: Strings<'a>,
    threads: HashMap<[i64; 2], (ProcessId, ThreadId)>,
    categories: HashMap<(Name, Name), (Name, RegionKind)>,
    operations: HashMap<Name, Operation>,
    places: HashMap<(ProcessId, [i64; 2]), (AgentId, QueueId)>,
    kernels: HashMap<(ProcessId, Name), KernelId>,
    streams: HashMap<(ProcessId, i64), StreamId>,
}

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Kernel,
    /// Whether the GPU is its source, and its destination.
    Copy(bool, bool),
    Wait,
    /// A kernel if it has a name: those of graphs are recorded as `Task`.
    Other,
}

impl Operation {
    fn of(kind: &str) -> Self {
        let kind = kind.to_ascii_lowercase().replace('_', "");
        let has = |words: &[&str]| words.iter().any(|word| kind.contains(word));
        match () {
            _ if has(&["fill", "memset"]) => Self::Copy(false, true),
            _ if has(&["copy", "memcpy"]) => Self::Copy(!has(&["hostto"]), !has(&["tohost"])),
            _ if has(&["barrier", "marker", "wait"]) => Self::Wait,
            _ if has(&["kernel"]) => Self::Kernel,
            _ => Self::Other,
        }
    }
}

type Read<'a> = fn(&File<'a>, &Reader, &mut Known<'a>, Ids) -> Result<Batch, Fault>;

pub fn scan<'a>(pool: &'a Pool<'a>, emit: &mut Emit) -> Result<(), Fault> {
    let wants = pool.scan.wants;
    let open = |name: &str, required: &[&str]| {
        let table = pool.with(|reader| Table::open(reader, format!("rocpd_{name}")))?;
        table.require(required).map(|()| table)
    };
    let (strings, own_texts) = (open("string", &["string"])?, open("ustring", &["string"])?);
    let on_gpu = wants.dispatches || wants.copies;
    let counter = [Int("op_id"), Int("name_id"), Real("value")];
    let file = File {
        pool,
        calls: open("api", &["pid", "tid", "start", "end", "apiName_id"])?,
        operations: open("op", &["gpuId", "start", "end", "opType_id"])?,
        launches: open("kernelapi", &["api_ptr_id"])?,
        copies: open("copyapi", &["api_ptr_id"])?,
        monitor: open("monitor", &["start", "value"])?,
        links: Children::survey(
            pool,
            on_gpu,
            &open("api_ops", &["op_id", "api_id"])?,
            [Int("op_id"), Int("api_id")],
        )?,
        counters: Children::survey(
            pool,
            wants.counter_values,
            &open("counter", &["op_id"])?,
            counter,
        )?,
        has_grids_as_called: !own_texts.exists()
            || pool.with(|reader| {
                let sql = "SELECT 1 FROM rocpd_string WHERE string = 'hcc_activity_callback'";
                Ok(reader.prepare(sql)?.exists([])?)
            })?,
        texts: if own_texts.exists() { own_texts } else { strings.clone() },
    };
    let referred_to =
        [&strings, &file.texts, &file.calls, &file.operations, &file.launches, &file.copies];
    if let Some(table) = referred_to.iter().find(|table| table.exists() && table.key.is_none()) {
        return Err(Fault::Content(format!("table {} has lost its primary key", table.name)));
    }
    let known = Known {
        strings: Strings::new(pool, &strings),
        threads: HashMap::default(),
        categories: HashMap::default(),
        operations: HashMap::default(),
        places: HashMap::default(),
        kernels: HashMap::default(),
        streams: HashMap::default(),
    };
    let jobs = pool.jobs::<Read>(&[
        (wants.regions, &file.calls, File::regions),
        (on_gpu, &file.operations, File::gpu_work),
        (wants.samples, &file.monitor, File::readings),
    ])?;
    let (advance, mut counts) = (pool.progress(jobs.len()), HashMap::default());
    let work = |reader: &Reader, known: &mut Known<'a>, (read, ids): (Read<'a>, Ids)| {
        read(&file, reader, known, ids)
    };
    pool.run(jobs, &known, work, |mut batch| {
        advance();
        for dispatch in &mut batch.dispatches {
            dispatch.id =
                *counts.entry(dispatch.process).and_modify(|count| *count += 1).or_insert(1);
        }
        Ok(emit(batch)?)
    })
}

impl<'a> File<'a> {
    fn process(&self, pid: i64) -> ProcessId {
        let (unit, pid) = (self.pool.scan.unit, unsigned(pid));
        let describe =
            || Process { unit, source: self.pool.path.to_owned(), pid, ..Process::default() };
        self.pool.scan.dictionary.processes.intern((unit, pid.to_string()), describe)
    }

    fn thread(&self, known: &mut Known, pid: i64, tid: i64) -> (ProcessId, ThreadId) {
        *known.threads.entry([pid, tid]).or_insert_with(|| {
            let process = self.process(pid);
            (process, self.pool.scan.dictionary.thread(process, unsigned(tid)))
        })
    }

    /// The process of a row that no call is linked to: the one that numbered it.
    fn owner(&self, reader: &Reader, row: i64) -> Result<ProcessId, Fault> {
        let call = self.calls.seek(reader, row & -SESSION_IDS, 0)?.unwrap_or(NULL);
        let rows = self.calls.select([Int("pid")]).range(reader, call..=call)?;
        Ok(self.process(rows.first().map_or(NULL, |&[pid]| pid)))
    }

    fn regions(&self, reader: &Reader, known: &mut Known<'a>, ids: Ids) -> Result<Batch, Fault> {
        let (dictionary, wants) = (self.pool.scan.dictionary, self.pool.scan.wants);
        #[rustfmt::skip]
        let columns = [Int("rowid"), Int("pid"), Int("tid"), Int("start"), Int("end"), Int("apiName_id"), Int("domain_id"), Int("args_id")];
        let rows = self.calls.select(columns).range(reader, ids)?;
        let (user_marker, args) = (dictionary.name("UserMarker"), dictionary.name("args"));
        let (mut regions, mut needed) = (Vec::with_capacity(rows.len()), Vec::new());
        for &[id, pid, tid, start, end, name, domain, text] in rows.iter() {
            let (process, thread) = self.thread(known, pid, tid);
            let (name, domain) =
                (known.strings.name(reader, name)?, known.strings.name(reader, domain)?);
            let (category, kind) = *known.categories.entry((name, domain)).or_insert_with(|| {
                let category = category(dictionary.text(name), dictionary.text(domain));
                (dictionary.name(category), Domain::of(category).region_kind())
            });
            let (span, correlation) = (span(start, end), id as u64);
            regions.push(Region {
                span,
                correlation,
                process,
                thread,
                kind,
                category,
                name,
                ..Region::default()
            });
            needed.push(if wants.arguments || name == user_marker { text } else { NULL });
        }
        let texts = self.texts.select([Int("rowid"), Text("string")]);
        let texts = texts.among(reader, &Keys::new(needed.iter().copied()))?;
        let (mut finder, mut batch) = (texts.finder(), Batch::default());
        for (region, text) in regions.into_iter().zip(needed) {
            match finder.first(text).map_or("", |[_, text]| texts.text(text)) {
                "" => batch.regions.push(region),
                text if region.name == user_marker => {
                    batch.regions.push(Region { name: dictionary.name(text), ..region })
                }
                text => {
                    batch.regions.push(region);
                    batch.push_argument(0, args, Name::default(), text);
                }
            }
        }
        Ok(batch)
    }

    fn gpu_work(&self, reader: &Reader, known: &mut Known<'a>, ids: Ids) -> Result<Batch, Fault> {
        let dictionary = self.pool.scan.dictionary;
        #[rustfmt::skip]
        let columns = [Int("rowid"), Int("gpuId"), Int("queueId"), Int("start"), Int("end"), Int("description_id"), Int("opType_id")];
        let rows = self.operations.select(columns).range(reader, ids)?;
        let keys = Keys::new(rows.iter().map(|row| row[0]));
        let links = Children::of(&self.links, reader, &keys)?;
        let values = Children::of(&self.counters, reader, &keys)?;
        let callers = Keys::new(links.iter().map(|link| link[1]));
        let calls = self
            .calls
            .select([Int("rowid"), Int("pid"), Int("tid"), Int("apiName_id")])
            .among(reader, &callers)?;
        #[rustfmt::skip]
        let columns = [
            Int("rowid"), Int("stream"), Int("kernelName_id"), Int("gridX"), Int("gridY"), Int("gridZ"),
            Int("workgroupX"), Int("workgroupY"), Int("workgroupZ"), Int("groupSegmentSize"), Int("privateSegmentSize"),
        ];
        let launches = self.launches.select(columns).among(reader, &callers)?;
        let copies =
            self.copies.select([Int("rowid"), Int("stream"), Int("size"), Int("src"), Int("dst")]);
        let copies = copies.among(reader, &callers)?;
        let (mut links, mut values, mut calls) = (links.finder(), values.finder(), calls.finder());
        let (mut launches, mut copies, mut batch) =
            (launches.finder(), copies.finder(), Batch::default());

        for &[id, gpu, queue, start, end, description, kind] in rows.iter() {
            let call = links.first(id).map_or(NULL, |[_, call]| call);
            let (process, thread, call_name) = match calls.first(call) {
                Some([_, pid, tid, name]) => {
                    let (process, thread) = self.thread(known, pid, tid);
                    (process, Some(thread), name)
                }
                None => (self.owner(reader, id)?, None, NULL),
            };
            let (agent, queue) =
                *known.places.entry((process, [gpu, queue])).or_insert_with(|| {
                    (
                        dictionary.gpu(process, unsigned(gpu)),
                        dictionary.queue(process, unsigned(queue)),
                    )
                });
            let mut stream_of = |cell| {
                let handle = present(cell)?;
                Some(
                    *known
                        .streams
                        .entry((process, handle))
                        .or_insert_with(|| dictionary.stream(process, handle as u64)),
                )
            };
            let (span, correlation, kind) =
                (span(start, end), unsigned(call), known.strings.name(reader, kind)?);
            let operation = *known
                .operations
                .entry(kind)
                .or_insert_with(|| Operation::of(dictionary.text(kind)));
            if let Operation::Copy(from_gpu, to_gpu) = operation {
                let [_, stream, size, source, destination] =
                    copies.first(call).unwrap_or([NULL; 5]);
                batch.copies.push(MemoryCopy {
                    span,
                    correlation,
                    process,
                    thread,
                    name: kind,
                    source: from_gpu.then_some(agent),
                    destination: to_gpu.then_some(agent),
                    source_address: unsigned(source),
                    destination_address: unsigned(destination),
                    bytes: present(size).map(unsigned),
                    queue: Some(queue),
                    stream: stream_of(stream),
                });
                continue;
            }

            let [_, stream, launched, sizes @ ..] = launches.first(call).unwrap_or([NULL; 11]);
            let names =
                [known.strings.name(reader, description)?, known.strings.name(reader, launched)?];
            let name = match (operation, names.into_iter().find(|&name| name != Name::default())) {
                (Operation::Kernel, name) => name.unwrap_or(kind),
                (Operation::Other, Some(name)) => name,
                _ => continue,
            };
            let [x, y, z, group_x, group_y, group_z, lds, scratch] = sizes.map(narrow);
            let (mut grid, workgroup) = ([x, y, z], [group_x, group_y, group_z]);
            if self.has_grids_as_called
                && !WORK_ITEM_LAUNCHES.contains(&known.strings.text(reader, call_name)?)
            {
                grid = [0, 1, 2].map(|axis| grid[axis].saturating_mul(workgroup[axis]));
            }
            let kernel = *known.kernels.entry((process, name)).or_insert_with(|| {
                dictionary.kernels.intern((process, 0, name), || Kernel {
                    process,
                    name,
                    ..Kernel::default()
                })
            });
            for &[_, name, value] in values.all(id) {
                let counter = self.counter(process, Some(agent), known.strings.name(reader, name)?);
                real(value).inspect(|&value| {
                    batch.add_counter_value(batch.dispatches.len(), counter, value)
                });
            }
            let stream = stream_of(stream);
            #[rustfmt::skip]
            batch.dispatches.push(Dispatch { span, correlation, process, kernel, agent, queue, stream, thread, grid, workgroup, lds, scratch, ..Dispatch::default() });
        }
        Ok(batch)
    }

    fn counter(&self, process: ProcessId, agent: Option<AgentId>, name: Name) -> CounterId {
        let dictionary = self.pool.scan.dictionary;
        let describe = || Counter {
            process,
            agent,
            name: dictionary.text(name).to_owned(),
            ..Counter::default()
        };
        dictionary
            .counters
            .intern((process, agent.map_or(u64::MAX, |agent| agent.0.into()), name), describe)
    }

    /// The monitor numbers devices as the SMI library does, and nothing ties that to an operation's GPU.
    fn readings(&self, reader: &Reader, _: &mut Known<'a>, ids: Ids) -> Result<Batch, Fault> {
        let (dictionary, process) = (self.pool.scan.dictionary, self.owner(reader, i64::MIN)?);
        let columns = [
            Text("monitorType"),
            Text("deviceType"),
            Text("deviceId"),
            Int("start"),
            Real("value"),
        ];
        let rows = self.monitor.select(columns).range(reader, ids)?;
        let category = dictionary.name("monitor");
        let reading = |&[quantity, device, number, start, value]: &[i64; 5]| {
            let [quantity, device, number] = [quantity, device, number].map(|cell| rows.text(cell));
            let counter = self.counter(
                process,
                None,
                dictionary.name(&format!("{quantity} [{device} {number}]")),
            );
            Some(Sample {
                time: unsigned(start),
                counter,
                thread: None,
                category,
                value: real(value)?,
            })
        };
        Ok(Batch { samples: rows.iter().filter_map(reading).collect(), ..Batch::default() })
    }
}

/// Calls have a domain only from version 3.
fn category<'a>(name: &'a str, domain: &'a str) -> &'a str {
    match name {
        _ if name == "UserMarker" && Domain::of(domain) != Domain::Marker => name,
        _ if !domain.is_empty() => domain,
        _ if name.starts_with("hip") || name.starts_with("__hip") => "hip",
        _ if name.starts_with("cuda") => "cuda",
        _ if name.starts_with("hsa_") => "hsa",
        _ if name.starts_with("nccl") => "rccl",
        _ => "host",
    }
}
