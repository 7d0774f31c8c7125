"""python -m benchmarks.lessons CODE LESSONS [CORPUS.csv QUERIES.csv]

Times `mab lessons check` on the folder CODE against the folder LESSONS, and choosing among 10,000
lessons. Given a corpus (id,text) and queries (text,same_as), it also scores `mab lessons similar`.
"""

import csv
import json
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import MAB, Row, medians, process, show
from bot.adapters.lesson_files import library_in
from bot.core.lessons import Lesson, Unreviewed, choose, numbered, write_lesson

PARSE = """
import ast, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.py"):
    try:
        ast.parse(path.read_bytes())
    except SyntaxError:
        pass
"""
# A small parent, since a child's peak counts the memory that it had before its exec.
PEAK = """
import resource, subprocess, sys
assert subprocess.run(sys.argv[1:], capture_output=True).returncode in (0, 1)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000)
"""


def _write(folder: Path, lessons: list[Lesson]) -> list[str]:
    """The path of each lesson, written as a file of its own."""
    paths = []
    for number, lesson in enumerate(lessons, 1):
        lesson = numbered(lesson, number)
        paths.append(folder / Path(lesson.path).name)
        paths[-1].write_text(write_lesson(lesson), encoding="utf-8")
    return list(map(str, paths))


def _checking(code: Path, folder: Path, lessons: list[Lesson]) -> list[Row]:
    command = [MAB, "lessons", "check", code, "--json", "--lessons"]

    def check(folder: Path):
        return process(*command, folder, ok=(0, 1))

    with tempfile.TemporaryDirectory() as tenfold:
        _write(Path(tenfold), lessons * 10)
        ours, parse, larger = medians(
            check(folder), process(sys.executable, "-c", PARSE, code), check(Path(tenfold)), rounds=7
        )
        peaks = [
            float(subprocess.check_output([sys.executable, "-c", PEAK, *command, each]))
            for each in (tenfold, folder)
        ]
    rows = [
        Row("mab lessons check", ours, parse, "s", "ast.parse", "0.6× or less"),
        Row("mab lessons check, ten times the lessons", larger, ours, "s", "the usual size", "10× or less"),
        Row("The same, peak memory of its largest process", *peaks, "MB", "the usual size", "10× or less"),
    ]
    if shutil.which("rg"):
        regexes = [f"--regexp={lesson.regex}" for lesson in lessons if lesson.regex]
        ripgrep = process(
            "rg", "--engine=auto", "--no-unicode", "--no-ignore", "-n", *regexes, code, ok=(0, 1)
        )
        ours, baseline = medians(check(folder), ripgrep)
        rows.append(Row("mab lessons check", ours, baseline, "s", "ripgrep, the same regexes", "none"))
    return rows


def _choosing(lessons: list[Lesson]) -> list[Row]:
    rng = random.Random(0)
    files = [f"shop/module_{number}.py" for number in range(500)]
    pairs = [(rng.choice(lessons), rng.choice(lessons).advice) for _ in range(10_000)]
    promoted = [lesson.model_copy(update={"positive_alternative": advice}) for lesson, advice in pairs]
    learned = [
        Unreviewed(id=number, title=lesson.title, advice=advice, files=tuple(rng.sample(files, 2)))
        for number, (lesson, advice) in enumerate(pairs)
    ]
    task = {"text": max((lesson.body for lesson in lessons), key=len), "files": files[:10]}
    seconds = medians(lambda: choose(promoted, **task), lambda: choose([], learned, **task), rounds=9)
    return [
        Row(f"Choosing among 10,000 {kind} lessons", 1000 * taken, 100, "ms", "the limit", "1× or less")
        for kind, taken in zip(("promoted", "unreviewed"), seconds, strict=True)
    ]


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _recall(corpus: Path, queries: Path) -> Row:
    rules, asked = _rows(corpus), _rows(queries)
    with tempfile.TemporaryDirectory() as folder:
        paths = _write(Path(folder), [Lesson(title=rule["text"]) for rule in rules])
        command = [MAB, "lessons", "similar", "--lessons", folder, "--json"]
        lines = "".join(" ".join(query["text"].split()) + "\n" for query in asked)
        answers = json.loads(subprocess.check_output(command, input=lines, text=True))
    ids = {path: rule["id"] for path, rule in zip(paths, rules, strict=True)}
    right = sum(
        query["same_as"] in {ids[near["path"]] for near in answer}
        for query, answer in zip(asked, answers, strict=True)
    )
    what = f"The right rule in the top five ({right} of {len(asked)})"
    return Row(what, 100 * right / len(asked), 93, "%", "the floor", "1× or more")


def measure(code: Path, folder: Path, corpus: Path | None = None, queries: Path | None = None) -> list[Row]:
    lessons = library_in(folder).lessons
    rows = _checking(code, folder, lessons) + _choosing(lessons)
    return [*rows, _recall(corpus, queries)] if corpus and queries else rows


if __name__ == "__main__":
    if len(sys.argv) not in (3, 5):
        sys.exit(__doc__)
    show(measure(*map(Path, sys.argv[1:])))
