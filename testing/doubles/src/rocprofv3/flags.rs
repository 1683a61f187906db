//! Each release's command line, as its `rocprofv3.py` declares it.

use std::collections::BTreeMap;
use std::ffi::OsString;

use clap::{Arg, ArgAction, Command};

use gfxprof_stub_rocm::Release::{self, *};

/// Values by the option's name, such as `kernel_trace`.
pub struct Options(BTreeMap<String, Vec<String>>);

impl Options {
    pub fn values(&self, name: &str) -> &[String] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.values(name).first().map(String::as_str)
    }

    pub fn is_on(&self, name: &str) -> bool {
        let truths = ["y", "yes", "t", "true", "on", "1"];
        self.value(name).is_some_and(|value| truths.contains(&&*value.to_lowercase()))
    }
}

#[derive(Clone, Copy)]
enum Takes {
    Nothing,
    /// Nothing in 6.2, then an optional truth value.
    Truth,
    One,
    Some,
    Any,
}

/// The first and last release, what follows the flag, and flags as `long` or `long/short`.
const FLAGS: &[(Release, Release, Takes, &str)] = &[
    (V6_2, V7_0, Takes::One, "input/i output-file/o output-directory/d log-level"),
    (V6_2, V7_0, Takes::Any, "preload"),
    (
        V6_2,
        V7_0,
        Takes::Truth,
        "hip-trace hip-runtime-trace hip-compiler-trace marker-trace kernel-trace \
         memory-copy-trace scratch-memory-trace hsa-trace hsa-core-trace hsa-amd-trace \
         hsa-image-trace hsa-finalizer-trace sys-trace/s stats mangled-kernels/M truncate-kernels/T",
    ),
    (V6_2, V6_2, Takes::Some, "kernel-names"),
    (V6_2, V6_3, Takes::Truth, "list-metrics/L"),
    (V6_2, V6_4, Takes::Some, "output-format"),
    (V6_3, V7_0, Takes::Any, "pmc"),
    (V6_3, V7_0, Takes::Some, "kernel-iteration-range summary-groups"),
    (
        V6_3,
        V7_0,
        Takes::Truth,
        "runtime-trace/r rccl-trace kokkos-trace summary/S summary-per-domain/D kernel-rename \
         suppress-marker-preload",
    ),
    (
        V6_3,
        V7_0,
        Takes::One,
        "kernel-include-regex kernel-exclude-regex summary-output-file summary-units/u \
         perfetto-backend perfetto-buffer-size perfetto-buffer-fill-policy perfetto-shmem-size-hint",
    ),
    (V6_4, V6_4, Takes::Some, "collection-period/p"),
    (
        V6_4,
        V7_0,
        Takes::Truth,
        "list-avail/L memory-allocation-trace rocdecode-trace pc-sampling-beta-enabled",
    ),
    (
        V6_4,
        V7_0,
        Takes::One,
        "extra-counters/E pc-sampling-unit pc-sampling-method pc-sampling-interval \
         collection-period-unit",
    ),
    (V7_0, V7_0, Takes::Nothing, "version/v"),
    (V7_0, V7_0, Takes::Some, "output-format/f collection-period/P att-library-path"),
    (
        V7_0,
        V7_0,
        Takes::Truth,
        "output-config rocjpeg-trace selected-regions group-by-queue readlink realpath echo \
         disable-signal-handlers advanced-thread-trace att att-serialize-all",
    ),
    (
        V7_0,
        V7_0,
        Takes::One,
        "agent-index/A rocm-root sdk-soversion sdk-version benchmark-mode minimum-output-data \
         att-target-cu att-simd-select att-buffer-size att-shader-engine-mask att-gpu-index \
         att-perfcounters att-perfcounter-ctrl att-activity",
    ),
];

fn choices(release: Release, long: &str) -> Option<&'static [&'static str]> {
    const FORMATS: [&str; 5] = ["csv", "json", "pftrace", "otf2", "rocpd"];
    const LEVELS: [&str; 7] = ["fatal", "error", "warning", "info", "trace", "env", "config"];
    Some(match long {
        "output-format" => &FORMATS[..[3, 4, 4, 5][release as usize]],
        "log-level" => &LEVELS[..[5, 6, 6, 7][release as usize]],
        "agent-index" => &["absolute", "relative", "type-relative"],
        _ => return None,
    })
}

fn declare(release: Release, takes: Takes, flag: &'static str) -> Arg {
    let (long, short) = flag.split_once('/').unwrap_or((flag, ""));
    let mut arg = Arg::new(long).long(long).short(short.chars().next()).action(ArgAction::Set);
    if let Some(choices) = choices(release, long) {
        arg = arg.value_parser(choices.to_vec()).ignore_case(true);
    }
    match takes {
        Takes::Truth if release > V6_2 => arg.num_args(0..=1).default_missing_value("true"),
        Takes::Truth | Takes::Nothing => arg.num_args(0).default_missing_value("true"),
        Takes::One => arg,
        Takes::Some => arg.num_args(1..),
        Takes::Any => arg.num_args(0..),
    }
}

/// Exits with status 2, as the real tool does, on what this release would not take.
pub fn parse(release: Release, words: Vec<OsString>) -> Options {
    let known = FLAGS.iter().filter(|(first, last, ..)| (*first..=*last).contains(&release));
    let args = known.flat_map(|&(.., takes, flags)| {
        flags.split(' ').map(move |flag| declare(release, takes, flag))
    });
    let command = Command::new("rocprofv3").infer_long_args(true).args_override_self(true);
    let matches = command.args(args).get_matches_from(words);
    let values = |id: &str| matches.get_many(id).into_iter().flatten().cloned().collect();
    Options(matches.ids().map(|id| (id.as_str().replace('-', "_"), values(id.as_str()))).collect())
}
