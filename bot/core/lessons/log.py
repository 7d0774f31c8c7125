"""The toolkit's `logs/mab-lessons.json`: a row per occurrence, or a row per lesson with a count."""

import json
from collections.abc import Iterable
from typing import Any

from pydantic import AliasChoices, ConfigDict, Field, ValidationError, model_validator

from bot.core.base import Frozen
from bot.core.errors import BadInput
from bot.core.lessons.model import Line

MAX_OCCURRENCES = 200_000


class LogRow(Frozen):
    """`pattern` is the lesson in words, never a regex."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    pattern: Line = Field(pattern=r"\S")
    context: str = ""
    recommendation: str = ""
    lesson_type: str = "semantic"
    source_strategy: str = ""
    timestamp: str = Field("", validation_alias=AliasChoices("timestamp", "last_seen"))
    project: str = ""
    work_unit: str = ""
    batch_type: str = ""
    winner: str = ""
    failure_mode: str = ""
    occurrences: int = Field(1, ge=1)
    promoted: bool = False

    @model_validator(mode="before")
    @classmethod
    def _tidy_keys(cls, row: Any) -> Any:
        if not isinstance(row, dict):
            return row
        return {key.strip().lower(): value for key, value in row.items() if value is not None}


def read_log(name: str, text: str) -> list[LogRow]:
    try:
        values = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{name}: not valid JSON: {error}") from error
    if not isinstance(values, list):
        raise BadInput(f"{name}: should be a list of lessons, each with a `pattern`")
    rows = []
    for number, value in enumerate(values, 1):
        try:
            rows.append(LogRow.model_validate(value))
        except ValidationError as error:
            first = error.errors()[0]
            cause = f"`{first['loc'][0]}`: {first['msg']}" if first["loc"] else "should be an object"
            raise BadInput(f"{name}: row {number}: {cause}") from error
    if sum(row.occurrences for row in rows) > MAX_OCCURRENCES:
        raise BadInput(f"{name}: more than the limit of {MAX_OCCURRENCES:,} occurrences")
    return rows


def write_log(rows: Iterable[LogRow]) -> str:
    """A row per occurrence."""
    values = [row.model_dump() | {"occurrences": 1} for row in rows for _ in range(row.occurrences)]
    return json.dumps(values, indent=2) + "\n"
