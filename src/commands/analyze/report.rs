//! Decides what a report holds, and writes it.

use std::io::Write;
use std::slice;

use anyhow::{Result, anyhow, ensure};
use gfxprof_counters::present::{
    AnalysisReport, Contents, RooflineChoice, roofline_svg, write_database,
};
use gfxprof_counters::{Analysis, Request};
use gfxprof_metrics::{Catalogue, Reason, block};
use gfxprof_model::Selection;

use super::inputs::{self, Loaded};
use super::{AnalyzeArgs, parquet};
use crate::args::{Format, Output, UsageError};
use crate::console;

const TOP_ROWS: usize = 10;
const TOP_FINDINGS: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    /// What `-b` names, or everything.
    Chosen,
    /// Top kernels and speed-of-light.
    Overview,
    /// Stands in for an overview that would be nearly empty: whatever has a value.
    Computable,
}

impl AnalyzeArgs {
    pub(super) fn report(&self, selections: &[Selection], output: &Output) -> Result<()> {
        let only_roofline = self.blocks.is_empty() && self.narrows_roofline() && output.is_screen();
        let (blocks, scope) = if self.list_stats {
            (vec![block::TOP_STATS.to_string()], Scope::Chosen)
        } else if only_roofline || output.format() == Format::Svg {
            (vec![block::ROOFLINE.to_string()], Scope::Chosen)
        } else if self.blocks.is_empty() && output.is_screen() {
            (vec![block::SPEED_OF_LIGHT.to_string()], Scope::Overview)
        } else {
            (self.blocks.clone(), Scope::Chosen)
        };
        self.report_on(&blocks, scope, selections, output)
    }

    fn report_on(
        &self,
        blocks: &[String],
        scope: Scope,
        selections: &[Selection],
        output: &Output,
    ) -> Result<()> {
        let instead = || self.report_on(&[], Scope::Computable, selections, output);
        let (paths, places) = inputs::distinct(&self.paths);
        let mut opened = self.open_all(&paths)?;
        if scope == Scope::Overview && !opened.iter().any(|one| one.has(&blocks[0])) {
            return instead();
        }
        let is_database = output.format() == Format::Db;
        let per_kernel = match (self.per_kernel || is_database, output.is_screen()) {
            (false, _) => 0,
            (true, true) => self.most_rows(),
            (true, false) => usize::MAX,
        };
        if per_kernel > 0 {
            opened.iter_mut().for_each(|one| one.source.expect_per_kernel());
        }
        let loaded = inputs::read(opened, blocks)?;
        let listed = if is_database { usize::MAX } else { self.most_rows() };
        let mut runs = Vec::new();
        for (&place, selection) in places.iter().zip(selections) {
            let request = Request {
                selection: match loaded[place].job() {
                    Some(_) => selection.with_ranks(self.ranks.filter()),
                    None => selection.clone(),
                },
                blocks: loaded[place].blocks.clone(),
                normalization: self.workload.normalization,
                per_kernel,
                spread: places.len() > 1,
                listed,
                only_computed: scope == Scope::Computable,
            };
            runs.extend(self.analyze(&loaded[place].input, request)?);
        }
        // A task does its share of every job before it stops.
        if runs.len() < places.len() {
            return Ok(());
        }
        if scope == Scope::Overview && runs.iter().all(mostly_uncollected) {
            return instead();
        }

        let mut contents = self.contents(blocks, scope, loaded[0].catalogue(), output);
        if self.per_kernel && runs.iter().any(|run| run.kernels.len() > per_kernel) {
            let effect = format!("the metrics of more than {per_kernel} kernels");
            contents.hints.push(("--max-stat-num N".into(), effect));
        }
        self.write(&AnalysisReport { runs, contents }, &loaded[0], output)
    }

    fn most_rows(&self) -> usize {
        if self.list_stats { usize::MAX } else { self.max_stat_num.unwrap_or(TOP_ROWS) }
    }

    fn narrows_roofline(&self) -> bool {
        self.roofline_data_type.is_some() || !self.levels.is_empty()
    }

    pub(super) fn roofline(&self) -> RooflineChoice {
        RooflineChoice { data_type: self.roofline_data_type, levels: self.levels.clone() }
    }

    fn contents(
        &self,
        blocks: &[String],
        scope: Scope,
        catalogue: &Catalogue,
        output: &Output,
    ) -> Contents {
        let brief = scope != Scope::Chosen;
        let shows = |number| {
            let names = |selector| {
                catalogue
                    .choose(slice::from_ref(selector))
                    .is_ok_and(|chosen| chosen.has_block(number))
            };
            !brief && (blocks.is_empty() || blocks.iter().any(names))
        };
        let has_kernels = brief || shows(block::TOP_STATS);
        let (kernels, findings) = match output.is_screen() {
            true => (self.most_rows(), self.max_stat_num.unwrap_or(TOP_FINDINGS)),
            false if self.list_stats => (usize::MAX, 0),
            false => (self.max_stat_num.unwrap_or(usize::MAX), usize::MAX),
        };
        Contents {
            time_unit: self.time_unit,
            kernels: if has_kernels { kernels } else { 0 },
            findings: if has_kernels && !self.list_stats { findings } else { 0 },
            dispatches: if shows(block::TOP_STATS) { self.most_rows() } else { 0 },
            dispatch_list: self.list_stats,
            system: shows(block::SYSTEM_INFO),
            roofline: (shows(block::ROOFLINE) || self.narrows_roofline()).then(|| self.roofline()),
            notices: !output.is_screen(),
            brief,
            hints: scope.hints(),
        }
    }

    /// `first` is what the first run was made from.
    fn write(&self, report: &AnalysisReport, first: &Loaded, output: &Output) -> Result<()> {
        console::notices(&report.notices());
        let run = &report.runs[0];
        match output.format() {
            Format::Svg => {
                ensure!(
                    report.runs.len() == 1,
                    UsageError("an SVG shows one workload; give one -p".into())
                );
                let svg = roofline_svg(run, &self.roofline()).map_err(|reason| anyhow!(reason))?;
                output.write_with(|out| out.write_all(svg.as_bytes()))
            }
            Format::Db => output.write_by_path(|draft| write_database(draft, &report.runs)),
            Format::Parquet => parquet::write(&output.folder()?, run, first),
            _ => output.write(report),
        }
    }
}

impl Scope {
    fn hints(self) -> Vec<(String, String)> {
        let blocks = match self {
            Self::Chosen => return Vec::new(),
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

fn mostly_uncollected(analysis: &Analysis) -> bool {
    let uncollected = analysis
        .metrics
        .iter()
        .filter(|metric| matches!(metric.main(), Err(Reason::NotCollected(_))));
    3 * uncollected.count() >= 2 * analysis.metrics.len()
}
