//! A synthetic machine: an installation of ROCm, perhaps a Python environment with another, and GPUs.

use std::path::{Path, PathBuf};
use std::{env, fs};

use gfxprof_metrics::{Fact, counter};
use gfxprof_stub_rocm::{Release, rows, variable};
use tempfile::TempDir;

use crate::recording::Recording;
use crate::tree::Tree;
use crate::{agents, machine};

/// A Python package that brings its own HIP.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Package {
    /// `_rocm_sdk_core`, with no unversioned names, and a `bin/rocprofv3` in the environment that only starts the package's.
    Pip,
    /// A wheel with an SDK, but no versions in its names, no rocprofv3 and no definitions of counters.
    Torch,
    TorchWithoutSdk,
}

pub struct FakeRocm {
    folder: TempDir,
    release: Release,
    recording: Recording,
    stated_version: Option<String>,
}

impl FakeRocm {
    /// Installs `bin/app`, which replays `workload`, with its runtime, the SDK and rocprofv3.
    ///
    /// Without the corpus, the product's own table of events stands in for the hardware's. That still catches a number that is
    /// changed on its way to the SDK, but only [`Self::with_events`] can catch a wrong table.
    pub fn new(release: Release, workload: impl AsRef<Path>) -> Self {
        // Hard links need the file system of the test's executable.
        let folder = tempfile::tempdir_in(env::current_exe().unwrap().parent().unwrap()).unwrap();
        let recording = Recording::read(workload.as_ref()).unwrap();
        let rocm = Self { folder, release, recording, stated_version: None };
        let tree = rocm.tree("");
        tree.write(".info/version", &format!("{}.0-1\n", release.name()));
        ["app", "rocprofv3"].into_iter().for_each(|name| tree.program(name));
        tree.runtime(&format!("libamdhip64.so.{}.0", release.name()), &["libamdhip64.so"]);
        tree.sdk(release, &format!(".{}", release.sdk_version()), true);
        tree.definitions(release, rocm.recording.machine.arch());
        rocm.with_events(|arch, name| {
            counter::event(arch, name).map(|event| (event.block.into(), event.number))
        })
    }

    /// Wires each recorded counter, by architecture and name, to a block and an event's number.
    pub fn with_events(self, event_of: impl Fn(&str, &str) -> Option<(String, u32)>) -> Self {
        rows::write(
            &self.path().join("machine.txt"),
            &machine::describe(&self.recording, event_of),
        );
        self
    }

    /// Adds the driver's view of the workload's GPUs: KFD topology and device files.
    pub fn with_gpus(self) -> Self {
        let (tree, rows) = (self.tree(""), rows::read(&self.path().join("machine.txt")));
        tree.write("dev/kfd", "");
        for agent in rows.iter().filter(|row| row.kind == "agent") {
            let file =
                format!("sys/class/kfd/kfd/topology/nodes/{}/properties", agent.text("node_id"));
            tree.write(&file, &agents::kfd_properties(agent));
            let Some(minor) = agent.fields.get("drm_render_minor") else { continue };
            tree.write(&format!("dev/dri/renderD{minor}"), "");
            let device = format!("sys/class/drm/renderD{minor}/device");
            tree.write(&format!("{device}/vendor"), "0x1002\n");
            for (fact, kind) in
                [(Fact::ComputePartition, "compute"), (Fact::MemoryPartition, "memory")]
            {
                let mode = self.recording.machine.text(fact).unwrap_or_default();
                tree.write(&format!("{device}/current_{kind}_partition"), mode);
            }
        }
        self
    }

    /// Leaves a runtime with rocprofiler-register, and neither an SDK nor rocprofv3.
    pub fn without_sdk(self) -> Self {
        self.remove_sdk();
        fs::remove_file(self.rocprofv3()).unwrap();
        self
    }

    /// Has the SDK state another version than its release's. `ending` is what follows `.so` in its file's name.
    pub fn stating(mut self, version: &str, ending: &str) -> Self {
        self.remove_sdk();
        self.tree("").sdk(self.release, ending, !ending.is_empty());
        self.stated_version = Some(version.into());
        self
    }

    /// Adds `venv`, whose `bin/python` acts as `app` does, but on the package's runtime.
    pub fn with_venv(self, package: Package) -> Self {
        let (venv, tree, release) = (self.tree("venv"), Tree(self.package(package)), self.release);
        venv.write("pyvenv.cfg", "include-system-site-packages = false\n");
        venv.program("python");
        let record = if package == Package::Pip {
            tree.runtime(&format!("libamdhip64.so.{}", &release.name()[..1]), &[]);
            tree.sdk(release, &format!(".{}", &release.sdk_version()[..1]), false);
            tree.definitions(release, self.recording.machine.arch());
            tree.program("rocprofv3");
            venv.script(
                "bin/rocprofv3",
                &format!("exec '{}/bin/rocprofv3' \"$@\"", tree.0.display()),
            );
            format!("rocm_sdk_core-{}.0", release.name())
        } else {
            tree.runtime("libamdhip64.so", &[]);
            if package == Package::Torch {
                tree.sdk(release, "", false);
            }
            format!("torch-2.9.0+rocm{}", release.name())
        };
        tree.write(&format!("../{record}.dist-info/METADATA"), "");
        self
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn package(&self, package: Package) -> PathBuf {
        let name = if package == Package::Pip { "_rocm_sdk_core" } else { "torch" };
        self.path().join("venv/lib/python3.12/site-packages").join(name)
    }

    pub fn rocprofv3(&self) -> PathBuf {
        self.path().join("bin/rocprofv3")
    }

    /// The environment in which a program finds this installation and its GPUs, and no others. The venv is not active.
    pub fn variables(&self) -> Vec<(&'static str, String)> {
        let inside = |name| self.path().join(name).display().to_string();
        let mut variables = vec![
            ("PATH", format!("{}:{}", inside("bin"), env::var("PATH").unwrap_or_default())),
            ("ROCM_PATH", self.path().display().to_string()),
            ("GFXPROF_SYSFS", inside("sys")),
            ("GFXPROF_DEV", inside("dev")),
            (variable::RELEASE, self.release.name().into()),
            (variable::MACHINE, inside("machine.txt")),
            (variable::LOG, inside("log.txt")),
        ];
        // Cargo's own path has the folder in which the stand-ins were built.
        variables.extend(
            ["LD_LIBRARY_PATH", "VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH"]
                .map(|name| (name, String::new())),
        );
        variables
            .extend(self.stated_version.clone().map(|version| (variable::SDK_VERSION, version)));
        variables
    }

    /// How often the program has started.
    pub fn runs(&self) -> usize {
        self.logged("run").len()
    }

    /// The arguments of each run of rocprofv3. Asking for help is not a run.
    pub fn rocprofv3_runs(&self) -> Vec<String> {
        self.logged("rocprofv3")
    }

    /// The kernel of each launch that a client had the SDK count.
    pub fn counted(&self) -> Vec<String> {
        self.logged("counted")
    }

    fn logged(&self, kind: &str) -> Vec<String> {
        let rows = rows::read(&self.path().join("log.txt"));
        rows.iter().filter(|row| row.kind == kind).map(|row| row.text("text").into()).collect()
    }

    fn tree(&self, folder: &str) -> Tree {
        Tree(self.path().join(folder))
    }

    fn remove_sdk(&self) {
        self.tree("").sdk_files().iter().for_each(|file| fs::remove_file(file).unwrap());
    }
}
