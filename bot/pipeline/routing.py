"""The router, fed from the stored record."""

import random

from bot.adapters.agents import fingerprint
from bot.adapters.store import outcomes
from bot.adapters.store.database import Database
from bot.core.base import UnitType
from bot.core.routing import Route, route
from bot.core.run import Run


def choose_route(database: Database, run: Run, unit_type: UnitType, position: int = 0) -> Route:
    rules = run.pinned
    with database.read() as connection:
        evidence = outcomes.evidence(connection, run.repo)
    return route(
        {arm.name: fingerprint(arm, rules.model_of(arm)) for arm in rules.arms},
        unit_type,
        evidence,
        fix_value_usd=rules.config.fix_value_usd,
        race=run.request.race or rules.config.routing == "race",
        rng=random.Random(),
        unit_index=position,
        unit_count=max(len(run.plan), 1),
    )
