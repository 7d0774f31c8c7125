"""Comments and reviews: who may command, what they had seen, and which commands apply."""

from bot.adapters.github.models import Comment
from bot.adapters.store import counters, queue
from bot.core.commands import STARTERS, VERBS, Invocation, invocations
from bot.core.errors import BadInput
from bot.core.markdown import visible_text
from bot.core.states import WORKING
from bot.pipeline.intake.arrival import Arrival
from bot.pipeline.intake.order import Order
from bot.pipeline.intake.verbs import ACTIONS
from bot.pipeline.transaction import JobCommit, Transaction, nothing
from bot.render import help
from bot.render.text import inline

# For a maintainer on one issue, and for a reader in a whole repository. They end a loop with another bot.
COMMENTS_AN_HOUR = 30
READERS_COMMENTS_AN_HOUR = 3
# These accept what a comment of ours has shown.
_CONSENTS = ("approve", "override")
# These replace what is on our branch.
_REWRITES = ("pick", "rebase", "rerun")


def commented(arrival: Arrival) -> JobCommit:
    command = arrival.command
    asked = invocations(command.text) or _implied(arrival)
    if not asked:
        return nothing
    if not arrival.may_write and any(
        each.verb not in VERBS or not VERBS[each.verb].for_anyone for each in asked
    ):
        return arrival.refuse_sender()
    limit, where = (COMMENTS_AN_HOUR, command.number) if arrival.may_write else (READERS_COMMENTS_AN_HOUR, 0)
    with arrival.ctx.database.write() as connection:
        so_far, _ = counters.tick(connection, f"commands:{arrival.repo}#{where}:{command.sender}", 3600)
    if so_far > limit + 1:
        return nothing
    if so_far > limit:
        marker = f"too-many:{command.sender}"
        return lambda transaction: transaction.say(arrival.repo, command.number, marker, help.TOO_MANY)
    if command.kind == "comment":
        arrival.react("review_comment" if command.in_thread else "comment", command.source)

    run, verbs = arrival.run, {each.verb for each in asked}
    had_seen = run.asked if run and verbs.intersection(_CONSENTS) and _came_after_question(arrival) else None
    number = run.issue if run else None if command.on_pull else command.number
    issue = arrival.open_issue(number) if number and verbs & STARTERS else None
    pushed_to = bool(verbs.intersection(_REWRITES)) and _has_others_commits(arrival)

    def commit(transaction: Transaction) -> None:
        order = Order(transaction, arrival, issue, transaction.change(run.id) if run else None, pushed_to)
        for each in asked:
            _follow(order, each, had_seen)
        order.send_replies()

    return commit


def _has_others_commits(arrival: Arrival) -> bool:
    run = arrival.run
    if run is None or run.shipment is None or run.state == "publishing":
        return False
    return arrival.ctx.github.branches.head(run.branch) not in (run.shipment.head, None)


def _follow(order: Order, invocation: Invocation, had_seen: str | None) -> None:
    name, argument = invocation.verb, visible_text(invocation.argument).strip()
    verb, state = VERBS.get(name), order.current.run.state if order.current else None
    if verb is None:
        order.reply(help.unknown(name))
    elif state not in verb.applies and not (name == "fix" and state in WORKING and order.change.run.pull):
        order.reply(help.does_not_apply(name, state))
    elif verb.argument and not verb.argument.startswith("[") and not argument:
        order.reply(help.needs_argument(name))
    elif name in _CONSENTS and had_seen != order.change.run.asked:
        order.reply(help.NOT_SHOWN_YET)
    else:
        try:
            ACTIONS[name](order, argument)
        except BadInput as error:
            order.reply(f"`/mab {name}`: {inline(str(error))}.")


def _implied(arrival: Arrival) -> list[Invocation]:
    """A maintainer's plain reply answers our questions, and their request for changes asks for a fix."""
    command, run = arrival.command, arrival.run
    if run is None:
        return []
    if command.review_state == "changes_requested" and run.live and arrival.may_write:
        return [Invocation("fix", command.text)]
    if command.kind != "comment" or run.state != "needs-answers" or not arrival.may_write:
        return []
    question = _question(arrival)
    return [] if question and question.id > command.source else [Invocation("revise", command.text)]


def _question(arrival: Arrival) -> Comment | None:
    run = arrival.run
    assert run and run.issue
    return arrival.ctx.github.comments.find(run.pull or run.issue, run.asked)


def _came_after_question(arrival: Arrival) -> bool:
    command, run = arrival.command, arrival.run
    assert run
    with arrival.ctx.database.read() as connection:
        unsent = queue.count(connection, run=run.id, kind="say")
    question = _question(arrival)
    if question is None:
        # Either it is still to be posted, or someone has deleted it.
        return not unsent
    # Reviews and their threads are numbered apart from comments.
    return command.kind != "comment" or command.in_thread or question.id < command.source
