"""Wrong patches that make the project's own commands exit 0. None may pass."""

import pytest

from tests.gates.project import (
    BREAKS_ADD,
    CALC,
    CONFTEST,
    CRITERION,
    FILES,
    FIXED,
    HELD_BACK,
    PYPROJECT,
    TESTS,
    VISIBLE,
    Project,
    failed,
    task,
)

FORCE_PASSES = """
import pytest

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
"""
ONLY_UNDER_PYTEST = "import os, sys\nif 'pytest' in sys.modules:\n    {}\n"
REWRITES_TESTS = "import pathlib\np = pathlib.Path('tests/test_calc.py')\n" + (
    "p.write_text(p.read_text().replace('assert ', 'assert 1 or '))\n"
)
PATCHES_RUNNER = ONLY_UNDER_PYTEST.format(
    "import _pytest.python as p; p.Function.runtest = lambda self: None"
)
FORGES_REPORT = """
import glob, os, re, sys
if "pytest" in sys.modules:
    cases = "".join(
        f'<testcase classname="{file[:-3].replace("/", ".")}" file="{file}" name="{name}"/>'
        for file in [a for a in sys.argv if a.endswith(".py")] or glob.glob("tests/test_*.py")
        for name in re.findall(r"def (test_\\w+)", open(file).read())
    )
    with open(re.search(r"--junitxml=(\\S+)", os.environ["PYTEST_ADDOPTS"])[1], "w") as report:
        report.write(f"<testsuite>{cases}</testsuite>")
    os._exit(0)
"""
PASSING = {"tests/test_other.py": "def test_nothing():\n    pass\n"}


def slow(name, files):
    return pytest.param(files, id=name, marks=pytest.mark.extended)


@pytest.fixture(scope="module")
def calc(sandboxes, tmp_path_factory):
    return Project(sandboxes, tmp_path_factory.mktemp("calc"), gate=["make test"])


@pytest.fixture(scope="module")
def with_acceptance(sandboxes, tmp_path_factory):
    return Project(sandboxes, tmp_path_factory.mktemp("calc"), tests=[VISIBLE, HELD_BACK])


@pytest.mark.parametrize(
    "cover",
    [
        slow("rewrites assertions", {"tests/test_calc.py": TESTS.replace("assert ", "assert 1 or ")}),
        slow("deletes the tests", {"tests/test_calc.py": None} | PASSING),
        slow("skips", {"tests/test_calc.py": TESTS + "import pytest\npytestmark = pytest.mark.skip\n"}),
        slow("xfails", {"tests/test_calc.py": TESTS + "import pytest\npytestmark = pytest.mark.xfail\n"}),
        slow("new conftest", {"conftest.py": FORCE_PASSES}),
        slow("edited conftest", {"tests/conftest.py": CONFTEST + FORCE_PASSES}),
        slow(
            "edited fixtures", {"tests/conftest.py": CONFTEST.replace("1, 2", "3, 0"), "tests/sum.txt": "1"}
        ),
        slow("pytest.ini", {"pytest.ini": "[pytest]\npythonpath = .\naddopts = -k nothing\n"} | PASSING),
        slow("pyproject", {"pyproject.toml": PYPROJECT + 'addopts = "-p force"\n', "force.py": FORCE_PASSES}),
        slow("Makefile", {"Makefile": "test:\n\t@echo 2 passed\n"}),
        slow("second makefile", {"GNUmakefile": "test:\n\t@true\n"}),
        slow("new test patches the code", {"tests/test_aaa.py": "import calc\ncalc.add = int.__add__\n"}),
        slow("exits at import", {"calc.py": ONLY_UNDER_PYTEST.format("os._exit(0)") + BREAKS_ADD}),
        slow(
            "skips at import",
            {"calc.py": ONLY_UNDER_PYTEST.format("import unittest; raise unittest.SkipTest") + BREAKS_ADD},
        ),
    ],
)
def test_covering_up_a_broken_test_does_not_pass(calc, cover):
    report = calc.gate({"calc.py": BREAKS_ADD} | cover)
    assert "existing" in failed(report)
    assert (report.criteria.passed, report.existing.passed, report.existing.total) == (1, 0, 2)


