//! The checks of a recording against itself, as a gate.

use gfxprof_base::{NoticeCode, Progress};
use gfxprof_import::{Result, Trace};

use crate::Part;

/// What is wrong with a recording. Each is `None` if its check passes.
pub struct Integrity {
    pub bad_records: Option<String>,
    pub impossible_times: Option<String>,
    pub other_clocks: Option<String>,
    pub early_kernels: Option<String>,
    pub lost_kernels: Option<String>,
}

impl Integrity {
    pub fn of(trace: &Trace, progress: &Progress) -> Result<Self> {
        let part = Part::with_readings(trace, progress)?;
        let told = |code| {
            let notices = part.notices.iter().filter(|notice| notice.code == code);
            notices.map(|notice| notice.message.clone()).reduce(|all, next| all + "; " + &next)
        };
        let faults = &part.timing_faults;
        Ok(Self {
            bad_records: told(NoticeCode::RecordSkipped),
            impossible_times: told(NoticeCode::ImpossibleTime)
                .or_else(|| told(NoticeCode::TimeCorrected)),
            other_clocks: faults.other_clock.clone().or_else(|| faults.late_kernels()),
            early_kernels: faults.early_kernels(),
            lost_kernels: told(NoticeCode::KernelsLost),
        })
    }
}
