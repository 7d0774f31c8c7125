"""Finds bug fixes in a project's history, and turns each fix's own tests into an exam."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from bot.adapters.gates.bench import Bench
from bot.adapters.git import Mirror
from bot.adapters.sandbox import Sandboxes
from bot.core.gates import Exam, Outcome
from bot.core.gates.paths import is_prose_or_lock, role
from bot.core.prd import AcceptanceTest, Task

SECONDS = 40
MOST_SOURCE_LINES = 60
_SAYS_FIX = re.compile(r"(?i)\b(bug)?fix(e[sd])?\b")
PYTEST = "PYTHONPATH=src python -m pytest -q"


class Fix(NamedTuple):
    name: str
    mirror: Mirror
    base: str
    commit: str
    source: str
    test_file: str
    exam: Exam


def run(sandboxes: Sandboxes, mirror: Mirror, base: str, commit: str, *commands: str) -> list[Outcome]:
    with sandboxes.open(mirror, base, [], commit=commit) as workspace:
        bench = Bench(workspace, SECONDS)
        return [bench.run(command) for command in commands]


def mine(sandboxes: Sandboxes, clone: Path, mirror: Mirror, most_tried: int) -> Iterator[Fix]:
    """Newest first: commits whose subject says "fix", and that change one source file and one test file."""
    mirror.git("fetch", "--quiet", str(clone.absolute()), "HEAD")
    log = mirror.git("log", "--no-merges", "--no-renames", "--numstat", "--format=%x00%H %s", "FETCH_HEAD")
    for entry in log.decode(errors="replace").split("\0")[1:]:
        heading, *rows = filter(None, entry.splitlines())
        changed = [row.split("\t") for row in rows]
        changed = [row for row in changed if not is_prose_or_lock(row[2]) and "AUTHORS" not in row[2]]
        by_role = {role(row[2], tuple): row for row in changed if row[2].endswith((".py", ".js"))}
        if not _SAYS_FIX.search(heading) or len(changed) != 2 or by_role.keys() != {"source", "case"}:
            continue
        added, removed, source = by_role["source"]
        if int(added) + int(removed) > MOST_SOURCE_LINES:
            continue
        commit, _, title = heading.partition(" ")
        base = mirror.git("rev-parse", f"{commit}^").decode().strip()
        draft = Fix(f"{clone.name}@{commit[:10]}", mirror, base, commit, source, by_role["case"][2], Exam())
        if exam := _exam(sandboxes, draft, title):
            yield draft._replace(exam=exam)
        if not (most_tried := most_tried - 1):
            return


def _exam(sandboxes: Sandboxes, fix: Fix, title: str) -> Exam | None:
    """None unless the base's suite is green and two or more of the fix's tests fail on the base."""
    mirror, python = fix.mirror, fix.source.endswith(".py")
    runner = PYTEST if python else "mocha"
    tests = mirror.read(fix.commit, fix.test_file)
    if tests is None or None in (mirror.read(fix.base, fix.test_file), mirror.read(fix.base, fix.source)):
        return None

    def on_base(files: dict[str, bytes], command: str) -> Outcome:
        return run(sandboxes, mirror, fix.base, mirror.edit(fix.base, files), command)[0]

    failing = on_base({fix.test_file: tests}, f"{runner} {fix.test_file}").named("failed")
    if len(failing) < 2 or (before := on_base({}, runner)).exit_code:
        return None
    (fixed,) = run(sandboxes, mirror, fix.base, fix.commit, runner)
    if fixed.exit_code or any(fixed.tests.get(test) != "passed" for test in failing):
        return None
    source = {fix.source: mirror.read(fix.commit, fix.source) or b""}
    contradicted = on_base(source, runner).named("failed")
    known = {*before.tests, *failing}
    guards = [test for test in fixed.named("passed") if test.startswith(fix.test_file) and test not in known]
    acceptance = []
    for name, chosen in (("visible", failing[0::2]), ("held_back", failing[1::2] + guards)):
        path = str(PurePosixPath(fix.test_file).with_stem(f"test_{name}"))
        titles = [re.sub(r" #\d+$", "", test.partition("::")[2]) for test in chosen]
        if python:
            command = shlex.join(f"{path}::{title}" for title in titles)
        else:
            command = shlex.join([path, "--grep", f"^({'|'.join(map(re.escape, titles))})$"])
        acceptance.append(
            AcceptanceTest(
                task="1",
                path=path,
                content=tests.decode(),
                command=f"{runner} {command}",
                held_back=name != "visible",
            )
        )
    task = Task(id="1", title=title, criteria=[acceptance[0].command], files=[fix.source, fix.test_file])
    return Exam(gate=[runner], tasks=[task], tests=acceptance, changed_tests=contradicted, seconds=SECONDS)
