//! rocprofv3's JSON. One pass is enough when keys come as rocprofv3 writes them; any other order takes more.

mod events;
mod record;
mod tables;

use std::path::Path;

use gfxprof_base::{InputError, Progress};
use gfxprof_model::{Batch, Process};

use super::Output;
use super::reader::{Halt, Reader, Step, was_cut};
use crate::Result;
use crate::events::Scan;
use crate::events::counters::{CounterIndex, Readings, SeenDispatches};
use events::Events;
use record::Record;
use tables::Tables;

pub(super) const KEY: &str = "rocprofiler-sdk-tool";
const CALLBACKS: &str = "callback_records";
const BUFFERS: &str = "buffer_records";

/// What is to be read next, once the tables are known.
#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    CounterValues,
    Buffers,
    /// Counter records stand in for a missing kernel trace.
    CountedDispatches,
    Done,
}

#[derive(Default)]
struct Recording {
    tables: Tables,
    stage: Stage,
    counters: Option<CounterIndex>,
    has_buffers: bool,
    has_counter_records: bool,
    has_dispatches: bool,
}

struct Pass<'a> {
    path: &'a Path,
    scan: Scan<'a>,
    is_first: bool,
}

/// Returns whether the file is cut short.
pub(super) fn read(path: &Path, scan: Scan, output: &mut Output) -> Result<bool> {
    let mut recordings = Vec::<Recording>::new();
    let mut pass = Pass { path, scan, is_first: true };
    loop {
        let progress = if pass.is_first { scan.progress } else { &Progress::default() };
        let mut reader = Reader::open(path, progress)?;
        let mut index = 0;
        let mut read_process = |reader: &mut Reader| {
            if index == recordings.len() {
                let stage =
                    if scan.wants.counter_values { Stage::CounterValues } else { Stage::Buffers };
                recordings.push(Recording { stage, ..Recording::default() });
            }
            index += 1;
            let recording = &mut recordings[index - 1];
            reader.object(|reader, key| recording.member(reader, key, index, &pass, output))
        };
        let walk =
            reader.object(
                |reader, key| {
                    if key == KEY { reader.array(&mut read_process) } else { reader.skip() }
                },
            );
        let cut = was_cut(walk.and_then(|()| reader.finish()))?;
        scan.dictionary.add_notices(reader.notice());
        if !recordings
            .iter()
            .any(|recording| recording.has_buffers || recording.has_counter_records)
        {
            let cause =
                if cut { "is cut short before its first record" } else { "holds no records" };
            return Err(InputError::new(path, format!("this rocprofv3 JSON {cause}")).into());
        }
        recordings.iter_mut().for_each(|recording| recording.skip_needless_stages(scan));
        if recordings.iter().all(|recording| recording.stage == Stage::Done) {
            return Ok(cut);
        }
        pass.is_first = false;
    }
}

impl Recording {
    fn skip_needless_stages(&mut self, scan: Scan) {
        if self.stage == Stage::CounterValues && !self.has_counter_records {
            self.stage = Stage::Buffers;
        }
        if self.stage == Stage::Buffers && !self.has_buffers {
            self.stage = Stage::CountedDispatches;
        }
        let is_needed = scan.wants.dispatches && self.has_counter_records && !self.has_dispatches;
        if self.stage == Stage::CountedDispatches && !is_needed {
            self.stage = Stage::Done;
        }
    }

