import math

_Z = 1.959964  # 95%


def wilson(successes: int, total: int) -> tuple[float, float]:
    """The 95% interval of a rate. It holds up with few trials, and at 0% and 100%."""
    if not total:
        return 0.0, 1.0
    rate, shrink = successes / total, _Z**2 / total
    centre = (rate + shrink / 2) / (1 + shrink)
    reach = math.sqrt(shrink * rate * (1 - rate) + shrink**2 / 4) / (1 + shrink)
    return max(0.0, centre - reach), min(1.0, centre + reach)
