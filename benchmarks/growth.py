"""Time and memory at ten times the usual diff, thread and log: python -m benchmarks.growth

Each is a whole run of the real App, in a new process.
"""

import re
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness import Row, show
from bot.demo import story
from tests.support.app import AUTO, App, running_app
from tests.support.candidates import ONE_ARM

FIX = story.writing({"bills.py": story.RIGHT})


def _diff(app: App, lines: int):
    app.script.work["superpowers"] = f"{FIX}; seq -f 'RATE_%.0f = 1 + 2' {lines} > rates.py"
    return app.repo(AUTO + ONE_ARM).open_issue(story.TITLE, story.BODY)


def _thread(app: App, comments: int):
    issue = app.repo(AUTO + ONE_ARM).open_issue(story.TITLE, story.BODY)
    for number in range(comments):
        issue.comment(f"Report {number}: " + "the **total** is `wrong` for me too. " * 25)
    return issue


def _log(app: App, kilobytes: int):
    noisy = story.test_file(
        noisy=f"assertIsNone(print('a line of debugging output here\\n' * {32 * kilobytes}))"
    )
    return app.repo(AUTO + ONE_ARM, files={"tests/test_noisy.py": noisy}).open_issue(story.TITLE, story.BODY)


def _run(prepare: Callable, size: int) -> tuple[float, float]:
    """The best seconds of three runs, and the service's peak megabytes."""
    with tempfile.TemporaryDirectory() as scratch, running_app(Path(scratch)) as app:
        seconds = []
        for _ in range(3):
            issue = prepare(app, size)
            app.settle(issue.repo)
            began = time.perf_counter()
            issue.label()
            app.wait_for(lambda repo=issue.repo: repo.pulls, 600)
            seconds.append(time.perf_counter() - began)
            app.settle(issue.repo)
        status = Path(f"/proc/{app.service.process.pid}/status").read_text()
    return min(seconds), int(re.search(r"VmHWM:\s+(\d+)", status)[1]) / 1000


def measure() -> list[Row]:
    rows = []
    for prepare, usual, what in (
        (_diff, 2000, "diff of {:,} lines"),
        (_thread, 50, "thread of {:,} comments"),
        (_log, 1000, "test log of {:,} kB"),
    ):
        large, small = _run(prepare, 10 * usual), _run(prepare, usual)
        for index, (name, unit) in enumerate((("time", "s"), ("peak memory", "MB"))):
            rows.append(
                Row(
                    f"A run with a {what.format(10 * usual)}, {name}",
                    large[index],
                    small[index],
                    unit,
                    "a tenth of it",
                    "at most 10×",
                )
            )
    return rows


if __name__ == "__main__":
    show(measure())
