"""Commands that answer what a waiting run has asked."""

import re

from bot.core import moves, research
from bot.core.errors import BadInput
from bot.pipeline import flow, paperwork
from bot.pipeline.intake.order import Order
from bot.pipeline.transaction import Change
from bot.render import asks


def approve(order: Order, _: str) -> None:
    change = order.change
    change.log(f"Approved by {order.sender}")
    if change.run.state == "needs-approval":
        flow.approve(change)
    elif change.run.state == "needs-roadmap-approval":
        change.enter("tracking")
        change.aside("track")
    else:
        assert change.run.proposal
        change.enter("publishing")
        # The default branch may have moved while the run waited.
        change.then("assemble", winner=change.run.proposal.attempts[-1], may_push=True)


def revise(order: Order, what: str) -> None:
    run = order.change.run
    if run.rules is None:
        raise BadInput("this run ended before it had a design; `/mab retry` starts afresh")
    questions = run.design.questions if run.design else []
    guidance = "\n".join([*(f"Question: {each}" for each in questions), f"{order.sender}: {what}"])
    flow.redesign(order.change, guidance, research_again=True)


def resolve(order: Order, argument: str) -> None:
    change, run = order.change, order.change.run
    match = re.fullmatch(r"#?(\d{1,6})\b[\s.:,)-]*(\S.*)", argument, re.DOTALL)
    if match is None:
        raise BadInput(
            "write the blocker's number and how it is settled, as in `/mab resolve 1 keep the old format`"
        )
    assert run.research
    number, how = int(match[1]), match[2]
    run.research = research.resolve(run.research, number, how)
    finding = dict(research.numbered_blockers(run.findings))[number]
    guidance = f"The research found: {finding.summary}\n{order.sender} settles it: {how}"
    change.log(f"Blocker {number} resolved by {order.sender}")
    change.file_records(paperwork.research(run))
    if research.blockers(run.findings):
        run.guidance.append(guidance)
        order.reply(f"Blocker {number} is settled. Still open:\n\n{asks.open_blockers(run)}")
    else:
        order.take_back_replies()
        flow.redesign(change, guidance)


def override(order: Order, why: str) -> None:
    change, run = order.change, order.change.run
    if run.state == "blocked":
        what = _past_blockers(change, f"Overridden by {order.sender}: {why}")
    elif moves.waivable(run.work):
        what = _waive(change)
    else:
        what = _drop_suspects(change)
    run.overrides.append(f"{order.sender} overrode {what}: {why}")
    change.log(run.overrides[-1])


def _past_blockers(change: Change, resolution: str) -> str:
    run = change.run
    assert run.research
    found = research.blockers(run.findings)
    for number, _ in found:
        run.research = research.resolve(run.research, number, resolution)
    change.file_records(paperwork.research(run))
    flow.specify(change)
    return f"the research's blockers ({'; '.join(finding.summary[:150] for _, finding in found)})"


def _waive(change: Change) -> str:
    run = change.run
    for attempt in moves.waivable(run.work):
        assert attempt.report
        run.waived = sorted({*run.waived, *attempt.report.waivers})
        attempt.report = attempt.report.waive(*run.waived)
    flow.after_gates(change)
    return f"the gate on {' and '.join(run.waived)}"


def _drop_suspects(change: Change) -> str:
    run, suspects = change.run, moves.suspects(change.run.work)
    assert run.prd
    run.prd = run.prd.model_copy(
        update={"tests": [test for test in run.prd.tests if test.path not in suspects]}
    )
    change.file_records(paperwork.prd(run))
    flow.gate_again(change)
    return f"the held-back test {', '.join(suspects)}"
