//! Verdicts and findings from made-up measures.

use gfxprof_metrics::Machine;

use super::measures::Measure::{self, *};
use super::measures::Measures;
use super::rules::{Case, RULES};
use super::{Limiter, Verdict};

/// A kernel with which nothing is wrong, and which keeps nothing busy.
const HEALTHY: [(Measure, f64); 24] = [
    (Valu, 10.0),
    (Mfma, 0.0),
    (Salu, 1.0),
    (Lds, 10.0),
    (FabricRead, 10.0),
    (FabricWrite, 10.0),
    (L2, 10.0),
    (L1, 5.0),
    (L2HitRate, 80.0),
    (Conflicts, 0.0),
    (ActiveThreads, 64.0),
    (Occupancy, 90.0),
    (Workgroup, 256.0),
    (Workgroups, 1e5),
    (Vgprs, 32.0),
    (Agprs, 0.0),
    (LdsBytes, 0.0),
    (Scratch, 0.0),
    (IdleUnitsByTime, 0.0),
    (LookupsPerAccess, 4.0),
    (F16FmaShare, 0.0),
    (F32FmaShare, 0.0),
    (ChannelRequests, 1000.0),
    (BusiestChannel, 1100.0),
];

fn measures(changes: &[(Measure, f64)], without: Option<Measure>) -> Measures {
    Measures::given(
        HEALTHY.iter().chain(changes).copied().filter(|&(measure, _)| Some(measure) != without),
    )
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
    let case = Case { measures, verdict: &Verdict::of(measures), machine: &machine };
    RULES
        .iter()
        .filter_map(|(rule, test)| test(&case).map(|found| (*rule, found.share, found.evidence)))
        .collect()
}

#[test]
fn the_limiter_is_the_busiest_resource() {
    let limiter = |changes: &[_], without| Verdict::of(&measures(changes, without)).limiter;
    assert_eq!(limiter(&[], None), Limiter::Latency);
    assert_eq!(limiter(&[(Mfma, 70.0), (FabricRead, 50.0)], None), Limiter::Compute);
    assert_eq!(limiter(&[(FabricRead, 30.0), (FabricWrite, 30.0)], None), Limiter::Memory);
    assert_eq!(limiter(&[(Lds, 60.0)], None), Limiter::Lds);
    // Memory might be busier still, unless the VALU is saturated.
    assert_eq!(limiter(&[(Valu, 60.0)], Some(FabricWrite)), Limiter::Unknown);
    assert_eq!(limiter(&[(Valu, 95.0)], Some(FabricWrite)), Limiter::Compute);
}

#[test]
fn each_fault_gives_its_finding_alone_and_none_without_its_evidence() {
    assert_eq!(found(&measures(&[], None)), []);
    let faults: [(&str, &[_], f64, &str); 11] = [
        ("lds-bank-conflicts", &[(Conflicts, 3.0), (Lds, 40.0)], 0.3, "3.0 extra cycles"),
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
            &[(LdsBytes, 32768.0)],
            0.75,
            "8 of 32 waves, because of its 32,768 bytes of LDS",
        ),
        ("low-occupancy", &[(Workgroup, 1024.0), (Vgprs, 72.0)], 0.5, "16 of 32 waves"),
        ("small-grid", &[(IdleUnitsByTime, 0.5), (Workgroups, 152.0)], 0.5, "152 of the 304"),
        ("scratch-spills", &[(Scratch, 64.0)], 0.9, "64 bytes"),
        ("divergence", &[(ActiveThreads, 16.0), (Valu, 40.0)], 0.3, "16 of 64 lanes"),
        ("unused-matrix-cores", &[(F32FmaShare, 1.0), (Valu, 90.0)], 0.45, "F32"),
        ("channel-imbalance", &[(BusiestChannel, 8000.0)], 0.7, "8.0 times"),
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
