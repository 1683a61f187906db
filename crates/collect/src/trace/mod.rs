//! Runs a program under the agent, the samplers and, for what those cannot record, rocprofv3.

mod destination;
pub mod domains;
mod gpus;
mod processes;
mod route;

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitStatus};

use anyhow::{Context, Result};
use gfxprof_base::{Notice, NoticeCode};
use gfxprof_record::{CommandDetail, RANK_VARIABLE};
use gfxprof_sample::Session;

pub use destination::Destination;
pub use domains::Priority;
pub use gfxprof_record::{Domain, Topic};
pub use gfxprof_sample::FREQUENCIES;
pub use processes::{Process, processes};
pub(crate) use route::Reach;

use crate::probe::{Program, Source, Stack};
use crate::ranks::{Rank, launcher, rank_variables};
use crate::recording::{AgentOptions, Collector, RecordingFolder};
use crate::rocprofv3::{self, Rocprofv3};
use crate::{agent, child, sysfs};
use route::Route;

pub struct Request<'a> {
    pub command: &'a [OsString],
    pub command_detail: CommandDetail,
    pub domains: BTreeMap<Domain, Priority>,
    /// `None` leaves the choice to the program's ROCm.
    pub collector: Option<Collector>,
    /// Whether rocprofv3 is to keep its messages to itself.
    pub is_quiet: bool,
    pub rank: Option<Rank>,
    /// How often to sample call stacks, in Hz.
    pub stacks: Option<f64>,
    pub host: bool,
    pub device: bool,
}

/// A run that is ready to start.
pub struct Tracer {
    command: Command,
    folder: RecordingFolder,
    samplers: Session,
    runs_rocprofv3: bool,
    /// What will be missing from the trace.
    pub notices: Vec<Notice>,
}

/// A run that has ended.
pub struct Recorded {
    pub status: ExitStatus,
    /// Of the process that we started.
    pub pid: u32,
    /// Holds the raw recording, and is kept until told otherwise.
    pub folder: RecordingFolder,
    pub notices: Vec<Notice>,
}

impl Tracer {
    pub fn prepare(request: &Request) -> Result<Self> {
        let program = Program::find(request.command)?;
        let (stack, collector) = (Stack::of(Some(&program)), request.collector);
        let source = stack.source(collector == Some(Collector::Agent));
        let reach = Reach::of(&stack, &source, collector);
        let Route { agent: domains, rocprofv3, mut notices } =
            Route::choose(&request.domains, &reach, || Rocprofv3::find(&stack))?;
        if let (Source::UnknownSdk(_), Reach::Nothing(reason), Some(_), None) =
            (source, reach, &rocprofv3, collector)
        {
            let message = format!("rocprofv3 records this run, since {reason}.");
            notices.push(Notice::new(NoticeCode::UnknownSdk, message));
        }
        notices.extend(limits(&program));
        let folder = RecordingFolder::create("gfxprof-trace-")?;

        let mut command = match &rocprofv3 {
            Some((tool, domains)) => {
                let flags = Vec::from_iter(domains.iter().copied().map(domains::flag));
                tool.command(folder.path(), &flags, &request.command[..1], request.is_quiet)
            }
            None => Command::new(&request.command[0]),
        };
        command.args(&request.command[1..]);
        let command_detail = request.command_detail;
        folder.attach(
            &mut command,
            &AgentOptions { domains: &domains, stack: &stack, collector, command_detail },
        );
        command.env(RANK_VARIABLE, rank_source(request.rank, &program));
        let sampling = gfxprof_sample::Options {
            stacks: request.stacks,
            host: request.host,
            device: request.device,
            command_detail: request.command_detail,
            sysfs: sysfs::root(),
            rank: request.rank.map(|rank| rank.index),
            gpus: if request.device { gpus::to_sample() } else { Vec::new() },
        };
        let samplers = Session::prepare(sampling, folder.path(), request.command);
        if samplers.needs_timers() {
            agent::attach_timers(&mut command, folder.path())?;
        }
        Ok(Self { command, folder, samplers, runs_rocprofv3: rocprofv3.is_some(), notices })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn run(mut self) -> Result<Recorded> {
        let mut pid = 0;
        let ending = child::run_reporting_pid(&mut self.command, |started| {
            pid = started;
            self.samplers.started(pid);
        });
        let mut notices = self.samplers.finish();
        let program = self.command.get_program().display();
        let status = ending.with_context(|| format!("cannot run {program}"))?.status;
        if self.folder.was_emptied() {
            let folder = self.folder.path().display();
            let message = format!(
                "Records are missing: something emptied {folder} while the program ran. Set TMPDIR to a folder that is left alone."
            );
            notices.push(Notice::new(NoticeCode::RecordingRemoved, message));
        }
        let has_companion = rocprofv3::files(self.folder.path()).next().is_some();
        if self.runs_rocprofv3 && !has_companion && !status.success() {
            let message = format!(
                "rocprofv3 left no records ({status}). It failed, or the program crashed or was killed before it could write them."
            );
            notices.push(Notice::new(NoticeCode::Rocprofv3Silent, message));
        }
        self.folder.keep(true);
        Ok(Recorded { status, pid, folder: self.folder, notices })
    }
}

/// Our own rank, or else the variables in which a launcher further down would put a process's.
fn rank_source(rank: Option<Rank>, program: &Program) -> String {
    let launches = launcher(program.path.as_os_str()).is_some();
    let names = rank_variables().filter(|name| launches || env::var_os(name).is_none());
    let own = rank.filter(|rank| rank.size > 1 || !launches);
    own.map_or_else(|| Vec::from_iter(names).join(","), |rank| rank.index.to_string())
}

fn limits(program: &Program) -> impl Iterator<Item = Notice> {
    let name = program.path.display();
    let closed = program.refuses_preload().map(|cause| {
        let message = format!(
            "{name} {cause}, so nothing can be loaded into it: its calls, markers and kernels will not be recorded."
        );
        Notice::new(NoticeCode::NoPreload, message)
    });
    let launched = launcher(program.path.as_os_str()).map(|launcher| {
        let message = format!(
            "Only ranks on this node are recorded. For all nodes, run `{launcher} ... gfxprof trace -- ./app`."
        );
        Notice::new(NoticeCode::OneNode, message)
    });
    closed.into_iter().chain(launched)
}
