"""What is settled about arms before they race."""

import hashlib
import logging
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

import prompts
from bot.adapters.agents import claude_code, codex
from bot.adapters.agents.strategies import guidance
from bot.adapters.model import prices
from bot.adapters.model.providers import Endpoint, endpoint, vendor_of
from bot.core.config import Arm
from bot.core.errors import Fault, OverBudget, Refused

if TYPE_CHECKING:
    from bot.adapters.store.spend import Meter

# Some models cache from 1,024 tokens, others only from here.
SHORTEST_CACHED_TOKENS = 4096
_PROGRAMS = {"claude-code": claude_code, "codex": codex}
log = logging.getLogger(__name__)


def _built_in(arm: Arm) -> bool:
    return arm.agent == "built-in" and not arm.command


def fingerprint(arm: Arm, model: str | None) -> str:
    """Changes with whatever decides how well the arm does, but not with its name."""
    system = prompts.render("agent/system") if _built_in(arm) else ""
    parts = (arm.command or arm.agent, model, system, guidance(arm, 2, "failures", "notes"))
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def agent_problems(arms: Iterable[Arm], default_model: str | None = None) -> list[str]:
    """Why any of these arms cannot run here, and what to do about it."""
    problems = []
    for arm in arms:
        if arm.command or not (program := _PROGRAMS.get(arm.agent)):
            continue
        if program.find() is None:
            problems.append(program.MISSING)
        if (model := arm.model or default_model) and vendor_of(model) != program.VENDOR:
            problems.append(
                f"The arm {arm.name} runs {arm.agent}, which needs a model `{program.VENDOR}:NAME`."
            )
    return list(dict.fromkeys(problems))


def _warming_pays(where: Endpoint, tokens: int, readers: int) -> bool:
    """Arms that start together would each miss the cache and pay to fill it."""
    miss = prices.priced(where, input_tokens=tokens, cache_write_tokens=tokens).usd
    hit = prices.priced(where, input_tokens=tokens, cache_read_tokens=tokens).usd
    if miss is None or hit is None or tokens < SHORTEST_CACHED_TOKENS:
        return False
    return miss + readers * hit < readers * miss


def warm(arms_and_models: Iterable[tuple[Arm, str | None]], brief: str, meter: "Meter") -> None:
    """Put the brief in the provider's cache, where that is cheaper. Failing at it is no reason not to race.

    Only built-in agents can share it: each program puts instructions of its own before the brief.
    """
    readers = Counter(model for arm, model in arms_and_models if model and _built_in(arm))
    for model, count in readers.items():
        try:
            if count > 1 and _warming_pays(endpoint(model), prices.tokens_in(len(brief)), count):
                from bot.adapters.agents import built_in
                from bot.adapters.model.connection import Connection

                with Connection(model, meter) as connection:
                    connection.touch(built_in.opening(brief, "Reply with OK."), built_in.definitions())
        except (Fault, Refused, OverBudget) as error:
            log.warning("The prompt cache of %s stays cold: %s", model, error)
