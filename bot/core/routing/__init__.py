"""The bandit: a record of outcomes, the route chosen from it, and its statistics."""

from bot.core.routing.perf import Score, local_scores, read_perf, write_perf
from bot.core.routing.record import POOL_WINDOW, REPOSITORY_WINDOW, Kind, Outcome
from bot.core.routing.router import Evidence, Route, chances, fold, route
from bot.core.routing.stats import Agreement, ArmStats, Spend, Stats, needs_confirmation, summarise

__all__ = [
    "POOL_WINDOW",
    "REPOSITORY_WINDOW",
    "Agreement",
    "ArmStats",
    "Evidence",
    "Kind",
    "Outcome",
    "Route",
    "Score",
    "Spend",
    "Stats",
    "chances",
    "fold",
    "local_scores",
    "needs_confirmation",
    "read_perf",
    "route",
    "summarise",
    "write_perf",
]
