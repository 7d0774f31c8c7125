import json

import pytest

from bot.adapters.store import lessons, outcomes
from bot.adapters.store.database import open_database
from bot.core.lessons.learned import Sighting
from bot.core.routing import Outcome
from tests.support.repos import mab, make_repo

PERF = {"new-file": {"ralph": {"wins": 7, "losses": None}}, "calibration_count": 3}
LOG = [
    {"pattern": "Check imports first", "context": "new-file", "occurrences": 3, "last_seen": "2026-02-01"},
    {"pattern": "Quote variables", "occurrences": 1, "promoted": True},
]


@pytest.fixture
def toolkit(tmp_path):
    files = {"logs/strategy-perf.json": PERF, "logs/mab-lessons.json": LOG}
    make_repo(tmp_path / "project", {name: "\ufeff" + json.dumps(value) for name, value in files.items()})
    return tmp_path / "project"


@pytest.fixture
def database(tmp_path):
    database = open_database(f"sqlite:///{tmp_path}/data/mab.db")
    yield database
    database.engine.dispose()


def run(tmp_path, *args):
    return mab(*args, env={"MAB_DATA_DIR": str(tmp_path / "data")})


def test_a_toolkit_project_goes_in_once_and_comes_out_with_what_was_learned_since(
    tmp_path, toolkit, database
):
    with database.write() as connection:
        lessons.record(
            connection, str(toolkit), Sighting(source="verdict", unit="#1", at=0, title="Close files")
        )
        facts = [("passed", "1", "superpowers"), ("merged", "1", "superpowers"), ("failed", "2", "ralph")]
        rows = [
            Outcome("9", "1", "1", "new-file", id_, arm, "v", kind, 0, 1, None) for kind, id_, arm in facts
        ]
        outcomes.append(connection, rows)
    assert "2 lessons, 2 new" in run(tmp_path, "import", toolkit).stdout
    assert run(tmp_path, "export", tmp_path / "out").returncode == 0
    exported = tmp_path / "out/mab-lessons.json"
    assert "3 lessons, 0 new" in run(tmp_path, "import", exported, "--repo", toolkit).stdout

    assert [(row["pattern"], row["promoted"]) for row in json.loads(exported.read_text())] == [
        ("Close files", False),
        *[("Check imports first", False)] * 3,
        ("Quote variables", True),
    ]
    measured = json.loads((tmp_path / "out/strategy-perf.json").read_text())["new-file"]
    assert measured == {
        "superpowers": {"wins": 1, "losses": 0, "total": 1},
        "ralph": {"wins": 0, "losses": 1, "total": 1},
    }
    with database.read() as connection:
        assert sum(each.wins for each in outcomes.evidence(connection, "any").community) == 7
        assert [len(each.evidence) for each in lessons.find(connection, repo=str(toolkit))] == [1, 1, 1]


@pytest.mark.extended
def test_bad_input_changes_nothing_and_names_its_cause(tmp_path, toolkit, database):
    (toolkit / "logs/mab-lessons.json").write_text('[{"context": "x"}]')
    for args, cause in [
        (["import", toolkit], "mab-lessons.json: row 1: `pattern`"),
        (["import", tmp_path], "neither strategy-perf.json nor"),
        (["import", toolkit / "logs/strategy-perf.json", "--repo", "acme/unknown"], "--repo acme/unknown"),
        (["export", toolkit / "logs"], "add --force"),
    ]:
        done = run(tmp_path, *args)
        assert done.returncode == 2 and cause in done.stderr
    with database.read() as connection:
        assert not outcomes.community(connection, "any")
