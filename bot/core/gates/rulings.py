"""Whether what a command did counts as a pass."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from bot.core.gates.models import Baseline, Counts, Outcome
from bot.core.gates.shell import commands, expects_failure

NAMES_SHOWN = 5
_UNDER_THRESHOLD = re.compile(r"(?i)coverage\b.{0,80}\b(not reached|not met|does not meet|than fail-under)")
_ASKS_FOR_THRESHOLD = re.compile(r"(?i)--\S*(fail-under|check-coverage|threshold)")
_RUNS_SOME_TESTS = re.compile(
    r"((uv|poetry|pipenv|pdm|hatch) run |npx |\S*python\S* -m )*"
    r"((\S*/)?(py\.?test|jest|vitest)|(npm|pnpm|yarn) (run )?test)( \S+)*? (-[kt]\b|(?!-)\S*?\w[/.]\w)"
)


class Finding(NamedTuple):
    """What is wrong, if anything, and the tests that it concerns."""

    problem: str = ""
    tests: Sequence[str] = ()


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - NAMES_SHOWN:,} more" if len(names) > NAMES_SHOWN else ""
    return ", ".join(names[:NAMES_SHOWN]) + more


def _failure(outcome: Outcome) -> str:
    if outcome.timed_out:
        return "ran out of time"
    if failed := outcome.named("failed"):
        return f"failed: {listed(failed)}"
    if outcome.counts and outcome.has_failures:
        return f"its output says {outcome.counts.failed} failed"
    if outcome.ran_no_test:
        return "ran no test"
    return f"exited with {outcome.exit_code}" if outcome.exit_code else ""


def is_under_threshold(outcome: Outcome) -> bool:
    return bool(outcome.exit_code and _UNDER_THRESHOLD.search(outcome.log))


def apart_from_coverage(outcome: Outcome) -> Outcome:
    """A coverage threshold is for the whole suite, so a run of a few tests is not held to it."""
    if not is_under_threshold(outcome) or _ASKS_FOR_THRESHOLD.search(outcome.command):
        return outcome
    # The exit code must stand for the tests alone, or it may have cut another command off.
    match [words for words in commands(outcome.command) if words[0] != "cd"]:
        case [words] if outcome.counts and _RUNS_SOME_TESTS.match(" ".join(words)):
            return outcome if outcome.has_failures else outcome.model_copy(update={"exit_code": 0})
    return outcome


def criterion_problem(outcome: Outcome, *, runs_tests: bool) -> str:
    outcome = apart_from_coverage(outcome)
    if outcome.exit_code == 0 and not outcome.timed_out and expects_failure(outcome.command):
        return ""
    if problem := _failure(outcome):
        return problem
    if runs_tests and outcome.counts is None:
        return "the test runner ended without reporting any test"
    return ""


def dodge(tests: Iterable[str], unfixed: Collection[str]) -> str:
    """`unfixed` holds the tests that failed on the base and whose base copy still does not pass."""
    dodged = [test for test in tests if test in unfixed]
    return f"the base's copy does not pass: {listed(dodged)}" if dodged else ""


def acceptance_problem(outcome: Outcome, *, runs_tests: bool) -> str:
    if problem := criterion_problem(outcome, runs_tests=runs_tests):
        return problem
    skipped = outcome.counts.skipped if outcome.counts else 0
    return f"skipped: {listed(outcome.named('skipped')) or skipped}" if skipped else ""


def _function(test: str) -> str:
    return test.partition("[")[0]


def regressions(before: Outcome, after: Outcome, may_change: Callable[[str], bool]) -> Finding:
    """How a gate command does worse than on the base. Tests that failed there count against nobody."""
    if after.timed_out:
        return Finding("ran out of time")
    if not before.tests:
        return Finding(_unnamed_regression(before, after))
    # Parameters may come from the code under test, or be random, so their names can differ.
    had, has = (Counter(map(_function, each.named("passed"))) for each in (before, after))
    lost = [
        test
        for test in before.named("passed")
        if after.tests.get(test) == "skipped"
        or (test not in after.tests and has[_function(test)] < had[_function(test)])
    ]
    broken = new_failures(before, after)
    failed, missing = ([test for test in tests if not may_change(test)] for tests in (broken, lost))
    if failed or missing:
        parts = [f"failed: {listed(failed)}"] * bool(failed) + [f"did not run: {listed(missing)}"] * bool(
            missing
        )
        return Finding("; ".join(parts), failed + missing)
    unexplained = not after.named("failed") and not before.has_failures and not before.exit_code
    return Finding(_failure(after) if unexplained and not lost else "")


def new_failures(before: Outcome, after: Outcome) -> list[str]:
    """A file that could not even be loaded on the base holds no test that passed there."""
    return [
        test
        for test in after.named("failed")
        if before.tests.get(test) != "failed" and before.tests.get(test.partition("::")[0]) != "failed"
    ]


def _unnamed_regression(before: Outcome, after: Outcome) -> str:
    had, has = before.counts or Counts(), after.counts or Counts()
    if has.passed < had.passed:
        return _failure(after) or f"{has.passed} tests passed, where the base has {had.passed}"
    if after.has_failures:
        return "" if before.exit_code and after.exit_code and has.failed <= had.failed else _failure(after)
    return _failure(after) if after.exit_code and not before.exit_code else ""


def own_problem(before: Outcome, own: Outcome) -> Finding:
    """A gate command with the candidate's own tests and settings: nothing new may fail."""
    if failed := new_failures(before, own):
        return Finding(f"failed: {listed(failed)}", failed)
    if own.timed_out or (not own.tests and before.named("passed")):
        return Finding(_failure(own) or "reported no test")
    if not own.tests:
        return Finding(_unnamed_regression(before, own) if own.exit_code or own.has_failures else "")
    clean_base = not before.has_failures and not before.exit_code
    return Finding(_failure(own) if clean_base else "")


