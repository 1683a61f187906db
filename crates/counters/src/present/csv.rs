//! The CSV of `analyze`: one table with a value a row, ready for a pivot table or a data frame.

use std::io::{self, Write};

use gfxprof_base::map_in_order;
use gfxprof_report::{Cell, CsvWriter};

use super::{AnalysisReport, Contents, TimeUnit, comparison, values};
use crate::{Analysis, MetricRow, MetricValues};

const COLUMNS: [&str; 9] =
    ["run", "kernel", "table", "id", "name", "column", "value", "unit", "note"];
const WHOLE_SELECTION: &str = "(all)";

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

pub(super) fn write(out: &mut impl Write, report: &AnalysisReport) -> io::Result<()> {
    let AnalysisReport { runs, contents } = report;
    if contents.dispatch_list {
        return dispatches(out, runs, contents.time_unit);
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

fn dispatches(out: &mut impl Write, runs: &[Analysis], time: TimeUnit) -> io::Result<()> {
    let duration = format!("duration_{}", time.symbol);
    let columns = ["run", "dispatch", "rank", "kernel", "iteration", "gpu", &duration, "job_rank"];
    let width = columns.len() - usize::from(runs.iter().all(|run| run.job.is_none()));
    let mut writer = CsvWriter::new(out, &columns[..width])?;
    for (index, run) in runs.iter().enumerate() {
        for dispatch in &run.listed {
            writer.row(
                &[
                    Cell::count(index),
                    Cell::Id(dispatch.identity.id),
                    Cell::count(dispatch.kernel),
                    Cell::text(&run.workload.kernels[dispatch.kernel].full),
                    Cell::Id(dispatch.iteration.into()),
                    Cell::Id(dispatch.gpu),
                    exact_time(dispatch.duration_ns, time),
                    run.job
                        .as_ref()
                        .map_or(Cell::Inapplicable, |_| Cell::Id(dispatch.identity.rank.into())),
                ][..width],
            )?;
        }
    }
    writer.finish()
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
        for (name, fact) in run.workload.machine.describe().into_iter().filter(|_| contents.system)
        {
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

    fn kernels(&mut self, index: usize, run: &Analysis) -> io::Result<()> {
        let time = self.time;
        for (kernel, verdict) in run.kernels.iter().zip(&run.diagnosis.verdicts) {
            let name = &run.workload.kernels[kernel.rank];
            let subject = Subject {
                run: index,
                kernel: &name.short,
                table: "0.1",
                id: "topstats",
                name: &name.full,
            };
            self.line(subject, "Rank", Cell::count(kernel.rank), "", "")?;
            self.line(subject, "Calls", Cell::count(kernel.calls), "", "")?;
            self.line(
                subject,
                "Pct",
                kernel.percent.map_or_else(|| time.cell(None), Cell::number),
                "Percent",
                "",
            )?;
            self.line(
                subject,
                "Limiter",
                Cell::text(verdict.limiter.label()),
                "",
                &verdict.reason(),
            )?;
            for (column, busiest) in
                [("Compute", &verdict.compute), ("Memory", &verdict.memory), ("LDS", &verdict.lds)]
            {
                self.line(subject, column, super::kernels::utilization(busiest), "Percent", "")?;
            }
            let times =
                [kernel.total_ns, kernel.mean_ns, kernel.median_ns, kernel.min_ns, kernel.max_ns];
            for (column, ns) in ["Total", "Mean", "Median", "Min", "Max"].into_iter().zip(times) {
                self.line(subject, column, exact_time(ns, time), time.symbol, "")?;
            }
        }
        Ok(())
    }

    fn ranks(&mut self, index: usize, run: &Analysis) -> io::Result<()> {
        let time = self.time;
        for rank in run.job.iter().flat_map(|job| &job.ranks) {
            let name = &rank.rank.to_string();
            let subject =
                Subject { run: index, kernel: WHOLE_SELECTION, table: "ranks", id: "rank", name };
            let note = if rank.straggler { "straggler" } else { "" };
            self.line(
                subject,
                "Host",
                Cell::text(rank.host.as_deref().unwrap_or_default()),
                "",
                "",
            )?;
            self.line(subject, "Calls", Cell::count(rank.dispatches), "", "")?;
            self.line(subject, "Total", exact_time(rank.total_ns, time), time.symbol, note)?;
        }
        Ok(())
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
        for pairing in comparison::pair_runs(runs) {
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
