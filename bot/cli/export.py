from pathlib import Path
from typing import Annotated

import typer

from bot.adapters.store import lesson_log, outcomes
from bot.adapters.store.database import open_database
from bot.cli.common import new_app
from bot.cli.toolkit import LESSONS_FILE, PERF_FILE, REPO_HELP, repo_key
from bot.core.errors import BadInput
from bot.core.lessons import write_log
from bot.core.routing import local_scores, write_perf
from bot.render.text import count
from bot.settings import Settings, load

app = new_app()


def _targets(path: Path) -> dict[str, Path]:
    if path.is_dir() or path.suffix.lower() != ".json":
        return {name: path / name for name in (PERF_FILE, LESSONS_FILE)}
    return {LESSONS_FILE if "lesson" in path.name.lower() else PERF_FILE: path}


@app.command()
def export(
    path: Annotated[
        Path,
        typer.Argument(
            metavar="[PATH]",
            help="A folder for both files, or one .json file: lessons if its name has `lesson`, else figures.",
        ),
    ] = Path(),
    repo: Annotated[str | None, typer.Option(help=f"{REPO_HELP} Default: all of them.")] = None,
    prior: Annotated[
        bool, typer.Option("--prior", help="Write the imported or synced figures, not those measured here.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace files that exist.")] = False,
) -> None:
    """Write the arms' wins and losses as strategy-perf.json, and the lessons as mab-lessons.json."""
    targets = _targets(path)
    if not force and (existing := [str(file) for file in targets.values() if file.exists()]):
        raise BadInput(f"{', '.join(existing)}: there already; add --force to replace")
    with open_database(load(Settings).database).read() as connection:
        key = repo_key(connection, repo) if repo else None
        community = outcomes.community(connection, key or outcomes.EVERY_REPOSITORY)
        scores = community if prior else local_scores(outcomes.recent(connection, key, None))
        rows = list(lesson_log.rows_of(connection, key))
    figures = count(sum(each.wins + each.losses for each in scores), "result")
    kept_apart = " measured here (--prior writes the imported ones)" if community and not prior else ""
    contents = {
        PERF_FILE: (write_perf(scores), figures + kept_apart),
        LESSONS_FILE: (write_log(rows), count(sum(row.occurrences for row in rows), "occurrence")),
    }
    for name, file in targets.items():
        text, summary = contents[name]
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, encoding="utf-8")
        except OSError as error:
            raise BadInput(f"{file}: {error.strerror}") from error
        print(f"{file}: {summary}")
