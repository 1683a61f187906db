//! Checks a workload against itself, whatever its format. What fails is mended from the files, or becomes absent.

mod durations;
mod registers;
mod subject;
mod zeros;

use gfxprof_base::Notice;

pub(crate) use subject::Subject;
pub(crate) use zeros::{Witnesses, doubt_counters};

impl Subject<'_> {
    /// `sdk_is_dated`: the registers were recorded by the ROCm release that the machine's facts name.
    pub fn check(mut self, sdk_is_dated: bool) -> Vec<Notice> {
        let mut notices = durations::check(&mut self);
        notices.extend(zeros::check(&mut self));
        notices.extend(registers::check(&mut self, sdk_is_dated));
        notices
    }
}
