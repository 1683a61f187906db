//! The findings. A rule that lacks one of its measures finds nothing.

use gfxprof_base::format_number;
use gfxprof_metrics::Machine;
use gfxprof_metrics::hardware::Architecture;

use super::measures::{Measure, Measures};
use super::occupancy::{Constraint, Footprint};
use super::{Limiter, Verdict};

pub(super) struct Case<'a> {
    pub measures: &'a Measures,
    pub verdict: &'a Verdict,
    pub machine: &'a Machine,
}

pub(super) struct Found {
    /// The most of the kernel's time that a cure could save.
    pub share: f64,
    pub evidence: String,
    pub advice: &'static str,
    pub metrics: &'static [&'static str],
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
        (case.at_least(Measure::Conflicts, 0.25)?, case.measures.get(Measure::Lds)?);
    let wasted = busy * conflicts / (1.0 + conflicts);
    Some(Found {
        share: (wasted / 100.0)
            .min(Verdict::headroom([&case.verdict.compute, &case.verdict.memory])),
        evidence: format!(
            "Each LDS access takes {conflicts:.1} extra cycles for bank conflicts, {wasted:.0}% of the kernel's cycles."
        ),
        advice: "Pad each row of the shared array by one element, or swizzle its indexes, so that neighbouring lanes use different banks.",
        metrics: &["lds.conflicts_per_access", "lds.util"],
    })
}

fn uncoalesced(case: &Case) -> Option<Found> {
    // Coalescing itself reads 25% for any access wider than 4 bytes a lane, however well it is laid out.
    const CONTIGUOUS_LOOKUPS: f64 = 16.0;
    let lookups = case.at_least(Measure::LookupsPerAccess, 1.5 * CONTIGUOUS_LOOKUPS)?;
    Some(Found {
        share: (1.0 - CONTIGUOUS_LOOKUPS / lookups).min(case.memory_headroom()),
        evidence: format!(
            "A wave's memory instruction makes {lookups:.0} L1 lookups, where contiguous addresses need {CONTIGUOUS_LOOKUPS} at most."
        ),
        advice: "Make neighbouring lanes touch neighbouring addresses: index the fastest dimension by thread, or stage the data through the LDS.",
        metrics: &["vl1d.lookups", "ta.instructions", "vl1d.coalescing"],
    })
}

fn low_l2_hit(case: &Case) -> Option<Found> {
    // A plain copy hits about a third of the time, on the second half of each line that it writes.
    let hits = case.measures.get(Measure::L2HitRate).filter(|hits| *hits < 30.0)?;
    let hbm =
        case.verdict.hbm.filter(|hbm| *hbm >= 5.0 && case.verdict.limiter != Limiter::Compute)?;
    let caches = [Measure::L2, Measure::L1]
        .into_iter()
        .filter_map(|cache| case.measures.get(cache))
        .fold(0.0, f64::max);
    Some(Found {
        share: (hbm / 100.0).min(1.0 - caches / 100.0).min(case.memory_headroom()),
        evidence: format!(
            "Only {hits:.0}% of L2 requests hit, and HBM runs at {hbm:.0}% of its peak."
        ),
        advice: "If data is used more than once, tile the work so that it is reused while it is still in the L2, or fuse the kernels that share it.",
        metrics: &["l2.hit_rate", "sol.fabric_read_bw", "sol.fabric_write_bw"],
    })
}

fn low_occupancy(case: &Case) -> Option<Found> {
    let (chip, verdict) = (Architecture::named(case.machine.arch())?, case.verdict);
    let count = |measure| case.measures.get(measure).map(|value| value.round() as u32);
    let footprint = Footprint {
        workgroup_size: count(Measure::Workgroup)?,
        vgprs: count(Measure::Vgprs)?,
        // Without this column the estimate can only be too high.
        agprs: count(Measure::Agprs).unwrap_or(0),
        lds_bytes: count(Measure::LdsBytes)?,
    };
    let ((resident, constraint), slots) =
        (footprint.resident_waves(chip), chip.waves_per_simd * chip.simds_per_cu);
    let (possible, headroom) = (
        f64::from(resident) / f64::from(slots),
        Verdict::headroom([&verdict.compute, &verdict.memory, &verdict.lds]),
    );
    let launched = case.measures.get(Measure::Workgroups)? * f64::from(footprint.waves(chip));
    // More waves help only a kernel that has more to give and leaves its units idle.
    let would_help = launched > f64::from(resident) * case.machine.fact("cu_per_gpu")?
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
        metrics: &[
            "sol.occupancy",
            "wavefront.vgprs",
            "wavefront.lds_allocation",
            "wavefront.workgroup_size",
        ],
    })
}

