//! Runs gfxprof, and reads what it wrote with SQLite and a CSV reader.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::process::Command;

use flate2::read::GzDecoder;
use rusqlite::Connection;

use crate::commands::GFXPROF;
use crate::rocprofv3;
use crate::run::Run;
use crate::workbench::Traced;

/// In both commands, `flags` are separated by spaces.
pub fn trace(flags: &str, program: &[&str]) -> Command {
    let mut command = Command::new(GFXPROF);
    command
        .args(["trace", "-f", "rocpd", "-d", "out", "-o", "%pid%"])
        .args(flags.split_whitespace());
    command.arg("--").args(program);
    command
}

pub fn profile(flags: &str, program: &[&str]) -> Command {
    let mut command = Command::new(GFXPROF);
    command.args(["profile", "--no-roof", "-d", "out"]).args(flags.split_whitespace());
    command.arg("--").args(program);
    command
}

/// Flags for a profile of a single pass. Naming the GPU saves the run that would find it.
pub fn one_pass() -> String {
    format!("-b wavefront.total --arch {}", rocprofv3::arch())
}

/// The launches of a kernel with one number of workgroups, as the `steps` program spells them.
fn spelled(groups: impl IntoIterator<Item = u64>) -> String {
    let mut times = BTreeMap::<u64, u32>::new();
    groups.into_iter().for_each(|groups| *times.entry(groups).or_default() += 1);
    Vec::from_iter(times.iter().map(|(groups, times)| format!("{times}x{groups}"))).join(" ")
}

/// One counted dispatch.
#[derive(Default)]
pub struct Counted {
    pub cells: BTreeMap<String, String>,
    pub values: BTreeMap<String, f64>,
}

impl Counted {
    pub fn number(&self, column: &str) -> u64 {
        self.cells[column].parse().unwrap()
    }
}

impl Run {
    pub fn traced(&self) -> Traced {
        let (stdout, stderr) = (self.stdout.clone(), self.stderr.clone());
        Traced { stdout, stderr, files: self.files("_results.db") }
    }

    /// Each process's kernels, without HIP's own.
    pub fn traced_launches(&self) -> Vec<String> {
        let query = "SELECT pid, grid_x / workgroup_x FROM kernels WHERE name NOT LIKE '__amd%'";
        let mut launches = vec![];
        for file in self.traced().files {
            let database = Connection::open(file).unwrap();
            let mut statement = database.prepare(query).unwrap();
            let rows = statement.query_map([], |row| Ok([row.get::<_, u32>(0)?, row.get(1)?]));
            launches.extend(rows.unwrap().map(|row| row.unwrap().map(u64::from)));
        }
        by_process(launches)
    }

    /// As [`Self::traced_launches`], for a profile with one file of results.
    pub fn counted_launches(&self) -> Vec<String> {
        assert_eq!(self.files(".csv.gz").len(), 1, "{}", self.stderr);
        let mut counted = self.counted(0);
        counted.retain(|it| !it.cells["Kernel_Name"].starts_with("__amd"));
        let groups = |it: &Counted| it.number("Grid_Size") / it.number("Workgroup_Size");
        by_process(counted.iter().map(|it| [it.number("GUID"), groups(it)]).collect())
    }

    /// The counters that each pass was to count, after the number of its file.
    pub fn passes(&self) -> Vec<(u64, Vec<String>)> {
        let mut text = fs::read_to_string(self.folder.path().join("out/passes.json")).unwrap();
        // Plans spell these counters as MI300 does, and results as the GPU does.
        if matches!(rocprofv3::arch(), "gfx908" | "gfx90a") {
            text = text.replace("TCC_EA0_", "TCC_EA_");
        }
        let manifest: serde_json::Value = serde_json::from_str(&text).unwrap();
        let passes = manifest["passes"].as_array().unwrap().iter();
        let counters = |list: &serde_json::Value| serde_json::from_value(list.clone()).unwrap();
        passes.map(|pass| (pass["number"].as_u64().unwrap(), counters(&pass["counters"]))).collect()
    }

    /// In the order of their launch.
    pub fn counted(&self, number: u64) -> Vec<Counted> {
        let file = self.folder.path().join(format!("out/results_pmc_perf_{number}.csv.gz"));
        let mut dispatches = BTreeMap::<u64, Counted>::new();
        for row in csv::Reader::from_reader(GzDecoder::new(File::open(file).unwrap())).deserialize()
        {
            let mut cells: BTreeMap<String, String> = row.unwrap();
            let [name, value] =
                ["Counter_Name", "Counter_Value"].map(|it| cells.remove(it).unwrap());
            let dispatch = dispatches.entry(cells["Dispatch_ID"].parse().unwrap()).or_default();
            let earlier = dispatch.values.insert(name, value.parse().unwrap());
            assert!(earlier.is_none(), "a counter comes twice for {cells:?}");
            dispatch.cells = cells;
        }
        dispatches.into_values().collect()
    }
}

fn by_process(mut launches: Vec<[u64; 2]>) -> Vec<String> {
    launches.sort();
    let processes = launches.chunk_by(|one, other| one[0] == other[0]);
    let mut lines = Vec::from_iter(processes.map(|own| spelled(own.iter().map(|it| it[1]))));
    lines.sort();
    lines
}
