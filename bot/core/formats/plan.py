"""Reads a plan: Markdown whose batches are work units."""

import re
import textwrap
from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from bot.core.errors import BadInput
from bot.core.formats.markdown import Line, lines_of
from bot.core.formats.place import complaint
from bot.core.formats.run_lines import criterion_for, subject_of
from bot.core.prd import Task, Unit
from bot.core.units import classify

_PART = re.compile(r"[\W_]*(batch|task)\s*#?(\d+(?:\.\d+)*[a-z]?|[a-z]\d*(?=:))\b(?![-–]\d)(.*)", re.I)
_LABELLED = re.compile(
    r"[\s*_+-]*(?:\d+[.)]\s[\s*_]*)?(?:\[[ xX]\][\s*_]*)?"
    r"(run|expected|create|modify|test|delete)(?: output| result)?[*_]* ?:[*_]*(.*)",
    re.I,
)
_CODE = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)")


@dataclass
class _Part:
    """A batch or a task, with the lines under its heading."""

    id: str
    title: str
    level: int
    heading: Line
    lines: list[Line] = field(default_factory=list)


def read_plan(text: str, name: str, existing: Container[str] | None = None) -> list[Unit]:
    """`existing` is the repository's paths; without it, the plan's `Modify:` lines stand in."""
    if not text.strip("\ufeff \t\r\n"):
        raise BadInput(f"{name}: the file is empty")
    batches = _batches(lines_of(text, name), name)
    if not batches:
        raise BadInput(f"{name}: no batches; each starts with a heading such as `## Batch 1: Title`")
    _refuse_repeats(batches, "batch", name)
    parts = [_tasks(batch, name) for batch in batches]
    uses = Counter(part.id for tasks in parts for part in tasks)
    units = []
    for batch, task_parts in zip(batches, parts, strict=True):
        # Some plans count their tasks from 1 in every batch.
        tasks = [_task(p, p.id if uses[p.id] == 1 else f"{batch.id}/{p.id}", name) for p in task_parts]
        old = existing if existing is not None else set(_files(batch.lines, "modify", "delete"))
        body = _joined([batch.heading, *batch.lines])
        units.append(Unit(title=batch.title, type=classify(tasks, old), tasks=tasks, text=body))
    return _without_contradictions(units)


def _without_contradictions(units: list[Unit]) -> list[Unit]:
    """A plan may check that something is missing, and later that it is there. The later check holds."""
    final = {subject_of(line): line for unit in units for task in unit.tasks for line in task.criteria}

    def settled(task: Task) -> Task:
        return task.model_copy(update={"criteria": [c for c in task.criteria if final[subject_of(c)] == c]})

    return [unit.model_copy(update={"tasks": list(map(settled, unit.tasks))}) for unit in units]


def _opened(line: Line, noun: str) -> _Part | None:
    level, heading = line.heading or (0, "")
    match = _PART.match(heading)
    if not match or match[1].lower() != noun:
        return None
    # `Batch 1 results` talks about a batch, and starts none.
    if noun == "batch" and re.match(r"\s+[a-z]", match[3]):
        return None
    title = match[3].strip("*").lstrip(" \t:.)—–-*").rstrip()
    return _Part(match[2].upper(), title or f"{noun.title()} {match[2]}", level, line)


def _batches(lines: list[Line], name: str) -> list[_Part]:
    batches: list[_Part] = []
    current = None
    section = _Part("", "", 0, lines[0])
    for line in lines:
        if batch := _opened(line, "batch"):
            if current and batch.level > current.level and not any(map(_is_work, current.lines)):
                batch.lines = batches.pop().lines  # It only introduced the batches under it.
            batches.append(current := batch)
        elif current and line.heading and line.heading[0] <= current.level and not _is_step(line):
            current = None
            section = _Part(f"line-{line.number}", line.heading[1], line.heading[0], line)
        elif current:
            current.lines.append(line)
        else:
            section.lines.append(line)
            if batches and _opened(line, "task"):
                batches.append(current := section)  # A later section with tasks is a batch in all but name.
    first_task = next((line for line in lines if _opened(line, "task")), None)
    if batches and first_task and first_task.number < batches[0].heading.number:
        raise BadInput(complaint(name, first_task.number, (), "this task is under no batch heading"))
    return batches


