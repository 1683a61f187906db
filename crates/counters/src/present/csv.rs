//! The CSV of `analyze`: one table with a value a row, ready for a pivot table or a data frame.

use std::io::{self, Write};

use gfxprof_base::map_in_order;
use gfxprof_report::{Cell, Columns, CsvWriter, Kind, TimeUnit};

use super::contents::Contents;
use super::{dispatches, kernels, ranks, values};
use crate::{Analysis, MetricRow, MetricValues};

const COLUMNS: [&str; 9] =
    ["run", "kernel", "table", "id", "name", "column", "value", "unit", "note"];
const WHOLE_SELECTION: &str = "(all)";

/// The keys of the columns that get a line for each kernel and rank, and what the line calls them.
const KERNEL_LINES: [(&str, &str); 12] = [
    ("rank", "Rank"),
    ("calls", "Calls"),
    ("percent", "Pct"),
    ("limiter", "Limiter"),
    ("compute_percent", "Compute"),
    ("memory_percent", "Memory"),
    ("lds_percent", "LDS"),
    ("total_ns", "Total"),
    ("mean_ns", "Mean"),
    ("median_ns", "Median"),
    ("min_ns", "Min"),
    ("max_ns", "Max"),
];
const RANK_LINES: [(&str, &str); 3] =
    [("host", "Host"), ("dispatches", "Calls"), ("total_ns", "Total")];

/// Everything on a line but the column and its value.
#[derive(Clone, Copy)]
struct Subject<'a> {
    run: usize,
    kernel: &'a str,
    table: &'a str,
    id: &'a str,
    name: &'a str,
}

struct Sheet<W: Write> {
    writer: CsvWriter<W>,
    time: TimeUnit,
}

pub(super) fn write(
    out: &mut impl Write,
    runs: &[Analysis],
    contents: &Contents,
) -> io::Result<()> {
    if contents.dispatch_list {
        return dispatches::write_csv(out, runs, contents.time_unit);
    }
    let time = contents.time_unit;
    CsvWriter::new(&mut *out, &COLUMNS)?.finish()?;
    for (index, run) in runs.iter().enumerate() {
        Sheet::add(&mut *out, time, |sheet| sheet.run(index, run, contents))?;
        let Analysis { kernels, per_kernel, .. } = run;
        let lines = |place: usize| {
            let (name, mut bytes) = (&run.workload.kernels[kernels[place].rank].short, Vec::new());
            let metrics = per_kernel.get(place)?;
            Sheet::add(&mut bytes, time, |sheet| sheet.metrics(index, name, &metrics))
                .map(|()| bytes)
        };
        map_in_order(0..per_kernel.count(), lines, |lines| out.write_all(&lines?))?;
    }
    Sheet::add(out, time, |sheet| sheet.differences(runs))
}

fn exact_time(nanoseconds: Option<f64>, time: TimeUnit) -> Cell {
    nanoseconds.map_or_else(|| time.cell(None), |ns| Cell::number(time.convert(ns)))
}

impl<'a> Subject<'a> {
    fn metric(run: usize, kernel: &'a str, row: &'a MetricRow) -> Self {
        Self { run, kernel, table: &row.table_number, id: &row.id, name: &row.name }
    }
}

impl<W: Write> Sheet<W> {
    /// Writes more lines below those that `out` has.
    fn add(
        out: W,
        time: TimeUnit,
        lines: impl FnOnce(&mut Self) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut sheet = Self { writer: CsvWriter::continuing(out), time };
        lines(&mut sheet)?;
        sheet.writer.finish()
    }

    /// All but each kernel's own metrics.
    fn run(&mut self, index: usize, run: &Analysis, contents: &Contents) -> io::Result<()> {
        if contents.kernels > 0 {
            self.kernels(index, run)?;
            self.ranks(index, run)?;
        }
        for finding in run.diagnosis.findings.iter().take(contents.findings) {
            let subject = Subject {
                run: index,
                kernel: &finding.subject,
                table: "findings",
                id: finding.rule,
                name: finding.rule,
            };
            self.line(
                subject,
                "Saving at most",
                exact_time(finding.saving_ns, contents.time_unit),
                contents.time_unit.symbol,
                &finding.message,
            )?;
        }
        if contents.roofline.is_some() {
            self.roofline(index, run)?;
        }
        let facts = if contents.system { run.workload.machine.describe() } else { Vec::new() };
        for (name, fact) in facts {
            let subject = Subject {
                run: index,
                kernel: WHOLE_SELECTION,
                table: "1.1",
                id: "sysinfo",
                name: &name,
            };
            self.line(subject, "Value", Cell::Text(fact), "", "")?;
        }
        self.metrics(index, WHOLE_SELECTION, &run.metrics)
    }

    fn line(
        &mut self,
        subject: Subject,
        column: &str,
        value: Cell,
        unit: &str,
        marks: &str,
    ) -> io::Result<()> {
        let note = if let Cell::Absent(reason) = &value { reason } else { marks };
        let (Subject { run, kernel, table, id, name }, writer) = (subject, &mut self.writer);
        writer.cell(&Cell::count(run))?;
        [kernel, table, id, name, column].into_iter().try_for_each(|text| writer.text(text))?;
        writer.cell(&value)?;
        [unit, note].into_iter().try_for_each(|text| writer.text(text))?;
        writer.row(&[])
    }

