"""Whether criteria and acceptance tests can tell finished work from the base."""

import re
from collections.abc import Collection, Iterator, Mapping

from bot.core.gates import rulings, shell
from bot.core.gates.models import Exam, Outcome
from bot.core.prd import AcceptanceTest, Task, is_safe_test_path
from bot.core.shell import cannot_fail

_KEEPS_BEHAVIOUR = re.compile(r"(?i)\b(refactor\w*|restructure|simplify|tidy|clean ?up|deduplicate)\b")
_ONLY_VERIFIES = re.compile(
    r"(?i)\b(regressions?|still|existing|verify|verification|remains?|unchanged|suite)\b"
)
_SHELL_SYNTAX = re.compile(r"(?im)^\S*sh: .*(syntax error|unexpected EOF).*")
_NOT_FOUND = re.compile(r"(?m)([^\s:]+): (?:command )?not found$")
_NO_PYTHON_PROGRAM = re.compile(r"(?m)python[\d.]*: No module named ([\w.]+)$")
_INLINE_SYNTAX = re.compile(
    r'(?s)(?:File "<string>", line \d+\n(?!\s*File)|\[eval\]:\d+\n).{0,400}?(SyntaxError: [^\n]*)'
)
_MISSING_MODULE = re.compile(r"No module named '([\w.]+)'|Cannot find (?:module|package) '([@\w][^']*)'")
_BROKEN_TEST = re.compile(
    r"(?:NameError: name|ReferenceError:|fixture) '?(\w+)'? (?:is not defined|not found)"
)
_SYNTAX = re.compile(
    r"(?m)^(?:E\s+|\s*)((?:Syntax|Indentation|Tab)Error: (?!.*(?:export named|Named export)).*)"
)
_COMMON_TOOLS = {"pytest", "mypy", "ruff", "flake8", "black", "pylint", "coverage", "tox", "build", "pip"}


def written_problems(exam: Exam, existing: Collection[str]) -> list[str]:
    """What shows without running anything. `existing` holds the acceptance paths that the base has."""
    problems = []
    for task in exam.tasks:
        if not task.criteria and all(test.task != task.id for test in exam.tests):
            problems.append(f"Task {task.id} has no criterion. Add a command that fails until it is done.")
        if task.kind != "behaviour" and not task.guards.strip():
            what = "behaviour it preserves" if task.kind == "refactoring" else "fault its tests catch"
            problems.append(f"Task {task.id} is a {task.kind} task. Say in `guards` what {what}.")
        problems += [
            f"Task {task.id}: the criterion `{line}` cannot fail. "
            "Write one that exits 0 only when the task is done."
            for line in task.criteria
            if cannot_fail(line)
        ]
    paths = [test.path for test in exam.tests]
    for test in exam.tests:
        if not is_safe_test_path(test.path):
            problems.append(f"Acceptance test {test.path} needs a plain path inside the repository.")
        elif test.path in existing or paths.count(test.path) > 1:
            problems.append(f"Acceptance test {test.path} would overwrite another file. Give it a new path.")
        if cannot_fail(test.command):
            problems.append(f"Acceptance test {test.path}: its command `{test.command}` cannot fail.")
    return list(dict.fromkeys(problems))


def run_problems(
    exam: Exam, criteria: Mapping[str, Outcome], tests: Mapping[str, Outcome], base_paths: Collection[str]
) -> list[str]:
    """What shows on the base. `criteria` is by line, and `tests` by path."""
    planned = " ".join(
        [*exam.interfaces, *(" ".join([task.title, task.description, *task.files]) for task in exam.tasks)]
    )
    any_fails = not all(map(passes, [*criteria.values(), *tests.values()]))
    problems = []
    for task in exam.tasks:
        for line in task.criteria:
            if reason := _cannot_run(criteria[line], planned):
                problems.append(f"Task {task.id}: the criterion `{line}` cannot run: {reason}")
        proofs = [tests[test.path] for test in exam.tests if test.task == task.id]
        deciding = proofs or [criteria[line] for line in task.criteria]
        if deciding and all(map(passes, deciding)) and _adds_behaviour(task, any_fails):
            checks = "acceptance tests" if proofs else "criteria"
            problems.append(
                f"Task {task.id} adds behaviour, but its {checks} already pass on the base. Add a check that "
                "fails until the work is done, or make it a refactoring and say what it preserves."
            )
    for test in exam.tests:
        outcome = tests[test.path]
        if reason := _cannot_run(outcome, planned) or next(
            _wrong_reasons(test, outcome, planned, base_paths), ""
        ):
            problems.append(f"Acceptance test {test.path} cannot run: {reason}")
    return problems


def passes(outcome: Outcome) -> bool:
    outcome = rulings.apart_from_coverage(outcome)
    if outcome.exit_code or outcome.timed_out:
        return False
    return shell.expects_failure(outcome.command) or not (outcome.has_failures or outcome.ran_no_test)


def _adds_behaviour(task: Task, any_fails: bool) -> bool:
    """A supplied PRD gives no kind, so its titles have to speak."""
    if task.kind != "behaviour" or _KEEPS_BEHAVIOUR.match(task.title):
        return False
    return not (any_fails and _ONLY_VERIFIES.search(task.title))


def _is_planned(name: str, planned: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", planned))


def _cannot_run(outcome: Outcome, planned: str) -> str:
    """A time-out is no problem here: the bug to fix may be a hang."""
    if not outcome.exit_code:
        return ""
    if outcome.exit_code == 2 and (syntax := _SHELL_SYNTAX.search(outcome.log)) and " -c: " in syntax[0]:
        return syntax[0]
    if not outcome.counts and (syntax := _INLINE_SYNTAX.search(outcome.log)):
        return "" if "export" in syntax[1] else syntax[1]
    missing = _NOT_FOUND.search(outcome.log) if outcome.exit_code == 127 else None
    if missing and "/" not in missing[1] and not _is_planned(missing[1], planned):
        return f"the program `{missing[1]}` is not installed, and no task creates it."
    module = _NO_PYTHON_PROGRAM.search(outcome.log)
    if module and module[1] in _COMMON_TOOLS and not _is_planned(module[1], planned):
        return f"`{module[1]}` is not installed."
    return ""


def _wrong_reasons(
    test: AcceptanceTest, outcome: Outcome, planned: str, base_paths: Collection[str]
) -> Iterator[str]:
    if outcome.counts and outcome.counts.skipped:
        yield "it skips tests, and a skipped test is no pass. Let them fail instead."
    if passes(outcome):
        return
    for python, javascript in _MISSING_MODULE.findall(outcome.log):
        name = (python or javascript).rpartition(".")[2] if python else javascript
        if name in test.content and not _is_planned(name, planned):
            there = any(re.search(rf"(^|/){re.escape(name)}(/|\.py$)", path) for path in base_paths)
            cause = "cannot be imported from there" if there else "is not installed, and no task names it"
            yield f"`{python or javascript}` {cause}."
    for broken in _BROKEN_TEST.finditer(outcome.log):
        if _is_planned(broken[1], test.content) and not _is_planned(broken[1], planned):
            yield f"{broken[0]}."
    if (syntax := _SYNTAX.search(outcome.log)) and "SyntaxError" not in planned:
        loading = all("::" not in name or "_FailedTest" in name for name in outcome.tests)
        if loading and test.path.rpartition("/")[2] in outcome.log[: syntax.start()][-600:]:
            yield syntax[1]
    if outcome.ran_no_test and not _MISSING_MODULE.search(outcome.log):
        yield f"`{test.command}` runs no test."
