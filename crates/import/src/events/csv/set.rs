//! What the files of a set share: their processes and agents.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use gfxprof_base::{InputError, Progress};
use gfxprof_csv::columns::{GUID, PID};
use gfxprof_csv::{Chunk, Cursor, Fault, Field, Header, SmallTable};
use gfxprof_model::{Agent, AgentId, AgentKind, Process, ProcessId};

use super::layout::{self, AGENT_TYPE, Content};
use super::preview::{STATED_COLUMNS, stated_in};
use crate::events::Scan;

/// Keeps `CPU 0` apart from `GPU 0` when no table says which nodes they are.
const UNLISTED_CPU: u64 = 1 << 32;
const UNNAMED_GPU: u64 = u64::MAX;
/// Our table of agents has this column if a filter left kernels out.
const FILTERED: &str = "Filtered";

pub(super) struct Set<'a> {
    pub scan: Scan<'a>,
    /// What holds for a row that names no process.
    default: Process,
    /// With the guid of their process, if the table has one.
    agents: Vec<(String, Agent)>,
    pids: HashMap<String, u64>,
    /// Some file names no process, so the others' rows must be of its process for correlations to join.
    is_one_process: bool,
    /// It has several files of events.
    pub has_other_files: bool,
}

impl<'a> Set<'a> {
    /// `has_ids` is whether [`layout::has_ids`] holds for one of the files.
    pub fn new(
        files: &[(Header, Content)],
        has_ids: bool,
        scan: Scan<'a>,
    ) -> Result<Self, InputError> {
        let first = &files[0].0.path;
        let named_table = files.iter().find(|(_, content)| *content == Content::Agents);
        let table = named_table
            .map(|(header, _)| header.path.clone())
            .or_else(|| layout::agent_table_beside(first));
        let table = table.map(|path| SmallTable::read(&path, AGENT_TYPE)).transpose()?;
        let agents = table.as_ref().map_or(Ok(Vec::new()), read_agents)?;

        let events = || {
            files
                .iter()
                .filter(|(_, content)| *content != Content::Agents)
                .map(|(header, _)| header)
        };
        let has_guids = events().any(|header| header.column(GUID).is_some());
        let is_one_process = !has_guids && events().any(|header| header.column(PID).is_none());
        let guids: HashSet<&str> = agents.iter().map(|(guid, _)| guid.as_str()).collect();
        let mut pids = HashMap::default();
        let is_complete = |pids: &HashMap<String, u64>| match has_guids {
            true => !guids.is_empty() && guids.iter().all(|guid| pids.contains_key(*guid)),
            false => !pids.is_empty(),
        };
        for header in events().filter(|_| has_guids || is_one_process) {
            if !is_complete(&pids) {
                collect_pids(header, &mut pids, is_complete);
            }
        }

        let mut default = named_by_path(first, files.len(), scan.unit);
        if let Some(Process { host, rank, job, invocation, .. }) =
            table.as_ref().and_then(stated_in)
        {
            let host = if host.is_empty() { default.host } else { host };
            default = Process { host, rank, job, invocation, ..default };
        }
        default.promises_ids = !has_guids && has_ids;
        let holds = |wanted| files.iter().any(|(_, content)| *content == wanted);
        let is_filtered = table.as_ref().is_some_and(|table| table.column(FILTERED).is_some());
        default.may_omit_kernels =
            is_filtered || holds(Content::CounterRows) && !holds(Content::Dispatches);
        if let [(guid, &pid)] = Vec::from_iter(&pids)[..] {
            (default.guid, default.pid) = (guid.clone(), pid);
        }
        Ok(Self {
            scan,
            default,
            agents,
            pids,
            is_one_process,
            has_other_files: events().count() > 1,
        })
    }

    pub fn process(&self, guid: Option<&str>, pid: Option<u64>) -> ProcessId {
        let guid_of = |pid| {
            self.pids
                .iter()
                .filter(|(_, known)| **known == pid)
                .map(|(guid, _)| guid.as_str())
                .min()
        };
        let pid = pid.filter(|_| !self.is_one_process);
        let guid =
            guid.or_else(|| pid.map_or(Some(&self.default.guid), guid_of)).unwrap_or_default();
        let pid = pid.or_else(|| self.pids.get(guid).copied()).unwrap_or(self.default.pid);
        let key = if guid.is_empty() { pid.to_string() } else { guid.to_owned() };
        let (dictionary, mut is_new) = (self.scan.dictionary, false);
        let process = dictionary.processes.intern((self.scan.unit, key), || {
            is_new = true;
            Process { pid, guid: guid.to_owned(), ..self.default.clone() }
        });
        if is_new {
            self.agents_of(process).for_each(|agent| _ = self.intern(process, agent.number, agent));
        }
        process
    }

    fn agents_of(&self, process: ProcessId) -> impl Iterator<Item = &Agent> {
        let own = &self.scan.dictionary.processes[process].guid;
        self.agents
            .iter()
            .filter(move |(guid, _)| guid.is_empty() || guid == own)
            .map(|(_, agent)| agent)
    }

    fn intern(&self, process: ProcessId, key: u64, agent: &Agent) -> AgentId {
        self.scan.dictionary.agents.intern((process, key), || Agent { process, ..agent.clone() })
    }

