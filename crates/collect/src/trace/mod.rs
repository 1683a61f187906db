//! Runs a program under the agent, the samplers and, for what those cannot record, rocprofv3.

mod companion;
mod destination;
mod domains;
mod gpus;
mod processes;
mod program;
mod route;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::{env, fs};

use anyhow::{Context, Result};
use gfxprof_base::{Notice, NoticeCode};
use gfxprof_import::recording::COMPANION_PREFIX;
use gfxprof_record::{CommandDetail, KEEP_COMMAND_VARIABLE, RANK_VARIABLE};
use gfxprof_sample::Session;
use tempfile::TempDir;

pub use destination::Destination;
pub use domains::{Domain, Priority};
pub use gfxprof_record::Topic;
pub use gfxprof_sample::FREQUENCIES;
pub use processes::{Process, processes};
pub(crate) use program::installed_hip;
pub use route::Collector;

use crate::agent::hip_version;
use crate::probe::Rocm;
use crate::ranks::{Rank, launcher, rank_variables};
use crate::rocprofv3::Rocprofv3;
use crate::{agent, child, sysfs};
use program::Program;
use route::Route;

pub struct Request<'a> {
    pub command: &'a [OsString],
    pub command_detail: CommandDetail,
    pub domains: BTreeMap<Domain, Priority>,
    /// `None` leaves the choice to the version of HIP.
    pub collector: Option<Collector>,
    pub rank: Option<Rank>,
    /// How often to sample call stacks, in Hz.
    pub stacks: Option<f64>,
    pub host: bool,
    pub device: bool,
}

/// A run that is ready to start.
pub struct Tracer {
    command: Command,
    folder: TempDir,
    /// The agent, in the folder.
    library: PathBuf,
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
    /// Holds the raw recording, and stays until [`Self::discard`].
    pub folder: PathBuf,
    pub notices: Vec<Notice>,
}

impl Tracer {
    pub fn prepare(request: &Request) -> Result<Self> {
        let program = Program::find(request.command)?;
        let Route { agent: words, rocprofv3, mut notices } = route(request, &program)?;
        notices.extend(limits(&program));
        let (folder, library) = private_folder()?;

        let mut command = match &rocprofv3 {
            Some((tool, domains)) => {
                // JSON is the one format of every release that keeps the sizes of copies.
                let mut command = tool.writing("json", folder.path())?;
                command.args(["-o", &format!("{COMPANION_PREFIX}%pid%"), "--log-level", "error"]);
                command.args(domains.iter().map(|domain| domain.flag()));
                command.arg("--").args(child::with_shell(&request.command[..1]));
                command
            }
            None => Command::new(&request.command[0]),
        };
        command.args(&request.command[1..]);
        agent::attach(&mut command, &library, folder.path(), &words);
        command.env(RANK_VARIABLE, rank_source(request.rank, &program));
        match request.command_detail {
            CommandDetail::Arguments => command.env(KEEP_COMMAND_VARIABLE, "1"),
            CommandDetail::Program => command.env_remove(KEEP_COMMAND_VARIABLE),
        };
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
        Ok(Self {
            command,
            folder,
            library,
            samplers,
            runs_rocprofv3: rocprofv3.is_some(),
            notices,
        })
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
        if !self.library.exists() {
            let folder = self.folder.path().display();
            let message = format!(
                "Records are missing: something emptied {folder} while the program ran. Set TMPDIR to a folder that is left alone."
            );
            notices.push(Notice::new(NoticeCode::RecordingRemoved, message));
        }
        let has_companion = companion::files(self.folder.path()).next().is_some();
        if self.runs_rocprofv3 && !has_companion && !status.success() {
            let message = "rocprofv3 left no records. It writes them only as the program exits, so a crash or a kill loses them.";
            notices.push(Notice::new(NoticeCode::Rocprofv3Silent, message));
        }
        Ok(Recorded { status, pid, folder: self.folder.keep(), notices })
    }
}

impl Recorded {
    /// rocprofv3 always records the program's arguments, and the folder may outlive us.
    pub fn remove_arguments(&self) -> Result<()> {
        companion::files(&self.folder).try_for_each(|file| {
            companion::blank_arguments(&file).with_context(|| {
                format!("cannot take the program's arguments out of {}", file.display())
            })
        })
    }

    pub fn discard(&self) {
        _ = fs::remove_dir_all(&self.folder);
    }
}

fn route(request: &Request, program: &Program) -> Result<Route> {
    let needs_hook = request.domains.keys().any(|domain| domain.needs_hook());
    let (collector, reason) = if let Some(collector) = request.collector {
        (collector, "--collector asks for rocprofv3".into())
    } else if needs_hook && let Some(hip) = unknown_hip(program) {
        (Collector::Rocprofv3, format!("gfxprof's agent does not know {hip}"))
    } else {
        (Collector::Agent, String::new())
    };
    Route::choose(&request.domains, collector, &reason, Rocprofv3::find)
}

/// Names the HIP runtime that the program will use, if the agent cannot trace it.
fn unknown_hip(program: &Program) -> Option<String> {
    let version = match program.linked_hip() {
        Some(file) => match hip_version(file) {
            Some(version) => version,
            None => return Some(file.display().to_string()),
        },
        None if Rocprofv3::is_installed() => installed_hip(Rocm::find().as_ref())?,
        // The installed HIP is only a guess at what will be loaded. Without rocprofv3 the agent may as well try.
        None => return None,
    };
    let is_unknown = Collector::for_hip(version) == Collector::Rocprofv3;
    is_unknown.then(|| format!("HIP {}.{}", version.major, version.minor))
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

/// A folder that only this user can enter, and the agent in it. The usual place may be one where no code can run.
fn private_folder() -> Result<(TempDir, PathBuf)> {
    let make = |parent: &Path| {
        let mut builder = tempfile::Builder::new();
        builder.prefix("gfxprof-trace-").permissions(Permissions::from_mode(0o700));
        let folder = builder.tempdir_in(parent)?;
        agent::install(folder.path()).map(|library| (folder, library))
    };
    make(&env::temp_dir())
        .or_else(|error| {
            let mut others = ["/tmp", "/var/tmp", "/dev/shm"].into_iter();
            others.find_map(|parent| make(parent.as_ref()).ok()).ok_or(error)
        })
        .context("cannot make a folder to record in; set TMPDIR to a local folder where programs may run")
}
