//! `analyze -f parquet`: a row for each dispatch and a column for each metric, in a folder for each rank.

use std::path::Path;
use std::sync::Mutex;

use anyhow::Result;
use gfxprof_base::{Drafts, Progress, in_order, threads};
use gfxprof_counters::{Analysis, MetricRow, Workload};
use gfxprof_export::parquet::{Column, Kind, TableWriter, Value};

use super::inputs::{Input, Loaded};
use crate::console;

const LAUNCH_COLUMNS: [(&str, Kind); 7] = [
    ("host", Kind::Text),
    ("dispatch", Kind::Integer),
    ("kernel", Kind::Text),
    ("iteration", Kind::Integer),
    ("gpu", Kind::Integer),
    ("start_ns", Kind::Integer),
    ("duration_ns", Kind::Float),
];

/// `input` is what `run` was made from.
pub fn write(folder: &Path, run: &Analysis, input: &Loaded) -> Result<()> {
    let mut metrics: Vec<&MetricRow> = run.metrics.iter().map(|metric| &*metric.row).collect();
    let mut seen = std::collections::HashSet::new();
    metrics.retain(|row| seen.insert(&row.id));
    let export = Export { folder, run, metrics, drafts: Mutex::new(Drafts::default()) };
    let blocks = &input.blocks;
    match &input.input {
        Input::Workload(workload) => export.rank(0, workload, true)?,
        Input::Job(job, _) => console::with_progress(|progress| {
            let mut ranks =
                run.job.iter().flat_map(|job| &job.ranks).filter(|rank| rank.dispatches > 0);
            progress.begin("Writing ranks", ranks.clone().count() as u64);
            in_order(
                threads(),
                || (),
                |_| Ok(ranks.next()),
                |_, rank| {
                    let read = job.rank(
                        rank.rank,
                        &run.workload.kernels,
                        blocks,
                        false,
                        &Progress::default(),
                    );
                    export.rank(rank.rank, &read?, rank.in_metrics)
                },
                |()| {
                    progress.advance(1);
                    Ok(())
                },
            )
        })?,
    }
    let files = export.drafts.into_inner().unwrap().commit()?;
    console::say(&format!("wrote {} file(s) in {}", files.len(), folder.display()));
    Ok(())
}

struct Export<'a> {
    folder: &'a Path,
    run: &'a Analysis,
    metrics: Vec<&'a MetricRow>,
    drafts: Mutex<Drafts>,
}

impl Export<'_> {
    /// As in the report, a rank that is unlike the others has no metrics.
    fn rank(&self, rank: u32, workload: &Workload, with_metrics: bool) -> Result<()> {
        let launch = LAUNCH_COLUMNS.into_iter().map(|(name, kind)| Column::new(name, kind));
        let metrics = self.metrics.iter().map(|row| Column::new(&row.id, Kind::Float));
        let columns: Vec<Column> = launch.chain(metrics).collect();
        let path = self.folder.join(format!("rank={rank}/dispatches.parquet"));
        let file = self.drafts.lock().unwrap().create(&path)?;
        let mut table = TableWriter::new(file, &columns)?;

        let rows = if with_metrics { &self.metrics[..] } else { &[] };
        let normalization = self.run.normalization;
        let mut cells: Vec<Value> = Vec::new();
        workload.each_dispatch(
            &workload.select(&self.run.selection)?,
            rows,
            normalization,
            |dispatch, values| {
                cells.clear();
                cells.extend([
                    Value::from(workload.machine.text("hostname")),
                    dispatch.id.into(),
                    workload.kernels[dispatch.kernel].full.as_str().into(),
                    dispatch.iteration.into(),
                    dispatch.gpu.into(),
                    Some(dispatch.start_ns).filter(|&start| start > 0).into(),
                    dispatch.duration_ns.into(),
                ]);
                cells.extend(values.iter().map(|&value| Value::from(value)));
                cells.resize(columns.len(), Value::Null);
                table.row(&cells)
            },
        )?;
        Ok(table.finish()?)
    }
}
