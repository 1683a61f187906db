//! The databases of rocprof v1. A HIP call's `Index` serves as its correlation.

mod calls;
mod sysinfo;
mod tables;

use foldhash::HashMap;
use gfxprof_base::{NoticeCode, counted};
use gfxprof_model::*;
use rusqlite::Connection;

use self::calls::{Call, Calls};
pub use self::tables::{TABLES, Tables};
use super::Fault;
use super::pool::{Names, Pool, span};
use super::select::Column::{self, Int, Text};
use super::select::{Ids, Reader, Table, narrow, present, quoted, unsigned};
use crate::events::words::{axes_of, copy_ends};
use crate::events::{Emit, Preview};

const ROWS_PER_BATCH: i64 = 4096;
/// The script adds one such row to HSA's calls for each dispatch, to start an arrow from.
const NO_CALL: &str = "hsa_dispatch";
const BARRIERS: [&str; 3] = ["<barrier packet>", "Marker", "hcCommandMarker"];
const NO_TIMES: &str =
    "its kernels have no times, which rocprof records only with --stats, --timestamp on or a trace";

struct File<'a> {
    pool: &'a Pool<'a>,
    reader: &'a Reader,
    tables: &'a Tables,
    calls: Option<Calls<'a>>,
    names: Names<'a>,
    threads: HashMap<[i64; 2], (ProcessId, Option<ThreadId>)>,
    kernels: HashMap<(ProcessId, Name), KernelId>,
    counters: HashMap<AgentId, Vec<CounterId>>,
    dispatches: HashMap<ProcessId, u64>,
    /// By pid: the GPU that ran all of a process's kernels, if one did.
    only_gpus: HashMap<i64, Option<i64>>,
    any_gpu: Agent,
    mended: usize,
    unplaced: usize,
}

type Read<'a> = fn(&mut File<'a>, &Table, Ids) -> Result<Batch, Fault>;

pub fn scan(pool: &Pool, emit: &mut Emit) -> Result<(), Fault> {
    let (wants, reader) = (pool.scan.wants, Reader::open(&pool.uri)?);
    let Some(tables) = Tables::open(&reader)? else { return Ok(()) };
    let has_dispatches = tables.prefers_dispatches(&reader);
    if has_dispatches && wants.dispatches && !tables.dispatches.has("BeginNs") {
        if !wants.counter_values || tables.counters.is_empty() {
            return Err(Fault::Content(format!(
                "{NO_TIMES}; for its counters, run `gfxprof analyze`"
            )));
        }
        pool.notice(NoticeCode::NoStartTime, NO_TIMES);
    }
    let on_gpu = wants.dispatches || wants.copies;
    let mut file = File {
        pool,
        reader: &reader,
        tables: &tables,
        calls: on_gpu.then(|| Calls::index(&reader, &tables)).transpose()?,
        names: Names::default(),
        threads: HashMap::default(),
        kernels: HashMap::default(),
        counters: HashMap::default(),
        dispatches: HashMap::default(),
        only_gpus: HashMap::default(),
        any_gpu: sysinfo::any_gpu(pool.path),
        mended: 0,
        unplaced: 0,
    };
    let parts: [(bool, &Table, Read); 6] = [
        (wants.regions, &tables.markers, File::regions),
        (wants.regions, &tables.hip, File::regions),
        (wants.regions, &tables.hsa, File::regions),
        (wants.dispatches && has_dispatches, &tables.dispatches, File::dispatches),
        (wants.dispatches && !has_dispatches, &tables.operations, File::operations),
        (wants.copies, &tables.copies, File::copies),
    ];
    let mut jobs = Vec::new();
    for (_, table, read) in parts.into_iter().filter(|(wanted, ..)| *wanted) {
        jobs.extend(
            table.ranges(&reader, ROWS_PER_BATCH)?.into_iter().map(|ids| (table, read, ids)),
        );
    }
    let advance = pool.progress(jobs.len());
    for (table, read, ids) in jobs {
        let batch = read(&mut file, table, ids)?;
        advance();
        if !batch.is_empty() {
            emit(batch)?;
        }
    }
    if file.mended > 0 {
        let kernels = counted(file.mended, "kernel", "kernels");
        let message = format!(
            "the times of {kernels} lie outside DispatchNs and CompleteNs, which were used instead; those durations are upper bounds"
        );
        pool.notice(NoticeCode::TimeCorrected, &message);
    }
    if file.unplaced > 0 {
        let message =
            format!("{} of its events had no start time and were left out", file.unplaced);
        pool.notice(NoticeCode::NoStartTime, &message);
    }
    Ok(())
}

/// Names may keep the quotes that they have in the CSV file.
fn unquoted(name: &str) -> &str {
    name.strip_prefix('"').and_then(|name| name.strip_suffix('"')).unwrap_or(name)
}

