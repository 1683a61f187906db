//! The route through rocprofv3, for an SDK that the agent does not know.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use gfxprof_doubles::{FakeRocm, Release, scenario};
use serde_json::Value;

use crate::bench::{Bench, analyze, average};
use crate::node::Node;
use crate::support::EXAMPLE;

const ASKED: &str = "--collector rocprofv3";

/// `ending` is that of the library's name: without a version there, only the library itself tells.
fn unknown(version: &str, ending: &str) -> FakeRocm {
    FakeRocm::new(Release::V7_0, EXAMPLE).with_gpus().stating(version, ending)
}

#[test]
fn an_unknown_sdk_is_traced_by_rocprofv3_with_a_notice() {
    for (version, ending) in [("1.9.0", ".1.9.0"), ("2.0.0", ".2.0.0"), ("2.0.0", "")] {
        let node = Node::around(unknown(version, ending));
        let said = node.app("", "kernel=k sync");
        assert!(said.contains("rocprofv3 records this run") && said.contains(version), "{said}");
        assert!(!said.contains("Another profiler"), "{said}");
        assert_eq!((node.kernels(), node.0.rocprofv3_runs().len()), (vec!["k".into()], 1));
        assert!(!node.0.rocprofv3_runs()[0].contains("--marker-trace"), "markers are the agent's");
    }
}

#[test]
fn an_sdk_that_tells_only_the_agent_is_left_alone_with_a_notice() {
    let node = Node::around(unknown("1.9.0", ".1.0.0"));
    let said = node.app("", "range=step [ kernel=k sync ]");
    assert!(said.contains("does not know rocprofiler-sdk 1.9.0"), "{said}");
    assert_eq!(
        node.ask("SELECT (SELECT COUNT(*) FROM kernels) || group_concat(name) FROM regions"),
        "0step"
    );
}

#[test]
fn an_unknown_sdk_is_profiled_by_rocprofv3_even_if_only_the_agent_finds_out() {
    let whole = analyze(EXAMPLE);
    for (version, ending, wasted_runs) in [("2.0.0", "", 0), ("1.9.0", ".1.0.0", 1)] {
        let bench = Bench::around(unknown(version, ending));
        let said = bench.script(
            "-d w -b vl1d.coalescing memchart.l1i_latency channel.overall_hit_rate",
            "replay",
        );
        assert_eq!(said.matches("rocprofv3 counts this profile").count(), 1, "{said}");
        assert_eq!(bench.runs(), bench.rocm.rocprofv3_runs().len() + wasted_runs);
        let report = bench.analyze("w");
        for id in [
            "vl1d.coalescing",
            "memchart.l1i_latency",
            "channel.overall_hit_rate",
            "wavefront.lds_allocation",
        ] {
            assert_eq!(average(&report, id), Some(average(&whole, id).unwrap()), "{version} {id}");
        }
    }
}

#[test]
fn the_agent_can_be_told_to_trust_a_later_minor_version_only() {
    let node = Node::around(unknown("1.9.0", ".1.9.0"));
    node.app("--collector agent", "kernel=k sync");
    assert_eq!((node.kernels(), node.0.rocprofv3_runs().len()), (vec!["k".into()], 0));
    let bench = Bench::around(unknown("1.9.0", ".1.9.0"));
    bench.profile("-d w -b 16.1.3 --collector agent").text();
    assert_eq!(bench.rocm.counted().len(), 10);

    let said = Node::around(unknown("2.0.0", ".2.0.0"))
        .direct("--collector agent", "app kernel=k sync")
        .stderr;
    assert!(said.contains("does not know rocprofiler-sdk 2.0.0"), "{said}");
}

#[test]
fn a_rocprofv3_that_keeps_only_some_values_is_refused() {
    for release in [Release::V6_2, Release::V6_3] {
        let bench = Bench::on(release);
        let said = bench.profile(&format!("-d w {ASKED}")).failure(1);
        assert!(said.contains("keeps only some") && bench.runs() == 0, "{said}");
    }
}

#[test]
fn our_expressions_are_not_given_to_rocprofv3() {
    for pattern in [r"\Agemm", r"f16_mfm\x{61}", "(?i)GEMM", "gemm"] {
        let bench = Bench::on(Release::V6_4);
        bench
            .profile(&format!("-d w -b 16.1.3 {ASKED} -k {pattern} --kernel-iteration-range 2"))
            .text();
        assert_eq!(bench.analyze("w")["dispatches"], 1, "{pattern}");
    }
}

#[test]
fn a_worker_that_rocprofv3_loses_is_reported() {
    let (node, script) = (Node::new(Release::V7_0), "fork [ kernel=lost sync _exit ] replay");
    let said = node.app(ASKED, script);
    assert_eq!(said.matches("rocprofv3 left no records of it").count(), 1, "{said}");
    assert_eq!(node.kernels().len(), 10);
    let said = Bench::new().script(&format!("-d w -b 16.1.3 {ASKED}"), script);
    assert!(said.contains("rocprofv3 left no records of it"), "{said}");
}

#[test]
fn neither_collector_writes_to_the_current_folder() {
    for collector in ["agent", "rocprofv3"] {
        let node = Node::new(Release::V7_0);
        let here = node.0.path().join("here");
        fs::create_dir(&here).unwrap();
        fs::set_permissions(&here, fs::Permissions::from_mode(0o555)).unwrap();
        let own = node.0.variables();
        let tmp = node.0.path().join("tmp");
        let variables = Vec::from_iter(
            own.iter()
                .map(|(name, value)| (*name, value.as_str()))
                .chain([("TMPDIR", tmp.to_str().unwrap())]),
        );
        for way in ["trace -d ../out", "profile -d ../w -b 16.1.3"] {
            let line = format!("{way} --collector {collector} -- app");
            crate::support::run_with(&here, &variables, &Vec::from_iter(line.split(' '))).text();
        }
        assert_eq!(
            [here, tmp].map(|folder| folder.read_dir().unwrap().count()),
            [0, 0],
            "{collector}"
        );
        assert_eq!(node.kernels().len(), 10);
    }
}

#[test]
fn calls_keep_the_range_around_them_and_quiet_is_quiet() {
    for release in Release::ALL {
        let node = Node::new(release);
        assert_eq!(node.app(&format!("{ASKED} -q"), "range=step [ kernel=k ] sync"), "");
        let parents = "SELECT group_concat(call.name || ' ' || around.name) FROM regions call JOIN regions around ON around.stack_id = call.parent_stack_id";
        assert_eq!(node.ask(parents), "hipLaunchKernel step", "{release:?}");
        assert_eq!(node.ask("SELECT lds_size FROM kernels"), "1536");
    }
}

#[test]
fn a_failure_of_rocprofv3_is_not_blamed_on_the_program() {
    let node = Node::new(Release::V7_0).0.without_sdk();
    fs::hard_link(std::env::current_exe().unwrap(), node.rocprofv3()).unwrap();
    let said = Node(node).direct(ASKED, "app").failure(1);
    assert!(said.contains("rocprofv3 left no records") && !said.contains("used nothing"), "{said}");
}

#[test]
fn the_gpu_parts_of_transpose_validate() {
    let node = Node::new(Release::V7_0);
    node.app(&format!("--runtime-trace {ASKED}"), scenario::TRANSPOSE);
    for rules in ["integrity", "transpose/kernels", "transpose/threads", "transpose/copies"] {
        assert_eq!(node.failures(rules), [] as [Value; 0]);
    }
}
