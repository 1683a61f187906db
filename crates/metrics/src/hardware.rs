//! The hardware table: what each architecture and each model is made of, from each family's `hardware.toml`.

use std::sync::LazyLock;

use serde::Deserialize;
use toml::Table;

use crate::family::files::FAMILY_FILES;

/// What all chips of one instruction set share.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Architecture {
    pub name: String,
    pub series: String,
    /// A chip has several dies (XCDs) and can be partitioned. Other chips count as one XCD.
    pub has_chiplets: bool,
    pub engines_per_xcd: u32,
    pub l2_banks_per_xcd: u32,
    pub l2_kib_per_xcd: u32,
    pub l1_kib: u32,
    pub lds_kib: u32,
    /// As the bank-conflict counters and `sysinfo.csv` count them.
    pub lds_banks: u32,
    pub simds_per_cu: u32,
    pub wave_size: u32,
    pub waves_per_simd: u32,
    /// Vector registers of one lane of a SIMD.
    pub vgprs_per_simd: u32,
    /// A wave's vector registers are rounded up to a multiple of this.
    pub vgpr_granule: u32,
    /// Accumulation registers come out of `vgprs_per_simd`, not out of a file of their own.
    pub unified_registers: bool,
    pub pipes: u32,
}

/// One product, as one unpartitioned device. An MI250 or MI250X module is two such devices.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    pub name: &'static str,
    /// rocprof-compute's spellings of `gpu_model`, where they differ from `name`.
    #[serde(default, borrow)]
    pub other_names: Vec<&'static str>,
    pub arch: &'static str,
    /// PCI device ids, of physical and virtual functions.
    #[serde(default)]
    pub chip_ids: Vec<u32>,
    pub xcds: u32,
    pub cus_per_xcd: u32,
    pub memory_channels: u32,
    pub shader_mhz: Option<u32>,
    pub memory_mhz: Option<u32>,
    /// Memory bandwidth in GB/s, rounded as the data sheet rounds it.
    pub data_sheet_bandwidth: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, bound = "'de: 'static")]
struct HardwareFile {
    architecture: Vec<Table>,
    #[serde(default)]
    model: Vec<Model>,
}

struct Hardware {
    architectures: Vec<Architecture>,
    models: Vec<Model>,
}

static HARDWARE: LazyLock<Hardware> = LazyLock::new(|| {
    let mut all = Hardware { architectures: Vec::new(), models: Vec::new() };
    for file in FAMILY_FILES.iter().map(|files| &files.hardware) {
        let HardwareFile { architecture, model } = file.parse();
        all.architectures
            .extend(architectures(architecture).unwrap_or_else(|cause| file.refuse(cause)));
        all.models.extend(model);
    }
    all
});

pub static ARCHITECTURES: LazyLock<&[Architecture]> = LazyLock::new(|| &HARDWARE.architectures);
pub static MODELS: LazyLock<&[Model]> = LazyLock::new(|| &HARDWARE.models);

/// Fills in what each entry leaves to the earlier one that it is `like`.
fn architectures(entries: Vec<Table>) -> Result<Vec<Architecture>, String> {
    let mut complete: Vec<Table> = Vec::new();
    for mut entry in entries {
        let mut table = match entry.remove("like") {
            Some(like) => {
                let earlier = complete.iter().find(|earlier| earlier.get("name") == Some(&like));
                earlier.ok_or_else(|| format!("no earlier architecture is {like:?}"))?.clone()
            }
            None => Table::new(),
        };
        table.extend(entry);
        complete.push(table);
    }
    complete.into_iter().map(|table| table.try_into().map_err(|error| error.to_string())).collect()
}

/// The memory bandwidth in GB/s: a channel moves 32 bytes a clock.
pub fn memory_bandwidth(memory_mhz: f64, channels: f64) -> f64 {
    memory_mhz * 32.0 * channels / 1000.0
}

impl Architecture {
    pub fn named(name: &str) -> Option<&'static Self> {
        ARCHITECTURES.iter().find(|architecture| architecture.name == name)
    }

    pub fn models(&self) -> impl Iterator<Item = &'static Model> {
        MODELS.iter().filter(|model| model.arch == self.name)
    }
}

impl Model {
    /// Whether `text` is this model's name, or ends in it as `AMD Instinct MI300X` does.
    pub fn is_named(&self, text: &str) -> bool {
        let word = text.rsplit(' ').next().unwrap_or(text);
        self.other_names.iter().chain([&self.name]).any(|name| name.eq_ignore_ascii_case(word))
    }

    /// Each way to split the chip into equal devices: the mode, and the XCDs of one device.
    pub fn partitions(&self) -> impl Iterator<Item = (&'static str, u32)> {
        let xcds = self.xcds;
        [("SPX", 1), ("DPX", 2), ("TPX", 3), ("QPX", 4)]
            .into_iter()
            .filter(move |&(_, devices)| {
                devices == 1 || (xcds.is_multiple_of(devices) && devices < xcds)
            })
            .map(move |(mode, devices)| (mode, xcds / devices))
            .chain((xcds > 1).then_some(("CPX", 1)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn model(name: &str) -> &'static Model {
        MODELS.iter().find(|model| model.is_named(name)).unwrap()
    }

    #[test]
    fn clocks_and_channels_give_the_data_sheets_bandwidth() {
        for model in *MODELS {
            assert!(Architecture::named(model.arch).is_some(), "{}", model.name);
            assert_eq!(
                model.memory_mhz.is_some(),
                model.data_sheet_bandwidth.is_some(),
                "{}",
                model.name
            );
            if let (Some(clock), Some(published)) = (model.memory_mhz, model.data_sheet_bandwidth) {
                let ratio = memory_bandwidth(clock.into(), model.memory_channels.into())
                    / f64::from(published);
                assert!((0.999..1.025).contains(&ratio), "{}: {ratio}", model.name);
            }
        }
    }

    #[test]
    fn clocks_and_compute_units_give_the_data_sheets_fp64_rate() {
        // Name, FP64 vector operations a CU and clock, TFLOP/s of one device.
        let published = [
            ("MI100", 64, 11.5),
            ("MI210", 128, 22.6),
            ("MI250", 128, 45.3 / 2.0),
            ("MI250X", 128, 47.9 / 2.0),
            ("MI300A_A1", 128, 61.3),
            ("MI300X_A1", 128, 81.7),
            ("MI325X", 128, 81.7),
            ("MI350X", 128, 72.1),
            ("MI350P", 128, 72.1 / 2.0),
            ("MI355X", 128, 78.6),
        ];
        for (name, operations, expected) in published {
            let model = model(name);
            let rate =
                f64::from(model.xcds * model.cus_per_xcd * operations * model.shader_mhz.unwrap())
                    / 1e6;
            assert!((rate - expected).abs() < 0.06, "{name}: {rate}");
        }
    }

    #[test]
    fn partitions_divide_the_dies_evenly() {
        let partitions = |name| model(name).partitions().collect::<Vec<_>>();
        assert_eq!(partitions("MI325X"), [("SPX", 8), ("DPX", 4), ("QPX", 2), ("CPX", 1)]);
        assert_eq!(partitions("AMD Instinct MI308X"), [("SPX", 4), ("DPX", 2), ("CPX", 1)]);
        assert!(partitions("MI300A_A1").contains(&("TPX", 2)));
        assert_eq!(partitions("MI210"), [("SPX", 1)]);
    }
}
