"""Find out why CI fails on our pull request, and mend it if the fault is ours."""

from typing import Literal, NamedTuple

from pydantic import Field

import prompts
from bot.core.base import Frozen
from bot.core.errors import OverBudget
from bot.core.markdown import visible_text, without_invisible
from bot.core.run import Fix
from bot.pipeline import flow
from bot.pipeline.context import RunContext
from bot.pipeline.transaction import Change, Commit, nothing
from bot.render import pull

MAX_REPAIRS = 2
MAX_CHECKS = 5
LOG_BYTES = 12_000
FAILED = ("failure", "timed_out", "error")


class Diagnosis(Frozen):
    explanation: str = Field(description="One or two sentences that quote the telling line.")
    cause: Literal["this-change", "broken-base", "flake", "not-code"]


class Failure(NamedTuple):
    name: str
    details: str


def perform(ctx: RunContext, head: str) -> Commit:
    run, shipment = ctx.run, ctx.run.shipment
    if run.state != "in-review" or shipment is None or shipment.head != head:
        return nothing
    failures = [each for each in _failures(ctx, head) if f"{head}:{each.name}" not in shipment.examined]
    if not failures or ctx.github.branches.head(run.branch) != head:
        return nothing
    on_base = {each.name for each in _failures(ctx, shipment.parent, with_logs=False)}
    ours = [each for each in failures if each.name not in on_base][:MAX_CHECKS]
    if not ours:
        diagnosis = Diagnosis(cause="broken-base", explanation="The same checks fail on the base commit.")
    elif shipment.repairs >= MAX_REPAIRS:
        diagnosis = None
    else:
        diff = ctx.mirror.diff(ctx.fetch(shipment.parent), ctx.fetch(head), "--stat", "--patch")
        try:
            diagnosis = ctx.ask(
                "diagnose", Diagnosis, {"failures": ours, "diff": diff[:40_000].decode(errors="replace")}
            ).value
        except OverBudget:
            diagnosis = None

    def commit(change: Change) -> None:
        shipment = change.run.shipment
        if change.run.state != "in-review" or shipment is None or shipment.head != head:
            return
        shipment.examined += [f"{head}:{each.name}" for each in failures]
        names = [each.name for each in ours or failures]
        if diagnosis and diagnosis.cause == "this-change":
            shipment.repairs += 1
            task = prompts.render("fix_ci", failures=ours, explanation=diagnosis.explanation)
            flow.start_fix(change, Fix(cause=f"Repair {', '.join(names)}"), head, task)
        elif diagnosis:
            change.say(pull.not_repairing(change.run, names, diagnosis.cause, diagnosis.explanation))
        else:
            change.say(
                pull.not_repairing(change.run, names, "cap" if shipment.repairs >= MAX_REPAIRS else "budget")
            )

    return commit


def _failures(ctx: RunContext, commit: str, *, with_logs: bool = True) -> list[Failure]:
    checks, ours = ctx.github.checks, ctx.services.github.identity().id
    failures = [
        Failure(each.context, each.description) for each in checks.statuses(commit) if each.state in FAILED
    ]
    for check in checks.runs(commit):
        if check.conclusion in FAILED and check.app_id != ours:
            parts = [check.title, visible_text(check.summary or "")]
            if with_logs and len(failures) < MAX_CHECKS:
                parts += [
                    f"{note.path}:{note.start_line}: {note.message}"
                    for note in checks.annotations(check)[:30]
                ]
                parts.append(checks.log(check, LOG_BYTES))
            failures.append(Failure(check.name, "\n".join(filter(None, parts))[-2 * LOG_BYTES :]))
    return [Failure(*map(without_invisible, each)) for each in failures]
