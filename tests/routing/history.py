"""A repository's record, written a unit at a time."""

import random
import statistics

from bot.core.routing import Outcome, chances, fold, route
from bot.core.routing.replay import Result

ARMS = {"a": "v1", "b": "v1"}
DAY = 86_400
MERGED, CLOSED, FAILED = "passed shipped merged", "passed shipped closed", "failed"
WON, LOST = "passed preferred shipped", "passed passed_over"


class History:
    def __init__(self, repository="acme/bills", usd=None):
        self.repository, self.usd = repository, usd or {}
        self.rows, self.units, self.now = [], 0, 0.0

    def unit(self, times=1, *, unit_type="integration", version="v1", strength=None, **fates):
        """Each keyword is an arm, with the kinds of its rows."""
        for _ in range(times):
            self.units += 1
            for arm, kinds in fates.items():
                for kind in kinds.split():
                    self.now += 1
                    unit = (self.repository, str(self.units), "1", unit_type)
                    measured = (self.now, self.usd.get(arm, 0.5), strength)
                    self.rows.append(Outcome(*unit, f"{self.units}{arm}", arm, version, kind, *measured))
        return self

    def solo(self, count, wrong=FAILED, *, unit_type="integration", strength=None, **rates):
        """Each arm runs alone `count` times, with its right patches evenly spread."""
        for number in range(count):
            for arm, rate in rates.items():
                right = round((number + 1) * rate) > round(number * rate)
                self.unit(unit_type=unit_type, strength=strength, **{arm: MERGED if right else wrong})
        return self

    def evidence(self, pool=(), community=()):
        return fold(self.rows, pool, community, now=self.now)

    def draws(self, arm, arms=ARMS, unit_type="integration", **more):
        return chances(arms, unit_type, self.evidence(**more), rng=random.Random(0), count=600)[arm]

    def rate(self, arm, **options):
        return statistics.fmean(self.draws(arm, **options))

    def lead(self, **options):
        return self.rate("a", **options) - self.rate("b", **options)

    def routes(self, count=20, arms=ARMS, unit_type="integration", pool=(), **options):
        evidence, options = self.evidence(pool), {"fix_value_usd": 50, "race": False, **options}
        return [route(arms, unit_type, evidence, rng=random.Random(seed), **options) for seed in range(count)]

    def usual_route(self, **options):
        routes = self.routes(9, **options)
        return max(routes, key=lambda one: sum(other.stages == one.stages for other in routes))

    def races(self, count=40, **options):
        return sum(len(each.stages[0]) > 1 for each in self.routes(count, **options)) / count


def issues(count, seed, **arms):
    """Each keyword is an arm's rate and price. The arms succeed independently."""
    rng = random.Random(seed)
    return [
        {arm: Result(rng.random() < rate, usd) for arm, (rate, usd) in arms.items()} for _ in range(count)
    ]
