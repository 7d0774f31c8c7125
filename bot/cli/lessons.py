import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from bot.adapters.lesson_files import MAX_CODE_BYTES, TAGS_FILE, library_in, read_up_to, walk
from bot.cli.common import MAX_FILE_BYTES, new_app, read_text
from bot.core.errors import BadInput
from bot.core.lessons import FOLDER, Checker, Hit, Lesson, Library, advisory_reason
from bot.core.lessons.scope import declared_tags

app = new_app()

DEFAULT_FOLDER = Path(FOLDER)
Folder = Annotated[Path, typer.Option("--lessons", metavar="DIR", help="The folder of lesson files.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON and nothing else.")]


def _printable(text: str) -> str:
    """Titles and file names come from a repository, and must not steer the terminal."""
    return text if text.isprintable() else repr(text)[1:-1]


def _say(text: str) -> None:
    print(_printable(text))


def _note(text: str) -> None:
    print(f"mab: {_printable(text)}", file=sys.stderr)


def _library(folder: Path) -> Library:
    if not folder.is_dir():
        raise BadInput(f"{folder}: no such folder; name the lessons folder with --lessons DIR")
    library = library_in(folder)
    for problem in library.problems:
        _note(f"skipped {problem}")
    return library


def _described(lesson: Lesson) -> dict[str, object]:
    return lesson.model_dump(exclude={"body"}) | {"type": lesson.type, "advisory": advisory_reason(lesson)}


@app.command("list")
def list_(folder: Folder = DEFAULT_FOLDER, as_json: AsJson = False) -> None:
    """List the lessons, and name the files that cannot be read."""
    lessons = _library(folder).lessons
    if as_json:
        print(json.dumps([_described(lesson) for lesson in lessons]))
        return
    for lesson in lessons:
        reason = advisory_reason(lesson)
        remark = f" (only advises: {reason})" if reason else ""
        _say(f"{lesson.id:>4}  {lesson.severity:<12}  {lesson.type:<9}  {lesson.title}{remark}")
    print(f"Lessons in {folder}: {len(lessons)}")


def _code_files(paths: list[Path], library: Library) -> Iterator[str]:
    """Each file once, and none of the lessons themselves."""
    seen = set()
    pages = {Path(page).resolve() for page in library.paths}
    for path in paths:
        if not (path.is_dir() or path.is_file()):
            raise BadInput(f"{path}: no such file or folder")
        for name in walk(str(path)) if path.is_dir() else [str(path)]:
            if name not in seen and not (name.lower().endswith(".md") and Path(name).resolve() in pages):
                seen.add(name)
                yield name


def _tags(scope: str | None) -> frozenset[str]:
    if scope is not None:
        return frozenset(scope.lower().replace(",", " ").split())
    return declared_tags(read_text(Path(TAGS_FILE)) if Path(TAGS_FILE).is_file() else "")


def _show(hits: list[Hit]) -> None:
    for hit in hits:
        label = "advisory" if hit.severity == "blocker" and not hit.blocks else hit.severity
        _say(f"{hit.path}:{hit.line}: {label} [lesson-{hit.id}] {hit.title}")
        if hit.advice:
            _say(f"    {hit.advice}")
    print(f"Hits: {len(hits)}, blocking: {sum(hit.blocks for hit in hits)}")


@app.command()
def check(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files and folders.")],
    folder: Folder = DEFAULT_FOLDER,
    scope: Annotated[
        str | None,
        typer.Option(metavar="TAGS", help=f"Such as framework:django. Default: those in {TAGS_FILE}."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check whole files against the syntactic lessons. Exit 1 on a blocker."""
    library = _library(folder)
    checker = Checker(library.lessons, _tags(scope))
    for message in checker.not_run:
        _note(message)
    hits = []
    for name in filter(checker.covers, _code_files(paths, library)):
        content = read_up_to(name, MAX_CODE_BYTES)
        if len(content) > MAX_CODE_BYTES:
            _note(f"skipped {name}: larger than the limit of {MAX_CODE_BYTES // 1024**2} MB")
        else:
            hits += checker.file(name, content)
    if as_json:
        print(json.dumps([hit._asdict() for hit in hits]))
    else:
        _show(hits)
    raise typer.Exit(1 if any(hit.blocks for hit in hits) else 0)


def _input_lines() -> list[str]:
    content = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise BadInput(f"standard input: larger than the limit of {MAX_FILE_BYTES // 1024**2} MB")
    try:
        return [line.decode("utf-8-sig").strip() for line in content.splitlines()]
    except UnicodeDecodeError as error:
        raise BadInput("standard input: not UTF-8 text") from error


@app.command()
def similar(folder: Folder = DEFAULT_FOLDER, as_json: AsJson = False) -> None:
    """For each line of standard input, print the five lessons nearest in meaning."""
    from bot.adapters.embeddings import embed, shortlist
    from bot.settings import Environment

    lessons = {lesson.path: lesson for lesson in _library(folder).lessons}
    lines = _input_lines()
    texts = [line for line in lines if line and lessons]
    nearest = {}
    if texts:
        data_dir = Environment().data_dir
        vectors = embed(data_dir, [lesson.title for lesson in lessons.values()])
        lists = shortlist(embed(data_dir, texts), dict(zip(lessons, vectors, strict=True)))
        nearest = dict(zip(texts, lists, strict=True))
    if as_json:
        rows = [[{"path": p, "score": round(s, 4)} for p, s in nearest.get(line, [])] for line in lines]
        print(json.dumps(rows))
        return
    for line in filter(None, lines):
        _say(line)
        for path, score in nearest.get(line, []):
            _say(f"  {score:.2f}  {path}  {lessons[path].title}")
