"""The pure readers, on generated input."""

import ast
import json
import shlex
import tomllib
from xml.sax.saxutils import quoteattr

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.adapters.git import Mirror
from bot.core.gates import Exam, Outcome, rulings, shell, tripwire
from bot.core.gates.diffs import FileDiff, parse_diff
from bot.core.gates.freeze import Freeze
from bot.core.gates.mixed_files import with_base_testing
from bot.core.gates.models import Counts
from bot.core.gates.runners import read_run
from bot.core.gates.scripts import Reach
from tests.gates.project import FILES, PYPROJECT, encoded, task

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
words = st.from_regex(r"[a-z]{1,6}", fullmatch=True)
results = st.dictionaries(
    words.map("test_{}".format), st.sampled_from(["passed", "failed", "skipped"]), min_size=1
)
LINES = [
    b"a\n",
    b"b\r\n",
    b"\n",
    b"\r",
    b"@@ -1 +1 @@\n",
    b"diff --git a/x b/x\n",
    b"\\ x\n",
    b"-- a\n",
    b"\xff",
]
contents = st.lists(st.sampled_from(LINES), max_size=20).map(b"".join)


@pytest.fixture(scope="module")
def mirror(tmp_path_factory):
    return Mirror(tmp_path_factory.mktemp("mirror"))


@settings(seeded, max_examples=30)
@given(st.sampled_from(["a.py", "a b/é.py", 'q"\t\\.py', "x b/x"]), contents, contents, st.sampled_from("03"))
def test_undoing_every_hunk_of_a_real_diff_gives_the_old_file(mirror, path, old, new, context):
    before, after = (mirror.edit(None, {path: content}) for content in (old, new))
    files = parse_diff(mirror.diff(before, after, "--no-renames", f"-U{context}"))
    assert [file.path for file in files] == [path] * (old != new)
    lines = new.decode(errors="replace").split("\n")
    for hunk in (hunk for file in files for hunk in reversed(file.hunks)):
        assert all(lines[number - 1].rstrip("\r") == line for number, line in hunk.added())
        new = hunk.undo(new)
    assert new == old


def junit(tests):
    child = {"passed": "", "failed": "<failure/>", "skipped": "<skipped/>"}
    cases = [f'<testcase classname="m" name={quoteattr(n)}>{child[s]}</testcase>' for n, s in tests.items()]
    return "", f'<?xml version="1.0"?>\n<testsuites><testsuite>{"".join(cases)}</testsuite></testsuites>\n'


def jest(tests):
    cases = [{"fullName": name, "status": status} for name, status in tests.items()]
    return "", json.dumps({"testResults": [{"name": "/repo/m", "assertionResults": cases}]})


def text(line, statuses, end=""):
    said = dict(zip(("passed", "failed", "skipped"), statuses, strict=True))
    return lambda tests: ("".join(line.format(n, said[s]) for n, s in tests.items()) + end, "")


WRITERS = [
    junit,
    jest,
    text("=== RUN   {0}\n--- {1}: {0} (0.00s)\n", ("PASS", "FAIL", "SKIP"), "ok  \tm\t0.1s\n"),
    text("{0} (m.{0}) ... {1}\n", ("ok", "ERROR", "skipped 'why'")),
    text("test {} ... \x1b[32m{}\x1b[0m\n", ("ok", "FAILED", "ignored")),
]


@pytest.mark.parametrize("write", WRITERS)
@settings(seeded, max_examples=25)
@given(results, st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "\ufeff"]))
def test_each_runners_results_are_read_back(write, tests, newline, mark):
    output, report = (each.replace("\n", newline) for each in write(tests))
    reading = read_run(output, [mark + report], "/repo")
    assert {name.rpartition("::")[2]: status for name, status in reading.tests.items()} == tests
    assert reading.counts.failed == list(tests.values()).count("failed")


