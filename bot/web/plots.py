"""Numbers turned into coordinates. templates/plot.html draws them as SVG."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

WIDTH, HEIGHT = 420, 210
LEFT, RIGHT, TOP, BOTTOM = 46, 398, 12, 184
Point = tuple[float, float]
_DAY = 86_400


class Axis(NamedTuple):
    low: float
    high: float
    ticks: list[tuple[float, str]]

    def place(self, value: float, start: float, end: float) -> float:
        share = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return round(start + share * (end - start), 1)


class Series(NamedTuple):
    """`area` is the outline of a shaded region, such as an interval round the line."""

    name: str
    line: Sequence[Point]
    area: Sequence[Point] = ()


class Plot(NamedTuple):
    """All in the picture's own coordinates."""

    series: list[Series]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    bars: list[tuple[float, float, str]]
    rule: tuple[float, str] | None
    size: tuple[int, int] = WIDTH, HEIGHT
    frame: tuple[int, int, int] = LEFT, RIGHT, BOTTOM


SHARES = Axis(0, 1, [(step / 4, f"{step / 4:.0%}") for step in range(5)])


def dollars(most: float) -> Axis:
    """From nothing to a round number that is at least `most`."""
    most = max(most, 0.04)
    magnitude = 10.0 ** math.floor(math.log10(most / 4))
    step = next(each * magnitude for each in (1, 2, 5, 10) if 4 * each * magnitude >= most)
    values = [step * number for number in range(math.ceil(most / step) + 1)]
    return Axis(0, values[-1], [(each, f"${each:,.{2 if step < 1 else 0}f}") for each in values])


def dates(first: float, last: float) -> Axis:
    form = "%H:%M" if last - first < 3 * _DAY else "%-d %b" if last - first < 300 * _DAY else "%b %Y"
    moments = sorted({first + (last - first) * step / 3 for step in range(4)})
    return Axis(first, last, [(each, f"{datetime.fromtimestamp(each, UTC):{form}}") for each in moments])


def banded(name: str, rows: Sequence[tuple[float, float, float, float]]) -> Series:
    """Each row is x, then the low end, the middle and the high end."""
    outline = [(x, low) for x, low, _, _ in rows] + [(x, high) for x, _, _, high in reversed(rows)]
    return Series(name, [(x, middle) for x, _, middle, _ in rows], outline)


def draw(
    x: Axis,
    y: Axis,
    series: Sequence[Series] = (),
    bars: Sequence[tuple[float, float, str]] = (),
    rule: tuple[float, str] | None = None,
) -> Plot:
    """A bar is its x, its height and a label; `rule` is a level and a label."""
    across, up = partial(x.place, start=LEFT, end=RIGHT), partial(y.place, start=BOTTOM, end=TOP)

    def placed(points: Sequence[Point]) -> list[Point]:
        return [(across(a), up(b)) for a, b in points]

    return Plot(
        [Series(each.name, placed(each.line), placed(each.area)) for each in series],
        [(across(value), label) for value, label in x.ticks],
        [(up(value), label) for value, label in y.ticks],
        [(across(a), up(b), label) for a, b, label in bars],
        (up(rule[0]), rule[1]) if rule else None,
    )
