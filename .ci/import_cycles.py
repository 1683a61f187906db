"""Fails if source files import each other in a circle, and prints each circle.

A name that a file merely re-exports counts as an import of the file that defines it.
Tests are left out.
"""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

USE = re.compile(r"^\s*(pub(?:\(\w+\))? )?use ([^;]*);", re.MULTILINE)
QUALIFIED_NAME = re.compile(r"(?<![\w:])[a-z_]\w*(?:::\w+)+")
SCRIPT_IMPORT = re.compile(r'^import [^;]*"gfxprof/([^"]+)";', re.MULTILINE)
NOT_CODE = re.compile(r"//[^\n]*|pub\(in [\w:]+\)|#\[cfg\(test\)\]\nmod tests \{.*", re.DOTALL)

Graph = dict[Path, set[Path]]


def use_paths(tree: str, prefix: str = "") -> Iterator[list[str]]:
    """Each path in the tree of a `use` statement."""
    head, brace, rest = tree.strip().partition("{")
    if not brace:
        if head:
            yield (prefix + head.split(" as ")[0]).split("::")
        return
    depth, branch = 0, ""
    for letter in rest[:-1] + ",":
        if letter == "," and depth == 0:
            yield from use_paths(branch, prefix + head)
            branch = ""
        else:
            depth += (letter == "{") - (letter == "}")
            branch += letter


class Crate:
    def __init__(self, source: Path) -> None:
        self.files: dict[tuple[str, ...], Path] = {}
        for file in source.rglob("*.rs"):
            module = file.relative_to(source).with_suffix("").parts
            if module[-1] not in ("tests", "testing", "main"):
                self.files[module[:-1] if module[-1] in ("mod", "lib") else module] = file
        self.files.setdefault((), source / "main.rs")
        self.code = {
            module: NOT_CODE.sub("", file.read_text()) for module, file in self.files.items()
        }

    def definer(self, module: tuple[str, ...], path: list[str]) -> tuple[str, ...] | None:
        """The module that defines what `path` names in `module`, if that is in this crate."""
        first, rest = path[0], path[1:]
        if first in ("crate", "super", "self"):
            inner = {"crate": (), "super": module[:-1], "self": module}[first]
        elif (*module, first) in self.files:
            inner = (*module, first)
        else:
            for _, tree in USE.findall(self.code[module]):
                for used in use_paths(tree):
                    if used[-1] == first and used[0] != first:
                        return self.definer(module, used + rest)
            is_defined = re.search(
                rf"\b(struct|enum|fn|type|const|static|trait) {re.escape(first)}\b",
                self.code[module],
            )
            return module if is_defined or first == "*" else None
        return self.definer(inner, rest) if rest else inner

    def imports(self) -> Graph:
        graph: Graph = {}
        for module, code in self.code.items():
            body = USE.sub("", code)
            paths = [name.split("::") for name in QUALIFIED_NAME.findall(body)]
            for is_public, tree in USE.findall(code):
                paths += [
                    path
                    for path in use_paths(tree)
                    if not is_public or re.search(rf"\b{re.escape(path[-1])}\b", body)
                ]
            definers = (self.definer(module, path) for path in paths)
            graph[self.files[module]] = {
                self.files[other] for other in definers if other is not None and other != module
            }
        return graph


def script_imports(folder: Path) -> Graph:
    return {
        file: {folder / name for name in SCRIPT_IMPORT.findall(file.read_text())}
        for file in folder.rglob("*.js")
    }


def circles(graph: Graph) -> Iterator[list[Path]]:
    while True:
        try:
            TopologicalSorter(
                {file: sorted(used) for file, used in sorted(graph.items())}
            ).prepare()
            return
        except CycleError as error:
            circle: list[Path] = error.args[1][::-1]
            graph[circle[0]].discard(circle[1])
            yield circle


def main() -> int:
    sources = [
        Path("src"),
        *sorted(Path().glob("crates/*/src")),
        *sorted(Path().glob("testing/*/src")),
    ]
    graphs = [Crate(source).imports() for source in sources] + [
        script_imports(Path("crates/web/assets"))
    ]
    found = [circle for graph in graphs for circle in circles(graph)]
    for circle in found:
        print(" -> ".join(map(str, circle)))
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
