#!/usr/bin/env python3
"""Measures what `gfxprof trace` adds to a program on the ROCm in ROCM_PATH, beside its peers."""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from harness import ROOT
from table import markdown, verdict

Command = Sequence[str | Path]

SOURCES = ROOT / "bench/sdk"
# The work's name in stopwatch.cpp, its label, and the target in nanoseconds.
WORKS = [
    ("loop", "HIP call, in a loop of calls", 150),
    ("call", "HIP call, between launches", 150),
    ("launch", "hipLaunchKernel", 150),
    ("dispatch", "Dispatch", 300),
    ("wait", "hipStreamSynchronize, with the wait for reports", None),
]
STEPS_A_WAIT = 10


def build(rocm: Path, folder: Path) -> None:
    subprocess.run(
        [rocm / "bin/hipcc", "-O2", SOURCES / "steps.hip", "-o", folder / "steps"], check=True
    )
    flags = ["-std=c++17", "-O2", "-shared", "-fPIC", "-D__HIP_PLATFORM_AMD__", f"-I{rocm}/include"]
    link = [f"-L{rocm}/lib", f"-Wl,-rpath,{rocm}/lib", "-lrocprofiler-sdk", "-ldl"]
    for name in ("idle_client", "stopwatch"):
        library = folder / f"{name}.so"
        subprocess.run(["g++", *flags, SOURCES / f"{name}.cpp", *link, "-o", library], check=True)


def run(launcher: Command, folder: Path, steps: int, queries: int = 1) -> dict[str, float]:
    """What the program printed, and the seconds until its trace could be read."""
    with tempfile.TemporaryDirectory() as output:
        command = [*launcher, folder / "steps", str(steps), str(STEPS_A_WAIT), str(queries)]
        start = time.perf_counter()
        done = subprocess.run(command, cwd=output, check=True, capture_output=True, text=True)
        figures = {"seconds": time.perf_counter() - start}
    return figures | {
        name: float(value) for name, value in map(str.split, done.stdout.splitlines())
    }


def whole_runs(launchers: dict[str, Command], folder: Path, steps: int, runs: int) -> str:
    rounds = [
        {name: run(command, folder, steps) for name, command in launchers.items()}
        for _ in range(runs)
    ]
    best = {name: min(each[name]["seconds"] for each in rounds) for name in launchers}
    rows = []
    for name, command in launchers.items():
        late, early = rounds[0][name]["peak_kb"], run(command, folder, steps // 10)["peak_kb"]
        times = [f"{best[name]:.2f} s", f"{best[name] - best['Untraced']:.2f} s"]
        rows.append([name, *times, *(f"{peak * 1024 / 1e6:.0f} MB" for peak in (late, early))])
    return markdown(
        ["Recorded by", "Time", "Added", "Program's peak memory", "With a tenth of the steps"], rows
    )


def own_code(trace: Command, folder: Path, steps: int, runs: int) -> str:
    timed = [*trace, "sh", "-c", f'LD_PRELOAD="$LD_PRELOAD:{folder}/stopwatch.so" exec "$@"', "sh"]
    rounds = [run(timed, folder, steps) for _ in range(runs)]
    for each in rounds:
        each["loop"] = run(timed, folder, steps // 100, 1000)["call"]
    rows = []
    for work, label, target in WORKS:
        least = min(each[work] for each in rounds)
        rows.append(
            [label, f"{least:,.0f} ns", verdict(f"{target} ns", least <= target) if target else ""]
        )
    return markdown(["Work", "In the agent", "Target"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gfxprof", type=Path, default=ROOT / "target/release/gfxprof")
    parser.add_argument("--baseline", type=Path, help="an earlier gfxprof, to run with rocprofv3")
    parser.add_argument("--steps", type=int, default=100_000, help="of the program (100000)")
    parser.add_argument("--runs", type=int, default=3, help="of each, of which the best counts (3)")
    options = parser.parse_args()
    rocm = Path(os.environ.get("ROCM_PATH", "/opt/rocm"))
    domains = ["--hip-runtime-trace", "--kernel-trace", "--memory-copy-trace"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        build(rocm, folder)
        trace = [options.gfxprof.resolve(), "trace", *domains, "--"]
        launchers: dict[str, Command] = {
            "Untraced": [],
            "A client that does nothing": ["env", f"LD_PRELOAD={folder}/idle_client.so"],
            "gfxprof": trace,
            "rocprofv3": [rocm / "bin/rocprofv3", *domains, "--output-format", "rocpd", "--"],
        }
        if options.baseline:
            earlier = [options.baseline.resolve(), "trace", "--collector", "rocprofv3"]
            launchers["Baseline"] = [*earlier, *domains, "--"]
        print(whole_runs(launchers, folder, options.steps, options.runs), end="\n\n")
        print(own_code(trace, folder, options.steps // 5, options.runs))


if __name__ == "__main__":
    main()
