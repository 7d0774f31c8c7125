"""Take down what a maintainer wrote in a review of a run's pull request."""

from bot.adapters.store import runs
from bot.core.commands import invocations
from bot.core.markdown import visible_text
from bot.pipeline.context import Context
from bot.pipeline.lessons.collecting import NOTE_CHARACTERS, record, sighting_in
from bot.pipeline.transaction import JobCommit, nothing

# Less than this is "Looks good" or "Typo", and not worth a question to a model.
MIN_CHARACTERS = 20
MAX_COMMENTS = 20
HUNK_CHARACTERS = 1000


def perform(ctx: Context, run: int, review: int, login: str, body: str) -> JobCommit:
    with ctx.database.read() as connection:
        subject = runs.get(connection, run)
    if not (subject.shipment and subject.pull and ctx.github.permission(login).can_write):
        return nothing
    remarks = [(body, "", 0, "")] + [
        (each.body, each.path, each.line or each.original_line or 0, each.diff_hunk[-HUNK_CHARACTERS:])
        for each in ctx.github.pulls.review_comments(subject.pull)
        if each.pull_request_review_id == review and each.user.login == login
    ]
    # The line that was criticised is meant to go, so only its file is followed.
    notes = [
        sighting_in(
            subject,
            "review",
            attempt=subject.shipment.attempts[-1],
            note=ctx.services.redact(f"{said}\n\n{hunk}".strip())[:NOTE_CHARACTERS],
            file=path,
            line=line,
        )
        for text, path, line, hunk in remarks
        if len(said := visible_text(text).strip()) >= MIN_CHARACTERS and not invocations(text)
    ]
    return lambda transaction: record(transaction, subject.repo, notes[:MAX_COMMENTS], subject)
