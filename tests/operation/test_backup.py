import stat

import pytest
import sqlalchemy as sa

from bot.adapters.store import backup, queue, tables
from bot.adapters.store.database import Database, open_database
from bot.core.errors import BadInput
from tests.support.app import AUTO
from tests.support.operation import HeldAgents, assert_delivered_once
from tests.support.repos import mab

SAMPLES = {int: 7, float: 0.1, bool: True, bytes: b"\0\xff", str: "é'\"\n%s"}


def fill(database):
    """One row in every table, whichever they are."""
    with database.write() as connection:
        for table in tables.metadata.sorted_tables:
            columns = [column for column in table.c if column is not table.autoincrement_column]
            connection.execute(
                table.insert(), {each.name: SAMPLES[each.type.python_type] for each in columns}
            )


def contents(database):
    with database.read() as connection:
        return {
            table.name: connection.execute(table.select()).all() for table in tables.metadata.sorted_tables
        }


def next_step_id(database):
    with database.write() as connection:
        queue.add(connection, queue.new_step("say", "short", "1", "{}"))
    step = queue.claim(database, "short", 60)
    with database.write() as connection:
        queue.finish(connection, step)
    return step.id


def test_a_restore_has_every_row_and_gives_out_no_id_again(database, settings, tmp_path):
    fill(database)
    used, file = next_step_id(database), tmp_path / "a backup?.db"
    done = mab("backup", file, env=settings)
    assert f"Wrote {len(tables.metadata.tables)} rows" in done.stdout, done.stderr
    assert stat.S_IMODE(file.stat().st_mode) == 0o600

    before = file.read_bytes()
    done = mab("restore", file, env={"MAB_DATA_DIR": str(tmp_path / "new")})
    assert done.returncode == 0, done.stderr
    restored = open_database(f"sqlite:///{tmp_path}/new/mab.db")
    assert contents(restored) == contents(database)
    assert next_step_id(restored) > used
    assert file.read_bytes() == before


def test_nothing_is_overwritten_and_a_wrong_file_is_named(database, tmp_path):
    file = tmp_path / "backup.db"
    fill(database)
    backup.write(database, file)
    for target, cause in [(file, "exists already"), (tmp_path / "no/folder.db", "No such file")]:
        with pytest.raises(BadInput, match=cause):
            backup.write(database, target)

    last = tables.metadata.sorted_tables[-1]
    with database.write() as connection:
        for table in tables.metadata.sorted_tables[:-1]:
            connection.execute(table.delete())
    before = contents(database)
    with pytest.raises(BadInput, match=f"not empty: it has {last.name}"):
        backup.restore(file, database)
    assert contents(database) == before

    for content in (b"", b"Some text. " * 100, file.read_bytes()[:20_000]):
        (tmp_path / "wrong.db").write_bytes(content)
        with pytest.raises(BadInput, match=r"wrong\.db: not a whole backup"):
            backup.restore(tmp_path / "wrong.db", database)
    done = mab("backup", tmp_path / "other.db", env={"MAB_DATA_DIR": str(tmp_path / "mistyped")})
    assert (done.returncode, "no database to back up" in done.stderr) == (2, True)


@pytest.mark.extended
def test_a_run_moves_from_sqlite_to_postgresql_in_the_middle_of_its_attempts(new_app, own_servers, tmp_path):
    _, _, shared = own_servers
    app = new_app(MAB_DATABASE_URL="", MAB_BROKER_URL="")
    finished, _ = app.pull_request()
    agents, issue = HeldAgents(app), app.label(app.repo(AUTO))
    app.wait_for(lambda: len(agents.started) == 2)
    app.service.stop()
    agents.release()
    with app.database.write() as connection:
        connection.execute(tables.repositories.update().values(name=sa.literal("with\0nul")))

    assert app.mab("backup", tmp_path / "move.db").returncode == 0
    app.settings |= shared | {"MAB_DATA_DIR": str(tmp_path / "another machine")}
    done = app.mab("restore", tmp_path / "move.db")
    assert done.returncode == 0, done.stderr
    app.database = Database(shared["MAB_DATABASE_URL"])
    app.run("serve")

    assert_delivered_once(app, issue)
    assert ("superpowers", "shipped") in app.outcomes(issue.repo)
    finished.repo.pulls[0].merge()
    app.reach(finished, "merged")
