//! What the readers of all counter formats share.

use std::sync::Mutex;

use gfxprof_base::{Progress, Spill};

use super::names::{Names, Wanted};

/// How the counter values will be used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Once, in the order of the files.
    InOrder,
    /// Once, a kernel at a time, which takes a system call for each row that is left in its file.
    ByKernel,
    Often,
}

impl Access {
    /// Packed values beyond this go to a temporary file.
    fn memory_bytes(self) -> usize {
        match self {
            Self::InOrder => 48 << 20,
            Self::ByKernel => 128 << 20,
            Self::Often => 1 << 30,
        }
    }

    /// Whether to pack a plain file with this many wanted counters, rather than come back for them.
    pub(super) fn packs(self, counters: usize) -> bool {
        self == Self::Often || self == Self::ByKernel && counters <= 48
    }
}

/// What the readers of one workload share.
pub struct Reader<'a> {
    pub names: Names,
    pub spill: Mutex<Spill>,
    pub(super) access: Access,
    pub(super) progress: &'a Progress,
}

impl<'a> Reader<'a> {
    pub fn new(wanted: Wanted, access: Access, progress: &'a Progress) -> Self {
        Self {
            names: Names::new(wanted),
            spill: Mutex::new(Spill::new(access.memory_bytes())),
            access,
            progress,
        }
    }
}