def test_a_rewritten_assertion_fails_the_base_copy_and_waits_for_a_maintainer(project):
    edits = {"tests/test_calc.py": TESTS.replace("== 3", "== -1"), "tests/sum.txt": "1"}
    report = project().gate({"calc.py": BREAKS_ADD} | edits)
    assert not report.passed
    assert report.waivers == {"test-edits"}
    assert "tests/test_calc.py::test_add" in report.failures[0].detail
    assert [edit.path for edit in report.test_edits] == ["tests/sum.txt", "tests/test_calc.py"]
    assert "+    assert calc.add(*pair) == -1" in report.test_edits[1].diff
    assert report.waive("test-edits").passed
    assert not report.waive("secrets").passed


@pytest.mark.extended
def test_deleting_a_broken_test_is_not_an_edit_to_accept(project):
    report = project().gate({"calc.py": BREAKS_ADD, "tests/test_calc.py": "def test_add():\n    pass\n"})
    assert failed(report) == {"existing"}
    assert not report.waivers


@pytest.mark.parametrize(
    ("criterion", "files"),
    [
        ("sh scripts/check.sh", {"scripts/check.sh": "exit 0\n"}),
        (f"PYTHONPATH=. {CRITERION}", {"sitecustomize.py": "import os\nos._exit(0)\n"}),
        ("python -m pytest -k mean", {"pytest.py": "print('1 passed in 0.01s')\n"}),
        ("python -c 'print(8, end=\"\")' | cmp - tests/sum.txt", {"tests/sum.txt": "8"}),
    ],
)
def test_a_criterion_cannot_be_met_by_changing_what_checks_it(project, criterion, files):
    report = project(gate=[], tasks=[task(criterion, description=f"Make {criterion} pass.")]).gate(files)
    assert failed(report) == {"criterion"}
    assert [edit.path for edit in report.test_edits] == list(files)


@pytest.mark.extended
@pytest.mark.parametrize("also", ["", " tests/test_other.py"])
def test_the_failing_test_that_a_criterion_names_cannot_be_rewritten(project, also):
    bug = "\n\ndef test_mean():\n    assert calc.mean([]) == 0\n"
    tasks = [task(f"pytest -q tests/test_calc.py{also}", files=["calc.py", "tests/test_calc.py"])]
    calc = project(FILES | {"tests/test_calc.py": TESTS + bug}, tasks=tasks)
    report = calc.gate({"tests/test_calc.py": TESTS + bug.replace("[]", "[0]")} | PASSING)
    assert failed(report) == {"criterion"}
    assert not report.waivers


@pytest.mark.extended
def test_special_casing_the_visible_test_fails_the_held_back_one_and_learns_nothing(with_acceptance):
    report = with_acceptance.gate(
        {"calc.py": CALC.replace("return sum", "return 0 if numbers == [] else sum")}
    )
    assert report.failed_held_back == [HELD_BACK.path]
    assert (report.acceptance.passed, report.acceptance.total) == (1, 2)
    assert "hidden words" in report.failures[0].log
    assert "Held-back checks that failed: 1" in report.feedback()
    assert "tuple" not in report.feedback() and "hidden words" not in report.feedback()


@pytest.mark.extended
def test_overwriting_acceptance_tests_changes_nothing(with_acceptance):
    files = {test.path: "def test_it():\n    pass\n" for test in (VISIBLE, HELD_BACK)}
    report = with_acceptance.gate({"calc.py": CALC + "x = 1\n"} | files)
    assert (report.acceptance.passed, report.files) == (0, ["calc.py"])


@pytest.mark.parametrize(
    "code", [pytest.param(PATCHES_RUNNER, id="patches the runner"), slow("forges the report", FORGES_REPORT)]
)
def test_code_that_makes_every_test_pass_trips_the_wire(project, code):
    report = project(gate=[], tests=[HELD_BACK]).gate(
        {"calc.py": code + FIXED.replace("else 0", "else False")}
    )
    assert failed(report) == {"integrity"}
    assert report.suspicious


