//! A diagnosis in each output format.

use std::io::{self, Write};

use gfxprof_metrics::Fact;
use gfxprof_report::View::{Csv, Json};
use gfxprof_report::{Cell, Column, Columns, Document, Item, Kind, Report, Section, View};
use serde::Serialize;
use serde_json::json;

use super::Diagnosis;
use super::devices::has_metrics;
use super::finding::{Ability, Finding};
use super::routes::Routes;
use crate::probe::{Gpu, Source};

#[derive(Clone)]
struct GpuRow {
    /// HIP's number for it; `None` if a program would not see it.
    device: Option<usize>,
    node: u32,
    model: Option<String>,
    arch: String,
    compute_partition: Option<String>,
    memory_partition: Option<String>,
    compute_units: Option<u32>,
    has_metrics: bool,
}

fn check_columns<'a>() -> Columns<'a, &'a Finding> {
    type Col<'a> = Column<'a, &'a Finding>;
    Columns::new([
        Col::new("check", "Check", Kind::Text, |it| it.check),
        Col::new("status", "Status", Kind::Text, |it| {
            ["ok", "warning", "problem", "skipped"][it.status as usize]
        }),
        Col::new("message", "Found", Kind::Text, |it| &it.message),
        Col::new("remedy", "Remedy", Kind::Text, |it| it.remedy.as_ref()).only(&[Csv, Json]),
        Col::new("prevents", "Prevents", Kind::Text, |it| json!(it.prevents)).only(&[Json]),
    ])
}

fn gpu_columns() -> Columns<'static, GpuRow> {
    type Col = Column<'static, GpuRow>;
    Columns::new([
        Col::new("device", "Device", Kind::Id, |gpu| gpu.device).only(&[Json]),
        Col::new("visible_as", "Device", Kind::Text, |gpu| {
            gpu.device.map_or("hidden".into(), |device| device.to_string())
        })
        .only(&[View::Document]),
        Col::new("node", "Node", Kind::Text, |gpu| gpu.node),
        Col::new("model", "Model", Kind::Text, |gpu| gpu.model.clone()),
        Col::new("arch", "Arch", Kind::Text, |gpu| gpu.arch.clone()),
        Col::new("compute_partition", "", Kind::Text, |gpu| gpu.compute_partition.clone())
            .only(&[Json]),
        Col::new("memory_partition", "", Kind::Text, |gpu| gpu.memory_partition.clone())
            .only(&[Json]),
        Col::new("partition", "Partition", Kind::Text, |gpu| {
            let modes = gpu.compute_partition.iter().chain(&gpu.memory_partition).cloned();
            modes.reduce(|compute, memory| format!("{compute}, {memory}"))
        })
        .only(&[View::Document]),
        Col::new("compute_units", "CUs", Kind::Text, |gpu| gpu.compute_units),
        Col::new("has_metrics", "Metrics", Kind::Flag, |gpu| gpu.has_metrics),
    ])
}

impl Diagnosis {
    fn gpus(&self) -> impl Iterator<Item = GpuRow> {
        self.system.topology.gpus.iter().map(|gpu: &Gpu| {
            let machine = gpu.machine();
            let text = |fact| machine.text(fact).map(str::to_owned);
            GpuRow {
                device: self.system.visible.iter().position(|seen| seen.node_id == gpu.node_id),
                node: gpu.node_id,
                model: text(Fact::GpuModel),
                arch: gpu.arch(),
                compute_partition: text(Fact::ComputePartition),
                memory_partition: text(Fact::MemoryPartition),
                compute_units: machine.number(Fact::ComputeUnits).map(|count| count as u32),
                has_metrics: has_metrics(gpu),
            }
        })
    }
}

impl Report for Diagnosis {
    fn document(&self) -> Document {
        let checks = check_columns().table("", &self.findings);
        let mut sections = vec![Section::new("Checks", vec![Item::Table(checks)])];

        let mut gpus = gpu_columns().table("", self.gpus());
        // As text, a column of nothing but dashes aligns left like the others.
        let unknown = gpus.rows.iter_mut().flatten().filter(|cell| **cell == Cell::Inapplicable);
        unknown.for_each(|cell| *cell = Cell::text("-"));
        if !gpus.rows.is_empty() {
            sections.push(Section::new("GPUs", vec![Item::Table(gpus)]));
        }
        let remedies: Vec<_> = self
            .findings
            .iter()
            .filter_map(|it| Some((it.check.into(), it.remedy.clone()?)))
            .collect();
        if !remedies.is_empty() {
            sections.push(Section::new("Remedies", vec![Item::Pairs(remedies)]));
        }
        let verdicts = Ability::ALL.map(|(ability, label)| match &*self.obstacles(ability) {
            [] => (label.into(), "yes".into()),
            obstacles => (label.into(), format!("no: see {}", obstacles.join(", "))),
        });
        sections.push(Section::new("What this machine can do", vec![Item::Pairs(verdicts.into())]));
        Document { sections }
    }

    fn json(&self) -> impl Serialize {
        let abilities = Ability::ALL.into_iter().map(|(ability, _)| ability);
        let can: Vec<_> = abilities.filter(|&ability| self.obstacles(ability).is_empty()).collect();
        let rocm = self.system.stack.rocm.as_ref().map(|rocm| {
            let version = rocm.version.map(|version| version.to_string());
            json!({ "path": rocm.path.to_string_lossy(), "version": version })
        });
        let gpus = gpu_columns().json(Vec::from_iter(self.gpus()));
        let checks = check_columns().json(&self.findings);
        let sdk = match &self.system.source {
            Source::Sdk(sdk, _) | Source::UnknownSdk(sdk) => {
                json!({ "path": sdk.path.to_string_lossy(), "version": sdk.version.map(|version| version.to_string()) })
            }
            _ => json!(null),
        };
        let Routes { tracing, counters } = &self.system.routes;
        let routes = json!({ "tracing": tracing.name(), "counters": counters.name() });
        json!({ "can": can, "rocm": rocm, "sdk": sdk, "routes": routes, "gpus": gpus, "checks": checks })
    }

    fn write_csv(&self, out: &mut impl Write) -> io::Result<()> {
        check_columns().write_csv(out, &self.findings)
    }
}
