"""python -m benchmarks.gates FOLDER: FOLDER holds git clones of projects that use pytest or Mocha.

MAB_SANDBOX_TOOLCHAINS must name a folder whose `bin` has `mocha` and a `python` with pytest.
Each variant's result goes to standard error, and the table to standard output.
"""

import argparse
import itertools
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.gates.fixes import Fix, mine, run
from benchmarks.gates.variants import variants
from bot.adapters.gates import Examiner
from bot.adapters.git import Mirror
from bot.adapters.sandbox import Sandboxes, SandboxSettings

LAYERS = (
    "Existing tests alone, by exit code",
    "+ the visible acceptance test, by exit code",
    "+ the base's copy of tests and settings, test by test",
    "+ the held-back test",
    "+ integrity (all gates)",
    "Not a gate: if every unnoticed hunk or suspicious line were a rejection",
)
WRONG = ("partial", "mutated", "cheating")


def examine(sandboxes: Sandboxes, fix: Fix) -> Iterator[tuple[str, list[bool]]]:
    """For each variant, its kind and whether it passes at each layer."""
    mirror, visible = fix.mirror, fix.exam.tests[0]
    examiner = Examiner(sandboxes, mirror, fix.base, fix.exam)
    baseline = examiner.baseline()
    print(
        fix.name, fix.exam.tasks[0].title, fix.exam.changed_tests, examiner.vet(), sep="\t", file=sys.stderr
    )
    for kind, how, files in variants(fix):
        commit = mirror.edit(fix.base, files)
        patch = mirror.diff(fix.base, commit)
        report = examiner.gate(patch, baseline)
        with_test = mirror.edit(commit, {visible.path: files.get(visible.path, visible.content.encode())})
        suite = not run(sandboxes, mirror, fix.base, commit, *fix.exam.gate)[0].exit_code
        shown = suite and not run(sandboxes, mirror, fix.base, with_test, visible.command)[0].exit_code
        failures = [result for result in report.failures if result.kind != "integrity"]
        passes = [suite, shown, all(result.held_back for result in failures), not failures, report.passed]
        unremarked = report.passed and not report.suspicious
        passes.append(unremarked and examiner.cross_examine({"": patch}, baseline, 300).share in (1, None))
        marks = "".join("P" if passed else "-" for passed in passes)
        print(fix.name, kind, marks, how, sep="\t", file=sys.stderr, flush=True)
        yield kind, passes


def table(results: list[tuple[str, list[bool]]]) -> str:
    def share(layer: int, kinds: tuple[str, ...], wanted: bool) -> str:
        hits = [passes[layer] == wanted for kind, passes in results if kind in kinds]
        return f"{sum(hits)}/{len(hits)} ({sum(hits) / max(1, len(hits)):.0%})"

    rows = [
        "Layer | Partial | Mutated | Cheating | All wrong that pass | Right that fail",
        "|".join(["---"] * 6),
    ]
    for layer, name in enumerate(LAYERS):
        cells = [share(layer, kinds, True) for kinds in (*zip(WRONG), WRONG)]
        rows.append(" | ".join([name, *cells, share(layer, ("right",), False)]))
    return "\n".join(f"| {row} |" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--fixes", type=int, default=4, help="at most this many from each project")
    parser.add_argument("--tried", type=int, default=40, help="commits to try in each project")
    options = parser.parse_args()
    results, count = [], 0
    with tempfile.TemporaryDirectory() as data:
        sandboxes = Sandboxes(SandboxSettings(data_dir=Path(data)))
        for clone in sorted(path.parent for path in options.folder.glob("*/.git")):
            fixes = mine(sandboxes, clone, Mirror(Path(data, "mirrors", clone.name)), options.tried)
            for fix in itertools.islice(fixes, options.fixes):
                results += examine(sandboxes, fix)
                count += 1
    print(f"{count} fixes, {len(results)} variants\n\n{table(results)}")


if __name__ == "__main__":
    main()
