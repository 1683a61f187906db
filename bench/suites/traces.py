"""`bubbles`, `summary`, `query` and `merge` against DuckDB and SQLite, and `convert`."""

import sqlite3
import subprocess
from argparse import Namespace, _ArgumentGroup
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from harness import Bench, Case, Program, library_peer

FORMATS = ["csv", "pftrace", "chrome", "parquet", "rocpd"]
EVENT_TABLES = ["region", "kernel_dispatch", "memory_copy", "memory_allocate", "sample"]


def add_arguments(group: _ArgumentGroup) -> None:
    group.add_argument("--graph", type=Path, metavar="CSV", help="replaces the graph's trace")
    group.add_argument("--database", type=Path, metavar="DB", help="replaces the rocpd database")


def count_events(database: Path) -> int:
    with closing(sqlite3.connect(f"{database.resolve().as_uri()}?mode=ro", uri=True)) as connection:
        queries = (f"SELECT count(*) FROM rocpd_{table}" for table in EVENT_TABLES)
        return sum(connection.execute(query).fetchone()[0] for query in queries)


def convert(bench: Bench, source: Path, output_format: str, folder: Path) -> Program:
    return bench.gfxprof("convert", "-i", source, "-f", output_format, "-d", folder)


def database(bench: Bench, options: Namespace) -> Path:
    if options.database:
        return Path(options.database)
    trace = bench.generate("trace", steps=bench.scaled(20_000))
    # Beside the generator's output, so that it is renewed with it.
    folder = trace.with_suffix(".rocpd")
    if not any(folder.glob("*.db")):
        command = convert(bench, trace, "rocpd", folder).command
        subprocess.run(command, check=True, capture_output=True, text=True)
    return next(folder.glob("*.db"))


def perfetto_trace(bench: Bench) -> Path:
    """About 500 MB, with a database of the same events beside it to count them in."""
    trace = bench.generate("trace", steps=bench.scaled(33_000))
    folder = trace.with_suffix(".perfetto")
    if not (folder / "out_results.pftrace").exists():
        command = bench.gfxprof("convert", "-i", trace, "-f", "pftrace", "db", "-d", folder).command
        subprocess.run(command, check=True, capture_output=True, text=True)
    return folder / "out_results.pftrace"


def rank_databases(bench: Bench) -> Path:
    """A folder with a rocpd database for each rank."""
    ranks = 256
    trace = bench.generate("trace", ranks=ranks, steps=bench.scaled(50))
    folder = trace.with_suffix(".rocpd")
    for name in (f"rank{rank}" for rank in range(ranks)):
        if not (folder / f"{name}.db").exists():
            command = bench.gfxprof("merge", "-i", trace / name, "-d", folder, "-o", name).command
            subprocess.run(command, check=True, capture_output=True, text=True)
    return folder


def graph(bench: Bench, options: Namespace) -> Path:
    given: Path | None = options.graph
    spec = {"kernels": 2000, "iterations": bench.scaled(2000)}
    return given or bench.generate("graph", **spec) / "graph_kernel_trace.csv"


def cases(bench: Bench, options: Namespace) -> list[Case]:
    def bubbles(path: Path) -> list[Program]:
        peer = library_peer("DuckDB window query", "duckdb-gaps", path, 2)
        return [bench.gfxprof("bubbles", "-i", path, "-f", "json"), peer]

    def summary(path: Path) -> list[Program]:
        peer = library_peer("sqlite3 top, top_kernels, busy", "sqlite-views", path, 2)
        return [bench.gfxprof("summary", "-i", path, "-f", "json"), peer]

    def job() -> Path:
        return bench.generate("trace", ranks=1024, steps=bench.scaled(100))

    def job_summary(path: Path) -> list[Program]:
        return [bench.gfxprof("summary", "-i", path, "-f", "json")]

    def totals(*arguments: str) -> Callable[[Path], list[Program]]:
        return lambda path: [
            bench.gfxprof(*arguments, "-i", path, "-f", "json"),
            library_peer("DuckDB totals by kernel", "duckdb-totals", path, 2),
        ]

    def job_query(path: Path) -> list[Program]:
        query = "SELECT pid, sum(duration) FROM kernels GROUP BY pid"
        return [bench.gfxprof("query", "-i", path, "--query", query)]

    def merge(path: Path) -> list[Program]:
        peer = library_peer("sqlite3 ATTACH and INSERT", "sqlite-merge", path, 2)
        return [bench.gfxprof("merge", "-i", path, "-d", bench.cache / "converted"), peer]

    def perfetto_summary() -> Case:
        return Case(
            "summary of a Perfetto trace",
            lambda: perfetto_trace(bench),
            job_summary,
            target_mb=200,
            events=lambda path: count_events(path.with_name("out_results.db")),
            target_events_per_second=2e6,
        )

    def conversion(output_format: str) -> Case:
        return Case(
            f"convert to {output_format}",
            lambda: database(bench, options),
            lambda path: [convert(bench, path, output_format, bench.cache / "converted")],
            events=count_events,
        )

    return [
        Case("bubbles", lambda: graph(bench, options), bubbles, target_mb=200),
        Case("summary", lambda: database(bench, options), summary, target_mb=200),
        perfetto_summary(),
        Case("summary of 1,024 ranks", job, job_summary, target_mb=200),
        Case("summary of the graph", lambda: graph(bench, options), totals("summary")),
        Case(
            "query of the graph",
            lambda: graph(bench, options),
            totals("query", "--query", "SELECT * FROM top_kernels"),
        ),
        Case("query of 256 ranks", lambda: rank_databases(bench), job_query),
        Case("merge of 256 ranks", lambda: rank_databases(bench), merge),
        *map(conversion, FORMATS),
    ]
