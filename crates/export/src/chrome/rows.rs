//! The `pid` and `tid` under which each event is drawn, and the metadata that names them.

use foldhash::HashMap;
use gfxprof_model::labels::{Memo, UniqueIds, known, process_title};
use gfxprof_model::{AgentId, ProcessId, QueueId, StreamId, ThreadId};

use super::text::{Append, quoted};
use crate::convert::Job;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Row {
    Thread(ThreadId),
    Stack(ThreadId),
    Stream(ProcessId, Option<AgentId>, StreamId),
    Queue(ProcessId, Option<AgentId>, QueueId),
    Copies(ProcessId, Option<AgentId>),
    Allocations(ProcessId),
}

pub struct Rows<'a> {
    job: Job<'a>,
    pids: UniqueIds,
    groups: HashMap<(ProcessId, Option<AgentId>), (u64, UniqueIds)>,
    places: HashMap<Row, String>,
    offsets: Memo<u64>,
    processes: u64,
    /// Events that name the rows met so far.
    pub metadata: String,
}

impl<'a> Rows<'a> {
    pub fn new(job: Job<'a>) -> Self {
        let (pids, groups, places, offsets, metadata) = Default::default();
        Self { job, pids, groups, places, offsets, processes: 0, metadata }
    }

    /// A correlation id that no other process in the file has. The first process keeps its own.
    pub fn correlation(&mut self, process: ProcessId, correlation: u64) -> Option<u64> {
        const STRIDE: u64 = 10_000_000_000;
        let offset = *self.offsets.get(process, || {
            self.processes += 1;
            (self.processes - 1) * STRIDE
        });
        known(correlation).map(|correlation| correlation.wrapping_add(offset))
    }

    /// The pid of a process, or of one of its GPUs, and the tids within it.
    pub fn group(&mut self, id: ProcessId, agent: Option<AgentId>) -> &mut (u64, UniqueIds) {
        self.groups.entry((id, agent)).or_insert_with(|| {
            let Job { dictionary, options, .. } = self.job;
            let (process, agent) = (&dictionary.processes[id], agent.map(|agent| &dictionary.agents[agent]));
            let device = agent.map(|agent| options.agent_index.number(agent));
            let pid = self.pids.claim(device.or(known(process.pid)));
            let label = device.map_or("CPU".into(), |device| format!("GPU {device}"));
            for (name, key, text) in [("process_name", "name", process_title(process)), ("process_labels", "labels", label)] {
                self.metadata += &format!(
                    ",\n{{\"ph\":\"M\",\"name\":\"{name}\",\"pid\":{pid},\"tid\":0,\"args\":{{\"{key}\":{}}}}}",
                    quoted(&text)
                );
            }
            (pid, UniqueIds::default())
        })
    }

    /// The row's `pid` and `tid` members, each after a comma.
    pub fn place(&mut self, row: Row) -> &str {
        if !self.places.contains_key(&row) {
            self.describe(row);
        }
        &self.places[&row]
    }

    fn describe(&mut self, row: Row) {
        let dictionary = self.job.dictionary;
        let (process, agent, tid, name) = match row {
            Row::Thread(id) => {
                let thread = &dictionary.threads[id];
                let name = format!("thread {} {}", thread.tid, thread.name);
                (thread.process, None, Some(thread.tid), name.trim_end().into())
            }
            Row::Stack(id) => {
                let thread = &dictionary.threads[id];
                (thread.process, None, None, format!("call stack of thread {}", thread.tid))
            }
            Row::Stream(process, agent, id) => {
                let number = dictionary.streams[id].number;
                (process, agent, Some(number), format!("stream {number}"))
            }
            Row::Queue(process, agent, id) => {
                let number = dictionary.queues[id].number;
                (process, agent, Some(number), format!("queue {number}"))
            }
            Row::Copies(process, agent) => (process, agent, None, "copies".into()),
            Row::Allocations(process) => (process, None, None, "allocations".into()),
        };
        let (pid, tids) = self.group(process, agent);
        let place = format!(",\"pid\":{pid},\"tid\":{}", tids.claim(tid));
        self.metadata.raw(",\n{\"ph\":\"M\",\"name\":\"thread_name\"").raw(&place);
        self.metadata.raw(",\"args\":{\"name\":").raw(&quoted(&name)).raw("}}");
        self.places.insert(row, place);
    }
}
