"""Commands about a verdict and its pull request."""

import re

from bot.core.errors import BadInput
from bot.core.run import Run
from bot.core.states import BEFORE_ATTEMPTS
from bot.pipeline import flow
from bot.pipeline.intake.order import Order


def _arms_named(run: Run, argument: str) -> list[str]:
    """Only the command's own line counts, so that a reason may follow it."""
    known = {arm.name.lower(): arm.name for arm in run.pinned.arms}
    words = [word.rstrip(".") for word in re.findall(r"\w[\w.-]*", argument.partition("\n")[0].lower())]
    named = list(dict.fromkeys(known[word] for word in words if word in known))
    if words and not named:
        raise BadInput(f"the arms are {', '.join(known.values())}")
    return named


def _refuse_shared(order: Order) -> None:
    shipment = order.change.run.shipment
    if order.pushed_to or (shipment and shipment.shared):
        raise BadInput("someone else's commits are on the branch, and I never overwrite them")


def pick(order: Order, argument: str) -> None:
    change, run = order.change, order.change.run
    halted_early = run.state in ("paused", "stuck") and run.resumes in BEFORE_ATTEMPTS
    if not run.works or halted_early:
        raise BadInput("this run has no candidate")
    work, arms = run.decided, _arms_named(run, argument)[:1]
    chosen = next((each for each in work.latest if each.arm in arms and each.passed), None)
    if chosen is None:
        passed = ", ".join(each.arm for each in work.latest if each.passed) or "none did"
        raise BadInput(f"only a candidate that passed the gates can be picked ({passed})")
    if run.state == "in-review" and run.shipment and chosen.id in run.shipment.attempts:
        return confirm(order, "")
    if work.fix is None:
        _refuse_shared(order)
        if run.shipment and any(run.work_of(each).fix for each in run.shipment.attempts):
            order.reply(
                "The commits that answered reviews or repaired CI go with the candidate that they were "
                "made for. `/mab fix INSTRUCTIONS` asks again for what you still need."
            )
    work.picked_by = order.sender
    change.log(f"{chosen.arm}: picked by {order.sender}")
    change.stop_work()
    return flow.choose(change, work, chosen.id)


def confirm(order: Order, _: str) -> None:
    change, run = order.change, order.change.run
    assert run.shipment
    flow.record(change, run.shipment.attempts, "confirmed")
    change.log(f"Confirmed by {order.sender}")
    change.aside("mark_ready")
    order.reply("Recorded: you agree with the verdict. The pull request is ready for review.")


def fix(order: Order, instructions: str) -> None:
    """The work starts at the commit that finds the run in review: this one, or the end of the work in hand."""
    run = order.change.run
    assert run.shipment
    run.shipment.requested.append(instructions)
    order.change.log(f"{order.sender} asks for changes")
    if run.state != "in-review":
        order.reply("I will take that up as soon as the work in hand is done.")


def rebase(order: Order, _: str) -> None:
    _refuse_shared(order)
    order.change.enter("publishing")
    order.change.then("assemble")


def rerun(order: Order, argument: str) -> None:
    run = order.change.run
    if not run.works:
        raise BadInput("this run has no approved PRD; `/mab retry` starts afresh")
    _refuse_shared(order)
    arms = _arms_named(run, argument)
    order.change.log(f"{order.sender} asks for new attempts")
    if run.state in ("needs-decision", "needs-pick"):
        flow.record_trial(order.change)
    flow.start_plan(order.change, arms)
