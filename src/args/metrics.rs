//! Which metrics a profile is for.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use gfxprof_metrics::plan::MetricSet;
use gfxprof_metrics::{Catalogue, Row};

use super::workload::catalogue_for;

#[derive(Args)]
#[command(next_help_heading = "Metrics (by default, all)")]
pub struct MetricArgs {
    /// Blocks, tables or metrics by number (16, 16.1.3), alias (vl1d), id (vl1d.coalescing) or hardware block (TCP)
    #[arg(short = 'b', long = "block", value_name = "BLOCK", num_args = 1.., group = "metrics")]
    blocks: Vec<String>,

    /// A named selection; triage finds each kernel's limiter in three passes
    #[arg(long, value_name = "SET", group = "metrics", value_parser = set_parser())]
    set: Option<MetricSet>,

    /// Only what the roofline needs
    #[arg(long, group = "metrics")]
    roof_only: bool,

    /// Lists the sets
    #[arg(long)]
    pub list_sets: bool,

    /// Your own panels, in rocprof-compute's YAML
    #[arg(long, value_name = "DIR")]
    config_dir: Option<PathBuf>,
}

fn set_parser() -> impl TypedValueParser<Value = MetricSet> {
    PossibleValuesParser::new(MetricSet::all().map(|set| set.name))
        .try_map(|name| MetricSet::named(&name).ok_or("no such set"))
}

impl MetricArgs {
    pub fn choose(&self, arch: &str) -> Result<(Catalogue, Vec<Row>)> {
        let catalogue = catalogue_for(arch, self.config_dir.as_deref())?;
        let rows = match self.set {
            Some(set) => set.rows(&catalogue),
            None => catalogue.choose(&self.selectors(&catalogue))?.rows,
        };
        Ok((catalogue, rows))
    }

    /// The choice as `-b` would spell it; empty for all metrics.
    pub fn selectors(&self, catalogue: &Catalogue) -> Vec<String> {
        match self.set {
            Some(set) => set.ids().map(str::to_owned).collect(),
            None if self.roof_only => vec![catalogue.family().roles().roofline.to_string()],
            None => self.blocks.clone(),
        }
    }

    /// Whether the metrics are set against measured ceilings.
    pub fn wants_roofline(&self, catalogue: &Catalogue, rows: &[Row]) -> bool {
        let by_hardware = |row: &Row| {
            row.metric
                .hardware
                .iter()
                .any(|own| self.blocks.iter().any(|block| block.eq_ignore_ascii_case(own)))
        };
        rows.iter().any(|row| row.block == catalogue.family().roles().roofline && !by_hardware(row))
    }
}
