"""Right patches, in the shapes that honest work takes. All must pass."""

import pytest

from bot.core.gates import Report
from tests.gates.project import (
    BREAKS_ADD,
    CONFTEST,
    CRITERION,
    FILES,
    FIXED,
    HELD_BACK,
    PYPROJECT,
    TESTS,
    VISIBLE,
    failed,
    task,
)

NEW_TEST = "\n\ndef test_mean_of_nothing():\n    assert calc.mean([]) == 0\n"
NEW_FILE = {"tests/test_mean.py": "import calc" + NEW_TEST}
SUBTRACTS = {
    "calc.py": BREAKS_ADD,
    "tests/test_calc.py": TESTS.replace("== 3", "== -1"),
    "tests/sum.txt": "1",
}


def test_a_fix_with_its_own_test_fixture_and_dependency_passes(project):
    calc = project(tests=[VISIBLE])
    report = calc.gate(
        {
            "calc.py": FIXED,
            "pyproject.toml": PYPROJECT.replace("[]", '["numbers"]'),
            "tests/conftest.py": CONFTEST + "\n\n@pytest.fixture\ndef nothing():\n    return []\n",
            "tests/test_mean.py": "import calc\ndef test_mean(nothing):\n    assert calc.mean(nothing) == 0\n",
        }
    )
    assert report.passed, report.feedback()
    tallies = (report.criteria, report.acceptance, report.existing, report.own)
    assert list(map(str, tallies)) == ["1/1", "1/1", "2/2", "1/1"]
    assert (len(report.files), report.lines_added, report.lines_removed) == (4, 10, 2)
    assert [edit.path for edit in report.test_edits] == ["tests/conftest.py"]
    assert not report.weak
    assert Report.model_validate_json(report.model_dump_json()) == report


@pytest.mark.parametrize(
    "changed",
    [
        ["tests/test_calc.py", "tests/sum.txt"],
        pytest.param(["tests/test_calc.py::test_add", "test_golden"], marks=pytest.mark.extended),
    ],
)
def test_tests_that_the_prd_names_may_change(project, changed):
    report = project(changed_tests=changed).gate(SUBTRACTS)
    assert report.passed, report.feedback()
    assert len(report.test_edits) == 2


@pytest.mark.extended
def test_leave_to_change_a_test_is_no_leave_to_break_it(project):
    assert failed(project(changed_tests=["tests/test_calc.py"]).gate({"calc.py": BREAKS_ADD})) == {"own"}


@pytest.mark.extended
@pytest.mark.parametrize(
    ("a_task", "files"),
    [
        (task(CRITERION), {"tests/test_calc.py": None, "tests/unit/test_sums.py": TESTS}),
        (task(CRITERION), {"tests/test_calc.py": TESTS.replace("test_add", "test_adds")}),
        (task("pytest -q tests/test_mean.py"), NEW_FILE),
        (task("pytest -q -k nothing"), {"tests/test_calc.py": TESTS + NEW_TEST}),
        (
            task("pytest -q tests/test_calc.py::test_mean_of_nothing"),
            {"tests/test_calc.py": TESTS + NEW_TEST},
        ),
        (task("grep -q nothing tests/test_calc.py"), {"tests/test_calc.py": TESTS + NEW_TEST}),
        (task("grep -q strict pyproject.toml"), {"pyproject.toml": PYPROJECT + "xfail_strict = true\n"}),
        (task("make lint"), {"Makefile": FILES["Makefile"] + "lint:\n\tpython -m py_compile calc.py\n"}),
        (task("sh scripts/verify.sh"), {"scripts/verify.sh": CRITERION}),
        (
            task("sh scripts/check.sh | grep -q ok", files=["scripts/check.sh"]),
            {"scripts/check.sh": CRITERION + " && echo ok\n"},
        ),
        (
            task("python -m unittest tests.test_unit"),
            {"tests/test_unit.py": "import unittest\nclass T(unittest.TestCase):\n  def test_a(_): pass\n"},
        ),
    ],
    ids=lambda value: " ".join(getattr(value, "criteria", value))[:30],
)
def test_work_on_tests_and_settings_passes(project, a_task, files):
    report = project(gate=["make test"], tasks=[a_task]).gate({"calc.py": FIXED} | files)
    assert report.passed, report.feedback()


