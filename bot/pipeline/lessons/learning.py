"""Words the notes as lessons, and tells a new lesson from a known one in other words."""

import logging
from collections.abc import Sequence

from bot.adapters.embeddings import embed, shortlist
from bot.adapters.store import lessons as store
from bot.core.errors import Fault
from bot.core.lessons import Lesson
from bot.core.lessons.learned import MAX_ADVICE, MAX_TITLE, Learned, wording
from bot.core.lessons.questions import Morals, Relation, tidy
from bot.pipeline.lessons.desk import Desk, or_later
from bot.pipeline.transaction import JobCommit, Transaction

NOTES_AT_ONCE = 10
# Showing the judge this many costs less than loading the embedding model.
FEW = 12
SHORTLIST = 8
log = logging.getLogger(__name__)

Known = Learned | Lesson


def next_move(desk: Desk) -> JobCommit | None:
    """One question's worth of work. None when there is none that can be done now."""
    return or_later(desk.ctx, lambda: _word_notes(desk)) or or_later(desk.ctx, lambda: _recognise(desk))


def _word_notes(desk: Desk) -> JobCommit | None:
    with desk.ctx.database.read() as connection:
        notes = store.notes(connection, desk.repo, NOTES_AT_ONCE)
    if not notes:
        return None
    morals = {moral.note: moral for moral in desk.ask("word", Morals, notes=notes).lessons}
    redact = desk.ctx.services.redact

    def commit(transaction: Transaction) -> None:
        store.lock(transaction.connection, desk.repo)
        store.drop_notes(transaction.connection, [note.id for note in notes])
        for number, note in enumerate(notes, 1):
            if (moral := morals.get(number)) and (title := tidy(redact(moral.title), MAX_TITLE)):
                worded = {"title": title, "advice": tidy(redact(moral.advice), MAX_ADVICE), "note": ""}
                store.record(transaction.connection, desk.repo, note.model_copy(update=worded))

    return commit


def _recognise(desk: Desk) -> JobCommit | None:
    waiting = {each.id: each for each in desk.learned if each.state == "unreviewed" and not each.grouped}
    if not waiting:
        return None
    new = next(iter(waiting.values()))
    # Rejected and forgotten lessons are among them, so that other words do not bring one back.
    own = [each for each in desk.learned if each.id not in waiting]
    if new.taught:
        own = [each for each in own if each.state != "promoted" or each.path in desk.library.paths]
    linked = {each.path for each in own}
    files = [each for each in desk.library.lessons if each.path not in linked]
    match: Known | None = next((each for each in files if wording(each.title) == wording(new.title)), None)
    same = match is not None
    if not same:
        near = _nearest(desk, new, [*own, *files, *desk.siblings])
        if near is None:
            return None
        others = {each.repo for each in near if isinstance(each, Learned)} - {desk.repo}
        private = {repo for repo in others if not desk.public(repo)}
        near = [each for each in near if isinstance(each, Lesson) or each.repo not in private]
        if near:
            answer = desk.ask("compare", Relation, new=new, known=near)
            if answer.relation != "new" and 0 < answer.known <= len(near):
                match, same = near[answer.known - 1], answer.relation == "same"
    return lambda transaction: _file_away(transaction, new, match, same=same)


def _nearest(desk: Desk, new: Learned, known: Sequence[Known]) -> list[Known] | None:
    """In the order given. None if the embedding model cannot be loaded."""
    if len(known) <= FEW:
        return list(known)
    keys, query = [wording(each.title) for each in known], wording(new.title)
    titles = dict(zip(keys, (each.title for each in known), strict=True)) | {query: new.title}
    with desk.ctx.database.read() as connection:
        vectors = store.known_vectors(connection, titles)
    if missing := [key for key in titles if key not in vectors]:
        try:
            made = embed(desk.ctx.settings.data_dir, [titles[key] for key in missing])
        except Fault as error:
            log.warning("lessons are grouped later: %s", error)
            return None
        vectors |= dict(zip(missing, made, strict=True))
        with desk.ctx.database.write() as connection:
            store.keep_vectors(connection, {key: vectors[key] for key in missing})
    [best] = shortlist([vectors[query]], {index: vectors[key] for index, key in enumerate(keys)}, SHORTLIST)
    return [known[index] for index, _ in sorted(best)]


def _file_away(transaction: Transaction, new: Learned, match: Known | None, *, same: bool) -> None:
    connection = transaction.connection
    store.lock(connection, new.repo)
    for current in store.find(connection, id=new.id, state="unreviewed", grouped=False):
        found: dict[str, str] = {}
        if isinstance(match, Lesson):
            found = {"state": "promoted", "path": match.path} if same else {"contradicts": match.path}
        elif match and match.repo != new.repo:
            found = {"family": match.family} if same else {}
        elif match and same:
            store.merge(connection, current, match.id)
        elif match:
            found = {"contradicts": match.label}
        store.update(connection, new.id, grouped=True, **found)
