import json
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.core.errors import BadInput
from bot.core.formats.research import read_research, write_research
from bot.core.research import (
    DesignChange,
    LatentIssue,
    Research,
    blockers,
    resolve,
    warnings_for,
    without_security_details,
)
from tests.support.formats import SAVED_AS, json_values, words
from tests.support.repos import mab

SEED = {
    "feature": "Café login",
    "date": "2026-02-21",
    "design_doc": "docs/plans/login-design.md",
    "reuse_components": [{"requirement": "Hashing", "file": "auth.py", "lines": "10-42", "gap": "none"}],
    "latent_issues": [
        {
            "file": "db.py",
            "line": 7,
            "description": "Loses writes",
            "severity": "critical",
            "blocking": False,
        },
        {"file": "web/app.py", "line": 9, "description": "No timeout", "severity": "high", "blocking": False},
        {"file": "web/app.py", "line": 1, "description": "Unused name", "severity": "low", "blocking": False},
    ],
    "design_changes": [
        {"change": "Rename it", "rationale": "Clearer", "blocking": False},
        {"change": "Keep one queue", "rationale": "Two would race", "blocking": True},
    ],
    "prd_scope_delta": {"tasks_removable": ["Hash"], "tasks_added": ["Lock"], "estimated_task_reduction": 1},
    "external_findings_count": 0,
    "search_queries": ["session store"],
}
TOOLKIT = {
    "feature": "Login",
    "timestamp": "2026-02-21T10:00:00Z",
    "questions": ["Where do sessions live?"],
    "blocking_issues": [{"issue": "There is no store", "resolved": True, "resolution": "Use SQLite"}],
    "warnings": ["The hash is slow"],
    "dependencies": ["sqlite3"],
    "confidence_ratings": {"approach": "high"},
    "recommended_approach": "Cookies",
}


@pytest.fixture
def gate(tmp_path):
    def run(content, *options, env=None):
        file = tmp_path / "research.json"
        file.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        return mab("research", "gate", file, *options, env=env)

    return run


def read(record):
    return read_research(json.dumps(record, indent=1), "r.json")


def test_blocking_changes_and_critical_issues_stop_the_gate_each_with_a_number(gate):
    done = gate(SEED)
    assert done.returncode == 1
    assert done.stdout.splitlines()[:3] == [
        "Warning: web/app.py:9: No timeout",
        "Blocker 1: Keep one queue — Two would race",
        "Blocker 2: db.py:7: Loses writes",
    ]


def test_force_goes_on_and_says_so_even_on_an_ascii_terminal(gate):
    done = gate(SEED, "--force", env={"PYTHONIOENCODING": "ascii"})
    assert (done.returncode, done.stdout.splitlines()[-1]) == (
        0,
        "The gate is overridden, with 2 unresolved.",
    )


def test_a_toolkit_file_clears_once_its_issues_are_resolved(gate):
    done = gate(TOOLKIT)
    assert (done.returncode, done.stdout) == (0, "Warning: The hash is slow\nThe gate is clear.\n")
    assert (read(TOOLKIT).date, read(TOOLKIT).questions) == ("2026-02-21", ["Where do sessions live?"])


@pytest.mark.parametrize(
    "content", ["", " \n", "{}", "[]", "null", '{"feature": "x"}', '{"design_changes": [']
)
def test_what_is_not_research_never_clears_even_by_force(gate, content):
    done = gate(content, "--force")
    assert (done.returncode, done.stdout) == (2, "")
    assert "research.json" in done.stderr


def test_a_missing_file_never_clears(tmp_path):
    done = mab("research", "gate", tmp_path / "none.json")
    assert done.returncode == 2
    assert "none.json: No such file" in done.stderr


