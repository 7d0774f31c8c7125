"""Our pull request: its title, description and commits, and what we say on it after the verdict."""

from bot.core.run import Run
from bot.render import gates, links
from bot.render.messages import mention
from bot.render.text import bullets, clip, code, fit, inline, plain, prose

_NO_REPAIR = {
    "broken-base": "The fault is in the base, so I am leaving it.",
    "flake": "It looks like a flake, so running the check again should do.",
    "not-code": "No change to the code can mend that.",
    "cap": "I have made two repairs already, so I am leaving it to you.",
    "budget": "The budget does not cover a repair.",
}


def title(run: Run) -> str:
    return clip(plain(run.design.title if run.design else run.request.title), 200) or "Change"


def commit_message(run: Run) -> str:
    assert run.proposal
    work = run.work_of(run.proposal.attempts[-1])
    if run.proposal.reason == "fix" and work.fix:
        # A repository that checks its subjects' prefixes checks this one's too.
        prefix, colon, _ = title(run).partition(": ")
        subject = f"{prefix}: {work.fix.cause.lower()}" if colon and " " not in prefix else work.fix.cause
        return clip(plain(subject), 200)
    tasks = [f"- {plain(task.title)}" for unit in run.plan for task in unit.tasks][:50]
    return "\n\n".join([title(run), *(["\n".join(tasks)] if len(tasks) > 1 else [])])


def body(run: Run) -> str:
    assert run.proposal
    tasks = bullets(inline(clip(task.title, 200)) for unit in run.plan for task in unit.tasks)
    summary = prose(clip(run.design.summary, 5000)) if run.design else ""
    described = (
        [prose(clip(run.proposal.description, 20_000), headings=True)]
        if run.proposal.description
        else [summary, tasks]
    )
    checked = f"{gates.headline(run.proposal.report)}. The verdict below has the evidence."
    return fit([f"Closes #{run.issue}.", *described, checked, links.records(run)])


def update(run: Run) -> str:
    proposal, shipment = run.proposal, run.shipment
    assert proposal and shipment
    fix = run.work_of(proposal.attempts[-1]).fix
    done = inline(fix.cause) if proposal.reason == "fix" and fix else "Rebased on the default branch"
    return fit(
        [
            f"**{done}**: {shipment.head}. {gates.headline(proposal.report)}.",
            bullets(gates.doubts(proposal.report)),
        ]
    )


def thread_answer(run: Run, path: str) -> str:
    proposal, shipment = run.proposal, run.shipment
    assert proposal and shipment
    if path in proposal.report.files:
        return f"{shipment.head} changes {code(path)} in answer to this review, and passes the gates."
    others = ", ".join(map(code, proposal.report.files[:10]))
    return f"{shipment.head} leaves {code(path)} as it was, and changes {others}. Please check whether that settles this."


def not_repairing(run: Run, checks: list[str], cause: str, explanation: str = "") -> str:
    names = ", ".join(code(clip(name, 100)) for name in checks[:10])
    return " ".join(
        filter(
            None, [f"{mention(run)}CI fails: {names}.", inline(clip(explanation, 1000)), _NO_REPAIR[cause]]
        )
    )
