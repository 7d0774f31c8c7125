"""Every fault at once. MAB_TEST_RUNS and MAB_TEST_SEED change the size and the order of events.

The seed fixes which faults strike, and after how many runs; the machine's timing does the rest.
"""

import os
import random
import re
import signal
import time
from collections import Counter

import pytest
import sqlalchemy as sa

from bot.adapters.store import inbox, runs, spend, tables
from bot.core.states import WORKING
from bot.demo import story
from bot.demo.model import Output
from tests.support.app import AUTO, Script, is_idle, said, status_comments

pytestmark = [pytest.mark.extended, pytest.mark.timeout(2400)]
RUNS, SEED = int(os.environ.get("MAB_TEST_RUNS", 100)), int(os.environ.get("MAB_TEST_SEED", 1))
SLOTS, LEASE_SECONDS = 2, 5
# Long enough for faults to strike attempts too.
AGENT_SECONDS = 2
IN_FLIGHT, ISSUES_PER_REPOSITORY = 10, 2
FAULTS = ["kill", "kill", "pause", "flush", "kill", "restart_database", "kill_web"]


class Witness(Script):
    """The provider's own account of when each agent began."""

    def __init__(self):
        super().__init__()
        self.began = {}

    def __call__(self, conversation):
        if conversation.output == "Design":  # The design's title is what an agent's brief is sure to show.
            return Output(story.DESIGN | {"title": re.search(r"Case \d+", conversation.text)[0]})
        if not conversation.output and "# How to work" in conversation.text:
            attempt = (re.search(r"Case \d+", conversation.text)[0], story.arm_of(conversation))
            if conversation.turn == 1:
                self.began.setdefault(attempt, []).append(time.time())
                time.sleep(AGENT_SECONDS)
        return super().__call__(conversation)


class Havoc:
    def __init__(self, app, postgres, redis):
        self.app, self.postgres, self.redis = app, postgres, redis
        self.random, self.done = random.Random(SEED), Counter()
        self.workers = [app.run("worker", MAB_DATA_DIR=str(app.folder / f"disk-{n}")) for n in range(3)]

    def strike(self, fault):
        getattr(self, fault)()
        self.done[fault] += 1

    def kill(self):
        worker = self.random.choice(self.workers)
        assert worker.process.poll() is None, "a worker died by itself"
        worker.kill()
        worker.start()

    def kill_web(self):
        self.app.service.kill()
        self.app.service.start()
        self.app.service.wait_until_ready()

    def pause(self):
        process = self.random.choice(self.workers).process
        process.send_signal(signal.SIGSTOP)
        time.sleep(2.5 * LEASE_SECONDS)
        process.send_signal(signal.SIGCONT)

    def flush(self):
        self.redis.flush()

    def restart_database(self):
        self.postgres.stop()
        time.sleep(self.random.uniform(0, 1.5 * LEASE_SECONDS))
        self.postgres.start()


def acknowledged(app):
    return {
        (each.payload["repository"]["id"], each.payload["issue"]["number"])
        for each in list(app.github.hooks.deliveries)
        if each.matches("issues.labeled")
        and each.payload["label"]["name"] == "mab-run"
        and each.status_code == 202
    }


def wait_until(app, condition):
    deadline = time.monotonic() + 600
    while True:
        with app.database.read() as connection:
            if condition(connection):
                return
            assert time.monotonic() < deadline, connection.execute(
                tables.steps.select().where(tables.steps.c.status != "done")
            ).all()
        time.sleep(0.25)


def working(connection):
    states = runs.count_by_state(connection)
    return inbox.tally(connection).pending + sum(states.get(each, 0) for each in WORKING)


def label_two(app, chance, number):
    """Their deliveries come late, perhaps backwards, and perhaps twice."""
    hooks = app.github.hooks
    hooks.hold()
    repo = app.repo(AUTO)
    issues = [app.label(repo, f"Case {number + each}") for each in range(ISSUES_PER_REPOSITORY)]
    if chance.random() < 0.5:
        hooks.duplicate("issues.labeled")
    hooks.release(reverse=chance.random() < 0.5)
    hooks.wait()
    hooks.redeliver(chance.choice(hooks.deliveries))
    return issues


