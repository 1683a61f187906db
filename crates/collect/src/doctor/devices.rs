//! Checks of the driver, its GPUs and the right to use them.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use gfxprof_metrics::ARCHITECTURES;

use super::finding::{Ability, Check, Finding};
use super::system::System;
use crate::probe::{Gpu, host};
use crate::sysfs::read;

const ASK_FOR_GPUS: &str = "Ask the scheduler for a GPU (`srun --gpus=1`), or start the container \
    with `--device /dev/kfd --device /dev/dri`.";

pub fn has_metrics(gpu: &Gpu) -> bool {
    ARCHITECTURES.contains(&&*gpu.arch())
}

fn has_driver(system: &System) -> bool {
    system.sysfs.join("class/kfd/kfd").exists()
}

pub fn driver(system: &System) -> Finding {
    let check = Check("driver", Ability::ON_GPU);
    if !has_driver(system) {
        let remedy = "On a cluster, run on a GPU node. On a machine with an AMD GPU, run \
            `sudo modprobe amdgpu`; `sudo dmesg` says why if that fails.";
        return check.problem("amdgpu is not loaded", remedy);
    }
    let kernel = host::kernel().unwrap_or_default();
    check.ok(match host::driver() {
        Some(version) => format!("amdgpu {version} on Linux {kernel}"),
        None => format!("the amdgpu of Linux {kernel}"),
    })
}

pub fn compute_device(system: &System) -> Finding {
    let check = Check("/dev/kfd", Ability::ON_GPU);
    if !has_driver(system) {
        return check.skipped("no driver");
    }
    let file = system.devices.join("kfd");
    match File::options().read(true).write(true).open(&file) {
        Ok(_) => check.ok("can be opened"),
        Err(error) => check.problem(format!("cannot be opened: {error}"), remedy(&file, &error)),
    }
}

pub fn render_nodes(system: &System) -> Finding {
    let check = Check("render nodes", Ability::ON_GPU);
    let (gpus, devices) = (&system.topology.gpus, &system.devices);
    if gpus.is_empty() {
        return check.skipped("no GPU");
    }
    let refusal = |gpu: &Gpu| Some((gpu.render_node(devices), gpu.check_access(devices).err()?));
    let refusals: Vec<_> = gpus.iter().filter_map(refusal).collect();
    let count = format!("{} of {} can be opened", gpus.len() - refusals.len(), gpus.len());
    let Some((file, error)) = refusals.first() else { return check.ok(count) };
    let message = format!("{count}; {}: {error}", file.display());
    if refusals.len() == gpus.len() {
        check.problem(message, remedy(file, error))
    } else {
        check.warning(message, remedy(file, error))
    }
}

/// A file's mode gives EACCES, while a device cgroup gives EPERM.
fn remedy(file: &Path, error: &io::Error) -> String {
    match (error.raw_os_error(), file.metadata()) {
        (Some(libc::EACCES), Ok(file)) => {
            join_group(file.gid(), &read("/etc/group").unwrap_or_default())
        }
        _ if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) => {
            ASK_FOR_GPUS.into()
        }
        _ => "Look for the driver's complaint in `sudo dmesg`.".into(),
    }
}

/// `groups` is the text of `/etc/group`.
fn join_group(id: u32, groups: &str) -> String {
    if id == 0 {
        return "It belongs to root's group. Have a udev rule give it to the group render.".into();
    }
    let id = id.to_string();
    let line = groups.lines().find(|line| line.split(':').nth(2) == Some(&id));
    let name = line.and_then(|line| line.split(':').next()).unwrap_or(&id);
    format!(
        "Join its group with `sudo usermod -aG {name} $USER` and log in again, or start the \
         container with `--group-add {id}`."
    )
}

pub fn visible_gpus(system: &System) -> Finding {
    let check = Check("GPUs", Ability::ON_GPU);
    if !has_driver(system) {
        return check.skipped("no driver");
    }
    let all = system.topology.gpus.len() + system.topology.withheld;
    let settings = system.visibility.settings().map(|(name, value)| format!("{name}={value}"));
    let mut reasons: Vec<_> = settings.collect();
    let is_hidden = !reasons.is_empty() && !system.topology.gpus.is_empty();
    if system.topology.withheld > 0 {
        reasons.push(format!("{} outside this job or container", system.topology.withheld));
    }
    let reasons: String = reasons.iter().map(|reason| format!("; {reason}")).collect();
    let message = format!("{} of {all} visible{reasons}", system.visible.len());
    if !system.visible.is_empty() {
        check.ok(message)
    } else if is_hidden {
        check.problem(message, "Unset the variable, or make it name a GPU; they count from 0.")
    } else if all > 0 {
        check.problem(message, ASK_FOR_GPUS)
    } else {
        check.problem("the driver lists none", "`sudo dmesg` says if it failed to start one.")
    }
}

pub fn supported_gpus(system: &System) -> Finding {
    let check = Check("metrics", &[Ability::Counters, Ability::Ceilings]);
    if system.visible.is_empty() {
        return check.skipped("no GPU");
    }
    let mut others: Vec<_> =
        system.visible.iter().filter(|gpu| !has_metrics(gpu)).map(Gpu::arch).collect();
    let is_any_covered = others.len() < system.visible.len();
    others.sort();
    others.dedup();
    let message = format!("none are defined for {}", others.join(", "));
    let covered = ARCHITECTURES.join(", ");
    match (others.is_empty(), is_any_covered) {
        (true, _) => check.ok("defined for every visible GPU"),
        (_, true) => check.warning(message, "Hide those GPUs with ROCR_VISIBLE_DEVICES."),
        (_, false) => check.problem(message, format!("Profile on one of {covered}.")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_remedy_follows_the_kind_of_refusal() {
        let groups = "video:x:44:\nrender:x:109:ann\n";
        assert!(join_group(109, groups).contains("usermod -aG render "));
        assert!(join_group(992, groups).contains("--group-add 992"));
        let remedy = |code| remedy(Path::new("/"), &io::Error::from_raw_os_error(code));
        assert_eq!(remedy(libc::EPERM), ASK_FOR_GPUS);
        assert!(remedy(libc::EACCES).contains("group"));
    }
}
