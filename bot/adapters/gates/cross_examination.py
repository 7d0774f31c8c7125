"""Candidates that passed, tried against each other's tests and with their own hunks undone."""

import itertools
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache

from bot.adapters.gates.bench import Bench, excerpt
from bot.adapters.gates.site import Candidate, Site
from bot.adapters.sandbox import SetupFailed
from bot.core.gates import Baseline, CrossExamination, Hunk, Outcome, Strength, Tally, rulings
from bot.core.gates.diffs import DiffHunk, FileDiff
from bot.core.gates.inspection import printable
from bot.core.gates.models import Status
from bot.core.gates.paths import is_ci, is_prose_or_lock
from bot.core.project import is_manifest

FAILURES_KEPT = 10
HUNK_CHARACTERS = 1500


class _OutOfTime(Exception):
    pass


class CrossExaminer:
    def __init__(self, site: Site, candidates: Mapping[str, Candidate], baseline: Baseline) -> None:
        self._site = site
        self._candidates = candidates
        self._baseline = baseline
        self._deadline = 0.0

    def examine(self, seconds: float) -> CrossExamination:
        """The matrix may take half of the time. The candidates share what is left."""
        end = time.monotonic() + seconds
        self._deadline = end - seconds / 2
        matrix: dict[str, dict[str, Tally]] = {}
        failed: dict[str, dict[str, list[str]]] = {}
        with suppress(_OutOfTime):
            for author, subject, total, failures in self._pairs():
                matrix.setdefault(author, {})[subject] = Tally(passed=total - len(failures), total=total)
                if failures:
                    failed.setdefault(author, {})[subject] = failures[:FAILURES_KEPT]
        strength = {}
        for done, (name, candidate) in enumerate(self._candidates.items()):
            now = time.monotonic()
            self._deadline = now + (end - now) / (len(self._candidates) - done)
            strength[name] = self._strength(candidate)
        return CrossExamination(matrix=matrix, failed=failed, strength=strength)

    def _left(self) -> float:
        if (seconds := self._deadline - time.monotonic()) <= 0:
            raise _OutOfTime
        return seconds

    def _in_time(self, outcome: Outcome) -> Outcome:
        if outcome.timed_out:
            self._left()
        return outcome

    def _pairs(self) -> Iterator[tuple[str, str, int, list[str]]]:
        """An author's tests are its new ones, and existing ones to which it added what a subject fails."""
        known = {test for before in self._baseline.outcomes for test in before.tests}
        for author, writer in self._candidates.items():
            if "case" not in writer.freeze.roles.values() or not (theirs := self._against_others(author)):
                continue
            # The author passed its gates, so it is asked only about tests on which another stumbles.
            own = next(iter(theirs.values()))
            if any(tests != own or "failed" in tests.values() for tests in theirs.values()) or not own:
                own = self._tests(writer.without(writer.freeze.own))
            passing = [test for test, status in own.items() if status == "passed"]
            failures = {
                subject: [test for test in passing if tests.get(test) != "passed"]
                for subject, tests in theirs.items()
            }
            if total := len({test for test in passing if test not in known}.union(*failures.values())):
                yield author, author, total, []
                yield from ((author, subject, total, failed) for subject, failed in failures.items())

    def _against_others(self, author: str) -> dict[str, dict[str, Status]]:
        writer, mirror = self._candidates[author], self._site.mirror
        entries = {
            change.path: change.after
            for change in mirror.changes(self._site.base, writer.commit)
            if writer.freeze.roles.get(change.path) in ("case", "support", "settings")
        }
        results = {}
        for subject, other in self._candidates.items():
            if subject != author:
                with suppress(SetupFailed):
                    results[subject] = self._tests(
                        mirror.edit(other.without(other.freeze.examining), entries)
                    )
        return results

    def _tests(self, commit: str) -> dict[str, Status]:
        self._left()
        commands = [before.command for before in self._baseline.outcomes if before.tests or before.counts]
        if not commands:
            return {}
        tests: dict[str, Status] = {}
        with self._site.bench(commit) as bench:
            for command in commands:
                tests |= self._in_time(bench.run(command, find_reports=True, seconds=self._left())).tests
        return tests

    def _strength(self, candidate: Candidate) -> Strength:
        hunks = _code_hunks(candidate)
        whole_patch = (
            len(hunks) == sum(len(file.hunks) for file in candidate.files) == len(candidate.files) == 1
        )
        if whole_patch and all(task.kind == "behaviour" for task in self._site.exam.tasks):
            # Undoing it gives the base, where vetting has seen a check fail.
            return Strength(hunks=1, tried=1)
        tried, unnoticed = 0, []
        with suppress(_OutOfTime):
            for file, hunk, noticed in self._undo_each(candidate, hunks) if hunks else ():
                tried += 1
                if not noticed:
                    diff = excerpt(hunk.text, HUNK_CHARACTERS)
                    unnoticed.append(Hunk(path=printable(file.path), line=hunk.first_change, diff=diff))
        return Strength(hunks=len(hunks), tried=tried, unnoticed=unnoticed)

    def _undo_each(
        self, candidate: Candidate, hunks: list[tuple[FileDiff, DiffHunk]]
    ) -> Iterator[tuple[FileDiff, DiffHunk, bool]]:
        self._left()
        exam = self._site.exam
        with self._site.bench(candidate.without(candidate.freeze.own), compile_python=False) as bench:
            bench.add(exam.tests)
            lines = [test.command for test in exam.tests] + [
                line for task in exam.tasks for line in task.criteria
            ]
            suites = {before.command: before for before in self._baseline.outcomes}

            @cache
            def is_sound(line: str) -> bool:
                """A check that fails with nothing undone, as a linter may on our tests, notices nothing."""
                return not self._fails(bench, line, suites.get(line), None)

            for file, hunk in hunks:
                undone = (file.path, hunk.undo(candidate.read(file.path) or b""))
                checks = dict.fromkeys([*lines, *suites])
                failing = (line for line in checks if self._fails(bench, line, suites.get(line), undone))
                yield file, hunk, any(map(is_sound, failing))

    def _fails(
        self, bench: Bench, line: str, before: Outcome | None, undone: tuple[str, bytes] | None
    ) -> bool:
        look = bool(before and before.tests)
        outcome = self._in_time(bench.run(line, find_reports=look, seconds=self._left(), swap=undone))
        if before:
            return bool(rulings.own_problem(before, outcome).problem)
        return bool(rulings.criterion_problem(outcome, runs_tests=False))


def _code_hunks(candidate: Candidate) -> list[tuple[FileDiff, DiffHunk]]:
    """Files take turns, so that a short budget reaches each of them."""
    per_file = [
        [(file, hunk) for hunk in file.hunks if not hunk.only_comments]
        for file in candidate.files
        if candidate.freeze.roles[file.path] == "source"
        and not (file.is_gone or file.is_link)
        and not any(is_one(file.path) for is_one in (is_prose_or_lock, is_manifest, is_ci))
    ]
    return [pair for turn in itertools.zip_longest(*per_file) for pair in turn if pair]
