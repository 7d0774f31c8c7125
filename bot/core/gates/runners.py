"""Reads what test runners report: JUnit XML, Jest's JSON, and the text of runners that have neither."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from xml.etree import ElementTree

from bot.core.gates.models import Counts, Status

Result = tuple[str, Status]
NAME_CHARACTERS = 400
LINE_CHARACTERS = 2000
_STOPPED: Result = ("(the run was stopped)", "failed")

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_GO_TEST = re.compile(r"\s*--- (PASS|FAIL|SKIP): (\S+) \(")
_GO_PACKAGE = re.compile(r"(ok|FAIL) *\t(\S+)")
_CARGO_TARGET = re.compile(r"\s+(?:Running|Doc-tests) .*?([\w-]+?)(?:-[0-9a-f]{16}\))?$")
_CARGO_TEST = re.compile(r"test (.+?)(?: \(line \d+\).*)? \.\.\. (ok|FAILED|ignored)")
_UNITTEST_NAME = re.compile(r"(\w+) \(([\w.]+)\)(?: \.\.\.|$)")
_UNITTEST_END = re.compile(
    r"(?:^|\.\.\. )(ok|FAIL|ERROR|skipped|expected failure|unexpected success)(?: ['\"].*)?$"
)
_TAP_START = re.compile(r"( *)# Subtest: (.*)")
_TAP_TEST = re.compile(r"( *)(ok|not ok) \d+ (?:- )?(.*?)( # (?i:skip|todo)\b.*)?$")
_NODE_SPEC = re.compile(r" *([✔✖﹣⚠]) (.*) \([\d.]+ms\)( # .*)?$")
_PASSED = {"PASS", "pass", "passed", "ok", "✔"}
_FAILED = {"FAIL", "fail", "failed", "FAILED", "ERROR", "not ok", "✖", "unexpected success"}

_COUNT = r"\d{1,9} (?:passed|failed|errors?|skipped|xfailed|xpassed|deselected|warnings?|total|todo|ignored)"
_COUNT_LINE = re.compile(
    rf"[=\s]*(?:[\w ]{{1,20}}:\s+(?:ok\. |FAILED\. )?)?{_COUNT}(?:[,;|] | \| | in | \(|[=\s.]*$)"
)
_MOCHA_LINE = re.compile(r"\s*\d{1,9} (?:passing|failing|pending)(?: \(\w+\))?$")
_XUNIT_LINE = re.compile(r"(\d{1,9}) (?:examples?|runs|tests?), (?:\d+ assertions, )?(\d{1,9}) failures?")
_NOTHING_RAN = re.compile(
    r"[=\s]*(?:no tests ran|No tests found|No test files found|Error: No test files found|1\.\.0$"
    r"|ℹ tests 0$|\?\s+\S+\s+\[no test files\]|ok\s.*\[no tests to run\])"
)


class Reading(NamedTuple):
    tests: dict[str, Status]
    counts: Counts | None
    # What the runner said about failures in its report.
    messages: list[str]


def read_run(output: str, reports: Iterable[str], root: str) -> Reading:
    """What one command's output and report files say. `root` is cut from the paths in names."""
    lines = [line[:LINE_CHARACTERS] for line in _COLOUR.sub("", output).splitlines()]
    messages: list[str] = []
    results: list[Result] = []
    reported = False
    for report in reports:
        for document in re.split(r"(?=<\?xml )", report.removeprefix("\ufeff")):
            found = _read_report(document.strip(), messages)
            reported |= found is not None
            results += found or []
    if not reported:
        results += _unittest(lines)
    results += [*_go(lines), *_cargo(lines), *_tap(lines), *_node_spec(lines)]
    tests = _merge((name.replace(f"{root}/", ""), status) for name, status in results)
    summaries = list(_summaries(lines))
    if not tests:
        return Reading({}, _total(summaries) if summaries or reported else None, messages)
    tally = Counter(tests.values())
    # A closing line that admits failures outweighs a report that names none.
    failed = tally["failed"] or (summaries[-1].failed if summaries else 0)
    return Reading(tests, Counts(passed=tally["passed"], failed=failed, skipped=tally["skipped"]), messages)


def _merge(results: Iterable[Result]) -> dict[str, Status]:
    """Tests that share a name are numbered, so that none can stand in for another."""
    seen: Counter[str] = Counter()
    tests = {}
    for whole_name, status in results:
        name = whole_name[:NAME_CHARACTERS]
        seen[name] += 1
        tests[name if seen[name] == 1 else f"{name} #{seen[name]}"] = status
    return tests


def _status(word: str) -> Status:
    return "passed" if word in _PASSED else "failed" if word in _FAILED else "skipped"


