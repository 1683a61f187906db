//! The files of `blocks/`: the metrics of all of a family's architectures, as written.

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct BlockEntry {
    pub number: u32,
    pub alias: String,
    pub title: String,
    pub table: Vec<TableEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TableEntry {
    pub number: u32,
    pub title: String,
    pub layout: Layout,
    #[serde(default)]
    pub hardware: Vec<String>,
    #[serde(default)]
    pub per_channel: bool,
    pub metric: Vec<MetricEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct MetricEntry {
    pub id: String,
    pub name: String,
    /// The id of the row that defines this quantity.
    pub same: Option<String>,
    pub unit: Option<String>,
    pub about: Option<String>,
    pub formula: Option<String>,
    pub series: Option<Vec<(String, String)>>,
    pub peak: Option<String>,
    pub excess: Option<String>,
    /// The architectures of which `excess` is true; by default, all.
    pub excess_on: Option<Vec<String>>,
    pub hardware: Option<Vec<String>>,
    pub only: Option<Vec<String>>,
    #[serde(default)]
    pub except: Vec<String>,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Layout {
    Average,
    Peak,
    Range,
    Spread,
    Quartiles,
    Chart,
    Series,
}

impl Layout {
    pub fn columns(self) -> &'static [&'static str] {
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
