"""Reads, writes and checks `tasks/prd.json`."""

import json
import re
from collections import Counter

from bot.core.formats.json_value import Value, parse_json
from bot.core.graph import dependency_problems
from bot.core.prd import AcceptanceTest, Prd, Task, is_safe_test_path
from bot.core.shell import cannot_fail

MAX_TASKS = 2000
_TASK_KEYS = ("id", "title", "description", "criterion", "files", "kind", "guards", "passes")
_TASK_LISTS = ("criteria|acceptance_criteria", "blocked_by|depends_on|dependencies")


def read_prd(text: str, name: str) -> Prd:
    """The file as it is. `prd_problems` says whether it is fit for a run."""
    return _prd(parse_json(text, name))


def read_open_prd(text: str, name: str) -> Prd:
    """Without the tasks that are marked `passes: true`, as the toolkit marks those that are done."""
    root = parse_json(text, name)
    prd = _prd(root)
    items = (root if isinstance(root.data, list) else root.members("tasks")["tasks"]).items()
    done = {
        task.id
        for task, item in zip(prd.tasks, items, strict=True)
        if item.members("passes")["passes"].flag()
    }
    tasks = [
        task.model_copy(update={"blocked_by": [id for id in task.blocked_by if id not in done]})
        for task in prd.tasks
        if task.id not in done
    ]
    if done and not tasks:
        raise root.bad("every task is marked `passes: true`, so nothing is left to do")
    return prd.model_copy(
        update={"tasks": tasks, "tests": [test for test in prd.tests if test.task not in done]}
    )


def write_prd(prd: Prd) -> str:
    """Each task gets the single `criterion` that other tools read, beside our own fields."""
    record = prd.model_dump()
    for task in record["tasks"]:
        task["criterion"] = _as_one_line(task["criteria"])
    return json.dumps(record, indent=2, ensure_ascii=False) + "\n"


def prd_problems(prd: Prd) -> list[str]:
    """Everything that can be found wrong without running anything."""
    if not prd.tasks:
        return ["there are no tasks"]
    problems = dependency_problems("task", [(task.id, task.blocked_by) for task in prd.tasks])
    tested = {test.task for test in prd.tests}
    for task in prd.tasks:
        if not task.criteria and task.id not in tested:
            problems.append(f"task {task.id} has no criteria")
        problems += [f"task {task.id}: `{line}` cannot fail" for line in task.criteria if cannot_fail(line)]
    ids = {task.id for task in prd.tasks}
    for test in prd.tests:
        if test.task not in ids:
            problems.append(f"the test {test.path} is for task {test.task}, which is unknown")
        if not is_safe_test_path(test.path):
            problems.append(f"the test path {test.path!r} is not a plain path inside the repository")
        if not test.content.strip():
            problems.append(f"the test {test.path} is empty")
        if cannot_fail(test.command):
            problems.append(f"the test {test.path}: `{test.command}` cannot fail")
    paths = Counter(test.path for test in prd.tests)
    return problems + [f"{count} tests have the path {path}" for path, count in paths.items() if count > 1]


def _as_one_line(criteria: list[str]) -> str:
    if len(criteria) == 1:
        return criteria[0]
    # A comment or a here-document would swallow a bracket on its own line.
    return " && ".join(f"( {line}\n)" if re.search("[#\n]", line) else f"( {line} )" for line in criteria)


def _prd(root: Value) -> Prd:
    if isinstance(root.data, list):
        return Prd(tasks=_tasks(root))
    top = root.members("tasks", "tests", "interfaces", "changed_tests")
    if not isinstance(top["tasks"].data, list):
        raise top["tasks"].bad("expected a list of tasks")
    return Prd(
        tasks=_tasks(top["tasks"]),
        tests=[_test(item) for item in top["tests"].items()],
        interfaces=top["interfaces"].texts(),
        changed_tests=top["changed_tests"].texts(),
    )


def _tasks(value: Value) -> list[Task]:
    if len(value.data) > MAX_TASKS:
        raise value.bad(f"more than the limit of {MAX_TASKS:,} tasks")
    return [_task(item) for item in value.items()]


def _task(item: Value) -> Task:
    part = item.members(*_TASK_KEYS, *_TASK_LISTS)
    description = part["description"].text()
    criteria = part["criteria"].texts()
    # Someone may have edited one form and not the other; then both count.
    if part["criterion"].texts() != [_as_one_line(criteria)]:
        criteria += [line for line in part["criterion"].texts() if line not in criteria]
    kind = part["kind"].choice(("behaviour", "behavior", "refactoring", "test-only"), "behaviour")
    id = part["id"].required_text()
    return Task.model_validate(
        {
            "id": id,
            "title": part["title"].text() or description.partition("\n")[0].strip()[:100] or f"Task {id}",
            "description": description,
            "criteria": criteria,
            "blocked_by": part["blocked_by"].texts(),
            "files": part["files"].texts(),
            "kind": kind.replace("behavior", "behaviour"),
            "guards": part["guards"].text(),
        }
    )


def _test(item: Value) -> AcceptanceTest:
    part = item.members(*AcceptanceTest.model_fields)
    return AcceptanceTest(
        task=part["task"].required_text(),
        path=part["path"].required_text(),
        content=part["content"].verbatim(),
        command=part["command"].required_text(),
        held_back=part["held_back"].flag(),
    )
