//! The report as SQLite, with the tables and views of rocprof-compute's, which ROCm Optiq reads.

use std::io;
use std::path::Path;

use foldhash::HashMap;
use gfxprof_base::map_in_order;
use rusqlite::{Connection, params};
use serde_json::{Map, Value};

use crate::{Analysis, DataType, KernelRoofline, Level, MetricValues};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// The version of rocprof-compute's schema that these tables follow.
const SCHEMA_VERSION: &str = "1.3.0";

const ROWS_A_STATEMENT: usize = 128;
const ROOFLINE_COLUMNS: &str =
    "total_flops FLOAT, l1_cache_data FLOAT, l2_cache_data FLOAT, hbm_cache_data FLOAT";
const METRIC: &str =
    "metric_uuid INTEGER NOT NULL REFERENCES compute_metric_definition (metric_uuid)";
const VALUE: &str = "value_name VARCHAR, value FLOAT";
const WORKLOAD: &str = "workload_id INTEGER NOT NULL REFERENCES compute_workload (workload_id)";
const KERNEL: &str = "kernel_uuid INTEGER NOT NULL REFERENCES compute_kernel (kernel_uuid)";

/// Each table's name, key and other columns.
#[rustfmt::skip]
const TABLES: [(&str, &str, &[&str]); 10] = [
    ("metadata", "id", &["compute_version VARCHAR, git_version VARCHAR, schema_version VARCHAR"]),
    ("workload", "workload_id", &["name VARCHAR, sub_name VARCHAR, sys_info_extdata JSON, roofline_bench_extdata JSON, profiling_config_extdata JSON"]),
    ("metric_definition", "metric_uuid", &[WORKLOAD, "name VARCHAR, metric_id VARCHAR, description TEXT, table_name VARCHAR, sub_table_name VARCHAR, unit VARCHAR"]),
    ("kernel", "kernel_uuid", &[WORKLOAD, "kernel_name VARCHAR"]),
    ("dispatch", "dispatch_uuid", &[KERNEL, "dispatch_id INTEGER, gpu_id INTEGER, start_timestamp INTEGER, end_timestamp INTEGER, job_rank INTEGER"]),
    ("workload_metric_value", "value_uuid", &[METRIC, WORKLOAD, VALUE]),
    ("kernel_metric_value", "value_uuid", &[METRIC, KERNEL, VALUE]),
    ("workload_roofline_data", "roofline_uuid", &[WORKLOAD, ROOFLINE_COLUMNS]),
    ("kernel_roofline_data", "roofline_uuid", &[KERNEL, ROOFLINE_COLUMNS]),
    ("pcsampling", "pc_sampling_uuid", &[KERNEL, "source VARCHAR, instruction VARCHAR, count INTEGER, \"offset\" INTEGER, count_issue INTEGER, count_stall INTEGER, stall_reason JSON"]),
];

const KERNEL_VIEW: &str = "
    CREATE VIEW compute_kernel_view AS
    WITH launch AS (SELECT kernel_uuid, end_timestamp - start_timestamp AS time FROM compute_dispatch),
    placed AS (
        SELECT *, row_number() OVER (PARTITION BY kernel_uuid ORDER BY time NULLS LAST) AS place, count(time) OVER (PARTITION BY kernel_uuid) AS timed
        FROM launch)
    SELECT kernel_uuid, workload_id, name AS workload_name, kernel_name, count(*) AS dispatch_count, sum(time) AS duration_ns_sum,
        min(time) AS duration_ns_min, max(time) AS duration_ns_max,
        avg(CASE WHEN 2 * place BETWEEN timed AND timed + 2 THEN time END) AS duration_ns_median, avg(time) AS duration_ns_mean
    FROM placed JOIN compute_kernel USING (kernel_uuid) JOIN compute_workload USING (workload_id) GROUP BY kernel_uuid;";

fn metric_view(owner: &str, columns: &str, join: &str) -> String {
    format!(
        "CREATE VIEW compute_{owner}_metric_view AS
         SELECT w.workload_id AS workload_id, w.name AS workload_name, {columns} metric_uuid, m.name AS metric_name, metric_id, description,
             table_name, sub_table_name, unit, value_uuid, value_name, value
         FROM compute_{owner}_metric_value JOIN compute_metric_definition m USING (metric_uuid)
         JOIN compute_workload w ON w.workload_id = m.workload_id {join};"
    )
}

/// Writes each run as a workload of one database, into the empty file at `path`. Absent values are NULL.
pub fn write_database(path: &Path, runs: &[Analysis]) -> io::Result<()> {
    let write = || -> Result<()> {
        let database = Connection::open(path)?;
        create_tables(&database)?;
        runs.iter().try_for_each(|run| write_run(&database, run))?;
        Ok(database.execute_batch("COMMIT")?)
    };
    // SQLite's errors give themselves as their cause.
    write().map_err(|error| io::Error::other(error.to_string()))
}

fn create_tables(database: &Connection) -> Result<()> {
    // A draft is thrown away if anything fails, so it needs no journal.
    database.execute_batch(
        "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA foreign_keys = OFF; BEGIN",
    )?;
    for (table, key, columns) in TABLES {
        database.execute_batch(&format!(
            "CREATE TABLE compute_{table} ({key} INTEGER NOT NULL PRIMARY KEY, {})",
            columns.join(", ")
        ))?;
    }
    let kernel_metrics = metric_view(
        "kernel",
        "kernel_uuid, kernel_name,",
        "JOIN compute_kernel USING (kernel_uuid)",
    );
    database.execute_batch(
        &[KERNEL_VIEW, &kernel_metrics, &metric_view("workload", "", "")].concat(),
    )?;
    let version = concat!("gfxprof ", env!("CARGO_PKG_VERSION"));
    insert(database, "metadata", params![version, "", SCHEMA_VERSION]).map(drop)
}

