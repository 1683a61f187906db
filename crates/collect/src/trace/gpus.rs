//! The GPUs whose sensors `--device` reads.

use gfxprof_sample::gpu::Gpu;

use crate::probe;
use crate::sysfs::{cards, read, root};

/// The GPUs that a program started from here sees, under HIP's numbers. Without the compute driver, every card.
pub(super) fn to_sample() -> Vec<Gpu> {
    if probe::all_gpus().is_empty() {
        let unnamed = |(ordinal, device)| Gpu { ordinal, device, facts: String::new() };
        return (0..).zip(cards(&root())).map(unnamed).collect();
    }
    let described = |(ordinal, gpu): (u32, probe::Gpu)| {
        let device = gpu.device()?;
        let product = read(device.join("product_name")).unwrap_or_default();
        let facts = format!("name={}\nproduct={product}\nnode={}", gpu.arch(), gpu.node_id);
        Some(Gpu { ordinal, device, facts })
    };
    (0..).zip(probe::gpus()).filter_map(described).collect()
}
