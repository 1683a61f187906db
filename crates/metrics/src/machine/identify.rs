//! Which devices of the hardware table a machine's facts could describe.

use super::fact::Fact;
use super::facts::Machine;
use crate::hardware::{Architecture, Model};

/// A model as a program sees it: whole, or one partition.
#[derive(Clone, Copy)]
pub(super) struct Device {
    pub model: &'static Model,
    pub partition: &'static str,
    pub xcds: u32,
}

impl Device {
    pub fn cus(&self) -> u32 {
        self.xcds * self.model.cus_per_xcd
    }

    pub fn is_whole(&self) -> bool {
        self.xcds == self.model.xcds
    }
}

pub(super) struct Candidates {
    devices: Vec<Device>,
    /// The chip id is not in the table: the layout may be a known one, but the name and clocks are not.
    pub is_new_model: bool,
    /// The chip reports no clock and is not laid out as its model is. Nothing in the table can overrule it.
    pub is_prototype: bool,
}

impl Candidates {
    /// Goes by what the driver reports (chip id, CUs) before what a profiler worked out from it (model, partition, XCDs).
    pub fn of(machine: &Machine, architecture: &Architecture) -> Self {
        let devices = architecture.models().flat_map(|model| {
            model.partitions().map(move |(partition, xcds)| Device { model, partition, xcds })
        });
        let mut found =
            Self { devices: devices.collect(), is_new_model: false, is_prototype: false };

        if let Some(id) = machine.text(Fact::ChipId).and_then(chip_id)
            && !found.narrow(|device| device.model.chip_ids.contains(&id))
        {
            found.is_new_model = true;
            found.devices.retain(Device::is_whole);
        }
        if let Some(cus) = machine.number(Fact::ComputeUnits) {
            found.devices.retain(|device| f64::from(device.cus()) == cus);
        }
        if let Some(name) = machine.text(Fact::GpuModel) {
            found.narrow(|device| device.model.is_named(name));
        }
        if let Some(mode) = machine.text(Fact::ComputePartition)
            && !found.narrow(|device| device.partition.eq_ignore_ascii_case(mode))
            && machine.number(Fact::PeakShaderClock).is_none()
        {
            found.is_prototype = true;
            found.devices.clear();
        }
        if let Some(xcds) = machine.number(Fact::Xcds) {
            found.narrow(|device| f64::from(device.xcds) == xcds);
        }
        found
    }

    /// Keeps the devices that fit, unless none does.
    fn narrow(&mut self, fits: impl Fn(&Device) -> bool) -> bool {
        let any_fits = self.devices.iter().any(&fits);
        if any_fits {
            self.devices.retain(fits);
        }
        any_fits
    }

    /// A fact of the layout, if all candidates agree on it.
    pub fn layout<T: PartialEq>(&self, fact: impl Fn(&Device) -> T) -> Option<T> {
        let mut values = self.devices.iter().map(fact);
        let first = values.next()?;
        values.all(|value| value == first).then_some(first)
    }

    /// A fact of the product, if all candidates agree on it.
    pub fn product<T: PartialEq>(&self, fact: impl Fn(&Model) -> T) -> Option<T> {
        if self.is_new_model { None } else { self.layout(|device| fact(device.model)) }
    }
}

fn chip_id(text: &str) -> Option<u32> {
    match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None => super::fact::positive(text).map(|id| id as u32),
    }
}
