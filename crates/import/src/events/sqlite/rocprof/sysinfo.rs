//! The output of `rocminfo`, which rocprof keeps beside its results as `results.sysinfo.txt`.

use std::collections::BTreeSet;
use std::path::Path;

use gfxprof_base::read_text;
use gfxprof_model::Agent;

/// What the machine's GPUs have in common. Versions of rocprof number GPUs differently, so it takes GPUs of one kind.
pub fn any_gpu(results: &Path) -> Agent {
    let path = results.with_extension("sysinfo.txt");
    let text = if path.is_file() { read_text(&path).unwrap_or_default() } else { String::new() };
    let field = |agent: &'_ str, key: &str| {
        let value = agent.lines().find_map(|line| line.trim_start().strip_prefix(key));
        value.unwrap_or_default().trim().to_owned()
    };
    let gpus = text.split("\nAgent ").filter(|agent| field(agent, "Device Type:") == "GPU");
    let mut kinds =
        BTreeSet::from_iter(gpus.map(|gpu| (field(gpu, "Name:"), field(gpu, "Marketing Name:"))));
    match kinds.pop_first() {
        Some((name, product)) if kinds.is_empty() => Agent { name, product, ..Agent::default() },
        _ => Agent::default(),
    }
}