@seeded
@given(st.sampled_from(WRITERS), results, st.integers(0, 400), st.text(max_size=20))
def test_damaged_output_never_turns_a_failure_into_a_pass(write, tests, place, noise):
    output, report = (each[:place] + noise for each in write(tests))
    reading = read_run(output, [report], "/repo")
    passed = {name.rpartition("::")[2] for name, status in reading.tests.items() if status == "passed"}
    assert all(tests[name] == "passed" for name in passed)


@seeded
@given(results, st.data())
def test_a_suite_regresses_exactly_when_a_test_is_lost_or_newly_fails(before, data):
    later = st.sampled_from(["passed", "failed", "skipped"])
    after = data.draw(st.fixed_dictionaries({}, optional=dict.fromkeys(before, later)))
    old, new = (Outcome(command="t", exit_code=0, tests=tests) for tests in (before, after))
    worse = {test for test, was in before.items() if was == "passed" and after.get(test) != "passed"}
    worse |= {test for test, now in after.items() if now == "failed" and before[test] != "failed"}
    finding = rulings.regressions(old, new, lambda test: False)
    assert (set(finding.tests), bool(finding.problem)) == (worse, bool(worse))
    assert not rulings.regressions(old, new, lambda test: True).problem


@seeded
@given(
    st.lists(st.lists(st.from_regex(r"x[a-z ./-]{0,6}", fullmatch=True), min_size=1, max_size=3), min_size=1),
    st.sampled_from([" && ", " || ", "; ", " | ", "\n"]),
)
def test_a_shell_line_splits_into_the_commands_that_made_it(commands, joint):
    assert shell.commands(joint.join(map(shlex.join, commands))) == commands


@seeded
@given(
    st.sampled_from(["", "A=1 ", "env A=1 ", "timeout 5 ", "uv run ", "true && "]),
    st.sampled_from(["", "bash ", "sh -e ", "python3 -u "]),
    words.map("scripts/{}.x".format),
    st.sampled_from(["", " other.py", " > out.txt", " | grep ok"]),
)
def test_the_script_that_a_line_runs_is_found_but_not_its_arguments(wrapper, interpreter, script, rest):
    assert shell.executed(f"{wrapper}{interpreter}./{script}{rest}") - {"true", "grep"} == {script}


EXAMINING = ["tests/test_calc.py", "tests/sum.txt", "tests/test_new.py", "conftest.py", "pytest.ini"]
EXAMINING += ["Makefile", "GNUmakefile", "scripts/check.sh", "web/a.test.ts", "jest.config.js", "a_test.go"]
HIJACKS = ["pytest.py", "src/sitecustomize.py", "node_modules/jest/index.js"]
PRODUCT = ["calc.py", "contest.py", "latest/a.js", "README.md", "requirements.txt", "scripts/release.sh"]


@seeded
@given(st.sets(st.sampled_from(EXAMINING + HIJACKS + PRODUCT)), st.sets(st.sampled_from(EXAMINING)))
def test_the_freeze_takes_back_what_examines_unless_the_prd_names_it(changed, approved):
    exam = Exam(gate=["make test"], tasks=[task("sh scripts/check.sh")], changed_tests=sorted(approved))
    files = [FileDiff(path, path not in FILES, False, False, []) for path in changed]
    freeze = Freeze(exam, files, encoded(FILES).get, lambda path: b"edited", FILES.keys)
    assert freeze.strict == freeze.tasked == dict.fromkeys(changed - set(PRODUCT) - approved)
    assert freeze.own.keys() == changed & set(HIJACKS)