    fn member(
        &mut self,
        reader: &mut Reader,
        key: &str,
        index: usize,
        pass: &Pass,
        output: &mut Output,
    ) -> Step {
        let scan = pass.scan;
        if key != CALLBACKS && key != BUFFERS {
            return if pass.is_first { self.tables.read(reader, key, scan) } else { reader.skip() };
        }
        let is_ready = !pass.is_first || self.tables.is_complete();
        let stage = if is_ready { self.stage } else { Stage::Done };
        let describe = || Process {
            unit: scan.unit,
            source: pass.path.to_owned(),
            ..self.tables.process.clone()
        };
        let events = || {
            Events::new(
                &self.tables,
                scan.dictionary.processes.intern((scan.unit, index.to_string()), describe),
                scan,
            )
        };
        self.has_buffers |= key == BUFFERS;
        let sink = &mut Sink { output, counters: self.counters.as_ref() };
        match (key, stage) {
            (BUFFERS, Stage::Buffers) => {
                self.stage = Stage::CountedDispatches;
                read_buffers(reader, &mut events(), scan, sink, &mut self.has_dispatches)
            }
            (BUFFERS, _) => reader.skip(),
            (_, Stage::CounterValues) => {
                self.stage = Stage::Buffers;
                let (mut events, mut readings) = (events(), Readings::new());
                let walk = counter_records(reader, &mut self.has_counter_records, |reader| {
                    let pushed = reader.record(&[], |parser| {
                        let record = Record::parse(parser)?;
                        Ok(record.readings.iter().try_for_each(|&(counter, value)| {
                            readings.push(
                                events.process,
                                record.dispatch,
                                events.counter(&record, counter),
                                value,
                            )
                        }))
                    })?;
                    pushed.unwrap_or(Ok(())).map_err(Halt::from)
                });
                self.counters = Some(readings.finish()?);
                walk
            }
            (_, Stage::CountedDispatches) if scan.wants.dispatches && !self.has_dispatches => {
                self.stage = Stage::Done;
                let (mut events, mut seen) = (events(), SeenDispatches::default());
                let walk = counter_records(reader, &mut self.has_counter_records, |reader| {
                    sink.record(reader, |record, batch| {
                        events.push_dispatch(record, batch);
                        batch.dispatches.pop_if(|dispatch| !seen.is_new(dispatch));
                    })
                });
                sink.flush().and(walk)
            }
            _ => counter_records(reader, &mut self.has_counter_records, skip_record),
        }
    }
}

/// Even a record that is not wanted must be whole, or it would swallow the ones that are.
fn skip_record(reader: &mut Reader) -> Step {
    reader.record(&[], |parser| parser.skip()).map(drop)
}

fn counter_records(
    reader: &mut Reader,
    found: &mut bool,
    mut record: impl FnMut(&mut Reader) -> Step,
) -> Step {
    reader.object(|reader, key| match key {
        "counter_collection" => reader.array(|reader| {
            *found = true;
            record(reader)
        }),
        _ => reader.skip(),
    })
}

fn read_buffers<'a>(
    reader: &mut Reader,
    events: &mut Events<'a>,
    scan: Scan,
    sink: &mut Sink,
    has_dispatches: &mut bool,
) -> Step {
    let walk = reader.object(|reader, key| {
        let push: fn(&mut Events<'a>, &Record, &mut Batch) = match key {
            "kernel_dispatch" if scan.wants.dispatches => Events::push_dispatch,
            "memory_copy" if scan.wants.copies => Events::push_copy,
            "memory_allocation" | "scratch_memory" if scan.wants.allocations => {
                Events::push_allocation
            }
            _ if key.ends_with("_api") && scan.wants.regions => Events::push_region,
            _ if reader.peek()? != b'[' => return reader.skip(),
            "kernel_dispatch" | "memory_copy" | "memory_allocation" | "scratch_memory" => {
                return reader.array(skip_record);
            }
            _ if key.ends_with("_api") => return reader.array(skip_record),
            _ => return reader.array(|reader| reader.skip().map(|()| sink.output.pass_over(key))),
        };
        let is_kernel_trace = key == "kernel_dispatch";
        reader.array(|reader| {
            *has_dispatches |= is_kernel_trace;
            sink.record(reader, |record, batch| push(events, record, batch))
        })
    });
    sink.flush().and(walk)
}

/// Gives dispatches their counter values on the way out.
struct Sink<'a, 'o, 'e> {
    output: &'a mut Output<'o, 'e>,
    counters: Option<&'a CounterIndex>,
}

impl Sink<'_, '_, '_> {
    fn record(&mut self, reader: &mut Reader, mut push: impl FnMut(&Record, &mut Batch)) -> Step {
        reader.record(&[], |parser| {
            Record::parse(parser).map(|record| push(&record, &mut self.output.batch))
        })?;
        if self.output.is_full() { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Step {
        if let Some(counters) = self.counters {
            counters.attach(&mut self.output.batch, |dispatch| dispatch.id)?;
        }
        Ok(self.output.flush()?)
    }
}
