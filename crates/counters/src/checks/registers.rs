//! Until May 2026 rocprofiler-sdk read gfx950's kernel descriptors in granules of 4 registers, not 8, and found no AGPRs.

use gfxprof_base::{Notice, NoticeCode};
use gfxprof_metrics::{Fact, Machine, counter};

use super::subject::Subject;

const ARCHITECTURE: &str = "gfx950";
const GRANULE: u64 = 8;
/// The last ROCm release from before the mend.
const LAST_FAULTY_RELEASE: (u32, u32) = (7, 12);

fn release(machine: &Machine) -> Option<(u32, u32)> {
    let mut numbers = machine.text(Fact::RocmVersion)?.split(['.', '-']).map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
}

pub(super) fn check(subject: &mut Subject, sdk_is_dated: bool) -> Option<Notice> {
    let (vgprs, agprs) =
        (counter::launch_column("Arch_VGPR")?, counter::launch_column("Accum_VGPR")?);
    let is_affected = Vec::from_iter(subject.machines.iter().map(|own| own.arch() == ARCHITECTURE));
    let machine = subject.machines[is_affected.iter().position(|&is_affected| is_affected)?];
    let mut is_used = vec![false; subject.shapes.len()];
    subject.dispatches.iter().for_each(|dispatch| is_used[dispatch.shape as usize] = true);
    let shapes = subject.shapes.iter_mut().enumerate();
    let shapes =
        Vec::from_iter(shapes.filter(|(at, shape)| {
            is_affected[*at] && is_used[*at] && shape.columns[vgprs] > Some(0)
        }));

    let is_odd = |count: u64| !count.is_multiple_of(GRANULE);
    let is_proven = shapes.iter().any(|(_, shape)| shape.columns[vgprs].is_some_and(is_odd));
    let is_old = sdk_is_dated && release(machine).is_some_and(|own| own <= LAST_FAULTY_RELEASE);
    let has_agprs = shapes.iter().any(|(_, shape)| shape.columns[agprs] > Some(0));
    if shapes.is_empty() || has_agprs || !(is_proven || is_old) {
        return None;
    }
    for (_, shape) in shapes {
        shape.columns[vgprs] = shape.columns[vgprs].map(|half| half.saturating_mul(2));
    }
    let message = "this release of rocprofv3 records half of a gfx950 kernel's vector registers, and no AGPRs. \
                   VGPRs are doubled here, and include any AGPRs";
    Some(Notice::new(NoticeCode::ValueCorrected, message))
}
