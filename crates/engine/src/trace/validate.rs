//! Runs rules on each rank of each run.

use std::path::{Path, PathBuf};
use std::time::Duration;

use gfxprof_base::{InputError, Notice, Progress, threads};
use gfxprof_import::{Need, Result, Run, Trace};
use gfxprof_model::{IdSet, Selection};
use gfxprof_sql::{Needs, TraceDatabase};
use gfxprof_validate::builtin::PREFIX;
use gfxprof_validate::{
    Check, RuleFile, RunVerdict, Settings, TableRule, Target, Verdict, default_time_limit, evaluate,
};

use super::integrity;
use super::job::Job;
use crate::shards::Member;
use crate::{Driver, Paths};

pub struct Validator<'a> {
    pub rules: &'a [TableRule],
    /// Its time limit and threads are set for each database.
    pub settings: Settings,
    /// For one query. By default it follows the database's size.
    pub time_limit: Option<Duration>,
    pub ranks: Option<IdSet>,
    /// Hears of doubts about the data as they come.
    pub notify: &'a (dyn Fn(&[Notice]) + Sync),
}

/// The checks of each of a rank's traces, with the place of its first file among the rank's.
type Checked = Vec<(usize, Vec<Check>)>;

fn unreadable(path: &Path, cause: impl ToString) -> Verdict {
    Verdict { database: path.display().to_string(), rank: None, checks: Err(cause.to_string()) }
}

