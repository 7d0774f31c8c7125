"""Commands that only ask."""

from bot.adapters.store import outcomes
from bot.core.commands import LABEL
from bot.core.routing import summarise
from bot.core.states import WAITING
from bot.pipeline.intake.order import Order
from bot.render import help
from bot.render import status as status_comment
from bot.render.messages import NEXT_STEPS, PROGRESS
from bot.render.stats import render_stats


def explain(order: Order, question: str) -> None:
    order.change.aside("explain", question=question, number=order.arrival.command.number, thread=order.thread)


def status(order: Order, _: str) -> None:
    if order.current is None:
        order.reply(f"There is no run here. The label `{LABEL}` on an issue starts one.")
        return
    run = order.change.run
    order.reply(status_comment.comment(run))
    order.reply(NEXT_STEPS[run.state] if run.state in WAITING else f"Now: {PROGRESS[run.state].lower()}.")


def stats(order: Order, _: str) -> None:
    order.reply(render_stats(summarise(outcomes.recent(order.transaction.connection, order.arrival.repo))))


def overview(order: Order, _: str) -> None:
    order.reply(help.overview())
