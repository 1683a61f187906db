//! Builds an architecture's catalogue from its family's files.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

use super::model::{Block, Catalogue, Cell, Metric, Table};
use crate::family::blocks::{Layout, MetricEntry, TableEntry};
use crate::family::{Family, MeasureSource};
use crate::formula::{Channel, Expr, Formula, Function, Operator, parse};

/// A family's metrics by id, and the architecture that they are read for.
struct Entries<'a> {
    by_id: HashMap<&'a str, (&'a TableEntry, &'a MetricEntry)>,
    /// The architecture, and the one whose metrics it shares.
    arch: [&'a str; 2],
}

impl<'a> Entries<'a> {
    fn new(family: &'a Family, arch: &'a str) -> Self {
        let tables = family.blocks().iter().flat_map(|block| &block.table);
        let entries = tables.flat_map(|table| {
            table.metric.iter().map(move |metric| (metric.id.as_str(), (table, metric)))
        });
        Self { by_id: entries.collect(), arch: [arch, family.base_of(arch)] }
    }

    fn is_present(&self, entry: &MetricEntry) -> bool {
        let listed =
            |list: &Vec<String>| list.iter().any(|name| self.arch.contains(&name.as_str()));
        entry.only.as_ref().is_none_or(listed) && !listed(&entry.except)
    }

    fn excess(&self, entry: &MetricEntry) -> Option<String> {
        let is_own = |name: &String| self.arch.contains(&name.as_str());
        let applies = entry.excess_on.as_ref().is_none_or(|list| list.iter().any(is_own));
        if applies { entry.excess.clone() } else { None }
    }

    fn get(&self, id: &str) -> (&'a TableEntry, &'a MetricEntry) {
        *self.by_id.get(id).unwrap_or_else(|| panic!("the catalogue has no metric {id}"))
    }

    /// A metric's entry, then each that it is the `same` as.
    fn lineage(&self, id: &str) -> impl Iterator<Item = (&'a TableEntry, &'a MetricEntry)> + Clone {
        std::iter::successors(Some(self.get(id)), |(_, entry)| Some(self.get(entry.same.as_ref()?)))
    }

    fn text(&self, id: &str, field: fn(&MetricEntry) -> &Option<String>) -> Option<&'a str> {
        self.lineage(id).find_map(|(_, entry)| field(entry).as_deref())
    }

    fn formula(&self, id: &str) -> &'a str {
        self.text(id, |entry| &entry.formula).unwrap_or_else(|| panic!("{id} has no formula"))
    }
}

impl Catalogue {
    pub fn builtin(arch: &str) -> Option<Self> {
        let family = Family::of(arch)?;
        let entries = Entries::new(family, arch);
        let mut catalogue = Self::with_builtin_terms(arch);
        catalogue.blocks = family
            .blocks()
            .iter()
            .map(|block| Block {
                number: block.number,
                alias: block.alias.clone(),
                title: block.title.clone(),
                tables: block
                    .table
                    .iter()
                    .filter_map(|table| catalogue.build_table(table, &entries))
                    .collect(),
            })
            .collect();
        Some(catalogue)
    }

    /// No blocks, but the shared terms, which users' panels may name.
    pub fn with_builtin_terms(arch: &str) -> Self {
        let terms =
            Family::or_fallback(arch).terms(arch).map(|(name, text)| (name.clone(), formula(text)));
        Self { arch: arch.to_owned(), blocks: Vec::new(), terms: terms.collect() }
    }

    fn build_table(&self, table: &TableEntry, entries: &Entries) -> Option<Table> {
        let present = table.metric.iter().filter(|entry| entries.is_present(entry));
        let metrics: Vec<_> =
            present.map(|entry| Arc::new(self.build_metric(table, entry, entries))).collect();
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

    fn build_metric(&self, table: &TableEntry, entry: &MetricEntry, entries: &Entries) -> Metric {
        let lineage = entries.lineage(&entry.id);
        let text = |field| entries.text(&entry.id, field);
        let (main, cells) = match lineage.clone().find_map(|(_, entry)| entry.series.as_ref()) {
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
                let main = formula(entries.formula(&entry.id));
                (main.clone(), cells(table.layout, &main, self.varies_by_dispatch(&main)))
            }
        };
        let defining_table = lineage.clone().last().map_or(table, |(table, _)| table);
        Metric {
            id: entry.id.clone(),
            name: entry.name.clone(),
            unit: text(|entry| &entry.unit).unwrap_or_default().into(),
            about: text(|entry| &entry.about).unwrap_or_default().to_owned(),
            hardware: lineage
                .clone()
                .find_map(|(_, entry)| entry.hardware.clone())
                .unwrap_or_else(|| defining_table.hardware.clone()),
            formula: main,
            cells,
            peak: text(|entry| &entry.peak).map(formula),
            excess: lineage.clone().find_map(|(_, entry)| entries.excess(entry)),
            level: None,
        }
    }
}

impl Metric {
    /// A metric for each of the family's measures, in their order; none on an architecture without built-in metrics.
    pub fn measures(arch: &str, l2_channels: u32) -> Vec<Arc<Self>> {
        let Some(family) = Family::of(arch) else { return Vec::new() };
        let entries = Entries::new(family, arch);
        let measure = |source: &MeasureSource| {
            let is_absent =
                source.metric_id().is_some_and(|id| !entries.is_present(entries.get(id).1));
            let formula = match source {
                MeasureSource::NotMeasurable => Arc::new(Expr::Nothing),
                _ if is_absent => Arc::new(Expr::Nothing),
                MeasureSource::Metric(id) => formula(entries.formula(id)),
                MeasureSource::PercentOfPeak(id) => {
                    let peak = entries
                        .text(id, |entry| &entry.peak)
                        .unwrap_or_else(|| panic!("{id} has no peak"));
                    formula(&format!("100 * ({}) / ({peak})", entries.formula(id)))
                }
                MeasureSource::Formula(text) => formula(text),
                MeasureSource::BusiestChannel(counter) => {
                    largest(counter, 0..l2_channels.clamp(1, u16::MAX.into()))
                }
            };
            let cells = vec![Cell { column: "Avg".into(), formula: formula.clone() }];
            Arc::new(Self { cells, formula, ..Self::raw_counter("") })
        };
        family.diagnosis().measures.values().map(measure).collect()
    }

    /// A counter as it was recorded.
    pub fn raw_counter(name: &str) -> Self {
        let formula = Arc::new(match crate::counter::split_channel(name) {
            (base, Some(channel)) => Expr::Channel(base.to_owned(), Channel::Number(channel)),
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

fn formula(text: &str) -> Formula {
    parse(text).unwrap_or_else(|error| panic!("catalogue formula `{text}`: {error}"))
}

/// A counter's largest value over some channels, as a balanced tree, which keeps recursion shallow.
fn largest(counter: &str, channels: Range<u32>) -> Formula {
    let middle = channels.start.midpoint(channels.end);
    Arc::new(match channels.len() {
        1 => Expr::Channel(counter.to_owned(), Channel::Number(channels.start)),
        _ => Expr::Binary(
            Operator::Max,
            largest(counter, channels.start..middle),
            largest(counter, middle..channels.end),
        ),
    })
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
