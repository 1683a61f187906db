//! The GPUs that the PyTorch profiler lists, and which of them an event means.

use gfxprof_model::Agent;

use crate::events::json::parser::Members;

/// What a driver that lacks the product's name calls any GPU.
const GENERIC_NAMES: [&str; 2] = ["", "AMD Radeon Graphics"];
const GIB: u64 = 1 << 30;

#[derive(Default)]
pub(super) struct Devices {
    listed: Vec<Agent>,
    /// Events name a device by its id in the list. With roctracer they count CPUs and hidden GPUs too.
    pub are_numbered_as_listed: bool,
}

impl Devices {
    pub fn add(&mut self, members: &Members) {
        let number = members.number("id").unwrap_or(0);
        let renamed = [
            ("numSms", "cu_count"),
            ("warpSize", "wave_front_size"),
            ("totalGlobalMem", "local_mem_size"),
            ("maxThreadsPerBlock", "workgroup_max_size"),
        ];
        let properties = renamed
            .iter()
            .filter_map(|(key, name)| Some((name.to_string(), members.number(key)?.to_string())));
        let mut product = members.text("name");
        if GENERIC_NAMES.contains(&product.as_str())
            && let Some(known) = product_by_facts(members)
        {
            product = format!("AMD Instinct {known}");
        }
        self.listed.push(Agent {
            number,
            name: members.text("gcnArchName"),
            product,
            properties: properties.collect(),
            ..Agent::default()
        });
    }

    /// The GPU that events call `number`. If the number is no guide, it is known only where all are alike.
    pub fn describe(&self, number: u64) -> Option<Agent> {
        let first = self.listed.first()?;
        let by_id = self.listed.iter().find(|device| device.number == number);
        let device = match by_id {
            Some(device) if self.are_numbered_as_listed => device,
            _ if self.listed.iter().all(|device| device.product == first.product) => first,
            _ => return None,
        };
        Some(Agent { number, absolute_index: number, type_index: number, ..device.clone() })
    }
}

fn product_by_facts(members: &Members) -> Option<&'static str> {
    let [major, minor, units, memory] =
        ["computeMajor", "computeMinor", "numSms", "totalGlobalMem"].map(|key| members.number(key));
    Some(match (major?, minor?, units?, memory?.div_ceil(GIB)) {
        (9, 0, 120, _) => "MI100",
        (9, 0, 104, _) => "MI210 or MI250",
        (9, 0, 110, _) => "MI250X",
        (9, 4, 228, _) => "MI300A",
        (9, 4, 304, ..=192) => "MI300X",
        (9, 4, 304, _) => "MI325X",
        (9, 5, 256, _) => "MI350X or MI355X",
        _ => return None,
    })
}
