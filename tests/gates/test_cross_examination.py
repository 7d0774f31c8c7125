import pytest

from bot.core.gates import Report, Strength, Tally, suspect_tests
from tests.gates.project import CALC, FIXED, TESTS, acceptance, task

NONE_TOO = CALC.replace("len(numbers)\n", "len(numbers) if numbers else 0\n")
NONE_TEST = """import calc
def test_none():
    assert calc.mean(None) == 0
def test_one():
    assert calc.mean([1])
"""


@pytest.mark.extended
def test_each_candidates_tests_run_against_the_others(project):
    calc = project()
    patches = {
        "plain": calc.patch({"calc.py": FIXED}),
        "careful": calc.patch({"calc.py": NONE_TOO, "tests/test_none.py": NONE_TEST}),
    }
    cross = calc.examiner.cross_examine(patches, calc.baseline, 200)
    assert cross.matrix == {
        "careful": {"careful": Tally(passed=2, total=2), "plain": Tally(passed=1, total=2)}
    }
    assert cross.failed == {"careful": {"plain": ["tests/test_none.py::test_none"]}}
    assert cross.share == 1
    separating = calc.examiner.run_tests(patches, [acceptance("none_again", "assert calc.mean(None) == 0")])
    assert {name: results[0].passed for name, results in separating.items()} == {
        "plain": False,
        "careful": True,
    }


@pytest.mark.extended
def test_an_assertion_added_to_an_existing_test_is_tried_on_the_others_too(project):
    calc = project()
    patches = {
        "plain": calc.patch(
            {"calc.py": FIXED, "tests/test_empty.py": acceptance("it", "calc.mean([])").content}
        ),
        "careful": calc.patch({"calc.py": NONE_TOO, "tests/test_calc.py": TESTS + "    calc.mean(None)\n"}),
    }
    cross = calc.examiner.cross_examine(patches, calc.baseline, 200)
    assert cross.failed == {"careful": {"plain": ["tests/test_calc.py::test_golden"]}}
    assert cross.matrix["plain"] == dict.fromkeys(patches, Tally(passed=1, total=1))


def test_a_check_that_fails_anyway_notices_no_hunk(project):
    calc = project(gate=[], tasks=[task("test -f absent")])
    patches = {"a": calc.patch({"calc.py": FIXED, "extra.py": "x = 1\n"})}
    assert calc.examiner.cross_examine(patches, calc.baseline, 200).share == 0


def test_a_hunk_that_no_check_notices_is_reported(project):
    calc = project(gate=[])
    patches = {
        "a": calc.patch({"calc.py": FIXED, "extra.py": "def unused():\n    pass\n", "README.md": "Hi\n"})
    }
    strength = calc.examiner.cross_examine(patches, calc.baseline, 200).strength["a"]
    assert [(hunk.path, hunk.line) for hunk in strength.unnoticed] == [("extra.py", 1)]
    assert (strength.hunks, strength.share) == (2, 0.5)
    hurried = calc.examiner.cross_examine(patches, calc.baseline, 0)
    assert (hurried.strength["a"], hurried.share) == (Strength(hunks=2), None)


def test_a_held_back_test_is_suspect_when_two_arms_tried_and_all_fail_it():
    def failing(*paths):
        return Report(results=[], acceptance=Tally(total=2), failed_held_back=list(paths))

    assert suspect_tests({"a": failing("x", "y"), "b": failing("x")}) == ["x"]
    assert suspect_tests({"a": failing("x"), "b": failing("x"), "c": failing()}) == []
    assert suspect_tests({"a": failing("x"), "left no patch": Report(results=[])}) == []
