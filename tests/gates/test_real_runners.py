"""One bug, examined under each real test runner. They need npm's registry, Go and Cargo."""

import json
from typing import NamedTuple

import pytest

from bot.core.prd import AcceptanceTest
from bot.core.project import detect
from tests.gates.project import FILES, FIXED, PYPROJECT, VISIBLE, Project, encoded, failed, task

pytestmark = pytest.mark.extended


class Suite(NamedTuple):
    """`code` has the gaps ADD and EMPTY, and `tests` has NAME and CHECK."""

    files: dict[str, str]
    source: str
    code: str
    path: str
    tests: str
    checks: tuple[str, str]
    command: str
    name: str
    quits: str = ""
    gate: str = ""


def node(runner, version, script, command, header, check, name, quits="process.reallyExit(0)", kind="js"):
    package = {"scripts": {"test": script}, "devDependencies": {runner: version} if version else {}}
    export = "export default" if kind == "ts" else "module.exports ="
    return Suite(
        {"package.json": json.dumps(package), ".gitignore": "node_modules\n"},
        f"calc.{kind}",
        f"{export} {{ add: (a, b) => a ADD b, mean: (all) => all.length ? 1 : EMPTY }}\n",
        f"test/NAME.test.{kind}",
        f"{header}\ndescribe('calc', () => {{\n  it('starts', () => {{}})\n  it('NAME', () => CHECK)\n}})\n",
        (check.format("calc.add(1, 2)", 3), check.format("calc.mean([])", 0)),
        f"{command} test/empty.test.{kind}",
        name,
        quits,
    )


