"""Dollars for tokens, from the price list that ships with genai-prices."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from bot.adapters.model.providers import Endpoint
from bot.core.spend import Usage

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

# Code runs at about 3.5 characters a token, so this errs on the dear side.
CHARACTERS_PER_TOKEN = 3
IMAGE_TOKENS = 1600
USUAL_REPLY_TOKENS = 1000
UNKNOWN_CONTEXT_TOKENS = 128_000


def _calculate(endpoint: Endpoint, **counts: int) -> "PriceCalculation | None":
    import genai_prices

    usage = genai_prices.Usage(**{unit: count for unit, count in counts.items() if count})
    # The address tells a compatible service's prices; a proxy charges those of the vendor behind it.
    sellers: list[dict[str, Any]] = [{"provider_api_url": endpoint.url}, {"provider_id": endpoint.vendor}]
    for seller in sellers:
        with suppress(LookupError, ValueError):
            calculation: PriceCalculation = genai_prices.calc_price(usage, endpoint.name, **seller)
            return calculation
    return None


def priced(endpoint: Endpoint, **counts: int) -> Usage:
    """`counts` are in genai-prices' units: those of `Usage`, `cache_write_1h_tokens` and `web_searches`."""
    calculation = _calculate(endpoint, **counts)
    tokens = {unit: count for unit, count in counts.items() if unit in Usage.model_fields}
    return Usage(model=endpoint.model, usd=float(calculation.total_price) if calculation else None, **tokens)


def tokens_in(characters: int, images: int = 0) -> int:
    return characters // CHARACTERS_PER_TOKEN + images * IMAGE_TOKENS


def estimate(endpoint: Endpoint, input_tokens: int, max_output_tokens: int) -> Usage:
    """What to reserve: a prompt that misses the cache, and a reply of the usual length.

    Reserving the longest possible reply would refuse every call under a small budget.
    """
    return priced(
        endpoint, input_tokens=input_tokens, output_tokens=min(max_output_tokens, USUAL_REPLY_TOKENS)
    )


def context_tokens(endpoint: Endpoint) -> int:
    calculation = _calculate(endpoint)
    return (calculation and calculation.model.context_window) or UNKNOWN_CONTEXT_TOKENS
