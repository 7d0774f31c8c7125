"""Cuts a PRD into work units, and gives each its type."""

import re
from collections.abc import Container, Sequence
from graphlib import TopologicalSorter
from math import ceil

from bot.core.base import UnitType
from bot.core.prd import Prd, Task, Unit

MAX_UNIT_TASKS = 4
_TEST_FILE = re.compile(
    r"(^|/)(tests?|__tests__|specs?|e2e)/|(^|/)(test[_-]|conftest\.)|[._-](test|spec)\.\w+$"
)
_TESTING = re.compile(r"^(add|write|extend)( \w+){0,2} tests?\b|^(test|cover)\b", re.I)
_WIRING = re.compile(r"\b(integrat\w+|wir(e|es|ing)|connect|hook up|end-to-end)\b", re.I)
_CREATING = re.compile(r"^(create|add|implement|build|write|initiali[sz]e|scaffold|set up)\b", re.I)


def units_of(prd: Prd, existing: Container[str] | None = None) -> list[Unit]:
    """The PRD must be free of problems. No unit comes before one that it depends on."""
    groups: list[list[Task]] = []
    for layer in _layers(prd.tasks):
        if groups and len(groups[-1]) + len(layer) <= MAX_UNIT_TASKS:
            groups[-1] += layer
        else:
            size = ceil(len(layer) / ceil(len(layer) / MAX_UNIT_TASKS))
            groups += [layer[start : start + size] for start in range(0, len(layer), size)]
    return [Unit(title=_title(tasks), type=classify(tasks, existing), tasks=tasks) for tasks in groups]


def classify(tasks: Sequence[Task], existing: Container[str] | None = None) -> UnitType:
    """By what happens to source files where that is known, and otherwise by the tasks' titles.

    Only new files is new-file; new files joined to old ones, or old ones in several folders, is
    integration; any other change to existing code is refactoring.
    """
    if all(map(_only_tests, tasks)):
        return "test-only"
    work = [task for task in tasks if not _only_tests(task)]
    if all(task.kind == "refactoring" for task in work):
        return "refactoring"
    if 2 * sum(bool(_WIRING.search(task.title)) for task in work) >= len(work):
        return "integration"
    sources = {file for task in work for file in task.files if not _TEST_FILE.search(file)}
    if existing is None or not sources:
        return "new-file" if all(_CREATING.search(task.title) for task in work) else "refactoring"
    old = {file for file in sources if file in existing}
    if not old:
        return "new-file"
    folders = {file.rpartition("/")[0] for file in old}
    return "integration" if old != sources or len(folders) > 1 else "refactoring"


def _only_tests(task: Task) -> bool:
    if task.kind == "test-only":
        return True
    return all(map(_TEST_FILE.search, task.files)) if task.files else bool(_TESTING.search(task.title))


def _layers(tasks: list[Task]) -> list[list[Task]]:
    """Each layer needs only earlier ones, and keeps the PRD's order."""
    position = {task.id: index for index, task in enumerate(tasks)}
    sorter = TopologicalSorter({task.id: task.blocked_by for task in tasks})
    sorter.prepare()
    layers = []
    while ready := sorter.get_ready():
        layers.append([tasks[index] for index in sorted(position[id] for id in ready)])
        sorter.done(*ready)
    return layers


def _title(tasks: list[Task]) -> str:
    return tasks[0].title + (f", and {len(tasks) - 1} more" if len(tasks) > 1 else "")
