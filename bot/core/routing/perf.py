"""strategy-perf.json: wins and losses by unit type and strategy."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple, get_args

from bot.core.base import UnitType
from bot.core.errors import BadInput
from bot.core.routing.record import Outcome, trials

MAX_COUNT = 10**9
_NOT_UNIT_TYPES = ("calibration_count", "calibration_complete")


class Score(NamedTuple):
    """One cell of the file. `unit_type` may also be `unknown`, or another toolkit's own type."""

    unit_type: str
    arm: str
    wins: int
    losses: int


def read_perf(text: str, source: str) -> list[Score]:
    """Reads the file with or without `total`, which is derived. A missing or null counter is zero."""
    try:
        document = json.loads(text, object_pairs_hook=_lower_keys)
        return [
            Score(unit_type, arm, *_counts(cell, f"{unit_type}.{arm}"))
            for unit_type, arms in _object(document, "the file").items()
            if unit_type not in _NOT_UNIT_TYPES and arms is not None
            for arm, cell in _object(arms, unit_type).items()
        ]
    except json.JSONDecodeError as error:
        raise BadInput(f"{source}: not valid JSON, line {error.lineno}: {error.msg}") from error
    except RecursionError as error:
        raise BadInput(f"{source}: nested too deeply to be strategy-perf.json") from error
    except ValueError as error:
        raise BadInput(f"{source}: {error}") from error


def write_perf(scores: Iterable[Score]) -> str:
    """Every arm appears under every unit type, as the toolkit's scripts expect."""
    scores = [score._replace(arm=score.arm.lower()) for score in scores]
    cells: dict[tuple[str, str], tuple[int, int]] = {}
    for score in scores:
        wins, losses = cells.get((score.unit_type, score.arm), (0, 0))
        cells[score.unit_type, score.arm] = (wins + score.wins, losses + score.losses)
    arms = dict.fromkeys(["superpowers", "ralph", *(score.arm for score in scores)])
    document: dict[str, dict[str, dict[str, int]]] = {}
    for unit_type in dict.fromkeys([*get_args(UnitType), *(score.unit_type for score in scores)]):
        for arm in arms:
            wins, losses = cells.get((unit_type, arm), (0, 0))
            document.setdefault(unit_type, {})[arm] = {"wins": wins, "losses": losses, "total": wins + losses}
    return json.dumps(document, indent=2) + "\n"


def local_scores(outcomes: Iterable[Outcome]) -> list[Score]:
    """Our own record in the file's terms. Nobody loses a tie, and only a merge wins one."""
    cells: dict[tuple[str, str], list[int]] = {}
    for trial in trials(outcomes):
        for attempt in trial.attempts:
            if (won := trial.won(attempt)) is not None:
                cells.setdefault((trial.unit_type, attempt.arm), [0, 0])[0 if won else 1] += 1
    return [Score(unit_type, arm, wins, losses) for (unit_type, arm), (wins, losses) in cells.items()]


def _lower_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in pairs:
        if (name := key.strip().lower()) in result:
            raise ValueError(f"{key!r} appears twice in one object")
        result[name] = value
    return result


def _object(value: object, where: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{where} must be a JSON object, not {json.dumps(value):.40}")
    return value


def _counts(cell: object, where: str) -> tuple[int, int]:
    counters = {} if cell is None else _object(cell, where)
    if counters and not counters.keys() & {"wins", "losses", "total"}:
        raise ValueError(f"{where} has neither wins nor losses")
    for name in ("wins", "losses"):
        count = counters.get(name)
        if count is not None and not (
            type(count) in (int, float) and 0 <= count <= MAX_COUNT and count % 1 == 0
        ):
            raise ValueError(
                f"{where}.{name} must be a whole number from 0 to {MAX_COUNT:,}, not {json.dumps(count):.40}"
            )
    return int(counters.get("wins") or 0), int(counters.get("losses") or 0)
