//! The findings. A rule that lacks one of its measures finds nothing.

use gfxprof_base::format_number;
use gfxprof_metrics::family::Measure;
use gfxprof_metrics::hardware::Architecture;
use gfxprof_metrics::{Fact, Machine};

use super::limiter::{Limiter, Verdict};
use super::measures::Measures;
use super::occupancy::{Constraint, Footprint};

pub(super) struct Case<'a> {
    pub measures: &'a Measures,
    pub verdict: &'a Verdict,
    pub machine: &'a Machine,
    pub memory_name: &'a str,
}

pub(super) struct Found {
    /// The most of the kernel's time that a cure could save.
    pub share: f64,
    pub evidence: String,
    pub advice: &'static str,
}

type Rule = fn(&Case) -> Option<Found>;

pub(super) const RULES: [(&str, Rule); 9] = [
    ("lds-bank-conflicts", bank_conflicts),
    ("uncoalesced-access", uncoalesced),
    ("low-l2-hit", low_l2_hit),
    ("low-occupancy", low_occupancy),
    ("small-grid", small_grid),
    ("scratch-spills", scratch),
    ("divergence", divergence),
    ("unused-matrix-cores", unused_matrix_cores),
    ("channel-imbalance", channel_imbalance),
];

fn whole(value: f64) -> String {
    format_number(value.round(), 0)
}

impl Case<'_> {
    fn at_least(&self, measure: Measure, threshold: f64) -> Option<f64> {
        self.measures.get(measure).filter(|value| *value >= threshold)
    }

    /// What the memory system could give back before compute or the LDS is the limit.
    fn memory_headroom(&self) -> f64 {
        Verdict::headroom([&self.verdict.compute, &self.verdict.lds])
    }
}

fn bank_conflicts(case: &Case) -> Option<Found> {
    let (conflicts, busy) =
        (case.at_least(Measure::ConflictsPerAccess, 0.25)?, case.measures.get(Measure::LdsBusy)?);
    let wasted = busy * conflicts / (1.0 + conflicts);
    Some(Found {
        share: (wasted / 100.0)
            .min(Verdict::headroom([&case.verdict.compute, &case.verdict.memory])),
        evidence: format!(
            "Each LDS access takes {conflicts:.1} extra cycles for bank conflicts, {wasted:.0}% of the kernel's cycles."
        ),
        advice: "Pad each row of the shared array by one element, or swizzle its indexes, so that neighbouring lanes use different banks.",
    })
}

fn uncoalesced(case: &Case) -> Option<Found> {
    let contiguous = case.measures.get(Measure::ContiguousLookups)?;
    let lookups = case.at_least(Measure::LookupsPerAccess, 1.5 * contiguous)?;
    Some(Found {
        share: (1.0 - contiguous / lookups).min(case.memory_headroom()),
        evidence: format!(
            "A wave's memory instruction makes {lookups:.0} L1 lookups, where contiguous addresses need {contiguous} at most."
        ),
        advice: "Make neighbouring lanes touch neighbouring addresses: index the fastest dimension by thread, or stage the data through the LDS.",
    })
}

fn low_l2_hit(case: &Case) -> Option<Found> {
    // A plain copy hits about a third of the time, on the second half of each line that it writes.
    let hits = case.measures.get(Measure::L2HitRate).filter(|hits| *hits < 30.0)?;
    let memory = case.measures.get(Measure::MemoryReadBusy)?
        + case.measures.get(Measure::MemoryWriteBusy)?;
    if memory < 5.0 || case.verdict.limiter == Limiter::Compute {
        return None;
    }
    let caches = [Measure::L2Busy, Measure::L1Busy]
        .into_iter()
        .filter_map(|cache| case.measures.get(cache))
        .fold(0.0, f64::max);
    Some(Found {
        share: (memory / 100.0).min(1.0 - caches / 100.0).min(case.memory_headroom()),
        evidence: format!(
            "Only {hits:.0}% of L2 requests hit, and {} runs at {memory:.0}% of its peak.",
            case.memory_name
        ),
        advice: "If data is used more than once, tile the work so that it is reused while it is still in the L2, or fuse the kernels that share it.",
    })
}

