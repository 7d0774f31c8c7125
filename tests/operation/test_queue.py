import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

import pytest

from bot.adapters.store import inbox, queue, tables
from bot.adapters.store.tables import steps
from bot.core.commands import Command
from bot.core.errors import Cancelled


def add(database, *repos, **options):
    with database.write() as connection:
        queue.add(connection, *(queue.new_step("say", "short", repo, "{}", **options) for repo in repos))


def finish(database, step):
    with database.write() as connection:
        return queue.finish(connection, step)


def test_a_step_that_was_taken_over_is_not_the_first_workers_to_renew_finish_or_write_for(database):
    add(database, "1")
    stale = queue.claim(database, "short", -1)
    assert queue.claim(database, "short", 60) is None
    queue.sweep(database)
    fresh = queue.claim(database, "short", 60)
    assert (fresh.id, fresh.tries) == (stale.id, 2)

    def write_for(step):
        queue.in_hand.set(step)
        with database.write() as connection:
            queue.fence(connection, 60)

    copy_context().run(write_for, fresh)
    with pytest.raises(Cancelled):
        copy_context().run(write_for, stale)
    with database.write() as connection:
        assert queue.renew(connection, [stale, fresh], 60) == {fresh.lease}
    assert (finish(database, stale), finish(database, fresh)) == (False, True)


def test_a_lease_that_ran_out_unnoticed_is_good_again(database):
    add(database, "1")
    step = queue.claim(database, "short", -1)
    queue.sweep(database)
    with database.write() as connection:
        assert queue.renew(connection, [step], 60) == {step.lease}
    queue.sweep(database)
    assert queue.claim(database, "short", 60) is None


def test_racing_workers_take_each_step_once_and_a_serial_one_at_a_time(database):
    running, done, overlaps, lock = set(), [], [], threading.Lock()

    def queue_steps(_):
        for number in range(15):
            add(database, str(number % 4), serial=f"serial {number % 3}")

    def work(_):
        deadline = time.monotonic() + 60
        while len(done) < 60 and time.monotonic() < deadline:
            if step := queue.claim(database, "short", 60):
                with lock:
                    overlaps.extend(running & {step.serial})
                    running.add(step.serial)
                time.sleep(0.002)
                running.discard(step.serial)
                assert finish(database, step)
                done.append(step.id)
            time.sleep(0.002)

    with ThreadPoolExecutor(8) as pool:
        workers, producers = pool.map(work, range(4)), pool.map(queue_steps, range(4))
        list(producers), list(workers)
    assert (len(done), len(set(done)), overlaps) == (60, 60, [])


def test_racing_workers_admit_each_delivery_once_and_in_the_order_of_arrival(database, monkeypatch):
    monkeypatch.setattr(inbox, "BATCH", 7)
    guids = [f"guid {number}" for number in range(60)]
    label = Command(kind="label", installation=1, repo=1, number=1)
    with database.write() as connection:
        inbox.append(connection, [inbox.Delivery.of(guid, label) for guid in guids + guids[::-1]])

    def work(_):
        tallies = set()
        while True:
            inbox.admit(database)
            with database.read() as connection:
                tallies.add(inbox.tally(connection))
                if not connection.execute(tables.inbox.select()).first():
                    return tallies

    with ThreadPoolExecutor(4) as pool:
        assert set().union(*pool.map(work, range(4))) == {(60, 60)}
    with database.read() as connection:
        assert [step.key for step in connection.execute(steps.select().order_by(steps.c.id))] == guids


@pytest.mark.extended
def test_a_worker_that_is_paused_with_a_row_locked_holds_up_nobody(database):
    assert os.environ.get("MAB_TEST_POSTGRES"), "run this under python -m tests.support.servers"
    add(database, "1", "2", "3", "4")
    locked, other = (queue.claim(database, "short", -1) for _ in range(2))
    with database.write() as paused:
        paused.execute(steps.select().where(steps.c.repo.in_(["1", "3"])).with_for_update())
        with database.write() as connection:
            assert queue.renew(connection, [locked, other], 60) == {locked.lease, other.lease}
        queue.sweep(database)
        assert queue.claim(database, "short", 60).repo == "4"
        # Had any of those waited, the server would have ended this transaction to let them through.
        paused.execute(steps.select())
