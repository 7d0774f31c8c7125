"""Answer a maintainer's question from the run's records."""

from bot.adapters.store import runs
from bot.core.base import Frozen
from bot.core.errors import OverBudget, Refused
from bot.pipeline import paperwork
from bot.pipeline.context import RunContext
from bot.pipeline.transaction import Commit
from bot.render.text import clip, inline, prose

RECORD_CHARACTERS = 20_000
ALL_CHARACTERS = 160_000


class Explanation(Frozen):
    answer: str


def perform(ctx: RunContext, question: str, number: int, thread: int | None) -> Commit:
    records = paperwork.kept(ctx)
    share = min(RECORD_CHARACTERS, ALL_CHARACTERS // max(len(records), 1))
    with ctx.database.read() as connection:
        timeline = [text for _, text in runs.timeline(connection, ctx.run.id)]
    texts = {path: clip(content.decode(errors="replace"), share) for path, content in records.items()}
    try:
        if ctx.run.rules is None:
            raise Refused("the run has no records yet")
        answer = ctx.ask(
            "explain", Explanation, {"question": question, "records": texts, "timeline": timeline}
        )
        text = prose(clip(answer.value.answer, 10_000))
    except (OverBudget, Refused) as error:
        text = f"I cannot answer that: {inline(str(error))}."
    return lambda change: change.transaction.say(
        ctx.run.repo, number, f"explain:{ctx.run.key}:{ctx.step.id}", text, thread
    )
