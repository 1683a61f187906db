//! The mistakes that profilers make with a GPU's sensors.

use std::path::Path;

use gfxprof_base::NoticeCode;
use gfxprof_model::{CounterId, Dictionary};

/// AMD SMI fills the field of a sensor that the GPU lacks with ones, and rocprofiler-systems records that as a reading.
const ALL_ONES: [f64; 3] = [u16::MAX as f64, u32::MAX as f64, u64::MAX as f64];
/// No reading in one of these units can be as high.
const BOUNDED_UNITS: [&str; 7] = ["%", "w", "watts", "°c", "deg c", "c", "mhz"];

#[derive(Clone, Copy)]
pub(super) struct Sensor {
    is_bounded: bool,
}

impl Sensor {
    pub fn with_unit(unit: &str) -> Self {
        Self { is_bounded: BOUNDED_UNITS.iter().any(|known| known.eq_ignore_ascii_case(unit)) }
    }

    #[inline]
    pub fn is_unavailable(self, value: f64) -> bool {
        self.is_bounded && Self::may_be_unavailable(value)
    }

    #[inline]
    pub fn may_be_unavailable(value: f64) -> bool {
        ALL_ONES.contains(&value)
    }

    #[cold]
    pub fn note_unavailable(path: &Path, counter: CounterId, dictionary: &Dictionary) {
        let (file, name) = (path.display(), &dictionary.counters[counter].name);
        let message = format!(
            "{file}: readings of {name} hold the value with which a GPU says that it has no such sensor, and were left out"
        );
        dictionary.notice(NoticeCode::ValueCorrected, message);
    }
}

/// rocprofiler-systems records a GPU's memory in megabytes, and some versions call them gigabytes.
pub(super) fn true_unit<'a>(name: &str, unit: &'a str) -> &'a str {
    match (name, unit) {
        ("device_memory_usage", "GB") => "MB",
        ("device_power", "w") => "W",
        _ => unit,
    }
}
