import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.core.errors import BadInput
from bot.core.formats.prd import prd_problems, read_prd, write_prd
from bot.core.prd import AcceptanceTest, Prd, is_safe_test_path
from bot.core.units import MAX_UNIT_TASKS, classify, units_of
from tests.support.formats import SAVED_AS, json_values, task, words
from tests.support.repos import mab

SEED = {"tasks": [{"id": 1, "description": "Add totals\nOver all rows.", "criterion": "pytest tests/sum.py"}]}
TOOLKIT = [
    {
        "id": number,
        "title": title,
        "description": "",
        "acceptance_criteria": [f"test -f {number}.py"],
        "passes": False,
        "blocked_by": after,
    }
    for number, title, after in [
        (1, "Wire the parts together", [2, 3, 4, 5]),
        (2, "Create the model", []),
        (3, "Add a reader", [2]),
        (4, "Add a writer", [2]),
        (5, "Add a filter", [3]),
    ]
]


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(record):
        (tmp_path / "prd.json").write_text(record if isinstance(record, str) else json.dumps(record))
        return mab("prd", "check", "prd.json")

    return run


def test_a_short_prd_is_one_unit(check):
    done = check(SEED)
    assert done.returncode == 0
    assert done.stdout == "Unit 1 (new-file)\n  Task 1: Add totals\n    $ pytest tests/sum.py\n"


def test_a_toolkit_prd_is_grouped_by_dependency(check):
    lines = [line.split(":")[0].strip() for line in check(TOOLKIT).stdout.splitlines() if "$" not in line]
    assert lines == ["Unit 1 (new-file)", *(f"Task {n}" for n in "2345"), "Unit 2 (integration)", "Task 1"]


def test_checking_runs_nothing(check, tmp_path):
    assert check([{"id": 1, "title": "Go", "criterion": "touch ran && test -f x"}]).returncode == 0
    assert not (tmp_path / "ran").exists()


def test_every_problem_is_listed_at_once(check):
    done = check(
        [
            {"id": 1, "criterion": "true", "blocked_by": [2]},
            {"id": 2, "criterion": "pytest || true", "blocked_by": [1, 9]},
            {"id": 3, "acceptance_criteria": [" "]},
            {"id": "3", "criterion": "make"},
        ]
    )
    assert (done.returncode, done.stdout) == (1, "")
    assert [line.removeprefix("prd.json: ") for line in done.stderr.splitlines()] == [
        "duplicate id: 2 tasks have the id 3",
        "task 2 depends on 9, which is unknown",
        "tasks wait for each other in a cycle: 1 → 2 → 1",
        "task 1: `true` cannot fail",
        "task 2: `pytest || true` cannot fail",
        "task 3 has no criteria",
    ]


@pytest.mark.parametrize(
    ("content", "code", "cause"),
    [("", 2, "the file is empty"), ("{}", 2, "expected a list of tasks"), ("[]", 1, "there are no tasks")],
)
def test_an_empty_prd_is_refused(check, content, code, cause):
    done = check(content)
    assert done.returncode == code
    assert cause in done.stderr


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ('{"title": "x"}', "[1].id: is missing or empty"),
        ('{"id": 2, "criterion": true}', "[1].criterion: expected text in quotes"),
        ('{"id": 2, "blocked_by": [null]}', "[1].blocked_by[0]: is null"),
        ('{"id": 2, "blocked_by": [NaN]}', "[1].blocked_by[0]: expected text in quotes"),
        ('{"id": 2, "bloked_by": [1]}', "[1].bloked_by: unknown key; did you mean blocked_by?"),
        ('{"id": 2, "blocked_by": [], "depends_on": [1]}', "[1].depends_on: says the same as blocked_by"),
        ('"Add totals"', "[1]: expected an object"),
    ],
)
def test_a_mistake_is_named_with_its_line_and_key(second, message):
    with pytest.raises(BadInput) as error:
        read_prd(f'[\n{{"id": 1}},\n{second}]', "prd.json")
    assert str(error.value).startswith(f"prd.json, line 3: {message}")


def test_too_many_tasks_are_refused():
    with pytest.raises(BadInput, match="limit of 2,000 tasks"):
        read_prd(json.dumps([{"id": n} for n in range(2001)]), "prd.json")


def test_ids_stay_as_written():
    assert [each.id for each in read_prd('[{"id": 1.1}, {"id": 1.10}]', "p").tasks] == ["1.1", "1.10"]