def test_every_acknowledged_label_ends_once_whatever_fails(new_app, own_servers):
    postgres, redis, shared = own_servers
    app = new_app("web", **shared, MAB_SLOTS=str(SLOTS), MAB_LEASE_SECONDS=str(LEASE_SECONDS))
    witness = app.model.script = Witness()
    havoc = Havoc(app, postgres, redis)
    app.github.faults.at_random(0.05, SEED)

    issues, faults = [], []
    while len(issues) < RUNS:
        issues += label_two(app, havoc.random, len(issues))
        if len(issues) >= IN_FLIGHT / 2:
            faults = faults or havoc.random.sample(FAULTS, len(FAULTS))
            time.sleep(havoc.random.uniform(0, 2))
            havoc.strike(faults.pop())
        wait_until(app, lambda connection: working(connection) < IN_FLIGHT)
    for fault in faults:
        time.sleep(havoc.random.uniform(1, 4))
        havoc.strike(fault)
    app.github.hooks.wait()
    wait_until(app, is_idle)

    assert set(havoc.done) == set(FAULTS) and any(call.injected for call in app.github.calls)
    assert acknowledged(app) == {(issue.repo.id, issue.number) for issue in issues}
    assert all(worker.process.poll() is None for worker in havoc.workers)
    endings = Counter(check_ending(app, issue, witness) for issue in issues)
    interrupted = sum(map(len, witness.began.values())) - len(witness.began)
    print(f"Faults: {dict(havoc.done)}. Endings: {dict(endings)}. Attempts begun again: {interrupted}.")
    assert sum(app.status()["runs"].values()) == len(issues)
    assert endings["in-review"] >= 0.95 * len(issues), "these faults all pass, so a failure should be rare"
    assert interrupted <= SLOTS * (havoc.done["kill"] + havoc.done["pause"])

    app.github.faults.at_random(0)
    check_rewards(app, [issue for issue in issues if app.run_of(issue).pull], havoc)


def check_ending(app, issue, witness):
    run = app.run_of(issue)
    pulls = [pull for pull in issue.repo.pulls if re.search(rf"Closes #{issue.number}\b", pull.body)]
    assert len(status_comments(issue)) == 1, issue.title
    if run.state == "in-review":
        [pull] = pulls
        assert (len(said(issue)), len(said(pull))) == (0, 1), issue.title
        assert issue.repo.read("bills.py", pull.head) == story.RIGHT
        assert set(issue.labels) == {"mab-run", "mab:in-review"}
    else:
        [explanation] = said(issue)
        assert run.state in ("stuck", "failed") and not pulls and "/mab retry" in explanation

    with app.database.read() as connection:
        timeline = runs.timeline(connection, run.id)
        assert spend.spent(connection, "run", str(run.id)) == pytest.approx(
            spend.bill(connection, run.id).usd
        )
    attempts = [attempt for work in run.works for attempt in work.attempts]
    assert len({attempt.arm for attempt in attempts}) == len(attempts), timeline
    for attempt in attempts:
        [recorded] = [at for at, text in timeline if text.startswith(f"{attempt.arm}: finished")]
        assert max(witness.began[issue.title, attempt.arm]) < recorded, "a finished attempt was begun again"
    return run.state


def check_rewards(app, issues, havoc):
    """Each merge is told twice under one GUID, and once more under another."""
    hooks = app.github.hooks
    first_in_repository = {issue.repo.id: issue for issue in reversed(issues)}.values()
    for issue in first_in_repository:
        hooks.duplicate("pull_request.closed")
        [pull] = [each for each in issue.repo.pulls if each.number == app.run_of(issue).pull]
        pull.merge()
    hooks.wait()
    havoc.strike("kill")
    for delivery in {
        each.guid: each for each in hooks.deliveries if each.matches("pull_request.closed")
    }.values():
        hooks.emit(delivery.event, delivery.payload)
    hooks.wait()
    wait_until(app, is_idle)

    with app.database.read() as connection:
        rows = connection.execute(sa.select(tables.outcomes)).all()
    assert set(Counter((row.run, row.arm, row.kind) for row in rows).values()) == {1}
    kinds = Counter(row.kind for row in rows)
    assert (kinds["shipped"], kinds["merged"]) == (len(issues), len(first_in_repository))
