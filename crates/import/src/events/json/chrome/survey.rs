//! What must be known before the first event, though files put it anywhere: the clock's base, the processes and the names.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use gfxprof_base::{InputError, Progress, Sorter};
use gfxprof_model::{Agent, AgentKind, Process, RegionKind};

use super::calls::{self, Call, Calls};
use super::devices::Devices;
use super::event::{Category, Event, FIRST_KEYS, KEY, id};
use crate::Result;
use crate::events::json::not_a_trace;
use crate::events::json::parser::{Members, Parser, Text};
use crate::events::json::reader::{Reader, Step, was_cut};

#[derive(Default)]
pub(in crate::events::json) struct Survey {
    pub(super) base: u64,
    pub(super) rank: Option<u32>,
    pub(super) host: String,
    pub(super) devices: Box<Devices>,
    pub(super) calls: Box<Calls>,
    /// The pids that have events on the host. Others are GPUs.
    pub(super) pids: BTreeSet<u64>,
    pub(super) process_names: BTreeMap<u64, String>,
    pub(super) thread_names: BTreeMap<(u64, u64), String>,
    /// Written by `gfxprof convert`.
    pub(super) is_converted: bool,
    /// By `pid`, the process that `gfxprof convert` says it belongs to: its number in the file, and its facts.
    pub(super) stated_processes: BTreeMap<u64, (u64, Process)>,
    /// Likewise by the number of a process, and of one of its agents.
    pub(super) stated_agents: BTreeMap<(u64, u64), Agent>,
    has_events: bool,
    has_slices: bool,
    /// Whether anything shows the PyTorch profiler's vocabulary.
    is_known: bool,
}

impl Survey {
    pub fn of(path: &Path) -> Result<Self> {
        let (mut survey, mut calls) = (Self::default(), calls::sorter());
        let mut reader = Reader::open(path, &Progress::default())?;
        let cut = was_cut(survey.walk(&mut reader, path, &mut calls))?;
        if !survey.has_slices
            && let Some(fault) = reader.first_fault()
        {
            return Err(fault.clone().into());
        }
        *survey.calls = Calls::of(calls)?;
        match () {
            _ if survey.has_events && survey.is_known => Ok(survey),
            _ if survey.has_slices => {
                let cause = "a Chrome trace without the PyTorch profiler's categories, such as kernel or cpu_op; \
                             if it was made from an .rpd or CSV file, give that file";
                Err(InputError::new(path, cause).into())
            }
            _ if survey.has_events && !cut => {
                Err(InputError::new(path, "this JSON is not a trace: it holds no events").into())
            }
            _ => Err(not_a_trace(path, cut).into()),
        }
    }

    /// The `pid` that stands for the process of an event. A GPU's events have a `pid` of their own.
    pub(super) fn owner(&self, pid: u64) -> u64 {
        if self.pids.contains(&pid) {
            return pid;
        }
        if !self.is_converted {
            return self.pids.first().copied().unwrap_or(0);
        }
        // Files without `process_info` show it only by giving a process and its GPUs one name.
        let is_namesake =
            |other: &u64| self.process_names.get(other) == self.process_names.get(&pid);
        self.pids.iter().chain(self.process_names.keys()).copied().find(is_namesake).unwrap_or(pid)
    }

    fn walk(&mut self, reader: &mut Reader, path: &Path, calls: &mut Sorter<Call>) -> Step {
        if reader.peek()? == b'[' {
            // An array of anything else is no trace, rather than a trace with a fault.
            let holds_objects = reader.parse(|parser| {
                let start = parser.at;
                let first = parser.take(b'[').and_then(|_| parser.peek())?;
                parser.at = start;
                Ok(first == b'{')
            })?;
            if !holds_objects {
                return Err(not_a_trace(path, false).into());
            }
            self.events(reader, calls)?;
        } else {
            reader.object(|reader, key| self.member(reader, key, calls))?;
        }
        reader.finish()
    }

