//! Blocks, tables and metrics: what the built-in catalogue and users' panels both load into.

use std::sync::Arc;

use foldhash::HashMap;

use crate::family::Family;
use crate::formula::Formula;
use crate::unit::Unit;

/// The metrics of one architecture.
#[derive(Clone, Debug, Default)]
pub struct Catalogue {
    pub arch: String,
    /// In order of number.
    pub blocks: Vec<Block>,
    /// Shared terms, which formulas name as `$name`.
    pub terms: HashMap<String, Formula>,
}

impl Catalogue {
    /// Where its block roles, slots, sets and memory chart come from, even if its metrics are a user's.
    pub fn family(&self) -> &'static Family {
        Family::or_fallback(&self.arch)
    }
}

#[derive(Clone, Debug)]
pub struct Block {
    pub number: u32,
    pub alias: String,
    pub title: String,
    pub tables: Vec<Table>,
}

#[derive(Clone, Debug)]
pub struct Table {
    /// The number within the block: 1 for table 16.1.
    pub number: u32,
    pub title: String,
    /// The value columns that a printed table shows. Metrics may have more.
    pub columns: Vec<String>,
    /// The table's metrics are repeated for each L2 channel.
    pub per_channel: bool,
    pub metrics: Vec<Arc<Metric>>,
}

#[derive(Clone, Debug)]
pub struct Metric {
    pub id: String,
    pub name: String,
    pub unit: Unit,
    pub about: String,
    /// The hardware blocks that the metric reports on, such as `TCP`.
    pub hardware: Vec<String>,
    /// What `explain` shows.
    pub formula: Formula,
    /// One value a column, the main one first. A formula without an aggregate is averaged.
    pub cells: Vec<Cell>,
    /// Adds the columns `Peak` and `Pct of Peak`.
    pub peak: Option<Formula>,
    /// Why the metric can truly exceed its peak, or 100%.
    pub excess: Option<String>,
    /// Read this level counter's pass when it holds all the counters (`coll_level` in old panels).
    pub level: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Cell {
    pub column: Arc<str>,
    pub formula: Formula,
}
