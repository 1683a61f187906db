//! The wide workload that is replayed. Read apart from the product's readers, which it checks.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use gfxprof_metrics::Machine;

type Row = BTreeMap<String, String>;

const ACCUMULATOR: &str = "SQ_ACCUM_PREV_HIRES";
const CYCLES: &str = "GRBM_GUI_ACTIVE";

pub struct Dispatch {
    pub name: String,
    /// Counts this kernel's launches from 1.
    pub iteration: usize,
    pub kernel_id: usize,
    row: Row,
}

impl Dispatch {
    pub fn value(&self, column: &str) -> Option<f64> {
        self.row.get(column)?.parse().ok()
    }

    /// A size, id or time; 0 if it was not recorded.
    pub fn whole(&self, column: &str) -> u64 {
        let exact = self.row.get(column).and_then(|text| text.split('.').next()?.parse().ok());
        exact.unwrap_or_else(|| self.value(column).unwrap_or(0.0) as u64)
    }

    /// Without return type, namespace, template arguments and parameters.
    pub fn short_name(&self) -> &str {
        let head = self.name.split(['<', '(']).next().unwrap_or_default().trim_end();
        head.rsplit([' ', ':']).next().unwrap_or(head)
    }
}

#[derive(Default)]
pub struct Recording {
    pub machine: Machine,
    pub dispatches: Vec<Dispatch>,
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

        let mut kernels = BTreeMap::new();
        let dispatch = |row: Row| {
            let name = row.get("Kernel_Name").context("pmc_perf.csv has no Kernel_Name")?;
            let name = name.trim_end_matches(" [clone .kd]").trim_end_matches(".kd").to_owned();
            let next_id = kernels.len() + 1;
            let (kernel_id, launches) = kernels.entry(name.clone()).or_insert((next_id, 0));
            *launches += 1;
            Ok(Dispatch { name, iteration: *launches, kernel_id: *kernel_id, row })
        };
        Ok(Self { machine, dispatches: main.into_iter().map(dispatch).collect::<Result<_>>()? })
    }

    pub fn has(&self, counter: &str) -> bool {
        self.dispatches.first().is_some_and(|dispatch| dispatch.row.contains_key(counter))
    }

    pub fn counters(&self) -> impl Iterator<Item = &str> {
        let columns = self.dispatches.iter().take(1).flat_map(|dispatch| dispatch.row.keys());
        columns.map(String::as_str).filter(|column| super::slots::is_counter(column))
    }
}
