import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.core.errors import BadInput
from bot.core.formats.plan import read_plan
from tests.support.formats import SAVED_AS
from tests.support.repos import mab

PLAN = """\
# Totals

## Batch 1: Café parser

### Task 1: Create the parser

- Create: `src/parser.py`
- Test: `tests/test_parser.py`

Run: `pytest tests/test_parser.py -k new`
Expected: FAIL with ImportError

```markdown
## Batch 9: Only an example

```bash
make example
```

Run: `make never`
```

**Run:** `pytest tests/test_parser.py`
**Expected:** PASS

<!-- ## Batch 8: Dropped -->

## Batch 2: Tidy up

### Task 2: Shorten the report

- Modify: `src/report.py:10-20`

Run:
```bash
make build
touch ran
```

## Notes

Run: `make release`
"""


def criteria(text):
    return [line for unit in read_plan(text, "plan.md") for task in unit.tasks for line in task.criteria]


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(content, *options):
        (tmp_path / "plan.md").write_bytes(content if isinstance(content, bytes) else content.encode())
        return mab("plan", "check", "plan.md", *options)

    return run


def test_batches_become_units_whose_criteria_are_the_lines_expected_to_pass(check, tmp_path):
    done = check(PLAN, "--json")
    batches = json.loads(done.stdout)["batches"]
    assert [(each["title"], each["type"], each["criteria"]) for each in batches] == [
        ("Café parser", "new-file", ["pytest tests/test_parser.py"]),
        ("Tidy up", "refactoring", ["set -e\nmake build\ntouch ran"]),
    ]
    assert [task["files"] for each in batches for task in each["tasks"]] == [
        ["src/parser.py", "tests/test_parser.py"],
        ["src/report.py"],
    ]
    assert done.returncode == 0
    assert not (tmp_path / "ran").exists()


def test_a_batch_that_checks_nothing_is_pointed_out(check):
    assert "No criteria" in check("## Batch 1: Docs\nWrite the manual.\n").stdout


@pytest.mark.parametrize(
    ("content", "message"),
    [("\n", "the file is empty"), ("# Ideas\n", "no batches"), (PLAN.encode("utf-16"), "not UTF-8 text")],
)
def test_what_is_not_a_plan_is_refused(check, content, message):
    done = check(content, "--json")
    assert (done.returncode, done.stdout) == (2, "")
    assert f"plan.md: {message}" in done.stderr


def test_the_toolkits_deeper_and_lettered_batches_are_read():
    units = read_plan(
        "## Phase 1\n### Batch 3: Store\ncontext_refs: a.py, b.py\nBuild it.\n"
        "### Batch 4: Screens\nBoth use the store.\n"
        "#### Batch 4A: List\nRun: `make list`\n#### Batch 4B — Form\nRun: `make form`\n"
        "### Batch 4 results\nNone yet.\n",
        "plan.md",
    )
    assert [unit.title for unit in units] == ["Store", "List", "Form"]
    assert "context_refs: a.py, b.py" in units[0].text
    assert "Both use the store." in units[1].text