/// Returns the new row's key.
fn insert(database: &Connection, table: &str, row: &[&dyn rusqlite::ToSql]) -> Result<i64> {
    let sql = format!("INSERT INTO compute_{table} VALUES (NULL{})", ", ?".repeat(row.len()));
    Ok(database.prepare_cached(&sql)?.insert(row)?)
}

/// `owner` is a table's name and its key's column.
fn insert_values(
    database: &Connection,
    (table, key_column): (&str, &str),
    key: i64,
    definitions: &[i64],
    metrics: &[MetricValues],
) -> Result<()> {
    let rows = definitions.iter().zip(metrics).flat_map(|(definition, metric)| {
        metric.values.iter().map(move |value| (definition, value))
    });
    for rows in rows.collect::<Vec<_>>().chunks(ROWS_A_STATEMENT) {
        // With OR FAIL, SQLite keeps no journal to undo half a statement.
        let mut statement = database.prepare_cached(&format!(
            "INSERT OR FAIL INTO compute_{table}_metric_value ({key_column}, metric_uuid, value_name, value) VALUES (?1,?,?,?){}",
            ",(?1,?,?,?)".repeat(rows.len() - 1)
        ))?;
        statement.raw_bind_parameter(1, key)?;
        for (first, (definition, (column, value))) in (2..).step_by(3).zip(rows) {
            statement.raw_bind_parameter(first, definition)?;
            statement.raw_bind_parameter(first + 1, &**column)?;
            statement.raw_bind_parameter(first + 2, value.as_ref().ok())?;
        }
        statement.raw_execute()?;
    }
    Ok(())
}

fn write_run(database: &Connection, analysis: &Analysis) -> Result<()> {
    let workload = &analysis.workload;
    let machine = &workload.machine;
    let facts: Map<String, Value> = machine
        .fields()
        .map(|(name, text)| {
            (name.to_owned(), text.parse::<u64>().map_or_else(|_| text.into(), Value::from))
        })
        .collect();
    let measured = analysis
        .diagnosis
        .roofline
        .ceilings
        .iter()
        .filter(|ceiling| ceiling.origin == crate::Origin::Measured);
    let ceilings: Map<String, Value> =
        measured.map(|ceiling| (ceiling.column.to_owned(), ceiling.value.into())).collect();
    let path = std::path::absolute(&workload.path).unwrap_or_else(|_| workload.path.clone());
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let id = insert(
        database,
        "workload",
        params![
            name,
            machine.text(gfxprof_metrics::Fact::GpuModel),
            Value::from(facts).to_string(),
            Value::from(ceilings).to_string(),
            "{}"
        ],
    )?;

    let define = |metric: &MetricValues| {
        let (row, catalogue) = (&metric.row, &workload.catalogue);
        let block = catalogue
            .blocks
            .iter()
            .find(|block| block.number == row.block)
            .map(|block| &block.title);
        let table = catalogue.table(row.block, row.table).map(|table| &table.title);
        let number = format!("{}.{}", row.table_number, row.channel.unwrap_or(row.position));
        insert(
            database,
            "metric_definition",
            params![id, row.name, number, row.metric.about, block, table, row.unit.as_str()],
        )
    };
    let definitions = analysis.metrics.iter().map(define).collect::<Result<Vec<i64>>>()?;
    insert_values(database, ("workload", "workload_id"), id, &definitions, &analysis.metrics)?;
    let whole = |id: &str| {
        analysis
            .metrics
            .iter()
            .find(|metric| metric.row.id == id)
            .and_then(|metric| metric.main().clone().ok())
    };
    insert(
        database,
        "workload_roofline_data",
        params![
            id,
            whole("roof.flops"),
            whole("roof.ai_vl1d"),
            whole("roof.ai_l2"),
            whole("roof.ai_hbm")
        ],
    )?;

    let mut keys = HashMap::default();
    let kernels = analysis.diagnosis.roofline.kernels.iter().enumerate();
    let with_metrics = |(index, kernel)| (kernel, analysis.per_kernel.get(index));
    map_in_order(kernels, with_metrics, |(kernel, metrics): (&KernelRoofline, _)| {
        let key = insert(database, "kernel", params![id, workload.kernels[kernel.rank].full])?;
        keys.insert(kernel.rank, key);
        insert_values(database, ("kernel", "kernel_uuid"), key, &definitions, &metrics?)?;
        let points = || kernel.points.iter().filter(|point| point.data_type == DataType::Fp);
        let [l1, l2, hbm] = [Level::L1, Level::L2, Level::Hbm]
            .map(|level| points().find(|point| point.level == level).map(|point| point.intensity));
        insert(
            database,
            "kernel_roofline_data",
            params![key, points().next().map(|point| point.rate), l1, l2, hbm],
        )
        .map(drop)
    })?;
    for dispatch in &analysis.listed {
        let times = dispatch.duration_ns.map(|duration| {
            (
                dispatch.start_ns as i64,
                (dispatch.start_ns as i64).saturating_add(duration.round() as i64),
            )
        });
        let (start, end) = times.unzip();
        insert(
            database,
            "dispatch",
            params![
                keys[&dispatch.kernel],
                dispatch.identity.id as i64,
                dispatch.gpu as i64,
                start,
                end,
                analysis.job.is_some().then_some(dispatch.identity.rank)
            ],
        )?;
    }
    Ok(())
}
