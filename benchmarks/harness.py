"""What every benchmark shares: interleaved timing and one row shape."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

MAB = str(Path(sys.executable).with_name("mab"))


class Row(NamedTuple):
    what: str
    ours: float
    baseline: float
    unit: str
    baseline_name: str
    target: str


def medians(*actions: Callable[[], object], rounds: int = 5) -> list[float]:
    """Seconds for each action. They take turns, so that a busy moment slows all alike."""
    samples: list[list[float]] = [[] for _ in actions]
    for _ in range(rounds):
        for action, seconds in zip(actions, samples, strict=True):
            start = time.perf_counter()
            action()
            seconds.append(time.perf_counter() - start)
    return [statistics.median(seconds) for seconds in samples]


def process(*args: object, ok: Iterable[int] = (0,), **options) -> Callable[[], None]:
    """An action that runs a whole process, and fails if the process does."""

    def action() -> None:
        done = subprocess.run([str(arg) for arg in args], capture_output=True, **options)
        if done.returncode not in ok:
            raise RuntimeError(f"{args} exited with {done.returncode}: {done.stderr.decode()[-2000:]}")

    return action


def show(rows: Iterable[Row]) -> None:
    print("| What | Ours | Baseline | Ratio | Target |\n|---|---|---|---|---|")
    for what, ours, baseline, unit, name, target in rows:
        figures = f"{ours:.4g} {unit} | {baseline:.4g} {unit} ({name}) | {ours / baseline:.2f}×"
        print(f"| {what} | {figures} | {target} |", flush=True)