    fn member(&mut self, reader: &mut Reader, key: &str, calls: &mut Sorter<Call>) -> Step {
        self.is_known |=
            matches!(key, "baseTimeNanoseconds" | "deviceProperties" | "schemaVersion");
        self.devices.are_numbered_as_listed |=
            matches!(key, "rocprofiler-sdk_version" | "cupti_version");
        match key {
            KEY => self.events(reader, calls)?,
            "baseTimeNanoseconds" => self.base = reader.parse(|parser| parser.integer())?,
            "host_name" => {
                self.host = reader.parse(|parser| Ok(parser.value()?.decode().into_owned()))?
            }
            "distributedInfo" => {
                let rank =
                    reader.parse(|parser| Ok(Members::of(parser.value()?).number("rank")))?;
                self.rank = rank.and_then(|rank| rank.try_into().ok());
            }
            "deviceProperties" => reader.array(|reader| {
                reader
                    .record(&[], |parser| parser.members().map(|it| self.devices.add(&it)))
                    .map(drop)
            })?,
            _ => reader.skip()?,
        }
        Ok(())
    }

    fn events(&mut self, reader: &mut Reader, calls: &mut Sorter<Call>) -> Step {
        self.has_events = true;
        reader.array(|reader| {
            let note = |parser: &mut Parser| Event::parse(parser).map(|event| self.note(&event));
            if let Some(Some(call)) = reader.record(FIRST_KEYS, note)? {
                calls.push(call)?;
            }
            Ok(())
        })
    }

    /// Gives the call, if the event is one that launches work.
    fn note(&mut self, event: &Event) -> Option<Call> {
        let name = || Members::of(event.args).text("name");
        match (event.phase, event.name.0) {
            (b'M', b"trace_writer") => self.is_converted = name() == "gfxprof",
            (b'M', b"process_name") => _ = self.process_names.insert(id(event.pid), name()),
            (b'M', b"process_info") if self.is_converted => {
                self.stated_processes
                    .insert(id(event.pid), stated_process(&Members::of(event.args)));
            }
            (b'M', b"agent_info") if self.is_converted => {
                let args = Members::of(event.args);
                let agent = stated_agent(&args);
                self.stated_agents
                    .insert((args.number("process").unwrap_or(0), agent.number), agent);
            }
            (b'M', b"thread_name") => {
                _ = self.thread_names.insert((id(event.pid), id(event.tid)), name())
            }
            (b'X' | b'B' | b'i' | b'I', _) => {
                self.has_slices = true;
                self.is_known = self.is_known || event.known_category().is_some();
                let kind = event.kind();
                if matches!(kind, Category::Region(_) | Category::Allocation) {
                    self.pids.insert(id(event.pid));
                }
                if kind == Category::Region(RegionKind::Api) && !self.is_converted {
                    return Call::of(event);
                }
            }
            _ => {}
        }
        None
    }
}

fn stated_process(args: &Members) -> (u64, Process) {
    let process = Process {
        pid: args.number("pid").unwrap_or(0),
        host: args.text("host"),
        command: args.text("program"),
        rank: args.number("rank").and_then(|rank| rank.try_into().ok()),
        job: args.text("job"),
        invocation: args.text("invocation"),
        may_omit_kernels: args.get("filtered").0 == b"true",
        ..Process::default()
    };
    (args.number("process").unwrap_or(0), process)
}

fn stated_agent(args: &Members) -> Agent {
    let properties = Members::of(args.get("properties")).0.into_iter();
    Agent {
        kind: match args.get("type").0 {
            b"GPU" => AgentKind::Gpu,
            b"CPU" => AgentKind::Cpu,
            _ => AgentKind::Other,
        },
        number: args.number("device").unwrap_or(0),
        absolute_index: args.number("absolute index").unwrap_or(0),
        type_index: args.number("type index").unwrap_or(0),
        name: args.text("name"),
        product: args.text("product"),
        properties: properties
            .map(|(key, value)| (Text(key).decode().into(), value.decode().into()))
            .collect(),
        ..Agent::default()
    }
}
