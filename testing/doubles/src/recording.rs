//! The wide workload that is replayed. Read apart from the product's readers, which it checks.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use gfxprof_metrics::Machine;

type Row = BTreeMap<String, String>;

const ACCUMULATOR: &str = "SQ_ACCUM_PREV_HIRES";
const CYCLES: &str = "GRBM_GUI_ACTIVE";

pub struct Recording {
    pub machine: Machine,
    pub dispatches: Vec<Row>,
}

fn rows(file: &Path) -> Result<Vec<Row>> {
    let read = || csv::Reader::from_path(file)?.deserialize().collect::<csv::Result<_>>();
    read().with_context(|| file.display().to_string())
}

impl Recording {
    /// Times and counters are those of `pmc_perf.csv`. Level files add what it lacks.
    ///
    /// A replay has one value for each counter, while each recorded pass has its own cycles. So the resident waves, which are
    /// summed over every cycle, are scaled to the cycles that are replayed.
    pub fn read(folder: &Path) -> Result<Self> {
        let sysinfo = rows(&folder.join("sysinfo.csv"))?.pop().unwrap_or_default();
        let (machine, _) = Machine::from_fields(sysinfo, None)?;
        let mut main = rows(&folder.join("pmc_perf.csv"))?;
        for row in &mut main {
            ensure!(!row.contains_key("Counter_Name"), "only wide workloads can be replayed");
            row.retain(|column, _| !column.contains("_ACCUM"));
        }

        let names =
            folder.read_dir()?.flatten().filter_map(|file| file.file_name().into_string().ok());
        let mut names: Vec<_> = names.filter(|name| name.starts_with("SQ")).collect();
        names.sort();
        for name in names {
            let Some(level) = name.strip_suffix(".csv") else { continue };
            for (row, mut more) in main.iter_mut().zip(rows(&folder.join(&name))?) {
                ensure!(row.get("Kernel_Name") == more.get("Kernel_Name"), "{name} is out of step");
                let cycles =
                    |row: &Row| row.get(CYCLES)?.parse::<f64>().ok().filter(|&cycles| cycles > 0.0);
                let stretch = cycles(row).zip(cycles(&more)).map(|(main, own)| main / own);
                if let Some((sum, stretch)) = more.get_mut(ACCUMULATOR).zip(stretch)
                    && level == "SQ_LEVEL_WAVES"
                {
                    *sum = (sum.parse::<f64>()? * stretch).to_string();
                }
                for (column, value) in more {
                    let column =
                        if column == ACCUMULATOR { format!("{level}_ACCUM") } else { column };
                    row.entry(column).or_insert(value);
                }
            }
        }

        for row in &mut main {
            let name = row.get_mut("Kernel_Name").context("pmc_perf.csv has no Kernel_Name")?;
            *name = name.trim_end_matches(" [clone .kd]").trim_end_matches(".kd").to_owned();
        }
        Ok(Self { machine, dispatches: main })
    }
}