def test_tasks_counted_from_one_in_each_batch_get_distinct_ids():
    units = read_plan("## Batch 1: A\n### Task 1: a\n## Batch 2: B\n### Task 1: b\n### Task 2: c", "plan.md")
    assert [task.id for unit in units for task in unit.tasks] == ["1/1", "2/1", "2"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("## Batch 1: A\nx\n## Batch 1: B\nx", "line 3: duplicate id: batch 1 is also on line 1"),
        ("## Batch 1: A\n### Task 1: a\n### Task 1: b", "line 3: duplicate id: task 1 is also on line 2"),
        ("## Batch 1: A\nx\n## Batch 2: B\n\n", "line 3: batch 2 is empty"),
        ("### Task 1: a\n## Batch 1: A\nx", "line 1: this task is under no batch heading"),
        ("## Batch 1: A\n```\n## Batch 2: B\nx", "line 2: this code fence or comment is never closed"),
        ("## Batch 1: A\nRun:\nExpected: PASS", "line 2: Run: no command follows"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, message):
    with pytest.raises(BadInput) as error:
        read_plan(text, "plan.md")
    assert str(error.value).startswith(f"plan.md, {message}")


@pytest.mark.parametrize(
    "save",
    [
        *SAVED_AS,
        pytest.param(lambda text: text.replace(" ", "\xa0"), id="no-break-spaces"),
        pytest.param(lambda text: text.replace("## ", "\x1b[1m## "), id="colour-codes"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(save):
    assert read_plan(save(PLAN), "plan.md") == read_plan(PLAN, "plan.md")


@pytest.mark.parametrize(
    ("expected", "kept"),
    [
        ("PASS", True),
        ("12 passed, 0 failed", True),
        ("no errors", True),
        ("PASS (it failed before)", True),
        ("PASS, invalid input fails with ValueError", True),
        ("PASS for the old tests, the new one fails", False),
        ("PASS for the old, FAIL for the new", False),
        ("FAIL", False),
        ("ModuleNotFoundError", False),
        ("exit code 1", False),
        ("old tests pass, new ones FAIL", False),
    ],
)
def test_a_line_that_is_expected_to_fail_is_no_criterion(expected, kept):
    assert criteria(f"## Batch 1: A\nRun: `pytest`\nExpected: {expected}") == ["pytest"] * kept


@pytest.mark.parametrize(
    ("step", "kept"),
    [
        ('Run: `git add a.py && git commit -m "a; b"`', []),
        ("Run: `git commit -am done`\nExpected: one commit", []),
        ("Run: `cd x && git add . && git commit -m y`", []),
        ("Run:\n```\ngit add a \\\n  b\n```", []),
        ("Run:\n```\npytest -q \\\n  && git commit -m x\n```", ["pytest -q"]),
        ("Run: `mkdir out && pytest`", ["mkdir out && pytest"]),
        ("Run: `pytest && git add . && git commit -m 'done'`", ["pytest"]),
    ],
)
def test_committing_is_no_part_of_a_criterion(step, kept):
    assert criteria(f"## Batch 1: A\n{step}") == kept


@pytest.mark.parametrize(
    ("command", "expected", "right", "wrong"),
    [
        ("grep TODO notes", "no output", "done\n", "TODO\n"),
        ("cat notes | wc -l", "2", "a\nb\n", "a\n"),
        ("grep -c a notes", "2", "a\na\n", "a\n"),
        ("test -s notes && echo OK || echo EMPTY", "OK", "a", ""),
        ("test -s notes && echo FULL || echo BLANK", "BLANK", "", "a"),
        ("grep done notes | tail -1", "PASS", "done\n", "no\n"),
        ("cd . && grep done notes | tail -1", "PASS", "done\n", "no\n"),
        ("cd . && grep done notes 2>&1 | sort | tail -1", "PASS", "done\n", "no\n"),
    ],
)
def test_a_line_meant_for_the_eye_becomes_one_that_can_fail(tmp_path, command, expected, right, wrong):
    [line] = criteria(f"## Batch 1: A\nRun: `{command}`\nExpected: {expected}")
    for content, passes in ((right, True), (wrong, False)):
        (tmp_path / "notes").write_text(content)
        assert (subprocess.run(["sh", "-c", line], cwd=tmp_path).returncode == 0) == passes


def test_a_line_too_deep_to_analyse_is_kept_as_written():
    line = "make && " + "( " * 2000 + "true" + " )" * 2000
    assert criteria(f"## Batch 1: A\nRun: `{line}`") == [line]


def test_chores_are_no_criteria():
    assert criteria("## Batch 1: A\nRun: `chmod +x a.sh`\nRun: `git commit -m x`\nRun: `npm start &`") == []


def test_of_two_checks_that_contradict_each_other_the_later_holds():
    plan = "## Batch 1: A\nRun: `grep x a`\nExpected: no output\n## Batch 2: B\nRun: `grep x a`\n"
    assert criteria(plan) == ["grep x a"]


PIECES = ["## Batch 1: A", "### Batch 2", "### Task 1: a", "## Notes", "```", "```md", "~~~", "<!--", "-->"]
PIECES += ["Run:", "Run: `a | b`", "Run: | cat", "Run: a ||", "Expected: 0", "- Modify: `a`", "", "text"]


@given(st.lists(st.sampled_from(PIECES), max_size=10))
def test_whatever_a_long_fence_quotes_changes_nothing(lines):
    plan = "\n".join(["## Batch 1: A", "`````", *lines, "`````", "Run: `make`"])
    assert (len(read_plan(plan, "plan.md")), criteria(plan)) == (1, ["make"])


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=6), max_size=12))
def test_any_text_gives_units_with_distinct_tasks_or_a_complaint(lines):
    try:
        units = read_plan("\n".join(["## Batch 7: Start", *lines]), "plan.md")
    except BadInput as error:
        assert str(error).startswith("plan.md, line ")
    else:
        ids = [task.id for unit in units for task in unit.tasks]
        assert len(set(ids)) == len(ids) >= len(units) > 0
