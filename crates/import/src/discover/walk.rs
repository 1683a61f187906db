//! From a file, a prefix, a package or a folder to its sources. Every recording that it meets is protected from outputs.

use std::collections::BTreeMap;
use std::fs::FileType;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use gfxprof_base::{InputError, inputs, natural_key};

use super::kinds::{Format, accompanies_a_recording};
use super::names;
use super::source::{MachineFiles, Source};
use super::workloads::Folder;
use crate::counters::CounterFile;
use crate::counters::files::csv_stem;
use crate::events::json::JsonFile;
use crate::events::perfetto::PerfettoFile;
use crate::events::recording::Recording;
use crate::events::sqlite::{Database, package_files};
use crate::events::{Unit, csv};

const MAX_FOLDER_DEPTH: usize = 6;

/// What some paths hold.
#[derive(Default)]
pub struct Listing {
    pub sources: Vec<Source>,
    /// The folders and links that may hold recordings, and could not be looked into.
    pub unreadable: Vec<InputError>,
    /// Recordings in formats that are not read.
    pub passed_over: Vec<InputError>,
    /// The folders that were met, by device and inode. A link such as `latest` leads to one a second time.
    visited: HashSet<(u64, u64)>,
}

/// A folder's visible entries, in natural order.
#[derive(Default)]
struct Entries {
    files: Vec<PathBuf>,
    folders: Vec<PathBuf>,
    /// Pipes, devices and links that lead nowhere.
    others: Vec<InputError>,
}

impl Entries {
    fn of(folder: &Path) -> io::Result<Self> {
        let mut found: Vec<(PathBuf, FileType)> = Vec::new();
        for entry in folder.read_dir()? {
            let entry = entry?;
            if !entry.file_name().as_encoded_bytes().starts_with(b".") {
                found.push((entry.path(), entry.file_type()?));
            }
        }
        // Links come last, so that what they lead to goes by its own name.
        found.sort_by_cached_key(|(path, kind)| (kind.is_symlink(), natural_key(path)));
        let mut entries = Self::default();
        for (path, kind) in found {
            let kind = if kind.is_symlink() {
                path.metadata().map(|target| target.file_type())
            } else {
                Ok(kind)
            };
            match kind {
                Ok(kind) if kind.is_dir() => entries.folders.push(path),
                Ok(kind) if kind.is_file() => entries.files.push(path),
                Ok(_) => entries.others.push(InputError::new(path, "is not a regular file")),
                Err(error) => entries
                    .others
                    .push(InputError::new(path, format!("the link leads nowhere: {error}"))),
            }
        }
        entries.files.sort_by_cached_key(|path| natural_key(path));
        entries.files.dedup_by(|later, earlier| {
            let is_zipped_copy = *later == earlier.with_added_extension("gz");
            if is_zipped_copy {
                inputs::protect(later);
            }
            is_zipped_copy
        });
        Ok(entries)
    }

    /// Those beside a file.
    fn around(file: &Path) -> Self {
        let mut entries = Self::of(names::folder(file)).unwrap_or_default();
        // The user's spelling has no `./` before a bare name.
        for path in &mut entries.files {
            *path = file.with_file_name(path.file_name().unwrap_or_default());
        }
        entries
    }
}

impl Listing {
    /// Everything in and below a folder.
    pub fn of_folder(folder: &Path) -> Result<Self, InputError> {
        let mut listing = Self::default();
        listing.add_folder(folder, MAX_FOLDER_DEPTH, &MachineFiles::default())?;
        for source in &mut listing.sources {
            source.place = source.stem.strip_prefix(folder).unwrap_or(&source.stem).to_owned();
        }
        Ok(listing)
    }

