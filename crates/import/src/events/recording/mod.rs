//! The files that gfxprof's own agent and samplers write.

mod agents;
mod companion;
mod events;
mod gpu_work;
mod launches;
mod losses;
mod numbering;
mod open;
mod ranges;
mod signature;
mod survey;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::hash::BuildHasher;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use gfxprof_base::{InputError, Progress};
use gfxprof_model::{Process, ProcessId, Thread, Wants};
use gfxprof_record::{CHUNK_BYTES, HEADER_BYTES, Header, Record, Records};

use super::{Emit, Preview, Scan, json};
use crate::Result;
pub use companion::COMPANION_PREFIX;
use events::{Events, Reading};
use gpu_work::GpuWork;
use numbering::Numbering;
use ranges::Ranges;
use survey::{Described, Survey};

/// All files of one process: one for each program that it ran, its samplers', and rocprofv3's.
#[derive(Clone)]
pub struct Recording {
    /// In the order of their start. Of rocprofv3's, which comes first, the header has only the pid.
    files: Vec<(PathBuf, Header)>,
}

fn next_block(file: &mut File, bytes: usize, block: &mut Vec<u8>) -> io::Result<bool> {
    block.clear();
    Ok(file.take(bytes as u64).read_to_end(block)? > 0)
}

/// What the name says of a file whose process found no room even for its header.
fn unwritten(path: &Path) -> Option<Header> {
    let (pid, start) = path.file_stem()?.to_str()?.split_once('.')?;
    Some(Header {
        lost: 1,
        pid: pid.parse().ok()?,
        start: start.parse().ok()?,
        ..Header::default()
    })
}

impl Recording {
    /// Whether a file is named like a part of a recording.
    pub fn is_part(path: &Path) -> bool {
        path.extension().is_some_and(|it| it == gfxprof_record::EXTENSION)
            || companion::pid(path).is_some()
    }

    /// One for each process among `paths`, in the order of their start.
    pub fn group(paths: impl IntoIterator<Item = PathBuf>) -> Result<Vec<Self>, InputError> {
        let header = |path: PathBuf| {
            if let Some(pid) = companion::pid(&path) {
                return Ok((path, Header { pid, ..Header::default() }));
            }
            let mut bytes = Vec::new();
            File::open(&path)
                .and_then(|mut file| next_block(&mut file, HEADER_BYTES, &mut bytes))
                .map_err(|error| InputError::new(&path, error))?;
            let header =
                Header::parse(&bytes).or_else(|| unwritten(&path).filter(|_| bytes.is_empty()));
            let header = header.ok_or_else(|| {
                InputError::new(&path, "not a recording of this version of gfxprof")
            })?;
            Ok((path, header))
        };
        let mut files = paths.into_iter().map(header).collect::<Result<Vec<_>, InputError>>()?;
        let process =
            |(path, header): &(PathBuf, Header)| (path.parent().map(Path::to_owned), header.pid);
        files.sort_by_key(|file| (process(file), file.1.start));
        let mut all: Vec<Self> = files
            .chunk_by(|left, right| process(left) == process(right))
            .map(|files| Self { files: files.into() })
            .collect();
        all.sort_by_key(|recording| recording.header().start);
        Ok(all)
    }

    /// Takes in those of another process's files that tell of the machine, and not of that process.
    pub fn borrow_machine_readings(&mut self, other: &Self) -> Result<()> {
        for path in other.files().into_iter().filter(|path| companion::pid(path).is_none()) {
            let mut is_of_machine = false;
            chunks(path, 1, |_, chunk| {
                is_of_machine = Records::of(chunk).1.flatten().all(|record| match record {
                    Record::Name(_, text) => !text.starts_with(b"process_"),
                    other => matches!(other, Record::Sample { .. } | Record::Device { .. }),
                });
                Ok(())
            })?;
            self.files.extend(is_of_machine.then(|| (path.into(), Header::default())));
        }
        Ok(())
    }

    /// Takes in another process, whose threads and readings are then marked with its pid.
    pub fn absorb(&mut self, other: Self) {
        self.files.extend(other.files);
    }

    /// The pid of an absorbed process, if this is the header of one.
    fn guest(&self, header: &Header) -> Option<u64> {
        Some(header.pid).filter(|&pid| pid != 0 && pid != self.files[0].1.pid)
    }

    pub fn files(&self) -> Vec<&Path> {
        self.files.iter().map(|(path, _)| path.as_path()).collect()
    }

    /// That of the last program that the process ran.
    pub fn header(&self) -> &Header {
        let named = self
            .files
            .iter()
            .rfind(|(_, header)| !header.command.is_empty() && self.guest(header).is_none());
        &named.unwrap_or(&self.files[0]).1
    }

