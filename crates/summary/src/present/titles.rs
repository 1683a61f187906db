//! What reports call each group of events.

use gfxprof_model::Domain;

use crate::Group;

impl Group {
    /// As in the names of rocpd's summary files.
    pub fn label(self) -> &'static str {
        match self {
            Self::Kernels => "kernels",
            Self::Copies => "memory_copies",
            Self::Allocations => "memory_allocations",
            Self::Scratch => "scratch_memory",
            Self::Regions(Domain::Marker) => "markers",
            Self::Regions(domain) => domain.label(),
        }
    }

    pub fn title(self) -> String {
        match self {
            Self::Kernels => "Kernels".into(),
            Self::Copies => "Copies".into(),
            Self::Allocations => "Allocations".into(),
            Self::Scratch => "Scratch memory".into(),
            Self::Regions(Domain::Marker) => "Markers".into(),
            Self::Regions(Domain::Other) => "Other host ranges".into(),
            Self::Regions(domain) => format!("{} calls", domain.label().to_uppercase()),
        }
    }
}
