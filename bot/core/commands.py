"""What a delivery asks for, and the table of `/mab` commands."""

import difflib
import re
from typing import Literal, NamedTuple

from bot.core import states
from bot.core.base import Frozen
from bot.core.markdown import outline
from bot.core.states import State

LABEL = "mab-run"
BRANCH_PREFIX = "mab/"
MAX_COMMANDS_PER_COMMENT = 10
STARTERS = {"race", "research", "retry"}


class Command(Frozen):
    """The few facts that we keep of a delivery. Everything else is fetched fresh."""

    kind: Literal[
        "label", "unlabel", "issue-closed", "comment", "review", "pull-closed", "pull-reopened",
        "checks-failed", "revert", "installed", "uninstalled",
    ]  # fmt: skip
    installation: int | None
    repo: int = 0
    number: int = 0
    sender: str = ""
    title: str = ""
    text: str = ""
    # The issue's own text, if this command may start a run.
    issue_text: str | None = None
    at: str = ""
    # How long the issue's thread was at that moment.
    comments: int = 0
    # The id of the comment or review that carried the text.
    source: int = 0
    on_pull: bool = False
    in_thread: bool = False
    review_state: str = ""
    branch: str = ""
    commits: tuple[str, ...] = ()
    pulls: tuple[int, ...] = ()
    repos: tuple[int, ...] = ()


class Verb(NamedTuple):
    argument: str
    does: str
    # The states of the issue's latest run in which it applies; None stands for no run at all.
    applies: frozenset[State | None]
    for_anyone: bool = False


def _when(*groups: State | frozenset[State | None] | None) -> frozenset[State | None]:
    return frozenset(
        state for group in groups for state in (group if isinstance(group, frozenset) else [group])
    )


_IDLE = _when(None, states.ENDED)
_ALWAYS = _when(_IDLE, states.WORKING, states.WAITING, "in-review", "tracking")

VERBS = {
    "approve": Verb(
        "",
        "Go ahead with the PRD, the roadmap or the push that the run has shown you.",
        _when("needs-approval", "needs-roadmap-approval", "needs-push-approval"),
    ),
    "revise": Verb(
        "WHAT",
        "Change the design, the criteria or the roadmap.",
        _when(
            "needs-approval", "needs-roadmap-approval", "needs-answers", "blocked", "needs-decision", "failed"
        ),
    ),
    "resolve": Verb(
        "N HOW", "Settle blocker N of the research; the design is revised to match.", _when("blocked")
    ),
    "override": Verb(
        "WHY",
        "Go past the blockers, a secret-scan hit, a test edit or a suspect test. The reason is recorded.",
        _when("blocked", "needs-decision"),
    ),
    "pick": Verb(
        "ARM",
        "Deliver this arm's candidate.",
        _when("needs-pick", "needs-push-approval", "in-review", "failed", "paused", "stuck"),
    ),
    "confirm": Verb("", "Agree with the verdict, and mark the pull request ready.", _when("in-review")),
    "fix": Verb(
        "[INSTRUCTIONS]", "Address the open review threads in a new, gated commit.", _when("in-review")
    ),
    "rebase": Verb(
        "", "Move the pull request onto the default branch, and gate it again.", _when("in-review")
    ),
    "rerun": Verb(
        "[ARMS]",
        "Make new attempts at the same PRD.",
        _when("in-review", "failed", "needs-decision", "needs-pick", "needs-push-approval"),
    ),
    "race": Verb("", "Have every arm compete. Starts a run if none is live.", _IDLE | states.BEFORE_ATTEMPTS),
    "research": Verb("", "Research the issue and apply the research gate, with no attempts.", _IDLE),
    "continue": Verb(
        "[USD]", "Grant a paused run more money (one more run budget by default).", _when("paused")
    ),
    "retry": Verb(
        "", "Resume a stuck run, or start a new one from the issue as it is now.", _when(_IDLE, "stuck")
    ),
    "cancel": Verb("", "Stop the work.", _when(states.WORKING, states.WAITING, "tracking")),
    "explain": Verb("QUESTION", "Answer from the run's records.", _ALWAYS - {None}),
    "status": Verb("", "Say where the run stands.", _ALWAYS, for_anyone=True),
    "stats": Verb("", "Show each arm's record and cost per merged fix.", _ALWAYS),
    "lesson": Verb("TEXT", "Teach a lesson to future runs.", _ALWAYS),
    "lessons": Verb("", "List the lessons, and what difference they make.", _ALWAYS),
    "forget": Verb("N", "Remove an unreviewed lesson.", _ALWAYS),
    "dispute": Verb("N WHY", "Suspend a lesson file.", _ALWAYS),
    "enable": Verb("N", "Put a synced or disputed lesson file in force.", _ALWAYS),
    "submit-lesson": Verb("N", "Propose a lesson upstream.", _ALWAYS),
    "sync": Verb("", "Bring in new lessons from upstream.", _ALWAYS),
    "help": Verb("", "List the commands.", _ALWAYS, for_anyone=True),
}


class Invocation(NamedTuple):
    verb: str
    argument: str


_INVOCATION = re.compile(r"[\s\u200b\ufeff]*/mab(?![\w/-])[\s:,]*([\w-]*)[.!?:,;]*(.*)", re.IGNORECASE)
_WRAPPED = re.compile(r"\s*(`|\*\*)([^`]+)\1[\s.!]*")


def invocations(comment: str) -> list[Invocation]:
    """A command opens a line of an ordinary paragraph, and its argument runs to the next, less quotations."""
    if "/mab" not in comment.lower():
        return []
    lines = re.split(r"\r\n?|\n", comment)
    starts = []
    for tag, span in outline(comment):
        if tag == "blockquote":
            # A reply by email quotes our whole comment, held-back tests included.
            lines[span.start : span.stop] = [""] * len(span)
        elif re.fullmatch(r"p|h\d", tag):
            for index in span:
                wrapped = _WRAPPED.fullmatch(lines[index])
                if match := _INVOCATION.match(wrapped[2] if wrapped else lines[index]):
                    starts.append((index, match))
    ends = [index for index, _ in starts[1:]] + [len(lines)]
    return [
        Invocation(match[1].lower() or "help", "\n".join([match[2], *lines[index + 1 : end]]).strip())
        for (index, match), end in zip(starts[:MAX_COMMANDS_PER_COMMENT], ends, strict=False)
    ]


def suggestion(typo: str) -> str | None:
    return next(iter(difflib.get_close_matches(typo, VERBS, n=1)), None)
