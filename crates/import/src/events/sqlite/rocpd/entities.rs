//! From rocpd's row ids to the dictionary's. A row that is missing gets a placeholder, so no event is lost.

use foldhash::HashMap;
use gfxprof_base::NoticeCode;
use gfxprof_model::*;
use serde_json::Value;

use super::super::Fault;
use super::super::pool::{Names, Pool, Strings};
use super::super::select::Column::{Int, Text};
use super::super::select::{EVERY_ROW, NULL, Reader, narrow, present, unsigned};
use super::Tables;
use crate::events::sensors::true_unit;

/// The row that files we write refer to where the schema demands an agent and the trace names none.
pub const UNKNOWN_AGENT: i64 = -1;

/// Launchers' own variables come before the scheduler's, which `mpirun` inside a job leaves the same for all ranks.
const RANK_VARIABLES: [&str; 7] = [
    "OMPI_COMM_WORLD_RANK",
    "MV2_COMM_WORLD_RANK",
    "PMI_RANK",
    "PMIX_RANK",
    "PALS_RANKID",
    "RANK",
    "SLURM_PROCID",
];

#[derive(Clone)]
struct Known<Id> {
    rows: HashMap<i64, Id>,
    placeholders: HashMap<(ProcessId, i64), Id>,
}

impl<Id> Default for Known<Id> {
    fn default() -> Self {
        Self { rows: HashMap::default(), placeholders: HashMap::default() }
    }
}

