import http.client
import json
import resource
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.operation import deliver, get, labelled, signed
from tests.support.repos import mab

MIB = 2**20


def stored(service):
    return json.loads(mab("status", "--json", env=service.settings).stdout)["deliveries"]["stored"]


def metrics(service):
    families = text_string_to_metric_families(get(service, "/metrics").text)
    return {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}


def connect(service):
    return closing(http.client.HTTPConnection(service.url.removeprefix("http://"), timeout=20))


def test_each_kind_of_delivery_gets_its_answer_and_only_commands_are_stored(start_web, settings):
    web = start_web(settings)
    answers = {
        "a label": (deliver(web, labelled(), guid="once"), 202),
        "the same GUID": (deliver(web, labelled(), guid="once"), 202),
        "NUL and a null body": (deliver(web, labelled(2, title="a\0b", body=None)), 202),
        "20 MB": (deliver(web, labelled(3) | {"padding": "x" * 20 * MIB}), 202),
        "a ping": (deliver(web, {"zen": "Hello"}, event="ping"), 204),
        "an unknown event": (deliver(web, {}, event="invented_later"), 204),
        "an unused action": (deliver(web, labelled() | {"action": "pinned"}), 204),
        "another label": (deliver(web, labelled() | {"label": {"name": "bug"}}), 204),
        "another secret": (deliver(web, labelled(), secret="another"), 401),
        "no signature": (deliver(web, labelled(), without="X-Hub-Signature-256"), 401),
        "unsigned and malformed": (deliver(web, b"{", secret="another"), 401),
        "malformed": (deliver(web, b'{"action": '), 400),
        "malformed, of an unused event": (deliver(web, b"payload=%7B%7D", event="ping"), 400),
        "empty": (deliver(web, b""), 400),
        "not UTF-8": (deliver(web, b'{"action": "\xff"}'), 400),
        "another shape": (deliver(web, [1]), 400),
        "deeply nested": (deliver(web, b"[" * 100_000, event="ping"), 400),
        "no GUID": (deliver(web, labelled(), without="X-GitHub-Delivery"), 400),
    }
    assert {what: got for what, (got, _) in answers.items()} == {w: due for w, (_, due) in answers.items()}

    with connect(web) as connection:  # No byte of the body is ever sent.
        connection.request("POST", "/webhook", headers={"Content-Length": 25 * MIB + 1})
        assert connection.getresponse().status == 413
    with connect(web) as connection:  # It names no length.
        connection.request("POST", "/webhook", (b" " * MIB for _ in range(26)), signed(b""))
        assert connection.getresponse().status == 413

    seen = metrics(web)
    assert [seen["mab_webhook_answers_total", code] for code in ("202", "401", "413")] == [4, 3, 2]
    assert (seen["mab_steps", "short", "ready"], seen["mab_steps", "attempt", "running"]) == (3, 0)
    assert seen["mab_wait_seconds", "short"] > 0 == seen["mab_wait_seconds", "long"]
    page = get(web, "/metrics").text
    assert "acme" not in page and "usd" not in page
    assert (get(web, "/healthz").status_code, get(web, "/readyz").status_code) == (200, 200)

    with ThreadPoolExecutor(16) as pool:
        assert set(pool.map(lambda number: deliver(web, labelled(number)), range(100))) == {202}
    web.kill()
    assert stored(web) == 103
    assert "Traceback" not in web.log.read_text()


def test_a_disk_with_no_room_gets_503_and_never_a_false_202(start_web):
    web = start_web({})
    resource.prlimit(web.process.pid, resource.RLIMIT_FSIZE, (MIB, resource.RLIM_INFINITY))
    answers = [deliver(web, labelled(number, body="x" * 60_000)) for number in range(30)]
    assert set(answers) == {202, 503}

    resource.prlimit(web.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert deliver(web, labelled()) == 202
    web.kill()
    assert stored(web) == answers.count(202) + 1


@pytest.mark.extended
def test_a_database_that_hangs_gets_503_and_the_process_stays_alive(start_web):
    web = start_web({})
    with closing(sqlite3.connect(f"{web.settings['MAB_DATA_DIR']}/mab.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        assert deliver(web, labelled(), guid="late") == 503
        assert get(web, "/healthz").status_code == 200
    assert deliver(web, labelled(), guid="late") == 202
    assert stored(web) == 1


@pytest.mark.extended
def test_a_database_outage_gets_503_and_a_broker_outage_does_not(start_web, own_servers):
    postgres, redis, settings = own_servers
    web = start_web(settings)
    assert deliver(web, labelled(1)) == 202
    redis.stop()
    assert (deliver(web, labelled(2)), get(web, "/readyz").status_code) == (202, 200)

    postgres.stop()
    assert deliver(web, labelled(3)) == 503
    assert (get(web, "/healthz").status_code, get(web, "/readyz").status_code) == (200, 503)
    assert metrics(web)[("mab_database_up",)] == 0

    postgres.start()
    assert (deliver(web, labelled(4)), get(web, "/readyz").status_code) == (202, 200)
    time.sleep(1.1)
    assert metrics(web)[("mab_database_up",)] == 1
    assert stored(web) == 3
