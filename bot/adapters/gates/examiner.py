"""Everything that the pipeline asks of the gates."""

import re
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack

from bot.adapters.gates.bench import Bench, excerpt
from bot.adapters.gates.cross_examination import CrossExaminer
from bot.adapters.gates.gating import Gating, result
from bot.adapters.gates.site import Candidate, Site
from bot.adapters.git import Mirror, PatchRejected
from bot.adapters.sandbox import Sandboxes, SetupFailed, Workspace
from bot.core.errors import Fault, Refused
from bot.core.gates import Baseline, CrossExamination, Exam, GateResult, Report, rulings, vetting
from bot.core.gates.inspection import inspect
from bot.core.gates.paths import is_case
from bot.core.prd import AcceptanceTest, is_safe_test_path

_OUTAGE = re.compile(
    r"Connection (reset|refused|aborted)|Temporary failure in name|Read timed out|ETIMEDOUT|ECONNRESET"
    r"|EAI_AGAIN|50[234] (Bad Gateway|Service Unavailable|Gateway Time)|No space left on device"
)


class Examiner:
    """`base` is the unit's base. `pinned` is the trusted commit under it, whose set-up is cached."""

    def __init__(
        self,
        sandboxes: Sandboxes,
        mirror: Mirror,
        base: str,
        exam: Exam,
        *,
        pinned: str | None = None,
        stop: threading.Event | None = None,
    ) -> None:
        self._site = Site(sandboxes, mirror, base, exam, pinned or base, stop)
        self._exam = exam

    def baseline(self) -> Baseline:
        """The gate commands on the base. Raises SetupFailed."""
        site = self._site
        if not self._exam.gate:
            return Baseline()
        with site.bench(site.base) as bench:
            outcomes = [bench.run(command, find_reports=True) for command in self._exam.gate]
            written = bench.written_by_commands() if bench.ran_tests else []
        # One command may well find nothing where another runs the tests.
        unrun = any(each.ran_no_test for each in outcomes) and not Baseline(outcomes=outcomes).tests
        unrun = unrun and any(map(is_case, site.files))
        problems = [
            f"The gate command `{each.command}` {problem}."
            for each in outcomes
            if (problem := rulings.baseline_problem(each, has_test_files=unrun))
        ]
        rewritten = [path for path in written if "__pycache__/" not in path and site.role(path) != "source"]
        return Baseline(outcomes=outcomes, rewritten=rewritten, problems=problems)

    def vet(self) -> list[str]:
        """What is wrong with the criteria and acceptance tests. Raises SetupFailed."""
        site, exam = self._site, self._exam
        existing = [test.path for test in exam.tests if test.path in site.files]
        problems = vetting.written_problems(exam, existing)
        if not problems:
            with site.bench(site.base) as bench:
                try:
                    bench.add(exam.tests)
                except Refused as error:
                    return [f"An acceptance test needs another path: {error}"]
                criteria = {line: bench.outcome(line) for task in exam.tasks for line in task.criteria}
                tests = {test.path: bench.outcome(test.command) for test in exam.tests}
            problems = vetting.run_problems(exam, criteria, tests, site.files if tests else ())
        return [excerpt(problem, 1000) for problem in problems]

    def tasks_met_on_base(self) -> set[str]:
        """The tasks whose criteria and acceptance tests all pass with no patch."""
        exam = self._exam
        with self._site.bench(self._site.base) as bench:
            try:
                bench.add(exam.tests)
            except Refused:
                return set()
            checks = [(task.id, line) for task in exam.tasks for line in task.criteria]
            checks += [(test.task, test.command) for test in exam.tests]
            unmet = {task for task, line in checks if not vetting.passes(bench.outcome(line))}
        return {task for task, _ in checks} - unmet

    def gate(self, patch: bytes, baseline: Baseline, extra: Sequence[GateResult] = ()) -> Report:
        """Examine the base plus `patch`. Raises Fault when the failure is ours."""
        try:
            candidate = Candidate(self._site, patch)
        except PatchRejected as error:
            return Report(results=[result("Patch", "patch", "does not apply", excerpt(str(error)))])
        if not candidate.files:
            return Report(results=[result("Patch", "patch", "changes nothing")])
        try:
            with ExitStack() as stack:
                report = Gating(self._site, candidate, baseline, stack).report()
            return report.model_copy(update={"results": [*report.results, *extra]})
        except SetupFailed as error:
            self.raise_unless_own_doing(error)
            failure = result(
                "Set-up", "setup", f"`{error.command}` fails with this patch", excerpt(str(error))
            )
        except Refused as error:
            failure = result("Patch", "patch", f"is in the way of an acceptance test: {error}")
        report = inspect(candidate.freeze, self._site.read, candidate.read)
        return report.model_copy(update={"results": [failure, *report.results, *extra]})

    def raise_unless_own_doing(self, error: SetupFailed) -> None:
        if _OUTAGE.search(error.log) and not error.refused_hosts:
            raise Fault(excerpt(str(error))) from error
        try:
            with self._site.bench(self._site.base):
                return
        except SetupFailed as on_base:
            raise Fault(f"Set-up fails on the base too. {excerpt(str(on_base))}") from on_base

    def visible_failures(self, workspace: Workspace) -> str:
        """The criteria and visible acceptance tests in an agent's own workspace; empty when all pass."""
        bench, exam = Bench(workspace, self._exam.seconds), self._exam
        hidden = [test.path for test in exam.tests if test.held_back]
        lines = [line for task in exam.tasks for line in task.criteria]
        visible = [test.command for test in exam.tests if not test.held_back]
        failures = []
        for line in dict.fromkeys(lines + visible):
            if any(path in line for path in hidden):
                continue
            outcome = bench.run(line)
            judge = rulings.acceptance_problem if line in visible else rulings.criterion_problem
            if problem := judge(outcome, runs_tests=self._site.runs_tests(line)):
                failures.append(f"`{line}`: {problem}\n{excerpt(outcome.log, 2000)}".strip())
        return "\n\n".join(failures)

    def cross_examine(
        self, patches: Mapping[str, bytes], baseline: Baseline, seconds: float
    ) -> CrossExamination:
        """`patches` have passed the gates of a vetted exam."""
        candidates = {name: Candidate(self._site, patch) for name, patch in patches.items()}
        return CrossExaminer(self._site, candidates, baseline).examine(seconds)

    def run_tests(
        self, patches: Mapping[str, bytes], tests: Sequence[AcceptanceTest]
    ) -> dict[str, list[GateResult]]:
        """The judge's tests against each candidate: one result for each test, in order, named by its path."""
        results = {}
        for name, patch in patches.items() if tests else ():
            candidate = Candidate(self._site, patch)
            with self._site.bench(candidate.without(candidate.freeze.tasked)) as bench:
                results[name] = [self._run_test(bench, test) for test in tests]
        return results

    def _run_test(self, bench: Bench, test: AcceptanceTest) -> GateResult:
        if not is_safe_test_path(test.path) or test.path in self._site.files:
            return result(test.path, "acceptance", "was not run: it needs a new path inside the repository")
        try:
            bench.add([test])
        except Refused as error:
            return result(test.path, "acceptance", f"was not run: {error}")
        outcome = bench.run(test.command)
        problem = rulings.acceptance_problem(outcome, runs_tests=self._site.runs_tests(test.command))
        return result(test.path, "acceptance", problem, outcome.log)