    /// The agent that a cell names. `expected` is its kind unless the cell or the table knows better.
    pub fn agent(
        &self,
        process: ProcessId,
        cell: Option<Field>,
        expected: AgentKind,
    ) -> Result<Option<AgentId>, Fault> {
        let Some(cell) = cell else { return Ok(None) };
        let Some(number) = cell.agent_number()? else { return Ok(None) };
        let stated = cell
            .text()
            .split_whitespace()
            .next()
            .map(kind_of)
            .filter(|kind| *kind != AgentKind::Other);
        let find =
            |is_it: &dyn Fn(&Agent) -> bool| self.agents_of(process).find(|agent| is_it(agent));
        let listed = match stated {
            Some(kind) => find(&|agent| agent.kind == kind && agent.type_index == number),
            None => find(&|agent| agent.number == number)
                .or_else(|| find(&|agent| agent.absolute_index == number)),
        };
        let key = if stated == Some(AgentKind::Cpu) { number | UNLISTED_CPU } else { number };
        let kind = stated.unwrap_or(expected);
        let unlisted =
            Agent { kind, number, absolute_index: number, type_index: number, ..Agent::default() };
        Ok(Some(listed.map_or_else(
            || self.intern(process, key, &unlisted),
            |agent| self.intern(process, agent.number, agent),
        )))
    }

    pub fn unnamed_gpu(&self, process: ProcessId) -> AgentId {
        self.intern(process, UNNAMED_GPU, &Agent::default())
    }
}

fn kind_of(word: &str) -> AgentKind {
    match word.to_ascii_uppercase().as_str() {
        "GPU" => AgentKind::Gpu,
        "CPU" => AgentKind::Cpu,
        _ => AgentKind::Other,
    }
}

/// rocprofv3 writes `<host>/<pid>_kernel_trace.csv` by default. Since any folder may hold such files, the folder is taken
/// for a host only inside the folder of a counter pass.
fn named_by_path(file: &Path, files: usize, unit: usize) -> Process {
    let prefix = layout::set_prefix(file);
    let pid = prefix.as_ref().and_then(|prefix| prefix.trim_end_matches('_').parse().ok());
    let folder = |up| {
        file.ancestors().nth(up).and_then(Path::file_name).unwrap_or_default().to_string_lossy()
    };
    let is_pass = |name: &str| matches!(name.split_once('_'), Some(("pmc" | "pass", n)) if n.parse::<u32>().is_ok());
    let source: PathBuf = match prefix.as_deref().map(|prefix| prefix.trim_end_matches('_')) {
        Some(prefix) if files > 1 => file.with_file_name(prefix),
        _ => file.to_owned(),
    };
    let host =
        if pid.is_some() && is_pass(&folder(2)) { folder(1).into_owned() } else { String::new() };
    Process { unit, source, host, pid: pid.unwrap_or(0), ..Process::default() }
}

/// Notes the pid of each guid. Faults are left for the full read to report.
fn collect_pids(
    header: &Header,
    pids: &mut HashMap<String, u64>,
    is_complete: impl Fn(&HashMap<String, u64>) -> bool + Sync,
) {
    let Some(pid) = header.column(PID) else { return };
    let Ok(file) = layout::open(&header.path, &Progress::default()) else { return };
    let guid = header.column(GUID);
    let parse = |_: &mut (), chunk: Chunk| {
        let (mut cursor, mut found, mut last) = (Cursor::skipping(chunk), Vec::new(), None);
        while cursor.skim()? {
            let guid = guid.map(|column| cursor.seek_field(column));
            let raw = guid.map(|guid| guid.raw());
            if last.replace(raw) != Some(raw) {
                let guid = guid.map(|guid| guid.text().into_owned()).unwrap_or_default();
                match cursor.seek_field(pid).integer() {
                    Ok(pid) => found.extend(pid.map(|pid| (guid, pid))),
                    Err(_) => last = None,
                }
            }
        }
        Ok(found)
    };
    file.read_until(parse, |found| {
        pids.extend(found);
        if is_complete(pids) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
}

fn read_agents(table: &SmallTable) -> Result<Vec<(String, Agent)>, InputError> {
    let mut counts = HashMap::<(String, u8), u64>::default();
    let mut agents = Vec::new();
    for row in &table.rows {
        let text = |name| table.column(name).map_or("", |column| &row.cells[column]).to_owned();
        let number = |name| table.number(&text(name)).map(|number| number as u64);
        let node = number("Node_Id").ok_or_else(|| table.error(row, "Node_Id is not a number"))?;
        let (guid, kind) = (text(GUID[0]), kind_of(&text(AGENT_TYPE[0])));
        let count = counts.entry((guid.clone(), kind as u8)).or_default();
        let properties = (table
            .header
            .iter()
            .map(|name| name.to_ascii_lowercase())
            .zip(row.cells.iter().cloned()))
        .filter(|(name, _)| {
            name != "guid" && name != "agent_type" && !FILTERED.eq_ignore_ascii_case(name)
        })
        .filter(|(name, _)| !STATED_COLUMNS.iter().any(|stated| stated.eq_ignore_ascii_case(name)));
        let agent = Agent {
            kind,
            number: number("Logical_Node_Id").unwrap_or(node),
            absolute_index: node,
            type_index: *count,
            name: text("Name"),
            product: text("Product_Name"),
            properties: properties.collect(),
            ..Agent::default()
        };
        *count += 1;
        agents.push((guid, agent));
    }
    Ok(agents)
}
