import json
import re
import signal
import threading
import time

import pytest

from bot.adapters.store import queue
from bot.demo import story
from tests.support.app import AUTO, said, status_comments
from tests.support.candidates import LOOP, ONE_ARM
from tests.support.operation import QUICK_LEASES, HeldAgents, assert_delivered_once


@pytest.mark.slow
def test_kill_9_during_the_attempts_and_a_restart_end_in_one_pull_request(new_app):
    app = new_app(**QUICK_LEASES)
    agents, repo = HeldAgents(app), app.repo(AUTO)
    issue = app.label(repo)
    app.wait_for(lambda: len(agents.started) == 2)
    app.service.kill()
    agents.release()
    missed = repo.open_issue("Asked while the App was down", "")
    missed.comment("/mab help")
    app.github.hooks.wait()
    app.service.start()

    run = assert_delivered_once(app, issue)
    assert [len(app.prompts(output)) for output in ("Design", "Prd")] == [1, 1]
    assert [kind for _, kind in app.outcomes(repo)].count("shipped") == 1
    [answer] = app.wait_for(lambda: said(missed))
    assert "/mab approve" in answer

    log = app.service.log.read_text()
    lines = [json.loads(line) for line in log.splitlines()]
    assert {"attempt", "publish"} <= {line.get("step") for line in lines if line.get("run") == run.id}
    for secret in (app.model.key, app.github.hooks.secret, app.github.app.private_key.splitlines()[1]):
        assert secret not in log


@pytest.mark.slow
def test_the_cap_on_ci_repairs_holds_across_restarts(new_app):
    app = new_app(**QUICK_LEASES)
    issue, pull = app.pull_request(ONE_ARM)
    app.script.answers["Diagnosis"] = {"cause": "this-change", "explanation": "The linter objects."}
    for number in range(3):
        app.service.kill()
        app.service.start()
        app.service.wait_until_ready()
        app.script.work["superpowers"] = {"bills.py": LOOP.replace("shares", f"shares{number}")}
        issue.repo.check(pull.head_sha, "lint", "failure", log="E999 in bills.py")
        app.reach(issue, "in-review")
    assert len(pull.commits) == 3 and "two repairs already" in said(pull)[-1]


WRITES = [
    ("POST", r"/labels$"),
    ("POST", r"/issues/\d+/reactions$"),
    *[("POST", r"/issues/\d+/comments$")] * 4,
    ("PATCH", r"/issues/comments/\d+$"),
    ("POST", r"/issues/\d+/labels$"),
    ("DELETE", r"/issues/\d+/labels/"),
    ("POST", r"/issues/comments/\d+/reactions$"),
    ("POST", r"/issues$"),
    ("POST", r"/git-receive-pack$"),
    ("POST", r"/git/trees$"),
    ("POST", r"/git/commits$"),
    ("POST", r"/git/refs$"),
    ("POST", r"/pulls$"),
    ("POST", r"/check-runs$"),
    ("PATCH", r"/git/refs/heads/"),
    ("POST", r"/replies$"),
    ("POST", r"/graphql$"),
]


