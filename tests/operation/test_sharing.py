"""How workers share out their slots, hear of work, and stop."""

import subprocess
import sys
import time

import pytest

from bot.adapters.broker import Broker
from bot.adapters.store import queue
from tests.support import servers
from tests.support.app import AUTO, said
from tests.support.operation import HeldAgents, assert_delivered_once

pytestmark = pytest.mark.extended


def queued_attempts(app):
    with app.database.read() as connection:
        return queue.count(connection, ["ready"], lane="attempt")


def test_with_every_slot_busy_commands_are_answered_and_another_repository_is_next(new_app):
    app = new_app(MAB_SLOTS="1")
    agents, busy, quiet = HeldAgents(app), app.repo(AUTO), app.repo(AUTO)
    crowd = [app.label(busy, f"Crowd {number}") for number in range(2)]
    app.wait_for(lambda: agents.started and queued_attempts(app) == 3)

    late = app.label(quiet, "The latecomer")
    crowd[0].comment("/mab help")
    app.wait_for(lambda: late.reactions and said(crowd[0]) and queued_attempts(app) == 5)
    assert len(agents.started) == 1

    agents.release(1)
    app.wait_for(lambda: len(agents.started) == 2)
    with app.database.read() as connection:
        assert queue.count(connection, ["running"], lane="attempt", repo=str(quiet.id)) == 1


def test_sigterm_lets_attempts_finish_and_takes_no_new_step(new_app):
    app = new_app(MAB_DRAIN_SECONDS="120")
    agents, issue = HeldAgents(app), app.label(app.repo(AUTO))
    app.wait_for(lambda: len(agents.started) == 2)
    app.service.process.terminate()
    app.wait_for(lambda: "draining" in app.service.log.read_text())
    agents.release()
    assert app.service.process.wait(100) == 0
    assert [attempt.report for attempt in app.run_of(issue).work.attempts] == [None, None]

    app.service.start()
    assert_delivered_once(app, issue)
    assert len(agents.started) == 2


def test_attempts_that_outlast_the_drain_go_to_another_worker_without_waiting_for_the_lease(new_app):
    app = new_app("web", MAB_LEASE_SECONDS="3600")
    first = app.run("worker")
    agents, issue = HeldAgents(app), app.label(app.repo(AUTO))
    app.wait_for(lambda: len(agents.started) == 2)
    first.process.terminate()
    assert first.process.wait(30) == 0
    assert queued_attempts(app) == 2

    agents.release()
    app.run("worker")
    assert_delivered_once(app, issue)


LISTENER = """
import signal, sys
from bot.adapters.broker import Broker
Broker(sys.argv[1]).listen(lambda: print("woken", flush=True))
signal.pause()
"""


def test_every_worker_is_woken_through_a_flush_and_a_restart_of_redis(stack, tmp_path, monkeypatch):
    monkeypatch.setenv("CELERY_BROKER_URL", "memory://another-program")
    redis = stack.enter_context(servers.running(servers.Redis))
    heard = [tmp_path / name for name in "ab"]
    for file in heard:
        with file.open("w") as output:
            worker = subprocess.Popen([sys.executable, "-c", LISTENER, redis.url], stdout=output)
        stack.enter_context(worker)
        stack.callback(worker.kill)
    web = Broker(redis.url)

    def all_hear():
        time.sleep(1)  # for what is still on its way
        before = {file: file.read_text() for file in heard}
        for _ in range(300):
            web.wake()
            time.sleep(0.2)
            if all(file.read_text() != text for file, text in before.items()):
                return True
        return False

    assert all_hear()
    redis.flush()
    assert all_hear()
    redis.stop()
    web.wake()
    redis.start()
    assert all_hear()