fn small_grid(case: &Case) -> Option<Found> {
    let idle = case
        .measures
        .get(Measure::IdleUnitsByTime)
        .or(case.measures.get(Measure::IdleUnits))
        .filter(|idle| *idle >= 0.1)?;
    let (workgroups, units) =
        (case.measures.get(Measure::Workgroups)?, case.machine.fact("cu_per_gpu")?);
    Some(Found {
        share: idle.min(Verdict::headroom([&case.verdict.memory])),
        evidence: format!(
            "{:.0} of the {units} compute units get no workgroup; a launch has {} on average.",
            units * idle,
            whole(workgroups)
        ),
        advice: "Split the work into more and smaller workgroups, batch several launches into one, or run other kernels beside it.",
        metrics: &["wavefront.grid_size", "wavefront.workgroup_size", "sol.cu_util"],
    })
}

fn scratch(case: &Case) -> Option<Found> {
    let bytes = case.at_least(Measure::Scratch, 1.0)?;
    Some(Found {
        share: case.memory_headroom(),
        evidence: format!(
            "Each thread keeps {} bytes in scratch memory, which lives in HBM.",
            whole(bytes)
        ),
        advice: "Avoid private arrays with run-time indexes, and if registers spill, keep fewer values live or allow more with __launch_bounds__.",
        metrics: &["wavefront.scratch_allocation", "ta.buffer"],
    })
}

fn divergence(case: &Case) -> Option<Found> {
    let lanes = case.machine.fact("wave_size")?;
    let active =
        case.measures.get(Measure::ActiveThreads).filter(|active| *active <= 0.75 * lanes)?;
    Some(Found {
        share: (case.measures.get(Measure::Valu)? / 100.0 * (1.0 - active / lanes))
            .min(Verdict::headroom([&case.verdict.memory, &case.verdict.lds])),
        evidence: format!("Vector instructions run with {active:.0} of {lanes} lanes active."),
        advice: "Group the work so that a wave's lanes take the same branches, and make the workgroup size a multiple of the wave size.",
        metrics: &["sol.valu_active_threads", "sol.valu_util"],
    })
}

fn unused_matrix_cores(case: &Case) -> Option<Found> {
    let busy = case
        .at_least(Measure::Valu, 50.0)
        .filter(|_| case.measures.get(Measure::Mfma) == Some(0.0))?;
    let shares = [
        ("F16", Measure::F16FmaShare),
        ("F32", Measure::F32FmaShare),
        ("F64", Measure::F64FmaShare),
    ];
    let (kind, share) =
        shares.into_iter().find_map(|(kind, share)| Some((kind, case.at_least(share, 0.5)?)))?;
    let speedup =
        super::roofline::matrix_speedup(case.machine, kind).filter(|speedup| *speedup > 1.0)?;
    Some(Found {
        share: (busy / 100.0 * share * (1.0 - 1.0 / speedup))
            .min(Verdict::headroom([&case.verdict.memory, &case.verdict.lds])),
        evidence: format!(
            "The VALU is {busy:.0}% busy, {:.0}% of its instructions are {kind} multiply-adds, and the matrix cores, {speedup:.0} times as fast, are idle.",
            100.0 * share
        ),
        advice: "If the work is a matrix product, use rocBLAS, hipBLASLt or rocWMMA.",
        metrics: &["sol.valu_util", "sol.mfma_util"],
    })
}

fn channel_imbalance(case: &Case) -> Option<Found> {
    // With fewer requests than this, chance alone makes one channel stand out.
    let mean = case.at_least(Measure::ChannelRequests, 100.0)?;
    let excess =
        Some(case.measures.get(Measure::BusiestChannel)? / mean).filter(|excess| *excess >= 2.0)?;
    let busiest = (excess * case.measures.get(Measure::L2)? / 100.0).min(1.0);
    Some(Found {
        share: (busiest * (1.0 - 1.0 / excess)).min(case.memory_headroom()),
        evidence: format!(
            "The busiest L2 channel gets {excess:.1} times the average number of requests."
        ),
        advice: "Avoid strides that are large powers of two by padding the leading dimension, and spread updates of one address over several.",
        metrics: &["channel.requests", "sol.l2_bw"],
    })
}
