"""Dependencies between a PRD's tasks, or between a roadmap's features."""

from collections import Counter
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter


def dependency_problems(noun: str, needs: Sequence[tuple[str, Sequence[str]]]) -> list[str]:
    """`needs` pairs each id with the ids that it waits for."""
    counts = Counter(id for id, _ in needs)
    problems = [
        f"duplicate id: {count} {noun}s have the id {id}" for id, count in counts.items() if count > 1
    ]
    problems += [
        f"{noun} {id} depends on {other}, which is unknown"
        for id, others in needs
        for other in others
        if other not in counts
    ]
    try:
        TopologicalSorter(dict(needs)).prepare()
    except CycleError as error:
        problems.append(f"{noun}s wait for each other in a cycle: {' → '.join(error.args[1])}")
    return problems
