//! Which tracks there are, what they are called and in which order they stand.

use gfxprof_model::labels::process_title;
use gfxprof_model::{AgentId, AgentKind, CounterId, Dictionary, ProcessId, QueueId, ThreadId};
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    Thread(ThreadId),
    Stack(ThreadId),
    Allocations(ProcessId),
    Queue(AgentId, QueueId),
    Copies(ProcessId, Option<AgentId>),
    Counter(CounterId, Option<ThreadId>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TrackKind {
    Thread,
    Stack,
    Allocations,
    Queue,
    Copies,
    Counter,
}

impl TrackKind {
    pub fn is_gpu_work(self) -> bool {
        matches!(self, Self::Queue | Self::Copies)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Track {
    /// Tells apart processes with one title.
    pub process_id: u32,
    pub process: String,
    /// The host, a GPU, or the counters of either.
    pub group: String,
    pub name: String,
    pub kind: TrackKind,
    pub first_row: usize,
    pub rows: usize,
    pub events: u64,
    /// A counter's unit, and its lowest and highest values.
    pub unit: String,
    pub values: Option<[f64; 2]>,
    /// The thread that a counter was read on.
    #[serde(skip)]
    owner: Option<String>,
    /// The process, then the group, then the track within it.
    #[serde(skip)]
    order: (ProcessOrder, GroupOrder, u64),
}

/// Rank, file, pid and id.
type ProcessOrder = (Option<u32>, usize, u64, u32);
/// Whether it holds counters, and its GPU.
type GroupOrder = (bool, Option<u64>);

/// Puts tracks in the order in which they are drawn. A counter is named by its thread too if several have it.
pub fn arrange(tracks: &mut [Track]) {
    tracks.sort_by_cached_key(|track| {
        (track.order, track.kind, track.name.clone(), track.owner.clone())
    });
    let is_namesake =
        |left: &Track, right: &Track| (left.order, &left.name) == (right.order, &right.name);
    for track in tracks.chunk_by_mut(is_namesake).filter(|same| same.len() > 1).flatten() {
        if let Some(owner) = &track.owner {
            track.name = format!("{}: {owner}", track.name);
        }
    }
}

impl Key {
    /// The track, with no rows yet.
    pub fn describe(self, dictionary: &Dictionary) -> Track {
        let thread = |id: ThreadId| match &dictionary.threads[id] {
            thread if thread.name.is_empty() => format!("Thread {}", thread.tid),
            thread if thread.name.contains(&thread.tid.to_string()) => thread.name.clone(),
            thread => format!("{} ({})", thread.name, thread.tid),
        };
        let (mut unit, mut owner) = (String::new(), None);
        let (kind, process_id, agent, number, name) = match self {
            Self::Thread(id) | Self::Stack(id) => {
                let (kind, name) = match self {
                    Self::Stack(_) => (TrackKind::Stack, format!("Samples: {}", thread(id))),
                    _ => (TrackKind::Thread, thread(id)),
                };
                (kind, dictionary.threads[id].process, None, dictionary.threads[id].tid, name)
            }
            Self::Allocations(process) => {
                (TrackKind::Allocations, process, None, u64::MAX, "Allocations".into())
            }
            Self::Queue(agent, id) => {
                let queue = &dictionary.queues[id];
                (TrackKind::Queue, queue.process, Some(agent), queue.number, queue.name.clone())
            }
            Self::Copies(process, agent) => {
                (TrackKind::Copies, process, agent, u64::MAX, "Copies".into())
            }
            Self::Counter(id, reader) => {
                let counter = &dictionary.counters[id];
                (unit, owner) = (counter.unit.clone(), reader.map(thread));
                (TrackKind::Counter, counter.process, counter.agent, 0, counter.name.clone())
            }
        };
        let gpu = agent.map(|id| &dictionary.agents[id]).filter(|gpu| gpu.kind != AgentKind::Cpu);
        let place = gpu.map_or("Host".into(), |gpu| format!("GPU {}", gpu.number));
        let is_counter = kind == TrackKind::Counter;
        let group = match gpu.filter(|gpu| !gpu.name.is_empty()) {
            _ if is_counter && gpu.is_none() => "Counters".into(),
            _ if is_counter => format!("{place} counters"),
            Some(gpu) => format!("{place} ({})", gpu.name),
            None => place,
        };
        let process = &dictionary.processes[process_id];
        let rank = (process.rank, process.unit, process.pid, process_id.0);
        Track {
            process_id: process_id.0,
            process: process_title(process),
            group,
            name,
            kind,
            first_row: 0,
            rows: 0,
            events: 0,
            unit,
            values: None,
            owner,
            order: (rank, (is_counter, gpu.map(|gpu| gpu.number)), number),
        }
    }
}
