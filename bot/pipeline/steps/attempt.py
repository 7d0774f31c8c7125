"""One arm's try at one unit, in a throwaway clone."""

import time
from contextlib import AbstractContextManager, ExitStack, suppress

import prompts
from bot.adapters import agents
from bot.adapters.git import PatchRejected
from bot.adapters.sandbox import SetupFailed, Workspace
from bot.adapters.store import spend
from bot.adapters.store.database import DatabaseDown
from bot.adapters.store.spend import Cap
from bot.core.errors import Fault, Refused
from bot.core.run import Attempt
from bot.pipeline import paperwork
from bot.pipeline.context import RunContext
from bot.pipeline.transaction import Change, Commit

# The rest of a run's budget is for its research and its judge.
ATTEMPTS_SHARE = 0.8
TRIES_WITH_NO_PROVIDER = 3
LIVE_SECONDS = 2
LIVE_CHARACTERS = 100_000


class LiveTranscript:
    """Stores the tail of a transcript now and then, for the dashboard and the terminal."""

    def __init__(self, ctx: RunContext, arm: str) -> None:
        self._ctx, self._name, self._text, self._saved = ctx, f"live/{arm}", "", 0.0

    def add(self, line: str) -> None:
        self._text = f"{self._text}{line}\n"[-LIVE_CHARACTERS:]
        if time.monotonic() - self._saved > LIVE_SECONDS:
            self._saved = time.monotonic()
            with suppress(DatabaseDown):
                self._ctx.keep(self._name, self._ctx.services.redact(self._text).encode(errors="replace"))


def perform(ctx: RunContext, arm: str, rivals: int, previous: int | None = None) -> Commit:
    run, work, rules, step = ctx.run, ctx.run.work, ctx.run.pinned, ctx.step
    budget, chosen, exam = rules.config.budget, rules.arm(arm), run.exam(work)
    base = ctx.base_of(work)
    visible = {test.path: test.content.encode() for test in exam.tests if not test.held_back}
    meter = ctx.meter(
        Cap("attempt", step.lease, budget.attempt_usd or ATTEMPTS_SHARE * run.cap_usd / rivals), arm=arm
    )
    with ctx.database.write() as connection:
        spend.write_off(connection, run.id, step.id)
    brief, examiner = ctx.artifact(f"brief/{len(run.works)}").decode(), ctx.examiner(base, exam)

    with ExitStack() as stack:
        workspace = None
        if previous:
            # If the earlier work broke set-up, the arm starts afresh.
            try:
                with suppress(PatchRejected):
                    start = ctx.mirror.edit(ctx.mirror.apply(base, ctx.patch(previous)), visible)
                    workspace = stack.enter_context(_open(ctx, start))
            except SetupFailed as error:
                examiner.raise_unless_own_doing(error)
            brief += prompts.render("next_round", attempt=work.attempt(previous), kept=workspace is not None)
        if workspace is None:
            start = ctx.mirror.edit(base, visible)
            workspace = stack.enter_context(_open(ctx, start))
        clone, began = workspace, time.monotonic()
        result = agents.attempt(
            chosen,
            brief,
            clone,
            model=rules.model_of(chosen),
            check=lambda: examiner.visible_failures(clone),
            meter=meter,
            seconds=budget.attempt_minutes * 60,
            turns=budget.attempt_turns,
            stop=ctx.stop,
            progress=LiveTranscript(ctx, arm).add,
        )
        seconds, ending, reason = time.monotonic() - began, str(result.ending), result.reason
        try:
            patch = clone.patch()
            if start != base:
                # The acceptance tests are ours, not the agent's work.
                done = ctx.mirror.edit(ctx.mirror.apply(start, patch), dict.fromkeys(visible))
                patch = ctx.mirror.diff(base, done)
        except Refused as error:
            patch, ending, reason = b"", "limit", str(error)

    if ending == "provider_fault" and not patch and step.tries < TRIES_WITH_NO_PROVIDER:
        raise Fault(reason)
    run_is_broke = ending == "out_of_money" and meter.refusal is not None and meter.refusal.scope != "attempt"

    def commit(change: Change) -> None:
        attempt = Attempt(
            id=step.id,
            arm=arm,
            version=agents.fingerprint(chosen, rules.model_of(chosen)),
            round=work.round,
            ending=ending,
            reason=ctx.services.redact(reason),
            notes=ctx.services.redact(result.notes),
            seconds=seconds,
            usage=spend.bill(change.connection, run.id, step.id),
            excused=ending == "provider_fault" or run_is_broke,
        )
        change.run.work.attempts.append(attempt)
        change.keep(f"patch/{step.id}", patch)
        change.keep(f"transcript/{step.id}", ctx.services.redact(result.transcript).encode(errors="replace"))
        change.file_records(paperwork.patch(attempt, patch, ctx.services.redact_keys))
        change.log(
            f"{arm}: {ending.replace('_', ' ')} after {seconds:.0f} s" + (f" ({reason})" if reason else "")
        )
        if hosts := sorted(clone.refused_hosts)[:20]:
            change.log(f"{arm}: Refused, as not in MAB_SANDBOX_HOSTS: {', '.join(hosts)}")
        change.then("gate", attempt=step.id)

    return commit


def _open(ctx: RunContext, commit: str) -> AbstractContextManager[Workspace]:
    rules = ctx.run.pinned
    return ctx.services.sandboxes.open(
        ctx.mirror, rules.commit, rules.setup, commit=commit, image=rules.config.image, stop=ctx.stop
    )
