"""A maintainer's review of a lesson pull request: an approval merges it, and a request revises it."""

from bot.adapters.github.models import Pull, Review
from bot.adapters.store import lesson_pulls
from bot.core.errors import BadInput, Refused
from bot.core.lessons import read_lesson
from bot.core.lessons.proposal import LessonPull, only_lesson_files
from bot.core.markdown import visible_text
from bot.pipeline.context import Context
from bot.pipeline.lessons.desk import Asker, Desk, answering
from bot.pipeline.lessons.proposing import propose, revised, tried
from bot.pipeline.transaction import JobCommit, nothing

FILES_GITHUB_LISTS = 3000
REQUEST_CHARACTERS = 4000
MAX_REQUESTS = 20


def perform(ctx: Context, branch: str, number: int, review: int) -> JobCommit:
    with ctx.database.read() as connection:
        ours = next(iter(lesson_pulls.find(connection, repo=ctx.step.repo, branch=branch)), None)
    if ours is None or (ours.number, ours.state) != (number, "open"):
        return nothing
    pull, reviews = ctx.github.pulls.get(number), ctx.github.pulls.reviews(number)
    # Only each person's last word counts, and only that of a person with write access.
    latest = {each.user.login: each for each in reviews if each.state not in ("COMMENTED", "PENDING")}
    counted = [each for login, each in latest.items() if ctx.github.permission(login).can_write]
    this = next((each for each in counted if each.id == review), None)
    if this is None or pull.state != "open":
        return nothing
    asker = Asker(repo=ours.repo, number=number, marker=f"lesson-review:{review}")
    if this.state == "APPROVED":
        return answering(asker, "I have not merged this", lambda: _merge(ctx, pull, this, counted))
    if this.state == "CHANGES_REQUESTED":
        return answering(
            asker, "I have not revised this", lambda: _revise(Desk(ctx), ours, pull, this, asker)
        )
    return nothing


def _merge(ctx: Context, pull: Pull, approval: Review, reviews: list[Review]) -> JobCommit:
    head = pull.head.sha
    if approval.commit_id != head:
        raise Refused("it has changed since the commit that was approved, so please review it again")
    if any(each.state == "CHANGES_REQUESTED" and each.commit_id == head for each in reviews):
        raise Refused("another maintainer has asked for changes to this commit")
    files = ctx.github.pulls.files(pull.number)
    paths = [path for each in files for path in (each.filename, each.previous_filename) if path]
    if len(files) >= FILES_GITHUB_LISTS or not only_lesson_files(paths):
        raise Refused("it changes more than lesson files, so a person has to merge it")
    ctx.github.pulls.merge(pull.number, head)
    return nothing


def _revise(desk: Desk, ours: LessonPull, pull: Pull, review: Review, asker: Asker) -> JobCommit:
    if ours.kind == "sync":
        raise Refused("these are copies; edit or delete them on this branch, and none will be offered again")
    ctx, path = desk.ctx, ours.lessons[0].lesson.path
    comments = ctx.github.pulls.review_comments(pull.number)
    said = [review.body, *(each.body for each in comments if each.pull_request_review_id == review.id)]
    requests = [text[:REQUEST_CHARACTERS] for each in said if (text := visible_text(each).strip())]
    if not requests:
        raise BadInput("the review does not say what to change")
    # The file is read from the branch, so that a maintainer's own edits are the starting point.
    content = ctx.mirror.read(ctx.fetch(pull.head.sha), path)
    if content is None or not (lesson := read_lesson(path, content)):
        raise BadInput(f"{path} is no longer on the branch")
    trial = tried(desk, revised(desk, lesson, content.decode(), requests[:MAX_REQUESTS]))
    update = ours.model_copy(update={"lessons": [trial]})
    return lambda transaction: propose(transaction, update, asker, onto=pull.head.sha)
