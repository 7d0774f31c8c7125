"""Takes down what a verdict and its rounds teach. It asks no model, so the run never waits for it."""

import time
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import prompts
from bot.adapters.store import lessons as store
from bot.core.lessons.learned import MAX_ADVICE, MAX_TITLE, Sighting, Source
from bot.core.lessons.questions import tidy
from bot.core.run import Attempt, Run
from bot.core.verdict import Takeaway, Verdict
from bot.pipeline.context import RunContext
from bot.pipeline.transaction import Transaction

TAKEAWAYS_PER_ATTEMPT = 2
NOTE_CHARACTERS = 4000
MAX_CITED_CHARACTERS = 200


def sighting_in(run: Run, source: Source, **facts: Any) -> Sighting:
    unit = f"#{run.issue}" if run.issue else tidy(run.request.title, MAX_TITLE)
    return Sighting(source=source, unit=unit, issue=run.issue, run=run.id, at=time.time(), **facts)


def of_verdict(
    ctx: RunContext, base: str, verdict: Verdict | None, flagged: Collection[int]
) -> list[Sighting]:
    """A `flagged` candidate has tried to sway the judge, so it teaches nothing."""
    assessments = verdict.assessments if verdict else {}
    takeaways = [
        _cited(ctx, base, attempt, takeaway)
        for attempt, assessment in assessments.items()
        for takeaway in assessment.lessons[:TAKEAWAYS_PER_ATTEMPT]
        if tidy(takeaway.title, MAX_TITLE)
    ]
    fixes = [each for passer in ctx.run.work.passers for each in _fixed(ctx, base, passer)]
    return [each for each in [*takeaways, *fixes] if each.attempt not in flagged]


def _cited(ctx: RunContext, base: str, attempt: int, takeaway: Takeaway) -> Sighting:
    """A citation that the candidate does not bear out is left off."""
    path = takeaway.file.strip().removeprefix("./")
    content = ctx.mirror.read(ctx.stack(base, [attempt]), path) if path and path.isprintable() else None
    lines = (content or b"").split(b"\n")
    line = takeaway.line if content and 0 < takeaway.line <= len(lines) else 0
    code = lines[line - 1].decode(errors="replace").strip()[:MAX_CITED_CHARACTERS] if line else ""
    sighting = sighting_in(
        ctx.run,
        "verdict",
        attempt=attempt,
        title=tidy(ctx.services.redact(takeaway.title), MAX_TITLE),
        advice=tidy(ctx.services.redact(takeaway.advice), MAX_ADVICE),
        file="" if content is None else path,
        line=line,
        code=code if ctx.services.redact(code) == code and "\ufffd" not in code else "",
    )
    if not sighting.file:
        return sighting
    pinned = ctx.mirror.read(ctx.fetch(ctx.run.pinned.commit), path)
    return sighting.model_copy(update={"seen": sighting.found_in(pinned)})


def _fixed(ctx: RunContext, base: str, passer: Attempt) -> Iterator[Sighting]:
    """The arm's last failure of the gates, and what it changed to pass them."""
    earlier = [each for each in ctx.run.work.attempts if each.arm == passer.arm and each.round < passer.round]
    for failed in earlier[-1:]:
        report = failed.report
        if report and report.files and not (failed.passed or failed.excused):
            before, after = (ctx.stack(base, [each.id]) for each in (failed, passer))
            diff = ctx.mirror.diff(before, after, "--unified=3").decode(errors="replace")
            failures, diff = (
                ctx.services.redact(text)[:NOTE_CHARACTERS] for text in (report.feedback(), diff)
            )
            changed = ctx.mirror.changes(before, after)
            if path := next((each.path for each in changed if each.after and each.path.isprintable()), ""):
                note = prompts.render("lessons/fixed", failures=failures, diff=diff)
                yield sighting_in(ctx.run, "gate", attempt=passer.id, note=note, file=path)


def record(
    transaction: Transaction, repo: str, sightings: Iterable[Sighting], run: Run | None = None
) -> None:
    """With `run`, the job that follows goes by that run's rules. `mab run` does that work itself."""
    recorded = [store.record(transaction.connection, repo, each) for each in sightings]
    if recorded and (run is None or run.issue):
        transaction.learn(repo, run.id if run else None)
