"""The list of commands, and answers to commands that cannot be followed."""

from bot.core.commands import LABEL, VERBS, suggestion
from bot.core.states import State
from bot.render.messages import PROGRESS
from bot.render.text import clip, code, table

NO_ACCESS = (
    "Only people with write access to this repository can start or steer a run, so I have done nothing."
)
TOO_MANY = "That is a lot of commands, so I will ignore more from this account here until the hour is over."
NOT_SHOWN_YET = (
    "That was written before my latest comment, so I have not acted on it. Please read that one first."
)


def _usage(name: str) -> str:
    return f"`{f'/mab {name} {VERBS[name].argument}'.strip()}`"


def commands() -> str:
    rows = [(_usage(name), verb.does) for name, verb in VERBS.items()]
    return table(("Command", "What it does"), rows)


def overview() -> str:
    return f"Label an issue `{LABEL}` to start a run. Begin a line of a comment with one of these:\n\n{commands()}"


def unknown(name: str) -> str:
    meant = suggestion(name)
    hint = f"Did you mean {_usage(meant)}?" if meant else "`/mab help` lists them all."
    return f"I have no command {code(clip(name, 60))}. {hint}"


def needs_argument(name: str) -> str:
    return f"Please write it as {_usage(name)}. {VERBS[name].does}"


def does_not_apply(name: str, state: State | None) -> str:
    now = PROGRESS[state].lower() if state else "there is no run here"
    possible = ", ".join(_usage(each) for each, verb in VERBS.items() if state in verb.applies)
    return f"`/mab {name}` does not apply now ({now}). These do: {possible}."
