//! On synthetic sysfs trees.

use std::fs;
use std::path::Path;

use gfxprof_metrics::{Fact, Machine};
use tempfile::{TempDir, tempdir};

use super::*;

const NODES: &str = "class/kfd/kfd/topology/nodes";

fn write(root: &Path, file: &str, text: &str) {
    let file = root.join(file);
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, text).unwrap();
}

/// A CPU and one MI300X split into `parts` devices.
fn mi300x(parts: u32, compute: &str, memory: &str) -> TempDir {
    let tree = tempdir().unwrap();
    let root = tree.path();
    write(root, &format!("{NODES}/0/properties"), "cpu_cores_count 64\nsimd_count 0\n");
    let xcds = 8 / parts;
    for part in 0..parts {
        let node = format!("{NODES}/{}", part + 4);
        let properties = format!(
            "simd_count {}\nsimd_per_cu 4\narray_count {}\nsimd_arrays_per_engine 1\n\
             gfx_target_version 90402\ndevice_id 29857\nlocation_id {}\ndomain 1\nnum_xcc {xcds}\n\
             drm_render_minor {}\nmax_engine_clk_fcompute 2100\nunique_id {}\n",
            xcds * 38 * 4,
            xcds * 4,
            0x2f00 + part,
            128 + part,
            0xab00_0000_0000_0000 + (u64::from(part) << 52),
        );
        write(root, &format!("{node}/properties"), &properties);
        write(root, &format!("{node}/mem_banks/0/properties"), "size_in_bytes 4096\n");
    }
    for (name, text) in [
        ("vendor", "0x1002\n"),
        ("vbios_version", "113-M3000100-102\n"),
        ("pp_dpm_mclk", "0: 900Mhz *\n1: 1200Mhz\n"),
        ("current_compute_partition", compute),
        ("current_memory_partition", memory),
    ] {
        write(root, &format!("bus/pci/devices/0001:2f:00.0/{name}"), text);
    }
    tree
}

fn read_back(machine: &Machine) -> Machine {
    let mut file = Vec::new();
    let command = ["./app".into(), "a b,\"c\"".into()];
    write_sysinfo(&mut file, machine, "run", &command, Version::parse("6.4.1-83")).unwrap();
    let mut reader = csv::Reader::from_reader(&*file);
    let header = reader.headers().unwrap().clone();
    let row = reader.records().next().unwrap().unwrap();
    let fields = header.iter().zip(&row).map(|(name, value)| (name.into(), value.into()));
    let (read, notices) = Machine::from_fields(fields, None).unwrap();
    assert!(notices.is_empty(), "{notices:?}");
    assert_eq!(shlex::split(read.text(Fact::Command).unwrap()).unwrap(), ["./app", "a b,\"c\""]);
    assert_eq!(read.text(Fact::RocmVersion), Some("6.4.1"));
    for (name, value) in machine.fields() {
        assert_eq!(read.text(Fact::named(name).unwrap()), Some(value), "{name}");
    }
    read
}

#[test]
fn every_partition_has_its_own_share_and_its_chips_facts() {
    for (parts, compute, memory, channels) in
        [(1, "SPX", "NPS1", 128.0), (2, "DPX", "NPS1", 128.0), (8, "CPX", "NPS4", 32.0)]
    {
        let tree = mi300x(parts, compute, memory);
        let gpus = Topology::read(tree.path()).gpus;
        assert_eq!(gpus.len(), parts as usize);
        for gpu in gpus {
            assert_eq!(gpu.arch(), "gfx942");
            let machine = read_back(&gpu.machine());
            assert_eq!(machine.text(Fact::ComputePartition), Some(compute));
            assert_eq!(machine.text(Fact::VideoBios), Some("113-M3000100-102"));
            let facts = ["cu_per_gpu", "total_l2_chan", "num_memory_channels", "max_mclk"];
            let parts = f64::from(parts);
            assert_eq!(
                facts.map(|name| machine.fact(name).unwrap()),
                [304.0 / parts, 128.0 / parts, channels, 1200.0]
            );
        }
    }
}

