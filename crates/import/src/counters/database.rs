//! Counters in the databases of rocprofv3 and rocprof v1, which are read as a trace.

use std::path::Path;

use foldhash::HashMap;
use gfxprof_base::{InputError, Notice, NoticeCode, Progress};
use gfxprof_metrics::Machine;
use gfxprof_model::{Agent, AgentKind, Batch, CounterId, Dispatch, KernelId, ProcessId, Wants};
use indexmap::IndexMap;

use super::grouping::Grouping;
use super::{CounterFile, FirstLaunch, Launch, Reader, Recording, Shape};
use crate::events::Unit;
use crate::events::sqlite::Database;
use crate::{Result, Trace};

/// Names and values for [`Machine::from_fields`].
pub type Fields = Vec<(String, String)>;

/// Each GPU's number and fields.
type Gpus = Vec<(u64, Fields)>;

pub struct Databases {
    /// By the trace's units.
    files: Vec<CounterFile>,
    trace: Trace,
}

impl Databases {
    pub fn open(files: &[CounterFile]) -> Self {
        let units = files
            .iter()
            .map(|file| Unit::Database(Database::new(&file.path).with_part(file.part.clone())))
            .collect();
        Self { files: files.to_vec(), trace: Trace::of_units(units) }
    }

    /// The first that has counters. Faults are left for the full read to report.
    pub fn first_launch(&self) -> Option<FirstLaunch> {
        let (wants, dictionary) = (
            Wants { dispatches: true, counter_values: true, ..Wants::default() },
            &self.trace.dictionary,
        );
        let first = |batch: &Batch| {
            let sums = batch
                .counter_values
                .chunk_by(|left, right| left.dispatch == right.dispatch)
                .next()?;
            Some(FirstLaunch {
                gpu: Some(
                    dictionary.agents[batch.dispatches[sums[0].dispatch as usize].agent].number,
                ),
                counters: sums
                    .iter()
                    .map(|sum| dictionary.counters[sum.counter].name.to_string())
                    .collect(),
            })
        };
        self.trace.find(wants, &Progress::default(), first).ok()?
    }

    /// The number of the first dispatch's GPU, and each GPU of its process with the machine's fields.
    pub fn gpus(&self) -> Result<Option<(u64, Gpus)>> {
        // Kernels that were only counted may have no times, and are refused to a scan that wants no more than those.
        let wants = Wants { dispatches: true, counter_values: true, ..Wants::default() };
        let first = self
            .trace
            .find(wants, &Progress::default(), |batch| Some(batch.dispatches.first()?.agent))?;
        let Some(first) = first else { return Ok(None) };
        let agents = &self.trace.dictionary.agents;
        let first = &agents[first];
        if first.name.is_empty() && first.properties.is_empty() {
            return Ok(None);
        }
        let is_own = |agent: &&Agent| {
            agent.process == first.process
                && (agent.kind == AgentKind::Gpu || agent.number == first.number)
        };
        let describe = |agent: &Agent| {
            let properties = agent.properties.iter().map(|(name, value)| (&**name, &**value));
            (
                agent.number,
                Machine::agent_fields([("name", &*agent.name)].into_iter().chain(properties)),
            )
        };
        Ok(Some((
            first.number,
            agents.iter().map(|(_, agent)| agent).filter(is_own).map(describe).collect(),
        )))
    }

    /// `path` is the workload as the user named it.
    pub fn read(
        &self,
        reader: &Reader,
        path: &Path,
        notices: &mut Vec<Notice>,
    ) -> Result<Vec<Recording>> {
        let wants =
            Wants { dispatches: true, counter_values: true, details: true, ..Wants::default() };
        let mut feed = Feed {
            databases: self,
            reader,
            processes: IndexMap::new(),
            kernels: HashMap::default(),
            counters: HashMap::default(),
        };
        if let Some(error) =
            self.trace.find(wants, reader.progress, |batch| feed.take(batch).err())?
        {
            return Err(error);
        }
        if feed.processes.is_empty() {
            let cause = "holds no hardware counters. For its kernels and their times, run `gfxprof summary -i` on it; \
                         to collect counters, run `gfxprof profile`";
            return Err(InputError::new(path, cause).into());
        }
        notices.extend(self.trace.dictionary.notices());
        let mut recordings = Vec::new();
        for grouping in feed.processes.into_values() {
            recordings.extend(grouping.finish()?);
        }
        let is_unused =
            |file: &&CounterFile| recordings.iter().all(|recording| recording.file != file.path);
        notices.extend(self.files.iter().filter(is_unused).map(|file| {
            Notice::new(NoticeCode::EmptyPass, format!("{} holds no counters", file.path.display()))
        }));
        Ok(recordings)
    }
}