impl<'a> File<'a> {
    fn dictionary(&self) -> &'a Dictionary {
        self.pool.scan.dictionary
    }

    fn name(&mut self, text: &str) -> Name {
        self.names.of(self.pool.scan.dictionary, text)
    }

    /// A thread id of 0 or -1 says that the thread is unknown.
    fn owner(&mut self, pid: i64, tid: i64) -> (ProcessId, Option<ThreadId>) {
        let (pool, dictionary) = (self.pool, self.dictionary());
        *self.threads.entry([pid, tid]).or_insert_with(|| {
            let (unit, pid) = (pool.scan.unit, unsigned(pid));
            let describe = || Process { unit, source: pool.path.into(), pid, ..Process::default() };
            let process = dictionary.processes.intern((unit, pid.to_string()), describe);
            (process, (tid > 0).then(|| dictionary.thread(process, tid as u64)))
        })
    }

    /// Counts the rows that have no place in time.
    fn lacks_start(&mut self, start: i64) -> bool {
        self.unplaced += usize::from(start <= 0);
        start <= 0
    }

    fn call(
        &self,
        find: impl FnOnce(&Calls) -> Result<Option<Call>, Fault>,
    ) -> Result<Call, Fault> {
        let calls = self.calls.as_ref().filter(|_| self.tables.hip.exists());
        Ok(calls.map(find).transpose()?.flatten().unwrap_or_default())
    }

    fn gpu(&self, process: ProcessId, cell: i64) -> AgentId {
        let number = unsigned(cell);
        let (absolute_index, type_index) = (number, number);
        let describe =
            || Agent { process, number, absolute_index, type_index, ..self.any_gpu.clone() };
        self.dictionary().agents.intern((process, number), describe)
    }

    fn kernel(&mut self, kernel: Kernel) -> KernelId {
        let (key, kernels) = ((kernel.process, kernel.name), &self.dictionary().kernels);
        *self.kernels.entry(key).or_insert_with(|| kernels.intern((key.0, 0, key.1), || kernel))
    }

    fn regions(&mut self, table: &Table, ids: Ids) -> Result<Batch, Fault> {
        let (category, kind) = match &*table.name {
            "HIP" => ("HIP_API", RegionKind::Api),
            "HSA" => ("HSA_API", RegionKind::Api),
            _ => ("MARKER_API", RegionKind::Marker),
        };
        // Older versions number each table's rows apart, so only the ids that GPU work refers to are kept.
        let id = Int("Index").when(table.name == "HIP");
        let text = Text("args").when(self.pool.scan.wants.arguments);
        let columns =
            [Int("BeginNs"), Int("EndNs"), Int("pid"), Int("tid"), Text("Name"), id, text];
        let (rows, mut batch) = (table.select(columns).range(self.reader, ids)?, Batch::default());
        let (category, args) = (self.name(category), self.name("args"));
        for &[start, end, pid, tid, name, id, text] in rows.iter() {
            if rows.text(name) == NO_CALL || self.lacks_start(start) {
                continue;
            }
            let (process, thread) = self.owner(pid, tid);
            // A mark is given a nanosecond, so that viewers draw it.
            let is_mark = kind == RegionKind::Marker && end.checked_sub(start) == Some(1);
            batch.regions.push(Region {
                span: span(start, if is_mark { start } else { end }),
                correlation: unsigned(id),
                process,
                thread: thread.unwrap_or_else(|| self.dictionary().thread(process, 0)),
                kind,
                category,
                name: self.name(rows.text(name)),
                ..Region::default()
            });
            if !rows.text(text).is_empty() {
                batch.push_argument(0, args, Name::default(), rows.text(text));
            }
        }
        Ok(batch)
    }

    fn dispatches(&mut self, table: &Table, ids: Ids) -> Result<Batch, Fault> {
        let vgprs = Int(if table.has("vgpr") { "vgpr" } else { "arch_vgpr" });
        #[rustfmt::skip]
        let columns = [
            Text("KernelName"), Int("Index"), Int("pid"), Int("tid"), Int("gpu-id"), Int("queue-id"),
            Int("DispatchNs"), Int("BeginNs"), Int("EndNs"), Int("CompleteNs"), Int("grd"), Int("wgr"),
            Int("lds"), Int("scr"), vgprs, Int("accum_vgpr"), Int("sgpr"),
        ];
        let rows = table.select(columns).range(self.reader, ids.clone())?;
        let (dictionary, mut batch) = (self.dictionary(), Batch::default());
        for &[
            name,
            id,
            pid,
            tid,
            gpu,
            queue,
            dispatched,
            start,
            end,
            completed,
            grid,
            workgroup,
            sizes @ ..,
        ] in rows.iter()
        {
            let ((process, thread), name) =
                (self.owner(pid, tid), self.name(unquoted(rows.text(name))));
            let [lds, scratch, vgprs, accum_vgprs, sgprs] = sizes.map(narrow);
            let recorded = Span { start: unsigned(start), end: unsigned(end) };
            let mended = recorded.mended_by(unsigned(dispatched), unsigned(completed));
            self.mended += usize::from(mended.is_some());
            let kernel = Kernel { process, name, vgprs, accum_vgprs, sgprs, ..Kernel::default() };
            batch.dispatches.push(Dispatch {
                span: mended.unwrap_or(recorded),
                id: unsigned(id),
                correlation: self.call(|calls| calls.around(pid, tid, dispatched))?.correlation,
                process,
                kernel: self.kernel(Kernel { static_lds: lds, static_scratch: scratch, ..kernel }),
                agent: self.gpu(process, gpu),
                queue: dictionary.queue(process, unsigned(queue)),
                thread,
                grid: axes_of(unsigned(grid)),
                workgroup: axes_of(unsigned(workgroup)),
                lds,
                scratch,
                ..Dispatch::default()
            });
        }
        if self.pool.scan.wants.counter_values && !self.tables.counters.is_empty() {
            self.add_counters(table, ids, &mut batch)?;
        }
        Ok(batch)
    }

    /// `batch` has a dispatch for each of the rows.
    fn add_counters(&mut self, table: &Table, ids: Ids, batch: &mut Batch) -> Result<(), Fault> {
        let (names, dictionary) = (&self.tables.counters, self.dictionary());
        let columns = Vec::from_iter(names.iter().map(|name| quoted(name))).join(", ");
        let sql = format!("SELECT {columns} FROM {} WHERE rowid BETWEEN ? AND ?", table.name);
        let mut statement = self.reader.prepare_cached(&sql)?;
        let mut rows = statement.query([ids.start(), ids.end()])?;
        for (dispatch, &Dispatch { process, agent, .. }) in (0..).zip(&batch.dispatches) {
            let Some(row) = rows.next()? else { break };
            let intern = |name: &String| {
                let (name, symbol) = (name.clone(), name.clone());
                let key = (process, agent.0.into(), dictionary.name(&name));
                let describe =
                    || Counter { process, agent: Some(agent), name, symbol, ..Counter::default() };
                dictionary.counters.intern(key, describe)
            };
            let counters =
                self.counters.entry(agent).or_insert_with(|| names.iter().map(intern).collect());
            for (column, &counter) in counters.iter().enumerate() {
                // A value that was not collected is the text `None`.
                if let Some(value) = row.get::<_, f64>(column).ok().filter(|it| it.is_finite()) {
                    batch.counter_values.push(CounterValue { dispatch, counter, value });
                }
            }
        }
        Ok(())
    }

    fn operations(&mut self, table: &Table, ids: Ids) -> Result<Batch, Fault> {
        let rows = table.select(activity_columns()).range(self.reader, ids)?;
        let (dictionary, mut batch) = (self.dictionary(), Batch::default());
        for &[start, end, pid, tid, name, id, gpu, queue, stream] in rows.iter() {
            let name = unquoted(rows.text(name));
            if BARRIERS.contains(&name) || self.lacks_start(start) {
                continue;
            }
            let ((process, thread), name) = (self.owner(pid, tid), self.name(name));
            let shape = match self.pool.scan.wants.details {
                true => self.call(|calls| calls.with_id(pid, id))?.shape(),
                false => None,
            };
            let (grid, workgroup) = shape.unwrap_or_default();
            batch.dispatches.push(Dispatch {
                span: span(start, end),
                id: *self.dispatches.entry(process).and_modify(|count| *count += 1).or_insert(1),
                correlation: unsigned(id),
                process,
                kernel: self.kernel(Kernel { process, name, ..Kernel::default() }),
                agent: self.gpu(process, gpu),
                queue: dictionary.queue(process, unsigned(queue)),
                stream: present(stream).map(|number| dictionary.stream(process, number as u64)),
                thread,
                grid,
                workgroup,
                ..Dispatch::default()
            });
        }
        Ok(batch)
    }

    fn copies(&mut self, table: &Table, ids: Ids) -> Result<Batch, Fault> {
        let rows = table.select(activity_columns()).range(self.reader, ids)?;
        let (dictionary, mut batch) = (self.dictionary(), Batch::default());
        for &[start, end, pid, tid, name, id, gpu, queue, stream] in rows.iter() {
            if self.lacks_start(start) {
                continue;
            }
            let ((process, thread), name) = (self.owner(pid, tid), rows.text(name));
            let (call, bytes, gpu) = match present(gpu) {
                Some(gpu) => {
                    let call = self.call(|calls| calls.with_id(pid, id))?;
                    let bytes = call.bytes();
                    (Call { correlation: unsigned(id), ..call }, bytes, Some(gpu))
                }
                // HSA's copies name only HSA's call. HIP may make several of them for one call of its own.
                None => {
                    let transfer = self.calls.as_ref().map(|calls| calls.transfer(pid, id));
                    let (time, bytes) = transfer.transpose()?.flatten().unzip();
                    let call = self.call(|calls| calls.around(pid, tid, time.unwrap_or(start)))?;
                    // Without HSA's call, only a call that waits for its copy is known to be the one.
                    let waits = call.name.starts_with("hipMemcpy") && !call.name.contains("Async");
                    let call = if time.is_some() || waits { call } else { Call::default() };
                    (call, bytes.flatten(), self.only_gpu(pid))
                }
            };
            let direction = if name.starts_with("Copy") { None } else { call.direction() };
            let agent = gpu.map(|gpu| self.gpu(process, gpu));
            let [source, destination] = copy_ends(direction.unwrap_or(name))
                .map(|kind| agent.filter(|_| kind == AgentKind::Gpu));
            batch.copies.push(MemoryCopy {
                span: span(start, end),
                correlation: call.correlation,
                process,
                thread,
                name: self.name(name),
                source,
                destination,
                bytes,
                queue: present(queue).map(|number| dictionary.queue(process, number as u64)),
                stream: present(stream).map(|number| dictionary.stream(process, number as u64)),
                ..MemoryCopy::default()
            });
        }
        Ok(batch)
    }

    fn only_gpu(&mut self, pid: i64) -> Option<i64> {
        *self.only_gpus.entry(pid).or_insert_with(|| {
            let sql = format!(
                "SELECT min(`gpu-id`) FROM {} WHERE pid = ? HAVING min(`gpu-id`) = max(`gpu-id`)",
                self.tables.dispatches.name
            );
            self.reader.query_row(&sql, [pid], |row| row.get(0)).ok()
        })
    }
}

