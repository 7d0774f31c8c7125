"""The periodic jobs, the schema and the settings."""

import re
import time
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from bot.adapters.broker import Broker
from bot.adapters.sandbox import SandboxSettings
from bot.adapters.store import queue, retention, runs, tables
from bot.adapters.store.database import REVISION, Database, open_database
from bot.core.errors import BadInput
from bot.core.run import Request
from bot.pipeline.intake.starting import new_run
from bot.settings import Settings
from tests.support.app import said
from tests.support.candidates import ONE_ARM

DAY = 86_400
PAGE = Path(__file__).parents[2] / "docs/operation.md"


def test_the_migrations_build_exactly_the_tables(database):
    assert database.revision() == REVISION
    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_a_database_of_a_newer_release_is_refused(database):
    with database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(BadInput, match="newer mab-bot"):
        database.migrate()


def test_addresses_and_files_that_cannot_work_are_named(tmp_path):
    for url in ("nonsense", "sqlite://", "mysql://host/name", "postgresql://host:port/name"):
        with pytest.raises(BadInput, match="MAB_DATABASE_URL: expected"):
            Database(url)
    for url in (
        "localhost:6379",
        "http://localhost",
        "redis://localhost:port",
        "redis://localhost/name",
        "redis://localhost?db=1",
    ):
        with pytest.raises(BadInput, match="MAB_BROKER_URL: expected"):
            Broker(url)
    (tmp_path / "mab.db").write_text("Some other file. " * 100)
    with pytest.raises(BadInput, match=r"mab\.db: file is not a database"):
        open_database(f"sqlite:///{tmp_path}/mab.db")


def test_age_takes_an_ended_runs_bulk_and_old_deliveries_and_nothing_else(database):
    now, ids = time.time(), {}
    with database.write() as connection:
        for issue, (state, days) in enumerate([("merged", 100), ("merged", 10), ("in-review", 100)], 1):
            run = new_run("1", Request(title="A title"), "").model_copy(
                update={"issue": issue, "state": state}
            )
            ids[state, days] = run_id = runs.create(connection, run)
            connection.execute(tables.runs.update().filter_by(id=run_id).values(updated_at=now - days * DAY))
            for name in ("patch/1", "transcript/1"):
                runs.put_artifact(connection, run_id, name, b"text")
        for status, days in [("done", 9), ("done", 2), ("held", 100), ("held", 9), ("ready", 100)]:
            step = queue.new_step("command", "short", "1", "", key=f"{status} {days}", delay=-days * DAY)
            queue.add(connection, step | {"status": status})

    retention.drop_old(database, now - 90 * DAY)
    with database.read() as connection:
        kept = {what: len(runs.artifacts_under(connection, run_id, "")) for what, run_id in ids.items()}
        assert kept == {("merged", 100): 1, ("merged", 10): 2, ("in-review", 100): 2}
        assert runs.artifact(connection, ids["merged", 100], "patch/1") == b"text"
        assert {step.key for step in connection.execute(tables.steps.select())} == {
            "done 2",
            "held 9",
            "ready 100",
        }


@pytest.mark.extended
def test_a_label_missed_while_down_is_recovered_and_its_wait_expires_politely(new_app):
    app = new_app(None)
    repo = app.repo()
    old, young = app.label(repo), app.label(repo)
    app.github.hooks.wait()
    assert {delivery.status_code for delivery in app.github.hooks.deliveries} == {0}
    service = app.run("serve")
    app.wait_for(lambda: old.reactions and young.reactions)
    waiting = app.reach(old, "needs-approval")
    service.stop()

    with app.database.write() as connection:
        connection.execute(
            tables.runs.update().filter_by(id=waiting.id).values(updated_at=time.time() - 15 * DAY)
        )
    app.run("serve")
    app.wait_for(lambda: len(said(old)) == 2)
    app.reach(old, "expired")
    assert (
        "14 days" in said(old)[1]
        and "waiting. `/mab retry` starts" in said(old)[1]
        and "mab:needs-you" not in old.labels
    )
    app.reach(young, "needs-approval")
    assert app.status()["runs"] == {"expired": 1, "needs-approval": 1}


@pytest.mark.slow
def test_a_merge_that_was_never_delivered_is_noticed(new_app):
    app = new_app(None)
    service = app.run("serve")
    issue, pull = app.pull_request(ONE_ARM)
    service.stop()
    app.github.hooks.hold()
    pull.merge()
    with app.database.write() as connection:
        connection.execute(tables.runs.update().values(updated_at=time.time() - 2 * DAY))
    app.run("serve")
    app.wait_for(lambda: app.run_of(issue).state == "merged")
    assert ("superpowers", "merged") in app.outcomes(issue.repo)


def shown(field):
    default = field.default
    if field.default_factory:
        return "`~/.local/share/mab-bot`"
    if isinstance(default, list):
        default = ",".join(default)
    return "" if default in (None, "") else f"`{default}`"


def test_the_manual_lists_every_setting_as_the_code_has_it():
    fields = Settings.model_fields | SandboxSettings.model_fields
    rows = [
        f"| `MAB_{name.upper()}` | {shown(field)} | {field.description} |" for name, field in fields.items()
    ]
    assert re.findall(r"(?m)^\| `MAB_\w+` \|.*", PAGE.read_text()) == rows
