"""Criteria and acceptance tests, tried on the base before any attempt."""

import pytest

from tests.gates.project import CRITERION, HELD_BACK, VISIBLE, acceptance, task

PASSES = "python -c 'import calc'"


def vet(project, *tasks, **exam):
    return "\n".join(project(tasks=list(tasks), **exam).examiner.vet())


@pytest.mark.parametrize(
    ("a_task", "complaint"),
    [
        (task("true"), "cannot fail"),
        (task(CRITERION, "pytest || true"), "cannot fail"),
        (task(), "no criterion"),
        (task(PASSES), "already pass"),
        (task(PASSES, kind="refactoring"), "`guards`"),
        (task("test -f (x"), "syntax error"),
        (task("python -c 'import calc; assert ('"), "SyntaxError"),
        (task("pyttest -q"), "`pyttest` is not installed"),
    ],
)
def test_a_criterion_that_proves_nothing_is_refused(project, a_task, complaint):
    assert complaint in vet(project, a_task)


def test_criteria_that_wait_for_the_work_are_accepted(project):
    tasks = [
        task(CRITERION, PASSES),
        task("./scripts/new.sh", "python -c 'import stats'", "python -m stats", "sh scripts/new.sh", id="2"),
        task("calc-cli --help", id="3", title="Add the calc-cli command"),
        task(PASSES, id="4", title="Existing behaviour still holds"),
        task(PASSES, id="5", kind="refactoring", guards="calc can be imported"),
    ]
    assert vet(project, *tasks) == ""


def test_an_acceptance_test_needs_a_new_path_of_its_own(project):
    for path in ("tests/test_calc.py", "../test_out.py", ".git/hooks/x", "calc.py/test_x.py"):
        assert "path" in vet(project, task(CRITERION), tests=[VISIBLE.model_copy(update={"path": path})])


@pytest.mark.extended
@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("assert calc.mean([2]) == 2", "already pass"),
        ("assert calc.mean([] == 0", "SyntaxError"),
        ("assert math.isclose(calc.mean([]), 0)", "'math' is not defined"),
        ("import numpy", "`numpy` is not installed"),
        ("import pytest; pytest.skip()", "skips"),
    ],
)
def test_an_acceptance_test_must_fail_for_the_right_reason(project, body, complaint):
    assert complaint in vet(project, task(CRITERION), tests=[acceptance("it", body)])


@pytest.mark.extended
def test_a_missing_module_or_name_that_the_task_creates_is_a_right_reason(project):
    tests = [HELD_BACK, acceptance("module", "import stats"), acceptance("name", "from calc import median")]
    assert vet(project, task(CRITERION, files=["stats.py"]), tests=tests) == ""
