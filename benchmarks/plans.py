"""How reading a plan grows with its size: python -m benchmarks.plans"""

import tracemalloc

from benchmarks.harness import Row, medians, show
from bot.core.formats.plan import read_plan

USUAL_BATCHES = 10
_TASK = """
### Task {n}: Add part {n}

- Create: `shop/part_{n}.py`
- Test: `tests/test_part_{n}.py`

```python
{code}```

Run: `pytest tests/test_part_{n}.py -k new`
Expected: FAIL with ImportError

Run: `pytest tests/test_part_{n}.py 2>&1 | tail -5`
Expected: PASS
"""


def _plan(batches: int) -> str:
    return "".join(
        f"\n## Batch {batch}: Parts\n"
        + "".join(_TASK.format(n=4 * batch + n, code="total += price\n" * 40) for n in range(4))
        for batch in range(batches)
    )


def _peak_megabytes(text: str) -> float:
    tracemalloc.start()
    read_plan(text, "plan.md")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


def measure(rounds: int = 15) -> list[Row]:
    large, usual = _plan(10 * USUAL_BATCHES), _plan(USUAL_BATCHES)
    # Samples of equal length are interrupted equally often.
    once, ten_usual = medians(
        lambda: read_plan(large, "plan.md"),
        lambda: [read_plan(usual, "plan.md") for _ in range(10)],
        rounds=rounds,
    )
    what = f"Reading a plan of {10 * USUAL_BATCHES} batches"
    against = f"{USUAL_BATCHES} batches", "about 10×"
    return [
        Row(f"{what}, time", 1000 * once, 100 * ten_usual, "ms", *against),
        Row(f"{what}, peak memory", _peak_megabytes(large), _peak_megabytes(usual), "MB", *against),
    ]


if __name__ == "__main__":
    show(measure())