    /// A line for each value of a table. `describe` gives a row's subject, and a note for the line with one key.
    fn unpivot<'a, R: Copy + 'a>(
        &mut self,
        columns: &Columns<'a, R>,
        layout: &[(&str, &str)],
        rows: impl Iterator<Item = R> + Clone + 'a,
        describe: impl Fn(R) -> (Subject<'a>, &'static str, String),
    ) -> io::Result<()> {
        let (time, records) =
            (self.time, columns.csv_layout(layout.iter().copied()).json(rows.clone()));
        for (row, values) in rows.zip(records.rows()) {
            let (subject, noted, note) = describe(row);
            for ((field, &(key, column)), value) in records.fields.iter().zip(layout).zip(values) {
                let (cell, unit) = match field.kind {
                    Kind::Duration => (exact_time(value.number(), time), time.symbol),
                    Kind::Percent => (value.into_cell(), "Percent"),
                    _ => (value.into_cell(), ""),
                };
                self.line(subject, column, cell, unit, if key == noted { &note } else { "" })?;
            }
        }
        Ok(())
    }

    fn kernels(&mut self, index: usize, run: &Analysis) -> io::Result<()> {
        self.unpivot(&kernels::columns(run), &KERNEL_LINES, 0..run.kernels.len(), |row| {
            let name = &run.workload.kernels[run.kernels[row].rank];
            let subject = Subject {
                run: index,
                kernel: &name.short,
                table: "0.1",
                id: "topstats",
                name: &name.full,
            };
            (subject, "limiter", run.diagnosis.verdicts[row].reason())
        })
    }

    fn ranks(&mut self, index: usize, run: &Analysis) -> io::Result<()> {
        let Some(job) = &run.job else { return Ok(()) };
        let names = Vec::from_iter(job.ranks.iter().map(|rank| rank.rank.to_string()));
        self.unpivot(&ranks::columns(job), &RANK_LINES, job.ranks.iter(), |rank| {
            let name = &names[job.ranks.partition_point(|other| other.rank < rank.rank)];
            let subject =
                Subject { run: index, kernel: WHOLE_SELECTION, table: "ranks", id: "rank", name };
            (subject, "total_ns", if rank.straggler { "straggler".into() } else { String::new() })
        })
    }

    fn roofline(&mut self, index: usize, run: &Analysis) -> io::Result<()> {
        let roofline = &run.diagnosis.roofline;
        for ceiling in &roofline.ceilings {
            let subject = Subject {
                run: index,
                kernel: WHOLE_SELECTION,
                table: "roofline",
                id: "ceiling",
                name: &ceiling.name,
            };
            self.line(
                subject,
                "Value",
                Cell::number(ceiling.value),
                ceiling.unit(),
                ceiling.origin_label(),
            )?;
        }
        for (kernel, point) in roofline
            .kernels
            .iter()
            .flat_map(|kernel| kernel.points.iter().map(move |point| (kernel, point)))
        {
            let name = &format!("{} {}", point.data_type.label(), point.level.label());
            let subject = Subject {
                run: index,
                kernel: &run.workload.kernels[kernel.rank].short,
                table: "roofline",
                id: "point",
                name,
            };
            self.line(
                subject,
                "Intensity",
                Cell::number(point.intensity),
                "Operations per byte",
                "",
            )?;
            self.line(subject, "Rate", Cell::number(point.rate), "GOP/s", "")?;
        }
        Ok(())
    }

    fn metrics(&mut self, run: usize, kernel: &str, metrics: &[MetricValues]) -> io::Result<()> {
        let time = self.time;
        for metric in metrics {
            let row = &metric.row;
            let marks = metric.marks.iter().map(values::mark_code).collect::<Vec<_>>().join(" ");
            for (column, value) in &metric.values {
                let cell = match value {
                    Ok(value) => Cell::number(row.value_in(time, column, *value)),
                    Err(reason) => Cell::Absent(values::missing(reason, row)),
                };
                let unit = if **column == *values::PERCENT_OF_PEAK {
                    "Percent"
                } else {
                    row.unit_in(time)
                };
                self.line(Subject::metric(run, kernel, row), column, cell, unit, &marks)?;
            }
        }
        Ok(())
    }

    fn differences(&mut self, runs: &[Analysis]) -> io::Result<()> {
        let time = self.time;
        for pairing in crate::compare::pair_runs(runs) {
            let row = pairing.row;
            for (run, difference) in
                (1..runs.len()).filter_map(|run| Some((run, pairing.difference(run)?)))
            {
                let subject = Subject::metric(run, WHOLE_SELECTION, row);
                let [amount, percent, verdict] =
                    gfxprof_report::difference_cells(difference, |amount| {
                        row.value_in(time, pairing.column, amount)
                    });
                self.line(subject, "Diff", amount, row.unit_in(time), "")?;
                self.line(subject, "Diff (%)", percent, "Percent", "")?;
                self.line(subject, "Beyond spread", verdict, "", "")?;
            }
        }
        Ok(())
    }
}
