"""How a run moves on. Steps and commands share these transitions."""

import time
from collections.abc import Iterable

from bot.adapters.store import outcomes
from bot.core import moves
from bot.core.prd import Unit
from bot.core.research import blockers
from bot.core.routing import Kind, Outcome
from bot.core.routing.record import FOLLOW_UP
from bot.core.run import Attempt, Fix, Work
from bot.pipeline.transaction import Change
from bot.render import asks, messages, setbacks


def redesign(change: Change, guidance: str, *, research_again: bool = False) -> None:
    change.stop_work()
    change.run.guidance.append(guidance)
    change.enter("designing")
    change.then("design", research_again=research_again)


def after_research(change: Change) -> None:
    run = change.run
    if run.request.research_only:
        change.end("done", asks.research_report(run))
    elif blockers(run.findings):
        change.ask("blocked", asks.blocked(run))
    else:
        specify(change)


def specify(change: Change) -> None:
    change.enter("specifying")
    change.then("specify")


def approve(change: Change) -> None:
    if change.run.findings.deferred_items:
        change.aside("defer")
    start_plan(change)


def start_plan(change: Change, only_arms: Iterable[str] = ()) -> None:
    run = change.run
    start_work(change, Work(unit=run.plan[0], anchor=run.pinned.commit, only_arms=list(only_arms)))


def start_fix(change: Change, fix: Fix, head: str, task: str) -> None:
    """The arm that wrote the pull request goes on from its head."""
    run = change.run
    assert run.shipment
    last = run.shipment.attempts[-1]
    work = run.work_of(last)
    unit = Unit(title=fix.cause, type=work.unit.type, tasks=[], text=task)
    start_work(change, Work(unit=unit, anchor=head, fix=fix, only_arms=[work.attempt(last).arm]))


def start_work(change: Change, work: Work) -> None:
    change.stop_work()
    change.run.works.append(work)
    change.enter("attempting")
    change.then("route")


def next_stage(change: Change) -> None:
    work = change.run.work
    arms = work.stages.pop(0)
    work.pending = len(arms)
    for arm in arms:
        change.log(f"{arm}: attempt queued")
        change.then("attempt", arm=arm, rivals=len(arms))
    change.enter("attempting")
    change.announce()


def _go_on_from(change: Change, attempts: list[Attempt], *, held: bool = False) -> None:
    change.run.work.pending = len(attempts)
    for attempt in attempts:
        change.then("attempt", held=held, arm=attempt.arm, rivals=len(attempts), previous=attempt.id)
    change.enter("attempting")


def gate_again(change: Change) -> None:
    work = change.run.work
    work.pending = len(work.latest)
    for attempt in work.latest:
        change.then("gate", attempt=attempt.id)
    change.enter("attempting")


def after_gates(change: Change) -> None:
    run, work = change.run, change.run.work
    cut_short = [attempt for attempt in work.latest if attempt.excused]
    match moves.next_move(work):
        case "judge":
            change.enter("judging")
            change.then("judge")
        case "escalate":
            next_stage(change)
        case "pass-over":
            change.log(f"Unit {work.position + 1} needs no change: the earlier ones have done its work")
            run.works.pop()
            _go_past(change, work, work.builds_on)
        case "ask-waiver":
            change.ask("needs-decision", setbacks.waiver(run))
        case "ask-suspect":
            change.ask("needs-decision", setbacks.suspect(run), messages.AFTER_SUSPECT)
        case "pause":
            _go_on_from(change, cut_short, held=True)
            change.ask("paused", messages.paused(cut_short[0].reason))
        case "stall":
            _go_on_from(change, cut_short, held=True)
            change.ask("stuck", messages.stuck(run, "attempt", cut_short[0].reason))
        case "another-round":
            work.round += 1
            change.log("No candidate will do; one more round, with the failures fed back")
            _go_on_from(change, moves.retriable(work))
        case "fail":
            record_trial(change)
            change.fail(setbacks.nobody_passed(run))


def choose(change: Change, work: Work, winner: int) -> None:
    work.winner = winner
    record_trial(change, work)
    _go_past(change, work, [*work.builds_on, winner])


def _go_past(change: Change, work: Work, winners: list[int]) -> None:
    """Go on to the next unit, or to the pull request."""
    run, following = change.run, work.position + 1
    if work.fix is None and following < len(run.plan):
        start_work(
            change,
            Work(
                unit=run.plan[following],
                position=following,
                anchor=work.anchor,
                builds_on=winners,
                only_arms=work.only_arms,
            ),
        )
    else:
        change.enter("publishing")
        change.then("assemble", winner=winners[-1])


def record_trial(change: Change, work: Work | None = None) -> None:
    _record(change, moves.outcomes(work or change.run.work))


def record(change: Change, attempts: Iterable[int], kind: Kind) -> None:
    """A repair or a review's fix costs money and passes or fails, but it is no further fix to win or lose."""
    run = change.run
    _record(change, [(run.attempt(each), kind) for each in attempts if run.work_of(each).fix is None])


def _record(change: Change, facts: list[tuple[Attempt, Kind]]) -> None:
    run, rows = change.run, []
    for attempt, kind in facts:
        work = run.work_of(attempt.id)
        unit = (
            run.repo,
            str(run.id),
            f"{FOLLOW_UP if work.fix else ''}{work.attempts[0].id}",
            work.unit.type,
        )
        measured = (time.time(), work.cost_of(attempt).usd, work.cross.share)
        rows.append(Outcome(*unit, str(attempt.id), attempt.arm, attempt.version, kind, *measured))
    outcomes.append(change.connection, rows)


def pull_closed(change: Change, *, merged: bool) -> None:
    run = change.run
    if run.shipment is None or run.state in ("merged", "reverted") or (run.state == "closed" and not merged):
        return
    record(change, run.shipment.attempts, "merged" if merged else "closed")
    change.end("merged" if merged else "closed")
    change.aside("clean_up")
