//! The `pid` and `tid` under which each event is drawn, and the metadata that says whose they are.

use std::collections::BTreeSet;

use foldhash::HashMap;
use gfxprof_model::labels::{Memo, UniqueIds, known, process_title};
use gfxprof_model::{AgentId, Process, ProcessId, QueueId, StreamId, ThreadId};
use serde_json::{Value, json};

use super::text::{Append, quoted};
use crate::options::kind_label;
use crate::writer::Context;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Track {
    Thread(ThreadId),
    Stack(ThreadId),
    Stream(ProcessId, Option<AgentId>, StreamId),
    Queue(ProcessId, Option<AgentId>, QueueId),
    Copies(ProcessId, Option<AgentId>),
    Allocations(ProcessId),
}

pub struct Tracks<'a> {
    context: Context<'a>,
    pids: UniqueIds,
    groups: HashMap<(ProcessId, Option<AgentId>), (u64, UniqueIds)>,
    places: HashMap<Track, String>,
    /// Each process's number in the file, from 0.
    numbers: Memo<u64>,
    processes: u64,
    /// The number of each agent that `agent_info` has described.
    devices: Memo<u64>,
    /// Events that name the tracks used so far.
    pub metadata: String,
}

impl<'a> Tracks<'a> {
    pub fn new(context: Context<'a>) -> Self {
        let (pids, groups, places, numbers, devices, metadata) = Default::default();
        Self { context, pids, groups, places, numbers, processes: 0, devices, metadata }
    }

    #[inline]
    fn number(&mut self, process: ProcessId) -> u64 {
        *self.numbers.get(process, || {
            self.processes += 1;
            self.processes - 1
        })
    }

    /// A correlation id that no other process in the file has. The first process keeps its own.
    pub fn correlation(&mut self, process: ProcessId, correlation: u64) -> Option<u64> {
        const STRIDE: u64 = 10_000_000_000;
        let offset = self.number(process) * STRIDE;
        known(correlation).map(|correlation| correlation.wrapping_add(offset))
    }

    /// The number that an agent goes by. Its first use describes it.
    pub fn device(&mut self, id: Option<AgentId>) -> Option<u64> {
        let (id, context) = (id?, self.context);
        let agent = &context.dictionary.agents[id];
        let process = self.number(agent.process);
        Some(*self.devices.get(id, || {
            let device = context.options.agent_index.number(agent);
            let properties =
                agent.properties.iter().map(|(key, value)| (key.clone(), json!(value)));
            let args = json!({
                "process": process,
                "device": device,
                "type": kind_label(agent.kind),
                "absolute index": agent.absolute_index,
                "type index": agent.type_index,
                "name": agent.name,
                "product": agent.product,
                "properties": Value::Object(properties.collect()),
            });
            push_metadata(&mut self.metadata, "agent_info", 0, &args);
            device
        }))
    }

    /// The pid of a process, or of one of its GPUs, and the tids within it.
    pub fn group(&mut self, id: ProcessId, agent: Option<AgentId>) -> &mut (u64, UniqueIds) {
        if !self.groups.contains_key(&(id, agent)) {
            let pid = self.describe_group(id, agent);
            self.groups.insert((id, agent), (pid, UniqueIds::default()));
        }
        self.groups.get_mut(&(id, agent)).expect("it was just described")
    }

    fn describe_group(&mut self, id: ProcessId, agent: Option<AgentId>) -> u64 {
        let (process, device) = (&self.context.dictionary.processes[id], self.device(agent));
        let pid = self.pids.claim(device.or(known(process.pid)));
        let label = device.map_or("CPU".into(), |device| format!("GPU {device}"));
        // A `pid` of this format may be a GPU's number or a spare one, so the real one is stated apart.
        let info = json!({
            "process": self.number(id),
            "pid": known(process.pid),
            "host": process.host,
            "program": process.command.split_whitespace().next().unwrap_or_default(),
            "rank": self.context.rank(id),
            "job": process.job,
            "invocation": process.invocation,
            "filtered": self.context.is_filtered(id),
        });
        push_metadata(
            &mut self.metadata,
            "process_name",
            pid,
            &json!({ "name": process_title(process) }),
        );
        push_metadata(&mut self.metadata, "process_labels", pid, &json!({ "labels": label }));
        push_metadata(&mut self.metadata, "process_info", pid, &info);
        pid
    }

    /// Describes the processes that had no events. Returns the members that say what all processes have in common,
    /// which discovery reads without going through the events.
    pub fn finish(&mut self) -> String {
        let drawn = BTreeSet::from_iter(self.groups.keys().map(|&(process, _)| process));
        let mut places = BTreeSet::new();
        for (process, Process { host, job, invocation, .. }) in
            self.context.dictionary.processes.iter()
        {
            if self.context.trace.selects_process(process) {
                if !drawn.contains(&process) {
                    self.group(process, None);
                }
                places.insert((self.context.rank(process), host, job, invocation));
            }
        }
        let [(rank, host, job, invocation)] = Vec::from_iter(places)[..] else {
            return String::new();
        };
        let mut members = format!(",\"host_name\":{}", json!(host));
        if let Some(rank) = rank {
            members += &format!(",\"distributedInfo\":{}", json!({ "rank": rank, "job": job }));
        }
        members + &format!(",\"invocation\":{}", json!(invocation))
    }

    /// The track's `pid` and `tid` members, each after a comma.
    pub fn place(&mut self, track: Track) -> &str {
        if !self.places.contains_key(&track) {
            self.describe(track);
        }
        &self.places[&track]
    }

    fn describe(&mut self, track: Track) {
        let dictionary = self.context.dictionary;
        let (process, agent, tid, name) = match track {
            Track::Thread(id) => {
                let thread = &dictionary.threads[id];
                let name = format!("thread {} {}", thread.tid, thread.name);
                (thread.process, None, Some(thread.tid), name.trim_end().into())
            }
            Track::Stack(id) => {
                let thread = &dictionary.threads[id];
                (thread.process, None, None, format!("call stack of thread {}", thread.tid))
            }
            Track::Stream(process, agent, id) => {
                let number = dictionary.streams[id].number;
                (process, agent, Some(number), format!("stream {number}"))
            }
            Track::Queue(process, agent, id) => {
                let number = dictionary.queues[id].number;
                (process, agent, Some(number), format!("queue {number}"))
            }
            Track::Copies(process, agent) => (process, agent, None, "copies".into()),
            Track::Allocations(process) => (process, None, None, "allocations".into()),
        };
        let (pid, tids) = self.group(process, agent);
        let place = format!(",\"pid\":{pid},\"tid\":{}", tids.claim(tid));
        self.metadata.raw(",\n{\"ph\":\"M\",\"name\":\"thread_name\"").raw(&place);
        self.metadata.raw(",\"args\":{\"name\":").raw(&quoted(&name)).raw("}}");
        self.places.insert(track, place);
    }
}

fn push_metadata(out: &mut String, name: &str, pid: u64, args: &Value) {
    out.raw(",\n{\"ph\":\"M\",\"name\":\"").raw(name).number("\",\"pid\":", pid);
    out.raw(",\"tid\":0,\"args\":").raw(&args.to_string()).raw("}");
}
