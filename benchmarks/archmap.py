"""The map's speed, and its edges against grimp's and the TypeScript compiler's.

python -m benchmarks.archmap DIR [PACKAGE]   time on DIR; with PACKAGE, grimp's time as well
python -m benchmarks.archmap --grimp DIR     edges of the Python package whose folder is DIR
python -m benchmarks.archmap --tsc CONFIG    edges of a TypeScript project; `tsc` must be on the PATH
"""

import os
import re
import subprocess
import sys
import tempfile
from itertools import count
from pathlib import Path

from benchmarks.harness import MAB, Row, medians, process, show
from bot.adapters.archmap import map_folder

Edges = set[tuple[str, str]]
_BARE_PARSE = """
import ast, sys
for path in sys.stdin.read().splitlines():
    try:
        ast.parse(open(path, "rb").read())
    except SyntaxError:
        pass
"""


def _imports(folder: Path) -> dict[str, list[str]]:
    with tempfile.TemporaryDirectory() as cache:
        return map_folder(folder, Path(cache)).imports


def measure(folder: Path, package: str | None = None, rounds: int = 5) -> list[Row]:
    sources = "\n".join(str(folder / path) for path in _imports(folder) if path.endswith(".py"))
    with tempfile.TemporaryDirectory() as scratch:
        fresh = count()

        def run(target: Path, data: object) -> None:
            process(MAB, "map", target, env=os.environ | {"MAB_DATA_DIR": f"{scratch}/{data}"})()

        run(folder, "warm")
        cold, warm, bare = medians(
            lambda: run(folder, next(fresh)),
            lambda: run(folder, "warm"),
            process(sys.executable, "-I", "-c", _BARE_PARSE, input=sources.encode()),
            rounds=rounds,
        )
        rows = [
            Row(f"`mab map` on {folder.name}, cold", cold, bare, "s", "bare `ast.parse`", "at most 1.2×"),
            Row(f"`mab map` on {folder.name}, warm", warm, cold, "s", "cold", "at most 0.5×"),
        ]
        if package:
            script = f"import grimp, sys; sys.path.insert(0, {str(folder)!r})\n"
            script += f"grimp.build_graph({package!r}, cache_dir=None)"
            ours, theirs = medians(
                lambda: run(folder / package, next(fresh)),
                process(sys.executable, "-I", "-c", script),
                rounds=rounds,
            )
            rows.append(Row(f"`mab map` on the {package} package, cold", ours, theirs, "s", "grimp", "none"))
    return rows


def grimp_edges(package: Path) -> tuple[set[str], Edges]:
    import grimp

    sys.path.insert(0, str(package.parent))
    graph = grimp.build_graph(package.name, cache_dir=None)

    def file(module: str) -> str:
        path = Path(*module.split(".")[1:])
        return str(path / "__init__.py") if (package / path / "__init__.py").exists() else f"{path}.py"

    edges = {
        (file(m), file(used)) for m in graph.modules for used in graph.find_modules_directly_imported_by(m)
    }
    return set(map(file, graph.modules)), edges


def tsc_edges(config: Path) -> tuple[set[str], Edges]:
    command = ["tsc", "--project", config.name, "--listFilesOnly", "--explainFiles"]
    listing = subprocess.run(command, cwd=config.parent, capture_output=True, text=True).stdout
    files, edges, target = set(), set(), ""
    for line in listing.splitlines():
        if not line.startswith(" "):
            files.add(target := line)
        elif match := re.match(
            r"  (?:Imported|Referenced) via .*? from file '(.+?)'(?!.* to import ')", line
        ):
            edges.add((match[1], target))
    own = {file for file in files if re.fullmatch(r"(?!\.\./|.*node_modules/).*\.[cm]?[jt]sx?", file)}
    return own, edges


def compare(folder: Path, files: set[str], expected: Edges) -> None:
    """Over the files that the other tool read. A file that the map lacks counts against its recall."""
    found = {(path, used) for path, targets in _imports(folder).items() for used in targets}
    found, expected = (
        {(a, b) for a, b in edges if a != b and {a, b} <= files} for edges in (found, expected)
    )
    if not found or not expected:
        sys.exit(f"{folder}: the map found {len(found)} edges, and the other tool {len(expected)}")
    both = len(found & expected)
    print(f"{folder.name}: {len(files)} files, {len(expected)} edges expected, {len(found)} found")
    print(f"precision {both / len(found):.2%}, recall {both / len(expected):.2%}")
    for label, edges in (("extra", found - expected), ("missed", expected - found)):
        for source, target in sorted(edges)[:10]:
            print(f"  {label}: {source} -> {target}")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--grimp", name]:
            compare(Path(name).resolve(), *grimp_edges(Path(name).resolve()))
        case ["--tsc", name]:
            compare(Path(name).resolve().parent, *tsc_edges(Path(name).resolve()))
        case [name, *package] if len(package) < 2:
            show(measure(Path(name).resolve(), *package))
        case _:
            sys.exit(__doc__)
