"""The short things that a run says, and how it addresses a person."""

from bot.core.run import Run
from bot.core.spend import Usage
from bot.core.states import State
from bot.render.links import proposed_patches
from bot.render.text import block, code, plain

PROGRESS: dict[State, str] = {
    "preparing": "Reading the repository",
    "designing": "Writing the design",
    "researching": "Researching",
    "specifying": "Writing the acceptance criteria",
    "attempting": "Attempts are under way",
    "judging": "Judging the candidates",
    "publishing": "Publishing the winner",
    "needs-answers": "Waiting for answers",
    "needs-roadmap-approval": "Waiting for approval of the roadmap",
    "blocked": "Blocked by the research",
    "needs-approval": "Waiting for approval",
    "needs-decision": "Waiting for a decision",
    "needs-pick": "Waiting for a maintainer's pick",
    "needs-push-approval": "Waiting for approval of the push",
    "paused": "Paused at its budget",
    "stuck": "Stopped by a fault",
    "in-review": "The pull request is open",
    "tracking": "Following the roadmap",
    "merged": "Merged",
    "closed": "The pull request was closed",
    "reverted": "Merged, then reverted",
    "done": "Done",
    "failed": "Ended without a pull request",
    "cancelled": "Cancelled",
    "expired": "Expired",
}
NEXT_STEPS: dict[State, str] = {
    "needs-answers": "Reply here, and the run goes on. It reads maintainers only, so quote any answer you agree with.",
    "needs-roadmap-approval": "`/mab approve` files an issue for each feature; `/mab revise WHAT` changes them.",
    "blocked": "`/mab resolve N HOW` settles a blocker and revises the design; `/mab override WHY` goes on anyway.",
    "needs-approval": "`/mab approve` starts the attempts; `/mab revise WHAT` changes the design or the criteria.",
    "needs-decision": "`/mab override WHY` accepts the edit or the hit; `/mab rerun` makes new attempts.",
    "needs-pick": "`/mab pick ARM` delivers that candidate.",
    "needs-push-approval": "`/mab approve` pushes it; `/mab cancel` drops it.",
    "paused": "`/mab continue [USD]` goes on, and adds to this run's budget.",
    "stuck": "`/mab retry` goes on from there.",
}
AFTER_SUSPECT = (
    "If the test is wrong, `/mab override WHY` drops it and gates the candidates again. "
    "If it is right, `/mab revise WHAT` makes the task clearer, and `/mab rerun` makes new attempts."
)
_MONEY_ADVICE = {
    "month": "It starts afresh next month; a new run reads a higher `budget.month_usd`.",
    "operator": "The operator can raise `MAB_MONTH_USD`.",
}


def mention(run: Run) -> str:
    return f"@{run.request.asked_by} " if run.request.asked_by else ""


def addressed(run: Run, text: str, next_steps: str) -> str:
    """On GitHub the mention and the commands come last, where a reader ends up."""
    if not run.issue:
        return text
    return f"{text}\n\n{mention(run)}{next_steps}"


def how_to_retry(run: Run) -> str:
    if run.pull:
        return "The pull request is as it was. `/mab help` lists what you can do next."
    if run.works:
        return (
            "`/mab rerun` makes new attempts, `/mab revise WHAT` changes the criteria first, "
            "and `/mab retry` starts afresh."
        )
    return "Once that is mended, `/mab retry` starts afresh."


def paused(cause: str) -> str:
    advice = [text for scope, text in _MONEY_ADVICE.items() if f"the {scope} budget" in cause]
    return "\n\n".join(["### Paused at the budget\n\nThe work so far is kept.", block(cause), *advice])


def refused(cause: str) -> str:
    return f"### This run cannot go on\n\n{block(cause)}"


def stuck(run: Run, step: str, cause: str) -> str:
    return (
        f"### The step {code(step)} did not finish\n\n{block(cause)}\n\n"
        f"The work so far is kept, and this counts against no arm. {proposed_patches(run)}"
    ).strip()


def expired(run: Run, days: float) -> str:
    next_step = how_to_retry(run) if run.pull else "`/mab retry` starts afresh."
    return f"Nobody has answered in {days:g} days, so I have stopped waiting. {next_step}"


def notification(run: Run) -> str:
    where = f"{run.web_url}/issues/{run.pull or run.issue}"
    return f"{PROGRESS[run.state]}: {plain(run.request.title)}\n{where}"


def signed(text: str, public_url: str | None, run_id: int | None) -> str:
    if not public_url or not run_id:
        return text
    return f"{text}\n\n<sub>[Run {run_id} on the dashboard]({public_url.rstrip('/')}/runs/{run_id})</sub>"


def cost(usage: Usage) -> str:
    if usage.usd is None:
        return f"{usage.input_tokens + usage.output_tokens:,} tokens"
    return "under $0.01" if 0 < usage.usd < 0.005 else f"${usage.usd:,.2f}"


def duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:.0f} min"
