//! How many waves a compute unit can hold of a kernel, and what stops it holding more.

use gfxprof_metrics::hardware::Architecture;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Constraint {
    Registers,
    Lds,
    WorkgroupSize,
}

#[derive(Clone, Copy)]
pub(super) struct Footprint {
    pub workgroup_size: u32,
    pub vgprs: u32,
    pub agprs: u32,
    pub lds_bytes: u32,
}

impl Footprint {
    pub fn waves(&self, chip: &Architecture) -> u32 {
        self.workgroup_size.div_ceil(chip.wave_size).max(1)
    }

    pub fn registers(&self, chip: &Architecture) -> u32 {
        if chip.unified_registers {
            self.vgprs.saturating_add(self.agprs)
        } else {
            self.vgprs.max(self.agprs)
        }
    }

    /// The waves that fit a compute unit, and the tightest constraint.
    pub fn resident_waves(&self, chip: &Architecture) -> (u32, Constraint) {
        let granules = self.registers(chip).div_ceil(chip.vgpr_granule).max(1);
        let by_registers = (chip.vgprs_per_simd / chip.vgpr_granule / granules)
            .min(chip.waves_per_simd)
            * chip.simds_per_cu;
        let slots = chip.waves_per_simd * chip.simds_per_cu;
        // A workgroup is resident whole or not at all.
        let workgroups = [
            (slots / self.waves(chip), Constraint::WorkgroupSize),
            (by_registers / self.waves(chip), Constraint::Registers),
            (
                (chip.lds_kib * 1024).checked_div(self.lds_bytes).unwrap_or(u32::MAX),
                Constraint::Lds,
            ),
        ];
        let (count, constraint) =
            workgroups.into_iter().min_by_key(|(count, _)| *count).expect("there are three");
        (count.max(1) * self.waves(chip), constraint)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_constraint_is_named() {
        let resident = |arch, workgroup_size, vgprs, agprs, lds_bytes| {
            Footprint { workgroup_size, vgprs, agprs, lds_bytes }
                .resident_waves(Architecture::named(arch).unwrap())
        };
        assert_eq!(resident("gfx942", 256, 32, 0, 0), (32, Constraint::WorkgroupSize));
        assert_eq!(resident("gfx942", 256, 100, 32, 0), (12, Constraint::Registers));
        assert_eq!(resident("gfx908", 256, 100, 32, 0), (8, Constraint::Registers));
        assert_eq!(resident("gfx942", 128, 32, 0, 30_000), (4, Constraint::Lds));
        assert_eq!(resident("gfx950", 128, 32, 0, 30_000), (10, Constraint::Lds));
        assert_eq!(resident("gfx942", 768, 32, 0, 0), (24, Constraint::WorkgroupSize));
    }
}
