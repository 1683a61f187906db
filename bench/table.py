"""Results as Markdown. Ratios compare best times."""

from collections.abc import Iterator
from statistics import median

from harness import Result

HEADER = ["Case", "Program", "Best (s)", "Median (s)", "Peak (MB)", "Time / gfxprof's", "Target"]
# A time above this multiple of the baseline's is shown in bold.
SLOWER = 1.05


def verdict(goal: str, met: bool) -> str:
    return f"{goal}: {'met' if met else '**missed**'}"


def rows(result: Result) -> Iterator[list[str]]:
    case = result.case
    ours = min(sample.seconds for sample in result.samples[0][1])
    for index, (program, samples) in enumerate(result.samples):
        times = [sample.seconds for sample in samples]
        peak = max(sample.peak_mb for sample in samples)
        ratio = min(times) / ours
        target = ""
        if program.target_ratio:
            target = verdict(f"{program.target_ratio:g}x", ratio >= program.target_ratio)
        elif index == 0 and result.events:
            rate, goal = result.events / ours, case.target_events_per_second
            target = verdict(f"{rate / 1e6:.2f}M events/s, for {goal / 1e6:g}M", rate >= goal)
        elif index == 0 and case.target_seconds:
            target = verdict(f"within {case.target_seconds:g} s", ours <= case.target_seconds)
        elif index == 0 and case.target_mb:
            target = verdict(f"under {case.target_mb:g} MB", peak < case.target_mb)
        label = f"{case.name} ({result.input_mb:,.1f} MB)" if index == 0 else ""
        figures = [f"{min(times):.3f}", f"{median(times):.3f}", f"{peak:,.0f}", f"{ratio:.1f}x"]
        yield [label, program.name, *figures, target]


def markdown(header: list[str], body: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(line)} |" for line in [header, ["---"] * len(header), *body])


def table(results: list[Result]) -> str:
    return markdown(HEADER, [row for result in results for row in rows(result)])


def changes(results: list[Result]) -> str:
    """For cases whose second program is an earlier build."""

    def row(result: Result) -> list[str]:
        now, before = (min(sample.seconds for sample in own) for _, own in result.samples)
        peaks = [max(sample.peak_mb for sample in own) for _, own in reversed(result.samples)]
        change = f"{now / before - 1:+.1%}"
        change = f"**{change}**" if now > before * SLOWER else change
        times = [f"{before:.4f}", f"{now:.4f}", change]
        return [result.case.name, *times, *(f"{peak:,.0f}" for peak in peaks)]

    header = ["Case", "Baseline (s)", "Now (s)", "Change", "Baseline (MB)", "Now (MB)"]
    return markdown(header, [row(result) for result in results])
