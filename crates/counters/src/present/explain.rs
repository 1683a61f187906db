//! What `explain` shows: a metric's definition and, for a workload, the numbers behind its value.

use std::io::{self, Write};

use gfxprof_metrics::{Catalogue, Row, counter};
use gfxprof_report::{
    Cell, Column, Columns, Document, Item, JsonNumber, Kind, Report, Section, Table, View,
    write_csv,
};
use indexmap::IndexMap;
use serde::Serialize;

use super::metric_json::MetricsJson;
use super::{Contents, TimeUnit, channels, listing, metrics};
use crate::{Analysis, InputValue, MetricValues, WorkloadInfo};

pub struct Explanation<'a> {
    arch: &'a str,
    /// The workload and selection in words.
    source: Option<String>,
    metrics: Vec<Explained<'a>>,
}

#[derive(Serialize)]
struct Explained<'a> {
    id: &'a str,
    number: String,
    name: &'a str,
    unit: &'a str,
    about: &'a str,
    formula: String,
    /// The formula of each column, where the columns are different quantities.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    series: IndexMap<&'a str, String>,
    peak: Option<String>,
    excess: Option<&'a str>,
    terms: IndexMap<String, String>,
    counters: Vec<Counter>,
    /// A row a channel, or just one.
    #[serde(skip_serializing_if = "Option::is_none")]
    rows: Option<MetricsJson<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    inputs: Vec<Input<'a>>,
}

#[derive(Serialize)]
struct Counter {
    name: String,
    block: Option<&'static str>,
}

#[derive(Serialize)]
struct Input<'a> {
    name: String,
    pass: Option<&'a str>,
    total: Option<JsonNumber>,
    missing: Option<String>,
}

impl<'a> Explanation<'a> {
    pub fn new(catalogue: &'a Catalogue, rows: &'a [Row]) -> Self {
        Self {
            arch: &catalogue.arch,
            source: None,
            metrics: rows.iter().map(|row| Explained::new(catalogue, row)).collect(),
        }
    }

    /// Says which workload and selection the values are of.
    pub fn of(self, analysis: &Analysis) -> Self {
        Self { source: Some(analysis.summary()), ..self }
    }

    /// Adds each metric's `values`, and its `inputs`, which are in the order of the rows.
    pub fn with_values(
        mut self,
        workload: &'a WorkloadInfo,
        values: &'a [MetricValues],
        inputs: &[Vec<InputValue>],
    ) -> Self {
        let input = |input: &InputValue| Input {
            name: input.name.clone(),
            pass: input.pass.map(|pass| workload.passes[pass].name.as_str()),
            missing: input.total.as_ref().err().map(ToString::to_string),
            total: input.total.as_ref().ok().copied().map(JsonNumber),
        };
        for (metric, inputs) in self.metrics.iter_mut().zip(inputs) {
            let mut groups = values.chunk_by(|a, b| a.row.metric.id == b.row.metric.id);
            let rows = groups.find(|rows| rows[0].row.metric.id == metric.id);
            metric.rows = rows.map(|rows| MetricsJson(rows, TimeUnit::default()));
            metric.inputs = inputs.iter().map(input).collect();
        }
        self
    }
}

impl<'a> Explained<'a> {
    fn new(catalogue: &Catalogue, row: &'a Row) -> Self {
        let metric = &*row.metric;
        let counters = catalogue.counters_of(metric).into_iter();
        let series =
            metric.cells.iter().filter(|cell| !channels::STATISTICS.contains(&&*cell.column));
        Self {
            series: series.map(|cell| (&*cell.column, cell.formula.to_string())).collect(),
            id: &metric.id,
            number: listing::number(row),
            name: &metric.name,
            unit: metric.unit.as_str(),
            about: &metric.about,
            formula: metric.formula.to_string(),
            peak: metric.peak.as_ref().map(ToString::to_string),
            excess: metric.excess.as_deref(),
            terms: catalogue
                .terms_of(metric)
                .into_iter()
                .map(|(name, formula)| (name, formula.to_string()))
                .collect(),
            counters: counters
                .map(|name| Counter { block: counter::block_of(&name), name })
                .collect(),
            rows: None,
            inputs: Vec::new(),
        }
    }