def _read_report(document: str, messages: list[str]) -> list[Result] | None:
    try:
        if document.startswith("{"):
            return list(_jest(document, messages))
        suite = ElementTree.fromstring(document)
    except (ElementTree.ParseError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    return list(_junit(suite, messages)) if suite.tag in ("testsuite", "testsuites") else None


def _junit(suite: ElementTree.Element, messages: list[str]) -> Iterator[Result]:
    for case in suite.iter("testcase"):
        name, owner, file = case.get("name", ""), case.get("classname", ""), case.get("file", "")
        if not name:  # pytest's trace of a test that ended the whole run
            yield _STOPPED
            continue
        module = file.removesuffix(".py").replace("/", ".")
        if file.endswith(".py") and f"{owner}.".startswith(f"{module}."):
            name = f"{file}{owner.removeprefix(module).replace('.', '::')}::{name}"
        elif owner:
            name = f"{owner}::{name}"
        elif name == module:
            name = file
        problems = [child for child in case if child.tag in ("failure", "error")]
        messages += [f"{name}: {problem.get('message', '')}" for problem in problems]
        yield name, "failed" if problems else "passed" if case.find("skipped") is None else "skipped"


def _jest(document: str, messages: list[str]) -> Iterator[Result]:
    for file in json.loads(document)["testResults"]:
        cases = file["assertionResults"]
        for case in cases:
            name = f"{file['name']}::{case['fullName'].strip()}"
            messages += [f"{name}: {message}" for message in case.get("failureMessages") or []]
            yield name, _status(case["status"])
        if file.get("status") == "failed" and all(case["status"] != "failed" for case in cases):
            messages.append(f"{file['name']}: {file.get('message', '')}")
            yield str(file["name"]), "failed"


def _go(lines: list[str]) -> Iterator[Result]:
    pending: list[Result] = []
    for line in lines:
        if event := re.match(
            r'\{"Time":.*"Action":"(pass|fail|skip)","Package":"(.*?)","Test":"(.*?)"', line
        ):
            yield f"{event[2]}::{event[3]}", _status(event[1])
        elif test := _GO_TEST.match(line):
            pending.append((test[2], _status(test[1])))
        elif package := _GO_PACKAGE.match(line):
            yield from ((f"{package[2]}::{name}", status) for name, status in pending)
            if package[1] == "FAIL" and all(status != "failed" for _, status in pending):
                yield package[2], "failed"
            pending = []


def _cargo(lines: list[str]) -> Iterator[Result]:
    target, running = "cargo", False
    for line in lines:
        if test := _CARGO_TEST.match(line):
            yield f"{target}::{test[1]}", _status(test[2])
        elif start := _CARGO_TARGET.match(line):
            target = start[1]
        elif line.startswith("test result: "):
            running = False
        elif re.fullmatch(r"running \d+ tests?", line) and target != "cargo":
            yield from [_STOPPED] * running
            running = True
    yield from [_STOPPED] * running


def _unittest(lines: list[str]) -> Iterator[Result]:
    """A test's docstring or its own output can put the result some lines below its name."""
    name = None
    for line in lines:
        if start := _UNITTEST_NAME.match(line):
            name = f"{start[2].removesuffix(f'.{start[1]}')}::{start[1]}"
        if name and (end := _UNITTEST_END.search(line)):
            yield name, _status(end[1])
            name = None


def _tap(lines: list[str]) -> Iterator[Result]:
    parents: list[str] = []
    for line in lines:
        if start := _TAP_START.match(line):
            parents[len(start[1]) // 4 :] = [start[2]]
        elif test := _TAP_TEST.match(line):
            name = " > ".join([*parents[: len(test[1]) // 4], test[3].split(" # time=")[0]])
            yield name, "skipped" if test[4] else _status(test[2])


def _node_spec(lines: list[str]) -> Iterator[Result]:
    if not any(line.startswith("ℹ tests ") for line in lines):
        return
    for line in lines:
        if line == "✖ failing tests:":
            return
        if test := _NODE_SPEC.match(line):
            yield test[2], "skipped" if test[3] else _status(test[1])


def _summaries(lines: list[str]) -> Iterator[Counts]:
    ran = None
    for line in lines:
        if _NOTHING_RAN.match(line):
            yield Counts()
        elif _COUNT_LINE.match(line) or _MOCHA_LINE.match(line):
            said = Counter({word: int(number) for number, word in re.findall(r"(\d{1,9}) ([a-z]+)", line)})
            # "2 errors" alone is how compilers and linters close.
            if said.keys() & {"passed", "failed", "skipped", "deselected", "passing", "failing", "pending"}:
                yield Counts(
                    passed=said["passed"] + said["passing"],
                    failed=said["failed"] + said["failing"] + said["error"] + said["errors"],
                    skipped=said["skipped"] + said["pending"] + said["xfailed"],
                )
        elif xunit := _XUNIT_LINE.match(line):
            yield Counts(passed=max(0, int(xunit[1]) - int(xunit[2])), failed=int(xunit[2]))
        elif start := re.match(r"Ran (\d{1,9}) tests? in ", line):
            ran = int(start[1])
        elif ran is not None and line.startswith(("OK", "FAILED", "NO TESTS RAN")):
            said = Counter({word: int(n) for word, n in re.findall(r"[(,] ?([a-z ]+)=(\d{1,9})", line)})
            failed, skipped = said["failures"] + said["errors"], said["skipped"] + said["expected failures"]
            yield Counts(passed=max(0, ran - failed - skipped), failed=failed, skipped=skipped)
            ran = None


def _total(summaries: list[Counts]) -> Counts:
    return Counts(
        passed=sum(each.passed for each in summaries),
        failed=sum(each.failed for each in summaries),
        skipped=sum(each.skipped for each in summaries),
    )
