//! `memory_chart.toml`: the boxes and links from which the terminal and the browser draw the memory hierarchy.

use serde::{Deserialize, Serialize};

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct MemoryChart {
    /// Which of its figures are in cycles, for the caption.
    pub in_cycles: String,
    /// From the compute units to memory. Layers of boxes and of links take turns.
    #[serde(rename(deserialize = "layer"))]
    layers: Vec<Layer>,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Layer {
    #[serde(rename(deserialize = "part"))]
    parts: Vec<ChartPart>,
}

/// A box, or without a title the link between two.
#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ChartPart {
    pub title: Option<String>,
    /// The first of its lanes.
    pub lane: usize,
    /// A list for each of its lanes.
    pub entries: Vec<Vec<ChartEntry>>,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ChartEntry {
    pub label: String,
    /// The name of the row that it shows. Users' panels share names with the catalogue, but not always ids.
    pub metric: String,
    /// Which way the data goes on a link.
    pub flow: Option<Flow>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Flow {
    /// Toward the compute units.
    In,
    Out,
    Both,
}

impl MemoryChart {
    pub fn layers(&self) -> impl Iterator<Item = &[ChartPart]> {
        self.layers.iter().map(|layer| layer.parts.as_slice())
    }

    pub fn entries(&self) -> impl Iterator<Item = &ChartEntry> {
        self.layers().flatten().flat_map(|part| part.entries.iter().flatten())
    }
}
