//! Runs AMD's rocprofv3, and reads its JSON without gfxprof's importer.

use std::fs;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use crate::installation::installed;
use crate::programs::EVERYTHING;
use crate::run::Run;

/// The trace that most comparisons share.
pub static REFERENCE: LazyLock<Results> =
    LazyLock::new(|| Results::of(&mut command("--sys-trace", &[&EVERYTHING])));

pub fn arch() -> &'static str {
    text(&REFERENCE.first_gpu()["name"])
}

pub fn knows_vector_registers() -> bool {
    arch() != "gfx950"
}

pub fn command(flags: &str, program: &[&str]) -> Command {
    let mut command = Command::new(installed("bin/rocprofv3"));
    command.args(flags.split_whitespace());
    command.args(["--output-format", "json", "-d", "theirs", "--"]).args(program);
    command
}

/// ROCm 6.2 takes counters only from a file.
pub fn count(counters: &[&str], program: &[&str]) -> Results {
    let input = tempfile::Builder::new().suffix(".txt").tempfile().unwrap();
    fs::write(&input, format!("pmc: {}\n", counters.join(" "))).unwrap();
    Results::of(&mut command(&format!("-i {}", input.path().display()), program))
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is no list"))
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text"))
}

pub fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_else(|| panic!("{value} is no number"))
}

pub fn axes(size: &Value) -> [u64; 3] {
    ["x", "y", "z"].map(|axis| number(&size[axis]))
}

pub struct Results(pub Value);

impl Results {
    pub fn of(command: &mut Command) -> Self {
        Self::read(&Run::of(command).ended_with(0))
    }

    /// Those of the only process that ran kernels.
    pub fn read(run: &Run) -> Self {
        let mut all = Vec::from_iter(run.files("_results.json").iter().map(|file| {
            let mut json: Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
            Self(json["rocprofiler-sdk-tool"][0].take())
        }));
        all.retain(|it| !(it.records("kernel_dispatch").is_empty() && it.counted().is_empty()));
        assert_eq!(all.len(), 1, "{}", run.stderr);
        all.remove(0)
    }

    /// In the order of their start.
    pub fn records(&self, kind: &str) -> Vec<&Value> {
        let mut records = Vec::from_iter(list(&self.0["buffer_records"][kind]));
        records.sort_by_key(|record| number(&record["start_timestamp"]));
        records
    }

    /// In the order of their launch.
    pub fn counted(&self) -> Vec<&Value> {
        let mut records = Vec::from_iter(list(&self.0["callback_records"]["counter_collection"]));
        records.sort_by_key(|it| number(&it["dispatch_data"]["dispatch_info"]["dispatch_id"]));
        records
    }

    pub fn operation(&self, record: &Value) -> &str {
        let [kind, operation] = ["kind", "operation"].map(|key| number(&record[key]) as usize);
        text(&self.0["strings"]["buffer_records"][kind]["operations"][operation])
    }

    /// What a marker says, or else its function's name.
    pub fn message(&self, record: &Value) -> &str {
        let mut messages = list(&self.0["strings"]["marker_api"]).iter();
        let own = messages.find(|it| it["key"] == record["correlation_id"]["internal"]);
        own.map_or_else(|| self.operation(record), |it| text(&it["value"]))
    }

    pub fn find(&self, table: &str, key: &str, id: &Value) -> &Value {
        let found = list(&self.0[table]).iter().find(|row| row[key] == *id);
        found.unwrap_or_else(|| panic!("{table} lacks {id}"))
    }

    pub fn node(&self, agent: &Value) -> u64 {
        number(&self.find("agents", "id", agent)["node_id"])
    }

    pub fn symbol(&self, dispatch: &Value) -> &Value {
        self.find("kernel_symbols", "kernel_id", &dispatch["kernel_id"])
    }

    pub fn first_gpu(&self) -> &Value {
        let dispatch = &self.records("kernel_dispatch")[0]["dispatch_info"];
        self.find("agents", "id", &dispatch["agent_id"])
    }
}
