"""Bring in the upstream's new lessons as one pull request, and refresh the community prior."""

from typing import Any

from bot.adapters.store import lesson_pulls, outcomes
from bot.adapters.store import lessons as store
from bot.core.errors import BadInput, Refused
from bot.core.lessons import Lesson, new_from_upstream
from bot.core.lessons.proposal import LessonPull
from bot.core.lessons.references import first_word
from bot.core.routing import Score, read_perf
from bot.pipeline.context import Context
from bot.pipeline.lessons.desk import Asker, Desk, answering, telling
from bot.pipeline.lessons.proposing import new_branch, propose, surveyed
from bot.pipeline.lessons.upstream import Upstream, read_upstream, upstream_name
from bot.pipeline.rules import CONFIG_PATH, CONFIG_PATHS, decoded
from bot.pipeline.transaction import JobCommit, Transaction, nothing
from bot.render import lesson_pulls as render

PERF_PATH = "logs/strategy-perf.json"
MAX_PERF_BYTES = 1024**2
MAX_IN_ONE_PULL = 200
CONFIRMING_DIGITS = 12


def perform(ctx: Context, argument: str = "", asker: Any = None) -> JobCommit:
    who = Asker.model_validate(asker) if asker else None
    if who is None and not _may_have_upstream(ctx):
        return nothing
    return answering(who, "I have not synced", lambda: _sync(Desk(ctx), first_word(argument)[0], who))


def _may_have_upstream(ctx: Context) -> bool:
    """Saves fetching every repository every day."""
    texts = [
        *map(ctx.github.files.read, CONFIG_PATHS),
        ctx.services.github.organisation_file(ctx.github, CONFIG_PATH),
    ]
    return any(b"upstream" in text.lower() for text in texts if text)


def _sync(desk: Desk, confirmation: str, asker: Asker | None) -> JobCommit:
    upstream = read_upstream(desk)
    if upstream is None or (upstream.info.private and not _speaks_for(upstream, asker)):
        raise Refused(
            f"{upstream_name(desk)} is missing or private. A private one must have the same owner and this App, "
            "and someone with write access to both must ask"
        )
    if upstream.info.private and confirmation.lower() != (digits := upstream.commit[:CONFIRMING_DIGITS]):
        return telling(asker, render.to_confirm_sync(upstream.info.html_url, upstream.commit, digits))
    scores, problem = _community(upstream)
    with desk.ctx.database.read() as connection:
        found = _new(desk, upstream, lesson_pulls.find(connection, repo=desk.repo), set())
    trials = {each.lesson.origin: each for each in surveyed(desk, found)}

    def commit(transaction: Transaction) -> None:
        connection = transaction.connection
        store.lock(connection, desk.repo)
        if scores is not None:
            outcomes.set_community(connection, desk.repo, scores)
        earlier = lesson_pulls.find(connection, repo=desk.repo)
        # Numbered again, now that no promotion can take a number meanwhile.
        new = [
            trials[lesson.origin].model_copy(update={"lesson": lesson})
            for lesson in _new(desk, upstream, earlier, lesson_pulls.taken(connection, desk.repo))
            if lesson.origin in trials
        ]
        notes = render.sync_notes(upstream.library.problems + problem, refreshed=scores is not None)
        branch = new_branch("sync")
        fresh = LessonPull(kind="sync", repo=desk.repo, subject=branch, branch=branch, lessons=[])
        pull = next((each for each in earlier if (each.kind, each.state) == ("sync", "open")), fresh)
        if new := new[: MAX_IN_ONE_PULL - len(pull.lessons)]:
            grown = pull.model_copy(update={"lessons": pull.lessons + new, "evidence": notes})
            propose(transaction, grown, asker, only=new)
        else:
            telling(asker, render.nothing_to_sync(pull.url, notes))(transaction)

    return commit


def _speaks_for(upstream: Upstream, asker: Asker | None) -> bool:
    return bool(asker and upstream.repo and upstream.repo.permission(asker.login).can_write)


def _new(desk: Desk, upstream: Upstream, earlier: list[LessonPull], taken: set[int]) -> list[Lesson]:
    """What was proposed once, whatever became of it, is not offered again."""
    proposed = [each.lesson for pull in earlier for each in pull.lessons]
    known = desk.library._replace(lessons=desk.library.lessons + proposed)
    return new_from_upstream(known, upstream.library.lessons, upstream.info.full_name, taken=taken)


def _community(upstream: Upstream) -> tuple[list[Score] | None, list[str]]:
    """The figures, or what is wrong with them."""
    content = upstream.mirror.read(upstream.commit, PERF_PATH)
    if content is None:
        return None, []
    if len(content) > MAX_PERF_BYTES:
        return None, [f"{PERF_PATH}: larger than the limit of 1 MB"]
    try:
        return read_perf(decoded(content, PERF_PATH), PERF_PATH), []
    except BadInput as error:
        return None, [str(error)]
