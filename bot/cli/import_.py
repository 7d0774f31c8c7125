from pathlib import Path
from typing import Annotated

import typer

from bot.adapters.store import lesson_log, outcomes
from bot.adapters.store.database import open_database
from bot.cli.common import new_app, read_text
from bot.cli.toolkit import LESSONS_FILE, PERF_FILE, REPO_HELP, checkout_of, repo_key
from bot.core.errors import BadInput
from bot.core.lessons import read_log
from bot.core.routing import read_perf
from bot.render.text import count
from bot.settings import Settings, load

app = new_app()


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    for folder in (path, path / "logs"):
        if found := [folder / name for name in (PERF_FILE, LESSONS_FILE) if (folder / name).is_file()]:
            return found
    raise BadInput(f"{path}: neither {PERF_FILE} nor {LESSONS_FILE} is there, or in logs/")


def _holds_lessons(file: Path, text: str) -> bool:
    """A file under another name goes by its shape."""
    return {PERF_FILE: False, LESSONS_FILE: True}.get(file.name.lower(), text.lstrip().startswith("["))


@app.command()
def import_(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="Files, or a folder that has them or logs/. Default: here."),
    ] = None,
    repo: Annotated[str | None, typer.Option(help=REPO_HELP)] = None,
) -> None:
    """Read strategy-perf.json as the router's prior, and mab-lessons.json as unreviewed lessons.

    Without --repo, the prior is for every repository, and the lessons for the checkout that holds the file.
    """
    texts = {file: read_text(file) for path in paths or [Path()] for file in _files(path)}
    logs = {file: read_log(str(file), text) for file, text in texts.items() if _holds_lessons(file, text)}
    perfs = {file: read_perf(text, str(file)) for file, text in texts.items() if file not in logs}
    if len(perfs) > 1:
        raise BadInput(
            f"{' and '.join(map(str, perfs))}: each would replace the other as the prior; give one"
        )
    done = []
    with open_database(load(Settings).database).write() as connection:
        key = repo and repo_key(connection, repo)
        for file, scores in perfs.items():
            outcomes.set_community(connection, key or outcomes.EVERY_REPOSITORY, scores)
            wins, losses = sum(each.wins for each in scores), sum(each.losses for each in scores)
            done.append(
                f"{file}: {wins:,} won and {losses:,} lost, as the prior for {repo or 'every repository'}"
            )
        for file, rows in logs.items():
            home = key or checkout_of(file.parent) or checkout_of(Path()) or str(Path.cwd())
            held, new = lesson_log.take_in(connection, home, rows, str(file))
            whose = repo or f"`mab run` in {home} (for the App, add --repo owner/name)"
            done.append(f"{file}: {count(held, 'lesson')}, {new:,} new, for {whose}")
    print("\n".join(done))