    /// `out/run` stands for `out/run_kernel_trace.csv`, `out/run_results.db` and the like.
    pub fn of_prefix(prefix: &Path) -> Result<Self, InputError> {
        let entries = Entries::around(prefix);
        let start = prefix.file_name().unwrap_or_default().as_encoded_bytes();
        let start = start.strip_suffix(b"_").unwrap_or(start);
        let name = |path: &Path| path.file_name().unwrap_or_default().as_encoded_bytes().to_vec();
        let has_prefix = |file: &&PathBuf| {
            name(file).strip_prefix(start).is_some_and(|rest| rest.starts_with(b"_"))
        };
        let mut listing = Self::default();
        let folder = Folder { path: names::folder(prefix), files: &entries.files };
        let machine_files = folder.machine_files(&MachineFiles::default());
        entries.protect_companions();
        listing.add_found(entries.files.iter().filter(has_prefix), &machine_files);
        // `run` must not take in `run_2` as well.
        if listing.sources.iter().any(|source| name(&source.stem) == start) {
            listing.sources.retain(|source| name(&source.stem) == start);
        }
        if listing.sources.is_empty() {
            let cause = match prefix.is_symlink() {
                true => "the link leads nowhere",
                false => "no such file or folder, and no trace has this prefix",
            };
            return Err(InputError::new(prefix, cause));
        }
        for source in &mut listing.sources {
            source.place = source.stem.file_name().unwrap_or_default().into();
        }
        Ok(listing)
    }

