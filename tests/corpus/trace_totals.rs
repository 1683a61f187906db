//! Real traces of every format against totals that were added up from their raw records.

use gfxprof_base::Progress;
use gfxprof_import::Trace;
use gfxprof_import::sqlite::Database;
use gfxprof_model::{Batch, RegionKind, Wants};

use crate::{corpus, gfxprof};

/// The count, the sum and the greatest of the values that `pick` takes from a trace.
fn totals(input: &str, pick: impl Fn(&Batch) -> Vec<u64> + Sync) -> [u64; 3] {
    let (trace, mut values) = (Trace::open(&[corpus().join(input)]).unwrap(), Vec::new());
    let keep = |batch: &Batch| {
        values.extend(pick(batch));
        Ok(())
    };
    trace.scan(Wants::ALL, &Progress::default(), keep).unwrap();
    [values.len() as u64, values.iter().sum(), values.iter().copied().max().unwrap_or(0)]
}

fn kernel_times(batch: &Batch) -> Vec<u64> {
    batch.dispatches.iter().filter_map(|dispatch| dispatch.span.duration()).collect()
}

fn copy_times(batch: &Batch) -> Vec<u64> {
    batch.copies.iter().filter_map(|copy| copy.span.duration()).collect()
}

/// The same three figures by SQL.
fn queried(input: &str, value: &str, rows: &str) -> [u64; 3] {
    let database = Database::new(&corpus().join(input));
    let sql = format!(
        "SELECT count(*), coalesce(sum({value}), 0), coalesce(max({value}), 0) FROM {rows}"
    );
    let connection = database.connect().unwrap();
    let figures = connection.query_row(&sql, [], |row| {
        Ok([0, 1, 2].map(|column| row.get_unwrap::<_, i64>(column) as u64))
    });
    figures.unwrap()
}

#[test]
fn kernel_totals_are_those_of_the_raw_records() {
    let table = std::fs::read_to_string(corpus().join("expected/kernel-totals.tsv")).unwrap();
    assert!(table.lines().count() > 1);
    for row in table.lines().skip(1) {
        let cells: Vec<&str> = row.split('\t').collect();
        let expected = [1, 2, 3].map(|column| cells[column].parse::<u64>().unwrap());
        assert_eq!(totals(cells[0], kernel_times), expected, "{}", cells[0]);
    }
}

#[test]
fn rpd_files_agree_with_their_own_views() {
    for input in ["rpd/matmul/matmul_result.rpd", "rpd/raptor-mytrace/mytrace.rpd.gz"] {
        let times = |rows| queried(input, "end - start", rows);
        assert_eq!(totals(input, kernel_times), times("op WHERE description != ''"));
        assert_eq!(totals(input, copy_times), times("op WHERE description = ''"));
        let markers = |batch: &Batch| {
            let markers = batch.regions.iter().filter(|region| region.kind == RegionKind::Marker);
            markers.filter_map(|marker| marker.span.duration()).collect()
        };
        assert_eq!(totals(input, markers), times("api WHERE apiName = 'UserMarker'"));
        let callers =
            |batch: &Batch| batch.dispatches.iter().map(|dispatch| dispatch.correlation).collect();
        let links = "rocpd_api_ops JOIN op ON op.id = op_id WHERE description != ''";
        assert_eq!(totals(input, callers), queried(input, "api_id", links));
    }
}

#[test]
fn rocpd_files_agree_with_their_own_tables() {
    for input in
        ["rocpd/sys-transpose-mi308x/rocpd-484153.db", "rocpd/sys-transpose-w7800/rocpd-3638851.db"]
    {
        assert_eq!(totals(input, copy_times), queried(input, "end - start", "rocpd_memory_copy"));
        let calls = |batch: &Batch| batch.regions.iter().map(|region| region.correlation).collect();
        assert_eq!(totals(input, calls), queried(input, "stack_id", "regions"));
        let arguments = |batch: &Batch| {
            batch.arguments.iter().map(|argument| argument.value.len() as u64).collect()
        };
        assert_eq!(totals(input, arguments), queried(input, "octet_length(value)", "rocpd_arg"));
        let readings =
            |batch: &Batch| batch.samples.iter().map(|sample| sample.value as u64).collect();
        // The W7800 has no sensor of power, and says so with this value.
        assert_eq!(
            totals(input, readings),
            queried(input, "CAST(value AS INTEGER)", "rocpd_pmc_event WHERE value != 65535")
        );
    }
}

#[test]
fn analyze_says_what_to_do_with_a_database_that_has_no_counters() {
    for (input, advice) in [
        ("rocpd/llamacpp-r9700", "gfxprof summary"),
        ("reports/analysis-db", "rocprof-compute analyze"),
    ] {
        let output = gfxprof().args(["analyze", "-p"]).arg(corpus().join(input)).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&output.stderr).contains(advice), "{input}");
    }
}
