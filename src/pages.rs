//! From the arguments of `view` and `analyze --gui` to the pages of a site.

use std::path::PathBuf;
use std::slice;

use anyhow::{Result, ensure};
use gfxprof_engine::counters::Explorer;
use gfxprof_engine::{Need, Run, Shown, Viewing};
use gfxprof_model::{Selection, Window};
use gfxprof_web::{Input, Site, Start, TracePages, WorkloadPages};

use crate::args::{Output, RankArgs, RunArgs, SelectionArgs, UsageError, WorkloadArgs};
use crate::console;

pub struct Pages<'a> {
    pub paths: &'a [PathBuf],
    pub runs: &'a RunArgs,
    pub selection: &'a SelectionArgs,
    pub ranks: &'a RankArgs,
    pub workload: &'a WorkloadArgs,
    pub start: Start,
    /// `None` to show counters alone.
    pub window: Option<Window>,
}

impl Pages<'_> {
    /// Reads the runs that the site opens on, so that a bad file or filter fails before the server starts.
    pub fn site(&self) -> Result<Site<'_>> {
        let paths = |(index, path)| {
            self.runs.paths_of_input(slice::from_ref(path), index, self.paths.len())
        };
        let only = if self.window.is_some() { None } else { Some(Need::Counters) };
        let viewing = Viewing::open(self.paths.iter().enumerate().map(paths).collect(), only)?;
        let site = Site::new(self.inputs(viewing.shown(None)?)?);
        Ok(site.with_runs(viewing.choices(), move |number| {
            let shown = viewing.shown(Some(number)).map_err(anyhow::Error::from);
            shown.and_then(|shown| self.inputs(shown)).map_err(|error| format!("{error:#}"))
        }))
    }

    fn inputs(&self, shown: Vec<Shown>) -> Result<Vec<Input>> {
        let refusal =
            "--shard cannot serve a timeline, which needs every event; use it with summary";
        let has_counters = shown.iter().any(|shown| shown.need == Need::Counters);
        ensure!(has_counters || self.ranks.shard.shards().is_none(), UsageError(refusal.into()));
        let input = |Shown { need, mut runs, title, number }| {
            runs.iter().for_each(|run: &Run| console::notices(&run.notices));
            let input = match need {
                Need::Counters => self.counters(runs, title)?,
                Need::Timeline => self.timeline(runs.remove(0), title)?,
            };
            Ok(input.of_run(number))
        };
        shown.into_iter().map(input).collect()
    }

    /// All workloads and jobs are one input, so that they can be compared.
    fn counters(&self, runs: Vec<Run>, title: String) -> Result<Input> {
        let start = Start { normalization: self.workload.normalization, ..self.start.clone() };
        let inputs = self.workload.open_all(runs, self.selection, self.ranks)?;
        let runs = self.ranks.shard.drive(|driver| {
            Explorer::open_all(inputs, &start.blocks, start.normalization, driver)
        })?;
        let runs = runs.ok_or(UsageError(
            "a page is made by one process; run this without srun or mpirun".into(),
        ))?;
        Ok(WorkloadPages::new(runs, start).into_input(title)?)
    }

    fn timeline(&self, run: Run, title: String) -> Result<Input> {
        let window = self.window.clone().unwrap_or_default();
        let selection =
            Selection { window, ranks: self.ranks.filter(), ..self.selection.for_input(0, 1)? };
        Ok(console::with_progress(|progress| TracePages::open(run, selection, progress))?
            .into_input(title))
    }
}

pub fn save(site: &Site, output: &Output) -> Result<()> {
    let page = site.save()?;
    Ok(output.write_with(|out| page.write(out))?)
}
