//! Measures: the numbers that a diagnosis needs of every kernel.

use serde::Deserialize;

macro_rules! measures {
    ($($(#[$doc:meta])* $measure:ident = $key:literal,)*) => {
        /// The measures that findings ask for by name. A family leaves out those that it cannot give, and may add others.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Measure { $($(#[$doc])* $measure),* }

        impl Measure {
            /// Their keys in `diagnosis.toml`, in order.
            pub(super) const KEYS: &[&str] = &[$($key),*];
        }
    };
}

measures! {
    /// Percent of its peak, as are all that are busy.
    ValuBusy = "valu_busy",
    MatrixBusy = "matrix_busy",
    LdsBusy = "lds_busy",
    MemoryReadBusy = "memory_read_busy",
    MemoryWriteBusy = "memory_write_busy",
    L2Busy = "l2_busy",
    L1Busy = "l1_busy",
    /// Percent.
    L2HitRate = "l2_hit_rate",
    /// Extra cycles of an LDS access.
    ConflictsPerAccess = "conflicts_per_access",
    /// Of a vector instruction.
    ActiveLanes = "active_lanes",
    /// Percent of the wave slots.
    Occupancy = "occupancy",
    /// Nanoseconds.
    Duration = "duration",
    WorkgroupSize = "workgroup_size",
    Workgroups = "workgroups",
    Vgprs = "vgprs",
    Agprs = "agprs",
    /// Bytes of a workgroup.
    LdsAllocation = "lds_allocation",
    /// Bytes of a work-item.
    ScratchAllocation = "scratch_allocation",
    /// The share of compute units that get no workgroup.
    IdleUnits = "idle_units",
    /// The same, with each launch weighted by its duration.
    IdleUnitsByTime = "idle_units_by_time",
    /// L1 lookups of a wave's memory instruction.
    LookupsPerAccess = "lookups_per_access",
    /// The most that contiguous addresses need.
    ContiguousLookups = "contiguous_lookups",
    /// Of the average L2 channel.
    ChannelRequests = "channel_requests",
    BusiestChannelRequests = "busiest_channel_requests",
    /// The share of vector instructions that are multiply-adds of this type.
    F16FmaShare = "f16_fma_share",
    F32FmaShare = "f32_fma_share",
    F64FmaShare = "f64_fma_share",
    /// The matrix cores' peak over that of unpacked vector instructions.
    F16MatrixSpeedup = "f16_matrix_speedup",
    F32MatrixSpeedup = "f32_matrix_speedup",
    F64MatrixSpeedup = "f64_matrix_speedup",
}

/// Where a family gets a measure from.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MeasureSource {
    /// The average of the metric with this id.
    Metric(String),
    /// The same, in percent of the metric's peak.
    PercentOfPeak(String),
    /// A formula for one dispatch.
    Formula(String),
    /// This counter's value on the L2 channel where it is largest.
    BusiestChannel(String),
    #[serde(skip)]
    NotMeasurable,
}

impl MeasureSource {
    pub fn metric_id(&self) -> Option<&str> {
        match self {
            Self::Metric(id) | Self::PercentOfPeak(id) => Some(id),
            _ => None,
        }
    }
}

/// One of a family's measures, named by its key.
#[derive(Debug, Deserialize)]
#[serde(from = "String")]
pub struct MeasureRef {
    pub(super) key: String,
    /// Set when the file has been read, so that no kernel pays for a look-up by name.
    pub(super) index: usize,
}

impl From<String> for MeasureRef {
    fn from(key: String) -> Self {
        Self { key, index: 0 }
    }
}

impl From<&MeasureRef> for usize {
    /// Its place among the family's measures.
    fn from(measure: &MeasureRef) -> Self {
        measure.index
    }
}

impl From<Measure> for usize {
    /// Its place among the measures of any family.
    fn from(measure: Measure) -> Self {
        measure as usize
    }
}
