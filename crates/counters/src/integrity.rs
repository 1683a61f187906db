//! The checks of a run's counters, for a gate.

use gfxprof_base::{Notice, NoticeCode, Progress};
use gfxprof_import::Run;
use gfxprof_metrics::block;

use crate::job::Job;
use crate::{OpenOptions, Result};

const CHECKS: [NoticeCode; 4] = [
    NoticeCode::ImpossibleTime,
    NoticeCode::TimeCorrected,
    NoticeCode::ValueCorrected,
    NoticeCode::ZeroCounters,
];

/// What `analyze` would say of the checks that fail, in any rank of a run with counters.
pub fn failed_checks(run: &Run, progress: &Progress) -> Result<Vec<Notice>> {
    let job = Job::new(run, &OpenOptions::default());
    let mut failed = Vec::new();
    progress.begin("Checking counters", job.ranks.len() as u64);
    for input in &job.ranks {
        let workload = job.read(input.rank, &[block::TOP_STATS.to_string()])?;
        for mut notice in workload.notices.into_iter().filter(|own| CHECKS.contains(&own.code)) {
            if job.ranks.len() > 1 {
                notice.message.insert_str(0, &format!("rank {}: ", input.rank));
            }
            failed.push(notice);
        }
        progress.advance(1);
    }
    Ok(failed)
}
