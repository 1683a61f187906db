//! The checks of `builtin:integrity` that are made on the model, as `summary` and `analyze` make them.

use gfxprof_base::{NoticeCode, Progress};
use gfxprof_import::{Run, Trace};
use gfxprof_report::Status;
use gfxprof_summary::Integrity;
use gfxprof_validate::builtin::PREFIX;
use gfxprof_validate::{Check, Kind, TableRule};

const REFERENCES: &str = "references";
const TIMES: &str = "times";
const LAUNCHES: &str = "launches";

/// The part that a check belongs to, what it says, and why that is not so.
type Outcome = (&'static str, &'static str, Option<String>);

fn source(part: &str) -> String {
    format!("{PREFIX}integrity/{part}")
}

fn asks_for(rules: &[TableRule], part: &str) -> bool {
    rules.iter().any(|rule| rule.source == source(part))
}

/// The checks of the parts that `rules` has. The trace is read only if there are some.
pub(super) fn of_events(trace: &Trace, rules: &[TableRule]) -> Vec<Check> {
    let Some(first) = [REFERENCES, TIMES, LAUNCHES].into_iter().find(|part| asks_for(rules, part))
    else {
        return Vec::new();
    };
    let outcomes = match Integrity::of(trace, &Progress::default()) {
        Ok(found) => vec![
            (REFERENCES, "every record can be read", found.bad_records),
            (TIMES, "no event lasts impossibly long", found.impossible_times),
            (TIMES, "all kinds of events lie on one clock", found.other_clocks),
            (LAUNCHES, "no kernel starts before the call that launched it", found.early_kernels),
            (LAUNCHES, "no launch has lost its kernels", found.lost_kernels),
        ],
        Err(error) => vec![(first, "its events can be read", Some(error.to_string()))],
    };
    checks("events", outcomes, rules)
}

/// Likewise for the counters of all of a run's ranks and passes.
pub(super) fn of_counters(run: &Run, rules: &[TableRule]) -> Vec<Check> {
    if !run.has_counters() || !asks_for(rules, TIMES) && !asks_for(rules, LAUNCHES) {
        return Vec::new();
    }
    let failed = gfxprof_counters::failed_checks(run, &Progress::default());
    let told = |codes: &[NoticeCode]| match &failed {
        Ok(notices) => {
            let notices = notices.iter().filter(|notice| codes.contains(&notice.code));
            notices.map(|notice| notice.message.clone()).reduce(|all, next| all + "; " + &next)
        }
        Err(error) => Some(error.to_string()),
    };
    let times = told(&[NoticeCode::ImpossibleTime, NoticeCode::TimeCorrected]);
    let outcomes = vec![
        (TIMES, "durations agree with cycles and with other passes", times),
        (LAUNCHES, "every kernel that ran was counted", told(&[NoticeCode::ZeroCounters])),
    ];
    let mut checks = checks("counters", outcomes, rules);
    // Counters that cannot be analysed, as those of an unknown GPU, are no fault of the recording.
    if failed.is_err() {
        checks.iter_mut().for_each(|check| check.status = Status::Skipped);
    }
    checks
}

fn checks(subject: &str, outcomes: Vec<Outcome>, rules: &[TableRule]) -> Vec<Check> {
    let check = |(part, description, message): Outcome| Check {
        kind: Kind::Query,
        status: if message.is_some() { Status::Failed } else { Status::Passed },
        table: subject.to_owned(),
        description: description.to_owned(),
        message,
        query: None,
        comparison: None,
        expected: Default::default(),
        actual: Default::default(),
        rules: source(part),
        line: None,
    };
    outcomes.into_iter().filter(|(part, ..)| asks_for(rules, part)).map(check).collect()
}
