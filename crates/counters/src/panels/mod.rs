//! Loads users' panels, written in rocprof-compute's YAML, into a catalogue.

mod file;
mod header;
mod metric;
mod rows;
mod spelling;
mod terms;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashSet;
use gfxprof_base::InputError;
use gfxprof_metrics::{Block, Catalogue, Metric, Table, counter};

use file::{Panel, PanelFile, Source};
use header::Header;

/// The panels under `config_dir` replace the built-in metrics. Only the shared terms stay.
pub fn load_panels(config_dir: &Path, arch: &str) -> Result<Catalogue, crate::Error> {
    let files = file::find(config_dir, arch)?;
    let builtin = Catalogue::builtin(arch).unwrap_or_default();
    let mut loader = Loader {
        catalogue: Catalogue::with_builtin_terms(arch),
        builtin: &builtin.blocks,
        ids: HashSet::default(),
    };
    for path in &files.terms {
        terms::add(path, &mut loader.catalogue.terms)?;
    }
    for path in &files.panels {
        loader.add_panel(path, &file::read::<PanelFile>(path)?.panel)?;
    }
    let mut catalogue = loader.catalogue;
    if catalogue.blocks.is_empty() {
        return Err(InputError::new(config_dir, "no .yaml file here has a metric_table").into());
    }
    catalogue.blocks.sort_by_key(|block| block.number);
    catalogue.blocks.iter_mut().for_each(|block| block.tables.sort_by_key(|table| table.number));
    Ok(catalogue)
}

struct Loader<'a> {
    catalogue: Catalogue,
    builtin: &'a [Block],
    ids: HashSet<String>,
}

impl Loader<'_> {
    fn add_panel(&mut self, path: &Path, panel: &Panel) -> Result<(), InputError> {
        let number = panel.id / 100;
        let builtin = self.builtin.iter().find(|block| block.number == number);
        let title = panel.title.clone().unwrap_or_else(|| format!("Block {number}"));
        let alias = panel
            .alias
            .as_ref()
            .or(builtin.map(|block| &block.alias))
            .cloned()
            .unwrap_or_else(|| spelling::slug(&title));
        let position = self.catalogue.blocks.iter().position(|block| block.number == number);
        let mut block = match position {
            Some(position) => self.catalogue.blocks.remove(position),
            None => Block { number, alias, title, tables: Vec::new() },
        };
        // Kernel lists, system information and PC samples have no `metric`, and are not ours to lay out.
        for (kind, source) in
            panel.sources.iter().flatten().filter(|(_, source)| source.value.metric.is_some())
        {
            let (line, source) = (source.defined.line(), &source.value);
            let table = if kind != "metric_table" {
                Err((line, format!("metrics belong in a metric_table, not in {kind:?}")))
            } else if block.tables.iter().any(|table| table.number == source.id % 100) {
                Err((line, "another table has this id".into()))
            } else {
                let builtin = builtin.and_then(|block| {
                    block.tables.iter().find(|table| table.number == source.id % 100)
                });
                self.table(source, line, panel, &block, builtin)
            };
            block.tables.push(table.map_err(|(line, cause)| {
                InputError::new(path, format!("table {}: {cause}", source.id)).at_line(line)
            })?);
        }
        self.catalogue.blocks.extend((!block.tables.is_empty()).then_some(block));
        Ok(())
    }

    /// An error is a line and a cause.
    fn table(
        &mut self,
        source: &Source,
        line: u64,
        panel: &Panel,
        block: &Block,
        builtin: Option<&Table>,
    ) -> Result<Table, (u64, String)> {
        let title = source.title.as_ref().unwrap_or(&block.title);
        let rows::Rows { rows, per_channel } =
            rows::of(source, title).map_err(|cause| (line, cause))?;
        let header = source.header.as_ref().ok_or((line, "the table has no header".to_owned()))?;
        let header = Header::new(header, &rows.iter().map(|row| &row.cells).collect::<Vec<_>>());

        let mut metrics = Vec::new();
        for row in &rows {
            let fail = |cause| (row.line, format!("metric {:?}: {cause}", row.name));
            let description = panel
                .metrics_description
                .as_ref()
                .and_then(|texts| texts.get(&row.name)?.as_deref());
            let mut metric =
                metric::from_row(&row.name, &row.cells, &header, description).map_err(fail)?;
            self.catalogue.check(&metric).map_err(|error| fail(error.to_string()))?;
            // A table over channels has one metric, whose name is only the table's title.
            let twin = builtin.filter(|table| table.per_channel == per_channel).and_then(|table| {
                table.metrics.iter().find(|twin| {
                    twin.name.eq_ignore_ascii_case(&row.name) || (per_channel && rows.len() == 1)
                })
            });
            self.identify(&mut metric, &block.alias, twin.map(Arc::as_ref));
            metrics.push(Arc::new(metric));
        }
        Ok(Table {
            number: source.id % 100,
            title: title.clone(),
            columns: header.printed(),
            per_channel,
            metrics,
        })
    }

    /// Gives the metric an id and hardware blocks: those of its built-in twin, if it has one.
    fn identify(&mut self, metric: &mut Metric, block_alias: &str, twin: Option<&Metric>) {
        let wanted = match twin {
            Some(twin) => {
                metric.hardware.clone_from(&twin.hardware);
                metric.excess.clone_from(&twin.excess);
                // rocprof-compute labels bytes per nanosecond "Gbps".
                if matches!((metric.unit.as_str(), twin.unit.as_str()), ("", _) | ("Gbps", "GB/s"))
                {
                    metric.unit.clone_from(&twin.unit);
                }
                twin.id.clone()
            }
            None => {
                let counters = self.catalogue.counters_of(metric);
                let blocks: BTreeSet<_> =
                    counters.iter().filter_map(|name| counter::block_of(name)).collect();
                metric.hardware = blocks.into_iter().map(str::to_owned).collect();
                format!("{block_alias}.{}", spelling::slug(&metric.name))
            }
        };
        // Comparisons go by id, so a new metric must not take that of an unrelated built-in one.
        let mut builtin =
            self.builtin.iter().flat_map(|block| &block.tables).flat_map(|table| &table.metrics);
        let is_reserved = twin.is_none() && builtin.any(|other| other.id == wanted);
        let mut candidates = (!is_reserved)
            .then(|| wanted.clone())
            .into_iter()
            .chain((2..).map(|count| format!("{wanted}_{count}")));
        metric.id = candidates.find(|id| self.ids.insert(id.clone())).unwrap_or_default();
    }
}
