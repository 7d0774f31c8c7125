"""Four workers against one, and the first reaction under load: python -m benchmarks.workers

It starts its own PostgreSQL and Redis. GitHub is the stand-in, and the scripted model makes each agent wait.
"""

import statistics
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchmarks.harness import Row, show
from tests.support import servers
from tests.support.app import AUTO, App, running_app
from tests.support.operation import HeldAgents
from tests.support.repos import mab

SLOTS = 4


@contextmanager
def _cluster(workers: int) -> Iterator[App]:
    """Each worker has a disk of its own, and has loaded its libraries."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        postgres = stack.enter_context(servers.running(servers.Postgres))
        redis = stack.enter_context(servers.running(servers.Redis))
        shared = {"MAB_DATABASE_URL": postgres.url, "MAB_BROKER_URL": redis.url, "MAB_SLOTS": str(SLOTS)}
        mab("migrate", env=shared).check_returncode()
        app = stack.enter_context(running_app(folder, "web", **shared))
        started = [app.start("worker", MAB_DATA_DIR=str(folder / str(number))) for number in range(workers)]
        for worker in started:
            stack.callback(worker.stop)
        app.wait_for(lambda: all("is ready" in worker.log.read_text() for worker in started))
        _seconds_for(app, workers)
        yield app


def _seconds_for(app: App, runs: int) -> float:
    repos = [app.repo(AUTO) for _ in range(runs)]
    began = time.perf_counter()
    for repo in repos:
        app.label(repo)
    app.wait_for(lambda: all(repo.pulls for repo in repos), 3600)
    return time.perf_counter() - began


def _runs_a_minute(workers: int, runs: int, agent_seconds: float) -> float:
    with _cluster(workers) as app:
        app.script.work = dict.fromkeys(("superpowers", "ralph"), lambda _: time.sleep(agent_seconds))
        return 60 * runs / _seconds_for(app, runs)


def _reaction_seconds(app: App, rounds: int) -> float:
    """From the label to the stand-in's receipt of the reaction. Each run then waits for its approval."""
    samples = []
    for _ in range(rounds):
        repo, reacted = app.repo(), threading.Event()
        issue = repo.open_issue("A title", "A body")
        app.settle(repo)
        app.github.faults.after("POST", "/reactions$", reacted.set)
        began = time.perf_counter()
        issue.label("mab-run")
        if not reacted.wait(60):
            raise RuntimeError("no reaction came")
        samples.append(time.perf_counter() - began)
        app.reach(issue, "needs-approval")
    return statistics.median(samples)


def reaction(rounds: int = 9) -> Row:
    with _cluster(1) as app:
        idle = _reaction_seconds(app, rounds)
        agents = HeldAgents(app)
        for _ in range(SLOTS):  # Twice as many attempts as slots.
            app.label(app.repo(AUTO))
        app.wait_for(lambda: len(agents.started) == SLOTS)
        busy = _reaction_seconds(app, rounds)
        agents.release()
    what = "Label to first reaction, with every attempt slot busy"
    return Row(what, busy * 1000, idle * 1000, "ms", "idle", "under 1 s, and at most 2×")


def throughput(runs: int = 16, agent_seconds: float = 60) -> Row:
    four, one = (_runs_a_minute(workers, runs, agent_seconds) for workers in (4, 1))
    what = f"Four workers: {runs} runs of two agents that wait {agent_seconds:g} s"
    return Row(what, four, one, "runs a minute", "one worker", "at least 3×")


def measure() -> list[Row]:
    return [reaction(), throughput()]


if __name__ == "__main__":
    show(measure())