    /// Files that the user named. One that is damaged is an error, unless it `is_among_others`.
    pub fn of_files(files: &[PathBuf], is_among_others: bool) -> Result<Self, InputError> {
        let mut by_folder = BTreeMap::<&Path, Vec<&PathBuf>>::new();
        let mut seen = HashSet::default();
        for file in files
            .iter()
            .filter(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.to_path_buf())))
        {
            by_folder.entry(names::folder(file)).or_default().push(file);
        }
        let mut listing = Self::default();
        for (path, named) in by_folder {
            let entries = Entries::around(named[0]);
            let folder = Folder { path, files: &entries.files };
            let machine_files = folder.machine_files(&MachineFiles::default());
            entries.protect_companions();
            entries.protect_other_formats(&named, folder.is_profile());
            let mut classified = Vec::new();
            for file in named {
                inputs::protect(file);
                if let Some(databases) = package_files(file)? {
                    listing.add_package(file, databases);
                } else if csv_stem(file).as_deref() == Some("pmc_perf") && folder.is_profile() {
                    let mut source = folder.joined(file);
                    source.path.clone_from(file);
                    listing.sources.push(source);
                } else {
                    match (Format::by_content(file), Format::by_name(file)) {
                        (Ok(format), _) => classified.push((file.clone(), format)),
                        (Err(error), _) if !file.is_file() => {
                            listing.add_pipe(error, &machine_files)
                        }
                        // One damaged rank among several is reported when it is read, and stops no other.
                        (Err(_), Some(format)) if is_among_others => {
                            classified.push((file.clone(), format))
                        }
                        (Err(error), _) => return Err(error),
                    }
                }
            }
            listing.add_classified(classified, &machine_files);
        }
        let place = |source: &Source| {
            let own = source.unit.files();
            files.iter().position(|file| own.contains(&file.as_path()))
        };
        listing.sources.sort_by_cached_key(place);
        Ok(listing)
    }

    fn add_folder(
        &mut self,
        path: &Path,
        depth: usize,
        outer: &MachineFiles,
    ) -> Result<(), InputError> {
        let unreadable = |error| InputError::new(path, error);
        let metadata = path.metadata().map_err(unreadable)?;
        if !self.visited.insert((metadata.dev(), metadata.ino())) {
            return Ok(());
        }
        let entries = Entries::of(path).map_err(unreadable)?;
        entries.protect_companions();
        if let Some(databases) = package_files(path)? {
            self.add_package(path, databases);
            return Ok(());
        }
        let (folder, first) = (Folder { path, files: &entries.files }, self.sources.len());
        let (workloads, machine_files) = (folder.workloads(), folder.machine_files(outer));
        let is_workload = !workloads.is_empty();
        // A workload's other CSV files repeat its dispatches.
        let (repeats, files): (Vec<_>, Vec<_>) = entries.files.iter().partition(|file| {
            is_workload
                && Format::by_name(file) == Some(Format::Csv)
                && csv::set_prefix(file).is_none()
        });
        repeats
            .into_iter()
            .filter(|file| CounterFile::is_named_for_a_workload(file))
            .for_each(|file| inputs::protect(file));
        self.add_found(files, &machine_files);
        entries.others.into_iter().for_each(|error| self.add_unreadable(error));

        let mut empty = Vec::new();
        for inner in &entries.folders {
            let before = self.sources.len();
            let added = match depth {
                0 => Err(InputError::new(
                    inner,
                    format!("lies more than {MAX_FOLDER_DEPTH} folders deep; name it to read it"),
                )),
                _ => self.add_folder(inner, depth - 1, &machine_files),
            };
            match added {
                Err(error) if depth == 0 => self.passed_over.push(error),
                Err(error) => self.add_unreadable(error),
                Ok(()) if self.sources.len() == before && !inner.is_symlink() => empty.push(inner),
                Ok(()) => {}
            }
        }
        self.add_ranks_without_counters(&empty, first);
        if is_workload {
            // The profiler's raw output may remain beside the passes that were made of it.
            let inner = self.sources.split_off(first);
            self.sources.extend(
                inner.into_iter().filter(|source| source.is_workload || !source.has_counters()),
            );
            self.sources.extend(workloads);
        } else if folder.is_profile() && self.sources.len() == first {
            self.sources.push(folder.unfinished());
        }
        Ok(())
    }

    /// An empty folder beside the workloads of ranks, and named as they are, is a rank that failed.
    fn add_ranks_without_counters(&mut self, empty: &[&PathBuf], first: usize) {
        let pattern = |folder: &Path| names::pattern(folder.file_name().unwrap_or_default());
        for folder in empty {
            let name = folder.file_name().unwrap_or_default();
            let is_rank =
                names::named_rank(name.as_ref()).or_else(|| names::whole_number(name)).is_some();
            let is_peer = |source: &Source| {
                source.is_workload
                    && source.path.parent() == folder.parent()
                    && pattern(&source.path) == pattern(folder)
            };
            if is_rank && self.sources[first..].iter().any(is_peer) {
                self.sources.push(Folder { path: folder, files: &[] }.unfinished());
            }
        }
    }

    /// Takes the recordings among some files of one folder.
    fn add_found<'a>(
        &mut self,
        files: impl IntoIterator<Item = &'a PathBuf>,
        machine_files: &MachineFiles,
    ) {
        let named = files.into_iter().filter_map(|file| Some((file, Format::by_name(file)?)));
        let named: Vec<_> =
            named.map(|(file, format)| (file, format, format.recognises(file))).collect();
        // A file that is named like the recordings beside it is one of them, however it begins.
        let pattern = |file: &Path| names::pattern(file.file_name().unwrap_or_default());
        let patterns: HashSet<String> = match named.iter().all(|&(.., is_recording)| is_recording) {
            true => HashSet::default(),
            false => named
                .iter()
                .filter(|(.., is_recording)| *is_recording)
                .map(|(file, ..)| pattern(file))
                .collect(),
        };
        let mut targets = HashSet::default();
        let mut classified = Vec::new();
        for (file, format, is_recording) in named {
            if is_recording || patterns.contains(&pattern(file)) {
                inputs::protect(file);
                targets.insert(file.file_name().unwrap_or_default().to_owned());
                classified.push((file.clone(), format));
            } else if names::extension(file) == "pftrace" {
                self.passed_over.extend(Format::by_content(file).err());
            }
        }
        classified.retain(|(file, _)| {
            !file.read_link().is_ok_and(|target| targets.contains(target.as_os_str()))
        });
        self.add_classified(classified, machine_files);
    }

    fn add_classified(&mut self, files: Vec<(PathBuf, Format)>, machine_files: &MachineFiles) {
        let (mut units, mut sets, mut recordings) = (Vec::new(), BTreeMap::new(), Vec::new());
        for (file, format) in files {
            let is_printout = format == Format::Json && Database::new(&file).is_printout();
            let format = if is_printout { Format::RocprofJson } else { format };
            match format {
                Format::Database | Format::RocprofJson => {
                    units.push((Unit::Database(Database::new(&file)), format))
                }
                Format::Perfetto => units.push((Unit::Perfetto(PerfettoFile::new(file)), format)),
                Format::Json if !Recording::is_part(&file) => {
                    units.push((Unit::Json(JsonFile::new(file)), format))
                }
                Format::Json | Format::Recording => match Recording::group([file.clone()]) {
                    Ok(_) => recordings.push(file),
                    Err(error) => units.push((Unit::Damaged(error), Format::Recording)),
                },
                Format::Csv => {
                    let place = *sets.entry(names::stem(&file)).or_insert(units.len());
                    match units.get_mut(place) {
                        Some((Unit::CsvSet(set), _)) => set.push(file),
                        _ => units.push((Unit::CsvSet(vec![file]), format)),
                    }
                }
            }
        }
        match Recording::group(recordings) {
            Ok(all) => {
                units.extend(all.into_iter().map(|one| (Unit::Recording(one), Format::Recording)))
            }
            Err(error) => units.push((Unit::Damaged(error), Format::Recording)),
        }
        self.sources.extend(
            units
                .into_iter()
                .map(|(unit, format)| Source::new(unit, format, machine_files.clone())),
        );
    }

    fn add_package(&mut self, package: &Path, databases: Vec<PathBuf>) {
        for file in databases {
            inputs::protect(&file);
            let mut source = Source::new(
                Unit::Database(Database::new(&file)),
                Format::Database,
                MachineFiles::default(),
            );
            source.package = Some(package.display().to_string());
            self.sources.push(source);
        }
    }

    /// Counters are read once from start to end, so they may come through a pipe. A timeline may not.
    fn add_pipe(&mut self, error: InputError, machine_files: &MachineFiles) {
        let counters = vec![CounterFile::alone(&error.path)];
        let mut source = Source::new(Unit::Damaged(error), Format::Csv, machine_files.clone());
        source.counters = counters;
        self.sources.push(source);
    }

    /// What is named as a recording or for a rank is a damaged one. What has no extension may have been a folder of them.
    fn add_unreadable(&mut self, error: InputError) {
        let name = Path::new(error.path.file_name().unwrap_or_default());
        let may_be_folder =
            error.path.is_dir() || name.extension().is_none() && error.path.is_symlink();
        let is_rank = may_be_folder && names::named_rank(name).is_some();
        match Format::by_name(name) {
            Some(_) if accompanies_a_recording(name) => self.unreadable.push(error),
            Some(format) => self.sources.push(Source::new(
                Unit::Damaged(error),
                format,
                MachineFiles::default(),
            )),
            None if is_rank => self.sources.push(Source::new(
                Unit::Damaged(error),
                Format::Csv,
                MachineFiles::default(),
            )),
            None if may_be_folder => self.unreadable.push(error),
            None => {}
        }
    }
}

impl Entries {
    fn protect_companions(&self) {
        self.files
            .iter()
            .filter(|file| accompanies_a_recording(file))
            .for_each(|file| inputs::protect(file));
    }

    /// Protects what was recorded together with the `named` files, though it is not read.
    fn protect_other_formats(&self, named: &[&PathBuf], is_profile: bool) {
        let stems: HashSet<PathBuf> = named.iter().map(|file| names::stem(file)).collect();
        for file in &self.files {
            let is_sibling = || {
                stems.contains(&names::stem(file))
                    && Format::by_name(file).is_some_and(|format| format.recognises(file))
            };
            if is_profile && CounterFile::is_named_for_a_workload(file) || is_sibling() {
                inputs::protect(file);
            }
        }
    }
}
