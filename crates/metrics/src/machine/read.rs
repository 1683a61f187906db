//! Makes a machine from recorded fields and the user's corrections.

use gfxprof_base::{Notice, NoticeCode};

use super::corrections::{self, MachineError};
use super::fact::Fact;
use super::facts::Machine;
use super::reconcile::Reconciler;
use crate::hardware::memory_bandwidth;

/// The facts that say which chip this is. Correcting one of them changes what the hardware table fills in.
const IDENTITY: [Fact; 5] = [
    Fact::Architecture,
    Fact::GpuModel,
    Fact::ChipId,
    Fact::ComputePartition,
    Fact::MemoryPartition,
];

impl Machine {
    /// Takes fields under the names of any generation of `sysinfo.csv`, and the text of `--specs-correction`.
    pub fn from_fields(
        fields: impl IntoIterator<Item = (String, String)>,
        corrections: Option<&str>,
    ) -> Result<(Self, Vec<Notice>), MachineError> {
        let corrections = corrections::parse(corrections.unwrap_or_default())?;
        let overridden: Vec<Fact> = corrections.iter().map(|&(fact, _)| fact).collect();
        let mut machine = Self::default();
        for (name, value) in fields {
            machine.store_field(name.trim(), &value);
        }
        if overridden.contains(&Fact::GpuModel) {
            machine.forget(Fact::ChipId);
        }
        for &(fact, value) in &corrections {
            if IDENTITY.contains(&fact)
                || (fact == Fact::ComputeUnits && machine.number(fact).is_none())
            {
                machine.store(fact, value);
            }
        }
        let mut notices = Reconciler::run(&mut machine, &overridden);
        for (fact, value) in corrections {
            machine.store(fact, value);
        }
        machine.derive(overridden.contains(&Fact::MemoryBandwidth));
        notices.extend(machine.missing_clocks());
        Ok((machine, notices))
    }

    /// Works out the facts that follow from others.
    fn derive(&mut self, bandwidth_is_given: bool) {
        let pair = |first, second| self.number(first).zip(self.number(second));
        let channels = pair(Fact::L2ChannelsPerXcd, Fact::Xcds).map(|(banks, xcds)| banks * xcds);
        // Two neighbouring CUs of an engine share a scalar cache.
        let scalar_caches = pair(Fact::ComputeUnits, Fact::ShaderEngines)
            .map(|(cus, engines)| (cus / engines / 2.0).ceil() * engines);
        let bandwidth = pair(Fact::PeakMemoryClock, Fact::MemoryChannels)
            .map(|(clock, channels)| memory_bandwidth(clock, channels));
        let derived = [
            (Fact::L2Channels, self.number(Fact::L2Channels).or(channels)),
            (Fact::ScalarCaches, self.number(Fact::ScalarCaches).or(scalar_caches)),
            (Fact::MemoryBandwidth, if bandwidth_is_given { None } else { bandwidth }),
        ];
        for (fact, value) in derived {
            if let Some(value) = value {
                self.store(fact, &value.to_string());
            }
        }
    }

    fn missing_clocks(&self) -> Option<Notice> {
        let missing: Vec<_> = [
            (Fact::PeakShaderClock, Fact::PeakShaderClock),
            (Fact::PeakMemoryClock, Fact::MemoryBandwidth),
        ]
        .into_iter()
        .filter(|&(clock, needed)| {
            self.is_recorded(clock) && self.number(needed).is_none() && self.number(clock).is_none()
        })
        .map(|(clock, _)| format!("{}:MHZ", clock.name()))
        .collect();
        (!missing.is_empty()).then(|| {
            let message = format!(
                "A clock of this {} was not recorded, so the peaks that need it are absent. Give it with --specs-correction \"{}\".",
                self.title(),
                missing.join(",")
            );
            Notice::new(NoticeCode::MachineFactMissing, message)
        })
    }
}
