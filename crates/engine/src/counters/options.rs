//! Decides what a report holds.

use std::slice;

use gfxprof_counters::present::{Contents, RooflineChoice, TimeUnit};
use gfxprof_metrics::{Catalogue, Normalization, block};

const TOP_ROWS: usize = 10;
const TOP_FINDINGS: usize = 5;

/// Where a report goes, which decides how much it holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Medium {
    /// Someone reads it as it is printed.
    Screen,
    /// It is kept or parsed.
    #[default]
    File,
    /// It holds every dispatch, and the metrics of every kernel.
    Database,
    /// It is only the roofline's picture.
    Roofline,
}

#[derive(Clone, Debug, Default)]
pub struct ReportOptions {
    pub medium: Medium,
    /// As `-b` takes them. None means an overview on a screen, and everything elsewhere.
    pub blocks: Vec<String>,
    pub normalization: Normalization,
    /// Gives the metrics of each kernel as well.
    pub per_kernel: bool,
    /// Lists every kernel and dispatch, and no metrics.
    pub list_stats: bool,
    /// How many kernels, dispatches and findings to list.
    pub most_rows: Option<usize>,
    pub time_unit: TimeUnit,
    pub roofline: RooflineChoice,
}

/// Which metrics a report shows.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Coverage {
    /// What these selectors name, or everything.
    Chosen(Vec<String>),
    /// Top kernels and speed-of-light.
    Overview,
    /// Stands in for an overview that would be nearly empty: whatever has a value.
    Computable,
}

impl Coverage {
    pub fn blocks(&self, catalogue: &Catalogue) -> Vec<String> {
        match self {
            Self::Chosen(blocks) => blocks.clone(),
            Self::Overview => vec![catalogue.family().roles().speed_of_light.to_string()],
            Self::Computable => Vec::new(),
        }
    }

    fn hints(&self) -> Vec<(String, String)> {
        let blocks = match self {
            Self::Chosen(_) => return Vec::new(),
            Self::Overview => {
                ("-b all, -b memchart", "every block, or some; --list-metrics names them")
            }
            Self::Computable => {
                ("-b all, -b counters", "the metrics without a value too, or the raw counters")
            }
        };
        let kernels = ("-k RANK, --per-kernel", "one kernel, or each in turn");
        let explain = ("gfxprof explain NAME", "what a metric means and how it is computed");
        [kernels, blocks, explain].map(|(flag, effect)| (flag.into(), effect.into())).into()
    }
}

impl ReportOptions {
    pub(super) fn coverage(&self, catalogue: &Catalogue) -> Coverage {
        let only = |block: u32| Coverage::Chosen(vec![block.to_string()]);
        let is_overview = self.blocks.is_empty() && self.medium == Medium::Screen;
        if self.list_stats {
            only(block::TOP_STATS)
        } else if self.medium == Medium::Roofline || is_overview && self.narrows_roofline() {
            only(catalogue.family().roles().roofline)
        } else if is_overview {
            Coverage::Overview
        } else {
            Coverage::Chosen(self.blocks.clone())
        }
    }

    /// How many kernels get metrics of their own.
    pub(super) fn kernels_apart(&self) -> usize {
        match self.medium {
            Medium::Database => usize::MAX,
            _ if !self.per_kernel => 0,
            Medium::Screen => self.rows(),
            Medium::File | Medium::Roofline => usize::MAX,
        }
    }

    pub(super) fn listed_dispatches(&self) -> usize {
        if self.medium == Medium::Database { usize::MAX } else { self.rows() }
    }

    fn rows(&self) -> usize {
        if self.list_stats { usize::MAX } else { self.most_rows.unwrap_or(TOP_ROWS) }
    }

    fn narrows_roofline(&self) -> bool {
        self.roofline.data_type.is_some() || !self.roofline.levels.is_empty()
    }

    pub(super) fn contents(&self, coverage: &Coverage, catalogue: &Catalogue) -> Contents {
        let shows = |number| {
            let Coverage::Chosen(blocks) = coverage else { return false };
            let names = |selector| {
                catalogue
                    .choose(slice::from_ref(selector))
                    .is_ok_and(|chosen| chosen.has_block(number))
            };
            blocks.is_empty() || blocks.iter().any(names)
        };
        let (brief, is_screen) =
            (!matches!(coverage, Coverage::Chosen(_)), self.medium == Medium::Screen);
        let has_kernels = brief || shows(block::TOP_STATS);
        let (kernels, findings) = if self.list_stats {
            (usize::MAX, 0)
        } else if is_screen {
            (self.rows(), self.most_rows.unwrap_or(TOP_FINDINGS))
        } else {
            (self.most_rows.unwrap_or(usize::MAX), usize::MAX)
        };
        Contents {
            time_unit: self.time_unit,
            kernels: if has_kernels { kernels } else { 0 },
            findings: if has_kernels { findings } else { 0 },
            dispatches: if shows(block::TOP_STATS) { self.rows() } else { 0 },
            dispatch_list: self.list_stats,
            system: shows(block::SYSTEM_INFO),
            roofline: (shows(catalogue.family().roles().roofline) || self.narrows_roofline())
                .then(|| self.roofline.clone()),
            notices: !is_screen,
            brief,
            hints: coverage.hints(),
        }
    }
}
