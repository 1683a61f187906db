#!/usr/bin/env python3
"""Measures what the agent adds to a program, on the HIP that `.ci/run e2e` installs."""

import argparse
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from harness import ROOT
from table import verdict

# The work's name in overhead.hip, its label, how much of it to do, and the target in nanoseconds.
WORKS = [
    ("call", "HIP call", 1_000_000, 150),
    ("arguments", "HIP call, every other one with arguments", 500_000, 150),
    ("launch", "hipLaunchKernel", 50_000, 150),
    ("module", "hipModuleLaunchKernel", 50_000, 150),
    ("range", "ROCTX range", 1_000_000, 150),
    ("dispatch", "Dispatch", 40_000, 300),
    ("graph", "Dispatch in a graph", 100_000, 300),
]


def build(hip: Path, folder: Path) -> Path:
    source, program, lib = ROOT / "bench/overhead.hip", folder / "overhead", hip / "lib"
    flags = ["--offload-arch=gfx90a", "-O2", "-std=c++17", "-fPIC", "-c"]
    subprocess.run(
        ["hipcc", *flags, source, "-o", f"{program}.o"],
        check=True,
        env=os.environ | {"TMPDIR": str(folder)},
    )
    link = ["-pthread", "-ldl", "-Wl,--allow-shlib-undefined", f"-Wl,-rpath,{lib}"]
    link += [str(lib / "libamdhip64.so"), "-o", str(program)]
    subprocess.run(["g++", f"{program}.o", *link], check=True)
    return program


def run(program: Path, libraries: list[Path], work: str, count: int) -> tuple[float, float]:
    """Nanoseconds for each piece of work, and the peak memory in MB."""
    with tempfile.TemporaryDirectory() as recording:
        variables = {"LD_PRELOAD": ":".join(map(str, libraries)), "GFXPROF_RECORDING": recording}
        variables["TMPDIR"] = recording
        output = subprocess.check_output([program, work, str(count)], env=os.environ | variables)
    nanoseconds, kilobytes = map(float, output.split())
    return nanoseconds, kilobytes * 1024 / 1e6


def main() -> None:
    cache = Path(os.environ.get("GFXPROF_CI_CACHE", Path.home() / ".cache/gfxprof-ci"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5, help="runs with and without the agent (5)")
    parser.add_argument("--hip", type=Path, default=cache / "hip-6.3.3", help="HIP's folder")
    parser.add_argument("--agent", type=Path, help="libgfxprof_agent.so (default: build it)")
    options = parser.parse_args()
    cargo = ["cargo", "build", "--target-dir", str(ROOT / "target"), "-p", "gfxprof-stub-hsa"]
    cargo += [] if options.agent else ["-p", "gfxprof-collect"]
    subprocess.run(cargo, cwd=ROOT, check=True)
    # The copy that the binary carries, which is optimised in every profile.
    built = ROOT.glob("target/debug/build/gfxprof-collect-*/out/*/preload/libgfxprof_agent.so")
    agent = options.agent or max(built, key=lambda path: path.stat().st_mtime)
    untraced = [ROOT / "target/debug/libgfxprof_stub_hsa.so"]
    traced = [*untraced, agent.resolve()]

    with tempfile.TemporaryDirectory() as folder:
        program = build(options.hip, Path(folder))
        print("| Work | Added CPU time | Target | Peak memory | With a tenth of the work |")
        print("|---|---|---|---|---|")
        for work, label, count, target in WORKS:
            pairs = [
                [run(program, libraries, work, count) for libraries in (traced, untraced)]
                for _ in range(options.runs)
            ]
            # A launch's figure is a difference already, whose least value would be too low.
            pick = statistics.median_low if work in ("launch", "module") else min
            (with_agent, memory), (without, _) = (pick(runs) for runs in zip(*pairs, strict=True))
            added, (_, early) = with_agent - without, run(program, traced, work, count // 10)
            met = verdict(f"{target} ns", added <= target)
            print(f"| {label} | {added:.0f} ns | {met} | {memory:.1f} MB | {early:.1f} MB |")


if __name__ == "__main__":
    main()
