//! The CSV files of one run, with each release's columns and paths.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::agents::{self, Agent};
use super::definitions::Counter;
use super::filter::Filter;
use super::jobs::Job;
use super::recording::{Dispatch, Recording};
use crate::Release::{self, *};

/// Runs of columns, with the first and last release that has them.
type Columns = [(Release, Release, &'static str)];

const COUNTER_COLLECTION: &Columns = &[
    (V6_2, V7_0, "Correlation_Id Dispatch_Id Agent_Id Queue_Id Process_Id Thread_Id Grid_Size"),
    (V6_3, V7_0, "Kernel_Id"),
    (V6_2, V7_0, "Kernel_Name Workgroup_Size LDS_Block_Size Scratch_Size VGPR_Count"),
    (V7_0, V7_0, "Accum_VGPR_Count"),
    (V6_2, V7_0, "SGPR_Count Counter_Name Counter_Value"),
    (V6_3, V7_0, "Start_Timestamp End_Timestamp"),
];

const KERNEL_TRACE: &Columns = &[
    (V6_2, V7_0, "Kind Agent_Id Queue_Id"),
    (V7_0, V7_0, "Stream_Id"),
    (V6_3, V7_0, "Thread_Id Dispatch_Id"),
    (V6_2, V7_0, "Kernel_Id Kernel_Name Correlation_Id Start_Timestamp End_Timestamp"),
    (V6_2, V6_4, "Private_Segment_Size Group_Segment_Size"),
    (V7_0, V7_0, "LDS_Block_Size Scratch_Size VGPR_Count Accum_VGPR_Count SGPR_Count"),
    (V6_2, V7_0, "Workgroup_Size_X Workgroup_Size_Y Workgroup_Size_Z"),
    (V6_2, V7_0, "Grid_Size_X Grid_Size_Y Grid_Size_Z"),
];

pub struct Run<'a> {
    pub release: Release,
    pub job: &'a Job,
    pub recording: &'a Recording,
    pub pid: u32,
}

impl Run<'_> {
    pub fn write(&self, counters: &[Counter], filter: &Filter) -> Result<()> {
        let agents = agents::of(self.recording);
        let is_traced =
            ["kernel_trace", "sys_trace", "runtime_trace"].iter().any(|flag| self.job.is_on(flag));
        let (long, trace) = (self.columns(COUNTER_COLLECTION), self.columns(KERNEL_TRACE));
        let (mut values, mut launches) = (Vec::new(), Vec::new());
        for (dispatch, id) in self.recording.dispatches.iter().zip(1..) {
            let cell = |column: &&str| self.cell(column, dispatch, id, &agents);
            if is_traced {
                launches.push(trace.iter().map(cell).collect());
            }
            if !filter.keeps(dispatch, self.name(dispatch)) {
                continue;
            }
            for counter in counters {
                let Some(value) = dispatch.value(&counter.source) else { continue };
                let row = long.iter().map(|column| match *column {
                    "Counter_Name" => counter.name.clone(),
                    "Counter_Value" if value == 0.0 => "0.00000000e+00".into(),
                    "Counter_Value" => format!("{value:.6}"),
                    _ => cell(column),
                });
                values.push(row.collect());
            }
        }
        if !values.is_empty() || !launches.is_empty() {
            let columns: Vec<_> = agents::COLUMNS.split(',').collect();
            self.table("agent_info", &columns, agents.iter().map(Agent::row).collect())?;
        }
        self.table("counter_collection", &long, values)?;
        self.table("kernel_trace", &trace, launches)
    }

    fn columns(&self, all: &Columns) -> Vec<&'static str> {
        let own = all.iter().filter(|(first, last, _)| (*first..=*last).contains(&self.release));
        own.flat_map(|(.., names)| names.split(' ')).collect()
    }

    fn name<'d>(&self, dispatch: &'d Dispatch) -> &'d str {
        if self.job.is_on("truncate_kernels") { dispatch.short_name() } else { &dispatch.name }
    }

    fn cell(&self, column: &str, dispatch: &Dispatch, id: u64, agents: &[Agent]) -> String {
        let number = match column {
            "Kind" => return "KERNEL_DISPATCH".into(),
            "Kernel_Name" => return self.name(dispatch).into(),
            "Agent_Id" => return self.agent(dispatch, agents),
            "Correlation_Id" | "Dispatch_Id" => id,
            "Process_Id" | "Thread_Id" => self.pid.into(),
            "Kernel_Id" => dispatch.kernel_id as u64,
            "Stream_Id" => 0,
            "Queue_Id" | "Workgroup_Size_Y" | "Workgroup_Size_Z" | "Grid_Size_Y"
            | "Grid_Size_Z" => 1,
            "Workgroup_Size_X" => dispatch.whole("Workgroup_Size"),
            "Grid_Size_X" => dispatch.whole("Grid_Size"),
            "LDS_Block_Size" | "Group_Segment_Size" => dispatch.whole("LDS_Per_Workgroup"),
            "Scratch_Size" | "Private_Segment_Size" => dispatch.whole("Scratch_Per_Workitem"),
            "VGPR_Count" => dispatch.whole("Arch_VGPR"),
            "Accum_VGPR_Count" => dispatch.whole("Accum_VGPR"),
            "SGPR_Count" => dispatch.whole("SGPR"),
            _ => dispatch.whole(column),
        };
        number.to_string()
    }

    fn agent(&self, dispatch: &Dispatch, agents: &[Agent]) -> String {
        let mut gpus = agents.iter().filter(|agent| agent.gpu_id.is_some()).enumerate();
        let found = gpus.find(|(_, agent)| agent.gpu_id == Some(dispatch.whole("GPU_ID")));
        let (index, agent) = found.expect("the agents were made from the dispatches");
        match (self.release, self.job.value("agent_index")) {
            (V7_0, Some("type-relative")) => format!("GPU {index}"),
            (V7_0, _) => format!("Agent {}", agent.node),
            _ => agent.node.to_string(),
        }
    }

    pub fn path(&self, table: &str) -> Result<PathBuf> {
        let usual = if self.release < V6_4 { "%pid%" } else { "%hostname%/%pid%" };
        let prefix = self.job.value("output_file").unwrap_or(usual);
        let folder = Path::new(self.job.value("output_directory").unwrap_or("."));
        let path = folder.join(&self.job.folder).join(format!("{prefix}_{table}.csv"));
        let host = fs::read_to_string("/proc/sys/kernel/hostname")?;
        let path = path.to_string_lossy().replace("%hostname%", host.trim());
        Ok(path.replace("%pid%", &self.pid.to_string()).into())
    }

    /// A table without rows gets no file.
    fn table(&self, name: &str, columns: &[&str], rows: Vec<Vec<String>>) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let path = self.path(name)?;
        path.parent().map(fs::create_dir_all).transpose()?;
        let style = csv::QuoteStyle::NonNumeric;
        let mut file = csv::WriterBuilder::new().quote_style(style).from_path(&path)?;
        file.write_record(columns)?;
        for row in rows {
            file.write_record(row)?;
        }
        eprintln!("Opened result file: {}", path.display());
        Ok(file.flush()?)
    }
}
