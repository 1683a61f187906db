use std::fs;

use gfxprof_doubles::{FakeRocm, Package, Release};
use serde_json::{Value, json};

use crate::support::{EXAMPLE, Run, run_with};

fn doctor(rocm: &FakeRocm, more: &[(&str, &str)], format: &str) -> Run {
    let own = rocm.variables();
    let own = own.iter().map(|(name, value)| (*name, value.as_str()));
    let variables: Vec<_> = own.chain(more.iter().copied()).collect();
    run_with(rocm.path(), &variables, &["doctor", "-f", format])
}

fn check<'a>(report: &'a Value, name: &str) -> &'a Value {
    report["checks"].as_array().unwrap().iter().find(|check| check["check"] == name).unwrap()
}

fn can(report: &Value, ability: &str) -> bool {
    report["can"].as_array().unwrap().contains(&json!(ability))
}

#[test]
fn a_complete_machine_can_collect() {
    let rocm = FakeRocm::new(Release::V7_0, EXAMPLE).with_gpus();
    fs::write(rocm.path().join("lib/libhiprtc.so.7"), "").unwrap();
    let report = doctor(&rocm, &[], "json").json();
    assert!(can(&report, "counters") && can(&report, "ceilings"), "{report}");
    assert_eq!(report["rocm"]["version"], "7.0.0");
    assert_eq!(
        report["gpus"][0],
        json!({"device": 0, "node": 1, "model": "MI300X", "arch": "gfx942", "compute_units": 304,
               "compute_partition": "SPX", "memory_partition": "NPS1", "has_metrics": true})
    );
    let text = doctor(&rocm, &[], "text").text();
    assert!(text.contains("SPX, NPS1") && text.contains("What this machine can do"), "{text}");
}

#[test]
fn a_machine_with_nothing_still_analyzes_and_gets_remedies() {
    let rocm = FakeRocm::new(Release::V7_0, EXAMPLE).without_sdk();
    fs::write(rocm.path().join(".info/version"), "5.7.1-98").unwrap();
    let report = doctor(&rocm, &[("ROCPROF", "./absent")], "json").json();
    assert!(can(&report, "analysis") && !can(&report, "counters") && !can(&report, "ceilings"));
    for name in ["ROCm", "rocprofiler-sdk", "rocprofv3", "driver"] {
        assert_eq!(check(&report, name)["status"], "problem", "{name}");
        assert!(check(&report, name)["remedy"].is_string(), "{name}");
    }
    assert_eq!(check(&report, "/dev/kfd")["status"], "skipped");
}

fn doctor_of(rocm: &FakeRocm, program: &str) -> Value {
    let own = rocm.variables();
    let variables = Vec::from_iter(own.iter().map(|(name, value)| (*name, value.as_str())));
    run_with(rocm.path(), &variables, &["doctor", "-f", "json", "--", program]).json()
}

fn routes(report: &Value) -> [Option<&str>; 2] {
    ["tracing", "counters"].map(|job| report["routes"][job].as_str())
}

#[test]
fn every_release_goes_through_its_sdk() {
    for release in Release::ALL {
        let rocm = FakeRocm::new(release, EXAMPLE).with_gpus();
        for report in [doctor(&rocm, &[], "json").json(), doctor_of(&rocm, "app")] {
            assert_eq!(routes(&report), [Some("sdk"); 2], "{release:?}");
            assert_eq!(report["sdk"]["version"], release.sdk_version());
            assert!(can(&report, "counters") && can(&report, "tracing"));
        }
        assert_eq!(rocm.runs(), 0);
    }
}

#[test]
fn a_python_is_judged_by_its_own_packages() {
    for package in [Package::Pip, Package::Torch, Package::TorchWithoutSdk] {
        let rocm = FakeRocm::new(Release::V6_4, EXAMPLE).with_gpus().with_venv(package);
        let (own, venv) = (rocm.package(package), rocm.path().join("venv"));
        let active = doctor(&rocm, &[("VIRTUAL_ENV", venv.to_str().unwrap())], "json").json();
        for report in [&active, &doctor_of(&rocm, "venv/bin/python")] {
            assert_eq!(report["rocm"], json!({"path": own, "version": "6.4.0"}), "{package:?}");
            let home = if package == Package::TorchWithoutSdk { rocm.path() } else { &own };
            assert!(
                report["sdk"]["path"]
                    .as_str()
                    .unwrap()
                    .starts_with(home.join("lib").to_str().unwrap()),
                "{report}"
            );
            assert_eq!(
                (routes(report), &report["sdk"]["version"]),
                ([Some("sdk"); 2], &json!("0.6.0")),
                "{package:?}"
            );
            assert_eq!(check(report, "HIP runtime")["status"], "ok");
        }
        // A linked program keeps the ROCm that it was linked with.
        assert_eq!(doctor_of(&rocm, "app")["rocm"]["path"], json!(rocm.path()));
    }
}

#[test]
fn an_unknown_or_missing_sdk_changes_the_route() {
    let rocm = || FakeRocm::new(Release::V7_0, EXAMPLE).with_gpus();
    let report = doctor_of(&rocm().stating("2.0.0", ""), "app");
    assert_eq!(
        (routes(&report), &check(&report, "rocprofiler-sdk")["status"]),
        ([Some("rocprofv3"); 2], &json!("warning"))
    );
    let report =
        doctor_of(&rocm().with_venv(Package::Torch).stating("2.0.0", ""), "venv/bin/python");
    assert_eq!(routes(&report), [None; 2], "another rocprofv3 would load a second SDK");
    let report = doctor_of(&rocm().without_sdk(), "app");
    assert!(routes(&report) == [None; 2] && !can(&report, "counters"), "{report}");
}

#[test]
fn a_gpu_out_of_reach_is_explained() {
    let rocm = FakeRocm::new(Release::V7_0, EXAMPLE).with_gpus();
    let report = doctor(&rocm, &[("HIP_VISIBLE_DEVICES", "3")], "json").json();
    assert_eq!(check(&report, "GPUs")["message"], "0 of 1 visible; HIP_VISIBLE_DEVICES=3");
    assert!(report["gpus"][0]["device"].is_null() && !can(&report, "counters"));

    fs::remove_dir_all(rocm.path().join("dev")).unwrap();
    let report = doctor(&rocm, &[], "json").json();
    for name in ["/dev/kfd", "render nodes"] {
        assert!(check(&report, name)["remedy"].as_str().unwrap().contains("--device /dev/kfd"));
    }
    assert!(!can(&report, "counters"));
}

#[test]
fn a_gpu_without_metrics_can_still_be_traced() {
    let rocm = FakeRocm::new(Release::V7_0, EXAMPLE).with_gpus();
    let file = rocm.path().join("sys/class/kfd/kfd/topology/nodes/1/properties");
    fs::write(&file, fs::read_to_string(&file).unwrap().replace("90402", "110000")).unwrap();
    let report = doctor(&rocm, &[], "json").json();
    assert!(can(&report, "tracing") && !can(&report, "counters"), "{report}");
}
