//! AMD's collector: where it is, what its version can do, and how it is called.

mod definitions;
mod generation;
mod schema;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use anyhow::{Context, Result};

pub use definitions::Definitions;
pub use generation::Generation;

use crate::probe::on_path;

const NAME: &str = "rocprofv3";

#[derive(Clone, Debug)]
pub struct Rocprofv3 {
    pub path: PathBuf,
    pub generation: Generation,
}

/// The file that running `name` would start.
pub fn find_program(name: &OsStr) -> Option<PathBuf> {
    if name.as_encoded_bytes().contains(&b'/') {
        Some(PathBuf::from(name)).filter(|path| path.is_file())
    } else {
        on_path(name)
    }
}

impl Rocprofv3 {
    pub fn find() -> Result<Self> {
        let path = Self::locate()?.context(
            "cannot find rocprofv3, which comes with ROCm 6.2 and later. Install ROCm or load its module, \
             or set ROCM_PATH or ROCPROF; `gfxprof doctor` says what this machine lacks",
        )?;
        Self::at(path)
    }

    /// It runs the program, which takes a moment.
    pub fn at(path: PathBuf) -> Result<Self> {
        let generation =
            Generation::of(&path).with_context(|| format!("cannot run {}", path.display()))?;
        Ok(Self { path, generation })
    }

    /// The one that `ROCPROF` names, else that under `ROCM_PATH`, on `PATH` or in `/opt/rocm`.
    pub fn locate() -> Result<Option<PathBuf>> {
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
        let under = |root: OsString| find_program(Path::new(&root).join("bin").join(NAME).as_ref());
        Ok(variable("ROCM_PATH")
            .and_then(under)
            .or_else(|| on_path(NAME))
            .or_else(|| under("/opt/rocm".into())))
    }

    pub fn is_installed() -> bool {
        matches!(Self::locate(), Ok(Some(_)))
    }

    /// Whether it can leave kernels and iterations out by itself.
    pub fn has_filters(&self) -> bool {
        self.generation >= Generation::Rocm6_3
    }

    /// A call that writes a kernel trace as CSV under `output`. More flags may follow, and then `--` and the program.
    pub fn tracing_kernels(&self, output: &Path) -> io::Result<Command> {
        let mut command = self.writing("csv", output)?;
        command.arg("--kernel-trace");
        Ok(command)
    }

    /// A call that writes in this format under `output`, and so far records nothing.
    pub fn writing(&self, format: &str, output: &Path) -> io::Result<Command> {
        let mut command = Command::new(&self.path);
        // The program may change its directory. A fixed file name would make its processes overwrite one another.
        command.arg("-d").arg(std::path::absolute(output)?).args(["--output-format", format]);
        command.env_remove("ROCPROF_OUTPUT_FILE_NAME").env_remove("ROCPROF_OUTPUT_FORMAT");
        Ok(command)
    }

    /// Makes `command` collect these counters in one run. Its input files go to `scratch`.
    pub fn count(
        &self,
        command: &mut Command,
        counters: &[String],
        definitions: &Definitions,
        scratch: &Path,
    ) -> io::Result<()> {
        let scratch = std::path::absolute(scratch)?;
        definitions.supply(command, counters, &scratch)?;
        if self.generation >= Generation::Rocm6_4 {
            command.arg("--pmc").args(counters);
        } else {
            let input = scratch.join("counters.txt");
            fs::write(&input, format!("pmc: {}\n", counters.join(" ")))?;
            command.arg("-i").arg(input);
        }
        Ok(())
    }

    /// The counters that it knows on this architecture.
    pub fn definitions(&self, arch: &str) -> Definitions {
        let installed = || {
            Some(self.path.canonicalize().ok()?.parent()?.parent()?.join("share/rocprofiler-sdk"))
        };
        let folder =
            env::var_os(definitions::FOLDER_VARIABLE).map(PathBuf::from).or_else(installed);
        Definitions::new(folder.as_deref(), self.generation, arch)
    }
}
