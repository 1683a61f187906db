//! GPUs as the kernel's compute driver (KFD) lists them.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use gfxprof_metrics::hardware::Architecture;
use gfxprof_metrics::{Fact, Machine};

use crate::sysfs::{entries, is_amd, read};

/// The bit of a cache's `type` that says it holds data, not instructions.
const DATA_CACHE: u64 = 1;

/// A `properties` file: a name and a number on each line.
#[derive(Clone, Debug)]
struct Properties(BTreeMap<String, String>);

impl Properties {
    fn of(folder: &Path) -> Option<Self> {
        let text = read(folder.join("properties"))?;
        let pairs = text.lines().filter_map(|line| line.split_once(' '));
        Some(Self(pairs.map(|(name, value)| (name.into(), value.trim().into())).collect()))
    }

    fn number(&self, name: &str) -> u64 {
        self.0.get(name).and_then(|value| value.parse().ok()).unwrap_or(0)
    }
}

/// The subfolders named by a number, in its order.
fn numbered(folder: &Path) -> BTreeMap<u32, PathBuf> {
    let number = |path: &Path| path.file_name()?.to_str()?.parse().ok();
    entries(folder).into_iter().filter_map(|path| Some((number(&path)?, path))).collect()
}

#[derive(Debug, Default)]
pub struct Topology {
    pub gpus: Vec<Gpu>,
    /// Nodes that cannot be read. The kernel refuses those of GPUs outside the process's device cgroup.
    pub withheld: usize,
}

impl Topology {
    /// Takes the root of a sysfs tree.
    pub fn read(root: &Path) -> Self {
        let mut topology = Self::default();
        for (node_id, folder) in numbered(&root.join("class/kfd/kfd/topology/nodes")) {
            match Properties::of(&folder) {
                None => topology.withheld += 1,
                Some(properties) if properties.number("simd_count") > 0 => {
                    topology.gpus.push(Gpu { node_id, root: root.into(), folder, properties });
                }
                Some(_cpu) => {}
            }
        }
        topology
    }
}

/// What a program sees as one device: a whole chip or one partition. The kernel's counts are those of the partition.
#[derive(Clone, Debug)]
pub struct Gpu {
    /// The number of its KFD node, which is `Node_Id` in rocprofv3's files. CPUs take the first numbers.
    pub node_id: u32,
    root: PathBuf,
    folder: PathBuf,
    properties: Properties,
}

impl Gpu {
    /// The instruction set, such as `gfx942`; empty if the kernel is too old to say.
    pub fn arch(&self) -> String {
        let field =
            self.agent_fields().into_iter().find(|(name, _)| name == Fact::Architecture.name());
        field.map(|(_, arch)| arch).unwrap_or_default()
    }

    /// As `ROCR_VISIBLE_DEVICES` takes it. Not every chip has one.
    pub fn uuid(&self) -> Option<String> {
        let id = self.properties.number("unique_id");
        (id != 0).then(|| format!("GPU-{id:016x}"))
    }

    /// Its file under `devices`, which is `/dev`.
    pub fn render_node(&self, devices: &Path) -> PathBuf {
        devices.join("dri").join(self.render_name())
    }

    /// Opens its render node as the runtime does, which passes over a GPU where that fails.
    pub fn check_access(&self, devices: &Path) -> io::Result<()> {
        File::options().read(true).write(true).open(self.render_node(devices)).map(drop)
    }

    /// The amdgpu driver's folder for the chip. Partitions share it.
    pub fn device(&self) -> Option<PathBuf> {
        // Only a chip's first partition has a render node that leads to the PCI device. For the
        // others, the kernel has put the partition's number where the PCI function belongs.
        let location = self.properties.number("location_id");
        let (bus, slot) = (location >> 8 & 0xff, location >> 3 & 0x1f);
        let address = format!("{:04x}:{bus:02x}:{slot:02x}.0", self.properties.number("domain"));
        let by_render_node = self.root.join("class/drm").join(self.render_name()).join("device");
        let by_address = self.root.join("bus/pci/devices").join(address);
        [by_render_node, by_address].into_iter().find(|device| is_amd(device))
    }

    /// The driver's facts, completed from the hardware table.
    pub fn machine(&self) -> Machine {
        let device = self.device();
        let attribute = |name| read(device.as_ref()?.join(name));
        let banks: Vec<_> = self.parts("mem_banks").collect();
        let bytes: u64 = banks.iter().map(|bank| bank.number("size_in_bytes")).sum();
        let clock = banks.iter().map(|bank| bank.number("mem_clk_max")).max();
        let clock = clock.filter(|&mhz| mhz > 0).or_else(|| fastest(&attribute("pp_dpm_mclk")?));
        // Kernels differ in whether a cache's size is that of one die or of all; the table's is of one.
        let is_in_table = Architecture::named(&self.arch()).is_some();
        let cache = |level| if is_in_table { None } else { self.cache_kib(level) };

        let numbers = [
            (Fact::GpuMemory, Some(bytes / 1024)),
            (Fact::PeakMemoryClock, clock),
            (Fact::L1Size, cache(1)),
            (Fact::L2Size, cache(2)),
        ];
        let texts = [
            (Fact::GpuModel, attribute("product_name")),
            (Fact::VideoBios, attribute("vbios_version")),
            (Fact::ComputePartition, attribute("current_compute_partition")),
            (Fact::MemoryPartition, attribute("current_memory_partition")),
        ];
        let numbers = numbers.map(|(fact, number)| (fact, number.map(|number| number.to_string())));
        let more = numbers.into_iter().chain(texts);
        let more = more.filter_map(|(fact, value)| Some((fact.name().to_owned(), value?)));
        let fields = self.agent_fields().into_iter().chain(more);
        Machine::from_fields(fields, None).expect("only corrections can be refused").0
    }

    fn agent_fields(&self) -> Vec<(String, String)> {
        Machine::agent_fields(self.properties.0.iter().map(|(name, value)| (&**name, &**value)))
    }

    fn render_name(&self) -> String {
        format!("renderD{}", self.properties.number("drm_render_minor"))
    }

    fn parts(&self, kind: &str) -> impl Iterator<Item = Properties> {
        numbered(&self.folder.join(kind)).into_values().filter_map(|part| Properties::of(&part))
    }

    /// The kernel lists vector caches before scalar ones.
    fn cache_kib(&self, level: u64) -> Option<u64> {
        self.parts("caches")
            .find(|cache| cache.number("level") == level && cache.number("type") & DATA_CACHE != 0)
            .map(|cache| cache.number("size"))
    }
}

/// The highest of a clock's levels, which are lines such as `3: 1249Mhz *`.
fn fastest(levels: &str) -> Option<u64> {
    let levels = levels.to_ascii_lowercase();
    levels.split_whitespace().filter_map(|word| word.strip_suffix("mhz")?.parse().ok()).max()
}