impl<Id: Copy> Known<Id> {
    #[inline]
    fn get(&mut self, process: ProcessId, row: i64, placeholder: impl FnOnce() -> Id) -> Id {
        match self.rows.get(&row) {
            Some(&id) => id,
            None => *self.placeholders.entry((process, row)).or_insert_with(placeholder),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Track {
    pub process: ProcessId,
    pub thread: Option<ThreadId>,
    pub name: Name,
}

/// Each thread has a copy, and adds what it meets.
#[derive(Clone)]
pub struct Entities<'a> {
    pool: &'a Pool<'a>,
    tables: &'a Tables,
    pub strings: Strings<'a>,
    names: Names<'a>,
    only_process: Option<ProcessId>,
    processes: HashMap<i64, ProcessId>,
    threads: Known<ThreadId>,
    agents: Known<AgentId>,
    queues: Known<QueueId>,
    streams: Known<StreamId>,
    counters: Known<CounterId>,
    tracks: HashMap<i64, Track>,
    kernels: HashMap<(ProcessId, i64), KernelId>,
    categories: HashMap<i64, (Name, RegionKind)>,
}

impl<'a> Entities<'a> {
    pub fn load(pool: &'a Pool<'a>, reader: &Reader, tables: &'a Tables) -> Result<Self, Fault> {
        let mut entities = Self {
            pool,
            tables,
            strings: Strings::new(pool, &tables.string),
            names: Names::default(),
            only_process: None,
            processes: HashMap::default(),
            threads: Known::default(),
            agents: Known::default(),
            queues: Known::default(),
            streams: Known::default(),
            counters: Known::default(),
            tracks: HashMap::default(),
            kernels: HashMap::default(),
            categories: HashMap::default(),
        };
        entities.load_processes(reader)?;
        entities.load_threads(reader)?;
        entities.load_agents(reader)?;
        entities.load_queues(reader)?;
        entities.load_counters(reader)?;
        Ok(entities)
    }

    fn dictionary(&self) -> &'a Dictionary {
        self.pool.scan.dictionary
    }

    fn add_process(&mut self, row: i64, process: Process) -> ProcessId {
        let (unit, source) = (self.pool.scan.unit, self.pool.path.to_owned());
        let key = (unit, format!("{}/{row}", self.tables.label));
        let id = self.dictionary().processes.intern(key, || Process { unit, source, ..process });
        self.processes.insert(row, id);
        id
    }

    fn load_processes(&mut self, reader: &Reader) -> Result<(), Fault> {
        let nodes = self.tables.info_node.select([Int("id"), Text("hostname")]);
        let nodes = nodes.range(reader, EVERY_ROW)?;
        #[rustfmt::skip]
        let columns = [Int("id"), Int("nid"), Int("pid"), Int("ppid"), Int("start"), Int("end"), Text("guid"), Text("command"), Text("environment"), Text("extdata")];
        let rows = self.tables.info_process.select(columns).range(reader, EVERY_ROW)?;
        for &[row, node, pid, parent, start, end, guid, command, environment, more] in rows.iter() {
            let host = nodes.finder().first(node).map_or("", |[_, host]| nodes.text(host));
            let (start, end) = (unsigned(start), unsigned(end));
            let [environment, stated] = [environment, more]
                .map(|cell| serde_json::from_str(rows.text(cell)).unwrap_or_default());
            // Nothing else is taken from the environment, which may hold secrets. Files that we write state these in `extdata`.
            let process = Process {
                host: host.to_owned(),
                pid: unsigned(pid),
                parent_pid: unsigned(parent),
                command: rows.text(command).to_owned(),
                guid: rows.text(guid).to_owned(),
                rank: first_of(&environment, &RANK_VARIABLES)
                    .or_else(|| first_of(&stated, &["rank"])),
                job: first_of(&stated, &["job"])
                    .or_else(|| first_of(&environment, &["SLURM_JOB_ID"]))
                    .unwrap_or_default(),
                invocation: first_of(&stated, &["invocation"]).unwrap_or_default(),
                may_omit_kernels: stated["filtered"] == true,
                span: (0 < start && start < end).then_some((start, end)),
                ..Process::default()
            };
            let id = self.add_process(row, process);
            self.only_process = (rows.len() == 1).then_some(id);
        }
        if rows.is_empty() {
            let message = "has no process row, so the profiler did not finish writing it; what it holds was read";
            self.pool.notice(NoticeCode::UnfinishedDatabase, message);
        }
        Ok(())
    }

    fn load_threads(&mut self, reader: &Reader) -> Result<(), Fault> {
        let columns = [Int("id"), Int("pid"), Int("tid"), Text("name")];
        let rows = self.tables.info_thread.select(columns).range(reader, EVERY_ROW)?;
        for &[row, pid, tid, name] in rows.iter() {
            let (process, tid) = (self.process(pid), unsigned(present(tid).unwrap_or(row)));
            let describe = || Thread { process, tid, name: rows.text(name).to_owned() };
            let id = self.dictionary().threads.intern((process, tid), describe);
            self.threads.rows.insert(row, id);
        }
        let columns = [Int("id"), Int("pid"), Int("tid"), Int("name_id")];
        for &[row, pid, tid, name] in
            self.tables.track.select(columns).range(reader, EVERY_ROW)?.iter()
        {
            let (process, name) = (self.process(pid), self.strings.name(reader, name)?);
            let thread = present(tid).map(|tid| self.thread(process, tid));
            self.tracks.insert(row, Track { process, thread, name });
        }
        Ok(())
    }

    fn load_agents(&mut self, reader: &Reader) -> Result<(), Fault> {
        #[rustfmt::skip]
        let columns = [Int("id"), Int("pid"), Text("type"), Int("logical_index"), Int("absolute_index"), Int("type_index"), Text("name"), Text("product_name"), Text("extdata")];
        let rows = self.tables.info_agent.select(columns).range(reader, EVERY_ROW)?;
        for &[row, pid, kind, logical, absolute, type_index, name, product, more] in
            rows.iter().filter(|row| row[0] != UNKNOWN_AGENT)
        {
            let process = self.process(pid);
            let number = unsigned(present(logical).or(present(absolute)).unwrap_or(row));
            let id = self.dictionary().agents.intern((process, row as u64), || Agent {
                process,
                kind: match rows.text(kind) {
                    "GPU" | "" => AgentKind::Gpu,
                    "CPU" => AgentKind::Cpu,
                    _ => AgentKind::Other,
                },
                number,
                absolute_index: present(absolute).map_or(number, unsigned),
                type_index: present(type_index).map_or(number, unsigned),
                name: rows.text(name).to_owned(),
                product: rows.text(product).to_owned(),
                properties: properties(rows.text(more)),
            });
            self.agents.rows.insert(row, id);
        }
        Ok(())
    }

    fn load_queues(&mut self, reader: &Reader) -> Result<(), Fault> {
        let (tables, dictionary) = (self.tables, self.dictionary());
        for (table, is_stream) in [(&tables.info_queue, false), (&tables.info_stream, true)] {
            let rows =
                table.select([Int("id"), Int("pid"), Text("name")]).range(reader, EVERY_ROW)?;
            for &[row, pid, name] in rows.iter() {
                let (process, number) = (self.process(pid), row as u64);
                let describe = || Queue { process, number, name: rows.text(name).to_owned() };
                if is_stream {
                    self.streams
                        .rows
                        .insert(row, dictionary.streams.intern((process, number), describe));
                } else {
                    self.queues
                        .rows
                        .insert(row, dictionary.queues.intern((process, number), describe));
                }
            }
        }
        Ok(())
    }

    fn load_counters(&mut self, reader: &Reader) -> Result<(), Fault> {
        #[rustfmt::skip]
        let columns = [Int("id"), Int("pid"), Int("agent_id"), Text("name"), Text("symbol"), Text("description"), Text("units"), Text("block"), Text("expression")];
        let rows = self.tables.info_pmc.select(columns).range(reader, EVERY_ROW)?;
        for &[row, pid, agent_row, name, symbol, description, unit, block, expression] in
            rows.iter()
        {
            let process = self.process(pid);
            let agent = present(agent_row).map(|row| self.agent(process, row));
            // From schema 3.0.5 each hardware instance of a counter may have its own row.
            let key = (process, agent_row as u64, self.name(rows.text(name)));
            let text = |cell| rows.text(cell).to_owned();
            let id = self.dictionary().counters.intern(key, || Counter {
                process,
                agent,
                name: text(name),
                symbol: text(symbol),
                description: text(description),
                unit: true_unit(rows.text(name), rows.text(unit)).to_owned(),
                block: text(block),
                expression: text(expression),
            });
            self.counters.rows.insert(row, id);
        }
        Ok(())
    }

    pub fn has_one_process(&self) -> bool {
        self.only_process.is_some()
    }

    /// Whether samples may be marks: not if every track is a counter's, or one of rocprofiler-systems' lanes of regions.
    pub fn has_call_tracks(&self) -> bool {
        let dictionary = self.dictionary();
        let counters = self.counters.rows.values().map(|&id| &*dictionary.counters[id].name);
        let starts: Vec<&str> = counters.chain(["GPU ", "Thread "]).collect();
        let is_other = |name: &str| !starts.iter().any(|start| name.starts_with(start));
        self.tracks.is_empty()
            || self.tracks.values().any(|track| is_other(dictionary.text(track.name)))
    }

    #[inline]
    pub fn name(&mut self, text: &str) -> Name {
        self.names.of(self.pool.scan.dictionary, text)
    }

    #[inline]
    pub fn process(&mut self, row: i64) -> ProcessId {
        self.only_process.or_else(|| self.processes.get(&row).copied()).unwrap_or_else(|| {
            self.add_process(row, Process { pid: unsigned(row), ..Process::default() })
        })
    }

    #[inline]
    pub fn thread(&mut self, process: ProcessId, row: i64) -> ThreadId {
        self.threads.get(process, row, || {
            placeholder(self.pool, row, "threads").thread(process, unsigned(row))
        })
    }

    #[inline]
    pub fn agent(&mut self, process: ProcessId, row: i64) -> AgentId {
        self.agents
            .get(process, row, || placeholder(self.pool, row, "agents").gpu(process, unsigned(row)))
    }

    #[inline]
    pub fn queue(&mut self, process: ProcessId, row: i64) -> QueueId {
        self.queues.get(process, row, || {
            placeholder(self.pool, row, "queues").queue(process, unsigned(row))
        })
    }

    #[inline]
    pub fn stream(&mut self, process: ProcessId, row: i64) -> StreamId {
        self.streams.get(process, row, || {
            placeholder(self.pool, row, "streams").stream(process, unsigned(row))
        })
    }

    #[inline]
    pub fn counter(&mut self, process: ProcessId, row: i64) -> CounterId {
        self.counters.get(process, row, || {
            let dictionary = placeholder(self.pool, row, "counters");
            let name = format!("(unknown counter {})", unsigned(row));
            let key = (process, 0, dictionary.name(&name));
            dictionary.counters.intern(key, || Counter { process, name, ..Counter::default() })
        })
    }

    pub fn track(&mut self, row: i64) -> Track {
        self.tracks.get(&row).copied().unwrap_or_else(|| {
            placeholder(self.pool, row, "tracks");
            let track = Track { process: self.process(NULL), thread: None, name: Name::default() };
            self.tracks.insert(row, track);
            track
        })
    }

    #[inline]
    pub fn category(&mut self, reader: &Reader, row: i64) -> Result<(Name, RegionKind), Fault> {
        if let Some(&category) = self.categories.get(&row) {
            return Ok(category);
        }
        let name = self.strings.name(reader, row)?;
        let kind = Domain::of(self.dictionary().text(name)).region_kind();
        self.categories.insert(row, (name, kind));
        Ok((name, kind))
    }

    #[inline]
    pub fn kernel(
        &mut self,
        reader: &Reader,
        process: ProcessId,
        row: i64,
    ) -> Result<KernelId, Fault> {
        match self.kernels.get(&(process, row)) {
            Some(&id) => Ok(id),
            None => self.load_kernel(reader, process, row),
        }
    }

    /// Libraries register tens of thousands of kernels that never run, so these are read on demand.
    fn load_kernel(
        &mut self,
        reader: &Reader,
        process: ProcessId,
        row: i64,
    ) -> Result<KernelId, Fault> {
        #[rustfmt::skip]
        let columns = [Text("display_name"), Text("kernel_name"), Text("extdata"), Int("arch_vgpr_count"), Int("accum_vgpr_count"), Int("sgpr_count"), Int("group_segment_size"), Int("private_segment_size")];
        let rows = self.tables.info_kernel_symbol.select(columns).range(reader, row..=row)?;
        let [shown, symbol, extra, sizes @ ..] = rows.first().copied().unwrap_or_else(|| {
            self.pool.dangling("kernels");
            [NULL; 8]
        });
        let [vgprs, accum_vgprs, sgprs, static_lds, static_scratch] = sizes.map(narrow);
        let (number, dictionary) = (unsigned(row), self.dictionary());
        let name = match [shown, symbol].map(|cell| rows.text(cell)) {
            ["", ""] => dictionary.name(&format!("(unknown kernel {number})")),
            ["", name] | [name, _] => dictionary.name(name),
        };
        let symbol = dictionary.name(rows.text(symbol));
        let is_recorded = !rows.text(extra).contains(r#""id_unknown":true"#);
        let kernel = Kernel {
            process,
            number: if is_recorded { number } else { 0 },
            name,
            symbol,
            vgprs,
            accum_vgprs,
            sgprs,
            static_lds,
            static_scratch,
            ..Kernel::default()
        };
        let id = dictionary.kernels.intern((process, number, name), || kernel);
        self.kernels.insert((process, row), id);
        Ok(id)
    }
}

/// The dictionary, to put a placeholder in, once the user is told of it.
fn placeholder<'a>(pool: &Pool<'a>, row: i64, what: &str) -> &'a Dictionary {
    if row != NULL {
        pool.dangling(what);
    }
    pool.scan.dictionary
}

fn first_of<T: std::str::FromStr>(object: &Value, keys: &[&str]) -> Option<T> {
    keys.iter().find_map(|key| scalar(object.get(key)?)?.trim().parse().ok())
}

fn properties(extdata: &str) -> Vec<(String, String)> {
    let Ok(Value::Object(fields)) = serde_json::from_str(extdata) else { return Vec::new() };
    fields.iter().filter_map(|(name, value)| Some((name.to_lowercase(), scalar(value)?))).collect()
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}
