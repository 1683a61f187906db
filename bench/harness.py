"""What a suite describes, and how it is measured."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Program:
    name: str
    command: Sequence[str | Path]
    # It prints the seconds of its own work, which leaves out start-up and imports.
    times_itself: bool = False
    # For a peer: how many times faster gfxprof should be.
    target_ratio: float | None = None
    exit_codes: tuple[int, ...] = (0,)


@dataclass(frozen=True)
class Case:
    name: str
    # Makes the input and returns it. It is called only if the case runs.
    prepare: Callable[[], Path]
    # From the input to gfxprof's command, followed by those of the peers.
    programs: Callable[[Path], list[Program]]
    target_mb: float | None = None
    target_seconds: float | None = None
    # Counts the input's events, for a case whose target is a rate.
    events: Callable[[Path], int] | None = None
    target_events_per_second: float = 1e6


@dataclass(frozen=True)
class Sample:
    seconds: float
    peak_mb: float


@dataclass(frozen=True)
class Result:
    case: Case
    input_mb: float
    events: int | None
    samples: list[tuple[Program, list[Sample]]]


@dataclass(frozen=True)
class Bench:
    bin_dir: Path
    cache: Path
    scale: float

    def gfxprof(self, *arguments: str | Path) -> Program:
        return Program("gfxprof", [self.bin_dir / "gfxprof", *arguments])

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def generate(self, kind: str, **options: str | int) -> Path:
        """The output of `gfxprof-synth KIND`, kept until the generator changes."""
        generator = self.bin_dir / "gfxprof-synth"
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        folder = self.cache / "".join([kind, *flags])
        version = hashlib.sha256()
        with generator.open("rb") as binary:
            while block := binary.read(1 << 16):
                version.update(block)
        output = folder / version.hexdigest()[:12]
        if not output.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            subprocess.run([generator, kind, folder / "partial", *flags], check=True)
            (folder / "partial").rename(output)
        return output


def library_peer(name: str, job: str, path: Path, target_ratio: float) -> Program:
    """A job of peers.py."""
    command: list[str | Path] = [sys.executable, ROOT / "bench/peers.py", job, path]
    return Program(name, command, times_itself=True, target_ratio=target_ratio)


def beside_baseline(case: Case, bench: Bench, baseline: Path) -> Case:
    """The case with another build of gfxprof as its only peer."""

    def programs(path: Path) -> list[Program]:
        ours = case.programs(path)[0]
        binary = bench.bin_dir / "gfxprof"
        command = [baseline if word == binary else word for word in ours.command]
        return [ours, replace(ours, name="baseline", command=command)]

    return replace(case, programs=programs)


def run_once(program: Program) -> Sample:
    """Linux counts a child's peak memory from the fork, so none reads below this script's own."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        stdout = output if program.times_itself else subprocess.DEVNULL
        start = time.perf_counter()
        process = subprocess.Popen(program.command, stdout=stdout, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in program.exit_codes:
            errors.seek(0)
            command = " ".join(map(str, program.command))
            raise subprocess.CalledProcessError(process.returncode, command, stderr=errors.read())
        if program.times_itself:
            output.seek(0)
            seconds = float(output.readlines()[-1])
    return Sample(seconds, usage.ru_maxrss * 1024 / 1e6)


def baseline_can_run(case: Case) -> bool:
    """An earlier build may lack a case's format or option."""
    try:
        run_once(case.programs(case.prepare())[-1])
    except subprocess.CalledProcessError as error:
        print(f"leaving out {case.name}: {error.stderr}", file=sys.stderr)
        return False
    return True


def measure(case: Case, runs: int) -> Result:
    """Runs the programs in turn, so that a busy moment slows them all. Round one warms caches."""
    print(f"measuring {case.name}", file=sys.stderr)
    path = case.prepare()
    programs = case.programs(path)
    rounds = [[run_once(program) for program in programs] for _ in range(runs + 1)][1:]
    size = sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())
    samples = [(program, [row[i] for row in rounds]) for i, program in enumerate(programs)]
    return Result(case, size / 1e6, case.events(path) if case.events else None, samples)
