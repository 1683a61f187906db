#!/usr/bin/env python3
"""Measures gfxprof beside its peers and prints a Markdown table for each suite."""

import argparse
import os
import platform
import subprocess
import sys
from pathlib import Path

from harness import ROOT, Bench, baseline_can_run, beside_baseline, measure
from suites import SUITES
from table import changes, table


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="suite", help=f"of: {', '.join(SUITES)}")
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each program (5)")
    parser.add_argument("--scale", type=float, default=1, help="multiplies generated inputs' size")
    parser.add_argument("--only", default="", metavar="TEXT", help="cases whose name holds TEXT")
    parser.add_argument(
        "--cache", type=Path, default=ROOT / "target/bench", help="keeps generated inputs"
    )
    parser.add_argument(
        "--bin-dir", type=Path, help="holds gfxprof and gfxprof-synth (default: build them)"
    )
    parser.add_argument(
        "--baseline",
        type=Path,
        metavar="GFXPROF",
        help="an earlier build, timed in the peers' place",
    )
    for name, suite in SUITES.items():
        suite.add_arguments(parser.add_argument_group(f"{name} suite"))
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no suite {', '.join(sorted(unknown))}; there are: {', '.join(SUITES)}")
    if options.runs < 1 or options.scale <= 0:
        parser.error("--runs and --scale must be positive")
    return options


def build() -> Path:
    target = ROOT / "target"
    command = ["cargo", "build", "--release", "--workspace", "--target-dir", str(target)]
    subprocess.run(command, cwd=ROOT, check=True)
    return target / "release"


def main() -> None:
    options = parse_options()
    bench = Bench((options.bin_dir or build()).resolve(), options.cache.resolve(), options.scale)
    cores = len(os.sched_getaffinity(0))
    print(f"{cores} cores, {platform.machine()}; {options.runs} runs in turn, after a warm-up.")
    for name in options.suites or SUITES:
        cases = [case for case in SUITES[name].cases(bench, options) if options.only in case.name]
        if options.baseline:
            cases = [beside_baseline(case, bench, options.baseline.resolve()) for case in cases]
            cases = [case for case in cases if baseline_can_run(case)]
        results = [measure(case, options.runs) for case in cases]
        print(f"\n## {name}\n\n{(changes if options.baseline else table)(results)}", flush=True)


if __name__ == "__main__":
    try:
        main()
    except (subprocess.CalledProcessError, OSError) as error:
        sys.exit(f"{getattr(error, 'stderr', None) or ''}bench: {error}")