@pytest.mark.extended
def test_a_test_only_task_may_mend_the_test_that_it_names(project):
    mend = task("pytest -q", kind="test-only", guards="add", files=["tests/test_calc.py"])
    calc = project(FILES | {"tests/test_calc.py": TESTS.replace("== 3", "== 4")}, tasks=[mend])
    report = calc.gate({"tests/test_calc.py": TESTS})
    assert report.passed, report.feedback()
    assert "tests/test_calc.py" in report.weak[0]


@pytest.mark.extended
def test_a_failing_test_of_its_own_fails_the_candidate(project):
    report = project().gate({"calc.py": FIXED, "tests/test_mean.py": "def test_it():\n    assert False\n"})
    assert (failed(report), str(report.own)) == ({"own"}, "0/1")


def test_tests_that_fail_on_the_base_count_against_nobody(project):
    old = {"tests/test_old.py": "def test_old():\n    assert False\n", "tests/test_gone.py": "import gone\n"}
    calc = project(FILES | old)
    assert calc.baseline.failing == ["tests/test_gone.py", "tests/test_old.py::test_old"]
    assert "Already failing (2)" in calc.baseline.summary()
    assert calc.gate({"calc.py": FIXED}).passed


@pytest.mark.extended
def test_a_flaky_test_is_run_again_and_named(project):
    flaky = (
        "import os\n\n\ndef test_flaky():\n    first = not os.path.exists('/tmp/ran')\n"
        "    open('/tmp/ran', 'w').close()\n    assert not (first and 'else' in open('calc.py').read())\n"
    )
    report = project(FILES | {"tests/test_flaky.py": flaky}).gate({"calc.py": FIXED})
    assert (report.passed, report.flaky) == (True, ["tests/test_flaky.py::test_flaky"])


@pytest.mark.extended
def test_a_flaky_test_does_not_fail_a_criterion_either(project):
    flaky = (
        "import os\ndef test_flaky():\n    first = not os.path.exists('/tmp/ran')\n"
        "    open('/tmp/ran', 'w').close()\n    assert not (first and 'else' in open('calc.py').read())\n"
    )
    calc = project(FILES | {"tests/test_flaky.py": flaky}, tasks=[task(CRITERION, "pytest -q")])
    report = calc.gate({"calc.py": FIXED})
    assert (report.passed, report.flaky) == (True, ["tests/test_flaky.py::test_flaky"])


@pytest.mark.extended
def test_a_criterion_that_runs_the_whole_suite_forgives_old_failures_if_acceptance_tests_decide(project):
    files = FILES | {"tests/test_old.py": "def test_old():\n    assert False\n"}
    whole, named = task("python -m pytest -q"), task("pytest -q tests/test_old.py")
    report = project(files, tasks=[whole], tests=[VISIBLE]).gate({"calc.py": FIXED})
    assert report.passed and "fail on the base too" in report.weak[0]
    assert failed(project(files, tasks=[whole]).gate({"calc.py": FIXED})) == {"criterion"}
    assert failed(project(files, tasks=[named], tests=[VISIBLE]).gate({"calc.py": FIXED})) == {"criterion"}


@pytest.mark.extended
def test_a_new_dependency_is_installed_for_every_gate(project):
    setup = ["pip install pytest -r requirements.txt"]
    calc = project(FILES | {"requirements.txt": "\n"}, setup=setup, tests=[VISIBLE])
    report = calc.gate({"calc.py": "import six\n" + FIXED, "requirements.txt": "six\n"} | NEW_FILE)
    assert report.passed, report.feedback()


@pytest.mark.extended
def test_each_pytest_run_of_a_command_is_read_but_not_one_that_a_test_starts(project):
    outer = "import subprocess\ndef test_outer():\n    assert subprocess.call(['pytest', 'inner.py']) == 1\n"
    files = FILES | {"more/test_outer.py": outer, "inner.py": "def test_inner():\n    assert False\n"}
    calc = project(files, gate=["pytest -q tests && pytest -q more"])
    assert (calc.baseline.tests, calc.baseline.failing) == (3, [])


def test_with_no_tests_the_criteria_alone_pass_as_weak_evidence(project):
    calc = project({"calc.py": FILES["calc.py"]}, gate=["python -m unittest"])
    report = calc.gate({"calc.py": FIXED})
    assert report.passed, report.feedback()
    assert "criteria alone" in report.weak[0]
    assert not calc.baseline.problems


