//! The samplers' own logs, beside the agent's.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use gfxprof_record::{CommandDetail, Header, Log, Record, Writer, now};

use crate::files::read;

#[derive(Clone)]
pub struct Logs {
    /// The pid of the process that gfxprof started.
    pub program: u32,
    command: String,
    command_detail: CommandDetail,
    folder: PathBuf,
    rank: Option<u32>,
    /// Counts up from before the program began. Of a process's logs the last describes it, and the agent knows it best.
    next_start: Arc<AtomicU64>,
}

impl Logs {
    pub fn new(
        folder: &Path,
        rank: Option<u32>,
        command: &[OsString],
        command_detail: CommandDetail,
    ) -> Self {
        Self {
            program: 0,
            command: command_detail
                .words(command.iter().map(|word| word.to_string_lossy()))
                .join(" "),
            command_detail,
            folder: folder.into(),
            rank,
            next_start: Arc::new(now().into()),
        }
    }

    pub fn of_program(&self) -> io::Result<Writer> {
        self.open(self.program, std::process::id(), "")
    }

    /// `name` stands for the command of a process that has ended already.
    pub fn open(&self, pid: u32, parent: u32, name: &str) -> io::Result<Writer> {
        let command = match read(format!("/proc/{pid}/cmdline")) {
            _ if pid == self.program => self.command.clone(),
            Some(cmdline) => self.command_detail.of_cmdline(&cmdline),
            None => name.into(),
        };
        self.create(Header {
            parent_pid: parent.into(),
            pid: pid.into(),
            start: self.next_start.fetch_add(1, Relaxed),
            command,
            ..Header::default()
        })
    }

    fn create(&self, header: Header) -> io::Result<Writer> {
        let host = read("/proc/sys/kernel/hostname").unwrap_or_default();
        let log = Log::create(&self.folder, &Header { host, rank: self.rank, ..header })?;
        Ok(Writer::new(Arc::new(log)))
    }
}

/// `counter` is as [`Record::Sample`] describes it.
pub fn write_reading(log: &mut Writer, counter: &str, device: Option<u32>, time: u64, value: f64) {
    let counter = log.name(counter.as_bytes());
    log.write(Record::Sample { counter, device, time, value });
}
