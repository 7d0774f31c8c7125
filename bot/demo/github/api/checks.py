from bot.demo.github import git_shapes, shapes
from bot.demo.github.checks import CheckRun
from bot.demo.github.request import NOT_ACCESSIBLE, Request, Response
from bot.demo.github.routing import Routes
from bot.demo.github.world import ApiError, Json, found

route = Routes()


def _run(r: Request) -> CheckRun:
    return found(next((run for run in r.repo.check_runs if run.id == int(r.args["id"])), None))


def _commit(r: Request, ref: str) -> str:
    if commit := r.repo.resolve(ref):
        return commit
    raise ApiError(422, f"No commit found for SHA: {ref}")


def _report(r: Request, run: CheckRun) -> Json:
    if not r.grant or run.app_slug != r.world.app.slug:
        raise ApiError(403, NOT_ACCESSIBLE)
    run.report(r.body)
    return git_shapes.check_run(run)


@route("POST /repos/{repo}/check-runs", "checks:write", status=201)
def create_run(r: Request) -> Json:
    return _report(r, CheckRun(r.repo, _commit(r, r.body["head_sha"]), r.body["name"], r.world.app.slug))


@route("PATCH /repos/{repo}/check-runs/{id}", "checks:write")
def update_run(r: Request) -> Json:
    return _report(r, _run(r))


@route("GET /repos/{repo}/check-runs/{id}", "checks:read")
def get_run(r: Request) -> Json:
    return git_shapes.check_run(_run(r))


@route("GET /repos/{repo}/check-runs/{id}/annotations", "checks:read")
def annotations(r: Request) -> list[Json]:
    run = _run(r)
    return [git_shapes.annotation(run, note) for note in r.page(run.annotations)]


@route("GET /repos/{repo}/commits/{ref}/check-runs", "checks:read")
def list_runs(r: Request) -> Json:
    commit = _commit(r, r.args["ref"])
    latest = {(run.app_slug, run.name): run for run in r.repo.check_runs if run.commit == commit}
    runs = [
        run
        for run in map(git_shapes.check_run, latest.values())
        if r.query.get("check_name") in (None, run["name"])
        and r.query.get("app_id") in (None, str(run["app"]["id"]))
    ]
    return {"total_count": len(runs), "check_runs": r.page(runs)}


@route("GET /repos/{repo}/commits/{ref}/status", "statuses:read")
def combined_status(r: Request) -> Json:
    commit, url = _commit(r, r.args["ref"]), r.world.url + r.path
    statuses = [status | {"url": url} for status in r.repo.statuses.get(commit, {}).values()]
    states = {status["state"] for status in statuses}
    return {
        "state": "failure"
        if states & {"failure", "error"}
        else "success"
        if states == {"success"}
        else "pending",
        "sha": commit,
        "total_count": len(statuses),
        "statuses": r.page(statuses),
        "repository": shapes.repository(r.repo),
        "commit_url": url.removesuffix("/status"),
        "url": url,
    }


@route("GET /repos/{repo}/actions/jobs/{id}/logs", "actions:read")
def job_log(r: Request) -> Response:
    run = _run(r)
    if not run.log:
        raise ApiError(410, "Gone")
    path = f"/storage/logs/{run.id}"
    r.world.downloads[path] = ("text/plain", run.log.encode("utf-8-sig"))
    r.reply_headers["Location"] = f"{r.world.url}{path}?jwt=signed"
    return Response(status=302)
