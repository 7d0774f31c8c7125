"""What the tests of crashes and outages share."""

import hmac
import json
import threading
import uuid
from collections import Counter

import httpx

from bot.adapters.store import spend
from bot.demo import story
from tests.support.app import said, status_comments

# A dead worker's steps come back within seconds.
QUICK_LEASES = {"MAB_LEASE_SECONDS": "3"}
SECRET = "a-webhook-secret-for-tests"


class HeldAgents:
    """Each agent's first reply waits until `release`."""

    def __init__(self, app):
        self.started, self._go = [], threading.Semaphore(0)
        app.script.work = dict.fromkeys(("superpowers", "ralph"), self._wait)

    def _wait(self, conversation):
        self.started.append(conversation.text)
        self._go.acquire(timeout=200)

    def release(self, number=1000):
        self._go.release(number)


def assert_delivered_once(app, issue):
    """The demo's story, with nothing in it twice."""
    run = app.reach(issue, "in-review")
    [pull] = [each for each in issue.repo.pulls if f"Closes #{issue.number}" in each.body]
    assert issue.repo.read("bills.py", pull.head) == story.RIGHT
    assert (len(status_comments(issue)), len(said(pull))) == (1, 1)
    assert set(issue.labels) == {"mab-run", "mab:in-review"}
    assert Counter(attempt.arm for attempt in run.work.attempts) == {"superpowers": 1, "ralph": 1}
    assert not any(attempt.excused for attempt in run.work.attempts)
    with app.database.read() as connection:
        assert abs(spend.spent(connection, "run", str(run.id)) - spend.bill(connection, run.id).usd) < 1e-9
    return run


def labelled(number=1, **issue):
    return {
        "action": "labeled",
        "label": {"name": "mab-run"},
        "issue": {"number": number, "title": "A title", **issue},
        "repository": {"id": 7, "full_name": "acme/private-name"},
        "installation": {"id": 1},
        "sender": {"login": "maintainer"},
    }


def signed(body, event="issues", guid=None, secret=SECRET):
    return {
        "X-GitHub-Event": event,
        "X-GitHub-Delivery": str(uuid.uuid4()) if guid is None else guid,
        "X-Hub-Signature-256": f"sha256={hmac.digest(secret.encode(), body, 'sha256').hex()}",
    }


_CLIENT = httpx.Client(
    trust_env=False, verify=False, timeout=20, limits=httpx.Limits(max_keepalive_connections=0)
)


def deliver(service, payload, without="", **options):
    body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    headers = {name: value for name, value in signed(body, **options).items() if name != without}
    return _CLIENT.post(f"{service.url}/webhook", content=body, headers=headers).status_code


def get(service, path):
    return _CLIENT.get(service.url + path)
