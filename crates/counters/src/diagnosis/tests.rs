//! Verdicts and findings from made-up measures.

use gfxprof_metrics::family::DiagnosisInputs;
use gfxprof_metrics::family::Measure::{self, *};
use gfxprof_metrics::{Family, Machine};

use super::measures::Measures;
use super::rules::{Case, RULES};
use super::{Limiter, Verdict};

/// A kernel with which nothing is wrong, and which keeps nothing busy.
const HEALTHY: [(Measure, f64); 25] = [
    (ValuBusy, 10.0),
    (MatrixBusy, 0.0),
    (LdsBusy, 10.0),
    (MemoryReadBusy, 10.0),
    (MemoryWriteBusy, 10.0),
    (L2Busy, 10.0),
    (L1Busy, 5.0),
    (L2HitRate, 80.0),
    (ConflictsPerAccess, 0.0),
    (ActiveLanes, 64.0),
    (Occupancy, 90.0),
    (WorkgroupSize, 256.0),
    (Workgroups, 1e5),
    (Vgprs, 32.0),
    (Agprs, 0.0),
    (LdsAllocation, 0.0),
    (ScratchAllocation, 0.0),
    (IdleUnitsByTime, 0.0),
    (LookupsPerAccess, 4.0),
    (ContiguousLookups, 16.0),
    (F32MatrixSpeedup, 2.0),
    (F16FmaShare, 0.0),
    (F32FmaShare, 0.0),
    (ChannelRequests, 1000.0),
    (BusiestChannelRequests, 1100.0),
];

fn inputs() -> &'static DiagnosisInputs {
    Family::of("gfx942").unwrap().diagnosis()
}

fn measures(changes: &[(Measure, f64)], without: Option<Measure>) -> Measures {
    let given = HEALTHY.iter().chain(changes).filter(|(measure, _)| Some(*measure) != without);
    Measures::given(inputs().measures.len(), given.map(|&(measure, value)| (measure.into(), value)))
}

fn found(measures: &Measures) -> Vec<(&'static str, f64, String)> {
    let machine = Machine::from_fields(
        [
            ("gpu_arch", "gfx942"),
            ("gpu_model", "MI300X"),
            ("cu_per_gpu", "304"),
            ("max_sclk", "2100"),
            ("wave_size", "64"),
        ]
        .map(|(name, value)| (name.into(), value.into())),
        None,
    )
    .unwrap()
    .0;
    let case = Case {
        measures,
        verdict: &Verdict::of(&inputs().limiter, measures),
        machine: &machine,
        memory_name: "HBM",
    };
    RULES
        .iter()
        .filter_map(|(rule, test)| test(&case).map(|found| (*rule, found.share, found.evidence)))
        .collect()
}

#[test]
fn the_limiter_is_the_busiest_resource() {
    let limiter = |changes: &[_], without| {
        Verdict::of(&inputs().limiter, &measures(changes, without)).limiter
    };
    assert_eq!(limiter(&[], None), Limiter::Latency);
    assert_eq!(limiter(&[(MatrixBusy, 70.0), (MemoryReadBusy, 50.0)], None), Limiter::Compute);
    assert_eq!(limiter(&[(MemoryReadBusy, 30.0), (MemoryWriteBusy, 30.0)], None), Limiter::Memory);
    assert_eq!(limiter(&[(LdsBusy, 60.0)], None), Limiter::Lds);
    // Memory might be busier still, unless the VALU is saturated.
    assert_eq!(limiter(&[(ValuBusy, 60.0)], Some(MemoryWriteBusy)), Limiter::Unknown);
    assert_eq!(limiter(&[(ValuBusy, 95.0)], Some(MemoryWriteBusy)), Limiter::Compute);
}

#[test]
fn each_fault_gives_its_finding_alone_and_none_without_its_evidence() {
    assert_eq!(found(&measures(&[], None)), []);
    let faults: [(&str, &[_], f64, &str); 11] = [
        (
            "lds-bank-conflicts",
            &[(ConflictsPerAccess, 3.0), (LdsBusy, 40.0)],
            0.3,
            "3.0 extra cycles",
        ),
        ("uncoalesced-access", &[(LookupsPerAccess, 64.0)], 0.75, "64 L1 lookups"),
        ("low-l2-hit", &[(L2HitRate, 5.0)], 0.2, "Only 5%"),
        (
            "low-occupancy",
            &[(Vgprs, 128.0)],
            0.5,
            "16 of 32 waves, because of its 128 vector registers",
        ),
        (
            "low-occupancy",
            &[(LdsAllocation, 32768.0)],
            0.75,
            "8 of 32 waves, because of its 32,768 bytes of LDS",
        ),
        ("low-occupancy", &[(WorkgroupSize, 1024.0), (Vgprs, 72.0)], 0.5, "16 of 32 waves"),
        ("small-grid", &[(IdleUnitsByTime, 0.5), (Workgroups, 152.0)], 0.5, "152 of the 304"),
        ("scratch-spills", &[(ScratchAllocation, 64.0)], 0.9, "64 bytes"),
        ("divergence", &[(ActiveLanes, 16.0), (ValuBusy, 40.0)], 0.3, "16 of 64 lanes"),
        ("unused-matrix-cores", &[(F32FmaShare, 1.0), (ValuBusy, 90.0)], 0.45, "F32"),
        ("channel-imbalance", &[(BusiestChannelRequests, 8000.0)], 0.7, "8.0 times"),
    ];
    for (rule, changes, bound, words) in faults {
        let findings = found(&measures(changes, None));
        let [(id, share, evidence)] = &findings[..] else { panic!("{rule}: {findings:?}") };
        assert!(
            *id == rule && (share - bound).abs() < 1e-9 && evidence.contains(words),
            "{rule}: {findings:?}"
        );
        assert_eq!(found(&measures(changes, Some(changes[0].0))), [], "{rule}");
    }
}

#[test]
fn a_verdict_names_its_resource_and_the_metrics_behind_it() {
    let measures = measures(&[(MemoryReadBusy, 40.0), (MemoryWriteBusy, 25.0)], None);
    let memory = Verdict::of(&inputs().limiter, &measures).memory.unwrap();
    assert_eq!((memory.unit, memory.percent), ("HBM", 65.0));
    assert_eq!(memory.metrics, ["sol.fabric_read_bw", "sol.fabric_write_bw"]);
}

#[test]
fn every_family_gives_evidence_only_for_rules_that_exist() {
    for rule in Family::all().iter().flat_map(|family| family.diagnosis().evidence.keys()) {
        assert!(RULES.iter().any(|(known, _)| known == rule), "{rule}");
    }
    assert_eq!(inputs().evidence.len(), RULES.len());
}