impl Validator<'_> {
    /// A verdict for each trace, and one for whatever could not be read. `None` unless the driver is whole.
    pub fn validate(&self, paths: &Paths, driver: &Driver) -> Result<Option<Vec<RunVerdict>>> {
        let mut verdicts = Vec::new();
        let runs = match paths.open_all(None) {
            Err(gfxprof_import::Error::Input(_)) => {
                // One bad path stops no other.
                let mut good = Paths { paths: Vec::new(), ..paths.clone() };
                for path in &paths.paths {
                    match gfxprof_import::Found::open(path) {
                        Ok(_) => good.paths.push(path.clone()),
                        Err(error) => verdicts.push(unreadable(path, error).in_run(None)),
                    }
                }
                if good.paths.is_empty() { Vec::new() } else { good.open_all(None)? }
            }
            runs => runs?,
        };
        let mut folders: Vec<&InputError> = runs.iter().flat_map(|run| &run.unreadable).collect();
        folders.sort_by_key(|error| &error.path);
        folders.dedup_by_key(|error| &error.path);
        verdicts
            .extend(folders.into_iter().map(|error| unreadable(&error.path, error).in_run(None)));
        for run in &runs {
            let name = (runs.len() > 1).then(|| {
                if run.name.is_empty() { run.path.display().to_string() } else { run.name.clone() }
            });
            let own = self.check_run(run, &paths.paths, runs.len() == 1, driver)?;
            verdicts.extend(own.into_iter().map(|verdict| verdict.in_run(name.clone())));
        }
        Ok((driver.is_whole() || runs.is_empty()).then_some(verdicts))
    }

    fn check_run(
        &self,
        run: &Run,
        given: &[PathBuf],
        is_only_run: bool,
        driver: &Driver,
    ) -> Result<Vec<Verdict>> {
        let trace = run.trace_of_all_passes();
        let job = Job::new(&trace, &Selection::of_ranks(self.ranks.clone()), driver)?;
        (self.notify)(&run.notices);
        (self.notify)(job.notice.as_slice());
        // A trace goes by the path that the user gave, if that names it alone.
        let title = |file: &Path| match given {
            [only] if is_only_run && trace.is_alone() => only.display().to_string(),
            _ => file.display().to_string(),
        };
        let mut verdicts = Vec::new();
        let take = |member: &Member, checked: Result<Checked, String>| {
            let rank = (!trace.is_alone() && trace.has_several_ranks()).then_some(member.rank);
            let verdict = |file: &Path, checks| Verdict { database: title(file), rank, checks };
            match checked {
                Ok(units) => verdicts.extend(
                    units.into_iter().map(|(at, checks)| verdict(&member.files[at], Ok(checks))),
                ),
                Err(cause) => verdicts.push(verdict(&member.path, Err(cause))),
            }
        };
        let settings =
            Settings { threads: threads().div_ceil(job.members.len()), ..self.settings.clone() };
        let (needs, Settings { lacking, evidence, categories_to_skip, .. }) =
            (self.needs(), &settings);
        let sources =
            Vec::from_iter(self.rules.iter().map(|rule| rule.source.strip_prefix(PREFIX)));
        let key = (
            "validate",
            self.rules,
            sources,
            lacking,
            evidence,
            categories_to_skip,
            self.time_limit,
        );
        job.reduce(driver, key, |rank, _| self.check_rank(rank, &needs, &settings), take)?;
        if driver.is_whole()
            && self.ranks.is_none()
            && let Some(checks) =
                verdicts.iter_mut().find_map(|verdict| verdict.checks.as_mut().ok())
        {
            checks.extend(integrity::of_counters(run, self.rules));
        }
        Ok(verdicts)
    }

    fn check_rank(&self, rank: &Trace, needs: &Needs, settings: &Settings) -> Result<Checked> {
        if rank.units.len() == 1 {
            return Ok(vec![(0, self.check_unit(rank, needs, settings)?)]);
        }
        let (mut checked, mut at) = (Vec::new(), 0);
        for (index, unit) in rank.units.iter().enumerate() {
            let one = rank.part([index]);
            checked.push((at, self.check_unit(&one, needs, settings)?));
            at += unit.files().len();
            rank.dictionary.add_notices(one.dictionary.notices());
        }
        Ok(checked)
    }

    fn check_unit(&self, trace: &Trace, needs: &Needs, settings: &Settings) -> Result<Vec<Check>> {
        let database = TraceDatabase::open(trace, needs, &Progress::default())?;
        (self.notify)(&trace.dictionary.notices());
        let time_limit = self.time_limit.unwrap_or_else(|| default_time_limit(database.bytes()));
        let connect = || database.connect_as_it_is().map_err(|error| error.cause);
        let mut checks =
            evaluate(self.rules, &Settings { time_limit, ..settings.clone() }, &connect)
                .map_err(|cause| InputError::new(trace.units[0].files()[0], cause))?;
        checks.extend(integrity::of_events(trace, self.rules));
        Ok(checks)
    }

    /// The tables that the rules read.
    fn needs(&self) -> Needs {
        let sql = |rule: &TableRule| {
            let table = rule.target.label();
            let queries =
                Vec::from_iter(rule.validation_queries.iter().map(|query| query.sql_for(&table)));
            format!("{table} {} ", queries.join(" "))
        };
        let needs = Needs::of(&String::from_iter(self.rules.iter().map(sql)));
        let has_prefixes =
            self.rules.iter().any(|rule| matches!(rule.target, Target::NamePrefix(_)));
        if has_prefixes { needs.and_every_table() } else { needs }
    }
}

/// Rules that the first trace of a run that is known to be good passes.
pub fn starting_rules(
    paths: &Paths,
    time_limit: Option<Duration>,
) -> Result<(RuleFile, Vec<Notice>)> {
    let run = paths.open(Need::Timeline)?;
    let trace = run.trace().part([0]);
    let good = TraceDatabase::open(&trace, &Needs::every_table(), &Progress::default())?;
    let time_limit = time_limit.unwrap_or_else(|| default_time_limit(good.bytes()));
    let rules = gfxprof_validate::starting_rules(good.connect_as_it_is()?, time_limit);
    let rules = rules.map_err(|cause| InputError::new(&run.path, cause))?;
    Ok((rules, [run.notices.clone(), trace.dictionary.notices()].concat()))
}
