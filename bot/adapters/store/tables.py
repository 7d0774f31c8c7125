"""The schema. Times are seconds since the epoch. Each change here needs a migration."""

from typing import Any

import sqlalchemy as sa

metadata = sa.MetaData()
Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def column(
    name: str, kind: type[sa.types.TypeEngine[Any]] | sa.types.TypeEngine[Any], *, null: bool = False
) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=null)


repositories = sa.Table(
    "repositories",
    metadata,
    # GitHub's id, which survives a rename, or the path of a local repository.
    sa.Column("key", sa.Text, primary_key=True),
    column("name", sa.Text),
    column("installation", sa.BigInteger, null=True),
    column("private", sa.Boolean),
)

runs = sa.Table(
    "runs",
    metadata,
    sa.Column("id", Id, primary_key=True),
    column("repo", sa.Text),
    column("issue", sa.Integer, null=True),
    # True or NULL: NULLs never collide, so the constraint binds live runs alone.
    column("live", sa.Boolean, null=True),
    column("pull", sa.Integer, null=True),
    column("state", sa.Text),
    column("title", sa.Text),
    column("created_at", sa.Double),
    column("updated_at", sa.Double),
    column("document", sa.Text),
    sa.UniqueConstraint("repo", "issue", "live", name="one_live_run_per_issue"),
    sa.Index("runs_by_repo", "repo", "id"),
    sa.Index("runs_by_pull", "repo", "pull"),
    sa.Index("runs_by_state", "state", "updated_at"),
    sqlite_autoincrement=True,
)

# It has no index: with random GUIDs, each row would rewrite a page of it.
inbox = sa.Table(
    "inbox",
    metadata,
    sa.Column("id", Id, primary_key=True),
    column("guid", sa.Text),
    column("repo", sa.Text),
    column("serial", sa.Text),
    column("command", sa.Text),
    column("at", sa.Double),
)

steps = sa.Table(
    "steps",
    metadata,
    sa.Column("id", Id, primary_key=True),
    # A delivery's GUID, or another name for work that must be queued only once.
    sa.Column("key", sa.Text, unique=True),
    column("kind", sa.Text),
    column("lane", sa.Text),
    column("repo", sa.Text),
    column("run", sa.BigInteger, null=True),
    # Steps that share a serial run one at a time, in order.
    column("serial", sa.Text, null=True),
    column("payload", sa.Text),
    # ready, running, held (it waits for a person) or done.
    column("status", sa.Text),
    # When a ready step may be claimed, or when a running step's lease ends.
    column("due", sa.Double),
    column("lease", sa.Text, null=True),
    column("tries", sa.Integer),
    column("error", sa.Text, null=True),
    sa.Index("steps_by_lane", "status", "lane", "repo", "id"),
    sa.Index("steps_by_serial", "serial", "status", "id"),
    sa.Index("steps_by_run", "run"),
    sqlite_autoincrement=True,
)

artifacts = sa.Table(
    "artifacts",
    metadata,
    sa.Column("run", sa.BigInteger, primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    column("content", sa.LargeBinary),
)

events = sa.Table(
    "events",
    metadata,
    sa.Column("id", Id, primary_key=True),
    column("run", sa.BigInteger),
    column("at", sa.Double),
    column("text", sa.Text),
    sa.Index("events_by_run", "run", "id"),
)

calls = sa.Table(
    "calls",
    metadata,
    sa.Column("id", Id, primary_key=True),
    column("at", sa.Double),
    column("repo", sa.Text),
    column("run", sa.BigInteger, null=True),
    column("step", sa.Text),
    column("attempt", sa.BigInteger, null=True),
    column("arm", sa.Text, null=True),
    column("model", sa.Text),
    column("input_tokens", sa.BigInteger),
    column("output_tokens", sa.BigInteger),
    column("cache_read_tokens", sa.BigInteger),
    column("cache_write_tokens", sa.BigInteger),
    column("usd", sa.Double, null=True),
    sa.Index("calls_by_run", "run"),
)

# Running totals that a cap is checked against, so that a check never scans history.
counters = sa.Table(
    "counters",
    metadata,
    sa.Column("key", sa.Text, primary_key=True),
    column("value", sa.Double),
    column("expires", sa.Double, null=True),
)

# Small documents by name, such as a repository's community prior.
notes = sa.Table("notes", metadata, sa.Column("key", sa.Text, primary_key=True), column("value", sa.Text))

# Append-only. Every statistic is derived from it.
outcomes = sa.Table(
    "outcomes",
    metadata,
    sa.Column("id", Id, primary_key=True),
    *(
        column(name, sa.Text)
        for name in ("repository", "run", "unit", "unit_type", "attempt", "arm", "arm_version", "kind")
    ),
    column("at", sa.Double),
    column("usd", sa.Double, null=True),
    column("gate_strength", sa.Double, null=True),
    sa.UniqueConstraint("attempt", "kind", name="one_reward_per_attempt"),
    sa.Index("outcomes_by_repository", "repository", "id"),
)

lessons = sa.Table(
    "lessons",
    metadata,
    sa.Column("id", Id, primary_key=True),
    column("repo", sa.Text),
    column("number", sa.Integer),
    column("title", sa.Text),
    column("advice", sa.Text),
    column("state", sa.Text),
    column("grouped", sa.Boolean),
    column("gone", sa.Boolean),
    column("family", sa.Text),
    column("contradicts", sa.Text, null=True),
    column("path", sa.Text, null=True),
    column("pull", sa.Integer, null=True),
    column("draft", sa.Text, null=True),
    sa.UniqueConstraint("repo", "number", name="one_lesson_per_number"),
    sqlite_autoincrement=True,
)

lesson_sightings = sa.Table(
    "lesson_sightings",
    metadata,
    sa.Column("id", Id, primary_key=True),
    *(column(name, sa.Text) for name in ("repo", "wording", "unit", "source", "document")),
    # NULL until a model has worded it.
    column("lesson", sa.BigInteger, null=True),
    sa.UniqueConstraint("repo", "wording", "unit", "source", name="one_sighting_per_issue"),
    sa.Index("sightings_by_lesson", "lesson"),
)

lesson_pulls = sa.Table(
    "lesson_pulls",
    metadata,
    sa.Column("repo", sa.Text, primary_key=True),
    sa.Column("subject", sa.Text, primary_key=True),
    column("branch", sa.Text),
    column("document", sa.Text),
)

# The runs that an unreviewed lesson fitted.
lesson_uses = sa.Table(
    "lesson_uses",
    metadata,
    sa.Column("run", sa.BigInteger, primary_key=True, autoincrement=False),
    column("withheld", sa.Boolean),
)

lesson_vectors = sa.Table(
    "lesson_vectors",
    metadata,
    sa.Column("wording", sa.Text, primary_key=True),
    column("vector", sa.LargeBinary),
)
