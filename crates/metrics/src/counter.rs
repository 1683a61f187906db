//! Counter names: their blocks, their one spelling, and the launch columns that formulas read like counters.

use std::borrow::Cow;
use std::sync::LazyLock;

use crate::family::{CounterRules, Family};
pub use crate::family::{Event, Vital, VitalRole};

/// Each column's name in formulas, then Omniperf's if that differs.
pub const LAUNCH_COLUMNS: [&[&str]; 7] = [
    &["Grid_Size", "grd"],
    &["Workgroup_Size", "wgr"],
    &["LDS_Per_Workgroup", "lds"],
    &["Scratch_Per_Workitem", "scr"],
    &["Arch_VGPR", "vgpr"],
    &["Accum_VGPR"],
    &["SGPR"],
];

/// Counters of a level, such as waves in flight, that the hardware can add up every cycle into `<LEVEL>_ACCUM`.
pub const LEVELS: [&str; 7] = [
    "SQ_IFETCH_LEVEL",
    "SQ_INST_LEVEL_LDS",
    "SQ_INST_LEVEL_SMEM",
    "SQ_INST_LEVEL_VMEM",
    "SQ_LEVEL_WAVES",
    "SQC_DCACHE_INFLIGHT_LEVEL",
    "SQC_ICACHE_INFLIGHT_LEVEL",
];

/// The counters by which a recording is checked, of all families. They are few enough to be the bits of a `u16`.
pub static VITALS: LazyLock<Vec<&Vital>> = LazyLock::new(|| {
    let mut all = Vec::new();
    for vital in rules().flat_map(|rules| &rules.vitals) {
        if !all.contains(&vital) {
            all.push(vital);
        }
    }
    assert!(all.len() <= u16::BITS as usize, "the families name too many vital counters");
    all
});

/// The index of a canonical name in [`VITALS`]. One instance of a counter is none, since it may have had no work.
pub fn vital(name: &str) -> Option<usize> {
    let name = name.strip_suffix("_sum").unwrap_or(name);
    VITALS.iter().position(|vital| vital.name == name)
}

/// The index in [`LAUNCH_COLUMNS`].
pub fn launch_column(name: &str) -> Option<usize> {
    LAUNCH_COLUMNS
        .iter()
        .position(|spellings| spellings.iter().any(|spelling| spelling.eq_ignore_ascii_case(name)))
}

/// Names are read before the GPU is known, so every family's rules apply to them.
fn rules() -> impl Iterator<Item = &'static CounterRules> {
    Family::all().iter().map(Family::counters)
}

pub fn block_of(counter: &str) -> Option<&'static str> {
    let (prefix, _) = counter.split_once('_')?;
    rules().flat_map(CounterRules::block_names).find(|block| block.eq_ignore_ascii_case(prefix))
}

/// Whether the counter with this canonical name has a value for each L2 channel.
pub(crate) fn has_l2_channels(counter: &str) -> bool {
    let prefix = counter.split_once('_').map(|(prefix, _)| prefix);
    rules().any(|rules| prefix == Some(&rules.per_channel_block))
}

/// The spelling used inside the program: upper case but for a suffix such as `_sum`, and the families' canonical prefixes.
pub fn canonical(name: &str) -> Cow<'_, str> {
    let spellings = || rules().flat_map(|rules| &rules.spellings);
    let in_order = !base(name).bytes().any(|byte| byte.is_ascii_lowercase())
        && !spellings().any(|spelling| name.starts_with(&spelling.other))
        && !name.ends_with("_SUM");
    if in_order || block_of(name).is_none() {
        return name.into();
    }
    let mut name = name.to_ascii_uppercase();
    for spelling in spellings() {
        name = name.replacen(&spelling.other, &spelling.canonical, 1);
    }
    if ["_SUM", "_AVR", "_MIN", "_MAX"].iter().any(|suffix| name.ends_with(suffix)) {
        let suffix = name.len() - 3;
        name[suffix..].make_ascii_lowercase();
    }
    name.into()
}

/// A canonical name as the architecture's profiler spells it.
pub fn spelled_for(arch: &str, name: &str) -> String {
    let mut name = name.to_owned();
    for spelling in &Family::or_fallback(arch).counters().spellings {
        if spelling.architectures.iter().any(|own| own == arch) {
            name = name.replacen(&spelling.canonical, &spelling.other, 1);
        }
    }
    name
}

/// The event of a raw counter, which is a name in either spelling without `_sum`, `_ACCUM` or a channel.
///
/// Every counter of the architecture's built-in metrics has one.
pub fn event(arch: &str, name: &str) -> Option<Event> {
    Family::of(arch)?.event(arch, &canonical(name))
}

/// The event that adds up the level in the slot before it, on an architecture where rocprofiler-sdk's `accumulate()` fails.
pub fn raw_accumulator(arch: &str) -> Option<Event> {
    let is_needed =
        Family::of(arch)?.counters().one_accumulator_a_pass.iter().any(|own| own == arch);
    event(arch, "SQ_ACCUM_PREV_HIRES").filter(|_| is_needed)
}

/// `TCC_HIT[3]` as `("TCC_HIT", Some(3))`.
pub fn split_channel(name: &str) -> (&str, Option<u32>) {
    let channel = name.strip_suffix(']').and_then(|name| name.rsplit_once('['));
    channel
        .and_then(|(base, number)| Some((base, Some(number.parse::<u16>().ok()?.into()))))
        .unwrap_or((name, None))
}

/// The hardware event behind `TCC_HIT`, `TCC_HIT_sum` and `TCC_HIT[3]`.
pub fn base(name: &str) -> &str {
    let (name, _) = split_channel(name);
    name.strip_suffix("_sum").unwrap_or(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_meet_in_one() {
        for name in ["TCC_EA_RDREQ_sum", "tcc_ea0_rdreq_sum", "TCC_EA0_RDREQ_SUM"] {
            assert_eq!(canonical(name), "TCC_EA0_RDREQ_sum");
        }
        assert_eq!(canonical("L2CacheHit"), "L2CacheHit");
        assert_eq!(canonical("TCP_UTCL1_STALL_INFLIGHT_MAX"), "TCP_UTCL1_STALL_INFLIGHT_MAX");
        assert_eq!([base("TCC_HIT[17]"), base("TCC_HIT_sum")], ["TCC_HIT"; 2]);
        assert_eq!(block_of("SQC_ICACHE_REQ"), Some("SQC"));
    }

    #[test]
    fn an_event_depends_on_the_architecture_and_not_on_the_spelling() {
        let found = |arch, name| event(arch, name).map(|event| (event.block, event.number));
        assert_eq!(found("gfx908", "SQ_INSTS_SALU"), Some(("SQ", 31)));
        assert_eq!(found("gfx90a", "SQ_INSTS_SALU"), Some(("SQ", 56)));
        assert_eq!(found("gfx908", "TCC_EA_RDREQ"), Some(("TCC", 38)));
        assert_eq!(found("gfx908", "TCC_EA0_RDREQ"), Some(("TCC", 38)));
        assert_eq!(found("gfx941", "SQC_ICACHE_INFLIGHT_LEVEL"), Some(("SQ", 336)));
        assert_eq!(found("gfx940", "TCC_BUBBLE"), Some(("TCC", 56)));
        assert_eq!(found("gfx908", "SQ_INSTS_VALU_MFMA_F8"), None);
        assert_eq!(found("gfx942", "TCC_HIT_sum"), None);
        assert_eq!(found("gfx1100", "SQ_WAVES"), None);
    }
}