@pytest.mark.parametrize(
    "record",
    [
        {"blocking_issues": ["There is no store"]},
        {"blocking_issues": [{"issue": "There is no store"}]},
        {"blocking_issues": [{"issue": "There is no store", "resolved": "false"}]},
        {"blocking_issues": [{"issue": "There is no store", "resolved": None, "blocking": False}]},
        {"design_changes": ["There is no store"]},
        {"Design Changes": [{"Change": "There is no store"}]},
        {"latent_issues": ["There is no store"]},
        {"latentIssues": [{"description": "There is no store", "severity": " CRITICAL "}]},
    ],
)
def test_a_finding_that_leaves_doubt_blocks(gate, record):
    done = gate(record)
    assert (done.returncode, done.stdout.splitlines()[0]) == (1, "Blocker 1: There is no store")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            '{"latent_issues": [\n{"severity": "low"},\n{"severity": "severe"}]}',
            "line 3: latent_issues[1].severity: expected one of critical, high, medium, low",
        ),
        (
            '{"design_changes": [{"change": "x",\n"blocking": "maybe"}]}',
            "line 2: design_changes[0].blocking: expected true or false",
        ),
        (
            '{"latent_issues": [],\n"design_chanegs": ["x"]}',
            "line 2: design_chanegs: unknown key; did you mean design_changes?",
        ),
        ('{"design_changes": ["x"],\n"design_changes": []}', "line 2: design_changes: is set twice"),
        ('{\n"blocking_issues": 0}', "line 2: blocking_issues: expected a list in [ ]"),
        ('{"design_changes": [\n"x",]}', "line 2: not valid JSON: remove the comma after the last item"),
        ('// Notes\n{"design_changes": []}', "line 1: not valid JSON: it allows no comments"),
        ("```json\n{}\n```", "line 1: not valid JSON: remove the Markdown code fence"),
    ],
)
def test_a_mistake_is_named_with_its_line_and_key(text, message):
    with pytest.raises(BadInput) as error:
        read_research(text, "r.json")
    assert str(error.value) == f"r.json, {message}"


def test_bottomless_nesting_is_refused():
    with pytest.raises(BadInput, match="nested too deeply"):
        read_research("[" * 200_000, "r.json")


@pytest.mark.parametrize("save", SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(save):
    assert read_research(save(json.dumps(SEED, indent=2)), "r.json") == read(SEED)


def test_a_no_break_space_or_colour_code_in_a_value_is_not_kept():
    assert read({"design_changes": ["\x1b[31mOne\xa0queue\x1b[0m\0"]}).design_changes[0].change == "One queue"


def test_what_we_write_has_every_key_of_the_shape_that_we_read():
    written = json.loads(write_research(read(SEED)))
    assert {key: written[key] for key in SEED if key not in ("latent_issues", "design_changes")} == {
        key: value for key, value in SEED.items() if key not in ("latent_issues", "design_changes")
    }
    for key in ("latent_issues", "design_changes"):
        assert all(old.items() <= new.items() for old, new in zip(SEED[key], written[key], strict=True))


def test_resolving_one_blocker_leaves_the_numbers_of_the_others():
    research = resolve(read(SEED), 1, "One queue it is")
    assert [(number, finding.summary) for number, finding in blockers(research)] == [
        (2, "db.py:7: Loses writes")
    ]
    with pytest.raises(BadInput, match="no blocking finding has the number 3"):
        resolve(research, 3, "How")


@pytest.mark.parametrize(
    ("files", "lines"), [([], [7, 9]), (["./web/"], [9]), (["db.py"], [7]), (["we"], [])]
)
def test_a_unit_is_warned_of_serious_issues_in_its_own_files(files, lines):
    assert [issue.line for issue in warnings_for(read(SEED), files)] == lines


def test_the_gate_starts_without_pydantic():
    script = "import sys, bot.cli.research; sys.exit('pydantic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


flags = {"blocking": st.booleans(), "security": st.booleans(), "resolved": st.booleans()}
researches = st.builds(
    Research,
    feature=words,
    design_changes=st.lists(st.builds(DesignChange, words, words, **flags), max_size=4),
    latent_issues=st.lists(st.builds(LatentIssue, words, st.integers(0, 9999), words, **flags), max_size=4),
)


@given(researches)
def test_written_research_reads_back_the_same(research):
    assert read_research(write_research(research), "r.json") == research


@given(researches)
def test_the_public_copy_hides_security_details_and_gates_the_same(research):
    changes = [replace(c, change="CANARY") if c.security else c for c in research.design_changes]
    issues = [
        replace(i, file="CANARY", description="CANARY", resolution="CANARY") if i.security else i
        for i in research.latent_issues
    ]
    public = without_security_details(replace(research, design_changes=changes, latent_issues=issues))
    assert "CANARY" not in write_research(public)
    assert public.withheld_security_findings == sum(finding.security for finding in changes + issues)
    assert [blocker.number for blocker in blockers(public)] == [b.number for b in blockers(research)]


@given(st.sampled_from(sorted({*SEED, *TOOLKIT} - {"blocking_issues"})), json_values)
def test_no_value_of_another_key_hides_a_blocker(key, value):
    try:
        research = read({"blocking_issues": ["Stop"], key: value})
    except BadInput as error:
        assert str(error).startswith("r.json, line ")
    else:
        assert "Stop" in [finding.summary for _, finding in blockers(research)]
