//! What discovery knows of one process's files in one format. Most of it costs a read, so it is found out when first needed.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use gfxprof_base::{in_order, threads};
use gfxprof_model::{Process, Span};

use super::kinds::Format;
use super::names;
use crate::counters::CounterFile;
use crate::events::{Preview, Unit};

#[derive(Clone)]
pub struct Source {
    pub unit: Unit,
    pub format: Format,
    /// What users know it by: its first file, or a workload's folder.
    pub path: PathBuf,
    /// The start that its files' names have in common.
    pub stem: PathBuf,
    /// The part of `stem` that can be evidence: what lies below the folder that the user named.
    pub place: PathBuf,
    /// As its files or its place state it. A merged file has the lowest of its ranks.
    pub rank: Option<u32>,
    /// The files that hold its counters, if it has any.
    pub counters: Vec<CounterFile>,
    /// It is a folder of rocprof-compute or `gfxprof profile`, which holds all its passes.
    pub is_workload: bool,
    pub machine_files: MachineFiles,
    /// It is a JSON or Perfetto file that was made of other traces.
    pub is_conversion: bool,
    /// The index that lists it. A package is read together, as a list of paths is.
    pub package: Option<String>,
    processes: OnceLock<Vec<Process>>,
    preview: OnceLock<Preview>,
    measured: OnceLock<Option<Span>>,
}

/// Those of the nearest folder that has them.
#[derive(Clone, Default)]
pub struct MachineFiles {
    pub sysinfo: Option<PathBuf>,
    pub roofline: Option<PathBuf>,
}

impl Source {
    pub fn new(unit: Unit, format: Format, machine_files: MachineFiles) -> Self {
        let path = unit.files()[0].to_owned();
        let stem = names::stem(&path);
        Self {
            counters: CounterFile::of_unit(&unit),
            is_conversion: match &unit {
                Unit::Json(file) => file.is_conversion(),
                Unit::Perfetto(file) => file.is_conversion(),
                _ => false,
            },
            unit,
            format,
            place: names::last_parts(&stem),
            path,
            stem,
            rank: None,
            is_workload: false,
            package: None,
            machine_files,
            processes: OnceLock::new(),
            preview: OnceLock::new(),
            measured: OnceLock::new(),
        }
    }

    /// Those that its files describe apart from their events. Damage is left for a scan to report.
    pub fn processes(&self) -> &[Process] {
        self.processes.get_or_init(|| match self.is_workload {
            true => Vec::new(),
            false => self.unit.clone().processes().unwrap_or_default(),
        })
    }

    pub fn preview(&self) -> &Preview {
        self.preview.get_or_init(|| self.unit.clone().preview())
    }

    /// In order.
    pub fn recorded_ranks(&self) -> Vec<u32> {
        let ranks = self.processes().iter().filter_map(|process| process.rank);
        Vec::from_iter(ranks.collect::<BTreeSet<_>>())
    }

    /// Every rank that it is said to hold.
    pub fn ranks(&self) -> Vec<u32> {
        if self.is_merged() { self.recorded_ranks() } else { Vec::from_iter(self.rank) }
    }

    /// Nothing says how many processes a conversion holds.
    pub fn may_be_merged(&self) -> bool {
        self.is_merged() || self.is_conversion
    }

    /// Whether it is a merge of counter passes.
    pub fn holds_passes(&self) -> bool {
        let is_one_process = self.format != Format::Database
            || self.processes.get().is_some_and(|processes| processes.len() < 2);
        !is_one_process && matches!(&self.unit, Unit::Database(database) if database.holds_passes())
    }

    /// Each process of a merged database on its own, or nothing.
    pub fn parts(&self) -> Vec<Self> {
        let (Unit::Database(database), Format::Database) = (&self.unit, self.format) else {
            return Vec::new();
        };
        let part = |database| {
            let part = Self::new(Unit::Database(database), self.format, self.machine_files.clone());
            Self { place: self.place.clone(), rank: part.recorded_ranks().first().copied(), ..part }
        };
        database.parts().into_iter().map(part).collect()
    }

    /// Takes the counters of another format of the same recording.
    pub fn take_counters(&mut self, counters: Vec<CounterFile>, of_counters: Preview) {
        let Preview { counters: names, gpu, kernels, .. } = of_counters;
        self.preview = Preview { counters: names, gpu, kernels, ..self.preview().clone() }.into();
        self.counters = counters;
    }

