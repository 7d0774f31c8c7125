"""What the judge is shown and asked. It never learns which arm wrote what."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from pydantic import Field

import prompts
from bot.adapters.gates import Examiner
from bot.adapters.model import repo_tools
from bot.core import verdict as verdicts
from bot.core.base import Frozen
from bot.core.gates import CrossExamination
from bot.core.prd import AcceptanceTest, is_safe_test_path
from bot.core.verdict import Comparison, Review, Verdict
from bot.pipeline import lessons
from bot.pipeline.briefing import architecture, line_count
from bot.pipeline.context import RunContext

DIFF_PAGE = 40_000
MAX_SEPARATING_TESTS = 3
T = TypeVar("T")


class SeparatingTests(Frozen):
    tests: list[AcceptanceTest] = Field(description="Empty if the two cannot differ in behaviour.")


class Bench:
    def __init__(self, ctx: RunContext, base: str, examiner: Examiner, cross: CrossExamination) -> None:
        self._ctx, self._base, self._examiner, self._cross = ctx, base, examiner, cross
        self._work, rules = ctx.run.work, ctx.run.pinned
        self._model = rules.config.judge_model or rules.model
        self._commits = {each.id: ctx.stack(base, [each.id]) for each in self._work.passers}
        self._diffs = {
            attempt: ctx.mirror.diff(base, commit, "--find-renames", "--unified=8").decode(errors="replace")
            for attempt, commit in self._commits.items()
        }
        old_code = [line for diff in self._diffs.values() for line in diff.split("\n") if line[:1] in " -"]
        words = [
            word for arm in rules.arms for word in (arm.name, arm.strategy, arm.agent, arm.model) if word
        ]
        task = ctx.run.request.model_dump_json() + ctx.run.exam(self._work).model_dump_json()
        self._names = verdicts.telltale_names(set(words) - {"built-in"}, "\n".join([task, *old_code]))
        # How the judge's own tests fared against each candidate.
        self.separating: dict[int, str] = {}
        self._shared = self._background() if self._model else {}

    def flags(self, attempt: int) -> list[str]:
        return verdicts.flags(self._diffs[attempt], self._names)

    def verdict(self) -> Verdict:
        ids = list(self._commits)
        if self._model is None:
            return Verdict(result="winner" if len(ids) == 1 else "tie", winner=ids[0], basis="gates")
        distinct = sorted({self._commits[each]: each for each in reversed(ids)}.values(), key=ids.index)
        verdict = verdicts.knockout(distinct, self._compare, self._review)
        rejected = {self._commits[each] for each in verdict.rejected}
        twins = [
            each for each in ids if verdict.winner and self._commits[each] == self._commits[verdict.winner]
        ]
        changes: dict[str, object] = {
            "reasoning": verdicts.checked_citations(verdict.reasoning, self._cited_line_exists),
            "rejected": [each for each in ids if self._commits[each] in rejected],
        }
        if len(twins) > 1:
            changes |= {"result": "tie", "basis": "equal" if len(distinct) == 1 else verdict.basis}
        return verdict.model_copy(update=changes)

    def _cited_line_exists(self, path: str, line: int) -> bool:
        changed = {file for each in self._work.passers if each.report for file in each.report.files}
        paths = {
            path,
            path.removeprefix("a/").removeprefix("b/"),
            *(f for f in changed if f.endswith(f"/{path}")),
        }
        commits = [*self._commits.values(), self._base]
        return any(0 < line <= (line_count(self._ctx.mirror, c, p) or 0) for c in commits for p in paths)

    def _review(self, attempt: int) -> Verdict:
        return verdicts.of_review(attempt, self._ask("judge/review", Review, attempt))

    def _compare(self, smaller: int, larger: int) -> Verdict:
        verdict = self._in_both_orders(smaller, larger)
        if verdict.result == "tie" and self._separate(smaller, larger):
            verdict = self._in_both_orders(smaller, larger)
        return verdict

    def _in_both_orders(self, smaller: int, larger: int) -> Verdict:
        with ThreadPoolExecutor() as pool:
            orders = [(smaller, larger), (larger, smaller)]
            forward, backward = pool.map(lambda pair: self._ask("judge/compare", Comparison, *pair), orders)
        return verdicts.of_both_orders(smaller, larger, forward, backward)

    def _separate(self, *pair: int) -> bool:
        """Whether the judge could write tests on which the two differ."""
        written = self._ask("judge/separate", SeparatingTests, *pair).tests
        tests = [test for test in written if is_safe_test_path(test.path)][:MAX_SEPARATING_TESTS]
        if not tests:
            return False
        results = self._examiner.run_tests({str(each): self._ctx.patch(each) for each in pair}, tests)
        for attempt in pair:
            self.separating[attempt] = prompts.render(
                "judge/separated", results=zip(tests, results[str(attempt)], strict=True)
            )
        first, second = ([result.passed for result in results[str(each)]] for each in pair)
        return first != second

    def _background(self) -> dict[str, object]:
        ctx = self._ctx
        files = [file for each in self._work.passers if each.report for file in each.report.files]
        exam = ctx.run.exam(self._work)
        return {
            "work": self._work,
            "exam": exam,
            "architecture": architecture(ctx, files),
            "lessons": lessons.for_judge(ctx, files),
        }

    def _ask(self, template: str, output: type[T], *attempts: int) -> T:
        by_letter = dict(zip("AB", attempts, strict=False))

        @cache
        def diff(attempt: int) -> str:
            return self._ctx.services.redact(self._names.sub(verdicts.HIDDEN, self._diffs[attempt]))

        def read_diff(candidate: str, page: int) -> str:
            """Read a page of candidate A's or B's diff. The prompt shows page 1."""
            if candidate not in by_letter:
                return f"The candidates are {', '.join(by_letter)}."
            return (
                diff(by_letter[candidate])[(max(page, 1) - 1) * DIFF_PAGE :][:DIFF_PAGE]
                or "There is no such page."
            )

        candidates = {
            letter: {
                "diff": diff(attempt)[:DIFF_PAGE],
                "pages": len(diff(attempt)) // DIFF_PAGE + 1,
                "evidence": self._names.sub(verdicts.HIDDEN, self._evidence(attempt, attempts)),
            }
            for letter, attempt in by_letter.items()
        }
        tools = [*repo_tools(self._ctx.mirror, self._base), read_diff]
        values = {**self._shared, "candidates": candidates}
        return self._ctx.ask(template, output, values, model=self._model, tools=tools, max_turns=12).value

    def _evidence(self, attempt: int, compared: tuple[int, ...]) -> str:
        cross, key = self._cross, str(attempt)
        rival = next((str(each) for each in compared if each != attempt), "")
        return prompts.render(
            "judge/evidence",
            report=self._work.attempt(attempt).report,
            on_rivals_tests=cross.matrix.get(rival, {}).get(key),
            failed_rivals_tests=cross.failed.get(rival, {}).get(key, []),
            strength=cross.strength.get(key),
            separating=self.separating.get(attempt, ""),
            flags=self.flags(attempt),
        )
