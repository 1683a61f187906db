//! Which GPUs the environment shows to a HIP program, and in what order.

use std::path::Path;

use super::Gpu;

/// A variable's name and value.
type Setting = (&'static str, String);

/// The HSA runtime picks from the GPUs it can open, then HIP picks from those.
#[derive(Debug, Default)]
pub struct Visibility {
    runtime: Option<Setting>,
    hip: Option<Setting>,
}

impl Visibility {
    pub fn from_env() -> Self {
        Self::from_variables(|name| std::env::var(name).ok())
    }

    pub fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Self {
        let setting = |name| Some((name, variable(name)?));
        Self {
            runtime: setting("ROCR_VISIBLE_DEVICES"),
            hip: setting("HIP_VISIBLE_DEVICES").or_else(|| setting("CUDA_VISIBLE_DEVICES")),
        }
    }

    /// The variables in force, with their values.
    pub fn settings(&self) -> impl Iterator<Item = &Setting> {
        self.runtime.iter().chain(&self.hip)
    }

    /// `devices` is `/dev`.
    pub fn apply(&self, mut gpus: Vec<Gpu>, devices: &Path) -> Vec<Gpu> {
        // A container is given only some render nodes, while its sysfs lists every GPU.
        if devices.join("kfd").exists() {
            gpus.retain(|gpu| gpu.check_access(devices).is_ok());
        }
        if let Some((_, list)) = &self.runtime {
            gpus = pick(&gpus, list, Repeat::EndsList);
        }
        if let Some((_, list)) = &self.hip {
            gpus = pick(&gpus, list, Repeat::IsSkipped);
        }
        gpus
    }
}

#[derive(PartialEq)]
enum Repeat {
    EndsList,
    IsSkipped,
}

/// A list counts up to its first entry that names no GPU.
fn pick(gpus: &[Gpu], list: &str, repeat: Repeat) -> Vec<Gpu> {
    let mut picked: Vec<Gpu> = Vec::new();
    for gpu in list.split(',').map_while(|entry| named(gpus, entry.trim())) {
        if picked.iter().all(|earlier| earlier.node_id != gpu.node_id) {
            picked.push(gpu.clone());
        } else if repeat == Repeat::EndsList {
            break;
        }
    }
    picked
}

/// By position, or by the start of just one UUID.
fn named<'a>(gpus: &'a [Gpu], entry: &str) -> Option<&'a Gpu> {
    if let Ok(position) = entry.parse::<usize>() {
        return gpus.get(position);
    }
    let fits =
        |uuid: String| uuid.get(..entry.len()).is_some_and(|u| u.eq_ignore_ascii_case(entry));
    let mut fitting = gpus.iter().filter(|gpu| gpu.uuid().is_some_and(fits));
    match (fitting.next(), fitting.next()) {
        (Some(only), None) if entry.len() > "GPU-".len() => Some(only),
        _ => None,
    }
}
