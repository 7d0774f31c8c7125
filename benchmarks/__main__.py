"""Every timing of docs/performance.md: python -m benchmarks REPOSITORY PACKAGE LESSONS

REPOSITORY is a git checkout, such as Django's, and PACKAGE the Python package in it. LESSONS is a folder of
lesson files. It needs the `scale` and `test` extras, wrk, ripgrep, npm, PostgreSQL and Redis.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks import archmap, growth, history, intake, lessons, plans, runs, startup, workers
from benchmarks.harness import Row, show


def measure(repository: Path, package: str, lesson_folder: Path) -> Iterator[Row]:
    yield from intake.measure()
    yield from workers.measure()
    yield from runs.measure(repository)
    yield from archmap.measure(repository, package)
    yield from lessons.measure(repository, lesson_folder)
    yield from startup.measure()
    yield from history.measure()
    yield from growth.measure()
    yield from plans.measure()


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    show(measure(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3])))
