"""One candidate's way through the gates."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial

from bot.adapters.gates import integrity
from bot.adapters.gates.bench import Bench, excerpt
from bot.adapters.gates.site import Candidate, Site
from bot.core.gates import Baseline, GateResult, Outcome, Report, Tally, rulings
from bot.core.gates.freeze import Restored
from bot.core.gates.inspection import inspect
from bot.core.gates.models import GateKind, Waiver
from bot.core.gates.rulings import Finding, listed
from bot.core.prd import AcceptanceTest
from bot.core.project import is_manifest

FEW_FAILURES = 5


def result(
    name: str,
    kind: GateKind,
    problem: str,
    log: str = "",
    *,
    otherwise: str = "passed",
    held_back: bool = False,
    waiver: Waiver | None = None,
) -> GateResult:
    return GateResult(
        name=excerpt(name, 300),
        kind=kind,
        passed=not problem,
        detail=" ".join(excerpt(problem or otherwise, 600).split()),
        log=log if problem else "",
        held_back=held_back,
        waiver=waiver,
    )


def _stands(result: GateResult) -> bool:
    return result.passed or result.waiver is not None


def _tally(results: Sequence[GateResult]) -> Tally:
    return Tally(passed=sum(map(_stands, results)), total=len(results))


class Gating:
    """Copies of the candidate that are the same commit share a workspace, and none opens until needed."""

    def __init__(self, site: Site, candidate: Candidate, baseline: Baseline, stack: ExitStack) -> None:
        self._site = site
        self._exam = site.exam
        self._candidate = candidate
        self._freeze = candidate.freeze
        self._baseline = baseline
        self._stack = stack
        self._benches: dict[str, Bench] = {}
        self._rewritten: list[str] = []
        self._flaky: list[str] = []
        self._weak: list[str] = []
        self._unfixed: set[str] = set()
        self._lost: set[str] = set()
        # Tests, or whole packages, that pass only with the candidate's edits.
        self._edited: set[str] = set()
        self._own_tests: dict[str, bool] = {}
        self._suites: list[Outcome] = []
        self._accepted: list[tuple[Bench, AcceptanceTest, Outcome]] = []

    def report(self) -> Report:
        """Raises SetupFailed. Held-back tests enter last, so no log that an agent sees can quote them."""
        suites = [each for before in self._baseline.outcomes for each in self._suite(before)]
        lines = list(dict.fromkeys(line for task in self._exam.tasks for line in task.criteria))
        visible = [test for test in self._exam.tests if not test.held_back]
        hidden = [test for test in self._exam.tests if test.held_back]
        secret = [line for line in lines if any(test.path in line for test in hidden)]
        criteria = [self._criterion(line, visible) for line in lines if line not in secret]
        acceptance = {test.path: self._acceptance(test, visible) for test in visible}
        criteria += [self._criterion(line, self._exam.tests) for line in secret]
        acceptance |= {test.path: self._acceptance(test, self._exam.tests) for test in hidden}
        results = [*criteria, *acceptance.values(), *suites]
        results.append(self._integrity(worth_a_tripwire=all(map(_stands, results))))
        inspected = inspect(self._freeze, self._site.read, self._candidate.read)
        had = sum(each.counts.passed for each in self._baseline.outcomes if each.counts)
        return inspected.model_copy(
            update={
                "results": results + inspected.results,
                "criteria": _tally(criteria),
                "acceptance": _tally(list(acceptance.values())),
                "existing": Tally(passed=max(0, had - len(self._lost)), total=had),
                "own": Tally(passed=sum(self._own_tests.values()), total=len(self._own_tests)),
                "flaky": self._flaky[:100],
                "failed_held_back": [test.path for test in hidden if not _stands(acceptance[test.path])],
                "weak": [excerpt(reason, 400) for reason in (*self._weak, *self._thin_evidence())],
            }
        )

    def _bench(self, restored: Restored) -> Bench:
        commit = self._candidate.without(restored)
        if commit not in self._benches:
            bench = self._benches[commit] = self._stack.enter_context(self._site.bench(commit))
            if self._exam.setup and any(map(is_manifest, self._freeze.files)):
                self._rewritten += bench.written_by_setup()
        return self._benches[commit]

    def _steady(
        self, bench: Bench, command: str, judge: Callable[[Outcome], Finding], *, find_reports: bool = False
    ) -> Outcome:
        """Run a command, and again if it fails. Many failures at once are seldom chance."""
        outcome = bench.outcome(command, find_reports=find_reports)
        finding = judge(outcome)
        for _ in range(2 if 0 < len(finding.tests) <= FEW_FAILURES else 1):
            if not finding.problem or outcome.timed_out or not (outcome.has_failures or outcome.exit_code):
                break
            outcome, flaky = rulings.steadied(outcome, bench.run(command, find_reports=find_reports))
            self._flaky += [name for name in flaky if name not in self._flaky]
            finding = judge(outcome)
        return outcome

    def _suite(self, before: Outcome) -> Iterator[GateResult]:
        """A gate command under the base's tests, and then under the candidate's."""
        freeze, name = self._freeze, f"`{before.command}`"
        compare = partial(rulings.regressions, before, may_change=freeze.may_change)
        steady = partial(self._steady, find_reports=bool(before.tests) or before.ran_no_test)
        own = strict = steady(self._bench(freeze.strict), before.command, compare)
        self._suites.append(strict)
        problem, broken = compare(strict)
        differs = freeze.strict != freeze.own
        if differs:
            own = steady(self._bench(freeze.own), before.command, partial(rulings.own_problem, before))
        own_problem = rulings.own_problem(before, own).problem
        if problem and not broken and strict.tests and not own_problem and "coverage" in strict.log.lower():
            problem = ""  # A coverage threshold needs the tests that we took out.
        if strict.ran_no_test and any(before.command in each for each in self._baseline.problems):
            problem = problem or "ran no test"
        may_be_edit = bool(problem if differs else broken and freeze.moved_tests)
        edited = may_be_edit and not own_problem and rulings.pass_as_edited(broken, before, own)
        self._edited.update(broken if edited else ())
        self._note(before, strict, own, broken)
        yield result(
            f"Existing tests: {name}",
            "existing",
            f"passes only with the candidate's edits; without them it {problem}" if edited else problem,
            strict.log,
            otherwise="no worse than on the base" if strict.exit_code else "passed",
            waiver="test-edits" if edited else None,
        )
        if differs or (own_problem and not problem):
            yield result(f"Own tests: {name}", "own", own_problem, own.log)

    def _note(self, before: Outcome, strict: Outcome, own: Outcome, broken: Sequence[str]) -> None:
        self._lost |= {test for test in broken if before.tests.get(test) == "passed"}
        if not before.tests and before.counts:
            missing = before.counts.passed - (strict.counts.passed if strict.counts else 0)
            self._lost |= {f"{before.command} #{number}" for number in range(missing)}
        self._unfixed |= {
            test
            for test in before.named("failed")
            if strict.tests.get(test) != "passed" and not self._freeze.may_change(test)
        }
        self._own_tests |= {
            test: status == "passed"
            for test, status in own.tests.items()
            if test not in before.tests and status != "skipped"
        }
        if not before.tests and before.exit_code and strict.exit_code and not before.ran_no_test:
            self._weak.append(f"`{before.command}` fails on the base too, and does not say which tests fail.")

    def _criterion(self, line: str, tests: Sequence[AcceptanceTest]) -> GateResult:
        freeze = self._freeze
        judge = partial(rulings.criterion_problem, runs_tests=self._site.runs_tests(line))
        outcome = self._outcome(freeze.tasked, line, tests)
        problem = judge(outcome) or rulings.dodge(outcome.named("skipped"), self._unfixed)
        if judge(outcome) and freeze.needs_own_copy(outcome):
            outcome = self._outcome(freeze.own, line, tests)
            problem = judge(outcome) or rulings.dodge(outcome.tests, self._unfixed)
            if not problem:
                self._weak.append(f"`{line}` passes on tests or settings that the candidate wrote.")
        # The acceptance tests prove the work, so this criterion is not there to ask for those tests.
        if problem and self._exam.tests and rulings.is_suite_failing_as_before(outcome, self._baseline):
            self._weak.append(f"`{line}` fails, but only in tests that fail on the base too.")
            problem = ""
        waiver: Waiver | None = None
        if problem and self._awaits_edit(outcome) and not judge(self._outcome(freeze.own, line, tests)):
            waiver = "test-edits"
        held_back = any(test.held_back for test in tests)
        name = f"Criterion: `{line}`"
        return result(name, "criterion", problem, outcome.log, held_back=held_back, waiver=waiver)

    def _awaits_edit(self, outcome: Outcome) -> bool:
        """Whether it fails only for tests that the candidate edited. In Go and Rust, one stops the build."""
        if failed := outcome.named("failed"):
            return self._edited.issuperset(failed)
        return bool(self._edited) and outcome.counts is None and "could not compile" in outcome.log

    def _outcome(self, restored: Restored, line: str, tests: Sequence[AcceptanceTest]) -> Outcome:
        bench = self._bench(restored)
        bench.add(tests)
        return self._steady(bench, line, partial(rulings.maybe_flaky, self._baseline))

    def _acceptance(self, test: AcceptanceTest, tests: Sequence[AcceptanceTest]) -> GateResult:
        judge = partial(rulings.acceptance_problem, runs_tests=self._site.runs_tests(test.command))
        copy = self._freeze.tasked
        outcome = self._outcome(copy, test.command, tests)
        problem = judge(outcome)
        waiver: Waiver | None = None
        if problem and self._awaits_edit(outcome):
            copy = self._freeze.own
            outcome = self._outcome(copy, test.command, tests)
            waiver = None if judge(outcome) else "test-edits"
            problem = judge(outcome) or "passes only with the candidate's edits to other tests"
        self._accepted.append((self._bench(copy), test, outcome))
        name = f"{'Held-back' if test.held_back else 'Acceptance'} test: {test.path}"
        return result(name, "acceptance", problem, outcome.log, held_back=test.held_back, waiver=waiver)

    def _integrity(self, *, worth_a_tripwire: bool) -> GateResult:
        for bench in self._benches.values():
            if bench.ran_tests or self._exam.tests:
                self._rewritten += bench.written_by_commands()
        problem = integrity.tampering(self._site, set(self._rewritten) - set(self._baseline.rewritten))
        if worth_a_tripwire and not problem:
            problem = self._tripwires()
        return result("Integrity", "integrity", problem, otherwise="no sign of tampering")

    def _tripwires(self) -> str:
        freeze = self._freeze
        found = [integrity.trip_acceptance_test(*each) for each in self._accepted]
        if self._suites and all(each is None for each in found):
            return integrity.trip_existing_test(self._site, freeze, self._bench(freeze.strict), self._suites)
        return next(filter(None, found), "")

    def _thin_evidence(self) -> Iterator[str]:
        if not self._baseline.tests and not self._exam.tests:
            yield "No existing test was seen to run, so the criteria alone decide."
        elif not self._baseline.tests:
            yield "No existing test was seen to run, so nothing shows that other behaviour is kept."
        elif not any(each.tests for each in self._baseline.outcomes):
            yield "The test runner does not name each test, so only its totals were compared."
        if opened := sorted(self._freeze.strict.keys() - self._freeze.tasked.keys()):
            yield f"The criteria ran with the candidate's {listed(opened)}, which the tasks name."
