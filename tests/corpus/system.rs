//! Probing, on sysfs trees copied from real machines.

use std::fs;
use std::os::unix::fs::symlink;

use gfxprof_collect::probe::{Topology, write_sysinfo};
use gfxprof_metrics::Fact;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{corpus, gfxprof, workload};

const MI308: &str = "kfd-mi308/topology";
const MI210: &str = "kfd-mi210-xgmi";

fn sysfs(topology: &str) -> TempDir {
    let root = tempfile::tempdir().unwrap();
    let kfd = root.path().join("class/kfd/kfd");
    fs::create_dir_all(&kfd).unwrap();
    let topology = corpus().join("system").join(topology).canonicalize().unwrap();
    symlink(topology, kfd.join("topology")).unwrap();
    root
}

#[test]
fn whole_and_partitioned_chips_are_described() {
    let names = ["cu_per_gpu", "se_per_gpu", "num_xcd", "total_l2_chan", "max_sclk", "max_mclk"];
    for (topology, count, title, facts) in [
        (MI308, 32, "MI308X (gfx942, CPX)", [20, 4, 1, 16, 1420, 1300]),
        (MI210, 8, "MI210 (gfx90a)", [104, 8, 1, 32, 1700, 1600]),
    ] {
        let root = sysfs(topology);
        let gpus = Topology::read(root.path()).gpus;
        assert!(gpus.iter().map(|gpu| gpu.node_id).eq(2..2 + count), "{topology}");
        for machine in gpus.iter().map(|gpu| gpu.machine()) {
            assert_eq!(machine.title(), title);
            assert_eq!(names.map(|name| machine.fact(name).unwrap() as u32), facts);
        }
    }
}

#[test]
fn analyze_has_nothing_to_correct_in_a_probed_sysinfo() {
    for (topology, counters) in [(MI308, "vcopy-mi300x"), (MI210, "vcopy-mi200")] {
        let (root, folder) = (sysfs(topology), tempfile::tempdir().unwrap());
        let machine = Topology::read(root.path()).gpus[1].machine();
        let file = fs::File::create(folder.path().join("sysinfo.csv")).unwrap();
        write_sysinfo(file, &machine, "probed", &["true".into()], None).unwrap();
        fs::copy(workload(counters).join("pmc_perf.csv"), folder.path().join("pmc_perf.csv"))
            .unwrap();
        let report = crate::analyze(folder.path().to_str().unwrap(), &[]);
        assert!(!report["notices"].to_string().contains("machine-fact"), "{}", report["notices"]);
    }
}

#[test]
fn a_real_cards_attributes_reach_the_machine() {
    let root = sysfs(MI210);
    let drm = root.path().join("class/drm");
    fs::create_dir(&drm).unwrap();
    let card = corpus().join("system/sysfs-rx7900xtx/card0").canonicalize().unwrap();
    symlink(&card, drm.join("renderD128")).unwrap();
    let machine = Topology::read(root.path()).gpus[0].machine();
    let vbios = fs::read_to_string(card.join("device/vbios_version")).unwrap();
    assert_eq!(machine.text(Fact::VideoBios), Some(vbios.trim()));
    assert_eq!(machine.number(Fact::PeakMemoryClock), Some(1249.0));
}

#[test]
fn doctor_numbers_partitions_as_hip_does() {
    let root = sysfs(MI308);
    let mut doctor = gfxprof();
    doctor.args(["doctor", "-f", "json"]).env("GFXPROF_SYSFS", root.path());
    doctor.env("GFXPROF_DEV", root.path());
    doctor.env("ROCR_VISIBLE_DEVICES", "31,8,9").env("HIP_VISIBLE_DEVICES", "2,0");
    let report: Value = serde_json::from_slice(&doctor.output().unwrap().stdout).unwrap();
    let gpus = report["gpus"].as_array().unwrap().iter().filter(|gpu| !gpu["device"].is_null());
    let seen: Vec<_> = gpus.map(|gpu| [&gpu["device"], &gpu["node"]]).collect();
    assert_eq!(json!(seen), json!([[0, 11], [1, 33]]));
}
