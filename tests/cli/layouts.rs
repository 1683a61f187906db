//! Recording wherever ROCm was installed: by pip, in a wheel, or without any SDK.

use gfxprof_doubles::{FakeRocm, Package, Release};

use crate::bench::{Bench, analyze, average};
use crate::node::Node;
use crate::support::EXAMPLE;

const PACKAGES: [Package; 3] = [Package::Pip, Package::Torch, Package::TorchWithoutSdk];

#[test]
fn a_python_is_traced_with_one_sdk_and_its_own_if_it_has_one() {
    for (release, package) in [Release::V6_4, Release::V7_0]
        .into_iter()
        .flat_map(|it| PACKAGES.map(|package| (it, package)))
    {
        let node = Node::around(FakeRocm::new(release, EXAMPLE).with_venv(package));
        let home = if package == Package::TorchWithoutSdk {
            node.0.path().into()
        } else {
            node.0.package(package)
        };
        // Behind a shell, nothing but the loaded libraries tells which ROCm is used.
        let command = "venv/bin/python kernel=k sync print-sdks";
        for is_hidden in [false, true] {
            let run =
                if is_hidden { node.trace(&[], "", command) } else { node.direct("", command) };
            assert!(!run.stderr.contains("Nothing was recorded"), "{}", run.stderr);
            let sdks = run.text();
            assert!(
                sdks.lines().count() == 1
                    && sdks.starts_with(home.join("lib/librocprofiler").to_str().unwrap()),
                "{package:?}: {sdks}"
            );
            assert_eq!(node.kernels(), ["k"], "{package:?}");
        }
    }
}

#[test]
fn a_python_is_profiled_even_if_its_sdk_has_no_definitions() {
    let expected = average(&analyze(EXAMPLE), "vl1d.coalescing").unwrap();
    for (release, package) in [Release::V6_2, Release::V7_0]
        .into_iter()
        .flat_map(|it| PACKAGES.map(|package| (it, package)))
    {
        let bench = Bench::around(FakeRocm::new(release, EXAMPLE).with_gpus().with_venv(package));
        let python = bench.rocm.path().join("venv/bin/python");
        bench.run(&[], "-d w -b vl1d.coalescing", &[python.to_str().unwrap()]).text();
        assert_eq!(
            average(&bench.analyze("w"), "vl1d.coalescing"),
            Some(expected),
            "{release:?} {package:?}"
        );
    }
}

#[test]
fn the_fallback_uses_pips_rocprofv3_and_never_brings_a_second_sdk() {
    let command = "venv/bin/python kernel=k sync print-sdks";
    let node = Node::around(FakeRocm::new(Release::V7_0, EXAMPLE).with_venv(Package::Pip));
    let sdk = node.0.package(Package::Pip).join("lib/librocprofiler-sdk.so.1");
    assert_eq!(
        node.direct("--collector rocprofv3", command).text(),
        format!("{}\n", sdk.display())
    );
    assert_eq!(node.kernels(), ["k"]);

    let node = Node::around(FakeRocm::new(Release::V7_0, EXAMPLE).with_venv(Package::Torch));
    let said = node.direct("--kernel-trace --collector rocprofv3", command).failure(1);
    assert!(said.contains("second SDK") && node.0.runs() == 0, "{said}");
}

#[test]
fn a_runtime_with_the_register_but_no_sdk_runs_unharmed() {
    let node = Node::around(
        FakeRocm::new(Release::V7_0, EXAMPLE).with_venv(Package::TorchWithoutSdk).without_sdk(),
    );
    for program in ["app", "venv/bin/python"] {
        for flags in ["", "--collector agent"] {
            let run = node.direct(
                flags,
                &format!("{program} range=step [ kernel=k sync ] print-sdks exit=7"),
            );
            assert_eq!((run.code, &*run.stdout), (7, ""), "{}", run.stderr);
            assert_eq!(node.ask("SELECT group_concat(name) FROM regions"), "step");
        }
    }
}
