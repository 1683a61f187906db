//! Rule sets that ship with the program. A set is a list of named parts, since a run may record only some things.

mod integrity;
mod parts;

use crate::Comparison::Equals;
use crate::spelling::not_one_of;
use crate::{Query, TableRule};
use parts::*;

pub const PREFIX: &str = "builtin:";

type Part = (&'static str, Vec<TableRule>);

/// Each set's name and parts.
pub fn sets() -> [(&'static str, Vec<Part>); 8] {
    let named = |count, what: &str, pattern: &str| {
        Query::count(Equals, count, what, &format!("name LIKE '{pattern}'"))
    };
    let vmul = |kind, letter| {
        named(
            4,
            &format!("dispatches of vmul<{kind}>"),
            &format!("%omp_offloading_%vmulI{letter}E%"),
        )
    };
    [
        (
            "default",
            vec![
                ("kernels", kernels(1, [])),
                ("threads", threads(0)),
                ("regions", regions()),
                ("json", valid_json()),
            ],
        ),
        (
            "transpose",
            vec![
                ("kernels", kernels(1001, [named(1000, "dispatches of transpose", "transpose%")])),
                ("threads", threads(3)),
                ("hip", [api(HIP, 500), arguments(HIP, 1500)].concat()),
                ("hsa", [api(HSA, 500), arguments(HSA, 1000), allocations()].concat()),
                ("copies", copies()),
                ("sampling", timer_sampling(1000)),
                ("cpu-metrics", cpu_metrics()),
                ("gpu-metrics", gpu_metrics([BUSY, TEMPERATURE, POWER, MEMORY], 100)),
            ],
        ),
        (
            "roctx",
            vec![
                (
                    "kernels",
                    kernels(
                        2,
                        [
                            Query::count(Equals, 2, "dispatches", "1"),
                            named(2, "dispatches of hipKernelLaunch", "hipKernelLaunch%"),
                        ],
                    ),
                ),
                ("threads", threads(2)),
                (
                    "markers",
                    markers([("roctxMark_", 5), ("roctxRangePush_", 3), ("roctxRangeStart_", 2)]),
                ),
                ("gpu-metrics", gpu_metrics([BUSY, TEMPERATURE, POWER, MEMORY], 5)),
            ],
        ),
        (
            "openmp-target",
            vec![
                (
                    "kernels",
                    kernels(
                        12,
                        [
                            Query::count(Equals, 12, "dispatches", "1"),
                            vmul("int", 'i'),
                            vmul("float", 'f'),
                            vmul("double", 'd'),
                        ],
                    ),
                ),
                ("ompt", openmp(100, 12)),
                ("hsa", api(HSA, 500)),
            ],
        ),
        (
            "video-decode",
            vec![
                ("threads", threads(3)),
                ("rocdecode", [api(ROCDECODE, 500), arguments(ROCDECODE, 1500)].concat()),
                ("hip", [api(HIP, 50), arguments(HIP, 100)].concat()),
                ("gpu-metrics", gpu_metrics([BUSY, MEMORY, VIDEO], 10)),
            ],
        ),
        (
            "jpeg-decode",
            vec![
                ("kernels", kernels(51, [])),
                ("threads", threads(2)),
                ("rocjpeg", api(ROCJPEG, 100)),
                ("hip", [api(HIP, 50), arguments(HIP, 100)].concat()),
                ("gpu-metrics", gpu_metrics([BUSY, MEMORY, JPEG], 10)),
            ],
        ),
        (
            "hip-graph-bubbles",
            vec![
                ("kernels", kernels(2, [])),
                ("launches", graph_launches()),
                ("counters", dispatch_counters()),
            ],
        ),
        (
            "integrity",
            vec![
                ("references", integrity::references()),
                ("times", integrity::times()),
                ("launches", integrity::launches()),
            ],
        ),
    ]
}

/// `name` is a set, or `set/part`.
pub(crate) fn rules(name: &str) -> Result<Vec<TableRule>, String> {
    let (set, part) = name.split_once('/').map_or((name, None), |(set, part)| (set, Some(part)));
    let sets = sets();
    let names = sets.each_ref().map(|(name, _)| *name);
    let (_, mut parts) = sets
        .into_iter()
        .find(|(name, _)| *name == set)
        .ok_or_else(|| not_one_of(set, "built-in rule set", &names))?;
    let names: Vec<&str> = parts.iter().map(|(name, _)| *name).collect();
    parts.retain(|(name, _)| part.is_none_or(|part| part == *name));
    if parts.is_empty() {
        return Err(not_one_of(part.unwrap_or_default(), &format!("part of {set}"), &names));
    }
    let sourced = |(part, rules): Part| {
        rules
            .into_iter()
            .map(move |rule| TableRule { source: format!("{PREFIX}{set}/{part}"), ..rule })
    };
    Ok(parts.into_iter().flat_map(sourced).collect())
}