fn low_occupancy(case: &Case) -> Option<Found> {
    let (chip, verdict) = (Architecture::named(case.machine.arch())?, case.verdict);
    let count = |measure| case.measures.get(measure).map(|value| value.round() as u32);
    let footprint = Footprint {
        workgroup_size: count(Measure::WorkgroupSize)?,
        vgprs: count(Measure::Vgprs)?,
        // Without this column the estimate can only be too high.
        agprs: count(Measure::Agprs).unwrap_or(0),
        lds_bytes: count(Measure::LdsAllocation)?,
    };
    let ((resident, constraint), slots) =
        (footprint.resident_waves(chip), chip.waves_per_simd * chip.simds_per_cu);
    let (possible, headroom) = (
        f64::from(resident) / f64::from(slots),
        Verdict::headroom([&verdict.compute, &verdict.memory, &verdict.lds]),
    );
    let launched = case.measures.get(Measure::Workgroups)? * f64::from(footprint.waves(chip));
    // More waves help only a kernel that has more to give and leaves its units idle.
    let would_help = launched > f64::from(resident) * case.machine.number(Fact::ComputeUnits)?
        && verdict.limiter != Limiter::Unknown
        && headroom > 0.3;
    let (cause, advice) = match constraint {
        Constraint::Registers => (
            format!("its {} vector registers a thread", footprint.registers(chip)),
            "Use fewer registers: set __launch_bounds__, unroll less, or keep fewer values live.",
        ),
        Constraint::Lds => (
            format!("its {} bytes of LDS a workgroup", whole(footprint.lds_bytes.into())),
            "Use less LDS a workgroup, or give each workgroup more threads.",
        ),
        Constraint::WorkgroupSize => (
            format!("its workgroup size of {}", footprint.workgroup_size),
            "Choose a workgroup size whose waves divide a compute unit's slots, such as 256.",
        ),
    };
    let measured = case
        .measures
        .get(Measure::Occupancy)
        .map(|percent| format!("; measured occupancy is {percent:.0}%"))
        .unwrap_or_default();
    (possible <= 0.6 && would_help).then(|| Found {
        share: (1.0 - possible).min(headroom),
        evidence: format!(
            "A compute unit holds only {resident} of {slots} waves, because of {cause}{measured}."
        ),
        advice,
    })
}

fn small_grid(case: &Case) -> Option<Found> {
    let idle = case
        .measures
        .get(Measure::IdleUnitsByTime)
        .or(case.measures.get(Measure::IdleUnits))
        .filter(|idle| *idle >= 0.1)?;
    let (workgroups, units) =
        (case.measures.get(Measure::Workgroups)?, case.machine.number(Fact::ComputeUnits)?);
    Some(Found {
        share: idle.min(Verdict::headroom([&case.verdict.memory])),
        evidence: format!(
            "{:.0} of the {units} compute units get no workgroup; a launch has {} on average.",
            units * idle,
            whole(workgroups)
        ),
        advice: "Split the work into more and smaller workgroups, batch several launches into one, or run other kernels beside it.",
    })
}

fn scratch(case: &Case) -> Option<Found> {
    let bytes = case.at_least(Measure::ScratchAllocation, 1.0)?;
    Some(Found {
        share: case.memory_headroom(),
        evidence: format!(
            "Each thread keeps {} bytes in scratch memory, which lives in {}.",
            whole(bytes),
            case.memory_name
        ),
        advice: "Avoid private arrays with run-time indexes, and if registers spill, keep fewer values live or allow more with __launch_bounds__.",
    })
}

fn divergence(case: &Case) -> Option<Found> {
    let lanes = case.machine.number(Fact::WaveSize)?;
    let active =
        case.measures.get(Measure::ActiveLanes).filter(|active| *active <= 0.75 * lanes)?;
    Some(Found {
        share: (case.measures.get(Measure::ValuBusy)? / 100.0 * (1.0 - active / lanes))
            .min(Verdict::headroom([&case.verdict.memory, &case.verdict.lds])),
        evidence: format!("Vector instructions run with {active:.0} of {lanes} lanes active."),
        advice: "Group the work so that a wave's lanes take the same branches, and make the workgroup size a multiple of the wave size.",
    })
}

fn unused_matrix_cores(case: &Case) -> Option<Found> {
    const TYPES: [(&str, Measure, Measure); 3] = [
        ("F16", Measure::F16FmaShare, Measure::F16MatrixSpeedup),
        ("F32", Measure::F32FmaShare, Measure::F32MatrixSpeedup),
        ("F64", Measure::F64FmaShare, Measure::F64MatrixSpeedup),
    ];
    let busy = case.at_least(Measure::ValuBusy, 50.0)?;
    if case.measures.get(Measure::MatrixBusy)? != 0.0 {
        return None;
    }
    let (kind, share, speedup) = TYPES
        .into_iter()
        .find_map(|(kind, share, speedup)| Some((kind, case.at_least(share, 0.5)?, speedup)))?;
    let speedup = case.measures.get(speedup).filter(|speedup| *speedup > 1.0)?;
    Some(Found {
        share: (busy / 100.0 * share * (1.0 - 1.0 / speedup))
            .min(Verdict::headroom([&case.verdict.memory, &case.verdict.lds])),
        evidence: format!(
            "The VALU is {busy:.0}% busy, {:.0}% of its instructions are {kind} multiply-adds, and the matrix cores, {speedup:.0} times as fast, are idle.",
            100.0 * share
        ),
        advice: "If the work is a matrix product, use rocBLAS, hipBLASLt or rocWMMA.",
    })
}

fn channel_imbalance(case: &Case) -> Option<Found> {
    // With fewer requests than this, chance alone makes one channel stand out.
    let mean = case.at_least(Measure::ChannelRequests, 100.0)?;
    let excess = Some(case.measures.get(Measure::BusiestChannelRequests)? / mean)
        .filter(|excess| *excess >= 2.0)?;
    let busiest = (excess * case.measures.get(Measure::L2Busy)? / 100.0).min(1.0);
    Some(Found {
        share: (busiest * (1.0 - 1.0 / excess)).min(case.memory_headroom()),
        evidence: format!(
            "The busiest L2 channel gets {excess:.1} times the average number of requests."
        ),
        advice: "Avoid strides that are large powers of two by padding the leading dimension, and spread updates of one address over several.",
    })
}