struct Feed<'a> {
    databases: &'a Databases,
    reader: &'a Reader<'a>,
    /// Dispatch ids start again in each process of a merged file.
    processes: IndexMap<ProcessId, Grouping<'a>>,
    kernels: HashMap<KernelId, u32>,
    counters: HashMap<CounterId, u32>,
}

impl Feed<'_> {
    fn take(&mut self, batch: &Batch) -> Result<()> {
        let (Databases { files, trace }, reader) = (self.databases, self.reader);
        let (mut counters, mut values) = (Vec::new(), Vec::new());
        for sums in batch.counter_values.chunk_by(|left, right| left.dispatch == right.dispatch) {
            counters.clear();
            values.clear();
            for sum in sums {
                let intern = || reader.names.counter(&trace.dictionary.counters[sum.counter].name);
                counters.push(*self.counters.entry(sum.counter).or_insert_with(intern));
                values.push(sum.value);
            }
            let dispatch = &batch.dispatches[sums[0].dispatch as usize];
            let (launch, file) =
                (self.launch(dispatch), &files[trace.dictionary.processes[dispatch.process].unit]);
            let grouping = self
                .processes
                .entry(dispatch.process)
                .or_insert_with(|| Grouping::new(reader, file));
            grouping.push(launch, &counters, &values)?;
        }
        Ok(())
    }

    fn launch(&mut self, dispatch: &Dispatch) -> Launch {
        let (dictionary, names) = (&self.databases.trace.dictionary, &self.reader.names);
        let kernel = &dictionary.kernels[dispatch.kernel];
        let size = |axes: [u32; 3]| {
            Some(axes.into_iter().map(u64::from).fold(1, u64::saturating_mul))
                .filter(|&size| size > 0)
        };
        let [lds, scratch, vgprs, accum_vgprs, sgprs] =
            [dispatch.lds, dispatch.scratch, kernel.vgprs, kernel.accum_vgprs, kernel.sgprs]
                .map(|count| Some(u64::from(count)));
        let shape = Shape {
            kernel: *self
                .kernels
                .entry(dispatch.kernel)
                .or_insert_with(|| names.kernel(dictionary.text(kernel.name))),
            gpu: dictionary.agents[dispatch.agent].number,
            columns: [
                size(dispatch.grid),
                size(dispatch.workgroup),
                lds,
                scratch,
                vgprs,
                accum_vgprs,
                sgprs,
            ],
        };
        let timed = if dispatch.span.end == 0 { None } else { dispatch.span.duration() };
        let duration = timed.map_or(f64::NAN, |duration| duration as f64);
        let (shape, start) = (names.shape(shape), dispatch.span.start);
        Launch { id: dispatch.id, shape, process: dispatch.process.0, start, duration }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::counters::{Access, Wanted};

    /// A synthetic database with one dispatch, whose counters are `SQ_WAVES` and `GRBM_COUNT`.
    fn write(path: &Path, change: &str) {
        let sql = include_str!("../events/sqlite/synthetic.sql").replace('@', "");
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        rusqlite::Connection::open(path)
            .unwrap()
            .execute_batch(&format!("BEGIN; {sql} {change}; COMMIT"))
            .unwrap();
    }

    #[test]
    fn each_folder_of_databases_is_a_pass() {
        let folder = tempfile::tempdir().unwrap();
        write(
            &folder.path().join("pmc_1/host/7_results.db"),
            "DELETE FROM rocpd_pmc_event WHERE pmc_id = 2",
        );
        write(
            &folder.path().join("pmc_2/host/8_results.db"),
            "DELETE FROM rocpd_pmc_event WHERE pmc_id = 1",
        );
        let databases = Databases::open(&crate::counter_files(folder.path()).unwrap().counters);
        let (machine, _) =
            Machine::from_fields(databases.gpus().unwrap().unwrap().1.remove(0).1, None).unwrap();
        assert_eq!((machine.arch(), machine.fact("cu_per_gpu")), ("gfx90a", Some(104.0)));
        let progress = Progress::default();
        let recordings = databases
            .read(
                &Reader::new(Wanted::All, Access::InOrder, &progress),
                folder.path(),
                &mut Vec::new(),
            )
            .unwrap();
        let passes = recordings.iter().map(|pass| {
            (&*pass.pass, pass.tables[0].counters.join(" "), pass.launches[0].duration)
        });
        assert_eq!(
            passes.collect::<Vec<_>>(),
            [("pmc_1", "SQ_WAVES".into(), 50.0), ("pmc_2", "GRBM_COUNT".into(), 50.0)]
        );
    }
}
