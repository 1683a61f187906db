//! A synthetic machine on which to run `profile`. Its `app` replays the example.

use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use gfxprof_doubles::{FakeRocm, Release, variable};
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{EXAMPLE, Run, run, run_with};

/// Three passes.
pub const TRIAGE: &str = "--set triage --no-roof";

pub struct Bench {
    pub rocm: FakeRocm,
    pub home: TempDir,
}

impl Bench {
    pub fn new() -> Self {
        Self::on(Release::V7_0)
    }

    pub fn on(release: Release) -> Self {
        Self::around(FakeRocm::new(release, EXAMPLE).with_gpus())
    }

    pub fn around(rocm: FakeRocm) -> Self {
        Self { rocm, home: tempfile::tempdir().unwrap() }
    }

    pub fn run(&self, more: &[(&str, &str)], options: &str, command: &[&str]) -> Run {
        let own = self.rocm.variables();
        let variables: Vec<_> =
            own.iter().map(|(name, value)| (*name, value.as_str())).chain(more.to_vec()).collect();
        let words =
            ["profile"].into_iter().chain(options.split(' ')).chain(["--"]).chain(command.to_vec());
        run_with(self.home.path(), &variables, &words.collect::<Vec<_>>())
    }

    pub fn profile(&self, options: &str) -> Run {
        self.run(&[], options, &["app"])
    }

    /// Profiles `app` with a script, and returns standard error after a success.
    pub fn script(&self, options: &str, script: &str) -> String {
        let run =
            self.run(&[], options, &Vec::from_iter(["app"].into_iter().chain(script.split(' '))));
        assert_eq!(run.code, 0, "{}", run.stderr);
        run.stderr
    }

    pub fn as_rank(&self, rank: &str, more: &[(&str, &str)], options: &str) -> Run {
        let variables =
            [&[("OMPI_COMM_WORLD_RANK", rank), ("OMPI_COMM_WORLD_SIZE", "2")], more].concat();
        self.run(&variables, options, &["app"])
    }

    /// Starts a triage into `w` that hangs in its second pass.
    pub fn hanging(&self) -> Child {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gfxprof"));
        command
            .args(format!("profile -d w {TRIAGE} -- app").split(' '))
            .current_dir(self.home.path());
        command.envs(self.rocm.variables()).env(variable::HANG_AT, "2");
        let child = command.stderr(Stdio::piped()).spawn().unwrap();
        let start = Instant::now();
        while self.runs() < 2 && start.elapsed() < Duration::from_secs(60) {
            std::thread::sleep(Duration::from_millis(20));
        }
        child
    }

    pub fn runs(&self) -> usize {
        self.rocm.runs()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn analyze(&self, folder: &str) -> Value {
        analyze(self.path(folder).to_str().unwrap())
    }
}

pub fn analyze(folder: &str) -> Value {
    run(&["analyze", "-f", "json", "-b", "memchart.l1i_latency", "7", "16.1", "18.1", "-p", folder])
        .json()
}

pub fn average(report: &Value, id: &str) -> Option<f64> {
    let metrics = report["metrics"].as_array().unwrap();
    metrics.iter().find(|metric| metric["id"] == id).unwrap()["values"]["Avg"].as_f64()
}
