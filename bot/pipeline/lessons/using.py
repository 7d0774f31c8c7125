"""Lessons in a run's prompts and gates: the files of the pinned commit, and what had been learned by then."""

import random
from collections.abc import Collection, Sequence

from bot.adapters.lesson_files import library_at, tags_at
from bot.adapters.store import lessons as store
from bot.core.base import Frozen
from bot.core.gates import GateResult
from bot.core.lessons import Checker, Hit, Lesson, Unreviewed, choose, withhold_unreviewed
from bot.core.lessons.learned import FILE, IN_USE, LINE, Learned, Ruling, in_force, is_gone, usable
from bot.pipeline.context import RunContext

MAX_FAILURES = 20
MAX_ANNOTATIONS = 50


class Stock(Frozen):
    lessons: list[Unreviewed] = []
    withheld: bool = False

    @property
    def taught(self) -> list[Unreviewed]:
        """A maintainer's own words are never withheld."""
        return [each for each in self.lessons if each.taught]


def freeze(ctx: RunContext) -> Stock:
    """The first call, as the run is prepared, settles it for the whole run."""
    return ctx.remembered("lessons", Stock, lambda: _take_stock(ctx))


def _take_stock(ctx: RunContext) -> Stock:
    with ctx.database.read() as connection:
        learned = store.find(connection, repo=ctx.run.repo)
    if not learned:
        return Stock()
    commit = ctx.fetch(ctx.run.pinned.commit)
    gone = _follow_citations(ctx, commit, [each for each in learned if each.state in IN_USE])
    current = [each.model_copy(update={"gone": each.id in gone}) for each in learned]
    # Newest first, which is how `choose` settles a tie.
    fit = usable(current, library_at(ctx.mirror, commit).paths)[::-1]
    return Stock(
        lessons=[each.for_prompt() for each in fit],
        withheld=withhold_unreviewed(random.Random(), ctx.run.pinned.config.lessons.withheld_share),
    )


def _follow_citations(ctx: RunContext, commit: str, learned: Sequence[Learned]) -> set[int]:
    """The lessons whose cited code is gone. One comes back if its code does."""
    paths = sorted({each.file for lesson in learned for each in lesson.evidence if each.file})
    contents = dict(zip(paths, ctx.mirror.blobs(f"{commit}:{path}" for path in paths), strict=True))
    levels = {
        each.id: each.found_in(contents.get(each.file)) for lesson in learned for each in lesson.evidence
    }
    gone = set()
    with ctx.database.write() as connection:
        merged = store.merged_attempts(connection, ctx.run.repo)
        store.lock(connection, ctx.run.repo)
        for lesson in learned:
            found = []
            for each in lesson.evidence:
                landed = (LINE if each.code else FILE) if each.file and each.attempt in merged else 0
                if (seen := max(levels[each.id], landed)) > each.seen:
                    each = each.model_copy(update={"seen": seen})
                    store.amend(connection, each)
                found.append((each, levels[each.id]))
            if is_gone(found):
                gone.add(lesson.id)
            if lesson.gone != (lesson.id in gone):
                store.update(connection, lesson.id, gone=not lesson.gone)
    return gone


def _promoted(ctx: RunContext) -> tuple[list[Lesson], frozenset[str]]:
    commit = ctx.fetch(ctx.run.pinned.commit)
    lessons = library_at(ctx.mirror, commit).lessons
    if not lessons:
        return [], frozenset()

    def rulings() -> dict[str, Ruling]:
        with ctx.database.read() as connection:
            return store.rulings(connection, ctx.run.repo)

    # Frozen for each unit, so that a dispute holds for `/mab rerun` but never for half of a race.
    ruled = ctx.remembered(f"rulings-{len(ctx.run.works)}", dict[str, Ruling], rulings)
    return in_force(lessons, ruled), tags_at(ctx.mirror, commit)


def _task(ctx: RunContext) -> str:
    return f"{ctx.run.request.title}\n{ctx.run.request.body}"


def for_brief(ctx: RunContext, files: Collection[str]) -> list[Lesson | Unreviewed]:
    (lessons, tags), stock = _promoted(ctx), freeze(ctx)
    chosen = choose(lessons, stock.lessons, text=_task(ctx), files=files, tags=tags)
    if any(isinstance(each, Unreviewed) and not each.taught for each in chosen):
        with ctx.database.write() as connection:
            store.record_use(connection, ctx.run.id, withheld=stock.withheld)
        if stock.withheld:
            return choose(lessons, stock.taught, text=_task(ctx), files=files, tags=tags)
    return chosen


def for_judge(ctx: RunContext, files: Collection[str]) -> list[Lesson | Unreviewed]:
    """Shown its own unreviewed lessons, the judge would repeat them until they were promoted."""
    lessons, tags = _promoted(ctx)
    semantic = [lesson for lesson in lessons if lesson.type == "semantic"]
    return choose(semantic, freeze(ctx).taught, text=_task(ctx), files=files, tags=tags)


def _hits(ctx: RunContext, patch: bytes) -> list[Hit]:
    lessons, tags = _promoted(ctx)
    return Checker(lessons, tags).patch(patch) if lessons else []


def _told(hit: Hit) -> str:
    return f"{hit.title.rstrip('.')}. {hit.advice}"


def gate_results(ctx: RunContext, patch: bytes) -> list[GateResult]:
    return [
        GateResult(
            name=f"Lesson {hit.id}",
            kind="lessons",
            passed=False,
            detail=f"{hit.path}:{hit.line}: {_told(hit)}",
        )
        for hit in _hits(ctx, patch)
        if hit.blocks
    ][:MAX_FAILURES]


def annotations(ctx: RunContext, patch: bytes) -> list[tuple[str, int, str]]:
    hits = _hits(ctx, patch)[:MAX_ANNOTATIONS]
    return [(hit.path, hit.line, f"Lesson {hit.id}: {_told(hit)}") for hit in hits]
