"""What a repository has learned, and what it has spent."""

import random
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import cast, get_args

import numpy as np
from starlette.exceptions import HTTPException
from starlette.responses import Response

from bot.adapters.store import history, lessons, outcomes, repositories, runs, spend
from bot.core.base import UnitType
from bot.core.intervals import wilson
from bot.core.lessons import effect
from bot.core.routing import Evidence, Outcome, Stats, chances, summarise
from bot.core.routing.stats import MIN_AGREEMENT
from bot.web import plots
from bot.web.plots import SHARES, Axis, Plot, Series
from bot.web.visit import LARGEST_ID, Visit

UNIT_TYPES: tuple[UnitType, ...] = get_args(UnitType)
MAX_ARMS = 6
MOMENTS = 6
MONTHS = 12
LESSONS_PER_PAGE = 30
SIGHTINGS = 5
# The low end, the middle and the high end of a 90% interval.
QUANTILES = (0.05, 0.5, 0.95)


def arms_page(visit: Visit) -> Response:
    repo = visit.repo()
    with visit.database.read() as connection:
        rows = outcomes.recent(connection, str(repo.id))
        evidence = outcomes.evidence(connection, str(repo.id))
    if not evidence.local:
        return visit.render("arms", repo=repo, stats=None)
    unit_type = cast(UnitType, visit.request.query_params.get("type", evidence.local[-1].unit_type))
    if unit_type not in UNIT_TYPES:
        raise HTTPException(404)
    # The arms that were tried last, each in its newest version.
    arms: dict[str, str] = {}
    for row in rows:
        arms.setdefault(row.arm, row.arm_version)
    arms = dict(sorted(list(arms.items())[:MAX_ARMS]))

    first, last = evidence.local[0].at, max(row.at for row in rows)
    moments = sorted({*np.linspace(first, last, MOMENTS).tolist()})
    when = plots.dates(first, last)
    draws = {at: _believed(arms, unit_type, evidence, at) for at in moments}
    stats = {at: _known(rows, at) for at in moments}
    ranges = {arm: [(at, *np.quantile(draws[at][arm], QUANTILES)) for at in moments] for arm in arms}
    bands = [plots.banded(arm, each) for arm, each in ranges.items()]
    return visit.render(
        "arms",
        repo=repo,
        stats=stats[last],
        unit_type=unit_type,
        unit_types=UNIT_TYPES,
        chances={arm: each[-1][1:] for arm, each in ranges.items()},
        posterior=_densities(draws[last]),
        over_time=plots.draw(when, SHARES, bands) if len(evidence.local) > 1 else None,
        costs=_costs(when, list(arms), stats) if repo.can_write else None,
        agreement=_agreement(when, stats),
    )


def _believed(
    arms: dict[str, str], unit_type: UnitType, evidence: Evidence, at: float
) -> dict[str, list[float]]:
    """A fixed seed keeps the page the same from one load to the next."""
    until = evidence._replace(local=[trial for trial in evidence.local if trial.at <= at], now=at)
    return chances(arms, unit_type, until, rng=random.Random(0))


def _known(rows: Sequence[Outcome], at: float) -> Stats:
    return summarise(row for row in rows if row.at <= at)


def _densities(draws: dict[str, list[float]]) -> Plot:
    grid, series = np.linspace(0, 1, 101), []
    for arm, rates in draws.items():
        width = max(float(np.std(rates)) / 4, 0.008)
        density = np.exp(-(((grid[:, None] - rates) / width) ** 2) / 2).mean(axis=1) / width
        line = list(zip(grid.tolist(), density.tolist(), strict=True))
        series.append(Series(arm, line, [(0, 0), *line, (1, 0)]))
    tallest = max(height for each in series for _, height in each.line)
    return plots.draw(SHARES, Axis(0, tallest, [(0, "")]), series)


def _costs(when: Axis, arms: list[str], stats: dict[float, Stats]) -> Plot | None:
    lines: dict[str, list[plots.Point]] = {arm: [] for arm in arms}
    for at, known in stats.items():
        for each in known.arms:
            if each.arm in lines and (usd := each.spend.usd_per_merged_fix) is not None:
                lines[each.arm].append((at, usd))
    if not any(lines.values()):
        return None
    most = max(usd for line in lines.values() for _, usd in line)
    return plots.draw(when, plots.dollars(most), [Series(*each) for each in lines.items()])


def _agreement(when: Axis, stats: dict[float, Stats]) -> Plot | None:
    rows = []
    for at, known in stats.items():
        if (share := known.agreement.share) is not None:
            low, high = wilson(known.agreement.agreed, known.agreement.answered)
            rows.append((at, low, share, high))
    rule = MIN_AGREEMENT, "drafts below this"
    return plots.draw(when, SHARES, [plots.banded("", rows)], rule=rule) if rows else None


def lessons_page(visit: Visit) -> Response:
    repo, before = visit.repo(), visit.number("before", LARGEST_ID)
    with visit.database.read() as connection:
        found = history.newest_lessons(connection, str(repo.id), before, LESSONS_PER_PAGE + 1, SIGHTINGS)
        given, withheld = lessons.tallies(connection, str(repo.id))
        rulings = lessons.rulings(connection, str(repo.id))
    listed = found[:LESSONS_PER_PAGE]
    return visit.render(
        "lessons",
        repo=repo,
        lessons=listed,
        older=listed[-1].number if len(found) > LESSONS_PER_PAGE else None,
        suspended={path: each for path, each in rulings.items() if each.suspended},
        given=given,
        withheld=withheld,
        effect=effect(given, withheld),
    )


def spend_page(visit: Visit) -> Response:
    repo = visit.repo()
    if not repo.can_write:
        raise HTTPException(403, "Spend is for people with write access to the repository.")
    today, key = time.gmtime(), str(repo.id)
    this_month = 12 * today.tm_year + today.tm_mon - 1
    months = [
        datetime(n // 12, n % 12 + 1, 1, tzinfo=UTC) for n in range(this_month - MONTHS + 1, this_month + 1)
    ]
    with visit.database.read() as connection:
        amounts = [spend.spent(connection, "month", key, month.timestamp()) for month in months]
        recent = (
            runs.get(connection, each.id) for each in history.newest_runs(connection, [key], LARGEST_ID, 10)
        )
        budget = next((run.rules.config.budget.month_usd for run in recent if run.rules), None)
        # The operator's total would tell of other repositories.
        writable = {key for key, each in visit.viewer.repos.items() if each.can_write}
        sees_all = all(each.key in writable for each in repositories.find(connection) if each.installation)
        overall = spend.spent(connection, "operator") if sees_all else None
    ticks = [(float(n), f"{months[n]:%b}") for n in range(1, MONTHS, 2)]
    plot = plots.draw(
        Axis(-0.6, MONTHS - 0.4, ticks),
        plots.dollars(max(*amounts, budget or 0)),
        bars=[(n, usd, f"{months[n]:%B %Y}: ${usd:,.2f}") for n, usd in enumerate(amounts)],
        rule=(budget, "budget") if budget else None,
    )
    return visit.render(
        "spend",
        repo=repo,
        plot=plot,
        months=list(zip(months, amounts, strict=True)),
        budget=budget,
        overall=overall,
        ceiling=visit.settings.month_usd,
    )
