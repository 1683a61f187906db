//! `trace --device`, on sysfs trees copied from real cards.

use std::fs;
use std::os::unix::fs::symlink;

use gfxprof_doubles::{FakeRocm, Release, scenario};

use crate::{corpus, gfxprof};

#[test]
fn a_real_cards_readings_join_the_sdks_records() {
    let rocm = FakeRocm::new(
        Release::V7_0,
        concat!(env!("CARGO_MANIFEST_DIR"), "/examples/synthetic-mi300x"),
    );
    let cards = rocm.path().join("sys/class/drm");
    fs::create_dir_all(&cards).unwrap();
    symlink(
        corpus().join("system/sysfs-rx7800xt/card1").canonicalize().unwrap(),
        cards.join("card1"),
    )
    .unwrap();
    fs::write(rocm.path().join("wait.sh"), "sleep 4").unwrap();
    for words in [
        &format!(
            "trace --runtime-trace --device -o run -- app {} source=wait.sh",
            scenario::TRANSPOSE
        ),
        "validate -db run_results.db -r builtin:transpose/kernels builtin:transpose/gpu-metrics",
    ] {
        let mut command = gfxprof();
        command.envs(rocm.variables());
        let output = command.current_dir(rocm.path()).args(words.split(' ')).output().unwrap();
        assert!(output.status.success(), "{words}: {output:?}");
    }
}
