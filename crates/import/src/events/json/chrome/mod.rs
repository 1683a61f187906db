//! Chrome traces as the PyTorch profiler and `gfxprof convert` write them.

mod calls;
mod devices;
mod event;
mod survey;

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use foldhash::HashMap;
use gfxprof_base::{NoticeCode, counted};

use calls::Page;
#[cfg(test)]
pub(super) use event::nanoseconds;
pub(super) use event::{CATEGORIES, KEY};
use event::{Category, Event, FIRST_KEYS, axes, id};
pub(super) use survey::Survey;

use super::Output;
use super::parser::{Members, Parser, Text};
use super::reader::{Reader, Step, was_cut};
use crate::Result;
use crate::events::Scan;
use crate::events::cache::NameCache;
use crate::events::words::{allocation_of, copy_ends};
use gfxprof_model::{
    Agent, AgentId, AgentKind, Allocation, Batch, Counter, Dispatch, Kernel, MemoryCopy, Name,
    Process, ProcessId, Region, RegionKind, Sample, Span, Thread, ThreadId,
};

struct Events<'a> {
    path: &'a Path,
    survey: &'a Survey,
    scan: Scan<'a>,
    names: NameCache,
    categories: NameCache,
    processes: HashMap<u64, ProcessId>,
    threads: HashMap<(u64, u64), ThreadId>,
    agents: HashMap<(ProcessId, u64), AgentId>,
    dispatches: HashMap<ProcessId, u64>,
    /// The text of each track's `B` events that await their `E`.
    open: BTreeMap<(u64, u64), Vec<Vec<u8>>>,
    unplaced: u64,
    /// How many copies were filed as kernels.
    misfiled: usize,
    page: Page,
}

/// Returns whether the file is cut short.
pub(super) fn read(path: &Path, survey: &Survey, scan: Scan, output: &mut Output) -> Result<bool> {
    let mut events = Events {
        path,
        survey,
        scan,
        names: NameCache::default(),
        categories: NameCache::default(),
        processes: HashMap::default(),
        threads: HashMap::default(),
        agents: HashMap::default(),
        dispatches: HashMap::default(),
        open: BTreeMap::new(),
        unplaced: 0,
        misfiled: 0,
        page: Page::default(),
    };
    let mut stated =
        Vec::from_iter(survey.stated_processes.iter().map(|(&pid, &(number, _))| (number, pid)));
    stated.sort_unstable();
    for pid in stated.into_iter().map(|(_, pid)| pid).chain(survey.pids.iter().copied()) {
        events.process(pid);
    }
    let mut reader = Reader::open(path, scan.progress)?;
    let cut = was_cut(reader.peek().and_then(|first| match first {
        b'[' => events.walk(&mut reader, output),
        _ => reader.object(
            |reader, key| if key == KEY { events.walk(reader, output) } else { reader.skip() },
        ),
    }))?;
    for begin in std::mem::take(&mut events.open).into_values().flatten() {
        events.close(&begin, None, &mut output.batch)?;
    }
    scan.dictionary.add_notices(reader.notice());
    if events.misfiled > 0 {
        let copies = counted(events.misfiled, "copy or fill", "copies and fills");
        let message =
            format!("{}: counted as copies, though filed as kernels: {copies}", path.display());
        scan.dictionary.notice(NoticeCode::ValueCorrected, message);
    }
    if events.unplaced > 0 {
        let message = format!(
            "{}: {} of its events had no start time and were left out",
            path.display(),
            events.unplaced
        );
        scan.dictionary.notice(NoticeCode::NoStartTime, message);
    }
    Ok(cut)
}

