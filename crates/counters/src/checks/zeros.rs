//! A kernel that ran has waves, cycles and instructions. Where those read 0, the hardware was not counting.

use foldhash::HashSet;
use gfxprof_base::{Notice, NoticeCode};
use gfxprof_import::counters::{Pass, Vitals};
use gfxprof_metrics::counter::{self, VITALS, VitalRole};
use gfxprof_metrics::eval::{Available, CounterId};

use super::subject::Subject;

/// An empty kernel is given no more vector registers than this.
const FEWEST_VGPRS: u64 = 16;

fn mask(keep: impl Fn(&counter::Vital) -> bool) -> u16 {
    (0..)
        .zip(VITALS.iter())
        .filter(|(_, vital)| keep(vital))
        .fold(0, |mask, (bit, _)| mask | 1 << bit)
}

/// The vital counters that tell whether another counter was counting: those of its hardware block.
#[derive(Clone, Copy)]
pub(crate) struct Witnesses {
    block: u16,
    /// Whether it is of the block that counts the cycles.
    counts_cycles: bool,
}

impl Witnesses {
    pub fn of(name: &str) -> Self {
        let own = counter::block_of(name);
        let block = mask(|vital| counter::block_of(&vital.name) == own);
        Self { block, counts_cycles: block & mask(|vital| vital.role == VitalRole::Cycles) != 0 }
    }

    /// Whether a launch's `value` is none. A zero is not, if a witness is zero too or nothing at all was counted.
    #[inline]
    pub fn refute(self, vitals: &Vitals, value: f64) -> bool {
        let is_dead = vitals.zero & self.block != 0 || vitals.zero != 0 && vitals.positive == 0;
        value == 0.0 && is_dead || self.counts_cycles && vitals.cycles.is_nan()
    }
}

/// Leaves only the zeros that cannot be true in the passes' vitals.
pub(super) fn check(subject: &mut Subject) -> Option<Notice> {
    let (grid, vgprs) =
        (counter::launch_column("Grid_Size")?, counter::launch_column("Arch_VGPR")?);
    let seldom = mask(|vital| vital.role == VitalRole::SeldomZero);
    let (mut failed, mut counters) = (Vec::new(), 0);
    for number in 0..subject.passes.len() {
        let pass = &subject.passes[number];
        if pass.vitals.iter().all(|own| own.zero == 0) {
            continue;
        }
        let launch_of =
            |index| Some((index, pass.own.get(index).filter(|&own| own < pass.vitals.len())?));
        let launches = Vec::from_iter((0..subject.dispatches.len() as u32).filter_map(launch_of));
        let shapes = || launches.iter().map(|&(index, _)| subject.shape_of(index));
        // One kernel may be empty, but not all of several, nor one that needs many registers.
        let does_work = HashSet::from_iter(shapes().map(|shape| shape.kernel)).len() > 1
            || shapes().any(|shape| shape.columns[vgprs] > Some(FEWEST_VGPRS));
        let counting = pass.vitals.iter().fold(0, |mask, own| mask | own.positive);
        let believed = if does_work { seldom & counting } else { seldom };

        failed.resize(subject.dispatches.len(), false);
        for (index, launch) in launches {
            let has_no_work = subject.shape_of(index).columns[grid] == Some(0);
            let zero = &mut subject.passes[number].vitals[launch].zero;
            if has_no_work || *zero & !believed == 0 {
                *zero = 0;
            }
            failed[index as usize] |= *zero != 0;
            counters |= *zero;
        }
    }
    let named = (0..).zip(VITALS.iter()).filter(|(bit, _)| counters >> bit & 1 == 1);
    let message = format!(
        "{} read 0 in {} of {} dispatches, but a kernel that ran has waves, cycles and instructions. These zeros, and the \
         others of the same hardware blocks, are not counted. A Radeon GPU counts only at a fixed performance level \
         (amd-smi set --perf-level STABLE_STD); another profiler or a virtual machine can also keep the counters",
        Vec::from_iter(named.map(|(_, vital)| vital.name.as_str())).join(", "),
        failed.iter().filter(|&&failed| failed).count(),
        subject.dispatches.len(),
    );
    (counters != 0).then(|| Notice::new(NoticeCode::ZeroCounters, message))
}

/// Tells `available` which counters of a checked pass some launches lack. `ids` are by table.
pub(crate) fn doubt_counters(
    available: &mut Available,
    (number, pass): (usize, &Pass),
    ids: &[Vec<CounterId>],
) {
    let mut failures =
        Vec::from_iter(pass.vitals.iter().filter(|own| own.zero != 0 || own.cycles.is_nan()));
    if failures.is_empty() {
        return;
    }
    let always_zero = pass.vitals.iter().fold(u16::MAX, |mask, own| mask & own.zero);
    let mut kinds = HashSet::default();
    failures.retain(|own| kinds.insert((own.zero, own.positive, own.cycles.is_nan())));
    for &id in ids.iter().flatten() {
        let name = &available.names()[id as usize];
        let witnesses = Witnesses::of(name);
        if failures.iter().any(|vitals| witnesses.refute(vitals, 0.0)) {
            let throughout = counter::vital(name).is_some_and(|bit| always_zero >> bit & 1 == 1);
            available.doubt(number, id, throughout);
        }
    }
}