    fn section(&self, arch: &str) -> Section {
        let mut facts = vec![
            ("Id".to_owned(), format!("{} ({} on {arch})", self.id, self.number)),
            ("Unit".to_owned(), self.unit.to_owned()),
        ];
        if self.series.len() > 1 {
            facts.extend(
                self.series.iter().map(|(&column, formula)| (column.to_owned(), formula.clone())),
            );
        } else {
            facts.push(("Formula".to_owned(), self.formula.clone()));
        }
        facts.extend(self.peak.clone().map(|peak| ("Peak".to_owned(), peak)));
        facts.extend(self.excess.map(|why| ("Above peak".to_owned(), why.to_owned())));
        facts.extend(self.terms.iter().map(|(name, formula)| {
            (format!("${}", name.trim_start_matches('$')), formula.clone())
        }));

        let mut items = vec![Item::Paragraph(self.about.to_owned()), Item::Pairs(facts)];
        if !self.counters.is_empty() {
            items.push(Item::Table(counter_columns().table("", &self.counters)));
        }
        if let Some(MetricsJson(rows, _)) = self.rows {
            let contents = Contents { brief: true, ..Contents::default() };
            let shown: Vec<&MetricValues> = rows.iter().collect();
            items.push(Item::Table(metrics::table("Value".into(), &[], &shown, &contents)));
            let channel = rows[0]
                .row
                .channel
                .map(|channel| format!(" of channel {channel}"))
                .unwrap_or_default();
            let title =
                format!("Inputs{channel}: counters and durations are summed over the selection");
            items.push(Item::Table(input_columns().table(title, &self.inputs)));
            items.extend(metrics::collection_hint(rows));
        }
        Section::new(self.name, items)
    }
}

fn counter_columns<'a>() -> Columns<'a, &'a Counter> {
    type Col<'a> = Column<'a, &'a Counter>;
    Columns::new([
        Col::new("name", "Counter", Kind::Text, |&counter| &counter.name)
            .headed(View::Csv, "counter"),
        Col::new("block", "Block", Kind::Text, |counter| counter.block).headed(View::Csv, "block"),
    ])
}

fn input_columns<'a>() -> Columns<'a, &'a Input<'a>> {
    type Col<'a> = Column<'a, &'a Input<'a>>;
    let total = |input: &&Input| {
        let absent = || Cell::Absent(input.missing.clone().unwrap_or_default());
        input.total.map_or_else(absent, |total| Cell::exact(total.0))
    };
    Columns::new([
        Col::new("name", "Input", Kind::Text, |&input| &input.name).headed(View::Csv, "input"),
        Col::new("total", "Value", Kind::Number, total).headed(View::Csv, "value"),
        Col::new("pass", "Pass", Kind::Text, |input| input.pass).headed(View::Csv, "pass"),
    ])
}

impl Report for Explanation<'_> {
    fn document(&self) -> Document {
        let source = self
            .source
            .iter()
            .map(|source| Section::new("", vec![Item::Paragraph(source.clone())]));
        Document {
            sections: source
                .chain(self.metrics.iter().map(|metric| metric.section(self.arch)))
                .collect(),
        }
    }

    fn json(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct Json<'a> {
            arch: &'a str,
            metrics: &'a [Explained<'a>],
        }
        Json { arch: self.arch, metrics: &self.metrics }
    }

    /// A row an input or, without a workload, a row a counter.
    fn write_csv(&self, out: &mut impl Write) -> io::Result<()> {
        let mut table = Table::new("", ["id", "formula"]);
        for metric in &self.metrics {
            let own = match self.source {
                Some(_) => input_columns().csv_table("", &metric.inputs),
                None => counter_columns().csv_table("", &metric.counters),
            };
            table.columns.splice(2.., own.columns);
            let labels = [Cell::text(metric.id), Cell::text(&metric.formula)];
            table.rows.extend(own.rows.into_iter().map(|row| [&labels[..], &row].concat()));
        }
        write_csv(out, &table)
    }
}