    pub(super) fn process(&self, unit: usize) -> Process {
        let (header, source) = (self.header(), self.files[0].0.clone());
        // Each `gfxprof trace` records into a folder of its own.
        let folder = std::path::absolute(&source)
            .ok()
            .and_then(|file| Some(file.parent()?.display().to_string()));
        Process {
            unit,
            source,
            host: header.host.clone(),
            pid: header.pid,
            parent_pid: header.parent_pid,
            command: header.command.clone(),
            rank: header.rank,
            invocation: format!(
                "{:016x}",
                foldhash::quality::FixedState::default().hash_one((&header.host, folder))
            ),
            ..Process::default()
        }
    }

    pub(super) fn preview(&self) -> Preview {
        let mut preview = Preview { reaches_end: self.header().exit > 0, ..Preview::default() };
        self.files.iter().for_each(|(_, header)| preview.add(header.start, header.exit));
        preview
    }

    pub(super) fn scan(&self, scan: Scan, emit: &mut Emit) -> Result<()> {
        let key = (scan.unit, json::FIRST_PROCESS.into());
        let process = scan.dictionary.processes.intern(key, || self.process(scan.unit));
        let headers = Vec::from_iter(self.files.iter().map(|(_, header)| header));
        let folder = self.files[0].0.parent().unwrap_or(Path::new(""));
        if let Some(notice) = losses::unwritten(self.header().pid, folder, &headers) {
            scan.dictionary.notice(notice.code, notice.message);
        }

        let mut survey = Survey::default();
        for (path, header) in self.own_files() {
            survey.start_file(self.guest(header));
            chunks(path, usize::MAX, |_, chunk| {
                survey.read(chunk);
                Ok(())
            })?;
        }
        for (tid, name) in survey.thread_names {
            scan.dictionary.threads.intern((process, tid), || Thread { process, tid, name });
        }
        for (path, _) in self.companions() {
            let ranges = self.ranges(scan, process)?;
            companion::scan(path, &ranges, scan, emit)?;
        }
        let reading = self.companions().next().map_or(Reading::Alone, |_| Reading::WithCompanion);
        self.scan_own(scan, process, survey.files, reading, emit)
    }

    fn companions(&self) -> impl Iterator<Item = &(PathBuf, Header)> {
        self.files.iter().filter(|(path, _)| companion::pid(path).is_some())
    }

    fn own_files(&self) -> impl Iterator<Item = &(PathBuf, Header)> {
        self.files.iter().filter(|(path, _)| companion::pid(path).is_none())
    }

    /// Empty unless the scan wants the parents of calls.
    fn ranges(&self, scan: Scan, process: ProcessId) -> Result<Ranges> {
        let mut ranges = Ranges::default();
        if scan.wants.regions && scan.wants.details {
            let files = Vec::from_iter(self.own_files().map(|_| Described::default()));
            let wants = Wants { regions: true, ..Wants::default() };
            let scan = Scan { wants, progress: &Progress::default(), ..scan };
            self.scan_own(scan, process, files, Reading::RegionsOnly, &mut |batch| {
                ranges.add(&batch.regions);
                Ok(())
            })?;
        }
        ranges.nest();
        Ok(ranges)
    }

    fn scan_own(
        &self,
        scan: Scan,
        process: ProcessId,
        files: Vec<Described>,
        reading: Reading,
        emit: &mut Emit,
    ) -> Result<()> {
        let taken = if reading == Reading::Alone { 0 } else { companion::OWN_CORRELATIONS };
        let work = GpuWork::new(scan.dictionary, process, &files, Numbering::above(taken));
        let mut events = Events::new(scan, process, work, reading);
        for ((path, header), described) in self.own_files().zip(files) {
            events.start_file(described);
            chunks(path, usize::MAX, |offset, chunk| {
                let (writer, records) = Records::of(chunk);
                let damaged = |at| {
                    InputError::new(path, format!("the record at byte {} is damaged", offset + at))
                };
                let batch = events.read(writer, records).map_err(damaged)?;
                scan.progress.advance(chunk.len() as u64);
                if batch.is_empty() { Ok(()) } else { emit(batch) }
            })?;
            let (batch, unreported) = events.finish_file(header.exit);
            let unreported = losses::unreported(header, &unreported, scan.dictionary);
            for notice in unreported.into_iter().chain(open::notices(
                header.pid,
                &batch.regions,
                scan.dictionary,
            )) {
                scan.dictionary.notice(notice.code, notice.message);
            }
            if !batch.is_empty() {
                emit(batch)?;
            }
        }
        Ok(())
    }
}

/// Visits a file's first `limit` chunks, with their offsets.
fn chunks(
    path: &Path,
    limit: usize,
    mut visit: impl FnMut(usize, &[u8]) -> Result<()>,
) -> Result<()> {
    let failed = |error| InputError::new(path, error);
    let (mut file, mut block) = (File::open(path).map_err(failed)?, Vec::new());
    next_block(&mut file, HEADER_BYTES, &mut block).map_err(failed)?;
    for index in 0..limit {
        if !next_block(&mut file, CHUNK_BYTES, &mut block).map_err(failed)? {
            break;
        }
        visit(HEADER_BYTES + index * CHUNK_BYTES, &block)?;
    }
    Ok(())
}
