//! The private folder that one run of a program is recorded in.

use std::env;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use gfxprof_record::sdk::{SPARE_VARIABLE, TRUST_VARIABLE};
use gfxprof_record::{CommandDetail, Domain, ENDED_FILE, KEEP_COMMAND_VARIABLE};

use crate::probe::Stack;
use crate::sysfs::{entries, read};
use crate::{agent, rocprofv3};

/// Who records HIP's calls and the GPU's work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collector {
    Agent,
    Rocprofv3,
}

/// What the agent is told besides its folder.
pub(crate) struct AgentOptions<'a> {
    pub domains: &'a [Domain],
    pub stack: &'a Stack,
    /// The one that the user asked for.
    pub collector: Option<Collector>,
    pub command_detail: CommandDetail,
}

/// Only this user can enter it. Its records are deleted when it is dropped, unless it is [kept](Self::keep).
pub struct RecordingFolder {
    path: PathBuf,
    /// The agent, in the folder.
    library: PathBuf,
    is_kept: bool,
}

impl RecordingFolder {
    /// The usual place may be one where no code can run.
    pub(crate) fn create(prefix: &str) -> Result<Self> {
        let make = |parent: &Path| {
            let mut builder = tempfile::Builder::new();
            builder.prefix(prefix).permissions(Permissions::from_mode(0o700));
            let folder = builder.tempdir_in(parent)?;
            agent::install(folder.path()).map(|library| Self {
                path: folder.keep(),
                library,
                is_kept: false,
            })
        };
        make(&env::temp_dir())
            .or_else(|error| {
                let mut others = ["/tmp", "/var/tmp", "/dev/shm"].into_iter();
                others.find_map(|parent| make(parent.as_ref()).ok()).ok_or(error)
            })
            .context("cannot make a folder to record in; set TMPDIR to a local folder where programs may run")
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn attach(&self, command: &mut Command, options: &AgentOptions) {
        let words = Vec::from_iter(options.domains.iter().map(|domain| domain.word()));
        agent::attach(command, &self.library, &self.path, &words);
        let switches = [
            (KEEP_COMMAND_VARIABLE, options.command_detail == CommandDetail::Arguments),
            (TRUST_VARIABLE, options.collector == Some(Collector::Agent)),
        ];
        for (name, is_on) in switches {
            if is_on {
                command.env(name, "1")
            } else {
                command.env_remove(name)
            };
        }
        command.envs(options.stack.spare_sdk.iter().map(|path| (SPARE_VARIABLE, path)));
    }

    /// Whether something deleted its files while the program ran.
    pub(crate) fn was_emptied(&self) -> bool {
        !self.library.exists()
    }

    /// rocprofv3 always records the program's arguments, and the folder may outlive us.
    pub fn remove_arguments(&self) -> Result<()> {
        rocprofv3::files(&self.path).try_for_each(|file| {
            rocprofv3::blank_arguments(&file).with_context(|| {
                format!("cannot take the program's arguments out of {}", file.display())
            })
        })
    }

    pub fn keep(&mut self, is_kept: bool) {
        self.is_kept = is_kept;
    }

    /// Whether a process that is still running would preload the agent into its next program.
    fn is_in_use(&self) -> bool {
        let (own_start, library) =
            (start_of("/proc/self".as_ref()), self.library.to_string_lossy());
        // A process may have written over its first environment, and a static one has mapped nothing.
        let names_the_agent = |process: &PathBuf| {
            let holds = |file| {
                fs::read(process.join(file))
                    .is_ok_and(|text| String::from_utf8_lossy(&text).contains(&*library))
            };
            holds("environ") || holds("maps")
        };
        entries("/proc".as_ref())
            .iter()
            .filter(|process| start_of(process) >= own_start)
            .any(names_the_agent)
    }
}

/// In ticks since the machine started.
fn start_of(process: &Path) -> Option<u64> {
    const START_FIELD: usize = 19;
    read(process.join("stat"))?.rsplit_once(") ")?.1.split(' ').nth(START_FIELD)?.parse().ok()
}

impl Drop for RecordingFolder {
    /// The loader complains of a missing library in every new program, so the libraries stay for processes that outlive us.
    fn drop(&mut self) {
        _ = fs::write(self.path.join(ENDED_FILE), "");
        if self.is_kept {
            return;
        }
        if !self.is_in_use() {
            _ = fs::remove_dir_all(&self.path);
            return;
        }
        let stays = |file: &PathBuf| {
            agent::LIBRARIES.iter().chain(&[ENDED_FILE]).any(|name| file.ends_with(name))
        };
        for file in entries(&self.path).into_iter().filter(|file| !stays(file)) {
            _ = fs::remove_file(&file).or_else(|_| fs::remove_dir_all(&file));
        }
    }
}
