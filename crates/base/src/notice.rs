//! Doubts about the data, which reach the user beside the results.

use serde::{Deserialize, Serialize};

/// A doubt about the data, or a correction made to it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Notice {
    pub code: NoticeCode,
    pub message: String,
}

impl Notice {
    pub fn new(code: NoticeCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }
}

/// Scripts rely on these names, which they see in kebab case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum NoticeCode {
    CeilingsMissing,
    ClockOffset,
    CounterUnavailable,
    CsvLeftOut,
    CutOff,
    DamagedRank,
    DanglingReference,
    EarlierResult,
    EmptyPass,
    FileCut,
    ForeignTable,
    HipNotTraced,
    ImpossibleTime,
    KernelOverrun,
    KernelsLost,
    KernelsNotRenamed,
    KernelsUnreported,
    LeftoverFile,
    MachineAmbiguous,
    MachineFactCompleted,
    MachineFactCorrected,
    MachineFactMissing,
    MachineUnknown,
    Markers,
    MissingRank,
    MixedSchemas,
    NameMissing,
    NoCatalogue,
    NoEvents,
    NoGpuMetrics,
    NoGraphLaunches,
    NoPreload,
    NoStartTime,
    NotCounted,
    NotTraced,
    NothingRecorded,
    NothingSelected,
    OneNode,
    OpenmpNotTraced,
    OtherTracer,
    OverlappingKernels,
    PartialCoverage,
    PassedOver,
    PerfettoUnfinished,
    RankIdle,
    RecordSkipped,
    RecordingRemoved,
    RecordsLost,
    RecordsUnread,
    RepeatedProcess,
    RocpdNotRenamed,
    Rocprofv3Silent,
    Rocprofv3Unread,
    RooflineAmbiguous,
    RooflineUnreadable,
    RotatedCounters,
    SamplesLost,
    SamplingFailed,
    SavedSelection,
    SeparateRuns,
    StacksByTimers,
    StillRunning,
    StragglersUnexplained,
    TimeCorrected,
    TooFewLaunches,
    UnevenLaunches,
    UnexpectedKind,
    UnfinishedDatabase,
    UnfinishedEvents,
    UnknownDurations,
    UnknownSdk,
    UnlikeCommands,
    UnlikeGpus,
    UnlikeRanks,
    UnmatchedLaunches,
    UnreadableInput,
    ValueCorrected,
    ZeroCounters,
}

impl std::fmt::Display for NoticeCode {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(out)
    }
}
