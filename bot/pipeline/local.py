"""A run on a local repository: the same steps, driven by the calling process."""

import threading
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path

from bot.adapters.git import GitError, git
from bot.adapters.store import repositories, runs
from bot.adapters.store.queue import Step
from bot.adapters.store.repositories import Repository
from bot.core.config import Config
from bot.core.errors import BadInput
from bot.core.run import Rules, Run
from bot.core.states import WORKING
from bot.pipeline.context import Context
from bot.pipeline.dispatcher import Dispatcher
from bot.pipeline.engine import Engine
from bot.pipeline.lessons.desk import Desk
from bot.pipeline.lessons.learning import next_move
from bot.pipeline.rules import config_at, read_rules
from bot.pipeline.services import Services
from bot.pipeline.transaction import Transaction
from bot.render.links import folder

POLL_SECONDS = 0.25


def pin(services: Services, directory: Path, config: Config | None) -> tuple[str, Rules]:
    """The repository's key, and its rules at the commit that is checked out."""
    try:
        lines = (
            git(directory, "rev-parse", "--show-toplevel", "HEAD", "--abbrev-ref", "HEAD")
            .decode()
            .splitlines()
        )
    except GitError as error:
        raise BadInput(f"{directory}: not a git repository with a commit ({error})") from error
    root, commit, branch = lines
    mirror = services.mirror(root)
    if not mirror.has(commit):
        mirror.fetch(root, commit)
    return root, read_rules(mirror, branch, commit, config or config_at(mirror, commit), services.settings)


@contextmanager
def _transaction(services: Services) -> Iterator[Transaction]:
    with services.database.write() as connection:
        transaction = Transaction(services, connection)
        yield transaction
        transaction.close()


def drive(services: Services, run: Run, written: str) -> Generator[Run, None, None]:
    """Yields the run as it goes. Nobody can answer it later, so a run that waits, or is left, is cancelled."""
    services.sandboxes.check()
    with _transaction(services) as transaction:
        repositories.remember(transaction.connection, Repository(run.repo, Path(run.repo).name, None, True))
        started = transaction.start(run, written)
    assert started
    run = started.run
    dispatcher = Dispatcher(
        Engine(services), {"local": max(services.settings.slots, len(run.pinned.arms))}, run.id
    )
    try:
        while run.state in WORKING:
            dispatcher.dispatch()
            dispatcher.rest(POLL_SECONDS)
            with services.database.read() as connection:
                run = runs.get(connection, run.id)
            yield run
    finally:
        with _transaction(services) as transaction:
            if (change := transaction.change(run.id)).run.live:
                change.end("cancelled")
        dispatcher.drain(0)
        services.sandboxes.sweep()


def learn(services: Services, run: Run) -> None:
    """No worker serves a local repository, so its lessons are grouped here, once the result is out."""
    ctx = Context(
        services, Step(0, "lessons.learn", run.repo, None, "", "local", None, "", 1), threading.Event()
    )
    while move := next_move(Desk(ctx, run.pinned)):
        with _transaction(services) as transaction:
            move(transaction)


def write_records(services: Services, run: Run) -> Path:
    """They go under the data folder, since the repository gets a branch and nothing else."""
    target = services.settings.data_dir / "records" / folder(run)
    with services.database.read() as connection:
        files = runs.artifacts_under(connection, run.id, "records/")
        files |= {
            f"transcripts/{name}.txt": text
            for name, text in runs.artifacts_under(connection, run.id, "transcript/").items()
        }
    for path, content in {**files, "result.md": services.redact(run.message).encode()}.items():
        (target / path).parent.mkdir(parents=True, exist_ok=True)
        (target / path).write_bytes(content)
    return target
