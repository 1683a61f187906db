//! Completes and corrects recorded facts from the hardware table.

use gfxprof_base::{Notice, NoticeCode};

use super::fact::Fact;
use super::facts::Machine;
use super::identify::{Candidates, Device};
use crate::hardware::Architecture;

/// Architectures outside the table that are known to have one die.
const SINGLE_DIE_FAMILIES: [&str; 3] = ["gfx10", "gfx11", "gfx120"];

pub(super) struct Reconciler<'a> {
    machine: &'a mut Machine,
    /// Fields that the user sets afterwards, and so need no notice.
    overridden: &'a [Fact],
    corrected: Vec<String>,
    completed: Vec<String>,
}

impl<'a> Reconciler<'a> {
    pub fn run(machine: &'a mut Machine, overridden: &'a [Fact]) -> Vec<Notice> {
        let mut this = Self { machine, overridden, corrected: Vec::new(), completed: Vec::new() };
        if let Some(architecture) = Architecture::named(this.machine.arch()) {
            let candidates = Candidates::of(this.machine, architecture);
            this.architecture(architecture);
            this.dies(architecture, &candidates);
            this.memory(architecture, &candidates);
            this.product(architecture, &candidates);
        } else if SINGLE_DIE_FAMILIES.iter().any(|family| this.machine.arch().starts_with(family)) {
            this.complete(Fact::Xcds, Some(1));
        }
        this.notices()
    }

    fn architecture(&mut self, architecture: &Architecture) {
        for (fact, value) in [
            (Fact::SimdsPerCu, architecture.simds_per_cu),
            (Fact::WaveSize, architecture.wave_size),
            (Fact::WavesPerCu, architecture.waves_per_simd * architecture.simds_per_cu),
            (Fact::Pipes, architecture.pipes),
            (Fact::LdsPerCu, architecture.lds_kib),
            (Fact::LdsBanks, architecture.lds_banks),
            (Fact::L1Size, architecture.l1_kib),
            (Fact::L2Size, architecture.l2_kib_per_xcd),
            (Fact::L2ChannelsPerXcd, architecture.l2_banks_per_xcd),
        ] {
            self.complete(fact, Some(value));
        }
    }

    fn dies(&mut self, architecture: &Architecture, candidates: &Candidates) {
        if !candidates.is_new_model {
            self.complete(Fact::ComputeUnits, candidates.layout(Device::cus));
        }
        let engines_per_xcd = architecture.engines_per_xcd;
        if !architecture.has_chiplets {
            self.complete(Fact::ShaderEngines, Some(engines_per_xcd));
            return self.correct_dies(architecture, Some(1));
        }
        if candidates.is_prototype {
            return;
        }
        let engines = self.machine.number(Fact::ShaderEngines).map(|engines| engines as u32);
        let by_engines = engines
            .filter(|engines| engines.is_multiple_of(engines_per_xcd))
            .map(|engines| engines / engines_per_xcd);
        let xcds = candidates
            .layout(|device| device.xcds)
            .or(by_engines.filter(|xcds| (1..=8).contains(xcds)));
        self.correct_dies(architecture, xcds);
        self.correct(Fact::ShaderEngines, xcds.map(|xcds| xcds * engines_per_xcd));
        if let Some(mode) = candidates.layout(|device| device.partition) {
            self.set(Fact::ComputePartition, mode.into());
        }
    }

    fn correct_dies(&mut self, architecture: &Architecture, xcds: Option<u32>) {
        self.correct(Fact::Xcds, xcds);
        self.correct(Fact::L2Channels, xcds.map(|xcds| xcds * architecture.l2_banks_per_xcd));
    }

    /// A device reaches the channels of its memory partition, however few XCDs it has.
    fn memory(&mut self, architecture: &Architecture, candidates: &Candidates) {
        if !architecture.has_chiplets {
            return self.correct(
                Fact::MemoryChannels,
                candidates.layout(|device| device.model.memory_channels),
            );
        }
        let mode = self.machine.text(Fact::MemoryPartition).map(str::to_ascii_uppercase);
        let stated = mode
            .and_then(|mode| mode.strip_prefix("NPS")?.parse().ok())
            .filter(|parts| (1..=8).contains(parts));
        let parts: Option<u32> =
            stated.or((candidates.layout(Device::is_whole) == Some(true)).then_some(1));
        let channels = candidates.layout(|device| device.model.memory_channels);
        self.correct(
            Fact::MemoryChannels,
            channels.zip(parts).map(|(channels, parts)| channels / parts),
        );
    }

    fn product(&mut self, architecture: &Architecture, candidates: &Candidates) {
        self.machine.store(Fact::GpuSeries, &architecture.series);
        if let Some(name) = candidates.product(|model| model.name) {
            self.machine.store(Fact::GpuModel, name);
        }
        self.complete(
            Fact::PeakShaderClock,
            candidates.product(|model| model.shader_mhz).flatten(),
        );

        // Memory can be slowed down but not overclocked. Some releases recorded the shader clock here.
        let rated = candidates.product(|model| model.memory_mhz).flatten();
        match (self.machine.number(Fact::PeakMemoryClock), rated) {
            (Some(recorded), Some(rated)) if recorded <= f64::from(rated) * 1.05 => {}
            _ => self.correct(Fact::PeakMemoryClock, rated),
        }
    }

    fn complete(&mut self, fact: Fact, value: Option<u32>) {
        if self.machine.number(fact).is_none() {
            self.correct(fact, value);
        }
    }

    fn correct(&mut self, fact: Fact, value: Option<u32>) {
        if let Some(value) = value.filter(|&value| self.machine.number(fact) != Some(value.into()))
        {
            self.set(fact, value.to_string());
        }
    }

    fn set(&mut self, fact: Fact, value: String) {
        if !self.overridden.contains(&fact) {
            let name = fact.name();
            match self.machine.text(fact) {
                Some(recorded) if recorded.eq_ignore_ascii_case(&value) => {}
                Some(recorded) => {
                    self.corrected.push(format!("{name} {value} (recorded: {recorded})"))
                }
                // A field that the file's layout never had is no news.
                None if self.machine.is_recorded(fact) => {
                    self.completed.push(format!("{name} {value}"))
                }
                None => {}
            }
        }
        self.machine.store(fact, &value);
    }

    fn notices(self) -> Vec<Notice> {
        let title = self.machine.title();
        [
            (NoticeCode::MachineFactCorrected, "contradict the chip", self.corrected),
            (NoticeCode::MachineFactCompleted, "have gaps", self.completed),
        ]
        .into_iter()
        .filter(|(_, _, facts)| !facts.is_empty())
        .map(|(code, fault, facts)| {
            let facts = facts.join(", ");
            let message = format!(
                "The recorded machine facts {fault}. Using {facts} from the hardware table for {title}; --specs-correction overrides this."
            );
            Notice::new(code, message)
        })
        .collect()
    }
}