#[rustfmt::skip]
fn activity_columns() -> [Column; 9] {
    [Int("BeginNs"), Int("EndNs"), Int("pid"), Int("tid"), Text("Name"), Int("Index"), Int("dev-id"), Int("queue-id"), Int("stream-id")]
}

/// A look at the first and the last rows. A column that a version lacks only leaves the preview emptier.
pub fn preview(connection: &Connection, tables: &Tables) -> Preview {
    let mut preview = Preview { reaches_end: true, ..Preview::default() };
    let number = |sql: String| connection.query_row(&sql, [], |row| row.get::<_, i64>(0)).ok();
    for Table { name, .. } in tables.all().into_iter().filter(|table| table.exists()) {
        for order in ["ASC", "DESC"] {
            let rows = format!(
                "(SELECT * FROM {name} WHERE BeginNs > 0 ORDER BY rowid {order} LIMIT 256)"
            );
            let [start, end] =
                ["min(BeginNs)", "max(EndNs)"].map(|it| number(format!("SELECT {it} FROM {rows}")));
            preview.add(start.unwrap_or(0) as u64, end.unwrap_or(0) as u64);
        }
        if preview.pid == 0 {
            preview.pid = number(format!("SELECT pid FROM {name}")).unwrap_or(0) as u64;
        }
    }
    let (table, column) = match tables.prefers_dispatches(connection) {
        true => (&tables.dispatches.name, "KernelName"),
        false => (&tables.operations.name, "Name"),
    };
    let names =
        super::preview::texts(connection, &format!("SELECT {column} FROM {table} LIMIT 1024"));
    names.iter().for_each(|name| preview.add_kernel(unquoted(name)));
    preview.gpu = number(format!("SELECT `gpu-id` FROM {table}")).map(|gpu| gpu as u64);
    preview.counters.extend(tables.counters.iter().cloned());
    preview
}

/// When the first event of each table began.
pub fn first_times(connection: &Connection, tables: &Tables) -> Vec<u64> {
    let first = |table: &Table| {
        let sql = format!("SELECT BeginNs FROM {}", table.name);
        connection.query_row(&sql, [], |row| row.get::<_, i64>(0)).ok().map(unsigned)
    };
    tables.all().into_iter().filter_map(first).collect()
}

/// How many more kernels HIP reported than the table of dispatches holds, if that is the one that is read.
pub fn unread_kernels(connection: &Connection, tables: &Tables) -> u64 {
    let sql = format!(
        "SELECT (SELECT count(*) FROM OPS WHERE Name NOT LIKE '%<barrier packet>%') - (SELECT count(*) FROM {})",
        tables.dispatches.name
    );
    let excess = connection.query_row(&sql, [], |row| row.get::<_, i64>(0)).unwrap_or(0);
    if tables.prefers_dispatches(connection) { excess.max(0) as u64 } else { 0 }
}
