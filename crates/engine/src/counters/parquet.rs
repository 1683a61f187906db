//! A row for each dispatch and a column for each metric, in a folder for each rank.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use foldhash::HashSet;
use gfxprof_base::Drafts;
use gfxprof_counters::{Analysis, MetricRow, Result, Workload};
use gfxprof_export::parquet::{Column, Kind, TableWriter, Value};
use gfxprof_metrics::Fact;

use super::input::Loaded;
use crate::Driver;

const LAUNCH_COLUMNS: [(&str, Kind); 7] = [
    ("host", Kind::Text),
    ("dispatch", Kind::Integer),
    ("kernel", Kind::Text),
    ("iteration", Kind::Integer),
    ("gpu", Kind::Integer),
    ("start_ns", Kind::Integer),
    ("duration_ns", Kind::Float),
];

/// `analysis` was made from `input`, for `blocks`.
pub(super) fn write(
    folder: &Path,
    analysis: &Analysis,
    input: &Loaded,
    blocks: &[String],
    driver: &Driver,
) -> Result<Vec<PathBuf>> {
    let mut seen = HashSet::default();
    let rows = analysis.metrics.iter().map(|metric| &*metric.row);
    let metrics = rows.filter(|row| seen.insert(&row.id)).collect();
    let export = Export { folder, analysis, metrics, drafts: Mutex::default() };
    match input {
        Loaded::Workload(workload) => {
            export.rank(workload, &workload.select(&analysis.selection)?, true)?
        }
        Loaded::Job(job) => driver.revisit(
            job,
            analysis,
            blocks,
            |rank, workload, selected| export.rank(workload, selected, rank.in_metrics),
            drop,
        )?,
    }
    Ok(export.drafts.into_inner().unwrap().commit()?)
}

struct Export<'a> {
    folder: &'a Path,
    analysis: &'a Analysis,
    metrics: Vec<&'a MetricRow>,
    drafts: Mutex<Drafts>,
}

impl Export<'_> {
    /// As in the report, a rank that is unlike the others has no metrics.
    fn rank(&self, workload: &Workload, selected: &[u32], with_metrics: bool) -> Result<()> {
        let launch = LAUNCH_COLUMNS.into_iter().map(|(name, kind)| Column::new(name, kind));
        let metrics = self.metrics.iter().map(|row| Column::new(&row.id, Kind::Float));
        let columns: Vec<Column> = launch.chain(metrics).collect();
        let path = self.folder.join(format!("rank={}/dispatches.parquet", workload.rank));
        let file = self.drafts.lock().unwrap().create(&path)?;
        let mut table = TableWriter::new(file, &columns)?;

        let rows = if with_metrics { &self.metrics[..] } else { &[] };
        let machine = workload.info(selected).machine;
        let host = machine.text(Fact::Hostname);
        let mut cells: Vec<Value> = Vec::new();
        workload.each_dispatch(
            selected,
            rows,
            self.analysis.normalization,
            |dispatch, values| {
                cells.clear();
                cells.extend([
                    Value::from(host),
                    dispatch.identity.id.into(),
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