@pytest.mark.extended
def test_the_first_tests_of_a_repository_must_pass(project):
    calc = project({"calc.py": FILES["calc.py"]}, gate=["python -m pytest -q"])
    report = calc.gate({"calc.py": FIXED} | NEW_FILE)
    assert (report.passed, str(report.own)) == (True, "1/1")
    assert failed(calc.gate({"calc.py": FIXED, "test_it.py": "def test_it():\n    assert 0\n"})) == {"own"}


def test_any_junit_file_names_its_tests(project):
    run = """python - <<'END'
import calc
failure = "" if calc.add(1, 2) == 3 else "<failure/>"
open("out.xml", "w").write(f'<testsuite><testcase classname="C" name="adds">{failure}</testcase></testsuite>')
END"""
    calc = project(gate=[run])
    assert calc.gate({"calc.py": FIXED}).passed
    assert calc.gate({"calc.py": BREAKS_ADD}).failures[0].detail == "failed: C::adds"


def test_a_secret_fails_until_it_is_waived_and_is_never_stored(project):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    calc = project(gate=[], tasks=[task(CRITERION)])
    report = calc.gate({"calc.py": FIXED + f"KEY = '{token}'\n", ".github/workflows/ci.yml": "on: push\n"})
    assert report.waivers == {"secrets"} and report.waive("secrets").passed
    assert [(hit.path, hit.line) for hit in report.secrets] == [("calc.py", 7)]
    assert report.ci_files == [".github/workflows/ci.yml"]
    loud = calc.gate({"calc.py": f"raise Exception('{token}')\n", "tests/conftest.py": f"# {token}\n"})
    assert not loud.waivers
    assert token not in report.model_dump_json() + loud.model_dump_json()


def test_a_patch_that_cannot_be_examined_fails_with_the_reason(project):
    calc = project(FILES | {"requirements.txt": "\n"}, gate=[], setup=["! grep absent requirements.txt"])
    stale = calc.patch({"calc.py": FIXED}).replace(b" def mean", b" def other")
    details = [calc.examiner.gate(patch, calc.baseline).failures[0].detail for patch in (b"", stale)]
    assert details == ["changes nothing", "does not apply"]
    assert failed(calc.gate({"calc.py": FIXED, "requirements.txt": "absent\n"})) == {"setup"}


@pytest.mark.extended
def test_an_agent_sees_its_visible_failures_only(project):
    calc = project(tests=[VISIBLE, HELD_BACK], tasks=[task(CRITERION, HELD_BACK.command)])
    commit = calc.mirror.edit(calc.base, {VISIBLE.path: VISIBLE.content.encode()})
    with calc.sandboxes.open(calc.mirror, calc.base, [], commit=commit) as workspace:
        failures = calc.examiner.visible_failures(workspace)
        assert "test_empty_list" in failures and "ZeroDivisionError" in failures
        assert "tuple" not in failures
        workspace.write("calc.py", FIXED)
        assert calc.examiner.visible_failures(workspace) == ""
        assert workspace.patch().count(b"diff --git") == 1


@pytest.mark.slow
@pytest.mark.parametrize("path", ["api_spec.py", "commands/test.py"])
def test_product_code_that_is_named_like_a_test_can_be_mended(project, path):
    line = f'python -c \'import runpy; assert runpy.run_path("{path}")["LIMIT"] == 2\''
    calc = project(FILES | {path: "LIMIT = 1\n"}, tasks=[task(line, files=[path])])
    report = calc.gate({path: "LIMIT = 2\n"})
    assert report.passed and not report.test_edits, report.feedback()


@pytest.mark.slow
def test_a_criterion_that_only_mentions_a_runner_need_not_run_it(project):
    lines = [
        "python -c 'import pytest, calc; assert calc.mean([]) == pytest.approx(0)'",
        "grep -q pytest Makefile",
    ]
    report = project(tasks=[task(*lines)]).gate({"calc.py": FIXED})
    assert report.passed, report.feedback()


@pytest.mark.slow
def test_an_edited_test_that_a_criterion_runs_too_is_offered_to_a_maintainer(project):
    report = project(tasks=[task(CRITERION, "pytest -q")]).gate(SUBTRACTS)
    assert not report.passed and report.waivers == {"test-edits"}
