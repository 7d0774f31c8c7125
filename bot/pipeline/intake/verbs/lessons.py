"""Commands about lessons. Those that read a repository's files are answered by a job."""

import time

from bot.adapters.store import lessons as store
from bot.core.errors import BadInput
from bot.core.lessons.learned import (
    IN_USE,
    MAX_ADVICE,
    MAX_TITLE,
    Learned,
    Sighting,
    title_and_advice,
    wording,
)
from bot.core.lessons.questions import tidy
from bot.core.lessons.references import first_word, named
from bot.pipeline.intake.order import Order
from bot.pipeline.lessons.desk import Asker
from bot.render import lessons as render


def teach(order: Order, text: str) -> None:
    arrival, transaction = order.arrival, order.transaction
    title, advice = title_and_advice(transaction.services.redact(text))
    if len(advice) > MAX_ADVICE or not tidy(title, MAX_TITLE):
        raise BadInput(f"write one sentence, and after it at most {MAX_ADVICE} characters of advice")
    issue = arrival.run.issue if arrival.run else arrival.command.number
    sighting = Sighting(
        source="maintainer",
        unit=f"#{issue}",
        issue=issue,
        run=arrival.run.id if arrival.run else None,
        at=time.time(),
        title=tidy(title, MAX_TITLE),
        advice=tidy(advice, MAX_ADVICE),
    )
    [lesson] = store.find(
        transaction.connection, id=store.record(transaction.connection, arrival.repo, sighting)
    )
    if lesson.state == "promoted":
        _hand_over(order, "answer", "rulings", verb="lesson", argument=lesson.label)
    else:
        transaction.learn(arrival.repo)
        order.reply(render.recorded(lesson))


def forget(order: Order, argument: str) -> None:
    connection, repo = order.transaction.connection, order.arrival.repo
    store.lock(connection, repo)
    known = [each for each in store.find(connection, repo=repo) if each.state in IN_USE]
    lesson = named(first_word(argument)[0], known)
    assert isinstance(lesson, Learned)
    if lesson.state == "proposed":
        raise BadInput(f"{lesson.label} has a pull request; close that to reject it")
    store.update(connection, lesson.id, state="forgotten")
    order.transaction.learn(repo)
    order.reply(render.forgotten(lesson))


def _hand_over(order: Order, kind: str, serial: str, **payload: str) -> None:
    command, repo = order.arrival.command, order.arrival.repo
    marker = f"lessons:{command.kind}:{command.source}:{wording(f'{kind} {payload}')}"
    asker = Asker(repo=repo, number=command.number, marker=marker, thread=order.thread, login=order.sender)
    order.transaction.job(
        f"lessons.{kind}", repo, serial=f"{serial}:{repo}", key=None, asker=asker.model_dump(), **payload
    )


def list_(order: Order, _: str) -> None:
    _hand_over(order, "answer", "rulings", verb="lessons", argument="")


def dispute(order: Order, argument: str) -> None:
    _hand_over(order, "answer", "rulings", verb="dispute", argument=argument)


def enable(order: Order, argument: str) -> None:
    _hand_over(order, "answer", "rulings", verb="enable", argument=argument)


def submit(order: Order, argument: str) -> None:
    _hand_over(order, "submit", "lessons", argument=argument)


def sync(order: Order, argument: str) -> None:
    _hand_over(order, "sync", "sync", argument=argument)
