//! Samples a program's call stacks, and the host and GPUs around it, from outside the program.

pub mod files;
pub mod gpu;
mod host;
mod logs;
mod stacks;
mod worker;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use gfxprof_base::{Notice, NoticeCode};
use gfxprof_record::CommandDetail;

use gpu::Gpu;
use logs::Logs;
use stacks::Stacks;
pub use stacks::perf_refusal;
use worker::Worker;

/// The rates of stack sampling that can be asked for, in Hz.
pub const FREQUENCIES: std::ops::RangeInclusive<f64> = 0.1..=10_000.0;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Samples for each second that a thread runs, within [`FREQUENCIES`].
    pub stacks: Option<f64>,
    pub host: bool,
    pub device: bool,
    pub sysfs: PathBuf,
    pub rank: Option<u32>,
    pub command_detail: CommandDetail,
    /// Those that `device` reads.
    pub gpus: Vec<Gpu>,
}

pub struct Session {
    options: Options,
    logs: Logs,
    stacks: Option<Stacks>,
    workers: Vec<Worker>,
    notices: Vec<Notice>,
}

impl Session {
    /// The calling thread must be the one that spawns `command`, which inherits the sampling from it.
    pub fn prepare(options: Options, folder: &Path, command: &[OsString]) -> Self {
        let (logs, mut notices) =
            (Logs::new(folder, options.rank, command, options.command_detail), Vec::new());
        let stacks = options.stacks.map(|hertz| Stacks::open(hertz, folder)).transpose();
        let stacks = stacks.unwrap_or_else(|error| {
            notices
                .push(Notice::new(NoticeCode::SamplingFailed, format!("No call stacks: {error}.")));
            None
        });
        Self { options, logs, stacks, workers: Vec::new(), notices }
    }

    /// Whether the program must have the library of `crates/timers` preloaded, since the kernel will not sample it.
    pub fn needs_timers(&self) -> bool {
        self.stacks.as_ref().is_some_and(Stacks::needs_timers)
    }

    pub fn started(&mut self, pid: u32) {
        self.logs.program = pid;
        let Options { host, device, sysfs, gpus, .. } = self.options.clone();
        if let Some(stacks) = self.stacks.take() {
            self.start("call stacks", move |logs, stop| stacks.record(logs, stop));
        }
        if host {
            self.start("host metrics", move |logs, stop| host::record(&sysfs, logs, stop));
        }
        if device {
            self.start("GPU metrics", move |logs, stop| gpu::record(&gpus, logs, stop));
        }
    }

    fn start(&mut self, what: &'static str, sampler: impl worker::Sampler) {
        self.workers.push(Worker::start(what, self.logs.clone(), sampler));
    }

    /// Completes the logs. What went wrong meanwhile is in the notices.
    pub fn finish(mut self) -> Vec<Notice> {
        self.workers.iter().for_each(Worker::stop);
        self.notices.extend(self.workers.into_iter().flat_map(Worker::join));
        self.notices
    }
}
