"""A CSV of recorded outcomes: one row for each arm's attempt at each issue."""

import csv
import difflib
import io
import re
from collections.abc import Iterator, Sequence

from bot.core.errors import BadInput
from bot.core.routing.replay import Issue, Result

COLUMNS = ("instance_id", "arm", "resolved", "cost_usd")
MAX_USD = 1_000_000
_RESOLVED = {
    "1": True,
    "1.0": True,
    "true": True,
    "yes": True,
    "0": False,
    "0.0": False,
    "false": False,
    "no": False,
}
_DOLLARS = re.compile(r"\$? ?(([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?)")
_HEADER_WITHIN_LINES = 10


def read_outcomes(text: str, source: str, arms: Sequence[str]) -> list[Issue]:
    """The results of these arms, which must all have attempted the same issues. Row order does not matter."""
    wanted = {arm.casefold(): arm for arm in arms}
    if len(wanted) < len(arms):
        raise BadInput("an arm is named twice")
    names: dict[str, str] = {}
    issues: dict[str, dict[str, Result]] = {}
    for line, (issue, name, resolved, cost) in _rows(text, source):
        where = f"{source}, line {line}"
        if not issue or not name:
            raise BadInput(f"{where}: instance_id and arm must not be empty")
        names.setdefault(name.casefold(), name)
        if arm := wanted.get(name.casefold()):
            if arm in issues.setdefault(issue, {}):
                raise BadInput(f"{where}: a second row for {arm} on {issue}")
            issues[issue][arm] = _result(resolved, cost, where)
    if not names:
        raise BadInput(f"{source}: no rows under the header")
    for key, arm in wanted.items():
        if key not in names:
            nearest = difflib.get_close_matches(key, names, n=5, cutoff=0)
            raise BadInput(
                f"{source}: no arm {arm!r}; the nearest are {', '.join(map(names.__getitem__, nearest))}"
            )
        if missing := [issue for issue, results in issues.items() if arm not in results]:
            raise BadInput(
                f"{source}: {arm} has no row for {len(missing)} of {len(issues)} issues, such as {missing[0]}"
            )
    return [{arm: results[arm] for arm in arms} for _, results in sorted(issues.items())]


def _rows(text: str, source: str) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(text, newline=None).readlines()
    start, delimiter, header = _header(lines, source)
    places = [header.index(column) for column in COLUMNS]
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            cells, line = [cell.strip() for cell in row], start + reader.line_num
            if not any(cells):
                continue
            if len(cells) <= max(places) or any(cells[len(header) :]):
                raise BadInput(
                    f"{source}, line {line}: {len(cells)} fields, but the header has {len(header)}"
                )
            yield line, [cells[place] for place in places]
    except csv.Error as error:
        raise BadInput(f"{source}, line {start + reader.line_num}: not valid CSV: {error}") from error


def _header(lines: list[str], source: str) -> tuple[int, str, list[str]]:
    """The header's line number, separator and columns. A spreadsheet may put a title above it."""
    missing = list(COLUMNS)
    for number, line in enumerate(lines[:_HEADER_WITHIN_LINES], 1):
        for delimiter in ",;\t":
            cells = next(
                csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True)
            )
            header = ["_".join(cell.lower().split()) for cell in cells]
            missing = min(missing, [column for column in COLUMNS if column not in header], key=len)
            if not missing:
                if repeated := [column for column in COLUMNS if header.count(column) > 1]:
                    raise BadInput(f"{source}: two columns are named {repeated[0]}")
                return number, delimiter, header
    raise BadInput(f"{source}: the header lacks {', '.join(missing)}")


def _result(resolved: str, cost: str, where: str) -> Result:
    if resolved.lower() not in _RESOLVED:
        raise BadInput(f"{where}: resolved must be 1 or 0, not {resolved[:40]!r}")
    dollars = _DOLLARS.fullmatch(cost[:41])
    if not dollars or len(cost) > 40 or float(dollars[1]) > MAX_USD:
        raise BadInput(
            f"{where}: cost_usd must be dollars from 0 to {MAX_USD}, written like 0.25, not {cost[:40]!r}"
        )
    return Result(_RESOLVED[resolved.lower()], float(dollars[1]))