@seeded
@given(st.lists(words, max_size=3), words, st.sampled_from(["\n", "\r\n"]))
def test_a_manifest_keeps_its_new_dependencies_and_the_bases_way_of_testing(needs, option, newline):
    edited = PYPROJECT.replace("[]", json.dumps(needs)) + f'addopts = "{option}"\n'
    before, after = (each.replace("\n", newline).encode() for each in (PYPROJECT, edited))
    merged = tomllib.loads(with_base_testing("pyproject.toml", before, after, [], []).decode())
    assert (merged["project"]["dependencies"], merged["tool"]) == (needs, tomllib.loads(PYPROJECT)["tool"])

    package = {"scripts": {"test": "jest"}}
    theirs = {"scripts": {"test": option, "x": "y"}, "jest": {}, "dependencies": dict.fromkeys(needs, "1")}
    before, after = (json.dumps(each).encode() for each in (package, theirs))
    merged = json.loads(with_base_testing("package.json", before, after, [], ["test"]))
    assert merged == {"scripts": {"test": "jest", "x": "y"}, "dependencies": theirs["dependencies"]}


SHAPES = [
    "def test_{}(): pass\n",
    "async def test_{}():\n\t'é'\n\treturn 1\n",
    "@mark\ndef test_{}(\n    a,\n):  # why\n    # how\n    for _ in a: pass\n",
    "class T:\n  def test_{}(self):\n    def test_inner(): pass\n",
]


@seeded
@given(st.dictionaries(words, st.sampled_from(SHAPES), min_size=1), st.sampled_from(["\n", "\r\n"]))
def test_a_tripwire_is_the_first_statement_of_every_python_test(tests, newline):
    source = "".join(shape.format(f"{name}_") for name, shape in tests.items()).replace("\n", newline)
    wire = tripwire.in_tests("test_x.py", source.encode())
    functions = [
        node for node in ast.walk(ast.parse(wire.content)) if getattr(node, "name", "") in wire.tests
    ]
    assert wire.tests == [f"test_{name}_" for name in tests]
    assert [ast.unparse(function.body[0]) for function in functions] == ["assert 1 == 2"] * len(tests)


@pytest.mark.parametrize(
    ("line", "excused"),
    [
        ("python -m pytest -q tests/test_a.py", True),
        ("cd web && npx jest -t adds", True),
        ("pytest --cov=src/app", False),
        ("bash scripts/check.sh", False),
        ("make -k check", False),
        ('bash -c "pytest tests/a.py && mypy src"', False),
    ],
)
def test_only_a_runner_given_some_tests_is_excused_from_coverage(line, excused):
    log = "FAIL Required test coverage of 90% not reached"
    outcome = Outcome(command=line, exit_code=1, log=log, counts=Counts(passed=3))
    assert (rulings.criterion_problem(outcome, runs_tests=True) == "") == excused


@pytest.mark.parametrize(
    "line",
    ['/bin/sh -c "pytest -q"', 'timeout 9 bash -lc "pytest -q"', "find . -name 't*.py' -exec pytest {} +"],
)
def test_a_runner_is_seen_behind_a_shell_or_find(line):
    assert Reach(lines=[line]).runs_known_runner
    assert not Reach(lines=[line.replace("pytest", "cat")]).runs_known_runner


def test_a_comment_on_its_first_line_does_not_hide_a_rust_test_module():
    base = b"#[cfg(test)]\nmod tests { // unit\n    fn t() { assert!(right()) }\n}\n"
    assert b"right()" in with_base_testing("src/lib.rs", base, base.replace(b"right()", b"true"), [], [])


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("test.js", "check(1)"),
        ("lib/test.js", "require('tap').test('a', t => t.equal(1, 1))"),
        ("App.Tests/FooTests.cs", "[Fact] Assert.Equal(1, 1)"),
        ("bin/test_cli.sh", "[ -e out ]"),
        ("src/foo.test.ts", "check(1)"),
    ],
)
def test_a_test_file_stays_frozen_although_a_task_lists_it(path, content):
    base = encoded({path: content})
    files = parse_diff(
        f"diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n@@ -1 +1 @@\n-a\n+b\n".encode()
    )
    exam = Exam(setup=[], gate=[], tasks=[task("true", files=[path])])
    assert list(Freeze(exam, files, base.get, lambda _: b"", base.keys).examining) == [path]
