//! Runs the rules on each rank's traces.

use std::collections::HashMap;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use gfxprof_base::{InputError, Progress, threads};
use gfxprof_collect::sysfs;
use gfxprof_import::{Job, Trace};
use gfxprof_ranks::Member;
use gfxprof_sql::{Needs, TraceDatabase};
use gfxprof_validate::{
    Check, GPU_METRICS, Settings, TableRule, Target, Validation, Verdict, evaluate,
};

use super::{Format, ValidateArgs, emit};
use crate::args::CHECK_FAILED;
use crate::console;

/// The checks of each of a rank's traces, with the place of its first file among the rank's.
type Checked = Result<Vec<(usize, Vec<Check>)>, String>;

fn needs(rules: &[TableRule]) -> Needs {
    let sql = |rule: &TableRule| {
        let table = rule.target.label();
        let queries =
            Vec::from_iter(rule.validation_queries.iter().map(|query| query.sql_for(&table)));
        format!("{table} {} ", queries.join(" "))
    };
    let needs = Needs::of(&String::from_iter(rules.iter().map(sql)));
    let has_prefixes = rules.iter().any(|rule| matches!(rule.target, Target::NamePrefix(_)));
    if has_prefixes { needs.and_every_table() } else { needs }
}

impl ValidateArgs {
    pub(super) fn validate(&self) -> Result<ExitCode> {
        let rules = self.rules()?;
        let (mut units, mut verdicts, mut given) = (Vec::new(), Vec::new(), HashMap::new());
        for path in &self.database {
            match Trace::open(std::slice::from_ref(path)) {
                Ok(found) => {
                    if let [only] = &found.units[..] {
                        given.insert(only.files()[0].to_owned(), path);
                    }
                    units.push(path.clone());
                }
                Err(error) => {
                    let (database, checks) = (path.display().to_string(), Err(error.to_string()));
                    verdicts.push(Verdict { database, rank: None, checks });
                }
            }
        }
        let trace =
            if units.is_empty() { Trace::of_units(Vec::new()) } else { Trace::open(&units)? };

        let take = |member: &Member, checked: Checked| {
            let rank = (!trace.is_alone()).then_some(member.rank);
            let mut add = |file: &Path, checks| {
                let database = given.get(file).map_or(file, |path| path).display().to_string();
                verdicts.push(Verdict { database, rank, checks });
            };
            match checked {
                Ok(units) => {
                    units.into_iter().for_each(|(at, checks)| add(&member.files[at], Ok(checks)))
                }
                Err(cause) => add(&member.path, Err(cause)),
            }
        };
        if !trace.units.is_empty() && !self.check_ranks(&trace, &rules, take)? {
            return Ok(ExitCode::SUCCESS);
        }

        let validation = Validation { verdicts };
        let unreadable: Vec<&String> = validation
            .verdicts
            .iter()
            .filter_map(|verdict| verdict.checks.as_ref().err())
            .collect();
        unreadable.iter().for_each(|cause| console::say(&format!("error: {cause}")));
        if let Some(file) = &self.junit {
            emit(Some(file), |mut out| validation.write_junit(&mut out))?;
        }
        emit(self.output.as_deref(), |mut out| match self.format {
            Format::Text => validation.write_text(&mut out, self.quiet),
            Format::Json => validation.write_json(&mut out),
            Format::Junit => validation.write_junit(&mut out),
        })?;
        Ok(match (unreadable.is_empty(), validation.passed()) {
            (false, _) => ExitCode::FAILURE,
            (_, false) => CHECK_FAILED.into(),
            _ => ExitCode::SUCCESS,
        })
    }

    /// Hands each rank's checks to `take`. Returns false if this process did only its share of the ranks.
    fn check_ranks(
        &self,
        trace: &Trace,
        rules: &[TableRule],
        mut take: impl FnMut(&Member, Checked) + Send,
    ) -> Result<bool> {
        let (ranks, shards) = (self.ranks.filter(), self.ranks.shards());
        let job = Job::of(trace, ranks.as_ref())?;
        console::notices(job.notice.as_slice());
        let settings = self.settings(threads().div_ceil(job.members.len()));
        let Settings { lacking, evidence, categories_to_skip, .. } = &settings;
        let key =
            format!("validate {:?}", (rules, lacking, evidence, categories_to_skip, self.timeout));
        let needs = needs(rules);
        let check_unit = |trace: &Trace| -> gfxprof_import::Result<_> {
            let database = TraceDatabase::open(trace, &needs, &Progress::default())?;
            console::notices(&trace.dictionary.notices());
            let settings = Settings { time_limit: self.time_limit(&database), ..settings.clone() };
            evaluate(rules, &settings, &|| database.connect_as_it_is().map_err(|error| error.cause))
                .map_err(|cause| InputError::new(trace.units[0].files()[0], cause).into())
        };
        let check = |trace: &Trace, _: &Progress| {
            if trace.units.len() == 1 {
                return Ok(vec![(0, check_unit(trace)?)]);
            }
            let (mut checked, mut at) = (Vec::new(), 0);
            for unit in &trace.units {
                let one = Trace::of_units(vec![unit.clone()]);
                checked.push((at, check_unit(&one)?));
                at += unit.files().len();
                for notice in one.dictionary.notices() {
                    trace.dictionary.notice(notice.code, notice.message);
                }
            }
            Ok(checked)
        };
        let filter = job.narrow_merged(ranks);
        let outcome = console::with_progress(|progress| {
            job.reduce((&key, shards.as_ref()), filter.as_ref(), progress, check, &mut take)
        })?;
        self.ranks.report(&outcome);
        Ok(outcome.is_whole())
    }

    fn settings(&self, threads: usize) -> Settings {
        let is_given = |metric: &&str| {
            self.gpu_metrics
                .iter()
                .any(|given| given == "all" || gfxprof_validate::implies(given, metric))
        };
        let (lacking, evidence) = match self.gpu_metrics.is_empty() {
            true => (
                sysfs::lacking_metrics(&sysfs::root()).unwrap_or_default(),
                "this machine's GPU does not expose",
            ),
            false => (
                GPU_METRICS.into_iter().filter(|metric| !is_given(metric)).collect(),
                "--gpu-metrics does not list",
            ),
        };
        Settings {
            lacking: lacking.into_iter().map(str::to_owned).collect(),
            evidence: evidence.to_owned(),
            categories_to_skip: self.gpu_category_to_skip.clone(),
            time_limit: Duration::ZERO,
            threads,
        }
    }
}
