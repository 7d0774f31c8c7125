"""What a run shows a maintainer when its candidates cannot simply go forward."""

from bot.core import moves
from bot.core.run import Attempt, Run
from bot.render import gates, links, verdict
from bot.render.text import block, bullets, clip, code, fit, folded, inline


def _with_candidates(run: Run, *opening: str) -> str:
    work, records = run.work, links.records(run)
    details = [folded(f"Gates of {each.arm}", verdict.detail(each)) for each in work.latest]
    return fit([*opening, verdict.side_by_side(run, work), records, *details], records)


def nobody_passed(run: Run) -> str:
    work = run.work
    unit = f" unit {work.position + 1} of {len(run.plan)}" if len(run.plan) > 1 and not work.fix else ""
    reasons = bullets(f"{code(each.arm)}: {verdict.reason(each)}" for each in work.latest)
    return _with_candidates(run, f"### No candidate passed{unit}", reasons)


def _to_waive(attempt: Attempt) -> str:
    report = attempt.report
    assert report
    parts = []
    if "secrets" in report.waivers:
        hits = bullets(f"{code(f'{hit.path}:{hit.line}')}: {hit.kind}" for hit in report.secrets[:20])
        parts += [f"{code(attempt.arm)} adds what looks like a secret:", hits]
    if "test-edits" in report.waivers:
        parts += [
            f"{code(attempt.arm)} passes an existing test only as it edited it.",
            gates.test_edits(report),
        ]
    return "\n\n".join(parts)


def waiver(run: Run) -> str:
    return _with_candidates(
        run, "### A candidate passes, if you accept this", *map(_to_waive, moves.waivable(run.work))
    )


def suspect(run: Run) -> str:
    tests = [test for test in run.exam().tests if test.path in moves.suspects(run.work)]
    return _with_candidates(
        run,
        "### Every arm fails the same held-back test\n\nThe test may be what is wrong, so no loss is recorded yet.",
        *(f"{code(test.path)}\n\n{block(clip(test.content, 6000))}" for test in tests),
    )


def pick(run: Run, cause: str) -> str:
    standing = ", ".join(code(each.arm) for each in run.work.passers)
    return _with_candidates(
        run, "### The judge gave no verdict", block(cause), f"These passed the gates: {standing}."
    )


def whole_failed(run: Run) -> str:
    assert run.proposal
    return fit(
        [
            "### Each unit passed, but together they do not",
            links.proposed_patches(run),
            gates.summary(run.proposal.report),
        ]
    )


def push(run: Run) -> str:
    assert run.proposal
    report = run.proposal.report
    files = bullets(map(code, list(dict.fromkeys([*report.ci_files, *report.install_hooks]))[:30]))
    why = "A pushed branch runs your CI with its secrets, so please read these first:"
    return fit(["### The winner changes CI files or install hooks", why, files, links.proposed_patches(run)])


def not_rebased(branch: str, cause: str) -> str:
    if not cause:
        return f"The pull request is on the head of {code(branch)} already."
    afresh = "To start afresh from there, close it and write `/mab retry`."
    return f"I have left the pull request as it is. {inline(clip(cause, 1000))} {afresh}"


def branch_moved(run: Run) -> str:
    return fit(
        [
            f"Someone else has pushed to {code(run.branch)}, so I have pushed nothing.",
            links.proposed_patches(run),
        ]
    )
