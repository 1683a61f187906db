//! The releases of rocprofv3, as far as they differ for us.

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

/// The ROCm releases that changed what we may ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Generation {
    /// Counters are defined in XML, and there are no kernel filters.
    Rocm6_2,
    /// Definitions in YAML, and kernel filters.
    Rocm6_3,
    /// `--pmc`, `--extra-counters`, and `select()` for L2 channels.
    Rocm6_4,
    /// Another YAML schema.
    Rocm7,
}

impl Generation {
    /// By the flags in its help, which hold for builds from source too. `--version` came only with ROCm 7.
    pub(super) fn of(program: &Path) -> io::Result<Self> {
        let help = Command::new(program).arg("--help").stdin(Stdio::null()).output()?.stdout;
        let help = String::from_utf8_lossy(&help);
        let newest_first = [
            ("rocpd", Self::Rocm7),
            ("--version", Self::Rocm7),
            ("--extra-counters", Self::Rocm6_4),
            ("--kernel-include-regex", Self::Rocm6_3),
            ("--kernel-names", Self::Rocm6_2),
        ];
        Ok(newest_first
            .into_iter()
            .find(|(flag, _)| help.contains(flag))
            .map_or(Self::Rocm7, |(_, generation)| generation))
    }
}
