"""A run as `mab run --json` prints it."""

from bot.core.run import Attempt, Run, Work


def _outcome(run: Run) -> str:
    if run.shipment:
        return "tie" if run.work.verdict and run.work.verdict.result == "tie" else "winner"
    if run.bad_input or run.state in ("stuck", "needs-pick"):
        return "error"
    if run.works and run.state not in ("paused", "needs-decision"):
        return "none"
    return "blocked"


def _candidate(work: Work, attempt: Attempt) -> dict[str, object]:
    failures = attempt.report.failures if attempt.report else []
    return {
        "arm": attempt.arm,
        "passed": attempt.passed,
        "unit": work.position + 1,
        "round": attempt.round,
        "ending": attempt.ending,
        "reason": attempt.rejection or attempt.reason,
        "failures": [f"{each.name}: {each.detail}" for each in failures],
        "files": attempt.report.files if attempt.report else [],
        "lines": attempt.size,
        "seconds": round(attempt.seconds, 2),
        "usd": attempt.usage.usd,
    }


def result(run: Run) -> dict[str, object]:
    """`candidates` has each arm's last attempt at each unit; `winner` is that of the last unit."""
    return {
        "outcome": _outcome(run),
        "winner": run.work.attempt(run.work.winner).arm if run.shipment and run.work.winner else None,
        "branch": run.branch if run.shipment else None,
        "candidates": [_candidate(work, attempt) for work in run.works for attempt in work.latest],
    }