#[test]
fn a_machine_from_an_agent_table_reads_back() {
    let agent = [("Name", "gfx90a"), ("Cu_Count", "104"), ("Device_Id", "29711")];
    let (machine, _) = Machine::from_fields(Machine::agent_fields(agent), None).unwrap();
    assert_eq!(read_back(&machine).title(), "MI210 (gfx90a)");
}

#[test]
fn a_chip_outside_the_table_takes_its_cache_sizes_from_the_driver() {
    let tree = tempdir().unwrap();
    for (part, text) in [
        ("", "simd_count 192\nsimd_per_cu 2\ngfx_target_version 110000\n"),
        ("caches/0", "level 1\nsize 32\ntype 9\n"),
        ("caches/10", "level 2\nsize 6144\ntype 9\n"),
        ("caches/2", "level 1\nsize 16\ntype 9\n"),
    ] {
        write(tree.path(), &format!("{NODES}/1/{part}/properties"), text);
    }
    let machine = Topology::read(tree.path()).gpus[0].machine();
    assert_eq!(machine.arch(), "gfx1100");
    assert_eq!(
        [machine.number(Fact::L1Size), machine.number(Fact::L2Size)],
        [Some(32.0), Some(6144.0)]
    );
}

fn visible(root: &Path, variables: &[(&str, &str)]) -> Vec<u32> {
    let visibility = Visibility::from_variables(|name| {
        let name = name.strip_suffix("_VISIBLE_DEVICES")?;
        variables.iter().find(|(set, _)| *set == name).map(|(_, value)| value.to_string())
    });
    let gpus = visibility.apply(Topology::read(root).gpus, &root.join("dev"));
    gpus.iter().map(|gpu| gpu.node_id).collect()
}

#[test]
fn variables_pick_and_order_devices() {
    let tree = mi300x(8, "CPX", "NPS1");
    let visible = |variables: &[_]| visible(tree.path(), variables);
    assert_eq!(visible(&[]), [4, 5, 6, 7, 8, 9, 10, 11]);
    assert_eq!(visible(&[("ROCR", "7,2,3"), ("HIP", "2,0"), ("CUDA", "1")]), [7, 11]);
    assert_eq!(visible(&[("CUDA", "1,1,0,8,2")]), [5, 4]);
    assert_eq!(visible(&[("ROCR", "1,1,0")]), [5]);
    assert_eq!(visible(&[("ROCR", "GPU-AB3,0,GPU-ab,1")]), [7, 4]);
    assert_eq!(visible(&[("ROCR", "")]), [0; 0]);
    assert_eq!(visible(&[("HIP", "-1")]), [0; 0]);
}

#[test]
fn devices_out_of_reach_take_no_number() {
    let tree = mi300x(4, "QPX", "NPS1");
    let root = tree.path();
    fs::remove_file(root.join(NODES).join("4/properties")).unwrap();
    assert_eq!(Topology::read(root).withheld, 1);
    assert_eq!(visible(root, &[("ROCR", "0")]), [5]);
    for file in ["dev/kfd", "dev/dri/renderD131"] {
        write(root, file, "");
    }
    assert_eq!(visible(root, &[("ROCR", "0")]), [7]);
}

#[test]
fn versions_compare_by_number() {
    let version = |text| Version::parse(text).unwrap();
    assert!(version("6.10.0a2025") > version("6.4.1-83") && version("6.4.1-83") > version("6.4"));
    assert_eq!(Version::parse("unknown"), None);

    let tree = tempdir().unwrap();
    write(tree.path(), ".info/version-dev", "6.2.4-139\n");
    write(tree.path(), "bin/hipcc", "");
    let rocm = Rocm::around(&tree.path().join("bin/hipcc")).unwrap();
    assert_eq!(rocm.version, Some(Version::new(6, 2, 4)));
    assert_eq!(Rocm::at(&tree.path().join("absent")), None);
}
