//! AMD's collector, which records where the agent cannot: where it is, what its version can do, and how it is called.

mod arguments;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, io};

use anyhow::{Context, Result, bail};
pub use arguments::{blank_arguments, files};
use gfxprof_import::recording::COMPANION_PREFIX;
use gfxprof_record::sdk::Generation;

use crate::child;
use crate::probe::{Stack, find_program, on_path};

const NAME: &str = "rocprofv3";

#[derive(Clone, Debug)]
pub struct Rocprofv3 {
    pub path: PathBuf,
    pub generation: Generation,
}

/// By the flags in its help, which hold for builds from source too. `--version` came only with ROCm 7.
fn generation_of(program: &Path) -> io::Result<Generation> {
    let help = Command::new(program).arg("--help").stdin(Stdio::null()).output()?.stdout;
    let help = String::from_utf8_lossy(&help);
    let newest_first = [
        ("rocpd", Generation::Rocm7),
        ("--version", Generation::Rocm7),
        ("--extra-counters", Generation::Rocm6_4),
        ("--kernel-include-regex", Generation::Rocm6_3),
        ("--kernel-names", Generation::Rocm6_2),
    ];
    let found = newest_first.into_iter().find(|(flag, _)| help.contains(flag));
    Ok(found.map_or(Generation::Rocm7, |(_, generation)| generation))
}

impl Rocprofv3 {
    /// It runs the program, which takes a moment.
    pub fn find(stack: &Stack) -> Result<Self> {
        let path = Self::locate(stack)?.context(
            "cannot find rocprofv3, which comes with ROCm 6.2 and later. Install ROCm or load its module, \
             or set ROCM_PATH or ROCPROF; `gfxprof doctor` says what this machine lacks",
        )?;
        let generation =
            generation_of(&path).with_context(|| format!("cannot run {}", path.display()))?;
        Ok(Self { path, generation })
    }

    /// The one that `ROCPROF` names, else that of the program's ROCm, under `ROCM_PATH`, on `PATH` or in `/opt/rocm`.
    pub fn locate(stack: &Stack) -> Result<Option<PathBuf>> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        // To rocprof-compute these two values choose a backend, and name no file.
        if let Some(named) =
            variable("ROCPROF").filter(|value| value != "rocprofiler-sdk" && value != NAME)
        {
            let name = named.display();
            let refusal = || {
                format!(
                    "ROCPROF names {name}, which is not a program; point it at {NAME}, or unset it"
                )
            };
            return find_program(&named).with_context(refusal).map(Some);
        }
        let under = |root: &Path| find_program(root.join("bin").join(NAME).as_ref());
        let of_sdk = stack.own_sdk.as_ref().and_then(|sdk| under(sdk.path.parent()?.parent()?));
        if let Some(sdk) = stack.own_sdk.as_ref().filter(|_| stack.is_own && of_sdk.is_none()) {
            bail!(
                "cannot find a rocprofv3 for the program's own {sdk}, and any other would load a second SDK beside it"
            );
        }
        Ok(of_sdk
            .or_else(|| under(&stack.rocm.as_ref()?.path))
            .or_else(|| under(variable("ROCM_PATH")?.as_ref()))
            .or_else(|| on_path(NAME))
            .or_else(|| under("/opt/rocm".as_ref())))
    }

    /// A call that runs `program` and leaves a file for each process in a recording's folder.
    pub fn command(
        &self,
        folder: &Path,
        flags: &[String],
        program: &[OsString],
        is_quiet: bool,
    ) -> Command {
        let mut command = Command::new(&self.path);
        // JSON is the one format of every release that keeps the sizes of copies and a launch's dynamic LDS.
        command.arg("-d").arg(folder).args([
            "--output-format",
            "json",
            "-o",
            &format!("{COMPANION_PREFIX}%pid%"),
        ]);
        // It reports each file that it writes as an error.
        command.args(["--log-level", if is_quiet { "fatal" } else { "error" }]);
        command.args(flags).arg("--").args(child::with_shell(program));
        // By default its temporary files go to the current folder, which may be read-only.
        command.env("ROCPROF_TMPDIR", folder);
        command.env_remove("ROCPROF_OUTPUT_FILE_NAME").env_remove("ROCPROF_OUTPUT_FORMAT");
        command
    }
}
