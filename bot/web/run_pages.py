"""The list of runs, one run, and one attempt."""

from starlette.exceptions import HTTPException
from starlette.responses import Response

from bot.adapters.store import history, repositories, runs
from bot.core.research import Research, without_security_details
from bot.core.run import Attempt, Run
from bot.core.states import WORKING
from bot.web import patches
from bot.web.visit import LARGEST_ID, Visit

RUNS_PER_PAGE = 50
LIVE_LINES = 30


def runs_page(visit: Visit) -> Response:
    repo = visit.repo() if "repo" in visit.request.path_params else None
    with visit.database.read() as connection:
        served = {each.key for each in repositories.find(connection)}
        repos = {str(repo.id): repo} if repo else {k: v for k, v in visit.viewer.repos.items() if k in served}
        found = history.newest_runs(connection, repos, visit.number("before", LARGEST_ID), RUNS_PER_PAGE + 1)
        listed = found[:RUNS_PER_PAGE]
        bills = history.bills(connection, [each.id for each in listed if repos[each.repo].can_write])
    older = listed[-1].id if len(found) > RUNS_PER_PAGE else None
    return visit.render("runs", repo=repo, repos=repos, runs=listed, bills=bills, older=older)


def run_page(visit: Visit) -> Response:
    run, repo = visit.run()
    unit = visit.number("unit", len(run.works))
    if run.works and not 1 <= unit <= len(run.works):
        raise HTTPException(404)
    work = run.works[unit - 1] if run.works else None
    candidates = sorted(work.latest, key=lambda each: each.id != work.winner) if work else []
    with visit.database.read() as connection:
        timeline = runs.timeline(connection, run.id)
        bill = history.bills(connection, [run.id]).get(run.id) if repo.can_write else None
        arms = history.arms_at_work(connection, run.id) if repo.can_write else []
        live = {arm: runs.artifact(connection, run.id, f"live/{arm}") or b"" for arm in arms}
    # The repository may have been made public since the run.
    research = run.research or Research()
    confidential = repo.can_write or (run.private and repo.private)
    return visit.render(
        "run",
        repo=repo,
        run=run,
        work=work,
        unit=unit,
        candidates=[(each, _patch(visit, run, each)) for each in candidates],
        research=research if confidential else without_security_details(research),
        timeline=timeline,
        bill=bill,
        live={arm: _tail(visit.pages.shown(text.decode(errors="replace"))) for arm, text in live.items()},
        refresh=(3 if run.state in WORKING else 10) if run.live else 0,
    )


def attempt_page(visit: Visit) -> Response:
    (run, repo), wanted = visit.run(), visit.number("attempt")
    found = [(work, each) for work in run.works for each in work.attempts if each.id == wanted]
    if not found:
        raise HTTPException(404)
    [(work, attempt)] = found
    with visit.database.read() as connection:
        transcript = runs.artifact(connection, run.id, f"transcript/{wanted}") if repo.can_write else None
    return visit.render(
        "attempt",
        repo=repo,
        run=run,
        work=work,
        attempt=attempt,
        patch=_patch(visit, run, attempt),
        transcript=None if transcript is None else transcript.decode(errors="replace"),
    )


def _patch(visit: Visit, run: Run, attempt: Attempt) -> patches.Patch:
    with visit.database.read() as connection:
        patch = runs.artifact(connection, run.id, f"patch/{attempt.id}") or b""
    return patches.readable(patch, visit.pages.shown)


def _tail(text: str) -> str:
    return "\n".join(text.splitlines()[-LIVE_LINES:])
