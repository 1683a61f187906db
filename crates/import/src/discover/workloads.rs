//! The layouts in which rocprof-compute and `gfxprof profile` keep a workload's passes in one folder.

use std::path::{Path, PathBuf};

use gfxprof_base::InputError;
use gfxprof_model::Span;

use super::kinds::Format;
use super::names;
use super::source::{MachineFiles, Source};
use crate::counters::CounterFile;
use crate::counters::files::csv_stem;
use crate::events::Unit;

/// A folder's files.
#[derive(Clone, Copy)]
pub struct Folder<'a> {
    pub path: &'a Path,
    pub files: &'a [PathBuf],
}

impl Folder<'_> {
    fn csv(&self, stem: &str) -> Option<&PathBuf> {
        self.files.iter().find(|file| csv_stem(file).as_deref() == Some(stem))
    }

    pub fn machine_files(&self, outer: &MachineFiles) -> MachineFiles {
        match (self.csv("sysinfo").cloned(), self.csv("roofline").cloned()) {
            (None, None) => outer.clone(),
            (sysinfo, roofline) => MachineFiles { sysinfo, roofline },
        }
    }

    /// One source, or none. There are two if a later profile in another layout left the earlier one's files in place.
    pub fn workloads(&self) -> Vec<Source> {
        let mut per_pass = self.counter_files(|stem, _| stem.starts_with("results_pmc_perf_"));
        let is_long = !per_pass.is_empty();
        let joined = self.csv("pmc_perf").map(|file| self.joined(file));
        if !is_long {
            per_pass = self.counter_files(|stem, file| {
                stem.starts_with("pmc_perf_") || joined.is_none() && file.level.is_some()
            });
        }
        let per_pass = (!per_pass.is_empty()).then(|| self.source(per_pass));
        match (per_pass, joined) {
            (Some(per_pass), Some(joined)) if !is_joined_from(&joined, &per_pass) => {
                vec![per_pass.named_for_its_files(), joined.named_for_its_files()]
            }
            // Joining the long files loses their passes. The wide ones lack the times that were added to the joined file.
            (Some(per_pass), Some(_)) if is_long => vec![per_pass],
            (per_pass, joined) => Vec::from_iter(joined.or(per_pass)),
        }
    }

    /// The workload of a `pmc_perf.csv`, with the files of the level counters.
    pub fn joined(&self, file: &Path) -> Source {
        let mut files =
            self.counter_files(|stem, file| file.level.is_some() && !stem.starts_with("results_"));
        let levels = files.iter().filter_map(|file| file.level).collect();
        let timing = self.csv("timestamps").cloned();
        files.insert(0, CounterFile { merged: Some(levels), timing, ..CounterFile::alone(file) });
        let mut source = self.source(files);
        if let Some(timing) = self.csv("timestamps") {
            let timing = Unit::CsvSet(vec![timing.clone()]);
            if has_lost_rows(&source.unit, &timing) {
                source.unit = Unit::of_passes(vec![timing, source.unit]);
            }
        }
        source
    }

    /// The folder of a profile that left no counters, as a workload whose reading says so.
    pub fn unfinished(&self) -> Source {
        let what = "no counter files (pmc_perf.csv, results_pmc_perf_*.csv, *_counter_collection.csv or *.db)";
        let why = match self.csv("sysinfo") {
            Some(_) => ": the profile did not finish, or they were not copied with sysinfo.csv",
            None => "",
        };
        self.workload(Unit::Damaged(InputError::new(self.path, format!("{what}{why}"))), Vec::new())
    }

    pub fn is_profile(&self) -> bool {
        self.csv("sysinfo").is_some()
    }

    fn counter_files(&self, keep: impl Fn(&str, &CounterFile) -> bool) -> Vec<CounterFile> {
        let files =
            self.files.iter().filter_map(|file| Some((csv_stem(file)?, CounterFile::alone(file))));
        files.filter(|(stem, file)| keep(stem, file)).map(|(_, file)| file).collect()
    }

    fn source(&self, files: Vec<CounterFile>) -> Source {
        let is_joined = files[0].merged.is_some();
        let passes = files.iter().take(if is_joined { 1 } else { files.len() });
        let unit =
            Unit::of_passes(passes.map(|file| Unit::CsvSet(vec![file.path.clone()])).collect());
        self.workload(unit, files)
    }

    fn workload(&self, unit: Unit, counters: Vec<CounterFile>) -> Source {
        let mut source =
            Source::new(unit, Format::Csv, self.machine_files(&MachineFiles::default()));
        (source.path, source.stem) = (self.path.to_owned(), self.path.to_owned());
        (source.place, source.counters) = (names::last_parts(self.path), counters);
        source.is_workload = true;
        source
    }
}

impl Source {
    fn named_for_its_files(mut self) -> Self {
        let is_long =
            csv_stem(&self.counters[0].path).is_some_and(|stem| stem.starts_with("results_"));
        self.stem.push(match self.counters[0].merged {
            Some(_) => "pmc_perf",
            None if is_long => "results_pmc_perf",
            None => "pmc_perf_N",
        });
        self
    }
}

/// The times of `timestamps.csv` were pasted into the joined file by position. If that has fewer rows, they may be the wrong ones'.
fn has_lost_rows(joined: &Unit, timing: &Unit) -> bool {
    let (joined, timing) = (joined.preview(), timing.preview());
    let ends_sooner =
        |(joined, timing): (Span, Span)| joined.start == timing.start && joined.end < timing.end;
    joined.reaches_end && joined.span.zip(timing.span).is_some_and(ends_sooner)
}

/// Joining keeps the kernels, and it keeps the times or takes their mean. Where the files cannot tell, it is taken to be so.
fn is_joined_from(joined: &Source, per_pass: &Source) -> bool {
    let (joined, mut all_passes) = (joined.preview(), None);
    let mut shares_a_kernel = joined.kernels.is_empty() || per_pass.preview().kernels.is_empty();
    for file in &per_pass.counters {
        let pass = Unit::CsvSet(vec![file.path.clone()]).preview();
        pass.span.into_iter().for_each(|span| span.widen(&mut all_passes));
        shares_a_kernel |= !pass.kernels.is_disjoint(&joined.kernels);
        let (Some(joined), Some(passes)) = (joined.span, all_passes) else { continue };
        if shares_a_kernel && joined.overlaps(passes) {
            return true;
        }
    }
    // rocprof's times come from a run of their own, soon after the passes.
    let is_near =
        |(joined, passes): (Span, Span)| joined.gap_to(passes) <= (passes.end - passes.start) / 2;
    shares_a_kernel && joined.span.zip(all_passes).is_none_or(is_near)
}
