//! A synthetic machine on which to run `trace`, with a GPU whose sensors can be read.

use std::fs;

use gfxprof_doubles::{FakeRocm, Release};
use serde_json::Value;

use crate::support::{EXAMPLE, Run, contents, run_with};

pub struct Node(pub FakeRocm);

impl Node {
    pub fn new(release: Release) -> Self {
        Self::around(FakeRocm::new(release, EXAMPLE))
    }

    pub fn around(rocm: FakeRocm) -> Self {
        let node = Self(rocm.with_gpus());
        fs::create_dir(node.0.path().join("tmp")).unwrap();
        // A version 1.5 table in which every figure is 40.
        let mut table = [40, 0].repeat(180);
        table[..4].copy_from_slice(&[104, 1, 1, 5]);
        let device = node.0.path().join("sys/class/drm/renderD128/device");
        fs::write(device.join("gpu_metrics"), table).unwrap();
        fs::write(device.join("mem_info_vram_used"), "1048576").unwrap();
        node
    }

    pub fn run(&self, more: &[(&str, &str)], words: &[&str]) -> Run {
        let mut own = self.0.variables();
        own.push(("TMPDIR", self.0.path().join("tmp").display().to_string()));
        let own = own.iter().map(|(name, value)| (*name, value.as_str()));
        run_with(self.0.path(), &own.chain(more.iter().copied()).collect::<Vec<_>>(), words)
    }

    pub fn trace(&self, more: &[(&str, &str)], flags: &str, script: &str) -> Run {
        let words = "trace -d out -o run".split(' ').chain(flags.split_whitespace());
        self.run(more, &words.chain(["--", "sh", "-c", script]).collect::<Vec<_>>())
    }

    /// Traces a command of plain words, with no shell around it.
    pub fn direct(&self, flags: &str, command: &str) -> Run {
        self.run(
            &[],
            &Vec::from_iter(format!("trace -d out -o run {flags} -- {command}").split_whitespace()),
        )
    }

    /// Traces `app` with a script, and returns standard error after a success.
    pub fn app(&self, flags: &str, script: &str) -> String {
        let run = self.direct(flags, &format!("app {script}"));
        assert_eq!(run.code, 0, "{}", run.stderr);
        run.stderr
    }

    /// The name of each kernel in every process's database, sorted.
    pub fn kernels(&self) -> Vec<String> {
        let summary = self.run(&[], &["summary", "-i", "out", "-f", "json"]).json();
        let launches = |row: &Value| {
            vec![row["name"].as_str().unwrap().to_owned(); row["calls"].as_u64().unwrap() as usize]
        };
        let mut names =
            Vec::from_iter(summary["kernels"].as_array().unwrap().iter().flat_map(launches));
        names.sort();
        names
    }

    pub fn files(&self, folder: &str) -> Vec<String> {
        let files = contents(&self.0.path().join(folder)).into_iter();
        files.map(|(name, _)| name.display().to_string()).collect()
    }

    pub fn ask(&self, sql: &str) -> String {
        let database = rusqlite::Connection::open(self.0.path().join("out/run_results.db"));
        database
            .unwrap()
            .query_row(&format!("SELECT CAST(({sql}) AS TEXT)"), [], |row| row.get(0))
            .unwrap()
    }

    /// The checks of these built-in rules that did not pass.
    pub fn failures(&self, rules: &str) -> Vec<Value> {
        let rules = format!("builtin:{rules}");
        let run =
            self.run(&[], &["validate", "-db", "out/run_results.db", "-r", &rules, "-f", "json"]);
        let report: Value = serde_json::from_str(&run.stdout).expect(&run.stderr);
        let checks = report["checks"].as_array().unwrap();
        assert!(!checks.is_empty());
        checks.iter().filter(|check| check["status"] != "passed").cloned().collect()
    }
}
