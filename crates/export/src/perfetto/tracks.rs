//! Tracks, described in the trace when they are first used.

use foldhash::HashMap;
use gfxprof_import::perfetto::OWN_LABEL;
use gfxprof_model::labels::{UniqueIds, known, process_title};
use gfxprof_model::{AgentId, CounterId, Name, ProcessId, QueueId, StreamId, ThreadId};

use super::proto::{Message, packet, track};
use crate::writer::Context;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Track {
    Process(ProcessId),
    Thread(ThreadId),
    Stack(ThreadId),
    Queue(Option<AgentId>, QueueId),
    Stream(Option<AgentId>, StreamId),
    Copies(ProcessId, Option<AgentId>),
    Allocations(ProcessId),
    /// With the category of the events that its values come from.
    Counter(CounterId, Option<AgentId>, Option<ThreadId>, Name),
}

/// Where a track's further lanes go. Perfetto draws siblings of one name as one track.
#[derive(Clone)]
struct Described {
    parent: u32,
    name: String,
    pid: u64,
    nests: bool,
}

pub struct Tracks<'a> {
    context: Context<'a>,
    uuids: HashMap<Track, u32>,
    /// By uuid, less one.
    described: Vec<Described>,
    pids: UniqueIds,
    tids: UniqueIds,
}

impl<'a> Tracks<'a> {
    pub fn new(context: Context<'a>) -> Self {
        let (uuids, described, pids, tids) = Default::default();
        Self { context, uuids, described, pids, tids }
    }

    #[inline]
    pub fn uuid(&mut self, track: Track, out: &mut Message) -> u32 {
        self.uuids.get(&track).copied().unwrap_or_else(|| {
            let uuid = self.describe(track, out);
            self.uuids.insert(track, uuid);
            uuid
        })
    }

    /// Whether a slice within another is its child. On a GPU it merely ran at the same time.
    pub fn nests(&self, uuid: u32) -> bool {
        self.described[uuid as usize - 1].nests
    }

    pub fn add_lane(&mut self, uuid: u32, out: &mut Message) -> u32 {
        self.add_named(self.described[uuid as usize - 1].clone(), out, |_| {})
    }

    fn add(
        &mut self,
        described: Described,
        out: &mut Message,
        fill: impl FnOnce(&mut Message),
    ) -> u32 {
        self.described.push(described);
        let uuid = self.described.len() as u32;
        out.packet(None, packet::TRACK_DESCRIPTOR, |message| {
            fill(message.uint(track::UUID, uuid.into()))
        });
        uuid
    }

    fn add_named(
        &mut self,
        described: Described,
        out: &mut Message,
        fill: impl FnOnce(&mut Message),
    ) -> u32 {
        self.add(described.clone(), out, |message| {
            fill(
                message
                    .uint(track::PARENT, described.parent.into())
                    .text(track::NAME, &described.name),
            );
        })
    }

    fn add_process(&mut self, id: ProcessId, out: &mut Message) -> u32 {
        let process = &self.context.dictionary.processes[id];
        let pid = self.pids.claim(known(process.pid));
        // The title is for people, and the pid may be a spare one. These let the trace be read back as the run that it was.
        let number = |number: Option<u64>| number.map(|it| it.to_string()).unwrap_or_default();
        let facts = [
            ("pid", number(known(process.pid))),
            ("rank", number(self.context.rank(id).map(u64::from))),
            ("host", process.host.clone()),
            ("program", process.command.split_whitespace().next().unwrap_or_default().into()),
            ("filtered", if self.context.is_filtered(id) { "true" } else { "" }.into()),
            ("job", process.job.clone()),
            ("invocation", process.invocation.clone()),
        ];
        self.add(Described { parent: 0, name: String::new(), pid, nests: false }, out, |message| {
            message.nested(track::PROCESS, |message| {
                message.uint(track::PID, pid).text(track::PROCESS_NAME, &process_title(process));
                message.text(track::PROCESS_LABEL, OWN_LABEL);
                for (key, value) in facts.iter().filter(|(_, value)| !value.is_empty()) {
                    message.text(track::PROCESS_LABEL, &format!("{key}={value}"));
                }
            });
        })
    }

    fn add_thread(&mut self, id: ThreadId, out: &mut Message) -> u32 {
        let thread = &self.context.dictionary.threads[id];
        let process = self.uuid(Track::Process(thread.process), out);
        let (pid, tid) =
            (self.described[process as usize - 1].pid, self.tids.claim(known(thread.tid)));
        let itself = self.described.len() as u32 + 1;
        self.add(
            Described { parent: itself, name: "Overlapping".into(), pid, nests: true },
            out,
            |message| {
                message.nested(track::THREAD, |message| {
                    message.uint(track::PID, pid).uint(track::TID, tid);
                    if !thread.name.is_empty() {
                        message.text(track::THREAD_NAME, &thread.name);
                    } else if tid != thread.tid {
                        message.text(track::THREAD_NAME, &format!("Thread {}", thread.tid));
                    }
                });
            },
        )
    }

    #[cold]
    fn describe(&mut self, track: Track, out: &mut Message) -> u32 {
        let Context { dictionary, options, .. } = self.context;
        let on = |agent: Option<AgentId>, name: &str| match agent {
            Some(agent) => {
                format!("{} {name}", options.agent_index.label(&dictionary.agents[agent]))
            }
            None => name.into(),
        };
        let of_thread =
            |name: &str, id: ThreadId| format!("{name} (thread {})", dictionary.threads[id].tid);
        let (process, name) = match track {
            Track::Process(id) => return self.add_process(id, out),
            Track::Thread(id) => return self.add_thread(id, out),
            Track::Stack(id) => (dictionary.threads[id].process, of_thread("Call stack", id)),
            Track::Queue(agent, id) => {
                (dictionary.queues[id].process, on(agent, &dictionary.queues[id].name))
            }
            Track::Stream(agent, id) => {
                (dictionary.streams[id].process, on(agent, &dictionary.streams[id].name))
            }
            Track::Copies(process, agent) => (process, on(agent, "Copies")),
            Track::Allocations(process) => (process, "Allocations".into()),
            Track::Counter(id, agent, thread, _) => {
                let name = on(agent, &dictionary.counters[id].name);
                (
                    dictionary.counters[id].process,
                    thread.map_or(name.clone(), |id| of_thread(&name, id)),
                )
            }
        };
        let parent = self.uuid(Track::Process(process), out);
        let described = Described { parent, name, pid: 0, nests: matches!(track, Track::Stack(_)) };
        self.add_named(described, out, |message| {
            if let Track::Counter(id, _, _, category) = track {
                let unit = &dictionary.counters[id].unit;
                message.nested(track::COUNTER, |message| {
                    if category != Name::default() {
                        message.text(track::CATEGORY, dictionary.text(category));
                    }
                    if !unit.is_empty() {
                        message.text(track::UNIT_NAME, unit);
                    }
                });
            }
        })
    }
}
