//! The HIP runtimes, the stub GPU under them, and programs built for them.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use tempfile::{TempDir, tempdir};

use crate::commands::succeed;

/// The releases of HIP that `.ci/run` installs, oldest first.
pub const HIP_VERSIONS: [&str; 3] = ["6.0.2", "6.1.0", "6.3.3"];

pub fn on_real_gpu() -> bool {
    env::var_os("GFXPROF_REAL_GPU").is_some_and(|value| value == "1")
}

/// The folder of something that `.ci/run` installs from conda-forge.
pub fn installed(name: &str) -> PathBuf {
    let in_home = || env::home_dir().unwrap().join(".cache/gfxprof-ci");
    let folder = env::var_os("GFXPROF_CI_CACHE").map_or_else(in_home, PathBuf::from).join(name);
    assert!(folder.is_dir(), "{} is missing: run `.ci/run e2e`", folder.display());
    folder
}

/// Cargo builds no `cdylib` for a test, so the suite asks for it.
static STUB: LazyLock<PathBuf> = LazyLock::new(|| {
    let build = ["build", "--quiet", "--package=gfxprof-stub-hsa", "--message-format=json"];
    let messages = succeed(Command::new(env!("CARGO")).args(build));
    let file = |line| {
        let message: serde_json::Value = serde_json::from_str(line).unwrap();
        message["filenames"][0].as_str().map(PathBuf::from)
    };
    messages.lines().rev().find_map(file).unwrap()
});

/// A HIP runtime and the GPU under it.
pub struct Runtime {
    pub folder: PathBuf,
    is_stubbed: bool,
    /// `TMPDIR` for the compiler and the runtime, which both leave files behind.
    scratch: TempDir,
}

impl Runtime {
    /// The newest runtime on the stub, or the machine's own on its GPU.
    pub fn chosen() -> Self {
        Self::all_chosen().pop().unwrap()
    }

    /// Every runtime on the stub, or the machine's own on its GPU.
    pub fn all_chosen() -> Vec<Self> {
        if !on_real_gpu() {
            return HIP_VERSIONS.map(Self::stubbed).into();
        }
        let folder = env::var_os("ROCM_PATH").unwrap_or("/opt/rocm".into()).into();
        vec![Self { folder, is_stubbed: false, scratch: tempdir().unwrap() }]
    }

    /// For tests that depend on made-up times, whatever the machine has.
    pub fn stubbed(version: &str) -> Self {
        let folder = installed(&format!("hip-{version}"));
        Self { folder, is_stubbed: true, scratch: tempdir().unwrap() }
    }

    pub fn newest_stubbed() -> Self {
        Self::stubbed(HIP_VERSIONS.last().unwrap())
    }

    /// As [`Self::command`], with the stub on a clock of its own: its times are exact, but fall behind the host's.
    pub fn exact_command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.command(program);
        command.env("STUB_HSA_OWN_CLOCK", "1");
        command
    }

    /// A command whose process, and its children, see this runtime's GPU. `docs/ceilings.md` lists the stub's variables.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env("ROCM_PATH", &self.folder).env("TMPDIR", self.scratch.path());
        if self.is_stubbed {
            command.env("LD_PRELOAD", &*STUB);
        }
        command
    }

    /// Builds `tests/e2e/programs/NAME.hip` into `folder`, and returns the program.
    pub fn build(&self, name: &str, folder: &Path) -> PathBuf {
        self.build_with(name, folder, &[])
    }

    pub fn build_with(&self, name: &str, folder: &Path, libraries: &[PathBuf]) -> PathBuf {
        let source = format!("{}/tests/e2e/programs/{name}.hip", env!("CARGO_MANIFEST_DIR"));
        let program = folder.join(name);
        let linked = libraries.iter().map(|library| format!("-Wl,{}", library.display()));
        if !self.is_stubbed {
            let mut hipcc = self.command(self.folder.join("bin/hipcc"));
            succeed(
                hipcc
                    .args(["-O1", "-std=c++17", "-pthread", &source, "-o"])
                    .arg(&program)
                    .args(linked),
            );
            return program;
        }
        // These runtimes come without a compiler, and Debian's hipcc would link its own older one.
        let (object, lib) = (program.with_extension("o"), self.folder.join("lib"));
        let compile = ["--offload-arch=gfx90a", "-O1", "-std=c++17", "-fPIC", "-c", &source, "-o"];
        let mut hipcc = Command::new("hipcc");
        hipcc.env("TMPDIR", self.scratch.path()).env_remove("ROCM_PATH");
        succeed(hipcc.args(compile).arg(&object));
        let mut link = Command::new("g++");
        link.arg(object).arg(lib.join("libamdhip64.so")).args(linked).arg("-o").arg(&program);
        link.args(["-pthread", "-Wl,--allow-shlib-undefined", "-Xlinker", "-rpath", "-Xlinker"]);
        succeed(link.arg(lib));
        program
    }
}
