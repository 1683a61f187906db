//! Where the page opens, from the flags of `analyze`.

use gfxprof_counters::present::RooflineChoice;
use gfxprof_metrics::block::{RAW_COUNTERS, SYSTEM_INFO};
use gfxprof_metrics::{Block, Catalogue, ChoiceError, Normalization, Row, Table};

use crate::Parameters;

/// Thousands of raw counters are computed in parts of this many.
pub const PART_ROWS: usize = 100;

#[derive(Clone, Default)]
pub struct Start {
    pub normalization: Normalization,
    /// As `-b` takes them.
    pub blocks: Vec<String>,
    pub roofline: RooflineChoice,
}

/// An entry of the Blocks tab.
pub(super) struct Listed {
    /// As `-b` takes it.
    pub selector: String,
    pub title: String,
    /// Each with its block.
    pub tables: Vec<(u32, Table)>,
}

impl Listed {
    fn of(block: &Block) -> Self {
        let tables = block.tables.iter().map(|table| {
            let title = if table.title.is_empty() { &block.title } else { &table.title };
            (block.number, Table { title: title.clone(), ..table.clone() })
        });
        let (selector, title) = (block.number.to_string(), block.title.clone());
        Self { selector, title, tables: tables.collect() }
    }

    /// Whether it is one long table, which is computed as it comes into sight.
    pub fn is_in_parts(&self) -> bool {
        matches!(&self.tables[..], [(RAW_COUNTERS, _)]) && self.rows() > PART_ROWS
    }

    /// Those that are not per channel.
    pub fn rows(&self) -> usize {
        let plain = self.tables.iter().filter(|(_, table)| !table.per_channel);
        plain.map(|(_, table)| table.metrics.len()).sum()
    }
}

impl Start {
    pub(super) fn unit(&self) -> Parameters {
        let is_chosen = self.normalization != Normalization::default();
        is_chosen.then(|| ("unit".into(), self.normalization.to_string())).into_iter().collect()
    }

    pub(super) fn levels(&self) -> Parameters {
        self.roofline.levels.iter().map(|level| ("level".into(), level.label().into())).collect()
    }

    pub(super) fn parameters(&self, catalogue: &Catalogue) -> Result<Parameters, ChoiceError> {
        let chosen = catalogue.choose(&self.blocks)?;
        let data_type = self.roofline.data_type.map(|data_type| data_type.label().to_owned());
        let narrows_roofline = data_type.is_some() || !self.roofline.levels.is_empty();
        let roles = catalogue.family().roles();
        let (tab, block) = match (self.own_block(catalogue), chosen.rows.first()) {
            _ if self.blocks.is_empty() => (narrows_roofline.then_some("roofline"), None),
            (Some(own), _) => (Some("blocks"), Some(own.selector)),
            (_, Some(row)) if row.block == roles.memory_chart => (Some("memory"), None),
            (_, Some(row)) if row.block == roles.roofline => (Some("roofline"), None),
            (_, Some(row)) => (Some("blocks"), Some(row.block.to_string())),
            _ if chosen.names_block(SYSTEM_INFO) => (Some("blocks"), Some(SYSTEM_INFO.to_string())),
            _ => (Some("overview"), None),
        };
        let given = [("tab", tab.map(String::from)), ("block", block), ("type", data_type)];
        let given = given.into_iter().filter_map(|(name, value)| Some((name.into(), value?)));
        Ok(given.chain(self.unit()).chain(self.levels()).collect())
    }

    /// The catalogue's blocks, and then what `-b` chose.
    pub(super) fn listed(&self, catalogue: &Catalogue) -> Vec<Listed> {
        catalogue.blocks.iter().map(Listed::of).chain(self.own_block(catalogue)).collect()
    }

    /// The rows that `-b` chooses, unless they are all, none or one whole block.
    fn own_block(&self, catalogue: &Catalogue) -> Option<Listed> {
        let rows = catalogue.choose(&self.blocks).ok()?.rows;
        let (first, last) = (rows.first()?.block, rows.last()?.block);
        let is_whole_block = first == last
            && catalogue.rows().filter(|row| row.block == first).count() == rows.len();
        let selector = self.blocks.join(",");
        let is_all = selector.split(',').any(|each| each.eq_ignore_ascii_case("all"));
        if self.blocks.is_empty() || is_all || is_whole_block {
            return None;
        }
        let keep_chosen = |(block, mut table): (u32, Table)| {
            let is_own = |row: &&Row| (row.block, row.table) == (block, table.number);
            table.metrics = rows.iter().filter(is_own).map(|row| row.metric.clone()).collect();
            (!table.metrics.is_empty()).then_some((block, table))
        };
        let tables = catalogue.blocks.iter().flat_map(|block| Listed::of(block).tables);
        let title = format!("Chosen: {}", self.blocks.join(", "));
        Some(Listed { selector, title, tables: tables.filter_map(keep_chosen).collect() })
    }
}