@pytest.mark.extended
@pytest.mark.timeout(900)
def test_a_crash_right_after_each_kind_of_outside_write_repeats_nothing(new_app, stack):
    app = new_app("web", MAB_LEASE_SECONDS="2")
    worker, one_at_a_time = app.run("worker"), threading.Lock()
    stack.callback(app.github.faults.pending.clear)

    def crash():
        with one_at_a_time:
            worker.kill()
            worker.start()

    def until(condition):
        app.wait_for(condition, 400)
        app.settle(repo)

    for method, path in WRITES:
        app.github.faults.after(method, path, crash)
    app.script.answers["CodeFindings"] = story.FINDINGS | {
        "deferred_items": [{"title": "Round in other currencies", "reason": "Out of scope."}]
    }
    repo = app.repo()
    issue = app.label(repo)
    until(lambda: "mab:needs-you" in issue.labels)
    issue.comment("/mab approve")
    until(lambda: repo.check_runs)
    run = assert_delivered_once(app, issue)
    [pull] = repo.pulls
    assert (len(said(issue)), len(repo.issues), len(repo.check_runs), issue.reactions) == (1, 2, 1, ["eyes"])

    fixed = story.RIGHT.replace("Each person's", "Everyone's")
    app.script.work["superpowers"] = {"bills.py": fixed}
    pull.review("CHANGES_REQUESTED", "Reword it.", comments=[("bills.py", 6, "Say everyone.")])
    until(lambda: len(pull.review_comments) > 1)
    assert (repo.read("bills.py", pull.head), len(pull.review_comments), len(said(pull))) == (fixed, 2, 2)

    pull.merge()
    until(lambda: run.branch not in repo.branches)
    app.reach(issue, "merged")
    assert (len(repo.pulls), len(status_comments(issue))) == (1, 1)
    assert [kind for _, kind in app.outcomes(repo)].count("merged") == 1
    assert not app.github.faults.pending, "these writes were never made"
    for call in app.github.content_creating():
        assert any(call.method == method and re.search(path, call.path) for method, path in WRITES), call[:2]


@pytest.mark.extended
def test_a_paused_worker_that_wakes_up_posts_nothing_stale(new_app, own_servers):
    app = new_app("web", **own_servers[2], **QUICK_LEASES)
    paused, repo = app.run("worker"), app.repo()
    app.settle(repo)
    # It has looked for its comment and is about to hear that there is none.
    app.github.faults.after(
        "GET", r"/issues/\d+/comments$", lambda: paused.process.send_signal(signal.SIGSTOP)
    )
    issue = repo.open_issue("A question", "")
    issue.comment("/mab help")
    app.wait_for(lambda: not app.github.faults.pending)
    app.run("worker")
    app.settle(repo)
    assert len(said(issue)) == 1

    paused.process.send_signal(signal.SIGCONT)
    app.wait_for(lambda: '"step": "say"' in paused.log.read_text())
    assert len(said(issue)) == 1


@pytest.mark.extended
def test_a_database_that_is_away_for_longer_than_a_lease_costs_no_attempt(new_app, own_servers):
    postgres, _, settings = own_servers
    app = new_app("web", **settings, MAB_LEASE_SECONDS="6")
    workers = [app.run("worker", MAB_DATA_DIR=str(app.folder / name)) for name in "ab"]
    agents, issue = HeldAgents(app), app.label(app.repo(AUTO))
    app.wait_for(lambda: len(agents.started) == 2)
    postgres.stop()
    agents.release()
    time.sleep(8)
    postgres.start()

    assert_delivered_once(app, issue)
    assert len(agents.started) == 2
    assert all(worker.process.poll() is None for worker in workers)


@pytest.mark.extended
def test_a_step_that_keeps_crashing_is_parked_with_a_message_and_blocks_nothing(new_app):
    app = new_app()
    repo = app.repo(AUTO)
    broken = app.label(repo)
    run = app.reach(broken, "in-review")
    serial = f"say:{repo.id}#{broken.number}"
    with app.database.write() as connection:
        # As if written by a release whose steps took other arguments.
        queue.add(
            connection,
            queue.new_step("gate", "long", str(repo.id), '{"unknown": 1}', run=run.id),
            queue.new_step("say", "short", str(repo.id), "{}", serial=serial),
            queue.new_step("gate", "long", str(repo.id), "{}", run=10**9),
        )
    healthy = app.label(repo)

    assert_delivered_once(app, healthy)
    app.reach(broken, "stuck")
    message = said(repo.pulls[0])[-1]
    assert "`gate` did not finish" in message and "/mab retry" in message
    assert "/mab cancel" in app.say(broken, "/mab help")
    status = app.mab("status").stdout
    assert f"Parked: gate of run {run.id}:" in status and "Parked: say:" in status
    assert f"Parked: gate of run {10**9}:" in status
