"""What each `/mab` command of `bot.core.commands.VERBS` does."""

from collections.abc import Callable

from bot.pipeline.intake.order import Order
from bot.pipeline.intake.verbs import answers, decisions, lessons, reviewing, running

ACTIONS: dict[str, Callable[[Order, str], None]] = {
    "approve": decisions.approve,
    "revise": decisions.revise,
    "resolve": decisions.resolve,
    "override": decisions.override,
    "pick": reviewing.pick,
    "confirm": reviewing.confirm,
    "fix": reviewing.fix,
    "rebase": reviewing.rebase,
    "rerun": reviewing.rerun,
    "race": running.race,
    "research": running.research,
    "continue": running.go_on,
    "retry": running.retry,
    "cancel": running.cancel,
    "explain": answers.explain,
    "status": answers.status,
    "stats": answers.stats,
    "lesson": lessons.teach,
    "lessons": lessons.list_,
    "forget": lessons.forget,
    "dispute": lessons.dispute,
    "enable": lessons.enable,
    "submit-lesson": lessons.submit,
    "sync": lessons.sync,
    "help": answers.overview,
}
