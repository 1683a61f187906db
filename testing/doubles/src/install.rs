//! A synthetic ROCm installation around the stand-in.

use std::path::{Path, PathBuf};
use std::{env, fs};

use gfxprof_metrics::Fact;
use tempfile::TempDir;

use crate::rocprofv3::{agents, definitions, log, recording::Recording};
use crate::{Release, variable};

pub struct FakeRocm {
    folder: TempDir,
    release: Release,
    workload: PathBuf,
}

impl FakeRocm {
    /// Installs `bin/rocprofv3`, `.info/version` and a table of the counters that `workload` holds.
    pub fn new(release: Release, workload: impl AsRef<Path>) -> Self {
        let this = env::current_exe().unwrap();
        // A hard link, unlike a symbolic one, keeps its name when the path is resolved.
        let folder = tempfile::tempdir_in(this.parent().unwrap()).unwrap();
        let rocm = Self { folder, release, workload: workload.as_ref().canonicalize().unwrap() };
        fs::create_dir(rocm.path().join("bin")).unwrap();
        fs::hard_link(this, rocm.rocprofv3()).unwrap();
        rocm.write(".info/version", &format!("{}.0-1\n", release.name()));
        for (name, text) in definitions::shipped(release, &rocm.recording()) {
            rocm.write(&format!("{}/{name}", definitions::FOLDER), &text);
        }
        rocm
    }

    /// Adds the driver's view of the workload's GPUs: KFD topology and device files.
    pub fn with_gpus(self) -> Self {
        let recording = self.recording();
        self.write("dev/kfd", "");
        for agent in agents::of(&recording) {
            let file = format!("sys/class/kfd/kfd/topology/nodes/{}/properties", agent.node);
            self.write(&file, &agent.kfd_properties());
            let Some(minor) = agent.render_minor() else { continue };
            self.write(&format!("dev/dri/renderD{minor}"), "");
            let device = format!("sys/class/drm/renderD{minor}/device");
            self.write(&format!("{device}/vendor"), "0x1002\n");
            for (fact, kind) in
                [(Fact::ComputePartition, "compute"), (Fact::MemoryPartition, "memory")]
            {
                let mode = recording.machine.text(fact).unwrap_or_default();
                self.write(&format!("{device}/current_{kind}_partition"), mode);
            }
        }
        self
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn rocprofv3(&self) -> PathBuf {
        self.path().join("bin/rocprofv3")
    }

    /// The environment in which a program finds this installation and its GPUs, and no others.
    pub fn variables(&self) -> Vec<(&'static str, String)> {
        let inside = |name| self.path().join(name).display().to_string();
        vec![
            ("PATH", format!("{}:{}", inside("bin"), env::var("PATH").unwrap_or_default())),
            ("ROCM_PATH", self.path().display().to_string()),
            ("GFXPROF_SYSFS", inside("sys")),
            ("GFXPROF_DEV", inside("dev")),
            (variable::RELEASE, self.release.name().into()),
            (variable::WORKLOAD, self.workload.display().to_string()),
            (variable::LOG, inside("runs.jsonl")),
        ]
    }

    /// The arguments of each run so far. Asking for the version is not a run.
    pub fn runs(&self) -> Vec<Vec<String>> {
        log::read(&self.path().join("runs.jsonl"))
    }

    fn recording(&self) -> Recording {
        Recording::read(&self.workload).unwrap()
    }

    fn write(&self, file: &str, text: &str) {
        let file = self.path().join(file);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }
}
