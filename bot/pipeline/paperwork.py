"""A run's records, as files by path."""

import json
import re
from collections.abc import Callable

from bot.adapters.store import runs
from bot.core.formats.prd import write_prd
from bot.core.formats.research import write_research
from bot.core.run import Attempt, Run, Work
from bot.pipeline.context import RunContext
from bot.render import gates, records
from bot.render.links import on_branch, patch_path, paths
from bot.render.text import block, code, inline, prose

Files = dict[str, str]
_ADDED_LINES = re.compile(r"(?:^\+.*\n)++", re.MULTILINE)


def design(run: Run) -> Files:
    assert run.design
    guidance = (
        [f"## Guidance from maintainers\n\n{prose(chr(10).join(run.guidance))}"] if run.guidance else []
    )
    return {
        paths(run).design: "\n\n".join([f"# {inline(run.design.title)}", prose(run.design.text()), *guidance])
        + "\n"
    }


def research(run: Run) -> Files:
    at = paths(run)
    return {
        at.research: records.research_report(run.findings),
        at.research_json: write_research(run.findings),
    }


def roadmap(run: Run) -> Files:
    assert run.roadmap
    return {records.roadmap_path(run.roadmap): records.roadmap_page(run.roadmap, run.started)}


def prd(run: Run) -> Files:
    at, title, files = paths(run), run.request.title, {}
    if run.prd:
        # Records can end up where a later agent reads them.
        shown = run.prd.model_copy(update={"tests": [test for test in run.prd.tests if not test.held_back]})
        files = {at.prd: records.prd_page(title, run.prd), at.prd_json: write_prd(shown)}
    if len(run.plan) > 1:
        files[at.plan] = records.plan_page(title, run.plan, run.findings, at)
    return files


def patch(attempt: Attempt, content: bytes, redact: Callable[[str], str]) -> dict[str, bytes]:
    """It must still apply, so it keeps its bytes, and the lines that the repository has already."""
    text = _ADDED_LINES.sub(lambda added: redact(added[0]), content.decode("latin-1"))
    return {patch_path(attempt): text.encode("latin-1")} if content else {}


def _judged(work: Work) -> dict[str, object]:
    assert work.verdict
    return {
        "work_unit": work.unit.title,
        "batch_type": work.unit.type,
        "winner": work.attempt(work.verdict.winner).arm if work.verdict.winner else None,
        "confidence": work.verdict.confidence,
        "reasoning": work.verdict.reasoning,
        "judge_output": work.verdict.model_dump(),
        "candidates": [
            {"attempt": each.id, "arm": each.arm, "passed": each.passed} for each in work.attempts
        ],
    }


def verdict(run: Run) -> Files:
    """The latest verdict, with those of earlier units under `earlier`."""
    *earlier, latest = [_judged(work) for work in run.works if work.verdict]
    document = {"timestamp": run.started.isoformat(), **latest, "earlier": earlier}
    return {paths(run).verdict_json: json.dumps(document, indent=2) + "\n"}


def verification(run: Run) -> Files:
    assert run.proposal
    report = run.proposal.report
    parts = [
        f"# Verification: {inline(run.request.title)}",
        f"{gates.headline(report)}, on top of {code(run.proposal.parent)}.",
        gates.summary(report, run.proposal.warning),
        *(f"Override: {inline(each)}" for each in run.overrides),
        *(f"## {inline(each.name)}\n\n{block(each.log)}" for each in report.results if each.log),
    ]
    return {paths(run).verification: "\n\n".join(parts) + "\n"}


def kept(ctx: RunContext) -> dict[str, bytes]:
    with ctx.database.read() as connection:
        return runs.artifacts_under(connection, ctx.run.id, "records/")


def proposed_commit(ctx: RunContext) -> str:
    """The gated change, with the records if the repository wants them in the pull request."""
    run = ctx.run
    assert run.proposal
    tip = ctx.mirror.apply(ctx.fetch(run.proposal.parent), ctx.artifact("proposal.patch"))
    return ctx.mirror.edit(tip, {path: text for path, text in kept(ctx).items() if not on_branch(run, path)})
