//! The checks of `builtin:integrity` that are made on the model, as the summary makes them.

use gfxprof_base::Progress;
use gfxprof_import::Trace;
use gfxprof_report::Status;
use gfxprof_summary::Integrity;
use gfxprof_validate::builtin::PREFIX;
use gfxprof_validate::{Check, Kind, TableRule};

/// Those of the parts that `rules` has. The trace is read only if there are some.
pub(super) fn checks(trace: &Trace, rules: &[TableRule]) -> Vec<Check> {
    let source = |part: &str| format!("{PREFIX}integrity/{part}");
    let mut parts = vec!["references", "times", "launches"];
    parts.retain(|part| rules.iter().any(|rule| rule.source == source(part)));
    let Some(&first) = parts.first() else { return Vec::new() };
    let outcomes = match Integrity::of(trace, &Progress::default()) {
        Ok(found) => vec![
            ("references", "every record can be read", found.bad_records),
            ("times", "no event lasts impossibly long", found.impossible_times),
            ("times", "all kinds of events lie on one clock", found.other_clocks),
            ("launches", "no kernel starts before the call that launched it", found.early_kernels),
            ("launches", "no launch has lost its kernels", found.lost_kernels),
        ],
        Err(error) => vec![(first, "its events can be read", Some(error.to_string()))],
    };
    let check = |(part, description, message): (&str, &str, Option<String>)| Check {
        kind: Kind::Query,
        status: if message.is_some() { Status::Failed } else { Status::Passed },
        table: "events".to_owned(),
        description: description.to_owned(),
        message,
        query: None,
        comparison: None,
        expected: Default::default(),
        actual: Default::default(),
        rules: source(part),
        line: None,
    };
    outcomes.into_iter().filter(|(part, ..)| parts.contains(part)).map(check).collect()
}
