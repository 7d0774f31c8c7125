"""Every model call is reserved against its caps before it is made, and settled afterwards."""

import time
from dataclasses import dataclass, field
from typing import NamedTuple

import sqlalchemy as sa

from bot.adapters.store import counters
from bot.adapters.store.database import Database
from bot.adapters.store.tables import calls
from bot.core.errors import OverBudget
from bot.core.spend import Usage

# A model with no known price gets this many tokens for each dollar of a cap.
UNPRICED_TOKENS_PER_USD = 200_000


class Cap(NamedTuple):
    scope: str
    name: str
    usd: float


class Ticket(NamedTuple):
    call: int
    at: float


def charge(usage: Usage) -> float:
    if usage.usd is not None:
        return usage.usd
    tokens = usage.input_tokens - 0.9 * usage.cache_read_tokens + usage.output_tokens
    return tokens / UNPRICED_TOKENS_PER_USD


def counter_key(scope: str, name: str, at: float) -> str:
    month = time.strftime("%Y-%m", time.gmtime(at)) if scope in ("month", "operator") else ""
    return f"usd:{scope}:{name}:{month}"


def spent(connection: sa.Connection, scope: str, name: str = "", at: float | None = None) -> float:
    """What counts against a cap. `name` is the run's or attempt's id, or for a month the repository's key."""
    return max(counters.total(connection, counter_key(scope, name, at or time.time())), 0)


@dataclass
class Meter:
    database: Database
    caps: list[Cap]
    repo: str
    step: str
    run: int | None = None
    attempt: int | None = None
    arm: str | None = None
    refusal: OverBudget | None = field(default=None, init=False)

    def reserve(self, estimate: Usage) -> Ticket:
        """If the worker dies mid-call the estimate stands, since the provider may have billed it."""
        now, amount = time.time(), charge(estimate)

        def write(connection: sa.Connection) -> Ticket:
            for scope, name, usd in self.caps:
                if counters.add(connection, counter_key(scope, name, now), amount) > usd:
                    self.refusal = OverBudget(f"the {scope} budget of ${usd:,.2f} is used up", scope)
                    raise self.refusal
            source = {name: getattr(self, name) for name in ("repo", "step", "run", "attempt", "arm")}
            row = calls.insert().values(at=now, **source, **_columns(estimate)).returning(calls.c.id)
            return Ticket(connection.execute(row).scalar_one(), now)

        return self.database.persist(write)

    def settle(self, ticket: Ticket, usage: Usage) -> None:
        def write(connection: sa.Connection) -> None:
            # Measured from the stored row, so that a repeat adds nothing.
            row = connection.execute(sa.select(calls).where(calls.c.id == ticket.call)).one()
            more = charge(usage) - charge(Usage.model_validate(row._asdict()))
            for scope, name, _ in self.caps:
                counters.add(connection, counter_key(scope, name, ticket.at), more)
            connection.execute(calls.update().where(calls.c.id == ticket.call).values(_columns(usage)))

        self.database.persist(write)


def _columns(usage: Usage) -> dict[str, object]:
    return usage.model_dump(include=set(calls.c.keys()))


def bill(connection: sa.Connection, run: int, attempt: int | None = None) -> Usage:
    """The calls of a run, or of one of its attempts, added up."""
    query = sa.select(calls).where(calls.c.run == run)
    rows = connection.execute(query if attempt is None else query.where(calls.c.attempt == attempt)).all()
    return Usage.total(Usage.model_validate(row._asdict()) for row in rows)


def write_off(connection: sa.Connection, run: int, attempt: int) -> None:
    """What an interrupted try spent still counts against the run, but not against its arm."""
    connection.execute(calls.update().filter_by(run=run, attempt=attempt).values(attempt=None))
