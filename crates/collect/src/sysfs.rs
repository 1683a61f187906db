//! AMD GPUs as the amdgpu driver shows them in sysfs.

use std::path::{Path, PathBuf};

pub(crate) use gfxprof_sample::files::{entries, read};
use gfxprof_sample::gpu::Card;

const AMD_VENDOR: &str = "0x1002";

/// `/sys`, or the tree that `GFXPROF_SYSFS` names, such as a host's mounted in a container.
pub fn root() -> PathBuf {
    std::env::var_os("GFXPROF_SYSFS").map_or_else(|| "/sys".into(), PathBuf::from)
}

/// `/dev`, or the tree that `GFXPROF_DEV` names.
pub(crate) fn devices() -> PathBuf {
    std::env::var_os("GFXPROF_DEV").map_or_else(|| "/dev".into(), PathBuf::from)
}

pub(crate) fn is_amd(device: &Path) -> bool {
    read(device.join("vendor")).is_some_and(|vendor| vendor == AMD_VENDOR)
}

/// The device folder of each AMD card.
pub(crate) fn cards(root: &Path) -> Vec<PathBuf> {
    let is_card = |card: &PathBuf| {
        card.file_name()
            .and_then(|name| name.to_str()?.strip_prefix("card")?.parse::<u32>().ok())
            .is_some()
    };
    let devices = entries(&root.join("class/drm"))
        .into_iter()
        .filter(is_card)
        .map(|card| card.join("device"));
    devices.filter(|device| is_amd(device)).collect()
}

/// The metrics, by amd-smi's names, that no card here has. `None` without a card, which is no evidence of anything.
pub fn lacking_metrics(root: &Path) -> Option<Vec<&'static str>> {
    cards(root)
        .iter()
        .map(|card| lacked_by(card))
        .reduce(|common, own| common.into_iter().filter(|metric| own.contains(metric)).collect())
}

fn lacked_by(card: &Path) -> Vec<&'static str> {
    // A card that sleeps may have anything.
    let Some(reading) = Card::open(card).read() else { return Vec::new() };
    let evidence: [(&[&str], bool); 12] = [
        (&["gfx_activity", "busy"], reading.gfx.is_some()),
        (&["umc_activity"], reading.umc.is_some()),
        (&["mm_activity"], reading.mm.is_some()),
        (&["vcn_activity", "vcn_busy"], !reading.vcn.is_empty()),
        (&["jpeg_activity", "jpeg_busy"], !reading.jpeg.is_empty()),
        (&["temp"], reading.hotspot.or(reading.edge).is_some()),
        (&["edge_temperature"], reading.edge.is_some()),
        (&["hotspot_temperature"], reading.hotspot.is_some()),
        (&["power", "current_socket_power"], reading.power.is_some()),
        (&["mem_usage"], reading.memory.is_some()),
        (&["xgmi"], !reading.links.xgmi_read.is_empty()),
        (&["pcie"], reading.links.pcie_bandwidth.is_some()),
    ];
    evidence
        .into_iter()
        .filter(|(_, exposed)| !exposed)
        .flat_map(|(names, _)| names)
        .copied()
        .collect()
}