impl Events<'_> {
    fn walk(&mut self, reader: &mut Reader, output: &mut Output) -> Step {
        reader.array(|reader| {
            let read = |parser: &mut Parser| {
                let event = Event::parse(parser)?;
                Ok(self.take(&event, parser.passed(), output))
            };
            reader.record(FIRST_KEYS, read)?.transpose()?;
            output.flush_if_full()
        })
    }

    /// `text` is the event as it is written.
    #[inline]
    fn take(&mut self, event: &Event, text: &[u8], output: &mut Output) -> io::Result<()> {
        let track = || (id(event.pid), id(event.tid));
        if !self.survey.is_converted
            && let Some(kind) = event.unread_kind()
        {
            output.pass_over(kind);
        }
        match event.phase {
            b'B' => self.open.entry(track()).or_default().push(text.to_vec()),
            b'E' => match self.open.get_mut(&track()).and_then(Vec::pop) {
                Some(begin) => self.close(&begin, event.time, &mut output.batch)?,
                None => self.unplaced += 1,
            },
            b'i' | b'I' => self.push(event, event.time, &mut output.batch)?,
            b'C' if self.survey.is_converted && self.scan.wants.samples => {
                output.batch.samples.extend(self.sample(event))
            }
            b'X' => {
                let duration = event.duration.filter(|duration| *duration >= 0);
                let end = event.time.zip(duration).map(|(time, duration)| time + duration);
                self.push(event, end, &mut output.batch)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, begin: &[u8], end: Option<i128>, batch: &mut Batch) -> io::Result<()> {
        let event = Event::parse(&mut Parser::new(begin)).expect("it was parsed before");
        self.push(&event, end, batch)
    }

    fn push(&mut self, event: &Event, end: Option<i128>, batch: &mut Batch) -> io::Result<()> {
        let (mut kind, wants) = (event.kind(), self.scan.wants);
        if kind == Category::Kernel && self.is_misfiled_copy(event)? {
            (kind, self.misfiled) = (Category::Copy, self.misfiled + 1);
        }
        let absolute =
            |time: Option<i128>| u64::try_from(time? + i128::from(self.survey.base)).ok();
        let Some(start) = absolute(event.time) else {
            self.unplaced += u64::from(kind != Category::Ignored);
            return Ok(());
        };
        let span = Span { start, end: absolute(end).unwrap_or(0) };
        match kind {
            Category::Kernel if wants.dispatches => {
                batch.dispatches.push(self.dispatch(event, span)?)
            }
            Category::Copy if wants.copies => batch.copies.push(self.copy(event, span)?),
            Category::Allocation if wants.allocations => {
                batch.allocations.push(self.allocation(event, span))
            }
            Category::Region(kind) if wants.regions => self.push_region(event, kind, span, batch),
            _ => {}
        }
        Ok(())
    }

    /// Some builds of the PyTorch profiler file copies and fills as kernels. In a graph, the runtime's own do run as kernels.
    fn is_misfiled_copy(&mut self, kernel: &Event) -> io::Result<bool> {
        let is_named = |beginning: &str| kernel.name.0.starts_with(beginning.as_bytes());
        if self.survey.is_converted {
            return Ok(false);
        }
        if !is_named("__amd_rocclr_copyBuffer") && !is_named("__amd_rocclr_fillBuffer") {
            return Ok(is_named("MEMORY_COPY_"));
        }
        let correlation = Members::of(kernel.args).number("correlation").unwrap_or(0);
        Ok(!self.survey.calls.find(correlation, &mut self.page)?.launches_graph())
    }

    fn name(&mut self, text: Text) -> Name {
        self.names.get(self.scan.dictionary, text.0, || text.decode())
    }

    fn process(&mut self, pid: u64) -> ProcessId {
        let (Scan { unit, dictionary, .. }, survey) = (self.scan, self.survey);
        *self.processes.entry(pid).or_insert_with(|| {
            if let Some((number, stated)) = survey.stated_processes.get(&pid) {
                let describe = || Process { unit, source: self.path.to_owned(), ..stated.clone() };
                return dictionary.processes.intern((unit, format!("process {number}")), describe);
            }
            let owner = survey.owner(pid);
            let is_host = survey.pids.contains(&owner);
            dictionary.processes.intern((unit, owner.to_string()), || Process {
                unit,
                source: self.path.to_owned(),
                host: survey.host.clone(),
                pid: if is_host { owner } else { 0 },
                command: match survey.process_names.get(&owner) {
                    Some(name) if is_host || survey.is_converted => name.clone(),
                    _ => String::new(),
                },
                rank: survey.rank,
                ..Process::default()
            })
        })
    }

    fn thread(&mut self, process: ProcessId, pid: u64, tid: u64) -> ThreadId {
        *self.threads.entry((pid, tid)).or_insert_with(|| {
            let name = self.survey.thread_names.get(&(pid, tid)).cloned().unwrap_or_default();
            self.scan.dictionary.threads.intern((process, tid), || Thread { process, tid, name })
        })
    }

    /// The agent with this number, in the process of `event`.
    fn agent(&mut self, event: &Event, number: u64) -> AgentId {
        let (pid, survey) = (id(event.pid), self.survey);
        let (process, dictionary) = (self.process(pid), self.scan.dictionary);
        *self.agents.entry((process, number)).or_insert_with(|| {
            let described = match survey.stated_processes.get(&pid) {
                Some(&(owner, _)) => survey.stated_agents.get(&(owner, number)).cloned(),
                None => survey.devices.describe(number),
            };
            match described {
                Some(agent) => {
                    dictionary.agents.intern((process, number), || Agent { process, ..agent })
                }
                None => dictionary.gpu(process, number),
            }
        })
    }

    /// The PyTorch profiler may give a device or a stream only as a `pid` or `tid`. In a converted file those mean nothing.
    fn number_or_track(&self, args: &Members, key: &str, track: Text) -> Option<u64> {
        args.number(key).or_else(|| (!self.survey.is_converted).then(|| id(track)))
    }

    fn dispatch(&mut self, event: &Event, span: Span) -> io::Result<Dispatch> {
        let (args, dictionary) = (Members::of(event.args), self.scan.dictionary);
        let (process, name) = (self.process(id(event.pid)), self.name(event.name));
        let agent = self.agent(event, args.number("device").unwrap_or_else(|| id(event.pid)));
        let small = |key| args.number(key).unwrap_or(0) as u32;
        let correlation = args.number("correlation").unwrap_or(0);
        let call = self.survey.calls.find(correlation, &mut self.page)?;
        let (mut grid, workgroup) = match [args.get("grid"), args.get("block")].map(axes) {
            [[0, 0, 0], _] => (call.grid, call.workgroup),
            [grid, workgroup] => (grid, workgroup),
        };
        if !call.counts_work_items() {
            grid = [0, 1, 2].map(|axis| grid[axis].saturating_mul(workgroup[axis]));
        }
        let stream = args.number("stream").unwrap_or_else(|| id(event.tid));
        let count = *self.dispatches.entry(process).and_modify(|count| *count += 1).or_insert(1);
        let describe =
            || Kernel { process, name, vgprs: small("registers per thread"), ..Kernel::default() };
        Ok(Dispatch {
            span,
            id: args.number("dispatch id").unwrap_or(count),
            correlation,
            process,
            kernel: dictionary.kernels.intern((process, 0, name), describe),
            agent,
            queue: dictionary.queue(process, args.number("queue").unwrap_or(stream)),
            stream: Some(dictionary.stream(process, stream)),
            grid,
            workgroup,
            lds: args.number("shared memory").map_or(call.lds, |bytes| bytes as u32),
            scratch: small("scratch"),
            graph_exec: small("graph id"),
            graph_node: small("graph node id"),
            ..Dispatch::default()
        })
    }

    fn copy(&mut self, event: &Event, span: Span) -> io::Result<MemoryCopy> {
        let (args, dictionary) = (Members::of(event.args), self.scan.dictionary);
        let (process, name) = (self.process(id(event.pid)), self.name(event.name));
        let mut ends = ["source device", "destination device"].map(|key| args.number(key));
        if ends == [None; 2]
            && let Some(device) = self.number_or_track(&args, "device", event.pid)
        {
            ends = match copy_ends(dictionary.text(name)) {
                [AgentKind::Gpu, AgentKind::Gpu] => [Some(device); 2],
                [AgentKind::Gpu, _] => [Some(device), None],
                _ => [None, Some(device)],
            };
        }
        let [source, destination] = ends.map(|end| end.map(|number| self.agent(event, number)));
        let stream = self.number_or_track(&args, "stream", event.tid);
        let correlation = args.number("correlation").unwrap_or(0);
        let bytes = match args.number("bytes") {
            Some(bytes @ 1..) => bytes,
            _ => self.survey.calls.find(correlation, &mut self.page)?.bytes,
        };
        Ok(MemoryCopy {
            span,
            correlation,
            process,
            name,
            source,
            destination,
            bytes: (bytes > 0).then_some(bytes),
            stream: stream.map(|number| dictionary.stream(process, number)),
            ..MemoryCopy::default()
        })
    }

    fn allocation(&mut self, event: &Event, span: Span) -> Allocation {
        let (args, process) = (Members::of(event.args), self.process(id(event.pid)));
        let (kind, level) = allocation_of(&event.name.decode());
        let [correlation, address, bytes] =
            ["correlation", "address", "bytes"].map(|key| args.number(key).unwrap_or(0));
        let agent = args.number("device").map(|number| self.agent(event, number));
        Allocation {
            span,
            correlation,
            process,
            kind,
            level,
            agent,
            address,
            bytes,
            ..Allocation::default()
        }
    }

    fn sample(&mut self, event: &Event) -> Option<Sample> {
        let (time, pid) = (event.time?.try_into().ok()?, id(event.pid));
        let value = Members::of(event.args).text("value").parse().ok()?;
        let (process, name, dictionary) =
            (self.process(pid), self.name(event.name), self.scan.dictionary);
        let describe =
            || Counter { process, name: dictionary.text(name).into(), ..Counter::default() };
        Some(Sample {
            time,
            value,
            counter: dictionary.counters.intern((process, pid, name), describe),
            ..Sample::default()
        })
    }

    fn push_region(&mut self, event: &Event, kind: RegionKind, span: Span, batch: &mut Batch) {
        let pid = id(event.pid);
        let process = self.process(pid);
        let may_correlate = memchr::memmem::find(event.args.0, b"\"correlation\"").is_some();
        let args = if may_correlate || self.scan.wants.arguments {
            Members::of(event.args)
        } else {
            Members::default()
        };
        // Older files say `Runtime`, which alone does not tell whose.
        let category = if event.category.0.eq_ignore_ascii_case(b"Runtime") {
            Text(b"cuda_runtime")
        } else {
            event.category
        };
        batch.regions.push(Region {
            span,
            correlation: args.number("correlation").unwrap_or(0),
            process,
            thread: self.thread(process, pid, id(event.tid)),
            kind,
            category: self.categories.get(self.scan.dictionary, category.0, || category.decode()),
            name: self.name(event.name),
            ..Region::default()
        });
        if self.scan.wants.arguments {
            for (position, (key, value)) in
                (0..).zip(args.0.iter().filter(|(key, _)| *key != b"correlation"))
            {
                batch.push_argument(
                    position,
                    self.name(Text(key)),
                    Name::default(),
                    &value.decode(),
                );
            }
        }
    }
}