def pass_as_edited(tests: Sequence[str], before: Outcome, own: Outcome) -> bool:
    """Whether each of `tests` passes in the candidate's form, maybe renamed. Deleting one is no edit."""
    gone = [test for test in tests if test in before.tests and own.tests.get(test) != "passed"]
    new = [test for test in own.named("passed") if test not in before.tests]
    return all(test not in own.tests for test in gone) and len({*map(_function, gone)}) <= len(new)


def maybe_flaky(baseline: Baseline, outcome: Outcome) -> Finding:
    """Only tests that passed on the base get another try: new behaviour must work every time."""
    failed = outcome.named("failed")
    had_passed = {test for before in baseline.outcomes for test in before.named("passed")}
    excusable = had_passed | set(baseline.failing)
    if not excusable.issuperset(failed) or not (again := [test for test in failed if test in had_passed]):
        return Finding()
    return Finding(_failure(outcome), again)


def is_suite_failing_as_before(outcome: Outcome, baseline: Baseline) -> bool:
    """Whether a criterion is one run of a whole suite, in which only the base's own failures remain."""
    if outcome.timed_out or not outcome.named("failed") or len(commands(outcome.command)) != 1:
        return False
    return any(
        before.named("passed")
        and before.tests.keys() <= outcome.tests.keys()
        and not new_failures(before, outcome)
        for before in baseline.outcomes
    )


def steadied(first: Outcome, again: Outcome) -> tuple[Outcome, list[str]]:
    """`first`, with the failures that passed when run again turned into passes, and their names."""
    if not first.tests:
        recovered = not again.exit_code and not again.has_failures and not again.timed_out
        return (again, [first.command]) if recovered else (first, [])
    flaky = [test for test in first.named("failed") if again.tests.get(test) == "passed"]
    if not flaky:
        return first, []
    tests = again.tests | first.tests | dict.fromkeys(flaky, "passed")
    tally = Counter(tests.values())
    counts = Counts(passed=tally["passed"], failed=tally["failed"], skipped=tally["skipped"])
    # The second run's own flaky failures passed the first time.
    exit_code = first.exit_code if counts.failed else 0 if again.has_failures else again.exit_code
    return first.model_copy(update={"tests": tests, "counts": counts, "exit_code": exit_code}), flaky


def baseline_problem(outcome: Outcome, *, has_test_files: bool) -> str:
    """Why a gate command could pass no candidate."""
    if outcome.timed_out:
        return "runs out of time"
    if outcome.ran_no_test and has_test_files:
        return "runs no test, though the repository has some"
    if outcome.has_failures and not outcome.tests and not outcome.exit_code:
        return "says that tests failed, names none and exits with 0"
    return ""
