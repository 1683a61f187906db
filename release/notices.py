"""Prints the licences of everything that is compiled into gfxprof for the target named."""

import json
import subprocess
import sys
import tarfile
import tempfile
from collections import defaultdict
from pathlib import Path

LICENCE_FILES = ("licen", "copying", "copyright", "notice", "unlicense")

PREFACE = """gfxprof contains the following software.

Apache ECharts (Apache-2.0), https://echarts.apache.org
    Copyright The Apache Software Foundation. This product includes software developed at
    The Apache Software Foundation (https://www.apache.org/). It contains ZRender
    (BSD-3-Clause, copyright Baidu Inc.), parts of d3 (BSD-3-Clause, copyright Mike Bostock)
    and tslib (0BSD, copyright Microsoft Corporation).
SQLite (public domain), https://sqlite.org
The Rust standard library (MIT OR Apache-2.0), copyright The Rust Project Developers
"""


def cargo(arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments.split(), "--locked"], text=True)


def npm_files(package: str, names: list[str]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        command = ["npm", "pack", "--loglevel=error", package]
        archive = subprocess.check_output(command, cwd=folder, text=True).strip()
        with tarfile.open(Path(folder, archive)) as packed:
            files = [packed.extractfile(f"package/{name}") for name in names]
            return [file.read().decode().strip() for file in files if file]


def echarts_licences(crate: Path) -> dict[str, str]:
    """The crate that brings ECharts has only its script, so these come from its npm package."""
    (script,) = crate.glob("src/asset/echarts-*.min.js")
    package = script.name.removesuffix(".min.js").replace("-", "@")
    names = ["package.json", "NOTICE", "LICENSE", "licenses/LICENSE-d3"]
    manifest, notice, licence, d3 = npm_files(package, names)
    texts = {"Apache ECharts": f"{notice}\n\n{licence}", "d3": d3}
    for name, version in json.loads(manifest)["dependencies"].items():
        file = "LICENSE.txt" if name == "tslib" else "LICENSE"
        (texts[name],) = npm_files(f"{name}@{version}", [file])
    return texts


def main(target: str) -> None:
    # Unlike the metadata, the tree leaves out what only tests and build scripts use.
    roots = "-p gfxprof -p gfxprof-agent -p gfxprof-timers"
    tree = cargo(f"tree {roots} --edges normal,no-proc-macro --prefix none --target {target}")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    charts = "--features gfxprof-web/charming"
    metadata = json.loads(cargo(f"metadata --format-version 1 --filter-platform {target} {charts}"))

    print(PREFACE)
    users: dict[str, list[str]] = defaultdict(list)
    for package in metadata["packages"]:
        name, version = package["name"], package["version"]
        if name == "charming":
            for part, text in echarts_licences(Path(package["manifest_path"]).parent).items():
                users[text].append(part)
        if package["source"] is None or (name, f"v{version}") not in linked:
            continue
        print(f"{name} {version} ({package['license']}), {package['repository']}")
        files = sorted(Path(package["manifest_path"]).parent.iterdir())
        files = [f for f in files if f.is_file() and f.name.lower().startswith(LICENCE_FILES)]
        for file in files:
            users[file.read_text(encoding="utf-8").strip()].append(name)
        if not files and package["authors"]:
            print(f"    Copyright {', '.join(package['authors'])}")
    for text, names in users.items():
        print(f"\n{'=' * 80}\n{', '.join(names)}\n\n{text}")


if __name__ == "__main__":
    main(sys.argv[1])
