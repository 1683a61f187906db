//! Loads the TOML files of `catalogue/`. They are part of the program, so a fault in them is a panic that the tests catch.

use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use serde::Deserialize;

use super::{Block, Catalogue, Cell, Metric, Table};
use crate::formula::{Expr, Formula, Function, parse};

pub const ARCHITECTURES: [&str; 6] = ["gfx908", "gfx90a", "gfx940", "gfx941", "gfx942", "gfx950"];

macro_rules! files {
    ($($name:literal)*) => { [$(include_str!(concat!("../../catalogue/", $name, ".toml"))),*] };
}

static BLOCKS: LazyLock<Vec<BlockEntry>> = LazyLock::new(|| {
    let files = files!(
        "02_sol" "03_memchart" "04_roof" "05_cpc" "06_spi" "07_wavefront" "10_cu_ins" "11_cu_pipe" "12_lds" "13_ins_cache"
        "14_sl1d" "15_tatd" "16_vl1d" "17_l2" "18_l2_per_channel"
    );
    files
        .iter()
        .map(|text| toml::from_str(text).unwrap_or_else(|error| panic!("catalogue: {error}")))
        .collect()
});

static TERMS: LazyLock<HashMap<String, HashMap<String, String>>> = LazyLock::new(|| {
    toml::from_str(files!("terms")[0]).unwrap_or_else(|error| panic!("catalogue terms: {error}"))
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BlockEntry {
    number: u32,
    alias: String,
    title: String,
    table: Vec<TableEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TableEntry {
    number: u32,
    title: String,
    layout: Layout,
    #[serde(default)]
    hardware: Vec<String>,
    #[serde(default)]
    per_channel: bool,
    metric: Vec<MetricEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MetricEntry {
    id: String,
    name: String,
    /// The id of the row that defines this quantity.
    same: Option<String>,
    unit: Option<String>,
    about: Option<String>,
    formula: Option<String>,
    series: Option<Vec<(String, String)>>,
    peak: Option<String>,
    excess: Option<String>,
    hardware: Option<Vec<String>>,
    only: Option<Vec<String>>,
    #[serde(default)]
    except: Vec<String>,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Layout {
    Average,
    Peak,
    Range,
    Spread,
    Quartiles,
    Chart,
    Series,
}

impl Layout {
    fn columns(self) -> &'static [&'static str] {
        match self {
            Self::Average => &["Avg"],
            Self::Peak => &["Avg", "Peak", "Pct of Peak"],
            Self::Range => &["Avg", "Min", "Max"],
            Self::Spread => &["Avg", "Std Dev", "Min", "Max"],
            Self::Quartiles => &["Min", "Q1", "Median", "Q3", "Max"],
            Self::Chart => &["Value"],
            Self::Series => &[],
        }
    }
}

impl Catalogue {
    pub fn builtin(arch: &str) -> Option<Self> {
        ARCHITECTURES.contains(&arch).then_some(())?;
        let entries = BLOCKS
            .iter()
            .flat_map(|block| &block.table)
            .flat_map(|table| table.metric.iter().map(move |metric| (table, metric)));
        let by_id: Entries = entries.map(|entry| (entry.1.id.as_str(), entry)).collect();
        let mut catalogue = Self::with_builtin_terms(arch);
        catalogue.blocks = BLOCKS
            .iter()
            .map(|block| Block {
                number: block.number,
                alias: block.alias.clone(),
                title: block.title.clone(),
                tables: block
                    .table
                    .iter()
                    .filter_map(|table| catalogue.build_table(table, &by_id))
                    .collect(),
            })
            .collect();
        Some(catalogue)
    }

    /// No blocks, but the shared terms, which users' panels may name.
    pub fn with_builtin_terms(arch: &str) -> Self {
        let layers = ["all", family(arch), arch].into_iter().filter_map(|layer| TERMS.get(layer));
        let terms = layers.flatten().map(|(name, text)| (name.clone(), formula(text))).collect();
        Self { arch: arch.to_owned(), blocks: Vec::new(), terms }
    }

    fn build_table(&self, table: &TableEntry, by_id: &Entries) -> Option<Table> {
        let listed = |list: &Vec<String>| {
            list.iter().any(|name| *name == self.arch || name == family(&self.arch))
        };
        let present = table
            .metric
            .iter()
            .filter(|entry| entry.only.as_ref().is_none_or(listed) && !listed(&entry.except));
        let metrics: Vec<_> =
            present.map(|entry| Arc::new(self.build_metric(table, entry, by_id))).collect();
        let first = metrics.first()?;
        let columns = match table.layout {
            Layout::Series => first.cells.iter().map(|cell| cell.column.to_string()).collect(),
            layout => layout.columns().iter().map(ToString::to_string).collect(),
        };
        Some(Table {
            number: table.number,
            title: table.title.clone(),
            columns,
            per_channel: table.per_channel,
            metrics,
        })
    }

    fn build_metric(&self, table: &TableEntry, entry: &MetricEntry, by_id: &Entries) -> Metric {
        let lineage = || {
            std::iter::successors(Some((table, entry)), |(_, entry)| {
                entry.same.as_ref().map(|id| by_id[id.as_str()])
            })
        };
        let text = |field: fn(&MetricEntry) -> &Option<String>| {
            lineage().find_map(|(_, entry)| field(entry).clone())
        };
        let (main, cells) = match lineage().find_map(|(_, entry)| entry.series.as_ref()) {
            Some(series) => {
                let cells: Vec<_> = series
                    .iter()
                    .map(|(column, text)| Cell {
                        column: column.as_str().into(),
                        formula: formula(text),
                    })
                    .collect();
                (cells[0].formula.clone(), cells)
            }
            None => {
                let main = formula(
                    &text(|entry| &entry.formula)
                        .unwrap_or_else(|| panic!("{} has no formula", entry.id)),
                );
                (main.clone(), cells(table.layout, &main, self.varies_by_dispatch(&main)))
            }
        };
        let defining_table = lineage().last().map_or(table, |(table, _)| table);
        Metric {
            id: entry.id.clone(),
            name: entry.name.clone(),
            unit: text(|entry| &entry.unit).unwrap_or_default().into(),
            about: text(|entry| &entry.about).unwrap_or_default(),
            hardware: lineage()
                .find_map(|(_, entry)| entry.hardware.clone())
                .unwrap_or_else(|| defining_table.hardware.clone()),
            formula: main,
            cells,
            peak: text(|entry| &entry.peak).map(|text| formula(&text)),
            excess: text(|entry| &entry.excess),
            level: None,
        }
    }
}

impl Metric {
    /// A counter as it was recorded.
    pub fn raw_counter(name: &str) -> Self {
        let formula = Arc::new(match crate::counter::split_channel(name) {
            (base, Some(channel)) => {
                Expr::Channel(base.to_owned(), crate::formula::Channel::Number(channel))
            }
            _ => Expr::Column(name.to_owned()),
        });
        Self {
            id: format!("counters.{name}"),
            name: name.to_owned(),
            unit: "per dispatch".into(),
            about: "The counter as the profiler recorded it.".to_owned(),
            hardware: crate::counter::block_of(name).map(str::to_owned).into_iter().collect(),
            cells: cells(Layout::Range, &formula, true),
            formula,
            peak: None,
            excess: None,
            level: None,
        }
    }
}

type Entries<'a> = HashMap<&'a str, (&'a TableEntry, &'a MetricEntry)>;

fn family(arch: &str) -> &str {
    if matches!(arch, "gfx940" | "gfx941") { "gfx942" } else { arch }
}

fn formula(text: &str) -> Formula {
    parse(text).unwrap_or_else(|error| panic!("catalogue formula `{text}`: {error}"))
}

/// Every metric has Avg, Min and Max, whatever its table prints.
fn cells(layout: Layout, formula: &Formula, varies_by_dispatch: bool) -> Vec<Cell> {
    let mut cells = vec![("Avg", formula.clone())];
    if layout == Layout::Chart {
        cells.push(("Value", formula.clone()));
    }
    if varies_by_dispatch || layout.columns().contains(&"Min") {
        cells.extend([
            ("Min", Expr::call(Function::Min, formula)),
            ("Max", Expr::call(Function::Max, formula)),
        ]);
    }
    match layout {
        Layout::Spread => cells.push(("Std Dev", Expr::call(Function::Std, formula))),
        Layout::Quartiles => cells.extend(
            [("Q1", 0.25), ("Median", 0.5), ("Q3", 0.75)]
                .map(|(name, at)| (name, Expr::quantile(formula, at))),
        ),
        _ => {}
    }
    cells.into_iter().map(|(column, formula)| Cell { column: column.into(), formula }).collect()
}
