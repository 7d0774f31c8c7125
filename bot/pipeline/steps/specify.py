"""Write the PRD, or take the supplied one, and prove on the base that its criteria can fail."""

from bot.adapters.store import outcomes, spend
from bot.core.errors import BadInput
from bot.core.formats.prd import prd_problems
from bot.core.prd import Prd, Unit
from bot.core.routing import summarise
from bot.core.units import units_of
from bot.pipeline import flow, paperwork
from bot.pipeline.briefing import architecture, refuse_pointers
from bot.pipeline.context import RunContext
from bot.pipeline.transaction import Change, Commit
from bot.render import asks

MAX_DRAFTS = 3


def perform(ctx: RunContext) -> Commit:
    run = ctx.run
    if run.supplied:
        prd = run.prd
        plan, problems = _vetted(ctx, prd, run.plan)
        if problems:
            raise BadInput("the supplied criteria cannot tell a fix from no fix:\n" + "\n".join(problems))
    else:
        prd, plan, problems = _written(ctx)
        if problems:
            return lambda change: change.fail(asks.unverifiable(problems))

    def commit(change: Change) -> None:
        run = change.run
        run.prd, run.plan = prd, plan
        change.file_records(paperwork.prd(run))
        if run.pinned.config.approval == "auto" or not run.issue:
            flow.approve(change)
        else:
            record = summarise(outcomes.recent(change.connection, run.repo))
            change.ask("needs-approval", asks.approval(run, spend.bill(change.connection, run.id), record))

    return commit


def _written(ctx: RunContext) -> tuple[Prd, list[Unit], list[str]]:
    assert ctx.run.design
    values: dict[str, object] = {
        "architecture": architecture(ctx, ctx.run.design.files),
        "draft": ctx.run.prd,
        "problems": [],
    }
    for number in range(MAX_DRAFTS):
        prd = ctx.ask("prd", Prd, {**values, "number": number + 1}, tools=ctx.tools).value
        plan, problems = _vetted(ctx, prd, [])
        if not problems:
            break
        values |= {"draft": prd, "problems": problems}
    return prd, plan, problems


def _vetted(ctx: RunContext, prd: Prd | None, plan: list[Unit]) -> tuple[list[Unit], list[str]]:
    base = ctx.fetch(ctx.run.pinned.commit)
    if prd is not None:
        if problems := prd_problems(prd):
            return [], problems
        plan = units_of(prd, ctx.mirror.files(base) if any(task.files for task in prd.tasks) else None)
    refuse_pointers(ctx.run.pinned, [file for unit in plan for task in unit.tasks for file in task.files])
    checked = plan if prd else [_with_checked_tasks(unit) for unit in plan]
    exam = ctx.run.model_copy(update={"prd": prd, "plan": checked}).exam()
    return plan, ctx.examiner(base, exam).vet()


def _with_checked_tasks(unit: Unit) -> Unit:
    """People write steps that check nothing. It is enough that their batch has a check."""
    return unit.model_copy(update={"tasks": [task for task in unit.tasks if task.criteria] or unit.tasks})