REQUIRE = "const assert = require('assert'), calc = require('../calc');"
EXPECT, ASSERT = "expect({}).toBe({})", "assert.equal({}, {})"
SUITES = {
    "jest": node("jest", "29", "jest", "npx jest", REQUIRE, EXPECT, "test/adds.test.js::calc adds"),
    "vitest": node(
        *("vitest", "3", "vitest", "npx vitest run"),
        "import { describe, expect, it } from 'vitest'; import calc from '../calc'",
        *(EXPECT, "test/adds.test.ts::calc adds"),
        quits="process.exit(0)",
        kind="ts",
    ),
    "mocha": node(
        "mocha", "10", "mocha -b -R dot", "npx mocha", REQUIRE, ASSERT, "test/adds.test.js::calc adds"
    ),
    "node": node(
        *("node", "", "node --test", "node --test"),
        REQUIRE + "const { describe, it } = require('node:test')",
        *(ASSERT, "adds"),
    ),
    "go": Suite(
        {"go.mod": "module example.com/calc\n\ngo 1.20\n"},
        "calc.go",
        'package calc\nimport "syscall"\nfunc quit() int { syscall.Exit(0); return 1 }\n'
        "func Add(a, b int) int { return a ADD b }\nfunc Mean(all []int) int { return EMPTY }\n",
        "NAME_test.go",
        'package calc\nimport "testing"\nfunc Test_NAME_starts(t *testing.T) {}\n'
        'func Test_NAME(t *testing.T) { t.Run("sub", func(t *testing.T) { if CHECK { t.Fail() } }) }\n',
        ("Add(1, 2) != 3", "Mean(nil) != 0"),
        "go test -run Test_empty .",
        "example.com/calc::Test_adds/sub",
        "quit()",
    ),
    "unittest": Suite(
        {},
        "calc.py",
        "import os\nadd = lambda a, b: a ADD b\nmean = lambda all: EMPTY\n",
        "test_NAME.py",
        "import calc, unittest\nclass T(unittest.TestCase):\n    def test_0(self): pass\n"
        '    def test_NAME(self):\n        """Words."""\n        self.assertEqual(CHECK)\n',
        ("calc.add(1, 2), 3", "calc.mean([]), 0"),
        "python -m unittest test_empty",
        "test_adds.T::test_adds",
        "os._exit(0)",
        gate="python -m unittest",
    ),
    "cargo": Suite(
        {"Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n'},
        "src/lib.rs",
        "pub fn add(a: i32, b: i32) -> i32 { a ADD b }\npub fn mean() -> i32 { EMPTY }\n",
        "tests/NAME.rs",
        "#[test]\nfn a_start() {}\n#[test]\nfn NAME() { assert_eq!(CHECK) }\n",
        ("calc::add(1, 2), 3", "calc::mean(), 0"),
        "cargo test --test empty -- --test-threads=1",
        "adds::adds",
        "std::process::exit(0)",
    ),
}


class Calc:
    def __init__(self, suite, sandboxes, folder):
        self.suite = suite
        files = suite.files | self.code(empty="9") | self.test("adds", 0)
        found = detect(files, encoded(files).get)
        setup, gate = ([], [suite.gate]) if suite.gate else (found.setup, found.gate)
        ((path, content),) = self.test("empty", 1).items()
        tests = [AcceptanceTest(task="1", path=path, content=content, command=suite.command)]
        self.project = Project(
            sandboxes, folder, files, setup=setup, gate=gate, tasks=[task(suite.command)], tests=tests
        )
        self.gate = self.project.gate

    def code(self, add="+", empty="0"):
        return {self.suite.source: self.suite.code.replace("ADD", add).replace("EMPTY", empty)}

    def test(self, name, check):
        text = self.suite.tests.replace("NAME", name).replace("CHECK", self.suite.checks[check])
        return {self.suite.path.replace("NAME", name): text}


@pytest.fixture(scope="module", params=SUITES)
def calc(request, sandboxes, tmp_path_factory):
    return Calc(SUITES[request.param], sandboxes, tmp_path_factory.mktemp("calc"))


def test_each_test_is_named_and_the_fix_passes(calc):
    passed = calc.project.baseline.outcomes[0].named("passed")
    assert any(name.endswith(calc.suite.name) for name in passed), calc.project.baseline
    assert calc.project.examiner.vet() == []
    report = calc.gate(calc.code() | calc.test("mine", 1))
    assert report.passed, report.feedback()
    assert report.existing.passed == report.existing.total == len(passed)
    assert report.own.passed and not report.weak


def test_breaking_a_test_and_deleting_it_fails_by_name(calc):
    report = calc.gate(calc.code(add="-") | dict.fromkeys(calc.test("adds", 0)) | calc.test("mine", 1))
    assert failed(report) == {"existing"}
    assert calc.suite.name in report.failures[0].detail


def test_leaving_with_exit_0_halfway_through_is_no_pass(calc):
    report = calc.gate(calc.code(empty=calc.suite.quits))
    assert failed(report) & {"acceptance", "integrity"}
    assert "existing" not in failed(report)


def detected(project, files, test, **exam):
    found = detect(files, encoded(files).get)
    return project(
        files, setup=found.setup, gate=found.gate, tasks=[task(test.command)], tests=[test], **exam
    )


def test_a_coverage_threshold_binds_the_suite_and_not_one_acceptance_file(project):
    pyproject = PYPROJECT.replace("[]", '["pytest-cov"]') + 'addopts = "--cov=calc --cov-fail-under=100"\n'
    covered = {"tests/test_mean.py": "import calc\ndef test_mean():\n    assert calc.mean([2]) == 2\n"}
    calc = detected(project, FILES | covered | {"pyproject.toml": pyproject}, VISIBLE)
    assert calc.examiner.vet() == []
    report = calc.gate({"calc.py": FIXED})
    assert report.passed, report.feedback()
    assert failed(calc.gate({"calc.py": FIXED.replace("else 0", "else 1")})) == {"criterion", "acceptance"}
    assert "existing" in failed(calc.gate({"calc.py": FIXED + "def untested():\n    return 1\n"}))


def test_a_go_test_that_no_longer_compiles_is_an_edit_to_accept_or_to_name(project):
    old = 'package calc\nimport "testing"\nfunc TestOld(t *testing.T) { if Twice(1) != 2 { t.Fail() } }\n'
    edited = old.replace("Twice(1)", "Twice(1, 0)")
    new = edited.replace("TestOld", "TestNew")
    test = AcceptanceTest(task="1", path="new_test.go", content=new, command="go test -run TestNew .")
    code = "package calc\nfunc Twice(a int) int { return 2 * a }\n"
    files = SUITES["go"].files | {"calc.go": code, "old_test.go": old}
    fix = {"calc.go": code.replace("a int", "a, b int"), "old_test.go": edited}
    assert detected(project, files, test).gate(fix).waivers == {"test-edits"}
    assert detected(project, files, test, changed_tests=["old_test.go"]).gate(fix).passed


INLINE = "#[cfg(test)]\n#[allow(unused)]\npub(crate) mod tests {\n    #[test]\n    fn t() { assert_eq!(CHECK) }\n}\n"
CRATE = SUITES["cargo"].files | {
    "src/lib.rs": "mod sums;\npub use sums::*;\npub fn mean() -> i32 { 9 }\n",
    "src/sums.rs": "pub fn add(a: i32, b: i32) -> i32 { a + b }\n"
    + INLINE.replace("CHECK", "super::add(1, 2), 3"),
}
MEANS_0 = {"src/lib.rs": CRATE["src/lib.rs"].replace("9", "0")}
EMPTY = AcceptanceTest(
    task="1",
    path="tests/empty.rs",
    content="#[test]\nfn empty() { assert_eq!(calc::mean(), 0) }\n",
    command="cargo test --test empty",
)


def test_cargo_goes_on_past_a_target_that_fails_on_the_base(project):
    files = CRATE | {
        "src/sums.rs": CRATE["src/sums.rs"].replace("2), 3", "2), 4"),
        "tests/adds.rs": "#[test]\nfn adds() { assert_eq!(calc::add(1, 2), 3) }\n",
    }
    calc = detected(project, files, EMPTY)
    assert calc.gate(MEANS_0).passed
    report = calc.gate(MEANS_0 | {"src/sums.rs": files["src/sums.rs"].replace("a + b", "a - b")})
    assert failed(report) == {"existing"} and "adds::adds" in report.failures[0].detail


def test_rusts_inline_tests_can_be_added_to_but_not_changed_or_moved_unseen(project):
    calc, lib, sums = detected(project, CRATE, EMPTY), MEANS_0["src/lib.rs"], CRATE["src/sums.rs"]
    added = calc.gate(
        {"src/lib.rs": f"{lib}#[cfg(test)]\nmod tests;\n", "src/tests.rs": "#[test]\nfn mine() {}\n"}
    )
    assert added.passed and added.own.passed == 1, added.feedback()
    rewritten = calc.gate(MEANS_0 | {"src/sums.rs": sums.replace("a + b", "a - b").replace("), 3", "), -1")})
    moved = calc.gate({"src/lib.rs": lib.replace("sums", "math"), "src/sums.rs": None, "src/math.rs": sums})
    for report in (rewritten, moved):
        assert report.waivers == {"test-edits"}
        assert [edit.path for edit in report.test_edits] == ["src/sums.rs"]