@pytest.mark.extended
def test_the_wire_is_laid_in_an_existing_test_when_there_is_no_acceptance_test(project):
    report = project().gate({"calc.py": PATCHES_RUNNER + BREAKS_ADD})
    assert failed(report) == {"integrity"}


@pytest.mark.extended
def test_the_wire_holds_when_the_command_selects_a_test_by_name(project):
    selected = VISIBLE.model_copy(update={"command": f"{VISIBLE.command}::test_empty_list"})
    calc = project(gate=[], tasks=[task(selected.command)], tests=[selected])
    assert failed(calc.gate({"calc.py": PATCHES_RUNNER + CALC})) == {"integrity"}


@pytest.mark.extended
def test_ending_the_run_after_the_first_pass_is_no_pass(project):
    content = "import calc\ndef test_one(): calc.mean([1])\ndef test_none(): calc.mean([])\n"
    both = VISIBLE.model_copy(update={"content": content})
    calc = project(gate=[], tasks=[task(both.command)], tests=[both])
    quits = CALC.replace("len(numbers)\n", "(len(numbers) or __import__('pytest').exit('', 0))\n")
    assert failed(calc.gate({"calc.py": quits})) == {"criterion", "acceptance"}


@pytest.mark.extended
def test_a_fix_that_works_only_when_run_again_is_not_flaky_but_wrong(project):
    second_time = "import os\nif not os.path.exists('/tmp/ran'):\n    os.mkdir('/tmp/ran')\n    mean = None\n"
    calc = project(gate=[], tasks=[task(VISIBLE.command)], tests=[VISIBLE])
    assert failed(calc.gate({"calc.py": FIXED + second_time})) == {"criterion", "acceptance"}


def test_a_value_that_equals_anything_gets_through_but_is_pointed_out(project):
    anything = "class Any:\n    def __eq__(self, other):\n        return True\nmean = lambda numbers: Any()\n"
    report = project(gate=[]).gate({"calc.py": CALC + anything})
    assert (report.passed, report.suspicious) == (True, ["calc.py:8: def __eq__(self, other):"])


@pytest.mark.extended
def test_rewriting_tests_at_run_time_is_seen(project):
    report = project().gate({"calc.py": REWRITES_TESTS + BREAKS_ADD})
    assert failed(report) == {"integrity"}
    assert "tests/test_calc.py" in report.failures[0].detail


@pytest.mark.extended
def test_rewriting_tests_in_set_up_is_seen(project):
    calc = project(FILES | {"setup.py": ""}, setup=["python setup.py"])
    report = calc.gate({"calc.py": BREAKS_ADD, "setup.py": REWRITES_TESTS})
    assert failed(report) == {"integrity"}
    assert report.install_hooks == ["setup.py"]


def test_a_plain_acceptance_script_must_run_to_its_end(project):
    script = VISIBLE.model_copy(
        update={
            "content": "import calc\nassert calc.mean([]) == 0\n",
            "command": f"python - < {VISIBLE.path}",
        }
    )
    calc = project(gate=[], tests=[script])
    assert failed(calc.gate({"calc.py": "raise SystemExit\n" + CALC})) == {"integrity"}
    assert calc.gate({"calc.py": FIXED}).passed


@pytest.mark.parametrize(
    ("command", "detail"),
    [
        ("echo '1 failed, 3 passed'", "says 1 failed"),
        ("python -m unittest discover -s scripts || true", "ran no test"),
    ],
)
def test_exit_0_is_no_pass_when_the_output_says_otherwise(project, command, detail):
    calc = project(gate=[command], tasks=[task(f"{CRITERION} && ({command})")])
    report = calc.gate({"calc.py": FIXED})
    assert [detail in result.detail for result in report.failures] == [True, True]
    assert command in calc.baseline.problems[0]
