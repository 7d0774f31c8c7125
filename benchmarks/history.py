"""Reads with 100,000 runs stored, against 1,000: python -m benchmarks.history

The runs are synthetic and span two years. Four in five are in the repository that is asked about, and the
rest in nine others. Each has two attempts, their patches, a timeline, model calls, outcomes and a lesson.
"""

import random
import tempfile
import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from benchmarks.harness import Row, medians, show
from bot.adapters.store import counters, outcomes, runs, tables
from bot.adapters.store.database import Database
from bot.adapters.store.spend import counter_key
from bot.core.config import Arm
from bot.core.lessons.learned import Sighting
from bot.core.routing import Outcome, summarise
from bot.demo import story
from bot.pipeline.routing import choose_route
from bot.render.stats import render_stats
from bot.web.dashboard import PAGES
from tests.web.site import Site, a_run, diff, running_site

# The chance of a right patch, and dollars for an attempt.
ARMS = {"superpowers": (0.7, 0.9), "ralph": (0.5, 0.4)}
SECONDS = 2 * 365 * 86_400
BATCH = 5000
RUNS_PER_LESSON = 10
Rows = defaultdict[str, list[dict[str, object]]]


def _add_run(
    rows: Rows, run: int, repo: str, at: float, document: str, patch: bytes, rng: random.Random
) -> None:
    passed = [arm for arm, (chance, _) in ARMS.items() if rng.random() < chance]
    kinds = {arm: ["passed" if arm in passed else "failed"] for arm in ARMS}
    if len(passed) == 2:
        kinds[passed[0]].append("preferred")
        kinds[passed[1]].append("passed_over")
    if passed:
        kinds[passed[-(rng.random() < 0.15)]] += ["shipped", "merged"]
    listed = {"state": "merged" if passed else "failed", "title": story.TITLE, "document": document}
    rows["runs"].append({"id": run, "repo": repo, "issue": run, "created_at": at, "updated_at": at, **listed})
    rows["events"] += [{"run": run, "at": at + step, "text": "Attempts are under way"} for step in range(10)]
    rows["lesson_uses"].append({"run": run, "withheld": rng.random() < 0.1})
    for number, (arm, (_, usual_usd)) in enumerate(ARMS.items(), 1):
        usd, facts = (
            usual_usd * rng.uniform(0.5, 1.5),
            (repo, str(run), "1", "integration", f"{run}-{arm}", arm, "1"),
        )
        rows["outcomes"] += [Outcome(*facts, kind, at, usd)._asdict() for kind in kinds[arm]]
        rows["artifacts"] += [
            {"run": run, "name": f"{kind}/{number}", "content": patch} for kind in ("patch", "transcript")
        ]
        tokens = {name: 1000 for name in tables.calls.c.keys() if "tokens" in name}  # noqa: SIM118
        rows["calls"].append(
            {"at": at, "repo": repo, "run": run, "step": "attempt", "model": "m", "usd": usd, **tokens}
        )
    lesson, title = run // RUNS_PER_LESSON + 1, "Test a remainder larger than one"
    if run == 1 or run % RUNS_PER_LESSON == 0:
        flags = {"state": "unreviewed", "grouped": True, "gone": False, "family": ""}
        rows["lessons"].append(
            {"id": lesson, "repo": repo, "number": lesson, "title": title, "advice": title, **flags}
        )
    seen = Sighting(source="verdict", unit=str(run), issue=run, run=run, at=at, title=title)
    identity = {"repo": repo, "wording": "", "unit": seen.unit, "source": seen.source}
    rows["lesson_sightings"].append({**identity, "lesson": lesson, "document": seen.model_dump_json()})


def fill(site: Site, count: int) -> str:
    """Returns the key of the busy repository, which has the last run."""
    rng, now = random.Random(0), time.time()
    busy, *others = (str(site.repo().id) for _ in range(10))
    example = a_run(story.TITLE)
    arms = [Arm(name=name, strategy=name) for name in ARMS]
    example.rules = example.pinned.model_copy(update={"arms": arms})
    documents = {key: example.model_copy(update={"repo": key}).model_dump_json() for key in (busy, *others)}
    patch = zlib.compress(diff("bills.py", *story.RIGHT.splitlines() * 10))
    for start in range(1, count + 1, BATCH):
        rows: Rows = defaultdict(list)
        for run in range(start, min(start + BATCH, count + 1)):
            repo = rng.choice(others) if run < count and rng.random() < 0.2 else busy
            _add_run(rows, run, repo, now - SECONDS * (1 - run / count), documents[repo], patch, rng)
        spent: defaultdict[str, float] = defaultdict(float)
        for call in rows["calls"]:
            spent[counter_key("month", call["repo"], call["at"])] += call["usd"]
            spent[counter_key("operator", "", call["at"])] += call["usd"]
        with site.database.write() as connection:
            for table, values in rows.items():
                connection.execute(tables.metadata.tables[table].insert(), values)
            for key, usd in spent.items():
                counters.add(connection, key, usd)
    return busy


def _stats(database: Database, repo: str) -> str:
    with database.read() as connection:
        return render_stats(summarise(outcomes.recent(connection, repo)))


@contextmanager
def _actions(count: int) -> Iterator[dict[str, Callable[[], object]]]:
    with tempfile.TemporaryDirectory() as folder, running_site(Path(folder)) as site:
        repo, client = fill(site, count), site.client("maintainer")
        with site.database.read() as connection:
            run = runs.get(connection, count)

        def page(path: str) -> None:
            client.get(path.format(repo=repo, run=count, attempt=1)).raise_for_status()

        yield {
            "Routing": partial(choose_route, site.database, run, "integration"),
            "`/mab stats`": partial(_stats, site.database, repo),
            **{f"`GET {path}`": partial(page, path) for path in PAGES},
        }


def measure(few: int = 1000, many: int = 100_000, rounds: int = 15) -> list[Row]:
    with ExitStack() as stack:
        small, large = (stack.enter_context(_actions(count)) for count in (few, many))
        timings = {what: medians(large[what], small[what], rounds=rounds) for what in small}
    return [
        Row(f"{what}, {many:,} runs", ours * 1000, baseline * 1000, "ms", f"{few:,} runs", "at most 2×")
        for what, (ours, baseline) in timings.items()
    ]


if __name__ == "__main__":
    show(measure())