def _is_step(line: Line) -> bool:
    return bool(_opened(line, "task") or re.match(r"[#*\s]*step \d", line.text, re.I))


def _is_work(line: Line) -> bool:
    return bool(_opened(line, "task") or _label(line)[0])


def _refuse_repeats(parts: list[_Part], noun: str, name: str) -> None:
    first: dict[str, _Part] = {}
    for part in parts:
        if first.setdefault(part.id, part) is not part:
            cause = f"duplicate id: {noun} {part.id} is also on line {first[part.id].heading.number}"
            raise BadInput(complaint(name, part.heading.number, (), cause))


def _tasks(batch: _Part, name: str) -> list[_Part]:
    """What comes before the first task heading is a task too, if it holds work or is all there is."""
    if not _joined(batch.lines):
        raise BadInput(complaint(name, batch.heading.number, (), f"batch {batch.id} is empty"))
    parts = [_Part(f"batch-{batch.id}", batch.title, batch.level, batch.heading)]
    for line in batch.lines:
        if task := _opened(line, "task"):
            parts.append(task)
        else:
            parts[-1].lines.append(line)
    _refuse_repeats(parts, "task", name)
    return parts if len(parts) == 1 or any(map(_is_work, parts[0].lines)) else parts[1:]


def _task(part: _Part, id: str, name: str) -> Task:
    return Task(
        id=id,
        title=part.title,
        description=_joined(part.lines),
        criteria=list(dict.fromkeys(_criteria(part.lines, name))),
        files=list(dict.fromkeys(_files(part.lines, "create", "modify", "test", "delete"))),
    )


def _joined(lines: list[Line]) -> str:
    return "\n".join(line.text for line in lines).strip().removesuffix("\n---").strip()


def _label(line: Line) -> tuple[str, str]:
    match = None if line.quoted else _LABELLED.match(line.text)
    return (match[1].lower(), match[2].strip()) if match else ("", "")


def _files(lines: list[Line], *labels: str) -> Iterator[str]:
    for label, rest in map(_label, lines):
        if label in labels:
            named = re.split(r" \(| [—–-] ", rest)[0]
            for word in [span[2].strip() for span in _CODE.finditer(named)] or named.split(", "):
                if re.fullmatch(r"\S+", word) or (rest.startswith("`") and label != "test"):
                    yield re.sub(r":[\d,–-]+$", "", word).removeprefix("./")


def _criteria(lines: list[Line], name: str) -> Iterator[str]:
    starts = [index for index, line in enumerate(lines) if _label(line)[0] == "run"]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        command, remark = _command(lines[start:end], name)
        # The next step's `Expected:` is not this command's.
        step = takewhile(lambda line: line.quoted or not _is_step(line), lines[start + 1 : end])
        expected = next((rest for label, rest in map(_label, step) if label == "expected"), remark)
        if criterion := criterion_for(command, expected.strip("*_`\"'“” ")):
            yield criterion


def _command(lines: list[Line], name: str) -> tuple[str, str]:
    """The command of the `Run:` line that `lines` start with, and any expectation on the same line."""
    rest = _label(lines[0])[1]
    if span := _CODE.search(rest):
        remark = re.search(r"\b(?:expect\w*|should)\b:?(.*)", rest[span.end() :], re.I)
        more = re.match(r",? (?:and|then|and then|&&) (`+)(.+?)\1", rest[span.end() :])
        return span[2].strip() + (f" && {more[2].strip()}" if more else ""), remark[1] if remark else ""
    if rest:
        return rest, ""
    below = [line for line in lines[1:] if line.quoted or line.text.strip()]
    if below and below[0].is_fence:
        marker = below[0].text.strip()[:3]
        width = len(below[0].text.strip()) - len(below[0].text.strip().lstrip(marker[0]))
        body = takewhile(lambda line: not line.text.strip().startswith(marker[0] * width), below[1:])
        return textwrap.dedent("\n".join(line.text for line in body)).strip(), ""
    if below and (span := _CODE.fullmatch(below[0].text.strip(" -*"))):
        return span[2].strip(), ""
    raise BadInput(complaint(name, lines[0].number, ("Run",), "no command follows"))