    /// Its path, or a glob for its files if it has several.
    pub fn pattern(&self) -> PathBuf {
        if self.unit.files().len() == 1 || self.is_workload {
            return self.path.clone();
        }
        let mut pattern = self.stem.clone();
        pattern.as_mut_os_string().push("*.csv");
        pattern
    }

    pub fn is_merged(&self) -> bool {
        self.processes().len() > 1
    }

    /// A text that all of its processes state alike.
    pub fn stated(&self, field: fn(&Process) -> &String) -> Option<&str> {
        let first = field(self.processes().first()?);
        let is_common = self.processes().iter().all(|process| field(process) == first);
        (is_common && !first.is_empty()).then_some(first)
    }

    pub fn pid(&self) -> Option<u64> {
        let pid = match self.processes() {
            [only] if only.pid != 0 => only.pid,
            [_, _, ..] => return None,
            _ => self.named_pid().unwrap_or_else(|| self.preview().pid),
        };
        (pid != 0).then_some(pid)
    }

    /// rocprofv3 names its files after the pid, unless it is told otherwise.
    pub fn named_pid(&self) -> Option<u64> {
        names::whole_number(self.stem.file_name()?)
    }

    pub fn host(&self) -> Option<&str> {
        self.stated(|process| &process.host)
    }

    /// The folder above a file that is named for its pid, which rocprofv3 names for the host unless it is told otherwise.
    pub fn host_folder(&self) -> Option<&str> {
        let folder = self.place.parent()?.file_name()?;
        let may_be_host = !names::names_a_run(folder) && !names::is_pass(folder);
        if self.named_pid().is_some() && may_be_host { folder.to_str() } else { None }
    }

    /// From when profiling began to when it ended, if all of its processes say.
    pub fn lifetime(&self) -> Option<Span> {
        let mut whole = None;
        for process in self.processes() {
            let (start, end) = process.span?;
            Span { start, end }.widen(&mut whole);
        }
        whole
    }

    /// When it is known to have run. This may fall short of its end until [`Self::measure`] is called.
    pub fn span(&self) -> Option<Span> {
        let measured = || self.measured.get().copied().flatten();
        self.lifetime().or_else(measured).or_else(|| self.preview().span)
    }

    pub fn is_measured(&self) -> bool {
        self.lifetime().is_some() || self.measured.get().is_some() || self.preview().reaches_end
    }

    /// Reads all of it, if nothing less tells when it ended.
    pub fn measure(&self) {
        if !self.is_measured() {
            self.measured.get_or_init(|| self.unit.clone().measure());
        }
    }

    /// Those of its first dispatch.
    pub fn counter_names(&self) -> &BTreeSet<String> {
        static NONE: BTreeSet<String> = BTreeSet::new();
        if self.counters.is_empty() { &NONE } else { &self.preview().counters }
    }

    pub fn has_counters(&self) -> bool {
        self.is_workload || self.is_counter_collection() || !self.counter_names().is_empty()
    }

    /// Whether the name of a file says that it holds counters, even if it is damaged or empty.
    fn is_counter_collection(&self) -> bool {
        self.counters.iter().any(CounterFile::is_named_for_counters)
    }

    /// The `pmc_N` folder that it lies in.
    pub fn pass_folder(&self) -> Option<&Path> {
        let is_pass = |folder: &&Path| folder.file_name().is_some_and(names::is_pass);
        let folder = self.place.ancestors().skip(1).find(is_pass)?;
        (!self.is_workload).then_some(folder)
    }

    pub fn modified(&self) -> Option<SystemTime> {
        self.unit.files().into_iter().filter_map(|file| file.metadata().ok()?.modified().ok()).max()
    }
}

/// Does `look` at each source on all cores, so that the questions that follow find their answers ready.
pub fn look_at_all<'a, S: std::borrow::Borrow<Source> + Sync + 'a>(
    sources: impl IntoIterator<Item = &'a S, IntoIter: Send>,
    look: impl Fn(&Source) + Sync,
) {
    let mut pending = sources.into_iter();
    let work = |_: &mut (), source: &S| {
        look(source.borrow());
        Ok(())
    };
    let Ok(()) =
        in_order::<_, _, _, Infallible>(threads(), || (), |_| Ok(pending.next()), work, Ok);
}

/// The processes of one rank in one execution.
pub type Member = Vec<Arc<Source>>;