@pytest.mark.parametrize("save", SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(save):
    text = json.dumps(TOOLKIT, indent=2)
    assert read_prd(save(text), "prd.json") == read_prd(text, "prd.json")


@pytest.mark.parametrize(("last", "code"), [("true", 0), ("false", 1)])
def test_the_single_criterion_that_other_tools_read_needs_every_line_to_pass(last, code):
    prd = Prd(tasks=[task(1, criteria=["exit 0", "false || true # a remark", last])])
    criterion = json.loads(write_prd(prd))["tasks"][0]["criterion"]
    assert subprocess.run(["sh", "-c", criterion]).returncode == code


def test_an_edit_to_the_single_criterion_is_not_lost():
    record = json.loads(write_prd(Prd(tasks=[task(1)])))
    record["tasks"][0]["criterion"] = "make lint"
    assert read_prd(json.dumps(record), "prd.json").tasks[0].criteria == ["pytest", "make lint"]


def test_acceptance_tests_are_checked_too():
    good = AcceptanceTest(task="1", path="tests/a.py", content="assert f()\n", command="pytest tests/a.py")
    bad = AcceptanceTest(task="2", path="../a.py", content=" ", command="echo ok")
    assert prd_problems(Prd(tasks=[task(1, criteria=[])], tests=[good])) == []
    assert prd_problems(Prd(tasks=[task(1)], tests=[good, good, bad])) == [
        "the test ../a.py is for task 2, which is unknown",
        "the test path '../a.py' is not a plain path inside the repository",
        "the test ../a.py is empty",
        "the test ../a.py: `echo ok` cannot fail",
        "2 tests have the path tests/a.py",
    ]


@pytest.mark.parametrize(
    "path",
    ["", "/a", "a/../../b", "a/", ".GIT/config", ".github/workflows/a.yml", "-a", "C:a", "a\\b", "a\nb"],
)
def test_a_test_cannot_be_written_outside_the_code(path):
    assert not is_safe_test_path(path)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"files": ["app/new.py", "tests/test_old.py"]}, "new-file"),
        ({"files": ["app/old.py"]}, "refactoring"),
        ({"files": ["app/new.py"], "kind": "refactoring"}, "refactoring"),
        ({"files": ["app/old.py", "app/new.py"]}, "integration"),
        ({"files": ["app/old.py", "web/old.py"]}, "integration"),
        ({"files": ["tests/test_old.py", "web/a.spec.ts"]}, "test-only"),
        ({"title": "Add unit tests for totals"}, "test-only"),
    ],
)
def test_a_unit_is_classified_by_what_happens_to_its_files(fields, expected):
    assert classify([task(1, **fields)], {"app/old.py", "web/old.py", "tests/test_old.py"}) == expected


@st.composite
def prds(draw):
    tasks = []
    for number in range(draw(st.integers(1, 20))):
        after = draw(st.lists(st.sampled_from([t.id for t in tasks]), max_size=3)) if tasks else []
        tasks.append(task(number, blocked_by=after))
    return Prd(tasks=draw(st.permutations(tasks)))


@given(prds())
def test_units_hold_every_task_once_and_after_what_it_needs(prd):
    units = units_of(prd)
    order = [each.id for unit in units for each in unit.tasks]
    assert sorted(order) == sorted(each.id for each in prd.tasks)
    assert all(order.index(need) < order.index(each.id) for each in prd.tasks for need in each.blocked_by)
    assert all(1 <= len(unit.tasks) <= MAX_UNIT_TASKS for unit in units)
    assert (len(units) == 1) == (len(prd.tasks) < 5)


@given(words, st.lists(words, max_size=3), st.text(max_size=20), st.booleans())
def test_a_written_prd_reads_back_the_same(title, criteria, content, held_back):
    test = AcceptanceTest(task="1", path="t.py", content=content, command="pytest", held_back=held_back)
    prd = Prd(tasks=[task(1, title, criteria, kind="refactoring", guards=title)], tests=[test])
    assert read_prd(write_prd(prd), "prd.json") == prd


@given(json_values)
def test_any_json_is_read_as_that_many_tasks_or_refused_by_line(value):
    try:
        assert len(read_prd(json.dumps([{"id": 1}, value]), "prd.json").tasks) == 2
    except BadInput as error:
        assert str(error).startswith("prd.json, line 1: [1]")
